"""LDA and QDA against MASS; and shrunk, robust, predictive and debiased estimates."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.sklearn import LDAClassifier

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...oracles.gaussian import class_means
from ...oracles.naive import signed_like
from ...oracles.r import R
from ...problems import (
    COLLINEAR,
    CRABS,
    FGL,
    IRIS,
    TWO_CLASSES,
    UNBALANCED,
    UNEQUAL_PRIORS,
    WIDE,
    Data,
    Problem,
    normal,
)

case = Catalogue()
# R code for S, the pooled covariance, and M, the class means.
POOLED = """M <- rowsum(x, y) / c(table(y))
S <- crossprod(x - M[y, ]) / (length(y) - nlevels(y))
"""


@case("LDA-1", Evidence.R, "MASS::lda", DIRECT, UNEQUAL_PRIORS, COLLINEAR, WIDE, FGL)
def linear(t: Trial) -> Checks:
    """LDA's posteriors, axes and scores."""
    r = t.r(
        """fit <- MASS::lda(x, y, prior = prior)
list(means = fit$means, scaling = fit$scaling, trace = fit$svd^2 / sum(fit$svd^2),
     posterior = predict(fit, new)$posterior, scores = predict(fit, new)$x,
     centroids = predict(fit, fit$means)$x, reduced = predict(fit, new, dimen = 1)$posterior,
     loo = t(sapply(seq_along(y), function(i)
       predict(MASS::lda(x[-i, ], y[-i], prior = prior), x[i, ])$posterior)),
     mle = predict(MASS::lda(x, y, prior = prior, method = "mle"), new)$posterior)"""
    )
    fitted = t.fit("lda", shrinkage=0)
    yield Check("means", r["means"], fitted.means)
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
    scalings = [signed_like(axes, r["scaling"]) for axes in (fitted.scalings, fitted.params)]
    yield Check("scalings, up to sign", [r["scaling"]] * 2, scalings)
    yield Check("scores", r["scores"], signed_like(fitted.transform(t.new), r["scores"]))
    own = (t.x - t.prior @ r["means"]) @ r["scaling"]
    found = LDAClassifier(shrinkage=0, priors=list(t.prior)).fit_transform(t.x, t.y)
    yield Check("training scores, through scikit-learn", own, signed_like(found, own))
    yield Check("centroids", r["centroids"], signed_like(fitted.centroids, r["centroids"]))
    yield Check("the first class is below zero", True, (fitted.centroids.iloc[0] < 0).all())
    yield Check("proportion of trace", np.ravel(r["trace"]), fitted.proportion_of_trace)
    yield Check("leave-one-out posteriors", r["loo"], fitted.loo().posterior)
    yield Check("rows kept", False, any(c.residuals for c in fitted.rule.gaussians.covariances))
    reduced = t.fit("lda", shrinkage=0, n_components=1)
    yield Check("posteriors on one axis", r["reduced"], reduced.predict_proba(t.new))
    mle = t.fit("lda", shrinkage=0, estimator="mle")
    yield Check("posteriors by maximum likelihood", r["mle"], mle.predict_proba(t.new))


@case("QDA-1", Evidence.R, "MASS::qda, stats::mahalanobis", DIRECT, UNEQUAL_PRIORS, CRABS)
def quadratic(t: Trial) -> Checks:
    """QDA's posteriors, distances and determinants."""
    r = t.r(
        """fit <- MASS::qda(x, y, prior = prior)
list(means = fit$means, ldet = fit$ldet, posterior = predict(fit, new)$posterior,
     distances = sapply(split.data.frame(x, y), function(v) mahalanobis(new, colMeans(v), cov(v))),
     loo = MASS::qda(x, y, prior = prior, CV = TRUE)$posterior,
     mle = predict(MASS::qda(x, y, prior = prior, method = "mle"), new)$posterior)"""
    )
    fitted = t.fit("qda")
    yield Check("means", r["means"].T, fitted.params)
    yield Check("log determinants", r["ldet"], fitted.log_determinants)
    yield Check("distances", r["distances"], fitted.distances(t.new))
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
    yield Check("leave-one-out posteriors", r["loo"], t.fit("qda", shrinkage=0).loo().posterior)
    mle = t.fit("qda", estimator="mle")
    yield Check("posteriors by maximum likelihood", r["mle"], mle.predict_proba(t.new))


