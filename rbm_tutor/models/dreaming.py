"""The dreaming Boltzmann machine, whose hidden units repel when they are alike (chapter 8).

Fachechi, Barra, Agliari and Alemanno (2022), with their equations' numbers. Their Pearson matrix P
is called R here, because P counts the hidden units.
"""

import math
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from rbm_tutor import _checks
from rbm_tutor._device import precise
from rbm_tutor._interrupts import Kept
from rbm_tutor._random import Seed
from rbm_tutor.models.base import Gradient
from rbm_tutor.models.gaussian import GaussianHiddenRBM


class Factors(NamedTuple):
    """What depends only on W and t."""

    directions: Tensor  # u_μ: row μ of W, centred and scaled to length 1
    inverse_lengths: Tensor  # the scale that took, (n_hidden, 1); 0 for a constant row
    pearson: Tensor  # R_μν = u_μ · u_ν
    root: Tensor  # L⁻¹, where A = LLᵀ
    kernel: Tensor  # A⁻¹


class DreamingBM(GaussianHiddenRBM):
    """p(v, h) ∝ exp(-βE) with E(v, h) = -hᵀWv + (N/2) hᵀAh and A = (1 + tR) / (1 + t).

    R holds the Pearson correlations between the rows of W. A constant row counts as correlated
    with no other. Integrating over h leaves the dreaming Hopfield network, and t = 0 is the RBM.

    Attributes:
        dreaming_time: t, a learned parameter, which can also be set to a number. As in the paper,
            only its absolute value counts. Its gradient carries a factor N, so by default
            ``train`` lets it move by at most 1 in an update.
    """

    def __init__(
        self,
        n_visible: int,
        n_hidden: int,
        *,
        temperature: float = 1.0,
        dreaming_time: float = 0.0,
        seed: Seed = None,
    ) -> None:
        super().__init__(n_visible, n_hidden, temperature=temperature, seed=seed)
        t = _checks.finite("dreaming_time", dreaming_time, minimum=0)
        self.dreaming_time = nn.Parameter(torch.tensor(t))
        _checks.fits(f"The correlations of n_hidden={n_hidden} units", 8 * self.n_hidden**2)
        self._factors = Kept()

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "dreaming_time" and not isinstance(value, nn.Parameter):
            self.dreaming_time.data.fill_(_checks.finite(name, value, minimum=0))
        else:
            super().__setattr__(name, value)

    def factors(self) -> Factors:
        """R and the Cholesky factorisation of A, in double precision, returned in the model's."""
        if kept := self._factors.get():
            return kept
        w, t = precise(self.weight), precise(self.dreaming_time)
        identity = torch.eye(self.n_hidden, device=w.device, dtype=w.dtype)
        centred = w - w.mean(1, keepdim=True)
        squares = centred.square().sum(1, keepdim=True)
        inverse_lengths = (squares > 1e-20) * squares.clamp(min=1e-20).rsqrt()
        u = centred * inverse_lengths
        pearson = torch.where(identity == 1, 1, u @ u.T)
        # Equal rows make R singular, and then only the identity's share keeps A invertible.
        awake = (1 / (1 + magnitude(t))).clamp(min=100 * self.n_hidden * torch.finfo(w.dtype).eps)
        lower, _ = torch.linalg.cholesky_ex(awake * identity + (1 - awake) * pearson)
        root = torch.linalg.solve_triangular(lower, identity, upper=False)
        parts = u, inverse_lengths, pearson, root, root.T @ root
        return Factors(*(part.to(self.dtype) for part in parts))

    def frozen(self) -> AbstractContextManager[Any]:
        """Factorise once, for a block of code that changes neither W nor t."""
        return self._factors.block(self.factors)

    def hidden_mean(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """A⁻¹Wv / N, ``(n, n_hidden)``. These are the features of v."""
        # In two halves: with equal rows and a large t, A⁻¹ has entries that would cancel badly.
        root = self.factors().root
        return self.overlaps(v) @ root.T @ root

    def hidden_covariance(self) -> Tensor:
        """A⁻¹ / βN, ``(n_hidden, n_hidden)``."""
        return self.factors().kernel / (self.beta * self.n_visible)

    def sample_hidden(
        self, v: Tensor, generator: torch.Generator, labels: Tensor | None = None
    ) -> Tensor:
        """An exact draw from p(h | v), ``(n, n_hidden)``. The units of Lᵀh are independent."""
        root = self.factors().root
        mean = self.overlaps(v) @ root.T
        noise = torch.empty_like(mean).normal_(generator=generator)
        return (mean + noise / math.sqrt(self.beta * self.n_visible)) @ root

    def energy(self, v: Tensor, h: Tensor, labels: Tensor | None = None) -> Tensor:
        """E(v, h), ``(n,)``, without β. It is equation 7 together with the prior of h."""
        (v, h), t = self.as_layers(v, h), magnitude(self.dreaming_time)
        a_h = (h + t * h @ self.factors().pearson) / (1 + t)
        return self.n_visible * (h * (a_h / 2 - self.overlaps(v))).sum(-1)

    def learning_rule(self, hv: Tensor, hh: Tensor) -> Gradient:
        """Equation 8: -∂E/∂θ by name, from ⟨h vᵀ⟩ and ⟨h hᵀ⟩, each clamped minus free."""
        u, inverse_lengths, pearson, _, _ = self.factors()
        n, t = self.n_visible, magnitude(self.dreaming_time)
        # ∂R_μν/∂W_μ = (u_ν - R_μν u_μ) / length_μ, and each pair μν appears twice in the sum.
        repulsion = 2 * inverse_lengths * (hh @ u - (hh * pearson).sum(1, keepdim=True) * u)
        slope = n / (2 * (1 + t) ** 2) * (hh.diagonal().sum() - (hh * pearson).sum())
        return {
            "weight": hv - n / 2 * t / (1 + t) * repulsion,
            "dreaming_time": torch.where(self.dreaming_time < 0, -slope, slope),
        }

    def default_max_steps(self) -> dict[str, float]:
        """The limit on the step in t, if t is learned."""
        return {"dreaming_time": 1.0} if self.dreaming_time.requires_grad else {}

    @torch.no_grad()
    def after_update(self) -> None:
        """Reflect a t that has stepped below zero. The machine is the same."""
        self.dreaming_time.abs_()


def magnitude(t: Tensor) -> Tensor:
    """|t|, with slope 1 at 0. With the slope 0 of ``abs`` a machine would never begin to dream."""
    return torch.where(t < 0, -t, t)
