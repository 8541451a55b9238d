"""Parallel tempering: hot copies of a chain cross the barriers for it (chapter 12).

Geyer (1991); Hukushima and Nemoto (1996); for RBMs, Desjardins and others (2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _checks, _door
from rbm_tutor._random import Seed, uniform_like
from rbm_tutor.kernels.backend import run
from rbm_tutor.sampling.paths import Path, temperatures


@dataclass(frozen=True)
class Tempered:
    """The end of a run of :func:`parallel_tempering`.

    Attributes:
        v: The states at the last β, one for each chain.
        swap_rates: The share of accepted swaps between neighbouring β, ``(len(betas) - 1,)``.
        renewed: The share of ``v`` that has come down from the hottest level. Unless this is near
            1, the chains may still remember their start, however good the swap rates look.
    """

    v: Tensor
    swap_rates: Tensor
    renewed: float


def exchange(
    path: Path, v: Tensor, steps: int, generator: torch.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """Step the replicas ``(rungs, chains, ...)``, and offer swaps between neighbouring rungs.

    Returns the states, the swap rates, and which of the states have been on the first rung.
    """
    (rungs, chains), v = v.shape[:2], v.flatten(0, 1)
    place = torch.arange(len(v), device=v.device)
    rung, x = place // chains, path.read(v)
    was_hottest, rates = rung == 0, torch.zeros(rungs - 1, device=v.device)
    for step in range(steps):
        v = path.step(v, x, rung, generator)
        x = path.read(v)
        # Even and odd pairs take turns, so that a replica is in one swap at a time.
        other = (rung + 1 - 2 * ((rung + step) % 2)).clamp(0, rungs - 1)
        partner, gain = place + chains * (other - rung), path.gain(v, x, rung, other)
        swap = (uniform_like(gain, generator) < (gain + gain[partner]).exp()) & (other > rung)
        source = torch.where(swap | swap[partner], partner, place)
        v, x, was_hottest = v[source], x[source], was_hottest[source] | (rung == 0)
        rates += swap.view(rungs, chains)[:-1].float().mean(1) / len(range(step % 2, steps, 2))
    return v.unflatten(0, (rungs, chains)), rates, was_hottest.view(rungs, chains)


@torch.no_grad()
def parallel_tempering(
    model: Any,
    start: int | Tensor,
    *,
    steps: int,
    betas: Sequence[float],
    check: bool = True,
    backend: str = "auto",
    seed: Seed = None,
) -> Tempered:
    """Sample with one replica of each chain at each β, where p ∝ exp(-βE).

    Args:
        model: An RBM without labels, a ``BoltzmannMachine``, a lattice or a Hopfield network.
        start: A number of chains to start from noise, or their states.
        steps: Each is one Gibbs step or sweep of every replica, and one round of swaps. At least 2.
        betas: Rising from 0 or more, to 1 for an RBM and to 1/T for spins.
        check: Run again from unlike starts, and warn if the result depends on them.
        backend, seed: As for :func:`rbm_tutor.sample`.
    """
    starts = _door.tempering_starts(model)
    steps, ladder = _checks.count("steps", steps, 2), _door.as_ladder(betas, model)
    first, generator = starts(model, start, seed)
    path = temperatures(model, ladder)

    def cooled(v: Tensor) -> Tempered:
        replicas = v.expand(len(ladder), *v.shape)
        v, rates, was_hottest = run(backend, exchange, path, replicas, steps, generator)
        return Tempered(v[-1].clone(), rates, float(was_hottest[-1].float().mean()))

    result = cooled(first)
    if check:
        ends = result.v[:200]
        again = cooled(torch.cat([ends, path.first(len(ends), generator)[0]])).v
        if result.renewed < 0.9 or depends_on_start(ends, *again.chunk(2)):
            _checks.warn(
                "The chains have not forgotten where they started, so the samples may not be in "
                "equilibrium. Raise steps, and add betas where swap_rates are low."
            )
    return result


def depends_on_start(ends: Tensor, from_ends: Tensor, from_noise: Tensor) -> bool:
    """Whether three sets of chains differ along their principal axes, or the second remembers."""
    x = torch.stack([ends, from_ends, from_noise]).flatten(2).cpu().double()
    x = x - x.mean((0, 1))
    a, b, c = x @ torch.linalg.svd(x.flatten(0, 1), full_matrices=False).Vh[:4].T
    tests = torch.cat([a - b, a - c, b - c, (a - a.mean(0)) * (b - b.mean(0))], 1)
    return len(a) > 1 and bool((tests.mean(0).abs() > 3.5 * tests.std(0) / len(a) ** 0.5).any())
