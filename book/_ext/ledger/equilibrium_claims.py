"""The supplement's 27 figures, each with its criteria."""

from collections.abc import Callable, Iterator

import numpy as np

from ledger.criteria import (
    WORDS,
    NotMeasured,
    Run,
    above,
    ages,
    at,
    best,
    best_time,
    between,
    dips,
    last,
    of,
    share,
)
from ledger.verdicts import Check, Claim
from rbm_tutor.experiments.records import Record

Checks = Iterator[Check]


def likelihood(run: Run) -> float:
    return run["data_log_likelihood"]


def thermalisation(run: Run) -> float:
    return run["thermalisation"] or np.inf


def by_k(r: Record) -> Checks:
    long, short = (of(r, likelihood, "Rdm", k, ages(r, "Rdm", 100)[-1]) for k in (100, 10))
    yield above("At equal age, Rdm-100 has a higher likelihood than Rdm-10", long, short)
    pcd = of(r, likelihood, "PCD", 100)
    yield above("At equal cost, PCD-100 has a higher likelihood than Rdm-100", pcd, long)


def ones(r: Record) -> Checks:
    rarest = of(r, lambda run: np.min(at("shares_from_noise", 100)(run)), "Rdm", 100)
    yield between("At 100 steps, the rarest digit's share", rarest, 0.04, 0.1)
    for origin in ("noise", "data"):
        found = of(r, share(origin, [1]), "Rdm", 100)
        yield between(f"From {origin}, the share of ones at the end", found, 0.8, 1)


def energy(r: Record) -> Checks:
    for k in (10, 50, 100):
        data = of(r, lambda run: run["data_mean_energy"], "Rdm", k)
        chains = of(r, last("mean_energy"), "Rdm", k)
        yield above(f"Rdm-{k}: the data's energy is above that of the longest chains", data, chains)
    yield from dips(r, "energy", "frechet")


def improving(r: Record) -> Checks:
    *_, earlier, oldest = ages(r, "Rdm", 100)
    for age in (earlier, oldest):
        times = of(r, best_time("second_moment"), "Rdm", 100, age)
        yield between(f"At age {age:,}, the time of the best second moments", times, 50, 200)
    for name in ("adversarial_test", "spectrum"):
        young, old = (of(r, best(name), "Rdm", 100, age) for age in (earlier, oldest))
        yield above(f"The best {WORDS[name]} falls between those ages", young, old)
    young, old = (of(r, likelihood, "Rdm", 100, age) for age in (earlier, oldest))
    yield between("Meanwhile the likelihood's gain in nats", old - young, -1000, 2)


def schemes(r: Record) -> Checks:
    age = ages(r, "Rdm", 100)[-1]
    for name in ("adversarial_test", "spectrum"):
        short, middle, long = (of(r, best(name), "Rdm", k, age) for k in (10, 50, 100))
        yield between(f"Best {WORDS[name]}: Rdm-10 over Rdm-100", short / long, 0.5, 2)
        for scheme in ("CD", "PCD"):
            few, many = (of(r, best(name), scheme, k) for k in (10, 100))
            yield above(f"Best {WORDS[name]}: {scheme}-100 is worse than Rdm-50", many, middle)
            yield above(f"Best {WORDS[name]}: {scheme}-10 is worse than {scheme}-100", few, many)


def merging(r: Record) -> Checks:
    for k in (10, 50, 100):
        young, old = (of(r, thermalisation, "Rdm", k, ages(r, "Rdm", k)[i]) for i in (0, -1))
        yield above(f"Rdm-{k} thermalises when young, and ten times later when old", old, young, 10)


def ageing(r: Record) -> Checks:
    def rho(wait: int) -> Callable[[Run], float]:
        return lambda run: run["rho"][r.settings["waits"].index(wait)][run["lags"].index(100)]

    for short, long in [(10, 100), (100, 1000)]:
        slower, faster = (of(r, rho(wait), "Rdm", 10) for wait in (long, short))
        yield above(f"Rdm-10: ρ(100, {long}) is above ρ(100, {short})", slower, faster)
    k = max(run["k"] for run in r.runs if run["scheme"] == "Rdm")
    age = ages(r, "Rdm", k)[0]
    gap = of(r, lambda run: np.abs(np.diff(run["rho"][-2:], axis=0)).max(), "Rdm", k, age)
    yield between(
        f"Rdm-{k} at age {age}: the largest gap in ρ between the longest waits", gap, 0, 0.1
    )


