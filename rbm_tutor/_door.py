"""Checks of the models and starts that samplers, training and measures are given."""

import copy
import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from rbm_tutor import _checks, _tensors
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.models import RBM, BernoulliRBM, Ising, Machine, Model, TwoLayerModel
from rbm_tutor.models.spins import Pairwise, SpinModel

SAMPLED: WeakValueDictionary[int, Tensor] = WeakValueDictionary()
MACHINES = "an RBM, another TwoLayerModel or a BoltzmannMachine"


def require_machine(model: Any) -> None:
    """Refuse a ``model`` that gives its visible units no distribution, as when arguments swap."""
    _checks.instance("model", model, Machine, MACHINES)
    require_distribution(model)


def require_two_layers(model: Any) -> None:
    """The same, for work that needs hidden units."""
    _checks.instance("model", model, TwoLayerModel, "an RBM or another TwoLayerModel")
    require_distribution(model)


def require_distribution(model: Model) -> None:
    """Refuse parameters with which exp(-E) cannot be normalised."""
    for name, parameter in model.named_parameters():
        if parameter.numel() and parameter.detach().max().isnan():
            raise ValueError(f"The model's {name} contains NaN.")
    if isinstance(model, RBM) and (feedback := model.feedback()) >= 1:
        raise ValueError(
            "This machine has no normaliser: both layers are unbounded, and each Gibbs step can "
            f"multiply a state by {feedback:.3g}. Scale the weights to bring that below 1."
        )


def as_bernoulli(model: BernoulliRBM) -> BernoulliRBM:
    """``model``, if it has 0/1 units and no labels."""
    if not isinstance(model, BernoulliRBM) or model.n_labels:
        raise TypeError(f"model must be a BernoulliRBM, not a {type(model).__name__}.")
    return model


def replaced(model: Model, *names: str) -> bool:
    """Whether any of these methods was written outside the package."""
    methods = (getattr(model, name) for name in names)
    return not all(getattr(m, "__module__", "").startswith("rbm_tutor.") for m in methods)


def is_plain_rbm(model: Model) -> bool:
    """Whether its layers' formulas give its free energy, as they do unless a subclass changed F."""
    return isinstance(model, RBM) and not replaced(model, "free_energy")


def require_annealable(model: Machine) -> None:
    """Refuse a model whose free energy no path leads to."""
    if isinstance(model, Pairwise) and not replaced(model, "free_energy"):
        require_costs(model, "AIS")
    elif not is_plain_rbm(model):
        raise TypeError(
            "AIS needs the free energy of an RBM or a BoltzmannMachine, "
            f"not a {type(model).__name__}'s."
        )
    require_own_states(model)


def tempering_starts(model: Any) -> Callable[..., tuple[Tensor, torch.Generator]]:
    """How the chains of ``model`` start, if hot replicas can be made of it."""
    if isinstance(model, SpinModel):
        require_costs(model, "Tempering")
        return start_spins
    wanted = "an RBM without labels, a BoltzmannMachine, an Ising lattice or a Hopfield network"
    if not isinstance(model, RBM) or model.n_labels:
        raise TypeError(f"model must be {wanted}, not {_checks.described(model)}.")
    formulas = "energy", "hidden_mean", "visible_mean", "sample_hidden", "sample_visible"
    if replaced(model, *formulas, "free_energy"):
        raise TypeError(
            f"Tempering needs an RBM's conditionals. {type(model).__name__} has others."
        )
    return start_visible


def require_own_states(model: Machine) -> None:
    """Refuse to sum over the visible states if a subclass draws from another set of them."""
    if not isinstance(model, TwoLayerModel) or not replaced(model, "sample_visible"):
        return
    # With no parameters to favour some, all states turn up, and only their set ties units together.
    blank, n = copy.deepcopy(model).cpu().float(), model.n_visible + 100
    torch.nn.utils.vector_to_parameters(
        0 * torch.nn.utils.parameters_to_vector(blank.parameters()), blank.parameters()
    )
    v = blank.sample_visible(torch.zeros(n, model.n_hidden), as_generator(0)).float()
    layer = blank._visible_layer()
    known = layer.draw(torch.zeros_like(v), as_generator(0))
    rank, full = (torch.linalg.matrix_rank(x - x[0]) for x in (v, known))
    foreign = layer.values and not v.frac().any() and not torch.isin(v, known).all()
    if foreign or 0 < rank < full or (v.clamp(*layer.bounds) != v).any():
        raise TypeError(
            f"A {type(model).__name__} draws other visible states than Z would be summed over. "
            "Write its units as a units.Layer, and make an RBM of that."
        )


