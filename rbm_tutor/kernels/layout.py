"""An RBM and its chains as the kernels see them: 0/1 units in blocks, and integer weights.

A ±1 unit is s = 2x - 1 for a 0/1 unit x, which only changes the weights and the biases. Categorical
units are put in another order, so that a block holds one colour of 64 sites.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels import tables
from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import WIDTH
from rbm_tutor.kernels.layers import Layer, take_in
from rbm_tutor.kernels.tables import n_blocks, new_blocks
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models import RBM
from rbm_tutor.models import layers as units

# The largest sum of |weights| into one unit. At this limit a weight is rounded by at most 2⁻²⁰,
# which is what float32 does to a field of 16. A trained MNIST machine reaches about 200.
LARGEST_REACH = 4000
# Every group reads all the weights from the slowest cache at every step, so groups are large.
GROUP = 128
TWO_VALUED = units.Binary, units.Spin

# Linux's allocator hands freed memory back to the system unless it has once freed a block of half
# that size. Each update would then spend a quarter of its time getting the same pages again.
np.empty(30 * 2**20, np.uint8)

last_quantum = 1.0


def as_array(name: str, x: Any, shape: tuple[int, ...]) -> np.ndarray:
    """``x``, if it suits. The kernels check no index, so every size has to be right."""
    try:
        array = (x.detach() if torch.is_grad_enabled() else x).numpy()
        if array.dtype == np.float32 and array.shape == shape and array.size:
            return np.ascontiguousarray(array)
    except (AttributeError, TypeError, RuntimeError):  # no tensor, or none that NumPy can share
        pass
    raise CannotServe(f"{name} must be a float32 tensor of shape {shape} on the CPU")


def integer_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights into the hidden blocks and into the visible blocks, in quanta; and the quantum.

    The quantum is the smallest power of two with which no sum can overflow 32 bits. It seldom
    changes from one update to the next, so the last is tried while the right one is found.
    """
    global last_quantum
    into_hidden, into_visible, reach = tables.round_weights(weight, tried := last_quantum)
    if reach > LARGEST_REACH:
        raise CannotServe(
            f"one unit's weights add up to {reach:.3g} in size, and the limit is {LARGEST_REACH}"
        )
    quantum = 2.0 ** (math.ceil(math.log2(1.01 * reach + 1)) - 31)  # with room for the rounding
    if quantum != tried:
        into_hidden, into_visible, _ = tables.round_weights(weight, last_quantum := quantum)
    return into_hidden, into_visible, quantum


def as_blocks(bias: np.ndarray) -> np.ndarray:
    """Biases ``(units,)`` or ``(rows, units)`` as ``(rows, blocks, 64)``."""
    blocks, finite = tables.as_blocks(bias.reshape(-1, bias.shape[-1]))
    if not finite:
        raise CannotServe("a bias is not finite")
    return blocks