def cd_samples(r: Record) -> Checks:
    cd, rdm = (of(r, best("frechet"), scheme, 100) for scheme in ("CD", "Rdm"))
    yield above("From noise, CD-100's best Fréchet distance is twice Rdm-100's or more", cd, rdm, 2)
    kept = of(r, at("unchanged_from_data", 1000), "CD", 100)
    yield between("From the data, the share still the same digit after 1,000 steps", kept, 0.5, 1)


def cd_curves(r: Record) -> Checks:
    for k in (10, 100):
        cd, rdm = (of(r, best("second_moment"), s, k, ages(r, "CD", k)[-1]) for s in ("CD", "Rdm"))
        yield above(
            f"CD-{k}'s best second-moment error is 1.5 times Rdm-{k}'s or more", cd, rdm, 1.5
        )


def pcd_curves(r: Record) -> Checks:
    for k in (10, 100):
        at_k, at_last = (of(r, m, "PCD", k) for m in (at("frechet", k), last("frechet")))
        yield above(f"PCD-{k}: the Fréchet distance is higher at k than at the end", at_k, at_last)


def pcd_samples(r: Record) -> Checks:
    times = of(r, best_time("frechet"), "PCD", 100)
    yield between("From noise, the time of the best Fréchet distance", times, 5000, 200_000)
    kept = of(r, at("unchanged_from_data", 1000), "PCD", 100)
    yield between("From the data, the share still the same digit after 1,000 steps", kept, 0.3, 1)


def genomes(r: Record) -> Checks:
    yield from dips(r, "second_moment", "third_moment")
    young, old = (of(r, thermalisation, "Rdm", 100, ages(r, "Rdm", 100)[i]) for i in (0, -1))
    yield between("Rdm-100: the youngest machine's thermalisation time", young, 1, 100)
    yield above("The oldest machine's is above k", old, np.full_like(old, 100))


def cover(r: Record) -> Checks:
    def missed(t: int) -> Callable[[Run], float]:
        def measure(run: Run) -> float:
            case = {key: run[key] for key in ("seed", "k", "age")}
            data, chains = (r.load(f"projected_{x}", **case) for x in ("data", "samples"))
            samples = chains[run["times"].index(t)].astype(float)
            return np.linalg.norm(data[:, None] - samples, axis=2).min(1).mean()

        return measure

    for t in (10, 1000):
        criterion = (
            f"Projected genomes are farther from their nearest sample at {t} than at 100 steps"
        )
        yield above(criterion, of(r, missed(t), "Rdm", 100), of(r, missed(100), "Rdm", 100))


def good_at_k(r: Record) -> Checks:
    k = r.runs[0]["k"]
    ratio = of(r, lambda run: at("second_moment", k)(run) / run["perfect_second_moment"], "Rdm", k)
    yield between("At k steps, the second-moment error over real data's", ratio, 0, 3)


def biased(r: Record) -> Checks:
    k = r.runs[0]["k"]
    late, at_k = (of(r, m, "Rdm", k) for m in (last("second_moment"), at("second_moment", k)))
    yield above("The second-moment error ends at twice its value at k or more", late, at_k, 2)


def trousers(r: Record) -> Checks:
    yield from biased(r)
    found = of(r, share("noise", [1, 5, 7, 9]), "Rdm", r.runs[0]["k"])
    yield between("The share of trousers and shoes (0.4 of the data) at the end", found, 0.6, 1)


def peaks(r: Record) -> Checks:
    return dips(r, "second_moment", "third_moment", "adversarial_train", "spectrum", "frechet")


def mnist_peaks(r: Record) -> Checks:
    return dips(r, "second_moment", "third_moment", "adversarial_test", "spectrum")


def face_peaks(r: Record) -> Checks:
    return dips(r, "second_moment", "adversarial_train")


def claim(
    figure: int | str, data: str, checks: Callable[[Record], Checks], statement: str, note: str = ""
) -> Claim:
    """A claim that counts as not run if the record lacks a machine that it is about."""

    def measured(record: Record) -> list[Check]:
        try:
            return list(checks(record))
        except NotMeasured:
            return []

    return Claim(f"Supplement, figure {figure}", statement, f"memory-{data}", measured, note)


