"""Measuring inside the Metropolis kernel: one call costs more than a sweep of a small lattice."""

import torch
from torch import Tensor

from rbm_tutor.kernels.metropolis import run_lattices
from rbm_tutor.models import Ising


def measure(
    model: Ising,
    spins: Tensor,
    temperature: float,
    samples: int,
    thin: int,
    keep_states: bool,
    generator: torch.Generator,
    sampler: object,
    offered: float,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """m and the energy per spin, ``(samples, chains)``, and the states if they are to be kept."""
    _, totals, states = run_lattices(
        model, spins, 1 / temperature, samples * thin, generator, offered, thin, keep_states
    )
    magnetization, bonds = totals.div_(model.n_spins).unbind(-1)
    energy = -model.coupling * bonds - model.field * magnetization
    kept = states.view(samples, *spins.shape).to(spins) if keep_states else None
    return magnetization.to(spins).contiguous(), energy.to(spins), kept
