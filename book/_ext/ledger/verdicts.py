"""From a record to a verdict on a claim, by criteria that are printed beside it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbm_tutor.experiments.records import Record

VERDICTS = ("reproduced", "partly", "not reproduced", "not run")


class Check(NamedTuple):
    """One criterion, what was measured, and whether that meets it."""

    criterion: str
    measured: str
    met: bool


@dataclass(frozen=True)
class Claim:
    """A statement of a paper.

    Attributes:
        source: Its figure, table or section.
        statement: What it says, in short.
        experiment: The name of the record that tests it, or None.
        checks: From that record to the criteria, which together make up the statement.
        note: What a reader needs to weigh the verdict.
    """

    source: str
    statement: str
    experiment: str | None = None
    checks: Callable[[Record], Iterable[Check]] = lambda record: ()
    note: str = ""


def verdict(checks: list[Check]) -> str:
    """Reproduced if all criteria are met, partly if some are, and not run if none was tried."""
    met = [check.met for check in checks]
    if not met:
        return "not run"
    return "reproduced" if all(met) else "partly" if any(met) else "not reproduced"


def spread(values: np.ndarray) -> str:
    """The mean over the seeds, and their standard deviation."""
    digits = 3 if abs(values.mean()) < 2 else 1
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1):.{digits}f}"


def within(what: str, values: np.ndarray, low: float = -np.inf, high: float = np.inf) -> Check:
    """The mean over the seeds lies between two bounds."""
    bounds = f"from {low:g} to {high:g}"
    if low == -np.inf or high == np.inf:
        bounds = f"at most {high:g}" if low == -np.inf else f"at least {low:g}"
    return Check(f"{what} is {bounds}", spread(values), bool(low <= values.mean() <= high))


def is_ahead(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether ``first - second``, seed by seed, has a mean above twice its standard error."""
    lead = first - second
    return lead.mean(0) > 2 * lead.std(0, ddof=1) / np.sqrt(len(lead))


def ahead(criterion: str, first: np.ndarray, second: np.ndarray) -> Check:
    """``first`` is clearly above ``second``."""
    measured = f"{spread(first)} against {spread(second)}"
    return Check(criterion, measured, bool(is_ahead(first, second)))


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """A Markdown table."""
    header = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
