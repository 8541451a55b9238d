"""What the paper says about random patterns, as criteria."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ledger.verdicts import Check, Claim, ahead, is_ahead, spread, within
from rbm_tutor.experiments.dreaming.machines import WEIGHT_BINS
from rbm_tutor.experiments.records import Record

NAMES = {"dreaming": "the dreaming machine", "rbm": "the RBM"}


def final(record: Record, result: str, **where: Any) -> np.ndarray:
    """The last point of a curve, for each seed."""
    return record.values(result, **where)[:, -1]


def both_final(record: Record, result: str, **where: Any) -> list[np.ndarray]:
    """:func:`final` for the dreaming machine and for the RBM."""
    return [final(record, result, model=model, **where) for model in NAMES]


def alike(criterion: str, first: np.ndarray, second: np.ndarray) -> Check:
    """The two means differ by less than a twentieth."""
    met = bool(abs(first.mean() / second.mean() - 1) < 0.05)
    return Check(f"{criterion} differ by under 5%", f"{spread(first)} and {spread(second)}", met)


def share_of_weights(record: Record, low: float, high: float, **where: Any) -> np.ndarray:
    """The share of weights whose size is between two bounds, for each seed."""
    counts, size = (
        record.values("weight_histogram", **where),
        abs(WEIGHT_BINS[1:] + WEIGHT_BINS[:-1]) / 2,
    )
    return counts[:, (low < size) & (size < high)].sum(1) / counts.sum(1)


def capacity(record: Record) -> Iterator[Check]:
    loads, times = np.array([0, *record.settings["loads"]]), record.settings["dreaming_times"]
    held = [record.values("overlap", dreaming_time=t) >= 0.9 for t in times]
    largest = np.array([loads[kept.cumprod(1).sum(1)] for kept in held])
    yield within("At t = 0, the load up to which the overlap is 0.9", largest[0], 0.11, 0.17)
    yield Check(
        f"That load exceeds the one before, through t = {', '.join(map(str, times))}",
        ", ".join(f"{load:.2f}" for load in largest.mean(1)),
        bool(is_ahead(largest[1:].T, largest[:-1].T).all()),
    )
    yield within(f"At t = {times[-1]}, that load", largest[-1], 0.95)


def low_load(record: Record) -> Iterator[Check]:
    for model, name in NAMES.items():
        peaks = share_of_weights(record, 0.7, 1.3, patterns=10, model=model)
        yield within(f"The share of {name}'s weights within 0.3 of ±1", peaks, 0.9)
        overlap = final(record, "overlap", patterns=10, model=model)
        yield within("Its overlap after 100 steps", overlap, 0.95)


def high_load(record: Record) -> Iterator[Check]:
    small = [share_of_weights(record, 0, 0.5, patterns=50, model=m) for m in ("rbm", "dreaming")]
    yield ahead("The RBM's share of weights within 0.5 of 0 exceeds the other's", *small)
    dreaming, rbm = both_final(record, "overlap", patterns=50)
    yield within("The dreaming machine's overlap after 100 steps", dreaming, 0.95)
    yield within("The RBM's", rbm, high=0.1)


def vanishing(record: Record) -> Iterator[Check]:
    for p, model in ((10, "rbm"), (10, "dreaming"), (50, "dreaming")):
        curves = record.values("pseudo_likelihood", patterns=p, model=model)
        what = f"At P = {p}, {NAMES[model]}'s last pseudo-likelihood over its first"
        yield within(what, curves[:, -1] / curves[:, 0], high=0.1)
    last = both_final(record, "pseudo_likelihood", patterns=50)
    yield ahead("At P = 50, the dreaming machine's exceeds the RBM's", *last)


def accuracy(record: Record) -> Iterator[Check]:
    def at(model: str, p: int, t: float) -> np.ndarray:
        return record.values("test_accuracy", model=model, patterns=p, temperature=t)

    cold = [at("dreaming", p, t) for p in record.settings["patterns"] for t in (0.1, 0.2, 0.4)]
    yield within(
        "The dreaming machine's worst accuracy up to T = 0.4", min(cold, key=np.mean), 0.95
    )
    most, hottest = record.settings["patterns"][-1], record.settings["temperatures"][-1]
    fall = at("rbm", 10, 0.4) - at("rbm", most, 0.4)
    yield within(f"The RBM's fall in accuracy from P = 10 to {most}, at T = 0.4,", fall, 0.3)
    fall = at("rbm", 50, 0.1) - at("rbm", 50, hottest)
    yield within(f"Its fall from T = 0.1 to {hottest:g}, at P = 50,", fall, 0.3)


def longer_dreams(record: Record) -> Iterator[Check]:
    for t in record.settings["temperatures"]:
        where = {"model": "dreaming", "temperature": t}
        times = [final(record, "dreaming_time", patterns=p, **where) for p in (50, 10)]
        yield ahead(f"At T = {t:g}, the final t for P = 50 exceeds that for P = 10", *times)


def unsupervised(record: Record) -> Iterator[Check]:
    for p in record.settings["patterns"]:
        last = both_final(record, "pseudo_likelihood", patterns=p)
        yield alike(f"At P = {p}, the dreaming machine's and the RBM's pseudo-likelihoods", *last)


CLAIMS = [
    Claim(
        "Section III",
        "Dreaming raises the capacity steadily from 0.14 to 1.",
        "dreaming-capacity",
        capacity,
        "A finite network keeps its patterns a little beyond the capacity of an infinite one. "
        "Above 0.2, the loads tried are 0.1 apart.",
    ),
    Claim(
        "Figure 2a, e",
        "With 10 patterns, both machines learn weights near ±1 and retrieve the patterns.",
        "dreaming-retrieval",
        low_load,
        "The paper calls the peaks sharp. The width that we ask of them is our choice.",
    ),
    Claim(
        "Figure 2b, f",
        "With 50, the dreaming machine's weights are sharper, and it retrieves while the RBM's "
        "overlap collapses to zero.",
        "dreaming-retrieval",
        high_load,
    ),
    Claim(
        "Figure 2c, d",
        "The log pseudo-likelihood tends to zero, except for the RBM with 50 patterns.",
        "dreaming-retrieval",
        vanishing,
        "The paper's text does not say how it computes the pseudo-likelihood. Ours is exact, on "
        "noisy copies, and a machine at T = 0.1 finds each of their flipped units very unlikely.",
    ),
    Claim(
        "Figure 3",
        "The RBM's accuracy decays quickly with load and temperature. The dreaming machine's stays "
        "near 1 unless both are high.",
        "dreaming-accuracy",
        accuracy,
        "In our reading of an epoch, this figure has a quarter of figure 2's learning time, which "
        "ends before the weights have reached their full size.",
    ),
    Claim(
        "Figure 3, trained longer",
        "The same, with the learning time of figure 2.",
        "dreaming-converged",
        accuracy,
        "We added this run after seeing the one above, and kept the criteria.",
    ),
    Claim(
        "Figure 4",
        "More patterns call for a longer dreaming time.",
        "dreaming-accuracy",
        longer_dreams,
        "The runs make equal passes through their data, so more patterns also mean more updates, "
        "and t is still growing when they end.",
    ),
    Claim(
        "Section IV-A",
        "Without labels, the two machines do equally well on random patterns.",
        "dreaming-unsupervised",
        unsupervised,
    ),
]
