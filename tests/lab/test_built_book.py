"""What is made from the executed chapters, beside the built site and in a browser."""

import re

import pytest

from helpers import ROOT
from rbm_tutor.classroom.book import chapters, numbers
from slides import write_slides

pytestmark = pytest.mark.site
BUILD = ROOT / "_build"
each_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)

# For each slide: what sticks out of its box, and how far its words and picture had to shrink.
INSPECT = """() => slides.map((slide, i) => {
  show(i);
  const room = slide.querySelector(".content").getBoundingClientRect();
  const parts = [...slide.querySelectorAll(".content :is(p, li, table, img, iframe, mjx-math)")];
  const outside = parts.filter((part) => {
    const box = part.getBoundingClientRect();
    return Math.max(room.top - box.top, box.bottom - room.bottom, box.right - room.right) > 2;
  });
  return {
    slide: i + 1,
    outside: outside.length + (room.bottom > innerHeight) + (room.right > innerWidth),
    type: parseFloat(getComputedStyle(slide.querySelector(".words")).fontSize),
    picture: slide.querySelector(".picture")?.offsetHeight / slide.offsetHeight || 1,
  };
})"""


@pytest.fixture
def present(chromium, tmp_path):
    """Opens a deck from a folder. A script error or a request to the network fails the test."""
    page, faults = chromium.new_page(offline=True, reduced_motion="reduce"), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def open_deck(name):
        mathjax = (BUILD / "html/_static/mathjax/tex-chtml.js").as_uri()
        write_slides(BUILD / "jupyter_execute/book" / name, tmp_path / "deck.html", mathjax=mathjax)
        page.goto((tmp_path / "deck.html").as_uri())
        page.evaluate("MathJax.startup.promise")
        return page

    yield open_deck
    page.close()
    assert not faults


@each_chapter
def test_nothing_overflows_on_a_projector(present, chapter):
    page = present(chapter.name)
    assert page.locator("mjx-container").count()
    assert not page.locator("mjx-merror").count()
    assert not re.findall(r"\$|\*\*|\\[a-z(\[]|\{\w+\}`", page.locator("main").text_content())
    for width, height in [(1920, 1080), (1024, 768)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("Math.abs(stage.getBoundingClientRect().width - innerWidth) < 1")
        found = page.evaluate(INSPECT)
        # Type is in pixels of a stage that is 1280 wide.
        assert not [s for s in found if s["outside"] or s["type"] < 20 or s["picture"] < 0.5]


def test_the_keys_turn_pages_and_an_answer_waits_for_the_room(present):
    page = present("01-ising.ipynb")
    shown = page.locator("section:not([inert])")
    page.keyboard.press("End")
    assert shown.locator("h2").inner_text() == "Summary"
    page.keyboard.press("ArrowLeft")
    assert not shown.locator(".answer").is_visible()
    page.keyboard.press("Space")
    assert shown.locator(".answer").is_visible()
    page.get_by_role("button", name="Next").click()
    assert shown.locator("h2").inner_text() == "Summary"


def test_the_live_figure_works_on_its_slide(present):
    page = present("01-ising.ipynb")
    page.evaluate("location.hash = slides.findIndex((slide) => slide.matches('.live')) + 1")
    figure = page.frame_locator("iframe")
    assert "1.00" not in figure.locator(".readout").first.inner_text()
    figure.get_by_role("button", name="All up").press("Enter")
    assert "1.00" in figure.locator(".readout").first.inner_text()


@each_chapter
def test_notebooks_and_slides_number_things_as_the_site_does(chapter):
    page = (BUILD / "html/book" / chapter.name).with_suffix(".html").read_text("utf-8")
    shown = {
        "equation": r'(?s)id="equation-{}".*?class="eqno">\(([\d.]+)\)',
        "figure": r'(?s)id="{}".*?class="caption-number">Fig\. ([\d.]+)',
        "exercise": r'(?s)id="{}".*?class="caption-number">Exercise ([\d.]+)',
    }
    ours = numbers(chapter)
    assert {key: re.search(shown[key[0]].format(key[1]), page)[1] for key in ours} == ours
