import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch
from PIL import Image
from torch.utils.data import IterableDataset, Subset, TensorDataset

from rbm_tutor.data import Dataset, as_dataset, limits

BITS = np.array([[0, 1, 1, 0], [1, 0, 0, 0], [1, 1, 0, 1]])


@pytest.mark.parametrize(
    "data",
    [
        *(BITS.astype(kind) for kind in (bool, "u1", "u8", ">i4", "f2", "f8", np.longdouble)),
        *(torch.tensor(BITS).to(kind) for kind in (torch.bool, torch.int8, torch.bfloat16)),
        BITS[::-1].copy()[::-1],
        np.asfortranarray(BITS),
        BITS.tolist(),
        list(torch.tensor(BITS)),
        torch.tensor(BITS).float().requires_grad_(),
        torch.tensor(BITS).to_sparse(),
        scipy.sparse.csr_matrix(BITS),
        pd.DataFrame(BITS),
        pd.DataFrame(BITS).astype("boolean"),
        pd.DataFrame(BITS).astype(str),
        pd.DataFrame(BITS).astype({0: bool, 1: "category", 2: "Int64"}).reset_index(),
        TensorDataset(torch.tensor(BITS)),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_container_gives_the_same_rows(data):
    result = as_dataset(data)
    assert (result.x.tolist(), result.x.dtype) == (BITS.tolist(), torch.float32)
    assert (result.y, result.image_shape, result.x.requires_grad) == (None, None, False)


def test_a_tensor_keeps_its_memory_and_precision(device):
    x = torch.tensor(BITS, dtype=torch.float64, device=device)
    assert as_dataset(x).x.data_ptr() == x.data_ptr()
    assert as_dataset(x.to("meta")).x.is_meta


def test_images_become_rows_with_channels_last():
    colour = torch.arange(120.0).view(2, 4, 5, 3)
    for batch in (colour, colour.permute(0, 3, 1, 2)):
        data = as_dataset(batch)
        assert (data.image_shape, data.x.flatten().tolist()) == ((4, 5, 3), list(range(120)))
    grey = torch.arange(40.0).view(2, 4, 5)
    for batch in (grey, grey[:, None], grey[..., None]):
        data = as_dataset(batch)
        assert (data.image_shape, data.x.flatten().tolist()) == ((4, 5), list(range(40)))


def test_labels_come_from_pairs_frames_and_columns():
    x, y = torch.tensor(BITS), torch.tensor([2, 0, 2])
    for data in (
        as_dataset(Subset(TensorDataset(x, y), [0, 1, 2])),
        as_dataset(TensorDataset(x, torch.eye(3)[y])),
        as_dataset(list(zip(BITS.tolist(), y.tolist(), strict=True))),
        as_dataset(pd.DataFrame(BITS).assign(id=["a", "b", "c"], Label=[2.0, 0.0, 2.0])),
        as_dataset(np.c_[BITS, y], label=-1),
    ):
        assert (data.x.tolist(), data.y.tolist()) == (BITS.tolist(), [2, 0, 2])
    pets = as_dataset(pd.DataFrame(BITS).assign(pet=["dog", "cat", "dog"]), label="pet")
    assert (pets.y.tolist(), pets[:1].label_names) == ([1, 0, 1], ("cat", "dog"))
    signs = as_dataset(np.c_[[1, -1, 1], BITS], label=0)
    assert (signs.y.tolist(), signs.label_names) == ([1, 0, 1], ("-1", "1"))


def test_a_column_unlike_the_rest_is_pointed_out():
    with pytest.warns(UserWarning, match="label='kind'"):
        as_dataset(pd.DataFrame(BITS).assign(kind=[3, 1, 3]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("targets", [BITS / 3, BITS, BITS[:, 0] / 3, BITS.reshape(3, 2, 2)])
def test_targets_that_are_not_classes_are_left_out(targets):
    pairs = TensorDataset(torch.tensor(BITS), torch.tensor(targets))
    with pytest.warns(UserWarning, match="targets are not classes"):
        data = as_dataset(pairs)
    for same in (data, as_dataset(pairs, label=False)):
        assert (same.x.tolist(), same.y) == (BITS.tolist(), None)


def test_pillow_images_are_scaled():
    data = as_dataset([(Image.new("L", (3, 2), shade), 1) for shade in (51, 255)])
    assert (data.image_shape, data.y.tolist()) == ((2, 3), [1, 1])
    assert data.x[:, 0].tolist() == pytest.approx([0.2, 1])


def test_an_endless_stream_is_refused(monkeypatch):
    class Endless(IterableDataset):
        def __iter__(self):
            while True:
                yield torch.zeros(4)

    monkeypatch.setattr(limits, "MOST_VALUES", 10_000)
    with pytest.raises(ValueError, match="the limit on this computer"):
        as_dataset(Endless())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([0, 1, 1], r"single sample, pass data\[None\]"),
        (np.zeros((0, 4)), "at least one row"),
        ([[0, 1], [1]], "same length"),
        ([[0, 1], [1, np.nan]], r"NaN, first at \[1, 1\]"),
        ([[1e300, 0]], "infinite"),
        (BITS * 1j, "real numbers"),
        (np.ma.masked_equal(BITS, 0), "masked"),
        (None, "not NoneType"),
        ("digits.csv", r"load\('digits.csv'\)"),
        (np.zeros((2, 5, 5, 4)), "1 or 3 channels"),
        (np.zeros((2, 3, 5, 3)), "1 or 3 channels"),
        ((BITS, np.arange(3)), "pass labels apart"),
        (np.broadcast_to(0, (10**6, 10**6)), "GiB of memory"),
        (pd.DataFrame({"a": [0, None]}), r"NaN in row 2, column 1 \('a'\)"),
        (pd.DataFrame({"a": [0, 1], "b": ["1", "l"]}), "'l' is not a number"),
        (pd.DataFrame({"a": [0, 1], "label": ["cat", None]}), "label of example 2 is missing"),
        (pd.DataFrame({"x": [0, 1], "y": [1, 0]}), "label='y', or label=False"),
    ],
)
def test_what_cannot_be_data_says_why(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_dataset(data)


def test_other_scales_are_converted_only_on_request():
    pixels = Dataset(torch.tensor([[0.0, 51, 255]]))
    for convert in (pixels.binarize, pixels.to_spins):
        with pytest.raises(ValueError, match=r"\.rescale\(0, 255\)"):
            convert()
    assert pixels.rescale(0, 255).x[0].tolist() == pytest.approx([0, 0.2, 1])
    assert as_dataset(2 * BITS - 1).rescale(-1, 1).x.tolist() == BITS.tolist()
    with pytest.raises(ValueError, match="from 0 to 255, beyond -1 to 1"):
        pixels.rescale(-1, 1)
