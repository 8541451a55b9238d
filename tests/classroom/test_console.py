"""What a Windows console asks for: it prints only cp1252, and does not expand ``~``."""

import ast
import io
import sys

import numpy as np
import pytest

from helpers import ROOT
from rbm_tutor.cli import main


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "home"
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_the_command_expands_the_home_folder_and_prints_any_path(home, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["notebooks", "~/βeta"]) == main(["reproduce"]) == 0
    assert (home / "βeta" / "01-ising.ipynb").is_file()
    console.seek(0)
    assert f'jupyter lab "{home / "βeta"}"'.replace("β", r"\u03b2") in console.read()


@pytest.mark.skipif(sys.platform == "win32", reason="there, any name after ~ counts as a user's")
def test_a_name_that_only_starts_with_a_tilde_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["notebooks", "~first draft"]) == 0
    assert (tmp_path / "~first draft" / "01-ising.ipynb").is_file()


def test_an_experiments_paths_expand_the_home_folder(home, capsys):
    np.save(home / "toys.npy", np.random.default_rng(0).integers(256, size=(24, 8, 8), dtype="u1"))
    words = ["reproduce", "memory-norb", "--scale=tiny", "--quiet"]
    assert main([*words, "--data=~/toys.npy", "--output=~/runs"]) == 0
    assert f"{home / 'runs' / 'memory-norb'} holds 2 runs." in capsys.readouterr().out


def test_hints_and_printed_objects_keep_to_cp1252():
    printing = []
    for path in (ROOT / "rbm_tutor").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.FunctionDef) and (
                node.name in ("__str__", "__repr__", "__format__", "extra_repr")
                or "exercise" in map(ast.unparse, node.decorator_list)
                or path.name == "checking.py"
            ):
                printing += node.body[bool(ast.get_docstring(node)) :]
    constants = (n for line in printing for n in ast.walk(line) if isinstance(n, ast.Constant))
    texts = [constant.value for constant in constants if isinstance(constant.value, str)]
    assert len(texts) > 50
    assert [
        text for text in texts if text.encode("cp1252", "ignore").decode("cp1252") != text
    ] == []
