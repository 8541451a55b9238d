import math

import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import rbm_tutor as rt
from rbm_tutor.data import Dataset
from rbm_tutor.experiments.dreaming.network import feed_forward_curves
from rbm_tutor.metrics import knn_accuracy


def same(x):
    return x


def two_clouds(n, seed):
    """Unit Gaussians with means 2 apart: the best classifier is right Φ(1) = 84.1% of the time."""
    y = torch.arange(n) % 2
    x = torch.randn(n, 3, generator=torch.Generator().manual_seed(seed))
    return Dataset(x + torch.tensor([2, 0, 0]) * y[:, None], y)


REFERENCE, TEST = two_clouds(1000, 0), two_clouds(3000, 1)


def test_without_ties_knn_is_scikit_learns():
    expected = [
        KNeighborsClassifier(k).fit(REFERENCE.x, REFERENCE.y).score(TEST.x, TEST.y) for k in (1, 7)
    ]
    assert knn_accuracy(same, REFERENCE, TEST, k=[1, 7]) == expected
    assert knn_accuracy(same, REFERENCE, TEST, k=7) == expected[1]


def test_a_tie_goes_to_the_nearest_of_the_commonest_labels():
    reference = Dataset(torch.arange(1.0, 6)[:, None], torch.tensor([0, 9, 4, 4, 9]))
    nine = Dataset(torch.zeros(1, 1), torch.tensor([9]))
    assert knn_accuracy(same, reference, nine, k=[1, 4, 5]) == [0, 0, 1]


def test_whitening_undoes_any_linear_map_even_with_repeated_features():
    mixing = torch.tensor([[1.0, 1, 0, 0], [30, 30, 5, 0], [0, 0, 1, 9]])
    whitened = knn_accuracy(lambda x: x @ mixing + 3, REFERENCE, TEST, whiten=True)
    expected = knn_accuracy(PCA(whiten=True).fit(REFERENCE.x).transform, REFERENCE, TEST)
    assert whitened == pytest.approx(expected, abs=0.002)
    assert knn_accuracy(lambda x: x @ mixing, REFERENCE, TEST) < whitened - 0.03


def test_a_models_features_are_its_hidden_means():
    model = rt.GaussianHiddenRBM(20, 2, seed=0)
    data = rt.data.noisy_copies(rt.data.random_patterns(4, 20, seed=1), 50, noise=0.2, seed=2)
    expected = knn_accuracy(lambda v: v @ model.weight.T / 20, data[:100], data[100:])
    assert knn_accuracy(model, data[:100], data[100:]) == expected


def test_the_feed_forward_network_reaches_the_best_possible_accuracy():
    curves = feed_forward_curves(same, REFERENCE, TEST, epochs=25, seed=0)
    assert curves["epochs"] == [1, 2, 5, 10, 20, 25]
    assert curves["test_accuracy"][-1] == pytest.approx(0.841, abs=4.5 * math.sqrt(0.134 / 3000))
    assert curves["test_loss"][-1] < curves["test_loss"][0] < math.log(2) + 0.2
    again = feed_forward_curves(same, REFERENCE, TEST, epochs=2, seed=0)
    assert again["train_loss"] == curves["train_loss"][:2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: knn_accuracy(same, REFERENCE[:5], TEST), "5 reference points"),
        (lambda: knn_accuracy(same, REFERENCE, TEST, k=0), "k must be at least 1"),
        (lambda: knn_accuracy(same, REFERENCE, Dataset(TEST.x)), "test must be a Dataset with"),
        (lambda: knn_accuracy(rt.DreamingBM(3, 2), REFERENCE, TEST), "units of ±1"),
        (lambda: feed_forward_curves(same, REFERENCE, TEST, epochs=0), "epochs must be at least"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
