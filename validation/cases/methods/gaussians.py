"""LDA and QDA, against MASS."""

from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.sklearn import LDAClassifier

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.gaussian import class_means
from ...oracles.naive import signed_like
from ...problems import COLLINEAR, CRABS, FGL, TWO_CLASSES, UNEQUAL_PRIORS, WIDE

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
    first, second = (t.x[t.y == label] for label in t.classes)
    lengths = [
        (v.mean(axis=0) ** 2 - v.var(axis=0, ddof=1) / len(v)).sum() for v in (first, second)
    ]
    fitted = t.fit("distance", covariance="identity", correct_bias=True)
    yield Check("Euclidean cut-off, less its bias", (lengths[0] - lengths[1]) / 2, fitted.cutoff)
