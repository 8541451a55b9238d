"""How long a machine's chains take to forget their start, and their past (chapter 12).

Decelle, Furtlehner and Seoane (2021), supplement, section 3.2.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._door import require_machine
from rbm_tutor._random import Seed
from rbm_tutor.models import TwoLayerModel
from rbm_tutor.sampling import sample_at


@dataclass(frozen=True)
class Timescale:
    """A number of Gibbs steps, or None if a run of ``longest`` steps was too short to find it."""

    value: float | None
    longest: int

    def __str__(self) -> str:
        if self.value is None:
            return f"not reached in {self.longest:,} steps"
        rounded = float(f"{self.value:.2g}")
        return f"about {rounded:,.12g} step{'' if rounded == 1 else 's'}"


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
    waits, lags = _counts("waits", waits, 1), _counts("lags", lags, 0)
    times = sorted({wait + lag for wait in waits for lag in (0, *lags)})
    m = dict(sample_at(model, start, times=times, mean=True, seed=seed))
    average = m[times[-1]].mean(0)

    def covariance(wait: int, lag: int) -> Tensor:
        return ((m[wait + lag] - average) * (m[wait] - average)).mean()

    equal_time = torch.stack([covariance(wait, 0) for wait in waits])
    if len(m[times[-1]]) < 2 or (equal_time < 1e-12).any():
        raise ValueError("ρ needs two or more chains that differ. Are all the weights zero?")
    rho = torch.stack([torch.stack([covariance(wait, lag) for lag in lags]) for wait in waits])
    return rho / equal_time[:, None]


def mixing_time(lags: Sequence[int], rho: Tensor) -> Timescale:
    """The time in the tail ρ ≈ A exp(-t / time), from one row of ρ, ``(lags,)``.

    The tail is the stretch from ρ = 0.3 down to the first value under 0.03, below which there is
    mostly noise. If ρ never gets there, the time is not reached. It means something only for a
    waiting time at which ρ has stopped depending on it.
    """
    t, r = np.array(_counts("lags", lags, 0)), _checks.tensor("rho", rho).cpu().double().numpy()
    if r.shape != t.shape or (np.diff(t) <= 0).any() or not np.isfinite(r).all():
        raise ValueError(f"rho must be {len(t)} finite values, one for each of the rising lags.")
    longest = int(t[-1])
    t, r = np.append(0, t[t > 0]), np.append(1, r[t > 0])
    if not (r < 0.03).any():
        return Timescale(None, longest)
    last = int(np.argmax(r < 0.03))
    first = min(int(np.argmax(r < 0.3)), last - 1)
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
    the end, and the end must be at least 4t. More chains see smaller differences.
    """
    require_machine(model)
    if not isinstance(from_noise, Mapping) or not isinstance(from_data, Mapping):
        raise TypeError("from_noise and from_data must be dictionaries: dict(sample_at(...)).")
    times = sorted(from_noise)
    if not times or times != sorted(from_data):
        raise ValueError(
            f"The times must match, but from_noise has {times} and from_data {sorted(from_data)}."
        )

    def alike(a: Tensor, b: Tensor) -> bool:
        a, b = model.as_rows(a, "from_noise"), model.as_rows(b, "from_data")
        energies = model.free_energy(a)[:, None], model.free_energy(b)[:, None]
        return min(chance_of_gap(a, b), chance_of_gap(*energies)) > 1e-4  # one of many tests

    end, settled = times[-1], None
    for t in reversed(times):
        if not (alike(from_noise[t], from_data[end]) and alike(from_noise[end], from_data[t])):
            break
        settled = t
    return Timescale(settled if settled is not None and 4 * settled <= end else None, end)


def chance_of_gap(a: Tensor, b: Tensor) -> float:
    """How probable so large a distance between the mean rows is, if both have one distribution.

    The squared distance is a weighted sum of squared Gaussians, which we replace by the χ²
    distribution of the same mean and variance (Satterthwaite 1946).
    """
    if min(len(a), len(b)) < 10:
        raise ValueError(f"Each set needs at least 10 chains, not {min(len(a), len(b))}.")
    a, b = a.cpu().double(), b.cpu().double()
    gap = (a.mean(0) - b.mean(0)).square().sum()
    # The difference of the means has the covariance SᵀS, whose traces are also those of SSᵀ.
    s = torch.cat([(x - x.mean(0)) / (len(x) * (len(x) - 1)) ** 0.5 for x in (a, b)])
    gram = s.T @ s if s.shape[1] < len(s) else s @ s.T
    mean, variance = gram.trace(), 2 * gram.square().sum()
    if variance == 0:  # all the chains of each set are frozen in one state
        return float(gap < 1e-12)
    return float(torch.special.gammaincc(mean**2 / variance, gap * mean / variance))


def _counts(name: str, values: Sequence[int], minimum: int) -> list[int]:
    if not hasattr(values, "__len__") or len(values) == 0:
        raise ValueError(f"{name} must be a list of step counts, such as [1, 10], not {values!r}.")
    return [_checks.count(f"Each of {name}", value, minimum) for value in values]
