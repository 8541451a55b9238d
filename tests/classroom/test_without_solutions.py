"""Sphinx builds a chapter with its solutions, and then into the same folder without them."""

import base64
import io
import os
import subprocess
import sys

import nbformat
import pytest
from PIL import Image

from helpers import ROOT

CONF = f"""
import sys
sys.path.append({str(ROOT / "book" / "_ext")!r})
extensions = ["myst_nb", "sphinx_design", "sphinx_exercise", "solutions"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
nb_execution_mode = "off"
html_copy_source = False
"""
# Of a solution's text, a solution's code, a solution's output and a quiz's answer.
SECRETS = ["whose own marker", "own_rng", "xyzzy", "Only differences of energy matter"]


def test_pages_search_figures_and_downloads_lose_the_solutions(tmp_path):
    pytest.importorskip("myst_nb", reason="the book extra is not installed")
    notebook = nbformat.read(ROOT / "book" / "01-ising.ipynb", as_version=4)
    *_, code, words = (c for c in notebook.cells if "solution" in c.metadata.get("tags", []))
    words.source = f"A sentence whose own marker is plugh.\n\n{words.source}"
    Image.new("L", (1, 1)).save(png := io.BytesIO(), "png")
    code.outputs = [
        nbformat.v4.new_output("stream", text="xyzzy"),
        nbformat.v4.new_output(
            "display_data", {"image/png": base64.b64encode(png.getvalue()).decode()}
        ),
    ]
    source, site = tmp_path / "source", tmp_path / "out" / "html"
    source.mkdir()
    nbformat.write(notebook, source / "index.ipynb")
    (source / "conf.py").write_text(CONF)

    def build(value):
        command = [sys.executable, "-m", "sphinx", "-q", "-d", tmp_path / "trees", source, site]
        env = os.environ | {"RBM_TUTOR_SOLUTIONS": value}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return ((site / name).read_text("utf-8") for name in ("index.html", "searchindex.js"))

    page, index = build("1")
    assert all(secret in page for secret in SECRETS) and "plugh" in index
    assert len(list(site.glob("_images/*"))) == 1
    (site / "slides").mkdir()

    page, index = build("0")
    assert not any(secret in page for secret in [*SECRETS, "Solution to"])
    assert "plugh" not in index and "own_rng" not in index
    assert all(kept in page for kept in ("You add 100", "heat-bath", "NotImplementedError"))
    assert not list(site.glob("_images/*")) and not (site / "slides").exists()
    downloads = [path.read_text("utf-8") for path in site.glob("notebooks/*.ipynb")]
    assert len(downloads) > 13 and not any("Solution to" in text for text in downloads)
