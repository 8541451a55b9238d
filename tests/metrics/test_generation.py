"""Following chains, their relaxation times and the diagnosis, on machines that can be solved."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.decomposition import PCA

import rbm_tutor as rt
from helpers import bits, exact_p, log_weights, random_rbm
from rbm_tutor import metrics
from rbm_tutor.metrics.relaxation import chance_of_gap


def two_valleys(n, w, tilt=0.0):
    """One hidden unit that turns all n units on or off. The odds of on are exp(tilt)."""
    model = rt.BernoulliRBM(n, 1).requires_grad_(False)
    model.weight[:], model.visible_bias[:], model.hidden_bias[:] = w, -w / 2, tilt - n * w / 2
    return model


def exact_samples(model, n, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return bits(model.n_visible)[exact_p(model).multinomial(n, True, generator=generator)].float()


def hidden_chain(model):
    """p(h' | h) in one Gibbs step, and the distribution of the first h, from noise."""
    joint = log_weights(model).detach()
    return joint.softmax(0).T @ joint.softmax(1), joint.softmax(1).mean(0)


def test_times_are_log_spaced_and_end_where_asked():
    assert metrics.log_times(120) == [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 120]
    assert metrics.log_times(1) == [1]


def test_a_perfect_machine_ends_at_what_real_data_scores(device):
    model = random_rbm(9, 3)
    real, test = exact_samples(model, 2000), exact_samples(model, 300, seed=1)
    log_z = float(log_weights(model).detach().logsumexp((0, 1)))
    options = {"test": test, "image_shape": (3, 3), "extractor": lambda v: v, "seed": 0}
    run = metrics.follow_chains(model.to(device), 1000, real, steps=30, **options)
    assert len(run.values) == len(run.perfect) == 9
    assert run.times == list(run.samples) == metrics.log_times(30)
    floor = float(real.var(0).mean()) ** 2 * 2 / 1000
    assert floor / 4 < run.perfect["second_moment"] < 4 * floor
    assert run["second_moment"][-1] < 4 * floor
    assert run["adversarial_test"][-1] < 0.01 and abs(run["entropy_gap"][-1]) < 0.05
    v = run.samples[30]
    exact = log_weights(model).detach().logsumexp(1)[rt.theory.state_index(v)].mean() - log_z
    assert run["log_likelihood"][-1] == pytest.approx(float(exact), abs=0.02)


def test_sorted_data_is_shuffled_before_it_is_cut():
    model = two_valleys(10, 3.0)
    real = exact_samples(model, 4000)
    real = real[real.sum(1).argsort()]
    run = metrics.follow_chains(model, 500, real, steps=5, only=["second_moment"], seed=0)
    assert max(run["second_moment"]) < 0.002  # one valley alone would be 0.01 away


def test_grey_data_is_compared_with_the_means():
    model = two_valleys(6, 2.0)
    grey = model.visible_mean((torch.arange(400.0) % 2)[:, None])
    run = metrics.follow_chains(model, 200, grey, steps=3, seed=0)
    assert set(run.samples[3].unique().tolist()) == set(grey.unique().tolist())
    assert "log_likelihood" not in run.values and run["second_moment"][-1] < 1e-5


def test_a_machine_of_spins_is_followed_too():
    model = rt.GaussianHiddenRBM(6, 2, seed=0)
    model.weight.data *= 10
    real = rt.sample(model, 4000, steps=50, seed=1)
    run = metrics.follow_chains(model, torch.ones(2000, 6), real, steps=50, seed=0)
    assert set(run.samples[50].unique().tolist()) == {-1, 1}
    assert run["second_moment"][-1] < 4 * 2 / 2000 and abs(run["entropy_gap"][-1]) < 0.05


@pytest.mark.parametrize("visible", [rt.units.Gaussian(6), rt.units.Categorical(2, 3), None])
def test_real_and_one_hot_samples_and_those_of_a_pairwise_machine_are_followed(visible):
    model = rt.RBM(visible, rt.units.Binary(2), seed=0) if visible else rt.BoltzmannMachine(6)
    if visible:
        model.weight.data *= 50
    real = rt.sample_exact(model, 2000, seed=1)
    run = metrics.follow_chains(model, real[:1].expand(1000, -1), real, steps=15, seed=0)
    assert run["second_moment"][-1] < 4 * float(real.var(0).mean()) ** 2 * 2 / 1000
    assert run["adversarial_train"][-1] < 0.01 and abs(run["entropy_gap"][-1]) < 0.05
    exact = metrics.log_likelihood(model, run.samples[15]).value
    assert run["log_likelihood"][-1] == pytest.approx(exact, abs=0.02)


def test_the_two_time_function_is_that_of_the_transition_matrix(device):
    model, waits, lags = two_valleys(6, 4.0, tilt=2.0), [1, 8], [0, 1, 5, 20]
    step, first = hidden_chain(model)
    m = torch.sigmoid(torch.tensor([-2.0, 2.0], dtype=torch.float64))

    def p(t):
        return first @ step.matrix_power(t - 1)

    delta = m - p(28) @ m
    exact = [[(p(w) * delta) @ step.matrix_power(t) @ delta for t in lags] for w in waits]
    exact = torch.tensor(exact)
    rho = metrics.two_time_autocorrelation(model.to(device), 40_000, waits=waits, lags=lags, seed=0)
    torch.testing.assert_close(rho.cpu().double(), exact / exact[:, :1], atol=0.02, rtol=0)


def test_the_mixing_time_is_that_of_the_second_eigenvalue():
    model, lags = two_valleys(6, 4.0), metrics.log_times(300)
    exact = -1 / math.log(hidden_chain(model)[0].trace() - 1)
    [rho] = metrics.two_time_autocorrelation(model, 20_000, waits=[5], lags=lags, seed=0)
    assert metrics.mixing_time(lags, rho).value == pytest.approx(exact, rel=0.1)


def test_the_mixing_time_is_the_tails_and_may_not_be_reached():
    lags = metrics.log_times(1000)
    t = torch.tensor(lags)
    rho = 0.6 * (-t / 2).exp() + 0.4 * (-t / 100).exp()
    assert metrics.mixing_time(lags, rho).value == pytest.approx(100, rel=0.01)
    assert str(metrics.mixing_time(lags, rho)) == "about 100 steps"
    assert str(metrics.mixing_time(lags, 0.1 + 0.9 * rho)) == "not reached in 1,000 steps"
    assert str(metrics.Timescale(2e6, 10**7)) == "about 2,000,000 steps"


def test_a_mixing_time_from_few_chains_or_few_lags_is_not_trusted():
    with pytest.warns(UserWarning, match="more chains"):
        metrics.two_time_autocorrelation(two_valleys(6, 4.0), 50, waits=[5], lags=[1, 99], seed=0)
    with pytest.warns(UserWarning, match="between lags 2 and 1000"):
        metrics.mixing_time([1, 2, 1000], torch.tensor([0.6, 0.36, 0.0]))


def test_one_step_is_singular():
    found = metrics.diagnose(MODEL, DATA, steps=10, seed=0)
    for regime in ("equilibrium", "out of equilibrium", "too slow to tell"):
        text = str(replace(found, regime=regime, steps=1))
        assert " 1 step" in text and " 1 steps" not in text
    assert str(metrics.Timescale(None, 1)) == "not reached in 1 step"


def settles(model, from_data, steps):
    times, generator = metrics.log_times(steps), torch.Generator().manual_seed(0)
    runs = (rt.sample_at(model, v, times=times, seed=generator) for v in (2000, from_data))
    return metrics.thermalization_time(model, *map(dict, runs))


def test_thermalisation_takes_a_few_mixing_times():
    model = two_valleys(6, 4.0)
    mixing = -1 / math.log(hidden_chain(model)[0].trace() - 1)
    # The gap in the share of one valley is exp(-t / mixing) / 2, and 2,000 chains see 0.06.
    assert 1.5 * mixing < settles(model, torch.ones(2000, 6), 1000).value < 4 * mixing
    assert settles(model, torch.ones(2000, 6), 50).value is None


def test_chains_that_meet_and_drift_on_together_have_not_thermalised():
    noise = (torch.rand(2000, 6, generator=torch.Generator().manual_seed(1)) < 0.5).float()
    assert settles(two_valleys(6, 5.0, tilt=3.0), noise, 100).value is None


def test_frozen_chains_that_agree_have_not_thermalised():
    """Both sets lie half in each valley, where equilibrium has odds of 4 to 1."""
    halves = (torch.arange(2000.0) % 2)[:, None].expand(-1, 12)
    assert settles(two_valleys(12, 12.0, tilt=1.4), halves, 100).value is None
    still = dict.fromkeys([1, 2, 4, 8], torch.ones(50, 12))
    assert metrics.thermalization_time(two_valleys(12, 12.0), still, still).value is None


def test_chains_that_forget_their_start_and_then_freeze_have_not_thermalised():
    model, times = two_valleys(6, 0.0), [1, 2, 4, 8, 16]
    draws = torch.rand(2, 5, 500, 6, generator=torch.Generator().manual_seed(0)).round()
    moving = [dict(zip(times, v, strict=True)) for v in draws]
    assert metrics.thermalization_time(model, *moving).value == 2
    frozen = [states | {16: states[8]} for states in moving]
    assert metrics.thermalization_time(model, *frozen).value is None


def test_the_chance_of_a_gap_is_uniform_for_equal_distributions():
    generator = torch.Generator().manual_seed(0)
    a, b = torch.randn(2, 300, 1, generator=generator)
    welch = stats.ttest_ind(a[:, 0], b[:, 0] + 0.2, equal_var=False).pvalue
    assert chance_of_gap(a, b + 0.2) == pytest.approx(welch, rel=0.1)
    mix = torch.randn(12, 12, generator=generator)
    pairs = torch.randn(400, 2, 200, 12, generator=generator) @ mix
    assert stats.kstest([chance_of_gap(a, b) for a, b in pairs], "uniform").pvalue > 1e-3


def test_the_diagnosis_tells_the_three_regimes(device):
    def diagnose(model, data):
        return metrics.diagnose(model.to(device), data, steps=500, chains=1000, seed=0)

    quick = two_valleys(12, 2.0)
    found = diagnose(quick, exact_samples(quick, 4000))
    assert found.regime == "equilibrium" and found.steps <= 40

    # Its chains pass through the data's distribution at step 5, on their way to one valley.
    tilted = two_valleys(12, 2.5, tilt=2.0)
    found = diagnose(tilted, rt.sample(tilted, 4000, steps=5, seed=1))
    assert found.regime == "out of equilibrium" and 1 <= found.steps <= 10
    assert "Out of equilibrium" in str(found) and f"{found.steps} steps" in str(found)

    stuck = two_valleys(12, 8.0)
    assert diagnose(stuck, torch.ones(4000, 12)).regime == "too slow to tell"


@pytest.mark.parametrize("seed", range(6))
def test_noise_alone_does_not_put_a_small_machine_out_of_equilibrium(seed):
    model = random_rbm(3 + seed, 2, seed=seed)
    found = metrics.diagnose(model, exact_samples(model, 1000, seed), steps=200, seed=seed)
    assert found.regime == "equilibrium"


def test_projections_agree_with_scikit_learn_and_numpy():
    model = random_rbm(6, 4)
    data = exact_samples(model, 200)
    for onto, axes in [
        (data, PCA(2).fit(data.numpy()).components_),
        (model, np.linalg.svd(model.weight.detach().numpy())[2][:2]),
    ]:
        ours, theirs = metrics.project(data, onto).numpy(), data.numpy() @ axes.T
        np.testing.assert_allclose(ours, theirs * np.sign((ours * theirs).sum(0)), atol=1e-4)


def test_the_inception_features_are_torchvisions():
    from torchvision.models import inception_v3
    from torchvision.transforms import functional

    with torch.random.fork_rng(devices=[]):  # its real weights would need a network
        torch.manual_seed(0)
        network = inception_v3(init_weights=False, transform_input=True).eval()
    rows = torch.rand(2, 8 * 8 * 3, generator=torch.Generator().manual_seed(0))
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.weight.data.fill_(2.5)  # keeps the signal alive through untrained layers
    ours = metrics.inception_extractor((8, 8, 3), weights=network.state_dict())(rows)
    network.fc = torch.nn.Identity()
    images = functional.resize(rows.view(2, 8, 8, 3).permute(0, 3, 1, 2), [299, 299])
    with torch.no_grad():
        theirs = network(functional.normalize(images, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    assert ours.shape == (2, 2048) and (ours[0] - ours[1]).abs().max() > 0.01 * ours.max()
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4 * float(theirs.max()))


def test_without_a_network_inception_says_which_file_to_put_where(monkeypatch):
    from torchvision.models import Inception_V3_Weights

    def offline(*args, **options):
        raise OSError("no route")

    monkeypatch.setattr(Inception_V3_Weights, "get_state_dict", offline)
    with pytest.raises(OSError, match=r"inception_v3.*\.pth and put it into"):
        metrics.inception_extractor((28, 28))


def test_colours_add_their_power():
    a, b = torch.rand(2, 20, 4, 6, generator=torch.Generator().manual_seed(0))
    coloured = (x[..., None].expand(-1, -1, -1, 3).flatten(1) for x in (a, b))
    grey = metrics.spectrum_error(a.flatten(1), b.flatten(1), (4, 6))
    assert metrics.spectrum_error(*coloured, (4, 6, 3)) == pytest.approx(grey, rel=1e-4)


MODEL, DATA = random_rbm(), bits(5).float()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: metrics.follow_chains(MODEL, 1, DATA, steps=3),
            "chains in start must be at least 2",
        ),
        (lambda: metrics.follow_chains(DATA, 5, MODEL, steps=3), "model must be an RBM"),
        (lambda: metrics.follow_chains(MODEL, 5, DATA, steps=0), "steps"),
        (lambda: metrics.follow_chains(MODEL, 5, DATA, steps=3, only=["spectrum"]), "image_shape"),
        (lambda: metrics.follow_chains(MODEL, 5, DATA, steps=3, only=["moment"]), "second_moment"),
        (lambda: metrics.follow_chains(MODEL, 5, 255 * DATA, steps=3), "255"),
        (lambda: metrics.diagnose(MODEL, DATA, chains=2), "chains"),
        (lambda: metrics.diagnose(MODEL, DATA[:2]), "data must have at least"),
        (lambda: metrics.two_time_autocorrelation(MODEL, 9, waits=[0], lags=[1]), "waits"),
        (lambda: metrics.two_time_autocorrelation(MODEL, 9, waits=[1], lags=3), "lags"),
        (lambda: metrics.two_time_autocorrelation(MODEL, 1, waits=[1], lags=[1]), "two or more"),
        (lambda: metrics.mixing_time([1, 2], torch.ones(2, 2)), "one for each"),
        (lambda: metrics.thermalization_time(MODEL, {1: DATA}, {2: DATA}), "must match"),
        (lambda: metrics.thermalization_time(MODEL, DATA, DATA), "dictionaries"),
        (lambda: metrics.project(DATA, MODEL, directions=4), "at most 3"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
