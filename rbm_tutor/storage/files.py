"""Models on disk, as safetensors: tensors and text, never code. See docs/file-formats.md."""

import hashlib
import inspect
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._atomic import write_whole
from rbm_tutor._settings import Configured
from rbm_tutor.models import Model
from rbm_tutor.models.layers import Layer

FORMAT_VERSION = 2

PathLike = str | os.PathLike[str]


def save(model: Model, path: PathLike) -> None:
    """Write ``model`` to ``path``. If that fails, a file that was there before is still whole."""
    _checks.instance("model", model, Model, "one of the package's models, as in save(model, path)")
    write(path, model, {}, {})


def load(path: PathLike) -> Any:
    """The model in a file made by :func:`save`, or in a checkpoint, on the CPU.

    A class of your own is found by its name, so define it before you load.
    """
    tensors, metadata = read(path)
    with damage_named(path):
        name, settings = metadata["kind"], dict(json.loads(metadata["settings"]))
    kind, state = class_named(name, Model, path, metadata.get("module")), section(tensors, "model")
    # A tensor that the constructor cannot do without, such as a Hopfield network's patterns.
    arguments = inspect.signature(kind).parameters.items()
    needed = {key: state[key] for key, a in arguments if key in state and a.default is a.empty}
    try:
        with torch.random.fork_rng(devices=[]):  # the constructor's random weights are thrown away
            model = kind(**needed, **{key: rebuilt(x, path) for key, x in settings.items()})
        model.load_state_dict(state, assign=True)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} does not describe a whole {name}: {error}") from error
    return model


def class_named(name: str, base: type, path: PathLike, module: str | None) -> Any:
    """The descendant of ``base`` with that name, from that ``module`` if there are several."""
    found = [kind for kind in subclasses(base) if kind.__name__ == name]
    if not found:
        raise ValueError(f"{path} holds a {name!r}. Define or import that class first.")
    # Version 1 noted no module, and the package's own classes move between its files.
    home = (module or "rbm_tutor").partition(".")[0]
    return ([kind for kind in found if kind.__module__.partition(".")[0] == home] or found)[-1]


def rebuilt(setting: Any, path: PathLike) -> Any:
    """The layer that a setting describes, or else the setting itself."""
    if isinstance(setting, dict) and setting.keys() == {"layer", "module", "settings"}:
        return class_named(setting["layer"], Layer, path, setting["module"])(**setting["settings"])
    return setting


def settings_of(model: Model) -> str:
    """The constructor's arguments as JSON. One that is no plain value is left out, with a word."""

    def plain(x: Any) -> Any:
        if isinstance(x, Layer):
            kind = type(x)
            return {"layer": kind.__name__, "module": kind.__module__, "settings": x.settings()}
        return x.tolist()  # NumPy's numbers

    kept = {}
    for name, value in model.settings().items():
        try:
            kept[name] = json.loads(json.dumps(value, default=plain))
        except (AttributeError, TypeError):
            _checks.warn(
                f"A file holds only numbers, text and layers, so the {type(model).__name__}'s "
                f"argument {name} is not saved, and load will not pass it."
            )
    return json.dumps(kept)


def write(
    path: PathLike, model: Model, tensors: Mapping[str, Tensor], metadata: Mapping[str, str]
) -> None:
    """Write a model with further tensors and text, atomically."""
    path = _checks.path("path", path)
    everything = prefixed(model.state_dict(), "model") | dict(tensors)
    everything = {
        name: t.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, t in everything.items()
    }
    text = {
        "format": "rbm-tutor",
        "format_version": str(FORMAT_VERSION),
        "kind": type(model).__name__,
        "module": type(model).__module__,
        "settings": settings_of(model),
        **metadata,
    }
    text["checksum"] = checksum(everything, text)
    write_whole(path, safetensors.torch.save(everything, metadata=text))


def checksum(tensors: Mapping[str, Tensor], text: Mapping[str, str]) -> str:
    """The SHA-256 of the text, and of each tensor's name, type, shape and values."""
    digest = hashlib.sha256(json.dumps(dict(text), sort_keys=True).encode())
    for name, x in sorted(tensors.items()):
        digest.update(f"{name} {x.dtype} {list(x.shape)}".encode())
        digest.update(as_bytes(x))
    return digest.hexdigest()


def fingerprint(x: Tensor) -> str:
    """A short name for a tensor's values."""
    return hashlib.sha256(as_bytes(x)).hexdigest()[:12]


def as_bytes(x: Tensor) -> memoryview:
    """A tensor's values as they lie in memory."""
    return x.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data


def read(path: PathLike) -> tuple[dict[str, Tensor], dict[str, str]]:
    """All tensors and text of one of our files."""
    path = _checks.path("path", path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.{' That is a folder.' * path.is_dir()}")
    path.open("rb").close()  # safetensors would call a file that it may not read missing
    _checks.fits(f"Opening {path}", 2 * path.stat().st_size)
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            check_format(path, metadata)
            # Copies, because Windows cannot replace a file whose memory is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is cut short, or is not a safetensors file: {error}") from error
    noted = metadata.pop("checksum", None)
    if (noted or metadata["format_version"] != "1") and noted != checksum(tensors, metadata):
        raise ValueError(f"{path} is damaged: its contents do not match their checksum.")
    return tensors, metadata


def check_format(path: Path, metadata: Mapping[str, str]) -> None:
    """Refuse another program's file, or a later release's."""
    version = metadata.get("format_version", "")
    if metadata.get("format") != "rbm-tutor" or not version.isdecimal():
        raise ValueError(f"{path} is a safetensors file, but rbm-tutor did not write it.")
    if int(version) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this rbm-tutor reads up to "
            f"{FORMAT_VERSION}. Install a newer one."
        )


@contextmanager
def damage_named(path: PathLike) -> Iterator[None]:
    """A block that makes sense of a file's contents, and blames the file if it cannot."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = f"it has no usable {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {reason}") from error


def prefixed(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """``tensors`` under the names ``prefix/name``."""
    return {f"{prefix}/{name}": t for name, t in tensors.items()}


def section(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The inverse of :func:`prefixed`, which ignores all other tensors."""
    start = f"{prefix}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}


def subclasses(kind: Any) -> list[type[Configured]]:
    """All descendants of a class. One that a notebook defined again comes after its old self."""
    return [found for child in kind.__subclasses__() for found in (child, *subclasses(child))]
