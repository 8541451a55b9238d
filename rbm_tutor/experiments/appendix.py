"""``python -m rbm_tutor.experiments.appendix`` runs the book's ``_ext/appendix.py``."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).parents[1]
    installed = package / "classroom" / "chapters"
    script = (installed if installed.is_dir() else package.parent / "book") / "_ext" / "appendix.py"
    sys.exit(subprocess.call([sys.executable, script, *sys.argv[1:]]))
