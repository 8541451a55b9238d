"""Programs written for version 0.1.0 still run, and get right answers."""

import copy
import importlib
import math

import pytest
import torch
from released.cases import MODELS, SPINS, STATES, FromBlank, SparseRBM, TernaryRBM, X, Y, filled
from torch.testing import assert_close

import rbm_tutor as rt
from helpers import assert_follows, assert_within
from rbm_tutor import metrics, theory

QUICK = {"updates": 1, "batch_size": 6, "lr": 0.1, "seed": 0, "progress": False}
TWO = torch.tensor([[1.0, 1, 0, 0], [0, 0, 1, 1]])


def p_of(model, label=None):
    """p(v) of the 16 states."""
    low, high = model.visible_values
    v = (low + (high - low) * STATES).to(model.dtype)
    y = None if label is None else torch.full((16,), label)
    return (-model.free_energy(v, y)).softmax(0).detach()


def change(kind="bernoulli", data=X, scheme=None, **options):
    """How far training moves each parameter."""
    model = MODELS[kind]()
    before = copy.deepcopy(model.state_dict())
    rt.train(model, data, scheme or rt.CD(1), **QUICK | options)
    return {name: value - before[name] for name, value in model.state_dict().items()}


@pytest.mark.parametrize(
    "kind", ["bernoulli", "double", "gaussian", "dreaming", "ternary", "sparse"]
)
def test_a_machine_is_sampled(kind):
    model = MODELS[kind]()
    assert_follows(rt.sample(model, 4000, steps=60, seed=0), p_of(model))


def test_labels_clamps_means_and_times():
    model = MODELS["conditional"]()
    v = rt.sample(model, 4000, steps=30, labels=1, seed=0, backend="reference")
    assert_follows(v, p_of(model, 1))
    clamp = torch.tensor([True, True, False, False])
    held = rt.sample(model, X, steps=3, labels=Y, clamp=clamp, seed=torch.Generator())
    assert torch.equal(held[:, :2], X[:, :2])
    found = dict(rt.sample_at(model, X, times=[1, 4], labels=Y, mean=True, seed=0))
    assert list(found) == [1, 4] and 0 < found[4].min() < found[4].max() < 1


@pytest.mark.parametrize("scheme", [rt.CD(5), rt.PCD(5), rt.Rdm(10), FromBlank(10)], ids=repr)
@pytest.mark.parametrize("kind", [rt.BernoulliRBM, SparseRBM, TernaryRBM])
def test_a_machine_learns_two_patterns(kind, scheme):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = kind(4, 3)
    model.weight.data *= 0.5 / model.weight.data.std()  # past the slow start
    rt.train(model, TWO, scheme, updates=400, batch_size=50, lr=0.1, seed=0, progress=False)
    assert metrics.log_likelihood(model, TWO).value > math.log(1 / 16) + 1


@pytest.mark.parametrize("kind", ["bernoulli", "sparse"])
def test_annealing_tempering_and_the_measures_serve_a_bernoulli_rbm_and_its_subclass(kind):
    model = MODELS[kind]()
    log_z = float((-model.free_energy(STATES)).logsumexp(0).detach())
    assert metrics.log_partition(model, method="exact").value == pytest.approx(log_z, abs=1e-5)
    options = {"method": "ais", "chains": 200, "n_temperatures": 100, "base": X, "seed": 0}
    assert_within(metrics.log_partition(model, **options), log_z)
    tempered = rt.parallel_tempering(model, 2000, steps=30, betas=[0.0, 0.5, 1.0], seed=0)
    assert_follows(tempered.v, p_of(model))
    real = rt.sample(model, 400, steps=30, seed=1)
    seen = metrics.follow_chains(model, 200, real, steps=10, log_z=log_z, seed=0)
    assert seen.times == list(seen.samples) == [1, 2, 3, 5, 7, 10]
    assert seen["log_likelihood"][-1] == pytest.approx(seen.perfect["log_likelihood"], abs=0.4)
    assert str(metrics.diagnose(model, real, steps=20, chains=100, seed=0))


def test_a_scheme_is_given_the_model_the_batch_the_last_chains_and_the_generator():
    calls = []

    class Watched(rt.Scheme):
        def start(self, model, batch, chains, generator):
            calls.append((batch.shape, chains))
            return model.random_visible(len(batch), generator)

    change(scheme=Watched(k=2), updates=2)
    assert [shape for shape, _ in calls] == [(6, 4)] * 2
    assert calls[0][1] is None and calls[1][1].shape == (6, 4)
    assert (repr(rt.PCD(3)), rt.CD().k, rt.Rdm(k=2)) == ("PCD(k=3)", 1, rt.Rdm(2))


def test_training_calls_what_a_subclass_overrides():
    calls = []

    class Hooked(rt.BernoulliRBM):
        def moments(self, v, labels=None):
            return super().moments(v, labels) | {"hidden_bias": torch.zeros(self.n_hidden)}

        def default_max_steps(self):
            return {"visible_bias": 1e-4}

        def match_biases(self, data):
            calls.append(len(data))

        def after_update(self):
            self.weight.data.clamp_(min=0.5)

    model = Hooked(4, 3, seed=0)
    rt.train(model, X, rt.CD(1), **QUICK | {"updates": 5, "centered": False})
    assert calls == [12] and not model.hidden_bias.any() and model.weight.min() >= 0.5
    assert 0 < model.visible_bias.abs().max() <= 5.01e-4


