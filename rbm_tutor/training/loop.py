"""The training loop: stochastic gradient ascent on the log-likelihood (chapter 4)."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._inputs import Data
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.models import TwoLayerModel
from rbm_tutor.models.two_layer import require_machine
from rbm_tutor.kernels.backend import BACKENDS
from rbm_tutor.sampling.gibbs import run_chains
from rbm_tutor.sampling.start import n_chains
from rbm_tutor.training.batches import Batches
from rbm_tutor.training.checkpoint import Run, fingerprint, resume_run, save_run
from rbm_tutor.training.files import PathLike, clear_partials
from rbm_tutor.training.history import History, Monitor, measure, snapshot_ages
from rbm_tutor.training.optimizer import GradientAscent
from rbm_tutor.training.schemes import Scheme


def update(
    run: Run, batch: Tensor, labels: Tensor | None, scheme: Scheme, centered: bool, backend: str
) -> Tensor:
    """One update: run the chains, compare them with the data, and step. Returns the chains."""
    model = run.model
    with model.frozen():  # no parameter changes in here
        start = scheme.start(model, batch, run.chains, run.generator)
        run.chains, _ = run_chains(model, start, scheme.k, run.generator, labels, backend=backend)
        gradient = model.gradient(batch, run.chains, labels, centered=centered)
    run.optimizer.step(gradient, run.age + 1)
    run.age += 1
    return run.chains


@torch.no_grad()
def train(
    model: TwoLayerModel,
    data: Data,
    scheme: Scheme,
    *,
    updates: int,
    batch_size: int,
    lr: float,
    labels: Tensor | None = None,
    seed: Seed = None,
    checkpoint: PathLike | None = None,
    centered: bool = True,
    match_biases: bool = True,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    rates: Mapping[str, float] | None = None,
    max_steps: Mapping[str, float] | None = None,
    monitor: Monitor | None = None,
    measure_every: int = 50,
    snapshots: bool | Iterable[int] = False,
    checkpoint_every: int = 500,
    progress: bool = True,
    backend: str = "auto",
) -> History:
    """Train ``model`` in place.

    Args:
        model: Any two-layer model. Parameters with ``requires_grad=False`` stay as they are.
        data: Rows ``(n, n_visible)`` or a batch of images, as a tensor, an array, a data frame, or
            a data set of ours or of torch's.
        scheme: ``CD(k)``, ``PCD(k)`` or ``Rdm(k)``.
        updates: Steps of the parameters, including those that a checkpoint has had.
        batch_size: Examples in each update, drawn at random, and also the number of chains. For a
            conditional model, the labels take turns, so that each has an equal share.
        lr: The learning rate, which multiplies the batch mean of the gradient. For a model with a
            temperature, that is the energy's gradient, without β.
        labels: For a conditional model, ``(n,)``. By default, the data set's own. Given to a
            ``GaussianHiddenRBM`` or ``DreamingBM``, they name hidden units and supervise it.
        seed: An integer or a generator.
        checkpoint: A file to save to along the way, and to resume from if it exists. With the same
            machine and threads, a resumed run equals an uninterrupted one bit for bit.
        centered: Use the centred gradient instead of the plain one.
        match_biases: Begin by setting the visible biases from the data's frequencies, if they are
            still all zero.
        momentum: The share of the last step that is added to the next, from 0 to below 1.
        weight_decay: The pull of weights, but not biases, towards zero.
        rates: Learning rates that replace ``lr``, such as ``{"label_weight": 0.3}``.
        max_steps: The most that an entry may change in one update, by parameter name. A
            ``DreamingBM`` has ``{"dreaming_time": 1}`` unless you set another.
        monitor: A function of the model that returns further measurements by name.
        measure_every: Updates between the history's measurements. The first and last are measured.
        snapshots: Ages at which to copy the model. True means 1, 2, 5, 10, 20, ..., and the last.
        checkpoint_every: Updates between saves. The last is saved too.
        progress: Show a progress bar.
        backend: How the chains run, as for :func:`rbm_tutor.sample`.

    Raises:
        DivergenceError: If the parameters run away.
    """
    from tqdm.auto import tqdm  # here, because in a notebook it loads the widget libraries

    require_machine(model)
    _checks.instance("scheme", scheme, Scheme, "CD(k), PCD(k) or Rdm(k)")
    _checks.instance("monitor", monitor, Callable | None, "a function of the model")
    _checks.one_of("backend", backend, BACKENDS)
    x, labels = model.as_examples(data, labels, "data")
    y = model.training_labels(labels, len(x))
    batch_size = n_chains("batch_size", batch_size, model, model.n_visible + model.n_hidden)
    updates = _checks.count("updates", updates)
    measure_every = _checks.count("measure_every", measure_every)
    checkpoint_every = _checks.count("checkpoint_every", checkpoint_every)
    kept_ages = snapshot_ages(snapshots, updates)
    batches = Batches(x, y, batch_size, balanced=model.n_labels > 0)
    optimizer = GradientAscent(model, lr, rates, max_steps, momentum, weight_decay)
    run = Run(model, optimizer, as_generator(seed, model.device))

    if checkpoint is not None:
        checkpoint = _checks.path("checkpoint", checkpoint)
        recipe = {
            "model": f"{model!r} in {model.dtype}",
            "data": fingerprint(x),
            "labels": None if y is None else fingerprint(y),
            "scheme": repr(scheme),
            "batch_size": batches.size,
            "lr": optimizer.rates,
            "max_steps": optimizer.max_steps,
            "momentum": optimizer.momentum,
            "weight_decay": optimizer.weight_decay,
            "centered": bool(centered),
            "seed": int(seed) if isinstance(seed, Integral) else None,
        }
        if checkpoint.exists():
            resume_run(run, checkpoint, recipe, updates)
        else:  # find out now, not after an hour, whether the path can be written
            save_run(run, checkpoint, recipe)
        clear_partials(checkpoint)
    if match_biases and run.age == 0:
        model.match_biases(x)

    ages: Iterable[int] = range(run.age + 1, updates + 1)
    if progress and not os.environ.get("TQDM_DISABLE"):  # tqdm's notebook bar overlooks it
        ages = tqdm(ages, repr(scheme), total=updates, initial=run.age, unit="update", leave=False)
    for age in ages:
        batch = batches.draw(run.generator)
        chains = update(run, batch, batches.labels, scheme, centered, backend)
        model.after_update()
        if age % measure_every == 0 or age in (1, updates):
            run.history.add(age, measure(model, batch, chains, batches.labels, monitor))
        if age in kept_ages:
            run.history.snapshots[age] = copy.deepcopy(model).cpu()
        if checkpoint is not None and (age % checkpoint_every == 0 or age == updates):
            save_run(run, checkpoint, recipe)
    return run.history
