"""Time the samplers beside their peers, and print the table of docs/performance.md.

It needs the `bench` extra: pip install -e ".[bench]"
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import peers
import torch
from machines import digits, trained_machine
from threadpoolctl import threadpool_limits
from torch import Tensor

import rbm_tutor as rt
from rbm_tutor.kernels.backend import numba_problem
from rbm_tutor.sampling.gibbs import run_chains

CHAINS, STEPS, UPDATES, K, LR, SWEEPS = 500, 100, 40, 10, 0.01, 1000
OURS = ("reference", "auto")
PEERS = ("rbms", "scikit-learn", "NumPy")


@dataclass
class Race:
    """One job, done by several programs."""

    title: str
    units: int  # steps, updates or sweeps in the job
    entrants: dict[str, Callable[[], Any]]
    # From a result to statistics (n, chains), on which all must agree with the reference.
    statistics: Callable[[Tensor], Tensor] | None = None


def gibbs_race(name: str, model: rt.BernoulliRBM, data: Tensor) -> Race:
    start = rt.sample(model, data[:CHAINS], steps=200, seed=0)
    v, h = run_chains(model, start, 1, generator := torch.Generator(model.device).manual_seed(1))
    before, after = torch.cat([v, h], 1), torch.cat(run_chains(model, v, 1, generator), 1)
    flipped = float((before != after).float().mean())
    entrants: dict[str, Callable[[], Any]] = {
        backend: partial(rt.sample, model, start, steps=STEPS, backend=backend, seed=2)
        for backend in OURS
    }
    entrants["rbms"] = peers.rbms_gibbs(model, start, STEPS)
    if start.is_cpu:
        entrants["scikit-learn"] = peers.sklearn_gibbs(model, start, STEPS)
    return Race(
        f"Gibbs step, {name} ({flipped:.0%} of units flip)",
        STEPS,
        entrants,
        lambda v: torch.stack([model.free_energy(v), (v != start).float().mean(1)]),
    )


def training_race(model: rt.BernoulliRBM, data: Tensor) -> Race:
    def train(scheme: rt.Scheme, backend: str) -> None:
        options = {"updates": UPDATES, "batch_size": CHAINS, "lr": LR, "progress": False}
        rt.train(copy.deepcopy(model), data, scheme, backend=backend, seed=0, **options)

    entrants: dict[str, Callable[[], Any]] = {
        f"{backend}/{type(scheme).__name__}-{K}": partial(train, scheme, backend)
        for scheme in (rt.PCD(K), rt.Rdm(K))
        for backend in OURS
    }
    entrants["rbms"] = peers.rbms_pcd(model, data, K, UPDATES, CHAINS, LR)
    return Race("Training update", UPDATES, entrants)


def metropolis_race(device: str) -> Race:
    model, temperature = rt.Ising(64).to(device), rt.theory.CRITICAL_TEMPERATURE
    run = partial(rt.metropolis, model, temperature=temperature)
    start = run(torch.ones(64, 64, 64), sweeps=2000, seed=0)
    entrants: dict[str, Callable[[], Any]] = {
        backend: partial(run, start, sweeps=SWEEPS, backend=backend, seed=1) for backend in OURS
    }
    entrants["NumPy"] = peers.numpy_checkerboard(start, temperature, SWEEPS)
    return Race(
        "Metropolis sweep, 64×64, 64 chains",
        SWEEPS,
        entrants,
        lambda s: torch.stack([model.energy(s), (model.as_spins(s) != start).sum(model.axes)]),
    )


def check(race: Race) -> None:
    """Run each sampler once, to warm it up and to see that none is fast by not sampling."""
    if race.statistics is None:
        return
    results = {name: race.statistics(work()) for name, work in race.entrants.items()}
    for name, result in results.items():
        gap = result - results["reference"]
        if not (gap.mean(1).abs() <= 5 * gap.std(1) / gap.shape[1] ** 0.5).all():
            raise SystemExit(f"{race.title}: {name} does not agree with the reference.")


def time_race(race: Race, repeats: int, device: str) -> dict[str, list[float]]:
    """Milliseconds a unit. The entrants take turns, so a busy moment does not fall on one alone."""
    times: dict[str, list[float]] = {name: [] for name in race.entrants}
    for _ in range(repeats):
        for name, work in race.entrants.items():
            time.sleep(0.15)  # the last entrant's idle threads go on spinning for a while
            began = time.perf_counter()
            work()
            if device == "cuda":
                torch.cuda.synchronize()
            times[name].append(1000 * (time.perf_counter() - began) / race.units)
    return times


def print_rows(title: str, times: dict[str, list[float]]) -> None:
    best = {name: min(each) for name, each in times.items()}
    peer = min((name for name in PEERS if name in best), key=best.__getitem__)
    for ours in (name for name in times if name.startswith("auto")):
        variant = ours.removeprefix("auto")
        columns = [*PEERS, *(backend + variant for backend in OURS)]
        cells = [f"{best[name]:.3g}" if name in best else "" for name in columns]
        typical = statistics.median(times[peer]) / statistics.median(times[ours])
        cells += [f"**{best[peer] / best[ours]:.1f}×**", f"{typical:.1f}×"]
        print("|", " | ".join([title + variant.replace("/", ", "), *cells]), "|", flush=True)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if min(options.threads, options.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1.")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no CUDA device.")
    if problem := numba_problem():
        parser.error(problem)
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)
    torch.manual_seed(0)  # rbms draws from the global generator

    trained, origin = trained_machine(options.device)
    untrained = rt.BernoulliRBM(784, 500, seed=0).to(options.device)
    data = digits().to(options.device)
    packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "numba", *PEERS))
    print(f"Device: {options.device}. Threads: {options.threads}. {packages}.")
    print(f"Trained machine: {origin}.")
    print(f"Milliseconds, the best of {options.repeats} rounds.\n")
    print("| Work |", " | ".join([*PEERS, *OURS]), "| Faster peer / auto | By medians |")
    print("|---|" + "--:|" * 7)
    for race in (
        gibbs_race("trained", trained, data),
        gibbs_race("untrained", untrained, data),
        training_race(trained, data),
        metropolis_race(options.device),
    ):
        check(race)
        print_rows(race.title, time_race(race, options.repeats, options.device))


if __name__ == "__main__":
    main()
