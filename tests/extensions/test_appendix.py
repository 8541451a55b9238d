import dataclasses
import re
import subprocess
import sys

import numpy as np
import pytest

from appendix import PAPERS, appendix
from helpers import ROOT
from ledger import pattern_claims
from ledger.verdicts import Check, ahead, verdict, within
from rbm_tutor.experiments import load_record


def test_the_page_is_what_the_records_generate():
    page = (ROOT / "book" / "claims.md").read_text(encoding="utf-8")
    assert page == appendix(), "run: python book/_ext/appendix.py book/claims.md"


def test_each_row_of_a_summary_leads_to_its_claim_and_its_command():
    page = appendix()
    sections = [text.partition("\n") for text in page.split("\n### ")[1:]]
    under = {heading: text for heading, _, text in sections}
    assert len(under) == len(sections)  # a link could not tell two of one name apart
    for claim in (claim for _, _, claims in PAPERS for claim in claims):
        [row] = [line for line in page.splitlines() if line.startswith(f"| [{claim.source}](")]
        assert claim.statement in row and claim.statement in under[claim.source]
        if "| not run |" not in row:
            record = re.findall(r"\(#(.*?)\)", row)[-1]
            assert load_record(claim.experiment).command in under[record]


def test_without_records_nothing_is_run(tmp_path):
    claims = [claim for _, _, claims in PAPERS for claim in claims]
    assert appendix(tmp_path).count("| not run |") == len(claims)


def test_the_packages_command_writes_the_page_and_expands_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    words = ["-m", "rbm_tutor.experiments.appendix", "~/page.md", "--records", "~/none"]
    subprocess.run([sys.executable, *words], cwd=tmp_path, check=True)
    assert (tmp_path / "page.md").read_text("utf-8") == appendix(tmp_path)


@pytest.mark.parametrize(
    ("met", "expected"),
    [([], "not run"), ([1, 1], "reproduced"), ([0, 1], "partly"), ([0, 0], "not reproduced")],
)
def test_verdicts(met, expected):
    assert verdict([Check("", "", bool(each)) for each in met]) == expected


def test_a_lead_must_be_twice_its_standard_error():
    seeds, scatter = np.arange(4.0), np.array([1, -1, 1, -1])  # a standard error of 1/√3 = 0.577
    assert ahead("", seeds + scatter + 1.16, seeds).met
    assert not ahead("", seeds + scatter + 1.15, seeds).met
    assert not ahead("", seeds, seeds).met
    assert within("It", seeds, 1, 2) == Check("It is from 1 to 2", "1.500 ± 1.291", True)
    assert not within("It", seeds, high=1).met


def test_exchanging_the_machines_overturns_a_verdict():
    record, other = load_record("dreaming-retrieval"), {"rbm": "dreaming", "dreaming": "rbm"}
    runs = [run | {"model": other[run["model"]]} for run in record.runs]
    exchanged = dataclasses.replace(record, runs=runs)
    assert verdict(list(pattern_claims.high_load(record))) != "not reproduced"
    assert verdict(list(pattern_claims.high_load(exchanged))) == "not reproduced"
