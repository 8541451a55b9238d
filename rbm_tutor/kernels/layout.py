"""From torch's tensors to the bits, blocks and integers of the Gibbs kernel, and back."""

import math

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe, check_model
from rbm_tutor.kernels.lanes import WIDTH, aligned, kernel
from rbm_tutor.models import BernoulliRBM, ConditionalRBM, TwoLayerModel

# The largest sum of |weights| into one unit. At this limit a weight is rounded by at most 2⁻²⁰,
# which is what float32 does to a field of 16. A trained MNIST machine reaches about 200.
LARGEST_REACH = 4000


def checked(model: TwoLayerModel, v: Tensor) -> BernoulliRBM:
    """``model``, if it suits. The kernel checks no index, so every size has to be right."""
    check_model(model)
    if not isinstance(model, BernoulliRBM):
        raise CannotServe(f"a {type(model).__name__} is not an RBM")
    expected = {
        "weight": (model.weight, (model.n_hidden, model.n_visible)),
        "visible_bias": (model.visible_bias, (model.n_visible,)),
        "hidden_bias": (model.hidden_bias, (model.n_hidden,)),
        "the chains": (v, (max(len(v), 1), model.n_visible)),
    }
    if isinstance(model, ConditionalRBM):
        expected["label_weight"] = model.label_weight, (model.n_hidden, model.n_labels)
    for name, (x, shape) in expected.items():
        is_plain = isinstance(x, Tensor) and x.is_cpu and x.layout == torch.strided
        if not (is_plain and x.dtype == torch.float32 and x.shape == shape):
            raise CannotServe(f"{name} must be a float32 tensor of shape {shape} on the CPU")
    return model


def as_betas(beta: Tensor | float, chains: int) -> np.ndarray:
    """One inverse temperature for each chain."""
    betas = np.asarray(beta, np.float32)
    if betas.shape not in ((), (chains,)) or not np.isfinite(betas).all():
        raise ValueError(f"beta must be one finite number or {chains} of them, not {beta}.")
    return np.full(chains, betas)


def n_blocks(units: int) -> int:
    """How many blocks hold that many units."""
    return math.ceil(units / WIDTH)


def as_bits(mask: np.ndarray) -> np.ndarray:
    """Booleans ``(rows, units)`` as words ``(rows, blocks)``."""
    packed = np.packbits(mask, axis=1, bitorder="little")
    words = np.zeros((len(mask), n_blocks(mask.shape[1])), np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


def as_floats(words: np.ndarray, units: int) -> Tensor:
    """The reverse of :func:`as_bits`, as 0.0 and 1.0."""
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=units, bitorder="little")
    return torch.from_numpy(bits.astype(np.float32))


def as_blocks(bias: Tensor) -> np.ndarray:
    """Biases ``(units,)`` or ``(rows, units)`` as ``(rows, blocks, 64)``."""
    rows = np.atleast_2d(bias.detach().float().numpy())
    if not np.isfinite(rows).all():
        raise CannotServe("a bias is not finite")
    padded = np.zeros((len(rows), n_blocks(rows.shape[1]) * WIDTH), np.float32)
    padded[:, : rows.shape[1]] = rows
    return padded.reshape(len(rows), -1, WIDTH)


def integer_weights(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The weights into the hidden blocks and into the visible blocks, in quanta; and the quantum.

    The quantum is the smallest power of two with which no sum can overflow 32 bits.
    """
    size = np.abs(weight)
    with np.errstate(over="ignore"):
        reach = float(max(size.sum(0).max(), size.sum(1).max()))
    if not reach <= LARGEST_REACH:
        raise CannotServe(
            f"one unit's weights add up to {reach:.3g} in size, and the limit is {LARGEST_REACH}"
        )
    quantum = 2.0 ** (math.ceil(math.log2(1.01 * reach + 1)) - 31)  # with room for the rounding
    n_hidden, n_visible = weight.shape
    into_hidden = aligned((n_blocks(n_hidden), n_visible, WIDTH), np.int32)
    into_visible = aligned((n_blocks(n_visible), n_hidden, WIDTH), np.int32)
    round_weights(np.ascontiguousarray(weight), np.float32(1 / quantum), into_hidden, into_visible)
    return into_hidden, into_visible, quantum


@kernel
def round_weights(
    weight: np.ndarray, scale: np.float32, into_hidden: np.ndarray, into_visible: np.ndarray
) -> None:
    """Fill both tables. The lanes beyond a layer's last unit hold anything, and are never used."""
    n_hidden, n_visible = weight.shape
    for block in range(len(into_visible)):
        first = block * WIDTH
        count = min(WIDTH, n_visible - first)
        # Unsigned indices spare the test for negative ones, and so the loop can be vectorised.
        for mu in range(n_hidden):
            for lane in range(count):
                into_visible[block, mu, lane] = np.rint(weight[mu, np.uint64(first + lane)] * scale)
        # Transposing goes square by square, to stay in the cache.
        for other in range(len(into_hidden)):
            for lane in range(count):
                for k in range(min(WIDTH, n_hidden - other * WIDTH)):
                    unit = np.uint64(other * WIDTH + k)
                    into_hidden[other, first + lane, k] = into_visible[block, unit, lane]
