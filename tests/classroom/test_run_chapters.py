import runpy
import shutil
import subprocess
import sys

import nbformat

from helpers import ROOT


def test_a_run_is_measured_and_written_into_the_guide(tmp_path):
    script = runpy.run_path(str(ROOT / "scripts" / "run_chapters.py"))
    code = [
        "SEED = 0",
        "held = b'x' * 1_500_000_000; del held",
        "import ipywidgets; ipywidgets.interact(lambda x=40: {}[x + SEED])",
    ]
    cells = [nbformat.v4.new_markdown_cell("# 7. Toy"), *map(nbformat.v4.new_code_cell, code)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "07-toy.ipynb")
    run = script["run"](tmp_path / "07-toy.ipynb", seed=2)
    [failure] = run.failures
    assert failure.endswith("42")
    assert 1.5 < run.gigabytes < 15

    page = shutil.copyfile(ROOT / "book" / "teaching.md", tmp_path / "teaching.md")
    before = page.read_text("utf-8")
    for _ in range(2):
        script["write_table"](page, [run])
    after = page.read_text("utf-8")
    assert after.count("| 7. Toy |") == 1
    assert f"| {run.gigabytes:.1f} GB |" in after
    assert script["TABLE"].sub("", after) == script["TABLE"].sub("", before)


def test_a_failed_claim_fails_the_run_and_is_reported_on_a_cp1252_console(tmp_path, monkeypatch):
    code = ["SEED = 0", "from rbm_tutor.classroom import claim", "τ = 3; claim(τ < SEED)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, code)))
    nbformat.write(notebook, tmp_path / "07-toy.ipynb")
    for name, value in {"HOME": tmp_path, "USERPROFILE": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.delenv("RBM_TUTOR_STRICT", raising=False)
    words = [ROOT / "scripts" / "run_chapters.py", "~/07-toy.ipynb", "--seeds", "0"]
    done = subprocess.run([sys.executable, *words], capture_output=True, encoding="cp1252")
    assert done.returncode == 1 and "seed 0: FAILED" in done.stdout
    assert r"claim(\u03c4 < SEED)" in done.stdout
