"""A data set from whatever a reader already has in memory."""

import math
import sys
import warnings
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.data import columns
from rbm_tutor.data.dataset import Dataset
from rbm_tutor.data.labels import as_labels
from rbm_tutor.data.limits import require_room


def as_dataset(data: Any, *, label: Any = None, ignore: Any = None) -> Dataset:
    """A data set from an array, a tensor, a data frame or a torch data set.

    Numbers are never rescaled: for 0–255 pixels or ±1 spins, see :meth:`Dataset.rescale`.

    Args:
        data: Rows ``(n, n_visible)`` of any real or boolean type. Or a batch of images,
            ``(n, height, width)``, with an axis of 1 or 3 channels after ``n`` or last if they have
            one. Or a data frame. Or a torch data set or list whose items are examples or
            ``(example, label)``. Pillow images come out from 0 to 1.
        label: For a frame or rows, the columns of labels, or False, as in :func:`load`.
        ignore: For a frame or rows, the columns to leave out.

    Returns:
        ``.x`` is float32, except that a float64 tensor stays so. A tensor keeps its device, and
        is not copied if it need not be.
    """
    if isinstance(data, str | PathLike):
        raise TypeError(f"data must hold the examples. Read them with load({str(data)!r}) first.")
    if hasattr(data, "columns"):
        return from_frame(data, label, ignore)
    if isinstance(data, torch.utils.data.Dataset) or holds_examples(data):
        data = from_examples(data, label is not False)
    return without_columns(data if isinstance(data, Dataset) else from_array(data), label, ignore)


