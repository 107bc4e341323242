"""Sparse, mapped and large data take other routes through the code, to the same answers."""

import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestCentroid

import hdlssstat as hs
from hdlssstat.numerics.memory import machine_bytes, require_modest_expansion

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import lowered
from ...oracles.texts import refusal
from ...problems import MOSTLY_ZEROS, SMALL, drawn_by_case, frozen_random
from .settings import Setting, named

case = Catalogue()
_PLAIN = "the same fit to a small dense array, which other cases check"
_SETTINGS: list[Setting] = [
    ("nsc", {"threshold": 0.3}),
    ("nsc", {"threshold": 0.3, "hetero": "B"}),
    ("nsc", {"folds": 2}),
    ("lda", {}),
    ("lda", {"stepwise": 3}),
    ("qda", {}),
    ("distance", {"kernel": "polynomial"}),
    ("distance", {"covariance": "diagonal"}),
    ("mfa", {}),
    ("rank", {}),
    ("rank", {"ranks": False}),
    ("rank", {"ranks": False, "metric": "manhattan"}),
    ("rank", {"ranks": False, "metric": "hamming"}),
    ("rank", {"metric": lambda a, b: np.abs(a - b).max().round(3)}),
    ("distance", {"kernel": lambda a, b: (a @ b) ** 2}),
    ("lda", {"preprocess": ["standardize", ("screen", 5), ("pca", 3)]}),
]
_CORRELATION = ("rank", {"ranks": False, "metric": "correlation"})


def _answers(y: Any, x: Any, new: Any, settings: Any = _SETTINGS) -> Iterator[np.ndarray]:
    """Each method's log posteriors, of new rows and of two folds that cut every class."""
    for method, options in settings:
        fitted = hs.fit(y, x, method, calibrate=False, groups=False, **options)
        held = fitted.cross_validate(np.arange(len(y)) % 4 == 0).posterior
        yield np.log(np.vstack([fitted.predict_proba(new), held]).clip(1e-30))


def _agreement(name: str, expected: Any, actual: Any, settings: Any = _SETTINGS) -> Checks:
    for (method, options), *values in zip(settings, expected, actual, strict=True):
        yield Check(f"{name}: {named(method, options)}", *values)


@case("NUM-1", Evidence.INVARIANT, _PLAIN, REFITTED, MOSTLY_ZEROS)
def sparse_data(t: Trial) -> Checks:
    """Sparse training rows, new rows or both, with more features than rows and with fewer.

    Make the second row a near copy of the first.
    """
    x, settings = np.vstack([t.x[0], 1.001 * t.x[0], t.x[2:]]), [*_SETTINGS, _CORRELATION]
    rows, new = sparse.csr_array(x), sparse.csr_array(t.new)
    expected = list(_answers(t.y, x, t.new, settings))
    yield from _agreement("both", expected, _answers(t.y, rows, new, settings), settings)
    yield from _agreement("training", expected, _answers(t.y, rows, t.new, settings), settings)
    expected = list(_answers(t.y, x[:, :9], t.new[:, :9]))
    yield from _agreement("9 features", expected, _answers(t.y, rows[:, :9], new[:, :9]))


@case("NUM-1", Evidence.INVARIANT, _PLAIN, REFITTED, SMALL)
def blocks(t: Trial) -> Checks:
    """Data that are read from a file in blocks of rows and of columns.

    Give the features twice, scattered among 7,000 constant ones, in a read-only memory map of
    float32. Lower the sizes of the package's other blocks, and let it keep no residuals.
    """
    x, new = (np.float32(np.c_[rows, rows**2 / 4]).astype(float) for rows in (t.x, t.new))
    expected, places = list(_answers(t.y, x, new)), np.linspace(0, 6999, x.shape[1]).astype(int)
    wide, wide_new = np.zeros((len(x), 7000)), np.zeros((len(new), 7000))
    wide[:, places], wide_new[:, places] = x, new
    limits = lowered(CACHE_CELLS=8, _COPIED_CELLS=0, _KEPT_CELLS=0, _LONG_ROW=200)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, limits:
        np.save(Path(folder, "x.npy"), np.asfortranarray(wide, np.float32))
        mapped = np.load(Path(folder, "x.npy"), mmap_mode="r")
        actual = list(_answers(t.y, mapped, wide_new))
        tall = list(_answers(t.y, x[:, :4], new[:, :4]))
    yield from _agreement("wide", expected, actual)
    yield from _agreement("4 features", _answers(t.y, x[:, :4], new[:, :4]), tall)


@case("NUM-1", Evidence.INVARIANT, "the same fits, one at a time", EXACT, SMALL)
def threads(t: Trial) -> Checks:
    """Refits that run side by side in threads give the same digits.

    Allow two threads, and lower the size of data from which they are used.
    """
    x, new = (np.hstack([rows, rows**2]) for rows in (t.x, t.new))
    expected = list(_answers(t.y, x, new, _SETTINGS[2:6]))
    with lowered(THREADED_CELLS=1, _blas_threads=lambda: 2):
        actual = list(_answers(t.y, x, new, _SETTINGS[2:6]))
    yield from _agreement("in threads", expected, actual, _SETTINGS[2:6])


