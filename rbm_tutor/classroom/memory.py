"""Checks for the exercises of chapters 6 to 9."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from rbm_tutor.classroom.checking import Answer, Hint, compare, exercise, noise, result, seeded
from rbm_tutor.models import DreamingBM, GaussianHiddenRBM, Hopfield
from rbm_tutor.sampling import sample

ROWS = 40_000  # so that an average over a batch has a standard error of about 0.005
DIAGONAL = "Set the diagonal to zero: no spin is coupled to itself."


def spins(*shape: int) -> Tensor:
    return noise(shape)[0].sign()


def couplings(got: object, n: int) -> Tensor:
    j = result(got, (n, n), "J, with a row and a column for each spin,")
    if j.diagonal().abs().max() > 1e-5:
        raise Hint(DIAGONAL)
    return j


@exercise
def hebb(answer: Answer) -> None:
    for p, n in [(3, 12), (6, 7)]:
        xi = spins(p, n)
        right = Hopfield(xi).couplings
        slips = {
            "Divide by N, the number of spins.": n * right,
            "Divide by the number of spins, not of patterns.": n / p * right,
        }
        advice = f"With N = {n}, J_ij should be the sum over the patterns of xi_i xi_j / N."
        compare(couplings(answer(xi), n), right, slips, advice)


@exercise
def recall(answer: Answer) -> None:
    def settle(j: Tensor, s: Tensor, sweeps: int, tie: int = 0) -> Tensor:
        s = s.clone()
        for i in list(range(len(j))) * sweeps:
            field = s @ j[i]
            s[:, i] = torch.where(field == 0, tie or s[:, i], field.sign())
        return s

    for p, n in [(5, 30), (7, 20), (4, 21)]:  # only in the last can a field be zero
        xi, cues = spins(p + 40, n).split([p, 40])
        j = (xi.T @ xi).fill_diagonal_(0)  # N times the couplings, so that the fields are exact
        slips = {
            "That is a single sweep. Go on until one changes nothing.": settle(j, cues, 1),
            "A spin feels itself. Take its own part out of the overlaps.": (
                settle(j + (p + 1e-3) * torch.eye(n), cues, 20)
            ),
            "Leave a spin alone if its field is zero.": settle(j, cues, 20, tie=1),
        }
        advice = (
            "Visit the spins one by one, in order, and correct the overlaps after each. Keep them "
            "as whole numbers, and leave a spin alone if its field is zero."
        )
        compare(answer(xi, cues), settle(j, cues, 20), slips, advice)


@exercise
def gaussian_free_energy(answer: Answer) -> None:
    for p, n, t in [(3, 7, 0.4), (4, 10, 1.7)]:
        w, v = noise((p, n), (5, n))
        v = v.sign()
        right = -(v @ w.T).square().sum(1) / (2 * n * t)
        slips = {
            "Check the sign: a large overlap should lower F.": -right,
            "The temperature is missing: F includes beta.": right * t,
            "Divide by the temperature: beta is 1/T.": right * t**2,
            "The factor 1/2 is missing.": 2 * right,
            "Count the powers of N: the overlap is Wv / N, and F has a factor N.": right / n,
        }
        advice = f"It fails for N = {n} and T = {t}. Square each overlap, and sum over the units."
        compare(answer(w, v, t), right, slips, advice)


@torch.no_grad()
def phases(model: GaussianHiddenRBM, w: Tensor, batch: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The mean of h vᵀ over the batch, and over chains that take k steps from it."""
    model.weight.copy_(w)
    chains = sample(model, batch, steps=k, seed=2)
    return model.hidden_mean(batch).T @ batch / ROWS, model.hidden_mean(chains).T @ chains / ROWS


@exercise
def supervised_update(answer: Answer) -> None:
    for p, n, t, k, lr in [(2, 6, 0.8, 3, 0.5), (3, 5, 2.0, 1, 0.2)]:
        w, flips = noise((p, n), (ROWS, n))
        labels = torch.arange(ROWS) % p
        batch = spins(p + 9, n)[9:][labels] * (flips + 1.5).sign()
        free, negative = phases(GaussianHiddenRBM(n, p, temperature=t, seed=0), w, batch, k)
        positive = one_hot(labels).float().T @ batch / ROWS
        step = (result(answer(w, batch, labels, t, k, lr, seeded()), w.shape) - w) / lr
        slips = {
            "The sign is reversed. Going uphill means data minus chains.": negative - positive,
            "In the positive phase, h is the one-hot label.": free - negative,
            "That is the positive phase alone. Subtract that of the chains.": positive,
        }
        advice = (
            "Check the k Gibbs steps: h has the variance T / N, and the sigmoid has 2 / T. Then "
            "use the mean of h given the last v, with no beta in the step."
        )
        compare(step, positive - negative, slips, advice, within=0.025)


