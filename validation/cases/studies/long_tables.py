"""A summary of many classes and features shows the right part of each table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.gaussian import class_means
from ...problems import TWO_CLASSES, normal
from .calibration import families
from .printed import THREE_PLACES, figures, rows_of

case = Catalogue()
_EIGHT = normal("eight classes", [4] * 8, 24, seed=93, new=1)
_TABLES = "the fit's own tables, which other cases check"


def _summarised(t: Trial, method: str, **options: Any) -> tuple[Any, Any]:
    """Two groups make the summary's estimate quick."""
    x = pd.DataFrame(t.x, columns=list("abcdefghijklmnopqrstuvwxyz")[: t.x.shape[1]])
    fitted = hs.fit(t.y, x, method, groups=families(t.codes, 2), calibrate=False, **options)
    return fitted, fitted.summary()


def _top(name: str, expected: pd.DataFrame, shown: dict[str, Any], columns: slice) -> Checks:
    yield Check(f"{name}: rows", True, list(expected.index) == list(shown)[: len(expected)])
    cells = [figures(*shown[row][columns]) for row in expected.index]
    yield Check(f"{name}: figures", expected, cells)


@case("SUM-1 NSC-5 RNK-1", Evidence.NAIVE, _TABLES, THREE_PLACES, _EIGHT)
def strongest_rows(t: Trial) -> Checks:
    """The ten strongest features, with the class that each marks, and the ten closest classes."""
    fitted, summary = _summarised(t, "nsc", threshold=0.1)
    spread = np.sqrt(((t.x - class_means(t.codes, t.x)[t.codes]) ** 2).sum(axis=0) / 24)
    scores = (fitted.centroids - t.x.mean(axis=0)) / (spread + np.median(spread))
    top, shown = scores[scores.abs().max().nlargest(10).index], rows_of(summary, "Scores of")
    marked = top.abs().idxmax()
    expected = pd.DataFrame([top.at[k, name] for name, k in marked.items()], marked.index)
    yield from _top("centroids", expected, shown, slice(1, 2))
    yield Check("the classes marked", True, list(marked) == [own[0] for own in shown.values()])

    tests = stats.f_oneway(*(t.x[t.codes == k] for k in range(8)))
    table = pd.DataFrame({"sd": spread, "r2": 1 - 24 * spread**2 / (32 * t.x.var(axis=0))})
    table = table.assign(f=tests.statistic).set_axis(scores.columns).nlargest(10, "f")
    shown = rows_of(_summarised(t, "distance")[1], "one at a time")
    yield from _top("one at a time", table, shown, slice(3))
    yield Check("their number", 10, len(shown))

    fitted, summary = _summarised(t, "rank")
    table = fitted.diagnostics().tables["separation"]
    table = table.loc[(table["location"] + table["scale"]).sort_values().index]
    shown = rows_of(summary, "closest 10 pairs")
    yield from _top("pairs of classes", table[:10], shown, slice(None))
    yield Check("their number", 10, len(shown))


@case("SUM-1 AUT-3", Evidence.NAIVE, _TABLES, THREE_PLACES, _EIGHT)
def most_important_features(t: Trial) -> Checks:
    """The default's eight most important features."""
    fitted, summary = _summarised(t, "auto")
    shown = rows_of(summary, "matter most")
    yield from _top(
        "features", fitted.feature_importance.nlargest(8).to_frame(), shown, slice(1, 2)
    )
    yield Check("their number", 8, len(shown))


@case("SUM-1", Evidence.CONSTRUCTED, "the manual", EXACT, _EIGHT)
def first_axes(t: Trial) -> Checks:
    """Five discriminant axes, eight marginal ones, and the first 20 features of a panel."""
    summary = _summarised(t, "lda")[1]
    widths = {len(cells) for cells in rows_of(summary, "Standardised coefficients").values()}
    yield Check("axes", [5, 5], [*widths, len(rows_of(summary, "Canonical analysis"))])
    yield Check("components", 8, len(rows_of(_summarised(t, "mfa", k1=1)[1], "Components")))
    fitted, summary = _summarised(t, "auto", max_features=22)
    yield Check("the panel", fitted.selected_features.index[:20], [*rows_of(summary, "The panel")])


@case("SUM-1 DST-1", Evidence.NAIVE, "Fisher's two-class function", THREE_PLACES, TWO_CLASSES)
def two_class_function(t: Trial) -> Checks:
    """The printed coefficients and cut-off of the distance rule."""
    means = class_means(t.codes, t.x)
    pooled = np.cov((t.x - means[t.codes]).T, ddof=2)
    coefficients = np.linalg.solve(pooled, means[0] - means[1])
    shown = rows_of(t.fit("distance").summary(), "nearer to A")
    expected = [*coefficients, coefficients @ means.mean(axis=0)]
    yield Check("coefficients, then the cut-off", expected, figures(*np.ravel([*shown.values()])))
