"""Measures of a classifier's performance, from true classes and posteriors."""

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray

CALIBRATION_BINS = 10


def exact_interval(events: float, trials: float, alpha: float) -> tuple[float, float]:
    """The Clopper-Pearson interval for a proportion. The counts need not be whole."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(events, trials, alpha, method="beta")
    return float(low), float(high)


def confusion_counts(y: IntArray, called: IntArray, n_classes: int) -> IntArray:
    """True classes by called classes."""
    cells = np.bincount(y * n_classes + called, minlength=n_classes**2)
    return cells.reshape(n_classes, n_classes)


def placements(
    score: FloatArray, is_positive: BoolArray, strata: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Of each row's pairs with the other side in its stratum: how many are in order, and how many.

    A pair is in order if the positive outscores the negative; a tie counts one half.
    """
    won, met = np.zeros((2, len(score)))
    for stratum in np.unique(strata):
        for side, sign in ((is_positive, 1), (~is_positive, -1)):
            own = side & (strata == stratum)
            rivals, values = np.sort(sign * score[~side & (strata == stratum)]), sign * score[own]
            won[own] = (
                rivals.searchsorted(values, "left") + rivals.searchsorted(values, "right")
            ) / 2
            met[own] = len(rivals)
    return won, met


def log_odds(log_posterior: FloatArray, k: int) -> FloatArray:
    """Class k against the rest. Unlike a probability, it keeps its order near certainty."""
    odds = log_posterior[..., k] - np.logaddexp.reduce(np.delete(log_posterior, k, -1), axis=-1)
    # Rounding lets scores that are equal in exact arithmetic tie.
    return np.round(odds, 10)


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
