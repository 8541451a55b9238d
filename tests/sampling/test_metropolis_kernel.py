"""The Metropolis kernel against the reference's own `sweep`, spin for spin."""

import importlib
from functools import partial

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from rbm_tutor.kernels.backend import numba_problem

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels import threads
from rbm_tutor.kernels.metropolis import TIE_BREAKS

reference = importlib.import_module("rbm_tutor.sampling.metropolis")


def test_the_oracle_gives_the_published_philox_numbers(philox):
    """The known answers of the Random123 library."""
    assert philox([0] * 4, 0)[0].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    ones = philox([2**32 - 1] * 4, 2**64 - 1)
    assert ones[0].tolist() == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


@pytest.fixture
def replay(kernel_numbers, monkeypatch):
    """The reference, fed with the 16 + 32 bits that the kernel has for each site."""

    def run(model, start, temperature, sweeps, tie_breaks=True):
        chains, n, times = len(start), model.n_spins, iter(range(sweeps))

        def uniform_like(spins, generator):
            numbers = partial(kernel_numbers, 0, chains, n // 64 + 1, next(times))
            high = np.ascontiguousarray(numbers()).view(np.uint16)[:, :n]
            low = numbers(first_block=TIE_BREAKS)[:, :n] * tie_breaks
            return torch.from_numpy((high + low / 2**32) / 2**16).view(spins.shape)

        monkeypatch.setattr(reference, "uniform_like", uniform_like)
        return rt.metropolis(
            model, start, temperature=temperature, sweeps=sweeps, backend="reference"
        )

    return run


def random_start(model, chains):
    return model.random_spins(chains, torch.Generator().manual_seed(1))


@pytest.mark.parametrize(
    ("coupling", "field"), [(1, 0), (0.6, 0.5), (-0.8, -0.3), (0, 1), (1e4, -1e4)]
)
@pytest.mark.parametrize(
    ("size", "dim"),
    [(2, 1), (64, 1), (131, 1), (2, 2), (3, 2), (8, 2), (13, 2), (70, 2), (2, 3), (7, 3), (3, 4)],
)
def test_every_flip_is_the_references(size, dim, coupling, field, replay):
    model = rt.Ising(size, dim, coupling, field).double()
    start = random_start(model, 9)
    spins = rt.metropolis(model, start, temperature=2.1, sweeps=4, backend="compiled", seed=0)
    assert torch.equal(spins, replay(model, start, 2.1, 4))


def test_ties_in_the_first_sixteen_bits_are_settled(replay):
    model = rt.Ising(64, field=0.1).double()
    start = random_start(model, 300)
    spins = rt.metropolis(model, start, temperature=3.0, sweeps=1, backend="compiled", seed=0)
    assert torch.equal(spins, replay(model, start, 3.0, 1))
    assert not torch.equal(spins, replay(model, start, 3.0, 1, tie_breaks=False))


def test_the_share_of_flips_offered_is_the_references(monkeypatch):
    monkeypatch.setattr(reference, "OFFERED", 1.0)
    start = torch.ones(10, 8, 8)
    spins = rt.metropolis(rt.Ising(8, coupling=0), start, temperature=1, sweeps=1, seed=0)
    assert torch.equal(spins, -start)


@pytest.mark.parametrize("lattice", [(2, 2, 1, 0), (9, 2, -0.7, 0.3), (70, 1, 1, 0), (5, 3, 1, -1)])
def test_record_measures_the_states_that_the_chains_pass_through(lattice):
    model = rt.Ising(*lattice).double()
    record = partial(rt.record, model, 5, temperature=3.0, samples=6, thin=3, burn_in=2, seed=0)
    run = record(keep_states=True)
    torch.testing.assert_close(run.magnetization, model.magnetization(run.states))
    torch.testing.assert_close(run.energy, model.energy(run.states) / model.n_spins)
    assert torch.equal(record().energy, run.energy)
    generator = torch.Generator().manual_seed(0)
    advance = partial(rt.metropolis, model, temperature=3.0, backend="compiled", seed=generator)
    assert torch.equal(run.states[-1], advance(advance(5, sweeps=2), sweeps=18))


@pytest.mark.parametrize("n_threads", [2, 3, 7])
def test_threads_groups_and_pieces_change_nothing(n_threads, set_threads, monkeypatch):
    options = {"temperature": 2.3, "samples": 10, "thin": 3, "keep_states": True, "seed": 0}
    set_threads(1)
    expected = rt.record(rt.Ising(11), 101, **options)
    set_threads(n_threads)
    monkeypatch.setattr(threads, "SHORTEST_JOB", 1e-9)
    monkeypatch.setattr(threads, "LONGEST_PIECE", 5e-6)
    run = rt.record(rt.Ising(11), 101, **options)
    assert torch.equal(run.states, expected.states)
    assert torch.equal(run.energy, expected.energy)
