"""Large files: what is read in blocks, what it costs, and what is refused."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from hdlssstat.errors import DataError, TooLargeError
from hdlssstat.numerics import memory
from hdlssstat.readers import read


@pytest.mark.parametrize("turned", [False, True])
def test_text_is_read_in_three_times_the_array(tmp_path, turned):
    frame = pd.DataFrame(np.random.default_rng(0).poisson(50, (200, 4000))).add_prefix("g")
    frame = frame.rename(index="s{}".format).assign(y=["a", "b"] * 100)
    (frame.T if turned else frame).to_csv(tmp_path / "table.csv")
    tracemalloc.start()
    try:
        assert read(tmp_path / "table.csv", "y").exog.shape == (200, 4000)
        assert tracemalloc.get_traced_memory()[1] < 3 * 8 * 200 * 4000
    finally:
        tracemalloc.stop()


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


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """The memory that is seen with these control groups and these Slurm variables."""

    def machine(own="", files=None, **slurm):
        for name, text in {"own": own, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
        monkeypatch.setattr(memory, "_GROUPS", tmp_path)
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
            monkeypatch.setenv(f"SLURM_{name}", slurm.get(name, ""))
        memory.machine_bytes.cache_clear()
        return memory.machine_bytes()

    yield machine
    memory.machine_bytes.cache_clear()


def test_limits_of_control_groups_and_of_slurm_are_seen(machine):
    assert machine(MEM_PER_NODE="0") > 10**8
    assert machine(MEM_PER_NODE="3") == 3 * 2**20
    assert machine(MEM_PER_CPU="2", CPUS_ON_NODE="4") == 8 * 2**20
    assert machine("0::/job/step", {"job/memory.max": "700\n", "job/step/memory.max": "max"}) == 700
    assert machine("5:cpu:/\n4:memory:/job/step", {"memory/job/memory.limit_in_bytes": "90"}) == 90
    assert machine("4:memory:/unmounted", {"memory/memory.limit_in_bytes": "80\n"}) == 80


def test_a_table_larger_than_the_job_is_refused(machine, tmp_path):
    (tmp_path / "table.csv").write_text("y,g,h\n" + "a,1,2\n" * 50_000)
    machine(MEM_PER_NODE="1")
    with pytest.raises(TooLargeError, match="Reading"):
        read(tmp_path / "table.csv", "y")
