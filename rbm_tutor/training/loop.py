"""The training loop: draw a batch, take a step, and now and then take notes (chapter 4)."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _checks, _door, _training
from rbm_tutor._inputs import Data
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.models import Machine
from rbm_tutor.storage.checkpoint import Checkpoint
from rbm_tutor.storage.files import PathLike
from rbm_tutor.training.batches import Batches
from rbm_tutor.training.history import History, measure, warn_if_frozen
from rbm_tutor.training.optimizer import GradientAscent, Rate
from rbm_tutor.training.schemes import PCD, Scheme
from rbm_tutor.training.step import State, step


@torch.no_grad()
def train(
    model: Machine,
    data: Data,
    scheme: Scheme,
    *,
    updates: int,
    batch_size: int,
    lr: Rate,
    labels: Tensor | None = None,
    weights: Tensor | None = None,
    chains: int | None = None,
    seed: Seed = None,
    centered: bool = True,
    match_biases: bool = True,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    adam: bool = False,
    rates: Mapping[str, Rate] | None = None,
    max_steps: Mapping[str, float] | None = None,
    monitor: Callable[[Any], Mapping[str, float]] | None = None,
    stop: Callable[[History], bool] | None = None,
    measure_every: int = 50,
    snapshots: bool | Iterable[int] = False,
    resume: History | None = None,
    checkpoint: PathLike | None = None,
    checkpoint_every: int = 500,
    progress: bool = True,
    backend: str = "auto",
) -> History:
    """Train ``model`` in place. Raises ``DivergenceError`` if the parameters run away.

    Args:
        model: Any machine. Parameters with ``requires_grad=False`` stay as they are.
        data: Rows ``(n, n_visible)`` or images: a tensor, an array, a data frame or a data set.
        scheme: ``CD(k)``, ``PCD(k)`` or ``Rdm(k)``.
        updates: Steps of the parameters, including those of a run that is resumed.
        batch_size: Examples in each update, drawn at random. Each label has an equal share.
        lr: The rate that multiplies the batch mean of the gradient, or a function that gives it
            for update 1, 2, ... For a model with a temperature the gradient is without β.
        labels: For a conditional model, ``(n,)``; by default, the data set's own. Given to a
            ``GaussianHiddenRBM`` or ``DreamingBM``, they name hidden units and supervise it.
        weights: How often to draw each example, ``(n,)``, in any unit.
        chains: The number of negative chains. By default, ``batch_size``.
        centered: Use the centred gradient instead of the plain one.
        match_biases: If the visible biases are all zero, begin by fitting them to the data's means.
        momentum: The share of the last step that is added to the next, from 0 to below 1.
        weight_decay: The pull of weights, but not biases, towards zero.
        adam: Step by Adam, with ``momentum`` or else 0.9 as its β₁. Try ``lr=0.003``.
        rates: Learning rates that replace ``lr``, such as ``{"label_weight": 0.3}``.
        max_steps: The most that an entry may change in one update, by parameter name.
        monitor: A function of the model that returns further measurements by name.
        stop: A function of the history, asked after each measurement. True ends the run.
        measure_every: Updates between measurements. The first and last are measured too.
        snapshots: Ages at which to copy the model. True means 1, 2, 5, 10, 20, ..., and the last.
        resume: The history of this model's run so far, to go on with its chains and random numbers.
        checkpoint: A file to save to along the way, and to resume from if it exists. On the same
            machine, a run that is resumed in either way equals an unbroken one bit for bit.
        checkpoint_every: Updates between saves. The last is saved too.
        progress: Show a progress bar.
        seed, backend: As for :func:`rbm_tutor.sample`.
    """
    _checks.instance("scheme", scheme, Scheme, "CD(k), PCD(k) or Rdm(k)")
    _checks.instance("resume", resume, History | None, "the history that train returned")
    x, y, w = _training.examples(model, data, labels, weights)
    batch_size = _door.n_chains("batch_size", batch_size, model)
    chains = batch_size if chains is None else _door.n_chains("chains", chains, model)
    batches = Batches(x, y, w, batch_size, min(batch_size, chains) if model.n_labels else None)
    optimizer = GradientAscent(
        *_training.ascent(model, lr, rates, max_steps, momentum, weight_decay, adam)
    )
    when = _training.Timetable(updates, measure_every, snapshots, checkpoint_every)
    watch = _training.watcher(model, monitor, stop, backend)
    history = History(state=State(as_generator(seed, model.device), optimizer.first_memory()))
    if resume is not None:
        history = _training.continued(resume, history.state, model, chains, when.updates)
    if checkpoint is not None:
        recipe = _training.recipe(x, y, w, scheme, batch_size, chains, optimizer, centered, seed)
        file = Checkpoint(_checks.path("checkpoint", checkpoint), model, recipe)
        file.begin(history, when.updates)
    state = history.state
    if match_biases and state.age == 0:
        model.match_biases(_training.typical(x, w))
    history.stopped = history.stopped and stop is not None and bool(stop(history))

    middle, earlier = (state.age + when.updates) // 2, None
    for age in when.ages(state.age, repr(scheme) if progress else None):
        if history.stopped:
            break
        batch, y = batches.draw(state.generator)
        step(model, state, batch, y, scheme, optimizer, chains, centered, backend)
        earlier = state.chains if age == middle else earlier
        if when.measures(age):
            history.add(age, measure(model, batch, state.chains, y) | watch())
            history.stopped = stop is not None and bool(stop(history))
        if when.copies(age, history.stopped):
            history.snapshots[age] = copy.deepcopy(model).cpu()
        if checkpoint is not None and when.saves(age, history.stopped):
            file.save(history)
    if isinstance(scheme, PCD) and earlier is not None and not model.n_labels:
        warn_if_frozen(earlier, state.chains, state.age - middle)
    return history
