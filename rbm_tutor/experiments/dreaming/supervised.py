"""Section IV-B, figure 5: supervised learning of MNIST, with one hidden unit for each digit.

As printed, the paper's rule clamps h to the overlaps and so never sees a label, and the appendix
that explains it is not available. So there are three readings: ``"one-hot"`` targets as in section
IV-A; the rule started from the ``"class-means"``; and the rule from random weights, ``"literal"``.
"""

from typing import Any

import torch
from torch import Tensor

from rbm_tutor._device import precise
from rbm_tutor.experiments.dreaming import images, machines
from rbm_tutor.experiments.experiment import SEEDS, Case, Experiment, Job, Settings, grid
from rbm_tutor.models import DreamingBM, GaussianHiddenRBM

DIGITS = 10


class PrintedRBM(GaussianHiddenRBM):
    """The RBM under the rule as printed."""

    def target(self, v: Tensor, labels: Tensor | None) -> Tensor:
        """The overlaps m."""
        return self.overlaps(v)


class PrintedDreamingBM(DreamingBM):
    """The dreaming machine under the rule as printed."""

    def target(self, v: Tensor, labels: Tensor | None) -> Tensor:
        """R⁻¹m."""
        inverse = torch.linalg.pinv(precise(self.factors().pearson), rtol=1e-6, hermitian=True)
        return self.overlaps(v) @ inverse.to(self.dtype)


PRINTED = {"rbm": PrintedRBM, "dreaming": PrintedDreamingBM}


def cases(settings: Settings) -> list[Case]:
    """Both machines for each seed, reading and temperature."""
    return grid(
        seed=settings["seeds"],
        reading=["one-hot", "class-means", "literal"],
        temperature=settings["temperatures"],
        model=machines.MODELS,
    )


def run(job: Job) -> dict[str, Any]:
    """Train one machine, and read the digit off its hidden layer at once and after relaxing."""
    s, reading, temperature = job.settings, job.case["reading"], job.case["temperature"]
    seen = images.spins(s["dataset"], "train")[: s["training_images"]]
    unseen = images.spins(s["dataset"], "test")[: s["test_images"]]
    one_hot = reading == "one-hot"
    name, n = job.case["model"], seen.x.shape[1]
    kind = (machines.MODELS if one_hot else PRINTED)[name]
    model = kind(n, DIGITS, temperature=temperature, seed=job.generator).to(job.device)
    if reading == "class-means":
        assert seen.y is not None
        model.start_at_class_means(seen.x, seen.y)
    snapshots = machines.fit(job, model, seen, updates=s["updates"], lr=s["lr"], supervised=one_hot)
    # The rule is done with. The plain classes are quicker to score, and open anywhere once saved.
    for age, snapshot in snapshots.items():
        snapshots[age] = machines.MODELS[name](n, DIGITS, temperature=temperature, seed=0)
        snapshots[age].load_state_dict(snapshot.state_dict())
    model = snapshots[s["updates"]].to(job.device)
    results = machines.learning_curves(snapshots, s["lr"], unseen.x) | {
        "weight_histogram": machines.weight_histogram(model),
        "weight_mean": float(model.weight.mean()),
        "immediate_accuracy": machines.categorical_accuracy(job, model, unseen, 0),
        "test_accuracy": machines.categorical_accuracy(job, model, unseen, s["steps"]),
    }
    if (job.case["seed"], temperature) == (s["seeds"][0], s["temperatures"][0]):
        results["machine"] = model
    return results


PAPER = {
    "seeds": SEEDS,
    "dataset": "mnist",
    "training_images": 60_000,
    "test_images": 10_000,
    "temperatures": [0.1, 0.3, 1.0],
    "k": 10,
    "batch_size": 200,
    "lr": machines.PAPER_RATE,
    "dreaming_time_lr": machines.PAPER_RATE,
    "updates": 150_000,
    "max_steps": machines.MAX_STEPS,
    "steps": 100,
}
RECORDED = PAPER | {"test_images": 200, "k": 5, "batch_size": 32, "lr": 0.1, "updates": 500}
TINY = {"dataset": "mnist-10k", "training_images": 200, "test_images": 20, "updates": 3, "steps": 2}

SUPERVISED = Experiment(
    name="dreaming-supervised",
    summary="Figure 5: supervised learning of MNIST, in three readings of the paper's rule",
    scales={
        "tiny": RECORDED | TINY | {"seeds": [0], "temperatures": [0.1]},
        "recorded": RECORDED,
        "paper": PAPER,
    },
    difference=(
        "A fifteenth of the learning time: 500 CD-5 updates of 32 at rate 0.1 (0.005 for t), "
        "instead of 150,000 CD-10 updates of 200 at 0.005. 200 test images are scored."
    ),
    cases=cases,
    run=run,
)
