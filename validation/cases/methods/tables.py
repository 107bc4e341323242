"""The classical tables, against R's stats and klaR."""

from dataclasses import replace
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.gaussian import class_means
from ...oracles.limits import lowered
from ...oracles.r import R
from ...problems import SMALL, TWO_CLASSES, UNEQUAL_PRIORS, Data, Problem, frozen_random, normal
from .gaussians import POOLED

case = Catalogue()
_STATSMODELS = "statsmodels' MANOVA, CanCorr and test_mvmean_2indep"
_FIVE_CLASSES = normal("more classes than features", (6, 7, 5, 8, 6), 2, seed=52)


@case("TAB-1", Evidence.R, "stats::manova", DIRECT, UNEQUAL_PRIORS)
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


@case("TAB-1", Evidence.R_FORMULA, "stats::cancor, mahalanobis, pf", DIRECT, UNEQUAL_PRIORS)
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
        yield Check(f"axes: {column}", np.ravel(r[column]), axes[column])
    yield Check("axes: proportion", r["eigenvalue"] / r["eigenvalue"].sum(), axes["proportion"])
    yield Check("axes: log p-values", np.ravel(r["log_p"]), np.log(axes["pvalue"]))
    yield Check("pairs: D²", r["D2"], pairs["D2"])
    yield Check("pairs: F", r["pair_F"], pairs["F"])
    yield Check("pairs: log p-values", r["pair_log_p"], np.log(pairs["pvalue"]))


@case("TAB-1", Evidence.LIBRARY, _STATSMODELS, DIRECT, TWO_CLASSES, _FIVE_CLASSES)
def second_opinion(t: Trial) -> Checks:
    """The multivariate tests and canonical correlations, by a second library."""
    from statsmodels.multivariate.cancorr import CanCorr
    from statsmodels.multivariate.manova import MANOVA
    from statsmodels.stats.multivariate import test_mvmean_2indep

    fitted, design = t.fit("lda"), np.eye(len(t.classes))[t.codes]
    axes = CanCorr(t.x, design[:, 1:]).corr_test().stats.astype(float)
    # CanCorr's F tests have other degrees of freedom than MANOVA's own test of the same Λ.
    yield Check("correlations", axes["Canonical Correlation"], fitted.canonical["correlation"])
    yield Check("their Λ", axes["Wilks' lambda"], fitted.canonical["wilks"])
    equal_means = [("classes", np.diff(np.eye(len(t.classes)), axis=0))]
    tests = MANOVA(t.x, design).mv_test(equal_means)["classes"]["stat"].to_numpy(float)
    table = fitted.manova[["statistic", "df1", "df2", "F"]].to_numpy()
    yield Check("log statistics", np.log(tests[:, 0]), np.log(table[:, 0]))
    # For the Hotelling-Lawley trace, statsmodels has another approximation than R's and ours.
    yield Check("F and df, but Hotelling-Lawley's", tests[[0, 1, 3], 1:4], table[[0, 1, 3], 1:])
    if len(t.classes) == 2:
        test = test_mvmean_2indep(*(t.x[t.y == label] for label in t.classes))
        pair = fitted.class_distances[["F", "df1", "df2", "pvalue"]]
        yield Check("Hotelling's test", [[test.statistic, *test.df, test.pvalue]], pair)


@case("TAB-1", Evidence.R, "stats::lm and anova", DIRECT, UNEQUAL_PRIORS)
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
    df = [len(t.classes) - 1, len(t.y) - len(t.classes)]
    yield Check("degrees of freedom", df, table[["df1", "df2"]].iloc[0])
    yield Check("log p-values", np.log(r["p"]), np.log(table["pvalue"]))


@case("TAB-1", Evidence.R, "klaR::greedy.wilks", DIRECT, UNEQUAL_PRIORS)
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


def _wilks(codes: np.ndarray, x: np.ndarray) -> float:
    within, total = x - class_means(codes, x)[codes], x - x.mean(axis=0)
    return float(np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total))


@case("TAB-1", Evidence.NAIVE, "Wilks' Λ from determinants", DIRECT, SMALL)
def stepwise_limits(t: Trial) -> Checks:
    """Where stepwise selection stops, and what it does with copies and perfect features."""

    def entered(x: np.ndarray, **options: Any) -> Any:
        return hs.fit(t.y, x, "lda", calibrate=False, **options).steps["feature"]

    order: list[int] = []
    while len(order) < 9:
        rest = [j for j in range(t.x.shape[1]) if j not in order]
        order.append(min(rest, key=lambda j: _wilks(t.codes, t.x[:, [*order, j]])))
    yield Check("half the residual df", order, entered(t.x, stepwise=True, stepwise_level=1))
    for most in (1, 3):
        yield Check(f"at most {most}", order[:most], entered(t.x, stepwise=most, stepwise_level=1))
    odd: Any = hs.fit(t.y[1:], t.x[1:], "lda", calibrate=False, stepwise=True, stepwise_level=1)
    yield Check("half of 17 df", 8, len(odd.steps))
    yield Check("the best always enters", order[:1], entered(t.x, stepwise=True, stepwise_level=0))
    best = t.x[:, order[0]]
    copies = np.column_stack([0 * best, best / 7, 0.3 * best, best, t.x[:, order[1]]])
    yield Check("the first of copies", [1, 4], entered(copies, stepwise=True, stepwise_level=1))
    perfect = np.column_stack([t.x, t.codes])
    yield Check("none after a perfect one", [18], entered(perfect, stepwise=True, stepwise_level=1))


def _redundant(oracle: R) -> Data:
    data = normal("", (60, 60), 5, seed=9, shift=0).build(oracle)
    x = frozen_random(9).standard_normal(data.x.shape)
    x[:, :3] += np.outer(data.y == "B", [2, 2, 0.7])
    x[:, 4] = x[:, 0] + x[:, 1] + 0.8 * x[:, 4]
    return replace(data, x=np.round(x, 3))


_REDUNDANT = Problem(
    "redundant",
    "Two normal classes of 60 rows in 5 features; the last is a noisy sum of the best two.",
    _redundant,
)


@case("TAB-1", Evidence.R_FORMULA, "stats::lm, each feature on the others", DIRECT, _REDUNDANT)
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
    yield Check("whether it left", 1 - r["steps"][:, 1], steps["action"] == "removed")
    yield Check("steps", 1 + np.arange(len(r["steps"])), steps.index)
    wilks = _wilks(t.codes, t.x[:, r["chosen"].astype(int)])
    yield Check("Λ at the end", [wilks] * 2, [steps["wilks"].iloc[-1], fitted.manova.iloc[0, 0]])
    entered = [j for j in dict.fromkeys(r["steps"][:, 0] - 1) if j in r["chosen"]]
    for method in ("lda", "qda"):
        with lowered(SPLITS=1):
            listed = t.fit(method, stepwise=True, calibrate=False).selected_features.index
        yield Check(f"{method}: features, in order of entry", entered, listed)
    yield Check("posteriors", r["posterior"], fitted.predict_proba(t.new))
