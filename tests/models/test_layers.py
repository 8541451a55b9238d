"""Every pair of layers against sums over a grid, which use none of the package's formulas."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
import torch
from scipy import stats

import rbm_tutor as rt
from helpers import assert_within
from rbm_tutor import metrics, units

KINDS = {
    "binary": lambda: units.Binary(2),
    "spin": lambda: units.Spin(2),
    "gaussian": lambda: units.Gaussian(2),
    "relu": lambda: units.ReLU(2),
    "categorical": lambda: units.Categorical(2, 3),
}
CONTINUOUS = {"gaussian", "relu"}
every_pair = pytest.mark.parametrize("pair", [*itertools.product(KINDS, KINDS)], ids="-".join)


def machine(pair):
    model, generator = rt.RBM(*(KINDS[kind]() for kind in pair)), torch.Generator().manual_seed(0)
    for name, parameter in model.named_parameters():
        scale = 0.25 if "variance" in name or {*pair} <= CONTINUOUS else 0.5
        parameter.data = scale * torch.randn(parameter.shape, generator=generator)
    return model


def grid(kind):
    """The states of two units, and the log of the volume that each stands for."""
    if kind in CONTINUOUS:
        nodes, weights = map(torch.tensor, np.polynomial.legendre.leggauss(44))
        low, high = (0, 11) if kind == "relu" else (-11, 11)
        one, volume = (low + (high - low) * (nodes + 1) / 2)[:, None], (high - low) / 2 * weights
    else:
        table = {"binary": [[0], [1]], "spin": [[-1], [1]], "categorical": np.eye(3)}
        one = torch.tensor(table[kind]).double()
        volume = torch.ones(len(one)).double()
    i, j = torch.cartesian_prod(*[torch.arange(len(one))] * 2).T
    return torch.cat([one[i], one[j]], 1), (volume[i] * volume[j]).log()


def minus_energy(model, v, h):
    """``(len(v), len(h))``, differentiable in the parameters."""
    p = {name: x.cpu().double() for name, x in model.named_parameters()}

    def alone(x, layer):
        precision = torch.exp(-p.get(f"{layer}.log_variance", torch.tensor(math.inf)))
        return x @ p[f"{layer}_bias"] - (precision * x**2).sum(1) / 2

    return v @ p["weight"].T @ h.T + alone(v, "visible")[:, None] + alone(h, "hidden")


def minus_free_energy(model, pair, v):
    h, log_volume = grid(pair[1])
    return (minus_energy(model, v, h) + log_volume).logsumexp(1)


@cache
def exact(pair):
    """The visible states, their probabilities and log Z."""
    v, log_volume = grid(pair[0])
    log_w = minus_free_energy(machine(pair), pair, v).detach() + log_volume
    return v, log_w.softmax(0), float(log_w.logsumexp(0))


def assert_moments(samples, pair):
    """The means of the units and of their products lie within 4.5 standard errors."""
    v, p, _ = exact(pair)
    ours, theirs = (
        torch.cat([x, (x[:, :, None] * x[:, None]).flatten(1)], 1)
        for x in (samples.cpu().double(), v)
    )
    stderr = ((p @ theirs**2 - (p @ theirs) ** 2).abs() / len(samples)).sqrt()
    assert ((ours.mean(0) - p @ theirs).abs() <= 4.5 * stderr + 1e-9).all()


def some_states(pair, n):
    v, p, _ = exact(pair)
    return v[p.multinomial(n, True, generator=torch.Generator().manual_seed(0))]


@every_pair
def test_energies_and_the_conditional_mean(pair):
    model, v, (h, log_volume) = machine(pair).double(), some_states(pair, 4), grid(pair[1])
    log_w = minus_energy(model, v, h)
    torch.testing.assert_close(model.energy(v, h[:4]), -log_w.diagonal())
    close = {"rtol": 0, "atol": 1e-5}
    torch.testing.assert_close(model.free_energy(v), -minus_free_energy(model, pair, v), **close)
    torch.testing.assert_close(model.hidden_mean(v), (log_w + log_volume).softmax(1) @ h, **close)


@every_pair
def test_the_gradient_is_autograds(pair):
    model, (data, chains) = machine(pair).double(), some_states(pair, 10).split([4, 6])
    gain = [minus_free_energy(model, pair, v).mean() for v in (data, chains)]
    (gain[0] - gain[1]).backward()
    expected = {name: p.grad for name, p in model.named_parameters()}
    torch.testing.assert_close(model.gradient(data, chains), expected, rtol=0, atol=1e-4)


@every_pair
def test_gibbs_sampling_and_tempering(pair, device):
    model = machine(pair).to(device)
    assert_moments(rt.sample(model, 4000, steps=30, seed=0), pair)
    run = rt.parallel_tempering(model, 2000, steps=30, betas=[0, 0.5, 1], check=False, seed=0)
    assert_moments(run.v, pair)


@every_pair
def test_enumeration_where_a_layer_is_discrete(pair):
    if {*pair} <= CONTINUOUS:
        with pytest.raises(ValueError, match=r"Neither layer is discrete.*ais"):
            metrics.log_partition(machine(pair))
        return
    assert metrics.log_partition(machine(pair)).value == pytest.approx(exact(pair)[2], abs=1e-5)
    assert_moments(rt.sample_exact(machine(pair), 8000, seed=0), pair)


@every_pair
@pytest.mark.parametrize("method", ["ais", "reverse-ais"])
def test_annealing_from_either_end(pair, method):
    options = {"base": some_states(pair, 500), "chains": 500, "n_temperatures": 40, "seed": 0}
    estimate = metrics.log_partition(machine(pair), method=method, check=False, **options)
    assert_within(estimate, exact(pair)[2])
    assert estimate.stderr < 0.02


@every_pair
@pytest.mark.parametrize("scheme", [rt.CD(2), rt.PCD(1), rt.Rdm(3)], ids=repr)
def test_every_scheme_closes_most_of_the_gap_to_the_true_likelihood(pair, scheme):
    x, (v, log_volume) = some_states(pair, 4000), grid(pair[0])

    def likelihood(model):
        log_z = (minus_free_energy(model, pair, v) + log_volume).logsumexp(0)
        return float((minus_free_energy(model, pair, x[:500]).mean() - log_z).detach())

    model = rt.RBM(*(KINDS[kind]() for kind in pair), seed=0)
    model.visible_bias.data[0] = 1.5
    before, best = likelihood(model), likelihood(machine(pair))
    options = {"batch_size": 200, "lr": 0.1, "seed": 0, "progress": False}
    rt.train(model, x, scheme, updates=150, **options)
    assert best - likelihood(model) < (best - before) / 3


@every_pair
def test_saving_and_loading(pair, tmp_path):
    rt.save(model := machine(pair), tmp_path / "m")
    loaded = rt.load(tmp_path / "m")
    assert repr(loaded) == repr(model)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("kind", ["binary", "spin", "categorical"])
def test_the_pseudo_likelihood_is_the_sum_of_the_sites_conditionals(kind):
    v, p, _ = exact((kind, "gaussian"))
    joint = p.view(math.isqrt(len(p)), -1)
    expected = (joint / joint.sum(0)).log() + (joint / joint.sum(1, keepdim=True)).log()
    found = metrics.pseudo_likelihood(machine((kind, "gaussian")), v)
    assert found == pytest.approx(float(expected.mean()), abs=1e-5)


@pytest.mark.parametrize("z", [-500, -31, -29, -6, 0, 2, 50])
def test_relu_units_are_the_cut_gaussian_far_into_its_tail(z):
    layer, sigma = units.ReLU(1).requires_grad_(False), 2.0
    layer.log_variance[:] = math.log(sigma**2)
    field, peer = torch.full((20_000, 1), z / sigma), stats.truncnorm(-z, np.inf, sigma * z, sigma)
    drawn = layer.draw(field, torch.Generator().manual_seed(0))
    assert stats.kstest(drawn.flatten().double(), peer.cdf).pvalue > 1e-3
    assert float(layer.mean(field[0])) == pytest.approx(peer.mean(), rel=1e-3)
    assert float(layer.log_normalizer(field[0])) == pytest.approx(-peer.logpdf(0), rel=1e-4)


@pytest.mark.parametrize(
    ("pair", "weight", "has_normaliser"),
    [
        (("gaussian", "gaussian"), [[0.6, 0.6], [0.0, 0.1]], True),
        (("gaussian", "gaussian"), [[0.8, -0.8], [0.0, 0.0]], False),
        (("relu", "gaussian"), [[0.8, -0.8], [0.0, 0.0]], True),  # only one of the two can grow
        (("gaussian", "relu"), [[0.8, -0.8], [0.0, 0.0]], False),
        (("relu", "relu"), [[-9.0, -9.0], [-9.0, 0.9]], True),
        (("relu", "relu"), [[-9.0, -9.0], [-9.0, 1.1]], False),
        (("gaussian", "binary"), [[9.0, 9.0], [9.0, 9.0]], True),
    ],
)
def test_a_pair_without_a_normaliser_says_so(pair, weight, has_normaliser):
    model = rt.RBM(*(KINDS[kind]() for kind in pair))
    model.weight.data = torch.tensor(weight)
    calls = [
        lambda: rt.sample(model, 2, steps=1),
        lambda: rt.parallel_tempering(model, 2, steps=2, betas=[0, 1], check=False),
        lambda: metrics.log_partition(model, method="ais"),
    ]
    if has_normaliser:
        assert rt.sample(model, 50, steps=500, seed=0).abs().max() < 100
        return
    for call in calls:
        with pytest.raises(ValueError, match="no normaliser"):
            call()


def test_a_gaussian_machine_recovers_a_planted_mixture():
    generator = torch.Generator().manual_seed(0)
    centres = torch.tensor([[1.0, 0.5, 0], [-1, 0.5, 0.5], [0, -1.5, -1]])
    shares, spread = torch.tensor([0.5, 0.3, 0.2]), torch.tensor([0.4, 0.5, 0.7])
    noise = spread * torch.randn(5000, 3, generator=generator)
    x = centres[shares.multinomial(5000, True, generator=generator)] + noise
    model = rt.RBM(units.Gaussian(3), units.Binary(6), seed=0)
    options = {"batch_size": 200, "adam": True, "seed": 0, "progress": False}
    rt.train(model, x, rt.PCD(5), updates=3000, lr=lambda t: 0.03 * (1 - t / 3001), **options)

    def log_joint(v):
        normal = torch.distributions.Normal(centres, spread)
        return normal.log_prob(v[:, None]).sum(-1) + shares.log()

    assert metrics.log_likelihood(model, x).value > float(log_joint(x).logsumexp(1).mean()) - 0.05
    samples = rt.sample_exact(model, 20_000, seed=0)
    members = log_joint(samples).softmax(1)
    assert members.mean(0).tolist() == pytest.approx(shares.tolist(), abs=0.04)
    torch.testing.assert_close(
        members.T @ samples / members.sum(0)[:, None], centres, atol=0.1, rtol=0
    )
    assert model.visible.variance.sqrt().tolist() == pytest.approx(spread.tolist(), rel=0.12)


@pytest.mark.parametrize("name", ["load_wine", "load_digits"])  # digits have constant pixels
def test_a_gaussian_machine_learns_standardised_real_data(name):
    from sklearn import datasets, preprocessing

    x = preprocessing.scale(getattr(datasets, name)().data)
    model = rt.RBM(units.Gaussian(x.shape[1]), units.Binary(10), seed=0)
    options = {"batch_size": 100, "lr": 0.01, "adam": True, "seed": 0, "progress": False}
    rt.train(model, x, rt.PCD(5), updates=1000, **options)
    independent = stats.norm.logpdf(x, 0, x.std(0).clip(0.1)).sum(1).mean()
    assert metrics.log_likelihood(model, x).value > independent + 0.1 * x.shape[1]
    assert 0.0099 < model.visible.variance.min() < model.visible.variance.mean() < 0.7


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        ("categorical", [1, 1, 0, 0, 0, 1], "one-hot"),
        ("relu", [1, -1], "at least 0"),
        ("gaussian", [1, math.inf], "finite"),
        ("spin", [1, 0], "±1"),
        ("binary", [1, 2], "Gaussian"),
    ],
)
def test_rows_that_the_units_cannot_hold_are_refused(kind, row, message):
    with pytest.raises(ValueError, match=message):
        rt.sample(machine((kind, "binary")), torch.tensor([row]), steps=1)


def test_the_exact_sampler_crosses_its_chunks_and_follows_a_label():
    model = rt.ConditionalRBM(4000, 8, 2, seed=0).requires_grad_(False)  # 65 states a chunk
    model.weight.zero_()[:, :8] = 40 * torch.eye(8)  # these pixels show h
    model.visible_bias[:8], model.hidden_bias[:] = -20, -20
    model.label_weight[:, 1] = torch.linspace(-2, 2, 8)
    shown = rt.sample_exact(model, 4000, label=1, seed=0)[:, :8].mean(0)
    torch.testing.assert_close(shown, model.label_weight[:, 1].sigmoid(), atol=0.035, rtol=0)
