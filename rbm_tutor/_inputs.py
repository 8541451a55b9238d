"""From whatever holds a reader's data to rows and labels. No value is rescaled on the way."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._tensors import real as real
from rbm_tutor._tensors import rows, unpack
from rbm_tutor.data import Dataset, as_dataset

# A tensor, an array, a data frame, or a data set of ours or of torch's.
Data = Tensor | Dataset | Any


def examples(name: str, value: Data, width: int | None = None) -> Dataset:
    """One or more rows, which should have this ``width``, with the labels that came with them."""
    data = dataset(name, value)
    return Dataset(rows(name, data.x, width), data.y, data.image_shape)


def dataset(name: str, value: Data) -> Dataset:
    """``as_dataset``, with errors that carry ``name``. Plain rows keep their type."""
    if isinstance(value, Dataset):
        return value
    if isinstance(value, Tensor | np.ndarray) and value.ndim <= 2:
        return Dataset(_checks.tensor(name, value))
    if isinstance(value, torch.utils.data.DataLoader):
        raise TypeError(f"{name} must hold all the examples, not batches. Pass its .dataset.")
    try:
        return as_dataset(value)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} cannot be read: {error}") from error


@unpack.register(object)
def read(value: Data, name: str) -> tuple[Tensor, Tensor | None]:
    """How ``as_rows`` opens a reader's container. The models themselves know only tensors."""
    data = dataset(name, value)
    return data.x, data.y
