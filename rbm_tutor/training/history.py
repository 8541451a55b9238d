"""What a training run leaves behind besides the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor.models import Machine
from rbm_tutor.training.step import cycle


@dataclass
class History:
    """Measurements taken during training. ``history[name]`` is a list, parallel to ``ages``.

    ``"reconstruction_error"`` is the mean squared difference between the batch and its image
    through the conditional means. ``"free_energy_gap"`` is the batch's mean free energy minus the
    chains'. Both are cheap, and neither says how good the model is: pass a ``monitor`` for that.

    Attributes:
        ages: The numbers of updates after which measurements were taken.
        values: The measurements by name. They are NaN where a run did not take them.
        snapshots: Copies of the model by age, on the CPU.
        stopped: Whether the run's ``stop`` ended it.
        state: Its last ``chains``, its ``age`` and all else that it needs in order to go on.
    """

    ages: list[int] = field(default_factory=list)
    values: dict[str, list[float]] = field(default_factory=dict)
    snapshots: dict[int, Any] = field(default_factory=dict)
    stopped: bool = False
    state: Any = field(default=None, compare=False)

    def __getitem__(self, name: str) -> list[float]:
        if name not in self.values:
            raise KeyError(f"The history has no {name!r}. It has {list(self.values)}.")
        return self.values[name]

    def __repr__(self) -> str:
        return (
            f"History({len(self.ages)} measurements of {list(self.values)}, "
            f"snapshots at {list(self.snapshots)})"
        )

    def add(self, age: int, measured: Mapping[str, float]) -> None:
        """Append one set of measurements."""
        for name in self.values | dict(measured):
            series = self.values.setdefault(name, [math.nan] * len(self.ages))
            series.append(float(measured.get(name, math.nan)))
        self.ages.append(age)


def measure(model: Machine, batch: Tensor, chains: Tensor, labels: Any) -> dict[str, float]:
    """The measurements that every history has. They use no random numbers."""
    carried = None if labels is None else cycle(labels, len(chains))
    gap = model.free_energy(batch, labels).mean() - model.free_energy(chains, carried).mean()
    error = (model.reconstruct(batch, labels) - batch).square().mean()
    return {"reconstruction_error": float(error), "free_energy_gap": float(gap)}


def warn_if_frozen(earlier: Tensor, now: Tensor, updates: int) -> None:
    """Persistent chains should have forgotten where they were so many ``updates`` earlier."""
    a, b = (x - x.mean(0) for x in (earlier[:500].cpu().double(), now[:500].cpu().double()))
    axis = torch.linalg.svd(a, full_matrices=False).Vh[0]  # valleys lie farthest apart along it
    memory = float(torch.cosine_similarity(a @ axis, b @ axis, dim=0))
    if updates >= 100 and memory > max(0.5, 4 / len(a) ** 0.5):
        _checks.warn(
            f"The persistent chains have not left their valleys in {updates} updates (correlation "
            f"{memory:.2f}), so the gradient cannot see how much weight each valley has, and the "
            "likelihood may be far worse than the samples. Check it. On clustered data, "
            "centered=False with a high lr often keeps the chains moving."
        )
