"""The recorded cases one by one, and the whole recorded run with its report and `verify`.

The last three are one test, because each parallel worker would otherwise run the whole suite again.
To run some cases alone, give `pytest -k` an id, or the name of a module or a procedure.
"""

import json
import re
import shutil
import sys
from html import unescape
from pathlib import Path

import pytest
from pypdf import PdfReader

import hdlssstat as hs
from hdlssstat import validation
from hdlssstat.errors import MissingExtraError, OptionError
from hdlssstat.validation.case import SIMULATED
from hdlssstat.validation.cases import built_in_cases
from hdlssstat.validation.faults import FAULTS
from hdlssstat.validation.installation import REPORT_FILES
from hdlssstat.validation.runner import identified, run_cases
from hdlssstat.validation.seeding import seeded
from hdlssstat.validation.specification import requirements

# Simulations are left to the whole run.
CASES = {
    key: case
    for key, case in identified(built_in_cases()).items()
    if not (case.live_only or case.absent) and case.evidence not in SIMULATED
}


def case_name(key):
    procedure = CASES[key].procedure
    return f"{key}-{procedure.__module__.rpartition('.')[2]}.{procedure.__name__}"


@pytest.mark.parametrize("key", CASES, ids=case_name)
def test_a_recorded_case_passes(key, oracle):
    (outcome,) = run_cases({key: CASES[key]}, oracle)
    assert outcome.status == "passed", (outcome.note, [f for f in outcome.findings if not f.passed])


def test_every_fault_has_its_target():
    for fault in FAULTS:
        with seeded(fault):
            pass


def squeezed(text):
    return "".join(text.split())


def rows_not_in(text, results):
    """The findings whose row is not there. A line may break at any space."""
    text, lost = squeezed(text), []
    for case in results["cases"]:
        for finding in case["findings"]:
            second = (finding["in_r"] or "") if case["deviation"] else f"{finding['count']:,}"
            values = finding["expected"], finding["actual"]
            # Long values are cut short.
            shown = "".join(values) if max(map(len, values)) < 64 else values[0][:12]
            if squeezed(finding["quantity"] + second + shown) not in text:
                lost.append((case["id"], finding["quantity"]))
    return lost


@pytest.mark.slow
def test_the_recorded_run_passes_and_is_reported(tmp_path):
    folder = tmp_path / "new" / "folder"
    conclusion = validation.validate(folder, recorded=True)
    assert conclusion.passed, str(conclusion)
    assert sorted(path.name for path in folder.iterdir()) == sorted(REPORT_FILES)
    stored = json.loads((folder / "validation.json").read_bytes())
    results = stored["results"]
    assert results["concerns"] == []
    assert [fault["status"] for fault in results["faults"]] == ["caught"] * len(FAULTS)
    assert len(results["cases"]) + len(results["left_out"]) == len(built_in_cases())

    pages = [page.extract_text() for page in PdfReader(folder / "validation.pdf").pages]
    front = " ".join(pages[0].split())
    html = (folder / "validation.html").read_text("utf-8")
    assert "Passed, on recorded R output" in front
    assert f"pamr {results['environment']['R']['pamr']}" in front
    assert all(reason in front for reason in results["left_out"].values())
    assert "R was not run" in front
    assert pages[1].count("Contents") == 1
    assert "Deviations from R" in front
    assert len(pages) <= 40
    assert all(requirement.id in "".join(pages) for requirement in requirements())
    assert rows_not_in(unescape(re.sub("<[^>]*>", "", html)), results) == []
    assert not re.search(r"<script|<link|https?://", html)
    assert str(Path(hs.__file__).parent) not in html + json.dumps(stored)

    verified = validation.verify(folder)
    assert verified.passed, str(verified)
    assert stored["seal"] in str(conclusion)
    assert stored["seal"] in str(verified)


@pytest.mark.parametrize(("r", "remedy"), [(None, "r-pamr"), ("R", "pip install rpy2")])
def test_without_r_it_fails_and_gives_one_command(tmp_path, monkeypatch, r, remedy):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    monkeypatch.setattr(shutil, "which", lambda _: r)
    with pytest.raises(MissingExtraError, match=f"^[^`]*`[^`]*{remedy}[^`]*`[^`]*$"):
        validation.validate(tmp_path / "report")
    assert not list(tmp_path.iterdir())


def test_own_data_need_live_r(tmp_path, khan):
    with pytest.raises(OptionError, match="live R"):
        validation.validate(tmp_path, recorded=True, data=khan)
