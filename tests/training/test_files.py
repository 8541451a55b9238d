import json
import os
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import rbm_tutor as rt
from helpers import assert_same_model, bits, random_rbm
from rbm_tutor.experiments import load_record
from rbm_tutor.storage import files

# Most tests here resume into a model from another seed, to see that the file replaces all of it.
pytestmark = pytest.mark.filterwarnings("ignore:.*began from other parameters")

OLD_FILES = Path(__file__).parent / "formats"
OPTIONS = {"batch_size": 9, "lr": 0.1, "momentum": 0.5, "snapshots": True, "progress": False}


def run(model, updates, scheme=rt.PCD(2), **options):  # noqa: B008 (schemes are immutable)
    options = {"data": bits(5), "labels": torch.arange(32) % 3, "seed": 0} | OPTIONS | options
    return rt.train(model, scheme=scheme, updates=updates, **options)


def fresh(seed=0):
    return rt.ConditionalRBM(5, 3, 3, seed=seed)


@pytest.mark.parametrize(
    "model",
    [random_rbm(), random_rbm(n_labels=2).double(), random_rbm().half(), rt.Ising(3, 3, -1.0, 0.1)],
    ids=repr,
)
def test_a_model_comes_back_whole(model, tmp_path):
    before = torch.get_rng_state()
    rt.save(model, tmp_path / "new folder" / "é.safetensors")
    assert_same_model(rt.load(str(tmp_path / "new folder" / "é.safetensors")), model)
    assert torch.equal(before, torch.get_rng_state())


def test_a_readers_own_class_comes_back_as_itself(tmp_path):
    class Mine(rt.BernoulliRBM):
        pass

    model = Mine(4, 2)
    rt.save(model, tmp_path / "m")
    assert_same_model(rt.load(tmp_path / "m"), model)


class Interrupt:
    def __init__(self, at_call):
        self.calls_left = at_call

    def __call__(self, model):
        self.calls_left -= 1
        if self.calls_left == 0:
            raise KeyboardInterrupt
        return {}


@pytest.mark.parametrize("scheme", [rt.CD(1), rt.PCD(2), rt.Rdm(3)], ids=repr)
@pytest.mark.parametrize("stop", [3, 17])
def test_a_resumed_run_equals_an_uninterrupted_one(scheme, stop, tmp_path, device, backend):
    options = {"scheme": scheme, "measure_every": 1, "checkpoint_every": 7, "backend": backend}
    whole, resumed, path = fresh().to(device), fresh(seed=99).to(device), tmp_path / "run"
    expected = run(whole, 30, **options)
    with pytest.raises(KeyboardInterrupt):
        run(fresh().to(device), 30, checkpoint=path, monitor=Interrupt(stop), **options)
    counter = Interrupt(1000)
    history = run(resumed, 30, checkpoint=path, monitor=counter, **options)
    assert 1000 - counter.calls_left == 30 - stop // 7 * 7  # it did not start again
    assert_same_model(resumed, whole)
    assert_same_model(rt.load(path), whole.cpu())
    assert (history.ages, history.values) == (expected.ages, expected.values)
    for age, snapshot in expected.snapshots.items():
        assert_same_model(history.snapshots[age], snapshot)


