from functools import partial

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_follows, assert_within
from rbm_tutor.sampling.metropolis import sublattices
from rbm_tutor.sampling.wolff import grow_cluster

T_C = rt.theory.CRITICAL_TEMPERATURE
SAMPLERS = {
    "metropolis": rt.metropolis,
    "metropolis-reference": partial(rt.metropolis, backend="reference"),
    "single-site": rt.single_site_metropolis,
    "wolff": rt.wolff,
    "wolff-reference": partial(rt.wolff, backend="reference"),
}
every_sampler = pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)
every_small_lattice = pytest.mark.parametrize(
    ("lattice", "temperature"),
    [
        ((2, 2, 1.0, 0.0), T_C),  # a sweep that never skips is not ergodic here
        ((3, 2, 1.0, 0.3), 3.0),  # two colours are wrong here
        ((3, 2, -0.7, 0.2), 2.0),
        ((6, 1, 1.0, 0.0), 1.5),
        ((5, 1, 1.0, -0.4), 1.5),
        ((2, 3, 0.5, 0.1), 3.0),
    ],
)


@every_small_lattice
def test_each_backend_follows_the_boltzmann_distribution(lattice, temperature, backend):
    options = {"temperature": temperature, "sweeps": 40, "backend": backend, "seed": 1}
    exact = rt.theory.exact_ising(*lattice, temperature=temperature)
    assert_follows(rt.metropolis(rt.Ising(*lattice), 10_000, **options), exact.probabilities)


@every_sampler
@every_small_lattice
def test_states_follow_the_boltzmann_distribution(sampler, lattice, temperature, device):
    model = rt.Ising(*lattice).to(device)
    spins = sampler(model, 10_000, temperature=temperature, sweeps=40, seed=0)
    assert spins.shape == (10_000, *model.shape)
    assert spins.device.type == device.type
    assert_follows(spins, rt.theory.exact_ising(*lattice, temperature=temperature).probabilities)


@pytest.mark.parametrize("name", [name for name in SAMPLERS if name != "single-site"])
@pytest.mark.parametrize("size", [8, 9])
def test_critical_energy_of_larger_lattices(name, size, device):
    model, sampler = rt.Ising(size).to(device), SAMPLERS[name]
    run = rt.record(model, 256, temperature=T_C, samples=200, burn_in=150, sampler=sampler, seed=0)
    assert_within(rt.metrics.energy(run), rt.theory.finite_lattice_energy(size, T_C))


@every_sampler
def test_chains_from_one_start_are_independent(sampler, device):
    model = rt.Ising(3, dim=1).to(device)
    spins = sampler(model, torch.ones(40_000, 3), temperature=4.0, sweeps=1, seed=0)
    first, second = (rt.theory.state_index(s) for s in (spins[0::2], spins[1::2]))
    shares = [torch.bincount(index, minlength=8).double() / 20_000 for index in (first, second)]
    assert_follows(spins.view(-1, 6), torch.outer(*shares).flatten())


@pytest.mark.parametrize("dim", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [2, 3, 4, 5, 7])
def test_sublattices_cover_the_lattice_and_hold_no_neighbours(size, dim):
    masks = torch.stack(sublattices(rt.Ising(size, dim)))
    assert (masks.sum(0) == 1).all()
    for axis in range(1, dim + 1):
        assert not (masks & masks.roll(1, axis)).any()


def test_a_cluster_too_winding_to_finish_is_given_up_whole():
    model = rt.Ising(16)
    down, across = torch.zeros(2, 50, 16, 16, dtype=torch.bool)
    across[:, :, 1:] = True
    down[:, 1::2, -1] = down[:, 2::2, 0] = True  # one snake through all 256 sites
    assert not grow_cluster(model, [down, across], torch.Generator().manual_seed(0)).any()
    rows = grow_cluster(model, [down & False, across], torch.Generator().manual_seed(0))
    assert (rows.sum((1, 2)) == 16).all()


@every_sampler
def test_start_and_the_global_generator_are_left_alone(sampler):
    start, before = torch.ones(30, 4, 4), torch.get_rng_state()
    run = partial(sampler, rt.Ising(4).double(), start, temperature=5.0, sweeps=2)
    assert run(seed=1).dtype == torch.float64
    assert torch.equal(run(seed=1), run(seed=1))
    assert not torch.equal(run(seed=1), run(seed=2))
    assert (start == 1).all()
    assert torch.equal(before, torch.get_rng_state())


def test_record_discards_the_burn_in_and_thins():
    def counting(model, spins, *, temperature, sweeps, seed):
        """Turns over one more spin with every sweep."""
        return torch.where(torch.arange(20) < (spins < 0).sum() + sweeps, -1.0, 1.0)[None]

    model = rt.Ising(20, dim=1)
    options = {"samples": 3, "burn_in": 5, "thin": 2, "sampler": counting, "keep_states": True}
    run = rt.record(model, torch.ones(1, 20), temperature=1.0, **options)
    assert (run.states < 0).sum((1, 2)).tolist() == [7, 9, 11]
    assert run.magnetization[:, 0].tolist() == pytest.approx([0.3, 0.1, -0.1])
    assert run.energy[:, 0].tolist() == pytest.approx([-0.8] * 3)


@every_sampler
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"temperature": 0}, "temperature must be above 0"),
        ({"temperature": float("nan")}, "temperature must be finite"),
        ({"sweeps": -1}, "sweeps must be at least 0"),
        ({"start": torch.zeros(1, 4, 4)}, r"only -1 and \+1"),
        ({"start": torch.ones(4, 4)}, r"start\[None\]"),
        ({"start": torch.ones(1, 5, 5)}, r"should end in \(4, 4\)"),
    ],
)
def test_bad_arguments_are_named(sampler, arguments, message):
    with pytest.raises(ValueError, match=message):
        sampler(rt.Ising(4), **{"start": 2, "temperature": 1.0, "sweeps": 1} | arguments)
