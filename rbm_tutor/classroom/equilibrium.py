"""Checks for the exercises of chapters 10 to 13."""

import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from rbm_tutor.classroom.checking import Answer, Hint, compare, exercise, noise, result, seeded
from rbm_tutor.classroom.small import (
    CHAINS,
    after,
    bits,
    compare_samples,
    log_joint,
    machine,
    shares,
    two_valleys,
)
from rbm_tutor.theory import all_states


@exercise
def importance_log_z(answer: Answer) -> None:
    formula = "Return the logarithm of the mean of exp(log_w)."
    overflow = "It is right for small weights, but exp(800) overflows. Use torch.logsumexp."
    for n, shift, advice in [(50, 0, formula), (7, 5, formula), (50, 800, overflow)]:
        log_w = 3 * noise((n,))[0] + shift
        total = log_w.logsumexp(0)
        slips = {
            "That is the mean of the logarithms. Take the logarithm of the mean.": log_w.mean(),
            "That is the sum of the weights. Divide by their number.": total,
            "Dividing the weights by n subtracts ln n from the logarithm.": total / n,
            "That is the mean weight. Return its logarithm.": log_w.exp().mean(),
        }
        compare(answer(log_w), total - math.log(n), slips, advice)


@exercise
def annealed_log_z(answer: Answer) -> None:
    # Few stairs show whether the weights are exact, and many whether the chains climb.
    for p, n, stairs, chains, within in [(3, 5, 3, CHAINS, 0.06), (4, 60, 200, 200, 0.5)]:
        w, b, c, a = noise((p, n), (n,), (p,), (n,))
        h = all_states(p)
        right = (h @ c + softplus(h @ w + b).sum(1)).logsumexp(0)
        slips = {
            "That is ln(Z / Z_0). Add ln Z_0.": right - softplus(a).sum() - p * math.log(2),
            "Z_0 has a factor 2 for each hidden unit.": right - p * math.log(2),
            "Average the weights instead of summing them.": right + math.log(chains),
        }
        advice = (
            f"With {stairs} stairs it should be near {right:.2f}. On each stair, first add to ln w "
            "and then take the Gibbs step. At the top, average w and not ln w."
        )
        compare(answer(w, b, c, a, stairs, chains, seeded()), right, slips, advice, within)


@exercise
def after_k_steps(answer: Answer) -> None:
    power = torch.linalg.matrix_power
    for n, k in [(4, 3), (6, 2), (3, 7), (5, 0)]:
        step = (noise((n, n))[0] + 3 * torch.eye(n)).softmax(1)
        start = torch.full((n,), 1 / n)
        slips = {
            "Rows are where the chain comes from. Multiply from the left.": power(step, k) @ start,
            "step ** k raises each entry to the power. Use the matrix power.": start @ step**k,
            "That is one step too few.": start @ power(step, k - 1),
            "That is a single step. Take k of them.": start @ step,
            "Noise gives every state the probability 1/n, not 1.": power(step, k).sum(0),
        }
        advice = f"It fails for {n} states and k = {k}. Start uniform, and multiply k times."
        try:
            got = answer(step, k)
        except RuntimeError:  # the answer may start in double precision, as the chapter does
            got = answer(step.double(), k)
        compare(got, start @ power(step, k), slips, advice)


@exercise
def error_by_time(answer: Answer) -> None:
    def root_errors(joint: Tensor, real: Tensor, start: Tensor, times: list[int]) -> Tensor:
        n = real.shape[1]
        i, j = torch.triu_indices(n, n, 1)
        v, p = all_states(n).T, [after(joint, start, t) for t in times]
        gaps = [v.cov(correction=0, aweights=q) - real.T.cov(correction=0) for q in p]
        return torch.stack([gap[i, j].square().mean().sqrt() for gap in gaps])

    for n, times in [(5, [1, 3, 6, 12]), (4, [2, 9])]:
        w, b, c = two_valleys(n, 4.0, tilt=3.0)
        joint, real = log_joint(w, b, c), (noise((2 * CHAINS, n))[0] > 0.8).float()
        uniform, summed = shares(all_states(n)), torch.tensor(times).cumsum(0).tolist()
        slips = {
            "Each time counts from the start.": root_errors(joint, real, uniform, summed),
            "Start from noise, not the data.": root_errors(joint, real, shares(real), times),
        }
        advice = "At each of the times, average the squared gaps of the covariances over i < j."
        got = result(answer(w, b, c, real, times, seeded()), (len(times),))
        compare(got.sqrt(), root_errors(joint, real, uniform, times), slips, advice, 0.005)


