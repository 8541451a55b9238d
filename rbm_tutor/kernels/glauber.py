"""Glauber dynamics that keeps each chain's fields, and changes them only when a spin flips.

The heat bath sets a spin to +1 with probability σ(2βx), where x is its field. That is the chance
that x exceeds logistic noise. The chains share their order, so a block of 64 visits a site
together: one comparison gives all their new spins, as the bits of a word. Then each chain that has
flipped adds a row of J to its fields.

The orders of the sweeps come from torch, as in the reference. At T = 0 nothing else is random, so
both paths take the same steps.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.polynomial import Chebyshev, Polynomial
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import (
    WIDTH,
    aligned,
    inlined,
    kernel,
    load,
    lowest_one,
    store,
    to_float,
    to_word,
    view,
)
from rbm_tutor.kernels.philox import draw_key, random_lanes
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models.spins import Pairwise

# The fields gather rounding errors, so they are summed afresh after this many sweeps.
REFRESH = 64
# ln(1 + y) for y between 0 and 1, as accurate as float32. The highest power comes first.
LOG_SERIES = tuple(Chebyshev.interpolate(np.log1p, 8, [0, 1]).convert(kind=Polynomial).coef[::-1])


class Blocks(NamedTuple):
    """Chains in blocks of 64. In a word, each chain of the block has a bit."""

    up: np.ndarray  # (blocks, N): words of the spins that are +1
    free: np.ndarray  # (blocks, N): words of the spins that may flip
    fields: np.ndarray  # (blocks, 64, N and padding)
    scale: np.ndarray  # (blocks, 64): of the noise, T / 2
    members: np.ndarray  # (blocks,): how many of the 64 exist


@inlined
def log(x: Any) -> Any:
    """ln(x / 2³⁰), for positive x = 2ᵉ (1 + y). A float32 is 8 bits of e + 127 and 23 of y."""
    bits = view(x, np.int32)
    y = to_float(bits & (2**23 - 1)) * 2.0**-23
    series = y * 0
    for coefficient in LOG_SERIES:
        series = series * y + coefficient
    return series + to_float((bits >> 23) - (127 + 30)) * math.log(2)


@inlined
def logistic(random: Any) -> Any:
    """ln(u / (1 - u)), for the uniform u that 32 random bits stand for."""
    return log(to_float(random >> 1) + 0.5) - log(to_float((random ^ -1) >> 1) + 0.5)


@inlined
def add_row(x: np.ndarray, chain: int, couplings: np.ndarray, i: Any, word: Any, size: int) -> None:
    """Add ``size`` J_i to a chain's fields ``x`` if its bit of ``word`` is set; else subtract."""
    change = size * (2 * np.int64(word >> np.uint64(chain) & np.uint64(1)) - 1)
    for j in range(0, couplings.shape[1], WIDTH):
        store(x, (chain, j), load(x, (chain, j)) + load(couplings, (i, j)) * change)


@kernel
def sweep_blocks(
    blocks: Blocks,
    couplings: np.ndarray,
    field: np.ndarray,
    margin: float,
    orders: np.ndarray,
    key: int,
    first_block: int,
    start: int,
) -> None:
    """Sweep in place, once in each order, from sweep number ``start`` on.

    Only at T = 0 is there a ``margin``, within which a field counts as zero and flips no spin.
    """
    column = np.zeros(WIDTH, np.float32)
    for block, count in enumerate(blocks.members):
        up, free, x = blocks.up[block], blocks.free[block], blocks.fields[block]
        for sweep, order in enumerate(orders):
            if (start + sweep) % REFRESH == 0:
                for chain in range(count):
                    for j in range(0, len(field), WIDTH):
                        store(x, (chain, j), load(field, (j,)))
                for i in range(len(up)):
                    for chain in range(count):
                        add_row(x, chain, couplings, i, up[i], 1)
            for i in order.view(np.uint64):  # unsigned: no test for negative indices
                for chain in range(count):
                    column[chain] = x[chain, i]
                pull = load(column, (0,))
                if not margin:
                    random = random_lanes(key, i, first_block + block, start + sweep)
                    pull = pull - logistic(random) * load(blocks.scale, (block, 0))
                falls, rises = to_word(pull < -margin), to_word(pull * -1 < -margin)
                flips = (falls & up[i] | rises & ~up[i]) & free[i]
                up[i] ^= flips
                while flips:
                    add_row(x, lowest_one(flips), couplings, i, up[i], 2)
                    flips &= flips - np.uint64(1)  # clears that bit


