"""An Ising lattice as the kernels see it: one long row of bytes.

A site's neighbours along an axis are one stride away, except at an edge, where they wrap round.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import WIDTH, aligned
from rbm_tutor.models import Ising

FIRST, LAST = 1, 2


class Lattice(NamedTuple):
    """Where the sites are. The arrays are padded to whole blocks, with sites of colour -1."""

    size: int
    strides: tuple[int, ...]  # a tuple's length is known to the compiler, which unrolls its loops
    colour: np.ndarray  # (sites,): no two neighbours have the same
    edge: np.ndarray  # (dim, sites): FIRST, LAST or 0


@lru_cache(maxsize=4)
def lattice_of(size: int, dim: int) -> Lattice:
    """The layout of ``Ising(size, dim)``, with the colours of the reference's ``sublattices``."""
    n, n_colours = size**dim, 2 + size % 2
    padded = n + -n % WIDTH
    colour, edge = aligned((padded,), np.int8), aligned((dim, padded), np.int8)
    colour[:n], colour[n:], edge[:] = 0, -1, 0
    ring = np.append(np.arange(size - 1) % 2, n_colours - 1).astype(np.int8)
    strides = tuple(size**axis for axis in range(dim))
    for axis, stride in enumerate(strides):
        colours, edges = (x[:n].reshape(-1, size, stride) for x in (colour, edge[axis]))
        colours[:] = (colours + ring[:, None]) % n_colours
        edges[:, 0], edges[:, -1] = FIRST, LAST
    return Lattice(size, strides, colour, edge)


def as_bytes(model: Ising, spins: Tensor) -> np.ndarray:
    """A copy of ``spins`` as ``(chains, N)`` bytes of ±1, if the kernels can serve ``model``."""
    if not all(isinstance(x, int | float) for x in (model.coupling, model.field)):
        raise CannotServe("the coupling and the field must be plain numbers")
    return spins.float().numpy().astype(np.int8, order="C").reshape(len(spins), model.n_spins)
