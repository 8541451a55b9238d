import ast
import re
import subprocess
import sys

import pytest

from helpers import ROOT


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_heavy_library(tmp_path):
    loaded = python("import sys, rbm_tutor; print(*sys.modules)", tmp_path).split()
    assert not {"matplotlib", "torchvision", "numba", "ipywidgets", "sklearn"} & set(loaded)


BASE = {"_checks", "_cores", "_device", "_interrupts", "_random", "_settings", "_tensors", "_words"}
BASE |= {"_atomic"}
MAY_IMPORT = dict.fromkeys([*BASE, "theory", "data", "models"], BASE)
MAY_IMPORT["_inputs"] = BASE | {"data"}
MAY_IMPORT |= dict.fromkeys(["_door", "kernels", "storage", "units"], BASE | {"models"})
MAY_IMPORT["sampling"] = BASE | {"models", "_door", "kernels"}
MAY_IMPORT["_released"] = BASE | {"models", "sampling"}
MAY_IMPORT["_series"] = MAY_IMPORT["sampling"] | {"sampling", "_inputs"}
MAY_IMPORT["_training"] = MAY_IMPORT["sampling"] | {"storage"}
MAY_IMPORT["_pairs"] = MAY_IMPORT["_inputs"] | {"models", "_door", "_inputs"}
MAY_IMPORT["networks"] = BASE | {"data", "_pairs"}
MAY_IMPORT["metrics"] = MAY_IMPORT["sampling"] | {
    "sampling",
    "data",
    "_inputs",
    "_pairs",
    "_released",
    "_series",
    "networks",
}
MAY_IMPORT["training"] = MAY_IMPORT["metrics"] | {"storage", "_training"}
MAY_IMPORT["experiments"] = MAY_IMPORT["training"] | {"training", "metrics", "theory"}
MAY_IMPORT["estimators"] = MAY_IMPORT["training"] | {"training", "metrics"}


def imported_parts(source):
    """The parts of the package that ``source`` imports, also inside its functions."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    words = (f"{name}.__init__".split(".") for name in names)
    return {part for package, part, *_ in words if package == "rbm_tutor"}


def test_every_form_of_import_is_seen():
    source = "import rbm_tutor, os\nfrom rbm_tutor import a\ndef f(): from rbm_tutor.b.c import d"
    assert imported_parts(source) == {"__init__", "a", "b"}


def test_imports_run_one_way():
    package, parts = ROOT / "rbm_tutor", set()
    for path in package.rglob("*.py"):
        part = path.relative_to(package).parts[0].removesuffix(".py")
        parts.add(part)
        if part in MAY_IMPORT:
            wrong = imported_parts(path.read_text("utf-8")) - MAY_IMPORT[part] - {part}
            assert not wrong, f"{path.relative_to(ROOT)} imports {wrong}"
    # Nothing above may import these, and a new part needs a place.
    assert parts - MAY_IMPORT.keys() == {"__init__", "classroom", "cli", "figures"}


def test_the_readmes_code_runs_and_prints_what_it_says(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    claimed = [float(x) for x in re.findall(r"# about (-?[\d.]+)", "".join(blocks))]
    printed = [float(line) for line in python("\n".join(blocks), tmp_path).split()]
    assert claimed
    assert printed == pytest.approx(claimed, rel=0.1)
