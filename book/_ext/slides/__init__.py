"""A chapter's slides, as one HTML page that needs nothing but the site's copy of MathJax."""

import html
import os
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from rbm_tutor.classroom.book import Chapter
from rbm_tutor.classroom.plain import Translator
from slides.outline import Slide, outline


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
    translator, slides = Translator(chapter), outline(chapter)
    deck = Path(__file__).parent
    title = html.escape(f"{chapter.number}. {slides[0].heading}")
    sections = "\n".join(section(slide, translator) for slide in slides)
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: slides</title>
<link rel="icon" href="data:,">
<style>{(deck / "deck.css").read_text("utf-8")}</style>
<main>
{sections}
<nav aria-label="Slides">
<span>{title}</span>
<button id="back" aria-label="Back">←</button>
<output aria-label="Slide"></output>
<button id="on" aria-label="Next">→</button>
</nav>
</main>
<script>{(deck / "deck.js").read_text("utf-8")}</script>
<script defer src="{html.escape(mathjax)}"></script>
</html>
"""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(page, encoding="utf-8")


def section(slide: Slide, translator: Translator) -> str:
    """One slide's HTML."""

    def render(myst: str) -> str:
        return MARKDOWN.render(translator.markdown(myst))

    heading = MARKDOWN.renderInline(translator.spans(slide.heading))
    top, picture = f"<h2>{heading}</h2>", ""
    words = "".join(f'<div class="point">{render(point)}</div>' for point in slide.points)
    if slide.kind == "title":
        top = f"<p>Chapter {translator.chapter.number}</p><h1>{heading}</h1>"
    elif slide.kind == "figure":
        picture = (
            f'<img alt="{html.escape(slide.alt)}" src="data:image/png;base64,{slide.picture}">'
        )
    elif slide.kind == "live":
        picture = slide.picture
    if picture:
        picture = f'<div class="picture">{picture}</div>'
    if slide.answer:
        words += f'<div class="answer">{render(slide.answer)}</div>'
    content = f'<div class="content">{picture}<div class="words">{words}</div></div>'
    return f'<section class="{slide.kind}">{top}{content}</section>'


def tex(formula: str, options: dict[str, Any]) -> str:
    """Between the delimiters that MathJax looks for."""
    left, right = (r"\[", r"\]") if options["display_mode"] else (r"\(", r"\)")
    return left + html.escape(formula) + right


# A link to another page is shown as its words: a deck may be copied anywhere.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=tex)
for rule in ("link_open", "link_close"):
    MARKDOWN.add_render_rule(rule, lambda *_: "")
