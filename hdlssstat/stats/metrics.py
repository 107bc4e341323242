"""Measures of a classifier's performance, from true classes and posteriors."""

from itertools import combinations

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray

CALIBRATION_BINS = 10


def exact_interval(events: float, trials: float, alpha: float) -> tuple[float, float]:
    """The Clopper-Pearson interval for a proportion. The counts need not be whole."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(events, trials, alpha, method="beta")
    return float(low), float(high)


def effective_rows(losses: FloatArray, groups: IntArray | None) -> float:
    """How many independent rows the mean of `losses` is worth, when groups err together.

    This is the design-effect adjustment of Korn and Graubard (1998), kept between the number of
    groups and the number of rows.
    """
    if groups is None:
        return len(losses)
    rate, count = losses.mean(), len(np.unique(groups))
    totals = np.bincount(groups, losses - rate)
    variance = (totals**2).sum() / len(losses) ** 2 * count / max(1, count - 1)
    if variance == 0:
        return count
    return float(np.clip(rate * (1 - rate) / variance, count, len(losses)))


def confusion_counts(y: IntArray, called: IntArray, n_classes: int) -> IntArray:
    """True classes by called classes."""
    cells = np.bincount(y * n_classes + called, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def area_under_curve(positive: FloatArray, negative: FloatArray) -> float:
    """The chance that a positive outscores a negative; a tie counts one half."""
    ordered = np.sort(negative)
    below = ordered.searchsorted(positive, "left") + ordered.searchsorted(positive, "right")
    return float(below.sum() / (2 * len(positive) * len(negative)))


def log_odds(log_posterior: FloatArray, k: int) -> FloatArray:
    """Class k against the rest. Unlike a probability, it keeps its order near certainty."""
    return log_posterior[:, k] - special.logsumexp(np.delete(log_posterior, k, axis=1), axis=1)


def multiclass_auc(y: IntArray, log_posterior: FloatArray) -> float:
    """Hand and Till's (2001) mean over pairs of classes; the usual AUC for two."""
    rows = {k: np.flatnonzero(y == k) for k in np.unique(y)}
    # Rounding lets scores that are equal in exact arithmetic tie.
    odds = {k: np.round(log_odds(log_posterior, k), 10) for k in rows}
    areas = [
        area_under_curve(odds[own][rows[own]], odds[own][rows[other]])
        for pair in combinations(rows, 2)
        for own, other in (pair, pair[::-1])
    ]
    return float(np.mean(areas)) if areas else np.nan


def roc_points(is_positive: BoolArray, score: FloatArray) -> tuple[FloatArray, FloatArray]:
    """False and true positive rates at every cut-off, from (0, 0) to (1, 1)."""
    cuts = np.unique(score)[::-1]
    false, true = (
        np.r_[0, 1 - np.sort(score[rows]).searchsorted(cuts) / rows.sum()]
        for rows in (~is_positive, is_positive)
    )
    return false, true


def reliability(y: IntArray, posterior: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Rows, mean confidence and accuracy in each occupied tenth of the largest posterior."""
    confidence = posterior.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.intp), CALIBRATION_BINS - 1)
    _, bins, rows = np.unique(bins, return_inverse=True, return_counts=True)
    right = posterior.argmax(axis=1) == y
    return rows, np.bincount(bins, confidence) / rows, np.bincount(bins, right) / rows


def calibration_error(y: IntArray, posterior: FloatArray) -> float:
    """The mean gap between confidence and accuracy, over the bins of `reliability`."""
    rows, confidence, accuracy = reliability(y, posterior)
    return float(rows @ np.abs(confidence - accuracy) / rows.sum())
