"""Randomness is an argument: every ``seed`` of the package passes through here."""

from numbers import Integral

import torch
from torch import Tensor

from rbm_tutor import _checks

Seed = int | torch.Generator | None


def as_generator(seed: Seed, device: torch.device | str = "cpu") -> torch.Generator:
    """A generator on ``device``. Only ``seed=None`` touches torch's global generator."""
    device = torch.device(device)
    if device.type == "meta":  # tensors without values, which accept any generator
        device = torch.device("cpu")
    if isinstance(seed, torch.Generator):
        if seed.device.type == device.type:
            return seed
        seed = int(torch.randint(2**62, (), generator=seed, device=seed.device))
    elif seed is None:
        seed = int(torch.randint(2**62, (), device="cpu"))
    _checks.instance("seed", seed, Integral, "an integer, a torch.Generator or None")
    seed = _checks.count("seed", int(seed), -(2**63), 2**64 - 1)
    return torch.Generator(device).manual_seed(seed)


def uniform_like(x: Tensor, generator: torch.Generator) -> Tensor:
    """One independent number in [0, 1) for every entry of ``x``."""
    # Half precision has too few values between 0 and 1 to hit a small probability.
    dtype = torch.promote_types(x.dtype, torch.float32)
    return torch.rand(x.shape, generator=generator, device=x.device, dtype=dtype)


def bernoulli(p: Tensor, generator: torch.Generator) -> Tensor:
    """1 with probability ``p``, else 0, independently for every entry."""
    return (uniform_like(p, generator) < p).to(p.dtype)
