"""The door of the measures: what they compare becomes checked tensors here."""

import math
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import _checks, _door, _inputs
from rbm_tutor._inputs import Data
from rbm_tutor.data import Dataset, as_dataset
from rbm_tutor.models import BoltzmannMachine, Machine, Model, TwoLayerModel

PIXELS, BITS, SPINS = "0–255 pixels", "values between 0 and 1", "values between -1 and 1"


def as_pair(
    generated: Data,
    real: Data,
    *,
    min_units: int = 1,
    same_size: bool = False,
    names: tuple[str, str] = ("generated", "real"),
) -> tuple[Tensor, Tensor]:
    """Both as checked float32 ``(n, units)``, on the device of the first. Errors use ``names``."""
    for a, b in product(*map(readings, names, (generated, real))):
        if a.shape[1] == b.shape[1]:
            break
    else:
        raise ValueError(f"{names[0]} has {a.shape[1]} units and {names[1]} has {b.shape[1]}.")
    for name, x in zip(names, (a, b), strict=True):
        if len(x) < 2 or x.shape[1] < min_units:
            raise ValueError(
                f"{name} must have shape (n, units), with n ≥ 2 and units ≥ {min_units}, "
                f"not {tuple(x.shape)}."
            )
    if same_size and len(a) != len(b):
        raise ValueError(
            f"generated has {len(a)} rows and real has {len(b)}, but this measure needs as many of "
            f"each. Pass the first {min(len(a), len(b))} of both."
        )
    scales = dict(zip(map(scale, (a, b)), names, strict=True))
    if PIXELS in scales:
        raise ValueError(f"{scales[PIXELS]} holds {PIXELS}. Convert them with x / 255.")
    if {BITS, SPINS} <= scales.keys():
        raise ValueError(
            f"{scales[BITS]} holds {BITS}, but {scales[SPINS]} holds {SPINS}. Convert ±1 spins "
            "with (s + 1) / 2, or 0/1 values with 2 * x - 1."
        )
    return a, b.to(a.device)


def readings(name: str, value: Data) -> list[Tensor]:
    """The rows of ``value``. A frame's column that is named like labels, but is on the scale of
    the others, may be one more unit: then the rows with it come first, and those without it next.
    """
    x = _inputs.examples(name, value).x.float()
    if not x.isfinite().all():
        raise ValueError(f"{name} contains NaN or infinity. Remove or fill in those rows.")
    if hasattr(value, "columns"):
        with suppress(ValueError):  # labels that are words
            if scale(whole := as_dataset(value, label=False).x) == scale(x):
                return [whole, x]
    return [x]


def scale(x: Tensor) -> str | None:
    """The scale that ``x`` is evidently on. Other numbers, such as real units, have none."""
    low, high = map(float, x.aminmax())
    if low >= 0 and 127 < high <= 255 and not x.frac().any():
        return PIXELS
    if low == -1 and high <= 1:
        return SPINS
    return BITS if 0 <= low < 1 and high <= 1 else None


def as_planes(rows: Tensor, image_shape: Sequence[int], name: str = "x") -> Tensor:
    """Rows of pixels as images, ``(n, colours, height, width)``."""
    rows, sides = (
        _checks.tensor(name, rows),
        image_shape if isinstance(image_shape, Sequence) else (),
    )
    shape = [_checks.count("Each side in image_shape", side) for side in sides]
    if len(shape) not in (2, 3) or rows.shape[1:] != (math.prod(shape),):
        raise ValueError(
            f"{name} has shape {tuple(rows.shape)}, and so is not rows of images with image_shape "
            f"{image_shape!r:.40}. That is (height, width), or (height, width, 3) for colour."
        )
    return rows.reshape(len(rows), *shape[:2], -1).permute(0, 3, 1, 2)


def machine(model: Any, *, conditional: bool = False) -> Machine:
    """``model``, if it is a machine that has labels just if it is to be ``conditional``."""
    _door.require_machine(model)
    kind = type(model).__name__
    if conditional and not model.n_labels:
        raise ValueError(f"The model, a {kind}, has no labels. Use a ConditionalRBM.")
    if model.n_labels and not conditional:
        raise TypeError(f"model must be one without labels, such as a BernoulliRBM, not a {kind}.")
    return model