def test_a_subclass_may_have_spins_and_use_the_helpers_of_its_base():
    class SpinRBM(rt.TwoLayerModel):
        visible_values = (-1, 1)

        def __init__(self, n_visible, n_hidden, seed=None):
            super().__init__(n_visible, n_hidden)
            self.weight = torch.nn.Parameter(0.5 * self.weight_noise(seed))

        def energy(self, v, h, labels=None):
            return -(h * (self.as_visible(v) @ self.weight.T)).sum(-1)

        def free_energy(self, v, labels=None):
            return -torch.nn.functional.softplus(self.as_visible(v) @ self.weight.T).sum(-1)

        def hidden_mean(self, v, labels=None):
            return torch.sigmoid(v @ self.weight.T)

        def visible_mean(self, h):
            return torch.tanh(self.as_hidden(h) @ self.weight)

        def sample_visible(self, h, generator):
            return 2 * torch.bernoulli((1 + self.visible_mean(h)) / 2, generator=generator) - 1

        def random_visible(self, n, generator):
            return 2 * super().random_visible(n, generator) - 1

        def check_values(self, v, name):
            assert v.abs().eq(1).all()

    model = SpinRBM(4, 2, seed=0)
    rt.train(model, SPINS, rt.Rdm(5), **QUICK)
    assert_follows(rt.sample(model, 4000, steps=30, seed=0), p_of(model))
    log_p = metrics.log_likelihood(model, 2 * STATES - 1).value
    assert log_p == pytest.approx(float(p_of(model).log().mean()), abs=1e-5)


def test_the_rates_the_limits_and_the_decay_of_train():
    plain = change()
    assert_close(change(lr=0.2), {name: 2 * step for name, step in plain.items()})
    assert_close(change(rates={"weight": 0.3}), plain | {"weight": 3 * plain["weight"]})
    limited = plain["weight"].clamp(-0.002, 0.002)
    assert_close(change(max_steps={"weight": 0.002}), plain | {"weight": limited})
    pull = 0.1 * 0.5 * MODELS["bernoulli"]().weight.detach()
    assert_close(change(weight_decay=0.5), plain | {"weight": plain["weight"] - pull})
    extra = change(updates=2, momentum=0.5)["weight"] - change(updates=2)["weight"]
    assert_close(extra, 0.5 * plain["weight"])
    assert not torch.allclose(change(centered=False)["weight"], plain["weight"])


def test_the_seed_the_backend_and_the_data_of_train(backend):
    plain = change(backend=backend)
    assert_close(change(backend=backend, seed=torch.Generator().manual_seed(0)), plain)
    assert not torch.equal(change(backend=backend, seed=1)["weight"], plain["weight"])
    for data in (X.numpy(), X.bool(), X.view(12, 2, 2), X.tolist(), rt.data.Dataset(X, Y)):
        assert_close(change(data=data, backend=backend), plain)
    given = change("conditional", labels=Y, backend=backend)
    assert_close(change("conditional", rt.data.Dataset(X, Y), backend=backend), given)


def test_the_biases_the_history_and_the_checkpoints_of_train(tmp_path):
    for match in (True, False):
        model = rt.BernoulliRBM(4, 3, seed=0)
        rt.train(model, X, rt.CD(), **QUICK | {"lr": 1e-6}, match_biases=match)
        assert_close(model.visible_bias.data, match * ((X.sum(0) + 1) / 14).logit())
    path, saved = tmp_path / "run", []

    def monitor(model):
        saved.append(rt.load(path).weight)
        return {"norm": model.weight.norm()}

    model = filled(model)
    model.hidden_bias.requires_grad_(False)
    history = rt.train(
        model,
        X,
        rt.PCD(1),
        **QUICK | {"updates": 7, "progress": True},
        monitor=monitor,
        measure_every=3,
        snapshots=True,
        checkpoint=str(path),
        checkpoint_every=5,
    )
    assert isinstance(history, rt.History) and history.ages == [1, 3, 6, 7]
    assert {"reconstruction_error", "free_energy_gap", "norm"} <= history.values.keys()
    assert history["norm"][-1] == pytest.approx(model.weight.norm().item())
    assert list(history.snapshots) == [1, 2, 5, 7]
    assert torch.equal(saved[-2], history.snapshots[5].weight)
    assert torch.equal(model.hidden_bias, MODELS["bernoulli"]().hidden_bias)
    with pytest.raises(rt.DivergenceError):
        change("gaussian", SPINS, lr=1e30, updates=60)


@pytest.mark.parametrize("sampler", [rt.metropolis, rt.single_site_metropolis, rt.wolff])
def test_a_lattice_is_recorded(sampler):
    options = {"temperature": 3.0, "samples": 60, "burn_in": 20, "thin": 2, "seed": 0}
    run = rt.record(rt.Ising(4), 32, sampler=sampler, keep_states=True, **options)
    assert (run.energy.shape, run.states.shape) == ((60, 32), (60, 32, 4, 4))
    assert_within(metrics.energy(run), theory.finite_lattice_energy(4, 3.0))


def test_a_memory_is_recalled():
    patterns = rt.data.random_patterns(3, 200, seed=0)
    network = rt.Hopfield(patterns)
    network.dreaming_time = 2
    cues = patterns * torch.where(torch.arange(200) < 20, -1, 1)
    assert torch.equal(rt.glauber(network, cues, temperature=0, sweeps=5, seed=0), patterns)


def test_what_the_chapters_take_from_a_module_can_be_shown():
    from rbm_tutor import figures

    names = {
        "metrics.annealing": "anneal",
        "sampling.metropolis": "sweep",
        "sampling.wolff": "cluster_move",
    }
    shown = [getattr(importlib.import_module(f"rbm_tutor.{m}"), f) for m, f in names.items()]
    for function in (*shown, rt.ConditionalRBM.hidden_field, rt.DreamingBM.learning_rule):
        assert function.__name__ in figures.source(function).data
