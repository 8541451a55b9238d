"""The same examples give the same results, whatever holds them."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from torch.utils.data import DataLoader, Subset, TensorDataset

import rbm_tutor as rt
from helpers import assert_same_model, exact_log_p, random_rbm
from rbm_tutor import metrics

X = (torch.rand(12, 16, generator=torch.Generator().manual_seed(0)) < 0.4).float()
Y, OTHER = torch.arange(12) % 3, X.roll(1, 1)
QUIET = {"updates": 2, "batch_size": 6, "lr": 0.1, "seed": 0, "progress": False}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

ARRAY_TYPES = ["?", "u1", "i1", "u2", "u4", "u8", ">i4", "f2", ">f8", "g", "O"]
TENSOR_TYPES = [torch.bool, torch.uint8, torch.uint16, torch.int64, torch.bfloat16, torch.float64]
HOLDERS = {
    **{f"array of {kind}": X.numpy().astype(kind) for kind in ARRAY_TYPES},
    **{f"tensor of {kind}": X.to(kind) for kind in TENSOR_TYPES},
    "reversed view": X.flip(0).numpy()[::-1],
    "read-only array": np.broadcast_to(X.numpy(), X.shape),
    "tensor with a gradient": X.clone().requires_grad_(),
    "sparse tensor": X.to_sparse(),
    "sparse matrix": sparse.csr_matrix(X.numpy()),
    "lists": X.tolist(),
    "list of tensors": list(X),
    "images": X.view(12, 4, 4),
    "images with a channel": X.view(12, 1, 4, 4).numpy(),
    "frame": pd.DataFrame(X.numpy()),
    "frame of mixed types": pd.DataFrame(X.numpy()).astype({0: bool, 1: "Int64", 2: "boolean"}),
    "torch data set": TensorDataset(X),
}
LABELLED = {
    "our data set": rt.data.Dataset(X, Y),
    "our data set of arrays": rt.data.Dataset(X.numpy(), Y.numpy()),
    "frame with labels": pd.DataFrame(X.numpy()).assign(label=Y.numpy()),
    "torch data set with labels": Subset(TensorDataset(X.view(12, 1, 4, 4), Y), range(12)),
}
USES = {
    "train": lambda x: rt.train(random_rbm(16), x, rt.PCD(1), **QUIET).values,
    "sample": lambda x: rt.sample(random_rbm(16), x, steps=1, seed=0).tolist(),
    "log_likelihood": lambda x: metrics.log_likelihood(random_rbm(16), x),
    "pseudo_likelihood": lambda x: metrics.pseudo_likelihood(random_rbm(16), x),
    "classify": lambda x: metrics.classify(random_rbm(16, 3, 3), x, [0, 1, 2]).tolist(),
    "as generated": lambda x: metrics.second_moment_error(x, OTHER),
    "as real": lambda x: metrics.adversarial_accuracy(OTHER, x),
    "as base": lambda x: metrics.log_partition(
        random_rbm(16, scale=0.01), method="ais", base=x, n_temperatures=5, seed=0
    ),
}


@pytest.mark.parametrize("holder", HOLDERS | LABELLED)
def test_every_holder_gives_what_a_tensor_gives(holder):
    for name, use in USES.items():
        assert use((HOLDERS | LABELLED)[holder]) == use(X), name


def with_labels(data, labels=None):
    model = random_rbm(16, 3, 3)
    return (
        rt.train(model, data, rt.PCD(1), labels=labels, **QUIET).values,
        metrics.log_likelihood(model, data, labels),
        metrics.pseudo_likelihood(model, data, labels),
        metrics.fit_label_offsets(model, data, labels).tolist(),
    )


@pytest.mark.parametrize("holder", LABELLED)
def test_labels_come_with_their_data_unless_others_are_given(holder):
    data, ours = LABELLED[holder], LABELLED["our data set"]
    assert with_labels(data) == with_labels(X, Y) != with_labels(X, 2 - Y)
    assert with_labels(data, 2 - Y) == with_labels(X, 2 - Y)
    model = random_rbm(16)
    assert metrics.knn_accuracy(model, data, data, k=3) == metrics.knn_accuracy(
        model, ours, ours, k=3
    )


@pytest.mark.parametrize(
    "labels",
    [Y.tolist(), Y.float(), Y.numpy().astype("u2"), pd.Series(Y.numpy(), dtype="category")],
)
def test_labels_may_be_whole_numbers_of_any_type(labels):
    assert with_labels(X, labels) == with_labels(X, Y)


def test_colour_images_give_the_same_rows_with_channels_first_or_last():
    images = torch.rand(5, 2, 4, 3, generator=torch.Generator().manual_seed(0))
    for batch in (images, images.permute(0, 3, 1, 2)):
        assert torch.equal(rt.sample(random_rbm(24), batch, steps=0), images.flatten(1))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (255 * X, "x / 255"),
        ((255 * X).byte().view(12, 4, 4).numpy(), "x / 255"),
        (TensorDataset(255 * X, Y), "x / 255"),
        (2 * X - 1, r"\(s \+ 1\) / 2"),
        (pd.DataFrame(2 * X.numpy() - 1), r"\(s \+ 1\) / 2"),
        (X / X, "contains NaN"),
        (pd.DataFrame(X.numpy()).replace(0, pd.NA), "contains NaN"),
        (np.ma.masked_equal(X.numpy(), 0), "contains NaN"),
        (X[:0], "n ≥ 1"),
        (TensorDataset(X[:0]), "at least one row"),
        (X[:, 1:], "16 visible units|15"),
        (X[0], r"\[None\]"),
        (X + 1j, "real numbers"),
        (X.numpy().astype(str), "real numbers"),
        (DataLoader(TensorDataset(X)), r"its \.dataset"),
        ("digits.csv", r"load\('digits.csv'\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_data_is_refused_everywhere_with_its_remedy(data, message):
    for name, use in USES.items():
        if not (name == "sample" and isinstance(data, str)):  # which takes it for a count
            with pytest.raises((TypeError, ValueError), match=message):
                use(data)


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (X.T, Y, r"pass data\.T"),
        (X[0].view(4, 4), 0, r"pass data\[None\]"),
        (torch.column_stack([Y, X]), Y, "one column hold labels"),
        (X, Y + 1, r"run from 1 to 3\. Renumber them"),
        (X, torch.eye(3)[Y], r"labels\.argmax\(1\)"),
        (X, Y / 2, "must be integers"),
        (X, ["cat"] * 12, "labels must be a tensor or an array of real numbers"),
    ],
)
def test_a_misshapen_table_is_recognised(data, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        with_labels(data, labels)


@pytest.mark.parametrize(
    ("kind", "wrong", "remedy"),
    [
        (rt.BernoulliRBM, (255 * X).byte(), "x / 255"),
        (rt.BernoulliRBM, 2 * X - 1, "(s + 1) / 2"),
        (rt.DreamingBM, X, "2 * x - 1"),
        (rt.DreamingBM, (255 * X).byte(), "2.0 * (x > 127) - 1"),
    ],
)
def test_the_conversion_that_an_error_names_gives_the_right_data(kind, wrong, remedy):
    model, expected = kind(16, 2, seed=0), kind(16, 2, seed=0)
    with pytest.raises(ValueError) as refusal:
        rt.train(model, wrong, rt.CD(1), **QUIET)
    assert remedy in str(refusal.value)
    rt.train(model, eval(remedy, {"x": wrong, "s": wrong}), rt.CD(1), **QUIET)
    rt.train(expected, X if kind is rt.BernoulliRBM else 2 * X - 1, rt.CD(1), **QUIET)
    assert_same_model(model, expected)


SIZES = st.integers(1, 5)
TABLES = arrays(st.sampled_from(ARRAY_TYPES[:-2]).map(np.dtype), st.tuples(SIZES, SIZES))


@seeded
@given(TABLES)
def test_any_table_is_taken_unchanged_if_it_is_in_range_and_refused_if_not(table):
    model = random_rbm(table.shape[1]).double()
    values = table.astype(float)
    if ((values >= -1e-5) & (values <= 1 + 1e-5)).all():  # A scaler's rounding is taken off.
        assert rt.sample(model, table, steps=0).tolist() == values.clip(0, 1).tolist()
    else:
        with pytest.raises(ValueError, match=r"start (must lie between|contains NaN)"):
            rt.sample(model, table, steps=0)


@seeded
@given(
    arrays(bool, st.tuples(SIZES, SIZES)),
    SIZES,
    st.integers(1, 20),
    st.sampled_from([rt.CD(1), rt.PCD(2), rt.Rdm(1)]),
)
def test_any_sizes_train_and_score_as_enumeration_says(table, n_hidden, batch_size, scheme):
    """Among them one row, one unit, columns that never change, and batches beyond the data."""
    model, before = rt.BernoulliRBM(table.shape[1], n_hidden, seed=0), table.copy()
    rt.train(model, table, scheme, **QUIET | {"batch_size": batch_size, "backend": "reference"})
    exact = exact_log_p(model)[rt.theory.state_index(table)].mean().item()
    assert metrics.log_likelihood(model, table).value == pytest.approx(exact, abs=1e-5)
    assert (table == before).all()


@seeded
@given(st.floats(), st.sampled_from([rt.metropolis, rt.wolff, rt.single_site_metropolis]))
def test_any_temperature_gives_spins_or_is_refused(temperature, sampler):
    try:
        spins = sampler(rt.Ising(3), 2, temperature=temperature, sweeps=1, seed=0)
    except ValueError as error:
        assert "temperature" in str(error)
        assert not 0 < temperature < np.inf
    else:
        assert (spins.abs() == 1).all()


@seeded
@given(st.floats(0.01, 1e5), st.integers(2, 50))
def test_an_exact_energy_lies_between_the_ground_state_and_zero(temperature, size):
    assert -2 - 1e-6 <= rt.theory.finite_lattice_energy(size, temperature) <= 1e-6
    assert -2 - 1e-6 <= rt.theory.onsager_energy(temperature) <= 1e-6
