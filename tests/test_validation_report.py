"""That the validation report claims what its run showed, and no more."""

import getpass
import json
import platform
from dataclasses import replace
from pathlib import Path

import pytest
from pypdf import PdfReader

from hdlssstat import validation
from hdlssstat.reports.document import Bullets, Column, Section, Table, Text
from hdlssstat.validation import filing, specification
from hdlssstat.validation.agreement import DIRECT, EXACT, Check, Tolerance
from hdlssstat.validation.case import Case, Cause, Deviation, Evidence
from hdlssstat.validation.cases import built_in_cases
from hdlssstat.validation.cases.path.own_data import OWN_DATA
from hdlssstat.validation.problems import typed
from hdlssstat.validation.qualification import Qualification
from hdlssstat.validation.report import changes

ROOT = Path(__file__).parents[1]


def means(t):
    """Class means.

    Fit LDA,
    and read its means.
    """
    yield Check("means", [1, 5], t.fit("lda").means.to_numpy().ravel(), in_r=[1, 6])


PROBLEM = typed("six rows", "A = 0, 1, 2 and B = 4, 5, 6.", [3], A=[0, 1, 2], B=[4, 5, 6])
MEANS = Case(means, ("LDA-1",), Evidence.WORKED, "arithmetic", DIRECT, PROBLEM)


@pytest.fixture
def reported(oracle, tmp_path):
    """The first page, the whole text and the data of a report on some cases."""

    def report(*cases):
        run = Qualification.run(oracle, cases, [])
        named = {name for case in cases for name in case.requirements}
        covered = [r for r in run.requirements if r.id in named]
        filing.file_report(replace(run, requirements=covered, functions=[]), tmp_path)
        pages = PdfReader(tmp_path / "validation.pdf").pages
        texts = [" ".join(page.extract_text().split()) for page in pages]
        results = json.loads((tmp_path / "validation.json").read_bytes())["results"]
        return texts[0], " ".join(texts), results

    return report


def test_page_one_counts_every_kind_of_evidence_apart(reported):
    counts = {kind: n for n, kind in enumerate(Evidence, 1)}
    front = reported(*(replace(MEANS, evidence=k) for k, n in counts.items() for _ in range(n)))[0]
    for kind, count in counts.items():
        assert front.count(f"{kind} ({count})") == 1
    others = "R's packages (1), another library (2), published value (3) 6 of 6"
    assert f"Others' software or figures {others}" in front
    assert "Against R's packages 1 of the cases" in front
    for exclusion in specification.statements()["exclusions"]:
        assert exclusion in front


def test_a_deviation_is_mentioned_in_front_and_explained_inside(reported):
    deviation = Deviation("R rounds.", Cause.OUR_CHOICE, "One call changes.", "It stays.")
    front, whole, results = reported(MEANS, replace(MEANS, stage="DV", deviation=deviation))
    assert "In 1, hdlssstat chooses another convention." in front
    assert "R departs" not in front
    assert "Impact One call changes. Disposition It stays." in whole
    assert "R Arbiter hdlssstat Digits Result means 6 5 5 15.0 passed" in whole
    plain, deviant = (case["deviation"] for case in results["cases"])
    assert (plain, deviant["impact"]) == (None, "One call changes.")


def test_every_deviation_is_explained():
    for case in built_in_cases():
        assert (case.stage == "DV") == (case.deviation is not None), case.title
        if case.deviation:
            texts = case.deviation.difference, case.deviation.impact, case.deviation.disposition
            assert all(text.endswith(".") for text in texts), case.title


def test_steps_are_in_words(reported, tmp_path):
    _, whole, results = reported(MEANS)
    steps = [
        "Take the input “six rows”. A = 0, 1, 2 and B = 4, 5, 6.",
        "Fit LDA, and read its means.",
        "Get the actual values with hs.fit, LDA.fit.",
        "Take the expected values from: arithmetic.",
        "Compare each quantity. Tolerance: relative 1e-10.",
    ]
    assert results["cases"][0]["steps"] == steps
    html = (tmp_path / "validation.html").read_text("utf-8")
    assert all(step in html and step not in whole for step in steps)


def test_a_high_risk_requirement_without_outside_evidence_is_marked_and_named(reported):
    front, whole, _ = reported(MEANS, replace(MEANS, requirements=("QDA-1",), evidence=Evidence.R))
    assert (
        "What the 2 high-risk requirements rest on Others' software or figures 1 "
        "Only a simulated truth none Only our own evidence 1: LDA-1"
    ) in front
    assert whole.count("Ours only: worked example (1)") == 1


