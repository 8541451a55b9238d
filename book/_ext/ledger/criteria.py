"""Criteria on the curves that ``ageing`` records. With several seeds, each must meet them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ledger.verdicts import Check
from rbm_tutor.experiments.records import Record

Run = dict[str, Any]
Measure = Callable[[Run], float]

WORDS = {
    "energy": "energy error",
    "second_moment": "second-moment error",
    "third_moment": "third-moment error",
    "spectrum": "spectrum error",
    "adversarial_test": "adversarial error on the test set",
    "adversarial_train": "adversarial error on the training set",
    "frechet": "Fréchet distance",
}


class NotMeasured(Exception):
    """The record has no such machine, or its training diverged."""


def ages(record: Record, scheme: str, k: int) -> list[int]:
    """Those at which a machine was measured."""
    found = {r["age"] for r in record.runs if (r["scheme"], r["k"]) == (scheme, k) and "times" in r}
    if not found:
        raise NotMeasured
    return sorted(found)


def of(record: Record, measure: Measure, scheme: str, k: int, age: int | None = None) -> np.ndarray:
    """``measure`` of one machine, by default at its greatest age, for each seed."""
    case = {"scheme": scheme, "k": k, "age": age or ages(record, scheme, k)[-1]}
    runs = [run for run in record.runs if case.items() <= run.items() and "times" in run]
    if not runs:
        raise NotMeasured
    return np.array([measure(run) for run in runs], dtype=float)


def at(name: str, t: int, times: str = "times") -> Measure:
    """A curve's value at the measured time nearest to ``t``."""
    return lambda run: run[name][np.abs(np.array(run[times]) - t).argmin()]


def last(name: str) -> Measure:
    return lambda run: run[name][-1]


def best(name: str) -> Measure:
    return lambda run: min(run[name])


def best_time(name: str) -> Measure:
    return lambda run: run["times"][np.argmin(run[name])]


def shown(values: np.ndarray) -> str:
    """Each seed's value. Infinity stands for a time that was not reached."""
    return ", ".join(f"{float(f'{x:.3g}'):g}" if np.isfinite(x) else "not reached" for x in values)


def between(what: str, values: np.ndarray, low: float, high: float) -> Check:
    met = bool(((low <= values) & (values <= high)).all())
    return Check(f"{what} is from {low:g} to {high:g}", shown(values), met)


def above(criterion: str, first: np.ndarray, second: np.ndarray, factor: float = 1) -> Check:
    """``first`` is above ``factor`` times ``second``."""
    met = bool((first > factor * second).all())
    return Check(criterion, f"{shown(first)} against {shown(second)}", met)


def dips(record: Record, *names: str) -> Iterator[Check]:
    """Each Rdm machine's errors are least within a factor of two of k, and rise afterwards."""
    for k in sorted({run["k"] for run in record.runs if run["scheme"] == "Rdm"}):
        for name in names:
            if any(name in run for run in record.runs):
                times = of(record, best_time(name), "Rdm", k)
                rise = of(record, last(name), "Rdm", k) / of(record, best(name), "Rdm", k)
                yield Check(
                    f"Rdm-{k}: the {WORDS[name]} is least at {k / 2:g} to {2 * k} steps, and ends "
                    "at least 1.5 times as high",
                    f"at {shown(times)}; {shown(rise)} times",
                    bool(((k / 2 <= times) & (times <= 2 * k) & (rise >= 1.5)).all()),
                )


def share(origin: str, labels: list[int], t: int | None = None) -> Measure:
    """The share of the samples that the classifier gives one of ``labels``, by default at last."""
    name = f"shares_from_{origin}"
    return lambda run: np.array((last(name) if t is None else at(name, t))(run))[labels].sum()
