"""Flags of the command line reach the reader, the fit, the assessment and the report."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from few_rows import CODES, COUNTS, NAMES, NEW, NEW_Y, X, assert_same, frames, lda, posteriors
from helpers import assert_agrees, notes_of
from reading import stored

import hdlssstat as hs
from hdlssstat.validation.cases.path.command_line import run
from hdlssstat.validation.problems import frozen_random

FIT = "fit train.csv --label tumour --method lda"
PREDICT = "predict model.hdlss new.csv"
y, x, new = frames()
PLACES = pd.Series(np.arange(24), y.index)
CLINIC = pd.DataFrame({"weight": PLACES * 3.0 % 5, "age": PLACES % 7 * 1.5})


def write(name, table, **more):
    table.assign(**more).to_csv(f"{name}.csv", index_label="sample")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train", x, tumour=y)
    write("new", new, tumour=NEW_Y)


def test_evaluate_passes_on_its_groups_batches_and_covariates():
    about = {"batch": PLACES % 2, "covariates": (PLACES % 7 * 1.5).rename("age")}
    fitted, extra = lda(y, x, **about), {"run": about["batch"], "age": about["covariates"]}
    calls = fitted.predict(x + 0.25, **about)
    # Whole families are missed, which widens the intervals.
    truth = calls.mask(PLACES < 8, calls.map({"A": "B", "B": "C", "C": "A"}))
    test = fitted.evaluate(truth, x + 0.25, groups=PLACES // 2, **about)
    write("train", x, tumour=y, **extra)
    write("test", x + 0.25, tumour=truth, family=PLACES // 2, **extra)
    run(f"{FIT} --batch run --covariates age --save model.hdlss")
    flags = "--label tumour --groups family --batch run --json"
    tested = run(f"evaluate model.hdlss test.csv {flags}").record
    assert_agrees(test.conf_int(), tested["conf_int"])
    assert_agrees(test.metrics, pd.DataFrame(tested["metrics"]).T)
    for name in ("nobs", "n_errors", "baseline_error", "balanced_error", "brier", "log_loss"):
        assert_agrees(getattr(test, name), tested[name])


def test_compare_passes_on_its_folds_costs_groups_batches_and_covariates():
    runs, families = PLACES % 2, PLACES // 2
    folds = {"groups": families, "costs": [1, 4, 1], "seed": 3, "repeats": 2}
    for methods, flags, options, columns in (
        ("lda,distance", "--groups n --costs A=1,B=4,C=1 --seed 3 --repeats 2", folds, families),
        ("qda,lda,distance", "--batch n", {"batch": runs}, runs),
        ("lda", "--batch n --covariates weight,age", {"batch": runs, "covariates": CLINIC}, runs),
    ):
        write("train", x, tumour=y, n=columns, **options.get("covariates", {}))
        expected = hs.compare(y, x, methods.split(","), folds=3, **options)
        command = f"compare train.csv --label tumour --methods {methods} --folds 3 {flags}"
        found = pd.DataFrame(run(f"{command} --json").record["methods"]).set_index("method")
        assert_agrees(expected.table, found.reindex_like(expected.table))
    assert repr(expected) in run(command).out


def test_batches_and_covariates_reach_every_column_that_predict_writes():
    about = {"batch": PLACES % 2, "covariates": CLINIC}
    apart = np.outer(PLACES % 2, [60, -60, 30, 0])
    fitted, wild = lda(y, x + apart, **about), (x + apart).mask(x == x.at["s3", "v"], 9999)
    with pytest.warns(hs.errors.UnlikeRowWarning):
        calls, expected = fitted.predict(wild, **about), fitted.predict_proba(wild, **about)
    write("train", x + apart, tumour=y, run=about["batch"], **CLINIC)
    write("new", wild, run=about["batch"], **CLINIC)
    run(f"{FIT} --batch run --covariates weight,age --save model.hdlss")
    assert "Pass --batch: the model knows '0', '1'" in run(PREDICT, status=1).err
    as_csv, as_json = run(f"{PREDICT} --batch run"), run(f"{PREDICT} --batch run --json").record
    assert_agrees(expected.fillna(0), as_csv.posteriors.fillna(0))
    for table in (as_csv.table, pd.DataFrame(as_json["predictions"]).set_index("sample")):
        assert_same(table.index, y.index)
        assert_same(table["predicted"], calls)
        assert_same(table["unlike"].fillna("") != "", PLACES == 3)


def test_each_flag_that_says_how_to_read_a_file_is_obeyed():
    labels = y.mask(y.index == "s1", y.str.lower()).mask(y.index == "s2", "NA")
    text = x.assign(tumour=labels, crème=PLACES * 37 % 101).to_csv(sep="~", index=False)
    Path("awkward.txt").write_bytes(f"a~b~c~d~e~f\n1~2~3~4~5~6\n{text}".encode("cp1252"))
    flags = "--skip 2 --separator ~ --encoding cp1252 --ids crème --similar-labels merge"
    flags += " --na-labels missing --missing drop --label tumour --method lda"
    run(f"fit awkward.txt {flags} --save model.hdlss")
    expected = partial(posteriors, CODES[y.index != "s2"], X[y.index != "s2"])
    assert_agrees(expected(NEW), run(PREDICT).posteriors)
    # With the features' names on both sides, only the flag can say where the samples are.
    pd.DataFrame(NEW[:4], NAMES, NAMES).to_csv("new.csv")
    for side, rows in (("rows", NEW[:4]), ("columns", NEW[:4].T)):
        assert_agrees(expected(rows), run(f"{PREDICT} --samples {side}").posteriors)
    write("train", x, tumour=y, tube=PLACES)
    run(f"{FIT} --no-ids --save model.hdlss")
    wider = x.assign(tube=PLACES)
    assert_agrees(posteriors(CODES, wider, wider), hs.load("model.hdlss").predict_proba(wider))
    Path("two.RData").write_bytes(stored("two.RData").read_bytes())
    flags = "--label tumour --method nsc --option threshold=0 --calibrate false --json"
    assert run(f"fit two.RData --table train {flags}").record["nobs"] == 8


def test_flags_that_replace_a_default_reach_the_saved_model():
    flags = "--max-features 2 --positive C --specificity 0.6 --option priors=equal"
    run(f"{FIT} {flags} --save model.hdlss")
    panel = hs.load("model.hdlss")
    notes = notes_of(panel)
    assert "is called 'C' if" in notes and "for a specificity of 0.6" in notes
    assert len(panel.required_features) == 2 and list(panel.priors) == [1 / 3] * 3


def test_a_shifted_table_needs_its_flag():
    wide = pd.DataFrame(frozen_random(1).standard_normal((12, 30)), y.index[:12]).add_prefix("g")
    write("train", wide, tumour=list("AB") * 6)
    write("new", wide + 1000, tumour=list("AB") * 6)
    run("fit train.csv --label tumour --preprocess none --calibrate false --save model.hdlss")
    assert not hs.load("model.hdlss").procedure.steps
    for command in (PREDICT, "evaluate model.hdlss new.csv --label tumour"):
        run(command, status=1)
        run(f"{command} --allow-shift")


def test_classes_that_are_not_in_sorted_order_keep_their_own_posteriors_and_priors():
    lda(y.astype(pd.CategoricalDtype(["B", "C", "A"])), x).save("model.hdlss")
    rows, expected = run(f"{PREDICT} --json").record["predictions"], posteriors(CODES, X, NEW)
    assert_agrees(expected, run(PREDICT).posteriors)
    assert_agrees(expected, [[row["posterior"][k] for k in "ABC"] for row in rows])
    write("train", x, tumour=np.array([2, 10, 100])[CODES])
    fit = run(f"{FIT} --json").record
    assert fit["classes"] == [2, 10, 100]
    assert_agrees(COUNTS / 24, [fit["priors"][k] for k in ("2", "10", "100")])


def test_a_class_keeps_its_spelling_though_another_is_the_same_number():
    write("train", x, tumour=np.array(["1.1", "1.10", "other"])[CODES])
    assert "AUC for 1.10 against" in run(f"{FIT} --positive 1.10 --calibrate False").out


def test_a_sample_that_the_minimum_gap_leaves_uncalled_has_that_reason():
    run(f"{FIT} --save model.hdlss")
    printed = run(f"{PREDICT} --min-gap 1")
    assert all(line.endswith("within --min-gap") for line in printed.out.splitlines()[1:])
    assert "given no call" in printed.err
