"""What the package no longer uses, and notebooks from an earlier release still import."""

import torch
from torch import Tensor

from rbm_tutor.models import RBM
from rbm_tutor.sampling.paths import TemperedRBM, walk


def anneal(
    model: RBM,
    a: Tensor,
    labels: Tensor | None,
    chains: int,
    n_temperatures: int,
    generator: torch.Generator,
) -> Tensor:
    """Each chain's own estimate of log Z, ``(chains,)``, after equal steps in β."""
    path = TemperedRBM(model, torch.linspace(0, 1, n_temperatures + 1).to(a), a, labels)
    v, log_z = path.first(chains, generator)
    return log_z + walk(path, v, range(n_temperatures + 1), generator)[1]
