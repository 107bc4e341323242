"""What users stored with a release, and the answers it gave. These files are never written again.

The "bare" models are the kind that an R fit holds: the rule, without the summary.
"""

import json
import shutil
from dataclasses import fields
from pathlib import Path
from zipfile import ZipFile

import pytest
from helpers import assert_close, reloaded

import hdlssstat as hs
from hdlssstat import validation
from hdlssstat.records import RECORDS
from hdlssstat.storage import model_digest
from hdlssstat.storage.archive import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
SUMMARIES = json.loads((SAVED / "format-1" / "answers.json").read_text("utf-8"))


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


def test_the_tables_of_a_summary_of_format_1_get_their_places_in_a_report():
    blocks = hs.load(SAVED / "format-1" / "lda-stepwise.hdlss").summary().blocks
    roles = " ".join(block.role for block in blocks)
    assert roles == "settings performance performance method method diagnostics"


def test_the_members_of_a_default_classifier_of_format_1_have_weights_that_add_up():
    members = hs.load(SAVED / "format-1" / "auto-narrow.hdlss").members
    assert_close(members["weight"].sum(), 1, 5e-10)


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
