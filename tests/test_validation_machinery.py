"""That the suite's own machinery says no when it should."""

import json
from dataclasses import asdict, replace
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

from hdlssstat import validation
from hdlssstat.errors import OptionError
from hdlssstat.models.results import Results
from hdlssstat.validation import filing, installation, qualification, r_package
from hdlssstat.validation.agreement import DIRECT, EXACT, PRINTED, Check, Tolerance, judge
from hdlssstat.validation.case import Cause, Deviation, Evidence
from hdlssstat.validation.cases import built_in_cases
from hdlssstat.validation.cases.methods import gaussians
from hdlssstat.validation.cases.path import own_data
from hdlssstat.validation.cases.path.own_file import cases_on_file
from hdlssstat.validation.faults import FAULTS
from hdlssstat.validation.installation import Inspection
from hdlssstat.validation.oracles.r import RecordedR
from hdlssstat.validation.qualification import Qualification
from hdlssstat.validation.runner import hunt
from hdlssstat.validation.seeding import Fault
from hdlssstat.validation.specification import requirements

BOUND = Tolerance("at most", 0, "")
LINEAR = next(case for case in gaussians.case if case.procedure is gaussians.linear)


@pytest.fixture
def filed(oracle, tmp_path):
    """The folder of a passing report, of a suite cut down to one case."""
    run = replace(Qualification.run(oracle, [LINEAR], []), requirements=[], functions=[])
    assert filing.file_report(run, tmp_path).passed
    return tmp_path


@pytest.mark.parametrize(
    ("expected", "actual", "tolerance", "passed", "digits"),
    [
        (2.0, 2.0, DIRECT, True, 15),
        (200.0, 200.00003, DIRECT, False, 6.8),
        (0.0, 3e-12, DIRECT, True, 11.5),
        ([1e-20, 2e-20], [1e-20, 3e-20], DIRECT, False, 0.3),
        ([1.0, np.nan], [1.0, np.nan], DIRECT, False, 0),
        ([1.0, np.inf], [1.0, np.inf], DIRECT, False, 0),
        ([1.0, 1.0], 1.0, DIRECT, False, None),
        ([], [], DIRECT, False, None),
        ("0.0267", 4 / 150, PRINTED, True, 2.9),
        ("0.0267", 0.02664, PRINTED, False, 2.6),
        (["A", "B"], ["A", "A"], EXACT, False, None),
        (2, 2, BOUND, True, None),
        (2, 3, BOUND, False, None),
        (2, np.nan, BOUND, False, None),
    ],
)
def test_agreement(expected, actual, tolerance, passed, digits):
    finding = judge(Check("", expected, actual), tolerance)
    assert (finding.passed, finding.digits) == (passed, digits)


def test_cases_and_faults_name_real_requirements():
    known = {requirement.id for requirement in requirements()}
    assert {name for case in built_in_cases() for name in case.requirements} == known
    assert {fault.requirement for fault in FAULTS} <= known


def test_methods_that_r_lacks_are_never_said_to_match_it():
    against_r = (case for case in built_in_cases() if case.evidence == Evidence.R)
    assert not {name[:3] for case in against_r for name in case.requirements} & {"RNK", "AUT"}


def test_a_partial_run_is_incomplete(oracle, tmp_path, monkeypatch):
    monkeypatch.setattr(Results, "novelty", lambda self: 1, raising=False)
    conclusion = filing.file_report(Qualification.run(oracle, [LINEAR], []), tmp_path)
    assert (conclusion.verdict, conclusion.passed) == ("incomplete", False)
    uncovered = {concern.split()[1] for concern in conclusion.concerns}
    assert {"QDA-1", "Results.novelty", "Results.cross_validate"} <= uncovered
    assert not {"LDA-1", "LDAResults.scalings"} & uncovered
    assert 'own verdict is "incomplete"' in str(validation.verify(tmp_path))


def test_recorded_output_serves_only_its_own_input(oracle):
    nudged = LINEAR.problem.changed("nudged", "", lambda x: np.nextafter(x, 0))
    run = Qualification.run(oracle, [LINEAR, replace(LINEAR, problem=nudged)], [])
    assert [outcome.status for outcome in run.outcomes] == ["passed", "not run"]
    assert replace(run, requirements=[], functions=[]).verdict == "incomplete"