@case("LDA-1", Evidence.R_FORMULA, "MASS::lda, cor and solve", DIRECT, UNEQUAL_PRIORS)
def coefficients(t: Trial) -> Checks:
    """Standardised coefficients, the structure matrix and Fisher's classification functions."""
    r = t.r(
        POOLED
        + """A <- MASS::lda(x, y, prior = prior)$scaling
W <- solve(S, t(M))
list(standardized_coefficients = A * sqrt(diag(S)), structure = cor(x - M[y, ], (x - M[y, ]) %*% A),
     functions = rbind(log(prior) - colSums(W * t(M)) / 2, W))"""
    )
    fitted = t.fit("lda")
    for name in ("standardized_coefficients", "structure"):
        yield Check(name.replace("_", " "), r[name], signed_like(getattr(fitted, name), r[name]))
    yield Check("classification functions", r["functions"], fitted.classification_functions)
    # Means on a line have one axis. The first class is at the centre, so the second sets its sign.
    for side in (1, -1):
        x = t.x - class_means(t.codes, t.x)[t.codes] + side * np.c_[[0, 300, 600, -900]][t.codes]
        lined: Any = hs.fit(t.y, x, "lda", priors="equal")
        places = lined.centroids / abs(lined.centroids.iloc[1])
        yield Check("centroids of means on a line", np.c_[[0, -1, -2, 3]], places)


@case("LDA-1 DST-1", Evidence.R_FORMULA, "solve", DIRECT, TWO_CLASSES)
def two_class_function(t: Trial) -> Checks:
    """The two-class function and its cut-off."""
    r = t.r(POOLED + "a <- solve(S, M[1, ] - M[2, ])\nlist(a = a, cutoff = sum(a * colMeans(M)))")
    for method in ("lda", "distance"):
        fitted = t.fit(method)
        yield Check(f"{method}: coefficients", r["a"], fitted.discriminant_function)
        yield Check(f"{method}: cut-off", r["cutoff"], fitted.cutoff)
    classes = (t.x[t.y == label] for label in t.classes)
    first, second = ((v.mean(axis=0) ** 2 - v.var(axis=0, ddof=1) / len(v)).sum() for v in classes)
    fitted = t.fit("distance", covariance="identity", correct_bias=True)
    yield Check("Euclidean cut-off, less its bias", (first - second) / 2, fitted.cutoff)


CONVERGED = Tolerance(
    "relative", 1e-8, "Both iterations stop when the weights change by less than 1e-12."
)
_SAME_SUBSET = Tolerance(
    "relative", 1e-9, "With so few rows both searches find the best subset. The rest is direct."
)


@case("COV-1", Evidence.R, "klaR::rda", DIRECT, WIDE)
def friedman(t: Trial) -> Checks:
    """Friedman's regularised discriminant analysis."""
    for gamma, pooling in ((0.1, 0), (0.3, 0.6), (0.8, 1)):
        r = t.r(
            """fit <- klaR::rda(x, y, prior = prior, gamma = gamma, lambda = lambda,
                 crossval = FALSE, estimate.error = FALSE)
predict(fit, new)["posterior"]""",
            **{"gamma": gamma, "lambda": pooling},
        )
        fitted = t.fit("qda", shrinkage=gamma, target="identity", pooling=pooling)
        name = f"posteriors at γ = {gamma}, λ = {pooling}"
        yield Check(name, r["posterior"], fitted.predict_proba(t.new))


@case("COV-1", Evidence.R, "MASS::cov.trob, run to convergence", CONVERGED, UNBALANCED)
def student_by_class(t: Trial) -> Checks:
    """The multivariate t estimate of each class."""
    r = t.r(
        """fits <- lapply(split.data.frame(x, y), MASS::cov.trob, nu = 4, tol = 1e-13, maxit = 1e4)
list(centres = t(sapply(fits, function(f) f$center)),
     distances = sapply(fits, function(f) mahalanobis(new, f$center, f$cov)))"""
    )
    fitted = t.fit("qda", estimator="t", nu=4)
    yield Check("centres", r["centres"], fitted.means)
    yield Check("distances", r["distances"], fitted.distances(t.new))
    # Shrinkage moves toward the diagonal of the weighted scatter about those centres.
    expected = []
    for k, centre in enumerate(r["centres"]):
        gaps, scatter = t.x[t.codes == k] - centre, np.eye(4)
        for _ in range(500):
            weights = (4 + 4) / (4 + (gaps @ np.linalg.inv(scatter) * gaps).sum(axis=1))
            scatter = gaps.T * weights @ gaps / len(gaps)
        expected.append((t.new - centre) ** 2 @ (1 / scatter.diagonal()))
    diagonal = t.fit("qda", estimator="t", nu=4, shrinkage=1)
    yield Check("wholly shrunk", np.transpose(expected), diagonal.distances(t.new))


