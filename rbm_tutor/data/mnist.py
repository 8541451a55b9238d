"""The whole of MNIST and Fashion-MNIST, from their IDX files."""

import io
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rbm_tutor.data import arrays, sources

FILES = {
    "train": ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    "test": ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
}


@dataclass(frozen=True)
class Source:
    """Where a set is found, and how it is recognised."""

    torchvision_name: str
    # Of the images and the labels after decompression, since copies are compressed differently.
    md5: dict[str, tuple[str, str]]
    debian_folder: str | None = None


SOURCES = {
    "mnist": Source(
        "MNIST",
        {
            "train": ("6bbc9ace898e44ae57da46a324031adb", "a25bea736e30d166cdddb491f175f624"),
            "test": ("2646ac647ad5339dbf082846283269ea", "27ae3e4e09519cfbb04c329615203637"),
        },
    ),
    "fashion-mnist": Source(
        "FashionMNIST",
        {
            "train": ("f4a8712d7a061bf5bd6d2ca38dc4d50a", "9018921c3c673c538a1fc5bad174d6f9"),
            "test": ("8181f5470baa50b63fa0f6fddb340f0a", "15d484375f8d13e6eb1aabb0c3f46965"),
        },
        debian_folder="/usr/share/datasets/fashion-mnist",
    ),
}


def whole_set(name: str, split: str) -> tuple[np.ndarray, np.ndarray]:
    """The images ``(n, 28, 28)`` and labels ``(n,)``, as bytes."""
    source = SOURCES[name]
    inner = Path(source.torchvision_name, "raw")
    cache = sources.cache_folder() / inner
    found = []
    for stem, md5 in zip(FILES[split], source.md5[split], strict=True):
        path = sources.find(sources.folders(inner, source.debian_folder), stem, f"{stem}.gz")
        if path is None:
            download(source, cache)
            path = cache / f"{stem}.gz"
        content = sources.checked(path, md5, "gzip" if path.suffix == ".gz" else None)
        found.append(arrays.read_idx(io.BytesIO(content)))
    return found[0], found[1]


def download(source: Source, cache: Path) -> None:
    """Have torchvision fetch and check the four files, and only then copy them into ``cache``."""
    import torchvision

    with TemporaryDirectory() as scratch:
        try:
            getattr(torchvision.datasets, source.torchvision_name)(scratch, download=True)
        except (RuntimeError, OSError) as error:
            names = ", ".join(f"{stem}.gz" for pair in FILES.values() for stem in pair)
            raise ConnectionError(
                f"{source.torchvision_name} could not be downloaded. Put {names} into {cache}, or "
                f"set RBM_TUTOR_DATA to a folder that has them in {source.torchvision_name}/raw. "
                "The -10k subsets need no download."
            ) from error
        for path in Path(scratch).rglob("*.gz"):
            sources.publish(path, cache)