def require_costs(model: Any, sampler: str) -> None:
    """Refuse a subclass whose energy does not change in a flip as the ``sampler`` assumes."""
    if not replaced(model, "energy", "flip_cost"):
        return
    flip_cost = model.flip_cost  # Metropolis asks the model; the others have its terms built in
    if isinstance(model, Pairwise) or sampler == "wolff":
        flip_cost = partial((Ising if sampler == "wolff" else Pairwise).flip_cost, model)
    generator = as_generator(0, model.device)
    spins = model.random_spins(16, generator)
    site = torch.randint(model.n_spins, (16, 1), generator=generator, device=model.device)
    own, used = (cost(spins).flatten(1).gather(1, site) for cost in (model.flip_cost, flip_cost))
    rounding = 100 * torch.finfo(model.dtype).eps * used.abs().max()
    if replaced(model, "energy"):
        flat, before = spins.flatten(1), model.energy(spins)
        flipped = flat.scatter(1, site, -flat.gather(1, site)).view_as(spins)
        own = (model.energy(flipped) - before)[:, None]
        rounding = rounding + 100 * torch.finfo(model.dtype).eps * before.abs().max()
    if ((own - used).abs() > rounding).any():
        raise TypeError(
            f"{sampler} would not follow the energy of a {type(model).__name__}. On a lattice, "
            "write flip_cost to match it and use metropolis; else use a BoltzmannMachine."
        )


def start_spins(
    model: SpinModel, start: int | Tensor, seed: Seed
) -> tuple[Tensor, torch.Generator]:
    """A fresh tensor ``(chains, *model.shape)`` of ±1, and the generator to go on with."""
    generator = as_generator(seed, model.device)
    if (known := SAMPLED.pop(id(start), None)) is not None:
        return known.clone(), generator
    require_distribution(model)
    if _checks.is_count(start):
        chains = n_chains("start", start, model, model.n_spins)
        return model.random_spins(chains, generator), generator
    spins = _tensors.spins("start", model.as_spins(_tensors.real("start", start), "start"))
    if spins.shape[1:] != model.shape or len(spins) == 0:
        raise ValueError(
            f"start must have shape (chains, {', '.join(map(str, model.shape))}), not "
            f"{tuple(spins.shape)}. For a single configuration, pass start[None]."
        )
    return spins.clone(memory_format=torch.contiguous_format), generator


def vouch_for(spins: Tensor) -> None:
    """Let a sampler's result through as the next start: looking at it would stall a GPU."""
    if not spins.is_cpu:
        SAMPLED[id(spins)] = spins


def lattice_run(
    model: Ising, start: int | Tensor, temperature: float, sweeps: int, seed: Seed, sampler: str
) -> tuple[Tensor, float, int, torch.Generator]:
    """The spins, β, sweeps and generator of a lattice's sampler."""
    _checks.instance("model", model, Ising, "an Ising lattice")
    require_costs(model, sampler)
    spins, generator = start_spins(model, start, seed)
    beta = 1 / _checks.positive("temperature", temperature)
    return spins, beta, _checks.count("sweeps", sweeps, minimum=0), generator


def start_visible(
    model: Machine, start: int | Tensor, seed: Seed
) -> tuple[Tensor, torch.Generator]:
    """A fresh tensor ``(chains, n_visible)``, and the generator to go on with."""
    if isinstance(model, SpinModel) and isinstance(model, Machine):
        return start_spins(
            model, start if _checks.is_count(start) else model.as_rows(start, "start"), seed
        )
    require_machine(model)
    generator = as_generator(seed, model.device)
    if _checks.is_count(start):
        return model.random_visible(n_chains("start", start, model), generator), generator
    return model.as_rows(start, "start").clone(), generator


def n_chains(name: str, value: Any, model: Any, units: int | None = None, least: int = 1) -> int:
    """``value`` as a number of chains, each of so many ``units``, that memory can hold."""
    chains, units = _checks.count(name, value, least), units or model.n_visible + model.n_hidden
    # A step holds the states, their fields and the random numbers, of four bytes each.
    _checks.fits(
        f"{name}={chains}, for chains of {units} units,", 12 * chains * units, model.device
    )
    return chains


