"""Measures of performance and comparisons of methods, against R on MASS's own predictions."""

import warnings
from typing import Any

import numpy as np
from sklearn import metrics as library
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import TWO_CLASSES, UNBALANCED, UNEQUAL_PRIORS, normal, typed
from .measures import THREE

case = Catalogue()
_LEFT_OUT = """p <- MASS::lda(x, y, prior = prior, CV = TRUE)$posterior
called <- factor(max.col(p, "first"), levels(y)); missed <- called != y
"""
# R code for the variance inflation of cross-validation, given who was `missed`.
_INFLATION = """balanced <- mean(tapply(missed, y, mean))
inflation <- 1.4 + 0.6 * min(1, balanced / (1 - 1 / nlevels(y)))
exact <- function(rate, n, alpha = 0.05)
  qbeta(c(alpha / 2, 1 - alpha / 2), rate * n + 0:1, (1 - rate) * n + 1:0)
"""


@case(
    "MET-1 MET-2", Evidence.R_FORMULA, "table, binom.test, qbeta", DIRECT, UNBALANCED, TWO_CLASSES
)
def rates(t: Trial) -> Checks:
    """Counts, rates and intervals."""
    r = t.r(
        _LEFT_OUT
        + _INFLATION
        + """recall <- tapply(!missed, y, mean)
wrong <- as.integer(predict(MASS::lda(x, y), new)$class) != truth
list(confusion = unclass(table(y, called)), n_errors = sum(missed), error_rate = mean(missed),
     baseline_error = 1 - max(table(y)) / length(y), balanced_error = 1 - mean(recall),
     specificity = sapply(levels(y), function(k) mean(called[y != k] != k)),
     sensitivity = c(recall), missed = which(missed) - 1, called = as.integer(called) - 1,
     wide = exact(mean(missed), length(y) / inflation),
     narrow = exact(mean(missed), length(y) / inflation, 0.2),
     fitted = mean(predict(MASS::lda(x, y))$class != y),
     test = mean(wrong), test_interval = binom.test(sum(wrong), length(wrong))$conf.int)""",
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
    test = fitted.evaluate(t.new_y, t.new)
    yield Check("test error", r["test"], test.error_rate)
    yield Check("its exact interval", r["test_interval"], test.conf_int())


@case("MET-2", Evidence.R_FORMULA, "MASS::lda on single rows, var, qbeta", DIRECT, UNBALANCED)
def interval_with_groups(t: Trial) -> Checks:
    """The interval when each row has a twin in its group, so that they err together."""
    r = t.r(
        """p <- MASS::lda(x, y, prior = rep(1, 3) / 3, CV = TRUE)$posterior
missed <- max.col(p, "first") != y
"""
        + _INFLATION
        + """rate <- mean(missed)
n <- max(length(y), rate * (1 - rate) / (var(missed) / length(y)))
list(interval = exact(rate, n / inflation))"""
    )
    twins = np.repeat(np.arange(len(t.y)), 2)
    fitted = hs.fit(t.y[twins], t.x[twins], "lda", groups=twins, priors="equal")
    yield Check("95% interval", r["interval"], fitted.loo().conf_int())


@case(
    "MET-3",
    Evidence.R_FORMULA,
    "pROC::multiclass.roc, and sums",
    DIRECT,
    UNEQUAL_PRIORS,
    TWO_CLASSES,
)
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


@case("MET-1 MET-3", Evidence.LIBRARY, "scikit-learn's LDA and metrics", DIRECT, THREE)
def by_scikit_learn(t: Trial) -> Checks:
    """A test set's measures, where scores tie."""
    # This solver's covariance has the divisor N.
    posterior = (
        LinearDiscriminantAnalysis(solver="lsqr").fit(t.x, t.y).predict_proba(t.new).round(13)
    )
    called, test = (
        t.classes[posterior.argmax(axis=1)],
        t.fit("lda", estimator="mle").evaluate(t.new_y, t.new),
    )
    yield Check("AUC", library.roc_auc_score(t.new_y, posterior, multi_class="ovo"), test.auc)
    yield Check("log loss", library.log_loss(t.new_y, posterior), test.log_loss)
    yield Check("confusion", library.confusion_matrix(t.new_y, called), test.confusion)
    yield Check(
        "balanced error", 1 - library.balanced_accuracy_score(t.new_y, called), test.balanced_error
    )


@case("MET-1", Evidence.NAIVE, "the definition", DIRECT, TWO_CLASSES)
def certainty(t: Trial) -> Checks:
    """A posterior of exactly one is in the top tenth, with the others above 0.9.

    Evaluate the rows that are called with more than that, and a far row with the wrong label.
    """
    fitted = t.fit("lda")
    sure = t.x[fitted.predict_proba().max(axis=1) > 0.9]
    x = np.vstack([sure, sure[0] + 60 * (sure[0] - t.x.mean(axis=0))])
    with warnings.catch_warnings(action="ignore", category=hs.errors.UnlikeRowWarning):
        posterior = fitted.predict_proba(x, allow_shift=True).to_numpy()
        codes = np.r_[posterior[:-1].argmax(axis=1), posterior[-1].argmin()]
        found = fitted.evaluate(t.classes[codes], x, allow_shift=True).calibration_error
    yield Check("the far row's posterior", True, posterior[-1].max() == 1)
    yield Check("calibration error", abs(posterior.max(axis=1).sum() - len(sure)) / len(x), found)


_OVERLAPPING = normal("overlapping", (25, 40), 3, seed=13, shift=0.5)


@case(
    "MET-4", Evidence.R_FORMULA, "pROC::ci.auc and var, uniroot", DIRECT, _OVERLAPPING, TWO_CLASSES
)
def auc_interval(t: Trial) -> Checks:
    """The score interval for given rows and under cross-validation; and DeLong's."""
    r = t.r(
        _LEFT_OUT
        + """curve <- function(p) pROC::roc(y, p[, 2], direction = "<")
n <- table(y)
V <- function(a) a * (1 - a) / prod(n) *
  (1 + (length(y) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a)))
limits <- function(roc, held) {
  A <- c(roc$auc)
  student <- qt(0.975, sum(1 / n)^2 / sum(1 / n^2 / (n - 1)))
  q2 <- max(qnorm(0.975)^2, student^2 * pROC::var(roc) / V(A))
  root <- function(ends) uniroot(
    function(a) (a - A)^2 - q2 * (1 + held * 4 * a * (1 - a)) * V(a), ends, tol = 1e-14)$root
  c(A, root(c(0, A)), min(1, max(root(c(A, 1)), A + held * 2 * sqrt(q2 * V(A)))))
}
given <- curve(predict(MASS::lda(x, y))$posterior)
list(delong = c(pROC::ci.auc(given))[c(1, 3)], test = limits(given, FALSE),
     held = limits(curve(p), TRUE))"""
    )
    fitted = t.fit("lda")
    test = fitted.evaluate(t.y, t.x)
    yield Check("DeLong's limits", r["delong"], test.delong_conf_int())
    yield Check("as a test set: AUC and limits", r["test"], test.metrics.loc["auc"])
    yield Check("held out: AUC and limits", r["held"], fitted.loo().metrics.loc["auc"])


_RARE = typed(
    "rare class",
    "One feature: A = 0, 1, ..., 53, and B = 44.5, 46.5, ..., 54.5.",
    [0],
    A=np.arange(54),
    B=np.arange(44.5, 55, 2),
)


@case("MET-5", Evidence.WORKED, "LDA's boundary under each prior and cost", EXACT, _RARE)
def verdict(t: Trial) -> Checks:
    """The verdict sees scores that rank a rare class well, and heeds priors and costs."""

    def says(y: np.ndarray, **options: Any) -> list[bool]:
        notes = " ".join(hs.fit(y, t.x, "lda", **options).summary().notes)
        return [words in notes for words in ("The scores ", "do not show", "was called 'B'")]

    # The AUC is 0.92 and the pooled variance 227. The boundary is at 38 + 9.9 log(odds of A), or
    # 59.7: B is never called. At even odds it is 38, which misses no B and 28% of A.
    yield Check("by default: separates, nothing shown, never called", [1, 0, 1], says(t.y))
    yield Check("with equal priors: the last two", [0, 0], says(t.y, priors="equal")[1:])
    yield Check("with a cost of 9: the last two", [0, 0], says(t.y, costs=[1, 9])[1:])
    alternating = np.where(np.arange(len(t.y)) % 2, "A", "B")
    yield Check("labels that alternate: separates, nothing shown", [0, 1], says(alternating)[:2])
    # Always calling B costs 0.9 a row, and always calling A costs 0.1 times 20.
    notes = " ".join(t.fit("lda", costs=[1, 20]).summary().notes)
    yield Check("the rival at a cost of 20", True, "always calling 'B' (cost 0.900)" in notes)


@case("GEN-2", Evidence.R_FORMULA, "MASS::lda, pamr.indeterminate", DIRECT, UNBALANCED)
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
    methods = ["lda", ("qda", {"shrinkage": 0}), ("lda", {"n_components": 1})]
    compared = hs.compare(t.y, t.x, methods, folds=len(t.y), priors=list(t.prior))
    tests = compared.paired_tests
    yield Check("errors", r["error"], compared.table["error"])
    yield Check("discordant rows", r["wins"], tests[["first_better", "second_better"]])
    yield Check("p-values", r["pvalue"], tests["pvalue"])
    yield Check("Holm-adjusted p-values", r["adjusted"], tests["adjusted"])
