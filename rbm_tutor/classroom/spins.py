"""Checks for the exercises of chapters 1 and 2."""

import torch

from rbm_tutor.classroom.checking import Answer, compare, exercise, noise


@exercise
def heat_bath(answer: Answer) -> None:
    cost, t = torch.tensor([-8.0, -4, 0, 4, 8]), 2.5
    slips = {
        "That is the probability of staying. A costly flip should be rare.": (cost / t).sigmoid(),
        "The temperature is missing: the weights are exp(-E / T).": (-cost).sigmoid(),
        "Divide by the temperature, since beta = 1 / T.": (-cost * t).sigmoid(),
        "That is the Metropolis rule. A cost of 0 should give 1/2.": (-cost / t).exp().clamp(max=1),
        "That is a ratio of weights. Divide by the sum of both.": (-cost / t).exp(),
    }
    advice = "Give the two states the weights 1 and exp(-cost / T), and normalise them."
    compare(answer(cost.clone(), t), (-cost / t).sigmoid(), slips, advice)


@exercise
def blocking_error(answer: Answer) -> None:
    series = noise((120,))[0].cumsum(0)
    means = series.view(6, 20).mean(1)
    slips = {
        "That is the spread of one block. Divide by the root of their number.": means.std(),
        "Divide by the root of the number of blocks, not of samples.": means.std() / 120**0.5,
        "Use the sample standard deviation, with n - 1.": means.std(correction=0) / 6**0.5,
        "A block is a run of consecutive samples. Check which axis you average.": (
            series.view(20, 6).mean(0).std() / 6**0.5
        ),
    }
    advice = "Reshape to (blocks, length), average each block, and treat the means as independent."
    compare(answer(series.clone(), 20), means.std() / 6**0.5, slips, advice)
