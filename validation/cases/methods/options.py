"""What results are called, what their summaries state, and which options are refused."""

from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import lowered
from ...problems import UNBALANCED, normal
from ..studies.general import refuses
from ..studies.resampling import named

case = Catalogue()
_MANUAL = "the manual"
_THREE = normal("three of ten", (10, 10, 10), 3, seed=48, shift=1.5)
_FEATURES, _CLASSES, _AXES = "x y z", "A B C", "LD1 LD2"
_F_TEST = "F df1 df2 pvalue reason"
# For each table, its rows' and its columns' names.
_TABLES: dict[str, dict[str, tuple[str, str]]] = {
    "lda": {
        "means": (_CLASSES, _FEATURES),
        "scalings": (_FEATURES, _AXES),
        "structure": (_FEATURES, _AXES),
        "centroids": (_CLASSES, _AXES),
        "proportion_of_trace": (_AXES, "proportion"),
        "classification_functions": (f"Constant {_FEATURES}", _CLASSES),
        "univariate": (_FEATURES, "total_sd pooled_sd r_squared F df1 df2 pvalue"),
        "manova": ("Wilks Pillai Hotelling-Lawley Roy", f"statistic {_F_TEST}"),
        "canonical": ("1 2", f"eigenvalue proportion correlation wilks {_F_TEST}"),
        "class_distances": ("('A', 'B') ('A', 'C') ('B', 'C')", f"D2 {_F_TEST}"),
    },
    "qda": {"log_determinants": (_CLASSES, "log_determinant"), "shrinkage": (_CLASSES, "0")},
    "nsc": {"centroids": (_CLASSES, _FEATURES), "threshold_scale": (_CLASSES, "0")},
    "rank": {"profile_means": (_CLASSES, _CLASSES)},
    "mfa": {
        "projection": (_FEATURES, "MF1 MF2 MF3"),
        "eigenvalues": ("MF1 MF2 MF3", "eigenvalue"),
        "fisher_score": ("before after", "fisher_score"),
    },
}


def _words(values: Any) -> str:
    return " ".join(map(str, values))


@case("GEN-1 OPT-1", Evidence.CONSTRUCTED, _MANUAL, EXACT, _THREE)
def labels(t: Trial) -> Checks:
    """Each table's rows and columns carry their names, and changing a table changes no result."""
    x = pd.DataFrame(t.x, columns=_FEATURES.split())
    for method, tables in _TABLES.items():
        fitted = hs.fit(t.y, x, method, calibrate=False)
        yield Check(f"{method}: name", method, fitted.name)
        for name, expected in tables.items():
            table = attrgetter(name)(fitted)
            before = pd.DataFrame(table).copy()
            yield Check(f"{method}: {name}", expected, (_words(before.index), _words(before)))
            table.iloc[(0, 0) if table.ndim == 2 else 0] = 99
            after = pd.DataFrame(attrgetter(name)(fitted))
            yield Check(f"{method}: {name} is a copy", True, after.equals(before))


