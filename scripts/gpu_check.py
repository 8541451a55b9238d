"""Try the package on this computer's GPU, and write a report that you can send in.

It runs the GPU tests and two chapters that train, and times the CPU, the GPU and `rbms`. Every part
has a time limit, and together they are under ten minutes. Without a GPU the same runs on the CPU.

    pip install -e ".[book,dev,bench]"
    python scripts/gpu_check.py
"""

import argparse
import os
import platform
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

import torch

import rbm_tutor as rt
from rbm_tutor.experiments.runner import hardware

ROOT = Path(__file__).resolve().parents[1]


class Part(NamedTuple):
    """A run of Python in the repository's folder, and the seconds that it may take."""

    title: str
    arguments: str
    limit: float


class Outcome(NamedTuple):
    part: Part
    verdict: str
    seconds: float
    output: str


def plan(device: str, quick: bool) -> list[Part]:
    """The parts. The chapters choose the device by themselves."""
    # Each test that has a GPU form also has one with "cpu" in its name.
    tests = f"-m pytest -q --tb=short {'-m gpu' if device == 'cuda' else '-k cpu'}"
    chapters = "book/05-conditional-rbm.ipynb book/11-memory.ipynb"
    speed = "--repeats 3 --rows gibbs pcd"
    if quick:
        tests, chapters = f"{tests} tests/models/test_hopfield.py", "book/03-bernoulli-rbm.ipynb"
        speed = "--repeats 1 --rows gibbs-untrained"
    return [
        Part(f"Tests on {device}", tests, 150),
        Part("Chapters", f"scripts/run_chapters.py {chapters} --seeds 0", 220),
        *(
            Part(f"Speed on {each}", f"benchmarks/speed.py --device {each} {speed}", limit)
            for each, limit in {"cpu": 130, "cuda": 80}.items()
            if each in ("cpu", device)
        ),
    ]


def run(part: Part) -> Outcome:
    """Carry out one part. If it fails or is stopped, what it has printed is kept."""
    # Notebooks start "python" from the path.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    began = time.perf_counter()
    try:
        done = subprocess.run(
            [sys.executable, "-u", *part.arguments.split()],
            cwd=ROOT,
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=part.limit,
        )
        verdict, output = "FAILED" if done.returncode else "passed", done.stdout
    except subprocess.TimeoutExpired as late:
        verdict, output = "STOPPED at its time limit", late.stdout or b""
    return Outcome(part, verdict, time.perf_counter() - began, output.decode(errors="replace"))


def report(device: torch.device, outcomes: list[Outcome]) -> str:
    """The report, in Markdown, without the name of the home folder."""
    lines = ["# GPU check of rbm-tutor", ""]
    if device.type != "cuda":
        lines += ["**Torch found no CUDA device, so this report says nothing about a GPU.**", ""]
    lines += [
        f"- {hardware(device)}, built for CUDA {torch.version.cuda}",
        f"- rbm-tutor {rt.__version__}, Python {platform.python_version()}, {platform.platform()}",
        "",
        "| Part | Result | Seconds |",
        "|---|---|--:|",
        *(f"| {each.part.title} | {each.verdict} | {each.seconds:.0f} |" for each in outcomes),
    ]
    for part, _, _, output in outcomes:
        session = f"$ python {part.arguments}\n{output}".replace(f"{Path.home()}{os.sep}", "~/")
        lines += ["", f"## {part.title}", "", textwrap.indent(session.rstrip(), "    ")]
    return "\n".join([*lines, ""])


def main(arguments: list[str] | None = None) -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--report", type=Path, default="gpu-report.md", help="default: %(default)s")
    parser.add_argument("--quick", action="store_true", help="a little of each part, in a minute")
    options = parser.parse_args(arguments)
    device, outcomes = rt.default_device(), []
    try:
        options.report.write_text(report(device, outcomes), encoding="utf-8")
    except OSError as error:
        parser.error(f"the report cannot be written: {error}")
    for part in plan(device.type, options.quick):
        print(f"{part.title} (at most {part.limit} s): ", end="", flush=True)
        outcomes.append(run(part))
        print(outcomes[-1].verdict)
        options.report.write_text(report(device, outcomes), encoding="utf-8")
    print(f"Please read {options.report}, and attach it to an issue of the project.")
    return any(outcome.verdict != "passed" for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
