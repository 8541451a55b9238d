"""Can generated samples be told from real ones: by neighbours, by a compressor, by features?

Decelle, Furtlehner and Seoane (2021), supplement, sections 1.6 to 1.8.
"""

import gzip
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from rbm_tutor._device import precise
from rbm_tutor._pairs import as_pair, extracted


@dataclass(frozen=True)
class AdversarialAccuracy:
    """How often a sample's nearest neighbour is of its own kind.

    Attributes:
        source: For real samples. Near 1, the model misses some; near 0, it copies them.
        target: For generated samples. Near 1, they are unrealistic or all alike.
    """

    source: float
    target: float

    @property
    def error(self) -> float:
        """The sum of the two squared distances from 1/2."""
        return (self.source - 0.5) ** 2 + (self.target - 0.5) ** 2


def adversarial_accuracy(generated: Tensor, real: Tensor) -> AdversarialAccuracy:
    """Compare nearest neighbours within and between two sets of the same size n.

    Distances between bits tie often, and a tie counts as a half. A perfect model scores 1/2 on
    both, give or take about 0.6 / √n. For grey data, generate with ``mean=True``. All pairs of rows
    are compared, so the time grows as n², and a bar shows the progress if it is long.
    """
    from tqdm.auto import tqdm

    x = precise(torch.cat(as_pair(generated, real, same_size=True)))
    n, lengths, sides = len(x) // 2, x.square().sum(1), []
    for first in tqdm(range(0, 2 * n, 256), "Neighbours", delay=2, leave=False):
        distances = lengths - 2 * x[first : first + 256] @ x.T  # squared, less the row's own length
        distances.diagonal(first).fill_(torch.inf)  # no row is its own neighbour
        margin = distances[:, :n].amin(1) - distances[:, n:].amin(1)
        sides.append(margin.round(decimals=8).sign())  # +1 if the nearest is a real row
    of_generated, of_real = torch.cat(sides).view(2, n).mean(1).tolist()
    return AdversarialAccuracy(source=(1 + of_real) / 2, target=(1 - of_generated) / 2)


def entropy_gap(generated: Tensor, real: Tensor) -> float:
    """How much larger ``real`` is under gzip once its second half is replaced by ``generated``'s.

    Positive means that the samples are too disordered, and negative that they are too alike. Each
    value is one byte, for the range from 0 to 1 or the wider one of ``real``. Order counts, so
    shuffle data that is sorted. A perfect model scores 0, with a scatter that falls as 1 / √n.
    """
    a, b = as_pair(generated, real, same_size=True)
    low, high = b.min().clamp(max=0), b.max().clamp(min=1)

    def size(x: Tensor) -> int:
        levels = (255 * (x - low) / (high - low)).round().clamp(0, 255)
        return len(gzip.compress(levels.byte().cpu().numpy().tobytes(), 6))

    half = len(b) // 2
    return size(torch.cat([b[:half], a[half:]])) / size(b) - 1


def frechet_distance(
    generated: Tensor, real: Tensor, extractor: Callable[[Tensor], Tensor] | None = None
) -> float:
    """The squared Fréchet distance between Gaussians fitted to the two sets' features.

    ``extractor`` turns rows into features ``(n, d)``; by default they are the rows themselves.
    A perfect model's score is above 0 and falls as 1/n, so compare only sets of equal size.
    """
    extractor = torch.clone if extractor is None else extractor
    pair = zip(as_pair(generated, real), ("generated", "real"), strict=True)
    a, b = (extracted(extractor, x, name, batch=256).double() for x, name in pair)
    # With covariances RᵀR and SᵀS, the trace of the root of their product is the sum of the
    # singular values of RSᵀ. That needs no matrix root, and holds for singular covariances too.
    r, s = (torch.linalg.qr((x - x.mean(0)) / (len(x) - 1) ** 0.5, mode="r").R for x in (a, b))
    spread = r.square().sum() + s.square().sum() - 2 * torch.linalg.svdvals(r @ s.T).sum()
    return max(float((a.mean(0) - b.mean(0)).square().sum() + spread), 0.0)
