"""Checksums, other people's classes and files, and checkpoints that meet another model."""

import os
import warnings
from pathlib import Path

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_same_model, bits, random_rbm
from rbm_tutor._atomic import clear_partials

FILES = Path(__file__).parent / "formats"
QUIET = {"batch_size": 8, "lr": 0.1, "seed": 0, "progress": False}


def test_no_flipped_bit_goes_unnoticed(tmp_path):
    rt.save(model := random_rbm(3, 2), path := tmp_path / "m")
    content, refused = path.read_bytes(), 0
    for i in range(len(content)):
        path.write_bytes(content[:i] + bytes([content[i] ^ 1 << i % 8]) + content[i + 1 :])
        try:
            assert_same_model(rt.load(path), model)  # as in the padding of the header
        except ValueError:
            refused += 1
    assert refused >= len(content) - 8


def test_a_class_of_the_same_name_is_told_apart(tmp_path):
    rt.save(random_rbm(), tmp_path / "ours")
    mine = type("BernoulliRBM", (rt.BernoulliRBM,), {"__module__": "__main__"})
    rt.save(mine(5, 3), tmp_path / "mine")
    assert type(rt.load(tmp_path / "ours")) is rt.BernoulliRBM
    assert type(rt.load(tmp_path / "mine")) is mine


def test_arguments_that_are_stored_under_other_names_are_saved(tmp_path):
    class Scaled(rt.BernoulliRBM):
        def __init__(self, *sizes, scale=1.0, shape=torch.tanh, **options):
            super().__init__(*sizes, **options)
            self._s = scale

    rt.save(Scaled(4, 2, scale=3.0, seed=1), tmp_path / "m")
    loaded = rt.load(tmp_path / "m")
    assert (loaded._s, loaded.weight.shape) == (3.0, (2, 4))
    with pytest.warns(UserWarning, match="argument shape is not saved"):
        rt.save(Scaled(4, 2, shape=torch.sin), tmp_path / "m")


def test_a_checkpoint_says_when_it_replaces_another_model_and_only_then(tmp_path):
    def run(model, updates, **options):
        path = tmp_path / "run"
        rt.train(model, bits(5), rt.PCD(1), updates=updates, checkpoint=path, **QUIET, **options)

    def interrupt(model):
        raise KeyboardInterrupt

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run(model := random_rbm(), 3)
        with pytest.raises(KeyboardInterrupt):
            run(model, 9, monitor=interrupt, measure_every=5)
        for updates, own in [(6, model), (7, random_rbm())]:
            run(own, updates)
        run(rt.load(tmp_path / "run"), 8)
        with pytest.raises(UserWarning, match="began from other parameters"):
            run(other := random_rbm(seed=1), 9)
    assert_same_model(other, random_rbm(seed=1))


def test_a_checkpoint_that_cannot_be_written_fails_before_the_first_update(tmp_path, monkeypatch):
    def read_only(descriptor):
        raise PermissionError(13, "Permission denied")

    options = QUIET | {"checkpoint": tmp_path / "run"}
    rt.train(random_rbm(), bits(5), rt.CD(1), updates=2, **options)
    monkeypatch.setattr(os, "fsync", read_only)
    with pytest.raises(PermissionError, match="run could not be written"):
        rt.train(model := random_rbm(), bits(5), rt.CD(1), updates=900, **options)
    assert_same_model(model, random_rbm())
    rt.train(model, bits(5), rt.CD(1), updates=2, **options)  # a finished run is only read
    assert_same_model(model, rt.load(tmp_path / "run"))


def test_a_file_that_may_not_be_read_is_not_called_missing(tmp_path, monkeypatch):
    def refuse(path, mode):
        raise PermissionError(13, "Permission denied", str(path))

    rt.save(random_rbm(), tmp_path / "m")
    (tmp_path / "m").chmod(0)
    if os.access(tmp_path / "m", os.R_OK):  # root reads everything
        monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(PermissionError):
        rt.load(tmp_path / "m")


def test_tidying_up_spares_a_write_that_is_under_way(tmp_path, monkeypatch):
    dead = tmp_path / f".m.{'0' * 32}.partial"
    dead.touch()
    monkeypatch.setattr(os, "fsync", lambda descriptor: clear_partials(tmp_path))
    rt.save(random_rbm(), tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def version_2_run(model, updates, path):
    x = torch.tensor([[0.5, -1, 2], [1.5, 0, -2]])
    options = QUIET | {"weights": [1, 2], "chains": 3, "adam": True, "snapshots": True}
    return rt.train(model, x, rt.PCD(2), updates=updates, checkpoint=path, **options)


def test_a_model_of_format_2_opens_whole():
    model = rt.load(FILES / "v2-model.safetensors")
    assert repr(model) == "RBM(visible=Categorical(n=1, q=2), hidden=ReLU(n=1))"
    assert {name: x.flatten().tolist() for name, x in model.state_dict().items()} == {
        "weight": [0, 1],
        "visible_bias": [2, 3],
        "hidden_bias": [4],
        "hidden.log_variance": [5],
    }


def test_a_checkpoint_of_format_2_resumes(tmp_path):
    (path := tmp_path / "run").write_bytes((FILES / "v2-checkpoint.safetensors").read_bytes())
    saved, model = rt.load(path), rt.load(path)
    history = version_2_run(model, 5, path)
    assert history.ages == [1, 3, 5]
    torch.testing.assert_close(history.snapshots[3].state_dict(), saved.state_dict())
    assert not torch.equal(model.weight, saved.weight)
