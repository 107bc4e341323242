"""The command line, run as a user would run it."""

import csv
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import problem
from hypothesis import given
from hypothesis import strategies as st

import hdlssstat as hs
from hdlssstat import validation
from hdlssstat.cli.output import predictions_csv
from hdlssstat.validation.cases.path.command_line import run

FIT = "fit train.csv --label tumour --method nsc --option threshold=0.5"
REPORT = f"{FIT} --save m.hdlss --report r.pdf"


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """A training table, saved as train.csv in the current folder."""
    monkeypatch.chdir(tmp_path)
    y, x = problem(p=6)
    frame = pd.DataFrame(x, [f"s{i}" for i in range(len(y))]).add_prefix("g").assign(tumour=y)
    frame.to_csv("train.csv", index_label="sample")
    return frame


def fitted(frame, **options):
    options = {"method": "nsc", "threshold": 0.5} | options
    return hs.fit(frame["tumour"], frame.filter(regex="^g"), **options)


def test_json_is_strict_and_unrounded(frame):
    # A class of one makes the log loss infinite.
    frame.loc["s0", "tumour"] = "lone"
    frame.to_csv("train.csv")
    record = run(f"{FIT} --json").record
    assert record["error_estimate"]["log_loss"] is None
    assert record["error_estimate"]["brier"] == fitted(frame).error_estimate.brier
    assert record["classes"] == ["a", "b", "c", "lone"]


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("rows", [1, 24])
def test_predict_matches_features_by_name(frame, turned, rows):
    run(f"{FIT} --save model.hdlss")
    new = frame.iloc[:rows, ::-1].assign(age=7.5)
    (new.T if turned else new).to_csv("new.csv")
    text = run("predict model.hdlss new.csv").out
    calls = pd.read_csv(io.StringIO(text), index_col="sample", dtype=object)
    assert calls["predicted"].to_dict() == fitted(frame).predict(new).to_dict()
    assert list(calls.columns[1:]) == ["posterior_a", "posterior_b", "posterior_c", "unlike"]
    np.testing.assert_array_equal(calls.iloc[:, 1:-1].map(float), fitted(frame).predict_proba(new))
    assert run("predict model.hdlss new.csv --out calls.csv").out == ""
    assert Path("calls.csv").read_text() == text


def test_predict_with_a_missing_value(frame):
    assert run(f"{FIT} --save model.hdlss").out.startswith("Read train.csv: 24 samples by 6 feat")
    frame.loc["s1", "g2"] = np.nan
    frame[:3].rename({"s0": "=1+1"}).to_csv("new.csv")
    assert "--missing drop" in run("predict model.hdlss new.csv", status=1).err
    lines = run("predict model.hdlss new.csv --missing drop").out.splitlines()
    assert lines[1].startswith("'=1+1,") and lines[2] == "s1,,,,,a value is missing"
    records = run("predict model.hdlss new.csv --missing drop --json").record
    nothing = {"sample": "s1", "predicted": None, "posterior": dict.fromkeys("abc")}
    assert records["predictions"][1] == nothing | {"unlike": "a value is missing"}
    assert "1 sample is given no call" in run("predict model.hdlss new.csv --missing drop").err


@given(st.text(st.sampled_from("=+-@\t\r\n ,;\"'1a("), min_size=1))
def test_a_spreadsheet_runs_no_label_or_id(text):
    posterior = pd.DataFrame([[1.0]], [text], [text])
    written = predictions_csv(pd.Series([text], [text]), posterior, pd.Series([text]))
    header, row = csv.reader(io.StringIO(written, newline=""))
    assert row[0] == row[1]
    assert row[0].replace("'", "").split() == text.replace("'", "").split()
    for field in ";".join([*header, *row]).split(";"):
        assert not field.lstrip().startswith(("=", "+", "-", "@")) or text[1:].strip("1") == ""


@pytest.mark.parametrize("name", ["train.csv", "./folder/../train.csv", "soft", "hard", "y.csv"])
def test_no_input_is_overwritten(frame, name):
    Path("folder").mkdir()
    Path("soft").symlink_to("train.csv")
    os.link("train.csv", "hard")
    frame["tumour"].to_csv("y.csv")
    before = Path(name).read_bytes()
    assert "is read by this" in run(f"{FIT} --sample-sheet y.csv --save {name}", status=1).err
    assert "is read by this" in run(f"predict y.csv train.csv --out {name}", status=1).err
    assert Path(name).read_bytes() == before


