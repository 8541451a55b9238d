"""Do generated samples have the data's averages? Each error is 0 for identical sets.

Decelle, Furtlehner and Seoane (2021), supplement, sections 1.2 to 1.5. A perfect model does not
score 0, because two finite samples differ. To see what it would score, pass held-out data of the
same size as ``generated``.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._door import require_two_layers
from rbm_tutor._pairs import BITS, as_pair, as_planes, machine, scale
from rbm_tutor.models import TwoLayerModel


@torch.no_grad()
def energy_error(generated: Tensor, real: Tensor, model: TwoLayerModel) -> float:
    """The squared difference of the two sets' mean E(v, h), with h at its mean given v.

    A perfect model scores about Var(E) (1/n + 1/n'), for sets of n and n' rows.
    """
    require_two_layers(model)
    pair = map(machine(model).as_rows, as_pair(generated, real), ("generated", "real"))
    a, b = (model.energy(v, model.hidden_mean(v)).mean() for v in pair)
    return float(a - b) ** 2


def second_moment_error(generated: Tensor, real: Tensor) -> float:
    """The mean over pairs of units i < j of the squared difference of their covariances.

    A perfect model scores about the mean of Var(v_i) Var(v_j), times 1/n + 1/n'.
    """
    a, b = (x - x.mean(0) for x in as_pair(generated, real, min_units=2))
    n, total = a.shape[1], 0.0
    for first in range(0, n, 512):  # a band of the covariance matrix at a time, to save memory
        band = slice(first, first + 512)
        gap = a[:, band].T @ a[:, first:] / len(a) - b[:, band].T @ b[:, first:] / len(b)
        total += float(gap.triu(1).square().sum())
    return total / math.comb(n, 2)


def third_moment_error(generated: Tensor, real: Tensor, *, units: int = 50) -> float:
    """The same for triples i < j < k of the ``units`` that are most active in ``real``.

    Their means are nearest to 1/2 or, on another scale than 0 to 1, their variances are largest.
    The paper divides by the triples of all units; this divides by those that it sums. A perfect
    model scores about (1/n + 1/n') / 64 on independent fair bits.
    """
    a, b = as_pair(generated, real, min_units=3)
    idle = (b.mean(0) - 0.5).abs() if scale(b) == BITS else -b.var(0)
    active = idle.argsort(stable=True)[: _checks.count("units", units, 3)]
    a, b = (x[:, active] - x[:, active].mean(0) for x in (a, b))
    total = 0.0
    for i in range(len(active) - 2):
        ours, theirs = ((x[:, i, None] * x[:, i + 1 :]).T @ x[:, i + 1 :] / len(x) for x in (a, b))
        total += float((ours - theirs).triu(1).square().sum())
    return total / math.comb(len(active), 3)


def spectrum_error(generated: Tensor, real: Tensor, image_shape: Sequence[int]) -> float:
    """The sum over distances in Fourier space of the squared difference of the log mean power.

    ``image_shape`` is ``(height, width)``, or ``(height, width, 3)``, where the colours' powers are
    added. For a perfect model, a distance that f frequencies share adds about (2/f)(1/n + 1/n'), so
    the score grows with the images' size.
    """
    pair = [as_planes(x, image_shape, "real") for x in as_pair(generated, real)]
    k, m = (torch.minimum(torch.arange(n), n - torch.arange(n)) for n in image_shape[:2])
    ring = (k[:, None] ** 2 + m**2).flatten().unique(return_inverse=True)[1]
    spectra = []
    for x in pair:
        power = torch.stack([torch.fft.fft2(p).abs().square().sum((0, 1)) for p in x.split(256)])
        mean = ring.bincount(power.sum(0).flatten().cpu().double()) / ring.bincount() / len(x)
        spectra.append(mean.clamp(min=1e-12).log())  # blank images have no power at all
    return float((spectra[0] - spectra[1]).square().sum())
