"""The chains and the gradient of one update: the twin of ``training/step.py``.

The gradient of W is Σ h vᵀ over the rows of the batch and the chains, where h is a row's hidden
mean divided by the number of rows, and negative for a chain. The chains already hold the fields
that h needs. And most visible units are off, so each adds up h over only the rows in which it is
on.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.kernels.backend import CannotServe
from rbm_tutor.kernels.gibbs import gibbs_steps
from rbm_tutor.kernels.lanes import (
    WIDTH,
    filled,
    inlined,
    kernel,
    load,
    store,
    sum_of,
    to_mask,
    to_word,
    where,
)
from rbm_tutor.kernels.layers import Layer, exp, field, list_units
from rbm_tutor.kernels.layout import Chains, Machine
from rbm_tutor.kernels.philox import draw_key
from rbm_tutor.kernels.tables import load_block, n_blocks, new_blocks, transpose
from rbm_tutor.kernels.threads import Advance, run_groups
from rbm_tutor.models import RBM, ConditionalRBM

Lists = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@kernel
def hidden_means(hidden: Layer, off: int, share: float, h: np.ndarray, row: int) -> None:
    """Write each chain's hidden means, times ``share``, into ``h[:, row + chain]``."""
    for block in range(len(h)):
        real = to_mask(hidden.free[0, block])
        for chain in range(hidden.first, hidden.last):
            mean = filled(1 - off) / (exp(field(hidden, block, chain) * -1) + 1) + off
            store(h, (block, row + chain, 0), where(real, mean * share, 0))


