"""Wolff's cluster algorithm for the Ising model (chapter 2).

Wolff (1989), "Collective Monte Carlo updating for spin systems".
"""

import math

import torch
from torch import Tensor

from rbm_tutor import _door
from rbm_tutor._random import Seed, uniform_like
from rbm_tutor.kernels.backend import run
from rbm_tutor.models import Ising


def cluster_move(model: Ising, spins: Tensor, beta: float, generator: torch.Generator) -> Tensor:
    """Tie satisfied bonds at random, and flip all that is tied to one random site."""
    p_tie = 1 - math.exp(-2 * beta * abs(model.coupling))
    ties = []
    for axis in model.axes:
        satisfied = model.coupling * spins * spins.roll(1, axis) > 0
        ties.append(satisfied & (uniform_like(spins, generator) < p_tie))
    cluster = grow_cluster(model, ties, generator)
    # The ties have paid for the bonds. Only the field is left for the Metropolis rule.
    cost = 2 * model.field * (spins * cluster).sum(model.axes, keepdim=True)
    accept = uniform_like(cost, generator) < torch.exp(-beta * cost)
    return torch.where(cluster & accept, -spins, spins)


def grow_cluster(model: Ising, ties: list[Tensor], generator: torch.Generator) -> Tensor:
    """The mask ``(chains, size, ...)`` of the sites tied to one random site of each chain.

    Asking a GPU whether growth has ended would stall it, so growth gets a fixed, generous number
    of rounds. The rare cluster that is still growing is given up. The reverse move would give it
    up too, having the same ties and the same first site, so detailed balance holds exactly.
    """
    chains, device = len(ties[0]), ties[0].device
    first = torch.randint(model.n_spins, (chains, 1), generator=generator, device=device)
    cluster = (torch.arange(model.n_spins, device=device) == first).view(chains, *model.shape)
    for _ in range(2 * model.dim * model.size):
        before = cluster
        for axis, tie in zip(model.axes, ties, strict=True):
            cluster = cluster | (cluster.roll(1, axis) & tie) | (cluster & tie).roll(-1, axis)
        if cluster.is_cpu and torch.equal(cluster, before):  # on a CPU, asking is free
            return cluster
    return cluster & (cluster == before).all(model.axes, keepdim=True)


def cluster_moves(
    model: Ising, spins: Tensor, beta: float, sweeps: int, generator: torch.Generator
) -> Tensor:
    """Many moves."""
    for _ in range(sweeps):
        spins = cluster_move(model, spins, beta, generator)
    return spins


def wolff(
    model: Ising,
    start: int | Tensor,
    *,
    temperature: float,
    sweeps: int,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """As :func:`metropolis`, but a sweep is one cluster move. A field refuses most large ones."""
    arguments = _door.lattice_run(model, start, temperature, sweeps, seed, "wolff")
    return run(backend, cluster_moves, model, *arguments)
