"""Checks of arguments. Each error names the argument, its value and what is allowed."""

import math
import os
import sys
import warnings
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from numbers import Integral, Number
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor


def warn(message: str) -> None:
    """Warn, and point at the reader's own line: the first one outside the package."""
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and (
        frame.f_code.co_filename.startswith(package) or frame.f_code.co_name == "decorate_context"
    ):  # the second is the wrapper of torch.no_grad
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def count(name: str, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    """``value`` as a whole number from ``minimum`` to ``maximum``."""
    if isinstance(value, Tensor) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Integral):
        hint = " Convert it with int()." if isinstance(value, float) and value.is_integer() else ""
        raise TypeError(f"{name} must be a whole number, not {described(value)}.{hint}")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}.")
    if int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum}, not {value}.")
    return int(value)


def finite(name: str, value: Any, minimum: float = -math.inf) -> float:
    """``value`` as a finite float of at least ``minimum``."""
    try:
        is_finite = math.isfinite(value)
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(f"{name} must be a single number, not {described(value)}.") from None
    if not is_finite:
        raise ValueError(f"{name} must be finite, not {value}.")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, not {value}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """``value`` as a finite float above zero."""
    if finite(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}.")
    return float(value)


def duration(name: str, value: Any) -> float:
    """``value`` as a float from zero to infinity."""
    return math.inf if tensor(name, value).tolist() == math.inf else finite(name, value, minimum=0)


def one_of(name: str, value: Any, allowed: Collection[str]) -> None:
    """Refuse a ``value`` that is not among the ``allowed`` words."""
    if not isinstance(value, str) or value not in allowed:
        words = ", ".join(map(repr, allowed))
        raise ValueError(f"{name} must be one of {words}, not {described(value)}.")


def instance(name: str, value: Any, kind: Any, wanted: str) -> None:
    """Refuse a ``value`` that is not of this ``kind``, which ``wanted`` puts into words."""
    if not isinstance(value, kind):
        unmade = isinstance(value, type) and issubclass(value, kind)
        hint = f" Make one with {value.__name__}(...)." if unmade else ""
        raise TypeError(f"{name} must be {wanted}, not {described(value)}.{hint}")


def path(name: str, value: Any) -> Path:
    """``value`` as a path, with ``~`` as the home folder."""
    instance(name, value, str | os.PathLike, "the name of a file or folder")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's own refuses "~draft")


def array(name: str, value: Any) -> np.ndarray:
    """A new array of a type that torch computes with. Missing values become NaN."""
    try:
        if hasattr(value, "x") and not hasattr(value, "__array__"):
            raise TypeError
        plain = value.detach().cpu().numpy() if isinstance(value, Tensor) else value
        x = np.array(plain.toarray() if hasattr(plain, "toarray") else plain, order="C")
        if x.dtype.kind == "O" and all(isinstance(e, Number | np.bool_) for e in x.flat):
            x = x.astype(float)  # as from a data frame whose columns differ in type
    except (TypeError, ValueError, RuntimeError):
        x = np.array(None)
    if x.dtype.kind not in "biuf":
        hint = " For a data set, pass its .x or .y." if hasattr(value, "x") else ""
        raise TypeError(
            f"{name} must be a tensor or an array of real numbers, with rows of equal length, "
            f"not {described(value)}.{hint}"
        )
    if np.ma.is_masked(value):
        return np.where(value.mask, np.nan, x).astype(float)
    if x.dtype.kind == "u" and x.itemsize > 1:
        return x.astype(np.int64)
    return x.astype(float if x.itemsize > 8 else x.dtype.newbyteorder("="), copy=False)


def tensor(name: str, value: Any) -> Tensor:
    """A tensor as it is; an array, a data frame or a nested list as a new tensor."""
    return value if isinstance(value, Tensor) else torch.from_numpy(array(name, value))


def is_count(start: Any) -> bool:
    """Whether a sampler's ``start`` is a number of chains rather than their states."""
    return np.isscalar(start)


def fits(what: str, size: int, device: torch.device | None = None) -> None:
    """Refuse ``size`` bytes if the computer has fewer. A GPU refuses by itself, and at once."""
    if size > memory() and (device is None or device.type == "cpu"):
        raise ValueError(
            f"{what} would need {min(size, 1e300) / 1e9:.3g} GB, and this computer has "
            f"{memory() / 1e9:.3g} GB of memory. Choose a smaller size."
        )


@cache
def memory() -> float:
    """The bytes that the computer has, or a container's share of them."""
    # Windows tells neither, but nor does it promise memory that it has not got.
    limits = [2.0**63]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def described(value: Any) -> str:
    """``value`` in a few words, however large it is."""
    if isinstance(value, type):
        return f"the class {value.__name__}"
    if value is None or isinstance(value, Number | str):
        return f"{value!r:.60}"
    name = type(value).__name__
    shape = f" of shape {tuple(value.shape)}" if isinstance(value, Tensor | np.ndarray) else ""
    return f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}{shape}"
