import numpy as np
import pytest
import torch

import rbm_tutor as rt
from helpers import OUTSIDE_DATA, assert_within, bits, exact_log_p, log_weights, random_rbm
from rbm_tutor import metrics
from rbm_tutor.metrics import annealing


@pytest.mark.parametrize("base", [None, bits(7)[[0, 1, 3, 100]]])
@pytest.mark.parametrize("label", [None, 1])
@pytest.mark.parametrize("n_temperatures", [3, 100])
@pytest.mark.parametrize("backend", ["auto", "reference"])
def test_ais_matches_enumeration(base, label, n_temperatures, backend, device):
    model = random_rbm(7, 4, n_labels=0 if label is None else 2).to(device)
    options = {"chains": 20_000 if n_temperatures == 3 else 500, "n_temperatures": n_temperatures}
    options |= {"backend": backend, "seed": 0}
    estimate = metrics.log_partition(model, method="ais", label=label, base=base, **options)
    assert_within(estimate, log_weights(model, label).logsumexp((0, 1)).item())
    assert estimate.stderr < 0.03
    assert 10 < estimate.effective_sample_size < options["chains"]


def test_the_standard_error_is_the_scatter_between_seeds():
    options = {"method": "ais", "chains": 100, "n_temperatures": 10}
    runs = [metrics.log_partition(random_rbm(), seed=seed, **options) for seed in range(200)]
    stderr = np.mean([run.stderr for run in runs])
    assert np.std([run.value for run in runs]) == pytest.approx(stderr, rel=0.22)


def test_hasty_annealing_warns_and_comes_out_too_low():
    model = random_rbm(200, 8, scale=2)
    with pytest.warns(UserWarning, match="worth only"):
        estimate = metrics.log_partition(model, method="ais", n_temperatures=3, seed=0)
    assert estimate.value < metrics.log_partition(model).value - 10


def hidden_valley(n_hidden):
    """Nearly all of Z lies where the first hidden unit is on. The other units are idle."""
    model = rt.BernoulliRBM(200, n_hidden).requires_grad_(False)
    model.weight.zero_()[0], model.hidden_bias.zero_()[0], model.visible_bias[:] = 6, -772, -2
    return model


@pytest.mark.parametrize(("n_hidden", "reason"), [(1, "exact sum"), (40, "worth only")])
def test_a_valley_that_a_tenth_of_the_data_reach_is_not_missed_in_silence(n_hidden, reason):
    """Both directions are low by the same amount here, and each has chains that agree."""
    p = torch.where(torch.arange(300) < 30, 0.98, 0.12)[:, None].expand(-1, 200)
    data = torch.bernoulli(p, generator=torch.Generator().manual_seed(0))
    options = {"method": "ais", "base": data, "n_temperatures": 100, "seed": 0}
    with pytest.warns(UserWarning, match=f"{reason}.*Raise n_temperatures"):
        found = metrics.log_partition(hidden_valley(n_hidden), **options)
    exact = metrics.log_partition(hidden_valley(1)).value + (n_hidden - 1) * np.log(2)
    assert found.value < exact - 1 and found.effective_sample_size > 50


def test_ais_without_data_says_that_it_cannot_be_checked():
    with pytest.warns(UserWarning, match="no data.*Pass the data as base"):
        metrics.log_partition(hidden_valley(40), method="ais", n_temperatures=100, seed=0)


@pytest.mark.filterwarnings("error")
def test_an_answer_without_scatter_is_not_doubted_for_its_rounding():
    model = rt.BernoulliRBM(30, 5).requires_grad_(False)
    model.weight.zero_()
    found = metrics.log_partition(model, method="ais", n_temperatures=10, seed=0)
    assert found.value == pytest.approx(35 * np.log(2))


def test_the_likelihood_carries_the_error_of_each_partition_function():
    model, rows, labels = random_rbm(n_labels=2), [4, 9, 30], [0, 1, 1]
    exact = sum(exact_log_p(model, y)[row].item() for row, y in zip(rows, labels, strict=True)) / 3
    options = {"method": "ais", "n_temperatures": 50, "seed": 0}
    assert_within(metrics.log_likelihood(model, bits(5)[rows], labels, **options), exact)


def test_the_labels_errors_are_independent_and_add_in_quadrature():
    # The four labels have the same Z, so shared random numbers would double the scatter.
    model, labels = random_rbm(n_labels=4), torch.arange(32) % 4
    model.label_weight.data.zero_()
    options = {"method": "ais", "n_temperatures": 10}
    runs = [metrics.log_likelihood(model, bits(5), labels, seed=s, **options) for s in range(60)]
    scatter = np.std([run.value for run in runs], ddof=1)  # known to 1 / √120, or 9%
    assert scatter == pytest.approx(np.mean([run.stderr for run in runs]), rel=0.3)


def test_a_model_of_another_form_is_refused():
    with pytest.raises(TypeError, match="GaussianHiddenRBM"):
        metrics.log_partition(rt.GaussianHiddenRBM(4, 2), method="ais")


def test_the_published_log_z_of_salakhutdinov_and_murrays_machine():
    path = OUTSIDE_DATA / "reference_rbm" / "cd25_500.npz"
    if not path.exists():
        pytest.skip("the published RBM is not on this machine")
    model = rt.BernoulliRBM(784, 500)
    with np.load(path) as arrays:
        model.load_state_dict({name: torch.tensor(arrays[name]) for name in model.state_dict()})
    base = rt.data.load("mnist-10k").x
    estimate = metrics.log_partition(model, method="ais", n_temperatures=14_500, base=base, seed=0)
    assert estimate.value == pytest.approx(451.28, abs=0.5)


def test_the_error_reaches_the_opposite_run_but_not_the_exact_sum():
    found = annealing.AnnealedEstimate(10.0, 0.1, 80)
    widened, reasons = annealing.compared(found, annealing.AnnealedEstimate(10.6, 0.4, 80), 100)
    assert (widened.value, widened.stderr, reasons) == (10, pytest.approx(0.5), [])
    same, [reason] = annealing.compared(found, metrics.Estimate(10.6, 0.0), 100)
    assert same == found and "exact sum gives 10.6" in reason
