"""How importing the package shares the processor. Each case needs a process of its own."""

import os
import subprocess
import sys

import pytest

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
import pathlib, threading, torch
import rbm_tutor
torch.set_num_threads(2)
x = torch.ones(200_000)
others = lambda: [t for t in pathlib.Path("/proc/self/task").iterdir()
                  if int(t.name) != threading.get_native_id()]
sleeps = lambda: sum(int(line.split()[1]) for t in others()
                     for line in (t / "status").read_text().splitlines()
                     if line.startswith("voluntary"))
x.exp()
before = sleeps()
for _ in range(200):
    x.exp()
    sum(range(5000))
print(sleeps() - before)
"""


def test_idle_threads_sleep_though_torch_came_first_unless_the_user_wants_them_awake():
    assert int(*printed(AWAKE)) > 100
    assert int(*printed(AWAKE, OMP_WAIT_POLICY="ACTIVE")) < 20


@pytest.mark.parametrize(("settings", "threads"), [({}, "1"), ({"OMP_NUM_THREADS": "2"}, "2")])
def test_a_quota_limits_the_threads_unless_the_user_has_chosen(settings, threads):
    code = "import joblib; joblib.cpu_count = lambda: 1; import torch, rbm_tutor; "
    assert printed(code + "print(torch.get_num_threads())", **settings) == [threads]
