"""Measures of performance and comparisons of methods, against R on MASS's own predictions."""

import numpy as np

import hdlssstat as hs

from ..agreement import DIRECT, Check
from ..case import Catalogue, Checks, Evidence, Trial
from ..problems import TWO_CLASSES, UNBALANCED, UNEQUAL_PRIORS

case = Catalogue()
_LEFT_OUT = """p <- MASS::lda(x, y, prior = prior, CV = TRUE)$posterior
called <- factor(max.col(p, "first"), levels(y)); missed <- called != y
"""


@case("MET-1 MET-2", Evidence.R, "table, binom.test", DIRECT, UNBALANCED, TWO_CLASSES)
def rates(t: Trial) -> Checks:
    """Counts, rates and the exact interval."""
    r = t.r(
        _LEFT_OUT
        + """recall <- tapply(!missed, y, mean)
list(confusion = unclass(table(y, called)), n_errors = sum(missed), error_rate = mean(missed),
     baseline_error = 1 - max(table(y)) / length(y), balanced_error = 1 - mean(recall),
     specificity = sapply(levels(y), function(k) mean(called[y != k] != k)),
     sensitivity = c(recall), missed = which(missed) - 1, called = as.integer(called) - 1,
     wide = binom.test(sum(missed), length(y))$conf.int,
     narrow = binom.test(sum(missed), length(y), conf.level = 0.8)$conf.int,
     fitted = mean(predict(MASS::lda(x, y))$class != y),
     test = mean(as.integer(predict(MASS::lda(x, y), new)$class) != truth))""",
        truth=t.classes.searchsorted(t.new_y) + 1,
    )
    fitted = t.fit("lda")
    held = fitted.loo()
    errors = ("n_errors", "error_rate", "baseline_error", "balanced_error")
    for name in ("confusion", *errors, "sensitivity", "specificity"):
        yield Check(name, r[name], getattr(held, name))
    labels = [t.classes.searchsorted(side) for side in (held.observed, held.predicted)]
    yield Check("true and predicted classes", [t.codes, r["called"]], labels)
    missed = [held.misclassified.index, np.flatnonzero(held.missed)]
    yield Check("misclassified rows", [np.ravel(r["missed"])] * 2, missed)
    yield Check("errors, from each row's loss", r["n_errors"], held.losses.sum() / held.repeats)
    yield Check("95% interval", r["wide"], held.conf_int())
    yield Check("80% interval", r["narrow"], held.conf_int(0.2))
    yield Check("resubstitution error", r["fitted"], fitted.resubstitution().error_rate)
    yield Check("test error", r["test"], fitted.evaluate(t.new_y, t.new).error_rate)


@case("MET-2", Evidence.R, "MASS::lda on single rows, var, qbeta", DIRECT, UNBALANCED)
def interval_with_groups(t: Trial) -> Checks:
    """The interval when each row has a twin in its group, so that they err together."""
    r = t.r(
        """p <- MASS::lda(x, y, prior = rep(1, 3) / 3, CV = TRUE)$posterior
missed <- max.col(p, "first") != y
rate <- mean(missed); n <- max(length(y), rate * (1 - rate) / (var(missed) / length(y)))
list(interval = qbeta(c(0.025, 0.975), rate * n + 0:1, (1 - rate) * n + 1:0))"""
    )
    twins = np.repeat(np.arange(len(t.y)), 2)
    fitted = hs.fit(t.y[twins], t.x[twins], "lda", groups=twins, priors="equal")
    yield Check("95% interval", r["interval"], fitted.loo().conf_int())


@case("MET-3", Evidence.R, "pROC::multiclass.roc, and sums", DIRECT, UNEQUAL_PRIORS, TWO_CLASSES)
def scores(t: Trial) -> Checks:
    """Measures of the posteriors."""
    r = t.r(
        _LEFT_OUT
        + """truth <- outer(y, levels(y), "=="); top <- apply(p, 1, max)
list(auc = pROC::multiclass.roc(y, p)$auc, brier = mean(rowSums((p - truth)^2)),
     log_loss = -mean(log(p[truth])),
     calibration_error = sum(abs(rowsum(top - !missed, floor(10 * top)))) / length(y))"""
    )
    held = t.fit("lda").loo()
    for name in r:
        yield Check(name, r[name], getattr(held, name))


@case("GEN-2", Evidence.R, "MASS::lda, pamr.indeterminate", DIRECT, UNBALANCED)
def decisions(t: Trial) -> Checks:
    """Calls of least expected cost, and indeterminate calls."""
    costs = np.array([[0, 9, 4], [1, 0, 1], [1, 3, 0]])
    r = t.r(
        """p <- predict(MASS::lda(x, y))$posterior
cheapest <- max.col(-p %*% costs, "first")
list(cheapest = cheapest - 1, cost = mean(costs[cbind(y, cheapest)]),
     open = is.na(pamr::pamr.indeterminate(p, 0.4)))""",
        costs=costs,
    )
    fitted = t.fit("lda", costs=costs)
    yield Check("calls", r["cheapest"], t.classes.searchsorted(fitted.predict()))
    yield Check("mean cost", r["cost"], fitted.resubstitution().mean_cost)
    yield Check("indeterminate rows", r["open"], t.fit("lda").predict(min_gap=0.4).isna())


@case("CMP-1", Evidence.R, "MASS without each row, binom.test, p.adjust", DIRECT, UNEQUAL_PRIORS)
def comparison(t: Trial) -> Checks:
    """Three methods on the same folds, with exact McNemar tests."""
    r = t.r(
        """wrong <- function(method, ...) sapply(seq_along(y), function(i) as.integer(y[i]) !=
  which.max(predict(method(x[-i, ], y[-i], prior = prior), x[i, ], ...)$posterior))
missed <- cbind(wrong(MASS::lda), wrong(MASS::qda), wrong(MASS::lda, dimen = 1))
missed <- missed[, order(colSums(missed))]
wins <- combn(3, 2, function(k) c(sum(missed[, k[1]] < missed[, k[2]]),
                                  sum(missed[, k[1]] > missed[, k[2]])))
p <- apply(wins, 2, function(counts) binom.test(counts)$p.value)
list(error = colMeans(missed), wins = t(wins), pvalue = p, adjusted = p.adjust(p, "holm"))"""
    )
    methods = ["lda", "qda", ("lda", {"n_components": 1})]
    compared = hs.compare(t.y, t.x, methods, folds=len(t.y), priors=list(t.prior))
    tests = compared.paired_tests
    yield Check("errors", r["error"], compared.table["error"])
    yield Check("discordant rows", r["wins"], tests[["first_better", "second_better"]])
    yield Check("p-values", r["pvalue"], tests["pvalue"])
    yield Check("Holm-adjusted p-values", r["adjusted"], tests["adjusted"])
