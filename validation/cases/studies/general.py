"""What every method promises: names not positions, no arbitrary units, and clear refusals."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs
from hdlssstat import sklearn as estimators

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import SMALL, TWO_CLASSES, UNBALANCED, typed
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
    yield Check("rows counted", [len(t.y)] * 2, [fitted.nobs, fitted.loo().nobs])


def refuses(name: str, mentions: str, action: Callable[[], Any]) -> Check:
    expected, message = f"refused: {mentions}", refusal(action)
    return Check(name, expected, expected if mentions in message else message or "accepted")


@case("GEN-4", Evidence.INVARIANT, "an error that names the cause", EXACT, SMALL)
def refusals(t: Trial) -> Checks:
    """Unusable input is refused, and an undefined test gives no p-value."""
    x, new = _frames(t)
    fitted = hs.LDA(t.y, x).fit()
    yield refuses("missing cell", "g3", lambda: hs.fit(t.y, x.assign(g3=np.nan), "nsc"))
    yield refuses("missing feature", "g2", lambda: fitted.predict(new.drop(columns="g2")))
    yield refuses("text among numbers", "g1", lambda: hs.fit(t.y, x.assign(g1="high"), "rank"))
    yield refuses("transposed data", "transpose", lambda: hs.fit(t.y, t.x.T, "nsc"))
    yield refuses("nothing varies", "varies", lambda: hs.fit(t.y, 0 * t.x, "lda"))
    yield refuses("singular class", "'A'", lambda: t.fit("qda", shrinkage=0))
    yield refuses("misspelt option", "treshold", lambda: t.fit("nsc", treshold=1))
    yield Check("singular Box's M has no p-value", True, np.isnan(fitted.box_m.pvalue))


_MIRRORED = typed("mirrored", "A = -3, -2, -1 and B = 1, 2, 3.", [0], A=[-3, -2, -1], B=[1, 2, 3])


@case("GEN-2", Evidence.WORKED, "by symmetry, 0 is a tie", EXACT, _MIRRORED)
def ties(t: Trial) -> Checks:
    """A tie goes to the first class."""
    for method in ("lda", "qda", "distance", "nsc"):
        yield Check(method, ["A"], t.fit(method, **_UNTUNED[method]).predict(t.new))


@case("GEN-6", Evidence.INVARIANT, "the model before it was saved", DIRECT, SMALL)
def saving(t: Trial) -> Checks:
    """A saved and loaded model predicts as before."""
    with TemporaryDirectory() as folder:
        for method, options in _UNTUNED.items():
            fitted, path = t.fit(method, **options), Path(folder, f"{method}.hdlss")
            fitted.save(path)
            yield Check(method, fitted.predict_proba(t.new), hs.load(path).predict_proba(t.new))


@case("GEN-7", Evidence.INVARIANT, "hs.fit with the same options", DIRECT, SMALL)
def scikit_learn(t: Trial) -> Checks:
    """The scikit-learn classifiers give the package's own answers."""
    settings: list[tuple[Any, str, dict[str, Any]]] = [
        (estimators.RankProfileClassifier, "rank", {"metric": "manhattan"}),
        (estimators.ShrunkenCentroidsClassifier, "nsc", {"threshold": 0.5}),
        (estimators.LDAClassifier, "lda", {"shrinkage": 0.3}),
        (estimators.QDAClassifier, "qda", {"pooling": 0.5}),
        (estimators.DistanceClassifier, "distance", {"covariance": "diagonal"}),
        (estimators.MFAClassifier, "mfa", {"k1": 2}),
    ]
    for kind, method, options in settings:
        classifier, fitted = kind(**options).fit(t.x, t.y), t.fit(method, **options)
        outputs = ["predict_proba", *["transform"] * hasattr(classifier, "transform")]
        expected, actual = (
            np.column_stack(
                [model.predict(t.new) == t.new_y, *(getattr(model, f)(t.new) for f in outputs)]
            )
            for model in (fitted, classifier)
        )
        yield Check(kind.__name__, expected, actual)


@case("GEN-7", Evidence.R, "MASS::lda, solve", DIRECT, UNBALANCED, TWO_CLASSES)
def scikit_learn_weights(t: Trial) -> Checks:
    """A scikit-learn classifier's scores, weights and importances."""
    r = t.r(
        """fit <- MASS::lda(x, y); shifts <- t(fit$means) - colMeans(x)
weights <- solve(crossprod(x - fit$means[y, ]) / (nrow(x) - nlevels(y)), shifts)
shares <- pmax(0, (weights * shifts) %*% fit$counts)
list(logs = log(predict(fit, new)$posterior), weights = t(weights),
     shares = shares / sum(shares))"""
    )
    fitted = estimators.LDAClassifier().fit(t.x, t.y)
    odds, is_pair = r["logs"][:, 1:] - r["logs"][:, :1], len(t.classes) == 2
    yield Check("log posteriors", r["logs"], fitted.predict_log_proba(t.new))
    yield Check("scores", odds[:, 0] if is_pair else r["logs"], fitted.decision_function(t.new))
    # Of two classes, only the second has a row of weights, against the first.
    weights, scores = fitted.coef_, t.new @ fitted.coef_.T + fitted.intercept_
    if not is_pair:
        weights, scores = weights[1:] - weights[0], scores[:, 1:] - scores[:, :1]
    yield Check("weights, against the first class", r["weights"][1:] - r["weights"][0], weights)
    yield Check("log odds, from weights and intercepts", odds, scores)
    yield Check("importances", r["shares"], fitted.feature_importances_)
