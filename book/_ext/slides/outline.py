"""Picks from an executed chapter what goes on its slides. All text here is still MyST."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rbm_tutor.classroom.book import Chapter, Json, setting, source, tags
from rbm_tutor.classroom.myst import SPAN, Block, blocks

# What one slide holds, in lines of about 75 characters. An equation counts as three.
LINES, LINE = 14, 75
AIMS, QUESTION = "In this chapter", "A question for the room"
POINTS_BACK = re.compile(r"(This|That|These|Those|Such|It|Its|They|And|So|Then)\b")


@dataclass
class Slide:
    """A heading over some points, with a picture beside them or an answer that comes later.

    Attributes:
        kind: ``title``, ``points``, ``figure``, ``live`` or ``question``.
        picture: For a figure, its PNG in base 64. For a live figure, its frame in HTML.
    """

    kind: str
    heading: str
    points: list[str] = field(default_factory=list)
    picture: str = ""
    alt: str = ""
    answer: str = ""


def outline(chapter: Chapter) -> list[Slide]:
    """The slides, in the chapter's order. Solutions to exercises are never among them."""
    slides: list[Slide] = []
    heading = ""
    for cell in chapter.cells:
        if "solution" in tags(cell):
            continue
        if cell["cell_type"] == "code":
            add_outputs(slides, heading, cell, chapter.name)
            continue
        parts = [Block("", ""), *blocks(source(cell)), Block("", "")]
        for before, block, after in zip(parts, parts[1:], parts[2:], strict=False):
            if block.kind == "heading":
                heading = block.title
                if not slides:
                    slides.append(Slide("title", heading, [after.text]))
            elif block.kind.startswith("{"):
                add_directive(slides, heading, block)
            elif heading not in (slides[0].heading, "Open problems"):
                for point in points(before, block, after):
                    add_point(slides, heading, point)
    return [slide for slide in slides if not is_stray(slide)]


def add_outputs(slides: list[Slide], heading: str, cell: Json, name: str) -> None:
    """Figures with a caption, live figures, tables, and the note that results are recorded."""
    shown = {
        kind: "".join(content)
        for output in cell["outputs"]
        for kind, content in output.get("data", {}).items()
    }
    if figure := setting(cell, "figure"):
        if "image/png" not in shown:
            raise ValueError(f"{name} has no picture for {figure['name']}. Execute it first.")
        caption = f"**{{numref}}`{figure['name']}`.** {figure['caption']}"
        alt = setting(cell, "image").get("alt", "")
        slides.append(Slide("figure", heading, [caption], shown["image/png"], alt))
    elif 'class="live-figure"' in shown.get("text/html", ""):
        slides.append(Slide("live", heading, picture=shown["text/html"]))
    elif shown.get("text/markdown", "").startswith("|"):
        add_point(slides, heading, shown["text/markdown"])
    else:
        for note in re.findall(r"(?m)^> (\*\*Recorded\*\*.*)", shown.get("text/markdown", "")):
            add_point(slides, heading, note)


def add_directive(slides: list[Slide], heading: str, block: Block) -> None:
    if block.title == AIMS:
        aims = next(blocks(block.text)).text
        slides.append(Slide("points", block.title, [aims]))
    elif block.title == "Try it" and slides[-1].kind == "live":
        # The first thing to try. The rest would crowd the figure.
        slides[-1].points.append(items(block.text)[0])
    elif block.kind == "{exercise}" and block.title == "Predict":
        slides.append(Slide("question", QUESTION, [block.text]))
    elif block.kind == "{dropdown}" and heading == "Quiz":
        question = re.sub(r"^\d+\. ", "", block.title)
        slides.append(Slide("question", QUESTION, [question], answer=block.text))


def points(before: Block, block: Block, after: Block) -> Iterator[str]:
    """Lists, numbered equations with the words around them, and sentences that define a term."""
    if block.kind in ("math_block_label", "ordered_list"):
        lead = passages(before)[-1:]
        if lead and lead[0][0].islower():  # it began at an earlier equation
            lead[0] = f"… {lead[0]}"
        goes_on = after.kind == "paragraph" and after.text[0].islower()
        rest = [words for words in sentences(after.text)[:1] if goes_on and words.endswith(".")]
        yield "\n\n".join([*lead, block.text, *rest])
    elif block.kind == "bullet_list":
        yield from items(block.text)
    elif not block.text.startswith("**Further reading"):
        # The last passage goes with the equation or list that follows it.
        own = passages(block)[: -1 if after.kind in ("math_block_label", "ordered_list") else None]
        yield from (p for p in own if "**" in p and p.endswith(".") and not p[0].islower())


def passages(block: Block) -> list[str]:
    """A paragraph's sentences. One that points back, or is very short, joins the one before it."""
    found: list[str] = []
    for sentence in sentences(block.text) if block.kind == "paragraph" else []:
        leans = POINTS_BACK.match(sentence) or len(sentence) < 45
        if found and leans and not found[-1][0].islower() and len(found[-1]) < 3 * LINE:
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def is_stray(slide: Slide) -> bool:
    """A single definition is not worth a slide."""
    if slide.kind != "points" or len(slide.points) > 1 or slide.heading == AIMS:
        return False
    return "\n" not in slide.points[0] and not slide.points[0].startswith("**Recorded**")


def add_point(slides: list[Slide], heading: str, point: str) -> None:
    """Put it on the last slide, if that has the same heading and room to spare."""
    last = slides[-1]
    room = sum(map(lines, [*last.points, point])) <= LINES or heading == "Summary"
    if (last.kind, last.heading) != ("points", heading) or not room:
        slides.append(Slide("points", heading))
    slides[-1].points.append(point)


def lines(point: str) -> float:
    """Roughly how tall it is, with the gap that follows."""
    return 0.5 + sum(
        3 + block.text.count(r"\\")
        if block.kind.startswith("math")
        else sum(1 + len(line) // LINE for line in block.text.split("\n"))
        for block in blocks(point)
    )


def items(text: str) -> list[str]:
    """Those of a list with dashes. Other text is one item."""
    return [item.strip() for item in re.split(r"(?m)^- ", text) if item.strip()]


def sentences(text: str) -> list[str]:
    """Cut at full stops, but not inside math, code or brackets."""
    masked = SPAN.sub(lambda span: "X" * len(span[0]), text)
    masked = re.sub(r"\([^()]*\)", lambda aside: "X" * len(aside[0]), masked)
    cuts = [gap.end() for gap in re.finditer(r"[.?!][\"*]*\s+(?![a-z])", masked)]
    return [text[a:b].strip() for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
