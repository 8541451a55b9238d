"""Sharing the processor with other programs. See docs/performance.md.

Between two operations, torch's OpenMP threads spin for milliseconds. On a busy computer they spin
on the cores that their own partners are waiting for, and two threads are far slower than one. If
they sleep instead, an idle computer can spend half its time on waking them. So they do either, as
the load changes. The load never sets the number of threads, because results depend on that.
"""

import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread, main_thread

import joblib
import psutil
import torch
from threadpoolctl import ThreadpoolController

WAITING = {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME", "KMP_LIBRARY"}
THREADS = {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}
GLANCE = 0.25  # seconds between two looks at the load
TOLERATED = 0.3  # cores that other programs may take from our threads
WORTH_SHARING = 5e6  # multiplications in one product of matrices


def share() -> None:
    """Make room for other programs, and keep to a container's quota. The user's settings stay."""
    cores = set(range(os.cpu_count() or 1))
    if hasattr(os, "sched_getaffinity"):
        cores = os.sched_getaffinity(0)
    # torch starts with a thread for each core or pair of hyperthreads. Fewer were asked for.
    untouched = not THREADS & os.environ.keys() and torch.get_num_threads() >= len(cores) // 2
    if untouched and (quota := joblib.cpu_count()) < torch.get_num_threads():
        torch.set_num_threads(quota)
    if WAITING & os.environ.keys() or (threads := torch.get_num_threads()) == 1:
        return
    for runtime in ThreadpoolController().select(user_api="openmp").lib_controllers:
        if hasattr(runtime.dynlib, "kmp_set_blocktime"):  # Intel's and LLVM's: always sleep
            runtime.dynlib.kmp_set_blocktime(0)
        elif hasattr(runtime.dynlib, "GOMP_parallel"):
            Thread(target=watch, args=(runtime.dynlib, cores, threads), daemon=True).start()


@contextmanager
def threads_for(multiplications: float) -> Iterator[None]:
    """A block on one thread, if its products are too small to gain from a second."""
    threads = torch.get_num_threads()
    if threads == 1 or multiplications >= WORTH_SHARING:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def watch(gomp: ctypes.CDLL, cores: set[int], threads: int) -> None:
    """GNU's runtime has no call for this, but it stops spinning while it has more threads than
    cores. So while the computer is busy, give it a team that does nothing once and then sleeps.
    """

    def lead() -> None:
        gomp.GOMP_parallel(ctypes.CDLL(None).free, None, len(cores), 0)  # each calls free(NULL)
        while is_busy(cores, threads):  # a team lasts as long as its leader
            pass

    while True:
        if is_busy(cores, threads) and main_thread().is_alive():
            leader = Thread(target=lead, daemon=True)
            leader.start()
            leader.join()


def is_busy(cores: set[int], threads: int) -> bool:
    """Wait a moment, and say whether other programs left too few ``cores`` for our ``threads``."""

    def others_seconds() -> float:
        times = (t for core, t in enumerate(psutil.cpu_times(percpu=True)) if core in cores)
        return sum(t.user + t.nice + t.system for t in times) - time.process_time()

    before, begun = others_seconds(), time.monotonic()
    time.sleep(GLANCE)
    load = (others_seconds() - before) / (time.monotonic() - begun)
    return load > max(0, len(cores) - threads) + TOLERATED
