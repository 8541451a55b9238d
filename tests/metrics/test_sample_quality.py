import itertools

import numpy as np
import pandas as pd
import pytest
import torch
import tqdm.auto
from scipy import linalg
from scipy.spatial.distance import cdist

from helpers import bits, log_weights, random_rbm
from rbm_tutor import metrics


def coins(n, units, p=0.5, seed=0):
    return (np.random.default_rng(seed).random((n, units)) < p).astype(float)


def test_second_moment_error_by_hand_and_by_numpy(device):
    together, apart = [[0, 0], [1, 1]], [[0, 1], [1, 0]]  # covariances of 1/4 and -1/4
    assert metrics.second_moment_error(together, apart) == 0.25
    a, b = coins(40, 700), coins(30, 700, 0.2, seed=1)
    gap = (np.cov(a.T, bias=True) - np.cov(b.T, bias=True))[np.triu_indices(700, 1)]
    ours = metrics.second_moment_error(torch.tensor(a, device=device), b)
    assert ours == pytest.approx(np.mean(gap**2), rel=1e-5)


def test_third_moment_error_sees_parity_and_uses_the_most_active_units():
    even = bits(3)[[0, 3, 5, 6]]
    assert metrics.second_moment_error(even, bits(3)) == 0
    assert metrics.third_moment_error(even, bits(3)) == 1 / 64
    a, b = coins(50, 8), coins(400, 8, np.array([0.5, 0, 0.5, 1, 0.5, 0.5, 0.05, 0.5]), seed=1)
    gaps = [
        np.subtract(*((x - x.mean(0))[:, triple].prod(1).mean() for x in (a, b)))
        for triple in itertools.combinations([0, 2, 4, 5, 7], 3)
    ]
    assert metrics.third_moment_error(a, b, units=5) == pytest.approx(
        np.mean(np.square(gaps)), 1e-4
    )


def test_spectrum_error_by_hand_and_by_numpy():
    a, b = coins(300, 20), coins(7, 20, 0.3, seed=1)
    k, m = np.meshgrid(np.fft.fftfreq(4, 1 / 4), np.fft.fftfreq(5, 1 / 5), indexing="ij")
    radii = (k**2 + m**2).round()
    powers = [abs(np.fft.fft2(x.reshape(-1, 4, 5))) ** 2 for x in (a, b)]
    gaps = [
        np.log(powers[0][:, radii == r].mean() / powers[1][:, radii == r].mean())
        for r in np.unique(radii)
    ]
    assert metrics.spectrum_error(a, b, (4, 5)) == pytest.approx(np.square(gaps).sum(), rel=1e-4)
    assert metrics.spectrum_error(a / 2, a, (4, 5)) == pytest.approx(len(gaps) * np.log(4) ** 2)


def test_energy_error_equals_the_enumerated_mean_energy():
    model = random_rbm()
    joint = log_weights(model).detach()
    energies = -(joint.softmax(1) * joint).sum(1)
    expected = float(energies[:9].mean() - energies[20:].mean()) ** 2
    assert metrics.energy_error(bits(5)[:9], bits(5)[20:], model) == pytest.approx(expected, 1e-4)


def test_adversarial_accuracy_equals_scipys_distances_with_ties_as_halves(device):
    a, b = coins(600, 20), coins(600, 20, 0.4, seed=1)

    def own_kind(x, other):
        within, between = (cdist(x, x) + 99 * np.eye(600)).min(1), cdist(x, other).min(1)
        assert (within == between).any()
        return (within < between).mean() + (within == between).mean() / 2

    ours = metrics.adversarial_accuracy(torch.tensor(a, device=device), b)
    assert (ours.source, ours.target) == pytest.approx((own_kind(b, a), own_kind(a, b)))
    assert metrics.adversarial_accuracy(coins(50, 99), coins(50, 99)).error == 0.5  # memorised


def test_entropy_gap_has_the_sign_of_the_extra_disorder():
    real = coins(200, 300, 0.1)
    assert metrics.entropy_gap(real, real) == 0
    assert metrics.entropy_gap(coins(200, 300, seed=1), real) > 0.2
    assert metrics.entropy_gap(0 * real, real) == pytest.approx(-0.5, abs=0.03)
    assert abs(metrics.entropy_gap(coins(200, 300, 0.1, seed=1), real)) < 0.02


def test_entropy_gap_serves_spins_and_real_numbers():
    a, b = coins(200, 300, seed=1), coins(200, 300, 0.1)
    assert metrics.entropy_gap(2 * a - 1, 2 * b - 1) == metrics.entropy_gap(a, b)
    real, other = np.random.default_rng(0).normal(size=(2, 200, 300))
    assert abs(metrics.entropy_gap(other, real)) < 0.01
    # Half the rows, a quarter as wide, need two bits less of about seven.
    assert -0.2 < metrics.entropy_gap(other / 4, real) < -0.07


