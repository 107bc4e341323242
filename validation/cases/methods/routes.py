"""Every result of a default fit, whatever the size, the storage and the units of the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.methods.auto.neighbours import Neighbours
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.methods.lda import Linear
from hdlssstat.methods.rank import Profiles
from hdlssstat.methods.stepwise import Stepwise
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

from ...agreement import REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import small_blocks
from ...problems import MOSTLY_ZEROS, drawn_by_case, frozen_random, normal
from .settings import AFRESH, Setting, named

case = Catalogue()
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
