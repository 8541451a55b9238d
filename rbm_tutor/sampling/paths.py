"""A path is a row of distributions, its rungs, of which the first is easy (chapters 10 and 12).

Annealed importance sampling (Neal 2001) walks along one, and parallel tempering swaps along it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from rbm_tutor._device import precise
from rbm_tutor.models import RBM, Ising
from rbm_tutor.models.spins import Pairwise
from rbm_tutor.sampling.glauber import glauber_sweeps
from rbm_tutor.sampling.metropolis import metropolis_sweeps

Rung = int | Tensor  # one for all the states, or ``(n,)``


class Path(ABC):
    """Unnormalised distributions p_0, p_1, ... of the states ``v`` ``(n, ...)`` of a ``model``."""

    model: Any
    labels: Tensor | None = None

    @abstractmethod
    def first(self, n: int, generator: torch.Generator) -> tuple[Tensor, float]:
        """``n`` exact draws from the easy end, and its log Z."""

    @abstractmethod
    def read(self, v: Tensor) -> Tensor:
        """x, the costly part of the next two, which is the same on every rung."""

    @abstractmethod
    def gain(self, v: Tensor, x: Tensor, here: Rung, there: Rung) -> Tensor:
        """log p_there(v) - log p_here(v), ``(n,)``."""

    @abstractmethod
    def step(self, v: Tensor, x: Tensor, rung: Rung, generator: torch.Generator) -> Tensor:
        """A Markov step that leaves the rung's distribution as it is."""


@dataclass
class TemperedRBM(Path):
    """p_β(v) = Σ_h exp(β(hᵀWv + bᵀv + cᵀh) + (1 - β) aᵀv - U(v) - U(h)), with the ``base`` a."""

    model: RBM
    betas: Tensor
    base: Tensor
    labels: Tensor | None = None

    def first(self, n: int, generator: torch.Generator) -> tuple[Tensor, float]:
        visible, hidden, a = self.model.visible, self.model.hidden, self.base
        parts = visible.log_normalizer(a), hidden.log_normalizer(0 * self.model.hidden_bias)
        return visible.draw(a.expand(n, -1), generator), float(precise(torch.cat(parts)).sum())

    def read(self, v: Tensor) -> Tensor:
        return self.model.hidden_field(v, self.labels)

    def gain(self, v: Tensor, x: Tensor, here: Rung, there: Rung) -> Tensor:
        old, new = self.betas[here, None], self.betas[there, None]
        hidden, b = self.model.hidden, self.model.visible_bias
        summed_out = hidden.log_normalizer(new * x) - hidden.log_normalizer(old * x)
        return (new - old)[..., 0] * (v @ (b - self.base)) + summed_out.sum(-1)

    def step(self, v: Tensor, x: Tensor, rung: Rung, generator: torch.Generator) -> Tensor:
        model, beta = self.model, self.betas[rung, None]
        h = model.hidden.draw(beta * x, generator)
        field = beta * model.visible_field(h) + (1 - beta) * self.base
        return model.visible.draw(field, generator).to(v)


@dataclass
class TemperedSpins(Path):
    """p_β(s) = exp(-βE(s))."""

    model: Ising | Pairwise
    betas: Tensor

    def first(self, n: int, generator: torch.Generator) -> tuple[Tensor, float]:
        return self.model.random_spins(n, generator), self.model.n_spins * math.log(2)

    def read(self, v: Tensor) -> Tensor:
        return self.model.energy(v)

    def gain(self, v: Tensor, x: Tensor, here: Rung, there: Rung) -> Tensor:
        return (self.betas[here] - self.betas[there]) * x

    def step(self, v: Tensor, x: Tensor, rung: Rung, generator: torch.Generator) -> Tensor:
        beta = self.betas[rung].view(-1, *[1] * len(self.model.shape))
        if isinstance(self.model, Ising):
            return metropolis_sweeps(self.model, v, beta, 1, generator)
        return glauber_sweeps(self.model, v, beta, 1, generator)


def temperatures(
    model: Any, betas: Tensor, base: Tensor | None = None, labels: Tensor | None = None
) -> Path:
    """The path of ``model`` through ``betas``. An RBM's begins at the means of ``base``."""
    betas = betas.to(model.device, torch.promote_types(model.dtype, torch.float32))
    if not isinstance(model, RBM):
        return TemperedSpins(model, betas)
    a = torch.zeros_like(model.visible_bias) if base is None else model.visible.field_for(base)
    return TemperedRBM(model, betas, a, labels)


def walk(
    path: Path, v: Tensor, rungs: Sequence[int], generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Take the chains ``v`` along ``rungs``. Returns their last states and log w, ``(n,)``.

    If they start in equilibrium, the mean of w is the last rung's Z over the first's.
    """
    log_w = precise(v.new_zeros(len(v)))  # a long sum of small terms
    for here, there in pairwise(rungs):
        x = path.read(v)
        log_w += path.gain(v, x, here, there)
        v = path.step(v, x, there, generator)
    return v, log_w
