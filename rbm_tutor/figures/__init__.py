"""Plots, widgets and live figures for the notebooks. They draw what they are handed.

All text is drawn as it is written: neither HTML nor TeX is interpreted. A number may stand
for any title or label.
"""

from rbm_tutor.figures.frame import LiveFigure
from rbm_tutor.figures.generation import live_generation, projections, quality_curves
from rbm_tutor.figures.live import (
    live_dream,
    live_frames,
    live_histogram,
    live_lattice,
    live_memory,
    live_race,
    live_requests,
    live_sketch,
)
from rbm_tutor.figures.notebook import explore, provenance, source, table
from rbm_tutor.figures.panels import Panel, plot
from rbm_tutor.figures.pictures import images, network, state_histogram

__all__ = [
    "LiveFigure",
    "Panel",
    "explore",
    "images",
    "live_dream",
    "live_frames",
    "live_generation",
    "live_histogram",
    "live_lattice",
    "live_memory",
    "live_race",
    "live_requests",
    "live_sketch",
    "network",
    "plot",
    "projections",
    "provenance",
    "quality_curves",
    "source",
    "state_histogram",
    "table",
]
