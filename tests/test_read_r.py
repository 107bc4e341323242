"""R's files are read as R reads them. r_files/make.R writes those that are used here."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hdlssstat.errors import DataError
from hdlssstat.readers import read

FILES = Path(__file__).parent / "r_files"
FORMS = [f"ascii-{kind}-{version}" for kind in ("FALSE", "TRUE", "NA") for version in (2, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("form", [*FORMS, "bzip2", "xz", "plain"])
def test_every_serialisation_gives_the_frame_whatever_encoding_is_named(form, encoding):
    data = read(FILES / f"{form}.rds", "class", batch="marked", encoding=encoding)
    assert list(data.endog) == ["bénin", "a b"] * 2
    assert list(data.batch) == ["é", "ü"] * 2
    assert list(data.exog) == ["g", "count", "IL-1β"]
    expected = [[0.5, 3, 1.25], [np.nan, np.nan, 2], [-np.inf, 3, 3], [0.125, 0, 4]]
    np.testing.assert_array_equal(data.exog, expected)


def test_unmarked_text_is_in_the_encoding_of_the_session_that_wrote_it(tmp_path):
    content = (FILES / "plain.rds").read_bytes().replace(b"\0\0\0\x05UTF-8", b"\0\0\0\x06CP1252")
    marked = b"\0\0\x80\x09\0\0\0\x06" + "bénin".encode()
    assert content.count(marked) == 2
    native = b"\0\0\0\x09\0\0\0\x05" + "b€nin".encode("cp1252")
    (tmp_path / "windows.rds").write_bytes(content.replace(marked, native))
    data = read(tmp_path / "windows.rds", "class")
    assert data.endog.iloc[0] == "b€nin" and data.exog.columns[-1] == "IL-1β"


@pytest.mark.parametrize("name", ["deferred", "scipen"])
@pytest.mark.parametrize("column", ["doubles", "integers", "sequence", "compact", "sorted"])
def test_vectors_in_short_forms_are_what_r_reads_back(name, column):
    is_text = column not in ("compact", "sorted")
    expected = pd.read_csv(FILES / f"{name}.txt", sep=" ", dtype=str if is_text else None)[column]
    found = read(FILES / f"{name}.rds", column, ids=False).endog
    assert list(found.fillna("gap")) == list(expected.fillna("gap"))


@pytest.mark.parametrize("name", ["labelled.rds", "labelled.sav"])
def test_codes_that_all_have_labels_are_categories(name):
    data = read(FILES / name, "class", batch="sex")
    assert list(data.endog[:3]) == ["control", "case", "case"] and pd.isna(data.endog.iloc[3])
    assert list(data.endog.cat.categories) == ["control", "case"]
    assert list(data.batch) == ["female", "male", "female", "female"]
    assert data.left_out == {"site": "text", "drawn": "text"}
    np.testing.assert_array_equal(data.exog, [[0.5, 0], [np.nan, 1.5], [1, 2], [2, 3]])


def test_zstd_is_refused_with_a_way_out(tmp_path):
    (tmp_path / "data.rds").write_bytes(b"\x28\xb5\x2f\xfd\0\0")
    with pytest.raises(DataError, match='compress = "gzip"'):
        read(tmp_path / "data.rds")