# Options, and the settings that the summary must then state and must not.
_STATED: list[tuple[str, dict[str, Any], dict[str, str | None]]] = [
    ("nsc", {"folds": 2}, {"Chosen by": "2-fold CV", "Contrasts": None, "Standardised": None}),
    (
        "nsc",
        {"threshold": [0, 0, 99], "sign_contrast": "positive", "hetero": "B", "standardize": False},
        {
            "Threshold": "by feature",
            "Chosen by": "the user",
            "Features kept": "2",
            "Standardised": "no",
            "Contrasts": "positive",
            "Reference class": "B",
        },
    ),
    ("nsc", {"threshold": 0.125}, {"Threshold": "0.125", "Reference class": None}),
    ("lda", {}, {"Estimator": "moment", "Shrinkage": "none", "Shrinkage target": None}),
    (
        "lda",
        {"shrinkage": 0.125, "estimator": "t", "n_components": 1, "stepwise": 2},
        {
            "Estimator": "t(5)",
            "Shrinkage": "0.125",
            "Shrinkage target": "diagonal",
            "Axes used": "1",
            "Features selected": "2",
            "Prediction": "plug-in",
        },
    ),
    ("qda", {"prediction": "debiased"}, {"Prediction": "debiased", "Pooling": None}),
    ("qda", {"pooling": 0.5}, {"Pooling": "0.5", "Features selected": None}),
    ("distance", {"components": 2}, {"Covariance": "pooled", "Components": "2"}),
    (
        "distance",
        {"covariance": "diagonal", "correct_bias": True, "weights": [1, 2, 3]},
        {"Bias corrected": "yes", "Feature weights": "given", "Components": None},
    ),
    ("distance", {"covariance": "identity"}, {"Bias corrected": "no", "Feature weights": None}),
    ("distance", {"kernel": "rbf", "gamma": 0.125}, {"Kernel": "rbf", "Gamma": "0.125"}),
    ("distance", {"kernel": np.inner}, {"Kernel": "inner", "Gamma": None}),
    ("rank", {}, {"Metric": "sqeuclidean", "Profile": "ranks", "Landmarks": None}),
    (
        "rank",
        {"metric": lambda a, b: abs(a - b).sum(), "ranks": False, "pooling": 2, "landmarks": 12},
        {
            "Metric": "<lambda>",
            "Profile": "distances",
            "Covariance pooling": "2",
            "Landmarks": "12",
        },
    ),
    ("mfa", {}, {"Components": "3", "Neighbours k1, k2": "5, 20", "Penalty graph": "class"}),
    (
        "mfa",
        {"penalty": "sample", "ridge": 2},
        {"Neighbours k1, k2": "5, 5", "Relative ridge": "2"},
    ),
]


@case("OPT-1", Evidence.CONSTRUCTED, "the options that were given", EXACT, _THREE)
def stated(t: Trial) -> Checks:
    """The summary states each option in use, and no other."""
    for method, options, expected in _STATED:
        with lowered(SUMMARY_FOLDS=2, SPLITS=1):
            table = t.fit(method, calibrate=False, **options).summary().tables[0]
        shown = {name.rstrip(":"): value for name, value in table.to_numpy().reshape(-1, 2)}
        wanted = [value or "absent" for value in expected.values()]
        actual = [shown.get(name, "absent") for name in expected]
        yield Check(f"{method}: {', '.join(expected)}", wanted, actual)


# For each option, values at its limits, which are accepted, and values beyond, which are not.
_RANGES: list[tuple[str, str, list[Any], list[Any]]] = [
    ("nsc", "threshold", [0], [-0.1]),
    ("nsc", "offset_percent", [0, 100], [-0.1, 100.1]),
    ("nsc", "folds", [2], [1]),
    ("nsc", "threshold_scale", [[0.1, 1, 1]], [[0, 1, 1], "adapted"]),
    ("lda", "shrinkage", [0, 1], [-0.1, 1.1, "analytic"]),
    ("lda", "nu", [2.1], [2]),
    ("lda", "stepwise_level", [0, 1], [-0.1, 1.1]),
    ("lda", "n_components", [1, 2], [0, 3]),
    ("qda", "pooling", [0, 1], [-0.1, 1.1]),
    ("rank", "landmarks", [6], [5]),
    ("rank", "metric", ["manhattan"], ["cosine"]),
    ("mfa", "ridge", [0.1], [0]),
]
_CLASHES: list[tuple[str, dict[str, Any], str]] = [
    ("lda", {"n_components": 1, "prediction": "debiased"}, "plug-in"),
    ("lda", {"shrinkage": 0.1, "prediction": "predictive"}, "cannot be combined"),
    ("lda", {"estimator": "t", "prediction": "predictive"}, "cannot be combined"),
    ("qda", {"pooling": 0.1, "prediction": "debiased"}, "cannot be combined"),
    ("distance", {"components": 2, "shrinkage": 0.1}, "not both"),
    ("distance", {"covariance": "identity", "shrinkage": 0}, "no covariance"),
    ("distance", {"covariance": "diagonal", "components": 2}, "no covariance"),
    ("distance", {"covariance": "diagonal", "target": "identity"}, "no covariance"),
    ("distance", {"correct_bias": True}, "`correct_bias` needs"),
    ("distance", {"covariance": "identity", "correct_bias": True, "estimator": "t"}, "plain means"),
    ("distance", {"kernel": "rbf", "correct_bias": True}, "takes no"),
    ("distance", {"kernel": "rbf", "covariance": "pooled"}, "takes no"),
    ("distance", {"kernel": "rbf", "weights": [1, 2, 3, 4]}, "takes no"),
    ("distance", {"kernel": "rbf", "estimator": "t"}, "takes no"),
    ("distance", {"gamma": 1}, "`kernel` too"),
    ("distance", {"degree": 2}, "`kernel` too"),
    ("distance", {"kernel": "polynomial", "degree": 999, "gamma": 99}, "infinite"),
    ("rank", {"metric": "precomputed"}, "square matrix"),
    ("rank", {"metric": "precomputed", "preprocess": ["log"]}, "no features"),
    ("rank", {"metric": lambda a, b: (a - b).sum()}, "negative"),
    ("rank", {"metric": lambda a, b: np.inf}, "infinite"),
]


