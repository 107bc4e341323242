"""Which features drove a call, and which classes a row could plausibly be."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.arguments import probability
from hdlssstat.inputs.newdata import About
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.panels import Panels
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.postprocess.sets import prediction_sets
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows


class Explaining(Panels[MethodT, RuleT]):
    """Prediction sets, and each feature's part in each call."""

    def predict_set(
        self, new: Any = None, *, level: float = 0.9, **about: Unpack[About]
    ) -> pd.DataFrame:
        """For each row, the classes that cannot be ruled out.

        The limits come from the held-out posteriors of `error_estimate`. They hold the level in
        every class that has 1 / (1 - level) - 1 training rows, and over all rows otherwise.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.
        level : float
            The share of new rows whose set should hold their true class.

        Returns
        -------
        DataFrame
            Booleans, a column for each class. A set is never empty. A row with a missing value that
            cannot be predicted rules nothing out.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.predict_set(khan.test_exog, level=0.9).shape
        (20, 4)
        """
        level, estimate = probability("level", level), self.error_estimate
        rows = self._checked(new, about)
        sets = prediction_sets(self._predict(rows), estimate.prediction, estimate.y, level)
        return pd.DataFrame(rows.spread(sets, True), rows.index, self.classes)

    def explain(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each feature's part in the log odds of each row's call, against the next likeliest class.

        A part is measured from the feature's training mean, and is positive if it favours the call.
        It is defined for rules that add up a term for each feature, which excludes rank profiles,
        kernels, and covariances that differ by class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each feature in use, then for any covariates. `attrs["odds"]` has each
            row's `called` class, the class it is `against`, and the `baseline` that completes the
            sum.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.explain(khan.test_exog).shape
        (20, 43)
        """
        found = self._checked(new, about)
        names = self._features[self.rule.columns]
        if self.design.covariates is not None:
            names = names.append(self.design.covariates.names)
        prediction = self._predict(found)
        called, against = prediction.called, prediction.runners_up
        parts = (
            self._calibrated_parts(found.rows, prediction)
            if len(called)
            else np.empty((0, len(names)))
        )
        baseline = _gaps(prediction.log_posterior, called, against) - parts.sum(axis=1)
        table = pd.DataFrame(found.spread(parts, np.nan), found.index, names)
        decode = self.design.labels.decode
        table.attrs["odds"] = {
            "called": decode(found.spread(called, NO_CALL), found.index).tolist(),
            "against": decode(found.spread(against, NO_CALL), found.index).tolist(),
            "baseline": found.spread(baseline, np.nan).tolist(),
        }
        return table

    def _calibrated_parts(self, rows: Rows, prediction: Prediction) -> FloatArray:
        called, against = prediction.called, prediction.runners_up
        parts, calibration = self._parts(rows.x, called, against), self._calibration
        if calibration is None:
            return parts
        # Calibration stretches each row's log odds, and all its parts alike.
        before = takewhile(lambda each: each is not calibration, self.fitted.adjustments)
        scores = (
            replace(self.fitted, adjustments=tuple(before)).predict_prepared(rows).log_posterior
        )
        stretch = calibration.stretch(scores, called, against)
        slopes = calibration.slopes[:, called] - calibration.slopes[:, against]
        return np.hstack([parts * stretch[:, None], calibration.deviations(rows) * slopes.T])

    def _parts(self, x: Matrix, first: IntArray, second: IntArray) -> FloatArray:
        """For the rule's columns, each one's part in each row's score of `first` less `second`."""
        (centre, directions), columns = self._linear_form(), self.rule.columns
        directions = directions[:, columns]
        return (x.dense(columns) - centre[columns]) * (directions[first] - directions[second])

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        """The centre and directions of a rule whose scores are (x - centre) @ directions.T."""
        raise UndefinedError(
            "This classifier is not linear in the features, so a call cannot be split among them. "
            'Fit the default method with `max_features`, or use method="nsc" or "lda".'
        )


def _gaps(scores: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
    rows = np.arange(len(scores))
    return scores[rows, first] - scores[rows, second]
