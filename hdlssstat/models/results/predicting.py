"""What a fitted model says about new rows."""

from __future__ import annotations

from collections.abc import Callable, Sized
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import number
from hdlssstat.inputs.newdata import About, NewRows
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.new_rows import CheckingRows
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats.typicality import Envelope, fit_envelope

Compute = Callable[[Matrix], FloatArray]


class Predicting(CheckingRows[MethodT, RuleT]):
    """Calls, posteriors and typicality."""

    def predict(self, new: Any = None, *, min_gap: float = 0, **about: Unpack[About]) -> pd.Series:
        """The class of each row.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows, which need only the `required_features`. By default the training rows.
        min_gap : float
            No call is made where the two largest posteriors differ by less than this.
        **about
            `batch` is each row's batch, or one name for all. A batch that was not in training is
            aligned by its own rows, which needs five of them and assumes the training mix of
            classes. `covariates` are needed if the model has them, unless `new` holds them.
            `allow_shift=True` predicts a table that is plainly on another scale than the training
            data, which is otherwise refused if the data are wide.

        Returns
        -------
        Series
            Missing where no call is made, or where the row has a missing value and the model has
            `missing="drop"`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.predict(khan.test_exog).head(3).tolist()
        ['NB', 'EWS', 'RMS']
        """
        min_gap = number("min_gap", min_gap, 0, 1)
        rows = self._checked(new, about)
        calls = self._predict(rows).decisive_calls(min_gap)
        return self.design.labels.decode(rows.spread(calls, NO_CALL), rows.index)

    def predict_proba(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's posterior probability of each class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.predict_proba(khan.test_exog).shape
        (20, 4)
        """
        rows = self._checked(new, about)
        posterior = rows.spread(self._predict(rows).posterior, np.nan)
        return pd.DataFrame(posterior, rows.index, self.classes)

    def unlike(self, new: Any, **about: Unpack[About]) -> pd.Series:
        """How each new row is plainly unlike the training rows: on another scale, or a wild cell.

        `predict` warns of these rows. For a finer test, see `atypical`.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix
            New rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        Series
            The reason in words, or an empty string for an ordinary row.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.unlike(khan.test_exog[:1].assign(V9=9999)).item()
        "'V9' is far outside its training range"
        """
        rows = self._read(new, about)
        return pd.Series(self._unlike(rows, {"allow_shift": True}), rows.index, name="unlike")

    def typicality(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """For each row and class, the chance that a member of the class is more unusual.

        Posteriors always add up to one, even for a row that is like no class; typicalities do
        not. Where covariances have full rank they are exact under normality. Otherwise they are
        approximate, and NaN for a class of fewer than three rows. They are taken over all the
        features if the rows have them, and otherwise over those that the rule uses.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> res.typicality(khan.test_exog).shape
        (20, 4)
        """
        if new is None:
            return self._frame(None, about, self._training_typicality, self.classes)
        try:
            rows = self._read(new, about, self.fitted.inputs(np.arange(len(self._features))))
        except DataError:
            if not self._has("_narrow_envelope"):
                raise
            rows = self._read(new, about)
            return self._table(rows, self._narrow_typicality, self.classes)
        return self._table(rows, self._typicality, self.classes)

    def atypical(
        self, new: Any = None, *, alpha: float = 0.01, **about: Unpack[About]
    ) -> pd.Series:
        """Whether each row is unlike every class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.
        alpha : float
            A row is atypical if none of its typicalities reaches this.

        Returns
        -------
        Series
            True or false; missing where that turns on a typicality that is.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda")
        >>> int(res.atypical().sum())
        0
        """
        typicality = self.typicality(new, **about)
        unlike = ~(typicality >= number("alpha", alpha, 0, 1)).any(axis=1).rename("atypical")
        unknown = unlike & typicality.isna().any(axis=1)
        return unlike.astype("boolean").mask(unknown) if unknown.any() else unlike

    def _typicality(self, x: Matrix) -> FloatArray:
        return self._envelope.typicality(x)

    def _training_typicality(self, x: Matrix) -> FloatArray:
        return self._typicality(x)

    @cached_property
    def _envelope(self) -> Envelope:
        return fit_envelope(self._sample)

    def _narrow_typicality(self, x: Matrix) -> FloatArray:
        if self._narrow_envelope is None:
            return self._typicality(x)
        return self._narrow_envelope.typicality(x.select(self.rule.columns))

    @cached_property
    def _narrow_envelope(self) -> Envelope | None:
        """For a rule that does without some features that vary."""
        sample, columns = self._sample, self.rule.columns
        if len(columns) >= sample.moments.varying.sum():
            return None
        return fit_envelope(sample.with_features(sample.x.select(columns)))

    def _predict(self, new: NewRows) -> Prediction:
        if not new.usable.any():
            return Prediction.of(np.empty((0, len(self.classes))))
        return self.fitted.predict_prepared(new.rows)

    def _frame(self, new: Any, about: About, compute: Compute, columns: Sized) -> pd.DataFrame:
        """`compute` of new rows, which are checked as for a prediction."""
        rows = self._read(new, about)
        self._unlike(rows, about)
        return self._table(rows, compute, columns)

    def _table(self, rows: NewRows, compute: Compute, columns: Sized) -> pd.DataFrame:
        """`compute` of the prepared rows, with NaN for those that have a missing value."""
        values = compute(rows.rows.x) if rows.usable.any() else np.empty((0, len(columns)))
        return pd.DataFrame(rows.spread(values, np.nan), rows.index, columns)
