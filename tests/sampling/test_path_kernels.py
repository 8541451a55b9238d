"""Compiled annealing and tempering, against enumeration and against double precision."""

import copy
import itertools
from dataclasses import replace

import pytest
import torch
from scipy import stats

from helpers import random_rbm
from rbm_tutor import units
from rbm_tutor.kernels.backend import CannotServe, numba_problem
from rbm_tutor.sampling.paths import TemperedRBM

if problem := numba_problem():
    pytest.skip(problem, allow_module_level=True)

from rbm_tutor.kernels.paths import walk
from rbm_tutor.kernels.tempering import exchange

CHAINS = 20_000
SMALL = [
    (units.Binary(4), units.Binary(3)),
    (units.Spin(4), units.Spin(3)),
    (units.Categorical(2, 3), units.Spin(3)),
]


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def path_of(model, betas, labels=None):
    base = torch.randn(model.n_visible, generator=seeded(5)) / 2
    return TemperedRBM(model.requires_grad_(False), torch.as_tensor(betas), base, labels)


def enumerated(path):
    """Every v, and its unnormalised log p on each rung, ``(rungs, states)``."""
    model = path.model
    v, h = (
        torch.stack([torch.cat(row) for row in itertools.product(x.letters(), repeat=x.n)]).float()
        for x in (model.visible, model.hidden)
    )
    joint = v @ model.weight.T @ h.T + (v @ model.visible_bias)[:, None] + h @ model.hidden_bias
    beta = path.betas[:, None].double()
    return v, (beta[..., None] * joint).logsumexp(2) + (1 - beta) * (v @ path.base)


def assert_follow(states, v, log_p):
    counts = (states[:, None] == v).all(2).sum(0)
    assert stats.chisquare(counts, len(states) * log_p.softmax(0)).pvalue > 1e-4


@pytest.mark.parametrize("rungs", [range(2), range(2, 0, -1), range(2, 4)])
@pytest.mark.parametrize("hidden", [units.Binary(131), units.Spin(64)], ids=repr)
@pytest.mark.parametrize(
    "visible", [units.Binary(197), units.Spin(70), units.Categorical(66, 3)], ids=repr
)
def test_a_weight_is_what_double_precision_gives(visible, hidden, rungs, random_machine):
    path = path_of(random_machine(visible, hidden, 0.5), [0, 0.3, 0.9999, 1])
    exact = TemperedRBM(copy.deepcopy(path.model).double(), path.betas.double(), path.base.double())
    v = path.model.random_visible(50, seeded())
    _, log_w = walk(path, v, rungs, seeded())
    expected = exact.gain(v.double(), exact.read(v), *rungs)
    torch.testing.assert_close(log_w, expected, rtol=0, atol=1e-6 * expected.abs().max() + 5e-6)


def test_each_chain_walks_with_its_own_label():
    labels = torch.arange(30) % 3
    path = path_of(random_rbm(70, 66, n_labels=3), [0.2, 0.7], labels)
    v = path.model.random_visible(30, seeded())
    expected = path.gain(v, path.read(v), 0, 1).double()
    torch.testing.assert_close(walk(path, v, range(2), seeded())[1], expected, rtol=1e-5, atol=0)


@pytest.mark.parametrize("rungs", [range(6), range(5, -1, -1)])
@pytest.mark.parametrize("layers", SMALL, ids=repr)
def test_the_mean_weight_is_the_ratio_of_partition_functions(layers, rungs, random_machine):
    path = path_of(random_machine(*layers, 0.5), torch.linspace(0, 1, 6))
    v, log_p = enumerated(path)
    start = v[log_p[rungs[0]].softmax(0).multinomial(CHAINS, True, generator=seeded(1))]
    _, log_w = walk(path, start, rungs, seeded())
    w = (log_w + log_p[rungs[0]].logsumexp(0) - log_p[rungs[-1]].logsumexp(0)).exp()
    assert abs(w.mean() - 1) < 4.5 * w.std() / CHAINS**0.5


@pytest.mark.parametrize("layers", SMALL, ids=repr)
def test_every_rung_and_every_swap_rate_follows_enumeration(layers, random_machine):
    path, steps = path_of(random_machine(*layers, 0.4), [0, 0.3, 0.6, 1]), 7
    v, log_p = enumerated(path)
    p = log_p.softmax(1)
    start = v[p.multinomial(CHAINS, True, generator=seeded(1))]
    replicas, rates, _ = exchange(path, start, steps, seeded())
    for rung in range(4):
        assert_follow(replicas[rung], v, log_p[rung])
    for rung, gain in enumerate(log_p.diff(dim=0)):
        expected = p[rung] @ (gain[:, None] - gain).exp().clamp(max=1) @ p[rung + 1]
        assert abs(rates[rung] - expected) < 4.5 * (expected * (1 - expected) / CHAINS) ** 0.5


def test_a_replica_that_always_swaps_goes_down_a_rung_a_step():
    path = path_of(random_rbm(scale=0), torch.linspace(0, 1, 140))
    _, rates, was_hottest = exchange(
        replace(path, base=torch.zeros(5)), torch.zeros(140, 2, 5), 5, seeded()
    )
    assert (rates == 1).all()
    assert was_hottest[:, 1].nonzero().flatten().tolist() == [0, 1, 3, 5]


def test_threads_groups_and_pieces_change_nothing(cut_up):
    path = path_of(random_rbm(200, 140, scale=0.1), torch.linspace(0.8, 1, 5))
    v = path.model.random_visible(100, seeded(1))

    def both():
        return walk(path, v, range(5), seeded()), exchange(path, v.view(5, 20, -1), 9, seeded())

    expected = both()
    cut_up()
    torch.testing.assert_close(both(), expected, rtol=0, atol=0)


def test_what_the_kernels_do_not_know_is_left_to_torch():
    class Mine(TemperedRBM):
        pass

    path, v = path_of(random_rbm(), [0.0, 1.0]), torch.eye(5)
    for other, start, reason in [
        (Mine(path.model, path.betas, path.base), v, "no kernel for a Mine"),
        (replace(path, betas=-path.betas), v, "at least 0"),
        (path, v / 2, "grey"),
    ]:
        with pytest.raises(CannotServe, match=reason):
            walk(other, start, range(2), seeded())
