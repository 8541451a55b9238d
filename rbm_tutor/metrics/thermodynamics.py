"""A lattice's observables per spin, from a recording, with jackknife errors (chapters 1, 2)."""

from collections.abc import Sequence

import numpy as np
import torch

from rbm_tutor._series import as_recording, as_scan
from rbm_tutor.metrics.error_bars import Estimate, jackknife
from rbm_tutor.sampling import Recording


def energy(run: Recording) -> Estimate:
    """⟨e⟩, the mean energy per spin."""
    return jackknife(torch.mean, as_recording(run).energy)


def magnetization(run: Recording) -> Estimate:
    """The mean of the absolute value of m. Without a field, m itself averages to zero."""
    return jackknife(torch.mean, as_recording(run).magnetization.abs())


def susceptibility(run: Recording) -> Estimate:
    """χ = N / T times the variance of the absolute value of m."""
    scale = as_recording(run).n_spins / run.temperature
    return jackknife(lambda m: scale * m.var(correction=0), run.magnetization.abs())


def specific_heat(run: Recording) -> Estimate:
    """C = N (⟨e²⟩ - ⟨e⟩²) / T²."""
    scale = as_recording(run).n_spins / run.temperature**2
    return jackknife(lambda e: scale * e.var(correction=0), run.energy)


def binder_cumulant(run: Recording) -> Estimate:
    """U₄ = 1 - ⟨m⁴⟩ / (3 ⟨m²⟩²), which is 2/3 in an ordered lattice and 0 in a disordered one."""
    series = as_recording(run).magnetization.abs()  # chains of opposite signs agree on U₄
    return jackknife(lambda m: 1 - (m**4).mean() / (3 * (m**2).mean() ** 2), series)


def binder_crossing(
    temperatures: Sequence[float], small: Sequence[Estimate], large: Sequence[Estimate]
) -> Estimate:
    """The temperature at which the Binder cumulants of two lattice sizes are equal.

    A parabola is fitted to their difference, so give three or more temperatures near the crossing.
    The error is statistical only: small lattices cross a little away from T_c.
    """
    t = as_scan(temperatures, Estimate, small=small, large=large)
    gap = np.array([b.value - a.value for a, b in zip(small, large, strict=True)])
    error = np.hypot([a.stderr for a in small], [b.stderr for b in large]).clip(min=1e-12)
    fit, covariance = np.polyfit(t - t.mean(), gap, 2, w=1 / error, cov="unscaled")
    roots = [r.real for r in np.roots(fit) if r.imag == 0 and t.min() <= r + t.mean() <= t.max()]
    if len(roots) != 1:
        raise ValueError(f"The curves do not cross once between T = {t.min():g} and {t.max():g}.")
    # An error in the parabola's height moves its root by that error over the slope.
    powers = roots[0] ** np.arange(2, -1, -1)
    stderr = np.sqrt(powers @ covariance @ powers) / abs(np.polyval(np.polyder(fit), roots[0]))
    return Estimate(float(roots[0] + t.mean()), float(stderr))
