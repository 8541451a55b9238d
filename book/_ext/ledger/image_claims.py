"""What the paper says about MNIST and Fashion-MNIST, as criteria, and the table of controls."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ledger.pattern_claims import NAMES, alike, both_final, final
from ledger.verdicts import Check, Claim, ahead, is_ahead, spread, table, within
from rbm_tutor.experiments.records import Record

SETS = {"mnist": "MNIST", "fashion-mnist": "Fashion-MNIST"}
LARGEST: dict[str, Any] = {"start": "pretrained", "hidden": 50}


def knn(record: Record, result: str = "knn", **where: Any) -> np.ndarray:
    """The accuracy with 10 neighbours, for each seed."""
    return record.values(result, **where)[:, record.settings["neighbours"].index(10)]


def after_100_epochs(record: Record, prefix: str = "", **where: Any) -> np.ndarray:
    """The feed-forward network's test accuracy at an age that every run reaches."""
    epochs = record.values(f"{prefix}epochs", **where)[0].tolist()
    return record.values(f"{prefix}test_accuracy", **where)[:, epochs.index(100)]


def over_temperatures(record: Record, result: str, reading: str) -> list[np.ndarray]:
    """The dreaming machine's and the RBM's ``result``, averaged over T, for each seed."""
    seeds = record.settings["seeds"]
    return [
        np.array([record.values(result, reading=reading, model=m, seed=s).mean(0) for s in seeds])
        for m in NAMES
    ]


def supervised_accuracy(record: Record) -> Iterator[Check]:
    for reading in ("one-hot", "class-means", "literal"):
        dreaming, rbm = over_temperatures(record, "test_accuracy", reading)
        what = f"Reading *{reading}*: the dreaming machine's accuracy exceeds the RBM's and 0.2"
        check = ahead(what, dreaming, rbm)
        yield check._replace(met=check.met and dreaming.mean() > 0.2)


def supervised_weights(record: Record) -> Iterator[Check]:
    for reading in ("one-hot", "class-means"):
        dreaming, rbm = over_temperatures(record, "weight_mean", reading)
        what = f"Reading *{reading}*: the size of the RBM's mean weight exceeds the other's"
        yield ahead(what, abs(rbm), abs(dreaming))
        last = (curves[:, -1] for curves in over_temperatures(record, "pseudo_likelihood", reading))
        yield ahead("The dreaming machine's pseudo-likelihood exceeds the RBM's", *last)


def dreamt(record: Record, result: str, start: str, hidden: int) -> np.ndarray:
    """The dreaming machine's last ``result`` on MNIST, for each seed."""
    return final(record, result, dataset="mnist", start=start, hidden=hidden, model="dreaming")


def likelihoods(record: Record, start: str, hidden: int) -> list[np.ndarray]:
    """Both machines' last pseudo-likelihoods on MNIST."""
    return both_final(record, "pseudo_likelihood", dataset="mnist", start=start, hidden=hidden)


def random_start(record: Record) -> Iterator[Check]:
    what = "At P = 10, the dreaming machine's and the RBM's pseudo-likelihoods"
    yield alike(what, *likelihoods(record, "random", 10))
    few, many = (dreamt(record, "dreaming_time", "random", p) for p in (10, 50))
    dreamers = int((few > 1).sum())
    measured = f"{dreamers} of {len(few)}"
    yield Check(
        "At P = 10, t ends above 1 in under half the runs", measured, dreamers < len(few) / 2
    )
    what = "At P = 50, the dreaming machine's pseudo-likelihood exceeds the RBM's"
    yield ahead(what, *likelihoods(record, "random", 50))
    yield ahead("The final t for P = 50 exceeds that for P = 10", many, few)


