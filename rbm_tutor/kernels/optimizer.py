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

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.lanes import kernel
from rbm_tutor.kernels.layout import as_array

Arrays = tuple[np.ndarray, ...]


@kernel
def move(thetas: Arrays, slopes: Arrays, rates: np.ndarray, limit: float) -> bool:
    """θ += rate · g for every parameter, if that leaves every entry within the ``limit``."""
    within = True
    for k in range(len(rates)):
        theta, g, rate = thetas[k], slopes[k], rates[k]
        for i in range(len(theta)):
            within &= abs(theta[i] + rate * g[i]) <= np.float32(limit)
    for k in range(len(rates) if within else 0):
        theta, g, rate = thetas[k], slopes[k], rates[k]
        for i in range(len(theta)):
            theta[i] += rate * g[i]
    return within


def step(optimizer: Any, gradient: Mapping[str, Tensor], update: int, memory: Any) -> None:
    """Move every parameter. Whatever is amiss is left for the reference to report."""
    if optimizer.adam or optimizer.momentum or optimizer.max_steps:
        raise CannotServe("the step is not a plain one")
    thetas, slopes, rates = [], [], []
    for name, theta in optimizer.parameters.items():
        if name not in gradient or not theta.is_contiguous():
            raise CannotServe(f"{name} has no gradient, or has gaps")
        g, rate = optimizer.direction(name, gradient[name], update, memory), optimizer.rates[name]
        thetas.append(as_array(name, theta, shape := tuple(theta.shape)).ravel())
        slopes.append(as_array(name, g, shape).ravel())
        rates.append(rate(update) if callable(rate) else rate)
        torch.autograd.graph.increment_version(theta)  # as a change in place by torch would
    limit = sys.modules[optimizer.step.__module__].LARGEST_PARAMETER
    if not move(tuple(thetas), tuple(slopes), np.array(rates, np.float32), limit):
        raise CannotServe("the step is too large")
