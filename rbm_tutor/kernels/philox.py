"""Random numbers that are a function of where and when they are needed.

Salmon, Moraes, Dror and Shaw (2011), "Parallel random numbers: as easy as 1, 2, 3".

An ordinary generator has a state, so what a chain draws depends on who drew before it. Philox4x32
has none: it scrambles a 128-bit counter, as a cipher would, into four random 32-bit numbers. Here
the counter is (place, chain, time), and each call of a sampler takes a new key from the caller's
generator. No number is used twice, and none depends on which thread asks for it.
"""

from typing import Any

import numpy as np
import torch

from rbm_tutor.kernels.lanes import inlined, join, view, zero_to_fifteen

ROUNDS = 10  # seven would be a few per cent faster, and leave no safety margin
LOW = 0xFFFFFFFF


def draw_key(generator: torch.Generator) -> int:
    """The key for one call of a sampler."""
    return int(torch.randint(2**63 - 1, (), generator=generator, device="cpu"))


@inlined
def random_lanes(key: int, block: int, chain: int, time: int) -> Any:
    """64 independent numbers, uniform among the uint32, from 16 counters scrambled side by side."""
    # The four words of a counter sit in the low halves of 64-bit lanes, where a product fits.
    lane = zero_to_fifteen()
    a, b, c, d = lane + 16 * block, lane * 0 + chain, lane * 0 + time, lane * 0 + (time >> 32)
    for turn in range(ROUNDS):
        p, q = (a & LOW) * 0xD2511F53, (c & LOW) * 0xCD9E8D57
        a = (q >> 32) ^ b ^ (key + turn * 0x9E3779B9)
        c = (p >> 32) ^ d ^ ((key >> 32) + turn * 0xBB67AE85)
        b, d = q, p
    return view(join((a & LOW) ^ (b << 32), (c & LOW) ^ (d << 32)), np.uint32)
