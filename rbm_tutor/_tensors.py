"""Checks of the shapes and values of tensors, and the ones that every machine has as methods."""

import math
from functools import singledispatch
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from rbm_tutor import _checks

# What a scaler's rounding may leave outside a unit's range.
ROUNDING = 1e-5
KNOWN_LABELS: WeakValueDictionary[tuple[int, int], Tensor] = WeakValueDictionary()
CONVERSIONS = {
    (0, 1): "Convert ±1 spins with (s + 1) / 2, and 0–255 pixels with x / 255. For a data set, "
    "call .rescale(-1, 1) or .rescale(0, 255). Real numbers need units.Gaussian.",
    (-1, 1): "Convert a data set with .to_spins(), 0/1 values with 2 * x - 1, and 0–255 pixels "
    "with 2.0 * (x > 127) - 1.",
}


@singledispatch
def unpack(value: Any, name: str) -> tuple[Tensor, Tensor | None]:
    """The rows that ``value`` holds, and their labels. ``_inputs`` registers how to read them."""
    return value, None


def real(name: str, value: Any) -> Tensor:
    """A plain tensor, of a type that torch can compare and sum."""
    x = _checks.tensor(name, value)
    if x.requires_grad or x.layout != torch.strided:
        x = x.detach().to_dense()
    if x.is_complex():
        raise TypeError(f"{name} must hold real numbers, not {x.dtype}.")
    return x.long() if x.dtype in (torch.uint16, torch.uint32, torch.uint64) else x


def rows(name: str, value: Any, width: int | None = None) -> Tensor:
    """One or more rows, which should have this ``width``. Images are flattened."""
    x = real(name, value)
    is_table, x = x.ndim == 2, x.flatten(1) if x.ndim > 2 else x
    if x.ndim != 2 or len(x) == 0 or width not in (None, x.shape[1]):
        is_single = x.numel() == width or (width is None and x.ndim == 1 and len(x) > 0)
        units = "" if width is None else f", for the model's {width} visible units"
        hint = f" For a single sample, pass {name}[None]." if is_single else ""
        if x.ndim == 2 and len(x) and x.shape[1] - 1 == width:
            hint = " Does one column hold labels or an index?"
        elif is_table and len(x) == width:
            hint = f" If each column is a sample, pass {name}.T."
        raise ValueError(
            f"{name} must have shape (n, {width or 'units'}) with n ≥ 1{units}, "
            f"not {tuple(x.shape)}.{hint}"
        )
    return x


def ending_in(name: str, value: Any, shape: tuple[int, ...], what: str, like: Tensor) -> Tensor:
    """``value`` with the device and dtype of ``like``, if its last axes have this ``shape``."""
    x = _checks.tensor(name, value)
    if x.shape[-len(shape) :] != shape:
        wanted = f"be (n, {shape[0]})" if len(shape) == 1 else f"end in {shape}"
        raise ValueError(
            f"{name} has shape {tuple(x.shape)}, but the model has {math.prod(shape)} {what}: "
            f"it should {wanted}."
        )
    return x.to(like)


def spins(name: str, x: Tensor) -> Tensor:
    """``x``, if it holds only -1 and +1."""
    if ((x != 1) & (x != -1)).any():
        raise ValueError(
            f"{name} must hold only -1 and +1. Convert 0/1 values with 2 * {name} - 1."
        )
    return x


def integers(value: Tensor | int, n: int, n_labels: int, device: torch.device) -> Tensor:
    """Labels: ``(n,)`` integers from 0 to ``n_labels - 1``, on ``device``."""
    y = real("labels", value)
    if y.shape not in ((), (n,)):
        hint = " For one-hot rows, pass labels.argmax(1); for a column, labels[:, 0]." * (
            y.ndim == 2
        )
        raise ValueError(f"labels has shape {tuple(y.shape)}, but there are {n} rows.{hint}")
    if y.is_floating_point() and (y % 1 != 0).any():
        raise TypeError("labels must be integers, but some are fractions or NaN.")
    y = y.to(device, torch.long)
    if (y.clamp(0, n_labels - 1) != y).any():
        hint = " Renumber them with torch.unique(labels, return_inverse=True)[1]." * y.ndim
        raise ValueError(
            f"labels must run from 0 to {n_labels - 1}, "
            f"but run from {int(y.min())} to {int(y.max())}.{hint}"
        )
    return y.expand(n)


def patterns(value: Any) -> Tensor:
    """A floating-point copy of rows of ±1."""
    x = real("patterns", value)
    if x.ndim != 2 or x.numel() == 0:
        raise ValueError(
            f"patterns must have shape (P, N), not {tuple(x.shape)}. "
            "For a single pattern, pass patterns[None]; for images, patterns.flatten(1)."
        )
    dtype = x.dtype if x.is_floating_point() else torch.get_default_dtype()
    return spins("patterns", x).to(dtype, copy=True)


def couplings(value: Any, field: Any) -> tuple[Tensor, Tensor]:
    """A symmetric matrix with a zero diagonal, and one field for each of its rows."""
    j = real("couplings", value)
    j = j if j.is_floating_point() else j.to(torch.get_default_dtype())
    if j.ndim != 2 or not 0 < len(j) == j.shape[1] or not j.isfinite().all():
        raise ValueError(f"couplings must be square and finite, not {_checks.described(j)}.")
    if j.diagonal().any() or (j - j.T).abs().max() > ROUNDING * j.abs().max():
        raise ValueError(
            "couplings must be symmetric, with a zero diagonal. From a matrix J whose upper "
            "triangle holds them, pass J.triu(1) + J.triu(1).T."
        )
    h = torch.zeros_like(j[0]) if field is None else real("field", field).to(j)
    if h.shape not in ((), (len(j),)) or not h.isfinite().all():
        raise ValueError(f"field must be {len(j)} finite numbers, not {_checks.described(h)}.")
    return (j + j.T) / 2, h.expand(len(j))


