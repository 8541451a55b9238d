"""What the centred gradient does to the exact likelihood of the genomes, and why.

python benchmarks/centring.py      # needs the genomes: see docs/data.md
"""

import warnings

import torch
from torch import Tensor

import rbm_tutor as rt


class Exact(rt.Scheme):
    """Chains that are in equilibrium at every update."""

    def start(
        self, model: rt.RBM, batch: Tensor, chains: Tensor, generator: torch.Generator
    ) -> Tensor:
        return rt.sample_exact(model, len(batch), seed=generator)


x = rt.data.load("genomes").x
print("| Chains | Gradient | Log-likelihood, three seeds | Warned |\n|---|---|--:|--:|")
for name, scheme in {"PCD-10": rt.PCD(10), "Exact samples": Exact(1)}.items():
    for centered in (True, False):
        scores = []
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            for seed in range(3):
                rbm = rt.BernoulliRBM(x.shape[1], 10, seed=seed)
                options = {"updates": 1000, "batch_size": 100, "lr": 0.1, "seed": seed}
                rt.train(rbm, x, scheme, centered=centered, progress=False, **options)
                scores.append(f"{rt.metrics.log_likelihood(rbm, x).value:.0f}")
        gradient = "centred" if centered else "plain"
        print(f"| {name} | {gradient} | {', '.join(scores)} | {len(warned)} |", flush=True)
