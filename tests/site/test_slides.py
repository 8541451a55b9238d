"""The built decks on a projector of 1280 × 720: what fits, what can be read, and the keys."""

import re

import pytest

from rbm_tutor.classroom.book import chapters
from rbm_tutor.figures.style import FONT, Plot

pytestmark = pytest.mark.site
PROJECTOR = {"viewport": {"width": 1280, "height": 720}}
# The height of a figure's smallest type, that of its ticks, in pixels of its PNG.
TICKS = (FONT - 1) / 72 * Plot(1).dpi

# For each slide: how many parts stick out of its box, its smallest type, and its figure's scale.
INSPECT = """() => slides.map((slide, i) => {
  show(i);
  const content = slide.querySelector(".content");
  const room = content.getBoundingClientRect();
  const parts = [...content.querySelectorAll("p, li, td, img, iframe, mjx-math, mjx-mtd")];
  const outside = parts.filter((part) => {
    const box = part.getBoundingClientRect();
    return Math.max(room.top - box.top, box.bottom - room.bottom, box.right - room.right) > 2;
  });
  const img = slide.querySelector("img");
  return {
    slide: i + 1,
    outside: outside.length + (room.bottom > innerHeight) + (room.right > innerWidth),
    type: Math.min(...parts.map((part) => parseFloat(getComputedStyle(part).fontSize))),
    scale: img ? Math.min(img.width / img.naturalWidth, img.height / img.naturalHeight) : 1,
  };
})"""
# The smallest type in a live figure: in its text, its graphs, and frames drawn at 110 dots an inch.
LIVE_TYPE = """(points) => Math.min(
  ...[...document.querySelectorAll("label, button, strong, .readout")]
    .map((text) => parseFloat(getComputedStyle(text).fontSize)),
  ...[...document.querySelectorAll("canvas:not(.pixels)")]
    .map((graph) => parseFloat(graph.getContext("2d").font) * graph.currentCSSZoom),
  ...[...document.images].map((image) => (points / 72) * 110 * (image.width / image.naturalWidth)),
)"""


@pytest.fixture
def deck(visit):
    return visit("slides/01-ising", **PROJECTOR)


def number(page):
    return int(page.locator("nav output").inner_text().split("/")[0])


def go_to(page, kind):
    page.evaluate(f"show(slides.findIndex((slide) => slide.matches('.{kind}')))")
    return page.locator("section:not([inert])")


@pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)
def test_everything_fits_and_can_be_read(visit, chapter):
    name = chapter.name.removesuffix(".ipynb")
    page = visit(f"slides/{name}", math=True, folder=True, offline=True, **PROJECTOR)
    assert page.locator("mjx-container").count() and not page.locator("mjx-merror").count()
    assert not re.findall(r"\$|\*\*|\\[a-z(\[]|\{\w+\}`", page.locator("main").text_content())
    frame = go_to(page, "live").locator("iframe")
    frame.content_frame.locator("label").first.wait_for()
    height = frame.content_frame.locator("main").evaluate("main => main.offsetHeight")
    page.wait_for_function("h => Math.abs(liveFrames[0].offsetHeight - h) <= 1", arg=height)
    inside = frame.content_frame.locator("main").evaluate(f"(_, x) => ({LIVE_TYPE})(x)", FONT - 1)
    assert inside * float(frame.evaluate("frame => frame.style.scale")) >= 20
    found = page.evaluate(INSPECT)
    assert not [s for s in found if s["outside"] or s["type"] < 24 or s["scale"] * TICKS < 20]


def test_the_space_bar_goes_on_after_a_click_on_back(deck):
    deck.keyboard.press("ArrowRight")
    deck.keyboard.press("PageDown")
    deck.get_by_role("button", name="Back").click()
    assert number(deck) == 2
    deck.keyboard.press("Space")
    assert number(deck) == 3
    deck.get_by_role("button", name="Back").press("Space")  # reached by keyboard, it is a button
    assert number(deck) == 2


def test_f_fills_the_screen_in_either_case(deck):
    for key, full in [("F", True), ("f", False)]:
        deck.keyboard.press(key)
        deck.wait_for_function("full => !!document.fullscreenElement == full", arg=full)


@pytest.mark.parametrize("kind", ["live", "question"])
def test_an_answer_waits_for_the_room(deck, kind):
    answer = go_to(deck, kind).locator(".answer")
    here = number(deck)
    assert not answer.is_visible()
    deck.keyboard.press("Space")
    assert answer.is_visible() and number(deck) == here
    deck.keyboard.press("Space")
    assert number(deck) == here + 1
    deck.keyboard.press("ArrowLeft")
    assert not answer.is_visible() and number(deck) == here


def test_a_live_figure_works_and_leaves_the_clicker_working(deck):
    slide = go_to(deck, "live")
    figure, here = slide.frame_locator("iframe"), number(deck)
    assert "1.00" not in figure.locator(".readout").first.inner_text()
    figure.get_by_role("button", name="All up").click()
    assert "1.00" in figure.locator(".readout").first.inner_text()
    deck.keyboard.press("PageDown")
    slide.locator(".answer").wait_for()
    deck.keyboard.press("Space")
    assert number(deck) == here + 1


def test_the_notes_show_on_the_slide_or_in_a_window_that_follows(deck):
    notes = go_to(deck, "figure").locator(".notes")
    assert not notes.is_visible()
    deck.keyboard.press("n")
    assert notes.is_visible()
    deck.get_by_role("button", name="Notes").click()
    with deck.expect_popup() as opened:
        deck.keyboard.press("s")
    opened.value.keyboard.press("ArrowRight")
    assert number(deck) == 3 and not notes.is_visible()
    assert notes.text_content().strip() in opened.value.locator("body").inner_text()
