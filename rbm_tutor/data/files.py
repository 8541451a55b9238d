"""A reader's own file or folder. A file's kind is told by its content, not by its name."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from rbm_tutor import _checks
from rbm_tutor.data import arrays, converting, images
from rbm_tutor.data.dataset import Dataset
from rbm_tutor.data.layout import SEPARATORS
from rbm_tutor.data.sources import find

FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code when read. Save it with numpy.save",
    rb"\xd0\xcf\x11\xe0": "a workbook. Save it as CSV",
    rb"MATLAB \d": "MATLAB's. Read it with scipy.io.loadmat, and pass the array to as_dataset",
    rb"\x89HDF": "HDF5. Read it with h5py, and pass the array to as_dataset",
    rb"PAR1\x15": "Parquet. Read it with pandas, and pass the frame to as_dataset",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": "compressed, but not by gzip. Unpack it",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the raw data, or save as CSV",
    rb"\s*(\[\s*[\[{]|\{\s*\")": "JSON or a printed array. Save it with numpy.savetxt",
}


def read(path: Path, split: str, options: dict[str, Any]) -> Dataset:
    """The data at ``path``. ``options`` holds every keyword of ``load``, None where not given."""
    try:
        if path.is_dir() or images.SUFFIXES.fullmatch(path.suffix):
            return read_pictures(path, split, options)
        return images.reshaped(read_file(path, split, options), options["size"], options["color"])
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{path}: {error}") from error.__cause__
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path}: It is damaged or cut short ({error}).") from error


def checked(options: dict[str, Any]) -> dict[str, Any]:
    for name in ("color", "header"):
        if options[name] is not None and not isinstance(options[name], bool):
            raise TypeError(f"{name} must be True or False, not {options[name]!r}.")
    if options["skip"] is not None:
        _checks.count("skip", options["skip"], minimum=0)
    if options["separator"] is not None:
        _checks.one_of("separator", options["separator"], (*SEPARATORS, ":"))
    if options["decimal"] is not None:
        _checks.one_of("decimal", options["decimal"], (".", ","))
    return options | {"size": images.as_size(options["size"])}


def refuse_unused(what: str, options: dict[str, Any], *used: str) -> None:
    """An argument that would have no effect means that the data is not what the caller thinks."""
    for name, value in options.items():
        if value is not None and name not in used and not (name == "label" and value is False):
            raise ValueError(f"{name}={value!r} does not apply to {what}.")


def refuse_split(split: str) -> None:
    if split != "train":
        raise ValueError("It has no test part. Make one with load(path).split(n_train, n_test).")


def read_pictures(path: Path, split: str, options: dict[str, Any]) -> Dataset:
    refuse_unused("image files", options, "size", "color")
    size, color = options["size"], options["color"]
    if path.is_dir():
        return images.read_folder(path, split, size, color, options["label"] is None)
    refuse_split(split)
    return images.read_files([path], size, color)


@contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes], bytes]]:
    """A file's content, with a gzip or a zip of one file undone, and its first bytes."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if file.peek().startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(file))
        elif file.peek().startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(file)
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
            if len(names) == 1 and not names[0].endswith((".npy", ".xml")):
                with suppress(RuntimeError):  # With a password, it is left to be unpacked.
                    file = stack.enter_context(archive.open(names[0]))
        file.seek(0)
        yield file, file.peek(64)[:64]


def read_file(path: Path, split: str, options: dict[str, Any]) -> Dataset:
    label, ignore = options["label"], options["ignore"]
    with opened(path) as (file, head):
        if head.startswith((b"PK\3\4", b"PK\5\6")):
            refuse_unused("an archive", options, "key", "label", "ignore", "size", "color")
            x, y = arrays.read_npz(file, split, options["key"], label)
            return from_arrays(x, y, label, ignore)
        refuse_split(split)
        if reader := arrays.reader(head):
            refuse_unused("an array", options, "label", "ignore", "size", "color")
            x = reader(file)
            y = None if x.dtype.names else labels_beside(path, label)
            return from_arrays(x, y, label, ignore)
        for signature, what in FOREIGN.items():
            if re.match(signature, head):
                raise ValueError(f"It is {what}.")
        refuse_unused("a table", options, *options.keys() - {"key", "size", "color"})
        from rbm_tutor.data.tables import read_table  # pandas is loaded only now.

        return read_table(file, options)


def labels_beside(path: Path, label: Any) -> np.ndarray | None:
    """The labels in the file that ``label`` names, or in the one named as MNIST's are."""
    other = None
    if isinstance(label, str | Path):
        other = Path(label).expanduser()
        other = other if other.is_file() else path.parent / other
        if not other.is_file():
            raise ValueError(f"label={str(label)!r} must be a file of labels or a position.")
    elif label is None and re.search("images.idx3", path.name):
        name = re.sub("images(.)idx3", r"labels\1idx1", path.name).removesuffix(".gz")
        other = find([path.parent], name, f"{name}.gz")
    if other is None:
        return None
    with opened(other) as (file, head):
        try:
            if reader := arrays.reader(head):
                return reader(file)
            raise ValueError("It must be a .npy or an IDX file.")
        except ValueError as error:
            raise ValueError(f"Its labels, {other.name}, cannot be read. {error}") from error


def from_arrays(x: np.ndarray, y: np.ndarray | None, label: Any, ignore: Any) -> Dataset:
    """Images of bytes are scaled to run from 0 to 1, unless they hold only 0 and 1 already."""
    label = label if y is None else None
    if x.dtype.names and x.ndim == 1:
        import pandas as pd

        data = converting.from_frame(pd.DataFrame(x), label, ignore)
    else:
        data = converting.without_columns(converting.from_array(x), label, ignore)
    if x.dtype == np.uint8 and x.ndim > 2 and x.max() > 1:
        data = replace(data, x=data.x.div_(255))
    return data if y is None else converting.with_labels(data, y)
