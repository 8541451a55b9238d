import copy
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import assert_same_model, bits, exact_log_p, exact_p, random_rbm

QUIET = {"batch_size": 8, "lr": 0.1, "seed": 0, "progress": False}


def planted_data(model, n, label=None):
    generator = torch.Generator().manual_seed(1)
    return bits(model.n_visible)[exact_p(model, label).multinomial(n, True, generator=generator)]


def divergence(planted, model, label=None):
    gap = exact_log_p(planted, label) - exact_log_p(model, label)
    return float(exact_p(planted, label) @ gap.detach())


@pytest.mark.parametrize("scheme", [rt.CD(5), rt.PCD(2), rt.Rdm(10)], ids=repr)
@pytest.mark.parametrize("centered", [False, True])
def test_a_planted_model_is_recovered(scheme, centered, device):
    planted = rt.BernoulliRBM(6, 2)
    planted.weight.data = 2 * torch.tensor([[1.0, 1, 1, -1, -1, -1], [1, -1, 1, -1, 1, -1]])
    planted.visible_bias.data = -planted.weight.data.sum(0) / 2
    x = planted_data(planted, 20_000)
    model = rt.BernoulliRBM(6, 4, seed=0).to(device)
    options = {"batch_size": 300, "centered": centered, "progress": False}
    history = rt.train(model, x, scheme, updates=2000, lr=0.7, seed=0, snapshots=[1], **options)
    rt.train(model, x, scheme, updates=300, lr=0.1, seed=1, **options)
    assert divergence(planted, history.snapshots[1]) > 0.3  # biases alone do not do it
    assert divergence(planted, model) < 0.01


@pytest.mark.parametrize("scheme", [rt.CD(5), rt.PCD(2)], ids=repr)
def test_a_planted_conditional_model_is_recovered_from_uneven_classes(scheme, device):
    planted, sizes = random_rbm(5, 3, n_labels=3, scale=1.5), [12_000, 3000, 5000]
    x = torch.cat([planted_data(planted, n, y) for y, n in enumerate(sizes)])
    data = rt.data.Dataset(x.float(), torch.arange(3).repeat_interleave(torch.tensor(sizes)))
    model = rt.ConditionalRBM(5, 6, 3, seed=0).to(device)
    for updates, lr in [(1200, 0.7), (150, 0.1)]:
        rt.train(
            model, data, scheme, updates=updates, batch_size=301, lr=lr, seed=0, progress=False
        )
    assert max(divergence(planted, model, y) for y in range(3)) < 0.015


class Spy(rt.ConditionalRBM):
    """Notes what each update compares. Its chains never move, so they can be recognised."""

    def sample_hidden(self, v, generator, labels=None):
        return v

    def sample_visible(self, h, generator):
        return h

    def gradient(self, data, chains, labels=None, *, centered=False):
        self.seen.append((data, chains, labels))
        return super().gradient(data, chains, labels)


def spy_on(scheme):
    spy, x = Spy(8, 8, 4), bits(8)
    spy.seen = []
    rt.train(spy, x, scheme, labels=rt.theory.state_index(x[:, :2]), updates=20, **QUIET)
    return spy.seen


def test_labels_stay_with_their_examples_and_their_persistent_chains():
    seen = spy_on(rt.PCD(3))
    for batch, chains, labels in seen:
        assert torch.equal(chains, seen[0][0])
        assert torch.equal(rt.theory.state_index(chains[:, :2]), labels)
        assert torch.equal(rt.theory.state_index(batch[:, :2]), labels)
    assert not torch.equal(seen[0][0], seen[1][0])


def test_cd_starts_at_the_batch_and_rdm_at_fresh_noise():
    assert all(torch.equal(batch, chains) for batch, chains, _ in spy_on(rt.CD(1)))
    batches, chains, _ = (torch.stack(part) for part in zip(*spy_on(rt.Rdm(1)), strict=True))
    assert float((batches == chains).float().mean()) == pytest.approx(0.5, abs=0.06)
    assert float((chains[1:] == chains[:-1]).float().mean()) == pytest.approx(0.5, abs=0.06)


def test_a_scheme_takes_k_steps_and_a_reader_can_write_one():
    @dataclass(frozen=True)
    class FromZero(rt.Scheme):
        seen: list = field(default_factory=list)

        def start(self, model, batch, chains, generator):
            self.seen.append(chains)
            return torch.zeros_like(batch)

    class Counter(Spy):
        def sample_visible(self, h, generator):
            return h + 1

    model, scheme = Counter(2, 2, 1), FromZero(7)
    model.seen = []
    rt.train(model, bits(2), scheme, labels=0, updates=2, **QUIET)
    assert (scheme.seen[1] == 7).all()


