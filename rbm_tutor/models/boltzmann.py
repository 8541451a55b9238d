"""The Boltzmann machine with no hidden units: an Ising model whose couplings are learned.

Ackley, Hinton and Sejnowski (1985).
"""

from typing import Self

import torch
from torch import Tensor, nn

from rbm_tutor import _checks, _tensors
from rbm_tutor.models.base import Gradient, Machine
from rbm_tutor.models.spins import Pairwise


class BoltzmannMachine(Pairwise, Machine):
    """p(s) ∝ exp(-E) with E(s) = -½ sᵀJs - hᵀs, for ``n`` spins of ±1.

    Attributes:
        couplings: J, ``(n, n)``, symmetric and with a zero diagonal. It starts at zero.
        field: h, ``(n,)``. It starts at zero.
    """

    visible_values, n_hidden = (-1, 1), 0

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = self.n_visible = _checks.count("n", n)
        self.shape = (self.n,)
        _checks.fits(f"The couplings of n={n} spins", 8 * self.n**2)
        self.couplings = nn.Parameter(torch.zeros(self.n, self.n))
        self.field = nn.Parameter(torch.zeros(self.n))

    @classmethod
    def from_couplings(cls, couplings: Tensor, field: Tensor | None = None) -> Self:
        """A machine with copies of J and h, on the device and in the dtype of J."""
        j, h = _tensors.couplings(couplings, field)
        model = cls(len(j)).to(j)
        model.load_state_dict({"couplings": j, "field": h})
        return model

    def free_energy(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """The energy itself, since there is nothing to sum out."""
        return self.energy(v)

    def reconstruct(self, v: Tensor, labels: Tensor | None = None) -> Tensor:
        """The mean of each spin given the others."""
        return torch.tanh(self.as_spins(v) @ self.couplings + self.field)

    @torch.no_grad()
    def moments(self, v: Tensor, labels: Tensor | None = None) -> Gradient:
        """The means of s_i s_j and of s_i. J_ij and J_ji are one parameter."""
        s = self.as_spins(v)
        pairs = (s.T @ s / len(s)).triu(1)
        return {"couplings": pairs + pairs.T, "field": s.mean(0)}

    @torch.no_grad()
    def match_biases(self, data: Tensor) -> None:
        """If J and h are still zero, set h so that each spin has its mean in ``data``."""
        if self.field.requires_grad and not (self.field.any() or self.couplings.any()):
            self.field.copy_(self._visible_layer().field_for(self.as_spins(data)))
