"""A Sphinx extension that keeps the slides' text out of the pages and their search index."""

from docutils import nodes
from sphinx.application import Sphinx

from slides.script import OPENING


def remove_slides(app: Sphinx, tree: nodes.document) -> None:
    for node in list(tree.findall(nodes.raw)):
        if node.astext().startswith(OPENING):
            node.parent.remove(node)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", remove_slides)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
