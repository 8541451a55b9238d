"""A Sphinx extension that builds the book without solutions, if ``RBM_TUTOR_SOLUTIONS`` is 0.

The chapters still run whole, so that both builds share one cache. What students should not see
is taken out of each page before the page is indexed for the search.
"""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx_exercise.nodes import solution_node

from rbm_tutor.classroom.notebooks import write_notebooks

# The slides answer their questions to the room, and the full notebook is no longer full.
BUTTONS = re.compile(r'<a [^>]*href="\.\./(slides|notebooks/student)/.*?</a>')


def wanted() -> bool:
    value = os.environ.get("RBM_TUTOR_SOLUTIONS") or "1"
    if value not in ("0", "1"):
        raise ValueError(f"RBM_TUTOR_SOLUTIONS should be 0 or 1, not {value!r}.")
    return value == "1"


def drop_answers(app: Sphinx, page: nodes.document) -> None:
    if app.config.solutions:
        return
    for solution in list(page.findall(solution_node)):
        solution.parent.remove(solution)
    for section in page.findall(nodes.section):
        if section[0].astext() == "Quiz":
            for fold in list(section.findall(nodes.container)):
                if fold.get("design_component") == "dropdown":
                    fold.parent.replace(fold, nodes.paragraph("", "", *fold[0].children))


def drop_index(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Sphinx would keep the words of an earlier build's index, even those of no page."""
    if not app.config.solutions and set(pages) >= env.found_docs:
        Path(app.outdir, "searchindex.js").unlink(missing_ok=True)


def drop_buttons(app: Sphinx, page: str, _: str, context: dict[str, Any], tree: Any) -> None:
    if not app.config.solutions and "body" in context:
        context["body"] = BUTTONS.sub("", context["body"])


def drop_files(app: Sphinx, error: Exception | None) -> None:
    if app.config.solutions or error or app.builder.format != "html":
        return
    site = Path(app.outdir)
    write_notebooks(site / "notebooks", student=True)
    shutil.rmtree(site / "slides", ignore_errors=True)
    # An earlier build with solutions has left their figures.
    for image in site.glob("_images/*"):
        if image.name not in {name for _, name in app.env.images.values()}:
            image.unlink()


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("slides.hidden")  # their text has answers too
    # As a setting, so that the pages are read again when it changes.
    app.add_config_value("solutions", wanted(), "env")
    app.connect("env-before-read-docs", drop_index)
    app.connect("doctree-read", drop_answers, priority=100)  # before figures are collected
    app.connect("html-page-context", drop_buttons, priority=900)
    app.connect("build-finished", drop_files, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
