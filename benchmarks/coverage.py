"""How often each estimator is right, how often it warns, and how often it is wrong and silent.

docs/coverage.md says how to read the table. Name any words to run only the cases that hold one.
"""

# Numba looks for the library of this name, and every script in this folder would hand it this file.
if __name__ == "coverage":
    raise ImportError("benchmarks/coverage.py is a script, not the coverage library.")

import argparse
import math
import multiprocessing
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import lfilter
from sklearn.cluster import KMeans
from torch import Tensor
from tqdm import tqdm

import rbm_tutor as rt
from rbm_tutor import metrics, theory

T_C = theory.CRITICAL_TEMPERATURE


class Trial(NamedTuple):
    """One call of an estimator. ``right`` is None if it gave no answer, which it then said."""

    estimator: str
    right: bool | None
    warned: bool


Trials = Iterator[Trial]
Machine = tuple[rt.BernoulliRBM, Tensor]  # with its data


def trial(
    estimator: str, call: Callable[[], object], is_right: Callable[..., bool | None]
) -> Trial:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    right = is_right(result)
    return Trial(estimator, right, right is None or any(w.category is UserWarning for w in caught))


def covers(truth: float, estimate: metrics.Estimate) -> bool:
    return abs(estimate.value - truth) <= 2 * estimate.stderr


def near(truth: float, time: float | None) -> bool | None:
    """A time has no error bar. It is right within a factor of two."""
    return None if time is None else truth / 2 <= time <= 2 * truth


def autoregressive(
    repeats: int, rng: torch.Generator, a: float, chains: int, samples: int, start: float = 0.0
) -> Trials:
    """x(t) = a x(t - 1) + noise, of mean 0 and variance 1, from ``start`` off equilibrium."""
    for _ in range(repeats):
        noise = torch.randn(samples, chains, generator=rng).double().numpy()
        noise[0] += start
        noise[1:] *= math.sqrt(1 - a * a)
        x = lfilter([1], [1, -a], noise, axis=0)
        yield trial("mean_with_error", partial(metrics.mean_with_error, x), partial(covers, 0))
        yield trial("jackknife", partial(metrics.jackknife, torch.var, x), partial(covers, 1))
        tau = partial(metrics.autocorrelation_time, x)
        yield trial("autocorrelation_time", tau, partial(near, (1 + a) / (1 - a)))


