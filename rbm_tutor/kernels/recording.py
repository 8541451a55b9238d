"""Measurements taken inside the Metropolis kernel."""

from typing import Any

from torch import Tensor

from rbm_tutor.kernels.metropolis import compiled_metropolis


def measure_metropolis(*arguments: Any) -> tuple[Tensor, Tensor, Tensor | None]:
    """The twin of the function of this name."""
    model, spins, beta, samples, thin, keep, generator, offered = arguments
    _, totals, states = compiled_metropolis(
        model, spins, beta, samples * thin, generator, offered, thin, keep
    )
    magnetization, bonds = totals.div_(model.n_spins).unbind(-1)
    energy = -model.coupling * bonds - model.field * magnetization
    kept = states.view(samples, *spins.shape).to(spins) if keep else None
    return magnetization.to(spins).contiguous(), energy.to(spins), kept
