import json
import re
import subprocess
import sys
from importlib import util

import nbformat
import pytest

from helpers import ROOT
from rbm_tutor.classroom.book import Book
from rbm_tutor.classroom.notebooks import write_notebooks
from rbm_tutor.classroom.plain import SUMMARY, Translator
from rbm_tutor.cli import main

NAMES = sorted(path.name for path in (ROOT / "book").glob("*.ipynb"))
CHAPTERS = [name for name in NAMES if name[0].isdigit()]
ISING = "01-ising.ipynb"
BOOK = Book()


@pytest.fixture(autouse=True)
def no_addresses(monkeypatch):
    monkeypatch.delenv("RBM_TUTOR_REPOSITORY", raising=False)
    monkeypatch.delenv("RBM_TUTOR_SITE", raising=False)


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    write_notebooks(folder / "plain")
    write_notebooks(folder / "student", student=True)
    return folder


def cells(path, kind=None):
    found = nbformat.read(path, as_version=4).cells
    return [cell for cell in found if kind in (None, cell.cell_type)]


def is_solution(cell):
    return "solution" in cell.metadata.get("tags", [])


def phrases(texts):
    """All runs of six words."""
    words = [re.findall(r"\w+", text) for text in texts]
    return {" ".join(each[i : i + 6]) for each in words for i in range(len(each) - 5)}


def translate(text):
    return Translator(BOOK.chapters[0], BOOK).markdown(text)


@pytest.mark.parametrize("copy", ["plain", "student"])
@pytest.mark.parametrize("name", NAMES)
def test_a_copy_is_valid_has_no_myst_and_keeps_the_code(copies, copy, name):
    nbformat.validate(json.loads((copies / copy / name).read_text("utf-8")))
    text = "\n".join(cell.source for cell in cells(copies / copy / name, "markdown"))
    assert not re.findall(r":::|```\{|\{[a-z:]+\}`|^:\w+:|\$\$ *\(|\.md\)", text, re.M)
    written = [cell.source for cell in cells(copies / copy / name, "code")[1:] if cell.source]
    assert [re.sub(r"\A# @title .*\n", "", code) for code in written] == [
        cell.source
        for cell in cells(ROOT / "book" / name, "code")
        if copy == "plain" or not is_solution(cell)
    ]


@pytest.mark.parametrize("name", CHAPTERS)
def test_no_solution_or_quiz_answer_is_in_the_student_copy(copies, name):
    original = cells(ROOT / "book" / name)
    public = "\n".join(cell.source for cell in original if not is_solution(cell))
    quiz = public.split("# Quiz")[1].split("# Open problems")[0]
    answers = re.findall(r"(?s):::\{dropdown\}[^\n]*\n(.*?)\n:::", quiz)
    assert answers
    for answer in answers:
        public = public.replace(answer, "")
    secrets = answers + [cell.source for cell in original if is_solution(cell)]
    secrets = phrases(secrets) - phrases([public])
    plain, student = (
        phrases(cell.source for cell in cells(copies / copy / name))
        for copy in ("plain", "student")
    )
    assert len(secrets & plain) > 0.7 * len(secrets)  # so this search would find them
    assert not secrets & student
    text = (copies / "student" / name).read_text("utf-8")
    assert text.count("### Exercise ") == public.count("{exercise}")
    assert "Solution to" not in text


