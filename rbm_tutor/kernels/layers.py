"""The half steps from which every RBM kernel is built. They pay only for the units that flip.

A unit's field is its bias plus the weights from those units of the other layer that are on. The
reference adds them all up afresh at every step, by a matrix product. But in a trained machine about
nine units in ten stay as they were. So each chain keeps its sums, adds the weights of the units
that came on, and subtracts those of the units that went off. Where fewer units are on than have
flipped, it starts again from zero instead.

Floating-point sums kept in this way would gather rounding errors for ever. These are integers, in
multiples of a tiny ``quantum``, so after any number of steps they are exactly what a fresh sum
would be. Reading the weights takes most of the time. With 16 bits that would be faster, but they
are too coarse to leave the distribution as it is.

Units are handled in blocks of 64, whose states are the bits of one word. All the chains of a group
pass through one block before any goes on to the next, so that its weights stay in the cache.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rbm_tutor.kernels.lanes import (
    WIDTH,
    count_ones,
    filled,
    inlined,
    kernel,
    load,
    lowest_one,
    product_of,
    store,
    sum_of,
    to_float,
    to_integer,
    to_mask,
    to_word,
    view,
    where,
)
from rbm_tutor.kernels.philox import random_lanes

ONE = np.uint64(1)


class Layer(NamedTuple):
    """One layer of the group of chains from ``first`` to ``last - 1``.

    At inverse temperature β, a unit's field is β · (quantum · sums + bias) + base. ``bias`` and
    ``free`` may have one row for all the chains.
    """

    weights: np.ndarray  # (blocks, units of the other layer, 64), in quanta
    quantum: float
    colours: int  # 1 for 0/1 units; otherwise so many blocks in a row are the colours of 64 sites
    bias: np.ndarray  # (chains, blocks, 64)
    base: np.ndarray  # (1, blocks, 64)
    free: np.ndarray  # (chains, blocks): a bit for each unit that may come on
    state: np.ndarray  # (chains, blocks): a bit for each unit that is on
    counted: np.ndarray  # the state of the other layer to which `sums` belongs; zero for none
    first: int
    last: int
    sums: np.ndarray  # (blocks, last - first, 64)


@inlined
def exp(x: Any) -> Any:
    """e to the power x, kept between 2⁻⁶⁴ and 2⁶⁴."""
    x = x * math.log2(math.e)
    x = where(x < -64, -64, x)
    return exp2(where(x < 64, x, 64))


@inlined
def exp2(x: Any) -> Any:
    """2 to the power x, for x within ±64, as accurate as float32."""
    shifted = x + (1.5 * 2**23)  # so large that no fraction fits: its low bits are x, rounded
    y = (x - (shifted - 1.5 * 2**23)) * math.log(2)
    series = (((((y * (1 / 720) + 1 / 120) * y + 1 / 24) * y + 1 / 6) * y + 1 / 2) * y + 1) * y + 1
    # Adding to a float's exponent multiplies it by a power of two.
    return view(view(series, np.int32) + (view(shifted, np.int32) << 23), np.float32)


@inlined
def uniform(key: int, block: int, chain: int, time: int) -> Any:
    """64 numbers between 0 and 1."""
    return to_float(random_lanes(key, block, chain, time) >> 1) * 2.0**-31 + 2.0**-32


@inlined
def field(layer: Layer, block: int, chain: int) -> Any:
    """The part of a block's fields that β multiplies."""
    bias = load(layer.bias, (min(chain, len(layer.bias) - 1), block, 0))
    return to_float(load(layer.sums, (block, chain - layer.first, 0))) * layer.quantum + bias


@inlined
def list_units(word: Any, block: int, units: np.ndarray, n: int) -> int:
    """Write the numbers of a block's set bits into ``units`` from ``n`` on. Returns their end."""
    while word:
        units[np.uint64(n)] = WIDTH * block + lowest_one(word)
        word &= word - ONE  # clears that bit
        n += 1
    return n


