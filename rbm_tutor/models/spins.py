"""Models of ±1 spins with no hidden layer."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from rbm_tutor import _tensors
from rbm_tutor._random import bernoulli
from rbm_tutor.models.base import Model


class SpinModel(Model, ABC):
    """p(s) ∝ exp(-βE(s)). One configuration has the ``shape``, and tensors of them end in it."""

    shape: tuple[int, ...]

    @abstractmethod
    def energy(self, spins: Tensor) -> Tensor:
        """The total energy of each configuration, ``(...)``."""

    @abstractmethod
    def flip_cost(self, spins: Tensor) -> Tensor:
        """ΔE for flipping each spin alone, in the shape of ``spins``."""

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes of one configuration, counted from the end."""
        return tuple(range(-len(self.shape), 0))

    @property
    def n_spins(self) -> int:
        """N, the number of spins."""
        return math.prod(self.shape)

    def magnetization(self, spins: Tensor) -> Tensor:
        """The mean spin of each configuration, ``(...)``."""
        return self.as_spins(spins).mean(self.axes)

    def random_spins(self, n: int, generator: torch.Generator) -> Tensor:
        """``n`` configurations of fair coin tosses."""
        return 2 * bernoulli(self._any_tensor().new_full((n, *self.shape), 0.5), generator) - 1

    def as_spins(self, spins: Tensor, name: str = "spins") -> Tensor:
        """``spins`` on the model's device and in its dtype, with the shape checked."""
        return _tensors.ending_in(name, spins, self.shape, "spins", self._any_tensor())


class Pairwise(SpinModel):
    """E(s) = -½ sᵀJs - hᵀs, with a ``field`` h and symmetric ``couplings`` J, J_ii = 0."""

    couplings: Tensor
    field: Tensor

    def energy(self, spins: Tensor) -> Tensor:
        """E(s), ``(n,)``, from states ``(n, N)``."""
        s = self.as_spins(spins)
        return -(s * (s @ self.couplings / 2 + self.field)).sum(-1)

    def flip_cost(self, spins: Tensor) -> Tensor:
        s = self.as_spins(spins)
        return 2 * s * (s @ self.couplings + self.field)
