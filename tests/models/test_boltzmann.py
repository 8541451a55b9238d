"""The pairwise machine, and tempering of all the models of spins."""

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, assert_same_model, assert_within, bits
from rbm_tutor import metrics


def glass(n, scale=1.0, field=0.3):
    generator = torch.Generator().manual_seed(1)
    upper = (scale * torch.randn(n, n, generator=generator) / n**0.5).triu(1)
    return upper + upper.T, field * torch.randn(n, generator=generator)


def minus_energy(couplings, field):
    s = 2 * bits(len(field)) - 1
    return torch.einsum("ni,ij,nj->n", s, couplings.double(), s) / 2 + s @ field.double()


def test_every_sampler_follows_the_boltzmann_distribution(backend):
    model, log_w = rt.BoltzmannMachine.from_couplings(*glass(5)), minus_energy(*glass(5))
    assert_follows(rt.sample(model, 8000, steps=20, backend=backend, seed=0), log_w.softmax(0))
    assert_follows(rt.sample_exact(model, 8000, seed=0), log_w.softmax(0))
    warm = rt.glauber(model, 8000, temperature=2, sweeps=20, backend=backend, seed=0)
    assert_follows(warm, (log_w / 2).softmax(0))
    run = rt.record(model, 64, temperature=2, burn_in=20, samples=300, seed=0)
    assert_within(metrics.energy(run), float((log_w / 2).softmax(0) @ -log_w) / 5)


def test_clamped_spins_stay_and_the_others_follow_their_conditional():
    model, log_w = rt.BoltzmannMachine.from_couplings(*glass(5)), minus_energy(*glass(5))
    v = rt.sample(model, torch.ones(8000, 5), steps=20, clamp=torch.arange(5) < 2, seed=0)
    assert (v[:, :2] == 1).all()
    assert_follows(v[:, 2:], log_w[-8:].softmax(0))


def test_the_likelihoods():
    model, log_w = rt.BoltzmannMachine.from_couplings(*glass(6)), minus_energy(*glass(6))
    s, log_p = 2 * bits(6) - 1, log_w.log_softmax(0)
    assert metrics.log_likelihood(model, s[:9]).value == pytest.approx(float(log_p[:9].mean()))
    for method in ("ais", "reverse-ais"):
        options = {"base": s, "n_temperatures": 100, "check": False, "seed": 0}
        estimate = metrics.log_partition(model, method=method, **options)
        assert_within(estimate, float(log_w.logsumexp(0)))
    pseudo = sum(log_p.view([2] * 6).log_softmax(i) for i in range(6)).mean()
    assert metrics.pseudo_likelihood(model, s) == pytest.approx(float(pseudo), abs=1e-5)


def test_planted_couplings_are_recovered_and_saved(tmp_path):
    couplings, field = glass(10)
    p = minus_energy(couplings, field).softmax(0)
    x = 2 * bits(10)[p.multinomial(40_000, True, generator=torch.Generator().manual_seed(0))] - 1
    model = rt.BoltzmannMachine(10)
    options = {"batch_size": 500, "seed": 0, "progress": False}
    rt.train(model, x, rt.PCD(2), updates=800, lr=lambda t: 0.1 * (1 - t / 801), **options)
    assert (model.couplings - couplings).abs().max() < 0.05 < couplings.abs().median()
    assert (model.field - field).abs().max() < 0.05
    assert torch.equal(model.couplings, model.couplings.T) and not model.couplings.diag().any()
    rt.save(model, tmp_path / "m")
    assert_same_model(rt.load(tmp_path / "m"), model)


@pytest.mark.filterwarnings("error")
def test_tempering_a_glass_of_16_spins_at_a_temperature_where_glauber_is_stuck():
    model = rt.BoltzmannMachine.from_couplings(*glass(16, 1.5, 0.1))
    p = (minus_energy(*glass(16, 1.5, 0.1)) / 0.3).softmax(0)
    betas = torch.linspace(0.2, 1 / 0.3, 8)
    assert_follows(rt.parallel_tempering(model, 1000, steps=300, betas=betas, seed=0).v, p)
    with pytest.raises(AssertionError):
        assert_follows(rt.glauber(model, 1000, temperature=0.3, sweeps=8 * 300, seed=0), p)


@pytest.mark.parametrize(
    "model", [rt.Ising(3, field=0.05), rt.Hopfield(2 * bits(9)[[7, 300]] - 1)], ids=repr
)
def test_tempering_serves_lattices_and_memories(model):
    states = (2 * bits(9) - 1).view(-1, *model.shape)
    run = rt.parallel_tempering(model, 3000, steps=150, betas=[0, 0.25, 0.5, 0.9], seed=0)
    assert run.v.shape[1:] == model.shape
    assert_follows(run.v.flatten(1), (-0.9 * model.energy(states).double()).softmax(0))


@pytest.mark.parametrize(
    ("couplings", "field", "message"),
    [
        ([[0, 1], [0, 0]], None, "symmetric"),
        ([[1, 1], [1, 0]], None, "zero diagonal"),
        ([0, 1], None, "square"),
        ([[0, 1], [1, 0]], [1, 2, 3], "2 finite numbers"),
    ],
)
def test_bad_couplings_are_refused(couplings, field, message):
    with pytest.raises(ValueError, match=message):
        rt.BoltzmannMachine.from_couplings(couplings, field)
