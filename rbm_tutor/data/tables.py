"""Tables of text, read a block of lines at a time. pandas does the parsing."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NoReturn

import chardet
import numpy as np
import pandas as pd
import torch

from rbm_tutor.data import columns
from rbm_tutor.data.dataset import Dataset
from rbm_tutor.data.labels import as_labels
from rbm_tutor.data.layout import COMMENT, Layout, Line, cells, judge
from rbm_tutor.data.limits import require_room

# A table has too few letters to tell more encodings apart.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
SAMPLE = 2**18  # characters from which the layout is judged
BLOCK = 2**24  # characters that pandas is given at once
BLANK = re.compile(r'[\s,;|"\x1a]*')
BITS = re.compile(r'\s*"?[01]{2,}"?[\s,;]*')
TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
OPEN_QUOTE = re.compile(r'(^|[,;\t|])"[^"]*$')


def read_table(file: IO[bytes], options: dict[str, Any]) -> Dataset:
    """The table in ``file``. ``options`` are the keywords of ``load``."""
    label, ignore, header, separator = map(options.get, ("label", "ignore", "header", "separator"))
    content = io.BytesIO()
    while content.write(file.read(BLOCK)):
        require_room(content.tell() / 4)
    size = content.tell()
    text = as_text(content)
    lines = numbered_lines(text, options["skip"] or 0)
    first = take(lines, SAMPLE, fewest=8, most=500)
    if separator is None and 2 * sum(bool(BITS.fullmatch(line)) for _, line in first) > len(first):
        first, lines = list(map(spaced, first)), map(spaced, lines)
        header, separator = False, " "
    layout = judge(first, separator, options["decimal"], header)
    kept, found = columns.roles(layout.names, layout.rows, label, ignore)
    lines = chain((line for line in first if line[0] >= layout.start), lines)
    lines = (line for line in lines if not COMMENT.match(line[1]))
    parts, labels, places = [], [], []
    while block := take(lines, BLOCK):
        places += [at for at, _ in block]
        require_room(len(places) * len(kept) * size / content.tell())
        frame = parse(block, layout, found)
        parts.append(columns.numbers(frame.iloc[:, kept], layout.decimal))
        if not (finite := np.isfinite(parts[-1])).all():
            i, j = divmod(int(finite.argmin()), len(kept))
            refuse_cell(block[i], kept[j], layout)
        labels.append(frame[found].fillna("").to_numpy(object))
        last = block[-1]
    # A spreadsheet's line of sums would pass for an example with an odd id or label.
    if total := next(filter(TOTAL.fullmatch, cells(last[1], layout.separator)[:2]), None):
        raise ValueError(f"Line {last[0]} is a summary ({total!r}), not an example. Remove it.")
    x = np.concatenate(parts) if len(parts) > 1 else parts[0]
    if not columns.keeps_all(ignore):
        columns.warn_of_strays(x, kept, layout.names, label, places)
    if not found:
        return Dataset(torch.from_numpy(x))
    column, given = columns.describe(found[0], layout.names), label is not None
    y, names = as_labels(
        np.vstack(labels), layout.decimal, lambda i: f"in line {places[i]}, {column}", given
    )
    return Dataset(torch.from_numpy(x), y, label_names=names)


def as_text(content: io.BytesIO) -> IO[str]:
    whole = content.getvalue()
    found = chardet.detect(whole, include_encodings=ENCODINGS, max_bytes=len(whole) + 1)
    if found["encoding"] is None:
        raise ValueError("It is not a table of text: it has zero bytes or other control codes.")
    content.seek(0)
    return io.TextIOWrapper(content, found["encoding"], "backslashreplace")


def numbered_lines(text: IO[str], skip: int) -> Iterator[Line]:
    """The lines after the first ``skip`` that hold anything, with their numbers."""
    source = islice(enumerate(text, 1), skip, None)
    for at, line in source:
        # A spreadsheet's cell may hold a line break.
        while '"' in line and line.count('"') % 2 and OPEN_QUOTE.search(line):
            end, more = next(source, (0, ""))
            if not more or end > at + 20:
                raise ValueError(f"Line {at} opens a quotation that is not closed.")
            line = line.rstrip("\n") + " " + more
        if "\0" in line:
            raise ValueError(f"It is not a table of text: line {at} has a zero byte.")
        line = line.replace("\xa0", " ").replace("\ufeff", "")
        if not BLANK.fullmatch(line):
            yield at, line.rstrip("\n")


def spaced(line: Line) -> Line:
    """A line that begins with a bit, with each character as a cell."""
    run = line[1].strip(' \t",;')
    return (line[0], " ".join(run)) if run.startswith(("0", "1")) else line


def take(lines: Iterator[Line], characters: int, fewest: int = 1, most: int = 2**18) -> list[Line]:
    """The next lines, of about this many ``characters`` in all."""
    taken = []
    for line in lines:
        taken.append(line)
        characters -= len(line[1])
        if len(taken) >= most or (characters <= 0 and len(taken) >= fewest):
            break
    return taken


def parse(block: list[Line], layout: Layout, label: list[int]) -> pd.DataFrame:
    """One row for each line. Cells that a short line lacks are NaN."""
    width, separator = len(layout.rows[0]), layout.separator
    # pandas takes the width from the first row, so one of the right width goes first.
    texts = [separator.join("0" * width), *(text.rstrip(separator + " \t") for _, text in block)]
    try:
        frame = pd.read_csv(
            io.BytesIO("\n".join(texts).encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal=layout.decimal,
            header=None,
            dtype=dict.fromkeys(label, object) or None,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=separator != " ",
            low_memory=False,
        ).iloc[1:]
        if frame.shape == (len(block), width):
            return frame
    except (pd.errors.ParserError, OverflowError):
        pass
    rows = [cells(text, separator) for _, text in block]
    for (at, _), row in zip(block, rows, strict=True):
        if len(row) > width:
            raise ValueError(
                f"Line {at} has {len(row)} cells where the others have {width}: column "
                f"{width + 1} is one too many."
            )
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=object)


def refuse_cell(line: Line, j: int, layout: Layout) -> NoReturn:
    """Say what is wrong with column ``j`` of a line."""
    at, row, width = line[0], cells(line[1], layout.separator), len(layout.rows[0])
    column = columns.describe(j, layout.names)
    top = f" If it is a title, pass skip={at}." * (at == layout.start and not layout.names)
    if j >= len(row) and line[1].count(layout.separator) >= j and layout.separator != " ":
        row += [""] * width
    if j >= len(row):
        raise ValueError(f"Line {at} has {len(row)} of {width} cells: {column} is missing.{top}")
    if not row[j]:
        raise ValueError(f"Line {at}, {column} is empty. Fill it in, or remove the row.{top}")
    if columns.is_missing(row[j]):
        advice = "Fill it in, or remove the row."
    elif columns.is_number(row[j]) and (other := ",."[layout.decimal == ","]) in row[j]:
        advice = f"If {other!r} marks the decimals throughout, pass decimal={other!r}."
    elif re.fullmatch(r"[-\d.]+( +[-\d.]+)+", row[j]) and (width == 1 or layout.separator == "\t"):
        advice = "If spaces separate the columns, pass separator=' '. Else remove them."
    elif re.fullmatch(r"\W*\d[\W\d]*", row[j]):
        advice = "Write it as -1234.5, with no separators of thousands, brackets or units."
    elif not any(columns.is_number(other_row[j]) for other_row in layout.rows):
        advice = f"{columns.settle(j, layout.names)}."
    elif top:
        advice = f"If the line is the header, pass header=True.{top}"
    else:
        advice = "Mend it, or remove the row."
    raise ValueError(f"Line {at}, {column} holds {row[j][:40]!r}, not a finite number. {advice}")
