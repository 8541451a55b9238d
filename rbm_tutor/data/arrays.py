"""Arrays in NumPy's files and in IDX, MNIST's format. Nothing here unpickles."""

import math
import re
import warnings
import zipfile
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from rbm_tutor.data.limits import require_room

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
DATA_WORDS = {"", "x", "data", "images", "features", "samples"}
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
SPLIT_WORD = re.compile("train|test|val(id(ation)?)?", re.I)


def reader(head: bytes) -> Callable[[IO[bytes]], np.ndarray] | None:
    """What reads a file that begins so, if it holds an array."""
    if len(head) > 3 and head[:2] == b"\0\0" and head[2] in IDX_TYPES and 0 < head[3] <= 4:
        return read_idx
    return read_npy if head.startswith(b"\x93NUMPY") else None


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    npy = np.lib.format
    try:
        old = npy.read_magic(file) == (1, 0)
        return (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    except Exception as error:  # NumPy lets the errors of Python's parser through.
        raise ValueError("It is damaged: the array's header cannot be read.") from error


def read_npy(file: IO[bytes]) -> np.ndarray:
    shape, _, dtype = npy_header(file)
    if dtype.hasobject:
        raise ValueError(
            "It holds Python objects, which could run code when read. Save numbers, as with "
            "array.astype(float), and words with array.astype(str)."
        )
    require_room(math.prod(shape) * max(1, dtype.itemsize / 4))
    file.seek(0)
    try:
        array = np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise ValueError(f"It is cut short of the {shape} values that it announces.") from error
    if file.read(1):
        raise ValueError("It goes on after its array. Save several arrays with numpy.savez.")
    return array


def read_idx(file: IO[bytes]) -> np.ndarray:
    # The third byte is the type and the fourth the number of axes. Their lengths follow.
    _, _, kind, axes = file.read(4)
    shape = [int.from_bytes(file.read(4), "big") for _ in range(axes)]
    dtype = np.dtype(IDX_TYPES[kind])
    require_room(math.prod(shape) * max(1, dtype.itemsize / 4))
    size = math.prod(shape) * dtype.itemsize
    content = file.read(size + 1)
    if len(content) != size:
        raise ValueError(f"It is damaged: its length does not fit its shape, {tuple(shape)}.")
    return np.frombuffer(content, dtype).reshape(shape)


def read_npz(
    file: IO[bytes], split: str, key: str | None, label: Any
) -> tuple[np.ndarray, np.ndarray | None]:
    """The examples and their labels. If ``label`` is a position, the labels are not looked for."""
    with zipfile.ZipFile(file) as archive:
        keys = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
        if not keys:
            raise ValueError(
                "It is an archive without NumPy arrays. Save a workbook as CSV and a tensor with "
                "numpy.save, and unpack anything else."
            )

        def read(argument: str, name: str) -> np.ndarray:
            if name not in keys:
                raise ValueError(f"{argument}={name!r} is not one of its arrays, {keys}.")
            with archive.open(f"{name}.npy") as member:
                return read_npy(member)

        if key is None:
            key = data_key(keys, split)
        elif split == "test" and parts(key)[1] != "test":
            raise ValueError("Give either key or split, since key alone says which array to read.")
        x = read("key", key)
        if label is None and (label := label_key(keys, key)) is None:
            for name in (name for name in keys if parts(name)[1] in ("", parts(key)[1])):
                shape = npy_header(archive.open(f"{name}.npy"))[0]
                if shape != x.shape and shape[:1] == x.shape[:1]:
                    message = f"The array {name!r} has an entry for each example, but was left out."
                    warnings.warn(f"{message} Pass label={name!r} or label=False.", stacklevel=2)
        return x, read("label", label) if isinstance(label, str) else None


def parts(key: str) -> tuple[str, str]:
    """What an array holds and its split: X_train is ("x", "train")."""
    split = SPLIT_WORD.search(key)
    return SPLIT_WORD.sub("", key).strip("_-. ").lower(), split[0].lower() if split else ""


def data_key(keys: list[str], split: str) -> str:
    offered = [key for key in keys if parts(key)[0] not in LABEL_WORDS] or keys
    found = [key for key in offered if parts(key)[1] == split]
    if not found and split == "train":
        found = [key for key in offered if not parts(key)[1]]
    if len(found) > 1:
        found = [key for key in found if parts(key)[0] in DATA_WORDS]
    if len(found) != 1:
        raise ValueError(
            f"It is unclear which of the arrays {keys} is the {split} data. Name it with key=."
        )
    return found[0]


def label_key(keys: list[str], key: str) -> str | None:
    others = [other for other in keys if other != key and parts(other)[1] == parts(key)[1]]
    found = [other for other in others if parts(other)[0] in LABEL_WORDS]
    if len(found) > 1:
        raise ValueError(f"Each of {found} could be the labels. Name one with label=.")
    return found[0] if found else None