class Side:
    """Where the units of a layer go among its blocks, and which values they take."""

    def __init__(self, n: int, colours: int, off: int) -> None:
        self.width, self.colours, self.off = n * colours, colours, off
        self.blocks = n_blocks(n) * colours
        site, colour = np.divmod(np.arange(self.width), colours)
        self.places = (site // WIDTH * colours + colour) * WIDTH + site % WIDTH
        self.real = tables.pack(self.ordered(np.ones((1, self.width), np.float32)))[0]
        self.zeros = np.zeros((1, self.blocks, WIDTH), np.float32)

    def ordered(self, x: np.ndarray) -> np.ndarray:
        """``x``, whose last axis runs over the units, in the kernels' order."""
        if self.colours == 1:
            return x
        spread = np.zeros((*x.shape[:-1], self.blocks * WIDTH), x.dtype)
        spread[..., self.places] = x
        return spread

    def values(self, state: np.ndarray) -> Tensor:
        """The units' values ``(rows, width)``, from their bits."""
        if self.colours == 1:
            return torch.from_numpy(tables.unpack(state, self.width, self.off))
        spread = tables.unpack(state, self.blocks * WIDTH, self.off)
        return torch.from_numpy(spread.take(self.places, 1))


known_side = lru_cache(maxsize=16)(Side)


def side_of(layer: units.Layer, name: str, kinds: tuple[type, ...]) -> Side:
    """The layout of ``layer``, if it is of one of these ``kinds``."""
    if type(layer) not in kinds:
        raise CannotServe(f"there is no kernel for {type(layer).__name__} {name} units")
    return known_side(layer.n, layer.width // layer.n, layer.values[0])


class Machine:
    """A model's parameters, laid out for one call, on the path that starts at ``base`` if given.

    Raises:
        CannotServe: If the model does not suit.
    """

    def __init__(self, model: RBM, base: Tensor | None = None) -> None:
        if not isinstance(model, RBM):
            raise CannotServe(f"a {type(model).__name__} is not an RBM")
        self.model = model
        self.visible = side_of(model.visible, "visible", (*TWO_VALUED, units.Categorical))
        self.hidden = side_of(model.hidden, "hidden", TWO_VALUED)
        w = as_array("weight", model.weight, (self.hidden.width, self.visible.width))
        b = as_array("visible_bias", model.visible_bias, (self.visible.width,))
        c = as_array("hidden_bias", model.hidden_bias, (self.hidden.width,))
        self.base = self.visible.zeros
        if base is not None:  # βb + (1 - β)a = β(b - a) + a
            a = as_array("the base", base, b.shape)
            b, self.base = b - a, as_blocks(self.visible.ordered(a * (1 - self.visible.off)))
        # What β multiplies in log p(v, h) when every unit is off. For 0/1 units it is zero.
        self.offset = 0.0
        if self.visible.off:
            self.offset, c, w, b = -b.sum(dtype=float), c - w.sum(1), 2 * w, 2 * b
        if self.hidden.off:
            self.offset, b, w, c = self.offset - c.sum(dtype=float), b - w.sum(0), 2 * w, 2 * c
        self.weight, self.hidden_bias = self.visible.ordered(w), c
        self.into_hidden, self.into_visible, self.quantum = integer_weights(self.weight)
        self.visible_bias = as_blocks(self.visible.ordered(b))
        # Roughly what a Gibbs step of one chain takes.
        self.seconds = 1e-11 * (self.into_hidden.size + self.into_visible.size) + 1e-6


class Chains:
    """The chains that start at ``v``, with ``labels`` and ``clamp`` as in ``sample``.

    Raises:
        CannotServe: If the states do not suit.
    """

    def __init__(
        self, machine: Machine, v: Tensor, labels: Tensor | None = None, clamp: Tensor | None = None
    ) -> None:
        model, visible, hidden = machine.model, machine.visible, machine.hidden
        self.machine, self.count = machine, v.shape[0]
        self.given = as_array("the chains", v, (self.count, visible.width))
        x = visible.ordered((self.given + 1) / 2 if visible.off else self.given)
        # To a kernel, a chain's label and its clamped units are just a part of its hidden biases.
        bias, free = machine.hidden_bias, visible.real
        if (labels := model.as_labels(labels, self.count)) is not None:
            shape = hidden.width, model.n_labels
            bias = bias + as_array("label_weight", model.label_weight, shape).T[labels.numpy()]
        if clamp is not None:
            held = visible.ordered(clamp.expand_as(v).float().contiguous().numpy())
            shift = torch.from_numpy(x * held) @ torch.from_numpy(machine.weight).T
            bias, free, x = bias + shift.numpy(), free & ~tables.pack(held)[0], x * (1 - held)
        ones, self.grey, inside = tables.pack(x)
        if not inside:
            raise CannotServe("the chains lie outside the range of the units")
        self.x, self.v, self.bias, self.free = x, ones, as_blocks(bias), free
        self.h = np.zeros((self.count, hidden.blocks), np.uint64)
        self.counted = np.zeros(ones.shape, np.uint64), self.h.copy()

    def share_grey(self) -> float:
        """The share of the starting values that are neither on nor off."""
        words = self.grey[self.grey != 0]
        return np.count_nonzero(np.unpackbits(words.view(np.uint8))) / self.given.size

    def layers(self, first: int, last: int) -> tuple[Layer, Layer]:
        """The hidden and the visible layer of a group, with the hidden sums made."""
        machine, (counted_v, counted_h) = self.machine, self.counted
        side = machine.hidden
        hidden = Layer(
            *(machine.into_hidden, machine.quantum, side.colours, self.bias, side.zeros, side.real),
            *(self.h, counted_v, first, last, new_blocks(side.blocks, last - first)),
        )
        side, bias = machine.visible, machine.visible_bias
        visible = Layer(
            *(machine.into_visible, machine.quantum, side.colours, bias, machine.base, self.free),
            *(self.v, counted_h, first, last, new_blocks(side.blocks, last - first)),
        )
        take_in(hidden, self.v, self.grey, self.x)
        return hidden, visible

    def run(self, advance: Callable[..., None], steps: int, *rest: Any, size: int = 1) -> None:
        """Call ``advance(hidden, visible, *rest, start, stop)`` until all have taken the steps.

        Each run of ``size`` chains stays in one group.
        """

        def begin(group: slice) -> Advance:
            return partial(advance, *self.layers(size * group.start, size * group.stop), *rest)

        run_groups(begin, self.count // size, steps, size * self.machine.seconds, GROUP // size + 1)
