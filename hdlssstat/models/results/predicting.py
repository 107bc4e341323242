"""What a fitted model says about new rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sized
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.assessment import unlike
from hdlssstat.assessment.selection import raw_columns
from hdlssstat.errors import DataError, HdlssWarning, UndefinedError
from hdlssstat.inputs.arguments import flag, number
from hdlssstat.inputs.newdata import About, NewRows, require_known
from hdlssstat.inputs.table import Table
from hdlssstat.models.results.base import FittedModel, MethodT
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import class_moments
from hdlssstat.preprocess.batches import Alignment, cohort_alignment
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import transformed
from hdlssstat.stats.shift import Scale
from hdlssstat.stats.typicality import Envelope, fit_envelope

Compute = Callable[[Matrix], FloatArray]
_WIDE = 100  # features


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

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(self._sample.x, self._sample.moments, self.rule.columns)

    @cached_property
    def _unmixed_scale(self) -> Scale:
        """The same before a step mixes the features, which may hide a change of scale."""
        x, y = self._unmixed(self.model.sample.rows), self.model.sample.y
        if x is None:
            raise UndefinedError("No step mixes the features.")
        return Scale.of(x, class_moments(x, y, len(self.classes)), np.arange(x.shape[1]))

    def _unmixed(self, rows: Rows) -> Matrix | None:
        """The rows as the first step that mixes the features meets them, if there is one."""
        transforms = self.fitted.transforms
        columns: FloatArray = np.zeros(self.design.features.count)
        for place, transform in enumerate(transforms):
            carried = transform.carry(columns)
            if carried is None:
                return transformed(rows, transforms[:place]).x
            columns = carried
        return None

    @cached_property
    def _calls_blank_rows(self) -> bool:
        """Whether a training row lacked every required feature, so that the error counts such."""
        if self.design.missing != "impute" or len(self._required) == 0:
            return False
        x = self.model.sample.x.select(self._required)
        return bool((np.bincount(x.gaps[0]) == x.shape[1]).any())

    @cached_property
    def _ends(self) -> FloatArray:
        """Each covariate's least and greatest value in training."""
        values = self.model.sample.rows.covariates
        if values is None:
            raise UndefinedError("The model has no covariates.")
        return np.stack([np.fmin.reduce(values), np.fmax.reduce(values)])

    def _unlike(self, new: NewRows, about: About) -> np.ndarray:
        """How each row is unlike the training rows. A wide table on another scale is refused."""
        is_new = new is not vars(self).get("_training_rows")
        if not (is_new and new.usable.any() and self._has("_scale")):
            return np.full(len(new.usable), "", dtype=object)
        departures = self._scale.departures(new.rows.x)
        # In a few features, a whole table may rightly lie outside the training rows' range.
        is_wide = self.design.features.count >= min(self.nobs, _WIDE)
        if is_wide and not flag("allow_shift", about.get("allow_shift", False)):
            unlike.refuse_another_scale(departures)
            if new.unmixed is not None and self._has("_unmixed_scale"):
                unlike.refuse_another_scale(self._unmixed_scale.departures(new.unmixed))
        reasons, covariates = unlike.reasons(departures, self._features), self.design.covariates
        if covariates is not None and new.rows.covariates is not None and self._has("_ends"):
            wild = unlike.wild_covariates(new.rows.covariates, self._ends, covariates.names)
            reasons = np.where(reasons == "", wild, reasons)
        return new.spread(reasons, "")

    def _read(self, new: Any, about: About, required: IntArray | None = None) -> NewRows:
        """New rows, or else the training rows, as the method sees them."""
        require_known(about)
        if new is None:
            if about.get("batch") is not None or about.get("covariates") is not None:
                raise DataError(
                    "`batch` and `covariates` go with new rows, and the training rows have their "
                    "own. Pass the rows too, or leave these out."
                )
            return self._training_rows
        design = self.design
        required = self._required if required is None else required
        calls_blanks = self._has("_calls_blank_rows") and self._calls_blank_rows
        found = NewRows.read(design, new, required, about, calls_blanks)
        if not found.usable.any():
            return found
        rows = self.fitted.prepare(found.rows)
        if design.batches is None and rows.batch is not None:
            return replace(found, rows=self._cohort_alignment.apply(rows))
        return replace(found, rows=rows, unmixed=self._unmixed(found.rows))

    @cached_property
    def _training_rows(self) -> NewRows:
        """They are prepared as new rows would be, without their labels."""
        model = self.model
        table = Table(model.sample.x.values, model.index, None)
        return NewRows(
            table, np.ones(self.nobs, dtype=bool), self.fitted.prepare(model.sample.rows)
        )

    @cached_property
    def _cohort_alignment(self) -> Alignment:
        return cohort_alignment(self._sample)

    @cached_property
    def _weights(self) -> FloatArray:
        """Each raw feature's share in the rule. Features that a step mixed share alike."""
        weights, columns = np.zeros(self.design.features.count), raw_columns(self._sample)
        if columns is not None:
            weights[columns[self.rule.columns]] = self._importance[self.rule.columns].clip(0)
        if not weights.any():
            weights[self._required] = 1
        return weights / max(weights.sum(), np.finfo(float).tiny)

    @property
    def _importance(self) -> FloatArray:
        """Each prepared feature's part in separating the classes, on any scale."""
        return self._sample.moments.between_share

    def _checked(self, new: Any, about: About) -> NewRows:
        """New rows, with a warning of whatever makes their predictions doubtful."""
        rows = self._read(new, about)
        doubts = self._doubts(rows) + unlike.row_warnings(self._unlike(rows, about), rows.index)
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=3)  # the line that called the model
        return rows

    def _doubts(self, new: NewRows) -> list[HdlssWarning]:
        """What the table as a whole lacks."""
        doubts: list[HdlssWarning] = []
        lacking = new.rows.unmeasured
        if lacking is not None and self._has("_weights"):
            share = float(self._weights[lacking].sum())
            doubts.append(unlike.absence_warning(self.feature_names[lacking], share))
        if self.design.batches is not None and new.rows.batch is None:
            doubts.append(unlike.batch_warning())
        return doubts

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
