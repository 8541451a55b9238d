"""Checks of the arguments of ``train``."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _checks, _door, _tensors
from rbm_tutor.kernels.backend import BACKENDS
from rbm_tutor.models import BoltzmannMachine, Machine
from rbm_tutor.storage.files import fingerprint


def examples(
    model: Machine, data: Any, labels: Any, weights: Any
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """The rows, their labels and their weights."""
    _checks.instance("model", model, Machine, _door.MACHINES)
    x, labels = model.as_examples(data, labels, "data")
    if isinstance(model, BoltzmannMachine):  # a spin's mean tells nothing of its correlations
        _tensors.spins("data", x)
    return x, model.training_labels(labels, len(x)), _door.as_weights(weights, len(x))


def require_every_label(tickets: Tensor, rows: int | None) -> None:
    """Each label has so many ``tickets`` in the draw, and needs a place among the ``rows``."""
    if rows and rows < len(tickets):
        raise ValueError(
            f"batch_size and chains must be at least the number of labels, {len(tickets)}, "
            f"not {rows}."
        )
    if not tickets.all():
        raise ValueError("weights must not be 0 for all the examples of a label.")


def typical(x: Tensor, weights: Tensor | None) -> Tensor:
    """As many rows as ``x`` has, each of them as often as its weight says."""
    if weights is None:
        return x
    marks = (torch.arange(len(x)).double() + 0.5) / len(x) * weights.sum()
    return x[torch.searchsorted(weights.cumsum(0), marks).to(x.device)]


def ascent(
    model: Machine, lr: Any, rates: Any, max_steps: Any, momentum: Any, weight_decay: Any, adam: Any
) -> tuple[Any, ...]:
    """The arguments of a ``GradientAscent``."""
    parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
    if not parameters:
        raise ValueError("There is nothing to train: no parameter has requires_grad=True.")
    for name, given in (("rates", rates), ("max_steps", max_steps)):
        _checks.instance(name, given, Mapping | None, "a dictionary, such as {'weight': 0.1}")
    rates, max_steps = rates or {}, {**model.default_max_steps(), **(max_steps or {})}
    for name in [*rates, *max_steps]:
        _checks.one_of("A key of rates or max_steps", name, parameters)
    if _checks.finite("momentum", momentum, minimum=0) >= 1:
        raise ValueError(f"momentum must be below 1, not {momentum}. A usual value is 0.9.")
    _checks.instance("adam", adam, bool, "True or False")
    return (
        parameters,
        dict.fromkeys(parameters, rate("lr", lr))
        | {name: rate(f"rates[{name!r}]", value) for name, value in rates.items()},
        {name: _checks.positive(f"max_steps[{name!r}]", most) for name, most in max_steps.items()},
        float(momentum),
        _checks.finite("weight_decay", weight_decay, minimum=0),
        adam,
    )


def rate(name: str, value: Any) -> float | Callable[[int], float]:
    """A learning rate, or a schedule whose every value is checked."""
    if not callable(value):
        return _checks.finite(name, value, minimum=0)

    def checked(update: int) -> float:
        try:
            given = value(update)
        except TypeError as error:
            raise TypeError(f"{name} must be a function of the update's number: {error}") from error
        return _checks.finite(f"{name}({update})", given, minimum=0)

    checked(1)
    return checked


def watcher(
    model: Machine, monitor: Any, stop: Any, backend: str
) -> Callable[[], dict[str, float]]:
    """A function that returns what ``monitor`` measures, as numbers under unchanging names."""
    _checks.instance("monitor", monitor, Callable | None, "a function of the model")
    _checks.instance("stop", stop, Callable | None, "a function of the history")
    _checks.one_of("backend", backend, BACKENDS)
    seen: list[list[str]] = []

    def watch() -> dict[str, float]:
        measured = monitor(model) if monitor else {}
        _checks.instance("What monitor returns", measured, Mapping, "a dictionary of numbers")
        seen[1:] = [sorted(measured)]  # the first names, and the latest
        if seen[0] != seen[-1]:
            raise ValueError(
                f"monitor must return the same names every time, but it gave {seen[0]} and now "
                f"gives {seen[-1]}."
            )
        numbers = {}
        for name, value in measured.items():
            try:
                numbers[name] = float(value)
            except (TypeError, ValueError, RuntimeError):
                raise TypeError(f"monitor must return a single number for {name!r}.") from None
        return numbers

    return watch


class Timetable:
    """The ages at which a run is measured, copied and saved."""

    def __init__(self, updates: Any, measure_every: Any, snapshots: Any, save_every: Any) -> None:
        self.updates = _checks.count("updates", updates)
        self.measure_every = _checks.count("measure_every", measure_every)
        self.save_every = _checks.count("checkpoint_every", save_every)
        self.keeps_last = snapshots is True
        if isinstance(snapshots, bool):
            powers = range(len(str(self.updates)) * snapshots)
            snapshots = [m * 10**power for power in powers for m in (1, 2, 5)]
        _checks.instance("snapshots", snapshots, Iterable, "True, False or a list of ages")
        self.kept = {_checks.count("Each age in snapshots", age) for age in snapshots}

    def ages(self, done: int, title: str | None) -> Iterable[int]:
        """Those that are still to come, with a progress bar if there is a ``title``."""
        ages = range(done + 1, self.updates + 1)
        if title is None or os.environ.get("TQDM_DISABLE"):  # tqdm's notebook bar overlooks it
            return ages
        from tqdm.auto import tqdm  # here, because in a notebook it loads the widget libraries

        return tqdm(ages, title, total=self.updates, initial=done, unit="update", leave=False)

    def measures(self, age: int) -> bool:
        return age % self.measure_every == 0 or age in (1, self.updates)

    def copies(self, age: int, stopped: bool) -> bool:
        return age in self.kept or (self.keeps_last and (stopped or age == self.updates))

    def saves(self, age: int, stopped: bool) -> bool:
        return age % self.save_every == 0 or age == self.updates or stopped


def continued(earlier: Any, fresh: Any, model: Machine, chains: int, updates: int) -> Any:
    """A copy of the history ``earlier`` to go on with. The optimizer may be the ``fresh`` one's."""
    state, shape = earlier.state, (chains, model.n_visible)
    if state is None or state.chains is None:
        raise ValueError("resume must be a history that train returned.")
    if state.chains.shape != shape:
        raise ValueError(
            f"resume has chains of shape {tuple(state.chains.shape)}, and this run needs {shape}. "
            f"Pass the same model, and chains={len(state.chains)}."
        )
    if state.age >= updates:
        raise ValueError(
            f"resume has had {state.age} updates, and updates={updates} counts them too. Raise it."
        )
    if state.memory.keys() != fresh.memory.keys() and any("square" in k for k in fresh.memory):
        raise ValueError("resume did not use Adam on these parameters. Begin a new run for that.")
    generator = fresh.generator
    if generator.device == state.generator.device:
        generator = torch.Generator(generator.device).set_state(state.generator.get_state())
    memory = {name: state.memory.get(name, x).to(x, copy=True) for name, x in fresh.memory.items()}
    return replace(
        earlier,
        ages=[*earlier.ages],
        values=copy.deepcopy(earlier.values),
        snapshots=dict(earlier.snapshots),
        state=replace(
            state, generator=generator, memory=memory, chains=model.as_visible(state.chains)
        ),
    )


def recipe(
    x: Tensor,
    y: Tensor | None,
    weights: Tensor | None,
    scheme: object,
    batch_size: int,
    chains: int,
    optimizer: Any,
    centered: bool,
    seed: object,
) -> dict[str, Any]:
    """What a resumed run must share with the saved one. A schedule is known by its first value."""
    rates = optimizer.rates.items()
    return {
        "data": fingerprint(x),
        "labels": None if y is None else fingerprint(y),
        "weights": None if weights is None else fingerprint(weights),
        "scheme": repr(scheme),
        "batch_size": batch_size,
        "chains": chains,
        "lr": {name: f"a schedule from {r(1)}" if callable(r) else r for name, r in rates},
        "max_steps": optimizer.max_steps,
        "momentum": optimizer.momentum,
        "weight_decay": optimizer.weight_decay,
        "adam": optimizer.adam,
        "centered": bool(centered),
        "seed": int(seed) if isinstance(seed, Integral) else None,
    }
