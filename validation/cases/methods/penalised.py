"""Penalised logistic regression, against glmnet; and scikit-learn's classifiers, against theirs."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import hdlssstat as hs
from hdlssstat.sklearn import LogisticClassifier

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import seeded
from ...oracles.limits import lowered
from ...problems import normal
from ..common import reloaded

case = Catalogue()
_CONVERGED = Tolerance(
    "absolute", 1e-4, "Both sides stop iterating when their steps are small, by different rules."
)
# glmnet 5 moved the convergence settings into `control`.
_GLMNET = """two <- nlevels(y) == 2
tight <- list(thresh = 1e-16, maxit = 1e7)
if ("control" %in% names(formals(glmnet::glmnet))) tight <- list(control = tight)
at <- function(lambda, rows = seq_along(y)) suppressWarnings(do.call(glmnet::glmnet, c(tight, list(
  x[rows, ], y[rows], if (two) "binomial" else "multinomial", alpha = alpha,
  lambda = lambda, penalty.factor = as.numeric(seq_len(ncol(x)) > free)))))
risks <- function(fit, rows, s) {
  p <- predict(fit, rows, s, type = "response")
  if (two) cbind(1 - p, p) else matrix(p, nrow(rows))
}
"""
_ONE_PENALTY = """fit <- at(lambda * 1.25^(20:0))
beta <- coef(fit, lambda)
beta <- if (two) as.matrix(beta) else sapply(beta[-1], as.numeric) - as.numeric(beta[[1]])
list(posterior = risks(fit, new, lambda), beta = beta)"""
_TUNED = """lambda <- glmnet::glmnet(x, y, "binomial")$lambda[1] * 10^seq(0, -2, length.out = 20)
losses <- matrix(0, length(y), length(lambda))
for (k in seq_len(ncol(kept))) {
  fit <- at(lambda, which(kept[, k] == 1))
  for (i in which(tested[, k] == 1)) losses[i, ] <- sapply(lambda, function(s)
    -log(risks(fit, x[i, , drop = FALSE], s)[as.integer(y[i])]))
}
list(loss = colMeans(losses), lambda = lambda)"""
_TWO = normal("two wide classes", (14, 22), 60, seed=71, shift=0.4)
_THREE = normal("three wide classes", (12, 15, 18), 60, seed=72, shift=0.4)
_TALL = normal("three tall classes", (30, 40, 50), 5, seed=73, shift=0.4)
_CANNOT_STOP = ({"l1_ratio": 0, "calibrate": False}, {"penalty": 0.001})
_EVEN = normal("even classes", (20, 20), 60, seed=74, shift=0.4)


@case("LOG-1", Evidence.R, "glmnet::glmnet", _CONVERGED, _TWO, _THREE, _TALL)
def given_penalties(t: Trial) -> Checks:
    """The lasso, an elastic net and the ridge, each at two penalties."""
    for alpha in (1, 0.4, 0):
        for penalty in (0.1, 0.02):
            r = t.r(_GLMNET + _ONE_PENALTY, alpha=alpha, free=0, **{"lambda": penalty})
            fitted, name = t.fit("logistic", penalty=penalty, l1_ratio=alpha), f"{alpha}, {penalty}"
            found = fitted.params.reindex(["Intercept", *range(t.x.shape[1])], fill_value=0)
            beta = np.reshape(r["beta"], found.shape)
            yield Check(f"{name}: posteriors", r["posterior"], fitted.predict_proba(t.new))
            yield Check(f"{name}: coefficients", beta, found)
            used = 1 + fitted.required_features.to_numpy()
            yield Check(f"{name}: odds ratios", np.exp(beta[used]), fitted.odds_ratios)
    estimator = LogisticClassifier(penalty=fitted.penalty, l1_ratio=0).fit(t.x, t.y)
    yield Check("from scikit-learn", r["posterior"], estimator.predict_proba(t.new))
    is_right = t.classes[r["posterior"].argmax(axis=1)] == t.new_y
    yield Check("its accuracy there", is_right.mean(), estimator.score(t.new, t.new_y))


@case("LOG-1", Evidence.R, "glmnet::glmnet with penalty.factor", _CONVERGED, _TWO, _THREE)
def unpenalised_columns(t: Trial) -> Checks:
    """Covariates, and the features that a panel must hold, are not penalised."""
    r = t.r(_GLMNET + _ONE_PENALTY, alpha=0.7, free=2, **{"lambda": 0.05})
    fitted = hs.fit(t.y, t.x[:, 2:], "logistic", penalty=0.05, l1_ratio=0.7, covariates=t.x[:, :2])
    found = fitted.predict_proba(t.new[:, 2:], covariates=t.new[:, :2])
    yield Check("with covariates", r["posterior"], found)
    panel = t.fit("logistic", max_features=6, include=[0, 1], calibrate=False)
    plain = t.fit("logistic", max_features=3)
    lasso = t.fit("logistic", penalty=plain.penalty)
    yield Check("a panel is the lasso's own", lasso.required_features, plain.required_features)
    # A feature enters just below the first penalty, and one too many just below the last.
    full = t.fit("logistic", max_features=5, include=[0, 1])
    for own, x, held in ((plain, t.x, None), (full, t.x[:, 2:], t.x[:, :2])):
        ends = np.outer(own.path["penalty"].iloc[[0, -1]], [1, 0.99]).ravel()
        fits = (hs.fit(t.y, x, "logistic", penalty=each, covariates=held) for each in ends)
        sizes = np.minimum([len(each.required_features) for each in fits], [9, 1, 9, 4])
        yield Check("free features at the ends of a panel's path", [0, 1, 3, 4], sizes)
    # A ridge, or a given penalty, cannot stop at a size, so a step picks the features first.
    ridge, given = (t.fit("logistic", max_features=3, **own) for own in _CANNOT_STOP)
    yield Check("other panels", [3, 0.001], [len(ridge.required_features), given.penalty])
    yield Check("included features count toward the size", 5, full.panel_path.index.max())
    yield Check(
        "at most six", True, max(len(panel.required_features), *panel.panel_path.index) <= 6
    )
    # R is asked last, as a changed penalty has no recorded answer.
    # It is rounded, so that the question does not depend on the platform.
    r = t.r(_GLMNET + _ONE_PENALTY, alpha=1, free=2, **{"lambda": round(panel.penalty, 7)})
    yield Check("a panel", r["posterior"], panel.predict_proba(t.new))
    used = np.flatnonzero(np.abs(r["beta"]).reshape(t.x.shape[1] + 1, -1)[1:].sum(axis=1) > 1e-9)
    yield Check("its features", used, panel.required_features)


_ROUGH = Tolerance("absolute", 0.005, "Fits that only choose a penalty stop at a step of 0.001.")


@case("LOG-1", Evidence.R, "glmnet::glmnet in each fold", _ROUGH, _EVEN)
def tuned(t: Trial) -> Checks:
    """The path starts where glmnet's does, and the penalty has the least held-out log loss."""
    fitted, folds = t.fit("logistic"), seeded.levelled(t.codes, 10)
    path, rows = fitted.path, t.place
    tested, kept = (np.array([np.isin(rows, fold[k]) for fold in folds]).T for k in (0, 1))
    r = t.r(_GLMNET + _TUNED, alpha=1, free=0, tested=tested, kept=kept)
    yield Check("penalties", np.log(r["lambda"]), np.log(path["penalty"]))
    yield Check("log losses", r["loss"], path["cv_log_loss"])
    # A ridge starts as a ratio of 0.001 would, and a tall path runs further.
    for ratio, width, last in ((0.5, 60, 0.01), (0, 60, 0.01), (1, 3, 1e-4)):
        x, first = t.x[:, :width], np.abs(np.corrcoef(t.codes, t.x.T)[0, 1 : width + 1]).max() / 2
        other: Any = hs.fit(t.y, x, "logistic", l1_ratio=ratio, calibrate=False)
        expected = np.geomspace(first / max(ratio, 0.001), first * last, 20)
        yield Check(f"at {ratio}, of {width}", np.log(expected), np.log(other.path["penalty"]))
    yield Check("the choice", np.log(r["lambda"][np.argmin(r["loss"])]), np.log(fitted.penalty))
    # With a covariate, and beside a constant feature, against fits at the chosen penalty.
    x, ages = np.c_[t.x[:, 1:4], 0 * t.codes], t.x[:, :1] + t.codes[:, None]
    other, losses = hs.fit(t.y, x, "logistic", covariates=ages), []
    for test, own in folds:
        refit = hs.fit(t.y[own], x[own], "logistic", penalty=other.penalty, covariates=ages[own])
        risks = refit.predict_proba(x[test], covariates=ages[test]).to_numpy()
        losses += list(-np.log(np.choose(t.codes[test], risks.T)))
    yield Check("least loss, with a covariate", np.mean(losses), other.path["cv_log_loss"].min())


