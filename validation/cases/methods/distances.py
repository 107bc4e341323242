"""The distance discriminant, against stats::mahalanobis."""

from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import precise
from ...problems import IRIS, UNBALANCED, UNEQUAL_PRIORS, WIDE, normal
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


@case("DST-1", Evidence.R, "stats::mahalanobis, MASS::lda", DIRECT, UNEQUAL_PRIORS)
def mahalanobis(t: Trial) -> Checks:
    """Mahalanobis distances under separate covariances, and the pooled rule's posteriors."""
    r = t.r(
        """classes <- split.data.frame(x, y)
list(posterior = predict(MASS::lda(x, y, prior = prior), new)$posterior,
     separate = sapply(classes, function(v) mahalanobis(new, colMeans(v), cov(v))))"""
    )
    yield from _each(t, r, {"separate": {"covariance": "separate"}})
    yield Check("posteriors", r["posterior"], t.fit("distance").predict_proba(t.new))


@case("DST-1", Evidence.R_FORMULA, "stats::mahalanobis, MASS::ginv", DIRECT, WIDE)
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
    # A cut-off makes the rule hold rows out, which must not change the scale of its scores.
    for form in ("diagonal", "identity"):
        own: dict[str, Any] = {"covariance": form, "positive": "A", "sensitivity": 0.8}
        fitted, new = hs.fit(t.y, t.x / 20, "distance", calibrate=False, **own), t.new / 20
        expected = special.softmax(-r[form] / (2 if form == "diagonal" else 800), axis=1)
        yield Check(f"{form} posteriors, with a cut-off", expected, fitted.predict_proba(new))
    # A class of one row takes its bias from the pooled variances.
    t = t.on(normal("", (1, 2, 6), 5, seed=54))
    r = t.r(
        POOLED
        + """traces <- c(ncol(x), rowsum((x - M[y, ])^2 %*% (1 / diag(S)), y)[-1] / c(1, 5))
d2 <- apply(M, 1, function(m) mahalanobis(new, m, diag(diag(S))))
list(tiny_classes = t(t(d2) - traces / c(table(y))))"""
    )
    yield from _each(t, r, {"tiny_classes": {"covariance": "diagonal", "correct_bias": True}})


@case("DST-1", Evidence.R_FORMULA, "stats::dist and the kernel formula", DIRECT, UNBALANCED)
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


_ALIKE = normal("few rows", (7, 8), 2, seed=10)


@case("DST-1", Evidence.PRECISE, "Box's M in mpmath, at 0.05", EXACT, IRIS, _ALIKE)
def choice_by_test(t: Trial) -> Checks:
    """Box's M chooses between pooled and separate covariances."""
    expected = "separate" if precise.box_m(t.codes, t.x)[2] < 0.05 else "pooled"
    yield Check("covariance", expected, t.fit("distance", covariance="test").covariance)
