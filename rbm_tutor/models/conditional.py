"""The RBM whose hidden biases depend on a label (chapter 5)."""

import torch
from torch import Tensor, nn

from rbm_tutor import _checks
from rbm_tutor._random import Seed
from rbm_tutor.models.base import Gradient
from rbm_tutor.models.rbm import BernoulliRBM, moves


class ConditionalRBM(BernoulliRBM):
    """p(v, h | y) ∝ exp(-E) with E(v, h | y) = -hᵀWv - bᵀv - (c + U_y)ᵀh.

    Each label y has a partition function of its own, so free energies with different labels
    cannot be compared as they stand: see :func:`rbm_tutor.metrics.classify`.

    Attributes:
        label_weight: U, ``(n_hidden, n_labels)``, with column U_y for label y. It starts at zero.
    """

    def __init__(self, n_visible: int, n_hidden: int, n_labels: int, *, seed: Seed = None) -> None:
        super().__init__(n_visible, n_hidden, seed=seed)
        self.n_labels = _checks.count("n_labels", n_labels)
        _checks.fits(f"n_labels={n_labels}", 4 * self.n_hidden * self.n_labels)
        self.label_weight = nn.Parameter(torch.zeros(self.n_hidden, self.n_labels))

    def hidden_field(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """Wv + c + U_y, ``(n, n_hidden)``."""
        return super().hidden_field(v) + self.one_hot(labels, v) @ self.label_weight.T

    @torch.no_grad()
    def moments(self, v: Tensor, labels: Tensor | None = None) -> Gradient:
        """As for the RBM, with the mean of h rᵀ for U, where r is the one-hot label."""
        v = self.as_visible(v)
        h, r = self.hidden_mean(v, labels), self.one_hot(labels).expand(len(v), -1)
        means = {"weight": (h.T / len(v)) @ v, "visible_bias": v.mean(0), "hidden_bias": h.mean(0)}
        return means | {"label_weight": h.T @ r / len(v)}

    def center(self, gradient: Gradient, positive: Gradient, labels: Tensor | None) -> Gradient:
        """As for the RBM, with the one-hot label as further visible units that never move."""
        r_mean = self.one_hot(labels).reshape(-1, self.n_labels).mean(0)
        r_mean = r_mean * moves(self.label_weight, self.hidden_bias)
        du = gradient["label_weight"] - torch.outer(gradient["hidden_bias"], r_mean)
        centered = super().center(gradient, positive, labels)
        return centered | {"label_weight": du, "hidden_bias": centered["hidden_bias"] - du @ r_mean}

    def one_hot(self, labels: Tensor | int | None, v: Tensor | None = None) -> Tensor:
        """The rows r with a 1 at each label, ``(n, n_labels)``; one such row for one integer."""
        y = self._checked_labels(labels, v)
        return nn.functional.one_hot(y, self.n_labels).to(self.dtype)
