"""The rules that pick a chapter's slides. tests/lab looks at the real decks in a browser."""

import json

import pytest

from helpers import ROOT
from rbm_tutor.classroom.book import Chapter, chapters, setting, source, tags
from slides import write_slides
from slides.outline import outline, sentences


def pretend_to_execute(chapter):
    for cell in chapter.cells:
        if setting(cell, "figure"):
            cell["outputs"] = [{"data": {"image/png": "AAAA"}}]
        elif cell["cell_type"] == "code" and "figures.live_" in source(cell):
            cell["outputs"] = [
                {"data": {"text/html": ['<iframe class="live-figure">', "</iframe>"]}}
            ]
    return chapter


@pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)
def test_a_deck_has_the_chapters_figures_and_questions_but_no_solution(chapter):
    slides = outline(pretend_to_execute(chapter))
    kinds = [slide.kind for slide in slides]
    figures = [c for c in chapter.cells if setting(c, "figure") and "solution" not in tags(c)]
    assert kinds[0] == "title"
    assert slides[0].points[0].endswith("?**")
    assert kinds.count("figure") == len(figures)
    assert any(slide.kind == "live" and slide.points for slide in slides)
    assert any(slide.answer for slide in slides)
    assert slides[-1].heading == "Summary"
    solutions = "".join(source(cell) for cell in chapter.cells if "solution" in tags(cell))
    assert not any(point in solutions for slide in slides for point in slide.points)


def test_an_equation_comes_with_the_sentence_that_it_stands_in():
    slides = outline(pretend_to_execute(Chapter.read(ROOT / "book" / "08-dreaming.ipynb")))
    [point] = [p for slide in slides for p in slide.points if "$$ (dreaming-kernel)" in p]
    assert point.startswith("Starting from")  # the next sentence begins with "So"
    assert point.endswith("the inverse of the matrix $I + tC$.")


def test_sentences_end_outside_math_and_brackets():
    text = "It is $a. B$ at 2.5 (as here. Or there). $x$ is **new.** Why? See e.g. this."
    assert sentences(text) == [
        "It is $a. B$ at 2.5 (as here. Or there).",
        "$x$ is **new.**",
        "Why?",
        "See e.g. this.",
    ]


def test_text_stays_text(tmp_path):
    chapter = pretend_to_execute(Chapter.read(ROOT / "book" / "01-ising.ipynb"))
    cell = next(cell for cell in chapter.cells if setting(cell, "figure"))
    setting(cell, "figure")["caption"] = "<b>bold</b> and $a<b$"
    setting(cell, "image")["alt"] = '"><b>'
    (tmp_path / chapter.name).write_text(json.dumps(chapter.notebook))
    write_slides(tmp_path / chapter.name, tmp_path / "slides" / "deck.html", mathjax="m.js")
    page = (tmp_path / "slides" / "deck.html").read_text("utf-8")
    assert "<b>" not in page
    assert r"\(a&lt;b\)" in page
    assert 'src="m.js"' in page


def test_a_chapter_without_outputs_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Execute it first"):
        write_slides(ROOT / "book" / "01-ising.ipynb", tmp_path / "deck.html")
