"""Held-out performance against the number of training rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.errors import DataError
from hdlssstat.procedure.folds import Fold, levelled_folds, thinned_folds
from hdlssstat.procedure.sample import Sample

_FOLDS = 5
SHARES = (0.2, 0.35, 0.5, 0.75, 1.0)


def learning_curve(
    assess: Callable[[Sequence[Fold]], Assessment], sample: Sample, shares: Sequence[float]
) -> pd.DataFrame:
    """Every size is tested on the same folds, and each training part lies within the next."""
    folds, found = levelled_folds(sample, _FOLDS), {}
    for share in sorted(shares):
        thinned = thinned_folds(sample, folds, share)
        size = round(len(sample) - np.mean([len(fold.absent) for fold in thinned]))
        if size in found:
            continue
        try:
            one = assess(thinned)
        except DataError:
            if share == max(shares):
                raise
            continue  # too few rows for the method
        found[size] = (one.error_rate, *one.conf_int(), one.balanced_error, one.auc, one.log_loss)
    columns = ["error", "lower", "upper", "balanced_error", "auc", "log_loss"]
    return pd.DataFrame(list(found.values()), pd.Index(list(found), name="rows"), columns)
