"""Checks for the exercises of chapters 10 to 13."""

import math

import torch

from rbm_tutor.classroom.checking import Answer, compare, exercise, noise


@exercise
def importance_log_z(answer: Answer) -> None:
    log_w = 3 * noise((50,))[0] + 800
    total = log_w.logsumexp(0)
    slips = {
        "That is the mean of the logarithms. Take the logarithm of the mean.": log_w.mean(),
        "That is the sum of the weights. Divide by their number.": total,
        "Dividing the weights by n subtracts ln n from the logarithm.": total / 50,
    }
    advice = "The weights are near exp(800), which overflows. Use torch.logsumexp."
    compare(answer(log_w.clone()), total - math.log(50), slips, advice)


@exercise
def after_k_steps(answer: Answer) -> None:
    step = noise((4, 4))[0].mul(3).softmax(1).float()
    start, power = torch.full((4,), 0.25), torch.linalg.matrix_power
    slips = {
        "Rows are where the chain comes from, so multiply from the left.": power(step, 3) @ start,
        "step ** k raises each entry to the power. You need the matrix power.": start @ step**3,
        "That is one step too few.": start @ power(step, 2),
        "That is a single step. Take k of them.": start @ step,
        "Noise gives every state the probability 1/n, not 1.": power(step, 3).sum(0),
    }
    advice = "Start from the uniform distribution, and multiply by the matrix k times."
    try:
        got = answer(step.clone(), 3)
    except RuntimeError:  # the answer may start in double precision, as the chapter does
        got = answer(step.double(), 3)
    compare(got, start @ power(step, 3), slips, advice)


@exercise
def swap_probability(answer: Answer) -> None:
    e_hot, e_cold = noise((8,), (8,))
    gain = (0.9 - 0.4) * (e_cold - e_hot)
    slips = {
        "The sign is wrong. A swap that gives the cold replica the lower energy is certain.": (
            (-gain).exp().clamp(max=1)
        ),
        "That is the ratio of probabilities. Cap it at 1.": gain.exp(),
        "The difference of the two betas is missing.": (e_cold - e_hot).exp().clamp(max=1),
    }
    advice = "Divide the weight of the pair after the swap by its weight before."
    compare(answer(0.4, 0.9, e_hot.clone(), e_cold.clone()), gain.exp().clamp(max=1), slips, advice)


@exercise
def coin_noise(answer: Answer) -> None:
    x = noise((30, 5))[0].sigmoid()
    slips = {
        "That is the variance of the bits. Subtract that of the grey values.": (
            x.mean(0) * (1 - x.mean(0))
        ),
        "That is the variance of the grey values themselves.": x.var(0, correction=0),
        "Average over the images, which are the rows.": (x * (1 - x)).mean(1),
    }
    advice = "A coin that comes up 1 with probability x has the variance x (1 - x)."
    compare(answer(x.clone()), (x * (1 - x)).mean(0), slips, advice)
