"""Checks for the exercises of chapters 1 and 2."""

import torch

from rbm_tutor.classroom.checking import (
    Answer,
    Hint,
    compare,
    exercise,
    noise,
    result,
    results,
    seeded,
)
from rbm_tutor.metrics import autocorrelation
from rbm_tutor.models import Ising
from rbm_tutor.theory import finite_lattice_energy


@exercise
def heat_bath(answer: Answer) -> None:
    for cost, t in [(torch.arange(-8.0, 9, 4), 2.5), (3 * noise((7,))[0], 0.7)]:
        ratio = (-cost / t).exp()
        slips = {
            "That is the probability of staying. A costly flip should be rare.": 1 / (1 + ratio),
            "The temperature is missing: the weights are exp(-E / T).": (-cost).sigmoid(),
            "Divide by the temperature, since beta = 1 / T.": (-cost * t).sigmoid(),
            "That is the Metropolis rule. A cost of 0 should give 1/2.": ratio.clamp(max=1),
            "That is a ratio of weights. Divide by the sum of both.": ratio,
        }
        advice = f"It fails at T = {t}. Normalise the two weights, 1 and exp(-cost / T)."
        compare(answer(cost, t), (-cost / t).sigmoid(), slips, advice)


@exercise
def checkerboard(answer: Answer) -> None:
    for size, t in [(4, 2.2), (6, 3.5)]:
        up = torch.ones(2000, size, size)
        spins = result(answer(up, t, 30, seeded()), up.shape).float()
        if (spins.abs() != 1).any():
            raise Hint("Every spin should be +1 or -1.")
        e = Ising(size).energy(spins) / size**2
        right = torch.tensor(finite_lattice_energy(size, t))
        advice = (
            f"At L = {size} and T = {t} the energy per spin is {e.mean():.2f}, not {right:.2f}. "
            "Update one colour at a time. A flip costs 2 s times the sum of the four neighbours, "
            "along axes 1 and 2. Draw a number for each site of each chain."
        )
        compare(e.mean(), right, {}, advice, within=5 * e.std() / len(e) ** 0.5)
    # One sweep is too few to forget the start, and thirty are plenty.
    m = [result(answer(-up, 5.0, sweeps, seeded()), up.shape).mean() for sweeps in (1, 30)]
    if m[0] > -0.4 or m[1] < -0.1:
        raise Hint(
            "Start from the spins that you are given, and make just `sweeps` sweeps. Flip with the "
            "probability of heat_bath, which is slower to leave the start than that of Metropolis."
        )


@exercise
def blocking_error(answer: Answer) -> None:
    for blocks, length in [(6, 20), (25, 3)]:
        series = noise((blocks * length,))[0].cumsum(0)
        means = series.view(blocks, length).mean(1)
        right = means.std() / blocks**0.5
        slips = {
            "That is the spread of one block. Divide by the root of their number.": means.std(),
            "Divide by the root of the number of blocks, not of samples.": right / length**0.5,
            "Use the sample standard deviation, with n - 1.": right * (1 - 1 / blocks) ** 0.5,
            "A block is a run of consecutive samples. Check which axis you average.": (
                series.view(length, blocks).mean(0).std() / blocks**0.5
            ),
        }
        advice = "Reshape to (blocks, length), average each block, and treat those as independent."
        compare(answer(series, length), right, slips, advice)


@exercise
def error_bar(answer: Answer) -> None:
    for n, memory, mean in [(3000, 20, 0.0), (2000, 5, 7.0)]:
        x = mean + noise((n + memory,))[0].unfold(0, memory, 1).mean(1)  # a moving average
        pairs = torch.as_tensor(autocorrelation(x))[:n].view(-1, 2).sum(1)
        right = 2 * pairs[(pairs > 0).cumprod(0) == 1].sum() - 1
        tau, error = results(answer(x), tau=(), error=())
        slips = {
            "rho(0) is counted twice. It appears once in tau.": right + 1,
            "The first pair holds rho(0), so tau is twice the pairs' sum, less 1.": right + 2,
            "Return tau first, and then the error.": x.std() * (right / len(x)).sqrt(),
            "Each lag but 0 counts twice.": (right + 1) / 2,
        }
        advice = "Subtract the mean from x first. Add pairs of lags while their sum is positive."
        compare(tau, right, slips, advice, within=0.01 * right)
        naive = x.std() / len(x) ** 0.5
        slips = {"That is the naive error. There are only n / tau independent samples.": naive}
        advice = "tau is right. The error is the root of Var(x) tau / n."
        compare(error, naive * right.sqrt(), slips, advice, within=0.05 * naive)
