"""log Z by annealed importance sampling (AIS), from the easy end of a path or from the data.

Neal (2001), applied to RBMs by Salakhutdinov and Murray (2008); the reverse run is that of Burda,
Grosse and Salakhutdinov (2015). The first misses valleys and errs low. The second starts in the
data's valleys, and errs high if they are the machine's too. Each checks the other.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from rbm_tutor._released import anneal as anneal
from rbm_tutor.kernels.backend import run
from rbm_tutor.metrics.error_bars import Estimate, jackknife
from rbm_tutor.sampling.gibbs import run_chains
from rbm_tutor.sampling.paths import Path, walk


@dataclass(frozen=True)
class AnnealedEstimate(Estimate):
    """An estimate from weighted chains, which are worth ``effective_sample_size`` equal ones."""

    effective_sample_size: float


def estimate(
    path: Path,
    rungs: int,
    chains: int,
    data: Tensor | None,
    generator: torch.Generator,
    backend: str,
) -> AnnealedEstimate:
    """log Z of the last rung: by AIS, or in reverse from random rows of ``data``."""
    v, log_z = path.first(chains, generator)
    way, sign = range(rungs), 1
    if data is not None:  # the data are not the machine's own samples: let them settle first
        v = data[torch.randint(len(data), (chains,), generator=generator, device=data.device)]
        v, _ = run_chains(path.model, v, rungs // 10 + 1, generator, path.labels, backend=backend)
        way, sign = way[::-1], -1
    log_w = run(backend, walk, path, v, way, generator)[1].cpu().double()
    shares, log_ratio = torch.softmax(log_w, 0), float(log_w.logsumexp(0)) - math.log(chains)
    effective = 1 / float(shares.square().sum())
    if data is not None:  # chains from the deepest valley weigh least, and show only in the spread
        effective = max(1, min(effective, chains * math.exp(-log_w.var())))
    stderr = jackknife(torch.mean, chains * shares[None]).stderr  # the mean's relative error
    return AnnealedEstimate(log_z + sign * log_ratio, stderr, effective)


def compared(found: AnnealedEstimate, second: Estimate, chains: int) -> tuple[Estimate, list[str]]:
    """``found`` in the light of a ``second`` value, and the reasons not to trust it."""
    worth = min(found.effective_sample_size, getattr(second, "effective_sample_size", chains))
    gap, exact, reasons = abs(found.value - second.value), type(second) is Estimate, []
    if worth < max(10, chains / 20):
        reasons.append(f"{chains} chains are worth only {worth:.1f}")
    if gap > 2 * math.hypot(found.stderr, second.stderr, 1e-4):  # the last is for rounding
        reasons.append(f"the {'exact sum' if exact else 'opposite run'} gives {second}")
    # Either run may be the biased one, so the bar has to reach the other, with that one's error.
    reach = 0 if exact else math.hypot(gap / 2, second.stderr)
    return replace(found, stderr=max(found.stderr, reach)), reasons
