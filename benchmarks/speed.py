"""Time the package beside its peers, and print the table of docs/performance.md.

It needs the `bench` extra: pip install -e ".[bench]"
"""

import argparse
import statistics
import time
import warnings
from importlib.metadata import version

import torch
from races import OURS, PEERS, RACES, Race
from threadpoolctl import threadpool_limits

from rbm_tutor.experiments.runner import hardware
from rbm_tutor.kernels.backend import numba_problem

COLUMNS = (*PEERS, *OURS)


def check(race: Race) -> None:
    """Run each entrant once, to warm it up and to see that none is fast by not doing the work."""
    results = {name: work() for name, work in race.entrants.items()}
    expected = results["reference" if "reference" in results else race.against[0]]
    for name, result in results.items():
        if name not in race.unchecked and not race.agree(result, expected):
            raise SystemExit(f"{race.title}: the result of {name} is not like the others'.")


def time_race(race: Race, repeats: int, device: str) -> dict[str, list[float]]:
    """Milliseconds a unit. The entrants take turns, so a busy moment does not fall on one alone."""
    times: dict[str, list[float]] = {name: [] for name in race.entrants}
    for _ in range(repeats):
        for name, work in race.entrants.items():
            time.sleep(0.15)  # the last entrant's idle threads go on spinning for a while
            began = time.perf_counter()
            work()
            if device == "cuda":
                torch.cuda.synchronize()
            times[name].append(1000 * (time.perf_counter() - began) / race.units)
    return times


def row(race: Race, times: dict[str, list[float]]) -> str:
    """The medians, their ratio for the fastest rival, and the range of that ratio by rounds."""
    median = {name: statistics.median(each) for name, each in times.items()}
    rival = min((name for name in race.against if name in times), key=median.__getitem__)
    rounds = [theirs / ours for theirs, ours in zip(times[rival], times["auto"], strict=True)]
    cells = [f"{median[name]:.3g}" if name in median else "" for name in COLUMNS]
    ratio = f"**{median[rival] / median['auto']:.1f}×**"
    spread = f"{min(rounds):.1f}–{max(rounds):.1f}"
    return f"| {' | '.join([race.title, *cells, rival, ratio, spread])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", nargs="+", choices=RACES, default=list(RACES), help="default: all"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if min(options.threads, options.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1.")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no CUDA device.")
    if problem := numba_problem():
        parser.error(problem)
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)
    warnings.filterwarnings("ignore", ".*AIS")  # these runs are too short to be accurate

    packages = ", ".join(f"{name} {version(name)}" for name in ("numba", *PEERS))
    print(f"{hardware(torch.device(options.device))}, {packages}.")
    print(f"Milliseconds, the median of {options.repeats} rounds.\n")
    print("| Work |", " | ".join(COLUMNS), "| Against | Ratio to auto | By rounds |")
    print("|---|" + "--:|" * len(COLUMNS) + "---|--:|--:|")
    notes: dict[str, None] = {}
    for name in options.rows:
        torch.manual_seed(0)  # rbms draws from the global generator
        race = RACES[name](options.device)
        check(race)
        print(row(race, time_race(race, options.repeats, options.device)), flush=True)
        notes |= dict.fromkeys(race.notes)
    print("", *(f"- {note}" for note in notes), sep="\n")


if __name__ == "__main__":
    main()
