"""Finds in an executed chapter the equation, figure or table that a slide shows."""

import base64
import io
from itertools import pairwise

import numpy as np
from PIL import Image

from rbm_tutor.classroom.book import Chapter, Json, setting, source
from rbm_tutor.classroom.myst import blocks
from slides.script import Slide

# In pixels of a figure. A band of ink that is this tall is a row of panels or images, not text.
TALL = 70
# A legend stands at least this far above what follows it, and a panel's title less.
APART = 14


def outputs(cell: Json) -> dict[str, str]:
    """What a cell shows, by media type."""
    shown = (output.get("data", {}) for output in cell.get("outputs", []))
    return {kind: "".join(content) for data in shown for kind, content in data.items()}


def equation(chapter: Chapter, label: str) -> str:
    """The MyST of the equation with that label. Empty if there is none."""
    prose = (source(cell) for cell in chapter.cells if cell["cell_type"] == "markdown")
    found = (b.text for text in prose for b in blocks(text) if b.kind == "math_block_label")
    return next((text for text in found if text.endswith(f"({label})")), "")


def above(chapter: Chapter, slide: Slide, kind: str, start: str) -> str:
    """The nearest output before the slide that has this media type and begins with ``start``."""
    for cell in reversed(chapter.cells[: slide.cell]):
        if (shown := outputs(cell).get(kind, "")).startswith(start):
            return shown
    raise ValueError(
        f"{chapter.name} has no {slide.show} output above {slide.headline!r}. Execute it first."
    )


def figure(chapter: Chapter, slide: Slide) -> tuple[str, str]:
    """The slide's figure as a PNG in base 64, and its alt text."""
    named = {setting(cell, "figure").get("name"): cell for cell in chapter.cells}
    if slide.show not in named:
        raise ValueError(f"{chapter.name} has no figure or equation called {slide.show!r}.")
    png = outputs(named[slide.show]).get("image/png")
    if not png:
        raise ValueError(f"{chapter.name} has no picture for {slide.show}. Execute it first.")
    if slide.rows:
        buffer = io.BytesIO()
        keep_rows(Image.open(io.BytesIO(base64.b64decode(png))), slide.rows).save(buffer, "png")
        png = base64.b64encode(buffer.getvalue()).decode()
    return png, setting(named[slide.show], "image").get("alt", "")


def keep_rows(picture: Image.Image, rows: tuple[int, ...]) -> Image.Image:
    """The legend and some rows of a figure, cut apart where the white between them is widest."""
    pixels = np.asarray(picture.convert("RGB"))
    inked = (pixels < 255).any(axis=(1, 2))
    bands = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    gaps = [range(upper[1], lower[0]) for upper, lower in pairwise(bands)]  # gap i is below band i
    tall = [i for i, (top, bottom) in enumerate(bands) if bottom - top >= TALL]
    if max(rows) > len(tall):
        raise ValueError(f"A slide asks for row {max(rows)} of a figure that has {len(tall)}.")
    under_legend = [gap for gap in gaps[: tall[0]] if len(gap) >= APART][-1:] or [range(1)]
    between = [max(gaps[a:b], key=len) for a, b in pairwise(tall)]
    legend, *parts = np.split(pixels, [gap[len(gap) // 2] for gap in under_legend + between])
    return Image.fromarray(np.vstack([legend, *(parts[row - 1] for row in rows)]))
