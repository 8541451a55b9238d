"""Checks for the exercises of chapters 6 to 9."""

import torch

from rbm_tutor.classroom.checking import Answer, Hint, compare, exercise, noise
from rbm_tutor.models import Hopfield


@exercise
def hebb(answer: Answer) -> None:
    xi = noise((3, 12))[0].sign().float()
    right = Hopfield(xi).couplings
    slips = {
        "Set the diagonal to zero: no spin is coupled to itself.": xi.T @ xi / 12,
        "Divide by N, the number of spins.": 12 * right,
        "Divide by the number of spins, not of patterns.": 4 * right,
    }
    compare(
        answer(xi), right, slips, "J_ij sums the products of entries i and j over the patterns."
    )


@exercise
def gaussian_free_energy(answer: Answer) -> None:
    w, v = (x.float() for x in noise((3, 7), (5, 7)))
    v, t = v.sign(), 0.4
    right = -(v @ w.T).square().sum(1) / (2 * 7 * t)
    slips = {
        "Check the sign: a large overlap should lower F.": -right,
        "The temperature is missing: F includes beta.": right * t,
        "Divide by the temperature: beta is 1/T.": right * t**2,
        "The factor 1/2 is missing.": 2 * right,
        "Count the powers of N: the overlap is Wv / N, and F has a factor N in front.": right / 7,
    }
    compare(answer(w, v, t), right, slips, "Square each overlap, and then sum over hidden units.")


@exercise
def dreaming_couplings(answer: Answer) -> None:
    xi, t = noise((5, 12))[0].sign().float(), 3.0
    right = Hopfield(xi, dreaming_time=t).couplings
    kernel_inverse = (torch.eye(5) + t * xi @ xi.T / 12) / (1 + t)
    entrywise = xi.T @ ((1 + t) / (1 + t * xi @ xi.T / 12)) @ xi / 12
    slips = {
        "Those are Hebb's couplings. The kernel goes between the patterns.": Hopfield(xi).couplings,
        "Set the diagonal to zero.": xi.T @ torch.linalg.solve(kernel_inverse, xi) / 12,
        "The factor 1 + t is missing.": right / (1 + t),
        "The kernel is a matrix inverse, not a division of entries.": entrywise.fill_diagonal_(0),
    }
    advice = "Solve (I + tC) X = patterns. Zero the diagonal of (1 + t) patterns.T @ X / N."
    compare(answer(xi, t), right, slips, advice)


@exercise
def whiten(answer: Answer) -> None:
    sources, mixing = (x.float() for x in noise((500, 4), (4, 4)))
    features = sources @ mixing + 3
    white = answer(features.clone())
    if white is None or white.shape != features.shape:
        compare(white, features, {}, "")  # says which of the two it is
    # Any rotation of a right answer is right too, so test the properties.
    covariance = torch.cov(white.T.float())
    if white.mean(0).abs().max() > 1e-3:
        raise Hint("Subtract the mean of each feature first.")
    if (covariance - covariance.diag().diag()).abs().max() > 0.01:
        raise Hint("The features are still correlated. Rotate to the covariance's eigenvectors.")
    if (covariance.diag() - 1).abs().max() > 0.01:
        raise Hint("Divide each direction by the square root of its eigenvalue.")
