"""The Glauber kernel against enumeration, and against the heat bath's definition, spin for spin."""

import math
import tracemalloc
from functools import partial

import numpy as np
import pytest
import torch
from scipy.special import expit, logit

import rbm_tutor as rt
from helpers import assert_follows, bits, fit_p_value
from rbm_tutor.kernels.backend import numba_problem

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

import numba

from rbm_tutor.kernels import glauber, lanes, threads

compiled = partial(rt.glauber, backend="compiled", seed=0)


def glass(n):
    """Gaussian couplings and fields."""
    generator = torch.Generator().manual_seed(n)
    upper = torch.randn(n, n, generator=generator).triu(1) / math.sqrt(n)
    return rt.BoltzmannMachine.from_couplings(
        upper + upper.T, torch.randn(n, generator=generator) / 2
    )


def random_start(chains, n):
    return 2.0 * torch.randint(2, (chains, n), generator=torch.Generator().manual_seed(1)) - 1


@pytest.mark.parametrize("n", [1, 2, 7])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_states_follow_the_boltzmann_distribution(n, dtype):
    model, s = glass(n).to(dtype), 2 * bits(n) - 1
    j, h = model.couplings.detach().double(), model.field.detach().double()
    energy = -(s @ j * s).sum(1) / 2 - s @ h
    spins = compiled(model, 30_000, temperature=0.8, sweeps=70)
    assert spins.dtype == dtype
    assert_follows(spins, (-energy / 0.8).softmax(0))
    assert fit_p_value(spins, (-energy / 1.1).softmax(0)) < 1e-6


def test_each_chain_may_have_its_own_temperature_and_clamps():
    model, s, generator = glass(5).double(), 2 * bits(5) - 1, torch.Generator().manual_seed(0)
    energy = (-(s @ model.couplings * s).sum(1) / 2 - s @ model.field).detach()
    beta = torch.tensor([0, 0.4, 1.2]).repeat(10_000)[:, None]
    clamp = (beta > 1) & (torch.arange(5) == 0)
    spins = glauber.glauber_sweeps(model, s[-1].expand(30_000, 5), beta, 30, generator, clamp)
    assert_follows(spins[0::3], (0 * energy).softmax(0))
    assert_follows(spins[1::3], (-0.4 * energy).softmax(0))
    assert (spins[2::3, 0] == 1).all()
    assert_follows(spins[2::3, 1:], (-1.2 * energy[16:]).softmax(0))


@pytest.mark.parametrize("shape", [(4,), (20_000, 4)])
def test_sample_holds_clamped_spins_and_draws_the_others_given_them(shape):
    model, s = glass(4), (2 * bits(4) - 1).float()[8:]
    clamp, start = (torch.arange(4) == 0).expand(shape), torch.ones(20_000, 4)
    spins = rt.sample(model, start, steps=20, clamp=clamp, backend="compiled", seed=0)
    assert (spins[:, 0] == 1).all()
    energy = (-(s @ model.couplings * s).sum(1) / 2 - s @ model.field).detach()
    assert_follows(spins[:, 1:], (-energy).softmax(0))


def test_the_noise_is_logistic_to_the_ends_of_the_tails():
    @numba.njit
    def convert(random, noise):
        for i in range(0, len(random), lanes.WIDTH):
            lanes.store(noise, (i,), glauber.logistic(lanes.load(random, (i,))))

    ends = np.geomspace(1, 2**31, 2**12).astype(np.uint32) - 1
    random = np.concatenate([ends, ~ends, np.arange(2**16, dtype=np.uint32) * 65_537])
    noise = np.empty(len(random), np.float32)
    convert(random, noise)
    np.testing.assert_allclose(noise, logit((random // 2 + 0.5) / 2**31), 2e-7, 1e-6)


@pytest.mark.parametrize(("n", "chains", "sweeps"), [(5, 150, 3), (64, 64, 4), (131, 13, 70)])
def test_every_flip_is_the_heat_baths(n, chains, sweeps, kernel_numbers):
    model, start = glass(n).double(), random_start(chains, n)
    j, h, s = model.couplings.detach().numpy(), model.field.detach().numpy(), start.numpy().copy()
    generator = torch.Generator().manual_seed(0)
    torch.randint(2**63 - 1, (), generator=generator)  # the key
    for time in range(sweeps):
        u = (kernel_numbers(0, chains // 64 + 1, n, time).reshape(-1, n, 64) + 0.5) / 2**32
        for i in torch.randperm(n, generator=generator).tolist():
            p_up = expit(2 * (s @ j[i] + h[i]) / 1.3)
            s[:, i] = np.where(u[:, i].ravel()[:chains] < p_up, 1, -1)
    assert np.array_equal(compiled(model, start, temperature=1.3, sweeps=sweeps), s)


@pytest.mark.parametrize("sweeps", [1, 2, 10**9])
@pytest.mark.parametrize(
    "model",
    [
        glass(150),
        rt.Hopfield(rt.data.random_patterns(20, 101, seed=0)),  # with fields that are exactly zero
        rt.Hopfield(rt.data.random_patterns(20, 101, seed=0)).double(),
        rt.Hopfield(rt.data.random_patterns(30, 64, seed=0), dreaming_time=3),
    ],
    ids=["glass", "hebb", "hebb-double", "dreaming"],
)
def test_at_zero_temperature_both_paths_take_the_same_steps(model, sweeps):
    run = partial(rt.glauber, model, 100, temperature=0, sweeps=sweeps, seed=1)
    assert torch.equal(run(backend="compiled"), run(backend="reference"))


@pytest.mark.parametrize("temperature", [0, 0.9])
@pytest.mark.parametrize("n_threads", [2, 7])
def test_threads_groups_and_pieces_change_nothing(temperature, n_threads, set_threads, monkeypatch):
    run = partial(compiled, glass(70), 500, temperature=temperature, sweeps=140)
    set_threads(1)
    expected = run()
    set_threads(n_threads)
    monkeypatch.setattr(threads, "SHORTEST_JOB", 1e-9)
    monkeypatch.setattr(threads, "LONGEST_PIECE", 2e-5)
    assert torch.equal(run(), expected)


def test_memory_does_not_grow_with_sweeps(set_threads):
    def peak(sweeps):
        tracemalloc.start()
        compiled(model, 100, temperature=1, sweeps=sweeps)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    set_threads(1)
    model = glass(100)
    peak(1)
    assert peak(2000) < 1.1 * peak(200)
