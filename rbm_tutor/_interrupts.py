"""Changes that Ctrl-C must not leave half done."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def wholly(assign: Callable[[], object]) -> None:
    """Call ``assign``, and again if Ctrl-C cuts it short, so that no model is left half changed."""
    try:
        assign()
    except KeyboardInterrupt:
        assign()
        raise


class Kept:
    """A result that is worked out once for the length of a ``with`` block."""

    def __init__(self) -> None:
        # A lock marks the block, because Ctrl-C cannot stop its release, as it can a `finally`.
        self.lock, self.result = threading.Lock(), None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Kept, ()  # a copy is in no block

    def get(self) -> Any:
        """The result inside a block, and None outside."""
        return self.result if self.lock.locked() else None

    def block(self, work: Callable[[], Any]) -> AbstractContextManager[Any]:
        """A block in which ``get`` returns what ``work`` returns now."""
        if self.lock.locked():
            return nullcontext()
        self.result = work()
        return self.lock
