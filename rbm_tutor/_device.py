"""Where models compute, and in which precision."""

from itertools import chain
from typing import Any, Self

import torch
from torch import Tensor

from rbm_tutor._settings import Configured


def default_device() -> torch.device:
    """The CUDA device if there is one, else the CPU. Apple's MPS is used only on request."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def usable(device: torch.device | str | None) -> torch.device:
    """``device``, or the default one, if numbers can be put there and fetched back."""
    try:
        device = default_device() if device is None else torch.device(device)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise ValueError(
            f"The device {str(device)!r:.60} cannot be used here. Try 'cpu', or default_device()."
        ) from error
    return device


def precise(x: Tensor) -> Tensor:
    """``x`` in the finest type that its device has. Apple's MPS has no float64."""
    return x.float() if x.device.type == "mps" else x.double()


class Placed(Configured):
    """A module that says where its tensors live."""

    @property
    def device(self) -> torch.device:
        """Where the model's tensors live. Change it with ``model.to(device)``."""
        return self._any_tensor().device

    @property
    def dtype(self) -> torch.dtype:
        """The model's floating-point type. Change it with ``model.to(dtype)``."""
        return self._any_tensor().dtype

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """As for any module, with a plain error for a device that is absent."""
        for target in (*args, kwargs.get("device")):
            if isinstance(target, str | torch.device) and str(target) != "meta":
                usable(target)
        return super().to(*args, **kwargs)

    def cuda(self, device: torch.device | int | None = None) -> Self:
        """Likewise."""
        usable("cuda")
        return super().cuda(device)

    def _any_tensor(self) -> Tensor:
        # Its own parameters come first, since a walk through the submodules costs microseconds.
        tensors = chain(self._parameters.values(), self.parameters(), self.buffers())
        return next(t for t in tensors if t is not None and t.is_floating_point())
