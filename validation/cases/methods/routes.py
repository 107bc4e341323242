"""Sparse, mapped, large or rescaled data take other routes to the same answers."""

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
from hdlssstat.methods.auto.neighbours import Neighbours
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.methods.lda import Linear
from hdlssstat.methods.rank import Profiles
from hdlssstat.methods.stepwise import Stepwise
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import machine_bytes, require_modest_expansion
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import lowered, small_blocks
from ...oracles.texts import refusal
from ...problems import MOSTLY_ZEROS, SMALL, drawn_by_case, frozen_random, normal
from ..common import AFRESH, NO_DATA, Setting, named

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


@case("NUM-1", Evidence.CONSTRUCTED, "the manual", EXACT, NO_DATA)
def stated_limits(_: Trial) -> Checks:
    """The limits for large data, which other cases lower or do not reach, are the manual's."""
    for module, limits in _STATED_LIMITS.items():
        for name, value in limits.items():
            yield Check(f"{module}.{name}", value, vars(import_module(f"hdlssstat.{module}"))[name])


_WHOLE = "the same fit with the data in one dense block, which other cases check"
_SEARCHED = Tolerance("absolute", 1e-6, "Calibration is found by a search, to about 8 digits.")
_WIDE = normal("for blocks", (7, 9, 6), 56, seed=91, shift=0.4, new=3)
_TALL = normal("tall, for blocks", (24, 30), 4, seed=92, new=9)


def _results(t: Trial, x: Any, setting: Setting, **more: Any) -> Iterator[tuple[str, Any]]:
    fitted = hs.fit(t.y, x, setting[0], **setting[1], **more)
    about: Any = {"batch": more["batch"][: len(t.new)]} if "batch" in more else {}
    yield "posteriors", fitted.predict_proba(t.new, **about)
    yield "training posteriors", fitted.predict_proba()
    yield "typicality", fitted.typicality(t.new, **about).fillna(-1)
    stretched = t.new * np.linspace(1, 9, len(t.new))[:, None]
    yield "rows unlike the training rows", fitted.unlike(stretched, **about) != ""
    yield "features required", fitted.required_features
    if fitted.method.loo_is_quick(fitted.model.sample, fitted.rule) and not more:
        yield "leave-one-out", fitted.loo().posterior
    if setting[0] in ("auto", "nsc", "lda") and "preprocess" not in setting[1]:
        yield "parameters", fitted.params


def _same_in_blocks(t: Trial, x: Any, settings: list[Setting], **more: Any) -> Checks:
    for setting in settings:
        expected = list(_results(t, x, setting, **more))
        with small_blocks():
            actual = list(_results(t, x, setting, **more))
        for (name, wanted), (_, found) in zip(expected, actual, strict=True):
            yield Check(f"{named(*setting)}: {name}", wanted, found)


@case("NUM-1", Evidence.INVARIANT, _WHOLE, _SEARCHED, _WIDE, _TALL)
def methods_in_blocks(t: Trial) -> Checks:
    """Each calibrated method, with every loop over blocks made to run several times."""
    settings: list[Setting] = [(name, {}) for name in ("lda", "qda", "distance", "mfa", "rank")]
    settings += [
        ("nsc", {"folds": 3}),
        ("nsc", {"folds": 3, "hetero": "B"}),
        ("nsc", {"threshold": 0.4}),
        ("rank", {"ranks": False, "metric": "manhattan"}),
        ("rank", {"landmarks": 15, "metric": "correlation"}),
        ("distance", {"kernel": "rbf"}),
    ]
    return _same_in_blocks(t, t.x, settings)


@case("NUM-1", Evidence.INVARIANT, _WHOLE, _SEARCHED, _WIDE)
def studies_in_blocks(t: Trial) -> Checks:
    """The same for the automatic classifier, a panel, each step, and a sparse matrix.

    For the steps, give the training rows gaps, batches and a replicate. For the sparse matrix, take
    three classes in 45 features that are mostly zeros.
    """
    yield from _same_in_blocks(t, t.x, [("auto", {}), ("auto", {"max_features": 4})], groups=False)
    x = np.vstack([t.x[:-1], t.x[t.codes == t.codes[-1]][0] + 0.01])
    x[np.arange(x.size).reshape(x.shape) % 13 == 0] = np.nan
    steps = (["standardize"], [("screen", 20), ("pca", 5)])
    settings: list[Setting] = [("nsc", {"threshold": 0.2, "preprocess": each}) for each in steps]
    yield from _same_in_blocks(t, x, settings, missing="impute", batch=np.arange(len(x)) % 2)
    thin = t.on(MOSTLY_ZEROS)
    settings = [("auto", {}), ("nsc", {"folds": 3}), ("lda", {}), ("rank", {})]
    yield from _same_in_blocks(thin, sparse.csr_array(thin.x), settings, groups=False)


