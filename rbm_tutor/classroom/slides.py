"""``write_slides``, from the book's ``_ext/slides``."""

import sys
from importlib import import_module

from rbm_tutor.classroom.book import book_folder

sys.path.insert(0, extensions := str(book_folder() / "_ext"))
try:
    write_slides = import_module("slides").write_slides
finally:
    sys.path.remove(extensions)