def _memory_under(files: dict[str, str], **slurm: str) -> int:
    variables = {f"SLURM_{name}": value for name, value in slurm.items()}
    with TemporaryDirectory() as folder, mock.patch.dict(os.environ, variables, clear=True):
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        with lowered(_OWN_GROUPS=Path(folder, "own"), _GROUPS=Path(folder)):
            return machine_bytes.__wrapped__()


@case(
    "NUM-1",
    Evidence.CONSTRUCTED,
    "the limits that the case sets",
    EXACT,
    drawn_by_case("small machines", "Control groups and jobs with little memory, and noise."),
)
def memory(_: Trial) -> Checks:
    """Work that cannot fit in the memory of a container or a job is refused before it starts.

    Write stand-ins for the control groups' files, and set Slurm's variables. Then give the package
    the bytes that each method needs for 24 rows, and one fewer.
    """
    version_1 = {"own": "3:cpu:/a\n2:memory:/b", "cpu/a/memory.limit_in_bytes": "1"}
    version_2 = {"own": "0::/a/b:c", "a/b:c/memory.max": "max\n", "a/memory.max": "900\n"}
    limits = [
        _memory_under(version_1 | {"memory/b/memory.limit_in_bytes": "800"}),
        _memory_under(version_2),
        _memory_under({"memory.max": "700"}),
        _memory_under({}, MEM_PER_NODE="5", MEM_PER_CPU="1"),
        _memory_under({}, MEM_PER_CPU="3", CPUS_ON_NODE="2"),
    ]
    yield Check("bytes", [800, 900, 700, 5 * 2**20, 6 * 2**20], limits)
    for stored, most in ((1, 10**8), (10**6, 250 * 10**6)):
        said = [refusal(partial(require_modest_expansion, n, stored, "")) for n in (most, most + 1)]
        yield Check(f"{stored:,} bytes may expand to {most:,}", [False, True], [*map(bool, said)])
    y, x = np.arange(24) % 2, frozen_random(42).standard_normal((24, 30))
    fit = partial(hs.fit, y, x, calibrate=False)
    for name, per_pair, work in (
        ("lda", 40, partial(fit, "lda")),
        ("mfa", 40, partial(hs.fit, y, x[:, :3], "mfa", calibrate=False)),
        ("rank", 32, partial(fit, "rank")),
        ("rank, leave-one-out", 40, lambda: fit("rank").loo()),
        ("a kernel", 32, partial(fit, "distance", kernel="rbf")),
        ("auto", 60, fit),
    ):
        for short in (0, 1):
            with lowered(machine_bytes=partial(int, per_pair * 24**2 - short)):
                is_refused = "memory" in refusal(work)
            yield Check(f"{name}: refused when {short} bytes short", bool(short), is_refused)


@case("NUM-1", Evidence.LIBRARY, "scikit-learn's NearestCentroid", DIRECT, MOSTLY_ZEROS)
def sparse_elsewhere(t: Trial) -> Checks:
    """From sparse rows, the class means and calls are those that scikit-learn finds."""
    x, new = (sparse.csr_array(rows[:, t.x.any(axis=0)]) for rows in (t.x, t.new))
    theirs: Any = NearestCentroid().fit(x, t.y)
    fitted: Any = hs.fit(t.y, x, "distance", covariance="identity", calibrate=False)
    yield Check("means", theirs.centroids_, fitted.means)
    yield Check("calls", theirs.predict(new), fitted.predict(new))


_STATED_LIMITS: dict[str, dict[str, Any]] = {
    "methods.auto.ensemble": {"_MOST_CELLS": 10**7, "_LEAST_FEATURES": 2000, "_ENOUGH_ROWS": 400},
    "methods.auto.members": {"_COSTLY_SIDE": 800, "_LANDMARKS": 500, "MOST_REFERENCE_ROWS": 1000},
    "methods.auto.stack": {"_R2_RANKS": 2000},
    "methods.site": {"LEAST_ROWS": 5},
    "preprocess.panel": {"SIZES": [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50]},
    "preprocess.profile": {"_ROWS": 64, "_FEATURES": 4000},
    "stats.forward": {"_CANDIDATES": 1000},
    "stats.replicates": {"_PROBES": 512, "_MOST_ROWS": 5000},
}


@case("NUM-1", Evidence.CONSTRUCTED, "the manual", EXACT, drawn_by_case("no data", "None."))
def stated_limits(_: Trial) -> Checks:
    """The limits for large data, which other cases lower or do not reach, are the manual's."""
    for module, limits in _STATED_LIMITS.items():
        for name, value in limits.items():
            yield Check(f"{module}.{name}", value, vars(import_module(f"hdlssstat.{module}"))[name])
