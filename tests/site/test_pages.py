"""What holds for every page in the contents. Most of the tests share one load of it."""

import re

import pytest

from helpers import ROOT

pytestmark = pytest.mark.site
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
CHAPTERS = [name for name in PAGES if re.match(r"book/\d\d-", name)]
DESKTOP, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 700}
WEIGHT = """() => ["navigation", "resource"]
    .flatMap((type) => performance.getEntriesByType(type))
    .filter((entry) => !entry.name.includes("/mathjax/"))
    .reduce((sum, entry) => sum + entry.decodedBodySize, 0)"""
UNFOLD = """() => {
    for (const fold of document.querySelectorAll("article details")) fold.open = true;
    for (const fold of document.querySelectorAll(".toggle-hidden .admonition-title")) fold.click();
}"""
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# Those rules take seconds on a page, nearly all spent on repeats. So they get one piece of text for
# each look: its tag, type and colour, and all that lies behind it.
MARK_NEW_LOOKS = """known => {
    const looks = new Set(known);
    for (const element of document.querySelectorAll("article *")) {
        delete element.dataset.newLook;
        const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
        if (!texts.some((text) => /\\w\\w/.test(text.data)) || !element.checkVisibility()) continue;
        const { color, fontSize, fontWeight, textDecorationLine } = getComputedStyle(element);
        const parts = new Set([element.tagName, color, fontSize, fontWeight, textDecorationLine]);
        for (let layer = element; layer; layer = layer.parentElement) {
            const { backgroundColor, opacity } = getComputedStyle(layer);
            parts.add(`on ${backgroundColor} at ${opacity}`);
        }
        const look = [...parts].join();
        if (!looks.has(look)) element.dataset.newLook = "";
        looks.add(look);
    }
    return [...looks].slice(known.length);
}"""
# Whatever hides a part of its content sideways, and whether it says so.
CUT_OFF = """async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    return [...document.querySelectorAll("article *:not(mjx-container *, .toggle-button)")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1 && box.clientWidth > 1)
        .filter((box) => getComputedStyle(box).overflowX !== "visible")
        .map((box) => ({
            text: box.textContent.slice(0, 80),
            maths: box.closest(".math") !== null,
            cue: getComputedStyle(box, "::before").content.includes("Scroll") && box.tabIndex === 0,
        }));
}"""
COUNT_FRAMES = """() => {
    const request = requestAnimationFrame;
    window.drawn = 0;
    window.requestAnimationFrame = (callback) => (drawn++, request(callback));
}"""


@pytest.fixture(scope="module", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def loaded(name, visitor):
    with visitor() as visit:
        yield visit(name, math=True, viewport=DESKTOP)


@pytest.fixture
def page(loaded):
    loaded.set_viewport_size(DESKTOP)
    return loaded


def live_frames(page):
    """Each live figure in turn, on screen and fitted to its content."""
    for element in page.locator("iframe.live-figure").element_handles():
        element.scroll_into_view_if_needed()
        frame = element.content_frame()
        frame.wait_for_function("Math.abs(main.offsetHeight - innerHeight) <= 2")
        yield frame


def test_every_notebook_is_in_the_contents():
    assert {f"book/{path.stem}" for path in (ROOT / "book").glob("*.ipynb")} <= set(PAGES)


def test_a_page_renders_whole(name, page):
    def count(selector):
        return page.locator(f"article :is({selector})").count()

    assert count("h1") == 1
    assert count(".math") == count(".math > mjx-container")
    assert count("mjx-merror, .traceback") == 0
    # A claim that fails leaves its note here, and so does a warning.
    assert page.locator("article .stderr").all_text_contents() == []
    assert not re.search(r":::|```|\{(eq|cite|ref)\b", page.text_content("article"))
    if name in CHAPTERS:
        assert count("mjx-container") > 20 and count("iframe.live-figure") > 0
        assert count("img") == count("figure figcaption") > 3
        pictures = page.locator("article img")
        assert pictures.evaluate_all("all => all.every(i => i.naturalWidth && i.alt.length > 30)")
        assert count("div.solution") == count("div.solution.toggle-hidden") >= 4


def test_a_page_weighs_under_3_mb_without_mathjax(name, page):
    own = (ROOT / "_build" / "html" / f"{name}.html").stat().st_size
    assert own < page.evaluate(WEIGHT) < 3e6


def test_live_figures_respect_reduced_motion_and_rest_off_screen(page):
    for frame in live_frames(page):
        frame.evaluate(COUNT_FRAMES)

        def moves(frame=frame):
            before = frame.evaluate("drawn")
            page.wait_for_timeout(250)
            return frame.evaluate("drawn") > before

        assert not moves()
        if (play := frame.get_by_role("button", name="Play", exact=True)).count():
            play.click()
            frame.wait_for_function("drawn > 3")
            page.evaluate("scrollTo({top: document.body.scrollHeight, behavior: 'instant'})")
            assert any(not moves() for _ in range(8))  # the news takes a moment to reach it
            assert frame.get_by_role("button", name="Pause").count() == 1  # at rest, not finished
            frame.get_by_role("button", name="Pause").dispatch_event("click")


def test_a_page_and_its_live_figures_fit_a_phone(page):
    page.evaluate(UNFOLD)
    page.set_viewport_size(PHONE)
    for frame in live_frames(page):
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_on_a_phone_equations_are_whole_and_whatever_scrolls_says_so(page):
    page.evaluate(UNFOLD)
    page.set_viewport_size(PHONE)
    assert [box for box in page.evaluate(CUT_OFF) if box["maths"] or not box["cue"]] == []
    assert page.locator("article figure img:not(button.enlarge > img)").count() == 0


@pytest.fixture(scope="module")
def readable():
    """The looks of text that axe has passed, on any page."""
    return set()


def test_axe_finds_no_serious_fault_in_either_theme(name, visit, readable):
    from axe_playwright_python.sync_playwright import Axe

    def check(where, context, **options):
        options |= {"resultTypes": ["violations"], "preload": False, "iframes": False}
        serious = [
            f"{fault['id']}: {node['html'][:200]} {node['failureSummary']}"
            for fault in Axe().run(where, context, options).response["violations"]
            for node in fault["nodes"]
            if fault["impact"] in ("serious", "critical")
        ]
        assert not serious, "\n".join(serious)

    # With no emulated scheme, the page's own theme decides.
    page = visit(name, color_scheme="null", viewport=DESKTOP)
    page.add_style_tag(content="* { transition: none !important }")
    page.evaluate(UNFOLD)
    assert page.locator(".toggle-hidden").count() == 0
    check(page, "article", rules={rule: {"enabled": False} for rule in COLOUR_RULES})
    for theme in ("light", "dark"):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        if looks := page.evaluate(MARK_NEW_LOOKS, list(readable)):
            check(page, "[data-new-look]", runOnly=COLOUR_RULES)
            readable.update(looks)
        for frame in live_frames(page):
            frame.wait_for_function(f"matchMedia('(prefers-color-scheme: {theme})').matches")
            check(frame, None, **({"runOnly": COLOUR_RULES} if theme == "dark" else {}))
    assert readable
