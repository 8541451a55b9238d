"""``python -m rbm_tutor.experiments.appendix`` runs the book's ``_ext/appendix.py``."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    script = Path(__file__).parents[2] / "book" / "_ext" / "appendix.py"
    if not script.is_file():
        sys.exit("Run this in a clone of the book's repository: it needs book/_ext/appendix.py.")
    sys.exit(subprocess.call([sys.executable, script, *sys.argv[1:]]))