@case("GEN-4 OPT-1", Evidence.CONSTRUCTED, _MANUAL, EXACT, UNBALANCED)
def refused_options(t: Trial) -> Checks:
    """Options are accepted up to their limits, and refused beyond them or where they clash."""
    for method, name, accepted, refused in _RANGES:
        fit = partial(t.fit, method, calibrate=False)
        rows = [fit(**{name: value}).nobs for value in accepted]
        yield Check(f"{method}, {name} of {accepted}: rows fitted", [len(t.y)] * len(rows), rows)
        for value in refused:
            yield refuses(named(method, {name: value}), name, partial(fit, **{name: value}))
    for method, options, cause in _CLASHES:
        with np.errstate(all="ignore"):
            refusal = refuses(
                f"{method}, {', '.join(options)}", cause, partial(t.fit, method, **options)
            )
        yield refusal


@case("GEN-4 TAB-1 TAB-2 TAB-3", Evidence.CONSTRUCTED, _MANUAL, EXACT, _THREE)
def undefined_tables(t: Trial) -> Checks:
    """A table that does not apply gives its reason, and never a p-value."""
    options: dict[str, Any]
    few = np.concatenate([np.flatnonzero(t.codes == k)[:2] for k in range(3)])
    singular, selected = "the pooled covariance is singular", "the features were selected"
    for name, rows, x, options, reasons in (
        ("as many df as features", few, t.x, {}, ["", "", "there are too few rows", ""]),
        ("fewer df", few[1:], t.x, {}, [singular] * 4),
        ("a repeated feature", slice(None), t.x[:, [0, 1, 1]], {}, [singular] * 4),
        ("stepwise", slice(None), t.x, {"stepwise": 2}, [selected] * 4),
        ("screened", slice(None), t.x, {"preprocess": [("screen", 2)]}, [selected] * 4),
    ):
        fitted: Any = hs.fit(t.y[rows], x[rows], "lda", calibrate=False, **options)
        table = pd.concat([fitted.manova, fitted.class_distances])
        reasons += reasons[:1] * 3
        yield Check(f"{name}: reasons", reasons, table["reason"].str.partition(" for differ")[0])
        yield Check(f"{name}: p-values", [not r for r in reasons], table["pvalue"].notna())
        if singular in reasons:
            yield refuses(f"{name}: axes", "singular", partial(attrgetter("canonical"), fitted))
    for method, options, name, cause in (
        ("lda", {}, "steps", "stepwise"),
        ("lda", {}, "cutoff", "two classes"),
        ("distance", {"covariance": "separate"}, "cutoff", "not linear"),
        ("distance", {"kernel": "rbf"}, "means", "feature space"),
    ):
        yield refuses(
            f"{method}: {name}", cause, partial(attrgetter(name), t.fit(method, **options))
        )
    for method, options in (
        ("lda", {"prediction": "debiased"}),
        ("distance", {"kernel": "rbf"}),
        ("distance", {"covariance": "separate"}),
    ):
        yield refuses(
            f"{named(method, options)}: parts", "cannot be split", t.fit(method, **options).explain
        )
