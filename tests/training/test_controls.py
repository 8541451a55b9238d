"""Weights, chains, schedules, stopping, Adam, and going on in memory."""

import copy
import math
import pickle

import pytest
import torch

import rbm_tutor as rt
from helpers import assert_same_model, bits, exact_p, random_rbm

QUIET = {"batch_size": 8, "lr": 0.1, "seed": 0, "progress": False}


class Noted(rt.BernoulliRBM):
    def gradient(self, data, chains, labels=None, *, centered=False):
        self.seen.append((data, chains, super().gradient(data, chains, centered=centered)))
        return self.seen[-1][-1]


def noted(scheme=rt.CD(1), **options):  # noqa: B008 (schemes are immutable)
    model = Noted(3, 2, seed=0)
    model.seen = []
    rt.train(model, bits(3), scheme, **QUIET | options)
    return model, *zip(*model.seen, strict=True)


def test_examples_are_drawn_by_their_weights_and_so_are_the_first_biases():
    weights = torch.tensor([4.0, 0, 2, 0, 0, 1, 0, 1]) * 1e-9
    model, batches, _, _ = noted(weights=weights, updates=20, batch_size=500, lr=0)
    shares = rt.theory.state_index(torch.cat(batches)).bincount(minlength=8) / 10_000
    assert shares.tolist() == pytest.approx([0.5, 0, 0.25, 0, 0, 0.125, 0, 0.125], abs=0.02)
    assert not shares[weights == 0].any()
    assert model.visible_bias.sigmoid().tolist() == pytest.approx([0.3, 0.4, 0.3])


def test_weights_act_within_each_label():
    x, y = bits(2).repeat(2, 1), torch.arange(8) // 4
    model = rt.ConditionalRBM(2, 4, 2, seed=0)
    weights = [90, 10, 0, 0, 0, 0, 1, 3]
    options = QUIET | {"batch_size": 100, "chains": 37, "lr": 0.03, "adam": True}
    rt.train(model, x, rt.PCD(2), labels=y, weights=weights, updates=500, **options)
    assert exact_p(model, 0).tolist() == pytest.approx([0.9, 0.1, 0, 0], abs=0.08)
    assert exact_p(model, 1).tolist() == pytest.approx([0, 0, 0.25, 0.75], abs=0.08)


@pytest.mark.parametrize("scheme", [rt.CD(1), rt.PCD(1), rt.Rdm(1)], ids=repr)
@pytest.mark.parametrize("chains", [3, 21])
def test_the_chains_may_be_more_or_fewer_than_the_batch(scheme, chains):
    _, batches, states, _ = noted(scheme, updates=3, chains=chains)
    assert {(len(a), len(b)) for a, b in zip(batches, states, strict=True)} == {(8, chains)}


@pytest.mark.parametrize("chains", [5, 13])
def test_each_chain_meets_an_example_of_its_own_label(chains):
    class Still(rt.ConditionalRBM):
        def sample_hidden(self, v, generator, labels=None):
            return v

        def sample_visible(self, h, generator):
            return h

        def gradient(self, data, chains, labels=None, *, centered=False):
            seen.extend(torch.equal(x.argmax(1), labels) for x in (data, chains))
            return super().gradient(data, chains, labels)

    seen, y = [], torch.arange(3)
    rt.train(Still(3, 3, 3), torch.eye(3), rt.PCD(1), labels=y, updates=4, chains=chains, **QUIET)
    assert seen == [True] * 8


@pytest.mark.parametrize("adam", [False, True])
def test_steps_with_a_schedule_equal_torchs(adam):
    options = {"lr": lambda t: 0.1 / t, "weight_decay": 0.3, "adam": adam, "match_biases": False}
    model, _, _, gradients = noted(updates=7, **options)
    peer = rt.BernoulliRBM(3, 2, seed=0)
    biases = [peer.visible_bias, peer.hidden_bias]
    groups = [{"params": [peer.weight], "weight_decay": 0.3}, {"params": biases}]
    optimizer = (torch.optim.Adam if adam else torch.optim.SGD)(groups, lr=0.1, maximize=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: 1 / (done + 1))
    for gradient in gradients:
        for name, parameter in peer.named_parameters():
            parameter.grad = gradient[name]
        optimizer.step()
        schedule.step()
    torch.testing.assert_close(model.state_dict(), peer.state_dict())


