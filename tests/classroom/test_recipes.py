"""The teaching page's install recipes, run as they are printed, in new environments.

There is no network, so the environments borrow this one's libraries. Each test names the words
that it has to change, and ends with a student's first cells in a kernel of the new install.
"""

import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from helpers import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the recipes are for a POSIX shell")
nbclient = pytest.importorskip("nbclient", reason="the book extra is not installed")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A copy of it, and a shell that sees every library but not the package."""
    folder, borrowed = tmp_path / "repository", tmp_path / "borrowed"
    for name in ("rbm_tutor", "book", "homework"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    borrowed.mkdir()
    for path in (path for root in site.getsitepackages() for path in Path(root).glob("*")):
        if "rbm_tutor" not in path.name and not (borrowed / path.name).exists():
            (borrowed / path.name).symlink_to(path)
    variables = {
        "PYTHONPATH": borrowed,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PIP_NO_INDEX": 1,
        "PIP_NO_BUILD_ISOLATION": 0,  # sic: pip reads 0 as "no isolation"
        "JUPYTER_PATH": tmp_path / "share" / "jupyter",
        "OMP_NUM_THREADS": 2,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("RBM_TUTOR_REPOSITORY", raising=False)
    return folder


def recipes(heading):
    page = (ROOT / "book" / "teaching.md").read_text("utf-8")
    return re.findall(r"(?s)```sh\n(.*?)```", page.split(f"### {heading}")[1].split("\n### ")[0])


def run(script, folder, changes):
    for old, new in changes.items():
        assert old in script
        script = script.replace(old, new)
    done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def threads_in_class(course, environment):
    """Start chapter 4, which loads the digits, in the kernel "rbm". Returns torch's threads."""
    notebook = nbformat.read(course / "04-contrastive-divergence.ipynb", as_version=4)
    assert "Solution to" not in nbformat.writes(notebook)
    last = nbformat.v4.new_code_cell("print(torch.get_num_threads(), rt.__file__, end='')")
    notebook.cells = [*[cell for cell in notebook.cells if cell.cell_type == "code"][:2], last]
    nbclient.execute(notebook, cwd=course, kernel_name="rbm", startup_timeout=300)
    threads, file = last.outputs[0].text.split(" ", 1)
    package = Path(file).parent
    assert package.is_relative_to(environment)
    assert not list(package.parent.glob("homework*"))
    return int(threads)


def offer_kernel(prefix):
    return f"python -m ipykernel install --name rbm --prefix '{prefix}'"


def test_a_laptop(repository, tmp_path):
    [recipe] = recipes("Laptops")
    run(recipe, repository, {"jupyter lab course": offer_kernel(tmp_path)})
    assert threads_in_class(repository / "course", repository / ".venv") >= 1


def test_a_hub_offers_a_kernel_with_one_thread(repository, tmp_path):
    install, each_student = recipes("A JupyterHub")
    opt = {"/opt/rbm": f"'{tmp_path}/rbm'"}
    run(install, repository, opt | {"--name rbm": f"--prefix '{tmp_path}' --name rbm"})
    run(each_student, tmp_path, opt | {"~/course": "course"})
    assert threads_in_class(tmp_path / "course", tmp_path / "rbm") == 1


def test_a_room_without_a_network_needs_only_the_wheels(repository, tmp_path):
    beforehand, in_the_room = recipes("A room without a network")
    run(beforehand, repository, {". jupyterlab": ". --no-deps", "make book": ""})
    (room := tmp_path / "room").mkdir()
    shutil.move(repository / "wheels", room)
    shutil.rmtree(repository)
    run(in_the_room, room, {"jupyter lab course": offer_kernel(tmp_path)})
    assert threads_in_class(room / "course", room / ".venv") >= 1
