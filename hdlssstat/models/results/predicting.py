"""What a fitted model says about new rows."""

from __future__ import annotations

from collections.abc import Callable, Sized
from functools import cached_property
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd

from hdlssstat.inputs.arguments import number
from hdlssstat.inputs.newdata import NewRows
from hdlssstat.inputs.table import Table
from hdlssstat.models.results.base import FittedModel, MethodT
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats.typicality import Envelope, fit_envelope


class About(TypedDict, total=False):
    """The keywords that go with new rows, which `Results.predict` describes."""


class Predicting(FittedModel[MethodT, RuleT]):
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
            Nothing else goes with new rows.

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
        rows = self._read(new, about)
        calls = self._predict(rows).decisive_calls(min_gap)
        return self.design.labels.decode(rows.spread(calls, NO_CALL), rows.index)

    def predict_proba(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's posterior probability of each class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            What goes with new rows, as in `predict`.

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
        rows = self._read(new, about)
        posterior = rows.spread(self._predict(rows).posterior, np.nan)
        return pd.DataFrame(posterior, rows.index, self.classes)

    def typicality(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """For each row and class, the chance that a member of the class is more unusual.

        Posteriors always add up to one, even for a row that is like no class; typicalities do
        not. Where covariances have full rank they are exact under normality. Otherwise they are
        approximate, and NaN for a class of fewer than three rows.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            What goes with new rows, as in `predict`.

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
        compute = self._training_typicality if new is None else self._typicality
        everything = self.fitted.inputs(np.arange(len(self._features)))
        return self._frame(new, about, compute, self.classes, everything)

    def atypical(
        self, new: Any = None, *, alpha: float = 0.01, **about: Unpack[About]
    ) -> pd.Series:
        """Whether each row is unlike every class.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            What goes with new rows, as in `predict`.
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

    def _read(self, new: Any, about: About, required: IntArray | None = None) -> NewRows:
        """New rows, or else the training rows, as the method sees them."""
        if new is None:
            table = Table(self._sample.x.values, self.model.index, None)
            return NewRows(table, np.ones(self.nobs, dtype=bool), self._sample.rows)
        found = NewRows.read(self.design, new, self._required if required is None else required)
        if not found.usable.any():
            return found
        return NewRows(found.table, found.usable, self.fitted.prepare(found.rows))

    def _predict(self, new: NewRows) -> Prediction:
        if not new.usable.any():
            return Prediction.of(np.empty((0, len(self.classes))))
        return self.fitted.predict_prepared(new.rows)

    def _frame(
        self,
        new: Any,
        about: About,
        compute: Callable[[Matrix], FloatArray],
        columns: Sized,
        required: IntArray | None = None,
    ) -> pd.DataFrame:
        """`compute` of the prepared rows, with NaN for those that have a missing value."""
        rows = self._read(new, about, required)
        values = compute(rows.rows.x) if rows.usable.any() else np.empty((0, len(columns)))
        return pd.DataFrame(rows.spread(values, np.nan), rows.index, columns)
