"""Cohen's weighted kappa, for classes that have an order."""

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.prediction import NO_CALL
from hdlssstat.stats.intervals import UNDEFINED, Estimate, Intervals
from hdlssstat.stats.metrics import confusion_counts

_ADDED_ROWS = 2


def weighted_kappa(
    y: IntArray, called: IntArray, n_classes: int, power: int, intervals: Intervals
) -> Estimate:
    """A call that is d classes away has the weight d to the `power`. `called` is repeats by rows.

    The interval of Fleiss, Cohen and Everitt (1969) has no width if no call is wrong, and is too
    narrow if a distant miss is rare. So it is joined with that of the table after two more rows
    are spread over its cells. Both are normal on Fisher's z scale.
    """
    is_called, truth = called != NO_CALL, np.broadcast_to(y, called.shape)
    if len(np.unique(truth[is_called])) < 2:
        return UNDEFINED
    shares = confusion_counts(truth[is_called], called[is_called], n_classes) / is_called.sum()
    weights = np.abs(np.subtract.outer(*[np.arange(n_classes)] * 2)) ** float(power)
    # Each row's part in the estimate's deviation, which shows how far groups err together.
    by_truth, by_call = weights @ shares.sum(axis=0), shares.sum(axis=1) @ weights
    ratio = (weights * shares).sum() / (shares.sum(axis=1) @ by_truth)
    parts = weights - ratio * (by_truth[:, None] + by_call)
    influence = np.where(is_called, (parts - (parts * shares).sum())[truth, called], 0)
    counted = is_called.mean(axis=0)
    table = shares * intervals.effective_rows(influence.mean(axis=0), counted)
    plain, smoothed = (
        _on_z_scale(each, weights, intervals.quantile(counted > 0))
        for each in (table, table + _ADDED_ROWS / n_classes**2)
    )
    return Estimate(
        plain.estimate, min(plain.lower, smoothed.lower), max(plain.upper, smoothed.upper)
    )


def _on_z_scale(table: FloatArray, weights: FloatArray, quantile: float) -> Estimate:
    from statsmodels.stats.inter_rater import cohens_kappa

    with np.errstate(all="ignore"):  # its test against zero may have no variance
        found = cohens_kappa(table, weights)
    kappa = float(found.kappa)
    if abs(kappa) > 1 - 1e-12:
        return Estimate(kappa, kappa, kappa)
    half = quantile * np.sqrt(max(0, found.var_kappa)) / (1 - kappa**2)
    return Estimate(kappa, *np.tanh(np.arctanh(kappa) + half * np.array([-1, 1])).tolist())
