import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method_lasso_slow, problem
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import hdlssstat as hs
from hdlssstat.errors import ModelFileError, UndefinedError
from hdlssstat.storage import model_digest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.hdlss"


def assert_survives(fitted, new, path):
    fitted.save(path)
    loaded = hs.load(path)
    pd.testing.assert_frame_equal(
        loaded.predict_proba(new), fitted.predict_proba(new), check_exact=True
    )
    pd.testing.assert_series_equal(loaded.predict(new), fitted.predict(new))
    assert str(loaded.summary()) == str(fitted.summary())
    assert str(loaded.diagnostics()) == str(fitted.diagnostics())
    assert model_digest(loaded) == model_digest(fitted)
    return loaded


@every_method_lasso_slow
@pytest.mark.parametrize("form", ["narrow", "wide", "sparse"])
def test_a_loaded_model_is_the_same_model(method, form, path):
    y, x = problem(p=3 if form == "narrow" else 40)
    x = sparse.csr_array(x * (x > 0)) if form == "sparse" else pd.DataFrame(x).add_prefix("g")
    fitted = hs.fit(pd.Categorical(y, ["c", "a", "b"]), x, method, costs={"a": 1, "b": 2, "c": 1})
    loaded = assert_survives(fitted, x * 1.1, path)
    assert_close(loaded.typicality(x), fitted.typicality(x), 0)
    assert_close(loaded.params, fitted.params, 0)
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first
    with pytest.raises(UndefinedError, match="training data"):
        loaded.cross_validate()


@pytest.mark.parametrize(
    "options",
    [
        {
            "method": "nsc",
            "threshold": np.full(4, 0.3),
            "hetero": "a",
            "threshold_scale": [1, 2, 1],
        },
        {"method": "rank", "landmarks": 9, "metric": "correlation"},
        {"method": "lda", "stepwise": True, "prediction": "predictive"},
        {"method": "distance", "kernel": "rbf"},
        {"method": "distance", "weights": [1, 0, 2, 1], "covariance": "test"},
    ],
    ids=str,
)
def test_options_survive(options, path):
    y, x = problem(p=4)
    assert_survives(hs.fit(y, x, **options), x + 0.2, path)


def test_a_precomputed_matrix_with_a_dropped_row(path):
    y, x = problem()
    labels = pd.Series(y).mask(np.arange(24) == 3)
    fitted = hs.fit(labels, cdist(x, x), "rank", metric="precomputed", missing="drop")
    assert_survives(fitted, cdist(x + 1, x), path)


@pytest.mark.parametrize(
    ("method", "p", "holds_rows"),
    [
        ("nsc", 40, False),
        ("lda", 40, False),
        ("mfa", 40, False),
        ("qda", 3, False),
        ("distance", 3, False),
        ("qda", 40, True),
        ("distance", 40, True),
        ("rank", 40, True),
    ],
)
def test_training_rows_are_held_only_where_needed(method, p, holds_rows, path):
    y, x = problem(p=p)
    labels = pd.Series(y).mask(np.arange(24) == 5).add_prefix("patient")
    hs.fit(labels, pd.DataFrame(x, labels.index), method, missing="drop").save(path)
    with zipfile.ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert (x[0, 0].tobytes() in content) == holds_rows
    assert x[5, 0].tobytes() not in content
    assert b"patient" not in content


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return path


def saved_array(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


@pytest.fixture(scope="module")
def small_fit():
    return hs.fit(*problem(p=3), "lda")


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, 9999), cut=st.booleans())
def test_damage_is_refused_or_harmless(small_fit, path, place, cut):
    small_fit.save(path)
    content = bytearray(path.read_bytes())
    position = place * len(content) // 10000
    content[position] ^= 0x55
    path.write_bytes(content[:position] if cut else content)
    try:
        loaded = hs.load(path)
    except ModelFileError:
        return
    assert model_digest(loaded) == model_digest(small_fit)


def claiming(shape):
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


@pytest.mark.parametrize(
    "edit",
    [
        lambda document, _: document["design"]["labels"]["classes"]["items"].reverse(),
        lambda _, members: members.update({"arrays/1.npy": saved_array(np.array([0.5, 0.5]))}),
        lambda _, members: members.update({"arrays/9.npy": saved_array(np.ones((3, 2)))}),
        lambda _, members: members.update({"arrays/9.npy": members["arrays/9.npy"][:-8]}),
        lambda _, members: members.update({"arrays/9.npy": claiming((10**15,))}),
    ],
)
def test_a_model_of_format_1_is_refused_where_its_parts_disagree(edit, path):
    path.write_bytes((Path(__file__).parent / "saved" / "format-1" / "lda.hdlss").read_bytes())
    with pytest.raises(ModelFileError, match="damaged"):
        hs.load(rewritten(path, edit))


def test_an_interrupted_save_leaves_the_old_file_alone(path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hs.fit(*problem(), "lda").save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_only_a_regular_file_is_replaced(tmp_path):
    fitted = hs.fit(*problem(), "lda")
    with pytest.raises(OSError, match="Not a regular file"):
        fitted.save(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"model\.hdlss"):
        fitted.save(tmp_path / "absent" / "model.hdlss")