@exercise
def dreaming_couplings(answer: Answer) -> None:
    for p, n, t in [(5, 12, 3.0), (3, 9, 0.5)]:
        xi = spins(p, n)
        right = Hopfield(xi, dreaming_time=t).couplings
        entrywise = (xi.T @ ((1 + t) / (1 + t * xi @ xi.T / n)) @ xi / n).fill_diagonal_(0)
        slips = {
            "Those are Hebb's couplings. The kernel is missing.": Hopfield(xi).couplings,
            "The factor 1 + t is missing.": right / (1 + t),
            "The kernel is a matrix inverse, not a division of entries.": entrywise,
        }
        advice = f"It fails at t = {t}. Solve (I + tC) X = xi, and take (1 + t) xi.T @ X / N."
        compare(couplings(answer(xi, t), n), right, slips, advice)


@exercise
def dream(answer: Answer) -> None:
    for p, n, t in [(6, 10, 5.0), (4, 7, 1.0)]:
        xi = spins(p, n)
        right = Hopfield(xi, dreaming_time=t).couplings
        slips = {"Those are still Hebb's couplings.": Hopfield(xi).couplings}
        advice = (
            "Each step adds dt (J - mean of outer(x, x)) / (1 + the time so far). "
            "Keep the diagonal until the end."
        )
        compare(couplings(answer(xi, t, 300, 500, seeded()), n), right, slips, advice, 0.015)
    one, other = (answer(xi, t, 3, 1, torch.Generator().manual_seed(seed)) for seed in (1, 2))
    if torch.equal(couplings(one, n), couplings(other, n)):
        raise Hint("That is the average over all dreams. Draw the states with generator.")


@exercise
def whiten(answer: Answer) -> None:
    for rows, p, mean in [(500, 4, 3), (300, 6, -1)]:
        sources, mixing = noise((rows, p), (p, p))
        features = sources @ (mixing + 3 * torch.eye(p)) + mean
        white = result(answer(features), features.shape)
        # Any rotation of a right answer is right too, so test the properties.
        inputs = torch.cat([features, torch.ones(rows, 1)], 1).double()
        if (inputs @ torch.linalg.lstsq(inputs, white).solution - white).abs().max() > 0.01:
            raise Hint("Each row should be a linear function of the same row of the features.")
        covariance = torch.cov(white.T)
        if white.mean(0).abs().max() > 1e-3:
            raise Hint("Subtract the mean of each feature first.")
        if (covariance - covariance.diag().diag()).abs().max() > 0.01:
            raise Hint("They are still correlated. Rotate to the covariance's eigenvectors.")
        if (covariance.diag() - 1).abs().max() > 0.01:
            raise Hint("Divide each direction by the square root of its eigenvalue.")


@exercise
def dreaming_update(answer: Answer) -> None:
    for p, n, t, lr in [(3, 8, 4.0, 0.5), (2, 6, 1.0, 0.2)]:
        own, shared, flips = noise((p, n), (n,), (ROWS, n))
        w, batch = (own + shared) / 2, own[0].sign() * (flips + 1.5).sign()
        right, awake = (
            torch.sub(*phases(DreamingBM(n, p, dreaming_time=time, seed=0), w, batch, 1))
            for time in (t, 0.0)
        )
        step = (result(answer(w, batch, t, lr, seeded()), w.shape) - w) / lr
        slips = {
            "The sign is reversed. Going uphill means data minus chains.": -right,
            "That is the RBM's rule. The kernel is missing.": awake,
        }
        advice = (
            "Given v, h has the mean kernel @ W @ v / N and the covariance kernel / N. Then draw "
            "v = +1 with probability sigmoid(2 h @ W), or else -1. Use the means of h in both "
            "phases, and average over the batch."
        )
        compare(step, right, slips, advice, within=0.02)