PEAK = "Samples are best after about k steps."
ALIKE = "At k steps the samples resemble the data."
BIASED = "Long chains over-represent some kinds."
BY_EYE = "The paper shows pictures. We can only test a statistic, which asks for less."
YOUNG = "The paper's machine has had forty times as many updates as ours."
HASTY = f"{YOUNG} Our rate is five times as high, which makes it harder for persistent chains."
OWN = "The book cannot fetch these images. Run the experiment on your own copy, with `--data`."

CLAIMS = [
    claim(
        1,
        "mnist",
        by_k,
        "The likelihood depends on k and on the scheme.",
        "The text gives no values or order, so the criteria are what its argument implies.",
    ),
    claim(2, "mnist", ones, "Rdm-100 gives all digits at 100 steps, and later nearly only ones."),
    claim(3, "mnist", mnist_peaks, PEAK),
    claim(
        4,
        "mnist",
        energy,
        "Long chains sink below the data's energy. FID behaves as the others.",
        "Our Fréchet distance uses a small classifier, so it is not the FID.",
    ),
    claim(
        5,
        "mnist",
        improving,
        "The peak settles at k early, and improves after the likelihood stops.",
    ),
    claim(6, "mnist", schemes, "Rdm's best quality hardly depends on k, and beats CD's and PCD's."),
    claim(
        7,
        "mnist",
        merging,
        "Chains from noise and from data merge, later for older machines.",
        "The paper reads this off the spectrum error. We use `thermalization_time`.",
    ),
    claim(
        8,
        "mnist",
        ageing,
        "An Rdm-10 machine ages, and one in equilibrium does not.",
        "The paper's equilibrium machine is Rdm-10,000 at age 40,000. Ours is a young one.",
    ),
    claim(
        9,
        "mnist",
        cd_samples,
        "CD-100 makes no digits from noise, and stays near a real start.",
        YOUNG,
    ),
    claim(
        10,
        "mnist",
        cd_curves,
        "CD with small k generates badly.",
        "The paper finds CD-1,000 good. That is part of the paper scale only.",
    ),
    claim(11, "mnist", pcd_curves, "PCD has almost no memory of k.", HASTY),
    claim(
        12,
        "mnist",
        pcd_samples,
        "PCD-100 needs some 10,000 steps for good, independent digits.",
        HASTY,
    ),
    claim(
        13,
        "genomes",
        genomes,
        "On genomes, young machines are in equilibrium and old ones peak at k.",
    ),
    claim(14, "genomes", cover, "Projected samples cover the genomes best at k steps."),
    claim(15, "celeba", face_peaks, f"Black-and-white CelebA: {PEAK.lower()}", OWN),
    claim(16, "celeba", biased, f"Black-and-white CelebA: {BIASED.lower()}", OWN),
    claim(17, "fashion", good_at_k, f"Fashion-MNIST: {ALIKE.lower()}", BY_EYE),
    claim(18, "fashion", trousers, "Fashion-MNIST: long chains favour trousers and shoes."),
    claim("19 (Fashion-MNIST)", "fashion", peaks, PEAK),
    claim("19 (silhouettes)", "silhouettes", peaks, PEAK),
    claim("19 (CIFAR-10)", "cifar", peaks, PEAK),
    claim("19 (smallNORB)", "norb", peaks, PEAK, OWN),
    claim("19 (CelebA)", "celeba-colour", peaks, PEAK, OWN),
    claim(20, "silhouettes", good_at_k, f"Silhouettes: {ALIKE.lower()}", BY_EYE),
    claim(21, "silhouettes", biased, f"Silhouettes: {BIASED.lower()}", BY_EYE),
    claim(22, "norb", good_at_k, f"smallNORB: {ALIKE.lower()}", OWN),
    claim(23, "norb", biased, f"smallNORB: {BIASED.lower()}", OWN),
    claim(24, "cifar", good_at_k, f"CIFAR-10: {ALIKE.lower()}", BY_EYE),
    claim(25, "cifar", biased, f"CIFAR-10: {BIASED.lower()}", BY_EYE),
    claim(26, "celeba-colour", good_at_k, f"CelebA in colour: {ALIKE.lower()}", OWN),
    claim(27, "celeba-colour", biased, f"CelebA in colour: {BIASED.lower()}", OWN),
]
