"""Block Gibbs sampling of a two-layer model (chapter 3).

Geman and Geman (1984), applied to a whole layer at a time.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed
from rbm_tutor.models import TwoLayerModel
from rbm_tutor.kernels.backend import BACKENDS, choose, repays_setup
from rbm_tutor.sampling.start import start_visible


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
    model: TwoLayerModel,
    v: Tensor,
    steps: int,
    generator: torch.Generator,
    labels: Tensor | None = None,
    clamp: Tensor | None = None,
    backend: str = "auto",
) -> tuple[Tensor, Tensor]:
    """:func:`block_gibbs`, by the path that ``backend`` asks for."""
    if backend == "auto" and not repays_setup(model.n_visible, model.n_hidden, len(v), steps):
        backend = "reference"
    arguments = model, v, steps, generator, labels, clamp

    def compiled() -> tuple[Tensor, Tensor]:
        from rbm_tutor.kernels.gibbs import compiled_gibbs

        return compiled_gibbs(*arguments)

    with model.frozen():
        return choose(backend, model, compiled, lambda: block_gibbs(*arguments))


def sample(
    model: TwoLayerModel,
    start: int | Tensor,
    *,
    steps: int,
    labels: Tensor | int | None = None,
    clamp: Tensor | None = None,
    mean: bool = False,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """Run block Gibbs chains.

    Args:
        model: Any two-layer model.
        start: A number of chains to start from noise, or their states, ``(chains, n_visible)``.
        steps: Gibbs steps, each of which redraws both layers. With 0, the start comes back.
        labels: For a conditional model, ``(chains,)`` or one integer for all.
        clamp: True for the visible units that keep their starting values, ``(n_visible,)`` or
            ``(chains, n_visible)``.
        mean: Return the visible means given the last hidden states, instead of a draw.
        backend: ``"auto"`` takes the fastest path, ``"reference"`` the plain torch code, and
            ``"compiled"`` the CPU kernel or an error. They sample the same distribution, but
            draw different numbers from a seed.
        seed: An integer or a generator.

    Returns:
        The last visible states, ``(chains, n_visible)``. ``start`` is left as it was.
    """
    times = [_checks.count("steps", steps, minimum=0)]
    [(_, v)] = sample_at(
        model, start, times=times, labels=labels, clamp=clamp, mean=mean, backend=backend, seed=seed
    )
    return v


def sample_at(
    model: TwoLayerModel,
    start: int | Tensor,
    *,
    times: Iterable[int],
    labels: Tensor | int | None = None,
    clamp: Tensor | None = None,
    mean: bool = False,
    backend: str = "auto",
    seed: Seed = None,
) -> Iterator[tuple[int, Tensor]]:
    """Follow one set of chains, and yield ``(t, states)`` after each of the rising ``times``.

    The other arguments are those of :func:`sample`.
    """
    _checks.instance("times", times, Iterable, "a list of step counts, such as [1, 10]")
    _checks.one_of("backend", backend, BACKENDS)
    stops = [_checks.count("Each of times", t, minimum=0) for t in times]
    if any(earlier >= later for earlier, later in pairwise(stops)):
        raise ValueError(f"times must rise, with no repeats, but they are {stops}.")
    first, generator = start_visible(model, start, seed)
    y, mask = model.as_labels(labels, len(first)), as_mask(clamp, first)

    # An inner generator, so that bad arguments are refused at the call, not at the first `next`.
    @torch.no_grad()
    def follow(v: Tensor) -> Iterator[tuple[int, Tensor]]:
        for before, t in pairwise([0, *stops]):
            if t > 0:
                v, h = run_chains(model, v, t - before, generator, y, mask, backend)
            shown = model.visible_mean(h) if mean and t > 0 else v.clone()
            yield t, shown if mask is None else torch.where(mask, v, shown)

    return follow(first)


def as_mask(clamp: Tensor | None, v: Tensor) -> Tensor | None:
    """``clamp`` as booleans with the shape and device of ``v``."""
    if clamp is None:
        return None
    clamp = _checks.tensor("clamp", clamp)
    if clamp.shape not in (v.shape, v.shape[1:], (1, v.shape[1])):
        raise ValueError(
            f"clamp must be a mask of shape {tuple(v.shape[1:])} or {tuple(v.shape)}, "
            f"not {tuple(clamp.shape)}."
        )
    if ((clamp != 0) & (clamp != 1)).any():
        raise ValueError("clamp must be a mask: True where a unit stays fixed, False elsewhere.")
    return clamp.to(v.device, torch.bool).expand_as(v)