def test_the_student_copies_use_no_name_that_only_a_solution_defines(copies):
    words = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F821"]
    done = subprocess.run([*words, *copies.glob("student/*")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("myst", "plain"),
    [
        ("{cite:t}`onsager1944`", "Onsager (1944)"),
        ("{cite:p}`leroux2008,amit1985`", "(Le Roux and Bengio, 2008; Amit et al., 1985)"),
        ("{cite:t}`montavon2012`", "Montavon and Müller (2012)"),
        ("{eq}`boltzmann`, {eq}`rbm-energy`", "(1.2), (3.1)"),
        ("{numref}`fig-three-lattices`", "Figure 1.1"),
        ("$$\na\n< b\n$$ (ratio)", r"$$a < b \tag{1.3}$$"),
        (":::{note}\nSo\n\n$$\nx\n$$\n:::", "> **Note**\n>\n> So\n>\n> $$x$$"),
        ("`$a` and `b$`, $x_{eq}$", "`$a` and `b$`, $x_{eq}$"),
        ("```python\n{eq}`x` $$\n```", "```python\n{eq}`x` $$\n```"),
        ("[it](02-markov-chains.ipynb)", "[it](02-markov-chains.ipynb)"),
        (
            ":::{dropdown} Is a <b> `c`?\nYes.\n:::",
            f"<details>\n{SUMMARY}Is a &lt;b&gt; <code>c</code>?</summary>\n\nYes.\n\n</details>",
        ),
        (
            ":::{dropdown} Is $x$?\nNo.\n:::",
            f"Is $x$?\n\n<details>\n{SUMMARY}Show</summary>\n\nNo.\n\n</details>",
        ),
    ],
)
def test_myst_becomes_plain_markdown(myst, plain):
    assert translate(myst) == plain


@pytest.mark.parametrize("myst", [":::{odd}\nx\n:::", "{odd}`x`", "{eq}`odd`", "{cite:t}`odd`"])
def test_what_has_no_plain_form_is_named(myst):
    with pytest.raises(ValueError, match="odd"):
        translate(myst)


def test_links_lead_to_the_site_if_there_is_one(monkeypatch):
    monkeypatch.setenv("RBM_TUTOR_SITE", "https://example.org/rbm/")
    assert translate("[a](01-ising.ipynb) [b](claims.md#c)") == (
        "[a](https://example.org/rbm/book/01-ising.html) "
        "[b](https://example.org/rbm/book/claims.html#c)"
    )


def test_the_first_cell_installs_from_the_repository_and_only_if_need_be(tmp_path, monkeypatch):
    address = 'https://example.org/o"wner/name'
    monkeypatch.setenv("RBM_TUTOR_REPOSITORY", address)
    write_notebooks(tmp_path)
    first, calls = cells(tmp_path / ISING)[0].source, []

    def pip(words, **_):
        calls.append(words)
        return subprocess.CompletedProcess(words, 1, "", "no such repository")

    monkeypatch.setattr(subprocess, "run", pip)
    exec(first, {})
    assert not calls
    monkeypatch.setattr(util, "find_spec", lambda name: None)
    with pytest.raises(RuntimeError, match="no such repository"):
        exec(first, {})
    assert calls == [[sys.executable, "-m", "pip", "install", f"git+{address}"]]


def test_without_an_address_the_first_cell_says_what_to_do(tmp_path, monkeypatch):
    write_notebooks(tmp_path)
    first = cells(tmp_path / ISING)[0].source
    monkeypatch.setattr(util, "find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install \."):
        exec(first, {})


def test_the_command_keeps_whatever_the_reader_has_changed(tmp_path, capsys):
    assert main(["notebooks", str(tmp_path)]) == 0
    edited, executed, damaged, foreign, *rest = (tmp_path / name for name in NAMES)
    edited.write_bytes(edited.read_bytes().replace(b"SEED = 0", b"SEED = 1"))
    executed.write_bytes(executed.read_bytes().replace(b'count": null', b'count": 1', 1))
    damaged.write_bytes(b"\xff{")
    foreign.write_text("[]")
    before = {path: path.read_bytes() for path in (edited, executed, damaged, foreign)}
    capsys.readouterr()

    assert main(["notebooks", str(tmp_path), "--student"]) == 0
    assert {path: path.read_bytes() for path in before} == before
    assert not any(b"Solution to" in path.read_bytes() for path in rest)
    assert sorted(path.name for path in tmp_path.iterdir()) == NAMES
    said = capsys.readouterr().out
    assert re.findall(r"Kept your (\S+),", said) == NAMES[:4]
    assert "may hold solutions" in said


def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, capsys, monkeypatch):
    (tmp_path / "file").write_text("mine")
    assert main(["notebooks", str(tmp_path / "file")]) == 1
    monkeypatch.setenv("RBM_TUTOR_REPOSITORY", "owner/name")
    assert main(["notebooks", str(tmp_path / "new")]) == 1
    not_a_folder, no_address = capsys.readouterr().err.splitlines()
    assert "is a file" in not_a_folder
    assert "RBM_TUTOR_REPOSITORY" in no_address
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
