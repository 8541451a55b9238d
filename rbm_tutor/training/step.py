"""One update of stochastic gradient ascent on the log-likelihood (chapter 4)."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from rbm_tutor.kernels.backend import run
from rbm_tutor.models.base import Gradient, Machine
from rbm_tutor.sampling.gibbs import run_chains
from rbm_tutor.training.optimizer import GradientAscent
from rbm_tutor.training.schemes import Scheme


@dataclass
class State:
    """Everything besides the model that one update hands to the next."""

    generator: torch.Generator
    memory: dict[str, Tensor] = field(default_factory=dict)  # the optimizer's running averages
    chains: Tensor | None = None
    age: int = 0


@torch.no_grad()
def step(
    model: Machine,
    state: State,
    batch: Tensor,
    labels: Tensor | None,
    scheme: Scheme,
    optimizer: GradientAscent,
    chains: int | None = None,
    centered: bool = True,
    backend: str = "auto",
) -> None:
    """Run the chains, compare them with the ``batch``, and move ``model`` and ``state`` on."""
    with model.frozen():  # no parameter changes in here
        like = cycle(batch, chains or len(batch))
        start = scheme.start(model, like, state.chains, state.generator)
        arguments = model, batch, start, scheme.k, state.generator, labels, centered, backend
        state.chains, gradient = run(backend, contrast, *arguments, insist=False)
    age = state.age + 1
    run(backend, type(optimizer).step, optimizer, gradient, age, state.memory, insist=False)
    state.age = age
    model.after_update()


def contrast(
    model: Machine,
    batch: Tensor,
    start: Tensor,
    k: int,
    generator: torch.Generator,
    labels: Tensor | None,
    centered: bool,
    backend: str,
) -> tuple[Tensor, Gradient]:
    """The chains after ``k`` steps, and the data's moments minus theirs."""
    carried = None if labels is None else cycle(labels, len(start))
    chains, _ = run_chains(model, start, k, generator, carried, backend=backend)
    if labels is None or not model.n_labels:
        return chains, model.gradient(batch, chains, labels, centered=centered)
    # Each example is compared with a chain of its own label, so the smaller set goes round again.
    paired = (cycle(x, max(len(batch), len(chains))) for x in (batch, chains, labels))
    return chains, model.gradient(*paired, centered=centered)


def cycle(rows: Tensor, n: int) -> Tensor:
    """The first ``n`` of ``rows``, repeated as often as that takes."""
    return rows if len(rows) == n else rows[torch.arange(n, device=rows.device) % len(rows)]
