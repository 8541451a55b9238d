"""The look of every figure. Nothing here changes matplotlib's global settings."""

import io
from typing import Any, SupportsFloat

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from torch import Tensor

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^Dv*"
INK, GREY = "#1b2733", "#6b7480"
# Narrow, with large type, so that a figure can still be read when a phone halves it.
WIDTH, FONT = 6.6, 12
TEXT: dict[str, Any] = {"fontsize": FONT, "color": INK, "parse_math": False}
Label = str | SupportsFloat | None


class Plot(Figure):
    """A figure that shows itself in a notebook, without pyplot. Save it with ``savefig``."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        # Opaque white, so that it reads the same in a dark theme.
        layout = ConstrainedLayoutEngine(hspace=0.06)  # keeps a title off the row above
        super().__init__((width, height), dpi=150, facecolor="white", layout=layout)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", facecolor="white")
        return buffer.getvalue()


def as_text(label: Label) -> str:
    """What is drawn for a title or a label. A tensor of one number is drawn as that number."""
    if isinstance(label, Tensor) and label.numel() == 1:
        return format(label.item(), ".7g" if label.is_floating_point() else "")
    return "" if label is None else str(label)


def dress(axes: Axes, xlabel: str, ylabel: str) -> None:
    """Label the axes and quieten the frame."""
    axes.set_xlabel(xlabel, **TEXT)
    axes.set_ylabel(ylabel, **TEXT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(which="both", labelsize=FONT - 1, color=GREY, labelcolor=INK)


def legend(figure: Figure, entries: dict[str, Any]) -> None:
    """One legend above the panels, where it covers no data."""
    if not entries:
        return
    widths = [len(label) + 6 for label in entries]  # in characters, with the symbol
    columns = len(widths) if sum(widths) <= 66 else max(1, 66 // max(widths))
    box = figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        handlelength=1.5,
        columnspacing=1.2,
        fontsize=FONT,
    )
    for text in box.get_texts():
        text.set(**TEXT)


def array(values: Any) -> np.ndarray:
    """Numbers from a tensor on any device, an array, or a list of those or of estimates."""
    if isinstance(values, Tensor):
        return values.detach().cpu().double().numpy()
    if isinstance(values, list | tuple):
        return np.array([array(value) for value in values])
    return np.asarray(getattr(values, "value", values), dtype=float)
