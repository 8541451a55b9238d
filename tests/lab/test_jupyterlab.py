"""A reader opens chapter 1 in a real JupyterLab, without the MyST extension and with it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest

from rbm_tutor.classroom.notebooks import write_notebooks

pytestmark = pytest.mark.site
CHAPTER = "01-ising.ipynb"
PATIENCE = 240_000  # milliseconds: the sampler may have to be compiled first
# The number that an equation brings with it, and the one that the extension would add.
EQUATIONS = ".myst .katex-html > .tag, .myst div:has(> div > .katex-display) > div + div"
# Lay out every cell, and ask no other site for news.
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


def server_info(runtime):
    """The server's address and token, or None until it has finished writing them."""
    try:
        return json.loads(next(runtime.glob("jpserver-*.json")).read_text())
    except (StopIteration, json.JSONDecodeError):
        return None


@contextmanager
def serve(home, *, myst):
    """The plain chapter's address. It has all of its text, but only the code that is tried here."""
    write_notebooks(home / "course")
    notebook = nbformat.read(home / "course" / CHAPTER, as_version=4)
    wanted = ("find_spec", "SEED = 0", "figures.live_", "figures.explore", "NotImplementedError")
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "markdown" or any(word in cell.source for word in wanted)
    ]
    nbformat.write(notebook, home / "course" / CHAPTER)
    for name, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    (home / "config/labconfig").mkdir()
    disabled = {"disabledExtensions": {"jupyterlab-myst": not myst}}
    (home / "config/labconfig/page_config.json").write_text(json.dumps(disabled))

    folders = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data")}
    env = os.environ | folders | {"JUPYTER_RUNTIME_DIR": str(home / "runtime")}
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    with (home / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, cwd=home / "course", env=env, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not (running := server_info(home / "runtime")):
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.2)
        yield f"{running['url']}lab/tree/{CHAPTER}?token={running['token']}"
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("lab"), myst=False) as address:
        yield address


@pytest.fixture(scope="module")
def page(chromium, address):
    page = chromium.new_page(viewport={"width": 1300, "height": 900}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    page.get_by_text("heat_bath is not written yet.").wait_for()
    yield page
    page.close()


def test_the_text_reads_properly_without_myst(page):
    page.locator("mjx-container").first.wait_for(state="attached")
    assert page.locator(".myst, mjx-merror").count() == 0
    text = "\n".join(page.locator(".jp-RenderedMarkdown").all_text_contents())
    assert "Metropolis et al. (1953)" in text
    assert not any(raw in text for raw in ("$", ":::", "{eq}", "<details>", "**"))
    assert page.locator("mjx-labels").count() >= 6  # the equations' numbers
    answer = page.get_by_text("Only differences of energy matter.")
    assert not answer.first.is_visible()
    page.locator("summary", has_text="You add 100").click()
    assert page.locator("details[open]", has_text="Only differences").is_visible()


def test_with_myst_an_equation_has_one_number_and_a_fold_its_triangle(chromium, tmp_path):
    with serve(tmp_path, myst=True) as address, chromium.new_page() as page:
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.locator(".myst h2", has_text="References").wait_for(state="attached")
        text = "\n".join(page.locator(".myst").all_inner_texts())
        numbers = re.findall(r"\([\d.]+\)", "".join(page.locator(EQUATIONS).all_text_contents()))
        assert numbers == [f"(1.{n})" for n in range(1, 7)]
        assert "$" not in text and page.locator(".katex-error").count() == 0
        bars = page.locator(".myst summary").all_text_contents()
        assert len(bars) > 5 and all(bar.startswith("▸") for bar in bars)


def test_a_widget_redraws_when_its_slider_moves(page):
    widget = page.locator(".widget-interact")
    before = widget.locator("img").get_attribute("src")
    widget.locator(".noUi-handle").first.press("ArrowLeft")
    widget.get_by_text("2.27").wait_for()
    page.wait_for_function(
        "old => (document.querySelector('.widget-interact img')?.src ?? old) !== old", arg=before
    )


def test_a_live_figure_follows_its_controls(page):
    page.locator("iframe.live-figure").scroll_into_view_if_needed()
    figure = page.frame_locator("iframe.live-figure")
    readout = figure.locator(".readout").first
    figure.get_by_role("button", name="All up").click()
    assert "1.00" in readout.inner_text()
    hottest = figure.get_by_role("slider").first
    hottest.press("End")
    figure.get_by_role("button", name="Step").click()
    assert "1.00" not in readout.inner_text()
