"""The same data give the same answer, however they come in."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs
from hdlssstat import sklearn as estimators

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import SMALL, UNBALANCED
from ..common import Setting

case = Catalogue()
_PLAIN = "the fit to the plain arrays"
_METHODS = ("rank", "nsc", "lda", "qda", "distance", "mfa")


def _unchanged(t: Trial, name: str, y: Any, x: Any, new: Any, **shared: Any) -> Check:
    """Every method's posteriors from other inputs, against those from the trial's own."""
    settings: list[Setting] = [(m, {"threshold": 0.5} if m == "nsc" else {}) for m in _METHODS]
    same = {"calibrate": shared.get("calibrate", "auto")}
    expected = [t.fit(method, **own, **same).predict_proba(t.new) for method, own in settings]
    actual = [hs.fit(y, x, method, **own, **shared).predict_proba(new) for method, own in settings]
    return Check(name, expected, actual)


@case("WAY-1", Evidence.INVARIANT, _PLAIN, REFITTED, SMALL)
def invariance(t: Trial) -> Checks:
    """The order of the rows and a constant feature change no method's posteriors."""
    # The order of the rows decides which share a fold, and so it does move a calibration.
    yield _unchanged(t, "rows reversed, uncalibrated", t.y[::-1], t.x[::-1], t.new, calibrate=False)
    x, new = (np.insert(rows, 0, 7, axis=1) for rows in (t.x, t.new))
    yield _unchanged(t, "with a constant feature", t.y, x, new)
    named, new = (pd.DataFrame(v).add_prefix("g").add_prefix("s", axis=0) for v in (t.x, t.new))
    labels = pd.Series(t.y, named.index)[::-1]
    yield _unchanged(t, "labels and new columns in another order", labels, named, new.iloc[:, ::-1])


@case("WAY-1", Evidence.R, "MASS::lda, on the plain table", REFITTED, UNBALANCED)
def against_mass(t: Trial) -> Checks:
    """Shuffled, rescaled and sparse tables give R's answer, also through scikit-learn."""
    expected = t.r("list(p = predict(MASS::lda(x, y), new)$posterior)")["p"]
    x, new = (pd.DataFrame(1e6 * (rows + 50)).add_prefix("g") for rows in (t.x, t.new))
    fitted = hs.LDA.from_formula("y ~ .", x.assign(y=t.y)[::-1]).fit()
    yield Check("by name, in other units", expected, fitted.predict_proba(new.iloc[:, ::-1]))
    yield Check("rows and priors", [len(t.y), *t.prior], [fitted.nobs, *fitted.priors])
    classifier = estimators.LDAClassifier().fit(sparse.csr_array(t.x), t.y)
    yield Check("sparse, in scikit-learn", expected, classifier.predict_proba(t.new))


@case("WAY-1", Evidence.INVARIANT, "hs.fit with the same options", DIRECT, SMALL)
def answers(t: Trial) -> Checks:
    """The scikit-learn classifiers give the package's own answers."""
    kinds = {"rank": estimators.RankProfileClassifier, "mfa": estimators.MFAClassifier}
    for method, kind in kinds.items():
        classifier, fitted = kind(calibrate=False).fit(t.x, t.y), t.fit(method, calibrate=False)
        yield Check(f"{method}: calls", list(fitted.predict(t.new)), classifier.predict(t.new))
        yield Check(f"{method}: coordinates", fitted.transform(t.new), classifier.transform(t.new))


@case("WAY-1", Evidence.R_FORMULA, "MASS::lda, solve", DIRECT, UNBALANCED)
def weights(t: Trial) -> Checks:
    """A scikit-learn classifier's scores, weights and importances."""
    r = t.r(
        """fit <- MASS::lda(x, y); shifts <- t(fit$means) - colMeans(x)
weights <- solve(crossprod(x - fit$means[y, ]) / (nrow(x) - nlevels(y)), shifts)
shares <- pmax(0, (weights * shifts) %*% fit$counts)
list(logs = log(predict(fit, new)$posterior), weights = t(weights),
     shares = shares / sum(shares))"""
    )
    fitted = estimators.LDAClassifier().fit(t.x, t.y)
    odds = r["logs"][:, 1:] - r["logs"][:, :1]
    yield Check("log posteriors", r["logs"], fitted.predict_log_proba(t.new))
    yield Check("scores", r["logs"], fitted.decision_function(t.new))
    found, scores = fitted.coef_, t.new @ fitted.coef_.T + fitted.intercept_
    yield Check("weights against A", r["weights"][1:] - r["weights"][0], found[1:] - found[0])
    yield Check("log odds, from weights and intercepts", odds, scores[:, 1:] - scores[:, :1])
    yield Check("weights, summed over classes", [1] * 4, 1 + found.sum(axis=0))
    yield Check("importances", r["shares"], fitted.feature_importances_)
