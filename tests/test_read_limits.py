"""Large files: what is read in blocks, what it costs, and what is refused."""

import bz2
import gzip
import io
import lzma
from unittest import mock

import h5py
import numpy as np
import pandas as pd
import pytest
from reading import assert_refused, lines, read, zipped
from study_helpers import peak_bytes

from hdlssstat.errors import DataError, TooLargeError
from hdlssstat.numerics import memory
from hdlssstat.readers.body import Body


@pytest.mark.parametrize("turned", [False, True])
def test_text_is_read_in_three_times_the_array(tmp_path, turned):
    frame = pd.DataFrame(np.random.default_rng(0).poisson(50, (200, 4000))).add_prefix("g")
    frame = frame.rename(index="s{}".format).mask(lambda x: x == 50)
    frame = frame.assign(tumour=["a", "b"] * 100, site="north").iloc[:, ::-1]
    (frame.T if turned else frame).to_csv(tmp_path / "table.csv", na_rep="NA")
    assert peak_bytes(lambda: read(tmp_path / "table.csv")) < 3 * 8 * 200 * 4000
    assert read(tmp_path / "table.csv").exog.shape == (200, 4000)


@pytest.mark.parametrize(("separator", "mark"), [",.", ";,"])
def test_one_line_read_cell_by_cell_spares_those_like_it(separator, mark):
    rows = ([f"s.{k}", "a", "north", "NA", f"1{mark}5", "", ""] for k in range(5))
    by_cell, header = Body._add_by_cell, ["id", "tumour", "site", "g", "h", "i"]
    with mock.patch.object(Body, "_add_by_cell", autospec=True, side_effect=by_cell) as slow:
        read(lines(header, *rows, separator=separator))
    assert slow.call_count == 1


def as_h5ad():
    with h5py.File(content := io.BytesIO(), "w") as file:
        file.create_dataset("layers/X", (100, 10), chunks=True, dtype="f8")
    return content.getvalue()


TEXT = b"0" * 8000
OF_8000_BYTES = {
    "table.csv.gz": gzip.compress(TEXT),
    "table.csv.bz2": bz2.compress(TEXT),
    "table.csv.xz": lzma.compress(TEXT, preset=0),
    "table.rds": gzip.compress(TEXT),
    "table.zip": zipped({"table.csv": TEXT}),
    "table.xlsx": zipped({"sheet.xml": TEXT}),
    "table.parquet": pd.DataFrame(0.0, range(500), ["g", "h"]).to_parquet(),
    "table.h5ad": as_h5ad(),
}


@pytest.mark.parametrize("limit", [7999.9, 8000.1])
@pytest.mark.parametrize("name", OF_8000_BYTES)
def test_a_file_is_refused_just_where_it_expands_too_far(monkeypatch, name, limit):
    monkeypatch.setattr(memory, "FREE_EXPANSION", 0)
    monkeypatch.setattr(memory, "LARGEST_RATIO", limit / len(OF_8000_BYTES[name]))
    with pytest.raises(DataError) as refusal:  # in any case, as none holds labels
        read(OF_8000_BYTES[name], name=name)
    assert ("expands to more than" in str(refusal.value)) == (limit < 8000)


# Room is needed for two copies of the file's 120 cells, and four of the wide table's 1,600.
@pytest.mark.parametrize(("long", "cells"), [(None, 2 * 120), (["tumour", "u", "v"], 4 * 1600)])
def test_a_table_larger_than_the_job_is_refused(monkeypatch, long, cells):
    text = lines(["tumour", "u", "v"], *([f"a{k}", f"b{k}", 1] for k in range(40)))
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8 * cells)
    assert len(read(text, long=long).exog) == 40
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8 * cells - 1)
    assert_refused("GB of memory", text, long=long, error=TooLargeError)
