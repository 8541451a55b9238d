"""Holds what a chapter's text says against the results of this run."""

import inspect
import linecache
import os
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

NOTE = "This run does not bear out a claim of the text:"
WHY = (
    "Another seed or processor gives another run, and now and then an unlucky one.\n"
    "Compare the results with the text before you rely on it here."
)


def claim(condition: object) -> None:
    """Like ``assert``, but a false ``condition`` only leaves a note under the cell.

    If the environment variable ``RBM_TUTOR_STRICT`` is 1, as in the book's tests, it raises
    ``AssertionError``.
    """
    if condition:
        return
    call = inspect.stack(context=0)[1]
    last = call.positions.end_lineno if call.positions else call.lineno
    lines = linecache.getlines(call.filename)[call.lineno - 1 : last]
    message = f"{NOTE}\n\n{textwrap.indent(textwrap.dedent(''.join(lines)).rstrip(), '    ')}"
    if os.environ.get("RBM_TUTOR_STRICT") == "1":
        raise AssertionError(message)
    # Jupyter and the site both show standard error as plain text on a tinted ground.
    print(message, WHY, sep="\n\n", file=sys.stderr)


@contextmanager
def doubts() -> Iterator[None]:
    """A block of many estimates, whose warnings are counted, and summed up at its end."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    if caught:
        count = "One warning" if len(caught) == 1 else f"{len(caught)} warnings. The first"
        print(textwrap.fill(f"{count}: {caught[0].message}", 80))
