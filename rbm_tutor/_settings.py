"""Modules that remember how they were made, so that a file can say how to make them again."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch import Tensor, nn


class Configured(nn.Module):
    """A torch module that knows its constructor's arguments."""

    # Settings that can be changed later, each with the check that every new value passes.
    _checked: tuple[tuple[str, Callable[[str, Any], Any]], ...] = ()

    def __setattr__(self, name: str, value: Any) -> None:
        check = dict(self._checked).get(name)
        super().__setattr__(name, check(name, value) if check else value)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            cls.__init__ = remembering(cls.__init__)  # type: ignore[method-assign]

    def settings(self) -> dict[str, Any]:
        """The constructor's arguments: as attributes of the same names have them, else as given."""
        given = vars(self).get("_arguments", {})
        names = [*inspect.signature(type(self)).parameters, *given]
        known = given | vars(self)
        return {name: known[name] for name in names if name in known}

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.settings().items())


def remembering(constructor: Callable[..., None]) -> Callable[..., None]:
    """``constructor``, noting what it is given. A subclass's finishes last, so its note stays."""
    signature = inspect.signature(constructor)

    @wraps(constructor)
    def construct(self: Configured, *args: Any, **kwargs: Any) -> None:
        constructor(self, *args, **kwargs)
        given: dict[str, Any] = {}
        for name, value in [*signature.bind(self, *args, **kwargs).arguments.items()][1:]:
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_POSITIONAL:  # passed on: the parent has their names
                given |= vars(self).get("_arguments", {})
            else:
                given |= value if kind is inspect.Parameter.VAR_KEYWORD else {name: value}
        # A seed has done its work, and tensors are saved as tensors.
        spent = {"seed", *self._parameters, *self._buffers}
        vars(self)["_arguments"] = {
            name: value
            for name, value in given.items()
            if name not in spent and not isinstance(value, torch.Generator | Tensor)
        }

    return construct
