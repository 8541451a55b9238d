"""The methods through which one sampler, one training loop and the metrics use any machine."""

from abc import abstractmethod

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._random import Seed, as_generator, bernoulli
from rbm_tutor.models.base import Machine


class TwoLayerModel(Machine):
    """A visible and a hidden layer, each easy to sample given the other.

    Rows are samples: ``v`` is ``(n, n_visible)`` and ``h`` is ``(n, n_hidden)``. A new model writes
    ``energy``, ``free_energy`` and the two means. The other methods assume 0/1 units and take the
    gradient by autograd; override those that differ.
    """

    def __init__(self, n_visible: int, n_hidden: int) -> None:
        super().__init__()
        self.n_visible = _checks.count("n_visible", n_visible)
        self.n_hidden = _checks.count("n_hidden", n_hidden)

    @abstractmethod
    def energy(self, v: Tensor, h: Tensor, labels: Tensor | None = None) -> Tensor:
        """E(v, h), ``(n,)``."""

    @abstractmethod
    def hidden_mean(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """The mean of h given v, ``(n, n_hidden)``."""

    @abstractmethod
    def visible_mean(self, h: Tensor) -> Tensor:
        """The mean of v given h, ``(n, n_visible)``."""

    def sample_hidden(
        self, v: Tensor, generator: torch.Generator, labels: Tensor | None = None
    ) -> Tensor:
        """A draw from p(h | v), ``(n, n_hidden)``."""
        return bernoulli(self.hidden_mean(v, labels), generator)

    def sample_visible(self, h: Tensor, generator: torch.Generator) -> Tensor:
        """A draw from p(v | h), ``(n, n_visible)``."""
        return bernoulli(self.visible_mean(h), generator)

    def reconstruct(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        return self.visible_mean(self.hidden_mean(v, labels))

    def weight_noise(self, seed: Seed) -> Tensor:
        """Standard normal numbers, ``(n_hidden, n_visible)``, from which W starts."""
        n, p = self.n_visible, self.n_hidden
        _checks.fits(f"The weights for n_visible={n} and n_hidden={p}", 8 * n * p)
        return torch.randn(p, n, generator=as_generator(seed))
