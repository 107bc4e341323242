"""Predictions set against true classes, row by row and class by class."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from hdlssstat.inputs.labels import Labels
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, row_norms
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats import metrics

Measure = TypeVar("Measure", bound=Callable[..., Any])
BRIER_CONVENTION = (
    "The Brier score is summed over the classes, and runs from 0 to 2. For two classes it is "
    "twice that of yardstick and scikit-learn."
)


def of_scored_rows(measure: Measure) -> Measure:
    """A measure of the posteriors leaves out the rows that have none."""

    @wraps(measure)
    def of_those(self: Outcomes, *arguments: Any, **options: Any) -> Any:
        return measure(self._scored, *arguments, **options)

    return cast(Measure, of_those)


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """The fields of an `Assessment`, and what follows from them by counting.

    Measures of the calls are of the rows that got one, and `n_uncalled` counts the others.
    """

    scheme: str
    labels: Labels
    index: pd.Index
    y: IntArray
    prediction: Prediction  # with a first axis for the repeats
    costs: FloatArray | None = None
    groups: IntArray | None = None
    fold: IntArray | None = None  # (repeats, rows), counted from 1; None if none was held out
    n_dropped: int = 0
    n_unlike: int = 0
    n_seen: int = 0
    n_reference: int = 0  # rows that the model was adapted on
    positive: int | None = None
    batches: pd.Index | None = None
    batch: IntArray | None = None  # each row's place among `batches`
    transfer: Prediction | None = None  # of each batch, when it was left out whole
    remarks: tuple[str, ...] = ()
    model_hash: str | None = None  # of the model that was applied, if the rows are a test set
    only_call: int | None = None  # of a final rule without features, unlike its folds' rules

    @property
    def nobs(self) -> int:
        """The number of rows assessed."""
        return len(self.y)

    @property
    def repeats(self) -> int:
        """How many times each row was predicted."""
        return len(self.prediction.called)

    @property
    def n_errors(self) -> float:
        """The number of rows misclassified."""
        return self._count(self.missed)

    @property
    def n_uncalled(self) -> float:
        """The number of rows that got no call: in a grey zone, or not fit to be scored."""
        return self._count(~self._is_called)

    @property
    def error_rate(self) -> float:
        """The share of the calls that were wrong."""
        return self._mean_of_calls(self.missed)

    @property
    def baseline_error(self) -> float:
        """The error of calling them all their largest class, on the rows of `error_rate`."""
        return self._mean_of_calls(
            np.broadcast_to(self.y != self._counts.sum(axis=1).argmax(), self.missed.shape)
        )

    @property
    def balanced_error(self) -> float:
        """The mean of the classes' error rates."""
        return float(1 - self.sensitivity.mean())

    @property
    def mean_cost(self) -> float:
        """The mean misclassification cost; the error rate if no costs were given."""
        return self._mean_of_calls(self.losses)

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts, with true classes in rows and predicted classes in columns."""
        classes = self.labels.classes
        return pd.DataFrame(self._counts, classes.rename("true"), classes.rename("predicted"))

    @property
    def sensitivity(self) -> pd.Series:
        """For each class, the share of its rows called that class."""
        return self._share(self._counts.diagonal(), self._counts.sum(axis=1), "sensitivity")

    @property
    def specificity(self) -> pd.Series:
        """For each class, the share of other rows not called that class."""
        counts = self._counts
        others = counts.sum() - counts.sum(axis=1)
        return self._share(others - counts.sum(axis=0) + counts.diagonal(), others, "specificity")

    @property
    def observed(self) -> pd.Series:
        """The true class of each row."""
        return self.labels.decode(self._all_y, self._all_index)

    @property
    def predicted(self) -> pd.Series:
        """The class given to each row."""
        return self.labels.decode(self.prediction.called.ravel(), self._all_index)

    @property
    def posterior(self) -> pd.DataFrame:
        """Each row's probability of each class."""
        return pd.DataFrame(np.exp(self._log_posterior), self._all_index, self.labels.classes)

    @property
    def misclassified(self) -> pd.DataFrame:
        """The rows that were missed, with the posteriors of their true and predicted classes."""
        posterior, rows = np.exp(self._log_posterior), np.arange(len(self._all_y))
        columns = {
            "true": self.observed.array,
            "predicted": self.predicted.array,
            "posterior_true": posterior[rows, self._all_y],
            "posterior_predicted": posterior[rows, self.prediction.called.ravel()],
        }
        return pd.DataFrame(columns, self._all_index)[self.missed.ravel()]

    @property
    @of_scored_rows
    def brier(self) -> float:
        """The mean squared error of the posteriors, summed over classes: from 0 to 2.

        For two classes it is twice that of yardstick and scikit-learn.
        """
        truth = indicator(self._all_y, len(self.labels.classes))
        return float(row_norms(np.exp(self._log_posterior) - truth).mean())

    @property
    @of_scored_rows
    def log_loss(self) -> float:
        """The mean of minus the log posterior of the true class. It is not clipped."""
        return float(self._row_log_losses.mean())

    @property
    def _row_log_losses(self) -> FloatArray:
        return -self.prediction.log_posterior[:, np.arange(self.nobs), self.y].mean(axis=0)

    @property
    @of_scored_rows
    def calibration_error(self) -> float:
        """The mean gap between the largest posterior and how often it is right, in ten bins."""
        return metrics.calibration_error(self._all_y, np.exp(self._log_posterior))

    def _share(self, part: IntArray, whole: IntArray, name: str) -> pd.Series:
        return pd.Series(part / np.where(whole > 0, whole, np.nan), self.labels.classes, name=name)

    @property
    def missed(self) -> np.ndarray:
        """Whether each row was misclassified: (repeats, rows)."""
        return (self.prediction.called != self.y) & self._is_called

    @property
    def losses(self) -> FloatArray:
        """The cost of each call, or one for each error: (repeats, rows). No call is an error."""
        return self.prediction.losses(self.y, self.costs)

    @property
    def _counts(self) -> IntArray:
        rows, count = self._is_called.ravel(), len(self.labels.classes)
        return metrics.confusion_counts(
            self._all_y[rows], self.prediction.called.ravel()[rows], count
        )

    @property
    def _uncalled(self) -> IntArray:
        """How many rows of each class got no call, summed over the repeats."""
        return np.bincount(
            self._all_y[~self._is_called.ravel()], minlength=len(self.labels.classes)
        )

    @property
    def _is_called(self) -> BoolArray:
        return self.prediction.called != NO_CALL

    def _count(self, rows: BoolArray) -> float:
        return int(rows.sum()) if self.repeats == 1 else int(rows.sum()) / self.repeats

    def _mean_of_calls(self, values: np.ndarray) -> float:
        return float(values[self._is_called].mean()) if self._is_called.any() else np.nan

    @property
    def _is_flattered(self) -> bool:
        """Whether the model had met some of the rows."""
        return bool(self.n_seen or self.n_reference) or self.scheme == "resubstitution"

    @property
    def _is_scored(self) -> BoolArray:
        """Only a test set's rows may have no posteriors."""
        return ~np.isnan(self.prediction.log_posterior[0, :, 0]) | (self.fold is not None)

    @property
    def _scored(self) -> Self:
        return self if self._is_scored.all() else self._take(self._is_scored)

    def _take(self, rows: BoolArray | IntArray) -> Self:
        """The assessment of some of the rows."""
        return replace(
            self,
            index=self.index[rows],
            y=self.y[rows],
            prediction=self.prediction.take(rows),
            groups=None if self.groups is None else pd.factorize(self.groups[rows])[0],
            fold=None if self.fold is None else self.fold[:, rows],
            batch=None if self.batch is None else self.batch[rows],
            transfer=None,
        )

    @cached_property
    def _log_posterior(self) -> FloatArray:
        return np.concatenate(self.prediction.log_posterior)

    @property
    def _all_y(self) -> IntArray:
        return np.tile(self.y, self.repeats)

    @property
    def _all_index(self) -> pd.Index:
        if self.repeats == 1:
            return self.index
        levels = [range(self.repeats), self.index.to_flat_index()]
        return pd.MultiIndex.from_product(levels, names=["repeat", self.index.name])