def as_words(mask: np.ndarray) -> np.ndarray:
    """Booleans ``(chains, N)`` as words ``(blocks, N)``."""
    rows = np.zeros((mask.shape[1], len(mask) + -len(mask) % WIDTH), bool)
    rows[:, : len(mask)] = mask.T
    return np.packbits(rows, axis=1, bitorder="little").view(np.uint64).T.copy()


def padded(x: Tensor, shape: tuple[int, ...], dtype: torch.dtype) -> np.ndarray:
    """A copy of ``x``, which has that ``shape``, with zeros after each row up to a whole block."""
    if x.shape != shape:
        raise CannotServe(f"a tensor has shape {tuple(x.shape)}, where {shape} is needed")
    given, n = x.detach().to(dtype).numpy(), shape[-1]
    copy = aligned((*shape[:-1], n + -n % WIDTH), given.dtype.type)
    copy[..., :n], copy[..., n:] = given, 0
    return copy


def glauber_sweeps(
    model: Pairwise,
    spins: Tensor,
    beta: float | Tensor,
    sweeps: int,
    generator: torch.Generator,
    clamp: Tensor | None = None,
) -> Tensor:
    """The states after ``sweeps`` sweeps of ``spins``, ``(chains, N)``.

    ``beta`` is a number, which may be infinite, or ``(chains, 1)``. Spins stay where ``clamp`` is.
    """
    (chains, n), dtype = spins.shape, torch.promote_types(spins.dtype, torch.float32)
    couplings, field = padded(model.couplings, (n, n), dtype), padded(model.field, (n,), dtype)
    quenched = isinstance(beta, float) and beta == math.inf
    margin = 100 * quenched * torch.finfo(dtype).eps
    up = as_words((spins > 0).numpy())
    held = np.broadcast_to(False if clamp is None else clamp.numpy(), (chains, n))
    scale = torch.full((chains, 1), 0.5, dtype=torch.float64, device="cpu") / beta
    blocks = Blocks(
        up,
        as_words(~held),
        # Rows a power of two apart would compete for the same few places in the cache.
        aligned((len(up), WIDTH, len(field) + 16), field.dtype.type),
        padded(scale[:, 0], (chains,), torch.float32).reshape(-1, WIDTH),
        np.minimum(chains - WIDTH * np.arange(len(up)), WIDTH),
    )
    key = 0 if quenched else draw_key(generator)

    def begin(orders: np.ndarray, time: int, group: slice) -> Advance:
        fixed = Blocks(*(x[group] for x in blocks)), couplings, field, margin
        return lambda a, b: sweep_blocks(*fixed, orders[a:b], key, group.start, time + a)

    at_once, seconds = 1 if quenched else REFRESH, n * (1e-7 + 2e-11 * n * min(chains, WIDTH))
    for time in range(0, sweeps, at_once):
        before, count = up.copy(), min(at_once, sweeps - time)
        orders = [torch.randperm(n, generator=generator, device="cpu") for _ in range(count)]
        run_groups(partial(begin, torch.stack(orders).numpy(), time), len(up), count, seconds)
        if quenched and np.array_equal(up, before):
            break  # every chain is at a fixed point
    bits = np.unpackbits(up.T.copy().view(np.uint8), axis=1, count=chains, bitorder="little")
    return 2 * torch.from_numpy(bits.T.copy()).to(spins.dtype) - 1
