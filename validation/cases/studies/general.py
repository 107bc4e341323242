"""What every method promises: names not positions, no arbitrary units, and clear refusals."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import SMALL, UNBALANCED, typed
from .printed import refusal

case = Catalogue()
_PLAIN = "the fit to the plain arrays"
_UNTUNED: dict[str, dict[str, Any]] = {
    "rank": {},
    "nsc": {"threshold": 0.5},
    "lda": {},
    "qda": {},
    "distance": {},
    "mfa": {},
}


def _unchanged(t: Trial, name: str, y: Any, x: Any, new: Any, **shared: Any) -> Check:
    """Every method's posteriors from other inputs, against those from the trial's own."""
    settings = _UNTUNED.items()
    same = {"calibrate": shared.get("calibrate", "auto")}
    expected = [t.fit(method, **own, **same).predict_proba(t.new) for method, own in settings]
    actual = [hs.fit(y, x, method, **own, **shared).predict_proba(new) for method, own in settings]
    return Check(name, expected, actual)


def _frames(t: Trial) -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.DataFrame(t.x).add_prefix("g"), pd.DataFrame(t.new).add_prefix("g")


@case("GEN-3", Evidence.INVARIANT, _PLAIN, REFITTED, SMALL, UNBALANCED)
def invariance(t: Trial) -> Checks:
    """Units, origin, row order, storage and constant features change no method's posteriors."""
    for factor in (1e-9, 1e9):
        yield _unchanged(t, f"times {factor:g}", t.y, t.x * factor, t.new * factor)
    yield _unchanged(t, "plus 1,000", t.y, t.x + 1000, t.new + 1000)
    # The order of the rows decides which share a fold, and so it does move a calibration.
    yield _unchanged(t, "rows reversed, uncalibrated", t.y[::-1], t.x[::-1], t.new, calibrate=False)
    yield _unchanged(t, "sparse", t.y, sparse.csr_array(t.x), sparse.csr_array(t.new))
    x, new = (np.insert(rows, 0, 7, axis=1) for rows in (t.x, t.new))
    yield _unchanged(t, "with a constant feature", t.y, x, new)


@case("GEN-1 GEN-4", Evidence.INVARIANT, _PLAIN, DIRECT, SMALL)
def names(t: Trial) -> Checks:
    """Features, labels and priors are matched by name, and incomplete rows can be left out."""
    x, new = _frames(t)
    yield _unchanged(t, "new columns reversed", t.y, x, new.iloc[:, ::-1])
    labels, named = pd.Series(t.y).add_prefix("row"), x.add_prefix("row", axis=0)
    yield _unchanged(t, "labels in another order", labels[::-1], named, new)
    yield _unchanged(t, "formula", "class ~ . - id", x.assign(id=x.index, **{"class": t.y}), new)
    gappy = np.vstack([t.x, np.where(np.arange(t.x.shape[1]) == 2, np.nan, 50)])
    yield _unchanged(t, "incomplete row dropped", [*t.y, "A"], gappy, t.new, missing="drop")
    priors = {"C": 0.5, "A": 0.2, "B": 0.3}
    fitted = hs.LDA.from_formula("y ~ .", x.assign(y=t.y), priors=priors).fit()
    yield Check("priors by name", [0.2, 0.3, 0.5], fitted.priors)
    place = np.arange(len(t.y))
    by_row = {
        "groups": place // 2,
        "batch": place % 2,
        "covariates": pd.DataFrame({"age": place % 5}),
    }
    frame = x.assign(y=t.y, id=by_row["groups"], site=by_row["batch"], age=place % 5)
    columns: dict[str, Any] = {"groups": "id", "batch": "site", "covariates": ["age"]}
    expected = hs.fit(t.y, x, "nsc", **by_row).predict_proba()
    yield Check(
        "columns named as options",
        expected,
        hs.fit("y ~ .", data=frame, method="nsc", **columns).predict_proba(),
    )
    expanded = hs.fit("y ~ g1 + g2:g3", x.assign(y=t.y), "lda").predict_proba(new)
    plain, new_plain = (np.c_[rows[:, 1], rows[:, 2] * rows[:, 3]] for rows in (t.x, t.new))
    yield Check(
        "a formula's terms, in new rows",
        hs.fit(t.y, plain, "lda").predict_proba(new_plain),
        expanded,
    )
    yield Check("rows counted", [len(t.y)] * 2, [fitted.nobs, fitted.loo().nobs])


