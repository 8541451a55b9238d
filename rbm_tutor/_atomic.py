"""Writing a file wholly or not at all."""

import glob
import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def write_whole(path: Path, content: bytes) -> None:
    """Write ``content`` to ``path``. If that fails, a file that was there is as it was."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give a file name, such as rbm.safetensors.")
    # Renaming within a folder either happens or does not, so no reader ever meets half a file.
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            with suppress(OSError):  # some network drives have no locks
                lock(file)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # it renames no open file
                file.close()
            partial.replace(path)
    except OSError as error:
        reason = error.strerror or error
        raise OSError(
            error.errno, f"{path} could not be written, and is as it was before: {reason}"
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def clear_partials(path: Path) -> None:
    """Remove what killed processes have left of their writes to this file, or in this folder."""
    folder, name = (path, "*") if path.is_dir() else (path.parent, glob.escape(path.name))
    for partial in folder.glob(f".{name}.{'?' * 32}.partial"):
        with suppress(OSError):  # a living writer has it locked, or it is not ours to remove
            with partial.open("r+b") as file:
                lock(file)
            partial.unlink()


def lock(file: BinaryIO) -> None:
    """Claim ``file`` until it is closed, or raise OSError. On Windows, opening it has done so."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