@pytest.mark.parametrize(
    "procedure", [lambda t: [], lambda t: [1 / 0], lambda t: [Check("sum", 4, 2 + 3)]]
)
def test_an_empty_crashing_or_wrong_case_fails(procedure, oracle, tmp_path):
    run = Qualification.run(oracle, [replace(LINEAR, procedure=procedure)], [])
    assert filing.file_report(run, tmp_path).verdict == "failed"
    assert "<strong>Failed" in (tmp_path / "validation.html").read_text("utf-8")


def test_a_simulation_that_fails_in_the_second_process_fails_the_run(oracle):
    wrong = replace(LINEAR, procedure=lambda t: [Check("sum", 4, 5)], evidence=Evidence.SIMULATION)
    run = Qualification.run(oracle, [replace(wrong, stage="PQ"), LINEAR], [])
    assert [(o.id, o.status) for o in run.outcomes] == [("OQ-001", "passed"), ("PQ-01", "failed")]


@pytest.mark.parametrize(
    ("target", "wrong", "status"),
    [
        ("numerics.scores:log_posterior", lambda true, scores: true(scores * 1.000001), "caught"),
        ("numerics.scores:log_posterior", lambda true, scores: true(scores), "missed"),
        ("numerics.scores:log_posterior", lambda true, scores: scores.renamed, "not seeded"),
        ("numerics.scores:renamed", lambda true: None, "not seeded"),
        ("methods.lda:Renamed.fit", lambda true: None, "not seeded"),
    ],
)
def test_only_a_wrong_value_counts_as_caught(target, wrong, status, oracle):
    run = Qualification.run(oracle, [LINEAR], [Fault("", "LDA-1", target, wrong)])
    assert run.hunts[0].status == status
    assert (run.verdict == "failed") == (status != "caught")
    assert Qualification.run(oracle, [LINEAR], []).outcomes[0].status == "passed"


@pytest.mark.parametrize("seconds", [(1, 2), (2, 1)])
def test_the_quickest_case_hunts_first_and_a_crash_hides_no_catch(seconds, oracle):
    fault = Fault("", "LDA-1", "numerics.scores:log_posterior", lambda true, s: true(s * 1.001))
    outcomes = Qualification.run(oracle, [LINEAR, LINEAR], []).outcomes
    timed = [replace(o, seconds=s) for o, s in zip(outcomes, seconds, strict=True)]
    assert hunt(fault, timed, oracle).note.startswith(f"OQ-00{seconds.index(1) + 1},")
    timed[0] = replace(timed[0], case=replace(LINEAR, procedure=lambda t: [1 / 0]))
    assert hunt(fault, timed, oracle).note.startswith("OQ-002,")


@pytest.mark.parametrize(
    ("in_r", "note"),
    [
        ([2.5], ""),
        ([np.nan], ""),
        (["an error"], ""),
        ([2.5, None], ""),
        ([2 + 1e-12], "R no longer deviates in: q0."),
        ([2.5, 2.0], "R no longer deviates in: q1."),
        ([None], "The case shows no value of R's, so it does not show a deviation."),
    ],
)
def test_a_deviation_fails_when_r_no_longer_deviates(in_r, note, oracle):
    case = replace(
        LINEAR,
        procedure=lambda t: [Check(f"q{i}", 2.0, 2.0, value) for i, value in enumerate(in_r)],
        deviation=Deviation("", Cause.FAULT_IN_R, "", ""),
    )
    (outcome,) = Qualification.run(oracle, [case], []).outcomes
    assert (outcome.status, outcome.note) == ("failed" if note else "passed", note)


@pytest.mark.parametrize("name", installation.REPORT_FILES)
def test_verify_finds_an_edited_or_missing_file(name, filed):
    assert validation.verify(filed).passed
    with (filed / name).open("ab") as file:
        file.write(b" ")
    assert validation.verify(filed).concerns == [f"{name} was changed"]
    (filed / name).unlink()
    assert validation.verify(filed).concerns == [f"{name} is missing"]


@pytest.mark.parametrize("text", [None, b"[]", b"{", b"\xff"])
def test_verify_finds_an_edited_result(text, filed):
    path = filed / "validation.json"
    path.write_bytes(text or path.read_bytes().replace(b'"recorded"', b'"live"'))
    assert validation.verify(filed).concerns == ["validation.json was changed"]


def test_a_new_report_keeps_the_earlier_ones(filed, oracle):
    first = (filed / "validation.json").read_bytes()
    failing = Qualification.run(oracle, [replace(LINEAR, procedure=lambda t: [])], [])
    for number in (1, 2):
        assert f"earlier-{number}" in str(filing.file_report(failing, filed))
    assert (filed / "earlier-1" / "validation.json").read_bytes() == first
    assert validation.verify(filed / "earlier-1").passed
    assert not validation.verify(filed).passed