def test_the_worst_discrepancy_is_the_nearest_to_its_limit_and_simulations_stand_apart(reported):
    def off_by(error, limit, **more):
        tolerance, checks = Tolerance("absolute", limit, ""), [Check("", 5, 5 + error)]
        return replace(MEANS, procedure=lambda t: checks, tolerance=tolerance, **more)

    simulated = off_by(0.04, 0.05, evidence=Evidence.SIMULATION)
    front, whole, _ = reported(off_by(0.002, 0.1), off_by(0.0003, 0.001), simulated)
    assert "simulation (1) our own (2) 0.0003 of 0.001 simulated: 0.04 of 0.05 passed" in whole
    assert "Only a simulated truth 1: LDA-1" in front


def test_operator_and_host_are_recorded_but_do_not_bind_verify(reported, monkeypatch, tmp_path):
    monkeypatch.setattr(getpass, "getuser", lambda: "analyst")
    monkeypatch.setattr(platform, "node", lambda: "bench-7")
    front, _, results = reported(MEANS)
    assert "Operator and host analyst on bench-7" in front
    assert (results["operator"], results["host"]) == ("analyst", "bench-7")
    monkeypatch.undo()
    assert validation.verify(tmp_path).passed


def test_an_account_may_have_no_name(oracle, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid not found"])
    assert Qualification.run(oracle, [MEANS], []).operator == "an unnamed account"


def test_what_is_not_installed_is_excluded_and_never_counted(reported):
    reason = "stone tablets, as no chisel is installed"
    front, _, results = reported(MEANS, replace(MEANS, requirements=("QDA-1",), absent=reason))
    assert (results["verdict"], results["left_out"]) == ("passed", {"OQ-002": reason})
    assert "Cases passed 1 of 1," in front
    assert "Requirements covered 1 of 2; 1 excluded" in front
    assert f"Not covered here {reason}" in front


def test_your_own_data_never_pass_without_what_was_not_checked(reported):
    own = replace(MEANS, stage="PQ", problem=replace(PROBLEM, name=OWN_DATA))
    front, _, _ = reported(MEANS, own, replace(own, absent="the reading of your file"))
    assert "Your own data passed in PQ-01; not checked: the reading of your file" in front


def test_a_long_value_or_message_still_gets_its_report(reported, tmp_path):
    def wrong(t):
        yield Check("text", "short", "long " * 9000)
        raise ValueError("why " * 9000)

    front, whole, results = reported(replace(MEANS, procedure=wrong, tolerance=EXACT))
    assert "Failed" in front
    assert "outside the tolerance failed" in whole
    assert "long long…" in (tmp_path / "validation.html").read_text("utf-8")
    assert "why why…" in whole
    assert results["cases"][0]["note"].count("why") == 9000


def test_the_blind_figure_is_stated_only_if_it_was_measured(reported, monkeypatch, tmp_path):
    path = tmp_path / "mutation.json"
    monkeypatch.setattr(specification, "MUTATION", path)
    assert "Random mutants caught not measured" in reported(MEANS)[0]
    origin = {"tool": "a tool", "date": "2001-02-03", "version": "9", "mode": "recorded", "seed": 4}
    rates = {"core": (10, 9, 1), "validation": (40, 30, 2), "together": (40, 36, 2)}
    counts = {"population": 5000, "caught_by_crash": 7}
    for name, figures in rates.items():
        counts[name] = dict(zip(("sampled", "caught", "equivalent"), figures, strict=True))
    path.write_text(json.dumps(origin | counts))
    front, whole, results = reported(MEANS)
    assert "9 of 10 (90.0%) in the methods, steps and statistics, and 30 of 40 (75.0%)" in front
    assert "measured by the authors on 2001-02-03, not in this run" in front
    assert "caught 7 by an error" in whole
    assert "36 of 40 (90.0%) 2 36 of 38 (94.7%)" in whole
    assert results["mutation"] == origin | counts


def test_the_changes_are_the_changelogs_newest_entry(monkeypatch):
    assert specification.changelog() == (ROOT / "CHANGELOG.md").read_text("utf-8")
    lines = [
        *("# Changelog", "", "## 2.0", "", "See `a` and [the", "page](docs/x.md).", ""),
        *("### Added", "", "- One", "  item.", "- Two.", ""),
        *("| Was | Use |", "|---|---|", r"| `a \| b` | c |", ""),
        *("## 1.0", "", "Old news.", ""),
    ]
    monkeypatch.setattr(changes, "changelog", lambda: "\n".join(lines))
    table = Table([Column("Was"), Column("Use")], [["a | b", "c"]])
    assert changes.parts() == [
        Text("This is the changelog's account of what differs from release 1.0."),
        Text("See a and the page."),
        Section("Added", [Bullets(["One item.", "Two."]), table]),
    ]
