"""RBMs that are small enough to list, against which a student's sampler is held."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from rbm_tutor.classroom.checking import Hint, compare, noise, result
from rbm_tutor.theory import all_states, state_index

CHAINS = 20_000


def machine(p: int, n: int) -> tuple[Tensor, Tensor, Tensor]:
    """W, b and c, with weights so strong that a chain remembers its start for some steps."""
    w, b, c = noise((p, n), (n,), (p,))
    w = 2.5 * w
    return w, b / 2 - w.sum(0) / 2, c / 2 - w.sum(1) / 2


def two_valleys(n: int, w: float, tilt: float) -> tuple[Tensor, Tensor, Tensor]:
    """W, b and c, where the valley with all pixels on is deeper than the other by ``tilt``."""
    return torch.full((1, n), w), torch.full((n,), -w / 2), torch.tensor([tilt - n * w / 2])


def log_joint(w: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """-E, with a row for each v and a column for each h."""
    v, h = all_states(len(b)), all_states(len(c))
    return v @ w.T @ h.T + (v @ b)[:, None] + h @ c


def after(joint: Tensor, start: Tensor, k: int) -> Tensor:
    """The distribution of v after k Gibbs steps from the distribution ``start``."""
    to_hidden = joint.softmax(1).nan_to_num()  # a row of -inf is a state that is ruled out
    return start @ torch.linalg.matrix_power(to_hidden @ joint.softmax(0).T, k)


def shares(v: Tensor) -> Tensor:
    """The share of the rows that are in each state."""
    return state_index(v).bincount(minlength=2 ** v.shape[1]) / len(v)


def bits(got: Any, shape: tuple[int, ...]) -> Tensor:
    v = result(got, shape).float()
    if ((v != 0) & (v != 1)).any():
        raise Hint("The states should be 0 or 1. Draw them from their probabilities.")
    return v


def compare_samples(v: Tensor, p: Tensor, slips: Mapping[str, Tensor], otherwise: str) -> None:
    """``compare``, for the distribution of the rows of v, to five standard errors."""
    found = shares(v)
    compare(found, p, slips, otherwise, 5 * (torch.maximum(p, found) / len(v)).sqrt() + 1e-4)