def test_verify_finds_a_changed_installation(filed, monkeypatch):
    results = json.loads((filed / "validation.json").read_bytes())["results"]
    files = results["installation"]["files"] | {"hdlssstat/errors.py": "0", "hdlssstat/new.py": "0"}
    del files["hdlssstat/validation/recorded/methods.npz"]
    versions = results["environment"]["dependencies"] | {"numpy": "99"}
    monkeypatch.setattr(installation, "file_hashes", lambda: files)
    monkeypatch.setattr(qualification.provenance, "dependency_versions", lambda: versions)
    assert validation.verify(filed).concerns == [
        "hdlssstat/errors.py was changed",
        "hdlssstat/new.py was added",
        "hdlssstat/validation/recorded/methods.npz was removed",
        f"numpy was {np.__version__}, and is now 99",
    ]


def test_files_are_held_to_the_installers_record(oracle, monkeypatch):
    # The hash of an empty file, as installers spell it.
    empty = "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0"
    record = "\n".join(f"hdlssstat/{name},{empty}" for name in ("py.typed", "errors.py", "x"))
    # The class changes once any library has imported the backport, importlib_metadata.
    kind = type(metadata.distribution("hdlssstat"))
    read = kind.read_text
    monkeypatch.setattr(kind, "read_text", lambda d, n: record if n == "RECORD" else read(d, n))
    run = Qualification.run(oracle, [LINEAR], [])
    found = run.installation.inspections[0].found
    assert run.verdict == "failed"
    assert "hdlssstat/errors.py was changed" in found
    assert "hdlssstat/x was removed" in found
    assert "py.typed" not in found
    # R keeps no record of its package, which must not hide that Python's files were compared.
    run.installation.inspections.append(Inspection("The R package's files", "", "no record"))
    assert run.installation.has_record
    record = ""
    assert not Qualification.run(oracle, [LINEAR], []).installation.has_record


def test_own_data_get_the_cases_that_apply(khan, iris):
    assert len(own_data.cases_on(khan.endog, khan.exog)) == 4
    wide = own_data.cases_on(khan.endog, np.hstack([khan.exog, khan.exog]))
    assert [case.problem.build(None).x.shape[1] for case in wide] == [4616, 3000, 4616, 200]
    y, x = iris
    cases = own_data.cases_on(y, x.assign(zero=0, gappy=np.r_[np.nan, np.sin(np.arange(149))]))
    assert [case.oracle for case in cases][1:3] == ["MASS::lda", "MASS::qda"]
    assert cases[0].problem.build(None).x.shape == (149, 5)


@pytest.mark.parametrize("name", ["file", "file/report", "locked"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_run(tmp_path, monkeypatch, name):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "file").touch()
    monkeypatch.setattr(validation, "built_in_cases", pytest.fail)
    monkeypatch.setattr(validation, "TemporaryFile", refuse)
    with pytest.raises(OptionError, match="cannot be written"):
        validation.validate(tmp_path / name, recorded=True)


def test_data_from_no_file_are_never_said_to_be_read_correctly(khan):
    (case,) = cases_on_file(SimpleNamespace(endog=khan.endog, exog=khan.exog), RecordedR())
    assert case.absent == "the reading of your file, as your data did not come from hs.read"


def test_the_r_package_is_part_of_the_installation_only_when_it_is_qualified(tmp_path, monkeypatch):
    (tmp_path / "NAMESPACE").write_text("export(hdlss)")
    versions = {"version": "0.2.0", "R": "4.4.3", "reticulate": "1.46"}
    monkeypatch.setattr(r_package, "find", lambda: r_package.RPackage(tmp_path, versions))
    from_python = asdict(installation.inspect_installation())
    with r_package.included():
        from_r = asdict(installation.inspect_installation())
        assert "does not cover the R package" in installation.changes_since(from_python)[0]
    assert set(from_r["files"]) - set(from_python["files"]) == {"R/hdlssstat/NAMESPACE"}
    assert installation.changes_since(from_r) == installation.changes_since(from_python) == []

    (tmp_path / "NAMESPACE").write_text("export(other)")
    versions["reticulate"] = "1.47"
    changes = ["R/hdlssstat/NAMESPACE was changed", "reticulate was 1.46, and is now 1.47"]
    assert installation.changes_since(from_r) == changes
    monkeypatch.setattr(r_package, "find", lambda: None)
    assert "run hdlss_verify() in R" in installation.changes_since(from_r)[0]
