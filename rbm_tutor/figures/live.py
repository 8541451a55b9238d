"""Figures that run in the reader's browser, with no kernel and no network.

Each function hands its data to the scripts of the ``js`` folder that it names.
"""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from rbm_tutor import _checks, theory
from rbm_tutor.figures.frame import LiveFigure, build, pack
from rbm_tutor.figures.panels import Panel, plot
from rbm_tutor.figures.pictures import as_images, images
from rbm_tutor.figures.style import array, as_text
from rbm_tutor.models import BernoulliRBM, ConditionalRBM


def live_lattice(spins: Tensor, *, temperature: float) -> LiveFigure:
    """Metropolis from the configuration ``(size, size)``, with sliders for T and the field."""
    data = lattice_data(spins, temperature)
    still = images(spins[None], titles=[f"T = {temperature:.2f}"])
    return build("A running Ising lattice", ["ising", "lattice"], data, still, 400)


def live_race(spins: Tensor, *, temperature: float) -> LiveFigure:
    """Metropolis and Wolff side by side at equal cost, both from ``(size, size)``."""
    data = lattice_data(spins, temperature)
    still = images([[spins, spins]], titles=["Metropolis", "Wolff"])
    return build("Metropolis against Wolff", ["ising", "race"], data, still, 560)


def live_histogram(model: BernoulliRBM) -> LiveFigure:
    """One Gibbs chain of a machine with four visible units, filling in its histogram."""
    data = machine_data(model, BernoulliRBM)
    if model.n_visible != 4 or model.n_hidden > 6:
        raise ValueError(f"This figure draws 4 visible and at most 6 hidden units, not {model}.")
    still = images({"weights": model.weight}, signed=True)
    return build("A Gibbs chain fills in its histogram", ["rbm", "histogram"], data, still, 500)


def live_sketch(model: BernoulliRBM, examples: Tensor) -> LiveFigure:
    """A chain that starts from the reader's drawing, or from ``examples`` ``(n, n_visible)``."""
    squares = as_images(model.as_rows(examples, "examples"))
    data = machine_data(model, BernoulliRBM) | {"examples": [pack(x) for x in squares]}
    still = images({"start": examples, "one step": model.visible_mean(model.hidden_mean(examples))})
    return build("An RBM samples from your drawing", ["pad", "rbm", "sketch"], data, still, 520)


def live_requests(model: ConditionalRBM, samples: Tensor, *, steps: int) -> LiveFigure:
    """Chains that grow the chosen label from noise for ``steps``. ``samples`` are the still."""
    data = machine_data(model, ConditionalRBM) | {"steps": _checks.count("steps", steps)}
    return build("Digits on request", ["rbm", "requests"], data, images(samples), 440)


def live_memory(patterns: Tensor) -> LiveFigure:
    """A Hopfield network that holds the square ``patterns`` ``(P, N)``, and the reader's own."""
    data = {"patterns": [pack(square_of_spins(x)) for x in as_images(patterns)]}
    scripts = ["pad", "hopfield", "memory"]
    return build("A Hopfield network to draw for", scripts, data, images(patterns), 520)


def live_dream(pattern: Tensor) -> LiveFigure:
    """Recall of one square ``pattern`` ``(N,)`` among random ones, by load and dreaming time."""
    times = [0, 0.5, 1, 2, 3, 5, 10, 30, 100]
    capacities = theory.dreaming_capacity(times).tolist()
    square = square_of_spins(as_images(pattern[None])[0])
    data = {"pattern": pack(square), "times": times, "capacities": capacities}
    still = plot(Panel("dreaming time t", "capacity").exact(times[:-2], capacities[:-2]))
    return build("Load against dreaming time", ["hopfield", "dream"], data, still, 600)


def live_frames(name: str, frames: Mapping[Any, Figure], *, description: str) -> LiveFigure:
    """A slider called ``name``, over figures by their values. ``description`` is the alt text."""
    if not frames:
        raise ValueError("frames must hold at least one figure.")
    pictures = []
    for figure in frames.values():
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=110)
        pictures.append(base64.b64encode(buffer.getvalue()).decode())
    name, description, *values = map(as_text, (name, description, *frames))
    data = {"name": name, "description": description, "values": values, "frames": pictures}
    width, height = figure.get_size_inches()
    return build(description, ["frames"], data, figure, round(732 * height / width) + 100)


def square_of_spins(spins: Any) -> np.ndarray:
    """``spins``, checked to be ``(size, size)`` and of ±1."""
    s = array(spins)
    if s.ndim != 2 or s.shape[0] != s.shape[1] or (np.abs(s) != 1).any():
        raise ValueError(f"This figure needs a square of -1 and +1. It got the shape {s.shape}.")
    return s


def lattice_data(spins: Tensor, temperature: float) -> dict[str, Any]:
    """A square configuration, for the scripts."""
    s = square_of_spins(spins)
    temperature = _checks.positive("temperature", temperature)
    return {"size": len(s), "spins": pack(s), "temperature": temperature}


def machine_data(model: BernoulliRBM, kind: type[BernoulliRBM]) -> dict[str, Any]:
    """A machine's parameters, for the scripts. They know no subclass's formulas."""
    if type(model) is not kind:
        raise TypeError(f"This figure runs a {kind.__name__}, not a {type(model).__name__}.")
    return {name: pack(parameter) for name, parameter in model.named_parameters()}
