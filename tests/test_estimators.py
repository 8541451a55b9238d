import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import assert_follows, bits, exact_log_p, exact_p
from rbm_tutor import PCD, units
from rbm_tutor.estimators import RBMTransformer

DIGITS, LABELS = load_digits(return_X_y=True)
RNG = np.random.default_rng(0)
# Two patterns, with a tenth of the bits flipped.
BITS = 1.0 * ((RNG.random((100, 1)) < 0.5) ^ (RNG.random((100, 5)) < 0.1) ^ (np.arange(5) < 2))


def two_clouds(n, seed):
    """Far from the origin, on unlike scales, and 4 standard deviations apart on each axis."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.5
    return (rng.normal(size=(n, 2)) + 4 * y[:, None]) * [1000, 0.01] + [5000, -3], y


def small(**options):
    return RBMTransformer(**{"n_components": 3, "random_state": 0} | options)


@pytest.mark.filterwarnings("ignore:log Z")
@parametrize_with_checks([RBMTransformer(16, n_iter=2)])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_its_features_of_digits_are_as_useful_as_those_of_scikit_learns_rbm():
    def accuracy(kind, x):
        rbm = kind(64, n_iter=10, random_state=0)
        pipeline = make_pipeline(rbm, LogisticRegression(C=100, max_iter=2000))
        return pipeline.fit(x[::2], LABELS[::2]).score(x[1::2], LABELS[1::2])

    theirs = accuracy(BernoulliRBM, DIGITS / 16)
    error = (theirs * (1 - theirs) / len(DIGITS[1::2])) ** 0.5
    assert accuracy(RBMTransformer, DIGITS / 16) > theirs - 2 * error
    assert accuracy(RBMTransformer, DIGITS) > theirs - 2 * error  # from 0 to 16: Gaussian units


def test_a_grid_search_over_a_pipeline_prefers_more_units():
    pipeline = make_pipeline(MinMaxScaler(), small(n_iter=5), LogisticRegression(max_iter=500))
    search = GridSearchCV(pipeline, {"rbmtransformer__n_components": [1, 32]}, cv=2)
    search.set_params(error_score="raise").fit(DIGITS[:600], LABELS[:600])
    assert search.best_params_ == {"rbmtransformer__n_components": 32}


def test_a_grid_search_without_labels_prefers_a_trained_machine():
    search = GridSearchCV(small(k=5), {"n_iter": [0, 80]}, cv=2)
    assert search.fit(BITS).best_params_ == {"n_iter": 80}


def test_features_scores_and_samples_are_those_of_the_enumerated_machine():
    fitted, states = small(n_iter=5).fit(BITS), bits(5).numpy()
    field = states @ fitted.components_.T + fitted.intercept_hidden_
    np.testing.assert_allclose(fitted.transform(states), 1 / (1 + np.exp(-field)))
    np.testing.assert_allclose(fitted.score_samples(states), exact_log_p(fitted.rbm_).detach())
    assert_follows(torch.tensor(fitted.sample(4000, steps=100)), exact_p(fitted.rbm_))
    fitted.partial_fit(BITS)  # which changes Z
    assert np.exp(fitted.score_samples(states)).sum() == pytest.approx(1)


def test_gaussian_units_learn_real_data_on_its_own_scale():
    (x, _), (unseen, y) = two_clouds(1000, 0), two_clouds(2000, 1)
    fitted = small(n_components=4, n_iter=80, batch_size=100, learning_rate=0.02, k=10).fit(x)
    assert isinstance(fitted.rbm_.visible, units.Gaussian)
    one, two = (GaussianMixture(n, random_state=0).fit(x).score(unseen) for n in (1, 2))
    assert abs(fitted.score(unseen) - two) < (two - one) / 4
    features = fitted.transform(unseen)
    assert LogisticRegression().fit(features, y).score(features, y) > 0.98
    drawn = fitted.sample(2000, steps=100)
    assert np.corrcoef(drawn.T)[0, 1] == pytest.approx(0.8, abs=0.1)
    np.testing.assert_allclose(drawn.std(0), x.std(0), rtol=0.25)
    assert (abs(drawn.mean(0) - x.mean(0)) < 0.5 * x.std(0)).all()


@pytest.mark.parametrize(("visible", "low"), [("gaussian", -300), ("relu", 0)])
def test_the_density_adds_up_to_one_on_the_scale_of_the_data(visible, low):
    x = np.random.default_rng(0).gamma(2, 10, (100, 1))
    fitted, grid = small(visible=visible).fit(x), np.linspace(low, 300, 5001)
    density = np.exp(fitted.score_samples(grid[:, None]))
    assert integrate.simpson(density, x=grid) == pytest.approx(1, abs=1e-4)


def test_a_large_machine_is_normalised_by_annealing():
    x = np.random.default_rng(0).normal(size=(100, 1))
    fitted, grid = small(n_components=40).fit(x), np.linspace(-10, 10, 2001)
    density = np.exp(fitted.score_samples(grid[:, None]))
    assert integrate.simpson(density, x=grid) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("visible", "hidden", "x"),
    [
        ("binary", "gaussian", BITS),
        ("binary", "relu", BITS),
        ("spin", "spin", 2 * BITS - 1),
        (
            lambda n: units.Categorical(n // 2, 2),
            "relu",
            np.eye(2)[BITS.astype(int)].reshape(100, 10),
        ),
    ],
)
def test_every_kind_of_unit_learns_at_the_default_rate(visible, x, hidden):
    before, after = (small(visible=visible, hidden=hidden, n_iter=n).fit(x) for n in (0, 50))
    assert after.score(x) > before.score(x) + 0.5


def test_a_layer_may_be_wider_than_its_units():
    fitted = small(hidden=partial(units.Categorical, q=4), n_iter=1).set_output(transform="pandas")
    features = fitted.fit_transform(pd.DataFrame(BITS, columns=[*"abcd", "target"]))
    assert features.shape == (100, 12) and fitted.n_features_in_ == 5
    np.testing.assert_allclose(features.sum(axis=1), 3)


def test_partial_fit_goes_on_with_the_same_chains_also_after_pickling(monkeypatch):
    whole = small(n_iter=3, batch_size=30, hidden="spin").fit(BITS)
    parts = small(batch_size=30, hidden="spin")
    for _ in range(3):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(BITS)))
    assert parts.state_.age == 12 and parts.state_.chains.shape == (30, 5)
    np.testing.assert_array_equal(parts.components_, whole.components_)
    last, starts = parts.state_.chains.clone(), []
    monkeypatch.setattr(PCD, "start", lambda *given: starts.append(given[3].clone()) or given[3])
    parts.partial_fit(BITS[:7])
    assert len(starts) == 1 and torch.equal(starts[0], last)


def test_a_random_state_settles_everything_and_leaves_the_global_generators_alone():
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    a, b, c = (
        small().fit(BITS),
        small().fit(sparse.csr_array(BITS)),
        small(random_state=1).fit(BITS),
    )
    assert (a.components_ == b.components_).all() and (a.components_ != c.components_).any()
    assert (a.sample(50) == b.sample(50)).all()
    assert (a.sample(50) != a.sample(50, random_state=1)).any()
    assert torch.equal(before[0], torch.get_rng_state())
    assert (before[1] == np.random.get_state()[1]).all()  # noqa: NPY002


@pytest.mark.parametrize(
    "wrong",
    [
        {"n_components": 0},
        {"learning_rate": 0},
        {"learning_rate": "fast"},
        {"batch_size": 2.5},
        {"batch_size": 10**13},
        {"n_iter": -1},
        {"visible": "real"},
        {"hidden": "auto"},
        {"hidden": abs},
        {"k": 0},
        {"random_state": "x"},
    ],
    ids=str,
)
def test_a_wrong_argument_is_named_and_leaves_nothing_fitted(wrong):
    transformer = small(**wrong)
    with pytest.raises((TypeError, ValueError), match=rf"\b{next(iter(wrong))}\b"):
        transformer.fit(BITS)
    with pytest.raises(ValueError, match="not fitted"):
        transformer.transform(BITS)


def test_data_that_does_not_suit_the_units_is_refused():
    with pytest.raises(ValueError, match="X must lie between 0 and 1"):
        small(visible="binary").fit(DIGITS)
    with pytest.raises(ValueError, match="X must lie between 0 and 1"):
        small().partial_fit(BITS).partial_fit(2 * BITS)
