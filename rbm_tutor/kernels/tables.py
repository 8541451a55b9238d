"""From arrays of floats to the bits and blocks of integers that ``layers.py`` reads, and back."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from rbm_tutor.kernels.lanes import (
    WIDTH,
    filled,
    inlined,
    kernel,
    load,
    store,
    sum_of,
    to_integer,
    to_mask,
    to_word,
    transpose_eight,
    view,
    where,
)


@register_jitable
def n_blocks(units: int) -> int:
    """How many blocks hold that many units."""
    return (units + WIDTH - 1) // WIDTH


@inlined
def load_block(x: np.ndarray, row: int, block: int, spare: np.ndarray) -> Any:
    """A block of a row of ``x``. A short last block is filled up from ``spare``, ``(64,)``."""
    left = x.shape[1] - WIDTH * block
    if left >= WIDTH:
        return load(x, (row, WIDTH * block))
    for lane in range(left):
        spare[lane] = x[row, np.uint64(WIDTH * block + lane)]
    return load(spare, (0,))


@kernel
def new_blocks(blocks: int, rows: int) -> np.ndarray:
    """Room for int32 ``(blocks, rows, 64)``, from the start of a cache line."""
    raw = np.empty(blocks * rows * WIDTH + 16, np.int32)
    skip = (-np.int64(raw.ctypes.data) & 63) // 4
    return raw[skip : skip + blocks * rows * WIDTH].reshape(blocks, rows, WIDTH)


@kernel
def as_blocks(x: np.ndarray) -> tuple[np.ndarray, bool]:
    """``(rows, units)`` as ``(rows, blocks, 64)``, padded with zeros; and whether it is finite."""
    blocks = np.empty((len(x), n_blocks(x.shape[1]), WIDTH), np.float32)
    zeros, finite = np.zeros(WIDTH, np.float32), ~np.uint64(0)
    for row in range(len(x)):
        for block in range(blocks.shape[1]):
            values = load_block(x, row, block, zeros)
            store(blocks, (row, block, 0), values)
            finite &= to_word(values - values == 0)
    return blocks, not ~finite


@kernel
def transpose(source: np.ndarray, target: np.ndarray) -> None:
    """``target[:] = source.T``, for 32-bit numbers in rows without gaps."""
    rows, columns = source.shape
    for j in range(0, columns - 7, 8):
        for i in range(0, rows - 7, 8):
            transpose_eight(source, target, i, j)
    for i in range(rows):
        for j in range(columns - columns % 8 if i < rows - rows % 8 else 0, columns):
            target[j, i] = source[i, j]


@kernel
def pack(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Words ``(rows, blocks)`` for x = 1 and for 0 < x < 1; and whether x lies between 0 and 1."""
    ones = np.empty((len(x), n_blocks(x.shape[1])), np.uint64)
    grey = np.empty_like(ones)
    zeros, inside = np.zeros(WIDTH, np.float32), ~np.uint64(0)
    for row in range(len(x)):
        for block in range(ones.shape[1]):
            values = load_block(x, row, block, zeros)
            ones[row, block] = to_word(values == 1)
            grey[row, block] = between = ~(ones[row, block] | to_word(values == 0))
            if between:
                inside &= to_word(values <= 1) & ~to_word(values < 0)
    return ones, grey, not ~inside


@kernel
def unpack(words: np.ndarray, units: int, off: np.float32) -> np.ndarray:
    """Bits as float32 ``(rows, units)``: 1 where they are set and ``off`` elsewhere."""
    # A short block spills into the next row, which is written later, or into the spare end.
    flat = np.empty(len(words) * units + WIDTH, np.float32)
    for row in range(len(words)):
        for block in range(words.shape[1]):
            values = where(to_mask(words[row, block]), np.float32(1), off)
            store(flat, (row * units + WIDTH * block,), values)
    return flat[:-WIDTH].reshape(len(words), units)


@kernel
def round_weights(weight: np.ndarray, quantum: float) -> tuple[np.ndarray, np.ndarray, float]:
    """W in quanta, into the hidden blocks and into the visible; and its reach.

    The reach is the largest sum of |weights| into one unit. The tables are of use only if that
    fits 32 bits. Lanes beyond a layer's last unit hold zeros.
    """
    n_hidden, n_visible = weight.shape
    into_hidden = new_blocks(n_blocks(n_hidden), n_visible)
    into_visible = new_blocks(n_blocks(n_visible), n_hidden)
    zeros, columns = np.zeros(WIDTH, np.float32), np.zeros((len(into_visible), WIDTH), np.float32)
    reach = 0.0
    for other in range(len(into_hidden)):  # 64 rows at a time, which stay in the cache
        rows = slice(WIDTH * other, min(WIDTH * (other + 1), n_hidden))
        for mu in range(rows.start, rows.stop):
            row = filled(0)
            for block in range(len(into_visible)):
                w = load_block(weight, mu, block, zeros)
                store(into_visible, (block, mu, 0), to_integer(w * (1 / quantum)))
                size = view(view(w, np.int32) & 2**31 - 1, np.float32)  # clears the sign
                store(columns, (block, 0), load(columns, (block, 0)) + size)
                row = row + size
            total = sum_of(row)
            reach = max(reach, np.inf if np.isnan(total) else total)
        if rows.stop % WIDTH:
            for i in range(n_visible):
                store(into_hidden, (other, i, 0), to_integer(filled(0)))
        for block in range(len(into_visible)):
            target = into_hidden[other, WIDTH * block : WIDTH * (block + 1)]
            transpose(into_visible[block, rows, : len(target)], target)
    for total in columns.flat:
        reach = max(reach, float(total))
    return into_hidden, into_visible, reach
