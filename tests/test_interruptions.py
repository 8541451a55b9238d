"""Ctrl-C, a killed process and a full disk. Timers count processor time, so load has no say."""

import copy
import gc
import itertools
import multiprocessing
import random
import signal
import sys
import time

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_same_model, bits, random_rbm
from rbm_tutor.experiments import load_record, reproduce
from rbm_tutor.kernels.backend import numba_problem

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's fork, timers and limits")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
QUIET = {"batch_size": 6, "lr": 0.3, "momentum": 0.5, "seed": 0, "progress": False}


@pytest.fixture(autouse=True)
def one_thread():
    """A forked process cannot use its parent's threads, and interruptions can strand grad mode."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.enable_grad():
        yield
    torch.set_num_threads(before)


def stopped_at(moment, work):
    """Press Ctrl-C where Python would hear it: on entering a function, or after a built-in one."""
    moments = itertools.count()

    def watch(frame, event, argument):
        is_ours = "rbm_tutor" in frame.f_globals.get("__name__", "") or "contextlib" in repr(frame)
        if event in ("call", "c_return") and is_ours and next(moments) == moment:
            raise KeyboardInterrupt

    sys.setprofile(watch)
    try:
        work()
    except KeyboardInterrupt as error:
        return error  # with its frames, which a notebook keeps too
    finally:
        sys.setprofile(None)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("first", [random_rbm(), rt.DreamingBM(5, 3, dreaming_time=2, seed=0)])
def test_ctrl_c_at_any_moment_leaves_a_model_before_or_after_an_update(first):
    x = bits(5).float() if isinstance(first, rt.BernoulliRBM) else 2 * bits(5).float() - 1

    def work(model):
        rt.train(model, x, rt.CD(1), updates=1, **QUIET)

    work(last := copy.deepcopy(first))
    ages, seen = [first, last], []
    for moment in itertools.count():
        model = copy.deepcopy(first)
        if not (error := stopped_at(moment, lambda model=model: work(model))):
            if seen[-1] == 1:
                break
            continue  # raised while a generator was being closed, where Python drops it
        [age] = [i for i, whole in enumerate(ages) if torch.equal(model.weight, whole.weight)]
        assert_same_model(model, ages[age])
        seen.append(age)
        # Nothing that was worked out for the old weights is left behind.
        model.weight.data[0, 0] += 1
        assert torch.equal(model.free_energy(x), copy.deepcopy(model).free_energy(x)), error
    assert seen.count(0) > 100
    assert seen.count(1) > 10


def long_calls():
    rbm, memory = rt.BernoulliRBM(784, 500, seed=0), rt.Hopfield(rt.data.random_patterns(5, 1000))
    lattice, hot = rt.Ising(256), {"temperature": 3.0, "seed": 0}
    return {
        "sample": lambda n: rt.sample(rbm, 1000, steps=n, backend="compiled"),
        "train": lambda n: rt.train(rbm, torch.eye(784), rt.Rdm(n), updates=1, **QUIET),
        "metropolis": lambda n: rt.metropolis(lattice, 10, sweeps=n, backend="compiled", **hot),
        "record": lambda n: rt.record(lattice, 10, samples=1, thin=n, **hot),
        "wolff": lambda n: rt.wolff(lattice, 2, sweeps=n, **hot),
        "glauber": lambda n: rt.glauber(memory, 1000, sweeps=n, backend="compiled", **hot),
        "ais": lambda n: rt.metrics.log_partition(rbm, method="ais", n_temperatures=min(n, 10**7)),
    }


@posix
@pytest.mark.skipif(numba_problem() is not None, reason="numba cannot compile here")
@pytest.mark.filterwarnings("ignore:log Z")
@pytest.mark.parametrize("name", long_calls())
def test_a_signal_ends_an_endless_call_within_a_second(name):
    call = long_calls()[name]
    call(2)  # compiles
    before = signal.signal(signal.SIGPROF, signal.default_int_handler)
    due = time.process_time() + 0.2
    signal.setitimer(signal.ITIMER_PROF, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(10**9)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    assert time.process_time() - due < 1


def in_child(work, seconds=120, largest_file=None):
    """Run ``work`` in a forked process, kill that after ``seconds``, and return its exit code.

    With ``largest_file``, the system kills it in the middle of a write, at that byte.
    """

    def child():
        import resource

        gc.disable()  # which would copy the parent's memory, page by page
        if largest_file is not None:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        work()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    return process.exitcode


def kill_often(work, root, after_each, after_finish, times=50):
    """Kill ``work(folder)`` so many ``times`` at random, and a fifth as often while it writes.

    It goes on in the same folder until it has finished, and then begins again in another.
    """
    rng, start = random.Random(0), time.perf_counter()
    assert in_child(lambda: work(root / "timed")) == 0
    duration, kills, torn = time.perf_counter() - start, 0, 0
    for attempt in itertools.count():
        folder = root / str(attempt)
        for _ in range(12):
            if torn < min(times // 5, kills // 4):
                code = in_child(lambda f=folder: work(f), largest_file=rng.randrange(300))
            else:
                code = in_child(lambda f=folder: work(f), rng.uniform(0, duration / 2))
            assert code in (0, -signal.SIGKILL, -signal.SIGXFSZ)
            kills, torn = kills + (code == -signal.SIGKILL), torn + (code == -signal.SIGXFSZ)
            after_each(folder)
            enough = kills >= times and torn >= times // 5
            if code == 0 or enough:
                break
        work(folder)
        after_finish(folder)
        if enough:
            return


@posix
def test_train_survives_being_killed(tmp_path):
    def work(folder):
        model, options = random_rbm(n_labels=3), {"snapshots": True, "measure_every": 3} | QUIET
        options |= {"checkpoint": folder and folder / "run", "checkpoint_every": 1}
        labels = torch.arange(32) % 3
        return model, rt.train(model, bits(5), rt.PCD(1), labels=labels, updates=20, **options)

    whole, expected = work(None)
    weights = set()

    def opens(folder):
        if (folder / "run").exists():
            weights.add(rt.load(folder / "run").weight.sum().item())

    def equals_the_whole_run(folder):
        model, history = work(folder)
        assert_same_model(model, whole)
        assert (history.ages, history.values) == (expected.ages, expected.values)
        assert history.snapshots.keys() == expected.snapshots.keys()
        assert_same_model(history.snapshots[10], expected.snapshots[10])
        assert [path.name for path in folder.iterdir()] == ["run"]

    kill_often(work, tmp_path, opens, equals_the_whole_run)
    assert len(weights) > 5  # the kills came at many ages


@posix
@pytest.mark.parametrize(("name", "times"), [("dreaming-supervised", 50), ("memory-mnist", 5)])
def test_reproduce_survives_being_killed(name, times, tmp_path):
    """The second keeps arrays too, and its cases share their checkpoints."""

    def work(folder):
        return reproduce(name, folder, scale="tiny", device="cpu", progress=False)

    def everything_opens(folder):
        for path in folder.rglob("*.safetensors"):
            rt.load(path)

    def equals_the_whole_run(folder):
        record = load_record(name, folder)
        assert record.runs == whole.runs
        assert {path.name for path in record.folder.iterdir()} == kept.keys()
        for file, path in kept.items():
            if path.suffix == ".safetensors":
                assert_same_model(rt.load(record.folder / file), rt.load(path))
            elif path.suffix == ".npz":
                with np.load(record.folder / file) as ours, np.load(path) as expected:
                    np.testing.assert_equal(dict(ours), dict(expected))

    whole = work(tmp_path / "whole")
    kept = {path.name: path for path in whole.folder.iterdir()}
    assert len(kept) > 1
    kill_often(work, tmp_path, everything_opens, equals_the_whole_run, times)


@posix
def test_a_full_disk_leaves_the_previous_checkpoint_and_the_run_goes_on_later(tmp_path):
    import resource

    def work(updates, checkpoint):
        model = random_rbm()
        rt.train(model, bits(5), rt.PCD(1), updates=updates, checkpoint=checkpoint, **QUIET)
        return model

    def with_room_for_half():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(content) // 2,) * 2)
        with pytest.raises(OSError, match="run could not be written, and is as it was before"):
            work(6, path)

    work(3, path := tmp_path / "run")
    content = path.read_bytes()
    assert in_child(with_room_for_half) == 0
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == content
    assert_same_model(work(6, path), work(6, None))
