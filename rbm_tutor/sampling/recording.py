"""Measurements along the Markov chains of spins, with burn-in and thinning (chapter 2)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from rbm_tutor import _checks, _door
from rbm_tutor._random import Seed
from rbm_tutor.kernels.backend import run
from rbm_tutor.models.spins import Pairwise, SpinModel
from rbm_tutor.sampling.glauber import glauber
from rbm_tutor.sampling.metropolis import OFFERED, metropolis


@dataclass(frozen=True, eq=False)
class Recording:
    """What :func:`record` measured, at the ``temperature`` T, on ``n_spins`` spins.

    Attributes:
        magnetization: m, with its sign, ``(samples, chains)``.
        energy: The energy per spin, ``(samples, chains)``.
        states: The configurations, ``(samples, chains, size, ...)``, if they were asked for.
    """

    magnetization: Tensor
    energy: Tensor
    states: Tensor | None
    temperature: float
    n_spins: int


@torch.no_grad()
def record(
    model: SpinModel,
    start: int | Tensor,
    *,
    temperature: float,
    samples: int,
    burn_in: int = 0,
    thin: int = 1,
    sampler: Callable[..., Tensor] = metropolis,
    keep_states: bool = False,
    seed: Seed = None,
) -> Recording:
    """Run ``burn_in`` sweeps unobserved, then measure each chain ``samples`` times.

    Args:
        model: A lattice, a Hopfield network or a ``BoltzmannMachine``.
        start, temperature, seed: As for the sampler.
        thin: Sweeps for each measurement. More weakens their correlation, but never removes it.
        sampler: :func:`metropolis`, :func:`single_site_metropolis` or :func:`wolff`. Where there
            is no lattice, :func:`glauber` takes the place of the first.
        keep_states: Whether to keep the configurations too.
    """
    samples, thin = _checks.count("samples", samples), _checks.count("thin", thin)
    burn_in = _checks.count("burn_in", burn_in, minimum=0)
    _checks.instance("model", model, SpinModel, "an Ising lattice or another model of spins")
    _checks.instance("sampler", sampler, Callable, "a function, such as rbm_tutor.wolff")
    if sampler is metropolis and isinstance(model, Pairwise):
        sampler = glauber
    spins, generator = _door.start_spins(model, start, seed)
    size = samples * len(spins) * (32 + (4 * model.n_spins if keep_states else 0))
    _checks.fits(f"samples={samples} of {len(spins)} chains", size, model.device)
    spins = sampler(model, spins, temperature=temperature, sweeps=burn_in, seed=generator)
    # Metropolis has a twin that measures as it goes, since a call costs more than a small sweep.
    arguments = model, spins, float(temperature), samples, thin, keep_states, generator, sampler
    measured = run("auto" if sampler is metropolis else "reference", measure, *arguments, OFFERED)
    return Recording(*measured, float(temperature), model.n_spins)


def measure(
    model: SpinModel,
    spins: Tensor,
    temperature: float,
    samples: int,
    thin: int,
    keep_states: bool,
    generator: torch.Generator,
    sampler: Callable[..., Tensor],
    offered: float,  # for the twin
) -> tuple[Tensor, Tensor, Tensor | None]:
    """m, the energy per spin and perhaps the states, after every ``thin`` sweeps."""
    magnetization, energy = spins.new_empty(2, samples, len(spins))
    states = spins.new_empty(samples, *spins.shape) if keep_states else None
    for t in range(samples):
        _door.vouch_for(spins)
        spins = sampler(model, spins, temperature=temperature, sweeps=thin, seed=generator)
        magnetization[t] = model.magnetization(spins)
        energy[t] = model.energy(spins) / model.n_spins
        if states is not None:
            states[t] = spins
    return magnetization, energy, states
