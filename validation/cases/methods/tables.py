"""The classical tables, against R's stats and klaR."""

from dataclasses import replace

import numpy as np

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.r import R
from ...problems import CRABS, FGL, IRIS, UNEQUAL_PRIORS, Data, Problem, frozen_random, normal
from .gaussians import FULL_RANK, POOLED

case = Catalogue()


@case("TAB-1", Evidence.R, "stats::manova", DIRECT, *FULL_RANK)
def manova(t: Trial) -> Checks:
    """Wilks, Pillai, Hotelling-Lawley and Roy."""
    r = t.r(
        """tests <- c("Wilks", "Pillai", "Hotelling-Lawley", "Roy")
list(table = t(sapply(tests, function(test) summary(manova(x ~ y), test = test)$stats[1, -1])))"""
    )["table"]
    table = t.fit("lda").manova
    yield Check("log statistics", np.log(r[:, 0]), np.log(table["statistic"]))
    yield Check("F", r[:, 1], table["F"])
    yield Check("degrees of freedom", r[:, 2:4], table[["df1", "df2"]])
    yield Check("log p-values", np.log(r[:, 4]), np.log(table["pvalue"]))


@case(
    "TAB-2 TAB-3", Evidence.R, "stats::cancor, mahalanobis, pf", DIRECT, IRIS, FGL, UNEQUAL_PRIORS
)
def canonical(t: Trial) -> Checks:
    """Canonical correlations and the distances between classes, with their F tests."""
    r = t.r(
        POOLED
        + """N <- length(y); K <- nlevels(y); p <- ncol(x); n <- c(table(y))
rho <- cancor(x, model.matrix(~ y)[, -1])$cor
wilks <- rev(cumprod(rev(1 - rho^2)))
a <- p + 1 - seq_along(rho); b <- K - seq_along(rho)
s <- ifelse(a * b <= 2, 1, sqrt((a^2 * b^2 - 4) / (a^2 + b^2 - 5)))
df <- (N - 1 - (p + K) / 2) * s - a * b / 2 + 1
rao <- (wilks^(-1 / s) - 1) * df / (a * b)
D2 <- combn(K, 2, function(k) mahalanobis(M[k[1], ], M[k[2], ], S))
f <- D2 / combn(K, 2, function(k) sum(1 / n[k])) * (N - K - p + 1) / ((N - K) * p)
list(correlation = rho, eigenvalue = rho^2 / (1 - rho^2), wilks = wilks, F = rao,
     log_p = pf(rao, a * b, df, lower.tail = FALSE, log.p = TRUE), D2 = D2, pair_F = f,
     pair_log_p = pf(f, p, N - K - p + 1, lower.tail = FALSE, log.p = TRUE))"""
    )
    fitted = t.fit("lda")
    axes, pairs = fitted.canonical, fitted.class_distances
    for column in ("correlation", "eigenvalue", "wilks", "F"):
        yield Check(f"axes: {column}", r[column], axes[column])
    yield Check("axes: log p-values", r["log_p"], np.log(axes["pvalue"]))
    yield Check("pairs: D²", r["D2"], pairs["D2"])
    yield Check("pairs: F", r["pair_F"], pairs["F"])
    yield Check("pairs: log p-values", r["pair_log_p"], np.log(pairs["pvalue"]))


@case("TAB-4", Evidence.R, "stats::lm and anova", DIRECT, CRABS, UNEQUAL_PRIORS)
def univariate(t: Trial) -> Checks:
    """The analysis of variance of each feature."""
    r = t.r(
        """fits <- apply(x, 2, function(v) lm(v ~ y))
list(total_sd = apply(x, 2, sd), pooled_sd = sapply(fits, sigma),
     r_squared = sapply(fits, function(f) summary(f)$r.squared),
     F = sapply(fits, function(f) anova(f)[1, 4]), p = sapply(fits, function(f) anova(f)[1, 5]))"""
    )
    table = t.fit("lda").univariate
    for column in ("total_sd", "pooled_sd", "r_squared", "F"):
        yield Check(column, r[column], table[column])
    yield Check("log p-values", np.log(r["p"]), np.log(table["pvalue"]))


@case("TAB-5", Evidence.R, "klaR::greedy.wilks", DIRECT, IRIS, UNEQUAL_PRIORS)
def forward_selection(t: Trial) -> Checks:
    """Stepwise selection, where no feature leaves."""
    r = t.r(
        """steps <- klaR::greedy.wilks(as.data.frame(x), y, niveau = 0.15)$results
list(feature = match(steps$vars, colnames(x)) - 1, wilks = steps$Wilks.lambda,
     F = steps$F.statistics.diff)"""
    )
    steps = t.fit("lda", stepwise=True).steps
    for column in ("feature", "wilks", "F"):
        yield Check(column, r[column], steps[column])


def _redundant(oracle: R) -> Data:
    data = normal("", (60, 60), 5, seed=9, shift=0).build(oracle)
    x = frozen_random(9).standard_normal(data.x.shape)
    x[:, :2] += 2 * (data.y == "B")[:, None]
    x[:, 4] = x[:, 0] + x[:, 1] + 0.8 * x[:, 4]
    return replace(data, x=np.round(x, 3))


_REDUNDANT = Problem(
    "redundant",
    "Two normal classes of 60 rows in 5 features; the last is a noisy sum of two that separate.",
    _redundant,
)


@case("TAB-5", Evidence.R, "stats::lm, each feature on the others", DIRECT, _REDUNDANT)
def stepwise_selection(t: Trial) -> Checks:
    """Stepwise selection, where a feature enters and later leaves."""
    r = t.r(
        """test <- function(j, given) {
  others <- cbind(1, x[, setdiff(given, j)])
  unlist(anova(lm(x[, j] ~ others + y))["y", 4:5])
}
chosen <- steps <- NULL
repeat {
  stay <- sapply(chosen, test, chosen)
  if (length(chosen) > 1 && max(stay[2, ]) > 0.15) {
    j <- which.max(stay[2, ]); steps <- rbind(steps, c(chosen[j], 0, stay[, j]))
    chosen <- chosen[-j]; next
  }
  rest <- setdiff(seq_len(ncol(x)), chosen); enter <- sapply(rest, test, chosen)
  if (length(rest) == 0 || min(enter[2, ]) > 0.15) break
  j <- which.min(enter[2, ]); steps <- rbind(steps, c(rest[j], 1, enter[, j]))
  chosen <- c(chosen, rest[j])
}
list(steps = steps, chosen = sort(chosen) - 1,
     posterior = predict(MASS::lda(x[, chosen], y), new[, chosen])$posterior)"""
    )
    fitted = t.fit("lda", stepwise=True)
    steps = fitted.steps
    yield Check("feature at each step", r["steps"][:, 0] - 1, steps["feature"])
    yield Check("whether it entered", r["steps"][:, 1], steps["action"] == "entered")
    yield Check("F", r["steps"][:, 2], steps["F"])
    yield Check("log p-values", np.log(r["steps"][:, 3]), np.log(steps["nominal_pvalue"]))
    yield Check("features used", r["chosen"], fitted.features_used)
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
