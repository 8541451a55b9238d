"""The restricted Boltzmann machine: two layers and a matrix of weights (chapters 3 and 4).

Smolensky (1986); Hinton (2002). The centred gradient is that of Montavon and Müller (2012), in the
form of Melchior, Fischer and Wiskott (2016).
"""

import math

import torch
from torch import Tensor, nn

from rbm_tutor import _checks
from rbm_tutor._random import Seed
from rbm_tutor.models.base import Gradient
from rbm_tutor.models.layers import Binary, Gaussian, Layer
from rbm_tutor.models.two_layer import TwoLayerModel

# A unit that is constant in the data would drive its variance to zero, and the likelihood to ∞.
LEAST_VARIANCE = 0.01


class RBM(TwoLayerModel):
    """p(v, h) ∝ exp(-E) with E(v, h) = -hᵀWv - bᵀv - cᵀh + U(v) + U(h), for any two layers.

    Attributes:
        visible, hidden: The layers, from :mod:`rbm_tutor.units`. They bring their potentials U.
        weight: W, ``(n_hidden, n_visible)``. It starts as noise with standard deviation 0.01.
        visible_bias: b, ``(n_visible,)``. It starts at zero.
        hidden_bias: c, ``(n_hidden,)``. It starts at zero.
    """

    def __init__(self, visible: Layer, hidden: Layer, *, seed: Seed = None) -> None:
        for name, layer in (("visible", visible), ("hidden", hidden)):
            _checks.instance(name, layer, Layer, "a layer, such as units.Binary(784)")
        super().__init__(visible.width, hidden.width)
        self.visible, self.hidden, self.visible_values = visible, hidden, visible.values
        # Equal weights would keep all the hidden units equal for ever.
        self.weight = nn.Parameter(0.01 * self.weight_noise(seed))
        self.visible_bias = nn.Parameter(torch.zeros(self.n_visible))
        self.hidden_bias = nn.Parameter(torch.zeros(self.n_hidden))

    def hidden_field(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """Wv + c, ``(n, n_hidden)``."""
        if labels is not None:
            raise ValueError(f"A {type(self).__name__} takes no labels. Use a ConditionalRBM.")
        return self.as_visible(v) @ self.weight.T + self.hidden_bias

    def visible_field(self, h: Tensor) -> Tensor:
        """Wᵀh + b, ``(n, n_visible)``."""
        return self.as_hidden(h) @ self.weight + self.visible_bias

    def hidden_mean(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """The mean of h given v, ``(n, n_hidden)``."""
        return self.hidden.mean(self.hidden_field(v, labels))

    def visible_mean(self, h: Tensor) -> Tensor:
        """The mean of v given h, ``(n, n_visible)``."""
        return self.visible.mean(self.visible_field(h))

    def sample_hidden(
        self, v: Tensor, generator: torch.Generator, labels: Tensor | None = None
    ) -> Tensor:
        return self.hidden.draw(self.hidden_field(v, labels), generator)

    def sample_visible(self, h: Tensor, generator: torch.Generator) -> Tensor:
        return self.visible.draw(self.visible_field(h), generator)

    def energy(self, v: Tensor, h: Tensor, labels: Tensor | None = None) -> Tensor:
        """E(v, h), ``(n,)``."""
        v, h = self.as_layers(v, h)
        potentials = self.visible.potential(v) + self.hidden.potential(h)
        return potentials - v @ self.visible_bias - (h * self.hidden_field(v, labels)).sum(-1)

    def free_energy(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """F(v) = -log Σ_h exp(-E(v, h)), ``(n,)``."""
        v = self.as_visible(v)
        summed_out = self.hidden.log_normalizer(self.hidden_field(v, labels)).sum(-1)
        return self.visible.potential(v) - v @ self.visible_bias - summed_out

    def hidden_free_energy(self, h: Tensor, labels: Tensor | None = None) -> Tensor:
        """-log Σ_v exp(-E(v, h)), ``(n,)``: the free energy with the layers' roles exchanged."""
        h, c = self.as_hidden(h), self.hidden_field(torch.zeros_like(self.visible_bias), labels)
        summed_out = self.visible.log_normalizer(self.visible_field(h)).sum(-1)
        return self.hidden.potential(h) - (h * c).sum(-1) - summed_out

    @torch.no_grad()
    def moments(self, v: Tensor, labels: Tensor | None = None) -> Gradient:
        """-∂F/∂θ averaged over the rows of ``v``: the means of h vᵀ, v and h, and the layers'."""
        v = self.as_visible(v)
        h = self.hidden_mean(v, labels)
        own = [*self.visible.named_parameters("visible"), *self.hidden.named_parameters("hidden")]
        means = {"weight": (h.T / len(v)) @ v, "visible_bias": v.mean(0), "hidden_bias": h.mean(0)}
        return means | self._slopes(dict(own), v, labels)

    def center(self, gradient: Gradient, positive: Gradient, labels: Tensor | None) -> Gradient:
        """The step for the same machine, written in deviations from the data's means."""
        # Shifting a layer moves the other layer's biases with W, so both must be free to move.
        v_mean = positive["visible_bias"] * moves(self.weight, self.hidden_bias)
        h_mean = positive["hidden_bias"] * moves(self.weight, self.visible_bias)
        db, dc = gradient["visible_bias"], gradient["hidden_bias"]
        dw = gradient["weight"] - torch.outer(h_mean, db) - torch.outer(dc, v_mean)
        return gradient | {
            "weight": dw,
            "visible_bias": db - h_mean @ dw,
            "hidden_bias": dc - dw @ v_mean,
        }

    @torch.no_grad()
    def match_biases(self, data: Tensor) -> None:
        """If b is still zero, set it so that each unit has the mean that it has in ``data``."""
        if self.visible_bias.requires_grad and not self.visible_bias.any():
            self.visible_bias.copy_(self.visible.field_for(self.as_visible(data)))

    def default_max_steps(self) -> dict[str, float]:
        """A far outlier would multiply a small variance a thousandfold in one update."""
        learned = (name for name, p in self.named_parameters() if p.requires_grad)
        return {name: 1.0 for name in learned if name.endswith(".log_variance")}

    @torch.no_grad()
    def after_update(self) -> None:
        """Keep the variances above ``LEAST_VARIANCE``, and Z finite."""
        for layer in (self.visible, self.hidden):
            if isinstance(layer, Gaussian) and layer.log_variance.requires_grad:
                layer.log_variance.clamp_(min=math.log(LEAST_VARIANCE))
        if (feedback := self.feedback()) > 0.999 and self.weight.requires_grad:
            self.weight.mul_(0.999 / feedback)

    @torch.no_grad()
    def feedback(self) -> float:
        """How much a Gibbs step can multiply a very large state by. Z is finite only below 1.

        For two Gaussian layers it is the top singular value of σ_h W σ_v. ``ReLU`` units grow
        one way only, and the best way is searched for from each singular vector.
        """
        visible, hidden = self.visible, self.hidden
        if not (isinstance(visible, Gaussian) and isinstance(hidden, Gaussian)):
            return 0.0
        w = hidden.variance.sqrt()[:, None] * self.weight * visible.variance.sqrt()
        top = torch.linalg.svd(w, full_matrices=False).Vh
        v = torch.cat([top, -top])
        for _ in range(20):
            h = nn.functional.normalize((v @ w.T).clamp(*hidden.bounds))
            v = (h @ w).clamp(*visible.bounds)
        return float(v.norm(dim=1).max())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.extra_repr()})"

    def _visible_layer(self) -> Layer:
        return self.visible


class BernoulliRBM(RBM):
    """The RBM of 0/1 units: p(v, h) ∝ exp(-E) with E(v, h) = -hᵀWv - bᵀv - cᵀh."""

    # A 0/1 unit's mean is its probability, so a subclass that changes the one changes the other.
    sample_hidden, sample_visible = TwoLayerModel.sample_hidden, TwoLayerModel.sample_visible

    def __init__(self, n_visible: int, n_hidden: int, *, seed: Seed = None) -> None:
        sizes = _checks.count("n_visible", n_visible), _checks.count("n_hidden", n_hidden)
        super().__init__(*map(Binary, sizes), seed=seed)


def moves(*parameters: Tensor) -> bool:
    """Whether training changes all of these."""
    return all(p.requires_grad for p in parameters)