def test_an_output_replaces_only_its_own_kind(frame):
    predict = "predict model.hdlss train.csv --out"
    Path("calls.csv").touch()
    for flag in ("", "--json", ""):
        run(f"{FIT} --save model.hdlss")
        run(f"{predict} calls.csv {flag}")
    assert Path("calls.csv").read_text().startswith("sample,predicted,")
    frame.to_csv("test.csv")
    before = Path("test.csv").read_bytes()
    assert "does not hold a saved model" in run(f"{FIT} --save test.csv", status=1).err
    assert "does not hold predictions" in run(f"{predict} test.csv", status=1).err
    os.mkfifo("pipe")
    assert "device or pipe" in run(f"{FIT} --save pipe", status=1).err
    assert Path("test.csv").read_bytes() == before and Path("pipe").is_fifo()


def test_an_interrupt_leaves_the_old_file_and_no_other(frame, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    run(f"{FIT} --save model.hdlss")
    Path("calls.csv").write_text("sample,predicted,old")
    monkeypatch.setattr(os, "fsync", interrupt)
    for command in ("predict model.hdlss train.csv --out calls.csv", f"{FIT} --save new.hdlss"):
        assert run(command, status=130).err.endswith("Interrupted.\n")
    assert {path.name for path in Path().iterdir()} == {"train.csv", "model.hdlss", "calls.csv"}
    assert Path("calls.csv").read_text() == "sample,predicted,old"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("fit absent.csv --label y", 1, "absent.csv: No such file"),
        ("fit . --label y", 1, "directory"),
        ("fit train.csv", 1, "--label COLUMN"),
        ("fit train.csv --label tumor", 1, "Did you mean 'tumour'"),
        ("fit train.csv --label tumour~open('ran','w')", 1, "nothing of that name"),
        ("fit train.csv --label tumour --method ncs", 1, "--method must be one of"),
        (f"{FIT} --option threshold=open('ran','w')", 1, "must be a number"),
        (f"{FIT} --option treshold=1", 1, "Did you mean 'threshold'"),
        (f"{FIT} --option threshold", 1, "NAME=VALUE"),
        (f"{FIT} --priors 0.5,0.5", 1, "--priors takes a number for each class"),
        (f"{FIT} --ids sample --no-ids", 1, "not both"),
        (f"{FIT} --decimal ,", 1, "name the decimal mark: --decimal"),
        (f"{FIT} --encoding utf-16", 1, "--encoding cp1252"),
        (f"{FIT} --save absent/model.hdlss", 1, "There is no folder"),
        (f"{FIT} --report report.doc", 1, ".html or .pdf"),
        (f"{FIT} --save out.html --report out.html", 1, "another of this command's outputs"),
        (f"{FIT} --save m.hdlss --about title=x", 1, "Add --report"),
        (f"{REPORT} --about titel=x", 1, "no key 'titel'"),
        (f"{REPORT} --about title", 1, "KEY=TEXT"),
        (f"{REPORT} --about broken.toml", 1, "Cannot read broken.toml"),
        (f"{REPORT} --about absent.toml", 1, "absent.toml"),
        (f"{FIT} --seed x", 2, "--seed"),
        ("predict train.csv train.csv", 1, "model"),
        ("validate --out out --label tumour", 1, "add --data"),
        ("validate --out out", 1, "pass --recorded to"),
        ("validate --out train.csv", 1, "must be a folder"),
        ("fit", 2, "DATA"),
        ("train", 2, "No such command"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(frame, monkeypatch, command, status, message):
    monkeypatch.setitem(sys.modules, "rpy2", None)  # as where R is not installed
    Path("broken.toml").write_text("title: no")
    (line,) = run(command, status).err.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert {path.name for path in Path().iterdir()} == {"train.csv", "broken.toml"}


def test_example(khan):
    out = run("example").out
    summaries, table = out.split("Errors on the test set")
    assert summaries.index("Automatic classifier\n") < summaries.index("on a panel")
    test = hs.fit(khan.endog, khan.exog, "nsc").evaluate(khan.test_endog, khan.test_exog)
    rows = {line.split("  ")[0]: line for line in table.strip().splitlines()}
    assert {"The default", "The default, on ten genes", "Rank profiles"} <= rows.keys()
    assert f" {test.n_errors} of 20 " in rows["Shrunken centroids"]


@pytest.mark.parametrize("passed", [True, False])
def test_the_exit_status_is_the_verdict(frame, monkeypatch, passed):
    assert run("verify . --json", status=1).record["passed"] is False  # there is no report
    calls = []

    def stand_in(folder, **options):
        calls.append((folder, options))
        return SimpleNamespace(passed=passed, verdict="as found")

    monkeypatch.setattr(validation, "validate", stand_in)
    monkeypatch.setattr(validation, "verify", stand_in)
    run("validate --out out --recorded --data train.csv --label tumour", status=int(not passed))
    assert calls[0][1]["recorded"]
    np.testing.assert_array_equal(calls[0][1]["data"].exog, frame.drop(columns="tumour"))
    assert list(calls[0][1]["data"].endog) == list(frame["tumour"])
    assert run("verify out --json", status=int(not passed)).record["passed"] is passed


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "hdlssstat", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--label" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy"}


def test_version_and_bare_command():
    assert run("--version").out == f"hdlssstat {hs.__version__}\n"
    assert "Commands:" in run("").out


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (range(40), "--max-features 2"),
        (["a", "a", *(f"g{j}" for j in range(38))], "--option threshold=1"),
        ([f"g{j}" for j in range(40)], "--missing impute"),
    ],
    ids=["numbered", "repeated", "imputing"],
)
def test_a_model_finds_its_features_in_the_file_it_was_fitted_to(frame, names, options):
    y, x = problem(p=40)
    x[:, 0] += 9 * (y == "a")
    table = pd.DataFrame(x, columns=names).assign(tumour=y)
    table.to_csv("train.csv")
    run(f"fit train.csv --label tumour --method nsc --save m.hdlss {options}")
    found = run("predict m.hdlss train.csv").posteriors
    model = hs.load("m.hdlss")
    expected = model.predict_proba(pd.DataFrame(x, columns=model.feature_names))
    assert np.allclose(found, expected)