@case("LOG-1", Evidence.WORKED, "the formula, by hand", DIRECT, _TWO, _THREE)
def written_out(t: Trial) -> Checks:
    """The coefficients and the formula of a calibrated fit give its posteriors.

    Give the penalty for two classes, and tune it for three.
    """
    fitted = t.fit("logistic", calibrate=True, **{"penalty": 0.05} if len(t.classes) == 2 else {})
    formula, params, new = fitted.formula, fitted.params, t.new[:, fitted.required_features]
    z = (new - formula.scales["a"].to_numpy()) / formula.scales["b"].to_numpy()
    scores = z @ formula.weights.to_numpy() + formula.intercepts.to_numpy()
    yield Check("formula", special.softmax(scores, axis=1), fitted.predict_proba(t.new))
    odds = np.c_[np.zeros(len(new)), np.c_[np.ones(len(new)), new] @ params.to_numpy()]
    sizes = formula.weights.reindex(columns=t.classes, fill_value=0).var(axis=1)
    with lowered(SPLITS=1):
        listed = fitted.selected_features.index
    yield Check("features, heaviest first", sizes.sort_values(ascending=False).index, listed)
    yield Check("coefficients", special.softmax(odds, axis=1), fitted.predict_proba(t.new))


@case("LOG-2", Evidence.LIBRARY, "the classifier by itself", DIRECT, _TWO, _THREE)
def from_scikit_learn(t: Trial) -> Checks:
    """A scikit-learn classifier gives its own posteriors: fitted, held out, and once saved."""
    linear = LogisticRegression(fit_intercept=len(t.classes) > 2)
    for classifier in (linear, RandomForestClassifier(5, random_state=1)):
        fitted, name = hs.fit(t.y, t.x, classifier), type(classifier).__name__
        expected = classifier.fit(t.x, t.y).predict_proba(t.new)
        yield Check(f"{name}: posteriors", 1 + expected, 1 + fitted.predict_proba(t.new))
        yield Check(f"{name}: its copy", expected, fitted.estimator.predict_proba(t.new))
        odds = expected / t.counts
        restated = hs.fit(t.y, t.x, classifier, priors="equal").predict_proba(t.new)
        yield Check(f"{name}: under equal priors", 1 + odds / odds.sum(1)[:, None], 1 + restated)
        held = cross_val_predict(classifier, t.x, t.y, cv=LeaveOneOut(), method="predict_proba")
        yield Check(f"{name}: leave-one-out", 1 + held, 1 + fitted.loo().posterior)
        loaded = reloaded(fitted)
        yield Check(f"{name}: loaded", 1 + expected, 1 + loaded.predict_proba(t.new))
    yield Check("importances", classifier.feature_importances_, loaded.feature_importance)
    yield Check("parameters", True, loaded.params.loc["n_estimators", "value"] == "5")
    piped: Any = hs.fit(t.y, t.x, pipe := make_pipeline(StandardScaler(), None, RidgeClassifier()))
    yield Check("a pipeline's name", "RidgeClassifier", piped.method.name)
    yield Check("its parameters", sorted(pipe.get_params(deep=False)), sorted(piped.params.index))


