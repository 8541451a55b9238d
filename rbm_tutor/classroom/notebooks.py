"""The chapters as notebooks that need no MyST, with or without their solutions."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from rbm_tutor._atomic import write_whole
from rbm_tutor.classroom.book import Book, Chapter, Json, setting, source, tags
from rbm_tutor.classroom.myst import SPAN, blocks
from rbm_tutor.classroom.plain import Translator, address, fold

INSTALL = """\
# @title Install the book's package, if it is missing
import importlib.util
import subprocess
import sys

if importlib.util.find_spec("rbm_tutor") is None:
    package = {package}
    pip = subprocess.run(
        [sys.executable, "-m", "pip", "install", package], capture_output=True, text=True
    )
    if pip.returncode:
        raise RuntimeError(f"pip could not install {{package}}:\\n{{pip.stderr}}")
    importlib.invalidate_caches()"""
NO_ADDRESS = """\
# @title Look for the book's package
import importlib.util
import sys

if importlib.util.find_spec("rbm_tutor") is None:
    raise ModuleNotFoundError(
        "The book's package is missing, and it is not on PyPI. Get the book's repository, "
        f'run "{sys.executable} -m pip install ." in its folder, and restart the kernel.'
    )"""


def write_notebooks(folder: str | os.PathLike[str], *, student: bool = False) -> dict[Path, bool]:
    """Write the book's notebooks into ``folder``, and say for each file whether it was written.

    A file that is there already is replaced only if it is just as this function left it.
    The first cell installs the package from ``$RBM_TUTOR_REPOSITORY``, and links to other pages
    lead to ``$RBM_TUTOR_SITE``. Both are optional.

    Args:
        folder: It is made if need be.
        student: Leave out the exercises' solutions and the quizzes' answers.
    """
    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 (a name like ~draft is kept)
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Name a folder for the notebooks.")
    book = Book()
    pages = book.chapters + book.appendices
    notebooks = {folder / page.name: convert(Translator(page, book), student) for page in pages}
    return write_unless_changed(notebooks)


def write_unless_changed(notebooks: dict[Path, Json]) -> dict[Path, bool]:
    written = {}
    for path, notebook in notebooks.items():
        written[path] = not os.path.lexists(path) or untouched(path)
        if written[path]:
            notebook["metadata"]["rbm_tutor_digest"] = digest(notebook)
            text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
            write_whole(path, text.encode())
    return written


def digest(notebook: Json) -> str:
    return hashlib.sha256(json.dumps(notebook, sort_keys=True).encode()).hexdigest()


def untouched(path: Path) -> bool:
    """Whether the file matches the digest that it was written with. Outputs count as edits."""
    try:
        notebook = json.loads(path.read_text("utf-8"))
        written_as = notebook["metadata"].pop("rbm_tutor_digest")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return written_as == digest(notebook) and not path.is_symlink()


def convert(translator: Translator, student: bool) -> Json:
    """One chapter's notebook."""
    chapter, repository = translator.chapter, address("RBM_TUTOR_REPOSITORY")
    first = INSTALL.format(package=json.dumps(f"git+{repository}")) if repository else NO_ADDRESS
    cells = [code(first, folded=True), *body(translator, student)]
    if works := sorted(map(translator.bibliography.reference, translator.cited)):
        cells.append(text("## References\n\n" + "\n".join(f"- {work}" for work in works)))
    return assemble(cells, chapter)


def assemble(cells: list[Json], chapter: Chapter) -> Json:
    """A notebook of these cells, for the chapter's kernel."""
    for i, cell in enumerate(cells):
        cell |= {"id": f"cell-{i}", "source": cell["source"].splitlines(keepends=True)}
    metadata = dict(chapter.notebook["metadata"])
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def body(translator: Translator, student: bool) -> Iterator[Json]:
    """The chapter's own cells."""
    section, exercise, previous = "", "", set[str]()
    for cell in translator.chapter.cells:
        solution = "solution" in tags(cell)
        if solution and student:
            if not previous & {"solution", "exercise"}:
                yield from [text("*Your answer:*"), code("")]
        elif cell["cell_type"] == "code":
            yield from code_and_caption(cell, translator, exercise)
        else:
            parts = []
            for block in blocks(source(cell)):
                if block.kind == "heading":
                    section = block.title
                elif block.kind == "{exercise}":
                    exercise = translator.number("exercise", block.options["label"])
                if student and section == "Quiz" and block.kind == "{dropdown}":
                    parts.append(translator.spans(block.title))
                elif block.text.startswith("# ") and translator.chapter.number:
                    parts.append(f"# {translator.chapter.number}. {block.title}")
                else:
                    parts.append(translator.block(block))
            if words := "\n\n".join(filter(None, parts)):
                yield text(fold(f"Solution to exercise {exercise}", words) if solution else words)
        previous = tags(cell)


def code_and_caption(cell: Json, translator: Translator, exercise: str) -> Iterator[Json]:
    """A code cell, folded if the site folds it, and the caption of its figure."""
    if "solution" in tags(cell):
        title = f"Solution to exercise {exercise}: show the code"
    elif tags(cell) & {"hide-cell", "hide-input", "remove-input"}:
        title = setting(cell, "code_prompt_show") or "Show the code"
    else:
        title = ""
    # Colab shows this comment in a folded cell's place, and Jupyter shows the first line.
    yield code(f"# @title {title}\n{source(cell)}" if title else source(cell), folded=bool(title))
    if figure := setting(cell, "figure"):
        number = translator.number("figure", figure["name"])
        caption = f"**Figure {number}.** {translator.spans(figure['caption'])}"
        yield text(fold("The figure's caption", caption) if "solution" in tags(cell) else caption)


def text(words: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": SPAN.sub(starred, words)}


def starred(span: re.Match[str]) -> str:
    """jupyterlab-myst adds a number of its own to every equation that is not starred."""
    equation = span["equation"]
    return rf"$$\begin{{equation*}}{equation}\end{{equation*}}$$" if equation else span[0]


def code(lines: str, *, folded: bool = False) -> Json:
    metadata = {"cellView": "form", "jupyter": {"source_hidden": True}} if folded else {}
    unrun: Json = {"execution_count": None, "outputs": []}
    return {"cell_type": "code", "metadata": metadata, "source": lines} | unrun
