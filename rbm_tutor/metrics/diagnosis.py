"""Is a trained machine in equilibrium, and for how long should it be sampled? (chapter 12)"""

from dataclasses import dataclass

import torch
from torch import Tensor

from rbm_tutor import _series
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.metrics.generation import Generation, follow_chains, shuffled
from rbm_tutor.metrics.relaxation import Timescale, thermalization_time
from rbm_tutor.models import BernoulliRBM

ADVICE = {
    "out of equilibrium": "Samples from noise are best after about {steps}, and then get "
    "worse. Start from noise and stop there. Do not trust this machine's probabilities.",
    "equilibrium": "Chains forget their start, and their error has no deep dip. Sample for "
    "{steps} or more.",
    "too slow to tell": "Chains from noise and from the data have not settled together. The best "
    "samples from noise came after {steps}. Diagnose again with more steps.",
}


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The findings of :func:`diagnose`. Print it to read them in words.

    Attributes:
        regime: ``"equilibrium"``, ``"out of equilibrium"`` or ``"too slow to tell"``.
        steps: For how long to sample from noise.
        thermalization: When chains from noise and from the data settled together.
        from_noise: The second-moment error of chains from noise, by time.
        from_data: The same for chains from the data.
    """

    regime: str
    steps: int
    thermalization: Timescale
    from_noise: Generation
    from_data: Generation

    def __repr__(self) -> str:
        errors, perfect = self.from_noise["second_moment"], self.from_noise.perfect["second_moment"]
        steps = f"{self.steps:,} step{'s' * (self.steps != 1)}"
        return (
            f"{self.regime.capitalize()}. {ADVICE[self.regime].format(steps=steps)}\n"
            f"Thermalisation: {self.thermalization}.\n"
            f"Second-moment error: {min(errors):.2g} at best, {errors[-1]:.2g} at the end, "
            f"{perfect:.2g} for real data."
        )


@torch.no_grad()
def diagnose(
    model: BernoulliRBM, data: Tensor, *, steps: int = 1000, chains: int = 500, seed: Seed = None
) -> Diagnosis:
    """Follow ``chains`` chains from noise, and as many from ``data``, for ``steps`` steps.

    The machine is out of equilibrium if the second-moment error from noise ends at more than twice
    its minimum, sampling noise allowed for. Otherwise it is in equilibrium if the chains
    thermalise. A shallow dip passes, so if you know that the training chains were restarted after
    k steps, compare k with the thermalisation time too. Equilibrium says nothing about how well the
    machine fits: compare the errors with real data's.
    """
    data, chains, steps = _series.trial(model, data, chains, steps)
    generator = as_generator(seed, model.device)
    examples = shuffled(data, generator)[torch.arange(chains, device=data.device) % len(data)]
    from_noise, from_data = (
        follow_chains(model, start, data, steps=steps, only=["second_moment"], seed=generator)
        for start in (chains, examples)
    )
    settled = thermalization_time(model, from_noise.samples, from_data.samples)
    errors, best = from_noise["second_moment"], from_noise.best_time()
    # What two samples of one distribution would score. With few units, that scatters widely.
    n = min(chains, len(data) // 2)
    scatter = float(data.var(0).mean()) ** 2 * 2 / n * (0.25 + 30 / model.n_visible)
    regime = "too slow to tell" if settled.value is None else "equilibrium"
    regime = "out of equilibrium" if errors[-1] > 2 * min(errors) + scatter else regime
    if regime == "equilibrium":  # twice the time, for the differences too small to see
        best = 2 * int(settled.value or 0)
    return Diagnosis(regime, best, settled, from_noise, from_data)
