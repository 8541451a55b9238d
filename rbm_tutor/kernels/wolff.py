"""Wolff's moves, paying only for the sites of the cluster.

The reference tosses a coin for every bond of the lattice, and then finds the cluster. Here the
cluster grows from a queue, and a bond's coin is tossed when the growth reaches it. No cluster is
given up. The coins are tossed 64 at a time, into the bits of one word.
"""

import math

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.lanes import WIDTH, inlined, kernel, store, to_word
from rbm_tutor.kernels.lattice import FIRST, LAST, Lattice, as_bytes, lattice_of
from rbm_tutor.kernels.philox import draw_key, random_lanes
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models import Ising


@inlined
def grow_cluster(
    s: np.ndarray,
    queue: np.ndarray,
    lattice: Lattice,
    sign: int,
    chance: int,
    key: int,
    chain: int,
    time: int,
) -> int:
    """List in ``queue`` the sites tied to ``queue[0]``, and return their number.

    Their spins are left doubled, which keeps a site from joining twice.
    """
    s[queue[0]] *= 2
    done, size, block, coins, n_coins = 0, 1, 0, np.uint64(0), 0
    while done < size:
        if n_coins < 2 * len(lattice.strides):
            block += 1
            coins, n_coins = to_word(random_lanes(key, block, chain, time) < chance), WIDTH
        site = queue[np.uint64(done)]  # unsigned: no test for negative indices
        satisfied = sign * (s[site] >> 1)
        for axis, stride in enumerate(lattice.strides):
            edge, across = lattice.edge[axis, site], (lattice.size - 1) * stride
            for step in (across if edge == FIRST else -stride, -across if edge == LAST else stride):
                # No processor can guess a coin, so there is no branch: every neighbour is written
                # after the queue's end, and the end moves on if it has joined.
                other = np.uint64(site + step)
                joins = np.int64(s[other] == satisfied) & np.int64(coins)
                s[other] <<= joins
                queue[np.uint64(size)] = other
                size += int(joins)
                coins >>= np.uint64(1)
        done, n_coins = done + 1, n_coins - 2 * len(lattice.strides)
    return size


@kernel
def flip_clusters(
    spins: np.ndarray,
    lattice: Lattice,
    sign: int,
    chance: int,
    beta_field: float,
    key: int,
    first_chain: int,
    start: int,
    stop: int,
) -> None:
    """Take ``spins``, ``(chains, N)``, from move ``start`` to move ``stop``, in place.

    ``sign`` is that of J, and a satisfied bond is tied with probability ``chance`` / 2³².
    """
    n = spins.shape[1]
    queue, random = np.empty(n + 1, np.uint32), np.empty(WIDTH, np.uint32)
    for member in range(len(spins)):
        s, chain = spins[member], first_chain + member
        for time in range(start, stop):
            store(random, (0,), random_lanes(key, 0, chain, time))
            queue[0] = random.view(np.uint64)[0] % np.uint64(n)
            cluster = queue[: grow_cluster(s, queue, lattice, sign, chance, key, chain, time)]
            doubled = 0
            for site in cluster:
                doubled += s[site]
                s[site] = -(s[site] >> 1)
            if (random[2] + 0.5) / 2**32 >= math.exp(-beta_field * doubled):  # the field refuses
                for site in cluster:
                    s[site] = -s[site]


def cluster_moves(
    model: Ising, spins: Tensor, beta: float, sweeps: int, generator: torch.Generator
) -> Tensor:
    """The states after ``sweeps`` cluster moves of each chain."""
    flat, lattice = as_bytes(model, spins), lattice_of(model.size, model.dim)
    p_tie = -math.expm1(-2 * beta * abs(model.coupling)) if model.coupling else 0
    rule = int(np.sign(model.coupling)), min(round(p_tie * 2**32), 2**32 - 1), beta * model.field
    key = draw_key(generator)

    def begin(group: slice) -> Advance:
        fixed = flat[group], lattice, *rule, key, group.start
        return lambda start, stop: flip_clusters(*fixed, start, stop)

    run_groups(begin, len(flat), sweeps, 2e-9 * model.dim * model.n_spins + 1e-7)
    return torch.from_numpy(flat).view(spins.shape).to(spins.dtype)
