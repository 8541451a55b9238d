"""Glauber dynamics that keeps each chain's fields, and changes them only when a spin flips.

The heat bath flips a spin with probability σ(-2β s x), where x is its field. That is the chance
that s x lies below a logistic threshold, and the thresholds do not depend on the state. So a sweep
draws them all first, 64 at a time, and then needs one comparison for each spin.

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
from rbm_tutor.kernels.lanes import WIDTH, aligned, inlined, kernel, load, store, to_float, view
from rbm_tutor.kernels.philox import draw_key, random_lanes
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models.spins import Pairwise

# The fields gather rounding errors, so they are summed afresh after this many sweeps.
REFRESH = 64
# The fields of the chains that go through a sweep side by side should fit the first-level cache.
CACHE_BYTES = 2**14
# ln(1 + y) for y between 0 and 1, as accurate as float32. The highest power comes first.
LOG_SERIES = tuple(Chebyshev.interpolate(np.log1p, 8, [0, 1]).convert(kind=Polynomial).coef[::-1])


class Chains(NamedTuple):
    """Some chains. Every row of sites is padded to whole blocks."""

    spins: np.ndarray  # (chains, sites)
    fields: np.ndarray  # (chains, sites)
    centres: np.ndarray  # (chains, sites): of the thresholds' distributions
    widths: np.ndarray  # (chains,): their scale, T / 2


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
def add_row(fields: np.ndarray, chain: int, couplings: np.ndarray, i: int, change: float) -> None:
    """Let one chain's fields follow a ``change`` of its spin ``i``."""
    for j in range(0, fields.shape[1], WIDTH):
        store(fields, (chain, j), load(fields, (chain, j)) + load(couplings, (i, j)) * change)


@kernel
def follow_fields(
    group: Chains,
    couplings: np.ndarray,
    field: np.ndarray,
    orders: np.ndarray,
    key: int,
    first_chain: int,
    start: int,
) -> None:
    """Sweep a group of chains in place, once in each order, from sweep number ``start`` on."""
    together = min(len(group.spins), max(4, CACHE_BYTES // field.nbytes))
    flipping = np.empty(together, np.uint32)
    for first in range(0, len(group.spins), together):
        few = slice(first, first + together)
        s, x, centres = group.spins[few], group.fields[few], group.centres[few]
        thresholds, widths = centres.copy(), group.widths[few]
        for sweep in range(len(orders)):
            time = start + sweep
            if time % REFRESH == 0:
                for chain in range(len(s)):
                    for j in range(0, len(field), WIDTH):
                        store(x, (chain, j), load(field, (j,)))
                for i in range(len(couplings)):
                    for chain in range(len(s)):
                        add_row(x, chain, couplings, i, s[chain, i])
            for chain in range(len(s)):
                for j in range(0, len(field) if widths[chain] else 0, WIDTH):
                    random = random_lanes(key, j // WIDTH, first_chain + first + chain, time)
                    noise = logistic(random) * widths[chain]
                    store(thresholds, (chain, j), load(centres, (chain, j)) + noise)
            for k in range(len(couplings)):
                # No processor can guess who flips, so the list is made without a branch.
                i, n = np.uint64(orders[sweep, k]), 0  # unsigned: no test for negative indices
                for chain in range(len(s)):
                    flipping[np.uint64(n)] = chain
                    n += s[chain, i] * x[chain, i] < thresholds[chain, i]
                for m in range(n):
                    who = flipping[m]
                    s[who, i] = -s[who, i]
                    add_row(x, who, couplings, i, s[who, i] + s[who, i])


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
    # At T = 0 the thresholds lie just below zero, so that a rounding error flips no spin.
    centres = spins.new_full(spins.shape, -100 * quenched * torch.finfo(dtype).eps, dtype=dtype)
    if clamp is not None:
        centres.masked_fill_(clamp, -math.inf)
    s = padded(spins, (chains, n), dtype)
    everyone = Chains(
        s,
        aligned(s.shape, s.dtype.type),
        padded(centres, (chains, n), torch.float32),
        (spins.new_full((chains, 1), 0.5, dtype=torch.float32) / beta).float().numpy().ravel(),
    )
    key = 0 if quenched else draw_key(generator)

    def begin(orders: np.ndarray, time: int, group: slice) -> Advance:
        fixed = Chains(*(x[group] for x in everyone)), couplings, field
        return lambda a, b: follow_fields(*fixed, orders[a:b], key, group.start, time + a)

    at_once = 1 if quenched else REFRESH
    for time in range(0, sweeps, at_once):
        before, count = s.copy(), min(at_once, sweeps - time)
        orders = [torch.randperm(n, generator=generator, device="cpu") for _ in range(count)]
        work = partial(begin, torch.stack(orders).numpy(), time)
        run_groups(work, chains, count, n * (3e-9 + 2e-11 * n))
        if quenched and np.array_equal(s, before):
            break  # every chain is at a fixed point
    return torch.from_numpy(s[:, :n].copy()).to(spins.dtype)
