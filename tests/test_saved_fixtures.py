"""Models saved by a release, and the answers they gave. These files are never written again."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from helpers import assert_close

import hdlssstat as hs
from hdlssstat.models.registry import MODELS
from hdlssstat.storage.schema import FORMAT_VERSION, RECORDS

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("path", sorted(SAVED.rglob("*.hdlss")), ids=lambda path: path.stem)
def test_a_released_model_opens_and_answers_as_it_did(path):
    then = json.loads(path.with_name("answers.json").read_text())[path.stem]
    loaded = hs.load(path)
    posterior = loaded.predict_proba(then["new"])
    assert list(posterior.columns) == then["classes"]
    assert_close(posterior, then["posterior"], 1e-12)
    assert str(loaded.summary()) == then["summary"]
    assert f"{loaded.error_estimate.error_rate:.3f}" in then["summary"]


def test_every_method_and_record_is_in_a_fixture():
    text = ""
    for path in (SAVED / f"format-{FORMAT_VERSION}").glob("*.hdlss"):
        with zipfile.ZipFile(path) as archive:
            text += archive.read("model.json").decode()
    assert set(re.findall(r'"results":"(\w+)"', text)) == set(MODELS)
    assert set(RECORDS) - set(re.findall(r'"type":"(\w+)"', text)) == set()