def test_a_stopping_rule_ends_the_run_and_a_checkpoint_remembers(tmp_path):
    stopped, short = random_rbm(), random_rbm()
    options = QUIET | {"measure_every": 10, "snapshots": True, "checkpoint": tmp_path / "run"}
    for _ in range(2):
        history = rt.train(
            stopped, bits(5), rt.PCD(1), updates=99, stop=lambda h: len(h.ages) > 3, **options
        )
        assert (history.ages, history.stopped, max(history.snapshots)) == (
            [1, 10, 20, 30],
            True,
            30,
        )
    rt.train(short, bits(5), rt.PCD(1), updates=30, **QUIET)
    assert_same_model(stopped, short)
    assert rt.train(stopped, bits(5), rt.PCD(1), updates=99, **options).ages[-1] == 99


@pytest.mark.parametrize("options", [{}, {"momentum": 0.7}, {"adam": True, "chains": 5}], ids=repr)
@pytest.mark.parametrize("by", ["resume", "checkpoint"])
def test_a_run_that_is_continued_equals_the_unbroken_one(options, by, backend, tmp_path):
    def run(model, updates, **more):
        settings = QUIET | {"lr": lambda t: 1 / (9 + t), "measure_every": 5, "backend": backend}
        return rt.train(model, bits(5), rt.PCD(2), updates=updates, **settings, **options, **more)

    whole, parts, file = random_rbm(), random_rbm(), {"checkpoint": tmp_path / "run"}
    expected, first = run(whole, 30), run(parts, 10, **(file if by == "checkpoint" else {}))
    first = pickle.loads(pickle.dumps(first))
    for model in (copy.deepcopy(parts), parts)[by == "checkpoint" :]:  # `first` is left as it was
        assert run(model, 30, **(file if by == "checkpoint" else {"resume": first})) == expected
        assert_same_model(model, whole)


def test_a_monitor_may_come_and_go_between_the_parts_of_a_run(tmp_path):
    model, options = random_rbm(), QUIET | {"checkpoint": tmp_path / "run"}
    for updates, monitor in [(1, None), (2, lambda m: {"one": 1}), (3, None)]:
        history = rt.train(model, bits(5), rt.CD(1), updates=updates, monitor=monitor, **options)
    assert history["one"] == pytest.approx([math.nan, 1, math.nan], nan_ok=True)


@pytest.mark.parametrize("frozen", [["visible_bias"], ["hidden_bias"], ["weight"]])
def test_the_centred_step_is_the_chain_rule_in_the_parameters_that_are_free(frozen):
    model, data, chains = random_rbm().double(), bits(5)[3:9], bits(5)[20:]
    for name in frozen:
        getattr(model, name).requires_grad_(False)
    plain, centred = (model.gradient(data, chains, centered=c) for c in (False, True))
    moved = copy.deepcopy(model)
    for name, parameter in moved.named_parameters():
        parameter.data += 1e-6 * centred[name] * (name not in frozen)
    gain = [m.free_energy(chains).mean() - m.free_energy(data).mean() for m in (model, moved)]
    # Ascent in the centred parameters gains the squared length of their gradient.
    squares = {"weight": centred, "visible_bias": plain, "hidden_bias": plain}
    expected = sum(g[name].square().sum() for name, g in squares.items() if name not in frozen)
    assert float((gain[1] - gain[0]).detach()) / 1e-6 == pytest.approx(float(expected), rel=1e-4)


def test_persistent_chains_that_are_stuck_in_clusters_are_reported(recwarn):
    generator = torch.Generator().manual_seed(0)
    centres = torch.rand(2, 100, generator=generator) < 0.5
    options = QUIET | {"updates": 400, "batch_size": 100}
    for noise, stuck in [(0.5, False), (0.05, True)]:
        x = centres.repeat(200, 1) ^ (torch.rand(400, 100, generator=generator) < noise)
        rt.train(rt.BernoulliRBM(100, 4, seed=0), x, rt.PCD(1), **options)
        assert any("not left their valleys" in str(w.message) for w in recwarn) == stuck


def test_a_scalers_rounding_is_taken_for_the_bound():
    x = bits(3).float() * 1.0000001
    assert x.max() > 1 and torch.equal(rt.sample(random_rbm(3), x, steps=0), bits(3).float())
