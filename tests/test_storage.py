"""What a saved model keeps, what its file holds, and what is refused."""

import hashlib
import io
import json
import zipfile
from enum import Enum, StrEnum
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from few_rows import CODES, X, Y, assert_same, frames, lda
from helpers import assert_close, assert_raises, every_method_lasso_slow, problem
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs
from hdlssstat.errors import ModelFileError, UndefinedError
from hdlssstat.storage import model_digest

FORMAT_1 = Path(__file__).parent / "saved" / "format-1" / "lda.hdlss"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.hdlss"


def assert_survives(fitted, new, path):
    fitted.save(path)
    loaded = hs.load(path)
    assert_frame_equal(loaded.predict_proba(new), fitted.predict_proba(new), check_exact=True)
    assert_series_equal(loaded.predict(new), fitted.predict(new))
    assert_index_equal(loaded.feature_names, fitted.feature_names)
    assert_frame_equal(loaded.error_estimate.metrics, fitted.error_estimate.metrics)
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
        {"method": "nsc", "threshold": [0.3] * 4, "hetero": "a", "threshold_scale": [1, 2, 1]},
        {"method": "rank", "landmarks": 9, "metric": "correlation"},
        {"method": "lda", "stepwise": True, "prediction": "predictive"},
        {"method": "qda", "shrinkage": 0.4, "pooling": 0.5, "seed": 3},
        {"method": "mfa", "k1": 2},
        {"method": "distance", "kernel": "rbf"},
        {"method": "distance", "weights": [1, 0, 2, 1], "covariance": "test"},
    ],
    ids=str,
)
def test_options_survive(options, path):
    y, x = problem(p=4)
    assert_survives(hs.fit(y, x, **options), x + 0.2, path)


@pytest.mark.parametrize(
    ("labels", "features"),
    [
        ([True, False], pd.Index([7, 3], "int32", name="gene")),
        ([1.5, 0.5], pd.Index(["v", "u"], "string")),
        (pd.array([2, 1], "Int64"), pd.RangeIndex(5, 9, 2, name="channel")),
        (pd.cut([9, 1], 2, right=False), pd.MultiIndex.from_tuples([("a", 1), ("b", 1)])),
        (pd.Categorical([("a", 1), ("b", 1)]), pd.Index(["v", "u"])),
        (pd.to_datetime(["2020-01-02", "2020-01-01"]), pd.Index([np.inf, 0.5])),
    ],
)
def test_labels_and_names_keep_their_types_and_their_order(labels, features, path):
    y = pd.Series(labels).iloc[CODES % 2].rename("grade").reset_index(drop=True)
    x = pd.DataFrame(X[:, :2], columns=features)
    assert_survives(lda(y, x), x, path)


@pytest.mark.parametrize(("kind", "expected"), [(Enum, ["HIGH", "LOW"]), (StrEnum, ["I", "II"])])
def test_members_of_an_enum_are_saved_as_plain_values(kind, expected, path):
    members = list(kind("Grade", {"LOW": "I", "HIGH": "II"}))
    lda(pd.Series([members[k % 2] for k in CODES], dtype=object), X).save(path)
    assert_same(hs.load(path).classes, expected)


def test_the_file_has_the_documented_head_and_hashes(path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)  # as if its arrays were of over 2 GB
    (fitted := hs.fit(Y, X, "rank")).save(path)
    with zipfile.ZipFile(path) as archive:
        document, count = json.loads(archive.read("model.json")), len(archive.namelist()) - 1
        arrays = [np.load(archive.open(f"arrays/{k}.npy")) for k in range(count)]

    def sha(keys):
        text = json.dumps({key: document[key] for key in keys})
        used = {int(part.partition("}")[0]) for part in text.split('"array", "number": ')[1:]}
        parts = (f"{a.dtype.str}{a.shape}".encode() + a.tobytes() for a in arrays[: len(used)])
        return hashlib.sha256(text.encode() + b"".join(parts)).hexdigest()

    head = [document[key] for key in ("format", "format_version", "written_by", "results")]
    assert head == ["hdlssstat model", 3, hs.__version__, "rank"]
    assert document["checksum"] == sha(key for key in document if key != "checksum")
    assert model_digest(fitted) == sha(["design", "procedure", "fitted"])


def test_code_is_part_of_the_hash_and_is_never_saved(path):
    def largest_gap(first, second):
        return float(np.abs(first - second).max())

    def widest_gap(first, second):
        return largest_gap(first, second)

    x = frames()[1]
    for models in (
        [lda(f"y ~ {term}", x.assign(y=Y)) for term in ("I(u + 1)", "I(1 + u)")],
        [hs.fit(Y, x, "rank", metric=metric) for metric in (largest_gap, widest_gap)],
        [lda(Y, rows, preprocess=StandardScaler(), calibrate=False) for rows in (x, 2 * x)],
    ):
        assert_raises("holds no code", models[0].save, path)
        assert len(set(map(model_digest, models))) == 2
    assert_raises("has StandardScaler, a scikit-learn transformer", models[0].save, path)


