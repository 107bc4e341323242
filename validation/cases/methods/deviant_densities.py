"""Where MASS's debiased, predictive and t rules differ from the theory that they are named for."""

from dataclasses import replace
from functools import partial

import numpy as np

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Cause, Checks, Deviation, Evidence, Trial
from ...oracles import precise
from ...oracles.r import R
from ...problems import IRIS, Data, Problem, frozen_random, normal
from .estimators import CONVERGED

case = Catalogue("DV")
_UNEQUAL = normal("8 and 50 rows", (8, 50), 4, seed=11, shift=0.5, prior=(0.5, 0.5))
_EQUAL = normal("10 and 10 rows", (10, 10), 4, seed=12, shift=0.5)
_SETS, _SIZES, _FEATURES = 600, (12, 40), 4
_MONTE_CARLO = Tolerance(
    "absolute", 0.1, f"About five standard errors of a mean log odds over {_SETS} training sets."
)


def _concentric(oracle: R) -> Data:
    data = _UNEQUAL.build(oracle)
    halves = [data.x[data.y == "A"][:4], data.x[data.y == "B"][:25]]
    x = np.vstack([np.vstack([rows, -rows]) for rows in halves])
    return replace(data, y=np.sort(data.y), x=x, new=np.zeros((1, x.shape[1])))


def _training_sets(_: R) -> Data:
    y = np.repeat(["A", "B"], _SIZES)
    noise = frozen_random(13).standard_normal((len(y), _SETS * _FEATURES))
    x = np.round(noise + 0.5 * (y == "B")[:, None], 3)
    return Data(y, x, y[:1], np.zeros((1, x.shape[1])), (0.5, 0.5))


_CONCENTRIC = Problem(
    "concentric",
    "Classes of 8 and 50 rows in 4 features, both with mean 0; equal priors; predict 0.",
    _concentric,
)
_REPEATED = Problem(
    "repeated samples",
    f"{_SETS} training sets of 12 rows from N(0, I) and 40 from N(0.5, I), in 4 features; equal "
    "priors; predict 0.",
    _training_sets,
)


def _against_theory(t: Trial, method: str, form: str) -> Checks:
    r = t.r(f'predict(MASS::{method}(x, y, prior = prior), new, method = "{form}")["posterior"]')
    expected = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, method == "lda", form)
    actual = t.fit(method, prediction=form).predict_proba(t.new)
    yield Check("posterior", expected, actual, r["posterior"])


_debiased = partial(case.deviation, Evidence.PRECISE, "COV-6", "the Wishart moments, in mpmath")
_predictive = partial(case.deviation, Evidence.PRECISE, "COV-5", "Geisser's t, in mpmath")


