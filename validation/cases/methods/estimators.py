"""Other estimates of a covariance or a density: shrunk, robust, predictive and debiased."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import gaussian, naive, precise
from ...oracles.r import R
from ...problems import (
    COLLINEAR,
    CRABS,
    FGL,
    IRIS,
    UNBALANCED,
    UNEQUAL_PRIORS,
    WIDE,
    Data,
    Problem,
    normal,
)

case = Catalogue()
CONVERGED = Tolerance(
    "relative", 1e-8, "Both iterations stop when the weights change by less than 1e-12."
)
_EARLY_STOP = Tolerance(
    "absolute", 0.01, "MASS stops iterating when its weights change by less than 0.01."
)
_SAME_SUBSET = Tolerance(
    "relative",
    1e-9,
    "In so small a problem both searches find the best subset, and the rest is direct.",
)
_OTHER_SUBSET = Tolerance(
    "absolute",
    0.1,
    "The searches are random and their subsets differ in size by one, so a few rows are kept by "
    "one and not the other. Centres must agree to 0.1 cm, the unit of measurement.",
)


@case("COV-1", Evidence.R, "klaR::rda", DIRECT, IRIS, CRABS, FGL, UNEQUAL_PRIORS, COLLINEAR, WIDE)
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


@case("COV-1 COV-2", Evidence.NAIVE, "the formulas, with p by p matrices", DIRECT, WIDE)
def shrinkage(t: Trial) -> Checks:
    """Fixed, diagonal and analytic shrinkage toward each target."""
    for method, amount, name in (
        ("lda", 0.3, "diagonal"),
        ("lda", 0.3, "identity"),
        ("lda", 1, "diagonal"),
        ("qda", 0.4, "diagonal"),
        ("qda", 1, "diagonal"),
        ("lda", "auto", "diagonal"),
        ("qda", "auto", "pooled"),
    ):
        given = None if amount == "auto" else float(amount)
        sigmas, intensities = gaussian.shrunken(t.codes, t.x, int(method == "lda"), given, name)
        fitted = t.fit(method, shrinkage=amount, target=name, calibrate=False)
        label = f"{method}, {amount}, {name}"
        expected = naive.gaussian_posteriors(t.codes, t.x, sigmas, t.new, t.prior)
        yield Check(f"{label}: posteriors", expected, fitted.predict_proba(t.new))
        if amount == "auto":
            yield Check(
                f"{label}: intensity", intensities, np.resize(fitted.shrinkage, len(sigmas))
            )


_GROWING = normal("growing", (24, 24), 10, seed=12)


@case("COV-2", Evidence.NAIVE, "the formulas, with p by p matrices", DIRECT, _GROWING)
def ramp(t: Trial) -> Checks:
    """Automatic shrinkage falls to nothing between one and two degrees of freedom a feature."""
    order = np.argsort(t.codes, kind="stable").reshape(2, -1)
    for method, sizes in (("lda", range(4, 14)), ("qda", range(9, 24))):
        expected, actual = [], []
        for size in sizes:
            rows = order[:, :size].ravel()
            expected += gaussian.shrunken(t.codes[rows], t.x[rows], int(method == "lda"))[1]
            fitted: Any = hs.fit(t.y[rows], t.x[rows], method, calibrate=False)
            actual += list(np.resize(fitted.shrinkage, 2))
        yield Check(f"{method}: intensity as rows are added", expected, actual)


@case("COV-3", Evidence.R, "MASS::cov.trob, run to convergence", CONVERGED, IRIS, UNBALANCED)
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


@case("COV-3", Evidence.R, 'MASS::lda(method = "t")', _EARLY_STOP, IRIS, UNBALANCED)
def pooled_student(t: Trial) -> Checks:
    """LDA's posteriors under the multivariate t estimator."""
    r = t.r('predict(MASS::lda(x, y, method = "t"), new)["posterior"]')
    yield Check("posteriors", r["posterior"], t.fit("lda", estimator="t").predict_proba(t.new))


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
_MCD = """mcd <- function(v, ...) robustbase::covMcd(v, use.correction = FALSE, ...)
"""


@case("COV-4", Evidence.R, "robustbase::covMcd, over all starts", _SAME_SUBSET, _OUTLIERS)
def minimum_determinant(t: Trial) -> Checks:
    """The reweighted minimum covariance determinant of each class."""
    r = t.r(
        _MCD
        + """fits <- lapply(split.data.frame(x, y), mcd, nsamp = "exact")
list(centres = t(sapply(fits, function(f) f$center)),
     distances = sapply(fits, function(f) mahalanobis(new, f$center, f$cov)))"""
    )
    fitted = t.fit("qda", estimator="mcd")
    yield Check("centres", r["centres"], fitted.means)
    yield Check("distances", r["distances"], fitted.distances(t.new))


@case("COV-4", Evidence.R_FORMULA, "robustbase::covMcd, about class medians", _OTHER_SUBSET, IRIS)
def pooled_minimum_determinant(t: Trial) -> Checks:
    """Class centres under the pooled minimum covariance determinant."""
    r = t.r(
        _MCD
        + """medians <- apply(x, 2, tapply, y, median)
kept <- mcd(x - medians[y, ])$mcd.wt == 1
list(centres = rowsum(x[kept, ], y[kept]) / c(table(y[kept])))"""
    )
    yield Check("centres", r["centres"], t.fit("lda", estimator="mcd").means)


@case("COV-3 COV-4 GEN-3", Evidence.INVARIANT, "the plain fit", CONVERGED, _OUTLIERS)
def robust_invariance(t: Trial) -> Checks:
    """Robust estimates do not depend on the features' units or origins, or on the rows' order."""
    for method in ("lda", "qda"):
        for estimator in ("t", "mcd"):
            expected = t.fit(method, estimator=estimator).predict_proba(t.new)
            x, new = (
                np.insert(rows * [1e-7, 1e7] + [1e-4, 0], 1, 3, axis=1) for rows in (t.x, t.new)
            )
            fitted = hs.fit(t.y[::-1], x[::-1], method, estimator=estimator)
            yield Check(f"{method}, {estimator}", expected, fitted.predict_proba(new))


@case(
    "COV-4", Evidence.R_FORMULA, "robustbase::covMcd, over all starts", _SAME_SUBSET, _ODD_OUTLIERS
)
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


@case("COV-5 COV-6", Evidence.PRECISE, "the formulas, in mpmath", DIRECT, UNEQUAL_PRIORS)
def predictions(t: Trial) -> Checks:
    """Predictive and debiased posteriors."""
    for method in ("lda", "qda"):
        for form in ("predictive", "debiased"):
            data = t.codes, t.x, t.new, t.prior
            expected = precise.gaussian_posteriors(*data, method == "lda", form)
            actual = t.fit(method, prediction=form).predict_proba(t.new)
            yield Check(f"{method}, {form}", expected, actual)


@case("COV-5", Evidence.R, 'MASS::qda(method = "mle"), predictive', DIRECT, IRIS)
def predictive_in_equal_classes(t: Trial) -> Checks:
    """Predictive QDA with classes of one size, where MASS's form is Geisser's."""
    r = t.r('predict(MASS::qda(x, y, method = "mle"), new, method = "predictive")["posterior"]')
    actual = t.fit("qda", prediction="predictive").predict_proba(t.new)
    yield Check("posteriors", r["posterior"], actual)