def lattice_truth(size: int, temperature: float, rng: torch.Generator) -> dict[str, float]:
    """By enumeration, or else by Kaufman's formula for the energy and a long run for m."""
    if size == 4:
        exact = vars(theory.exact_ising(size, temperature=temperature))
        names = ("energy", "susceptibility", "specific_heat", "binder_cumulant")
        return {name: exact[name] for name in names} | {"magnetization": exact["abs_magnetization"]}
    options = {"burn_in": 2 * size**2, "samples": 10_000, "thin": max(1, 4096 // size**2)}
    up = torch.ones(128, size, size)
    run = rt.record(rt.Ising(size), up, temperature=temperature, seed=rng, **options)
    m = run.magnetization.abs().double().numpy()
    below, energy, above = theory.finite_lattice_energy(size, temperature + np.r_[-1e-3, 0, 1e-3])
    return {
        "energy": energy,
        "specific_heat": (above - below) / 2e-3,
        "magnetization": m.mean(),
        "susceptibility": size**2 / temperature * m.var(),
        "binder_cumulant": 1 - (m**4).mean() / (3 * (m**2).mean() ** 2),
    }


def lattice(
    repeats: int,
    rng: torch.Generator,
    size: int,
    temperature: float,
    chains: int,
    samples: int,
    burn_in: int,
    cold: bool = False,
) -> Trials:
    """Metropolis chains, from random spins or from all up. One recording holds every repeat's."""
    truth = lattice_truth(size, temperature, rng)
    start = torch.ones(repeats * chains, size, size) if cold else repeats * chains
    options = {"temperature": temperature, "samples": samples, "burn_in": burn_in, "seed": rng}
    whole = rt.record(rt.Ising(size), start, **options)
    for m, e in zip(
        whole.magnetization.split(chains, 1), whole.energy.split(chains, 1), strict=True
    ):
        run = rt.sampling.Recording(m, e, None, temperature, size**2)
        for name, value in truth.items():
            yield trial(name, partial(getattr(metrics, name), run), partial(covers, value))


def two_valleys(n: int, weight: float, tilt: float = 0.0) -> rt.BernoulliRBM:
    """One hidden unit that turns all n units on or off. The odds of on are exp(tilt)."""
    model = rt.BernoulliRBM(n, 1).requires_grad_(False)
    model.weight[:], model.visible_bias[:] = weight, -weight / 2
    model.hidden_bias[:] = tilt - n * weight / 2
    return model


def relaxation(
    repeats: int,
    rng: torch.Generator,
    weight: float,
    tilt: float,
    chains: int,
    steps: int,
    data_on: float | None = None,
) -> Trials:
    """Two valleys, between which h is a chain of two states that can be solved.

    A share ``data_on`` of the data lies in the first valley: by default, the machine's own share.
    """
    n, times = 12, metrics.log_times(steps)
    model, p_on = two_valleys(n, weight, tilt), 1 / (1 + math.exp(-tilt))
    on = torch.arange(n + 1.0).double()
    next_h = torch.sigmoid(weight * (on - n / 2) + tilt)
    from_off, from_noise, from_on = (
        float(torch.distributions.Binomial(n, logits=on.new_tensor(x)).log_prob(on).exp() @ next_h)
        for x in (-weight / 2, 0.0, weight / 2)
    )
    decay, data_on = from_on - from_off, p_on if data_on is None else data_on
    gap = max(abs(from_noise - p_on), decay * abs(data_on - p_on))  # after the first step

    def settled(t: float | None) -> bool | None:
        """Whether after t steps each start's exact share is within two errors of equilibrium's."""
        return t and gap * decay ** (t - 1) <= 2 * math.sqrt(p_on * (1 - p_on) / chains)

    def advice(found: metrics.Diagnosis) -> bool | None:
        if found.regime == "out of equilibrium":  # never true of a machine's own samples
            return data_on != p_on
        return settled(found.steps) if found.regime == "equilibrium" else None

    def mixing_time() -> metrics.Timescale:
        [rho] = metrics.two_time_autocorrelation(model, chains, waits=[steps], lags=times, seed=rng)
        return metrics.mixing_time(times, rho)

    for _ in range(repeats):
        h = (torch.rand(4 * chains, 1, generator=rng) < data_on).float()
        data = torch.bernoulli(model.visible_mean(h), generator=rng)
        found = metrics.diagnose(model, data, steps=steps, chains=chains, seed=rng)
        yield trial("diagnose", lambda found=found: found, advice)
        both = found.from_noise.samples, found.from_data.samples
        call = partial(metrics.thermalization_time, model, *both)
        yield trial("thermalization_time", call, lambda t: settled(t.value and 2 * t.value))
        yield trial("mixing_time", mixing_time, lambda t: near(-1 / math.log(decay), t.value))


def random_machine(n: int, scale: float) -> Machine:
    """n × 10 with Gaussian parameters, and its own exact samples. It has several valleys."""
    model, rng = rt.BernoulliRBM(n, 10).requires_grad_(False), torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.normal_(0, scale, generator=rng)
    return model, rt.sample_exact(model, 2000, seed=rng)


def narrow_valley() -> Machine:
    """Half the data lie in a valley that holds nearly all of Z, and that is hard to find."""
    model = rt.BernoulliRBM(200, 1).requires_grad_(False)
    model.weight[:], model.visible_bias[:], model.hidden_bias[:] = 6, -2, -772
    h = (torch.arange(300) % 2)[:, None].float()
    return model, torch.bernoulli(model.visible_mean(h), generator=torch.Generator().manual_seed(0))


@cache
def trained(name: str, hidden: int, k: int, updates: int, lr: float, seed: int) -> Machine:
    data = rt.data.load(name).binarize().x
    model = rt.BernoulliRBM(data.shape[1], hidden, seed=seed)
    recipe = {"updates": updates, "batch_size": 100, "lr": lr, "seed": seed, "progress": False}
    with warnings.catch_warnings(action="ignore"):  # frozen chains are what makes these hard
        rt.train(model, data, rt.PCD(k), **recipe)
    return model.requires_grad_(False), data


def with_idle_units(model: rt.BernoulliRBM, idle: int) -> rt.BernoulliRBM:
    """The same distribution of v. Each idle hidden unit doubles Z, and the cost of its sum."""
    wide = rt.BernoulliRBM(model.n_visible, model.n_hidden + idle).requires_grad_(False)
    wide.weight.zero_()[: model.n_hidden] = model.weight
    wide.hidden_bias.zero_()[: model.n_hidden] = model.hidden_bias
    wide.visible_bias[:] = model.visible_bias
    return wide


def annealing(
    repeats: int, rng: torch.Generator, make: Callable[[], Machine], idle: int, temperatures: int
) -> Trials:
    """Without idle units the package checks by the exact sum, and with them by the opposite run."""
    small, data = make()
    model = with_idle_units(small, idle)
    log_z = metrics.log_partition(small).value + idle * math.log(2)
    log_p = -float(model.free_energy(data).mean()) - log_z
    options = {"n_temperatures": temperatures, "seed": rng}
    for _ in range(repeats):
        for method in ("ais", "reverse-ais"):
            call = partial(metrics.log_partition, model, method=method, base=data, **options)
            yield trial(f"log_partition, {method}", call, partial(covers, log_z))
        call = partial(metrics.log_likelihood, model, data, method="ais", **options)
        yield trial("log_likelihood, ais", call, partial(covers, log_p))


def tempering(
    repeats: int,
    rng: torch.Generator,
    make: Callable[[], Machine],
    chains: int,
    steps: int,
    rungs: int,
) -> Trials:
    """The share of samples in one of two clusters of exact samples, against theirs."""
    model, _ = make()
    exact = rt.sample_exact(model, 20_000, seed=rng)
    clusters = KMeans(2, n_init=10, random_state=0).fit(exact[:2000])
    share = clusters.predict(exact).mean()
    truth = metrics.Estimate(share, math.sqrt(share * (1 - share) / chains))
    options = {"steps": steps, "betas": torch.linspace(0, 1, rungs), "seed": rng}
    for _ in range(repeats):
        call = partial(rt.parallel_tempering, model, chains, **options)
        yield trial(
            "parallel_tempering", call, lambda r: covers(clusters.predict(r.v).mean(), truth)
        )


def tilted_valleys(weight: float) -> Machine:
    model = two_valleys(12, weight, tilt=1.4)
    return model, rt.sample_exact(model, 2000, seed=0)


MILD, RUGGED = partial(random_machine, 30, 0.5), partial(random_machine, 60, 1.0)
DIGITS = partial(trained, "mnist-10k", 12, 1, 1000, 0.05, 0)
GENOMES_1 = partial(trained, "genomes", 20, 1, 8000, 0.1, 0)
GENOMES_10 = partial(trained, "genomes", 20, 10, 3000, 0.05, 1)
LOW, HIGH = partial(tilted_valleys, 3.0), partial(tilted_valleys, 8.0)

# The name, whether the case is easy, the repeats, the function and its arguments.
CASES: list[tuple] = [
    ("AR(1), τ = 9, 1 × 10,000", True, 1000, autoregressive, 0.8, 1, 10_000),
    ("AR(1), τ = 3, 32 × 200", True, 1000, autoregressive, 0.5, 32, 200),
    ("AR(1), τ = 39, 1 × 500", False, 1000, autoregressive, 0.95, 1, 500),
    ("AR(1), τ = 39, 4 × 1,200", False, 1000, autoregressive, 0.95, 4, 1200),
    ("AR(1), τ = 19, 16 × 500, start 1.5σ off", False, 1000, autoregressive, 0.9, 16, 500, 1.5),
    ("Ising 4², T = 2.5, 1 × 4,000", True, 1000, lattice, 4, 2.5, 1, 4000, 100),
    ("Ising 16², T = 3, 16 × 500", True, 600, lattice, 16, 3.0, 16, 500, 200),
    (
        "Ising 16², T = 2, 16 × 500, rare reversals",
        False,
        400,
        lattice,
        16,
        2.0,
        16,
        500,
        300,
        True,
    ),
    ("Ising 16², T_c, 4 × 1,000", False, 400, lattice, 16, T_C, 4, 1000, 1000),
    ("Ising 64², T_c, 1 × 1,000", False, 128, lattice, 64, T_C, 1, 1000, 10_000),
    ("Ising 32², T_c, 32 × 1,000, no burn-in", False, 60, lattice, 32, T_C, 32, 1000, 0),
    ("Ising 32², T = 1, 32 × 200, stripes", False, 60, lattice, 32, 1.0, 32, 200, 200),
    ("Valleys, quick, 2,000 chains", True, 100, relaxation, 2.0, 1.0, 2000, 200),
    ("Valleys, slow, 800 chains", False, 60, relaxation, 3.0, 1.5, 800, 500),
    ("Valleys, slow, 200 chains", False, 60, relaxation, 3.0, 1.5, 200, 300),
    ("Valleys, quick, 30 chains", False, 200, relaxation, 2.0, 1.0, 30, 100),
    ("Valleys, frozen, starts agree", False, 60, relaxation, 8.0, 1.5, 500, 100, 0.52),
    ("AIS, mild, 100 steps, summed", True, 200, annealing, MILD, 0, 100),
    ("AIS, mild, 100 steps, idle units", True, 200, annealing, MILD, 30, 100),
    ("AIS, rugged, 5 steps, summed", False, 300, annealing, RUGGED, 0, 5),
    ("AIS, rugged, 20 steps, idle units", False, 300, annealing, RUGGED, 30, 20),
    ("AIS, rugged, 5 steps, idle units", False, 300, annealing, RUGGED, 30, 5),
    ("AIS, narrow valley, summed", False, 20, annealing, narrow_valley, 0, 200),
    ("AIS, narrow valley, idle units", False, 20, annealing, narrow_valley, 39, 200),
    ("AIS, digits, 50 steps, idle units", False, 30, annealing, DIGITS, 20, 50),
    ("AIS, digits, 500 steps, idle units", False, 30, annealing, DIGITS, 20, 500),
    ("AIS, genomes, 6,000 steps, summed", False, 1, annealing, GENOMES_1, 0, 6000),
    ("AIS, genomes, 1,000 steps, idle units", False, 4, annealing, GENOMES_1, 20, 1000),
    ("Tempering, low barrier, 100 steps", True, 200, tempering, LOW, 100, 100, 5),
    ("Tempering, high barrier, 30 steps", False, 200, tempering, HIGH, 100, 30, 8),
    ("Tempering, high barrier, 60 steps", False, 200, tempering, HIGH, 100, 60, 8),
    ("Tempering, narrow valley, 100 steps", False, 20, tempering, narrow_valley, 50, 100, 8),
    ("Tempering, genomes, 600 steps", False, 3, tempering, GENOMES_10, 40, 600, 12),
]


def run_case(case: tuple, seed: int, scale: float) -> list[Trial]:
    name, _, repeats, function, *arguments = case
    torch.set_num_threads(1)
    rng = torch.Generator().manual_seed(zlib.crc32(f"{name} {seed}".encode()))
    return list(function(math.ceil(scale * repeats), rng, *arguments))


def shares(trials: list[Trial]) -> np.ndarray:
    """Right, warned, and wrong and silent."""
    return np.mean([(bool(t.right), t.warned, not (t.right or t.warned)) for t in trials], 0)


def report(rows: dict[str, list[tuple[str, bool, list[Trial]]]]) -> bool:
    """Print the tables, and return whether every estimator meets the targets."""
    print(
        "| Estimator | Wrong and silent, mean of the cases | In the worst case | Easy cases warn |"
    )
    print("|---|--:|--:|--:|")
    met = True
    for estimator, cases in rows.items():
        silent = [shares(trials)[2] for _, _, trials in cases]
        alarms = max((shares(trials)[1] for _, easy, trials in cases if easy), default=0)
        met &= np.mean(silent) <= 0.05 and alarms <= 0.1
        print(f"| `{estimator}` | {np.mean(silent):.1%} | {max(silent):.1%} | {alarms:.1%} |")
    print("\n| Estimator | Case | Easy | Runs | Right | Warns | Wrong and silent |")
    print("|---|---|---|--:|--:|--:|--:|")
    for estimator, cases in rows.items():
        for name, easy, trials in cases:
            figures = " | ".join(f"{share:.1%}" for share in shares(trials))
            print(f"| `{estimator}` | {name} | {'yes' * easy} | {len(trials):,} | {figures} |")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="such as Ising, or stripes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the repeats")
    parser.add_argument("--jobs", type=int, default=2, help="processes, of one thread each")
    args = parser.parse_args()
    cases = [c for c in CASES if any(word.lower() in c[0].lower() for word in args.words or [""])]
    if not cases or args.scale <= 0:
        parser.error("No case has one of these words, or --scale is not above 0.")
    rows = defaultdict(list)
    with multiprocessing.get_context("spawn").Pool(args.jobs) as pool:
        results = pool.imap(partial(run_case, seed=args.seed, scale=args.scale), cases)
        for (name, easy, *_), trials in zip(tqdm(cases, disable=None), results, strict=True):
            for estimator in dict.fromkeys(t.estimator for t in trials):
                rows[estimator].append(
                    (name, easy, [t for t in trials if t.estimator == estimator])
                )
    if not report(rows):
        raise SystemExit("An estimator misses a target.")


if __name__ == "__main__":
    main()
