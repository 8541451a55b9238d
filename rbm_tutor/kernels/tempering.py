"""Parallel tempering: the twin of ``sampling/tempering.py``.

Two replicas exchange their temperatures, not their states, so that each keeps its fields. The
replicas of a chain lie side by side, and one thread takes them all.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import WIDTH, kernel, store
from rbm_tutor.kernels.layers import Layer, gibbs_step, log_ratio, uniform
from rbm_tutor.kernels.layout import Chains
from rbm_tutor.kernels.paths import laid_out
from rbm_tutor.kernels.philox import draw_key

SWAPS = 2**27  # a block of random numbers beyond those of any layer


class Ladders(NamedTuple):
    """Who is where. Replica ``chain * rungs + rung`` starts on that rung of that chain."""

    replica: np.ndarray  # (chains, rungs): the one that is on each rung
    swaps: np.ndarray  # (chains, rungs - 1): how many were accepted
    beta: np.ndarray  # (replicas,)
    was_hottest: np.ndarray  # (replicas,)


@kernel
def exchange_steps(
    hidden: Layer,
    visible: Layer,
    ladders: Ladders,
    key: int,
    start: int,
    stop: int,
) -> None:
    """Take a group of whole ladders from step ``start`` to step ``stop``."""
    replica, swaps, beta, was_hottest = ladders
    rungs, numbers = replica.shape[1], np.empty(WIDTH, np.float32)
    for step in range(start, stop):
        gibbs_step(hidden, visible, beta, key, step)
        for chain in range(hidden.first // rungs, hidden.last // rungs):
            for pair, rung in enumerate(range(step % 2, rungs - 1, 2)):
                if pair % WIDTH == 0:
                    store(numbers, (0,), uniform(key, SWAPS + pair // WIDTH, chain, step))
                hot, cold = replica[chain, rung], replica[chain, rung + 1]
                gain = log_ratio(hidden, visible, hot, beta[hot], beta[cold])
                gain += log_ratio(hidden, visible, cold, beta[cold], beta[hot])
                if math.log(numbers[pair % WIDTH]) <= gain:
                    replica[chain, rung], replica[chain, rung + 1] = cold, hot
                    beta[hot], beta[cold] = beta[cold], beta[hot]
                    swaps[chain, rung] += 1
            was_hottest[replica[chain, 0]] = True


def exchange(
    path: Any, v: Tensor, steps: int, generator: torch.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """The replicas ``(rungs, chains, units)``, the swap rates, and who has been hottest."""
    machine, betas = laid_out(path)
    rungs, n = v.shape[:2]
    if path.labels is not None:
        raise CannotServe("the replicas have labels")
    chains = Chains(machine, v.transpose(0, 1).flatten(0, 1))
    ladders = Ladders(
        np.arange(n * rungs).reshape(n, rungs),
        np.zeros((n, rungs - 1), np.int64),
        np.tile(betas[np.arange(rungs)], n),
        np.arange(n * rungs) % rungs == 0,
    )
    chains.run(exchange_steps, steps, ladders, draw_key(generator), size=rungs)
    order = ladders.replica.T
    v = machine.visible.values(chains.v[order.ravel()]).view(v.shape)
    offered = (steps + 1 - np.arange(rungs - 1) % 2) // 2
    rates = torch.from_numpy(ladders.swaps.mean(0) / offered).to(v)
    return v, rates, torch.from_numpy(ladders.was_hottest[order])
