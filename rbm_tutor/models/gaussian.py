"""The RBM with Gaussian hidden units, which is a Hopfield network in disguise (chapter 7).

Barra, Bernacchia, Santucci and Contucci (2012). Equations are numbered as in Fachechi, Barra,
Agliari and Alemanno (2022), whose W is the transpose of ours.
"""

import math

import torch
from torch import Tensor, nn

from rbm_tutor import _checks, _tensors
from rbm_tutor._random import Seed, uniform_like
from rbm_tutor.models.base import Gradient
from rbm_tutor.models.two_layer import TwoLayerModel


class GaussianHiddenRBM(TwoLayerModel):
    """p(v, h) ∝ exp(-βE) with E(v, h) = -hᵀWv + (N/2) hᵀh, for N units v_i = ±1 and real h.

    Integrating over h leaves the Hopfield network whose patterns are the rows of W. The machine
    is not conditional: ``labels`` change no distribution, and only :meth:`gradient` reads them.

    Attributes:
        weight: W, ``(n_hidden, n_visible)``. It starts as noise with standard deviation 0.1.
        temperature: T = 1/β. It can be set later.
    """

    visible_values = (-1, 1)
    _checked = (("temperature", _checks.positive),)

    def __init__(
        self, n_visible: int, n_hidden: int, *, temperature: float = 1.0, seed: Seed = None
    ) -> None:
        super().__init__(n_visible, n_hidden)
        self.weight = nn.Parameter(0.1 * self.weight_noise(seed))
        self.temperature = temperature

    @property
    def beta(self) -> float:
        """β = 1/T."""
        return 1 / self.temperature

    def overlaps(self, v: Tensor) -> Tensor:
        """m = Wv / N, ``(n, n_hidden)``: the Mattis overlaps with the rows of W."""
        return self.as_visible(v) @ self.weight.T / self.n_visible

    def hidden_mean(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """The mean of h given v, ``(n, n_hidden)``. These are the features of v."""
        return self.overlaps(v)

    def hidden_covariance(self) -> Tensor:
        """The covariance of h given v, I / βN, ``(n_hidden, n_hidden)``."""
        identity = torch.eye(self.n_hidden, device=self.device, dtype=self.dtype)
        return identity / (self.beta * self.n_visible)

    def sample_hidden(
        self, v: Tensor, generator: torch.Generator, labels: Tensor | None = None
    ) -> Tensor:
        """A draw from p(h | v), ``(n, n_hidden)``."""
        mean = self.hidden_mean(v)
        noise = torch.empty_like(mean).normal_(generator=generator)
        return mean + noise / math.sqrt(self.beta * self.n_visible)

    def visible_mean(self, h: Tensor) -> Tensor:
        """The mean of v given h, tanh(β Wᵀh), ``(n, n_visible)``."""
        return torch.tanh(self.beta * self.as_hidden(h) @ self.weight)

    def sample_visible(self, h: Tensor, generator: torch.Generator) -> Tensor:
        """A draw from p(v_i = +1 | h) = σ(2β (Wᵀh)_i), ``(n, n_visible)``."""
        p = torch.sigmoid(2 * self.beta * self.as_hidden(h) @ self.weight).detach()
        return uniform_like(p, generator).lt_(p).mul_(2).sub_(1).to(p.dtype)

    def energy(self, v: Tensor, h: Tensor, labels: Tensor | None = None) -> Tensor:
        """E(v, h), ``(n,)``, without β. It is equation 1 together with the prior of h."""
        v, h = self.as_layers(v, h)
        return self.n_visible * (h * (h / 2 - self.overlaps(v))).sum(-1)

    def free_energy(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """F(v) = -(βN/2) mᵀ⟨h⟩, ``(n,)``, with β included (equations 5 and 6).

        The Gaussian integral's factor, which does not depend on v, is left out. So Z = Σ exp(-F)
        is the partition function of the Hopfield network, self-couplings included.
        """
        return -self.beta * self.n_visible / 2 * (self.overlaps(v) * self.hidden_mean(v)).sum(-1)

    def learning_rule(self, hv: Tensor, hh: Tensor) -> Gradient:
        """Equation 4: -∂E/∂θ by name, from ⟨h vᵀ⟩ and ⟨h hᵀ⟩, each clamped minus free."""
        return {"weight": hv}

    @torch.no_grad()
    def moments(self, v: Tensor, labels: Tensor | None = None) -> Gradient:
        """-T ∂F/∂θ averaged over the rows of ``v``."""
        return self.learning_rule(*correlations(self.as_visible(v), self.hidden_mean(v)))

    @torch.no_grad()
    def gradient(
        self, data: Tensor, chains: Tensor, labels: Tensor | None = None, *, centered: bool = False
    ) -> Gradient:
        """T times the log-likelihood's gradient, if ``chains`` are samples of the model.

        With ``labels``, learning is supervised: on the data, the hidden unit that the label names
        is clamped to 1 and the others to 0. There are no biases, and so no centred form.
        """
        data, chains = self.as_visible(data), self.as_visible(chains)
        target = self.target(data, labels)
        hv_data, hh_data = correlations(data, self.hidden_mean(data) if target is None else target)
        hv_free, hh_free = correlations(chains, self.hidden_mean(chains))
        if target is not None:
            # A free h fluctuates about its mean. That cancels only if it does in both phases.
            hh_free = hh_free + self.hidden_covariance()
        return self.learning_rule(hv_data - hv_free, hh_data - hh_free)

    def target(self, v: Tensor, labels: Tensor | None) -> Tensor | None:
        """Where h is clamped on the data, ``(n, n_hidden)``, or None if it is free."""
        identity = torch.eye(self.n_hidden, device=self.device, dtype=self.dtype)
        return None if labels is None else identity[labels]

    @torch.no_grad()
    def start_at_class_means(self, v: Tensor, labels: Tensor) -> None:
        """Equation 9: set row μ of W to the mean of the rows of ``v`` that have label μ."""
        v = self.as_rows(v)
        labels = _tensors.integers(labels, len(v), self.n_hidden, self.device)
        members = nn.functional.one_hot(labels, self.n_hidden).float()
        if absent := (members.sum(0) == 0).nonzero().flatten().tolist():
            raise ValueError(f"Each hidden unit needs a class, and labels has none of {absent}.")
        self.weight.copy_(members.T @ v.float() / members.sum(0)[:, None])

    def training_labels(self, labels: Tensor | None, n: int) -> Tensor | None:
        """For supervised learning, the checked number of a hidden unit for each of ``n`` rows."""
        return None if labels is None else _tensors.integers(labels, n, self.n_hidden, self.device)


def correlations(v: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
    """The means of h vᵀ and of h hᵀ over the rows."""
    share = h.T / len(h)
    return share @ v, share @ h
