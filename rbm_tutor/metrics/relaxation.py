"""How long a machine's chains take to forget their start, and their past (chapter 12).

Decelle, Furtlehner and Seoane (2021), supplement, section 3.2.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import least_squares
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
        start: A number of chains to start from noise, or their states. Warns of too few.
        waits: The waiting times t_w, from 1.
        lags: The times t, from 0.
        seed: An integer or a generator.
    """
    waits, lags = _series.step_counts("waits", waits, 1), _series.step_counts("lags", lags, 0)
    times = sorted({wait + lag for wait in waits for lag in (0, *lags)})
    m = dict(sample_at(model, start, times=times, mean=True, seed=seed))
    mean, n = m[times[-1]].mean(0), len(m[times[-1]])
    products = [((m[w + t] - mean) * (m[w] - mean)).mean(1) for w in waits for t in (0, *lags)]
    by_chain = torch.stack(products).view(len(waits), -1, n)
    if n < 2 or (by_chain[:, 0].mean(1) < 1e-12).any():
        raise ValueError("ρ needs two or more chains that differ. Are all the weights zero?")
    rho = by_chain[:, 1:] / by_chain[:, :1].mean(2, keepdim=True)
    if (error := rho[-1, -1].std() / n**0.5) > 0.04:
        _checks.warn(f"ρ is uncertain by {error:.2f}, too much for a mixing time. Use more chains.")
    return rho.mean(2)


def mixing_time(lags: Sequence[int], rho: Tensor) -> Timescale:
    """The time in the tail ρ ≈ A exp(-t / time), from one row of ρ, ``(lags,)``.

    The tail is the stretch from ρ = 0.3 down to the first value under 0.03, below which there is
    mostly noise. If ρ never gets there, the time is not reached. It means something only for a
    waiting time at which ρ has stopped depending on it. Warns if the lags skip the tail.
    """
    t, r = _series.curve(lags, rho)
    longest, last = int(t[-1]), int(np.argmax(r < 0.03))
    if r[last] >= 0.03:
        return Timescale(None, longest)
    first = min(int(np.argmax(r < 0.3)), last - 1)
    if t[last] > 5 * max(t[last - 1], 1):
        _checks.warn(f"ρ dies unseen between lags {t[last - 1]} and {t[last]}. Add lags there.")
    t, r = t[first : last + 1] - t[first], r[first : last + 1].clip(min=0.003)
    # The fit is to ρ itself. In ln ρ, the noise of the small values would decide it.
    rate = least_squares(lambda p: p[0] * np.exp(-p[1] * t / t[-1]) - r, (r[0], 2.0)).x[1]
    return Timescale(float(t[-1] / rate) if rate > 0 else None, longest)


@torch.no_grad()
def thermalization_time(
    model: TwoLayerModel, from_noise: Mapping[int, Tensor], from_data: Mapping[int, Tensor]
) -> Timescale:
    """The time from which chains from noise and from the data agree, and no longer change.

    Each argument maps the same times to states, as ``dict(sample_at(...))`` does. From t to the
    end, which must be at least 4t, each set must agree with the other's last states, in the units'
    means and the free energy. Meeting is not enough: two sets can meet and drift on together. Nor
    is agreeing, which frozen chains may do. So each chain must forget its first state by t, and its
    halfway state by the end. More chains see smaller differences.
    """
    noise, data = _series.states_by_time(model, from_noise, from_data)
    first, end = min(noise), max(noise)

    def differ(a: Tensor, b: Tensor) -> bool:
        energies = model.free_energy(a)[:, None], model.free_energy(b)[:, None]
        return chance_of_gap(a, b) < 1e-4 or chance_of_gap(*energies) < 1e-4  # of many tests

    def forget(then: int, now: int) -> bool:
        a, b = (torch.cat([noise[t], data[t]]) for t in (then, now))
        overlap = ((a - a.mean(0)) * (b - b.mean(0))).sum(1)
        return bool(overlap.mean() < 4 * overlap.std() / len(overlap) ** 0.5)

    settled, half = end, max(t for t in noise if t == first or 2 * t <= end)
    for t in reversed(noise):
        if differ(noise[t], data[end]) or differ(noise[end], data[t]) or not forget(first, t):
            break
        settled = t
    return Timescale(settled if 4 * settled <= end and forget(half, end) else None, end)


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
