"""Pictures of states: grids of images, histograms over small images, and network diagrams."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from rbm_tutor import theory
from rbm_tutor.figures.style import (
    COLOURS,
    GREY,
    INK,
    TEXT,
    WIDTH,
    Label,
    Plot,
    array,
    as_text,
    dress,
    legend,
)

ON_OFF = LinearSegmentedColormap.from_list("on_off", ["#eef1f5", INK])
SIGNED = LinearSegmentedColormap.from_list("signed", [COLOURS[0], "#f4f4f4", COLOURS[1]])


def images(
    rows: Any,
    shape: Sequence[int] | None = None,
    *,
    titles: Iterable[Label] = (),
    signed: bool = False,
) -> Figure:
    """A grid of images, dark where a unit is 1 and light where it is 0 or -1.

    Args:
        rows: A dictionary from each row's name to its images, a list of unnamed rows, or one row.
            A row is ``(n, height, width)``, ``(n, height, width, 3)`` or ``(n, pixels)``.
        shape: For flat images, ``(height, width)``, or with a 3 after them for colours from 0 to 1.
            By default they are square and grey.
        titles: One heading for each column, as text or numbers.
        signed: For weights: orange is positive and blue negative, each image on its own scale.
    """
    names = [as_text(name) for name in rows] if isinstance(rows, Mapping) else []
    headings = [as_text(title) for title in (titles if np.iterable(titles) else [titles])]
    listed = list(rows.values()) if names else rows if isinstance(rows, list) else [rows]
    grid = [as_images(row, shape) for row in listed]
    columns, (height, width) = max(map(len, grid)), grid[0].shape[1:3]
    # In inches. Automatic layout would cut off the names beside axes of a fixed aspect.
    left = min(0.08 + 0.108 * max((len(s) for n in names for s in n.split("\n")), default=0), 3)
    top = 0.08 + 0.23 * max((title.count("\n") + 1 for title in headings), default=0)
    across = min(WIDTH - left - 0.08, 2.2 * columns)
    down = across / columns * len(grid) * height / width
    figure = Plot(top + down + 0.08, left + across + 0.08)
    figure.set_layout_engine("none")
    corner, size = np.array([(left, 0.08), (across, down)]) / figure.get_size_inches()
    axes = figure.add_axes((corner[0], corner[1], size[0], size[1]))
    step = 1.08 * np.array([width, height])
    for r, row in enumerate(grid):
        for c, image in enumerate(row):
            limit = np.abs(image).max() or 1
            colours = {"cmap": SIGNED, "vmin": -limit, "vmax": limit} if signed else {}
            x, y = step * (c, r) - (width / 2, height / 2)
            style: dict[str, Any] = {"cmap": ON_OFF, "vmin": 0, "vmax": 1} | colours
            axes.imshow(image, extent=(x, x + width, y + height, y), interpolation="none", **style)
    axes.set_xticks(step[0] * np.arange(len(headings)), headings, **TEXT)
    axes.set_yticks(step[1] * np.arange(len(names)), names, **TEXT)
    axes.set_xlim(-step[0] / 2, (columns - 0.5) * step[0])
    axes.set_ylim((len(grid) - 0.5) * step[1], -step[1] / 2)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure


def as_images(row: Any, shape: Sequence[int] | None = None) -> np.ndarray:
    """``(n, height, width)``, or in colour ``(n, height, width, 3)``."""
    x = array(row)
    if x.ndim == 2:
        shape = shape or (math.isqrt(x.shape[1]),) * 2
        if math.prod(shape) != x.shape[1]:
            raise ValueError(f"{x.shape[1]} pixels are not an image of {shape}. Pass its shape.")
        return x.reshape(len(x), *shape)
    if x.ndim != 3 and x.shape[3:] != (3,):
        raise ValueError(f"Images must be (n, pixels) or (n, height, width), not {x.shape}.")
    return x


def state_histogram(states: Any, exact: Any, shape: Sequence[int] = (2, 2)) -> Figure:
    """The share of each state among independent ``states``, beside its ``exact`` probability.

    The error bars are two standard errors. Each state is drawn below its bar, in ``shape``.
    """
    exact, glyphs = array(exact), as_images(theory.all_states(math.prod(shape)), shape)
    share = np.bincount(theory.state_index(states).cpu(), minlength=len(glyphs)) / len(states)
    error = 2 * np.sqrt(share * (1 - share) / len(states))
    figure, x = Plot(3.4), np.arange(len(glyphs))
    axes, below = figure.subplots(2, sharex=True, height_ratios=(7, 1))
    bars = axes.bar(x, share, 0.7, yerr=error, color=COLOURS[5], ecolor=COLOURS[0])
    lines = axes.hlines(exact, x - 0.42, x + 0.42, color=INK, lw=1.8)
    dress(axes, "", "probability")
    axes.set_xticks([])
    for i, glyph in enumerate(glyphs):
        edges = np.linspace(i - 0.36, i + 0.36, shape[1] + 1), np.linspace(0.72, 0, shape[0] + 1)
        below.pcolormesh(*edges, glyph, cmap=ON_OFF, vmin=0, vmax=1, ec=GREY, lw=0.4)
    below.set(aspect="equal", yticks=[], frame_on=False, xlim=(-0.6, len(x) - 0.4))
    below.set_ylim(-0.05, 0.77)
    below.set_xlabel("state", **TEXT)
    legend(figure, {"sampled": bars, "exact": lines})
    return figure


def network(
    n_visible: int, n_hidden: int, n_labels: int = 0, *, hidden_bonds: bool = False
) -> Figure:
    """A diagram of an RBM. If asked, it has label units, or bonds between its hidden units."""
    above = 0.15 * n_hidden * hidden_bonds  # room for their arcs
    figure = Plot(2.6 + 1.37 * above)
    axes = figure.add_subplot()
    bottom = np.arange(n_visible + n_labels) + (np.arange(n_visible + n_labels) >= n_visible)
    top = bottom.mean() + 1.3 * (np.arange(n_hidden) - (n_hidden - 1) / 2)
    for i, x in enumerate(bottom):
        for x_hidden in top:
            axes.plot([x, x_hidden], [0, 1], c=GREY if i < n_visible else COLOURS[2], lw=0.9)
    arc = np.linspace(0, np.pi, 50)
    for a, b in combinations(top, 2) if hidden_bonds else ():
        rise = 0.12 + (b - a) / 7
        axes.plot((a + b + (b - a) * np.cos(arc)) / 2, 1 + rise * np.sin(arc), c=COLOURS[1], lw=1.3)
    groups = [
        (top, 1, "h", "hidden units", COLOURS[1], "o"),
        (bottom[:n_visible], 0, "v", "visible units", COLOURS[0], "o"),
        (bottom[n_visible:], 0, "r", "label units", COLOURS[2], "s"),
    ]
    for xs, y, letter, name, colour, marker in groups[: 3 if n_labels else 2]:
        axes.plot(xs, [y] * len(xs), marker, ms=27, mfc="white", mec=colour, mew=2.2)
        for i, x in enumerate(xs):
            symbol = f"${letter}_{{{i if letter == 'r' else i + 1}}}$"
            axes.text(x, y, symbol, ha="center", va="center", fontsize=13, color=INK)
        axes.text(xs.mean(), 1.33 + above if y else -0.33, name, ha="center", va="center", **TEXT)
    axes.set(xlim=(min(*top, 0) - 0.7, max(*top, *bottom) + 0.7), ylim=(-0.45, 1.45 + above))
    axes.set_axis_off()
    return figure
