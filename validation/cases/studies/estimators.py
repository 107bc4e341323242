"""The scikit-learn classifiers: the package's own answers, in scikit-learn's shapes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import get_tags

import hdlssstat as hs
from hdlssstat import sklearn as estimators

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import SMALL, TWO_CLASSES, UNBALANCED

case = Catalogue()


@case("GEN-7", Evidence.INVARIANT, "hs.fit with the same options", DIRECT, SMALL)
def answers(t: Trial) -> Checks:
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


@case("GEN-7", Evidence.R_FORMULA, "MASS::lda, solve", DIRECT, UNBALANCED, TWO_CLASSES)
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
    odds, is_pair = r["logs"][:, 1:] - r["logs"][:, :1], len(t.classes) == 2
    yield Check("log posteriors", r["logs"], fitted.predict_log_proba(t.new))
    yield Check("scores", odds[:, 0] if is_pair else r["logs"], fitted.decision_function(t.new))
    # Of two classes, only the second has a row of weights, against the first.
    found, scores = fitted.coef_, t.new @ fitted.coef_.T + fitted.intercept_
    if not is_pair:
        found, scores = found[1:] - found[0], scores[:, 1:] - scores[:, :1]
    yield Check("weights, against the first class", r["weights"][1:] - r["weights"][0], found)
    yield Check("log odds, from weights and intercepts", odds, scores)
    if not is_pair:
        yield Check("weights, summed over classes", [1] * 4, 1 + fitted.coef_.sum(axis=0))
    yield Check("importances", r["shares"], fitted.feature_importances_)


@case("GEN-7", Evidence.INVARIANT, "hs.fit with the same options", DIRECT, UNBALANCED)
def study_options(t: Trial) -> Checks:
    """Groups, batches and covariates are matched by position; names, gaps and sparse rows pass."""

    def about(count: int) -> dict[str, Any]:
        place = np.arange(count)
        return {"batch": pd.Series(place % 2), "covariates": pd.DataFrame({"age": place % 7})}

    def renumbered(options: dict[str, Any]) -> dict[str, Any]:
        return {name: value.set_axis(value.index[::-1] + 100) for name, value in options.items()}

    training, new = (
        about(len(t.y)) | {"groups": pd.Series(np.arange(len(t.y)) // 3)},
        about(len(t.new)),
    )
    expected = t.fit("nsc", folds=3, **training).predict_proba(t.new, **new)
    fitted = estimators.ShrunkenCentroidsClassifier(folds=3).fit(t.x, t.y, **renumbered(training))
    new = renumbered(new)
    yield Check("posteriors", expected, fitted.predict_proba(t.new, **new))
    yield Check("scores", np.log(expected), fitted.decision_function(t.new, **new))
    yield Check("calls", True, list(expected.idxmax(axis=1)) == list(fitted.predict(t.new, **new)))
    expected = t.fit("lda").predict_proba(t.new).to_numpy()
    x, rows = (sparse.coo_array(each) for each in (t.x, t.new))
    yield Check("sparse", expected, estimators.LDAClassifier().fit(x, t.y).predict_proba(rows))
    gappy = np.vstack([t.new, np.full(4, np.nan)])
    fitted = estimators.LDAClassifier(missing="drop").fit(t.x, t.codes)
    yield Check("beside an incomplete row", np.log(expected), fitted.predict_log_proba(gappy)[:-1])
    yield Check("which has no score", [True] * 3, np.isnan(fitted.predict_log_proba(gappy)[-1]))
    yield Check("and no call", np.arange(16) == 15, pd.isna(fitted.predict(gappy)))
    profiles = estimators.RankProfileClassifier().fit(np.vstack([t.x, t.x[0]]), [*t.y, t.y[0]])
    plain = hs.fit([*t.y, t.y[0]], np.vstack([t.x, t.x[0]]), "rank")
    expected = np.vstack([plain.transform()[:3], plain.transform(t.new)])
    yield Check(
        "a training row leaves itself out",
        expected,
        profiles.transform(np.vstack([t.x[:3], t.new])),
    )
    at_once = estimators.LDAClassifier().fit_transform(t.x, t.y)
    yield Check("fitted and transformed at once", t.fit("lda").transform(), at_once)


@case("GEN-7", Evidence.CONSTRUCTED, "scikit-learn's conventions", EXACT, UNBALANCED)
def conventions(t: Trial) -> Checks:
    """Types, names and tags; arrays that the caller may change; and weights only where linear."""
    x, y = pd.DataFrame(t.x, columns=list("pqrs")), t.codes.astype(np.int16)
    fitted = estimators.LDAClassifier().fit(x, y)
    yield Check(
        "types", ["int16"] * 2, [str(a.dtype) for a in (fitted.classes_, fitted.predict(x))]
    )
    texts = estimators.LDAClassifier().fit(t.x, t.y)
    yield Check(
        "types of text",
        [str(t.y.dtype)] * 2,
        [str(a.dtype) for a in (texts.classes_, texts.predict(t.x))],
    )
    yield Check("names in", list("pqrs"), fitted.results_.feature_names)
    yield Check("names out", ["ldaclassifier0", "ldaclassifier1"], fitted.get_feature_names_out())
    yield Check(
        "writable",
        [True] * 2,
        [f(x).flags.writeable for f in (fitted.predict_proba, fitted.transform)],
    )
    truth, gappy = np.where(np.arange(len(x)) % 4, fitted.predict(x), "other"), x.copy()
    gappy.iloc[1, 0], weights = np.nan, np.arange(len(x))
    dropping = estimators.LDAClassifier(missing="drop").fit(x, t.y)
    is_right = np.delete(dropping.predict(x) == truth, 1)
    expected = np.average(is_right, weights=np.delete(weights, 1))
    yield Check(
        "the score of the rows that are called", expected, dropping.score(gappy, truth, weights)
    )
    options = estimators.QDAClassifier().get_params()
    yield Check(
        "parameters",
        [1, 1, 0, 0],
        [name in options for name in ("pooling", "costs", "groups", "threshold")],
    )
    kinds = (
        estimators.RankProfileClassifier(),
        estimators.RankProfileClassifier(metric="precomputed", missing="drop"),
    )
    tags = [get_tags(each).input_tags for each in kinds]
    yield Check(
        "tags",
        [[1, 0, 0], [1, 1, 1]],
        [[each.sparse, each.allow_nan, each.pairwise] for each in tags],
    )
    rules = [
        estimators.ShrunkenCentroidsClassifier(threshold=0),
        estimators.ShrunkenCentroidsClassifier(threshold=0, hetero="B"),
        estimators.LDAClassifier(preprocess=["standardize"]),
        estimators.LDAClassifier(prediction="predictive"),
    ]
    yield Check("has coef_", [1, 0, 0, 0], [hasattr(rule.fit(t.x, t.y), "coef_") for rule in rules])
    for name, action in (
        ("columns in another order", lambda: fitted.predict(x[list("qprs")])),
        ("an infinite value", lambda: fitted.predict(x.assign(p=np.inf))),
        ("labels that are measurements", lambda: estimators.LDAClassifier().fit(t.x, t.x[:, 0])),
    ):
        try:
            outcome = repr(action())
        except ValueError:
            outcome = "refused"
        yield Check(name, "refused", outcome)
