"""Sharing chains among threads, in pieces short enough for Ctrl-C to be heard.

These are Python's own threads: the kernels release the interpreter's lock. Numba's ``parallel``
would load a second OpenMP runtime beside torch's, and on macOS that aborts the process.
"""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import torch

# Work is counted in seconds, estimated from the sizes alone. It decides how the work is cut up,
# and never what comes out.
LONGEST_PIECE = 0.02
SHORTEST_JOB = 0.0005
# Chains that advance together. Small groups stay in the cache, and let a thread that has a core to
# itself take over from one that does not.
GROUP = 64

Advance = Callable[[int, int], None]


@lru_cache(maxsize=1)
def helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Threads that sleep between calls. A forked ``process`` inherits none, so it gets its own."""
    return ThreadPoolExecutor(count, "rbm_tutor")


def run_groups(
    begin: Callable[[slice], Advance],
    chains: int,
    steps: int,
    step_seconds: float,
    group: int = GROUP,
) -> None:
    """Take every chain through ``steps`` steps, on as many threads as torch is set to use.

    Args:
        begin: Prepares a group of chains, and returns the function that takes them from one step
            number to another.
        chains: Their number.
        steps: How far each has to go.
        step_seconds: Roughly what one step of one chain takes.
        group: How many chains may advance together.
    """
    if steps == 0:
        return
    if 0 < chains * steps * step_seconds < SHORTEST_JOB:  # even planning it would be felt
        begin(slice(0, chains))(0, steps)
        return
    enough = math.ceil(SHORTEST_JOB / (steps * step_seconds))  # chains that are worth handing out
    most = torch.get_num_threads()
    n_threads = max(1, min(most, chains // enough))
    largest = min(max(group, enough), math.ceil(LONGEST_PIECE / step_seconds))
    size = math.ceil(chains / (n_threads * math.ceil(chains / (n_threads * largest))))
    piece = math.ceil(LONGEST_PIECE / (size * step_seconds))
    # Each group goes to the first thread to ask, until every thread has been told None.
    waiting = [*[None] * n_threads, *range(0, chains, size)]
    failures: list[BaseException] = []

    def work() -> None:
        try:
            for first in iter(waiting.pop, None):
                advance = begin(slice(first, min(first + size, chains)))
                for step in range(0, steps, piece):
                    if failures:
                        return
                    advance(step, min(step + piece, steps))
        except BaseException as failure:
            failures.append(failure)

    try:
        others = [helpers(most - 1, os.getpid()).submit(work) for _ in range(n_threads - 1)]
        work()
        for job in others:
            if not job.cancel():  # a thread that has not woken yet is not waited for
                job.result()
    except BaseException as failure:  # Ctrl-C while waiting: the others stop after their piece
        failures.append(failure)
    if failures:
        raise failures[0]