def better_start(record: Record, start: str, hidden: int) -> Iterator[Check]:
    dreaming, rbm = likelihoods(record, start, hidden)
    what = f"At P = {hidden}, the dreaming machine's pseudo-likelihood exceeds the RBM's"
    yield ahead(what, dreaming, rbm)
    plain = dreamt(record, "pseudo_likelihood", "random", hidden)
    yield ahead("It exceeds its own from random weights", dreaming, plain)
    yield within("Its final t", dreamt(record, "dreaming_time", start, hidden), 10)


def pretraining(record: Record) -> Iterator[Check]:
    for hidden in (10, 50):
        yield from better_start(record, "pretrained", hidden)


def neighbours(record: Record) -> Iterator[Check]:
    for (dataset, name), least in zip(SETS.items(), (0.89, 0.80), strict=True):
        where = {"dataset": dataset, "start": "pretrained"}
        best = knn(record, dataset=dataset, model="dreaming", **LARGEST)
        yield within(f"{name}: the dreaming machine's accuracy at P = 50, k = 10", best, least)
        wins = np.array(
            [
                is_ahead(*(record.values("knn", model=m, hidden=p, **where) for m in NAMES))
                for p in record.settings["hidden"]
            ]
        )
        measured = f"in {wins.sum()} of {wins.size} cases"
        yield Check("It exceeds the RBM's for every P and k", measured, bool(wins.all()))


def feed_forward(record: Record) -> Iterator[Check]:
    for (dataset, name), least in zip(SETS.items(), (0.83, 0.78), strict=True):
        dreaming, rbm = both_final(record, "test_accuracy", dataset=dataset, **LARGEST)
        yield within(f"{name}: the dreaming machine's accuracy at P = 50", dreaming, least)
        yield ahead("It exceeds the RBM's", dreaming, rbm)
        where = {"dataset": dataset, "start": "pretrained", "model": "dreaming"}
        sizes = (after_100_epochs(record, hidden=p, **where) for p in (50, 10))
        yield ahead("After 100 epochs, it exceeds its own at P = 10", *sizes)
        yield within("The RBM's accuracy at P = 50", rbm, high=0.5)


def without_pretraining(record: Record) -> Iterator[Check]:
    dreaming, rbm = both_final(record, "test_accuracy", dataset="mnist", start="random", hidden=50)
    yield within("The dreaming machine's accuracy at P = 50", dreaming, 0.71, 0.81)
    yield within("The RBM's", rbm, 0.16, 0.36)
    yield ahead("The first exceeds the second", dreaming, rbm)


def generalisation(record: Record) -> Iterator[Check]:
    for model, name in NAMES.items():
        where = {"dataset": "mnist", "start": "random", "hidden": 50, "model": model}
        both = (final(record, f"{part}_accuracy", **where) for part in ("train", "test"))
        yield alike(f"For {name}, the network's training and test accuracies", *both)


def tuned(record: Record) -> Iterator[Check]:
    for dataset, name in SETS.items():
        for result, kind in (("knn", "plain"), ("whitened_knn", "whitened")):
            both = (knn(record, result, stage="final", dataset=dataset, model=m) for m in NAMES)
            what = f"{name}, {kind} features: the tuned dreaming machine's kNN accuracy"
            yield ahead(f"{what} exceeds the tuned RBM's", *both)


