"""Block Gibbs sampling of an RBM: the twin of ``sampling/gibbs.py``. ``layers.py`` has the idea."""

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.lanes import kernel
from rbm_tutor.kernels.layers import Layer, gibbs_step
from rbm_tutor.kernels.layout import Chains, Machine
from rbm_tutor.kernels.philox import draw_key
from rbm_tutor.models import RBM


@kernel
def gibbs_steps(
    hidden: Layer,
    visible: Layer,
    beta: np.ndarray,
    key: int,
    start: int,
    stop: int,
) -> None:
    """Take a group of chains from step ``start`` to step ``stop``, in place."""
    for step in range(start, stop):
        gibbs_step(hidden, visible, beta, key, step)


def block_gibbs(
    model: RBM,
    v: Tensor,
    steps: int,
    generator: torch.Generator,
    labels: Tensor | None = None,
    clamp: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Draw h given v, then v given h, ``steps`` ≥ 1 times. Returns the last v and h."""
    machine = Machine(model)
    chains = Chains(machine, v, labels, clamp)
    beta, key = np.ones(len(v), np.float32), draw_key(generator)
    chains.run(gibbs_steps, steps, beta, key)
    drawn = machine.visible.values(chains.v)
    h = machine.hidden.values(chains.h)
    return drawn if clamp is None else torch.where(clamp, v, drawn), h
