"""The slides that the chapters hold. tests/site/test_slides.py looks at them in a browser."""

import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from helpers import ROOT
from rbm_tutor import figures
from rbm_tutor.classroom.book import Chapter, chapters, labels, setting, source
from rbm_tutor.classroom.notebooks import write_notebooks
from rbm_tutor.figures.style import COLOURS
from slides import write_slides
from slides.exhibits import keep_rows
from slides.script import OPENING, written

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
each_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)


def notebook(folder, text):
    """A chapter of one cell."""
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"# Spins\n\n**Why?**\n\n{text}"}
    path = folder / "01-spins.ipynb"
    path.write_text(json.dumps({"cells": [cell]}))
    return path


@each_chapter
def test_a_deck_has_a_pitfall_a_summary_and_an_answer_to_every_question(chapter):
    slides = list(written(chapter))
    assert len(slides) == sum(source(cell).count(OPENING) for cell in chapter.cells)
    assert any(slide.section.startswith("A pitfall") for slide in slides)
    assert any(slide.show == "live" and slide.answer for slide in slides)
    assert slides[-1].section == "Summary"
    for slide in slides:
        assert slide.show in {"", "live", "table"} | {label for _, label in labels(chapter)}
        assert len(slide.words.splitlines()) <= 3
        assert not slide.headline.endswith("?")
        assert slide.answer or not slide.words.endswith("?") or slide.section == "Summary"


@each_chapter
def test_the_numbers_on_the_slides_are_the_chapters_own(chapter):
    text = " ".join(f"{source(cell)} {setting(cell, 'figure')}" for cell in chapter.cells)
    stated = NUMBER.findall(re.sub(f"(?s){OPENING}.*?-->", "", text).replace("{,}", ","))
    for slide in written(chapter):
        said = " ".join([slide.headline, slide.words, slide.answer, slide.notes])
        assert set(NUMBER.findall(re.sub(r"[Cc]hapters? \d+", "", said))) <= set(stated), said


@pytest.mark.parametrize("student", [False, True])
def test_exported_notebooks_hold_no_slides(tmp_path, student):
    for path in write_notebooks(tmp_path, student=student):
        assert OPENING not in path.read_text("utf-8")


def test_the_page_and_its_search_hold_no_slides(tmp_path):
    from sphinx.cmd.build import build_main

    extensions = "extensions = ['myst_parser', 'slides.hidden']"
    (tmp_path / "conf.py").write_text(f"import sys\nsys.path = {sys.path!r}\n{extensions}")
    slide = "<!-- slide: Cats\n\nWhen $a > b$, zebra.\n\nNotes: zebra\n-->"
    (tmp_path / "index.md").write_text(f"# Spins\n\nwalrus\n\n{slide}\n")
    assert build_main(["-qW", str(tmp_path), str(tmp_path / "out")]) == 0
    for name in ("index.html", "searchindex.js"):
        built = (tmp_path / "out" / name).read_text("utf-8")
        assert "walru" in built and "zebra" not in built


@pytest.mark.parametrize("legend", [True, False])
def test_a_row_of_a_figure_keeps_its_own_curves_and_the_legend(legend):
    def panel(row):
        made = figures.Panel("x", "y", title="a title")
        return made.line([0, 1], [0, 1], "ab"[row] if legend else "")

    whole = Image.open(io.BytesIO(figures.plot(*map(panel, (0, 0, 1, 1)))._repr_png_()))
    top, bottom, both = (np.asarray(keep_rows(whole, rows)) for rows in [(1,), (2,), (1, 2)])
    assert np.array_equal(both, whole.convert("RGB"))
    shared = len(top) + len(bottom) - len(both)  # the legend's height, in pixels
    assert 25 < shared < 70 if legend else shared == 0
    assert abs(len(top) - len(bottom)) < 20
    if legend:
        for part, expected in [(top, [True, False]), (bottom, [False, True])]:
            inks = [np.round(255 * np.array(to_rgb(colour))) for colour in COLOURS[:2]]
            assert [(part[shared:] == ink).all(-1).any() for ink in inks] == expected
    with pytest.raises(ValueError, match="row 3 of a figure that has 2"):
        keep_rows(whole, (3,))


def test_text_stays_text(tmp_path):
    slide = "<!-- slide: <b>A</b>\n\n<b>B</b> and $a<b$\n\nAnswer: <b>C</b>\n\nNotes: <b>D</b>\n-->"
    write_slides(notebook(tmp_path, slide), tmp_path / "slides" / "deck.html", mathjax="m.js")
    page = (tmp_path / "slides" / "deck.html").read_text("utf-8")
    assert "<b>" not in page and page.count("&lt;b&gt;") == 4
    assert r"\(a&lt;b\)" in page
    assert 'src="m.js"' in page


@pytest.mark.parametrize(
    ("slide", "message"),
    [
        ("<!-- slide: A\n\nWords, and no notes.\n-->", "'<!-- slide: A' needs a headline"),
        ("<!-- slide: A\nshow: fig-x\n\nB\n\nNotes: C\n-->", "no figure or equation called"),
        ("<!-- slide: A\nshow: live\n\nB\n\nNotes: C\n-->", "no live output above 'A'"),
    ],
)
def test_a_faulty_slide_is_named(tmp_path, slide, message):
    with pytest.raises(ValueError, match=message):
        write_slides(notebook(tmp_path, slide), tmp_path / "deck.html")


def test_a_chapter_without_slides_gets_a_title_and_a_warning(tmp_path):
    path = notebook(tmp_path, "Prose.")
    with pytest.warns(UserWarning, match="has no '<!-- slide:' comments"):
        write_slides(path, tmp_path / "deck.html")
    assert not list(written(Chapter.read(path)))
    assert "<h1>Spins</h1>" in (tmp_path / "deck.html").read_text("utf-8")


def test_a_chapter_without_outputs_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Execute it first"):
        write_slides(ROOT / "book" / "01-ising.ipynb", tmp_path / "deck.html")


def test_the_package_still_offers_write_slides_in_a_clone(tmp_path):
    path = notebook(tmp_path, "<!-- slide: Spins agree\n\nB\n\nNotes: C\n-->")
    code = (
        "import sys; from rbm_tutor.classroom.slides import write_slides;"
        "write_slides(*sys.argv[1:], mathjax='m.js')"
    )
    subprocess.run([sys.executable, "-c", code, path, tmp_path / "deck.html"], check=True, cwd=ROOT)
    assert "<h2>Spins agree</h2>" in (tmp_path / "deck.html").read_text("utf-8")
