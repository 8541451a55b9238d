"""Conveniences for a notebook: sliders, tables, and a view of the package's own code."""

import ast
import html
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rbm_tutor._words import counted
from rbm_tutor.figures.style import as_text


def explore(**choices: Sequence[Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that gives a function one slider for each argument, and shows what it returns.

    Each slider runs over the listed values and starts at the argument's default. It needs a kernel.
    If ``RBM_TUTOR_TRY_WIDGETS`` is 1, the function is first called at the ends of the sliders.
    """
    import ipywidgets

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        parameters = inspect.signature(function).parameters
        sliders = {}
        for name, values in choices.items():
            if name not in parameters:
                raise ValueError(f"{function.__name__} has no argument called {name!r}.")
            default = parameters[name].default
            sliders[name] = ipywidgets.SelectionSlider(
                options=list(values),
                value=default if default in values else values[0],
                description=name.replace("_", " "),
                continuous_update=False,  # compute when the slider is let go
                style={"description_width": "8em"},
                layout={"width": "min(100%, 28em)"},
            )
        if os.environ.get("RBM_TUTOR_TRY_WIDGETS") == "1":
            try_extremes(function, choices)
        if os.environ.get("RBM_TUTOR_STATIC") == "1":  # the book's pages show no widgets
            return function
        return ipywidgets.interact(function, **sliders)

    return decorate


def try_extremes(function: Callable[..., Any], choices: Mapping[str, Sequence[Any]]) -> None:
    """Call ``function``, and draw its result, so that any two sliders meet at all four corners.

    For that, all start low, or one does, or none: n + 2 calls, where all corners would take 2ⁿ.
    """
    for low in dict.fromkeys([tuple(choices), *((name,) for name in choices), ()]):
        arguments = {name: values[0 if name in low else -1] for name, values in choices.items()}
        try:
            result = function(**arguments)
            if hasattr(result, "_repr_png_"):
                result._repr_png_()
        except Exception as error:
            error.add_note(f"The sliders of {function.__name__} were at {arguments}.")
            raise


def source(*functions: Callable[..., Any]) -> Any:
    """The functions' code as it stands in the package, without their docstrings."""
    from IPython.display import Markdown

    listings = []
    for function in functions:
        text = textwrap.dedent(inspect.getsource(function))
        lines = text.splitlines()
        definition: Any = ast.parse(text).body[0]
        if ast.get_docstring(definition):
            del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
        listings.append("\n".join(lines))
    code = "\n\n\n".join(listings)
    fence = "`" * (3 + code.count("`"))  # longer than any run of backticks inside
    return Markdown(f"{fence}python\n{code}\n{fence}")


def table(corner: str, rows: Mapping[str, Mapping[str, Any]]) -> Any:
    """A table with a named row for each dictionary. ``corner`` heads the column of names."""
    from IPython.display import Markdown

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    head, *body = (
        "| " + " | ".join(map(plain, row)) + " |" for row in [[corner, *columns], *cells]
    )
    return Markdown("\n".join([head, "|---" * (len(columns) + 1) + "|", *body]))


def provenance(*records: Any) -> Any:
    """A note that results are recorded, with their cost and the command that makes them again."""
    from IPython.display import Markdown

    notes = [
        f"> **Recorded**, on {counted(len(record.settings['seeds']), 'seed')}, in "
        f"{max(record.cpu_seconds / 60, 1):.0f} min of one core: `{record.command}`.\n"
        "> <details><summary>How it differs from the paper's run</summary>"
        f"{html.escape(record.difference)}</details>"
        for record in records
    ]
    return Markdown("\n\n".join(notes))


def plain(text: Any) -> str:
    """``text`` on one line, escaped so that Markdown shows it as it is."""
    return re.sub(r"([\\`*_{}\[\]<>|$&#~])", r"\\\1", " ".join(as_text(text).split()))