def control_tables(controls: Record, records: dict[str, Record]) -> Iterator[str]:
    """The paragraphs that set every extractor side by side."""
    yield (
        "Test accuracy with 50 features, by kNN with k = 10 and by the feed-forward network after "
        "100 epochs. Each tuned machine had the best of the same "
        f"{len(controls.settings['rates']) * len(controls.settings['starts'])} settings, chosen by "
        "plain kNN on a part of the training set."
    )
    baselines = {"pca": "PCA", "random-projection": "Random projection"}
    for dataset, name in SETS.items():
        rows: list[tuple[str, Record, dict[str, Any]]] = []
        for model, label in (("rbm", "RBM"), ("dreaming", "Dreaming")):
            if features := records.get("dreaming-features"):
                rows.append(
                    (f"{label}, paper's learning time", features, {"model": model} | LARGEST)
                )
            where = {"model": model, "stage": "final"}
            start, lr = (
                controls.values(key, dataset=dataset, **where)[0] for key in ("start", "lr")
            )
            rows.append((f"{label}, tuned ({start}, rate {lr:g})", controls, where))
        rows += [(label, controls, {"model": model}) for model, label in baselines.items()]
        cells = [
            [label]
            + [spread(knn(r, f"{p}knn", dataset=dataset, **where)) for p in ("", "whitened_")]
            + [spread(after_100_epochs(r, p, dataset=dataset, **where)) for p in ("", "whitened_")]
            for label, r, where in rows
        ]
        pixels = spread(knn(controls, dataset=dataset, model="pixels"))
        header = [name, "kNN", "kNN, whitened", "Network", "Network, whitened"]
        yield table(header, [*cells, ["All 784 pixels", pixels, "", "", ""]])


READINGS = (
    "As printed, the paper's supervised rule uses no labels, and we do not have the appendix that "
    "explains it. *One-hot* clamps the hidden layer to the label, *class-means* starts the printed "
    "rule from the classes' means, and *literal* starts it from random weights. The figures are "
    "means over the temperatures."
)
SHORTER = "The recorded curves stop well before the paper's."

CLAIMS = [
    Claim(
        "Figure 5d",
        "Supervised on MNIST, the dreaming machine is far more accurate after 100 steps.",
        "dreaming-supervised",
        supervised_accuracy,
        READINGS,
    ),
    Claim(
        "Figure 5a, b",
        "Its weights centre on zero where the RBM's drift negative, and it fits better.",
        "dreaming-supervised",
        supervised_weights,
        "A huge negative pseudo-likelihood means that the weights ran away in some runs: the "
        "printed rule inverts the Pearson matrix, which can come close to singular.",
    ),
    Claim(
        "Figure 6",
        "From random weights, dreaming changes nothing with 10 hidden units, but helps with more.",
        "dreaming-features",
        random_start,
        SHORTER,
    ),
    Claim(
        "Figure 7",
        "A start at the class means sets dreaming going, and the machine fits better for it.",
        "dreaming-features",
        lambda record: better_start(record, "class-means", 10),
        SHORTER,
    ),
    Claim(
        "Figure 8",
        "So does pretraining at a high temperature.",
        "dreaming-features",
        pretraining,
        "We limit the step in t to 100, so the height of its early jump is ours. Figures 9 and 10 "
        "show this machine's weights and samples, and make no claim that could be scored.",
    ),
    Claim(
        "Table II",
        "By kNN, dreaming always wins, and reaches about 91% on MNIST and 82% on Fashion-MNIST.",
        "dreaming-features",
        neighbours,
    ),
    Claim(
        "Figures 11 and 12, table III",
        "With a feed-forward network it reaches about 85% and 80%, while the RBM does very poorly.",
        "dreaming-features",
        feed_forward,
        "The paper's conclusion gives higher figures, 90% and 82%.",
    ),
    Claim(
        "Section V, without pretraining",
        "That network then reaches 76% on MNIST with dreaming, and 26% with the RBM.",
        "dreaming-features",
        without_pretraining,
    ),
    Claim(
        "Section V, training and validation",
        "It does as well on unseen images as on those that it learned from.",
        "dreaming-features",
        generalisation,
    ),
    Claim(
        "Section V, in general",
        "The dreaming machine is intrinsically the better feature extractor.",
        "dreaming-controls",
        tuned,
        "The paper compares the machines at one learning rate. This test is ours. At the "
        "highest rates of its search, the limit on a weight's step does much of the rate's work.",
    ),
    Claim(
        "Appendix E",
        "Unsupervised learning works best at T = 1.",
        note="We do not have the appendix, and the main text does not say by what measure.",
    ),
]
