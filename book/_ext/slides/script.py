"""Reads the slides that are written in a chapter's comments. All text here is still MyST.

docs/writing-chapters.md describes the form.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rbm_tutor.classroom.book import Chapter, source, tags
from rbm_tutor.classroom.myst import blocks

OPENING = "<!-- slide:"
FORM = re.compile(
    rf"{OPENING} (?P<headline>[^\n]+)\n"
    r"(?:show: (?P<show>[\w-]+)(?:, rows? (?P<rows>[1-9](?: [1-9])*))?\n)?"
    r"\n(?P<words>.+?)\n"
    r"(?:\nAnswer: (?P<answer>.+?)\n)?"
    r"\nNotes: (?P<notes>.+?)\n-->",
    re.DOTALL,
)


@dataclass(frozen=True)
class Slide:
    """What an author wrote for one slide, and where.

    Attributes:
        show: A figure's name, an equation's label, ``live``, ``table``, or nothing.
        rows: The rows of that figure to keep, counted from 1. None means all.
        section: The heading that the slide stands under.
        cell: The index of its cell.
    """

    headline: str
    words: str
    notes: str
    answer: str = ""
    show: str = ""
    rows: tuple[int, ...] = ()
    section: str = ""
    cell: int = 0


def title(chapter: Chapter) -> Slide:
    """The chapter's heading and question, with its aims as the notes."""
    prose = [source(cell) for cell in chapter.cells if cell["cell_type"] == "markdown"]
    heading, question, *rest = (block for text in prose for block in blocks(text))
    aims = next((block.text for block in rest if block.title == "In this chapter"), "")
    return Slide(heading.title, question.text, aims)


def written(chapter: Chapter) -> Iterator[Slide]:
    """The slides after the title, in the chapter's order."""
    section = ""
    for index, cell in enumerate(chapter.cells):
        if cell["cell_type"] != "markdown" or "solution" in tags(cell):
            continue
        for block in blocks(source(cell)):
            if block.kind == "heading":
                section = block.title
            elif block.text.startswith(OPENING):
                if not (match := FORM.fullmatch(block.text)):
                    raise ValueError(
                        f"{chapter.name}: {block.text.splitlines()[0]!r} needs a headline, then "
                        "perhaps a line 'show: NAME', its words, 'Notes: ...' and a line '-->', "
                        "with a blank line before the words and before the notes."
                    )
                parts = match.groupdict("")
                rows = tuple(map(int, parts.pop("rows").split()))
                yield Slide(**parts, rows=rows, section=section, cell=index)
