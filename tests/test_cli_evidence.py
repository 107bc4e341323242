"""Comparisons, subgroups, pooled cohorts, kappa and plots from the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import hdlssstat as hs
from hdlssstat.validation.cases.path.command_line import run

FIT = "fit train.csv --label status --method lda --positive case"
EVALUATE = "evaluate m.hdlss test.csv --label status"


def study(seed):
    random, status = np.random.default_rng(seed), np.tile(["case", "control"], 45)
    table = pd.DataFrame(random.normal(size=(90, 4)) + 0.7 * (status == "case")[:, None])
    table.columns = ["g0", "g1", "g2", "CEA"]
    return table.assign(status=status, site=np.repeat(["P", "Q", "R"], 30))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, no_plots):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("train", "test")):
        study(seed).to_csv(f"{name}.csv", index=False)
    for name, columns in (("m", ["g0", "g1", "g2"]), ("rival", ["g0", "CEA"])):
        fitted = hs.fit(study(0)["status"], study(0)[columns], "lda", positive="case")
        fitted.save(f"{name}.hdlss")


@pytest.mark.parametrize("marker", ["CEA", "g0"])
def test_a_test_set_is_compared_split_and_pooled(marker):
    flags = f"--marker {marker} --against rival.hdlss --by site --cohorts site --report r.html"
    found, test = run(f"{EVALUATE} {flags} --json").record, study(1)
    is_case, evidence = test["status"] == "case", found["evidence"]
    rival = hs.load("rival.hdlss").predict_proba(test)["case"]
    for name, scores in ((marker, test[marker]), ("rival.hdlss", rival)):
        difference = evidence[f"Against {name}"]["table"][0]["difference"]
        assert_close(difference, found["auc"] - roc_auc_score(is_case, scores))
    own = roc_auc_score(is_case[:30], hs.load("m.hdlss").predict_proba(test[:30])["case"])
    assert_close(evidence["By site"]["table"][1]["estimate"], own)
    assert_close(evidence["Pooled"]["table"][0]["estimate"], own)
    page = Path("r.html").read_text("utf-8")
    assert all(words in page for words in ("By site", "Against rival.hdlss", "Over 3 test sets"))


def test_a_fit_leaves_the_marker_out_of_the_model():
    flags = "--batch site --marker CEA --by site --pool sensitivity --against rival.hdlss"
    found = run(f"{FIT} {flags} --json").record
    assert found["n_features"] == 3
    assert list(found["evidence"]) == ["Against rival.hdlss", "Against CEA", "By site", "Pooled"]
    assert "Pooled sensitivity for case" in run(f"{FIT} {flags}").out


def test_plots_are_saved_as_vector_files():
    run(f"{FIT} --batch site --plot forest.svg --plot overview=figure.pdf")
    run(f"{EVALUATE} --plot roc.svg --plot markers.svg")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    for name, words in (("forest", "A new cohort"), ("roc", "test set"), ("markers", "90 new")):
        assert words in Path(f"{name}.svg").read_text("utf-8")


def test_an_order_of_the_classes_gives_kappa():
    flags = "--label site --exclude status --method lda --order Q,P,R --json"
    found = run(f"fit train.csv {flags}").record
    counts = pd.DataFrame(found["error_estimate"]["confusion"]).T.stack()
    true, called = (counts.index.get_level_values(level) for level in (0, 1))
    options = {"labels": list("QPR"), "weights": "quadratic", "sample_weight": counts}
    expected = cohen_kappa_score(true, called, **options)
    assert_close(found["error_estimate"]["metrics"]["weighted_kappa"]["estimate"], expected)


def test_evaluate_takes_another_positive_class():
    record = run(f"{EVALUATE} --positive control --json").record
    assert record["positive"] == "control"
    assert "summed over the classes" in record["brier_convention"]


def test_bad_flags_are_refused():
    for command, words in (
        (f"{EVALUATE} --pool auc", "--cohorts"),
        (f"{EVALUATE} --plot roc.docx", "must end in .pdf"),
        (f"{EVALUATE} --plot rock.pdf", "'roc'"),
        (f"{EVALUATE} --marker-cutoff 5", "Add --marker"),
        (f"{EVALUATE} --by sex", "sex"),
        (f"{FIT} --by site --order case,sick", "must list each class once"),
    ):
        assert words in run(command, 1).err