@_debiased(
    _CONCENTRIC,
    Deviation(
        'predict.qda(method = "debiased") sums its digamma term over classes, where the expected '
        "log determinant sums it over features. At the common mean no distance takes part.",
        Cause.FAULT_IN_R,
        "Posteriors of debiased QDA change, and calls can. With the other difference in that "
        "rule, it changes the call for 2 of the 6 undiagnosed patients of MASS's Cushings data.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def digamma_term(t: Trial) -> Checks:
    """The log determinant in MASS's debiased QDA."""
    return _against_theory(t, "qda", "debiased")


@_debiased(
    _EQUAL,
    Deviation(
        'predict.qda(method = "debiased") scales distances by 1 − (p − 1)/(n − 1), where theory '
        "gives (n − p − 2)/(n − 1). In classes of one size the other terms cancel.",
        Cause.FAULT_IN_R,
        "Posteriors of debiased QDA change, and calls can. With the other difference in that "
        "rule, it changes the call for 2 of the 6 undiagnosed patients of MASS's Cushings data.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def distance_factor(t: Trial) -> Checks:
    """The distance in MASS's debiased QDA."""
    return _against_theory(t, "qda", "debiased")


@_debiased(
    _UNEQUAL,
    Deviation(
        'predict.lda(method = "debiased") lowers a class\'s score by d/n_k, for d axes, where '
        "theory raises it by p/(2 n_k).",
        Cause.FAULT_IN_R,
        "Posteriors of debiased LDA change, most for small classes. No call changes for the 6 "
        "undiagnosed patients of MASS's Cushings data.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def class_size_term(t: Trial) -> Checks:
    """The class sizes in MASS's debiased LDA."""
    return _against_theory(t, "lda", "debiased")


@case(
    "COV-6",
    Evidence.SIMULATION,
    "the true log odds, 0.5",
    _MONTE_CARLO,
    _REPEATED,
    deviation=Deviation(
        "A debiased rule should give the true log odds on average. This checks the formulas of "
        "the three deviations above without assuming them.",
        Cause.FAULT_IN_R,
        "MASS's debiased log odds are off on average, and those of hdlssstat are not.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def bias(t: Trial) -> Checks:
    """The bias that MASS's debiased rules leave."""
    for method in ("lda", "qda"):
        r = t.r(
            f"""first <- sapply(split(seq_len(ncol(x)), gl(ncol(x) / p, p)), function(j) predict(
  MASS::{method}(x[, j], y, prior = prior), new[, j], method = "debiased")$posterior[1])
list(mean = mean(qlogis(first)))""",
            p=_FEATURES,
        )
        odds = []
        for x in np.hsplit(t.x, _SETS):
            fitted = hs.fit(t.y, x, method, prediction="debiased", priors="equal")
            first, second = fitted.predict_proba(t.new[:, :_FEATURES]).to_numpy()[0]
            odds.append(np.log(first / second))
        yield Check(f"{method}: mean log odds", _FEATURES * 0.5**2 / 2, np.mean(odds), r["mean"])


@_predictive(
    _UNEQUAL,
    Deviation(
        'predict.lda(method = "predictive") works on the discriminant axes only, and rescales '
        "the row but not the class means.",
        Cause.FAULT_IN_R,
        "Posteriors of predictive LDA change. No call changes for the 6 undiagnosed patients of "
        "MASS's Cushings data.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def predictive_lda(t: Trial) -> Checks:
    """MASS's predictive LDA."""
    return _against_theory(t, "lda", "predictive")


@_predictive(
    _UNEQUAL,
    Deviation(
        'predict.qda(method = "predictive") omits the gamma terms, which differ between classes '
        "of different sizes, and treats the covariance as the maximum-likelihood one.",
        Cause.FAULT_IN_R,
        "Posteriors of predictive QDA change, and so does the call for 1 of the 6 undiagnosed "
        "patients of MASS's Cushings data.",
        "Accepted: hdlssstat follows the theory. No option reproduces MASS here; "
        'prediction="plug-in" agrees with it.',
    ),
)
def predictive_qda(t: Trial) -> Checks:
    """MASS's predictive QDA."""
    return _against_theory(t, "qda", "predictive")


@case(
    "COV-3",
    Evidence.R_FORMULA,
    "the likelihood equations, iterated to convergence in R",
    CONVERGED,
    IRIS,
    deviation=Deviation(
        'lda and qda with method = "t" stop when the weights change by less than 0.01, short of '
        "the maximum-likelihood estimate.",
        Cause.LIMIT_OF_R,
        "Posteriors change by less than 0.01 in the cases of this report.",
        "Accepted. No option reproduces R here.",
    ),
)
def early_stop(t: Trial) -> Checks:
    """Convergence of MASS's t estimator."""
    r = t.r(
        """normal <- function(m, V) exp(-mahalanobis(new, m, V) / 2) / sqrt(det(V))
w <- rep(1, length(y))
for (step in 1:2000) {
  M <- rowsum(w * x, y) / c(rowsum(w, y)); V <- crossprod(sqrt(w) * (x - M[y, ])) / length(y)
  w <- (5 + ncol(x)) / (5 + mahalanobis(x - M[y, ], FALSE, V))
}
fits <- lapply(split.data.frame(x, y), MASS::cov.trob, tol = 1e-13, maxit = 1e4)
list(lda = prop.table(apply(M, 1, normal, V * 5 / 3), 1),
     qda = prop.table(sapply(fits, function(f) normal(f$center, f$cov)), 1),
     mass_lda = predict(MASS::lda(x, y, method = "t"), new)$posterior,
     mass_qda = predict(MASS::qda(x, y, method = "t"), new)$posterior)"""
    )
    for method in ("lda", "qda"):
        actual = t.fit(method, estimator="t").predict_proba(t.new)
        yield Check(f"{method}: posterior", r[method], actual, r[f"mass_{method}"])
