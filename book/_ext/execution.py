"""A Sphinx extension that keeps the chapters' cached results from going stale.

The notebook cache only notices changes to cells. Naming its folder after everything else that a
result depends on makes a change to the package, or to a library, run every chapter again.
"""

import hashlib
import os
import shutil
from importlib import metadata, util
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config


def fingerprint(package: Path) -> str:
    """A short name for the package's files and the versions of the libraries that compute."""
    digest = hashlib.sha256()
    for library in ("torch", "numpy", "scipy", "numba", "matplotlib"):
        digest.update(str([d.version for d in metadata.distributions(name=library)]).encode())
    # A chapter that left a note must not pass a strict build from the cache.
    digest.update(os.environ.get("RBM_TUTOR_STRICT", "").encode())
    for path in sorted(package.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def choose_cache(app: Sphinx, config: Config) -> None:
    spec = util.find_spec("rbm_tutor")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError('Install the package first: pip install -e ".[book]"')
    cache = Path(app.outdir).parent / "executed" / fingerprint(Path(spec.origin).parent)
    for old in cache.parent.glob("*"):
        if old != cache:
            shutil.rmtree(old)
    # Sphinx reads every page again when this setting changes.
    config.nb_execution_cache_path = str(cache)
    # On a finished page a progress bar would be frozen at its first frame.
    os.environ["TQDM_DISABLE"] = "1"
    # A widget needs a kernel, so the pages leave them out.
    os.environ["RBM_TUTOR_STATIC"] = "1"


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("solutions")
    app.connect("config-inited", choose_cache)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
