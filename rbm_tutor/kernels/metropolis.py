"""Metropolis sweeps of the Ising model, 64 sites at a time and with no exponential.

The cost of a flip depends only on the spin and on how many of its 2·dim bonds are satisfied, so the
chances of a flip fit in a small table. They fall as that number rises. A site's random number
therefore sets a *limit*: the spin flips if fewer of its bonds than that are satisfied. A sweep
first draws every site's limit, and then goes through the colours in the reference's order.

Random bits are the largest expense, so a site draws only 16. Once in 65,536 comparisons they equal
the first 16 bits of the chance, and only then are 32 more drawn to settle it.

The spins are bytes, 1 for up and 0 for down. Away from an edge, the neighbours of 64 consecutive
sites are 64 consecutive bytes too.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import (
    WIDTH,
    aligned,
    count_ones,
    inlined,
    kernel,
    load,
    store,
    to_word,
    view,
    where,
)
from rbm_tutor.kernels.lattice import FIRST, LAST, Lattice, as_bytes, lattice_of
from rbm_tutor.kernels.philox import draw_key, random_lanes
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models import Ising

TIE_BREAKS = 2**27  # a block of random numbers beyond those of any lattice


class Rule(NamedTuple):
    """The chances of a flip, with one level for each run of equal ones."""

    high: np.ndarray  # (levels, 2): the first 16 bits of the chance, for a spin down and up
    low: np.ndarray  # (levels, 2): the next 32
    span: np.ndarray  # (levels,): how many counts of satisfied bonds have that chance
    aligning: bool  # whether a bond is satisfied by equal spins


@lru_cache(maxsize=256)
def rule_of(dim: int, coupling: float, field: float, beta: float, offered: float) -> Rule:
    """The table of ``offered`` · min(1, exp(-β ΔE))."""
    satisfied = np.arange(2 * dim + 1)[:, None]
    with np.errstate(all="ignore"):
        cost = 2 * (abs(coupling) * (2 * satisfied - 2 * dim) + field * np.array([-1, 1]))
        chance = offered * np.exp(-beta * cost).clip(max=1)
    if np.isnan(chance).any():
        raise CannotServe("β ΔE is not a number")
    bits = (chance * 2**48).clip(0, 2**48 - 1).astype(np.int64)
    levels, span = np.unique(bits, axis=0, return_counts=True)
    return Rule((levels >> 32).astype(np.uint16), levels.astype(np.uint32), span, coupling >= 0)


@inlined
def draw_limits(
    row: np.ndarray,
    now: int,
    rule: Rule,
    coins: np.ndarray,
    limits: np.ndarray,
    key: int,
    chain: int,
    time: int,
) -> None:
    """Fill ``limits`` for the spins that begin at ``row[now]``."""
    high, low, span, _ = rule
    for block in range(len(coins) // (2 * WIDTH)):
        store(coins, (2 * WIDTH * block,), view(random_lanes(key, block, chain, time), np.uint16))
    for i in range(0, len(limits), WIDTH):
        spin, coin = load(row, (now + i,)), load(coins, (i,))
        limit, ties = spin * 0, np.uint64(0)
        for level in range(len(span)):
            chance = where(spin == 0, high[level, 0], high[level, 1])
            limit = where(coin < chance, limit + span[level], limit)
            ties |= to_word(coin == chance)
        if ties:
            more = random_lanes(key, TIE_BREAKS + i // WIDTH, chain, time)
            for level in range(len(span)):
                tied = coin == where(spin == 0, high[level, 0], high[level, 1])
                won = more < where(spin == 0, low[level, 0], low[level, 1])
                limit = where(tied & won, limit + span[level], limit)
        store(limits, (i,), limit)


@inlined
def neighbours_up(row: np.ndarray, now: int, i: int, lattice: Lattice) -> Any:
    """For each of the 64 sites from number ``i`` on, how many of its neighbours are up."""
    at = now + i
    count = load(row, (at,)) * 0
    for axis, stride in enumerate(lattice.strides):
        edge, across = load(lattice.edge, (axis, i)), (lattice.size - 1) * stride
        count = count + where(edge == FIRST, load(row, (at + across,)), load(row, (at - stride,)))
        count = count + where(edge == LAST, load(row, (at - across,)), load(row, (at + stride,)))
    return count


@inlined
def measure(row: np.ndarray, now: int, lattice: Lattice) -> tuple[int, int]:
    """The number of spins that are up, and of bonds between unlike spins."""
    up = unlike = 0
    for i in range(0, len(lattice.colour), WIDTH):
        spin, count = load(row, (now + i,)), neighbours_up(row, now, i, lattice)
        real = ~to_word(load(lattice.colour, (i,)) < 0)
        down = to_word(spin == 0) & real
        up += count_ones(real & ~down)
        for k in range(2 * len(lattice.strides)):  # each such bond has one end that is down
            unlike += count_ones(down & ~to_word(count <= k))
    return up, unlike


@kernel
def sweep_lattices(
    spins: np.ndarray,
    row: np.ndarray,
    lattice: Lattice,
    rule: Rule,
    key: int,
    first_chain: int,
    start: int,
    stop: int,
    thin: int,
    totals: np.ndarray,
    states: np.ndarray,
) -> None:
    """Take ``spins``, ``(chains, N)``, from sweep ``start`` to sweep ``stop``, in place.

    After every ``thin`` sweeps, Σ s_i and Σ s_i s_j go into ``totals``, ``(samples, chains, 2)``,
    and the spins into ``states``, ``(samples, chains, N)``, unless those have no rows.
    """
    n, padded, dim = spins.shape[1], len(lattice.colour), len(lattice.strides)
    limits = np.empty(padded, np.int8)
    coins = np.empty(padded + padded % (2 * WIDTH), np.uint16)
    # `row` has room for four lattices. Each colour's turn reads one of the middle two and writes
    # the other. The outer two keep the reads that `where` throws away inside the array.
    now, then = padded, 2 * padded
    for member in range(len(spins)):
        chain = first_chain + member
        for i in range(n):
            row[np.uint64(now + i)] = spins[member, i] > 0  # unsigned: no test for negative indices
        for time in range(start, stop):
            draw_limits(row, now, rule, coins, limits, key, chain, time)
            for turn in range(2 + lattice.size % 2):
                for i in range(0, padded, WIDTH):
                    spin, up = load(row, (now + i,)), neighbours_up(row, now, i, lattice)
                    satisfied = where(spin == np.int8(rule.aligning), up, up * -1 + 2 * dim)
                    flip = (satisfied < load(limits, (i,))) & (load(lattice.colour, (i,)) == turn)
                    store(row, (then + i,), where(flip, spin ^ 1, spin))
                now, then = then, now
            if len(totals) and (time + 1) % thin == 0:
                n_up, unlike = measure(row, now, lattice)
                totals[time // thin, chain, 0] = 2 * n_up - n
                totals[time // thin, chain, 1] = dim * n - 2 * unlike
                for i in range(n if len(states) else 0):
                    states[time // thin, chain, i] = 2 * row[np.uint64(now + i)] - 1
        for i in range(n):
            spins[member, i] = 2 * row[np.uint64(now + i)] - 1


def run_lattices(
    model: Ising,
    spins: Tensor,
    beta: float,
    sweeps: int,
    generator: torch.Generator,
    offered: float,
    thin: int | None = None,
    keep_states: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Make that many sweeps, with a measurement after every ``thin``, if it is given.

    Returns:
        The ``spins``, ``totals`` and ``states`` of :func:`sweep_lattices`.
    """
    flat, lattice = as_bytes(model, spins), lattice_of(model.size, model.dim)
    rule = rule_of(model.dim, model.coupling, model.field, beta, offered)
    samples = sweeps // thin if thin else 0
    totals = np.empty((samples, len(flat), 2))
    states = np.empty((samples if keep_states else 0, *flat.shape), np.float32)
    key = draw_key(generator)

    def begin(group: slice) -> Advance:
        row = aligned((4 * len(lattice.colour),), np.int8)
        fixed = flat[group], row, lattice, rule, key, group.start
        return lambda start, stop: sweep_lattices(*fixed, start, stop, thin or 1, totals, states)

    run_groups(begin, len(flat), sweeps, 5e-10 * len(lattice.colour) + 5e-8)
    return torch.from_numpy(flat), torch.from_numpy(totals), torch.from_numpy(states)


def metropolis_sweeps(
    model: Ising,
    spins: Tensor,
    beta: float,
    sweeps: int,
    generator: torch.Generator,
    offered: float,
) -> Tensor:
    """The states after ``sweeps`` sweeps, in which a share ``offered`` of the flips is offered."""
    last, _, _ = run_lattices(model, spins, beta, sweeps, generator, offered)
    return last.view(spins.shape).to(spins.dtype)
