"""The chapters' marked problems, as assignments for nbgrader."""

import re
from collections.abc import Iterator
from pathlib import Path

from rbm_tutor.classroom.book import Book, Chapter, Json, source
from rbm_tutor.classroom.notebooks import assemble, code, text, write_unless_changed
from rbm_tutor.classroom.plain import Translator

STATEMENT = re.compile(r"### Marked problem\n(.+?)\nThis problem is set for marks", re.DOTALL)
TEST = re.compile(r"(?P<points>\d+) points, (?P<kind>shown|hidden): (?P<title>.+)")
HOW = (
    "Write your function in place of `raise NotImplementedError()`. It is given tensors in double "
    "precision, so write `.double()` after `theory.all_states(n)`. The example is there for you to "
    "try, and the other tests are added for marking. "
    "Before you hand in, restart the kernel and run all the cells."
)
QUIET = """\
import warnings

warnings.simplefilter("ignore")  # nbgrader gives no marks for a test that prints a warning"""


def write_homework(course: Path, problems: Path) -> dict[Path, bool]:
    """Write ``course/source/NAME/NAME.ipynb`` for each ``problems/NAME.py``, as nbgrader wants.

    Returns:
        For each file, whether it was written. One that has been changed is kept.
    """
    book = Book()
    notebooks = {}
    for chapter in book.chapters:
        name = Path(chapter.name).stem
        if (path := problems / f"{name}.py").is_file():
            cells = [*introduction(Translator(chapter, book)), *graded_cells(path)]
            notebooks[course / "source" / name / chapter.name] = assemble(cells, chapter)
    if not notebooks:
        raise FileNotFoundError(
            f"There are no marked problems in {problems}. They are not installed with the package: "
            "run this in the book's repository, or give its folder homework as --problems."
        )
    return write_unless_changed(notebooks)


def statement(chapter: Chapter) -> str:
    """The marked problem's text, in MyST."""
    found = STATEMENT.search("\n".join(map(source, chapter.cells)))
    if not found:
        raise ValueError(f"{chapter.name} has no marked problem.")
    return found[1]


def introduction(translator: Translator) -> Iterator[Json]:
    words = translator.markdown(statement(translator.chapter))
    yield text(f"# Homework for chapter {translator.chapter.number}\n\n{words}\n\n{HOW}")
    yield for_nbgrader(code(QUIET), "warnings")


def graded_cells(path: Path) -> Iterator[Json]:
    """The cells of a problem's file, each of which starts with a line ``# %% heading``."""
    _, *parts = re.split(r"(?m)^# %% (.+)\n", path.read_text("utf-8"))
    for i, (heading, lines) in enumerate(zip(parts[::2], map(str.strip, parts[1::2]), strict=True)):
        if heading in ("set-up", "answer"):
            yield for_nbgrader(code(lines), heading, solution=heading == "answer")
        elif test := TEST.fullmatch(heading):
            if test["kind"] == "hidden":
                lines = f"### BEGIN HIDDEN TESTS\n{lines}\n### END HIDDEN TESTS"
            cell = code(f"# {test['title']} ({test['points']} points)\n{lines}")
            yield for_nbgrader(cell, f"{test['kind']}-{i}", points=int(test["points"]))
        else:
            raise ValueError(
                f"{path}: a cell is headed {heading!r}. It should be set-up, answer, "
                "or like '4 points, hidden: What is tested'."
            )


def for_nbgrader(cell: Json, name: str, *, solution: bool = False, points: int = 0) -> Json:
    """The cell as the student's answer, as a test with points, or else as read-only."""
    cell["metadata"]["nbgrader"] = {
        "schema_version": 3,
        "grade_id": name,
        "solution": solution,
        "locked": not solution,
        "grade": bool(points),
        "task": False,
    } | ({"points": points} if points else {})
    return cell
