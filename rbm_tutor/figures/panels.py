"""Graphs: simulation as points and lines in colour, exact results in black."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from rbm_tutor.figures.style import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    TEXT,
    Label,
    Plot,
    array,
    as_text,
    dress,
    legend,
)

# Draws on the axes, given the number of its colour, and returns what the legend should show.
Layer = Callable[[Axes, int], Any]


class Panel:
    """One pair of axes. Each method adds to it and returns it; :func:`plot` draws it.

    Args:
        xlabel: The horizontal axis's label.
        ylabel: The vertical axis's label.
        title: A heading.
        log: The logarithmic axes: ``"x"``, ``"y"`` or ``"xy"``.
        ylim: The vertical range.
    """

    def __init__(
        self,
        xlabel: Label,
        ylabel: Label,
        *,
        title: Label = "",
        log: str = "",
        ylim: tuple[float, float] | None = None,
    ) -> None:
        self._xlabel, self._ylabel, self._title = map(as_text, (xlabel, ylabel, title))
        self._log, self._ylim = log, ylim
        self._layers: list[tuple[str, bool, Layer]] = []

    def line(self, x: Any, y: Any, label: Label = "", *, dashed: bool = False) -> Self:
        """A measured curve, or one for each column of ``y``."""
        x, y = array(x), array(y)
        style: dict[str, Any] = {"lw": 1.6} if y.ndim == 1 else {"lw": 1.0, "alpha": 0.7}
        style["ls"] = "--" if dashed else "-"
        return self._add(label, True, lambda ax, i: ax.plot(x, y, c=COLOURS[i], **style)[0])

    def points(self, x: Any, y: Any, label: Label = "", *, join: bool = False) -> Self:
        """Measurements. If ``y`` is a list of estimates, they get their error bars."""
        has_errors = isinstance(y, list | tuple) and all(hasattr(e, "stderr") for e in y)
        errors = [e.stderr for e in y] if has_errors else None
        x, y = array(x), array(y)

        def draw(axes: Axes, i: int) -> Any:
            style = MARKERS[i] + "-" * join
            return axes.errorbar(x, y, errors, fmt=style, c=COLOURS[i], ms=4.5, lw=1.3, zorder=3)

        return self._add(label, True, draw)

    def band(self, x: Any, runs: Any, label: Label = "", *, dashed: bool = False) -> Self:
        """The mean of several ``runs``, one a row, shaded from the lowest to the highest."""
        x, runs = array(x), array(runs)

        def draw(axes: Axes, i: int) -> Any:
            axes.fill_between(x, runs.min(0), runs.max(0), color=COLOURS[i], alpha=0.2, lw=0)
            return axes.plot(x, runs.mean(0), "--" if dashed else "-", c=COLOURS[i], lw=1.6)[0]

        return self._add(label, True, draw)

    def exact(self, x: Any, y: Any, label: Label = "", *, dashed: bool = False) -> Self:
        """A curve from theory."""
        x, y, style = array(x), array(y), "--" if dashed else "-"
        return self._add(label, False, lambda ax, _: ax.plot(x, y, style, c=INK, lw=1.3)[0])

    def histogram(self, values: Any, label: Label = "", *, bins: Any = 30) -> Self:
        """The density of ``values``, in a number of bins or between given edges."""
        values, bins = array(values).ravel(), bins if isinstance(bins, int) else array(bins)

        def draw(axes: Axes, i: int) -> Any:
            colours: dict[str, Any] = {"ec": COLOURS[i], "fc": (COLOURS[i], 0.2), "lw": 1.5}
            drawn: Any = axes.hist(values, bins, density=True, histtype="stepfilled", **colours)
            return drawn[2][0]

        return self._add(label, True, draw)

    def bars(self, names: Iterable[Label], values: Any) -> Self:
        """Horizontal bars, one for each name, with their values written beside them."""
        ticks, values = [as_text(name) for name in names], array(values)

        def draw(axes: Axes, i: int) -> None:
            bars = axes.barh(range(len(ticks)), values, 0.6, color=COLOURS[i])
            axes.bar_label(bars, [f"{value:.2f}" for value in values], padding=4, **TEXT)
            axes.set_yticks(range(len(ticks)), ticks, **TEXT)
            axes.margins(x=0.15)
            axes.invert_yaxis()

        return self._add("", True, draw)

    def mark(self, *, x: float | None = None, y: float | None = None, label: Label = "") -> Self:
        """A dotted upright line at ``x``, or a dashed level one at ``y``."""
        if x is not None:
            self._add(label, False, lambda ax, _: ax.axvline(float(x), c=GREY, ls=":", lw=1.5))
        if y is not None:
            self._add(label, False, lambda ax, _: ax.axhline(float(y), c=INK, ls="--", lw=1.2))
        return self

    def note(self, x: float, y: float, text: Label) -> Self:
        """Text centred on a point."""
        words = as_text(text)
        return self._add("", False, lambda ax, _: ax.text(x, y, words, ha="center", **TEXT))

    def _add(self, label: Label, coloured: bool, layer: Layer) -> Self:
        self._layers.append((as_text(label), coloured, layer))
        return self

    def _draw(self, axes: Axes, colours: dict[str, int], entries: dict[str, Any]) -> None:
        for axis, name in ((axes.xaxis, "x"), (axes.yaxis, "y")):
            if name in self._log:
                axes.set(**{f"{name}scale": "log"})
            else:
                axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        dress(axes, self._xlabel, self._ylabel)
        for label, coloured, layer in self._layers:
            # A label keeps its colour in every panel of the figure.
            colour = colours.setdefault(label, len(colours)) if coloured else 0
            handle = layer(axes, colour % len(COLOURS))
            if label:
                entries.setdefault(label, handle)
        axes.set_title(self._title, **TEXT)
        if self._ylim:
            axes.set_ylim(self._ylim)
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            if axis.get_scale() == "log" and high < 50 * low:  # too few powers of ten to label
                ticks = [m * 10.0**power for power in range(-9, 10) for m in (1, 2, 5)]
                axis.set_ticks([tick for tick in ticks if low <= tick <= high])
                axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value)))
                axis.set_minor_locator(NullLocator())


def tick_label(value: float) -> str:
    """A number as it is, or if it is small, as a digit times a power of ten."""
    digit, power = f"{value:.0e}".split("e")
    return f"{value:g}" if value >= 0.001 else f"${digit}{{\\times}}10^{{{int(power)}}}$"


def plot(*panels: Panel, stack: bool = False) -> Figure:
    """Draw panels two abreast, or with ``stack`` one above the other, under one legend."""
    if not panels or not all(isinstance(panel, Panel) for panel in panels):
        raise TypeError("plot takes one or more Panel objects, as in plot(Panel('x', 'y')).")
    columns = 1 if stack else min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = Plot(3.4 if rows == 1 else 0.4 + (2.0 if stack else 2.6) * rows)
    colours: dict[str, int] = {}
    entries: dict[str, Any] = {}
    for i, panel in enumerate(panels):
        panel._draw(figure.add_subplot(rows, columns, i + 1), colours, entries)
    legend(figure, entries)
    return figure
