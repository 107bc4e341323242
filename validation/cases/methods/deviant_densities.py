"""Where MASS's debiased, predictive and t rules differ from the theory that they are named for."""

from dataclasses import replace

import numpy as np

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Cause, Checks, Evidence, Trial
from ...oracles import precise
from ...oracles.r import R
from ...problems import IRIS, Data, Problem, frozen_random, normal
from .gaussians import CONVERGED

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


def _against_theory(t: Trial, method: str, form: str, name: str) -> Check:
    r = t.r(f'predict(MASS::{method}(x, y, prior = prior), new, method = "{form}")["posterior"]')
    expected = precise.gaussian_posteriors(t.codes, t.x, t.new, t.prior, method == "lda", form)
    actual = t.fit(method, prediction=form).predict_proba(t.new)
    return Check(f"{method}: {name}", expected, actual, r["posterior"])


_FOLLOWS_THEORY = (
    'Accepted: hdlssstat follows the theory. No option reproduces MASS here; prediction="plug-in" '
    "agrees with it."
)


@case.deviation(
    Evidence.PRECISE,
    "COV-1",
    "the Wishart moments, in mpmath",
    _UNEQUAL,
    'With method = "debiased", predict.lda lowers a class\'s score by d/n_k, for d axes, where '
    "theory raises it by p/(2 n_k). predict.qda sums its digamma term over classes, not over "
    "features, and scales distances by 1 − (p − 1)/(n − 1), not by (n − p − 2)/(n − 1).",
    Cause.FAULT_IN_R,
    "Posteriors change, most for small classes. Of the 6 undiagnosed patients of MASS's "
    "Cushings data, QDA's call changes for 2 and LDA's for none.",
    _FOLLOWS_THEORY,
)
def debiased(t: Trial) -> Checks:
    """MASS's debiased rules.

    QDA's two differences are shown apart. At the common mean of concentric classes no distance
    takes part, and in classes of one size the digamma terms cancel.
    """
    yield _against_theory(t, "lda", "debiased", "class sizes")
    yield _against_theory(t.on(_CONCENTRIC), "qda", "debiased", "digamma term")
    yield _against_theory(t.on(_EQUAL), "qda", "debiased", "distance")


@case.deviation(
    Evidence.SIMULATION,
    "COV-1",
    "the true log odds, 0.5",
    _REPEATED,
    "A debiased rule should give the true log odds on average. This checks the formulas of "
    "the deviation above without assuming them.",
    Cause.FAULT_IN_R,
    "MASS's debiased log odds are off on average, and those of hdlssstat are not.",
    _FOLLOWS_THEORY,
    tolerance=_MONTE_CARLO,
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


@case.deviation(
    Evidence.PRECISE,
    "COV-1",
    "Geisser's t, in mpmath",
    _UNEQUAL,
    'With method = "predictive", predict.lda works on the discriminant axes only, and rescales '
    "the row but not the class means. predict.qda omits the gamma terms, which differ between "
    "classes of different sizes, and treats the covariance as the maximum-likelihood one.",
    Cause.FAULT_IN_R,
    "Posteriors change. Of the 6 undiagnosed patients of MASS's Cushings data, QDA's call "
    "changes for 1 and LDA's for none.",
    _FOLLOWS_THEORY,
)
def predictive(t: Trial) -> Checks:
    """MASS's predictive rules."""
    return [_against_theory(t, method, "predictive", "posterior") for method in ("lda", "qda")]


@case.deviation(
    Evidence.R_FORMULA,
    "COV-1",
    "the likelihood equations, iterated to convergence in R",
    IRIS,
    'lda and qda with method = "t" stop when the weights change by less than 0.01, short of '
    "the maximum-likelihood estimate.",
    Cause.LIMIT_OF_R,
    "Posteriors change by less than 0.01 on the irises.",
    "Accepted. No option reproduces R here.",
    tolerance=CONVERGED,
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