@kernel
def list_rows(batch: np.ndarray, chains: np.ndarray, off: int, first: int, last: int) -> Lists:
    """For each visible unit of the blocks ``first`` to ``last - 1``, the rows in which it is on.

    Returns the rows, numbered through the batch and then the chains; their values less ``off``;
    where each unit's list ends; and its means in the batch and in the chains, ``(units, 2)``.
    """
    n, m = len(batch), len(chains)
    width = min(WIDTH * last, batch.shape[1]) - WIDTH * first
    words = np.zeros((last - first, WIDTH * n_blocks(n + m)), np.uint64)
    spare = np.full(WIDTH, off, np.float32)
    for row, x in (0, batch), (n, chains):
        for r in range(len(x)):
            for block in range(first, last):
                words[block - first, row + r] = ~to_word(load_block(x, r, block, spare) == off)
    rows, values = np.empty(width * (n + m), np.uint32), np.empty(width * (n + m), np.float32)
    ends, means, end = np.zeros(width + 1, np.uint64), np.empty((width, 2), np.float32), 0
    for i in range(width):
        begin, bit = end, np.uint64(1) << np.uint64(i % WIDTH)
        for part in range(n_blocks(n + m)):
            on = ~to_word(load(words, (i // WIDTH, WIDTH * part)) & bit == 0)
            end = list_units(on, part, rows, end)
        unit, positive, negative = np.uint64(WIDTH * first + i), 0.0, 0.0
        for k in range(np.uint64(begin), np.uint64(end)):
            if rows[k] < n:
                values[k] = batch[rows[k], unit] - off
                positive += values[k]
            else:
                values[k] = chains[np.uint64(rows[k] - n), unit] - off
                negative += values[k]
        ends[i + 1], means[i, 0], means[i, 1] = end, positive / n + off, negative / m + off
    return rows, values, ends, means


@inlined
def add_rows(h: np.ndarray, block: int, first: int, last: int) -> Any:
    """The sum of some rows of a block."""
    total = filled(0)
    for row in range(first, last):
        total = total + load(h, (block, row, 0))
    return total


@kernel
def add_products(
    lists: Lists,
    h: np.ndarray,
    n: int,
    off: int,
    centered: bool,
    dw: np.ndarray,
    db: np.ndarray,
    dc: np.ndarray,
    first: int,
    start: int,
    stop: int,
) -> None:
    """The gradient for the listed visible blocks and hidden blocks ``start`` to ``stop - 1``.

    ``n`` rows of ``h`` are the batch's. Each visible block has its own row of ``dc``, so that the
    order in which they are added does not depend on the threads.
    """
    rows, values, ends, means = lists
    square = new_blocks(1, WIDTH)[0].view(np.float32)
    for block in range(start, stop):
        h_mean = add_rows(h, block, 0, n)
        h_gap = h_mean + add_rows(h, block, n, h.shape[1])
        for part in range(n_blocks(len(means))):
            left, count = WIDTH * (first + part), min(WIDTH, len(means) - WIDTH * part)
            shift = h_gap if left == 0 else filled(0)
            for lane in range(count):
                i = WIDTH * part + lane
                v_mean, v_gap = means[i, 0], means[i, 0] - means[i, 1]
                total = h_gap * (off - v_mean * centered) - h_mean * (v_gap * centered)
                for k in range(ends[i], ends[i + 1]):
                    total = total + load(h, (block, rows[k], 0)) * values[k]
                store(square, (lane, 0), total)
                if block == 0:
                    db[left + lane] = v_gap
                if centered:
                    db[left + lane] -= sum_of(total * h_mean)
                    shift = shift - total * v_mean
            store(dc, (first + part, WIDTH * block), shift)
            target = dw[WIDTH * block : WIDTH * (block + 1), left : left + count]
            transpose(square[:count, : len(target)], target)


def contrast(
    model: RBM,
    batch: Tensor,
    start: Tensor,
    k: int,
    generator: torch.Generator,
    labels: Tensor | None,
    centered: bool,
    backend: str,
) -> tuple[Tensor, dict[str, Tensor]]:
    """The chains after ``k`` Gibbs steps from ``start``, and the gradient that they give."""
    machine = Machine(model)
    if labels is not None and len(batch) != len(start):
        raise CannotServe("labelled examples and chains differ in number")
    data, chains = Chains(machine, batch, labels), Chains(machine, start, labels)
    n, m, off = data.count, chains.count, machine.hidden.off
    if n >= 50 and data.share_grey() > 2 / 3:
        raise CannotServe("a large batch with so few zeros is faster by dense products")
    h = new_blocks(machine.hidden.blocks, n + m).view(np.float32)
    beta, key = np.ones(m, np.float32), draw_key(generator)

    def advance(hidden: Layer, visible: Layer, step: int, stop: int) -> None:
        gibbs_steps(hidden, visible, beta, key, step, stop)
        if stop == k:
            hidden_means(hidden, off, -1 / m, h, n)

    chains.run(advance, k)
    data.run(lambda hidden, *_: hidden_means(hidden, off, 1 / n, h, 0), 1)
    v = machine.visible.values(chains.v)
    rows = data.given, v.numpy()
    if isinstance(
        model, ConditionalRBM
    ):  # to the gradient, the one-hot label is further visible units
        r = model.one_hot(labels).expand(n, -1).numpy()
        rows = np.hstack([rows[0], r]), np.hstack([rows[1], r])
    # With a parameter held fixed, the centring is another, and is left to the model.
    here = bool(centered) and all(
        p.requires_grad for p in model._parameters.values() if p is not None
    )
    dw, db, dc = products(*rows, h, machine, here)
    gradient = {"weight": dw, "visible_bias": db, "hidden_bias": dc}
    if model.n_labels:
        width = machine.visible.width
        gradient |= {"weight": dw[:, :width], "visible_bias": db[:width]}
        gradient["label_weight"] = dw[:, width:]
    if centered and not here:
        h_mean = torch.from_numpy(h[:, :n].sum(1).reshape(-1)[: len(dc)])
        positive = {"visible_bias": batch.mean(0), "hidden_bias": h_mean}
        gradient = model.center(gradient, positive, labels)
    return v, gradient


def products(
    batch: np.ndarray, chains: np.ndarray, h: np.ndarray, machine: Machine, centered: bool
) -> list[Tensor]:
    """The gradients of W, b and c. Threads share out the visible blocks."""
    n_hidden, width, off = machine.hidden.width, batch.shape[1], machine.visible.off
    dw, db = np.empty((n_hidden, width), np.float32), np.empty(width, np.float32)
    dc = np.empty((n_blocks(width), WIDTH * len(h)), np.float32)

    def begin(group: slice) -> Advance:
        lists = list_rows(batch, chains, off, group.start, group.stop)
        return partial(add_products, lists, h, len(batch), off, centered, dw, db, dc, group.start)

    run_groups(begin, len(dc), len(h), 5e-8 * h.shape[1] + 1e-6)
    return [torch.from_numpy(x) for x in (dw, db, dc.sum(0)[:n_hidden])]
