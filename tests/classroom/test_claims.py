"""A claim that fails is a note for a reader, and an error in the tests."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
import torch
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import rbm_tutor as rt
from helpers import ROOT
from rbm_tutor.classroom import claim, doubts
from rbm_tutor.classroom.claims import NOTE


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    monkeypatch.delenv("RBM_TUTOR_STRICT", raising=False)


@pytest.fixture
def unlucky(tmp_path):
    """A notebook with one claim that holds and one that fails, tagged as in the chapters."""
    checks = {"tags": ["hide-input", "claims"]}
    cells = [
        new_markdown_cell("# Toy"),
        new_code_cell("from rbm_tutor.classroom import claim"),
        new_code_cell("claim(1 < 2)", metadata=checks),
        new_code_cell("claim(3 < 2)", metadata=checks),
        new_code_cell("print('The', 'end')"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "t.ipynb")
    return tmp_path / "t.ipynb"


def test_the_note_quotes_all_of_the_claim_that_failed_and_no_other(capsys):
    claim(torch.tensor(1) < 2)
    assert capsys.readouterr() == ("", "")
    claim(
        torch.tensor(3) < 2,
    )
    quoted = "    claim(\n        torch.tensor(3) < 2,\n    )"
    assert capsys.readouterr().err.split("\n\n")[:2] == [NOTE, quoted]


def test_under_pytest_a_chapter_fails(unlucky):
    shutil.copy(ROOT / "book" / "conftest.py", unlucky.parent)
    words = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", unlucky.name]
    done = subprocess.run(words, cwd=unlucky.parent, capture_output=True, errors="replace")
    assert "1 failed, 3 passed" in done.stdout and NOTE in done.stdout


def test_the_build_shows_the_note_unfolded_and_a_strict_one_is_not_served_from_the_cache(
    unlucky, monkeypatch
):
    pytest.importorskip("jupyter_book", reason="the book extra is not installed")
    (unlucky.parent / "conf.py").write_text(
        f"import sys; sys.path.append({str(ROOT / 'book' / '_ext')!r})\n"
        "extensions, root_doc, include_patterns = ['myst_nb', 'execution'], 't', ['t.ipynb']\n"
        "nb_execution_mode = 'cache'\nnb_execution_raise_on_error = nb_execution_show_tb = True\n"
    )

    def build():
        words = [sys.executable, "-m", "sphinx", "-W", ".", "_build/html"]
        return subprocess.run(words, cwd=unlucky.parent, capture_output=True, errors="replace")

    done = build()
    assert done.returncode == 0, done.stderr
    page = (unlucky.parent / "_build" / "html" / "t.html").read_text("utf-8")
    unfolded = re.sub(r"(?s)<details.*?</details>", "", page)
    assert unfolded.count(NOTE) == 1 and "claim(3 &lt; 2)" in unfolded and "The end" in unfolded

    monkeypatch.setenv("RBM_TUTOR_STRICT", "1")
    done = build()
    assert done.returncode and NOTE in done.stderr


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n", "start"), [(0, ""), (1, "One warning: "), (3, "3 warnings. The")])
def test_doubts_are_counted_and_the_first_is_quoted(n, start, capsys):
    with doubts():
        for _ in range(n):
            rt.metrics.mean_with_error(torch.arange(100.0))
    printed = capsys.readouterr().out
    assert printed.startswith(start) and printed.count("stuck") == min(n, 1)
