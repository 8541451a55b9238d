"""Finding one's way on a phone: search, links, folds, drawers and enlarged figures."""

import re
from urllib.parse import quote

import pytest

from helpers import ROOT

pytestmark = pytest.mark.site
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
# The target's first line is on the screen, and nothing covers or folds it.
ARRIVED = """() => {
    const target = document.querySelector(":target");
    const { left, top } = target?.getBoundingClientRect() ?? { left: 0, top: -99 };
    return target?.contains(document.elementFromPoint(left + 20, top + 12));
}"""


def search(page, query):
    """The hits, from the page of results."""
    page.goto(f"{page.url.split('/html/')[0]}/html/search.html?q={quote(query)}")
    page.get_by_text("Search finished").wait_for()
    return page.locator("#search-results li")


def illegible(page, selector):
    from axe_playwright_python.sync_playwright import Axe

    options = {"runOnly": ["color-contrast"], "preload": False}
    report = Axe().run(page, selector, options).response
    assert report["passes"]
    return [node["failureSummary"] for fault in report["violations"] for node in fault["nodes"]]


def test_search_finds_names_and_words_without_their_accents(visit):
    page = visit("search", folder=True, offline=True, **PHONE)
    for query, address, extract in [
        ("rt.train", "api.html#rbm_tutor.train", ""),
        ("rbm_tutor.data.load", "api.html#rbm_tutor.data.load", ""),
        ("rt.data.load", "api.html#rbm_tutor.data.load", ""),
        ("Frechet", "10-judging.html#", "Fréchet"),
        ("bibtex", "cite.html#", "BibTeX"),
        ("detailed balances", "01-ising.html#", "detailed balance"),
    ]:
        first = search(page, query).first
        assert address in first.locator("a").get_attribute("href"), query
        text = first.locator(".context").text_content()
        assert extract in text and 20 < len(text) < 600, query
    for query in ("<b>zzzz</b>", "rt.no_such_name", "(("):
        assert search(page, query).count() == 0
        assert "no passages" in page.locator(".search-summary").inner_text()


@pytest.mark.parametrize(
    ("query", "folder"), [("Binder cumulant", False), ("free flips wall wander", True)]
)
def test_a_hit_leads_to_its_passage_even_in_a_fold(query, folder, visit):
    page = visit("search", math=True, folder=folder, **PHONE)
    search(page, query).first.locator("a").press("Enter")
    page.wait_for_url("**/book/0*")
    page.evaluate("MathJax.startup.promise")
    page.wait_for_function(ARRIVED)
    assert query.split()[-1] in page.locator(":target").text_content()


def test_results_are_typeset_and_legible_and_the_magnifier_clears_the_query(visit):
    page = visit("search", math=True, color_scheme="dark", **PHONE)
    hits = search(page, "detailed balance")
    hits.locator("mjx-container").first.wait_for()
    assert "\\(" not in page.locator("#search-results").inner_text()
    assert not illegible(page, "#search-results li:nth-child(-n + 2)")
    for name in ("search", "book/cite"):  # the field on the page, and the one in the dialog
        page = visit(name, **PHONE)
        page.locator("button.search-button__button:visible").first.tap()
        form = page.locator("form.bd-search:visible")
        glass, field = (form.locator(part).bounding_box() for part in (".fa-solid", "input"))
        assert glass["x"] + glass["width"] <= field["x"]


def test_a_figure_is_enlarged_by_touch_and_by_keyboard(visit):
    page = visit("book/01-ising", **PHONE)
    figure, large = page.locator("figure button.enlarge").first, page.locator("dialog.enlarged img")
    figure.tap()
    assert large.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    assert large.get_attribute("src") == figure.locator("img").evaluate("image => image.src")
    page.get_by_role("button", name="Close", exact=True).tap()
    large.wait_for(state="detached")
    figure.press("Enter")
    page.keyboard.press("ArrowRight")  # elsewhere, it turns to the next chapter
    page.wait_for_function("document.querySelector('dialog.enlarged > div').scrollLeft > 0")
    page.keyboard.press("Escape")
    large.wait_for(state="detached")
    assert figure.evaluate("button => button === document.activeElement")


def test_every_part_of_a_solutions_bar_unfolds_it(visit):
    page = visit("book/01-ising", **PHONE)
    solution = page.locator("div.solution").first
    bar = solution.locator(".admonition-title")
    assert page.locator(".toggle > .admonition-title a").count() == 0
    for click, x in enumerate(range(20, 340, 35)):
        assert ("toggle-hidden" in solution.get_attribute("class")) == (click % 2 == 0)
        bar.click(position={"x": x, "y": 18})
    bar.get_by_role("button").press("Enter")
    assert "toggle-hidden" not in solution.get_attribute("class")


def test_the_drawer_closes_and_the_ledger_leads_to_a_claim_and_its_command(visit):
    page = visit("book/claims", **PHONE)
    page.locator("button.secondary-toggle:visible").first.tap()
    page.locator("dialog[open] a", has_text="out of equilibrium").tap()
    page.wait_for_function(ARRIVED)
    assert page.locator("dialog[open]").count() == 0
    row = page.locator("tr", has=page.get_by_role("link", name="Supplement, figure 3", exact=True))
    for link, words in enumerate(["Criterion", "rbm-tutor reproduce memory-mnist"]):
        row.get_by_role("link").nth(link).tap()
        page.wait_for_function(ARRIVED)
        assert words in page.locator(":target").text_content()


def test_the_api_and_its_source_are_legible_where_a_link_leads(visit):
    page = visit("book/api", color_scheme="dark", **PHONE)
    page.evaluate("location.hash = 'rbm_tutor.train'")
    assert not illegible(page, ":target")
    page.locator(":target").get_by_role("link", name="[source]").click()
    page.wait_for_url("**/_modules/**")
    assert not illegible(page, ":target > :nth-child(-n + 40)")


def test_source_pages_do_not_scroll_sideways(visit):
    html = ROOT / "_build" / "html"
    sources = sorted(html.glob("_modules/*/**/*.html"), key=lambda path: len(str(path)))
    for path in (html / "_modules" / "index.html", sources[0], sources[-1]):  # the longest title
        page = visit(path.relative_to(html).with_suffix("").as_posix(), **PHONE)
        widths = page.locator("html, pre").evaluate_all("all => all.map(e => e.scrollWidth)")
        assert max(widths) <= 375


def test_the_citing_page_gives_the_citation_file(visit):
    page = visit("book/cite")
    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile("CITATION.cff")).click()
    assert download.value.path().read_bytes() == (ROOT / "CITATION.cff").read_bytes()
