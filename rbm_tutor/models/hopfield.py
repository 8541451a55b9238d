"""The Hopfield network, awake and dreaming (chapters 6 and 8).

Hopfield (1982). The dreaming kernel is that of Fachechi, Agliari and Barra (2019), and its limit
is the projector rule of Personnaz, Guyon and Dreyfus (1985) and Kanter and Sompolinsky (1987).
"""

import math

import torch
from torch import Tensor

from rbm_tutor import _checks, _tensors
from rbm_tutor._device import precise
from rbm_tutor.models.spins import Pairwise


class Hopfield(Pairwise):
    """p(s) ∝ exp(-βE) with E(s) = -½ sᵀJs, for N spins that store P patterns ξ.

    J = ξᵀ (1 + t)/(1 + tC) ξ / N off the diagonal, where C = ξξᵀ / N. With t = 0 that is Hebb's
    rule, and with t = ∞ it is the projector onto the patterns.

    Attributes:
        patterns: ξ, ``(P, N)``, of ±1.
        dreaming_time: t, from 0 to ``math.inf``. It can be set later.
    """

    patterns: Tensor
    _checked = (("dreaming_time", _checks.duration),)

    def __init__(self, patterns: Tensor, *, dreaming_time: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("patterns", _tensors.patterns(patterns))
        self.dreaming_time = dreaming_time

    @property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        """``(N,)``."""
        return (self.patterns.shape[1],)

    @property
    def field(self) -> Tensor:  # type: ignore[override]
        """Zeros, ``(N,)``: a pattern and its opposite are stored alike."""
        return self.patterns.new_zeros(self.n_spins)

    @property
    def couplings(self) -> Tensor:  # type: ignore[override]
        """J, ``(N, N)``, symmetric and with a zero diagonal. It is computed at every use."""
        _checks.fits(f"The couplings of {self.n_spins} spins", 16 * self.n_spins**2, self.device)
        xi, t = precise(self.patterns), self.dreaming_time
        if t > 0:
            # In the eigenbasis of C the kernel is one number for each eigenvalue c. Where c = 0
            # the patterns depend on each other, and there is nothing to store.
            c, basis = torch.linalg.eigh(xi @ xi.T / self.n_spins)
            kernel = 1 / c if t == math.inf else (1 + t) / (1 + t * c)
            kernel = torch.where(c > c[-1] * len(c) * torch.finfo(c.dtype).eps, kernel, 0)
            xi = kernel.sqrt()[:, None] * (basis.T @ xi)
        upper = (xi.T @ xi / self.n_spins).triu(1).to(self.dtype)
        return upper + upper.T

    def overlaps(self, spins: Tensor) -> Tensor:
        """The Mattis overlaps m_μ = ξ_μ · s / N, ``(n, P)``."""
        return self.as_spins(spins) @ self.patterns.T / self.n_spins

    def as_spins(self, spins: Tensor, name: str = "spins") -> Tensor:
        """As for any model, and on the CPU, where looking costs no wait, the values too."""
        spins = super().as_spins(spins, name)
        return _tensors.spins(name, spins) if spins.is_cpu else spins

    def extra_repr(self) -> str:
        return f"{len(self.patterns)} patterns of {self.n_spins} spins, {super().extra_repr()}"
