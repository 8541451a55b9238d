"""The marked problems, from the repository's files to nbgrader's table of marks."""

import csv
import os
import subprocess
import sys

import nbformat
import pytest
import torch

from helpers import ROOT
from rbm_tutor.classroom.book import chapters
from rbm_tutor.classroom.notebooks import write_notebooks
from rbm_tutor.cli import main

PROBLEMS = ROOT / "homework"
# For each problem, a mistake that its example does not show.
MISTAKES = {
    "01-ising": (" / temperature) / N", " / temperature)"),
    "02-markov-chains": ("x[-2 * n : -n], x[-n:]", "x[:n], x[n : 2 * n]"),
    "03-bernoulli-rbm": ("torch.nn.functional.softplus(field[:, ~known]).sum(1)", "h.sum(1) * 2"),
    "04-contrastive-divergence": (" / len(data)", ""),
    "05-conditional-rbm": ("- log_counts", "- log_counts.mean()"),
    "06-hopfield": (" - J * xi", ""),
    "07-duality": ("values > 1e-6", "values >= 0"),
    "08-dreaming": ("(new @ new)", "len(xi)"),
    "09-features": (
        "topk(max(ks), largest=False)",
        "where(distances > 0, 1e9).neg().topk(max(ks))",
    ),
    "10-judging": ("kthvalue(k)", "kthvalue(1)"),
    "11-memory": ("torch.xlogy(p_data, p_data / p)", "(p_data * (p_data / p).log())"),
    "12-mixing": ("True, False\n", "True, melted[-1]\n"),
    "13-beyond-digits": (".sign()", ".gt(0) * 2.0 - 1"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    assert main(["homework", str(folder), "--problems", str(PROBLEMS)]) == 0
    return folder


def read(folder, name):
    return nbformat.read(folder / name / f"{name}.ipynb", as_version=4)


def answer_of(notebook):
    [cell] = [cell for cell in notebook.cells[1:] if cell.metadata.nbgrader.solution]
    return cell


def with_mistake(name, solution):
    assert MISTAKES[name][0] in solution
    return solution.replace(*MISTAKES[name])


def marks(notebook):
    """The points of the tests that pass, when the cells are run here."""
    scope, earned = {}, 0
    try:
        for cell in notebook.cells[1:]:
            try:
                exec(cell.source, scope)
                earned += cell.metadata.nbgrader.get("points", 0)
            except AssertionError:
                pass
    finally:
        torch.set_default_dtype(torch.float32)
    return earned


@pytest.mark.parametrize("name", [chapter.name.removesuffix(".ipynb") for chapter in chapters()])
def test_the_solution_gets_ten_points_and_the_hidden_tests_catch_a_mistake(course, name):
    notebook = read(course / "source", name)
    nbformat.validate(notebook)
    answer = answer_of(notebook)
    assert f"`{answer.source.removeprefix('def ').split(':')[0]}`" in notebook.cells[0].source
    assert marks(notebook) == 10
    answer.source = with_mistake(name, answer.source)
    assert marks(notebook) < 10
    notebook.cells = [cell for cell in notebook.cells if "HIDDEN" not in cell.source]
    assert marks(notebook) == 2


def test_no_marked_solution_is_in_what_the_site_and_the_wheel_are_made_from(course, tmp_path):
    write_notebooks(tmp_path)
    files = [*tmp_path.iterdir(), *ROOT.glob("book/*.md"), *ROOT.glob("rbm_tutor/**/*.py")]
    public = "\n".join(path.read_text("utf-8") for path in files)
    for name in MISTAKES:
        assert answer_of(read(course / "source", name)).source.split("\n")[0] not in public


def test_a_right_a_wrong_and_an_empty_submission_reach_the_table_of_marks(course, tmp_path):
    pytest.importorskip("nbgrader", reason="the teach extra is not installed")
    name = "08-dreaming"
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}

    def nbgrader(*words):
        command = [sys.executable, "-m", "nbgrader", *words]
        done = subprocess.run(command, cwd=course, env=os.environ | folders, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()

    nbgrader("generate_assignment", "*")
    for each in MISTAKES:
        released = read(course / "release", each)
        assert answer_of(released).source.splitlines()[1:] == [
            "    # YOUR CODE HERE",
            "    raise NotImplementedError()",
        ]
        assert [len(cell.source.splitlines()) for cell in released.cells[-2:]] == [1, 1]

    solution = answer_of(read(course / "source", name)).source
    answers = {
        "right": solution.replace("    new =", "    warnings.warn('harmless')\n    new ="),
        "wrong": with_mistake(name, solution),
        "empty": answer_of(read(course / "release", name)).source,
    }
    for student, code in answers.items():
        notebook = read(course / "release", name)
        answer_of(notebook).source = code
        (folder := course / "submitted" / student / name).mkdir(parents=True)
        nbformat.write(notebook, folder / f"{name}.ipynb")
    nbgrader("autograde", name, "--Execute.timeout=300")
    nbgrader("export")
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    table = {r["student_id"]: (r["score"], r["max_score"]) for r in rows if r["assignment"] == name}
    assert table == {"right": ("10.0", "10.0"), "wrong": ("5.0", "10.0"), "empty": ("0.0", "10.0")}


def test_a_lecturers_changes_are_kept(tmp_path, capsys):
    words = ["homework", str(tmp_path), "--problems", str(PROBLEMS)]
    assert main(words) == 0
    path = tmp_path / "source" / "01-ising" / "01-ising.ipynb"
    path.write_bytes(changed := path.read_bytes().replace(b'"points": 2', b'"points": 1'))
    assert main(words) == 0
    assert path.read_bytes() == changed
    assert "Kept your 01-ising.ipynb" in capsys.readouterr().out


def test_missing_or_malformed_problems_are_named_and_nothing_is_written(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["homework", "course"]) == 1
    (tmp_path / "01-ising.py").write_text("# %% four points\n")
    assert main(["homework", "course", "--problems", "."]) == 1
    missing, malformed = capsys.readouterr().err.splitlines()
    assert "book's repository" in missing
    assert "'four points'" in malformed
    assert not (tmp_path / "course").exists()