def as_label(model: Machine, label: int | None) -> int | None:
    """The one label that a conditional model needs, and that any other must not have."""
    if model.n_labels and label is None:
        raise ValueError(f"Each label has its own Z. Give a label from 0 to {model.n_labels - 1}.")
    if model.n_labels:
        return _checks.count("label", label, 0, model.n_labels - 1)
    if label is not None:
        raise ValueError(f"This {type(model).__name__} takes no labels. Leave label out.")
    return None


def as_mask(clamp: Tensor | None, v: Tensor, model: Machine) -> Tensor | None:
    """``clamp`` as booleans with the shape and device of ``v``."""
    if clamp is None:
        return None
    clamp = _checks.tensor("clamp", clamp)
    if clamp.shape not in (v.shape, v.shape[1:], (1, v.shape[1])):
        raise ValueError(
            f"clamp must be a mask of shape {tuple(v.shape[1:])} or {tuple(v.shape)}, "
            f"not {tuple(clamp.shape)}."
        )
    if ((clamp != 0) & (clamp != 1)).any():
        raise ValueError("clamp must be a mask: True where a unit stays fixed, False elsewhere.")
    sites = clamp.unflatten(-1, (model._visible_layer().n, -1))
    if (sites != sites[..., :1]).any():
        raise ValueError("clamp must cover all the letters of a site, or none of them.")
    return clamp.to(v.device, torch.bool).expand_as(v)


def as_times(times: Iterable[int]) -> list[int]:
    """Rising step counts."""
    _checks.instance("times", times, Iterable, "a list of step counts, such as [1, 10]")
    stops = [_checks.count("Each of times", t, minimum=0) for t in times]
    if any(earlier >= later for earlier, later in pairwise(stops)):
        raise ValueError(f"times must rise, with no repeats, but they are {stops}.")
    return stops


def as_ladder(betas: Any, model: Model) -> Tensor:
    """Rising inverse temperatures. An RBM has no temperature of its own, so its last is 1."""
    beta, free = _tensors.real("betas", betas).cpu().double(), isinstance(model, SpinModel)
    rises = beta.ndim == 1 and len(beta) > 1 and (beta.diff() > 0).all() and beta[0] >= 0
    if not (rises and (beta[-1] < math.inf if free else beta[-1] == 1)):
        end = "1/T" if free else "1"
        raise ValueError(
            f"betas must rise from 0 or more to {end}, such as [0, 0.5, 1], not {betas!s:.100}."
        )
    return beta


def as_base(
    model: Machine, base: Any, label: int | None, needed: bool
) -> tuple[Tensor | None, Tensor | None]:
    """The rows of ``base``, and those among them that have the ``label``, if they have labels."""
    if base is None:
        if needed:
            raise ValueError("method='reverse-ais' starts at the data. Pass them as base.")
        return None, None
    rows, y = model.as_examples(base, None, "base")
    if isinstance(model, Pairwise):
        _tensors.spins("base", rows)
    return rows, rows if y is None or label not in y else rows[y.eq(label or 0).to(rows.device)]


def not_states(model: Machine, v: Tensor) -> str:
    """A complaint if ``v`` has values between those that the visible units can take."""
    values = model._visible_layer().values
    if values and torch.isin(v, v.new_tensor(values), invert=True).any():
        return f"v must hold only {' and '.join(map(str, values))}. Binarize the data first."
    return ""


def as_sites(units: int | None, n: int, v: Tensor, seed: Seed) -> Tensor:
    """All ``n`` sites for each row of ``v``, or so many random ``units``, ``(sites, rows)``."""
    if units is None:
        return torch.arange(n, device=v.device)[:, None].expand(-1, len(v))
    shape = _checks.count("units", units), len(v)
    _checks.fits(f"units={units}", 8 * math.prod(shape), v.device)
    return torch.randint(n, shape, generator=as_generator(seed, v.device), device=v.device)


def as_weights(weights: Any, n: int) -> Tensor | None:
    """One weight for each of ``n`` examples, in double precision on the CPU."""
    if weights is None:
        return None
    w = _tensors.real("weights", weights).cpu().double()
    if w.shape != (n,):
        raise ValueError(f"weights has shape {tuple(w.shape)}, but there are {n} rows.")
    if not (w.min() >= 0 and 0 < w.sum() < math.inf):
        raise ValueError("weights must be finite, not below 0, and not all 0.")
    return w
