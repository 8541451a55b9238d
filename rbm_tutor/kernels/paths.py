"""Annealing along a path: the twin of ``sampling/paths.py``.

A chain's weight needs its hidden fields, which it holds already for its next Gibbs step.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import kernel
from rbm_tutor.kernels.layers import Layer, gibbs_step, log_ratio
from rbm_tutor.kernels.layout import Chains, Machine, as_array
from rbm_tutor.kernels.philox import draw_key


def laid_out(path: Any) -> tuple[Machine, np.ndarray]:
    """The machine of a ``TemperedRBM``, and its inverse temperatures."""
    kind = type(path)
    if (kind.__module__, kind.__name__) != ("rbm_tutor.sampling.paths", "TemperedRBM"):
        raise CannotServe(f"there is no kernel for a {kind.__name__}")
    machine = Machine(path.model, path.base)
    betas = as_array("betas", path.betas, (len(path.betas),))
    if not (np.isfinite(betas) & (betas >= 0)).all():
        raise CannotServe("every β must be finite and at least 0")
    return machine, betas


@kernel
def walk_steps(
    hidden: Layer,
    visible: Layer,
    betas: np.ndarray,
    beta: np.ndarray,
    log_w: np.ndarray,
    key: int,
    start: int,
    stop: int,
) -> None:
    """Take a group of chains from ``betas[start]`` to ``betas[stop]``, adding to ``log_w``."""
    for step in range(start, stop):
        for chain in range(hidden.first, hidden.last):
            log_w[chain] += log_ratio(hidden, visible, chain, betas[step], betas[step + 1])
            beta[chain] = betas[step + 1]
        gibbs_step(hidden, visible, beta, key, step)


def walk(
    path: Any, v: Tensor, rungs: Sequence[int], generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The states at the last of ``rungs``, and the log of each chain's weight."""
    machine, betas = laid_out(path)
    chains = Chains(machine, v, path.labels)
    # NumPy reads a range one number at a time, and hears no Ctrl-C meanwhile.
    if isinstance(rungs, range):
        betas = betas[np.arange(rungs.start, rungs.stop, rungs.step)]
    else:
        betas = betas[list(rungs)]
    if chains.grey.any():
        raise CannotServe("the chains are grey")
    if len(betas) < 2:
        return v, torch.zeros(len(v), dtype=torch.float64)
    log_w = np.full(len(v), (float(betas[-1]) - float(betas[0])) * machine.offset)
    beta, key = np.empty(len(v), np.float32), draw_key(generator)
    chains.run(walk_steps, len(betas) - 1, betas, beta, log_w, key)
    return machine.visible.values(chains.v), torch.from_numpy(log_w)
