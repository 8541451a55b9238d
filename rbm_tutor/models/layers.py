"""Layers of independent units. In a field f, a layer has p(x) = exp(fᵀx - U(x) - Σ A(f)).

U is its potential, and A the log of each unit's normaliser. States and fields are
``(rows, width)``. Tubiana and Monasson (2017) write machines in this way.
"""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from rbm_tutor import _checks
from rbm_tutor._device import precise
from rbm_tutor._random import bernoulli, uniform_like
from rbm_tutor._settings import Configured


class Layer(Configured, ABC):
    """``n`` units. A new kind writes three methods, and lists its ``values`` if they are few."""

    values: tuple[float, ...] = ()

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = self.width = _checks.count("n", n)

    @abstractmethod
    def log_normalizer(self, field: Tensor) -> Tensor:
        """A(f) = log Σ_x exp(fx - U(x)) for each unit, ``(rows, n)``."""

    @abstractmethod
    def mean(self, field: Tensor) -> Tensor:
        """The mean state, which is A'(f)."""

    @abstractmethod
    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        """A random state."""

    def potential(self, x: Tensor) -> Tensor | float:
        """U(x), summed over the units, ``(rows,)``. By default no state is preferred."""
        return 0.0

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value of a unit."""
        return min(self.values, default=-math.inf), max(self.values, default=math.inf)

    def letters(self) -> Tensor:
        """The states of one unit, one a row. Continuous units have no rows."""
        return torch.tensor(self.values)[:, None]

    def field_for(self, x: Tensor) -> Tensor:
        """The field ``(width,)`` in which the units have the means of the rows ``x``."""
        # Two imagined rows keep it finite for a unit that never changes.
        field = torch.zeros_like(x[:1])
        wanted = (x.sum(0) + 2 * self.mean(field)) / (len(x) + 2)
        for power in range(12, -25, -1):  # bisection: a mean rises with its field
            field = field + 2.0**power * (wanted - self.mean(field)).sign()
        return field[0]


class Binary(Layer):
    """``n`` units that are 0 or 1."""

    values: tuple[float, ...] = (0, 1)

    def log_normalizer(self, field: Tensor) -> Tensor:
        return -nn.functional.logsigmoid(-field)  # softplus: log(1 + exp(f)), without overflow

    def mean(self, field: Tensor) -> Tensor:
        return torch.sigmoid(field)

    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        return bernoulli(torch.sigmoid(field), generator)

    def field_for(self, x: Tensor) -> Tensor:
        return torch.logit((x.sum(0) + 1) / (len(x) + 2))


class Spin(Layer):
    """``n`` units that are -1 or +1."""

    values = (-1, 1)

    def log_normalizer(self, field: Tensor) -> Tensor:
        return torch.logaddexp(field, -field)

    def mean(self, field: Tensor) -> Tensor:
        return torch.tanh(field)

    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        return 2 * bernoulli(torch.sigmoid(2 * field), generator) - 1


class Categorical(Layer):
    """``n`` sites of ``q`` letters, one-hot: column ``i * q + a`` is 1 if site i has letter a."""

    values = (0, 1)

    def __init__(self, n: int, q: int) -> None:
        super().__init__(n)
        self.q = _checks.count("q", q, minimum=2)
        self.width = self.n * self.q

    def log_normalizer(self, field: Tensor) -> Tensor:
        return field.unflatten(-1, (self.n, self.q)).logsumexp(-1)

    def mean(self, field: Tensor) -> Tensor:
        return field.unflatten(-1, (self.n, self.q)).softmax(-1).flatten(-2)

    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        p = self.mean(field).unflatten(-1, (self.n, self.q))
        letter = (p[..., :-1].cumsum(-1) <= uniform_like(p[..., :1], generator)).sum(-1, True)
        return torch.zeros_like(p).scatter_(-1, letter, 1).flatten(-2)

    def letters(self) -> Tensor:
        return torch.eye(self.q)

    def field_for(self, x: Tensor) -> Tensor:
        return torch.log((x.sum(0) + 2 / self.q) / (len(x) + 2))


class Gaussian(Layer):
    """``n`` real units with U(x) = x² / 2σ². Each learns its ``log_variance``, log σ², from 0."""

    def __init__(self, n: int) -> None:
        super().__init__(n)
        _checks.fits(f"n={n}", 4 * self.n)
        self.log_variance = nn.Parameter(torch.zeros(self.n))

    @property
    def variance(self) -> Tensor:
        """σ², ``(n,)``."""
        return self.log_variance.exp()

    def potential(self, x: Tensor) -> Tensor:
        return (x**2 / (2 * self.variance)).sum(-1)

    def log_normalizer(self, field: Tensor) -> Tensor:
        return (self.variance * field**2 + self.log_variance + math.log(2 * math.pi)) / 2

    def mean(self, field: Tensor) -> Tensor:
        return self.variance * field

    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        noise = torch.empty_like(field).normal_(generator=generator)
        return self.variance * field + self.variance.sqrt() * noise


class ReLU(Gaussian):
    """The Gaussian cut at zero. With z = σf, the share Φ(z) of it is left."""

    bounds = (0, math.inf)

    def log_normalizer(self, field: Tensor) -> Tensor:
        z = precise(self.variance.sqrt() * field)  # far below zero, the next two terms cancel
        uncut = (self.log_variance + math.log(2 * math.pi)) / 2
        return (z**2 / 2 + torch.special.log_ndtr(z)).to(field) + uncut

    def mean(self, field: Tensor) -> Tensor:
        z = precise(self.variance.sqrt() * field)
        phi_over_share = torch.exp(-(z**2) / 2 - torch.special.log_ndtr(z)) / math.sqrt(2 * math.pi)
        return self.variance.sqrt() * (z + phi_over_share).to(field)

    def draw(self, field: Tensor, generator: torch.Generator) -> Tensor:
        # x = σ(z + t) with Φ(-t) = uΦ(z). Where Φ(z) would underflow, Φ(-t) is φ(t)/t to 10⁻⁶.
        z = precise(self.variance.sqrt() * field)
        u = 1 - uniform_like(z, generator)
        t = -torch.special.ndtri(u * torch.special.log_ndtr(z).exp())
        square = z**2 - 2 * u.log()
        t = torch.where(z > -30, t, (square - (square / z**2).log()).sqrt())
        return self.variance.sqrt() * (z + t).clamp(min=0).to(field)
