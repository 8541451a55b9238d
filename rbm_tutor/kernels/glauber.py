"""Glauber dynamics that keeps each chain's fields, and changes them only when a spin flips.

Near a memory almost no spin flips, so a sweep costs little more than looking at each one.
"""

import numpy as np

from rbm_tutor.kernels.lanes import kernel


@kernel
def follow_fields(
    spins: np.ndarray, fields: np.ndarray, couplings: np.ndarray, order: np.ndarray
) -> None:
    """One sweep, in place. ``fields``, with the noise added, and ``spins`` are ``(chains, N)``."""
    for chain in range(len(spins)):
        s, field = spins[chain], fields[chain]
        for i in order:
            if (field[i] >= 0) != (s[i] > 0):
                s[i] = -s[i]
                change, row = s[i] + s[i], couplings[i]
                for j in range(len(s)):
                    field[j] += change * row[j]
