import math

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, assert_same_model, bits, fit_p_value


def network(p=3, n=7, t=0.0):
    return rt.Hopfield(rt.data.random_patterns(p, n, seed=0), dreaming_time=t)


def boltzmann(model, temperature):
    s = 2 * bits(model.n_spins) - 1
    return ((s @ model.couplings.cpu().double() * s).sum(1) / (2 * temperature)).softmax(0)


@pytest.mark.parametrize("t", [0, 0.3, 50])
@pytest.mark.parametrize("p", [1, 5, 20])
def test_couplings_equal_the_dreaming_kernel(p, t):
    model = network(p, 12, t)
    xi = model.patterns.double().numpy()
    expected = xi.T @ np.linalg.inv(np.eye(p) + t * xi @ xi.T / 12) @ xi * (1 + t) / 12
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(model.couplings, expected, atol=1e-6)


@pytest.mark.parametrize("t", [1e9, 1e300, math.inf])
def test_endless_dreaming_gives_the_projector_even_with_repeated_patterns(t):
    xi = rt.data.random_patterns(4, 12, seed=0)[[0, 1, 2, 3, 0, 0]]
    expected = (torch.linalg.pinv(xi.double()) @ xi.double()).fill_diagonal_(0)
    torch.testing.assert_close(rt.Hopfield(xi, dreaming_time=t).couplings, expected.float())


def test_hebbian_energy_is_the_sum_of_squared_overlaps():
    model, s = network(), 2 * bits(7).float() - 1
    torch.testing.assert_close(model.energy(s), 3 / 2 - 7 / 2 * model.overlaps(s).square().sum(1))
    assert model.overlaps(model.patterns).diagonal().tolist() == [1, 1, 1]


def test_couplings_follow_a_new_dreaming_time_and_not_the_callers_tensor():
    xi = rt.data.random_patterns(3, 7, seed=0)
    model = rt.Hopfield(xi)
    model.dreaming_time = 2
    xi[0] = 1
    assert torch.equal(model.couplings, network(t=2).couplings)


@pytest.mark.parametrize("t", [0, 2, math.inf])
def test_a_network_survives_saving(t, tmp_path):
    rt.save(network(t=t), tmp_path / "network.safetensors")
    assert_same_model(rt.load(tmp_path / "network.safetensors"), network(t=t))


@pytest.mark.parametrize("t", [0, 4])
def test_glauber_follows_the_boltzmann_distribution(t, device, backend):
    model = network(t=t).to(device)
    s = rt.glauber(model, 40_000, temperature=0.8, sweeps=25, backend=backend, seed=0)
    assert_follows(s, boltzmann(model, 0.8))
    assert fit_p_value(s, boltzmann(model, 0.9)) < 1e-10


def test_at_zero_temperature_the_energy_falls_until_no_flip_lowers_it():
    model, generator = network(12, 40), torch.Generator().manual_seed(0)
    s = rt.glauber(model, 200, temperature=0, sweeps=0, seed=generator)
    for _ in range(25):
        before, s = s, rt.glauber(model, s, temperature=0, sweeps=1, seed=generator)
        assert (model.energy(s) <= model.energy(before) + 1e-5).all()
    assert (s * (s @ model.couplings) > -1e-5).all()


def test_a_spin_without_a_field_stays(backend):
    model = rt.Hopfield([[1, 1], [1, -1]])  # the two patterns' couplings cancel
    s = 2 * bits(2).float() - 1
    assert torch.equal(rt.glauber(model, s, temperature=0, sweeps=3, backend=backend, seed=0), s)


@pytest.mark.parametrize("chains", [1, 5])
def test_a_damaged_cue_is_repaired_and_left_alone(chains):
    model = network(5, 200)
    cues = rt.data.noisy_copies(model.patterns[:chains], noise=0.2, seed=1).x
    kept, state = cues.clone(), torch.get_rng_state()
    s = rt.glauber(model, cues, temperature=0, sweeps=10, seed=0)
    assert torch.equal(s, model.patterns[:chains])
    assert torch.equal(cues, kept)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rt.Hopfield(torch.eye(3)), r"2 \* patterns - 1"),
        (lambda: rt.Hopfield(torch.eye(3) > 0), r"2 \* patterns - 1"),
        (lambda: rt.Hopfield(torch.ones(3)), r"patterns\[None\]"),
        (lambda: network(t=-1), "dreaming_time must be at least 0"),
        (lambda: network(t=math.nan), "dreaming_time must be finite"),
        (lambda: network().energy(torch.ones(2, 6)), "7 spins"),
        (lambda: rt.glauber(network(), torch.eye(7), temperature=0, sweeps=1), r"2 \* start - 1"),
        (lambda: rt.glauber(network(), torch.ones(7), temperature=0, sweeps=1), r"start\[None\]"),
        (lambda: rt.glauber(network(), 1, temperature=-1, sweeps=1), "temperature"),
        (lambda: rt.glauber(rt.Ising(3), 1, temperature=1, sweeps=1), "Hopfield network"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("dreaming_time", [0, 3])
def test_both_backends_follow_the_same_path_at_zero_temperature(dreaming_time, backend):
    network = rt.Hopfield(
        rt.data.random_patterns(12, 61, seed=0), dreaming_time=dreaming_time
    ).double()
    options = {"temperature": 0, "sweeps": 5, "seed": 1}
    expected = rt.glauber(network, 50, backend="reference", **options)
    assert torch.equal(rt.glauber(network, 50, backend=backend, **options), expected)
