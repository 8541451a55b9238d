"""Sample quality against the generation time: how long the chains have run (chapter 11).

Decelle, Furtlehner and Seoane (2021), supplement, section 3.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._door import as_bernoulli
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.metrics import moments, resemblance
from rbm_tutor.metrics.likelihood import log_partition
from rbm_tutor.models import BernoulliRBM
from rbm_tutor.sampling import sample_at

OBSERVABLES = (
    *("energy", "second_moment", "third_moment", "spectrum"),
    *("adversarial_train", "adversarial_test", "entropy_gap", "frechet", "log_likelihood"),
)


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


def is_grey(v: Tensor) -> bool:
    """Whether any value lies between 0 and 1. Such data is compared with the visible means."""
    return bool(((v != 0) & (v != 1)).any())


@torch.no_grad()
def follow_chains(
    model: BernoulliRBM,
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
        model: A Bernoulli RBM.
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
        seed: An integer or a generator.
    """
    real, generator = as_bernoulli(model).as_rows(real, "real"), as_generator(seed, model.device)
    if len(real) < 4:
        raise ValueError(f"real must have at least 4 rows, not {len(real)}.")
    _checks.instance("only", only, Collection | None, "a list of names")
    log_z = None if log_z is None else _checks.finite("log_z", log_z)
    times, grey = log_times(steps), is_grey(real)
    needs = {
        "third_moment": model.n_visible < 3 and "three or more units",
        "spectrum": image_shape is None and "image_shape",
        "adversarial_test": test is None and "test",
        "frechet": extractor is None and "an extractor",
        "log_likelihood": grey and "data of 0 and 1",
    }
    names = [name for name in OBSERVABLES if not needs.get(name)] if only is None else only
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        _checks.one_of("Each name in only", name, OBSERVABLES)
        if needs.get(name):
            raise ValueError(f"The observable {name!r} needs {needs[name]}.")
    test = None if test is None else model.as_rows(test, "test")

    chains = sample_at(model, start, times=times, mean=grey, seed=generator)
    samples = {t: v.cpu() for t, v in chains}
    n = min(len(samples[1]), len(real) // 2)
    if n < 2:
        raise ValueError("start must give at least 2 chains. Hundreds are needed for good scores.")
    mixed = shuffled(real, generator)
    reference, others = mixed[:n], mixed[n : 2 * n]

    measures: dict[str, Callable[[Tensor], float]] = {
        "energy": lambda v: moments.energy_error(v, reference, model),
        "second_moment": lambda v: moments.second_moment_error(v, reference),
        "third_moment": lambda v: moments.third_moment_error(v, reference),
        "spectrum": lambda v: moments.spectrum_error(v, reference, image_shape or ()),
        "adversarial_train": lambda v: resemblance.adversarial_accuracy(v, reference).error,
        "adversarial_test": lambda v: (
            resemblance.adversarial_accuracy(v[: len(unseen)], unseen).error
        ),
        "entropy_gap": lambda v: resemblance.entropy_gap(v, reference),
        "frechet": lambda v: resemblance.frechet_distance(v, reference, extractor),
        "log_likelihood": lambda v: -float(model.free_energy(v).mean()) - (log_z or 0.0),
    }
    if test is not None:
        unseen = shuffled(test, generator)[:n]
    if "log_likelihood" in names and log_z is None:
        ais = log_partition(model, method="ais", n_temperatures=2000, base=real, seed=generator)
        log_z = ais.value
    values = {
        name: [measures[name](v[:n].to(real.device)) for v in samples.values()] for name in names
    }
    return Generation(times, values, {name: measures[name](others) for name in names}, samples)


def shuffled(rows: Tensor, generator: torch.Generator) -> Tensor:
    """The rows in a random order. A reader's data often comes sorted by label."""
    return rows[torch.randperm(len(rows), generator=generator, device=rows.device)]
