"""Copies the files of MANIFEST.in into the built package, so that book/ stays their only source.

Everything else about the package is in pyproject.toml.
"""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithChapters(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # the package then reads book/ itself
            return
        book, target = Path("book"), Path(self.build_lib, "rbm_tutor", "classroom", "chapters")
        shutil.rmtree(target, ignore_errors=True)  # an earlier build may have left other names
        for pattern in Path("MANIFEST.in").read_text("utf-8").split()[1:]:
            for path in Path().glob(pattern):
                copy = target / path.relative_to(book)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)


setup(cmdclass={"build_py": BuildWithChapters})
