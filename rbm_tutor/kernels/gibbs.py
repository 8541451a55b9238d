"""Block Gibbs sampling of a 0/1 RBM, paying only for the units that flip.

A unit's field is its bias plus the weights from those units of the other layer that are on. The
reference adds them all up afresh at every step, by a matrix product. But in a trained machine about
nine units in ten stay as they were. So each chain keeps its sums, adds the weights of the units
that came on, and subtracts those of the units that went off. Where fewer units are on than have
flipped, it starts again from zero instead.

Floating-point sums kept in this way would gather rounding errors for ever. These are integers, in
multiples of a tiny ``quantum``, so after any number of steps they are exactly what a fresh sum
would be.

Units are handled in blocks of 64, whose states are the bits of one word. All the chains of a group
pass through one block before any goes on to the next, so that its weights stay in the cache.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels import layout
from rbm_tutor.kernels.lanes import (
    WIDTH,
    aligned,
    count_ones,
    inlined,
    kernel,
    load,
    lowest_one,
    store,
    to_float,
    to_word,
    view,
    where,
)
from rbm_tutor.kernels.philox import draw_key, random_lanes
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models import ConditionalRBM, TwoLayerModel


class Layer(NamedTuple):
    """One layer of a group of chains. ``bias`` and ``free`` may have one row for them all."""

    weights: np.ndarray  # (blocks, units of the other layer, 64), in quanta
    bias: np.ndarray  # (chains, blocks, 64)
    free: np.ndarray  # (chains, blocks): a bit for each unit that may come on
    state: np.ndarray  # (chains, blocks): a bit for each unit that is on
    sums: np.ndarray  # (blocks, chains, 64): the fields without the biases, in quanta
    counted: np.ndarray  # the state of the other layer to which `sums` belongs


@inlined
def exp2(x: Any) -> Any:
    """2 to the power x, for x within ±64, as accurate as float32."""
    shifted = x + (1.5 * 2**23)  # so large that no fraction fits: its low bits are x, rounded
    y = (x - (shifted - 1.5 * 2**23)) * math.log(2)
    series = (((((y * (1 / 720) + 1 / 120) * y + 1 / 24) * y + 1 / 6) * y + 1 / 2) * y + 1) * y + 1
    # Adding to a float's exponent multiplies it by a power of two.
    return view(view(series, np.int32) + (view(shifted, np.int32) << 23), np.float32)


@inlined
def draw(field: Any, beta: float, random: Any) -> Any:
    """A word in which each bit is set with probability sigmoid(β · field)."""
    x = field * (beta * -math.log2(math.e))
    x = where(x < -64, -64, x)
    x = where(x < 64, x, 64)
    u = to_float(random >> 1) + 0.5  # uniform between 0 and 2³¹
    return to_word(u * (exp2(x) + 1) <= 2**31)


@inlined
def list_changes(now: np.ndarray, counted: np.ndarray, units: np.ndarray) -> tuple[bool, int, int]:
    """Write into ``units`` whose weights one chain has to add, then whose it has to subtract.

    Returns whether its sums start from zero, and where each of the two lists ends.
    """
    on = flipped = 0
    for block in range(len(now)):
        on += count_ones(now[block])
        flipped += count_ones(now[block] ^ counted[block])
    afresh = on <= flipped
    n = n_added = 0
    for adding in (True, False):
        for block in range(len(now)):
            before = np.uint64(0) if afresh else counted[block]
            word = now[block] & ~before if adding else before & ~now[block]
            while word:
                units[n] = WIDTH * block + lowest_one(word)
                word &= word - np.uint64(1)  # clears that bit
                n += 1
        if adding:
            n_added = n
    for block in range(len(now)):
        counted[block] = now[block]
    return afresh, n_added, n


@kernel
def gibbs_steps(
    hidden: Layer,
    visible: Layer,
    beta: np.ndarray,
    quantum: float,
    key: int,
    first_chain: int,
    start: int,
    stop: int,
) -> None:
    """Take a group of chains from step ``start`` to step ``stop``, in place."""
    most = max(hidden.weights.shape[1], visible.weights.shape[1])
    units, ends = np.empty((len(beta), most), np.uint32), np.empty((len(beta), 3), np.uint32)
    for time in range(2 * start, 2 * stop):
        layer, other = (visible, hidden) if time % 2 else (hidden, visible)
        weights, bias, free, state, sums, counted = layer
        for chain in range(len(state)):
            afresh, n_added, n = list_changes(other.state[chain], counted[chain], units[chain])
            ends[chain, 0], ends[chain, 1], ends[chain, 2] = afresh, n_added, n
        for block in range(len(weights)):
            for chain in range(len(state)):
                afresh, n_added, n = ends[chain, 0], ends[chain, 1], ends[chain, 2]
                total = load(sums, (block, chain, 0))
                if afresh:
                    total = total * 0
                for k in range(n_added):
                    total = total + load(weights, (block, units[chain, k], 0))
                for k in range(n_added, n):
                    total = total - load(weights, (block, units[chain, k], 0))
                store(sums, (block, chain, 0), total)
                own_bias = load(bias, (min(chain, len(bias) - 1), block, 0))
                random = random_lanes(key, block, first_chain + chain, time)
                drawn = draw(to_float(total) * quantum + own_bias, beta[chain], random)
                state[chain, block] = drawn & free[min(chain, len(free) - 1), block]


@torch.no_grad()
def compiled_gibbs(
    model: TwoLayerModel,
    v: Tensor,
    steps: int,
    generator: torch.Generator,
    labels: Tensor | None = None,
    clamp: Tensor | None = None,
    beta: Tensor | float = 1.0,
) -> tuple[Tensor, Tensor]:
    """As ``block_gibbs``, for p ∝ exp(-βE), with one ``beta`` for all chains or one for each.

    Raises:
        CannotServe: If the model or the states do not suit. ``generator`` has then not been moved.
    """
    model = layout.checked(model, v)
    labels, betas = model.as_labels(labels, len(v)), layout.as_betas(beta, len(v))
    into_hidden, into_visible, quantum = layout.integer_weights(model.weight.detach().numpy())
    hidden_free = layout.as_bits(np.ones((1, model.n_hidden), bool))
    visible_free = layout.as_bits(np.ones((1, model.n_visible), bool))
    visible_bias = layout.as_blocks(model.visible_bias)

    # To the kernel, a chain's label and its clamped units are just a part of its hidden biases, and
    # those units are off. So they may be grey.
    if clamp is not None:
        visible_free = visible_free & ~layout.as_bits(clamp.expand_as(v).numpy())
        hidden_bias = layout.as_blocks(model.hidden_field(v * clamp, labels))
    elif isinstance(model, ConditionalRBM):
        hidden_bias = layout.as_blocks(model.hidden_bias + model.label_weight.T[labels])
    else:
        hidden_bias = layout.as_blocks(model.hidden_bias)
    # If any other unit starts grey, the whole layer is treated so, for the first step only.
    given = v.detach().numpy()
    v_bits, nonzero = (layout.as_bits(mask) & visible_free for mask in (given == 1, given != 0))
    first_bias = None
    if (v_bits != nonzero).any():
        first_bias, v_bits = layout.as_blocks(model.hidden_field(v, labels)), np.zeros_like(v_bits)
    h_bits = np.zeros((len(v), len(into_hidden)), np.uint64)
    key = draw_key(generator)

    def begin(group: slice) -> Advance:
        hidden = layer_of(group, into_hidden, hidden_bias, hidden_free, h_bits, v_bits)
        visible = layer_of(group, into_visible, visible_bias, visible_free, v_bits, h_bits)
        shared = visible, betas[group], quantum, key, group.start

        def advance(start: int, stop: int) -> None:
            if start == 0 and first_bias is not None:
                gibbs_steps(hidden._replace(bias=first_bias[group]), *shared, 0, 1)
                start = 1
            gibbs_steps(hidden, *shared, start, stop)

        return advance

    run_groups(begin, len(v), steps, 1e-11 * (into_hidden.size + into_visible.size) + 1e-7)
    drawn, h = layout.as_floats(v_bits, model.n_visible), layout.as_floats(h_bits, model.n_hidden)
    return drawn if clamp is None else torch.where(clamp, v, drawn), h


def layer_of(
    group: slice,
    weights: np.ndarray,
    bias: np.ndarray,
    free: np.ndarray,
    state: np.ndarray,
    other_state: np.ndarray,
) -> Layer:
    """A group's share of a layer. With nothing counted yet, its sums will start from zero."""
    bias, free = (x if len(x) == 1 else x[group] for x in (bias, free))
    sums = aligned((len(weights), group.stop - group.start, WIDTH), np.int32)
    return Layer(weights, bias, free, state[group], sums, np.zeros_like(other_state[group]))


block_gibbs = compiled_gibbs
