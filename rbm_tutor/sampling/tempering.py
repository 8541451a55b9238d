"""Parallel tempering: hot copies of a chain cross the barriers for it (chapter 12).

Geyer (1991); Hukushima and Nemoto (1996); for RBMs, Desjardins and others (2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed, bernoulli, uniform_like
from rbm_tutor.models.bernoulli import BernoulliRBM, as_bernoulli
from rbm_tutor.kernels.backend import choose, repays_setup
from rbm_tutor.sampling.start import start_visible

# What a subclass must have left alone, since the hot replicas use the RBM's own.
FORMULAS = ("energy", "hidden_mean", "visible_mean", "sample_hidden", "sample_visible")


@dataclass(frozen=True)
class Tempered:
    """The end of a run of :func:`parallel_tempering`.

    Attributes:
        v: The states at β = 1, ``(chains, n_visible)``.
        swap_rates: The share of accepted swaps between neighbouring β, ``(len(betas) - 1,)``.
        renewed: The share of ``v`` that has come down from the hottest level. Unless this is near
            1, the chains may still remember their start, however good the swap rates look.
    """

    v: Tensor
    swap_rates: Tensor
    renewed: float


@torch.no_grad()
def parallel_tempering(
    model: BernoulliRBM,
    start: int | Tensor,
    *,
    steps: int,
    betas: Sequence[float],
    backend: str = "auto",
    seed: Seed = None,
) -> Tempered:
    """Sample a Bernoulli RBM with one replica of each chain at each β, where p ∝ exp(-βE).

    Args:
        model: A Bernoulli RBM.
        start: A number of chains to start from noise, or their states, ``(chains, n_visible)``.
        steps: Each is one Gibbs step of every replica, and one round of swaps. At least 2.
        betas: Rising, from 0 or more to 1.
        backend: As for :func:`rbm_tutor.sample`.
        seed: An integer or a generator.
    """
    as_bernoulli(model)
    if any(getattr(type(model), name) is not getattr(BernoulliRBM, name) for name in FORMULAS):
        raise TypeError(
            f"Tempering needs an RBM's conditionals. {type(model).__name__} has others."
        )
    steps, beta = _checks.count("steps", steps, 2), _checks.tensor("betas", betas).cpu().double()
    if (
        beta.ndim != 1
        or len(beta) < 2
        or not (beta.diff() > 0).all()
        or beta[0] < 0
        or beta[-1] != 1
    ):
        raise ValueError(f"betas must rise from 0 or more to 1, such as [0, 0.5, 1], not {betas}.")
    first, generator = start_visible(model, start, seed)
    beta, shape = beta.to(first), (len(beta), len(first))
    v, each = first.repeat(len(beta), 1), beta.repeat_interleave(len(first))
    was_hottest = torch.zeros(shape, dtype=torch.bool, device=v.device)
    rates = torch.zeros_like(beta[1:])
    for step in range(steps):
        v, h = tempered_step(model, v, each, generator, backend)
        was_hottest[0] = True
        # Even and odd pairs take turns, so that a replica is in one swap at a time.
        hot, cold = slice(step % 2, -1, 2), slice(step % 2 + 1, None, 2)
        energy = model.energy(v, h).view(shape)
        gain = (beta[cold] - beta[hot])[:, None] * (energy[cold] - energy[hot])
        swap = uniform_like(gain, generator) < gain.exp()
        for x, mask in ((v.view(*shape, -1), swap[..., None]), (was_hottest, swap)):
            x[hot], x[cold] = torch.where(mask, x[cold], x[hot]), torch.where(mask, x[hot], x[cold])
        rates[step % 2 :: 2] += swap.float().mean(1) / len(range(step % 2, steps, 2))
    return Tempered(v[-len(first) :], rates, float(was_hottest[-1].float().mean()))


def tempered_step(
    model: BernoulliRBM, v: Tensor, beta: Tensor, generator: torch.Generator, backend: str
) -> tuple[Tensor, Tensor]:
    """One Gibbs step, each row at its own β. Returns v and h."""

    def reference() -> tuple[Tensor, Tensor]:
        h = bernoulli(torch.sigmoid(beta[:, None] * model.hidden_field(v)), generator)
        return bernoulli(torch.sigmoid(beta[:, None] * model.visible_field(h)), generator), h

    def compiled() -> tuple[Tensor, Tensor]:
        from rbm_tutor.kernels.gibbs import compiled_gibbs

        return compiled_gibbs(model, v, 1, generator, beta=beta)

    if backend == "auto" and not repays_setup(model.n_visible, model.n_hidden, len(v), 1):
        backend = "reference"
    return choose(backend, model, compiled, reference)
