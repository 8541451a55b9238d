"""Two students work at the same time from one install, to which neither can write."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT
from rbm_tutor.kernels.backend import numba_problem

LESSON = """
import os, pathlib, sys
import rbm_tutor as rt
from rbm_tutor import figures
from rbm_tutor.cli import main

package = pathlib.Path(rt.__file__).parent
assert package.parent == pathlib.Path(os.environ["PYTHONPATH"])
try:
    (package / "probe").touch()
except PermissionError:
    pass
else:
    sys.exit("the install can be written to")

assert main(["notebooks", "course", "--student"]) == 0
digits = rt.data.load("mnist-10k")[:1].binarize().to_spins().x
recalled = rt.glauber(rt.Hopfield(digits), digits, temperature=0, sweeps=1, backend="compiled")
assert (recalled == digits).all()
figures.images(recalled).savefig("recalled.png")
"""


@pytest.mark.skipif(os.name == "nt", reason="it takes POSIX permissions to make a folder read-only")
def test_each_student_gets_their_own_caches(tmp_path):
    if problem := numba_problem():
        pytest.skip(problem)
    command = [sys.executable, "-c", LESSON]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("permissions do not bind root, and there is no setpriv to make them")
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *command]
    install, homes = tmp_path / "install", [tmp_path / "first", tmp_path / "second"]
    for name in ("rbm_tutor", "book"):
        shutil.copytree(ROOT / name, install / name, ignore=shutil.ignore_patterns("__pycache__"))
    paths = [install, *install.rglob("*")]
    shared = ("XDG_", "NUMBA_CACHE", "MPLCONFIG", "RBM_TUTOR")
    env = {name: value for name, value in os.environ.items() if not name.startswith(shared)}
    env |= {"PYTHONPATH": str(install), "OMP_NUM_THREADS": "1"}
    try:
        for path in paths:
            path.chmod(0o555)
        students = []
        for home in homes:
            home.mkdir()
            options = {"cwd": home, "env": env | {"HOME": str(home)}, "stderr": subprocess.PIPE}
            students.append(subprocess.Popen(command, text=True, **options))
        errors = [student.communicate()[1] for student in students]
    finally:
        for path in paths:
            path.chmod(0o755)
    assert [student.returncode for student in students] == [0, 0], errors
    for home in homes:
        assert list(home.rglob("*.nbc")), "the compiled sampler was not cached in the home folder"
        assert (home / "course" / "01-ising.ipynb").exists()
        assert (home / "recalled.png").exists()
