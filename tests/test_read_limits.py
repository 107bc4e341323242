"""Large files: what is read in blocks, what it costs, and what is refused."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from study_helpers import peak_bytes

from hdlssstat.errors import DataError, TooLargeError
from hdlssstat.numerics import memory
from hdlssstat.readers import read


@pytest.mark.parametrize("turned", [False, True])
def test_text_is_read_in_three_times_the_array(tmp_path, turned):
    frame = pd.DataFrame(np.random.default_rng(0).poisson(50, (200, 4000))).add_prefix("g")
    frame = frame.rename(index="s{}".format).assign(y=["a", "b"] * 100)
    (frame.T if turned else frame).to_csv(tmp_path / "table.csv")
    assert peak_bytes(lambda: read(tmp_path / "table.csv", "y")) < 3 * 8 * 200 * 4000
    assert read(tmp_path / "table.csv", "y").exog.shape == (200, 4000)


def zipped(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)


def as_h5ad(path, content):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("X", (10**5, 10**4), chunks=True, dtype="f8")


WRITERS = {
    "table.csv.gz": lambda path, content: path.write_bytes(gzip.compress(content)),
    "table.csv.bz2": lambda path, content: path.write_bytes(bz2.compress(content)),
    "table.csv.xz": lambda path, content: path.write_bytes(lzma.compress(content, preset=0)),
    "table.rds": lambda path, content: path.write_bytes(gzip.compress(content)),
    "table.zip": zipped,
    "table.xlsx": zipped,
    "table.parquet": lambda path, content: pd.DataFrame({"g": np.zeros(10**6)}).to_parquet(path),
    "table.h5ad": as_h5ad,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_expands_too_far_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(memory, "FREE_EXPANSION", 10**6)
    WRITERS[name](tmp_path / name, b"0" * 2 * 10**6)
    with pytest.raises(DataError, match=r"expands to more than .* 250 times the file"):
        read(tmp_path / name)


def test_a_slurm_limit_of_zero_is_none_and_an_unmounted_group_has_the_roots(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.machine_bytes.__wrapped__() > 10**8
    (tmp_path / "memory" / "job").mkdir(parents=True)
    (tmp_path / "memory" / "memory.limit_in_bytes").write_text("90\n")
    (tmp_path / "memory" / "job" / "memory.limit_in_bytes").write_text("80")
    for group, limit in (("unmounted", 90), ("job/step", 80)):
        (tmp_path / "own").write_text(f"4:memory:/{group}")
        assert memory.machine_bytes.__wrapped__() == limit


def test_a_table_larger_than_the_job_is_refused(monkeypatch, tmp_path):
    (tmp_path / "table.csv").write_text("y,g,h\n" + "a,1,2\n" * 50_000)
    monkeypatch.setattr(memory, "machine_bytes", lambda: 2**20)
    with pytest.raises(TooLargeError, match="Reading"):
        read(tmp_path / "table.csv", "y")
