"""The distance discriminant, against stats::mahalanobis."""

from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...oracles.gaussian import class_means
from ...problems import CRABS, FGL_LARGE, IRIS, UNBALANCED, UNEQUAL_PRIORS, WIDE, normal
from .gaussians import POOLED

case = Catalogue()
_UNDER = (
    POOLED
    + """classes <- split.data.frame(x, y)
under <- function(inverse) apply(M, 1, function(m) mahalanobis(new, m, inverse, inverted = TRUE))
"""
)


def _each(t: Trial, expected: dict[str, Any], options: dict[str, dict[str, Any]]) -> Checks:
    for name, own in options.items():
        actual = t.fit("distance", **own).distances(t.new)
        yield Check(f"d², {name.replace('_', ' ')}", expected[name], actual)


@case(
    "DST-1",
    Evidence.R_FORMULA,
    "stats::mahalanobis",
    DIRECT,
    IRIS,
    CRABS,
    FGL_LARGE,
    UNEQUAL_PRIORS,
)
def mahalanobis(t: Trial) -> Checks:
    """Pooled and separate Mahalanobis distances, and the posteriors from them."""
    r = t.r(
        _UNDER
        + """pooled <- under(solve(S))
list(pooled = pooled, posterior = prop.table(t(t(exp(-pooled / 2)) * prior), 1),
     separate = sapply(classes, function(v) mahalanobis(new, colMeans(v), cov(v))))"""
    )
    yield from _each(t, r, {name: {"covariance": name} for name in ("pooled", "separate")})
    weighted = t.fit("distance", priors=list(t.prior), calibrate=False)
    yield Check("posteriors", r["posterior"], weighted.predict_proba(t.new))


@case("DST-1 DST-2", Evidence.R_FORMULA, "stats::mahalanobis, MASS::ginv", DIRECT, UNBALANCED, WIDE)
def variations(t: Trial) -> Checks:
    """Euclidean, shrunk, reduced and weighted distances."""
    weights = 1 + np.arange(t.x.shape[1]) % 3
    r = t.r(
        _UNDER
        + """I <- diag(ncol(x)); e <- eigen(S); V <- e$vectors[, 1:3]
shrunk <- solve(0.7 * S + 0.3 * diag(diag(S)))
bias <- sapply(classes, function(v) sum(diag(cov(v))) / nrow(v))
list(identity = under(I), diagonal = under(I / diag(S)), less_bias = t(t(under(I)) - bias),
     toward_diagonal = under(shrunk), weighted = under(shrunk * sqrt(outer(w, w))),
     toward_identity = under(solve(0.7 * S + 0.3 * mean(diag(S)) * I)),
     three_components = under(V %*% (t(V) / e$values[1:3])), generalised = under(MASS::ginv(S)),
     posterior = prop.table(exp(-under(I / diag(S)) / 2), 1))""",
        w=weights,
    )
    options: dict[str, dict[str, Any]] = {
        "identity": {"covariance": "identity"},
        "diagonal": {"covariance": "diagonal"},
        "less_bias": {"covariance": "identity", "correct_bias": True},
        "toward_diagonal": {"shrinkage": 0.3},
        "toward_identity": {"shrinkage": 0.3, "target": "identity"},
        "weighted": {"shrinkage": 0.3, "weights": weights},
        "three_components": {"components": 3},
        "generalised": {"shrinkage": 0},
    }
    yield from _each(t, r, options)
    actual = t.fit("distance", covariance="diagonal", calibrate=False).predict_proba(t.new)
    yield Check("posteriors under the default, equal priors", r["posterior"], actual)


@case("DST-3", Evidence.R_FORMULA, "stats::dist and the kernel formula", DIRECT, UNBALANCED)
def kernels(t: Trial) -> Checks:
    """Distances to class means in a kernel's feature space."""
    r = t.r(
        """z <- rbind(x, new); old <- seq_along(y)
from <- function(k) sapply(split(old, y), function(i)
  diag(k)[-old] - 2 * rowMeans(k[-old, i]) + mean(k[i, i]))
list(rbf = from(exp(-as.matrix(dist(z))^2 / median(dist(x)^2))), linear = from(tcrossprod(z)),
     laplacian = from(exp(-0.2 * as.matrix(dist(z, "manhattan")))),
     polynomial = from((1 + 0.1 * tcrossprod(z))^2), a_function = from(tcrossprod(z)^3),
     default_polynomial = from((1 + tcrossprod(z) / mean(rowSums(x^2)))^3),
     default_laplacian = from(
       exp(-as.matrix(dist(z, "manhattan")) / median(dist(x, "manhattan")))))"""
    )
    options: dict[str, dict[str, Any]] = {
        "rbf": {"kernel": "rbf"},
        "linear": {"kernel": "linear"},
        "laplacian": {"kernel": "laplacian", "gamma": 0.2},
        "polynomial": {"kernel": "polynomial", "gamma": 0.1, "degree": 2},
        "default_polynomial": {"kernel": "polynomial"},
        "default_laplacian": {"kernel": "laplacian"},
        "a_function": {"kernel": lambda a, b: (a @ b) ** 3},
    }
    return _each(t, r, options)


_TINY_CLASSES = normal("classes of one, two and six", (1, 2, 6), 5, seed=54)


@case("DST-2", Evidence.NAIVE, "each class's variances, or the pooled ones", DIRECT, _TINY_CLASSES)
def bias_in_tiny_classes(t: Trial) -> Checks:
    """The bias of a standardised distance, where a class of one row has no variance of its own."""
    means = class_means(t.codes, t.x)
    squares = (t.x - means[t.codes]) ** 2
    variances = squares.sum(axis=0) / (len(t.y) - len(means))
    traces = [
        len(variances),
        *((squares[t.codes == k] / variances).sum() / (t.counts[k] - 1) for k in (1, 2)),
    ]
    expected = ((t.new[:, None] - means) ** 2 / variances).sum(axis=2) - traces / t.counts
    fitted = t.fit("distance", covariance="diagonal", correct_bias=True, calibrate=False)
    yield Check("d²", expected, fitted.distances(t.new))


_ALIKE = normal("few rows", (7, 8), 2, seed=10)


@case("DST-1 DIA-2", Evidence.PRECISE, "Box's M in mpmath, at 0.05", EXACT, IRIS, _ALIKE)
def choice_by_test(t: Trial) -> Checks:
    """Box's M chooses between pooled and separate covariances."""
    expected = "separate" if precise.box_m(t.codes, t.x)[2] < 0.05 else "pooled"
    yield Check("covariance", expected, t.fit("distance", covariance="test").covariance)


@case("DST-1 DIA-2", Evidence.CONSTRUCTED, "the rank of each class's covariance", EXACT, _ALIKE)
def no_test(t: Trial) -> Checks:
    """Box's M needs one row more than features in each class, and no feature that is redundant."""
    order = np.argsort(t.codes, kind="stable")
    y, x = t.y[order], t.x[order] * np.where(t.codes[order], 100, 1)[:, None]
    for name, start, columns, expected in (
        ("three rows", 4, [0, 1], "separate"),
        ("two rows", 5, [0, 1], "pooled"),
        ("a repeated feature", 0, [0, 1, 1], "pooled"),
    ):
        fitted: Any = hs.fit(y[start:], x[start:, columns], "distance", covariance="test")
        yield Check(f"{name}: covariance", expected, fitted.covariance)
        yield Check(f"{name}: no p-value", expected == "pooled", np.isnan(fitted.box_m.pvalue))
