"""Files that version 0.1.0 wrote still open, and its results still come out."""

import shutil

import pytest
import torch
from released.cases import FILES, MODELS, RESULTS, RUNS, described, run
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

import rbm_tutor as rt
from rbm_tutor.experiments import load_record

VALUES = load_file(FILES / "values.safetensors")
CLOSE = {"rtol": 1e-4, "atol": 1e-5, "check_dtype": False}


def section(prefix):
    return {k.partition("/")[2]: v for k, v in VALUES.items() if k.startswith(f"{prefix}/")}


def parameters(model):
    return {name: p.detach() for name, p in model.named_parameters()}


def checkpoint(name, folder):
    return shutil.copy(FILES / f"checkpoint-{name}.safetensors", folder / name)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_the_same(name):
    assert_close(torch.as_tensor(RESULTS[name]()), VALUES[name], rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_says_the_same_when_made_opened_and_saved_again(name, tmp_path):
    made, opened = MODELS[name](), rt.load(FILES / f"model-{name}.safetensors")
    rt.save(opened, tmp_path / "again")
    for model in (made, opened, rt.load(tmp_path / "again")):
        assert (type(model), model.dtype) == (type(made), made.dtype)
        assert_close(described(model), section(name), **CLOSE)


@pytest.mark.parametrize("name", MODELS)
def test_a_state_dict_has_the_same_keys(name):
    saved = load_file(FILES / f"model-{name}.safetensors")
    state = {key.removeprefix("model/"): value for key, value in saved.items()}
    assert_close(dict(MODELS[name]().state_dict()), state, **CLOSE)


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_opens_as_a_model_and_resumes(name, tmp_path):
    path, saved = checkpoint(name, tmp_path), section(f"run {name}")
    assert_close(parameters(rt.load(path)), saved, rtol=0, atol=0)
    assert_close(parameters(run(name, path, 4)[0]), saved, rtol=0, atol=0)
    model, history = run(name, path, 6)
    assert history.ages == [1, 2, 4, 6]
    assert {len(values) for values in history.values.values()} == {4}
    assert list(history.snapshots) == [3, 4, 5]
    assert_close(parameters(history.snapshots[4]), saved, rtol=0, atol=0)
    assert not torch.equal(model.weight, saved["weight"])
    # What the resumed run has written is resumed in its turn.
    twice, _ = run(name, path, 8)
    once, _ = run(name, checkpoint(name, tmp_path), 8)
    assert_close(parameters(twice), parameters(once), rtol=0, atol=0)


def resumed_with(tmp_path, change):
    """The history of the run "pcd" after one more update, from a file with altered tensors."""
    path = checkpoint("pcd", tmp_path)
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    tensors = load_file(FILES / "checkpoint-pcd.safetensors")
    save_file({key: change(key, value) for key, value in tensors.items()}, path, metadata)
    return run("pcd", path, 5)[1]


def test_the_momentum_of_a_checkpoint_is_taken_up(tmp_path):
    moving = resumed_with(tmp_path, lambda key, x: x).snapshots
    resting = resumed_with(tmp_path, lambda key, x: 0 * x if "velocity" in key else x).snapshots
    last_step = moving[4].weight - moving[3].weight
    assert_close(moving[5].weight - resting[5].weight, 0.5 * last_step)


@pytest.mark.parametrize("part", ["chains", "generator"])
def test_the_chains_and_the_generator_of_a_checkpoint_are_taken_up(part, tmp_path, monkeypatch):
    seen, start = {}, rt.PCD.start
    other = {"chains": torch.eye(6, 4), "generator": torch.Generator().manual_seed(9).get_state()}

    def watched(self, model, batch, chains, generator):
        seen.update(chains=chains.clone(), generator=generator.initial_seed())
        return start(self, model, batch, chains, generator)

    monkeypatch.setattr(rt.PCD, "start", watched)
    resumed_with(tmp_path, lambda key, x: other[part] if key == part else x)
    assert_close(seen[part], {"chains": torch.eye(6, 4), "generator": 9}[part])


def test_a_checkpoint_is_still_refused_to_another_run(tmp_path):
    path = checkpoint("pcd", tmp_path)
    with pytest.raises(ValueError, match="another run"):
        run("sparse", path, 6)


def test_a_record_opens():
    record = load_record("dreaming-capacity", FILES)
    assert record.command == "rbm-tutor reproduce dreaming-capacity --scale tiny"
    assert record.cpu_seconds >= 0 and record.wall_seconds >= 0
    assert record.hardware and record.settings and record.difference
    assert record.folder == FILES / "dreaming-capacity"
    assert record.values("seed").tolist() == [run["seed"] for run in record.runs] != []
