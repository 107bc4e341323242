"""What users stored with a release, and the answers it gave. These files are never written again.

The "bare" models are the kind that an R fit holds: the rule, without the summary.
"""

import json
import shutil
from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from few_rows import Y
from helpers import assert_close, reloaded

import hdlssstat as hs
from hdlssstat import validation
from hdlssstat.records import RECORDS
from hdlssstat.storage import model_digest
from hdlssstat.storage.archive import FORMAT_VERSION

READS = np.random.default_rng(0).poisson(np.geomspace(0.3, 20, 60), (24, 60))
SAVED = Path(__file__).parent / "saved"
SUMMARIES = json.loads((SAVED / "format-1" / "answers.json").read_text("utf-8"))
RUNS, AROUND = list("ppqq") * 6, ["log", "standardize", ("pca", 2)]
COUNTS, IN_BATCHES_WITH_GAPS = {"preprocess": "counts"}, {"batch": RUNS, "missing": "impute"}


@pytest.mark.parametrize(
    "path", sorted(SAVED.rglob("*.hdlss")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_released_model_answers_as_it_did_and_can_be_saved_again(path):
    then = json.loads(path.with_name("pins.json").read_text("utf-8"))[path.stem]
    new, about = then["new"], then.get("about", {})
    again = reloaded(loaded := hs.load(path))
    assert model_digest(loaded) == model_digest(again) == then["hash"]
    if then["selected"] is not None:
        assert list(map(str, again.selected_features.index)) == then["selected"]
    assert_close(loaded.predict_proba(new, **about), then["posterior"], 1e-12)
    assert list(map(str, loaded.predict(new, **about))) == then["called"]
    if then["params"] is not None:
        assert_close(loaded.params, then["params"], 1e-12)
    if then["typicality"] is not None:
        assert_close(loaded.typicality(new, **about), then["typicality"], 1e-12)
    for name, value in (then["estimate"] or {}).items():
        found = getattr(loaded.error_estimate, name)
        assert_close(found() if callable(found) else found, value, 1e-12)


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_released_summary_reads_as_it_did(name):
    loaded = hs.load(SAVED / "format-1" / f"{name}.hdlss")
    assert list(loaded.classes) == SUMMARIES[name]["classes"]
    assert str(loaded.summary()) == SUMMARIES[name]["summary"]
    assert loaded.design.positive is None and not loaded.design.has_panel  # which came later


def test_format_1_gets_places_in_a_report_for_its_tables_and_weights_for_its_members():
    blocks = hs.load(SAVED / "format-1" / "lda-stepwise.hdlss").summary().blocks
    roles = " ".join(block.role for block in blocks)
    assert roles == "settings performance performance method method diagnostics"
    members = hs.load(SAVED / "format-1" / "auto-narrow.hdlss").members
    assert_close(members["weight"].sum(), 1, 5e-10)


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("bare-auto-counts", "auto", {}),
        ("counts-with-gaps", "lda", COUNTS | IN_BATCHES_WITH_GAPS),
        ("detection-limit", "lda", IN_BATCHES_WITH_GAPS),
        ("bare-auto-gaps", "lda", {"missing": "impute"}),
        ("panel-of-counts", "auto", {"max_features": 4} | IN_BATCHES_WITH_GAPS),
        (
            "lda-panel-of-counts",
            "lda",
            {"max_features": 3, "preprocess": ["counts", "standardize"]},
        ),
        ("steps-around-a-panel", "lda", {"max_features": 4, "preprocess": AROUND, "batch": RUNS}),
    ],
)
def test_format_2_gets_the_steps_that_its_options_would_have_now(name, method, options):
    def steps(procedure):
        kinds = [(slot, type(step)) for slot, step in procedure.by_slot()]
        return kinds, procedure.normalise, procedure.inferred

    now = hs.fit(Y, READS, method, calibrate=False, **options)
    assert steps(hs.load(SAVED / "format-2" / f"{name}.hdlss").procedure) == steps(now.procedure)


def test_format_2_keeps_its_target_and_its_checks_and_calls_no_blank_row():
    panel, imputing = (hs.load(SAVED / "format-2" / f"{name}.hdlss") for name in ("panel", "lda"))
    assert panel.procedure.cutoff.targets == {"sensitivity": 0.8}
    assert list(panel.checks) == ["fired", "pvalue", "auc", "finding"]
    assert panel.checks["auc"].isna().all()
    rows = np.tile(imputing.fitted.impute.median, (2, 1))
    rows[0], rows[1, 1:] = np.nan, np.nan
    assert list(imputing.unlike(rows) != "") == [True, False]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_filed_validation_report_is_still_read_and_an_edit_is_found(release, tmp_path):
    folder = SAVED / f"report-{release}"
    conclusion = validation.verify(folder)
    assert json.loads((folder / "validation.json").read_bytes())["seal"] in str(conclusion)
    assert not [concern for concern in conclusion.concerns if concern.startswith("validation.")]
    for name in ("validation.html", "validation.pdf", "validation.json"):
        edited = shutil.copytree(folder, tmp_path / name)
        (edited / name).write_bytes((folder / name).read_bytes().replace(b"0", b"1", 1))
        assert f"{name} was changed" in validation.verify(edited).concerns


def test_the_schema_is_the_one_on_record():
    """A change here changes the format: it needs a new version, a migration and new fixtures."""
    schema = {tag: [field.name for field in fields(kind)] for tag, kind in RECORDS.items()}
    assert schema == json.loads((SAVED / f"schema-{FORMAT_VERSION}.json").read_text("utf-8"))


def test_every_record_is_in_a_pinned_model():
    tags = set()
    for path in (SAVED / f"format-{FORMAT_VERSION}").glob("*.hdlss"):
        with ZipFile(path) as archive:
            json.loads(archive.read("model.json"), object_hook=lambda o: tags.add(o.get("type")))
    assert RECORDS.keys() <= tags
