"""Which path serves a call, and how the compiled one behaves in a process."""

import copy
import os
import pickle
import shutil
import subprocess
import sys
import threading
import tracemalloc
from functools import partial
from pathlib import Path

import pytest
import torch

import rbm_tutor as rt
from helpers import random_rbm
from rbm_tutor.kernels.backend import numba_problem

needs_numba = pytest.mark.skipif(numba_problem() is not None, reason="numba cannot compile here")
PACKAGE = Path(rt.__file__).parent


def run(model, backend):
    if isinstance(model, rt.Ising):
        return rt.metropolis(model, 20, temperature=2.0, sweeps=20, backend=backend, seed=0)
    labels = 1 if model.n_labels else None
    return rt.sample(model, 20, steps=20, labels=labels, backend=backend, seed=0)


def assert_falls_back(model, reason):
    assert torch.equal(run(model, "auto"), run(model, "reference"))
    if numba_problem() is None:
        with pytest.raises(ValueError, match=f"backend='compiled' cannot serve here: .*{reason}"):
            run(model, "compiled")


def python(code, folder=PACKAGE.parent, **environment):
    """Run ``code`` in a new process that finds the package in ``folder``."""
    inherited = {name: x for name, x in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, cwd=folder, env=inherited | environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


@needs_numba
@pytest.mark.parametrize("model", [random_rbm(), random_rbm(n_labels=2), rt.Ising(5)], ids=repr)
def test_auto_takes_the_kernel(model):
    for same in model, copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert torch.equal(run(same, "auto"), run(model, "compiled"))
    assert not torch.equal(run(model, "auto"), run(model, "reference"))


@needs_numba
@pytest.mark.parametrize("k", [1, 20])
def test_training_takes_the_kernel(k):
    def trained(backend):
        options = {"updates": 3, "batch_size": 4, "lr": 0.1, "seed": 0, "progress": False}
        rt.train(model := random_rbm(), torch.eye(5), rt.PCD(k), backend=backend, **options)
        return model.weight

    assert torch.equal(trained("auto"), trained("compiled"))
    assert not torch.equal(trained("auto"), trained("reference"))


def test_a_subclass_falls_back():
    class Mine(rt.BernoulliRBM):
        pass

    class MyLattice(rt.Ising):
        pass

    assert_falls_back(Mine(5, 3, seed=0), "no kernel for a Mine")
    assert_falls_back(MyLattice(4), "no kernel for a MyLattice")


@pytest.mark.parametrize(
    ("model", "owner", "name"),
    [
        (random_rbm(), None, "hidden_mean"),
        (random_rbm(), rt.BernoulliRBM, "visible_field"),
        (random_rbm(), rt.BernoulliRBM, "sample_hidden"),  # which it only inherits
        (random_rbm(), rt.TwoLayerModel, "sample_visible"),
        (random_rbm(n_labels=2), rt.BernoulliRBM, "hidden_field"),  # reached by super()
        (random_rbm(n_labels=2), rt.BernoulliRBM, "sample_hidden"),
        (rt.Ising(4), None, "flip_cost"),
        (rt.Ising(4), rt.Ising, "flip_cost"),
    ],
)
def test_a_replaced_method_is_not_bypassed(model, owner, name, monkeypatch):
    original = getattr(owner or model, name)
    monkeypatch.setattr(owner or model, name, lambda *arguments: 0 * original(*arguments))
    assert_falls_back(model, f"{name} has been replaced")


def test_layers_without_a_kernel_fall_back(monkeypatch):
    class Mine(rt.units.Spin):
        pass

    spins, letters = rt.units.Spin(5), rt.units.Categorical(2, 3)
    assert_falls_back(rt.RBM(Mine(5), spins, seed=0), "no kernel for a Mine")
    assert_falls_back(rt.RBM(rt.units.ReLU(5), spins, seed=0), "no kernel for a ReLU")
    assert_falls_back(rt.RBM(spins, letters, seed=0), "Categorical hidden")
    monkeypatch.setattr(rt.units.Spin, "draw", lambda self, field, generator: field.sign())
    assert_falls_back(rt.RBM(letters, spins, seed=0), "draw has been replaced")


def test_record_uses_a_replaced_energy():
    model = rt.Ising(4)
    model.energy = lambda spins: rt.Ising.energy(model, spins) + 1600
    energy = rt.record(model, 3, temperature=2.0, samples=4, seed=0).energy
    assert ((energy - 100).abs() <= 2).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_precisions_fall_back(dtype):
    assert_falls_back(random_rbm().to(dtype), "float32")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("weight", 1e4, "add up to"),
        ("weight", 3e38, "add up to"),
        ("weight", torch.inf, "add up to"),
        ("visible_bias", -torch.inf, "not finite"),
        ("label_weight", torch.inf, "not finite"),
    ],
)
def test_parameters_beyond_the_kernels_integers_fall_back(name, value, reason):
    model = random_rbm(n_labels=2)
    getattr(model, name).data[0] = value
    assert_falls_back(model, reason)


def test_parameters_of_another_shape_fall_back():
    model, lattice = random_rbm(), rt.Ising(4)
    model.hidden_bias.data = torch.ones(1)
    assert_falls_back(model, r"hidden_bias must be a float32 tensor of shape \(3,\)")
    lattice.field = torch.eye(4)
    assert_falls_back(lattice, "plain numbers")


