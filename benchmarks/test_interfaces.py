"""What each way in adds to the same work in Python, and what saving and reporting add to that."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_speed import PAMR, STUDY, data

import hdlssstat as hs
from hdlssstat.sklearn import AutoClassifier

ROUNDS = 3
ROOT, LAST_RELEASE = Path(__file__).parents[1], "c587606"
SHAPES = pytest.mark.parametrize("shape", ["khan", STUDY], ids=["Khan", "wide"])
IN_PYTHON = """
import sys, timeit, numpy, hdlssstat
y, x = numpy.load(sys.argv[1]).values()
print(min(timeit.repeat(lambda: hdlssstat.fit(y, x).summary(), number=1, repeat=3)))
"""
IN_R = """
library(hdlssstat)
table <- read.csv(commandArgs(TRUE), row.names = 1)
x <- as.matrix(table[-1])
y <- factor(table$y)
cat(min(replicate(4, system.time(summary(hdlss(x, y)))[["elapsed"]])))
"""


def best(work):
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def written(shape, folder):
    y, x = data(shape)
    table = pd.DataFrame(x).add_prefix("g").rename(index="s{}".format)
    table.insert(0, "y", [f"class{k}" for k in y])
    table.to_csv(folder / "study.csv", index_label="sample", float_format="%.4f")
    return folder / "study.csv"


def in_python(shape):
    return best(lambda: hs.fit(*data(shape)).summary())


@pytest.fixture(scope="module")
def r_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    run("R", "CMD", "INSTALL", "-l", library, ROOT / "r")
    return library


@SHAPES
def test_scikit_learn(shape, seconds):
    y, x = data(shape)
    seconds[f"scikit-learn over Python, {x.shape[1]:,}"] = {
        "peer": best(lambda: hs.fit(y, x).predict_proba(x)),
        "ours": best(lambda: AutoClassifier().fit(x, y).predict_proba(x)),
    }


@SHAPES
def test_saving(shape, seconds, tmp_path):
    fits = [hs.fit(*data(shape)) for _ in range(ROUNDS)]
    for fitted in fits:
        fitted.summary()
    seconds[f"save over fit and summary, {data(shape)[1].shape[1]:,}"] = {
        "peer": in_python(shape),
        "ours": best(lambda: fits.pop().save(tmp_path / f"{len(fits)}.hdlss")),
    }


@pytest.mark.parametrize("shape", [(1000, 20)], ids=["tall"])
def test_against_the_last_release(shape, seconds, tmp_path):
    """It is taken from this repository's history."""
    run("git", "archive", "-o", tmp_path / "old.zip", LAST_RELEASE, "hdlssstat", cwd=ROOT)
    shutil.unpack_archive(tmp_path / "old.zip", tmp_path)
    np.savez(tmp_path / "data.npz", *data(shape))
    script = sys.executable, "-c", IN_PYTHON, tmp_path / "data.npz"
    seconds[f"summary over the last release's, {shape[0]:,} rows"] = {
        side: float(run(*script, cwd=folder))
        for side, folder in {"peer": tmp_path, "ours": ROOT}.items()
    }


@SHAPES
def test_r(shape, seconds, r_library, tmp_path):
    places = {"R_LIBS": str(r_library), "RETICULATE_PYTHON": sys.executable}
    script = "Rscript", "-e", IN_R, written(shape, tmp_path)
    seconds[f"R over Python, {data(shape)[1].shape[1]:,}"] = {
        "peer": in_python(shape),
        "ours": float(run(*script, env=os.environ | places, cwd=tmp_path)),
    }


@SHAPES
def test_command_line(shape, seconds, tmp_path):
    fit = sys.executable, "-m", "hdlssstat", "fit", written(shape, tmp_path), "--label", "y"
    outputs = "--save", tmp_path / "model.hdlss", "--report", tmp_path / "study.html"
    plain, width = best(lambda: run(*fit)), f"{data(shape)[1].shape[1]:,}"
    seconds[f"command line over Python, {width}"] = {"peer": in_python(shape), "ours": plain}
    seconds[f"--save and --report over pamr, {width}"] = {
        "peer": best(PAMR(*data(shape))),
        "ours": best(lambda: run(*fit, *outputs)) - plain,
    }