def _reading(t: Trial, setting: Setting, unit: float, origin: Any) -> Iterator[tuple[str, Any]]:
    x, new = (unit * (rows + origin) for rows in (t.x, t.new))
    x[1] = x[t.codes == t.codes[1]][-1]
    fitted: Any = hs.fit(t.y, x, setting[0], **setting[1])
    yield "posteriors", fitted.predict_proba(new)
    yield "typicality", fitted.typicality(new).fillna(-1)
    yield "checks that fire", fitted.checks["fired"]
    yield "held-out posteriors", fitted.cross_validate(2).posterior
    if "max_features" in setting[1] or setting[0] == "nsc":
        table = fitted.selected_features
        yield "features selected", table.index
        yield "their stability and q-values", table[["stability", "q_value"]]
    if setting[0] == "nsc":
        yield "false discovery rates", fitted.fdr(5)["fdr"].fillna(-1)
    if setting[0] in ("nsc", "lda"):
        yield "parts of the log odds", fitted.explain(new).fillna(0)


@case("NUM-2", Evidence.INVARIANT, "the same fit in the data's own units", _SEARCHED, _WIDE)
def units_and_origins(t: Trial) -> Checks:
    """No result of a calibrated fit depends on the unit of measurement, or on its zero.

    Make one training row a copy of another.
    """
    settings: list[Setting] = [(name, {}) for name in ("auto", "lda", "qda", "distance", "mfa")]
    settings += [("rank", {}), ("nsc", {"folds": 3}), ("auto", {"max_features": 3})]
    for setting in settings:
        expected = list(_reading(t, setting, 1, 0))
        for unit, origin in ((1e-9, 0), (1e9, -40)):
            actual = _reading(t, setting, unit, origin)
            for (name, wanted), (_, found) in zip(expected, actual, strict=True):
                yield Check(f"{named(*setting)}, in units of {unit:g}: {name}", wanted, found)


def _awkward_folds(draw: int) -> tuple[Sample, list[Fold]]:
    random, width = frozen_random(draw), 1 + draw % 4
    y = np.repeat([0, 1, 2], [9, 7, 3])
    x = np.round(random.standard_normal((len(y), width)) + y[:, None], draw % 3)
    if draw >= 6:
        # Without the first row, a feature varies hardly or not at all.
        x[1:, 0] *= 1e-7 * (draw % 2)
        x[0, 0] = 1
    # Ordinary folds; one that leaves a class one row, or none; and those at the edge of shrinkage.
    absent = [[0, 9], [1, 2, 10, 16], [3, 16, 17], [4, 16, 17, 18]]
    absent += [[*range(1, 7), *range(9, 9 + more)] for more in (2, 3, 4, 5)]
    tests = ([0, 9], [1, 16], [3, 17], [4, 18], [2], [5], [6], [10])
    folds = [Fold(np.array(own), np.array(gone)) for own, gone in zip(tests, absent, strict=True)]
    return Sample(Rows(Matrix(x + 100)), y, ("a", "b", "c"), np.array([0.5, 0.2, 0.3])), folds


_AWKWARD = drawn_by_case("awkward folds", "12 tables of 19 rows in 1 to 4 features, some tied.")


@case("AUT-1", Evidence.REFIT, AFRESH, REFITTED, _AWKWARD)
def folds_at_once(_: Trial) -> Checks:
    """Members that score all their folds at once give a refit's scores, or leave it the rows."""
    methods: dict[str, Method[Any]] = {
        "LDA": Linear(),
        "LDA by maximum likelihood": Linear(Estimation(estimator="mle")),
        "LDA on one axis": Linear(n_components=1),
        "stepwise LDA": Linear(Estimation(stepwise=Stepwise(0.9))),
        "shrunk LDA": Linear(Estimation(shrinkage=0.2)),
        "profiles": Profiles("manhattan"),
        "unranked profiles": Profiles(ranks=False),
        "profiles with landmarks": Profiles(landmarks=9),
        "neighbours": Neighbours(),
    }
    for name, method in methods.items():
        expected, actual = [], []
        for sample, folds in map(_awkward_folds, range(12)):
            found = method.fold_shortcut(sample, method.fit(sample), folds)
            if found is not None:
                is_done = ~np.isnan(found).any(axis=1)
                expected += method.refitted(sample, folds)[is_done].tolist()
                actual += found[is_done].tolist()
        has_shortcut = name in ("LDA", "LDA by maximum likelihood", "profiles", "neighbours")
        yield Check(f"{name}: some rows need no refit", has_shortcut, bool(actual))
        if actual:
            yield Check(f"{name}: scores", expected, actual)
