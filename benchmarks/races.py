"""The rows of speed.py. In each, every program gets the same model, start and amount of work."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import machines
import peers
import torch
from sklearn.neural_network import BernoulliRBM
from torch import Tensor

import rbm_tutor as rt
from rbm_tutor.estimators import RBMTransformer

OURS = ("reference", "auto")
PEERS = ("rbms", "scikit-learn", "NumPy")
CHAINS, STEPS = 500, 100

Entrants = dict[str, Callable[[], Any]]
Agree = Callable[[Any, Any], bool]


@dataclass
class Race:
    """One job, done by several programs."""

    title: str
    units: int  # steps, updates or sweeps in the job
    entrants: Entrants
    against: tuple[str, ...]  # the ratio is to the fastest of these
    agree: Agree  # whether a result is like the reference's
    unchecked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def both_paths(function: Callable[..., Any], *arguments: Any, **options: Any) -> Entrants:
    return {name: partial(function, *arguments, backend=name, seed=1, **options) for name in OURS}


def alike(energy: Callable[[Tensor], Tensor], start: Tensor) -> Agree:
    """Equal within five standard errors, in the mean energy and in the distance from ``start``."""

    @torch.no_grad()
    def agree(*ends: Tensor) -> bool:
        ends = tuple(end.to(start) for end in ends)
        a, b = (torch.stack([energy(s), (s != start).flatten(1).sum(1)]) for s in ends)
        return bool(((a - b).mean(1).abs() <= 5 * (a - b).std(1) / len(start) ** 0.5).all())

    return agree


def gibbs(title: str, model: rt.RBM, data: Tensor, against: tuple[str, ...], *notes: str) -> Race:
    start = rt.sample(model, data[:CHAINS], steps=200, seed=0)
    flipped = (rt.sample(model, start, steps=1, seed=2) != start).float().mean()
    entrants = both_paths(rt.sample, model, start, steps=STEPS)
    if "rbms" in against:
        entrants["rbms"] = peers.rbms_gibbs(model, start, STEPS)
    if "scikit-learn" in against and start.is_cpu:
        entrants["scikit-learn"] = peers.sklearn_gibbs(model, start, STEPS)
    title = f"Gibbs step, {title}, {CHAINS} chains ({flipped:.0%} of visible units flip)"
    return Race(title, STEPS, entrants, against, alike(model.free_energy, start), notes=notes)


def gibbs_trained(device: str) -> Race:
    model, origin = machines.trained_machine(device)
    return gibbs("trained 784×500", model, machines.digits(device), PEERS[:2], origin)


def gibbs_untrained(device: str) -> Race:
    model = rt.BernoulliRBM(784, 500, seed=0).to(device)
    return gibbs("untrained 784×500", model, machines.digits(device), PEERS[:2])


def gibbs_categorical(device: str) -> Race:
    model, data = machines.protein_machine(device)
    return gibbs("categorical 53×21 to 100", model, data, ("rbms",))


def gibbs_spins(device: str) -> Race:
    model, origin = machines.trained_machine(device)
    title, data = "trained 784×500 in ±1 units", 2 * machines.digits(device) - 1
    return gibbs(title, machines.in_spins(model), data, ("reference",), origin)


def training(scheme: rt.Scheme, n_hidden: int, batch_size: int, updates: int, device: str) -> Race:
    (first, origin), data = machines.trained_machine(device, n_hidden), machines.digits(device)
    options = {"updates": updates, "batch_size": batch_size, "lr": 0.01}

    def train(backend: str, seed: int) -> Tensor:
        model = copy.deepcopy(first)
        rt.train(model, data, scheme, backend=backend, seed=seed, progress=False, **options)
        return model.weight.detach()

    def moved_as_far(*weights: Tensor) -> bool:
        a, b = ((weight - first.weight.detach()).norm() for weight in weights)
        return bool(0.5 < a / b < 2)

    entrants = both_paths(train) | {"rbms": peers.rbms_training(first, data, scheme, **options)}
    title = f"{type(scheme).__name__}-{scheme.k} update, 784×{n_hidden}, batches of {batch_size}"
    note = "Training uses the centred gradient. rbms also normalises it, and writes no file here."
    return Race(title, updates, entrants, ("rbms",), moved_as_far, ("rbms",), (origin, note))


def fit(batch_size: int, n_rows: int, device: str) -> Race:
    """Both sides take and give arrays, so this runs on the CPU whatever the device."""
    x, epochs = machines.digits()[:n_rows].numpy(), 2
    options = {"learning_rate": 0.05, "batch_size": batch_size, "n_iter": epochs, "random_state": 0}
    entrants: Entrants = {
        "scikit-learn": lambda: BernoulliRBM(256, **options).fit(x),
        "auto": lambda: RBMTransformer(256, **options).fit(x),
    }

    def learned_as_much(*estimators: Any) -> bool:
        ours, theirs = (estimator.transform(x).std(0).mean() for estimator in estimators)
        return bool(ours > theirs / 2)

    title = f"Update in RBMTransformer.fit, 784×256, batches of {batch_size}"
    return Race(title, epochs * n_rows // batch_size, entrants, PEERS[1:2], learned_as_much)


def ais(device: str) -> Race:
    (model, origin), chains, n = machines.trained_machine(device), 100, 500
    options = {"chains": chains, "n_temperatures": n, "base": machines.digits(device)[:1000]}
    entrants = both_paths(
        lambda **how: rt.metrics.log_partition(model, method="ais", check=False, **how).value,
        **options,
    )
    entrants["rbms"] = peers.rbms_ais(model, chains, n)
    note = (
        "AIS runs with check=False, which leaves out the second, checking run that rbms does not "
        "make. Ours starts from the data's frequencies, and rbms from the visible biases."
    )
    return Race(
        f"AIS, one temperature, trained 784×500, {chains} chains",
        n,
        entrants,
        ("rbms", "reference"),
        lambda log_z, expected: abs(log_z / expected - 1) < 0.02,
        notes=(origin, note),
    )


def tempering(device: str) -> Race:
    (model, origin), steps = machines.trained_machine(device), 40
    betas = torch.linspace(0.3, 1, 24)
    start = rt.sample(model, machines.digits(device)[:50], steps=200, seed=0)
    entrants = both_paths(
        lambda **how: rt.parallel_tempering(model, start, check=False, **how).v,
        steps=steps,
        betas=betas,
    )
    entrants["rbms"] = peers.rbms_tempering(model, start, steps, betas)
    note = (
        "Tempering runs with check=False, which leaves out the second, checking run that rbms does "
        "not make. In a step rbms tries every pair of neighbours, and ours every other pair."
    )
    return Race(
        f"Tempering step, trained 784×500, {len(betas)} temperatures of {len(start)} chains",
        steps,
        entrants,
        ("rbms", "reference"),
        alike(model.free_energy, start),
        ("rbms",),  # it swaps by another rule
        (origin, note),
    )


def spin_race(
    title: str, sampler: Callable[..., Tensor], model: Any, start: Tensor, **options: Any
) -> Race:
    entrants = both_paths(sampler, model, start, **options)
    title = f"{title}, {len(start)} chains"
    return Race(title, options["sweeps"], entrants, ("reference",), alike(model.energy, start))


def glauber(n: int, chains: int, device: str) -> Race:
    model = machines.spin_glass(n).to(device)
    start = rt.glauber(model, chains, temperature=1, sweeps=100, seed=0)
    title = f"Glauber sweep, BoltzmannMachine of {n} spins"
    return spin_race(title, rt.glauber, model, start, temperature=1, sweeps=STEPS)


def critical(title: str, sampler: Callable[..., Tensor], sweeps: int, device: str) -> Race:
    model, temperature = rt.Ising(64).to(device), rt.theory.CRITICAL_TEMPERATURE
    start = rt.metropolis(
        model, torch.ones(64, 64, 64), temperature=temperature, sweeps=2000, seed=0
    )
    race = spin_race(
        f"{title}, 64×64", sampler, model, start, temperature=temperature, sweeps=sweeps
    )
    if sampler is rt.metropolis:
        race.entrants["NumPy"] = peers.numpy_checkerboard(start, temperature, sweeps)
        race.against = ("NumPy",)
    return race


RACES: dict[str, Callable[[str], Race]] = {
    "gibbs": gibbs_trained,
    "gibbs-untrained": gibbs_untrained,
    "gibbs-categorical": gibbs_categorical,
    "gibbs-spins": gibbs_spins,
    "pcd": partial(training, rt.PCD(10), 500, 500, 20),
    "rdm": partial(training, rt.Rdm(10), 500, 500, 20),
    "pcd-small": partial(training, rt.PCD(5), 200, 100, 100),
    "fit": partial(fit, 100, 5000),
    "fit-small-batches": partial(fit, 10, 2000),
    "ais": ais,
    "tempering": tempering,
    "glauber": partial(glauber, 160, 500),
    "glauber-few-chains": partial(glauber, 160, 100),
    "wolff": partial(critical, "Wolff move", rt.wolff, 30),
    "metropolis": partial(critical, "Metropolis sweep", rt.metropolis, 1000),
}
