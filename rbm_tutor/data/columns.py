"""Which columns of a table are data, which is the label, and which only name the rows."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

LABEL_NAME = re.compile(r"y|digit|(class[ _.]?)?labels?|class|target|category", re.I)
ID_NAME = re.compile(
    r"|unnamed: [\d.]+|(.*[ _.]|.*(?-i:[a-z](?=I)))?id|index|idx|row|sample|name|file[ _]?(name)?",
    re.I,
)
WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
LETTERS = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}  # only in a column of such letters
SIGNS = str.maketrans("−－．", "--.")
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "-", "."}


def number(cell: Any, decimal: str = ".", words: dict[str, float] = WORDS) -> float:
    """The finite value of a cell, or NaN."""
    text = str(cell).strip().lower().translate(SIGNS)
    if text in words:
        return words[text]
    # Python would read 1_000, and beside decimal commas a point may separate thousands.
    if "_" in text or (decimal == "," and "." in text):
        return math.nan
    try:
        value = float(text.replace(decimal, "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, with either decimal mark."""
    return not math.isnan(number(cell.replace(",", ".")))


def is_missing(cell: Any) -> bool:
    return str(cell).strip().lower() in MISSING


def numbers(frame: Any, decimal: str = ".") -> np.ndarray:
    """A pandas frame as float32, with NaN for every cell that is not a number."""
    values = np.empty(frame.shape, np.float32)
    plain = np.array([isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes])
    with np.errstate(over="ignore"):
        if plain.all():
            return np.array(frame, np.float32, order="C")
        values[:, plain] = frame.loc[:, plain].to_numpy(np.float32)
        for j in np.flatnonzero(~plain):
            codes, cells = frame.iloc[:, j].factorize()  # An empty cell gets the code -1.
            words = WORDS | LETTERS if str(frame.iat[0, j]).strip().lower() in LETTERS else WORDS
            # Where pandas has made a number already, it is printed with a point.
            read = [number(c, decimal if isinstance(c, str) else ".", words) for c in cells]
            values[:, j] = np.array([*read, math.nan])[codes]
    return values


def positions(argument: str, given: Any, names: Sequence[str] | None, width: int) -> Iterator[int]:
    """Where the columns are, one or a list, that the caller has ``given`` by name or position."""
    for column in [] if given is None else [given] if np.isscalar(given) else given:
        if isinstance(column, Integral) and not isinstance(column, bool):
            if not -width <= int(column) < width:
                raise ValueError(f"{argument}={column}, but the columns are 0 to {width - 1}.")
            yield int(column) % width
        elif not isinstance(column, str):
            raise TypeError(f"{argument} must be a column's name or position, not {column!r}.")
        elif names is None:
            raise ValueError(f"{argument}={column!r}, but columns have no names. Give a position.")
        elif names.count(column) != 1:
            shown = ", ".join(map(repr, names[:8])) + ", …" * (width > 8)
            raise ValueError(f"{argument}={column!r} must name just one of the columns: {shown}.")
        else:
            yield names.index(column)


def describe(j: int, names: Sequence[str] | None) -> str:
    """A column as an editor counts it, from 1."""
    return f"column {j + 1}" + (f" ({names[j]!r})" if names and names[j] else "")


def settle(j: int, names: Sequence[str] | None) -> str:
    """How to say what a column is."""
    given = repr(names[j]) if names and names[j] and names.count(names[j]) == 1 else j
    return f"Pass label={given} if it holds the labels, or ignore={given} to leave it out"


