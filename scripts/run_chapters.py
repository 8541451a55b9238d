"""Run chapters, each in a fresh kernel, and report their run time and peak memory.

With several seeds, this shows that their claims do not rest on luck.
"""

import argparse
import ast
import math
import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbclient import NotebookClient

BOOK = Path(__file__).parents[1] / "book"
TABLE = re.compile(r"(?s)(<!-- run times: begin -->\n).*?(<!-- run times: end -->)")
# The kernel measures itself, in a last cell.
MEASURE = """
import sys, time, torch, rbm_tutor
from rbm_tutor.experiments.runner import hardware
if sys.platform == "win32":
    import psutil
    peak = psutil.Process().memory_info().peak_wset
else:
    import resource
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print((time.process_time(), peak / 1e9, hardware(rbm_tutor.default_device())))
"""


@dataclass
class Run:
    """What one run of a chapter cost, and what went wrong in each cell that failed."""

    title: str
    failures: list[str]
    seconds: float = math.nan
    cpu_seconds: float = math.nan
    gigabytes: float = math.nan
    hardware: str = ""


def run(chapter: Path, seed: int) -> Run:
    notebook = nbformat.read(chapter, as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"(?m)^# (?:\d+\. )?(.*)", text)
    title = f"{chapter.name[:2].lstrip('0')}. {heading[1] if heading else chapter.stem}"
    seeded = [cell for cell in notebook.cells if re.search(r"(?m)^SEED = 0$", cell.source)]
    if not seeded:
        return Run(title, ["no cell has the line 'SEED = 0'"])
    seeded[0].source = re.sub(r"(?m)^SEED = 0$", f"SEED = {seed}", seeded[0].source)
    notebook.cells.append(nbformat.v4.new_code_cell(MEASURE))
    client = NotebookClient(notebook, allow_errors=True, timeout=900)
    # nbclient would play the part of a widget's front end, which hides the callback's errors.
    client.comm_open_handlers.clear()
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:  # for the files that a chapter saves
        client.execute(cwd=folder, env=os.environ | {"RBM_TUTOR_STRICT": "1"})
    seconds = time.perf_counter() - began
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    failures = ["\n".join(out.traceback) for out in outputs if out.output_type == "error"]
    printed = [out.text for out in notebook.cells[-1].outputs if out.get("name") == "stdout"]
    return Run(title, failures, seconds, *ast.literal_eval("".join(printed) or "()"))


def write_table(page: Path, runs: list[Run]) -> None:
    """Replace what stands between the page's two markers."""
    rows = [
        f"| {run.title} | {run.seconds:.0f} s | {run.cpu_seconds:.0f} s | {run.gigabytes:.1f} GB |"
        for run in runs
    ]
    head = ["| Chapter | Run time | Processor time | Peak memory |", "|---|--:|--:|--:|"]
    method = f"One run of each, in a fresh kernel and with its solutions, on {runs[0].hardware}."
    table = "\n".join(["", *head, *rows, "", method, "", ""])
    text, found = TABLE.subn(lambda old: old[1] + table + old[2], page.read_text("utf-8"))
    if not found:
        sys.exit(f"{page} has lost the markers of its table, which would be:\n{table}")
    page.write_text(text, encoding="utf-8")


def run_all(chapters: list[Path], seeds: list[int]) -> list[Run]:
    runs = []
    for chapter in chapters:
        for seed in seeds:
            runs.append(last := run(chapter, seed))
            print(
                f"{chapter.name}, seed {seed}: {'FAILED' if last.failures else 'passed'} in "
                f"{last.seconds:.0f} s ({last.cpu_seconds:.0f} s of processor time), "
                f"peak memory {last.gigabytes:.1f} GB",
                *last.failures,
                sep="\n",
                flush=True,
            )
    return runs


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "chapters",
        nargs="*",
        type=lambda name: Path(name).expanduser(),
        help="notebooks (default: all chapters)",
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5), help="default: 0 to 4")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--copy", choices=["plain", "student"], help="run what `rbm-tutor notebooks` writes"
    )
    how.add_argument(
        "--table", action="store_true", help="run all with seed 0, and update book/teaching.md"
    )
    options = parser.parse_args()
    if options.table and options.chapters:
        parser.error("--table measures every chapter, so name none")
    if missing := [str(path) for path in options.chapters if not path.is_file()]:
        parser.error(f"there is no notebook {', '.join(missing)}")
    chapters = options.chapters or sorted(BOOK.glob("[0-9][0-9]-*.ipynb"))
    with tempfile.TemporaryDirectory() as folder:
        if options.copy:
            from rbm_tutor.classroom.notebooks import write_notebooks

            write_notebooks(folder, student=options.copy == "student")
            chapters = [Path(folder, chapter.name) for chapter in chapters]
        runs = run_all(chapters, [0] if options.table else options.seeds)
    failed = any(run.failures for run in runs)
    if options.table and not failed:
        write_table(BOOK / "teaching.md", runs)
    return failed


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # a traceback may hold Greek letters
    sys.exit(main())
