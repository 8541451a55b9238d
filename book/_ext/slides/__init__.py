"""A chapter's slides, as one HTML page that needs nothing but the site's copy of MathJax."""

import html
import os
import re
import warnings
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from rbm_tutor.classroom.book import Chapter
from rbm_tutor.classroom.plain import Translator
from slides import exhibits, script
from slides.script import Slide

DECK = Path(__file__).parent
# A browser would break the line between a formula and the punctuation after it.
BEFORE_STOP = re.compile(r"\\\((?:(?!\\\))[^<])*\\\)[.,:?]")


def write_slides(
    executed_notebook: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    mathjax: str = "../_static/mathjax/tex-chtml.js",
) -> None:
    """Write the slides of one chapter.

    Args:
        executed_notebook: The chapter with its outputs, under its own file name.
        path: The page to write.
        mathjax: The address of MathJax, as seen from that page. The default suits a page in any
            folder at the top of the built site, such as ``slides``.
    """
    chapter = Chapter.read(Path(executed_notebook))
    if not chapter.number:
        raise ValueError(f"{chapter.name} is no chapter. Its name should be like 01-ising.ipynb.")
    translator, first = Translator(chapter), script.title(chapter)
    slides = [first, *script.written(chapter)]
    if len(slides) == 1:
        warnings.warn(f"{chapter.name} has no '{script.OPENING}' comments.", stacklevel=2)
    title = html.escape(f"{chapter.number}. {first.headline}")
    sections = "\n".join(section(slide, translator, slide is first) for slide in slides)
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: slides</title>
<link rel="icon" href="data:,">
<style>{(DECK / "deck.css").read_text("utf-8")}</style>
<main>
{sections}
<nav aria-label="Slides">
<span>{title}</span>
<button id="notes" aria-pressed="false">Notes</button>
<button id="back" aria-label="Back">←</button>
<output aria-label="Slide"></output>
<button id="on" aria-label="Next">→</button>
</nav>
</main>
<script>{(DECK / "deck.js").read_text("utf-8")}</script>
<script defer src="{html.escape(mathjax)}"></script>
</html>
"""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")


def section(slide: Slide, translator: Translator, is_title: bool) -> str:
    """One slide's HTML."""

    def part(name: str, myst: str) -> str:
        inside = MARKDOWN.render(translator.markdown(myst))
        inside = BEFORE_STOP.sub(r'<span class="tied">\g<0></span>', inside)
        return f'<div class="{name}">{inside}</div>' if myst else ""

    chapter, kind, exhibit = translator.chapter, "question" if slide.answer else "lines", ""
    if slide.show == "live":
        frame = exhibits.above(chapter, slide, "text/html", "<iframe")
        guest = html.escape((DECK / "guest.html").read_text("utf-8"))
        frame = frame.replace("&lt;body&gt;", f"&lt;body&gt;{guest}", 1)
        kind, exhibit = "live", f'<div class="picture">{frame}</div>'
    elif slide.show == "table":
        kind, exhibit = (
            "table",
            part("exhibit", exhibits.above(chapter, slide, "text/markdown", "|")),
        )
    elif formula := exhibits.equation(chapter, slide.show):
        kind, exhibit = "equation", part("exhibit", formula)
    elif slide.show:
        png, alt = exhibits.figure(chapter, slide)
        image = f'<img alt="{html.escape(alt)}" src="data:image/png;base64,{png}">'
        kind, exhibit = "figure", f'<div class="picture">{image}</div>'
    headline = MARKDOWN.renderInline(translator.spans(slide.headline))
    label = "Vote" if slide.answer else "Pitfall" * slide.section.startswith("A pitfall")
    top = f"<h2><mark>{label}</mark> {headline}</h2>" if label else f"<h2>{headline}</h2>"
    if is_title:
        kind, top = "title", f"<p>Chapter {chapter.number}</p><h1>{headline}</h1>"
    words = f'<div class="words">{part("text", slide.words)}{part("answer", slide.answer)}</div>'
    content = f'<div class="content">{exhibit}{words}</div>'
    return f'<section class="{kind}">{top}{content}{part("notes", slide.notes)}</section>'


def tex(formula: str, options: dict[str, Any]) -> str:
    """Between the delimiters that MathJax looks for."""
    left, right = (r"\[", r"\]") if options["display_mode"] else (r"\(", r"\)")
    return left + html.escape(formula) + right


# A link to another page is shown as its words: a deck may be copied anywhere.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=tex)
for rule in ("link_open", "link_close"):
    MARKDOWN.add_render_rule(rule, lambda *_: "")
