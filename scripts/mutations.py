"""Test the tests: break the science in a copy of the package, one way at a time.

    python scripts/mutations.py [WORD ...]

Each fault must fail a test that passes without it. Words select the faults that they occur in.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def pytest(copy: Path, *tests: str) -> subprocess.CompletedProcess[str]:
    """Run tests on the copy, up to the first failure."""
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "-rf", "--tb=no", *tests]
    environment = os.environ | {"PYTHONPATH": str(copy), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def replace(path: Path, source: str) -> None:
    """Numba would not notice an edit to a file that a cached kernel only imports."""
    path.write_text(source, "utf-8")
    shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)


def first_failure(copy: Path, fault: dict[str, str]) -> str | None:
    """The test that notices ``fault``, if one does."""
    original, path = (root / "rbm_tutor" / fault["file"] for root in (ROOT, copy))
    source = original.read_text("utf-8")
    if source.count(fault["right"]) != 1:
        sys.exit(f"{fault['file']} must hold this exactly once: {fault['right']}")
    replace(path, source.replace(fault["right"], fault["wrong"]))
    done = pytest(copy, f"tests/{fault['tests']}", "-k", fault.get("only", ""))
    replace(path, source)
    if done.returncode not in (0, 1):
        sys.exit(f"The tests did not run:\n{done.stdout}{done.stderr}")
    found = re.search(r"^FAILED (.*?)(?: - .*)?$", done.stdout, re.MULTILINE)
    return found[1] if found else None


def main(words: list[str]) -> int:
    faults = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    chosen = [name for name in faults if not words or any(word in name for word in words)]
    with tempfile.TemporaryDirectory() as folder:
        copy, failures = Path(folder), []
        for part in ("rbm_tutor", "tests"):
            shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("*.pyc"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        for name in chosen:
            failures.append(first_failure(copy, faults[name]))
            print(f"{name}: {failures[-1] or 'UNNOTICED'}", flush=True)
        noticed = [test for test in failures if test]
        if noticed and (done := pytest(copy, *set(noticed))).returncode:
            sys.exit(f"A test fails without any fault:\n{done.stdout}")
    print(f"{len(noticed)} of {len(chosen)} faults were noticed.")
    return int(not chosen or len(noticed) < len(chosen))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
