"""How long a machine's chains take to forget their start, and their past (chapter 12).

Decelle, Furtlehner and Seoane (2021), supplement, section 3.2.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks, _series
from rbm_tutor._random import Seed
from rbm_tutor.models import TwoLayerModel
from rbm_tutor.sampling import sample_at


@dataclass(frozen=True)
class Timescale:
    """A number of Gibbs steps, or None if a run of ``longest`` steps was too short to find it."""

    value: float | None
    longest: int

    def __str__(self) -> str:
        words = "not reached in" if self.value is None else "about"
        n = self.longest if self.value is None else float(f"{self.value:.2g}")
        return f"{words} {n:,.12g} step{'s' * (n != 1)}"


def two_time_autocorrelation(
    model: TwoLayerModel,
    start: int | Tensor,
    *,
    waits: Sequence[int],
    lags: Sequence[int],
    seed: Seed = None,
) -> Tensor:
    """ρ(t, t_w) of the visible means m, ``(waits, lags)``: the paper's equation 11.

    It is the mean over chains and units of δm(t_w + t) δm(t_w), divided by its value at t = 0.
    δm is m minus its average over the chains at the longest time. In equilibrium, ρ does not
    depend on t_w.

    Args:
        model: Any two-layer model without labels.
        start: A number of chains to start from noise, or their states. Use a hundred or more.
        waits: The waiting times t_w, from 1.
        lags: The times t, from 0.
        seed: An integer or a generator.
    """
    waits, lags = _series.step_counts("waits", waits, 1), _series.step_counts("lags", lags, 0)
    times = sorted({wait + lag for wait in waits for lag in (0, *lags)})
    m = dict(sample_at(model, start, times=times, mean=True, seed=seed))
    average = m[times[-1]].mean(0)
    products = (((m[w + t] - average) * (m[w] - average)).mean() for w in waits for t in (0, *lags))
    covariance = torch.stack(list(products)).view(len(waits), -1)
    if len(m[times[-1]]) < 2 or (covariance[:, 0] < 1e-12).any():
        raise ValueError("ρ needs two or more chains that differ. Are all the weights zero?")
    return covariance[:, 1:] / covariance[:, :1]


def mixing_time(lags: Sequence[int], rho: Tensor) -> Timescale:
    """The time in the tail ρ ≈ A exp(-t / time), from one row of ρ, ``(lags,)``.

    The tail is the stretch from ρ = 0.3 down to the first value under 0.03, below which there is
    mostly noise. If ρ never gets there, the time is not reached. It means something only for a
    waiting time at which ρ has stopped depending on it. Warns if the tail is noisy or skipped.
    """
    t, r = _series.curve(lags, rho)
    longest, last = int(t[-1]), int(np.argmax(r < 0.03))
    if r[last] >= 0.03:
        return Timescale(None, longest)
    first = min(int(np.argmax(r < 0.3)), last - 1)
    if t[last] > 5 * max(t[last - 1], 1):
        _checks.warn(f"ρ dies unseen between lags {t[last - 1]} and {t[last]}. Add lags there.")
    elif np.mean(r[last:] ** 2) > 0.05**2:
        _checks.warn("ρ does not stay near 0, so its tail may be noise. Use more chains.")
    t, r = t[first : last + 1], r[first : last + 1].clip(min=0.003)
    # The noise of ln ρ grows as 1/ρ, so small values count for less.
    slope = np.polyfit(t, np.log(r), 1, w=r)[0]
    return Timescale(-1 / float(slope) if slope < 0 else None, longest)


@torch.no_grad()
def thermalization_time(
    model: TwoLayerModel, from_noise: Mapping[int, Tensor], from_data: Mapping[int, Tensor]
) -> Timescale:
    """The time from which chains from noise and from the data agree, and no longer change.

    Each argument maps the same times to states, as ``dict(sample_at(...))`` does. At a time t, each
    set is compared with the other's last states, in the units' means and the free energy. Meeting
    is not enough, since two sets can meet and then drift on together. So they must agree from t to
    the end, and the end must be at least 4t. Frozen chains can agree by chance, so each must also
    have forgotten, by the end, where it was halfway. More chains see smaller differences.
    """
    noise, data = _series.states_by_time(model, from_noise, from_data)

    def alike(a: Tensor, b: Tensor) -> bool:
        energies = model.free_energy(a)[:, None], model.free_energy(b)[:, None]
        return not (chance_of_gap(a, b) < 1e-4 or chance_of_gap(*energies) < 1e-4)  # of many tests

    end = settled = max(noise)
    for t in reversed(noise):
        if not (alike(noise[t], data[end]) and alike(noise[end], data[t])):
            break
        settled = t
    half = max((t for t in noise if 2 * t <= end), default=end)
    before, after = (torch.cat([noise[t], data[t]]) for t in (half, end))
    overlap = ((before - before.mean(0)) * (after - after.mean(0))).sum(1)
    forgotten = overlap.mean() < 4 * overlap.std() / len(overlap) ** 0.5
    return Timescale(settled if forgotten and 4 * settled <= end else None, end)


def chance_of_gap(a: Tensor, b: Tensor) -> float:
    """How probable so large a distance between the mean rows is, if both have one distribution.

    The squared distance is a weighted sum of squared Gaussians, which we replace by the χ²
    distribution of the same mean and variance (Satterthwaite 1946). NaN if no row varies.
    """
    a, b = a.cpu().double(), b.cpu().double()
    gap = (a.mean(0) - b.mean(0)).square().sum()
    # The difference of the means has the covariance SᵀS, whose traces are also those of SSᵀ.
    s = torch.cat([(x - x.mean(0)) / (len(x) * (len(x) - 1)) ** 0.5 for x in (a, b)])
    gram = s.T @ s if s.shape[1] < len(s) else s @ s.T
    mean, variance = gram.trace(), 2 * gram.square().sum()
    return float(torch.special.gammaincc(mean**2 / variance, gap * mean / variance))
