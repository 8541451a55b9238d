"""Asynchronous heat-bath dynamics of a Hopfield network (chapter 6).

Glauber (1963); at zero temperature, Hopfield (1982).
"""

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed, as_generator, uniform_like
from rbm_tutor.models import Hopfield
from rbm_tutor.models.spins import random_spins
from rbm_tutor.kernels.backend import choose
from rbm_tutor.sampling.start import n_chains


@torch.no_grad()
def glauber(
    model: Hopfield,
    start: int | Tensor,
    *,
    temperature: float,
    sweeps: int,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """Redraw one spin at a time, as +1 with probability σ(2β Σ_j J_ij s_j).

    Args:
        model: The network.
        start: A number of chains to start at random, or their states, ``(chains, N)``.
        temperature: T. At 0 a spin follows its field, and stays as it is if there is none.
        sweeps: Passes over all spins, each in a new random order, which the chains share.
        backend: As for :func:`metropolis`.
        seed: An integer or a generator.

    Returns:
        The last states, ``(chains, N)``, of ±1. ``start`` is left as it was.
    """
    _checks.instance("model", model, Hopfield, "a Hopfield network")
    temperature = _checks.finite("temperature", temperature, minimum=0)
    sweeps = _checks.count("sweeps", sweeps, minimum=0)
    generator = as_generator(seed, model.device)
    dtype = torch.promote_types(model.dtype, torch.float32)
    spins = first_states(model, start, generator).to(dtype, copy=True).contiguous()
    couplings = model.couplings.to(dtype)
    one_sweep = choose(backend, model, lambda: compiled_sweep, lambda: sweep)
    shuffler = as_generator(generator, "cpu")  # the order is needed on the host
    for _ in range(sweeps):
        before = spins.clone()
        order = torch.randperm(model.n_spins, generator=shuffler)
        if temperature > 0:  # logistic noise exceeds -field with probability σ(2β field)
            noise = temperature / 2 * torch.logit(uniform_like(spins, generator))
        else:  # a nudge, so that a field of zero does not flip a spin by its rounding error
            noise = 100 * torch.finfo(dtype).eps * spins
        one_sweep(spins, couplings, noise, order)
        if temperature == 0 and spins.is_cpu and torch.equal(spins, before):
            break  # every chain is at a fixed point
    return spins.to(model.dtype)


def sweep(spins: Tensor, couplings: Tensor, noise: Tensor, order: Tensor) -> None:
    """Set each spin of ``spins`` ``(chains, N)`` in turn to the sign of its field plus noise."""
    for i in order.tolist():
        spins[:, i] = torch.where(spins @ couplings[i] + noise[:, i] >= 0, 1, -1)


def compiled_sweep(spins: Tensor, couplings: Tensor, noise: Tensor, order: Tensor) -> None:
    """The same, faster. The fields are summed afresh in every sweep, so they cannot drift."""
    from rbm_tutor.kernels.glauber import follow_fields

    s, fields, j, sites = (x.numpy() for x in (spins, spins @ couplings + noise, couplings, order))
    piece = max(1, 2**28 // j.size)  # so few chains at a time that Ctrl-C is heard
    for first in range(0, len(s), piece):
        follow_fields(s[first : first + piece], fields[first : first + piece], j, sites)


def first_states(model: Hopfield, start: int | Tensor, generator: torch.Generator) -> Tensor:
    """``start`` as checked states, ``(chains, N)``."""
    if _checks.is_count(start):
        shape = (n_chains("start", start, model, model.n_spins), model.n_spins)
        return random_spins(shape, model.patterns, generator)
    spins = model.as_spins(_checks.tensor("start", start), "start")
    if spins.ndim != 2 or len(spins) == 0:
        raise ValueError(
            f"start must have shape (chains, {model.n_spins}), not {tuple(spins.shape)}. "
            "For a single state, pass start[None]."
        )
    return spins