@case("LOG-2", Evidence.LIBRARY, "the classifier by itself", DIRECT, _TWO, _THREE)
def stored_as_arrays(t: Trial) -> Checks:
    """A tree at its thresholds and the features that it needs; and a linear rule's margins."""
    x, new = (2 * t.x).round(), (4 * t.new).round() / 2
    tree = DecisionTreeClassifier(min_samples_leaf=3, random_state=0)
    fitted, nodes = hs.fit(t.y, x, tree), tree.fit(x, t.y).tree_.feature
    yield Check("posteriors", 1 + tree.predict_proba(new), 1 + fitted.predict_proba(new))
    yield Check("features required", np.unique(nodes[nodes >= 0]), fitted.required_features)
    looped = fitted.rule.inner.children.copy()
    looped[0] = 0
    with np.testing.assert_raises(ValueError):  # a damaged file must not loop for ever
        replace(fitted.rule.inner, features=np.minimum(nodes, 0), children=looped)
    ridge, fitted = RidgeClassifier().fit(x, t.y), hs.fit(t.y, x, RidgeClassifier())
    sizes = np.vstack([ridge.coef_, np.zeros((3 - len(t.classes), x.shape[1]))]).var(0) * x.var(0)
    yield Check("importances", sizes / sizes.sum(), fitted.feature_importance)
    yield Check("risks are graded", len(new), fitted.predict_proba(new)["A"].nunique())
