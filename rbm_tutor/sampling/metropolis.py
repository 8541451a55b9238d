"""The Metropolis algorithm for the Ising model (chapter 1).

Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953).
"""

import torch
from torch import Tensor

from rbm_tutor import _door
from rbm_tutor._random import Seed, uniform_like
from rbm_tutor.kernels.backend import run
from rbm_tutor.models import Ising

# A sweep in fixed order that offered every flip could be trapped in a cycle, because a flip with
# ΔE ≤ 0 is never refused. Passing over one site in ten, at random, breaks every such cycle.
OFFERED = 0.9
sublattices = Ising.sublattices


def single_site_sweeps(
    model: Ising, spins: Tensor, beta: float, sweeps: int, generator: torch.Generator
) -> Tensor:
    """Offer a flip to one random spin of each chain, N times a sweep, in place."""
    flat = spins.view(len(spins), -1)
    for offer in range(sweeps * model.n_spins):
        site = torch.randint(model.n_spins, (len(flat), 1), generator=generator, device=flat.device)
        acceptance = torch.exp(-beta * model.flip_cost(spins).flatten(1).gather(1, site))
        if offer % model.n_spins == 0:  # else free spins would always flip exactly N times
            acceptance = acceptance.clamp(max=1) / 2
        flip = uniform_like(acceptance, generator) < acceptance
        flat.scatter_(1, site, flat.gather(1, site) * torch.where(flip, -1, 1))
    return spins


def sweep(
    model: Ising,
    spins: Tensor,
    beta: float | Tensor,
    colours: list[Tensor],
    generator: torch.Generator,
    offered: float = OFFERED,
) -> Tensor:
    """One pass over the lattice, a colour at a time."""
    u = uniform_like(spins, generator)  # one number for each site of each chain
    for colour in colours:
        acceptance = torch.exp(-beta * model.flip_cost(spins)).clamp(max=1)
        spins = torch.where(colour & (u < offered * acceptance), -spins, spins)
    return spins


def metropolis_sweeps(
    model: Ising,
    spins: Tensor,
    beta: float | Tensor,
    sweeps: int,
    generator: torch.Generator,
    offered: float = OFFERED,
) -> Tensor:
    """Many passes."""
    colours = sublattices(model)
    for _ in range(sweeps):
        spins = sweep(model, spins, beta, colours, generator, offered)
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
    """Run Metropolis chains, and return their last states, ``(chains, size, ...)``, of ±1.

    Args:
        model: The lattice. All spins that are not each other's neighbours are updated at once.
        start: A number of chains to start at random, or their states, which are left unchanged.
        temperature: T, above zero.
        sweeps: Passes over the whole lattice.
        backend: ``"auto"``, ``"reference"`` or ``"compiled"``, as for :func:`rbm_tutor.sample`.
        seed: An integer or a generator.
    """
    arguments = _door.lattice_run(model, start, temperature, sweeps, seed, "metropolis")
    return run(backend, metropolis_sweeps, model, *arguments, OFFERED)


def single_site_metropolis(
    model: Ising, start: int | Tensor, *, temperature: float, sweeps: int, seed: Seed = None
) -> Tensor:
    """The textbook form of :func:`metropolis`: one random spin at a time. It is slow."""
    arguments = _door.lattice_run(model, start, temperature, sweeps, seed, "metropolis")
    return single_site_sweeps(model, *arguments)
