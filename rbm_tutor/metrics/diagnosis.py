"""Is a trained machine in equilibrium, and for how long should it be sampled? (chapter 12)"""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._door import as_bernoulli
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.metrics.generation import Generation, follow_chains, shuffled
from rbm_tutor.metrics.relaxation import Timescale, thermalization_time
from rbm_tutor.models import BernoulliRBM

ADVICE = {
    "out of equilibrium": "Samples from noise are best after about {steps:,} steps, and then get "
    "worse. Start from noise and stop there. Do not trust this machine's probabilities.",
    "equilibrium": "Chains forget their start, and their error has no deep dip. Sample for "
    "{steps:,} steps or more.",
    "too slow to tell": "Chains from noise and from the data have not settled together. The best "
    "samples from noise came after {steps:,} steps. Diagnose again with more steps.",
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
    from_noise: Generation = field(repr=False)
    from_data: Generation = field(repr=False)

    def __repr__(self) -> str:
        errors, perfect = self.from_noise["second_moment"], self.from_noise.perfect["second_moment"]
        return (
            f"{self.regime.capitalize()}. {ADVICE[self.regime].format(steps=self.steps)}\n"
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
    data, generator = as_bernoulli(model).as_rows(data, "data"), as_generator(seed, model.device)
    chains, steps = _checks.count("chains", chains, 10), _checks.count("steps", steps, 10)
    _checks.fits(f"chains={chains}", 12 * chains * model.n_visible, model.device)
    if len(data) < 20:
        raise ValueError(f"data must have at least 20 rows to judge by, not {len(data)}.")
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
    if errors[-1] > 2 * min(errors) + scatter:
        return Diagnosis("out of equilibrium", best, settled, from_noise, from_data)
    if settled.value is None:
        return Diagnosis("too slow to tell", best, settled, from_noise, from_data)
    # Twice the time at which no difference could be seen, for the differences too small to see.
    return Diagnosis("equilibrium", 2 * int(settled.value), settled, from_noise, from_data)
