"""Reading what an experiment measured."""

import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rbm_tutor import _checks
from rbm_tutor.storage import files

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Record:
    """The results of one experiment.

    Attributes:
        name: The experiment's.
        scale: ``"tiny"``, ``"recorded"`` or ``"paper"``.
        difference: How that scale differs from the paper's.
        settings: What all the runs share, the seeds included.
        hardware: The processors, threads and versions that the runs had.
        cpu_seconds: Processor time of all the runs.
        wall_seconds: Time on the clock, which includes any wait for a busy processor.
        runs: One dictionary a run: its case, such as ``seed`` and ``model``, and its results.
        folder: Where the record lies.
    """

    name: str
    scale: str
    difference: str = field(repr=False)
    settings: dict[str, Any] = field(repr=False)
    hardware: list[str]
    cpu_seconds: float
    wall_seconds: float = field(repr=False)
    runs: list[dict[str, Any]] = field(repr=False)
    folder: Path = field(repr=False)

    @property
    def command(self) -> str:
        """What to type to make this record again."""
        return f"rbm-tutor reproduce {self.name} --scale {self.scale}"

    def values(self, result: str, **where: Any) -> np.ndarray:
        """``result`` of every run that has it and matches ``where``, with the runs as first axis.

        Name everything but the seed, and that axis is the seeds.
        """
        runs = [run for run in self.runs if all(run.get(k) == v for k, v in where.items())]
        if not runs:
            known = {k: sorted({repr(run[k]) for run in self.runs if k in run}) for k in where}
            raise KeyError(f"No run of {self.name} has {where}. The runs have {known}.")
        found = [run[result] for run in runs if result in run]
        if not found:
            raise KeyError(f"No run with {where} has {result!r}. The first has {list(runs[0])}.")
        return np.array(found)

    def load(self, result: str, **where: Any) -> Any:
        """The model, in single precision, or the array that one run has kept in a file."""
        names = self.values(result, **where).tolist()
        if not str(names[0]).endswith((".safetensors", ".npz")):
            raise ValueError(f"{result!r} is not a file. Read it with .values().")
        if len(names) > 1:
            raise ValueError(f"{where} matches {len(names)} files: {names}. Narrow it down to one.")
        path = self.folder / names[0]
        if path.suffix == ".safetensors":
            return files.load(path).float()
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return arrays[result]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise damaged(path, self.folder) from error


def load_record(name: str, folder: files.PathLike | None = None) -> Record:
    """The record that comes with the book, or the one that ``reproduce`` wrote into ``folder``."""
    _checks.instance("name", name, str, "the name of an experiment")
    root = SHIPPED if folder is None else _checks.path("folder", folder)
    path = root / name / "record.json"
    if not path.is_file():
        present = sorted(found.parent.name for found in root.glob("*/record.json"))
        raise FileNotFoundError(f"{root} has no finished record of {name!r}. It has {present}.")
    content = read_json(path)
    version = content.pop("format_version", None)
    if version != FORMAT_VERSION:
        hint = f" It has version {version}: install a newer rbm-tutor." if version else ""
        raise ValueError(f"{path} is not a record of format version {FORMAT_VERSION}.{hint}")
    try:
        return Record(**content, folder=path.parent)
    except TypeError as error:
        raise damaged(path) from error


def read_json(path: Path) -> dict[str, Any]:
    """The dictionary in a file."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: Path, spoilt: Path | None = None) -> ValueError:
    """The error for a file of an experiment that cannot be read."""
    return ValueError(f"{path} is damaged. Delete {spoilt or 'it'}, and run the experiment again.")