def roles(
    names: Sequence[str] | None, sample: list[list[str]], label: Any, ignore: Any
) -> tuple[list[int], list[int]]:
    """The positions of the data and of the label, judged from a ``sample`` of the rows."""
    width = len(sample[0])
    aside = set(positions("ignore", ignore, names, width))
    found = [] if label is False else list(positions("label", label, names, width))
    found = named_label(names or (), aside) if label is None else found
    for j, name in enumerate(() if keeps_all(ignore) else names or ()):
        column = (row[j] for row in sample)
        if j > 0 and re.fullmatch(r"|unnamed: [1-9]\d*", name, re.I):
            is_id = all(map(is_missing, column))  # Only in first place is it pandas' index.
        else:
            numbered = label is not False or name.lower().startswith("unnamed") or not name
            is_id = bool(ID_NAME.fullmatch(name)) and names_rows(column, numbered)
        aside |= {j} if is_id else set()
    data = [j for j in range(width) if j not in found and j not in aside]
    # Words cannot be data. At either end of the row, they are an id or the label.
    for j in sorted({*data[:2], *data[-1:]}):
        cells = [row[j].strip() for row in sample]
        if len(cells) < 2 or not all(map(is_word, cells)) or {*map(str.lower, cells)} <= {*LETTERS}:
            continue
        if len(set(cells)) == len(cells):
            guess = "an id, and left out"
        elif not found and label is None:
            found, guess = [j], "the label"
        else:
            continue
        data.remove(j)
        message = f"The text in {describe(j, names)} was taken as {guess}. {settle(j, names)}."
        warnings.warn(message, stacklevel=2)
    for j in data:  # As a number, 0110 would be a hundred and ten.
        if all(re.fullmatch("[01]{2,}", r[j]) for r in sample) and min(r[j] for r in sample) < "1":
            raise ValueError(f"In {describe(j, names)} are runs of bits. Put commas between them.")
    if not data:
        raise ValueError("No column of numbers is left to be the data.")
    return data, found


def named_label(names: Sequence[str], aside: set[int]) -> list[int]:
    found = [j for j, name in enumerate(names) if j not in aside and LABEL_NAME.fullmatch(name)]
    # Among columns x, y and z, y is no more a label than the others.
    if len(found) > 1 or (found and names[found[0]] in "yY" and {"x", "X"} & set(names)):
        listed = " or ".join(f"label={names[j]!r}" for j in found)
        raise ValueError(f"It is unclear where the labels are. Pass {listed}, or label=False.")
    return found


def is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not is_number(cell) and not is_missing(cell)


def names_rows(cells: Iterable[str], numbered: bool) -> bool:
    """Whether a column named like an id is one, and not a measure such as "has_id" or "index"."""
    values = [number(c.replace(",", "."), ".", WORDS | LETTERS) for c in cells if not is_missing(c)]
    if not all(map(math.isfinite, values)):
        return True
    whole = numbered and all(value.is_integer() for value in values)
    return whole and (len(set(values)) == len(values) or max(values) > 1)


def keeps_all(ignore: Any) -> bool:
    """Whether the caller has said, with an empty list, that no column is to be left out."""
    return isinstance(ignore, list | tuple) and not ignore


def unlike(x: np.ndarray, may_count: bool = True) -> list[int]:
    """The few rows of ``x`` that are unlike the rest."""
    peak = np.maximum(x.max(1), -x.min(1))
    if 0 < (peak >= 2).sum() == (peak > 1).sum() <= min(3, len(x) / 3):  # the others within ±1
        return np.flatnonzero(peak >= 2).tolist()
    # A first row that alone rises throughout: by ones, for long, or above all the others.
    steps = np.diff(x[:2])
    if not may_count or x.shape[1] < 3 or (steps > 0).all(1).tolist() != [True, False]:
        return []
    return [0] * bool((steps[0] == 1).all() or x.shape[1] > 7 or x[0, 1] > peak[1:].max())


def warn_of_strays(
    x: np.ndarray, kept: list[int], names: list[str] | None, label: Any, lines: Sequence[int] = ()
) -> None:
    """Headers, totals, ids and labels among the ``kept`` columns show by being unlike the rest."""
    rows = unlike(x, not names) if lines else []
    for i in rows:
        advice = "Pass header=True if it holds names" if i == 0 and not names else "Mend it"
        message = f"Line {lines[i]} is unlike the others, but was taken as an example. {advice}"
        warnings.warn(f"{message}, or pass ignore=[] to keep it.", stacklevel=2)
    odd, n = set() if rows else set(unlike(x.T)), len(kept)
    whole = {j for j in (0, n - 1) if not (x[:, j] % 1).any()}
    if n > 64 and math.isqrt(n - 1) ** 2 == n - 1:  # a square of pixels, and one more
        odd |= {j for j in whole if 1 < x[:, j].max() < x.max() / 2}
    if names and names[kept[0]] and ID_NAME.fullmatch(names[kept[0]]):
        odd |= whole & {0}
    for j in [] if label is False else sorted(odd):
        message = f"The numbers in {describe(kept[j], names)} were taken as data, but look like"
        advice = f"{settle(kept[j], names)}, or ignore=[] to keep it."
        warnings.warn(f"{message} labels or ids. {advice}", stacklevel=2)
