"""Measures of a classifier's performance, from true classes and posteriors."""

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray

CALIBRATION_BINS = 10
_BOOTSTRAPS = 400
_LARGEST = 1e300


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


def lower_quantile(values: FloatArray, share: float) -> float:
    """The value below which a new one like these falls, on average, that share of the time."""
    if len(values) == 0:
        return -np.inf
    return float(np.quantile(np.clip(values, -_LARGEST, _LARGEST), share, method="weibull"))


def roc_band(
    is_positive: BoolArray, score: FloatArray, units: IntArray, inflation: float
) -> FloatArray:
    """False positive rates, and pointwise 95% limits of the sensitivity at each.

    Units are resampled by the Bayesian bootstrap, with weights whose variance is `inflation`.
    """
    order, grid = np.argsort(-score, kind="stable"), np.linspace(0, 1, 101)
    last_of_tie = np.r_[np.diff(score[order]) != 0, True]
    random, curves = np.random.default_rng(0), []
    for _ in range(_BOOTSTRAPS):
        weights = random.gamma(1 / inflation, size=units.max() + 1)[units][order]
        sides = (
            np.cumsum(weights * side[order])[last_of_tie] for side in (~is_positive, is_positive)
        )
        false, true = (np.r_[0, side / side[-1]] for side in sides)
        curves.append(np.interp(grid, false, true))
    return np.vstack([grid, np.quantile(curves, [0.025, 0.975], axis=0)])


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
