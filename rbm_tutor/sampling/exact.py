"""Sums and exact draws over all the states of a machine's smaller layer (chapter 3)."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from rbm_tutor import _door
from rbm_tutor._random import Seed, as_generator, uniform_like
from rbm_tutor.models.layers import Layer

MOST_BITS = 26


def bits(layer: Layer) -> float:
    """log₂ of the number of its states."""
    return layer.n * math.log2(len(layer.letters())) if layer.values else math.inf


def smaller_layer(model: Any) -> Layer:
    """The layer to sum over. Only an RBM knows the free energy of its hidden one."""
    layers = [model._visible_layer(), *([model.hidden] if _door.is_plain_rbm(model) else [])]
    return min(layers, key=bits)


def every_state(model: Any, label: int | None) -> Iterator[tuple[Tensor, Tensor]]:
    """The smaller layer's states, a few at a time, each with its -F in double precision."""
    _door.require_own_states(model)
    model = copy.deepcopy(model).to("cpu" if model.device.type == "mps" else model.device).double()
    layer, labels = smaller_layer(model), model.as_labels(label, 1)
    if bits(layer) > MOST_BITS:
        size = f"This needs a sum over 2^{bits(layer):.0f} states, and the limit is 2^{MOST_BITS}"
        cause = size if layer.values else "Neither layer is discrete"
        raise ValueError(f"{cause}. Use method='ais' for log Z, and sample for samples.")
    is_visible = bits(layer) == bits(model._visible_layer())
    free_energy = model.free_energy if is_visible else model.hidden_free_energy
    letters = layer.letters().to(model.device, torch.float64)
    q, rows = len(letters), max(1, 2**18 // max(model.n_visible, model.n_hidden))
    place = q ** torch.arange(layer.n, device=model.device)
    for first in range(0, q**layer.n, rows):
        index = torch.arange(first, min(first + rows, q**layer.n), device=model.device)
        states = letters[index[:, None] // place % q].flatten(1)
        yield states, -free_energy(states, None if labels is None else labels.expand(len(states)))


@torch.no_grad()
def sample_exact(model: Any, n: int, *, label: int | None = None, seed: Seed = None) -> Tensor:
    """``n`` independent samples ``(n, n_visible)``, with no Markov chain, given a ``label`` if any.

    One layer must be discrete, with at most 2²⁶ states. It is drawn from the list of them all.
    """
    _door.require_machine(model)
    n, label = _door.n_chains("n", n, model), _door.as_label(model, label)
    layer, host = smaller_layer(model), as_generator(seed)
    drawn, log_z = torch.empty(n, layer.width), torch.tensor(-math.inf).double()
    for states, log_p in every_state(model, label):
        # Each sample moves to the new states with their share of the weight so far.
        log_z = torch.logaddexp(log_z, log_p.logsumexp(0).cpu())
        moves = uniform_like(log_z.expand(n), host) < (log_p.cpu() - log_z).exp().sum()
        if moves.any():
            chosen = log_p.cpu().softmax(0).multinomial(int(moves.sum()), True, generator=host)
            drawn[moves] = states.cpu()[chosen].float()
    if bits(layer) == bits(model._visible_layer()):
        return model.as_visible(drawn)
    return model.visible.draw(model.visible_field(drawn), as_generator(host, model.device))
