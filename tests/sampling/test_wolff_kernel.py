"""The Wolff kernel against enumeration, the reference, and what is known of the clusters."""

import math
from functools import partial

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, fit_p_value
from rbm_tutor.kernels.backend import numba_problem

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels import threads

compiled = partial(rt.wolff, backend="compiled", seed=0)


def assert_same_mean(a, b):
    stderr = math.sqrt(a.var() / len(a) + b.var() / len(b))
    assert abs(a.mean() - b.mean()) < 4.5 * stderr


@pytest.mark.parametrize(
    ("coupling", "field"), [(1, 0), (0.6, 0.4), (-0.9, 0), (-0.7, -0.5), (0, 1)]
)
@pytest.mark.parametrize(("size", "dim"), [(2, 1), (5, 1), (8, 1), (2, 2), (3, 2), (2, 3)])
def test_states_follow_the_boltzmann_distribution(size, dim, coupling, field):
    lattice = size, dim, coupling, field
    spins = compiled(rt.Ising(*lattice), 10_000, temperature=1.5 * dim, sweeps=100)
    exact = partial(rt.theory.exact_ising, *lattice)
    assert_follows(spins, exact(temperature=1.5 * dim).probabilities)
    assert fit_p_value(spins, exact(temperature=2.2 * dim).probabilities) < 1e-6


@pytest.mark.parametrize(
    ("lattice", "temperature"),
    [((12, 2, 1, 0.02), 2.2), ((11, 2, -1, 0.3), 2.0), ((5, 3, 1, 0), 4.2), ((3, 5, -1, 0), 6.0)],
)
def test_one_move_flips_as_many_spins_as_the_references(lattice, temperature):
    """These clusters use many words of coins."""
    model = rt.Ising(*lattice)
    start = rt.metropolis(model, 1, temperature=temperature, sweeps=200, seed=0)
    move = partial(rt.wolff, model, start.expand(4000, *model.shape), temperature=temperature)
    ends = [move(sweeps=1, backend=backend, seed=1) for backend in ("compiled", "reference")]
    assert_same_mean(*((end != start).sum(model.axes).double() for end in ends))
    assert_same_mean(*map(model.energy, ends))


def test_the_first_site_is_uniform():
    spins = compiled(rt.Ising(6, dim=1, coupling=0), torch.ones(30_000, 6), temperature=1, sweeps=1)
    assert ((spins < 0).sum(1) == 1).all()
    assert ((spins < 0).sum(0) - 5000).abs().max() < 4.5 * math.sqrt(5000 * 5 / 6)


@pytest.mark.parametrize("temperature", [0.01, 1e-320])
def test_a_cold_lattice_turns_over_whole(temperature):
    start = torch.ones(3, 40, 40, dtype=torch.float16).mT
    spins = compiled(rt.Ising(40).half(), start, temperature=temperature, sweeps=3)
    torch.testing.assert_close(spins, -start, rtol=0, atol=0)


@pytest.mark.parametrize("n_threads", [2, 7])
def test_threads_groups_and_pieces_change_nothing(n_threads, set_threads, monkeypatch):
    run = partial(compiled, rt.Ising(11, field=0.05), 101, temperature=2.3, sweeps=30)
    set_threads(1)
    expected = run()
    set_threads(n_threads)
    monkeypatch.setattr(threads, "SHORTEST_JOB", 1e-9)
    monkeypatch.setattr(threads, "LONGEST_PIECE", 5e-6)
    assert torch.equal(run(), expected)
