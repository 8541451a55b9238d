"""A Sphinx extension with the directive ``playground``: an RBM that trains in the browser.

It is a live figure with scripts of its own, from ``book/_static/playground``. Paper gets the same
experiment, run by the package.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from docutils import nodes
from matplotlib.figure import Figure
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from torch import Tensor
from torch.nn.functional import avg_pool2d

import rbm_tutor as rt
from rbm_tutor import figures
from rbm_tutor.figures.frame import LiveFigure, build

FOLDER = Path(__file__).parents[1] / "_static" / "playground"
SCRIPTS = ["machine.js", "training.js", "chart.js", "page.js"]
SIDE = 12
SETTINGS: dict[str, Any] = {
    "scheme": "Rdm",
    "k": 5,
    "hidden": 32,
    "batchSize": 32,
    "lr": 0.5,
    "ages": [20, 200, 700, 1000],  # at which the machine is measured
    "samples": 1000,
    "times": [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100],
}
CAPTION = (
    "The playground runs on the book's site. This is its first experiment, run by the package: "
    "the error of a machine that was trained with Rdm-5, against the generation time."
)


def small_digits(n: int = 3000) -> tuple[Tensor, Tensor]:
    """Bundled digits without their margin and at half the size, ``(n, 144)``, and their labels."""
    digits = rt.data.load("mnist-10k")[:n]
    assert digits.y is not None
    grey = avg_pool2d(digits.x.view(n, 28, 28)[:, 2:-2, 2:-2], 2)
    return (grey.flatten(1) > 0.4).float(), digits.y  # at 0.5, thin strokes break


def still(x: Tensor) -> Figure:
    """The error against the generation time, at the playground's first settings."""
    k, updates = SETTINGS["k"], SETTINGS["ages"][-1]
    machine = rt.BernoulliRBM(SIDE**2, SETTINGS["hidden"], seed=0)

    def lr(age: int) -> float:
        return SETTINGS["lr"] * min(1, 2 * (1 - age / updates))

    recipe = {"updates": updates, "batch_size": SETTINGS["batchSize"], "lr": lr}
    rt.train(machine, x, rt.Rdm(k), seed=0, progress=False, **recipe)
    run = rt.metrics.follow_chains(
        machine, SETTINGS["samples"], x, steps=SETTINGS["times"][-1], only=["second_moment"], seed=0
    )
    return figures.quality_curves({f"Rdm-{k}": run}, k=k)


def playground() -> LiveFigure:
    x, labels = small_digits()
    rows = ["".join(map(str, row)) for row in x.int().tolist()]
    data = {"side": SIDE, "digits": rows, "labels": labels.tolist(), "settings": SETTINGS}
    figure = build("Train an RBM in your browser", ["pad"], data, still(x), 620)
    # A sandboxed frame cannot load files when the book is read from a folder, so they go inside.
    style = (FOLDER / "playground.css").read_text("utf-8")
    code = "\n".join((FOLDER / name).read_text("utf-8") for name in SCRIPTS)
    own = f'<style>{style}</style><script>"use strict";\n{code}</script></html>'
    return replace(figure, document=figure.document.removesuffix("</html>") + own)


class Playground(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        for path in [Path(__file__), *FOLDER.iterdir()]:
            self.env.note_dependency(str(path))
        forms = playground()._repr_mimebundle_()
        picture = nodes.image(uri=f"data:image/png;base64,{forms['image/png']}", alt=CAPTION)
        printed = nodes.figure("", picture, nodes.caption("", CAPTION))
        return [
            nodes.raw("", f"<p>{forms['text/html']}</p>", format="html"),
            addnodes.only("", printed, expr="latex"),
        ]


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("playground", Playground)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
