"""How probable a model finds its data (chapters 3 and 4)."""

import math
from collections import Counter
from functools import reduce
from typing import Any, cast

import torch
from torch import Tensor

from rbm_tutor import _checks, _door
from rbm_tutor._inputs import Data
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.metrics import annealing
from rbm_tutor.metrics.error_bars import Estimate
from rbm_tutor.models import DreamingBM, GaussianHiddenRBM, Machine
from rbm_tutor.sampling.exact import bits, every_state, smaller_layer
from rbm_tutor.sampling.paths import temperatures


@torch.no_grad()
def log_partition(
    model: Machine,
    *,
    method: str = "exact",
    label: int | None = None,
    chains: int = 100,
    n_temperatures: int = 10_000,
    base: Data | None = None,
    check: bool = True,
    backend: str = "auto",
    seed: Seed = None,
) -> Estimate:
    """log Z = log Σ_v exp(-F(v)), with the model's own ``free_energy``.

    Args:
        model: Any machine. AIS serves an ``RBM`` or a ``BoltzmannMachine`` of any size.
        method: ``"exact"`` sums over the smaller discrete layer, of at most 2²⁶ states. ``"ais"``
            tends to err low, and ``"reverse-ais"``, which starts at ``base``, high. Their
            estimates also have an ``effective_sample_size``.
        label: For a conditional model, whose partition function to compute.
        chains, n_temperatures: For AIS, how many chains take how many equal steps in β.
        base: For AIS, data ``(n, n_visible)``. An RBM's path then begins at their means, which is
            far more accurate than beginning at noise.
        check: Compare AIS with the exact sum if that costs no more, else with the run in the
            opposite direction, which the error bar is widened to reach. Warn if they disagree.
        backend, seed: As for :func:`rbm_tutor.sample`.
    """
    _door.require_machine(model)
    _checks.one_of("method", method, ("exact", "ais", "reverse-ais"))
    label = _door.as_label(model, label)
    if method == "exact":
        parts = (log_p.logsumexp(0) for _, log_p in every_state(model, label))
        return Estimate(float(reduce(torch.logaddexp, parts)), 0.0)
    _door.require_annealable(model)
    chains = _door.n_chains("chains", chains, model, least=2)
    rungs = _checks.count("n_temperatures", n_temperatures, maximum=10**8) + 1
    rows, own = _door.as_base(model, base, label, needed=method == "reverse-ais")
    labels, generator = model.as_labels(label, chains), as_generator(seed, model.device)
    path = temperatures(model, torch.linspace(0, 1, rungs), rows, labels)
    first, opposite = (None, own) if method == "ais" else (own, None)
    found = annealing.estimate(path, rungs, chains, first, generator, backend)
    second: Estimate | None = None
    if check and bits(smaller_layer(model)) <= min(26, max(16, math.log2(2 * chains * rungs))):
        second = log_partition(model, label=label)
    elif check and own is not None:
        second = annealing.estimate(path, rungs, chains, opposite, generator, backend)
    log_z, reasons = annealing.compared(found, second or found, chains)
    if check and second is None:
        reasons.append("there are no data from which to check it")
    if reasons:
        advice = "Pass the data as base" if own is None else "Raise n_temperatures"
        _checks.warn(f"log Z = {log_z} may be wrong: {', and '.join(reasons)}. {advice}.")
    return log_z


@torch.no_grad()
def log_likelihood(
    model: Machine, v: Data, labels: Tensor | None = None, *, seed: Seed = None, **options: Any
) -> Estimate:
    """The mean of log p(v), or of log p(v | label), over the rows of ``v``, in nats.

    ``seed`` and ``options`` go to :func:`log_partition`, with ``v`` as the ``base`` unless you
    give another. The error is that of log Z.
    """
    _door.require_machine(model)
    v, labels = model.as_examples(v, labels)
    labels = model.as_labels(labels, len(v))
    if complaint := _door.not_states(model, v):
        _checks.warn(f"{complaint} Other rows have no probability, so this is no log-likelihood.")
    if seed is not None:  # one stream for all the labels, so that their errors are independent
        seed = as_generator(seed, model.device)
    value, variance = -float(model.free_energy(v, labels).mean()), 0.0
    base = options.get("base")
    for y, count in Counter([None] * len(v) if labels is None else labels.tolist()).items():
        options["base"] = base if base is not None else v if y is None else v[labels == y]
        log_z = log_partition(model, label=y, seed=seed, **options)
        value -= count / len(v) * log_z.value
        variance += (count / len(v) * log_z.stderr) ** 2
    return Estimate(value, variance**0.5)


@torch.no_grad()
def pseudo_likelihood(
    model: Machine,
    v: Data,
    labels: Tensor | None = None,
    *,
    units: int | None = None,
    seed: Seed = None,
) -> float:
    """Σ_i log p(v_i | all other units), averaged over the rows of ``v``. Besag (1975).

    Z cancels from every term, so this works for discrete visible units at any size. It only
    compares each row with its nearest neighbours, and is blind to probability far from the data.
    With ``units``, the sum is estimated from so many units of each row, chosen by the ``seed``.
    """
    _door.require_machine(model)
    v, labels = model.as_examples(v, labels)
    labels, layer = model.as_labels(labels, len(v)), model._visible_layer()
    if complaint := _door.not_states(model, v) or (not layer.values and "v must be discrete."):
        raise ValueError(complaint)
    if units is None and type(model) in (GaussianHiddenRBM, DreamingBM):
        return quadratic_pseudo_likelihood(cast(GaussianHiddenRBM, model), v)
    chosen = _door.as_sites(units, layer.n, v, seed)
    letters, row = layer.letters().to(v), torch.arange(len(v), device=v.device)
    sites, terms = v.unflatten(1, (layer.n, -1)), []
    with model.frozen():
        free_energy = model.free_energy(v, labels)
        for i in chosen:
            letter = (sites[row, i, None] == letters).all(-1).byte().argmax(1)
            falls = [0 * free_energy]
            for shift in range(1, len(letters)):
                other = sites.index_put((row, i), letters[(letter + shift) % len(letters)])
                falls.append(free_energy - model.free_energy(other.flatten(1), labels))
            terms.append(-torch.stack(falls).logsumexp(0).mean())
    return layer.n * float(torch.stack(terms).mean())


def quadratic_pseudo_likelihood(model: GaussianHiddenRBM, v: Tensor) -> float:
    """The same sum at once, for F = -(β/2) vᵀJv: a flip raises F by 2β (v_i (Jv)_i - J_ii)."""
    w = model.weight
    with model.frozen():
        fields = model.beta * model.hidden_mean(v) @ w
        self_couplings = model.beta**2 * (model.hidden_covariance() @ w * w).sum(0)
    return float(torch.nn.functional.logsigmoid(2 * (v * fields - self_couplings)).sum(1).mean())
