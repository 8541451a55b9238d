"""Pictures of chains as they run: the observables, projections, and a live figure of both."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from rbm_tutor import _checks
from rbm_tutor._words import counted
from rbm_tutor.figures.frame import LiveFigure, build
from rbm_tutor.figures.panels import Panel, plot
from rbm_tutor.figures.pictures import as_images, images
from rbm_tutor.figures.style import COLOURS, INK, TEXT, Plot, array, as_text, dress

NAMES = {
    "energy": "energy error",
    "second_moment": "second moments",
    "third_moment": "third moments",
    "spectrum": "power spectrum",
    "adversarial_train": "neighbours, training",
    "adversarial_test": "neighbours, unseen",
    "entropy_gap": "entropy gap",
    "frechet": "Fréchet distance",
    "log_likelihood": "log-likelihood",
}
SIGNED = ("entropy_gap", "log_likelihood")


def quality_curves(generations: Any, *, only: Sequence[str] = (), k: int | None = None) -> Figure:
    """One panel for each observable, against the generation time.

    Args:
        generations: What ``metrics.follow_chains`` returned, or a dictionary of such by name.
        only: The observables to draw. By default, all.
        k: A time to mark.
    """
    named = generations if isinstance(generations, Mapping) else {"chains": generations}
    if not named or not all(hasattr(each, "perfect") for each in named.values()):
        raise TypeError("generations must come from metrics.follow_chains.")
    first, panels = next(iter(named.values())), []
    for name in only or first.values:
        _checks.one_of("Each name in only", name, first.values)
        panel = Panel("Gibbs steps", "", title=NAMES[name], log="x" if name in SIGNED else "xy")
        for label, generation in named.items():
            panel.line(generation.times, generation[name], label)
        panels.append(panel.mark(y=first.perfect[name], label="real data").mark(x=k, label="k"))
    return plot(*panels)


def projections(data: Any, samples: Mapping[str, Any]) -> Figure:
    """The density of ``data`` in grey, under each named set of ``samples``. All are ``(n, 2)``."""
    points = {name: array(each) for name, each in samples.items()}
    data = array(data)
    if not points or any(x.ndim != 2 or x.shape[1] != 2 for x in (data, *points.values())):
        raise ValueError("data and each set of samples must be (n, 2). Use metrics.project.")
    everything = np.concatenate([data, *points.values()])
    limits = np.stack([everything.min(0) - 0.5, everything.max(0) + 0.5], axis=1)
    greys = LinearSegmentedColormap.from_list("density", ["#c9cfd6", INK])
    columns = min(len(points), 3)
    rows = -(-len(points) // columns)
    figure = Plot(0.5 + 2.3 * rows)
    for i, (name, x) in enumerate(points.items()):
        axes = figure.add_subplot(rows, columns, i + 1)
        axes.hist2d(data[:, 0], data[:, 1], bins=40, range=limits.tolist(), cmin=1, cmap=greys)
        axes.plot(x[:, 0], x[:, 1], ".", c=COLOURS[1], ms=2, alpha=0.7)
        dress(axes, "direction 1", "" if i % columns else "direction 2")
        axes.tick_params(labelleft=i % columns == 0)
        axes.set_title(as_text(name), **TEXT)
    return figure


def live_generation(
    runs: Mapping[str, Mapping[int, tuple[Sequence[int], Any, Any]]], *, perfect: float
) -> LiveFigure:
    """Sliders for the machine, its age and the generation time, over samples and their error.

    ``runs[machine][age]`` holds the times, the second-moment error at each, and square
    black-and-white samples ``(times, n, pixels)``. ``perfect`` is real data's error.
    """
    if not runs or not all(runs.values()):
        raise ValueError("runs must hold at least one machine, each with at least one age.")
    machines = []
    for name, ages in runs.items():
        packed = []
        for age, (times, errors, samples) in sorted(ages.items()):
            on = array(samples) > 0
            if not len(times) == len(errors) == len(on):
                raise ValueError(f"{name} at age {age} needs an error and samples for each time.")
            bits = zlib.compress(np.packbits(on).tobytes(), 9)
            curve = {"age": int(age), "times": array(times).tolist()}
            curve |= {"errors": array(errors).tolist(), "bits": base64.b64encode(bits).decode()}
            packed.append(curve)
        machines.append({"name": as_text(name), "ages": packed})
    count, side, _ = as_images(on[0]).shape
    data = {"machines": machines, "perfect": float(perfect), "count": count, "side": side}
    still = images({counted(t, "step"): v for t, v in list(zip(times, on, strict=True))[::5]})
    return build("Samples by machine, age and generation time", ["generation"], data, still, 520)
