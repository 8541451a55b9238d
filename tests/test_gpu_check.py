import os
import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from helpers import ROOT

SCRIPT = ROOT / "scripts" / "gpu_check.py"


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(SCRIPT))


def test_a_quick_run_without_a_gpu_reports_each_part(tmp_path):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    done = subprocess.run([sys.executable, SCRIPT, "--quick"], cwd=tmp_path, env=environment)
    report = (tmp_path / "gpu-report.md").read_text("utf-8")
    assert "says nothing about a GPU" in report
    assert "| Tests on cpu | passed |" in report
    assert "03-bernoulli-rbm.ipynb, seed 0: passed" in report
    if find_spec("rbms"):
        assert re.search(r"Gibbs step, untrained.*\*\*\d+\.\d×\*\*", report)
        assert done.returncode == 0
    else:
        assert "No module named 'rbms'" in report
        assert done.returncode == 1


def test_the_whole_plan_fits_ten_minutes_and_names_files_that_exist(script):
    parts = script["plan"]("cuda", quick=False)
    assert sum(part.limit for part in parts) < 600
    words = " ".join(part.arguments for part in parts).split()
    files = [word for word in words if "/" in word]
    chapters = [(ROOT / file).read_text("utf-8") for file in files if file.endswith(".ipynb")]
    assert len(chapters) == 2
    assert all("default_device()" in text and "rt.train(" in text for text in chapters)
    assert all((ROOT / file).is_file() for file in files)
    assert {"gpu", "cuda", "cpu"} <= set(words)


def test_parts_that_fail_or_hang_are_reported_without_the_home_folder(script):
    part = script["Part"]
    outcomes = [
        script["run"](part("Fails", "-c exit(str(__import__('pathlib').Path.home()/'x'))", 60)),
        script["run"](part("Hangs", "-c __import__('time').sleep(1000)", 0.5)),
    ]
    report = script["report"](torch.device("cpu"), outcomes)
    assert "| Fails | FAILED |" in report
    assert "| Hangs | STOPPED at its time limit |" in report
    assert "\n    ~/x\n" in report
    assert str(Path.home() / "x") not in report


def test_a_report_that_cannot_be_written_is_refused_before_any_work(script, tmp_path, capsys):
    with pytest.raises(SystemExit):
        script["main"](["--report", str(tmp_path / "missing" / "report.md")])
    assert "the report cannot be written" in capsys.readouterr().err