def test_the_most_active_real_units_are_those_that_vary_most():
    a, b = np.random.default_rng(0).exponential(size=(2, 50, 5)) * [9, 0.5, 9, 0.5, 9]
    moments = [(x - x.mean(0))[:, ::2].prod(1).mean() for x in (a, b)]
    assert metrics.third_moment_error(a, b, units=3) == pytest.approx(
        np.diff(moments)[0] ** 2, 1e-4
    )


def test_real_samples_may_stray_from_the_range_of_the_data():
    real = np.random.default_rng(0).random((50, 4)) / 2
    assert metrics.second_moment_error(real - 0.1, real) == pytest.approx(0, abs=1e-12)


def test_every_column_of_a_frame_counts_unless_it_is_evidently_a_label():
    a, b, error = coins(40, 4), coins(40, 4, 0.2, seed=1), metrics.second_moment_error
    generated, real = (pd.DataFrame(x, columns=[*"abc", "target"]) for x in (a, b))
    assert error(generated, real) == error(a, real) == error(generated, b) == error(a, b)
    without = error(a[:, :3], b[:, :3])
    assert error(a[:, :3], real) == without != error(a, b)
    for labels in (np.arange(40) % 10, ["cat", "dog"] * 20):
        assert error(generated.assign(target=labels), real.assign(target=labels)) == without


def test_adversarial_accuracy_shows_its_progress(monkeypatch, capsys):
    bar = tqdm.auto.tqdm
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    at_once = {"delay": 0, "disable": False}
    monkeypatch.setattr(tqdm.auto, "tqdm", lambda *args, **given: bar(*args, **given | at_once))
    metrics.adversarial_accuracy(coins(600, 4), coins(600, 4))
    assert "0/5" in capsys.readouterr().err


def test_adversarial_accuracy_is_the_same_on_a_device_without_doubles(monkeypatch):
    a, b = coins(300, 784, 0.02), coins(300, 784, 0.02, seed=1)
    expected = metrics.adversarial_accuracy(a, b)
    monkeypatch.setattr(metrics.resemblance, "precise", torch.Tensor.float)
    monkeypatch.setattr(torch.Tensor, "double", None)
    found = metrics.adversarial_accuracy(a, b)
    assert (found.source, found.target) == pytest.approx((expected.source, expected.target))


def test_frechet_distance_by_hand_and_by_scipy():
    assert metrics.frechet_distance([[0], [1], [2]], [[2], [5], [8]]) == pytest.approx(4**2 + 2**2)
    a, b = coins(300, 9), coins(200, 9, 0.2, seed=1)
    mixing = torch.randn(9, 4, generator=torch.Generator().manual_seed(0))
    f, g = (x @ mixing.double().numpy() for x in (a, b))
    c, d = np.cov(f.T), np.cov(g.T)
    expected = np.square(f.mean(0) - g.mean(0)).sum() + np.trace(c + d - 2 * linalg.sqrtm(c @ d))
    assert metrics.frechet_distance(a, b, lambda x: x @ mixing) == pytest.approx(expected, 1e-5)
    assert metrics.frechet_distance(a[:3], a[:3]) == pytest.approx(0, abs=1e-12)  # singular


def test_a_perfect_model_scores_what_the_docstrings_say():
    n = 200
    pairs = [(coins(n, 64, seed=2 * s), coins(n, 64, seed=2 * s + 1)) for s in range(60)]

    def mean(metric, *arguments):
        return np.mean([metric(*pair, *arguments) for pair in pairs])

    assert mean(metrics.second_moment_error) == pytest.approx(2 / n / 16, rel=0.05)
    assert mean(metrics.third_moment_error) == pytest.approx(2 / n / 64, rel=0.05)
    k = np.fft.fftfreq(8, 1 / 8)
    shared = np.unique(k[:, None] ** 2 + k**2, return_counts=True)[1][1:]
    assert mean(metrics.spectrum_error, (8, 8)) == pytest.approx(
        (2 / shared).sum() * 2 / n, rel=0.3
    )
    sources = [metrics.adversarial_accuracy(*pair).source for pair in pairs]
    assert np.mean(sources) == pytest.approx(0.5, abs=0.02)
    assert np.std(sources) == pytest.approx(0.6 / n**0.5, rel=0.4)


@pytest.mark.parametrize(
    ("metric", "generated", "message"),
    [
        (metrics.second_moment_error, coins(5, 3), "3 units and real has 4"),
        (metrics.second_moment_error, coins(5, 4) * np.nan, "NaN"),
        (metrics.third_moment_error, coins(1, 4), "n ≥ 2"),
        (metrics.adversarial_accuracy, coins(9, 4), "first 5 of both"),
        (metrics.entropy_gap, 2 * coins(5, 4) - 1, "between 0 and 1"),
    ],
)
def test_bad_samples_are_named(metric, generated, message):
    with pytest.raises(ValueError, match=message):
        metric(generated, coins(5, 4))
