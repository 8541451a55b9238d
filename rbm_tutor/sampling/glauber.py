"""Asynchronous heat-bath dynamics of spins that are coupled in pairs (chapter 6).

Glauber (1963); at zero temperature, Hopfield (1982).
"""

import math

import torch
from torch import Tensor

from rbm_tutor import _checks, _door
from rbm_tutor._random import Seed, as_generator, uniform_like
from rbm_tutor.kernels.backend import run
from rbm_tutor.models.spins import Pairwise


def glauber_sweeps(
    model: Pairwise,
    spins: Tensor,
    beta: float | Tensor,
    sweeps: int,
    generator: torch.Generator,
    clamp: Tensor | None = None,
) -> Tensor:
    """Set each spin in turn to the sign of its field plus noise, ``sweeps`` times over."""
    dtype = torch.promote_types(model.dtype, torch.float32)
    spins, couplings = spins.to(dtype, copy=True), model.couplings.to(dtype)
    shuffler = as_generator(generator, "cpu")  # the order is needed on the host
    quenched = isinstance(beta, float) and beta == math.inf
    for _ in range(sweeps):
        before, order = spins.clone(), torch.randperm(model.n_spins, generator=shuffler)
        if quenched:  # a nudge, so that a field of zero does not flip a spin by its rounding error
            noise = 100 * torch.finfo(dtype).eps * spins
        else:  # logistic noise exceeds -field with probability σ(2β field)
            noise = torch.logit(uniform_like(spins, generator)) / (2 * beta)
        bias = model.field + (noise if clamp is None else noise.where(~clamp, math.inf * spins))
        for i in order.tolist():
            spins[:, i] = torch.where(spins @ couplings[i] + bias[:, i] >= 0, 1, -1)
        if quenched and spins.is_cpu and torch.equal(spins, before):
            break  # every chain is at a fixed point
    return spins.to(model.dtype)


@torch.no_grad()
def glauber(
    model: Pairwise,
    start: int | Tensor,
    *,
    temperature: float,
    sweeps: int,
    backend: str = "auto",
    seed: Seed = None,
) -> Tensor:
    """Redraw one spin at a time, as +1 with probability σ(2β (Σ_j J_ij s_j + h_i)).

    ``model`` is a ``Hopfield`` or a ``BoltzmannMachine``; the rest is as for :func:`metropolis`.
    Each sweep has a new random order, which the chains share. At ``temperature=0`` a spin follows
    its field, and stays as it is if there is none.
    """
    _checks.instance("model", model, Pairwise, "a Hopfield network or a BoltzmannMachine")
    _door.require_costs(model, "glauber")
    temperature = _checks.finite("temperature", temperature, minimum=0)
    spins, generator = _door.start_spins(model, start, seed)
    beta, sweeps = 1 / temperature if temperature else math.inf, _checks.count("sweeps", sweeps, 0)
    return run(backend, glauber_sweeps, model, spins, beta, sweeps, generator)