@pytest.mark.filterwarnings("ignore::hdlssstat.errors.AbsentFeatureWarning")
def test_a_model_that_imputes_reads_a_bare_table_by_the_features_that_it_has(frame):
    run(f"{FIT} --missing impute --save m.hdlss")
    new = frame.filter(regex="^g").drop(columns=hs.load("m.hdlss").required_features[0])
    new.rename(index="x{}".format).to_csv("new.csv")
    found = run("predict m.hdlss new.csv").posteriors
    expected = fitted(frame, missing="impute").predict_proba(new)
    assert np.allclose(found, expected)


def test_logical_labels_match_in_any_spelling(frame):
    frame = frame.assign(tumour=frame["tumour"] == "a")
    frame.to_csv("new.csv")
    frame.assign(tumour=np.where(frame["tumour"], "TRUE", "FALSE")).to_csv("train.csv")
    run(f"{FIT} --save m.hdlss")
    evaluate = "evaluate m.hdlss {} --label tumour".format
    assert run(evaluate("train.csv")).out == run(evaluate("new.csv")).out


def test_a_long_table_with_words_for_missing_is_read_by_the_flags_that_errors_name(frame):
    long = frame.reset_index(names="sample").melt(["sample", "tumour"], var_name="gene")
    long.astype(object).replace(frame.iloc[0, 0], "ND").to_csv("long.csv", index=False)
    fit = FIT.replace("train", "long") + " --missing drop"
    assert '--long "sample,gene,value"' in run(fit, 1).err
    fit += " --long sample,gene,value"
    assert "--na-values ND" in run(fit, 1).err
    record = run(f"{fit} --na-values ND --na-values <LOD --json").record
    assert (record["nobs"], record["n_features"]) == (len(frame) - 1, 6)
