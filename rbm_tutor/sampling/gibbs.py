"""Block Gibbs sampling of a two-layer model (chapter 3).

Geman and Geman (1984), applied to a whole layer at a time.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _checks, _door
from rbm_tutor._random import Seed
from rbm_tutor.kernels.backend import BACKENDS, run
from rbm_tutor.models import Machine, TwoLayerModel
from rbm_tutor.sampling.glauber import glauber_sweeps


def block_gibbs(
    model: TwoLayerModel,
    v: Tensor,
    steps: int,
    generator: torch.Generator,
    labels: Tensor | None = None,
    clamp: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Draw h given v, then v given h, ``steps`` ≥ 1 times. Returns the last v and h."""
    for _ in range(steps):
        h = model.sample_hidden(v, generator, labels)
        drawn = model.sample_visible(h, generator)
        v = drawn if clamp is None else torch.where(clamp, v, drawn)
    return v, h


def run_chains(
    model: Any,
    v: Tensor,
    steps: int,
    generator: torch.Generator,
    labels: Tensor | None = None,
    clamp: Tensor | None = None,
    backend: str = "auto",
) -> tuple[Tensor, Tensor]:
    """Gibbs sampling of any machine. Returns the last v, and what it was drawn from."""
    if isinstance(model, TwoLayerModel):
        with model.frozen():
            return run(backend, block_gibbs, model, v, steps, generator, labels, clamp)
    # With no hidden layer, Gibbs sampling is Glauber's dynamics at T = 1.
    v = run(backend, glauber_sweeps, model, v, 1.0, steps, generator, clamp)
    return v, v


def sample(
    model: Machine,
    start: int | Tensor,
    *,
    steps: int,
    labels: Tensor | int | None = None,
    clamp: Tensor | None = None,
    mean: bool = False,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """Run Gibbs chains, and return their last visible states, ``(chains, n_visible)``.

    Args:
        model: Any two-layer model, or a ``BoltzmannMachine``.
        start: A number of chains to start from noise, or their states, which are left unchanged.
        steps: Gibbs steps, each of which redraws every unit. With 0, the start comes back.
        labels: For a conditional model, ``(chains,)`` or one integer for all.
        clamp: True for the visible units that keep their starting values, ``(n_visible,)`` or
            ``(chains, n_visible)``.
        mean: Return the visible means given the other units, instead of a draw.
        backend: ``"auto"`` takes the fastest path, ``"reference"`` the plain torch code, and
            ``"compiled"`` the CPU kernel or an error. They sample the same distribution, but
            draw different numbers from a seed.
        seed: An integer or a generator.
    """
    times = [_checks.count("steps", steps, minimum=0)]
    [(_, v)] = sample_at(
        model, start, times=times, labels=labels, clamp=clamp, mean=mean, backend=backend, seed=seed
    )
    return v


def sample_at(
    model: Machine,
    start: int | Tensor,
    *,
    times: Iterable[int],
    labels: Tensor | int | None = None,
    clamp: Tensor | None = None,
    mean: bool = False,
    backend: str = "auto",
    seed: Seed = None,
) -> Iterator[tuple[int, Tensor]]:
    """As :func:`sample`, but yield ``(t, states)`` after each of the rising ``times``."""
    _checks.one_of("backend", backend, BACKENDS)
    stops = _door.as_times(times)
    first, generator = _door.start_visible(model, start, seed)
    y, mask = model.as_labels(labels, len(first)), _door.as_mask(clamp, first, model)
    mean_given = model.visible_mean if isinstance(model, TwoLayerModel) else model.reconstruct

    # An inner generator, so that bad arguments are refused at the call, not at the first `next`.
    @torch.no_grad()
    def follow(v: Tensor) -> Iterator[tuple[int, Tensor]]:
        for before, t in pairwise([0, *stops]):
            if t > 0:
                v, h = run_chains(model, v, t - before, generator, y, mask, backend)
            shown = mean_given(h) if mean and t > 0 else v.clone()
            yield t, shown if mask is None else torch.where(mask, v, shown)

    return follow(first)
