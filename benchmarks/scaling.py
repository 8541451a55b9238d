"""Time and peak memory of the compiled samplers with ten times the chains or the steps.

Each row runs in a process of its own, because a process's peak memory never falls.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

from machines import spin_glass, trained_machine
from torch import Tensor

import rbm_tutor as rt


def measure(run: Callable[..., Tensor], unit: str, chains: int, steps: int) -> tuple[float, float]:
    """The best of three times in seconds, and the process's peak memory in MiB."""
    run = partial(run, backend="compiled", **{unit: steps})
    state, times = run(chains, seed=0), []
    for seed in 1, 2, 3:
        began = time.perf_counter()
        state = run(state, seed=seed)
        times.append(time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return min(times), peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    rbm, origin = trained_machine()
    print(origin, end="\n\n")
    print("| Work | Chains | Steps | Seconds | Against the first | Peak memory, MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    lattice, glass = rt.Ising(64), spin_glass(160)
    jobs = {
        "Gibbs, trained": (partial(rt.sample, rbm), "steps", 500, 100),
        "Metropolis, 64×64": (
            partial(rt.metropolis, lattice, temperature=2.27),
            "sweeps",
            64,
            1000,
        ),
        "Wolff, 64×64": (partial(rt.wolff, lattice, temperature=2.27), "sweeps", 16, 1000),
        "Glauber, 160 spins": (partial(rt.glauber, glass, temperature=1), "sweeps", 500, 300),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for title, (*job, chains, steps) in jobs.items():
            pool.apply(measure, (*job, 1, 1))  # compiling takes memory too: fill the cache first
            sizes = [(chains, steps), (10 * chains, steps), (chains, 10 * steps)]
            results = [pool.apply(measure, (*job, *size)) for size in sizes]
            for (n, t), (seconds, peak) in zip(sizes, results, strict=True):
                ratio = seconds / results[0][0]
                print(f"| {title} | {n:,} | {t:,} | {seconds:.3f} | {ratio:.1f}× | {peak:.0f} |")


if __name__ == "__main__":
    main()
