"""Diagnostic accuracy on a test set, against pROC, binom.test and glm."""

from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import normal

case = Catalogue()
_TWO = normal("test set", (14, 18), 3, seed=31, shift=0.6, new=45)
_THREE = normal("test set of three", (14, 18, 12), 3, seed=32, shift=0.7, new=30)
_TIES = normal("unrounded", (16, 21), 2, seed=33, shift=0.7, new=40).changed(
    "tied scores", "Two whole-number features, so that many of 80 test rows tie.", np.round
)
_ITERATED = Tolerance("absolute", 1e-6, "glm takes its standard errors from the last step but one.")
# The first class is positive, which it would not be by default.
_TEST = """posterior <- predict(MASS::lda(x, y), new)$posterior
p <- posterior[, 1]; called <- max.col(posterior, "first") == 1; case <- truth == 0
missed <- max.col(posterior, "first") != truth + 1; z <- qnorm(0.975) * c(0, -1, 1)
curve <- pROC::roc(case, p, direction = "<")
share <- function(hit) with(binom.test(sum(hit), length(hit)), c(estimate, conf.int))
"""
_RATIOS = """ratio <- function(hit) mean(hit[case]) / mean(hit[!case]) * exp(z * sqrt(
  1 / sum(hit[case]) - 1 / sum(case) + 1 / sum(hit[!case]) - 1 / sum(!case)))
"""
_GLM = """exactly <- glm.control(1e-14, 100); odds <- qlogis(p)
large <- glm(case ~ offset(odds), binomial, control = exactly)
slope <- glm(case ~ odds, binomial, control = exactly)
"""
_CALIBRATION = ("calibration_in_the_large", "calibration_slope")


def _both(t: Trial, code: str, **groups: np.ndarray) -> tuple[dict[str, np.ndarray], hs.Assessment]:
    r = t.r(_TEST + code, truth=t.classes.searchsorted(t.new_y), **groups)
    return r, t.fit("lda", positive="A").evaluate(t.new_y, t.new, **groups)


def _with_delong(test: hs.Assessment, name: str) -> Any:
    """A measure and its limits, which for the AUC are DeLong's."""
    found = test.metrics.loc[name]
    return [found["estimate"], *test.delong_conf_int()] if name == "auc" else found


@case("MET-4 MET-6", Evidence.R, "pROC::ci.auc and binom.test", DIRECT, _TWO, _THREE, _TIES)
def metrics(t: Trial) -> Checks:
    """Each measure of a diagnostic test, with its limits."""
    r, test = _both(
        t,
        """list(error = share(missed), auc = c(pROC::ci.auc(curve))[c(2, 1, 3)],
     sensitivity = share(called[case]), specificity = share(!called[!case]),
     ppv = share(case[called]), npv = share(!case[!called]))""",
    )
    for name in r:
        yield Check(name, r[name], _with_delong(test, name))


@case("MET-6", Evidence.R, "glm, confint.default", _ITERATED, _TWO, _THREE)
def calibration(t: Trial) -> Checks:
    """Calibration in the large, and the calibration slope."""
    r, test = _both(
        t,
        _GLM
        + """list(calibration_in_the_large = c(coef(large), confint.default(large)),
     calibration_slope = c(coef(slope)[2], confint.default(slope)[2, ]))""",
    )
    for name in _CALIBRATION:
        yield Check(name, r[name], test.metrics.loc[name])


@case("MET-6", Evidence.R_FORMULA, "counts of MASS's calls, and Bayes' rule", DIRECT, _TWO, _THREE)
def prevalence(t: Trial) -> Checks:
    """Likelihood ratios, and predictive values where 7% have the disease."""
    r, test = _both(
        t,
        _RATIOS
        + """ppv <- 0.07 * ratio(called) / (0.07 * ratio(called) + 0.93)
npv <- 0.93 / (0.07 * ratio(!called) + 0.93)
list(ppv = ppv, npv = npv[c(1, 3, 2)], sensitivity = share(called[case]),
     lr_positive = ratio(called), lr_negative = ratio(!called))""",
    )
    for name in r:
        yield Check(name, r[name], test.at_prevalence(0.07).loc[name])