def _contaminated(first: int, oracle: R) -> Data:
    data = normal("", (first, 17), 2, seed=8).build(oracle)
    return replace(data, x=data.x + 12 * (np.arange(len(data.y)) % 8 == 0)[:, None])


_OUTLIERS = Problem(
    "outliers",
    "Normal classes of 15 and 17 rows in 2 features, with every eighth row moved by 12.",
    partial(_contaminated, 15),
)
_ODD_OUTLIERS = Problem(
    "outliers among 31", "The same with 14 rows in the first class.", partial(_contaminated, 14)
)
_COVMCD = "robustbase::covMcd, over all starts"
_MCD = """mcd <- function(v, ...) robustbase::covMcd(v, use.correction = FALSE, ...)
"""


@case("COV-1", Evidence.R, _COVMCD, _SAME_SUBSET, _OUTLIERS)
def minimum_determinant(t: Trial) -> Checks:
    """The reweighted minimum covariance determinant of each class."""
    r = t.r(
        _MCD
        + """fits <- lapply(split.data.frame(x, y), mcd, nsamp = "exact")
list(centres = t(sapply(fits, function(f) f$center)),
     distances = sapply(fits, function(f) mahalanobis(new, f$center, f$cov)))"""
    )
    for units in ([1, 1], [1e-7, 1e7]):
        fitted: Any = hs.fit(t.y, t.x * units, "qda", estimator="mcd")
        yield Check(f"centres, in units of {units}", r["centres"], fitted.means / units)
        yield Check("distances", r["distances"], fitted.distances(t.new * units))


@case("COV-1", Evidence.R_FORMULA, _COVMCD, _SAME_SUBSET, _ODD_OUTLIERS)
def pooled_subset(t: Trial) -> Checks:
    """Distances under the pooled minimum covariance determinant, about the class medians."""
    r = t.r(
        _MCD
        + """kept <- mcd(x - apply(x, 2, tapply, y, median)[y, ], nsamp = "exact")$raw.weights == 1
M <- rowsum(x[kept, ], y[kept]) / c(table(y[kept]))
S <- crossprod((x - M[y, ])[kept, ]) / (sum(kept) - 2) * 0.975 / pchisq(qchisq(0.975, 2), 4)
list(distances = apply(M, 1, function(m) mahalanobis(new, m, S)))"""
    )
    yield Check("distances", r["distances"], t.fit("distance", estimator="mcd").distances(t.new))


@case("COV-1", Evidence.PRECISE, "the formulas, in mpmath", DIRECT, UNEQUAL_PRIORS)
def predictions(t: Trial) -> Checks:
    """Predictive and debiased posteriors, which do not depend on the divisor."""
    for method in ("lda", "qda"):
        for form in ("predictive", "debiased"):
            data = t.codes, t.x, t.new, t.prior
            expected = precise.gaussian_posteriors(*data, method == "lda", form)
            for divisor in ("moment", "mle"):
                actual = t.fit(method, prediction=form, estimator=divisor).predict_proba(t.new)
                yield Check(f"{method}, {form}, {divisor}", expected, actual)


@case("COV-1", Evidence.R, 'MASS::qda(method = "mle"), predictive', DIRECT, IRIS)
def predictive_in_equal_classes(t: Trial) -> Checks:
    """Predictive QDA with classes of one size, where MASS's form is Geisser's."""
    r = t.r('predict(MASS::qda(x, y, method = "mle"), new, method = "predictive")["posterior"]')
    actual = t.fit("qda", prediction="predictive").predict_proba(t.new)
    yield Check("posteriors", r["posterior"], actual)
