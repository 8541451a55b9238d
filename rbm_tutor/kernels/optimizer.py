"""A plain step of the parameters: the twin of ``training/optimizer.py``, with the same bits.

Torch passes over the weights five times, and wakes its threads for each pass. With small batches
that takes as long as the gradient does.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor._interrupts import wholly
from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import kernel
from rbm_tutor.kernels.layout import as_array


@kernel
def moved(theta: np.ndarray, g: np.ndarray, rate: float, limit: float) -> tuple[np.ndarray, bool]:
    """θ + rate · g, and whether every entry of that is within the ``limit``."""
    result, within = np.empty_like(theta), True
    for i in range(len(theta)):
        result[i] = x = theta[i] + np.float32(rate) * g[i]
        within &= abs(x) <= np.float32(limit)
    return result, within


def step(optimizer: Any, gradient: Mapping[str, Tensor], update: int, memory: Any) -> None:
    """Move every parameter. Whatever is amiss is left for the reference to report."""
    if optimizer.adam or optimizer.momentum or optimizer.max_steps:
        raise CannotServe("the step is not a plain one")
    limit, moves = sys.modules[optimizer.step.__module__].LARGEST_PARAMETER, []
    for name, parameter in optimizer.parameters.items():
        if name not in gradient or not parameter.is_contiguous():
            raise CannotServe(f"{name} has no gradient, or has gaps")
        g, rate = optimizer.direction(name, gradient[name], update, memory), optimizer.rates[name]
        theta, g = (as_array(name, x, parameter.shape).reshape(-1) for x in (parameter, g))
        result, within = moved(theta, g, float(rate(update) if callable(rate) else rate), limit)
        if not within:
            raise CannotServe("the step is too large")
        moves.append((theta, result))
    torch.autograd.graph.increment_version(optimizer.parameters.values())
    wholly(lambda: [np.copyto(*move) for move in moves])