def test_asking_for_more_updates_continues(tmp_path):
    whole, resumed = fresh(), fresh()
    run(whole, 20)
    for updates in (8, 20, 20):
        run(resumed, updates, checkpoint=tmp_path / "run")
    assert_same_model(resumed, whole)
    with pytest.raises(ValueError, match="has had 20 updates"):
        run(resumed, 10, checkpoint=tmp_path / "run")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"batch_size": 12}, "batch_size was 9 and is now 12"),
        ({"scheme": rt.CD(2)}, r"scheme was PCD\(k=2\) and is now CD\(k=2\)"),
        ({"data": 1 - bits(5)}, "data was"),
        ({"seed": 1}, "seed was 0"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_kept(change, message, tmp_path):
    run(fresh(), 3, checkpoint=tmp_path / "run")
    content = (tmp_path / "run").read_bytes()
    with pytest.raises(ValueError, match=message):
        run(fresh(), 6, checkpoint=tmp_path / "run", **change)
    assert (tmp_path / "run").read_bytes() == content


def test_a_saved_model_is_not_overwritten_by_a_checkpoint(tmp_path):
    rt.save(fresh(), tmp_path / "model")
    with pytest.raises(ValueError, match="not a checkpoint"):
        run(fresh(), 3, checkpoint=tmp_path / "model")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    rt.save(random_rbm(), tmp_path / "model")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        rt.save(random_rbm(seed=1), tmp_path / "model")
    assert_same_model(rt.load(tmp_path / "model"), random_rbm())
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_bad_files_are_named(tmp_path, monkeypatch):
    path = tmp_path / "file"
    with pytest.raises(FileNotFoundError, match="no file"):
        rt.load(path)
    rt.save(random_rbm(), path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ValueError, match="cut short"):
        rt.load(path)
    safetensors.torch.save_file({"weight": torch.ones(1)}, path)
    with pytest.raises(ValueError, match="did not write it"):
        rt.load(path)
    with monkeypatch.context() as future:
        future.setattr(files, "FORMAT_VERSION", 99)
        rt.save(random_rbm(), path)
    with pytest.raises(ValueError, match="format version 99"):
        rt.load(path)


def test_a_model_of_format_1_opens_whole():
    model = rt.load(OLD_FILES / "v1-model.safetensors")
    assert type(model) is rt.ConditionalRBM
    assert model.weight.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert model.visible_bias.tolist() == [6, 7, 8]
    assert model.hidden_bias.tolist() == [9, 10]
    assert model.label_weight.tolist() == [[11, 12], [13, 14]]


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    path, model = tmp_path / "run", fresh(seed=5)
    path.write_bytes((OLD_FILES / "v1-checkpoint.safetensors").read_bytes())
    saved = rt.load(path)
    history = run(model, 5, checkpoint=path)
    assert history.ages == [1, 3, 5]
    assert_same_model(history.snapshots[3], saved)
    assert not torch.equal(model.weight, saved.weight)


def rewrite(path, change):
    """Let ``change`` alter a checkpoint's tensors, its metadata and its training state."""
    tensors, metadata = files.read(path)
    training = json.loads(metadata.pop("training"))
    change(tensors, metadata, training)
    metadata = {"training": json.dumps(training)} | metadata
    metadata["checksum"] = files.checksum(tensors, metadata)
    safetensors.torch.save_file(tensors, path, metadata)


def test_a_checkpoint_from_a_gpu_opens_and_goes_on_with_a_stream_of_its_own(tmp_path):
    def resumed(offset):
        def as_from_cuda(tensors, metadata, training):
            # Tensors are saved without their device. CUDA's generator is a seed and an offset.
            tensors["generator"] = torch.tensor([0, offset]).view(torch.uint8)
            training["generator_device"] = "cuda"

        (path := tmp_path / "run").unlink(missing_ok=True)
        run(half_way := fresh(), 5, checkpoint=path)
        rewrite(path, as_from_cuda)
        assert_same_model(rt.load(path), half_way)
        history = run(model := fresh(seed=9), 10, checkpoint=path)
        assert history.ages == [1, 5, 10]
        assert_same_model(history.snapshots[5], half_way)
        return model.weight

    assert torch.equal(resumed(40), resumed(40))
    assert not torch.equal(resumed(40), resumed(80))


@pytest.mark.parametrize(
    "damage",
    [
        lambda tensors, metadata, training: tensors.pop("model/hidden_bias"),
        lambda tensors, metadata, training: tensors.pop("chains"),
        lambda tensors, metadata, training: tensors.pop("velocity/weight"),
        lambda tensors, metadata, training: tensors.pop("snapshot/2/weight"),
        lambda tensors, metadata, training: tensors.update(generator=torch.ones(3)),
        lambda tensors, metadata, training: metadata.update(training="{"),
        lambda tensors, metadata, training: training.update(age="three"),
        lambda tensors, metadata, training: training.update(recipe=[]),
        lambda tensors, metadata, training: training.pop("values"),
    ],
)
def test_a_damaged_checkpoint_is_named_and_changes_nothing(damage, tmp_path):
    run(fresh(), 3, checkpoint=tmp_path / "run")
    rewrite(tmp_path / "run", damage)
    with pytest.raises(ValueError, match="run is damaged"):
        run(model := fresh(seed=1), 6, checkpoint=tmp_path / "run")
    assert_same_model(model, fresh(seed=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "os.system"}, "holds a 'os.system'"),
        ({"settings": "__import__('os')"}, "is damaged"),
        ({"settings": '{"n_visible": 5}'}, "does not describe a whole ConditionalRBM"),
        (
            {"settings": '{"n_visible": 5, "n_hidden": 1000000000000, "n_labels": 3}'},
            "GB of memory",
        ),
        ({"format_version": "3", "settings": "anything"}, "Install a newer one"),
    ],
)
def test_text_in_a_file_is_only_ever_looked_up(change, message, tmp_path):
    run(fresh(), 1, checkpoint=tmp_path / "run")
    rewrite(tmp_path / "run", lambda tensors, metadata, training: metadata.update(change))
    with pytest.raises(ValueError, match=message):
        rt.load(tmp_path / "run")


def test_a_file_cut_at_any_length_is_named(tmp_path):
    rt.save(fresh(), path := tmp_path / "model")
    content = path.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="model is cut short"):
            rt.load(path)


def test_a_pickle_is_refused_and_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save(Trap(), tmp_path / "torch")
    (tmp_path / "pickle").write_bytes(pickle.dumps(Trap()))
    np.savez(tmp_path / "grid.npz", grid=np.array([Trap()]))
    for name in ("torch", "pickle"):
        with pytest.raises(ValueError, match="not a safetensors file"):
            rt.load(tmp_path / name)
        with pytest.raises(ValueError, match="not a safetensors file"):
            run(fresh(), 1, checkpoint=tmp_path / name)
    record = replace(load_record("dreaming-capacity"), runs=[{"grid": "grid.npz"}], folder=tmp_path)
    with pytest.raises(ValueError, match=r"grid\.npz is damaged"):
        record.load("grid")
    assert not (tmp_path / "sprung").exists()
    pickle.loads((tmp_path / "pickle").read_bytes())
    assert (tmp_path / "sprung").exists()  # so the trap was a real one


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, 2]", "is damaged"),
        ('{"format_version": 1}', "is damaged"),
        ('{"title": "Mine"}', "is not a record"),
        ('{"format_version": 2}', "install a newer"),
    ],
)
def test_bad_records_are_named(text, message, tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "record.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_record("toy", tmp_path)