def test_steps_equal_torchs_sgd_with_momentum_and_weight_decay():
    class Noted(rt.BernoulliRBM):
        def gradient(self, *args, **kwargs):
            gradients.append(super().gradient(*args, **kwargs))
            return gradients[-1]

    gradients, model = [], Noted(5, 3, seed=0)
    peer = copy.deepcopy(model)
    options = {"momentum": 0.8, "weight_decay": 0.3, "rates": {"hidden_bias": 0.5}}
    rt.train(model, bits(5), rt.CD(1), updates=6, match_biases=False, **options, **QUIET)
    groups = [
        {"params": [peer.weight], "weight_decay": 0.3},
        {"params": [peer.visible_bias]},
        {"params": [peer.hidden_bias], "lr": 0.5},
    ]
    sgd = torch.optim.SGD(groups, lr=0.1, momentum=0.8)
    for gradient in gradients:
        for name, parameter in peer.named_parameters():
            parameter.grad = -gradient[name]
        sgd.step()
    torch.testing.assert_close(model.state_dict(), peer.state_dict())


def test_steps_can_be_limited_and_parameters_frozen():
    model = random_rbm()
    model.hidden_bias.requires_grad_(False)
    rt.train(model, bits(5), rt.Rdm(1), updates=1, max_steps={"weight": 1e-3}, **QUIET)
    assert (model.weight - random_rbm().weight).abs().max().item() == pytest.approx(1e-3, rel=1e-3)
    assert torch.equal(model.hidden_bias, random_rbm().hidden_bias)


def test_visible_biases_start_at_the_frequencies_once():
    x = np.array([[1, 0, 1]] * 6 + [[1, 0, 0]] * 2, dtype=bool)
    model, still = rt.BernoulliRBM(3, 2), QUIET | {"lr": 0.0}
    for data in (x, ~x):
        rt.train(model, data, rt.CD(1), updates=1, **still)
        assert model.visible_bias.sigmoid().tolist() == pytest.approx([0.9, 0.1, 0.7])


def test_history_and_snapshots_do_not_disturb_training():
    watched, plain, short = (random_rbm() for _ in range(3))
    options = {"snapshots": True, "measure_every": 10} | QUIET

    def monitor(model):
        return {"norm": model.weight.norm()}

    history = rt.train(watched, bits(5), rt.PCD(1), updates=25, monitor=monitor, **options)
    rt.train(plain, bits(5), rt.PCD(1), updates=25, **QUIET)
    rt.train(short, bits(5), rt.PCD(1), updates=5, **QUIET)
    assert_same_model(watched, plain)
    assert_same_model(history.snapshots[5], short)
    assert list(history.snapshots) == [1, 2, 5, 10, 20, 25]
    assert history.ages == [1, 10, 20, 25]
    assert history["norm"][-1] == plain.weight.norm().item()


def test_the_progress_bar_counts_updates(capsys):
    rt.train(random_rbm(), bits(5), rt.CD(2), updates=7, batch_size=4, lr=0.1)
    assert "/7" in capsys.readouterr().err


def test_divergence_names_the_update_and_keeps_the_last_good_model():
    model, before = random_rbm(), random_rbm()
    options = QUIET | {"weight_decay": 110.0}  # multiplies the weights by -10 in every update
    with pytest.raises(rt.DivergenceError, match=r"at update 4: .* lower lr"):
        rt.train(model, bits(5), rt.CD(1), updates=50, **options)
    rt.train(before, bits(5), rt.CD(1), updates=3, **options)
    assert_same_model(model, before)


def test_nan_counts_as_divergence():
    model = random_rbm()
    model.hidden_bias.data[0] = torch.nan
    with pytest.raises(rt.DivergenceError, match="at update 1: a parameter reached nan"):
        rt.train(model, bits(5), rt.CD(1), updates=5, **QUIET)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": 255 * bits(5)}, "x / 255"),
        ({"data": bits(4)}, "5 visible units"),
        ({"data": bits(5)[:0]}, "n ≥ 1"),
        ({"data": bits(5) * torch.nan}, "NaN"),
        ({"labels": None}, "needs labels"),
        ({"labels": [0, 1]}, "there are 32 rows"),
        ({"batch_size": 2}, "at least the number of labels"),
        ({"updates": 0}, "updates must be at least 1"),
        ({"lr": -1}, "lr must be at least 0"),
        ({"momentum": 1}, "momentum must be below 1"),
        ({"rates": {"W": 1}}, "must be one of 'weight'"),
    ],
)
def test_bad_arguments_are_named_before_anything_changes(arguments, message):
    model = rt.ConditionalRBM(5, 3, 3, seed=0)
    good = {"data": bits(5), "labels": torch.arange(32) % 3, "scheme": rt.CD(1), "updates": 1}
    with pytest.raises(ValueError, match=message):
        rt.train(model, **good | QUIET | arguments)
    assert_same_model(model, rt.ConditionalRBM(5, 3, 3, seed=0))
