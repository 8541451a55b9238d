"""Times torch's own operations and the kernels on an idle and on a busy computer.

    python benchmarks/busy.py [chapter.ipynb ...]

Each case is a fresh process that imports torch first. Beside as many busy processes as there are
cores, the default is held against one thread. Alone, it is held against threads that spin as they
would without the package. With chapters, it times those in a Jupyter kernel instead.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SETUP = """
import time, torch, rbm_tutor as rt
x = rt.data.load("mnist-10k").binarize().x
rbm = rt.BernoulliRBM(784, 200, seed=0)
def fit(model, data, updates, **options):
    rt.train(model, data, rt.PCD(5), updates=updates, batch_size=100, lr=0.02, seed=0,
             progress=False, **options)
"""
WORK = {
    "training": "fit(rbm, x, 20 * n)",
    "training in torch": "fit(rbm, x, 5 * n, backend='reference')",
    "dreaming": "fit(rt.DreamingBM(784, 50, seed=0), 2 * x - 1, 5 * n)",
    "Gibbs sampling": "rt.sample(rbm, 500, steps=30 * n, seed=0)",
    "Metropolis": "rt.record(rt.Ising(32), 64, temperature=2.3, samples=1000 * n, seed=0)",
    "exact log Z": "[rt.metrics.log_partition(rt.BernoulliRBM(784, 12, seed=0)) for _ in range(n)]",
}
TIMED = (
    "for n in (1, 20):\n    begun = time.perf_counter()\n    {}\nprint(time.perf_counter() - begun)"
)
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
SPINNING = {"GOMP_SPINCOUNT": "300000", "KMP_BLOCKTIME": "200"}  # the runtimes' defaults


def seconds(work: str | Path, settings: dict[str, str]) -> float:
    """How long the ``work`` takes in a process with only these OpenMP ``settings``."""
    own = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "GOMP_", "KMP_"))}
    if isinstance(work, Path):
        begun = time.perf_counter()
        command = [sys.executable, "-m", "jupyter", "execute", str(work)]
        subprocess.run(command, env=own | settings, check=True, capture_output=True)
        return time.perf_counter() - begun
    command = [sys.executable, "-W", "ignore", "-c", SETUP + TIMED.format(work)]
    return float(subprocess.check_output(command, env=own | settings))


@contextmanager
def busy() -> Iterator[None]:
    """A block beside one spinning process for each core."""
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def ratio(work: str | Path, peer: dict[str, str], repeats: int) -> str:
    """The default's time over the ``peer``'s. They take turns."""
    pairs = [(seconds(work, {}), seconds(work, peer)) for _ in range(repeats)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return f"{ours:.1f} s / {theirs:.1f} s = {ours / theirs:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chapters", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Work | Busy: default / one thread | Idle: default / spinning |\n|---|--:|--:|")
    for name, work in ({path.stem: path for path in options.chapters} or WORK).items():
        idle = ratio(work, SPINNING, options.repeats)
        with busy():
            print(f"| {name} | {ratio(work, ONE_THREAD, options.repeats)} | {idle} |", flush=True)


if __name__ == "__main__":
    main()