def test_another_device_is_refused_by_name():
    with pytest.raises(ValueError, match="the model is on meta"):
        run(rt.Ising(4).to("meta"), "compiled")


def test_importing_loads_no_numba_and_sampling_needs_none():
    code = """if True:
        import sys, rbm_tutor as rt
        assert "numba" not in sys.modules
        sys.modules["numba"] = None
        rt.sample(rt.BernoulliRBM(50, 50), 50, steps=50)
        rt.record(rt.Ising(4), 2, temperature=2, samples=2)
        try:
            rt.metropolis(rt.Ising(4), 2, temperature=2, sweeps=1, backend="compiled")
        except ValueError as error:
            print(error)
    """
    assert "numba cannot be imported" in python(code)


@needs_numba
def test_kernels_are_cached_where_possible_and_work_where_not(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.npz")
    shutil.copytree(PACKAGE, tmp_path / "rbm_tutor", ignore=ignored)
    # A file in a folder's place stops even the superuser from writing there.
    blocked = tmp_path / "rbm_tutor" / "kernels" / "__pycache__"
    blocked.touch()
    code = """if True:
        import os, numba.misc.appdirs, rbm_tutor as rt
        # Windows names the user's cache itself, whatever the environment says.
        numba.misc.appdirs.user_cache_dir = lambda *_, **__: os.environ["USER_CACHE"]
        rt.metropolis(rt.Ising(4), 2, temperature=2, sweeps=1, backend="compiled")
        from rbm_tutor.kernels.metropolis import sweep_lattices
        print(len(sweep_lattices.stats.cache_hits))
    """
    hits = partial(python, code, tmp_path)
    assert hits(USER_CACHE=str(blocked)) == "0"
    hits = partial(hits, USER_CACHE=str(tmp_path / "home"))
    assert [hits(), hits()] == ["0", "1"]
    with (blocked.parent / "philox.py").open("a") as used_by_the_kernel:
        used_by_the_kernel.write("# edited")
    assert hits() == "0"


@needs_numba
@pytest.mark.parametrize("in_main_thread", [True, False])
def test_an_interruption_stops_every_thread(in_main_thread, set_threads):
    from rbm_tutor.kernels.threads import run_groups

    everyone = threading.Barrier(3, timeout=60)

    def advance(start, stop):
        assert stop - start < 1000
        if start == 0:
            everyone.wait()
        if (threading.current_thread() is threading.main_thread()) == in_main_thread:
            raise KeyboardInterrupt

    set_threads(3)
    for _ in range(2):  # the second run needs all three threads again
        with pytest.raises(KeyboardInterrupt):
            run_groups(lambda group: advance, chains=3, steps=10**15, step_seconds=1e-3)


@needs_numba
def test_threads_are_kept_between_calls_and_a_forked_process_gets_its_own():
    code = """if True:
        import os, threading, torch
        from rbm_tutor.kernels.threads import run_groups

        def workers():
            both, seen = threading.Barrier(2, timeout=60), set()
            note = lambda start, stop: (both.wait(), seen.add(threading.current_thread()))
            run_groups(lambda group: note, chains=2, steps=1, step_seconds=1e-3)
            return seen

        torch.set_num_threads(2)
        assert workers() == workers()
        if hasattr(os, "fork"):
            if os.fork() == 0:
                os._exit(len(workers()) - 2)
            assert os.wait()[1] == 0
        print(len(workers()))
    """
    assert python(code) == "2"


@needs_numba
@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a thread")
def test_ctrl_c_while_numba_loads_or_compiles_spoils_nothing():
    code = """if True:
        import signal, sys, threading, rbm_tutor as rt

        def press(event, arguments):
            if event == "import" and arguments[0] in modules:
                modules.remove(arguments[0])
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        # One that comes with numba itself, and one that waits for the first compilation.
        modules, heard = {"numba.core.types.containers", "numba.cpython.rangeobj"}, 0
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(press)
        for _ in range(3):
            try:
                spins = rt.metropolis(rt.Ising(4), 20, temperature=2.0, sweeps=20, seed=0)
            except KeyboardInterrupt:
                heard += 1
        print(heard, spins.tolist())
    """
    assert python(code) == f"2 {run(rt.Ising(4), 'compiled').tolist()}"


@needs_numba
def test_memory_does_not_grow_with_steps(set_threads):
    def peak(steps):
        tracemalloc.start()
        rt.sample(model, 50, steps=steps, backend="compiled", seed=0)
        rt.metropolis(lattice, 50, temperature=2.0, sweeps=steps, backend="compiled", seed=0)
        options = {"steps": steps, "check": False, "backend": "compiled", "seed": 0}
        rt.parallel_tempering(model, 5, betas=[0.5, 1], **options)
        rt.wolff(lattice, 50, temperature=3.0, sweeps=steps, backend="compiled", seed=0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    set_threads(1)
    model, lattice = random_rbm(100, 100), rt.Ising(16)
    peak(2)  # compiles
    rt.wolff(lattice, 1, temperature=3.0, sweeps=1)
    assert peak(2000) < 1.1 * peak(20)