def refuses(name: str, mentions: str, action: Callable[[], Any]) -> Check:
    expected, message = f"refused: {mentions}", refusal(action)
    return Check(name, expected, expected if mentions in message else message or "accepted")


@case("GEN-4", Evidence.CONSTRUCTED, "an error that names the cause", EXACT, SMALL)
def refusals(t: Trial) -> Checks:
    """Unusable input is refused, and an undefined test gives no p-value."""
    x, new = _frames(t)
    fitted = hs.LDA(t.y, x).fit()
    misplaced: Any = {"shrinkage": 1}
    yield refuses("missing cell", "g3", lambda: hs.fit(t.y, x.assign(g3=np.nan), "nsc"))
    yield refuses("missing feature", "g2", lambda: fitted.predict(new.drop(columns="g2")))
    yield refuses("text among numbers", "g1", lambda: hs.fit(t.y, x.assign(g1="high"), "rank"))
    yield refuses("transposed data", "transpose", lambda: hs.fit(t.y, t.x.T, "nsc"))
    yield refuses("nothing varies", "varies", lambda: hs.fit(t.y, 0 * t.x, "lda"))
    yield refuses("singular class", "'A'", lambda: t.fit("qda", shrinkage=0))
    yield refuses("misspelt option", "treshold", lambda: t.fit("nsc", treshold=1))
    yield refuses("another method's option", "method='nsc'", lambda: t.fit("lda", threshold=1))
    yield refuses("a method's option for its model", "`fit`", lambda: hs.LDA(t.y, x, **misplaced))
    yield refuses("labels alone", "labels and features", lambda: hs.fit(t.y))
    yield refuses("features and `data`", "labels and features", lambda: hs.fit(t.y, x, data=x))
    yield refuses(
        "a formula, features and `data`", "labels and features", lambda: hs.fit("y ~ .", x, data=x)
    )
    yield refuses("a formula alone", "needs `data`", lambda: hs.fit("y ~ ."))
    yield refuses(
        "groups that name no column", "'id'", lambda: hs.fit("y ~ .", x.assign(y=t.y), groups="id")
    )
    yield refuses("a gap above one", "`min_gap`", lambda: fitted.predict(new, min_gap=1.5))
    yield refuses("a level above one", "`alpha`", lambda: fitted.resubstitution().conf_int(1.5))
    yield Check("singular Box's M has no p-value", True, np.isnan(fitted.box_m.pvalue))


_MIRRORED = typed("mirrored", "A = -3, -2, -1 and B = 1, 2, 3.", [0], A=[-3, -2, -1], B=[1, 2, 3])


@case("GEN-2", Evidence.WORKED, "by symmetry, 0 is a tie", EXACT, _MIRRORED)
def ties(t: Trial) -> Checks:
    """A tie goes to the class that comes first in the training rows, whatever its name."""
    renamed = np.where(t.y == "A", "Z", t.y)
    yield Check("renamed", ["Z"], hs.fit(renamed, t.x, "lda").predict(t.new))
    for method in ("lda", "qda", "distance", "nsc"):
        yield Check(method, ["A"], t.fit(method, **_UNTUNED[method]).predict(t.new))
    # The pooled variance is 1, so the log odds of B are 4x: a cost of 3 ties at −log(3) / 4.
    steps = np.array([[-1e-8], [0], [1e-13], [1e-8]])
    yield Check("but no more than rounding", list("AAAB"), t.fit("lda").predict(steps))
    yield Check(
        "with costs", list("AAAB"), t.fit("lda", costs=[1, 3]).predict(steps - np.log(3) / 4)
    )


@case("GEN-6", Evidence.INVARIANT, "the model before it was saved", DIRECT, SMALL)
def saving(t: Trial) -> Checks:
    """A saved and loaded model predicts as before."""
    with TemporaryDirectory() as folder:
        for method, options in _UNTUNED.items():
            fitted, path = t.fit(method, **options), Path(folder, f"{method}.hdlss")
            fitted.save(path)
            yield Check(method, fitted.predict_proba(t.new), hs.load(path).predict_proba(t.new))
