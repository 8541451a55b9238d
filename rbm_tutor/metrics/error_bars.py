"""Error bars for averages along Markov chains (chapter 2).

A series is ``(samples,)`` for one chain, or ``(samples, chains)`` for independent ones. Values
that are known to be independent go in as ``(1, chains)``, which has no past to check.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import stdtrit
from torch import Tensor

from rbm_tutor import _checks, _series


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, which is zero if the value is exact."""

    value: float
    stderr: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if not 0 < self.stderr < math.inf:
            return f"{self.value:.6g}"
        decimals = max(0, 1 - int(f"{self.stderr:.1e}".split("e")[1]))  # two digits of the error
        return f"{self.value:.{decimals}f} ± {self.stderr:.{decimals}f}"


def autocorrelation(series: Tensor) -> Tensor:
    """ρ(t) for the lags t = 0, 1, ..., ``(samples,)``, averaged over the chains."""
    x = _series.as_series(series)
    if (x == x[0, 0]).all():
        raise ValueError("series never changes, so it has no autocorrelation. Is the chain stuck?")
    # One mean for all chains: if they are stuck in different places, ρ shows it by staying high.
    x = x - x.mean()
    # All lags at once, by Fourier transform. The padding keeps the end from wrapping to the start.
    power = torch.fft.rfft(x, 2 * len(x), dim=0).abs().square().mean(1)
    covariance = torch.fft.irfft(power)[: len(x)]
    return covariance / covariance[0]


def autocorrelation_time(series: Tensor) -> float:
    """τ = 1 + 2 Σ ρ(t), in samples: n of them are worth n / τ independent ones.

    Some authors call half of this the autocorrelation time. Warns as :func:`mean_with_error` does.
    """
    mean_with_error(series)
    return geyer_time(_series.as_series(series))


def mean_with_error(series: Tensor) -> Estimate:
    """The mean, with the error √(τ · variance / n). Warns of stuck, drifting or short chains."""
    x = _series.as_series(series)
    effective = x.numel() / geyer_time(x)
    # τ is a sum over several τ of lags, so it has fewer degrees of freedom than the mean has.
    return judged(torch.mean, x, math.sqrt(x.var() / effective), max(1, effective / 4))


def jackknife(statistic: Callable[[Tensor], Tensor], series: Tensor) -> Estimate:
    """Any ``statistic`` of a series' values, with an error from leaving out one part at a time.

    The chains are laid end to end and cut into 16 to 64 parts, one for each chain if that fits.
    Warns of stuck, drifting or short chains.
    """
    x = _series.as_series(series, statistic)
    parts = x.T.flatten().tensor_split(min(max(x.shape[1], 16), 64, x.numel()))
    without = [float(statistic(torch.cat(parts[:i] + parts[i + 1 :]))) for i in range(len(parts))]
    return judged(statistic, x, math.sqrt((len(parts) - 1) * np.var(without)), len(parts) - 1)


def geyer_time(x: Tensor) -> float:
    """τ, summed up to the first pair of lags whose sum is not positive (Geyer 1992)."""
    pairs = torch.nn.functional.pad(autocorrelation(x), (0, len(x) % 2)).view(-1, 2).sum(1)
    tau = 2 * float(pairs[(pairs > 0).cumprod(0).bool()].sum()) - 1
    # If the series alternates, that is a small difference of noisy numbers. This floor is Stan's.
    return max(tau, 1 / math.log10(max(x.numel(), 10)))


def judged(statistic: Callable[[Tensor], Tensor], x: Tensor, stderr: float, df: float) -> Estimate:
    """The estimate, with a warning if its chains cannot vouch for it.

    ``stderr`` is itself measured, with ``df`` degrees of freedom. Student's t widens it until twice
    the error would cover 97% of Gaussian results. Skew takes back a point or two of that.
    """
    value, stderr = float(statistic(x.flatten())), stderr * float(stdtrit(df, 0.985)) / 2
    if len(x) == 1:
        return Estimate(value, stderr)
    # Split R̂ (Vehtari and others 2021) compares all the values' spread with that in half a chain.
    n, cut = len(x) // 2, math.ceil(len(x) / 20)
    within, means = torch.var_mean(torch.cat([x[:n], x[-n:]], 1), 0, correction=0)
    r_hat = math.sqrt((n - 1) / n * (1 + means.var() / within.mean()))  # NaN if nothing moves
    # In equilibrium, dropping a share f of the run moves the value by about √(f / (1 - f)) errors.
    shift = abs(float(statistic(x[cut:].flatten())) - value)
    # A mean of skewed terms is Gaussian only from 25 skew² of them (Cochran's rule). Any other
    # statistic is taken to be a mean of squares, as a variance is.
    terms = x if statistic is torch.mean else (x - x.mean()) ** 2
    needed = 100 + 25 * (terms - terms.mean()).pow(3).mean() ** 2 / terms.var() ** 3
    if not r_hat < 1.1:
        advice = "Run them for longer, or from another start."
        _checks.warn(f"The chains are stuck or too short: split R-hat is {r_hat:.2f}. {advice}")
    elif shift > 3.2 * stderr * math.sqrt(cut / (len(x) - cut)):
        advice = "Burn in for longer, or if that was long already, take more samples."
        _checks.warn(f"The chains drift: their start shifts the result by {shift:.2g}. {advice}")
    elif (found := x.numel() / geyer_time(x)) < needed:
        _checks.warn(f"Too short to trust: {found:.0f} effective samples of {needed:.0f} needed.")
    return Estimate(value, stderr)
