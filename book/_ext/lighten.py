"""A Sphinx extension that drops scripts which the book has no use for, and markup that misleads."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def drop_thebe(app: Sphinx, page: str, _: str, context: dict[str, Any], tree: Any) -> None:
    """Thebe is switched off, but its set-up is on every page, twice, and raises an error."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]


def list_references(app: Sphinx, page: str, _: str, context: dict[str, Any], tree: Any) -> None:
    """Screen readers need a list's entries to be list items, which docutils' role is not."""
    if tree is not None:
        body = context["body"]
        context["body"] = body.replace('role="doc-biblioentry"', 'role="listitem"')


def unlink_bars(app: Sphinx, tree: nodes.document, _: str) -> None:
    """A solution's bar unfolds it, and so cannot also be a link to the exercise above."""
    for title in tree.findall(nodes.title):
        if app.builder.format == "html" and "dropdown" in title.parent["classes"]:
            for link in list(title.findall(nodes.reference)):
                link.parent.replace(link, link.children)


def empty_icon_script(app: Sphinx, error: Exception | None) -> None:
    """It weighs 1.5 MB, and no setting turns it off. The same icons also come as a font."""
    if not error and app.builder.format == "html":
        Path(app.outdir, "_static", "scripts", "fontawesome.js").write_text("")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("html-page-context", list_references)
    app.connect("doctree-resolved", unlink_bars, priority=900)
    app.connect("build-finished", empty_icon_script)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
