"""How the live figures sit in the page: their theme, and sliders that hold still."""

import pytest

from live_driver import Live

pytestmark = pytest.mark.site

# Where each slider is, for every value of each of them in turn.
PLACES = """async () => {
  const sliders = [...document.querySelectorAll("input[type=range]")];
  const places = new Set();
  for (const slider of sliders) {
    for (let part = 0; part <= 10; part++) {
      slider.value = +slider.min + (part / 10) * (slider.max - slider.min);
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      await document.querySelector("img")?.decode();
      places.add(sliders.map((each) => [each.offsetLeft, each.offsetTop, each.offsetWidth]).join());
    }
  }
  return [...places];
}"""
# The brightest that anything is drawn in the strip where a graph has its heading
HEADING = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, 18);
  return data.reduce((top, red, i) => (i % 4 || data[i + 3] < 200 ? top : Math.max(top, red)), 0);
}"""


@pytest.mark.parametrize("chapter", ["06-hopfield", "11-memory", "13-beyond-digits"])
def test_a_slider_stays_under_the_finger_however_long_the_text_beside_it(chapter, visit):
    page = visit(f"book/{chapter}", viewport={"width": 375, "height": 700})
    assert len(Live(page).frame.evaluate(PLACES)) == 1


@pytest.mark.parametrize(("system", "chosen"), [("light", "dark"), ("dark", "light")])
def test_a_figure_takes_the_theme_that_the_reader_chose_over_the_systems(system, chosen, visit):
    page = visit("book/08-dreaming", color_scheme=system)

    def assert_shown_in(theme):
        frame = Live(page).frame
        frame.wait_for_function(f"getComputedStyle(main).colorScheme === '{theme}'")
        paper = frame.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        ink = frame.locator("canvas:not(.pixels)").evaluate(HEADING)
        assert (int(paper) < 60, ink > 200) == (theme == "dark",) * 2

    assert_shown_in(system)
    for _ in range(3):  # the button goes round light, dark and the system's
        if page.get_attribute("html", "data-theme") != chosen:
            page.locator(".theme-switch-button:visible").first.click()
    assert_shown_in(chosen)
    page.reload()
    assert_shown_in(chosen)
