"""Runs a student's function against an exercise's cases, and says what is off."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

Answer = Callable[..., Any]
CHECKS: dict[str, Callable[[Answer], None]] = {}


class Hint(Exception):
    """Raised by a check with advice for the student."""


@dataclass(frozen=True, repr=False)
class Feedback:
    """A verdict, which is true if the answer is right, and a message."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message


def check(answer: Answer) -> Feedback:
    """Try a function written for an exercise, which is recognised by the function's name."""
    name = getattr(answer, "__name__", repr(answer))
    if name not in CHECKS:
        raise ValueError(f"No exercise asks for {name}. Pass a function named {sorted(CHECKS)}.")

    def on_copies(*arguments: Any) -> Any:  # an answer may work in place
        before = torch.get_rng_state()
        got = answer(*(x.clone() if isinstance(x, Tensor) else x for x in arguments))
        given = any(isinstance(x, torch.Generator) for x in arguments)
        if given and not torch.equal(before, torch.get_rng_state()):
            raise Hint("Pass generator=generator to every draw, so that a seed fixes the result.")
        return got

    try:
        CHECKS[name](on_copies)
    except NotImplementedError:
        return Feedback(False, f"{name} is not written yet.")
    except Hint as hint:
        return Feedback(False, f"Not yet. {hint}")
    return Feedback(True, f"Correct: {name} passes every case.")


def exercise(function: Callable[[Answer], None]) -> Callable[[Answer], None]:
    """Register the check for the exercise of the same name."""
    CHECKS[function.__name__] = function
    return function


def as_tensor(got: Any) -> Tensor:
    """An answer's result in double precision, whether it is a tensor, an array or a list."""
    if got is None:
        raise Hint("The function returns None. Is its return statement missing?")
    if isinstance(got, Tensor):
        return got.detach().cpu().double()
    try:
        return torch.from_numpy(np.array(got, dtype=float))
    except (TypeError, ValueError):
        raise Hint(f"Return one tensor of numbers, not this {type(got).__name__}.") from None


def result(got: Any, shape: Sequence[int], name: str = "The result") -> Tensor:
    """``as_tensor``, for a result that has to be finite and of this shape."""
    got = as_tensor(got)
    if got.shape != tuple(shape):
        raise Hint(f"{name} should have shape {tuple(shape)}, not {tuple(got.shape)}.")
    if not got.isfinite().all():
        raise Hint(f"{name} holds NaN or infinity: an overflow, 0 / 0 or a negative number's root.")
    return got


def results(got: Any, **shapes: Sequence[int]) -> list[Tensor]:
    """``result``, for an answer that returns several things."""
    if got is None:
        as_tensor(got)
    if not isinstance(got, tuple | list) or len(got) != len(shapes):
        raise Hint(f"Return {len(shapes)} things, in this order: {', '.join(shapes)}.")
    return [result(x, shapes[name], name) for x, name in zip(got, shapes, strict=True)]


def compare(
    got: Any,
    right: Tensor,
    slips: Mapping[str, Tensor],
    otherwise: str,
    within: float | Tensor = 1e-5,
) -> None:
    """Raise a hint unless ``got`` is ``right``. ``slips`` maps advice to a known wrong result."""
    got = as_tensor(got)

    def equals(other: Tensor) -> bool:
        if got.shape != other.shape or not other.isfinite().all():
            return False
        return bool(((got - other).abs() <= within + 1e-5 * other.abs()).all())

    if equals(right):
        return
    for advice, wrong in slips.items():
        if equals(wrong):
            raise Hint(advice)
    result(got.nan_to_num(), right.shape)  # a wrong shape says more than the general advice
    raise Hint(otherwise if got.isfinite().all() else f"It gives NaN or infinity. {otherwise}")


def seeded() -> torch.Generator:
    """A new generator, so that an answer gets the same verdict every time."""
    return torch.Generator().manual_seed(1)


def noise(*shapes: tuple[int, ...]) -> list[Tensor]:
    """Fixed Gaussian test cases of the given shapes."""
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator) for shape in shapes]


def expect(got: Any, right: Any, within: float = 1e-5) -> None:
    """Raise ``AssertionError`` unless two tensors, arrays, lists or numbers agree.

    The tests of the marked problems use it.
    """
    try:
        compare(got, as_tensor(right), {}, f"Expected {right}, but got {got}.", within)
    except Hint as hint:
        raise AssertionError(str(hint)) from None
