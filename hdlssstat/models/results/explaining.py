"""Each feature's part in each call."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.newdata import NewRows
from hdlssstat.models.results.locked import Locked
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows

# For the rule's columns, each one's part in each row's score of one class less another's.
Parts = Callable[[Matrix, IntArray, IntArray], FloatArray]


def explanation(locked: Locked[Any], split: Parts, new: NewRows, calls: Prediction) -> pd.DataFrame:
    calls = replace(calls, called=calls.leading)
    names = locked.features[locked.fitted.rule.columns]
    called, against = calls.called, calls.runners_up
    if locked.design.covariates is not None:
        names = names.append(locked.design.covariates.names)
    parts: FloatArray = np.empty((0, len(names)))
    if len(called):
        parts = _calibrated(locked, split(new.rows.x, called, against), new.rows, calls)
    rows, decode = np.arange(len(called)), locked.design.labels.decode
    odds = calls.log_posterior[rows, called] - calls.log_posterior[rows, against]
    table = pd.DataFrame(new.spread(parts, np.nan), new.index, names)
    table.attrs["odds"] = {
        "called": decode(new.spread(called, NO_CALL), new.index).tolist(),
        "against": decode(new.spread(against, NO_CALL), new.index).tolist(),
        "baseline": new.spread(odds - parts.sum(axis=1), np.nan).tolist(),
    }
    return table


def _calibrated(
    locked: Locked[Any], parts: FloatArray, rows: Rows, calls: Prediction
) -> FloatArray:
    """Calibration stretches each row's log odds, and all its parts alike."""
    calibration, called, against = locked.calibration, calls.called, calls.runners_up
    if calibration is None:
        return parts
    before = replace(locked.fitted, calibrate=None, restate=None, cutoff=None).predict_prepared(
        rows
    )
    stretch = calibration.stretch(before.log_posterior, called, against)
    slopes = calibration.slopes[:, called] - calibration.slopes[:, against]
    return np.hstack([parts * stretch[:, None], calibration.deviations(rows) * slopes.T])