def holds_examples(data: Any) -> bool:
    """Whether a list holds arrays, images or pairs, and not just rows of plain numbers."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return is_pair(data[0]) or isinstance(data[0], Tensor | np.ndarray) or is_picture(data[0])


def is_picture(item: Any) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(item, pillow.Image)


def is_pair(item: Any) -> bool:
    """Whether this is ``(example, label)`` or ``(example,)``, and not a row of numbers."""
    if not isinstance(item, list | tuple) or not item:
        return False
    first = item[0]
    if isinstance(first, list | tuple):
        return len(item) == 2 and np.isscalar(item[1])
    return is_picture(first) or getattr(first, "ndim", 0) > 0


def real_tensor(data: Any) -> Tensor:
    """``data`` as a dense tensor of floats."""
    if isinstance(data, Tensor):
        if data.is_complex():
            raise TypeError("data must hold real numbers, not complex ones.")
        require_room(data.numel() if data.layout != torch.strided else 0)
        data = data.detach().to_dense()
        return data if data.dtype == torch.float64 else data.float()
    if hasattr(data, "toarray"):  # one of SciPy's sparse matrices
        require_room(math.prod(data.shape))
        data = data.toarray()
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError("data has masked values. Fill them in with .filled(value).")
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError("The rows of data must all have the same length.") from None
    if array.dtype.kind not in "biuf":
        kind = f"an array of {array.dtype}" if array.ndim else type(data).__name__
        raise TypeError(
            f"data must be real numbers in an array, tensor, frame or data set, not {kind}."
        )
    require_room(array.size)
    with np.errstate(over="ignore"):
        return torch.from_numpy(array.astype(np.float32, order="C"))


def from_array(data: Any) -> Dataset:
    """Rows, or a batch of images, with the values as they are."""
    x = real_tensor(data)
    shape = tuple(x.shape)
    if x.numel() == 0:
        raise ValueError(f"data must have at least one row and one column, not the shape {shape}.")
    if x.ndim < 2:
        raise ValueError(
            f"data must have shape (n, n_visible), not {shape}. For a single sample, pass "
            "data[None]."
        )
    if x.ndim > 3:
        x = channels_last(x)
    rows = x.flatten(1)
    # On a GPU this would wait for the device, and the models check the values again anyway.
    if rows.is_cpu and not all(map(math.isfinite, rows.aminmax())):
        i, j = divmod(int(rows.isfinite().flatten().byte().argmin()), rows.shape[1])
        what = "NaN" if rows[i, j].isnan() else "an infinite value"
        raise ValueError(f"data contains {what}, first at [{i}, {j}]. Remove or fill in such rows.")
    return Dataset(rows, image_shape=tuple(x.shape[1:]) if x.ndim > 2 else None)


def channels_last(x: Tensor) -> Tensor:
    """Images with an axis of channels, as ``(n, height, width)`` or ``(n, height, width, 3)``."""
    first, last = x.shape[1], x.shape[-1]
    if x.ndim == 4 and (first, last) != (3, 3):
        if 1 in (first, last) and 3 not in (first, last):
            return x[:, 0] if first == 1 else x[..., 0]
        if 3 in (first, last) and 1 not in (first, last):
            return x if last == 3 else x.movedim(1, -1)
    raise ValueError(
        f"In the shape {tuple(x.shape)} there is not exactly one axis of 1 or 3 channels. Give "
        "images as (n, height, width) or (n, height, width, 3), or rows with .reshape(n, -1)."
    )


def with_labels(data: Dataset, labels: Any) -> Dataset:
    """``data`` with these labels: numbers or words, a column of them, or one-hot rows."""
    labels = np.asarray(labels)
    if labels.shape == (1, len(data)):
        labels = labels.T
    if labels.ndim not in (1, 2) or len(labels) != len(data):
        raise ValueError(f"There are {len(data)} examples, but labels of shape {labels.shape}.")
    y, names = as_labels(labels.reshape(len(data), -1))
    return replace(data, y=y.to(data.x.device), label_names=names)


def without_columns(data: Dataset, label: Any, ignore: Any) -> Dataset:
    """``data`` with the columns that the caller names taken out. Nothing is guessed."""
    if label is False:
        data, label = replace(data, y=None, label_names=None), None
    if label is None and ignore is None:
        return data
    if data.image_shape is not None:
        raise ValueError("label and ignore name columns of a table, but these are images.")
    kept, found = columns.roles(None, [["0"] * data.x.shape[1]], label, ignore)
    rest = replace(data, x=data.x[:, kept])
    return with_labels(rest, data.x[:, found].cpu()) if found else rest


def from_frame(frame: Any, label: Any, ignore: Any) -> Dataset:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):  # such as a frame of Polars
        frame = pd.DataFrame({name: np.asarray(frame[name]) for name in frame.columns})
    if frame.empty:
        raise ValueError(f"data must have at least one row and one column, not {frame.shape}.")
    require_room(frame.size)
    names = [str(name).strip() for name in frame.columns]
    sample = [[str(cell) for cell in row] for row in frame.head(100).to_numpy(object)]
    kept, found = columns.roles(names, sample, label, ignore)
    x = columns.numbers(frame.iloc[:, kept])
    if not (finite := np.isfinite(x)).all():
        i, j = divmod(int(finite.argmin()), len(kept))
        cell, where = frame.iloc[i, kept[j]], columns.describe(kept[j], names)
        if columns.is_missing(cell):
            raise ValueError(f"data contains NaN in row {i + 1}, {where}. Remove or fill it in.")
        raise ValueError(
            f"In row {i + 1}, {where} of data, {str(cell)!r} is not a number. "
            f"{columns.settle(kept[j], names)}, in a call of as_dataset."
        )
    if not columns.keeps_all(ignore):
        columns.warn_of_strays(x, kept, names, label)
    data, cells = Dataset(torch.from_numpy(x)), frame.iloc[:, found]
    return with_labels(data, np.where(cells.isna(), "", cells.to_numpy(object))) if found else data


def from_examples(source: Any, labelled: bool) -> Dataset:
    """One row for each item of a torch data set or a list."""
    sized = hasattr(source, "__len__")
    indexed = sized and not isinstance(source, torch.utils.data.IterableDataset)
    examples: list[Tensor] = []
    labels = []
    for i, item in enumerate((source[i] for i in range(len(source))) if indexed else source):
        example, *rest = item if is_pair(item) else [item]
        if len(rest) > 1 or isinstance(example, dict):
            raise ValueError("Each item of data must be an example, or (example, label).")
        if is_picture(example):
            from rbm_tutor.data.images import pixels

            example = pixels(example)
        examples.append(real_tensor(example))
        if examples[i].shape != examples[0].shape:
            raise ValueError(
                f"data[{i}] has shape {tuple(examples[i].shape)}, but data[0] has "
                f"{tuple(examples[0].shape)}. Give all examples one size, and pass labels apart."
            )
        # The second term ends a stream that has no end.
        require_room((len(source) if sized else i + 1) * (examples[0].numel() + 100 * (not sized)))
        labels += [y.tolist() if hasattr(y, "tolist") else y for y in rest if labelled]
    data = from_array(torch.stack(examples) if examples else [])
    if not labels:
        return data
    try:
        data = with_labels(data, labels)
    except ValueError as error:
        warnings.warn(f"The targets are not classes, so .y is None. {error}", stacklevel=3)
        return data
    classes = getattr(source, "classes", None)  # torchvision's names for the labels
    if isinstance(classes, list | tuple) and data.label_names is None:
        return replace(data, label_names=tuple(map(str, classes)))
    return data
