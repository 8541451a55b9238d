"""The Ising model on a periodic lattice (chapter 1)."""

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor.models.spins import SpinModel


class Ising(SpinModel):
    """Spins s = ±1 with energy E(s) = -J Σ s_i s_j - B Σ s_i, each bond counted once.

    Configurations have the shape ``(..., size, size)`` in two dimensions, and likewise in others.

    Args:
        size: Spins along each side, L. At L = 2, wrapping round joins two neighbours twice.
        dim: Number of dimensions.
        coupling: J. Neighbours prefer to agree if it is positive.
        field: B. Spins prefer +1 if it is positive.
    """

    def __init__(self, size: int, dim: int = 2, coupling: float = 1.0, field: float = 0.0) -> None:
        super().__init__()
        self.size = _checks.count("size", size, minimum=2)
        self.dim = _checks.count("dim", dim, maximum=24)
        self.coupling = _checks.finite("coupling", coupling)
        self.field = _checks.finite("field", field)
        # There is nothing to learn, so an empty tensor carries the device and the dtype.
        self.register_buffer("placement", torch.empty(0))

    @property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        """The shape of one configuration."""
        return (self.size,) * self.dim

    def energy(self, spins: Tensor) -> Tensor:
        """The total energy of each configuration, ``(...)``."""
        spins = self.as_spins(spins)
        # Looking one way along each axis meets every bond exactly once.
        ahead = sum(spins.roll(1, axis) for axis in self.axes)
        return -(spins * (self.coupling * ahead + self.field)).sum(self.axes)

    def flip_cost(self, spins: Tensor) -> Tensor:
        """ΔE for flipping each spin alone, in the shape of ``spins``."""
        spins = self.as_spins(spins)
        neighbours = sum(spins.roll(1, axis) + spins.roll(-1, axis) for axis in self.axes)
        return 2 * spins * (self.coupling * neighbours + self.field)

    def sublattices(self) -> list[Tensor]:
        """Masks ``(size, ...)`` that cover the lattice, with no two neighbours in the same one."""
        # An odd ring cannot alternate two colours all the way round: its last site takes a third.
        n_colours = 2 + self.size % 2
        position = torch.arange(self.size, device=self.device)
        ring = torch.where(position == self.size - 1, n_colours - 1, position % 2)
        colour = torch.stack(torch.meshgrid([ring] * self.dim, indexing="ij")).sum(0) % n_colours
        return [colour == c for c in range(n_colours)]