class Checked:
    """How a machine takes its input. The equations in ``models`` rely on these."""

    n_visible: int
    n_hidden: int
    n_labels: int
    _any_tensor: Any
    _visible_layer: Any

    def as_visible(self, v: Tensor, name: str = "v") -> Tensor:
        """``v`` on the model's device and in its dtype, with the width checked."""
        return ending_in(name, v, (self.n_visible,), "visible units", self._any_tensor())

    def as_hidden(self, h: Tensor) -> Tensor:
        """``h`` on the model's device and in its dtype, with the width checked."""
        return ending_in("h", h, (self.n_hidden,), "hidden units", self._any_tensor())

    def as_layers(self, v: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        """Both layers, with as many rows of one as of the other, or a single row of either."""
        v, h = self.as_visible(v), self.as_hidden(h)
        if v.ndim == h.ndim == 2 and len({len(v), len(h)} - {1}) > 1:
            raise ValueError(f"v has {len(v)} rows and h has {len(h)}. Give as many of each.")
        return v, h

    def as_rows(self, v: Any, name: str = "v") -> Tensor:
        """Any data as rows, with the values checked. That waits for the device: not for loops."""
        v = self.as_visible(rows(name, unpack(v, name)[0], self.n_visible), name)
        low, high = map(float, v.aminmax())
        if math.isnan(low):
            raise ValueError(f"{name} contains NaN. Remove or fill in those rows.")
        least, most = self._visible_layer().bounds
        if 0 < max(least - low, high - most) <= ROUNDING:
            v = v.clamp(least, most)
        self.check_values(v, name)
        return v

    def as_examples(
        self, v: Any, labels: Tensor | None, name: str = "v"
    ) -> tuple[Tensor, Tensor | None]:
        """``as_rows``, and the ``labels``. For a conditional model they may be the data's own."""
        x, y = unpack(v, name)
        return self.as_rows(x, name), y if labels is None and self.n_labels else labels

    def check_values(self, v: Tensor, name: str) -> None:
        """Refuse values that are no states of the visible units, nor averages of states."""
        layer = self._visible_layer()
        (least, most), (low, high) = layer.bounds, v.aminmax()
        outside = (low < least) | (high > most) | low.isinf() | high.isinf()
        wanted = f"lie between {least:g} and {most:g}" if most < math.inf else "be finite"
        wanted += f" and at least {least:g}" if -math.inf < least and most == math.inf else ""
        if (least, most) == (-1, 1) and 0 not in layer.values:
            outside |= (low >= 0) & (low < 1)  # evidently on the scale from 0 to 1
            wanted = f"suit a {type(self).__name__}, which has units of ±1"
        if outside:
            advice = CONVERSIONS.get((least, most), "")
            raise ValueError(f"{name} must {wanted}, but runs from {low:g} to {high:g}. {advice}")
        q = layer.width // layer.n
        if q > 1 and ((v.unflatten(-1, (-1, q)).sum(-1) - 1).abs() > 0.01).any():
            raise ValueError(
                f"{name} must be one-hot, site by site: each run of {q} columns has to add up to "
                f"1. Convert letters with torch.nn.functional.one_hot(letters, {q}).flatten(1)."
            )

    def as_labels(self, labels: Tensor | int | None, n: int) -> Tensor | None:
        """One checked label for each of ``n`` rows. A single integer serves them all."""
        kind = type(self).__name__
        if self.n_labels == 0:
            if labels is not None:
                raise ValueError(f"A {kind} takes no labels. Leave them out or use ConditionalRBM.")
            return None
        if labels is None:
            raise ValueError(f"A {kind} needs labels: integers from 0 to {self.n_labels - 1}.")
        return integers(labels, n, self.n_labels, self._any_tensor().device)

    def _checked_labels(self, labels: Tensor | int | None, v: Tensor | None) -> Tensor:
        """``labels`` in the shape given, if they suit the rows ``v``. Every Gibbs step asks."""
        if labels is None:
            self.as_labels(labels, 1)
        y, device = _checks.tensor("labels", labels), self._any_tensor().device
        # Looking at values stalls a GPU, so labels there are looked at once, and then known.
        if y.is_cpu or KNOWN_LABELS.get((id(y), self.n_labels)) is not y:
            n = len(v) if isinstance(v, Tensor) and v.ndim == 2 else 1
            self.as_labels(y, y.numel() if 1 in (n, y.numel()) else n)
            KNOWN_LABELS[id(y), self.n_labels] = y
        return y.to(device, torch.long)

    def forward(self, *args: Any) -> Tensor:
        """Unlike a feed-forward network, a machine has no one output."""
        raise TypeError("A machine is not called. Use its hidden_mean or free_energy, or sample.")

    def training_labels(self, labels: Tensor | None, n: int) -> Tensor | None:
        """The checked labels that ``gradient`` is given. By default, ``as_labels``."""
        return self.as_labels(labels, n)
