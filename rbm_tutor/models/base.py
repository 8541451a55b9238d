"""What every model has, and what those that learn from data have besides."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from rbm_tutor._device import Placed
from rbm_tutor._tensors import Checked
from rbm_tutor.models.layers import Binary, Layer, Spin

Gradient = dict[str, Tensor]


class Model(Placed):
    """A torch module that samplers follow: they work on its ``device`` and in its ``dtype``."""


class Machine(Checked, Model, ABC):
    """A model that ``train`` can fit: p(v) ∝ exp(-F(v)), for rows ``v`` ``(n, n_visible)``.

    ``labels`` is ``(n,)`` for a model with ``n_labels > 0``, and None for any other.
    """

    n_labels = 0
    visible_values: tuple[float, ...] = (0, 1)

    @abstractmethod
    def free_energy(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """F(v), minus the log of the unnormalised p(v), ``(n,)``."""

    @abstractmethod
    def reconstruct(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """One step of the sampler with means in place of draws, ``(n, n_visible)``."""

    def random_visible(self, n: int, generator: torch.Generator) -> Tensor:
        """Noise: ``n`` rows of visible units that feel no field."""
        no_field = self._any_tensor().new_zeros(n, self.n_visible)
        return self._visible_layer().draw(no_field, generator)

    def moments(self, v: Tensor, labels: Tensor | None = None) -> Gradient:
        """-∂F/∂θ averaged over the rows of ``v``, for each parameter θ by name."""
        return self._slopes(dict(self.named_parameters()), v, labels)

    def gradient(
        self, data: Tensor, chains: Tensor, labels: Tensor | None = None, *, centered: bool = False
    ) -> Gradient:
        """The log-likelihood's gradient, if ``chains`` are samples of the model.

        Row i of ``data`` and row i of ``chains`` both carry ``labels[i]``.
        """
        positive, negative = self.moments(data, labels), self.moments(chains, labels)
        gradient = {name: positive[name] - negative[name] for name in positive}
        return self.center(gradient, positive, labels) if centered else gradient

    def center(self, gradient: Gradient, positive: Gradient, labels: Tensor | None) -> Gradient:
        """The centred form of ``gradient``. A model that has none keeps the plain one."""
        return gradient

    def match_biases(self, data: Tensor) -> None:
        """Give an untrained model a start that suits ``data``. By default there is none."""

    def frozen(self) -> AbstractContextManager:
        """A block in which no parameter changes, so that a model may reuse work on them."""
        return nullcontext()

    def default_max_steps(self) -> dict[str, float]:
        """Limits on one update's change, by parameter name, for where the caller sets none."""
        return {}

    def after_update(self) -> None:
        """Bring the parameters back into their range. By default they have none."""

    def _slopes(self, parameters: Gradient, v: Tensor, labels: Tensor | None) -> Gradient:
        learned = {name: p for name, p in parameters.items() if p.requires_grad}
        if not learned:
            return {}
        with torch.enable_grad():
            slopes = torch.autograd.grad(-self.free_energy(v, labels).mean(), [*learned.values()])
        return dict(zip(learned, slopes, strict=True))

    def _visible_layer(self) -> Layer:
        layer: Layer = (Spin if self.visible_values == (-1, 1) else Binary)(self.n_visible)
        layer.values = self.visible_values
        return layer
