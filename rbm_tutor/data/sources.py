"""Where the files of the named sets are found, how they are checked, and how they are fetched."""

import gzip
import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rbm_tutor._atomic import write_whole


@dataclass(frozen=True)
class Original:
    """A published file, which is kept in ``folder`` under the last part of its address."""

    folder: str
    url: str
    md5: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def content(self) -> bytes:
        """The checked bytes, from a copy on this machine, zipped or not, or else downloaded."""
        path = find(folders(self.folder), self.name, f"{self.name}.zip") or self.download()
        return checked(path, self.md5, "zip" if path.suffix == ".zip" else None)

    def download(self) -> Path:
        import pooch

        cache = cache_folder() / self.folder
        try:
            with TemporaryDirectory() as scratch:
                pooch.retrieve(self.url, f"md5:{self.md5}", self.name, scratch)
                publish(Path(scratch, self.name), cache)
        except (OSError, ValueError) as error:  # pooch gives ValueError for a wrong checksum.
            raise ConnectionError(
                f"{self.url} could not be downloaded ({type(error).__name__}). Put {self.name} "
                f"into {cache}, or set RBM_TUTOR_DATA to a folder that has it in {self.folder}."
            ) from error
        return cache / self.name


def cache_folder() -> Path:
    """Where downloads are kept: ``RBM_TUTOR_CACHE``, or the user's usual cache."""
    import pooch

    return Path(os.environ.get("RBM_TUTOR_CACHE") or pooch.os_cache("rbm-tutor")).expanduser()


def folders(inner: str | Path, system: str | None = None) -> list[Path]:
    """Where a set may be, in order: the reader's folder, a system package's, the cache."""
    own = os.environ.get("RBM_TUTOR_DATA")
    return [
        *([Path(own).expanduser() / inner] if own else []),
        *([Path(system)] if system else []),
        cache_folder() / inner,
    ]


def find(folders: Iterable[Path], *names: str) -> Path | None:
    """The first file with one of these names, folder by folder."""
    candidates = (folder / name for folder in folders for name in names)
    return next((path for path in candidates if path.is_file()), None)


def checked(path: Path, md5: str, packing: str | None = None) -> bytes:
    """A file's bytes, if after undoing ``packing`` ("gzip" or "zip") their checksum is ``md5``."""
    damaged = f"{path} is damaged, or is not the original file. Delete or replace it."
    try:
        if packing == "zip":
            content = zipfile.Path(path, path.stem).read_bytes()
        else:
            content = gzip.decompress(path.read_bytes()) if packing else path.read_bytes()
    except (gzip.BadGzipFile, zipfile.BadZipFile, FileNotFoundError, EOFError, zlib.error) as error:
        raise ValueError(damaged) from error
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != md5:
        raise ValueError(damaged)
    return content


def publish(path: Path, cache: Path) -> None:
    """Copy a checked file into the cache in one step, so that nobody ever reads half of it."""
    try:
        write_whole(cache / path.name, path.read_bytes())
    except PermissionError:
        # Windows refuses while another process, which was quicker, is reading its own copy.
        if not (cache / path.name).is_file():
            raise
