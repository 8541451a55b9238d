"""The Metropolis algorithm for the Ising model (chapter 1).

Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953).
"""

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed, uniform_like
from rbm_tutor.models import Ising
from rbm_tutor.kernels.backend import choose
from rbm_tutor.sampling.start import start_spins

# A sweep in fixed order that offered every flip could be trapped in a cycle, because a flip with
# ΔE ≤ 0 is never refused. Passing over one site in ten, at random, breaks every such cycle.
OFFERED = 0.9


def single_site_metropolis(
    model: Ising, start: int | Tensor, *, temperature: float, sweeps: int, seed: Seed = None
) -> Tensor:
    """The textbook form: each chain offers a flip to one random spin at a time, N times a sweep.

    It is slow. The arguments and the result are those of :func:`metropolis`.
    """
    spins, generator = start_spins(model, start, seed)
    beta = 1 / _checks.positive("temperature", temperature)
    flat = spins.view(len(spins), -1)
    for _ in range(_checks.count("sweeps", sweeps, minimum=0) * model.n_spins):
        site = torch.randint(model.n_spins, (len(flat), 1), generator=generator, device=flat.device)
        cost = model.flip_cost(spins).flatten(1).gather(1, site)
        accept = uniform_like(cost, generator) < torch.exp(-beta * cost)
        flat.scatter_(1, site, flat.gather(1, site) * torch.where(accept, -1, 1))
    return spins


def metropolis(
    model: Ising,
    start: int | Tensor,
    *,
    temperature: float,
    sweeps: int,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """Run Metropolis chains, updating at once all spins that are not each other's neighbours.

    Args:
        model: The lattice.
        start: A number of chains to start at random, or their states, ``(chains, size, ...)``.
        temperature: T, above zero.
        sweeps: Passes over the whole lattice.
        backend: ``"auto"``, ``"reference"`` or ``"compiled"``, as for :func:`rbm_tutor.sample`.
        seed: An integer or a generator.

    Returns:
        The last states, ``(chains, size, ...)``, of ±1. ``start`` is left as it was.
    """
    spins, generator = start_spins(model, start, seed)
    beta = 1 / _checks.positive("temperature", temperature)
    sweeps = _checks.count("sweeps", sweeps, minimum=0)

    def reference() -> Tensor:
        state, colours = spins, sublattices(model)
        for _ in range(sweeps):
            state = sweep(model, state, beta, colours, generator)
        return state

    def compiled() -> Tensor:
        from rbm_tutor.kernels.metropolis import compiled_metropolis

        return compiled_metropolis(model, spins, beta, sweeps, generator)[0]

    return choose(backend, model, compiled, reference)


def sweep(
    model: Ising, spins: Tensor, beta: float, colours: list[Tensor], generator: torch.Generator
) -> Tensor:
    """One pass over the lattice, a colour at a time."""
    u = uniform_like(spins, generator)  # one number for each site of each chain
    for colour in colours:
        acceptance = torch.exp(-beta * model.flip_cost(spins)).clamp(max=1)
        spins = torch.where(colour & (u < OFFERED * acceptance), -spins, spins)
    return spins


def sublattices(model: Ising) -> list[Tensor]:
    """Masks ``(size, ...)`` that cover the lattice, with no two neighbours in the same one."""
    # An odd ring cannot alternate two colours all the way round: its last site takes a third.
    n_colours = 2 + model.size % 2
    position = torch.arange(model.size, device=model.device)
    ring = torch.where(position == model.size - 1, n_colours - 1, position % 2)
    colour = torch.stack(torch.meshgrid([ring] * model.dim, indexing="ij")).sum(0) % n_colours
    return [colour == c for c in range(n_colours)]