@exercise
def swap_probability(answer: Answer) -> None:
    for n, hot, cold in [(8, 0.4, 0.9), (5, 0.1, 0.3)]:
        e_hot, e_cold = noise((n,), (n,))
        gain = (cold - hot) * (e_cold - e_hot)
        slips = {
            "The sign is wrong. A swap that gives the cold replica the lower energy is certain.": (
                (-gain).exp().clamp(max=1)
            ),
            "That is the ratio of probabilities. Cap it at 1.": gain.exp(),
            "The difference of the two betas is missing.": (e_cold - e_hot).exp().clamp(max=1),
        }
        advice = "Divide the weight of the pair after the swap by its weight before."
        compare(answer(hot, cold, e_hot, e_cold), gain.exp().clamp(max=1), slips, advice)


@exercise
def temper(answer: Answer) -> None:
    (w, b, c), start = machine(3, 4), torch.zeros(4000, 4)
    betas = torch.tensor([0.1, 0.4, 1])
    v = bits(answer(w, b, c, start, betas, 30, seeded()), start.shape)
    right, hottest = (log_joint(x * w, x * b, x * c).logsumexp(1).softmax(0) for x in (1, 0.1))
    slips = {"That is the hottest replica. Return the coldest, which is the last.": hottest}
    advice = (
        "The samples are not the machine's. Multiply each replica's fields by its beta, and "
        "check the sign in the swap. When two states swap, their energies go with them."
    )
    compare_samples(v, right, slips, advice)
    (w, b, c), start = two_valleys(10, 6.0, tilt=math.log(4)), torch.zeros(500, 10)
    v = bits(answer(w, b, c, start, torch.linspace(0.2, 1, 4), 150, seeded()), start.shape)
    if abs(v.mean(1).round().mean() - 0.8) > 0.09:  # five standard errors
        raise Hint("The chains do not cross a high barrier. Offer every pair of neighbours swaps.")


@exercise
def coin_noise(answer: Answer) -> None:
    for shape in [(30, 5), (4, 9)]:
        x = noise(shape)[0].sigmoid()
        slips = {
            "That is the variance of the bits. Subtract that of the grey values.": (
                x.mean(0) * (1 - x.mean(0))
            ),
            "That is the variance of the grey values themselves.": x.var(0, correction=0),
            "Average over the images, which are the rows.": (x * (1 - x)).mean(1),
        }
        advice = "A coin that comes up 1 with probability x has the variance x (1 - x)."
        compare(answer(x), (x * (1 - x)).mean(0), slips, advice)


@exercise
def invent(answer: Answer) -> None:
    for n, common, k in [(40, 0.8, 3), (30, 0.3, 2)]:
        pattern, flips = noise((n,), (1000, n))
        kind = torch.arange(1000)[:, None] < 1000 * common
        real = ((pattern > 0) ^ kind ^ (flips > 1)).float()  # two kinds, with 16% of noise
        v = bits(answer(real, 4, k, 400, 0.1, seeded()), real.shape)
        if (torch.cdist(v, real, p=1).amin(1) == 0).float().mean() > 0.5:
            raise Hint("Most of these rows are copies of real ones. Start the chains from noise.")
        agreement = (v != (pattern > 0)).float().mean(1)
        if abs((agreement - 0.5).abs().mean() - 0.34) > 0.06:
            raise Hint(
                "The rows do not look like the data. Check the gradient and its sign, and that the "
                "training chains start from fresh noise."
            )
        if ((agreement > 0.5) == kind[:, 0]).float().mean() > 0.8:  # 0.68 at most by chance
            raise Hint("Each row is like the real one in its place. Start the chains from noise.")
        share = (agreement > 0.5).float().mean()
        if abs(share - common) > 0.12:
            raise Hint(
                f"One kind of row is {common:.0%} of the data and {share:.0%} of yours. "
                "Train and sample in the same way: k steps from fresh noise."
            )
