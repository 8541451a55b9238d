import dataclasses
import re

import numpy as np
import pytest
import torch
from PIL import Image

import rbm_tutor as rt
from appendix import appendix
from ledger import equilibrium_claims as claims
from ledger.verdicts import verdict
from rbm_tutor.cli import main
from rbm_tutor.experiments import load_record, reproduce
from rbm_tutor.experiments.catalogue import EXPERIMENTS
from rbm_tutor.experiments.equilibrium import ageing

TINY = {"scale": "tiny", "progress": False}


@pytest.fixture
def photographs():
    return np.random.default_rng(0).integers(256, size=(24, 22, 18, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("name", "units", "levels"),
    [("memory-celeba", 128**2, 2), ("memory-celeba-colour", 3 * 64**2, None)],
)
def test_faces_come_from_the_readers_folder(name, units, levels, photographs, tmp_path):
    (tmp_path / "faces").mkdir()
    for i, pixels in enumerate(photographs):
        Image.fromarray(pixels).save(tmp_path / "faces" / f"{i:06}.jpg")
    record = reproduce(name, tmp_path, data=tmp_path / "faces", **TINY)
    samples = record.load("samples_from_noise")
    assert samples.shape == (4, 8, units)
    assert len(np.unique(samples)) == levels if levels else len(np.unique(samples)) > 2
    assert f"`{name}`, tiny scale" in appendix(tmp_path)


def test_toys_come_from_the_readers_array(photographs, tmp_path, capsys):
    np.save(tmp_path / "toys.npy", photographs[..., 0])
    words = ["reproduce", "memory-norb", "--scale", "tiny", "--quiet", "--output", str(tmp_path)]
    assert main(words) == 1 and "--data" in capsys.readouterr().err
    assert main([*words, "--data", "nowhere"]) == 1 and "nowhere is not" in capsys.readouterr().err
    assert main([*words, "--data", str(tmp_path / "toys.npy")]) == 0
    assert load_record("memory-norb", tmp_path).load("samples_from_noise").shape == (4, 8, 96**2)
    with pytest.raises(ValueError, match="its own data set"):
        reproduce("memory-mnist", tmp_path, data=tmp_path / "toys.npy", **TINY)


def test_each_age_goes_on_from_the_last_and_equals_one_long_training(tmp_path, monkeypatch):
    real, machines = EXPERIMENTS["memory-fashion"], []
    monkeypatch.setattr(ageing, "measure", lambda job, model, *_: machines.append(model) or {})
    for ages in ([1, 3], []):
        scales = {"tiny": real.scales["tiny"] | {"ages": ages}}
        monkeypatch.setitem(EXPERIMENTS, real.name, dataclasses.replace(real, scales=scales))
        reproduce(real.name, tmp_path / str(len(ages)), **TINY)
    assert len(machines) == 4 and isinstance(machines[0], rt.BernoulliRBM)
    assert torch.equal(machines[2].weight, machines[3].weight)
    assert not torch.equal(machines[1].weight, machines[2].weight)


def test_every_figure_of_the_supplement_has_a_row():
    figures = {int(re.search(r"\d+", claim.source)[0]) for claim in claims.CLAIMS}
    assert figures == set(range(1, 28))
    assert {claim.experiment for claim in claims.CLAIMS} <= EXPERIMENTS.keys()


def test_a_wrong_k_overturns_the_verdict_on_the_peak():
    record = load_record("memory-mnist")
    runs = [run | {"k": 30 * run["k"]} for run in record.runs]
    assert verdict(list(claims.mnist_peaks(record))) != "not reproduced"
    wrong = dataclasses.replace(record, runs=runs)
    assert verdict(list(claims.mnist_peaks(wrong))) == "not reproduced"
