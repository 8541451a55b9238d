"""The ``rbm-tutor`` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rbm_tutor import __version__
from rbm_tutor._words import counted
from rbm_tutor.experiments import load_record, reproduce
from rbm_tutor.experiments.catalogue import EXPERIMENTS
from rbm_tutor.experiments.experiment import SCALES


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a path's letters
    options = parser().parse_args(arguments)
    try:
        options.run(options)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    except (ValueError, OSError) as error:
        print(f"rbm-tutor: {error}", file=sys.stderr)
        return 1
    return 0


def run_notebooks(options: argparse.Namespace) -> None:
    from rbm_tutor.classroom.notebooks import write_notebooks

    written = write_notebooks(options.folder, student=options.student)
    report(written, f"notebooks, {'without' if options.student else 'with'} solutions")
    if options.student and not all(written.values()):
        print("What was kept may hold solutions.")
    print(f'Open them with: jupyter lab "{options.folder}"')


def run_homework(options: argparse.Namespace) -> None:
    from rbm_tutor.classroom.homework import write_homework

    written = write_homework(options.folder, options.problems)
    report(written, "assignments, with their solutions and hidden tests")
    first = next(iter(written)).stem
    print(
        f'For the students\' copy, run in "{options.folder}": nbgrader generate_assignment {first}'
    )


def report(written: dict[Path, bool], what: str) -> None:
    print(f"Wrote {sum(written.values())} of {len(written)} {what}.")
    for file in (file for file in written if not written[file]):
        print(f"Kept your {file.name}, which has been changed. Move it away to get a fresh one.")


def run_reproduce(options: argparse.Namespace) -> None:
    if options.name is None:
        print(listing())
        return
    output = options.output or Path("results", options.scale)
    own: dict[str, Any] = {} if options.data is None else {"data": options.data}
    record = reproduce(
        options.name,
        output,
        scale=options.scale,
        device=options.device,
        progress=not options.quiet,
        **own,
    )
    print(f"{record.folder} holds {counted(len(record.runs), 'run')}.")
    if diverged := sum("diverged" in run for run in record.runs):
        print(f"Training diverged in {diverged} of them.")
    print(f"Read them with rbm_tutor.experiments.load_record({record.name!r}, {str(output)!r}).")


def path(text: str) -> Path:
    """With ``~`` as the home folder, which a shell leaves alone in quotes, and on Windows."""
    # Path.expanduser raises for a name like ~draft, which is no user's.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def parser() -> argparse.ArgumentParser:
    """The commands and their options."""
    top = argparse.ArgumentParser(
        prog="rbm-tutor", description="The book's chapters and experiments."
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)

    about = "Write the chapters into a folder. A file that you have changed is never replaced."
    command = commands.add_parser("notebooks", help=about, description=about)
    command.set_defaults(run=run_notebooks)
    command.add_argument("folder", type=path, metavar="DIR", help="it is made if need be")
    command.add_argument(
        "--student", action="store_true", help="leave out the solutions and the quizzes' answers"
    )

    about = "Write the marked problems into a course for nbgrader, with solutions and tests."
    command = commands.add_parser("homework", help=about, description=about)
    command.set_defaults(run=run_homework)
    command.add_argument("folder", type=path, metavar="DIR", help="it is made if need be")
    command.add_argument(
        "--problems",
        type=path,
        default="homework",
        metavar="FOLDER",
        help="the repository's folder of marked problems (default: homework)",
    )

    about = "Run one of the papers' experiments, or resume it. With no name, list them."
    command = commands.add_parser("reproduce", help=about, description=about)
    command.set_defaults(run=run_reproduce)
    command.add_argument("name", nargs="?", metavar="NAME", help="the experiment")
    command.add_argument(
        "--scale",
        choices=SCALES,
        default="recorded",
        help="tiny takes seconds, recorded (the default) is the book's, and paper wants a GPU",
    )
    command.add_argument("--device", help="such as cpu or cuda (default: cuda if it is there)")
    command.add_argument(
        "--output", type=path, metavar="FOLDER", help="write FOLDER/NAME (default: results/SCALE)"
    )
    command.add_argument(
        "--data",
        type=path,
        metavar="PATH",
        help="your own copy of a data set that cannot be downloaded",
    )
    command.add_argument("--quiet", action="store_true", help="show no progress")
    return top


def listing() -> str:
    """Each experiment, with the processor time that its record took."""
    lines = ["Experiments, with their processor time at the recorded scale:"]
    for name, experiment in EXPERIMENTS.items():
        try:
            cost = f"{max(1, round(load_record(name).cpu_seconds / 60))} min"
        except FileNotFoundError:
            cost = "-"
        lines.append(f"  {name:<22}{cost:>7}  {experiment.summary}")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
