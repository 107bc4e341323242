"""Other estimates of a covariance or a density: shrunk, robust, predictive and debiased."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...oracles.r import R
from ...problems import IRIS, UNBALANCED, UNEQUAL_PRIORS, WIDE, Data, Problem, normal

case = Catalogue()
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
