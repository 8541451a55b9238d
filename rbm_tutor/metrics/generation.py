"""Sample quality against the generation time: how long the chains have run (chapter 11).

Decelle, Furtlehner and Seoane (2021), supplement, section 3.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from rbm_tutor import _checks, _pairs
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.metrics import moments
from rbm_tutor.metrics.likelihood import log_partition
from rbm_tutor.metrics.resemblance import adversarial_accuracy, entropy_gap, frechet_distance
from rbm_tutor.models import Machine
from rbm_tutor.sampling import sample_at


@dataclass(frozen=True)
class Generation:
    """What :func:`follow_chains` saw. ``generation[name]`` is a list, parallel to ``times``.

    Attributes:
        times: The numbers of Gibbs steps after which the chains were measured.
        values: The observables by name.
        perfect: What other real rows score in place of the chains, and so a perfect model too.
        samples: The chains by time, each ``(chains, n_visible)``, on the CPU.
    """

    times: list[int]
    values: dict[str, list[float]] = field(repr=False)
    perfect: dict[str, float]
    samples: dict[int, Tensor] = field(repr=False)

    def __getitem__(self, name: str) -> list[float]:
        _checks.one_of("The observable", name, self.values)
        return self.values[name]

    def best_time(self, name: str = "second_moment") -> int:
        """The time at which an error is smallest, or the likelihood nearest to the data's."""
        target = self.perfect.get(name, 0.0) if name == "log_likelihood" else 0.0
        return min(zip((abs(x - target) for x in self[name]), self.times, strict=True))[1]


def log_times(steps: int) -> list[int]:
    """1, 2, 3, 5, 7, 10, 15, 20, 30, ..., up to ``steps``, which is the last."""
    steps = _checks.count("steps", steps)
    spaced = {m * 10**power // 10 for power in range(19) for m in (10, 15, 20, 30, 50, 70)}
    return [*sorted(t for t in spaced if t < steps), steps]


@torch.no_grad()
def follow_chains(
    model: Machine,
    start: int | Tensor,
    real: Tensor,
    *,
    steps: int,
    test: Tensor | None = None,
    image_shape: Sequence[int] | None = None,
    extractor: Callable[[Tensor], Tensor] | None = None,
    only: Collection[str] | None = None,
    log_z: float | None = None,
    seed: Seed = None,
) -> Generation:
    """Run chains, and measure their quality at log-spaced times.

    The observables are ``"energy"``, ``"second_moment"``, ``"third_moment"``, ``"spectrum"``,
    ``"adversarial_train"``, ``"adversarial_test"``, ``"entropy_gap"``, ``"frechet"`` and the
    chains' own ``"log_likelihood"``. Those that the arguments do not allow are left out.

    Args:
        model: A machine without labels.
        start: A number of chains to start from noise, or their states, ``(chains, n_visible)``.
        real: The training data. Two random sets of as many rows as there are chains are drawn from
            it: one to compare with, and one to stand for a perfect model. If it is too small for
            that, fewer chains are measured. If it is grey, the chains' visible means are measured.
        steps: The longest generation time.
        test: Unseen data, for ``"adversarial_test"``.
        image_shape: For ``"spectrum"``.
        extractor: From rows to features, for ``"frechet"``.
        only: The names to measure, which saves time.
        log_z: For ``"log_likelihood"``. By default, it comes from a short run of AIS.
    """
    real = _pairs.at_least(4, _pairs.machine(model), real, "real")
    generator, grey = as_generator(seed, model.device), _pairs.is_grey(model, real)
    names = _pairs.observables(only, model, real, image_shape, test, extractor, log_z)
    test = None if test is None else model.as_rows(test, "test")
    chains = sample_at(model, start, times=log_times(steps), mean=grey, seed=generator)
    samples = {t: v.cpu() for t, v in chains}
    n = min(_checks.count("The number of chains in start", len(samples[1]), 2), len(real) // 2)
    reference, others = shuffled(real, generator).split(n)[:2]
    unseen = others if test is None else shuffled(test, generator)[:n]
    if "log_likelihood" in names and log_z is None:
        ais = log_partition(model, method="ais", n_temperatures=2000, base=real, seed=generator)
        log_z = ais.value
    measures: dict[str, Callable[[Tensor], float]] = {
        "energy": lambda v: moments.energy_error(v, reference, model),  # type: ignore[arg-type]
        "second_moment": lambda v: moments.second_moment_error(v, reference),
        "third_moment": lambda v: moments.third_moment_error(v, reference),
        "spectrum": lambda v: moments.spectrum_error(v, reference, image_shape or ()),
        "adversarial_train": lambda v: adversarial_accuracy(v, reference).error,
        "adversarial_test": lambda v: adversarial_accuracy(v[: len(unseen)], unseen).error,
        "entropy_gap": lambda v: entropy_gap(v, reference),
        "frechet": lambda v: frechet_distance(v, reference, extractor),
        "log_likelihood": lambda v: -float(model.free_energy(v).mean()) - float(log_z or 0),
    }
    values = {name: [measures[name](v[:n].to(real)) for v in samples.values()] for name in names}
    return Generation([*samples], values, {name: measures[name](others) for name in names}, samples)


def shuffled(rows: Tensor, generator: torch.Generator) -> Tensor:
    """The rows in a random order. A reader's data often comes sorted by label."""
    return rows[torch.randperm(len(rows), generator=generator, device=rows.device)]
