"""What can be checked about the chapters without running them."""

import json
import os
import re
import runpy
import shutil
import subprocess

import pytest

import rbm_tutor as rt
from helpers import ROOT


def extension(name):
    pytest.importorskip("sphinx", reason="the book extra is not installed")
    return runpy.run_path(str(ROOT / "book" / "_ext" / f"{name}.py"))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "book").glob("[0-9][0-9]-*.ipynb")), ids=lambda path: path.stem
)
def test_a_chapter_has_its_parts_and_no_stored_output(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    text = "\n".join("".join(cell["source"]) for cell in cells)
    tags = {tag for cell in code for tag in cell["metadata"].get("tags", [])}
    assert not any(cell["outputs"] or cell["execution_count"] for cell in code)
    assert "SEED = 0\n" in code[0]["source"]
    assert {"claims", "widget", "exercise", "solution"} <= tags
    assert text.count("{exercise}") == text.count("{solution-start}") >= 4
    for part in (
        "figures.live_",
        "claim(check(",
        "A pitfall",
        "# Quiz",
        "{exercise} Build",
        "# Marked problem",
        "# Open problems",
        "# Summary",
    ):
        assert part in text


@pytest.mark.parametrize("path", sorted((ROOT / "book").glob("*.ipynb")), ids=lambda p: p.stem)
def test_no_assert_stops_a_notebook_and_no_tag_hides_a_claims_note(path):
    hiding = {"hide-cell", "hide-output", "remove-cell", "remove-output", "remove-stderr"}
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        code = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        assert not re.search(r"(?m)^ *assert\b", code), f"Use claim in:\n{code}"
        if "claim(" in code:
            assert not hiding & set(cell["metadata"].get("tags", [])), code


def test_any_edit_to_the_package_changes_the_name_of_the_execution_cache(tmp_path):
    fingerprint = extension("execution")["fingerprint"]
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "figure.js").write_text("1")
    before = fingerprint(tmp_path)
    (tmp_path / "__pycache__" / "model.pyc").write_text("compiled")
    assert fingerprint(tmp_path) == before
    (tmp_path / "figure.js").write_text("2")
    assert fingerprint(tmp_path) != before


@pytest.mark.parametrize("repository", ["https://github.com/a/b", "https://github.com/a/b.git"])
def test_colab_and_binder_open_the_published_notebook(repository):
    row = extension("publishing")["buttons"]("01-ising", repository)
    for url in (
        "https://colab.research.google.com/github/a/b/blob/published-notebooks/01-ising.ipynb",
        "https://mybinder.org/v2/gh/a/b/published-notebooks?urlpath=lab/tree/01-ising.ipynb",
    ):
        assert f'href="{url}"' in row


def test_there_is_no_button_that_would_lead_nowhere():
    buttons = extension("publishing")["buttons"]
    for repository in ("", "https://example.org/a/b", "file:///srv/book"):
        row = buttons("01-ising", repository)
        assert row.count('href="') == row.count('href="../') == 3
    assert buttons("pytorch", "").count("href") == 1
    with pytest.raises(ValueError, match="OWNER/NAME"):
        buttons("01-ising", "https://github.com/a/b/tree/main")


def test_a_site_without_solutions_offers_one_notebook_and_no_slides(monkeypatch):
    solutions = extension("solutions")
    row = solutions["BUTTONS"].sub("", extension("publishing")["buttons"]("01-ising", ""))
    assert re.findall('href="(.*?)"', row) == ["../notebooks/01-ising.ipynb"]
    monkeypatch.setenv("RBM_TUTOR_SOLUTIONS", "no")
    with pytest.raises(ValueError, match="0 or 1"):
        solutions["wanted"]()


def test_the_citation_has_the_packages_version():
    assert f"\nversion: {rt.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


@pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="it needs bash and git")
def test_the_notebooks_branch_holds_only_the_latest_notebooks(tmp_path):
    checkout, origin = tmp_path / "checkout", tmp_path / "origin"
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "RBM_TUTOR_REPOSITORY": "https://github.com/a/b"}

    def call(*words, cwd=checkout):
        return subprocess.check_output(words, cwd=cwd, env=env, text=True).strip()

    call("git", "init", "--bare", origin, cwd=tmp_path)
    call("git", "clone", origin, checkout, cwd=tmp_path)
    (checkout / "source.txt").write_text("kept")
    call("git", "add", ".")
    call("git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-m", "One")
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.ipynb").write_text("{}")
        call("bash", ROOT / ".github" / "push-notebooks.sh", tmp_path / name)

    branch = extension("publishing")["BRANCH"]
    files = call("git", "ls-tree", "-r", "--name-only", branch, cwd=origin).split()
    assert files == [".binder/requirements.txt", ".binder/runtime.txt", "new.ipynb"]
    requirements = call("git", "show", f"{branch}:{files[0]}", cwd=origin)
    assert requirements.endswith(f"git+https://github.com/a/b@{call('git', 'rev-parse', 'HEAD')}")
    assert call("git", "status", "--porcelain") == ""