@torch.no_grad()
def extracted(extractor: Any, x: Tensor, name: str, batch: int | None = None) -> Tensor:
    """The features ``(n, d)`` of the rows ``x``, on the CPU. A model's are its hidden means."""
    if isinstance(extractor, Model | type) or not callable(extractor):
        _checks.instance("extractor", extractor, TwoLayerModel, "an RBM or a function of the rows")
        x, extractor = extractor.as_rows(x, name), extractor.hidden_mean
    found = []
    for part in x.split(batch or len(x)):
        h = _checks.tensor("What the extractor returns", extractor(part)).detach().cpu()
        if h.ndim != 2 or len(h) != len(part) or not h.isfinite().all():
            raise ValueError(
                f"extractor must turn {len(part)} rows of {name} into as many rows with no NaN, "
                f"but gave {_checks.described(h)}."
            )
        found.append(h)
    return torch.cat(found)


def labelled(extractor: Any, value: Data, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The features of a data set, and a label for each row."""
    data = _inputs.examples(name, value)
    if data.y is None or len(data.y) != len(data):
        raise ValueError(f"{name} must be a Dataset with a label for each row: Dataset(x, y).")
    return extracted(extractor, data.x, name).float().numpy(), _checks.array("labels", data.y)


def labelled_images(data: Dataset) -> tuple[Tensor, Tensor]:
    """Images ``(n, *image_shape)`` and their labels."""
    if not isinstance(data, Dataset) or data.y is None or data.image_shape is None:
        raise ValueError("data must be a Dataset with labels and an image_shape.")
    return data.x.reshape(-1, *data.image_shape), data.y


def neighbour_counts(k: Any, n_points: int) -> list[int]:
    """One or more numbers of neighbours, as a list."""
    ks = [_checks.count("k", each) for each in (k if isinstance(k, Iterable) else [k])]
    if not ks or max(ks) > n_points:
        raise ValueError(f"k must be from 1 to the {n_points} reference points, not {k}.")
    return ks


def at_least(n: int, model: Machine, value: Data, name: str) -> Tensor:
    """``n`` or more rows that suit ``model``."""
    if len(x := model.as_rows(value, name)) < n:
        raise ValueError(f"{name} must have at least {n} rows, not {len(x)}.")
    return x


def offsets(value: Any, table: Tensor) -> Tensor:
    """One number for each label, to add to a ``table`` ``(n, n_labels)``."""
    x = _checks.tensor("offsets", value).to(table)
    if x.shape != table.shape[1:] or x.isnan().any():
        raise ValueError(
            f"offsets must be {table.shape[1]} numbers with no NaN, not {_checks.described(x)}."
        )
    return x


def shares(model: Machine, labels: Any, n: int) -> Tensor:
    """The share of ``n`` rows that has each of the model's labels, none of which may be absent."""
    model.as_labels(labels, n)
    y = _checks.tensor("labels", labels).cpu().long().expand(n)
    counts = y.bincount(minlength=model.n_labels)
    if absent := (counts == 0).nonzero().flatten().tolist():
        raise ValueError(f"An offset needs examples of its label, and labels has none of {absent}.")
    return counts.double() / n


def is_grey(model: Machine, v: Tensor) -> bool:
    """Whether ``v`` has values between those that discrete visible units take."""
    values = v.new_tensor(model.visible_values)
    return len(values) > 0 and not torch.isin(v, values).all()


def observables(
    only: Any, model: Machine, real: Tensor, shape: Any, test: Any, extractor: Any, log_z: Any
) -> list[str]:
    """The names in ``only``, or else all that the other arguments of ``follow_chains`` allow."""
    if log_z is not None:
        _checks.finite("log_z", log_z)
    if shape is not None:
        as_planes(real, shape, "real")
    cannot_anneal = log_z is None and not (
        _door.is_plain_rbm(model) or type(model) is BoltzmannMachine
    )
    lacks = {
        "energy": not isinstance(model, TwoLayerModel) and "hidden units",
        "second_moment": model.n_visible < 2 and "two or more units",
        "third_moment": model.n_visible < 3 and "three or more units",
        "spectrum": shape is None and "image_shape",
        "adversarial_train": False,
        "adversarial_test": test is None and "test",
        "entropy_gap": False,
        "frechet": extractor is None and "an extractor",
        "log_likelihood": "data that is not grey"
        if is_grey(model, real)
        else cannot_anneal and "log_z",
    }
    if only is None:
        return [name for name, lacking in lacks.items() if not lacking]
    _checks.instance("only", only, Collection, "a list of names")
    names = [only] if isinstance(only, str) else list(only)
    for name in names:
        _checks.one_of("Each name in only", name, lacks)
        if lacks[name]:
            raise ValueError(f"The observable {name!r} needs {lacks[name]}.")
    return names
