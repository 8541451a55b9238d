"""Measurements along a lattice's Markov chains, with burn-in and thinning (chapter 2)."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed
from rbm_tutor.models import Ising
from rbm_tutor.kernels.backend import choose
from rbm_tutor.sampling.metropolis import metropolis
from rbm_tutor.sampling.start import start_spins

Measurements = tuple[Tensor, Tensor, Tensor | None]


@dataclass(frozen=True, eq=False)
class Recording:
    """What :func:`record` measured.

    Attributes:
        magnetization: m, with its sign, ``(samples, chains)``.
        energy: The energy per spin, ``(samples, chains)``.
        states: The configurations, ``(samples, chains, size, ...)``, if they were asked for.
        temperature: T.
        n_spins: N.
    """

    magnetization: Tensor
    energy: Tensor
    states: Tensor | None
    temperature: float
    n_spins: int


def record(
    model: Ising,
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
    """Run ``burn_in`` sweeps unobserved, then measure after every ``thin`` sweeps.

    Args:
        model: The lattice.
        start: A number of chains to start at random, or their states, ``(chains, size, ...)``.
        temperature: T, above zero.
        samples: Measurements of each chain.
        burn_in: Sweeps to discard.
        thin: Sweeps for each measurement. More weakens their correlation, but never removes it.
        sampler: :func:`metropolis`, :func:`single_site_metropolis` or :func:`wolff`.
        keep_states: Whether to keep the configurations too.
        seed: An integer or a generator.
    """
    samples, thin = _checks.count("samples", samples), _checks.count("thin", thin)
    burn_in = _checks.count("burn_in", burn_in, minimum=0)
    _checks.instance("sampler", sampler, Callable, "a function, such as rbm_tutor.wolff")
    spins, generator = start_spins(model, start, seed)
    size = samples * len(spins) * (32 + (4 * model.n_spins if keep_states else 0))
    _checks.fits(f"samples={samples} of {len(spins)} chains", size, model.device)
    spins = sampler(model, spins, temperature=temperature, sweeps=burn_in, seed=generator)

    def reference() -> Measurements:
        state = spins
        magnetization, energy = spins.new_empty(2, samples, len(spins))
        states = spins.new_empty(samples, *spins.shape) if keep_states else None
        for t in range(samples):
            state = sampler(model, state, temperature=temperature, sweeps=thin, seed=generator)
            magnetization[t] = model.magnetization(state)
            energy[t] = model.energy(state) / model.n_spins
            if states is not None:
                states[t] = state
        return magnetization, energy, states

    def compiled() -> Measurements:
        """The kernel measures as it goes: one call costs more than a sweep of a small lattice."""
        from rbm_tutor.kernels.metropolis import compiled_metropolis

        _, totals, states = compiled_metropolis(
            model, spins, 1 / float(temperature), samples * thin, generator, thin, keep_states
        )
        magnetization, bonds = totals.div_(model.n_spins).unbind(-1)
        energy = -model.coupling * bonds - model.field * magnetization
        kept = states.view(samples, *spins.shape).to(spins) if keep_states else None
        return magnetization.to(spins).contiguous(), energy.to(spins), kept

    measured = choose("auto" if sampler is metropolis else "reference", model, compiled, reference)
    return Recording(*measured, float(temperature), model.n_spins)
