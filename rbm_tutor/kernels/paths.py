"""Annealing along a path: the twin of ``sampling/paths.py``.

A chain's weight needs its hidden fields, which it holds already for its next Gibbs step.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import kernel
from rbm_tutor.kernels.layers import Layer, gibbs_step, log_ratio
from rbm_tutor.kernels.layout import Chains, Machine
from rbm_tutor.kernels.philox import draw_key


def betas_of(path: Any) -> np.ndarray:
    """The path's inverse temperatures, as the float32 numbers that the draws use."""
    betas = np.array(path.betas.tolist(), np.float32)
    if not (np.isfinite(betas) & (betas >= 0)).all():
        raise CannotServe("every β must be finite and at least 0")
    return betas


@kernel
def walk_steps(
    hidden: Layer,
    visible: Layer,
    betas: np.ndarray,
    beta: np.ndarray,
    log_w: np.ndarray,
    key: int,
    first: int,
    last: int,
    start: int,
    stop: int,
) -> None:
    """Take a group of chains from ``betas[start]`` to ``betas[stop]``, adding to ``log_w``."""
    for step in range(start, stop):
        for chain in range(first, last):
            log_w[chain] += log_ratio(hidden, visible, chain, betas[step], betas[step + 1])
            beta[chain] = betas[step + 1]
        gibbs_step(hidden, visible, beta, key, step, first, last)


def walk(path: Any, v: Tensor, rungs: range, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """The states at the last of ``rungs``, and the log of each chain's weight."""
    machine, betas = Machine(path.model, path.base), betas_of(path)[np.array(rungs, int)]
    chains = Chains(machine, v, path.labels)
    if chains.grey.any() or len(betas) < 2:
        raise CannotServe("a walk needs states that are not grey, and two rungs or more")
    log_w = np.full(len(v), (float(betas[-1]) - float(betas[0])) * machine.offset)
    beta, key = np.empty(len(v), np.float32), draw_key(generator)
    steps = partial(walk_steps, chains.hidden, chains.visible, betas, beta, log_w, key)
    chains.run(steps, len(betas) - 1)
    return machine.visible.values(chains.visible.state), torch.from_numpy(log_w)
