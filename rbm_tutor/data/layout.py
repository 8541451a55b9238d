"""How a text table is laid out, judged from its first lines: separator, header, decimal mark."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from rbm_tutor.data.columns import ID_NAME, LABEL_NAME, LETTERS, is_missing, is_number, number

Line = tuple[int, str]  # its number from 1, and its text
SEPARATORS = "\t;,| "  # A space stands for any run of spaces and tabs.
COMMENT = re.compile(r"#+(\s|$)|```")  # Not just "#": spreadsheets write #N/A in a cell.


@dataclass(frozen=True)
class Layout:
    """``rows`` are the first rows of data, cut into cells. They begin at line ``start``."""

    separator: str
    decimal: str
    names: list[str] | None
    start: int
    rows: list[list[str]]


def cells(text: str, separator: str) -> list[str]:
    """The cells of a line, less the empty ones at its end."""
    if separator == " ":
        text = text.replace("\t", " ").strip()
    if '"' in text:
        try:
            found = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            found = text.split(separator)
    else:
        found = text.split(None if separator == " " else separator)
    found = [cell.strip() for cell in found]
    while found and not found[-1]:
        found.pop()
    return found


def judge(
    lines: list[Line], separator: str | None, decimal: str | None, header: bool | None
) -> Layout:
    """The layout of a table that begins with these ``lines``. None means that it must be found."""
    body = [line for line in lines if not COMMENT.match(line[1])]
    separator = separator or likeliest_separator([text for _, text in body[1:][-5:] or body])
    rows = {at: row for at, text in body if (row := cells(text, separator))}
    width, start = extent(rows)
    above = [
        (at, cells(text.lstrip("# "), separator) if text[0] == "#" else rows.get(at, []))
        for at, text in lines
        if at < start
    ]
    first, *rest = (row for at, row in rows.items() if at >= start)
    room = dict(lines)[start].count(separator) + 1 if separator != " " else 0
    fitting = [(at, fit(row, width, [first, *rest], room)) for at, row in above]
    headers = {at: row for at, row in fitting if row}
    names = None
    if headers and header is False:
        start = min([start, *(at for at in headers if at in rows)])
    elif headers:
        # Of a header and a row of units, the header is the one that can name a label.
        names = next(filter(has_roles, headers.values()), headers[max(headers)])
        start = min(at for at in rows if at > max(headers))
    elif header is not False:
        at, row = above[-1] if above else (0, [])
        if len(row) > max(1, width / 2) and (header or any(map(LABEL_NAME.fullmatch, row))):
            raise misfit(at, row, width)  # It is too much like a header to pass for a title.
        if header or numbers_as_names(first, rest, start):
            if not rest:
                raise ValueError("It has a header, but no rows of numbers.")
            if not (names := fit(first, width, rest, room)):
                raise misfit(start, first, width)
            start = min(at for at in rows if at > start)
    width = len(names) if names else width
    sample = [(row + [""] * width)[:width] for at, row in rows.items() if at >= start]
    return Layout(separator, decimal or decimal_mark(sample, separator), names, start, sample)


def likeliest_separator(texts: list[str]) -> str:
    """The separator under which the largest share of the cells are numbers."""

    def merit(separator: str) -> tuple[bool, float]:
        found = [cells(text[:2000], separator) for text in texts]
        flags = [is_number(c) or c.lower() in LETTERS for row in found for c in row if c]
        cuts = 2 * sum(len(row) > 1 for row in found) >= len(found) or len(found) < 3
        return any(flags) and cuts and max(map(len, found)) > 1, sum(flags) / max(len(flags), 1)

    # Among tabs that make a table, a space belongs to its cell.
    tabs = {text.count("\t") for text in texts}
    tabs_suffice = len(tabs) == 1 and merit("\t") > (True, 0.5 if max(tabs) < 2 else 0)
    return max(SEPARATORS.rstrip() if tabs_suffice else SEPARATORS, key=merit)


def extent(rows: dict[int, list[str]]) -> tuple[int, int]:
    """The number of columns, and the line at which the numbers begin."""
    last = list(rows.values())[-1 - len(rows) // 8 :]
    # In a column of y and n, they are numbers. Above any other, they are names.
    letters = {j for row in last for j, cell in enumerate(row) if cell.lower() in LETTERS}
    flags = {
        at: [is_number(c) or (j in letters and c.lower() in LETTERS) for j, c in enumerate(row)]
        for at, row in rows.items()
    }
    numeric = [row for row in flags.values() if any(row)]
    if not numeric:
        mark = last and re.fullmatch(r"[-\d.]+([\t;,| :])[-\d.\s;,|:]+", last[-1][0])
        advice = f" Pass separator={mark[1]!r}." if mark else ""
        raise ValueError(f"It has no rows of numbers.{advice}")
    # A tie goes to the longer row, because an empty last cell makes a row look short.
    _, width = max((n, width) for width, n in Counter(map(len, numeric)).items())
    usual = [row for row in numeric if len(row) == width]
    filled = [j for j in range(width) if 2 * sum(row[j] for row in usual) >= len(usual)]

    def is_data(at: int) -> bool:
        words = {j for j, cell in enumerate(rows[at]) if not (flags[at][j] or is_missing(cell))}
        if not words:  # However short or empty, such a row must be reported and not passed over.
            return any(flags[at]) or len(rows[at]) == width > 1
        hits = sum(flags[at][j] for j in filled if j < len(rows[at]))
        if words.isdisjoint(filled):
            return len(rows[at]) == width or (hits > 0 and 2 * len(rows[at]) > width)
        return 2 * hits >= max(len(filled), 1)

    return width, next((at for at in rows if is_data(at)), min(rows))


def has_roles(row: list[str]) -> bool:
    return any(LABEL_NAME.fullmatch(cell) or (cell and ID_NAME.fullmatch(cell)) for cell in row)


def fit(row: list[str], width: int, rows: list[list[str]], room: int) -> list[str] | None:
    """``row`` as the names of the columns, if it fits. ``room`` counts empty cells too."""
    if width <= len(row) <= max(width, room):
        return row
    # R, and pandas when it prints, put no name above the names of the rows.
    starts = [other[0] for other in rows]
    counted = any(starts == [str(i + base) for i in range(len(starts))] for base in (0, 1))
    named = not any(map(is_number, starts)) and len(set(starts)) == len(starts)
    if len(row) == width - 1 > 1 and not ID_NAME.fullmatch(row[0]):
        return ["", *row] if (counted and len(starts) > 2) or named else None
    return None


def misfit(at: int, row: list[str], width: int) -> ValueError:
    return ValueError(
        f"The header in line {at} has {len(row)} names, but the rows have {width} cells. "
        f"Mend it, or pass skip={at} and give any label by its position."
    )


def numbers_as_names(first: list[str], rest: list[list[str]], at: int) -> bool:
    """Whether a ``first`` row of numbers is the header 0, 1, 2, … that pandas writes."""

    def values(row: list[str]) -> list[float]:
        return [number(cell.replace(",", ".")) for cell in row if is_number(cell)]

    top, others = values(first), [values(row) for row in rest]
    if len(top) < 2 or not others or top not in ([*range(len(top))], [*range(1, len(top) + 1)]):
        return False
    peak = max((abs(value) for row in others for value in row[-len(top) :][1:]), default=0)
    marked = not all(map(is_number, first)) and all(map(is_number, rest[0]))
    if marked or top[-1] > max(peak, 1) or (len(top) > 7 and others[0] != sorted(others[0])):
        return True
    raise ValueError(f"Line {at} could be a header or a row. Pass header=True or header=False.")


def decimal_mark(rows: list[list[str]], separator: str) -> str:
    """A comma if the numbers have commas, unless they could as well separate thousands."""
    for mark in ",.":
        marked = [cell for row in rows for cell in row if mark in cell and is_number(cell)]
        if not marked:
            continue
        thousands = all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
        beside_counts = any(re.fullmatch(r"[1-9]\d\d", cell) for row in rows for cell in row[1:])
        if thousands and (mark == "," or separator == ";" or beside_counts):
            raise ValueError(
                f"In {marked[0]!r}, the {mark!r} could mark decimals or thousands. Pass "
                f"decimal={mark!r}, or save the table without separators of thousands."
            )
        return mark
    return "."