@case("MET-7", Evidence.R_FORMULA, "pROC::roc, cut, binom.test, and sums", DIRECT, _TWO, _THREE)
def curves(t: Trial) -> Checks:
    """The ROC points, net benefit and the risk-calibration curve."""
    r, test = _both(
        t,
        """benefit <- function(treated, risk)
  mean(treated & case) - mean(treated & !case) * risk / (1 - risk)
count <- length(p) %/% 15; bin <- cut(p, quantile(p, 0:count / count), include.lowest = TRUE)
list(points = cbind(rev(curve$sensitivities), rev(curve$specificities)), cuts = rev(sort(p)),
     benefit = t(sapply(1:99 / 100, function(u) c(u, benefit(p >= u, u), benefit(TRUE, u), 0))),
     rows = c(table(bin)), predicted = c(tapply(p, bin, mean)),
     observed = t(sapply(split(case, bin), share)))""",
    )
    yield Check("ROC points", r["points"], test.roc[["sensitivity", "specificity"]])
    yield Check("their thresholds", r["cuts"], test.roc["threshold"][1:])
    yield Check("net benefit", r["benefit"], test.net_benefit.reset_index())
    table = test.risk_calibration
    yield Check("rows at each risk", r["rows"], table["rows"])
    yield Check("predicted risks", r["predicted"], table["predicted"])
    yield Check("observed risks and limits", r["observed"], table[["observed", "lower", "upper"]])


@case("NEW-3 MET-6", Evidence.R_FORMULA, "rowsum, qbeta, glm with a sandwich", _ITERATED, _TWO)
def in_groups(t: Trial) -> Checks:
    """Intervals when test rows come in groups whose members are alike."""
    # Neighbours in a feature within a class, so that they tend to err together.
    groups = np.lexsort((t.new[:, 0], t.new_y)).argsort() // 4
    r, test = _both(
        t,
        _GLM
        + """clustered <- function(hit, g) {
  rate <- mean(hit); k <- length(unique(g))
  variance <- sum(rowsum(hit - rate, g)^2) / length(hit)^2 * k / (k - 1)
  n <- min(length(hit), max(k, rate * (1 - rate) / variance))
  c(rate, qbeta(c(0.025, 0.975), rate * n + 0:1, (1 - rate) * n + 1:0))
}
sandwich <- function(fit) {
  m <- model.matrix(fit); k <- length(unique(groups)); n <- nrow(m)
  v <- vcov(fit) %*% crossprod(rowsum(m * (case - fitted(fit)), groups)) %*% vcov(fit)
  last <- length(v); v <- v * k / (k - 1) * (n - 1) / (n - ncol(m))
  tail(coef(fit), 1) + z * sqrt(max(v[last], vcov(fit)[last]))
}
won <- outer(p[case], p[!case], ">"); part <- numeric(length(p))
part[case] <- (rowMeans(won) - mean(won)) / sqrt(sum(case) * (sum(case) - 1))
part[!case] <- (colMeans(won) - mean(won)) / sqrt(sum(!case) * (sum(!case) - 1))
list(error = clustered(missed, groups), sensitivity = clustered(called[case], groups[case]),
     specificity = clustered(!called[!case], groups[!case]),
     auc = mean(won) + z * sqrt(max(sum(rowsum(part, groups)^2), pROC::var(curve))),
     calibration_in_the_large = sandwich(large), calibration_slope = sandwich(slope))""",
        groups=groups,
    )
    for name in r:
        yield Check(name, r[name], _with_delong(test, name))


@case("CMP-2", Evidence.R_FORMULA, "MASS without each row, pROC::var and cov", DIRECT, _TWO)
def differences(t: Trial) -> Checks:
    """The paired differences in AUC and log loss between two methods."""
    r = t.r(
        """held <- function(method) t(sapply(seq_along(y), function(i)
  predict(method(x[-i, ], y[-i], prior = prior), x[i, ])$posterior))
both <- list(held(MASS::lda), held(MASS::qda))
worst <- max(sapply(both, function(p) mean(tapply(max.col(p) != as.integer(y), y, mean))))
z <- qnorm(0.975) * sqrt(1.4 + 0.6 * min(1, 2 * worst)) * c(0, -1, 1)
curves <- lapply(both, function(p) pROC::roc(y, p[, 2], direction = "<"))
a <- curves[[1]]; b <- curves[[2]]; own <- cbind(seq_along(y), y)
gaps <- log(both[[2]][own] / both[[1]][own])
paired <- pROC::var(a) + pROC::var(b) - 2 * pROC::cov(a, b)
list(auc = a$auc - b$auc + qnorm(0.975) * c(0, -1, 1) * sqrt(2 * paired),
     log_loss = mean(gaps) + z * sd(gaps) / sqrt(length(y)))"""
    )
    methods = {"linear": "lda", "quadratic": ("qda", {"shrinkage": 0})}
    table = hs.compare(t.y, t.x, methods, folds=len(t.y)).differences
    for (first, _, measure), found in table.iterrows():
        expected = r[measure] if first == "linear" else -r[measure][[0, 2, 1]]
        yield Check(f"{measure}: difference and limits", expected, found)
