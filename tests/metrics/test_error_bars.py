import numpy as np
import pytest
import torch
from scipy import stats
from scipy.signal import lfilter

import rbm_tutor as rt
from helpers import assert_within
from rbm_tutor import metrics
from rbm_tutor.metrics import Estimate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # a good run does not warn


def autoregressive(a, samples, chains, seed=0):
    """x(t) = a x(t - 1) + noise, for which ρ(t) = aᵗ and τ = (1 + a) / (1 - a)."""
    noise = np.random.default_rng(seed).normal(size=(samples + 500, chains))
    return lfilter([1], [1, -a], noise, axis=0)[500:]


def test_autocorrelation_equals_the_direct_sum():
    x = autoregressive(0.7, 50, 1)[:, 0]
    direct = np.correlate(x - x.mean(), x - x.mean(), "full")[49:]
    np.testing.assert_allclose(metrics.autocorrelation(x), direct / direct[0], atol=1e-12)


@pytest.mark.parametrize("a", [-0.5, 0.0, 0.5, 0.95])
def test_autocorrelation_time_of_a_known_process(a):
    tau = metrics.autocorrelation_time(autoregressive(a, 20_000, 32))
    assert tau == pytest.approx((1 + a) / (1 - a), rel=0.08)


@pytest.mark.parametrize(
    ("estimator", "chains"),
    [
        (metrics.mean_with_error, 1),
        (lambda x: metrics.jackknife(torch.mean, x), 1),
        (lambda x: metrics.jackknife(torch.mean, x), 16),
    ],
)
@pytest.mark.filterwarnings("ignore:The chains drift")  # by chance, once in hundreds
def test_error_bars_are_as_wide_as_the_scatter(estimator, chains):
    runs = [estimator(autoregressive(0.8, 4000 // chains, chains, seed)) for seed in range(300)]
    z = np.array([run.value / run.stderr for run in runs])
    assert 0.58 < (abs(z) < 1).mean() < 0.77  # 0.68, give or take 3.5 standard errors


@pytest.mark.filterwarnings("ignore:The chains drift")  # by chance, once in hundreds
def test_error_bars_of_an_alternating_series_are_not_too_narrow():
    runs = [metrics.mean_with_error(autoregressive(-0.98, 2000, 1, seed)) for seed in range(100)]
    assert all(abs(run.value) < 4 * run.stderr for run in runs)


ESTIMATORS = [
    metrics.mean_with_error,
    metrics.autocorrelation_time,
    lambda x: metrics.jackknife(torch.mean, x),
    lambda x: metrics.jackknife(torch.var, x),
]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_fault_of_a_series_gets_its_own_advice(estimator):
    good = autoregressive(0.5, 1000, 32)
    estimator(good)
    faults = {
        "stuck": good + 8 * (np.arange(32) == 0),
        "Burn in": good + 4 * np.exp(-np.arange(1000) / 10)[:, None],
        "effective samples": good[:100, :2],
    }
    for advice, series in faults.items():
        with pytest.warns(UserWarning, match=advice) as caught:
            estimator(series)
        assert [w.filename for w in caught] == [__file__]


def test_split_r_hat_is_that_of_the_textbook():
    x = autoregressive(0.99, 101, 3)
    halves = np.hstack([x[:50], x[51:]])
    within, between = halves.var(0, ddof=1).mean(), 50 * halves.mean(0).var(ddof=1)
    r_hat = np.sqrt((49 / 50 * within + between / 50) / within)
    with pytest.warns(UserWarning, match=f"R-hat is {r_hat:.2f}"):
        metrics.mean_with_error(x)


def test_rare_events_need_more_samples():
    rare = np.arange(2000) % 250 == 125
    with pytest.warns(UserWarning, match="effective samples"):
        metrics.jackknife(torch.mean, np.random.default_rng(0).permutation(rare))


@pytest.mark.parametrize("series", [[0.1] * 500, [1.0, 2.0], [1.0, 2.0, 4.0]])
def test_a_series_that_shows_nothing_is_not_trusted(series):
    with pytest.warns(UserWarning, match="stuck or too short"):
        metrics.jackknife(torch.mean, series)


def test_independent_values_get_students_error():
    x = autoregressive(0, 1, 12)
    low, high = stats.ttest_1samp(x[0], 0).confidence_interval(0.97)
    assert 4 * metrics.jackknife(torch.mean, x).stderr == pytest.approx(high - low)
    assert metrics.autocorrelation_time(x) == 1


@pytest.mark.parametrize(
    ("size", "chains", "options", "advice"),
    [
        (32, 32, {"temperature": 1.0, "burn_in": 200, "samples": 200}, "stuck"),  # in stripes
        (64, 1, {"temperature": 2.269, "burn_in": 10_000, "samples": 1000}, "short|more samples"),
        (32, 32, {"temperature": 2.269, "samples": 1000}, "drift|short"),
        (8, 500, {"temperature": 2.269, "samples": 1}, "more samples"),
    ],
)
def test_every_observable_of_a_bad_run_warns(size, chains, options, advice):
    run = rt.record(rt.Ising(size), chains, seed=0, **options)
    for name in ("energy", "magnetization", "susceptibility", "specific_heat", "binder_cumulant"):
        with pytest.warns(UserWarning, match=advice):
            getattr(metrics, name)(run)


def test_magnets_of_opposite_signs_agree_on_even_observables():
    start = torch.ones(16, 16, 16) * torch.tensor([1, -1]).repeat(8)[:, None, None]
    run = rt.record(rt.Ising(16), start, temperature=1.6, burn_in=100, samples=2000, seed=0)
    assert_within(metrics.magnetization(run), rt.theory.onsager_magnetization(1.6))
    assert metrics.binder_cumulant(run).value == pytest.approx(2 / 3, abs=1e-3)


def test_chains_stuck_apart_are_reported():
    with pytest.warns(UserWarning, match="too short"):
        tau = metrics.autocorrelation_time(autoregressive(0, 1000, 4) + np.array([5, -5, 5, -5]))
    assert tau > 900


@pytest.mark.parametrize(
    ("series", "message"),
    [([1.0], "at least two"), ([1, float("nan")], "NaN"), ([0.1] * 9, "never changes")],
)
def test_bad_series_are_named(series, message):
    with pytest.raises(ValueError, match=message):
        metrics.mean_with_error(series)


def test_an_estimate_prints_the_digits_that_it_knows():
    assert str(Estimate(-1.414213, 0.00234)) == "-1.4142 ± 0.0023"
    assert str(Estimate(451.28, 0.0)) == "451.28"
    assert str(Estimate(0.273, 0.00998)) == "0.273 ± 0.010"


@pytest.mark.parametrize("field", [0.0, 0.2])
def test_observables_match_enumeration(field, device):
    lattice = rt.Ising(4, field=field).to(device)
    run = rt.record(lattice, 512, temperature=2.5, samples=300, burn_in=50, seed=0)
    exact = rt.theory.exact_ising(4, field=field, temperature=2.5)
    assert_within(metrics.magnetization(run), exact.abs_magnetization)
    for name in ("energy", "susceptibility", "specific_heat", "binder_cumulant"):
        estimate = getattr(metrics, name)(run)
        assert_within(estimate, getattr(exact, name))
        assert estimate.stderr < 0.03 * abs(estimate.value)


def test_binder_crossing_and_its_error():
    t, rng = np.linspace(2.2, 2.3, 6), np.random.default_rng(0)

    def curve(slope):
        noise = rng.normal(0, 0.002, 6)
        return [Estimate(u, 0.002) for u in 0.6 - slope * (t - 2.27) + noise]

    crossings = [metrics.binder_crossing(t, curve(0.3), curve(0.9)) for _ in range(400)]
    z = np.array([(c.value - 2.27) / c.stderr for c in crossings])
    assert abs(z.mean()) < 0.25
    assert z.std() == pytest.approx(1, abs=0.16)
    with pytest.raises(ValueError, match="do not cross"):
        metrics.binder_crossing(t, [Estimate(0.1, 0.002)] * 6, curve(0.9))
