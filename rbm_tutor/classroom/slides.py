"""``write_slides``, from the book's ``_ext/slides``, which only a clone has."""

import sys
from importlib import import_module
from pathlib import Path

EXTENSIONS = Path(__file__).parents[2] / "book" / "_ext"
if not (EXTENSIONS / "slides").is_dir():
    raise ImportError("Use this in a clone of the book's repository: it needs book/_ext/slides.")

sys.path.insert(0, str(EXTENSIONS))
try:
    write_slides = import_module("slides").write_slides
finally:
    sys.path.remove(str(EXTENSIONS))
