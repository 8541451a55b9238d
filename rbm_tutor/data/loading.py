"""Data sets by name or by path."""

from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rbm_tutor import _checks
from rbm_tutor.data import mnist, published
from rbm_tutor.data.dataset import Dataset

BUNDLED = ("mnist-10k", "fashion-mnist-10k")
NAMES = (*BUNDLED, *mnist.SOURCES, *published.READERS)


def load(
    name_or_path: str | PathLike[str],
    split: str = "train",
    *,
    label: str | int | list[str | int] | PathLike[str] | None = None,
    ignore: str | int | list[str | int] | None = None,
    size: int | tuple[int, int] | None = None,
    color: bool | None = None,
    key: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """A data set by its name, or your own file or folder.

    Images come out with values from 0 to 1. The numbers of a table stay as they are: see
    :meth:`Dataset.rescale`. The keywords are seldom needed, and where a file is ambiguous the error
    names the one that settles it.

    Args:
        name_or_path: ``"mnist-10k"`` and ``"fashion-mnist-10k"`` come with the package: the first
            10,000 training and 2,000 test images. ``"mnist"``, ``"fashion-mnist"``, ``"genomes"``,
            ``"silhouettes"`` and ``"cifar10"`` are taken from the folder that the environment
            variable ``RBM_TUTOR_DATA`` names, or else downloaded once. Anything else is the path of
            a table of text, a ``.npy``, ``.npz`` or IDX file (each may be zipped), or a folder of
            images whose sub-folders are the labels.
        split: ``"train"`` or ``"test"``. Of your own data, an ``.npz`` with ``x_train`` and
            ``x_test`` has both, and so has a folder with sub-folders ``train`` and ``test``.
        label: The column of labels, by its name or its position from 0, or a list of one-hot
            columns. Or the array of labels in an ``.npz``, or the file of labels for a ``.npy`` or
            IDX file. False means none, and takes every column of numbers as a unit.
        ignore: Columns to leave out, by name or position.
        size: A side or ``(height, width)``. Images are cropped around their centre and resized.
        color: True for red, green and blue, False for grey. By default, grey if all images are.
        key: Which array of an ``.npz`` holds the examples.
        header: Whether a table has a row of column names.
        skip: How many lines to pass over at the top of a table.
        separator: ``","``, ``";"``, ``"|"``, ``":"``, a tab, or ``" "`` for any white space.
        decimal: ``"."`` or ``","``.
    """
    if not isinstance(name_or_path, str | PathLike):
        raise TypeError(
            f"load takes a name or a path, not {type(name_or_path).__name__}. For data in memory, "
            "use as_dataset."
        )
    _checks.one_of("split", split, ("train", "test"))
    from rbm_tutor.data import files, images  # Pillow is loaded only now.

    options: dict[str, Any] = {"label": label, "ignore": ignore, "size": size, "color": color}
    options |= {"key": key, "header": header, "skip": skip}
    options = files.checked(options | {"separator": separator, "decimal": decimal})
    if name_or_path in NAMES:
        files.refuse_unused(str(name_or_path), options, "size", "color")
        data = images.reshaped(by_name(str(name_or_path), split), options["size"], color)
        return Dataset(data.x, image_shape=data.image_shape) if label is False else data
    path = Path(name_or_path).expanduser()
    if not name_or_path or not path.exists():
        raise NotFound(
            f"{str(name_or_path)!r} is neither a file or folder (looking from {Path.cwd()}) nor "
            f"one of {', '.join(map(repr, NAMES))}."
        )
    return files.read(path, split, options)


class NotFound(FileNotFoundError, ValueError):
    """A word that is not found may be a wrong path or a wrong name, so it is caught as either."""


def by_name(name: str, split: str) -> Dataset:
    if name in published.READERS:
        return published.READERS[name](split)
    if name in BUNDLED:
        bundle = resources.files("rbm_tutor.data") / "bundled" / f"{name}.npz"
        with bundle.open("rb") as file, np.load(file) as arrays:
            images, labels = arrays[f"x_{split}"], arrays[f"y_{split}"]
    else:
        images, labels = mnist.whole_set(name, split)
    x = torch.tensor(images).flatten(1).float() / 255
    return Dataset(x, torch.tensor(labels).long(), images.shape[1:])