def test_a_precomputed_matrix_with_a_dropped_row(path):
    y, x = problem()
    labels = pd.Series(y).mask(np.arange(24) == 3)
    fitted = hs.fit(labels, cdist(x, x), "rank", metric="precomputed", missing="drop")
    assert_survives(fitted, cdist(x + 1, x), path)


# Methods, each with a number of features.
NEED_ROWS = [("qda", 40), ("distance", 40), ("rank", 40)]
NEED_NONE = [("nsc", 40), ("lda", 40), ("mfa", 40), ("qda", 3), ("distance", 3)]


@pytest.mark.parametrize(("method", "p"), NEED_ROWS + NEED_NONE)
def test_training_rows_are_held_only_where_needed(method, p, path):
    y, x = problem(p=p)
    labels = pd.Series(y).mask(np.arange(24) == 5).add_prefix("patient")
    hs.fit(labels, pd.DataFrame(x, labels.index), method, missing="drop").save(path)
    with zipfile.ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert (x[0, 0].tobytes() in content) == ((method, p) in NEED_ROWS)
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


def array(number, values):
    """An edit that puts these values, or these bytes, in the place of an array."""
    np.save(stream := io.BytesIO(), values)
    content = values if isinstance(values, bytes) else stream.getvalue()
    return lambda _, members: members.update({f"arrays/{number}.npy": content})


@pytest.fixture(scope="module")
def small_fit():
    return hs.fit(*problem(p=3), "lda")


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, 9999), cut=st.booleans())
def test_damage_is_refused_or_harmless(small_fit, path, place, cut):
    path.unlink(missing_ok=True)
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
    ("mentions", "edit"),
    [
        ("changed after it was saved", array(1, [0.2, 0.3, 0.5])),
        ("changed after", lambda d, _: d["training"]["summary"]["notes"].pop()),
        ("damaged", lambda d, _: d.pop("checksum")),
        ("changed after", lambda d, _: d.update(format_version=1)),
        ("Upgrade", lambda d, _: d.update(format_version=4)),
        ("its format is 'other'", lambda d, _: d.update(format="other")),
        ("allow_pickle", array(0, np.array([{}]))),
    ],
)
def test_an_edited_model_is_refused_and_one_packed_again_is_not(mentions, edit, small_fit, path):
    small_fit.save(path)
    assert hs.load(rewritten(path, lambda *_: None)).nobs == 24
    assert_raises(mentions, hs.load, rewritten(path, edit))


@pytest.mark.parametrize(
    ("mentions", "edit"),
    [
        ("different classes", lambda d, _: d["design"]["labels"]["classes"]["items"].reverse()),
        ("differ in size", array(0, [8, 8])),
        ("differ in size", array(1, [0.5, 0.5])),
        ("", array(9, np.ones((3, 2)))),
        ("", lambda _, members: members.update({"arrays/9.npy": members["arrays/9.npy"][:-8]})),
        ("", array(9, claiming((10**15,)))),
    ],
)
def test_a_model_of_format_1_is_refused_where_its_parts_disagree(mentions, edit, path):
    path.write_bytes(FORMAT_1.read_bytes())
    with pytest.raises(ModelFileError, match=f"damaged.*{mentions}"):
        hs.load(rewritten(path, edit))


def test_a_flipped_bit_a_table_a_vast_archive_and_a_lost_checksum_are_refused(path):
    flipped, huge = bytearray(FORMAT_1.read_bytes()), bytearray(FORMAT_1.read_bytes())
    flipped[flipped.index(b"\x93NUMPY") + 130] ^= 1
    size = huge.index(b"PK\x01\x02") + 24
    huge[size : size + 4] = (2 * 10**9).to_bytes(4, "little")
    for mentions, content in (
        ("fails its checksum", flipped),
        ("not an hdlssstat model", b"a,b\n1,2\n"),
        ("expands to more than", huge),
    ):
        path.write_bytes(content)
        assert_raises(mentions, hs.load, path)
    path.write_bytes((FORMAT_1.parents[1] / "format-2" / "lda.hdlss").read_bytes())
    assert_raises("'checksum'", hs.load, rewritten(path, lambda d, _: d.pop("checksum")))


def test_an_interrupted_save_leaves_the_old_file_alone(small_fit, path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    small_fit.save(path)
    old = path.read_bytes()
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hs.fit(*problem(), "lda").save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [old]


def test_only_a_regular_file_is_replaced(small_fit, tmp_path):
    with pytest.raises(OSError, match="Not a regular file"):
        small_fit.save(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"model\.hdlss"):
        small_fit.save(tmp_path / "absent" / "model.hdlss")