@kernel
def add_up(layer: Layer, other: np.ndarray) -> None:
    """Bring the sums up to date with ``other``, the other layer's state."""
    weights, sums, counted = layer.weights, layer.sums, layer.counted
    first, last, words, work = layer.first, layer.last, other.shape[1], 0
    # For each chain: which bits of its sums it keeps, and where its lists to add and subtract end.
    plan = np.empty((last - first, 3), np.uint64)
    for chain in range(first, last):
        on = flipped = 0
        for word in range(words):
            on += count_ones(other[chain, word])
            flipped += count_ones(other[chain, word] ^ counted[chain, word])
        plan[chain - first, 0] = 0 if on <= flipped else 2**32 - 1
        for word in range(words if on <= flipped else 0):
            counted[chain, word] = 0
        work += min(on, flipped)
    # Long lists are cut up, so that the weights in use fit the fastest cache: 128 units take 32 kB.
    span = 2 if work > max(6 * (last - first), 200) * words else words
    units = np.empty(work, np.uint32)
    for begin in range(0, words, span):
        n = 0
        for chain in range(first, last):
            for word in range(begin, min(begin + span, words)):
                n = list_units(other[chain, word] & ~counted[chain, word], word, units, n)
            plan[chain - first, 1] = n
            for word in range(begin, min(begin + span, words)):
                n = list_units(counted[chain, word] & ~other[chain, word], word, units, n)
                counted[chain, word] = other[chain, word]
            plan[chain - first, 2] = n
        for block in range(len(weights)):
            done = np.uint64(0)
            for member in range(last - first):
                total = load(sums, (block, member, 0))
                if begin == 0:
                    total = total & plan[member, 0]
                for k in range(done, plan[member, 1]):
                    total = total + load(weights, (block, units[k], 0))
                done = plan[member, 2]
                for k in range(plan[member, 1], done):
                    total = total - load(weights, (block, units[k], 0))
                store(sums, (block, member, 0), total)


@kernel
def take_in(hidden: Layer, ones: np.ndarray, grey: np.ndarray, x: np.ndarray) -> None:
    """The first sums, from rows ``x`` and the bits that ``tables.pack`` has made of them."""
    add_up(hidden, ones)
    units = np.empty(x.shape[1], np.uint32)
    for chain in range(hidden.first, hidden.last):
        n = 0
        for block in range(grey.shape[1]):
            n = list_units(grey[chain, block], block, units, n)
        if n == 0:
            continue
        for block in range(grey.shape[1]):
            hidden.counted[chain, block] = 0  # these sums belong to no state of bits
        for block in range(len(hidden.weights)):
            total = load(hidden.sums, (block, chain - hidden.first, 0))
            for k in range(n):
                weights = to_float(load(hidden.weights, (block, units[k], 0)))
                total = total + to_integer(weights * x[chain, units[k]])
            store(hidden.sums, (block, chain - hidden.first, 0), total)


@kernel
def redraw(layer: Layer, beta: np.ndarray, key: int, time: int) -> None:
    """Draw the states from the sums, each chain at its own β."""
    state, free, q, first, last = layer.state, layer.free, layer.colours, layer.first, layer.last
    if q == 1:
        for block in range(state.shape[1]):
            for chain in range(first, last):
                x = field(layer, block, chain) * -beta[chain] - load(layer.base, (0, block, 0))
                on = to_word(uniform(key, block, chain, time) * (exp(x) + 1) <= 1)
                state[chain, block] = on & free[min(chain, len(free) - 1), block]
        return
    work = np.empty((q, WIDTH), np.float32)
    for block in range(0, state.shape[1], q):
        for chain in range(first, last):
            total, top = filled(0), filled(-np.inf)
            for a in range(q):
                x = field(layer, block + a, chain) * beta[chain]
                x = x + load(layer.base, (0, block + a, 0))
                top = where(top < x, x, top)
                store(work, (a, 0), x)
            for a in range(q):
                total = total + exp(load(work, (a, 0)) - top)
                store(work, (a, 0), total)
            # A site takes the first colour at which the running total reaches its number.
            number, taken = uniform(key, block, chain, time) * total, np.uint64(0)
            for a in range(q):
                on = to_word(number <= load(work, (a, 0))) & ~taken
                state[chain, block + a] = on & free[min(chain, len(free) - 1), block + a]
                taken |= on


@kernel
def gibbs_step(hidden: Layer, visible: Layer, beta: np.ndarray, key: int, step: int) -> None:
    """Draw h and then v. The hidden sums are up to date before and after."""
    redraw(hidden, beta, key, 2 * step)
    add_up(visible, hidden.state)
    redraw(visible, beta, key, 2 * step + 1)
    add_up(hidden, visible.state)


@kernel
def log_ratio(hidden: Layer, visible: Layer, chain: int, here: float, there: float) -> float:
    """log p(v) at β = ``there`` less that at ``here``, both at least 0, with h summed out.

    As log(1 + exp(βx)) = β max(x, 0) + log(1 + exp(-β|x|)), one logarithm serves 64 units.
    """
    linear = curved = 0.0
    for block in range(visible.state.shape[1]):
        bias = load(visible.bias, (0, block, 0))
        linear += sum_of(where(to_mask(visible.state[chain, block]), bias, 0))
    for block in range(len(hidden.sums)):
        x = field(hidden, block, chain)
        linear += sum_of(where(x < 0, 0, x))
        x = where(x < 0, x, x * -1)
        above, below = product_of(exp(x * there) + 1), product_of(exp(x * here) + 1)
        curved += math.log(np.float64(above) / below)
    return (there - here) * linear + curved
