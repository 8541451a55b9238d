"""How importing the package shares the processor. Each case needs a process of its own."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
import torch

import rbm_tutor as rt
from rbm_tutor import _cores

pytestmark = pytest.mark.skipif(
    not sys.platform.startswith("linux") or len(os.sched_getaffinity(0)) < 2,
    reason="it needs Linux and two cores",
)


def printed(code, **settings):
    own = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "GOMP_", "MKL_"))}
    return subprocess.check_output(
        [sys.executable, "-c", code], env=own | settings, text=True
    ).split()


# Linux counts how often each thread has gone to sleep of its own accord.
AWAKE = """
import pathlib, threading, time, torch
import rbm_tutor
x = torch.ones(200_000)
others = lambda: [t for t in pathlib.Path("/proc/self/task").iterdir()
                  if int(t.name) not in {p.native_id for p in threading.enumerate()}]
sleeps = lambda: sum(int(line.split()[1]) for t in others()
                     for line in (t / "status").read_text().splitlines()
                     if line.startswith("voluntary"))
x.exp()
for busy in (True, False, True):
    rbm_tutor._cores.is_busy = lambda *_: time.sleep(0.01) or busy
    time.sleep(1.5)
    before = sleeps()
    for _ in range(200):
        x.exp()
        sum(range(5000))
    print(sleeps() - before)
"""


def test_threads_sleep_while_the_computer_is_busy_though_torch_came_first():
    busy, idle, busy_again = map(int, printed(AWAKE))
    assert min(busy, busy_again) > 100 > idle


def test_threads_that_the_user_wants_awake_never_sleep():
    assert max(map(int, printed(AWAKE, OMP_WAIT_POLICY="ACTIVE"))) < 20


@pytest.mark.parametrize(
    ("own", "others", "threads", "busy"),
    [(2, 0, 2, False), (1, 1, 2, True), (0, 2, 2, True), (1, 1, 1, False)],
)
def test_only_the_work_of_others_on_our_cores_makes_it_busy(
    monkeypatch, own, others, threads, busy
):
    def cpu_times(percpu):
        loads = [(own + others) / 2] * 2 + [1]  # the third core is not ours
        return [SimpleNamespace(user=load * time.monotonic(), nice=0, system=0) for load in loads]

    clock = SimpleNamespace(**vars(time) | {"process_time": lambda: own * time.monotonic()})
    monkeypatch.setattr(_cores, "psutil", SimpleNamespace(cpu_times=cpu_times))
    monkeypatch.setattr(_cores, "time", clock)
    assert _cores.is_busy({0, 1}, threads) == busy


@pytest.mark.parametrize(("settings", "threads"), [({}, "1"), ({"OMP_NUM_THREADS": "2"}, "2")])
def test_a_quota_limits_the_threads_unless_the_user_has_chosen(settings, threads):
    code = "import joblib; joblib.cpu_count = lambda: 1; import torch, rbm_tutor; "
    assert printed(code + "print(torch.get_num_threads())", **settings) == [threads]


@pytest.mark.parametrize(("chains", "threads"), [(10, 1), (2000, 2)])
def test_small_products_take_one_thread_and_leave_the_setting_as_it_was(chains, threads):
    class Watched(rt.BernoulliRBM):
        def sample_hidden(self, *arguments):
            raise RuntimeError(f"{torch.get_num_threads()} threads")

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with pytest.raises(RuntimeError, match=f"{threads} threads"):
            rt.sample(Watched(100, 50), chains, steps=1)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
