"""Changes that Ctrl-C must not leave half done."""

from collections.abc import Callable


def wholly(assign: Callable[[], object]) -> None:
    """Call ``assign``, and again if Ctrl-C cuts it short, so that no model is left half changed."""
    try:
        assign()
    except KeyboardInterrupt:
        assign()
        raise
