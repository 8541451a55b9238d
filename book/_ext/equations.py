"""A Sphinx extension that lets long equations break across lines on a narrow screen.

MathJax 3 never breaks a line, but it sets each group in braces as a box, and boxes can wrap. So an
equation is grouped three deep: into statements, their sides, and the sides' terms. ``book.css``
lets the outer two wrap, so that a line breaks between terms only if a whole side does not fit.
"""

import re
from collections.abc import Iterable

from docutils import nodes
from sphinx.application import Sphinx

TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
# How each changes the depth. TeX needs a group whole, while a bracket only looks better so.
GROUPS = {"{": 1, "}": -1, r"\left": 1, r"\right": -1}
BRACKETS = {"(": 1, ")": -1, "[": 1, "]": -1, r"\{": 1, r"\}": -1, r"\langle": 1, r"\rangle": -1}
GAPS = {r"\quad", r"\qquad"}
RELATIONS = {"=", r"\approx", r"\propto", r"\sim", r"\le", r"\ge"}
SIGNS = {"+", "-"}
TERMS = {*SIGNS, r"\text"}
LONG = 40  # characters of TeX. Shorter mathematics within a sentence fits any screen.


def may_break(previous: str, mark: str) -> bool:
    """A gap parts statements only after a comma. Any other mark has to follow an operand."""
    if mark in GAPS:
        return previous == ","
    return previous not in {"", ",", "^", "_", *RELATIONS, *SIGNS} and BRACKETS.get(previous) != 1


def cut(tokens: list[str], marks: set[str], nesting: dict[str, int]) -> list[list[str]]:
    """The pieces that begin at those of ``marks`` which are not nested."""
    pieces: list[list[str]] = [[]]
    depth, previous = 0, ""
    for token in tokens:
        if token in marks and depth == 0 and may_break(previous, token):
            pieces.append(["{}"])  # an empty operand keeps the space before the mark
        pieces[-1].append(token)
        depth += nesting.get(token, 0)
        previous = token.strip() or previous
    return pieces


def boxed(pieces: Iterable[str]) -> str:
    return "".join(f"{{{piece}}}" for piece in pieces)


def line(tex: str) -> str:
    """One line of mathematics, in groups three deep. Each word of a text counts as a term."""
    tex = re.sub(
        r"(?<![_^])\\text\{([\w ]+)\}",
        lambda text: "".join(rf"\text{{{word}}}" for word in re.findall(r" ?\w+ ?", text[1])),
        tex,
    )
    parts: list[str] = []
    for statement in cut(TOKEN.findall(tex), GAPS, GROUPS | BRACKETS):
        # Inside a box, the gap would indent a new line.
        gap, statement = (statement[1], statement[2:]) if parts else ("", statement)
        sides = [
            boxed("".join(term) for term in cut(side, TERMS, GROUPS))
            for side in cut(statement, RELATIONS, GROUPS | BRACKETS)
        ]
        parts.append(gap + boxed([boxed(sides)]))
    return "".join(parts)


def breakable(tex: str) -> str | None:
    """The same equation in groups, or None if it has an environment other than ``aligned``."""
    aligned = re.fullmatch(r"\\begin\{aligned\}(.*)\\end\{aligned\}", tex, re.DOTALL)
    if r"\begin" in (aligned[1] if aligned else tex):
        return None
    if not aligned:
        return line(tex)
    rows = [row.replace("&", "&{}").split("&") for row in aligned[1].split(r"\\")]
    body = r"\\".join("&".join(map(line, row)) for row in rows)
    return rf"\begin{{aligned}}{body}\end{{aligned}}"


def group_equations(app: Sphinx, tree: nodes.document, _: str) -> None:
    if app.builder.format == "html":
        inline = [node for node in tree.findall(nodes.math) if len(node.astext()) > LONG]
        for equation in [*tree.findall(nodes.math_block), *inline]:
            if tex := breakable(equation.astext().strip()):
                equation[:] = [nodes.Text(tex)]
                equation["classes"].append("breakable")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", group_equations)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
