"""The scikit-learn classifiers: every shared option reaches the fit and the calls."""

from typing import Any

import numpy as np

from hdlssstat.sklearn import LDAClassifier

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from .fitting import FEW, by_definition, lda, posteriors

case = Catalogue()


@by_definition(case, "GEN-7")
def priors_and_costs(t: Trial) -> Checks:
    """Priors and costs decide the calls, and the columns of posteriors are those of `classes_`."""
    classes, prior = np.array([2, 10, 100]), [0.2, 0.3, 0.5]
    costs = np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0]])
    grid = np.vstack([t.x, (t.x[1:] + t.x[:-1]) / 2])
    fitted = LDAClassifier(priors={10: 0.3, 100: 0.5, 2: 0.2}, costs=costs)
    fitted.fit(t.x, classes[t.codes])
    expected = posteriors(t.codes, t.x, grid, prior)
    yield Check("classes", classes, fitted.classes_)
    yield Check("posteriors", expected, fitted.predict_proba(grid))
    yield Check("calls", classes[(expected @ costs).argmin(axis=1)], fitted.predict(grid))


@case("GEN-7", Evidence.INVARIANT, "hs.fit with the same options", DIRECT, FEW)
def shared_options(t: Trial) -> Checks:
    """The other shared options reach the fit, and a batch reaches every kind of prediction.

    Set the batches so far apart that the calls depend on them.
    """
    runs = np.arange(24) % 2
    x = t.x + np.outer(runs, [6, -6, 3, 0])
    settings: list[tuple[dict[str, Any], dict[str, Any]]] = [
        ({"seed": 3, "calibrate": True}, {}),
        ({"max_features": 2, "preprocess": ["standardize"], "calibrate": False}, {}),
        ({"positive": "B", "sensitivity": 0.7}, {}),
        ({"positive": "C", "specificity": 0.6}, {}),
        ({"calibrate": False}, {"batch": runs}),
    ]
    for options, about in settings:
        name = ", ".join(options | about)
        plain, fitted = lda(t.y, x, **options, **about), LDAClassifier(**options)
        fitted.fit(x, t.y, **about)
        expected = plain.predict_proba(x, **about)
        yield Check(f"{name}: posteriors", expected, fitted.predict_proba(x, **about))
        yield Check("their logarithms", np.log(expected), fitted.predict_log_proba(x, **about))
        yield Check("calls", list(plain.predict(x, **about)), fitted.predict(x, **about))
        yield Check("the seed", options.get("seed", 0), fitted.results_.design.seed)
