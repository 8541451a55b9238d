"""Checks for the exercises of chapters 3 to 5."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot, softplus

from rbm_tutor.classroom.checking import Answer, Hint, compare, exercise, noise, results, seeded
from rbm_tutor.classroom.small import (
    CHAINS,
    after,
    bits,
    compare_samples,
    log_joint,
    machine,
    shares,
)
from rbm_tutor.theory import all_states

GIBBS = "In each step draw h given v, and then v given h. Draw both: a mean is no sample."


@exercise
def log_z(answer: Answer) -> None:
    formula = "Sum exp(h @ c + sum of softplus(h @ W + b)) over all h, and take the log."
    overflow = "It overflows for large weights. Use both torch.logsumexp and softplus."
    for p, n, scale, advice in [(3, 5, 1, formula), (4, 9, 0.5, formula), (3, 5, 100, overflow)]:
        w, b, c = noise((p, n), (n,), (p,))
        h = all_states(p)
        summed = softplus(h @ (scale * w) + b).sum(1)
        slips = {
            "The hidden biases are missing: each h also has the term h @ c.": summed.logsumexp(0),
            "That is Z. Return its logarithm.": (h @ c + summed).exp().sum(),
            "Check the sign: Z sums exp(-F), not exp(F).": (-h @ c - summed).logsumexp(0),
        }
        compare(answer(scale * w, b, c), (h @ c + summed).logsumexp(0), slips, advice, 1e-4)


@exercise
def fill_in(answer: Answer) -> None:
    for p, mask, steps in [(3, [1, 0, 0, 1, 0], 4), (2, [0, 1, 0, 0], 1)]:
        known, n = torch.tensor(mask).bool(), len(mask)
        w, b, c = machine(p, n)
        start = (torch.arange(n) % 2).float().repeat(CHAINS, 1)
        v = bits(answer(w, b, c, start, known, steps, seeded()), start.shape)
        if (v != start)[:, known].any():
            raise Hint("The known pixels have changed. Put them back after every step.")
        free = log_joint(w, b, c)
        allowed = (all_states(n) == start[0])[:, known].all(1)
        clamped = free.masked_fill(~allowed[:, None], -torch.inf)
        restored = torch.where(known, start[0], all_states(n))
        late = after(free, shares(start), steps) @ torch.stack([shares(x[None]) for x in restored])
        slips = {
            "Put the known pixels back after every step, not only at the end.": late,
            "That is a single step. Take `steps` of them.": after(clamped, shares(start), 1),
        }
        compare_samples(v, after(clamped, shares(start), steps), slips, GIBBS)


@exercise
def weight_gradient(answer: Answer) -> None:
    for p, n, rows in [(3, 5, 8), (4, 6, 11)]:
        w, c, data, chains = noise((p, n), (p,), (rows, n), (rows, n))
        data, chains = (data > 0).float(), (chains > 0).float()
        positive, negative = (torch.sigmoid(v @ w.T + c).T @ v / rows for v in (data, chains))
        slips = {
            "The sign is reversed. Going uphill means data minus chains.": negative - positive,
            "Average over the rows instead of summing.": rows * (positive - negative),
            "That is the positive phase alone. Subtract the same for the chains.": positive,
            "The result is transposed: W is (n_hidden, n_visible).": (positive - negative).T,
        }
        advice = "Each phase is the mean of outer(p(h = 1 | v), v) over its rows. Include c."
        compare(answer(w, c, data, chains), positive - negative, slips, advice)


def compare_step(name: str, change: Tensor, lr: float, gradient: Tensor) -> None:
    slips = {
        f"{name} goes downhill. The gradient is data minus chains.": -lr * gradient,
        f"{name} has not changed.": 0 * gradient,
        f"The step of {name} lacks the learning rate.": gradient,
    }
    advice = (
        f"The chains are right, but the step of {name} is not. Average each phase over its own "
        "rows. Compute the hidden means of the batch and of the chains' last states, before you "
        "change any parameter."
    )
    compare(change, lr * gradient, slips, advice)


@exercise
def pcd_update(answer: Answer) -> None:
    for p, n, rows, k, lr in [(3, 5, CHAINS, 3, 0.3), (2, 4, 50, 1, 0.1)]:
        w, b, c = machine(p, n)
        batch, start = (noise((rows, n))[0] > -1).float(), torch.zeros(CHAINS, n)
        got = answer(w, b, c, batch, start, k, lr, seeded())
        *new, v = results(got, W=w.shape, b=b.shape, c=c.shape, chains=start.shape)
        v, joint = bits(v, start.shape), log_joint(w, b, c)
        slips = {
            "That is CD. Go on from the chains, not the batch.": after(joint, shares(batch), k),
            "The chains have not moved. Return them after their k steps.": shares(start),
            "That is a single step. Take k of them.": after(joint, shares(start), 1),
        }
        compare_samples(v, after(joint, shares(start), k), slips, GIBBS)
        h_data, h = (torch.sigmoid(x @ w.T + c) for x in (batch, v))
        compare_step("W", new[0] - w, lr, h_data.T @ batch / rows - h.T @ v / CHAINS)
        compare_step("b", new[1] - b, lr, batch.mean(0) - v.mean(0))
        compare_step("c", new[2] - c, lr, h_data.mean(0) - h.mean(0))


@exercise
def label_posterior(answer: Answer) -> None:
    bayes = "By Bayes' rule, p(y | v) is proportional to p(y) exp(-F(v | y)) / Z_y."
    overflow = "It is right for small free energies, but fails for large ones. Use torch.softmax."
    for n, k, shift, advice in [(4, 3, 0, bayes), (2, 5, 0, bayes), (4, 3, 1000, overflow)]:
        free, log_z, prior = noise((n, k), (k,), (k,))
        prior = prior.softmax(0)
        score = -free - log_z + prior.log()
        slips = {
            "Each label's partition function is missing.": (score + log_z).softmax(1),
            "Check the sign of log Z: we divide by Z.": (score + 2 * log_z).softmax(1),
            "The prior is missing.": (-free - log_z).softmax(1),
            "Normalise over the labels, so that each row sums to 1.": score.softmax(0),
        }
        compare(answer(free - shift, log_z, prior), score.softmax(1), slips, advice, 2e-4)


@exercise
def conditional_update(answer: Answer) -> None:
    for p, n, n_labels, k, lr in [(3, 5, 2, 3, 0.3), (2, 4, 3, 1, 0.1)]:
        w, b, c = machine(p, n)
        u, batch = noise((p, n_labels), (CHAINS, n))
        batch, labels = (batch > -1).float(), torch.arange(CHAINS) % n_labels
        got = answer(w, u, b, c, batch, labels, k, lr, seeded())
        *new, v = results(got, W=w.shape, U=u.shape, b=b.shape, c=c.shape, chains=batch.shape)
        v, uniform = bits(v, batch.shape), shares(all_states(n))
        for y in range(n_labels):
            joint = log_joint(w, b, c + u[:, y])
            slips = {
                "The chains ignore their labels.": after(log_joint(w, b, c), uniform, k),
                "That is CD. Start the chains from noise.": after(joint, shares(batch), k),
                "That is a single step. Take k of them.": after(joint, uniform, 1),
            }
            advice = f"Start from fair coins. {GIBBS}"
            compare_samples(v[labels == y], after(joint, uniform, k), slips, advice)
        r = one_hot(labels).float()
        h_data, h = (torch.sigmoid(x @ w.T + c + r @ u.T) for x in (batch, v))
        compare_step("W", new[0] - w, lr, (h_data.T @ batch - h.T @ v) / CHAINS)
        compare_step("U", new[1] - u, lr, (h_data - h).T @ r / CHAINS)
        compare_step("b", new[2] - b, lr, (batch - v).mean(0))
        compare_step("c", new[3] - c, lr, (h_data - h).mean(0))
