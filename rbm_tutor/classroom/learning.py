"""Checks for the exercises of chapters 3 to 5."""

import torch
from torch.nn.functional import softplus

from rbm_tutor.classroom.checking import Answer, compare, exercise, noise
from rbm_tutor.theory import all_states


@exercise
def log_z(answer: Answer) -> None:
    w, b, c = (x.float() for x in noise((3, 5), (5,), (3,)))
    h = all_states(3)
    for scale, advice in [
        (1, "Sum exp(h @ c + sum of softplus(h @ W + b)) over all h, and take the log."),
        (100, "It overflows for large weights. Use both torch.logsumexp and softplus."),
    ]:
        summed = softplus(h @ (scale * w) + b).sum(1)
        slips = {
            "The hidden biases are missing: each h also has the term h @ c.": summed.logsumexp(0),
            "That is Z. Return its logarithm.": (h @ c + summed).exp().sum(),
            "Check the sign: Z sums exp(-F), not exp(F).": (-h @ c - summed).logsumexp(0),
        }
        compare(answer(scale * w, b, c), (h @ c + summed).logsumexp(0), slips, advice)


@exercise
def weight_gradient(answer: Answer) -> None:
    w, c, data, chains = (x.float() for x in noise((3, 5), (3,), (8, 5), (8, 5)))
    data, chains = (data > 0).float(), (chains > 0).float()
    positive, negative = (torch.sigmoid(v @ w.T + c).T @ v / 8 for v in (data, chains))
    slips = {
        "The sign is reversed. Going uphill means data minus chains.": negative - positive,
        "Average over the rows instead of summing.": 8 * (positive - negative),
        "That is the positive phase alone. Subtract the same for the chains.": positive,
        "The result is transposed: W is (n_hidden, n_visible).": (positive - negative).T,
    }
    advice = "Each phase is the mean of outer(p(h = 1 | v), v) over its rows, with c in the field."
    compare(answer(w, c, data, chains), positive - negative, slips, advice)


@exercise
def label_posterior(answer: Answer) -> None:
    free, log_z, prior = noise((4, 3), (3,), (3,))
    prior = prior.softmax(0)
    for shift, advice in [
        (0, "By Bayes' rule, p(y | v) is proportional to p(y) exp(-F(v | y)) / Z_y."),
        (2000, "It is right for small free energies, but fails for large ones. Use torch.softmax."),
    ]:
        score = -free - log_z + prior.log()
        slips = {
            "Each label's partition function is missing.": (score + log_z).softmax(1),
            "Check the sign of log Z: the probability divides by Z.": (score + 2 * log_z).softmax(
                1
            ),
            "The prior is missing.": (-free - log_z).softmax(1),
            "Normalise over the labels, so that each row sums to 1.": score.softmax(0),
        }
        compare(answer(free - shift, log_z, prior), score.softmax(1), slips, advice)
