"""A Sphinx extension that gives the PDF the shape of a book: a preface, parts and appendices."""

from pathlib import Path

import yaml
from docutils import nodes
from sphinx.application import Sphinx

STILL = "A still of a live figure, which runs on the book's site and in the notebook."


def tex(code: str) -> nodes.raw:
    return nodes.raw("", code, format="latex")


def arrange(app: Sphinx, front: nodes.section) -> None:
    """Add the parts, and keep the front page's sections from becoming chapters 1 and 2."""
    parts = yaml.safe_load(Path(app.srcdir, "_toc.yml").read_text("utf-8"))["parts"]
    lists = [node for node in front.children if isinstance(node, nodes.compound)]
    for section in [node for node in front.children if isinstance(node, nodes.section)]:
        title, *rest = section.children
        front.replace(section, [nodes.rubric("", title.astext()), *rest])
    front.insert(1, tex(r"\chapter*{Preface}\markboth{Preface}{}"))
    for part, chapters in zip(parts, lists, strict=True):
        appendix = "" if part.get("numbered") else r"\appendix"
        front.insert(front.index(chapters), tex(rf"{appendix}\part{{{part['caption']}}}"))


def containers(parent: nodes.Element, kind: str) -> list[nodes.container]:
    return [node for node in parent.findall(nodes.container) if kind in node["classes"]]


def tidy_cells(tree: nodes.document) -> None:
    """Paper cannot fold, so the checks and the plotting code stay out."""
    for cell in containers(tree, "tag_claims"):
        if not containers(cell, "cell_output"):  # the note of a claim that failed stays
            cell.parent.remove(cell)
    for cell in containers(tree, "cell"):
        if "figures.live_" in cell.astext():
            cell += nodes.paragraph("", "", nodes.emphasis("", STILL))
    for cell in containers(tree, "tag_hide-input"):
        for code in containers(cell, "cell_input"):
            code.parent.remove(code)


def wrap_long_tables(tree: nodes.document) -> None:
    """Past 30 rows Sphinx uses longtable, which wraps no text unless it is given widths."""
    for table in tree.findall(nodes.table):
        rows = list(table.findall(nodes.row))
        if len(rows) > 30:
            table["classes"].append("colwidths-given")
            for i, column in enumerate(table.findall(nodes.colspec)):
                column["colwidth"] = 5 + max(len(row[i].astext()) for row in rows)


def prepare(app: Sphinx, tree: nodes.document, _: str) -> None:
    if app.builder.format == "latex":
        arrange(app, tree.next_node(nodes.section))
        tidy_cells(tree)
        wrap_long_tables(tree)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", prepare)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
