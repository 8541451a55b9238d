"""The shapes of what the chains' estimators take: series, lists of steps, states by time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks, _inputs
from rbm_tutor._door import as_bernoulli, require_machine
from rbm_tutor.models import BernoulliRBM, TwoLayerModel
from rbm_tutor.sampling.recording import Recording


def as_series(series: Tensor, statistic: Callable[[Tensor], Tensor] = torch.mean) -> Tensor:
    """``(samples, chains)`` in double precision on the CPU, of which ``statistic`` is a number."""
    _checks.instance("statistic", statistic, Callable, "a function, such as torch.mean")
    x = _inputs.real("series", series).cpu().double()
    if x.ndim not in (1, 2) or x.numel() < 2:
        raise ValueError(
            "series must have shape (samples,) or (samples, chains) and at least two values, "
            f"not {tuple(x.shape)}."
        )
    if not x.isfinite().all():
        raise ValueError("series contains NaN or infinity.")
    if _checks.tensor("What statistic returns", statistic(x.flatten())).numel() != 1:
        raise ValueError("statistic must return a single number, as torch.mean does.")
    return x.reshape(len(x), -1)


def as_recording(run: Recording) -> Recording:
    """``run``, unless it is something else, such as the states that a sampler returns."""
    _checks.instance("run", run, Recording, "what rbm_tutor.record returns")
    if len(run.energy) == 1:
        _checks.warn("One sample cannot show whether a chain has settled. Record more samples.")
    return run


def step_counts(name: str, values: Sequence[int], minimum: int) -> list[int]:
    """One or more whole numbers, each at least ``minimum``."""
    if not hasattr(values, "__len__") or len(values) == 0:
        raise ValueError(f"{name} must be a list of step counts, such as [1, 10], not {values!r}.")
    return [_checks.count(f"Each of {name}", value, minimum) for value in values]


def curve(lags: Sequence[int], rho: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Lags that rise from 0, and ρ at each."""
    t, r = np.array(step_counts("lags", lags, 0)), _inputs.real("rho", rho).cpu().double().numpy()
    if r.shape != t.shape or (np.diff(t) <= 0).any() or not np.isfinite(r).all():
        raise ValueError(f"rho must be {len(t)} finite values, one for each of the rising lags.")
    return np.append(0, t[t > 0]), np.append(1, r[t > 0])


def states_by_time(
    model: TwoLayerModel, from_noise: Mapping[int, Tensor], from_data: Mapping[int, Tensor]
) -> list[dict[int, Tensor]]:
    """Both sets of chains as the model's rows, at the same times."""
    require_machine(model)
    if not isinstance(from_noise, Mapping) or not isinstance(from_data, Mapping):
        raise TypeError("from_noise and from_data must be dictionaries: dict(sample_at(...)).")
    times = sorted(from_noise)
    if not times or times != sorted(from_data):
        raise ValueError(
            f"The times must match, but from_noise has {times} and from_data {sorted(from_data)}."
        )
    sets = []
    for name, given in (("from_noise", from_noise), ("from_data", from_data)):
        sets.append({t: model.as_rows(given[t], name) for t in times})
        sizes = sorted({len(v) for v in sets[-1].values()})
        if len(sizes) > 1 or sizes[0] < 10:
            raise ValueError(f"{name} must follow one set of at least 10 chains, not {sizes}.")
    return sets


def trial(model: BernoulliRBM, data: Tensor, chains: int, steps: int) -> tuple[Tensor, int, int]:
    """Enough rows, chains and steps for a diagnosis."""
    data = as_bernoulli(model).as_rows(data, "data")
    chains, steps = _checks.count("chains", chains, 10), _checks.count("steps", steps, 10)
    _checks.fits(f"chains={chains}", 12 * chains * model.n_visible, model.device)
    if len(data) < 20:
        raise ValueError(f"data must have at least 20 rows to judge by, not {len(data)}.")
    return data, chains, steps


def as_scan(temperatures: Sequence[float], kind: type, **curves: Any) -> np.ndarray:
    """Three or more temperatures, for which each of ``curves`` lists one result of this kind."""
    t = _checks.array("temperatures", temperatures).astype(float)
    if t.ndim != 1 or len(t) < 3 or not np.isfinite(t).all():
        raise ValueError("temperatures must be a list of three or more numbers.")
    for name, given in curves.items():
        is_list = isinstance(given, Collection) and all(isinstance(u, kind) for u in given)
        if not is_list or len(given) != len(t):
            raise ValueError(f"{name} must list the binder_cumulant at each of the temperatures.")
    return t
