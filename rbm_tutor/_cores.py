"""Sharing the processor with other programs. See docs/performance.md.

Between two operations, torch's OpenMP threads spin for milliseconds. On a busy computer they spin
on the cores that their own partners are waiting for, and two threads are far slower than one.
"""

import ctypes
import os
import threading

import joblib
import torch
from threadpoolctl import ThreadpoolController

WAITING = {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME", "KMP_LIBRARY"}
THREADS = {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}


def share() -> None:
    """Let idle threads sleep, and keep to a container's quota. The user's own settings stay."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    # torch starts with a thread for each core or pair of hyperthreads. Fewer were asked for.
    untouched = not THREADS & os.environ.keys() and torch.get_num_threads() >= cores // 2
    if untouched and (quota := joblib.cpu_count()) < torch.get_num_threads():
        torch.set_num_threads(quota)
    if WAITING & os.environ.keys() or torch.get_num_threads() == 1:
        return
    # A runtime reads this as it loads. So it reaches scikit-learn's, but is too late for torch's.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    for runtime in ThreadpoolController().select(user_api="openmp").lib_controllers:
        if hasattr(runtime.dynlib, "kmp_set_blocktime"):  # Intel's and LLVM's
            runtime.dynlib.kmp_set_blocktime(0)
        elif hasattr(runtime.dynlib, "GOMP_parallel"):
            crowd(runtime.dynlib, cores)


def crowd(gomp: ctypes.CDLL, cores: int) -> None:
    """GNU's runtime has no such call, but it stops spinning once it has more threads than cores.

    So give it a team of threads that do nothing once, and then sleep for good.
    """
    formed = threading.Event()

    def lead() -> None:
        try:
            gomp.GOMP_parallel(ctypes.CDLL(None).free, None, cores, 0)  # each calls free(NULL)
        finally:
            formed.set()
        threading.Event().wait()  # a team lasts as long as its leader

    threading.Thread(target=lead, name="rbm-tutor idle team", daemon=True).start()
    formed.wait()
