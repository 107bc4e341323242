"""How well a classifier did on rows whose classes are known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlssstat.inputs.arguments import number
from hdlssstat.inputs.labels import Labels
from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, row_norms
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.records import record
from hdlssstat.stats import metrics
from hdlssstat.summary import Block, Summary, cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_COLUMNS, _MOST_ROWS = 8, 15


@record("assessment")
@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """Predictions set against true classes.

    After repeated cross-validation, rates are means over the repeats, `confusion` is their sum,
    and `predicted` and `posterior` have a row for each repeat and row.

    Attributes
    ----------
    scheme : str
        How the predictions were made, such as "leave-one-out".

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
    >>> res.evaluate(khan.test_endog, khan.test_exog)
    <Assessment, test set: error 0.000 on 20 rows (95% interval 0.000 to 0.168)>
    """

    scheme: str
    labels: Labels
    index: pd.Index
    y: IntArray
    prediction: Prediction  # with a first axis for the repeats
    costs: FloatArray | None = None
    groups: IntArray | None = None
    fold: IntArray | None = None  # (repeats, rows), counted from 1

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
        total = int(self.missed.sum())
        return total if self.repeats == 1 else total / self.repeats

    @property
    def error_rate(self) -> float:
        """The share of rows misclassified."""
        return float(self.missed.mean())

    def conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """The Clopper-Pearson interval for the error rate.

        It is exact for a test set, and approximate under cross-validation, whose folds share
        training rows. Repeats do not narrow it, and groups that err together widen it.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        tuple of float
            The lower and upper limits.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> round(res.evaluate(khan.test_endog, khan.test_exog).conf_int()[1], 3)
        0.168
        """
        rows = metrics.effective_rows(self.missed.mean(axis=0), self.groups)
        return metrics.exact_interval(self.error_rate * rows, rows, number("alpha", alpha, 0, 1))

    @property
    def baseline_error(self) -> float:
        """The error of calling every row the largest class."""
        return float(1 - np.bincount(self.y).max() / self.nobs)

    @property
    def balanced_error(self) -> float:
        """The mean of the classes' error rates."""
        return float(1 - self.sensitivity.mean())

    @property
    def mean_cost(self) -> float:
        """The mean misclassification cost; the error rate if no costs were given."""
        return float(self.losses.mean())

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
    def auc(self) -> float:
        """The area under the ROC curve; for several classes, Hand and Till's mean over pairs."""
        repeats = self.prediction.log_posterior
        return float(np.mean([metrics.multiclass_auc(self.y, repeat) for repeat in repeats]))

    @property
    def brier(self) -> float:
        """The mean squared error of the posteriors, summed over classes: from 0 to 2."""
        truth = indicator(self._all_y, len(self.labels.classes))
        return float(row_norms(np.exp(self._log_posterior) - truth).mean())

    @property
    def log_loss(self) -> float:
        """The mean of minus the log posterior of the true class. It is not clipped."""
        return float(-np.take_along_axis(self._log_posterior, self._all_y[:, None], 1).mean())

    @property
    def calibration_error(self) -> float:
        """The mean gap between the largest posterior and how often it is right, in ten bins."""
        return metrics.calibration_error(self._all_y, np.exp(self._log_posterior))

    def summary(self) -> Summary:
        """The error with its interval and baseline, the other metrics and the confusion table.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.loo().summary().title
        'Classifier assessment'
        """
        return Summary("Classifier assessment", self._blocks(f"Performance: {self.scheme}"))

    def _blocks(self, title: str) -> tuple[Block, ...]:
        """The two tables of the summary."""
        low, high = self.conf_int()
        left = [
            ("Error rate", f"{self.error_rate:.3f} ({self.n_errors:.6g} of {self.nobs:,})"),
            ("95% interval", f"{low:.3f} to {high:.3f}"),
            ("Majority-class error", self.baseline_error),
            ("Balanced error", self.balanced_error),
        ]
        right = [
            ("AUC", self.auc),
            ("Brier score", f"{self.brier:.3f}"),
            ("Log loss", f"{self.log_loss + 0.0:.3f}"),
            ("Calibration error", f"{self.calibration_error:.3f}"),
        ]
        if self.costs is not None:
            left.append(("Mean cost", self.mean_cost))
        blocks = Block.from_pairs(title, left, right), self._confusion_block()
        return tuple(block.in_role("performance") for block in blocks)

    def plot_confusion(self, ax: Axes | None = None) -> Figure:
        """The confusion table, shaded by each true class's share.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.loo().plot_confusion()
        """
        from hdlssstat.plots import performance

        return performance.confusion(self._counts, self.labels.texts, self.scheme, ax)

    def plot_roc(self, ax: Axes | None = None) -> Figure:
        """The ROC curve; with several classes, each against the rest.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.loo().plot_roc()
        """
        from hdlssstat.plots import performance

        names = self.labels.texts
        return performance.roc(self._all_y, self._log_posterior, names, self.scheme, ax)

    def plot_calibration(self, ax: Axes | None = None) -> Figure:
        """How often the most probable class is right, against its posterior.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.loo().plot_calibration()
        """
        from hdlssstat.plots import performance

        posterior = np.exp(self._log_posterior)
        return performance.calibration(self._all_y, posterior, self.scheme, ax)

    def plot_probabilities(self, ax: Axes | None = None) -> Figure:
        """Each row's posteriors, with the rows grouped by their true class.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.loo().plot_probabilities()
        """
        from hdlssstat.plots import performance

        posterior = self.prediction.posterior.mean(axis=0)
        names = self.labels.texts
        return performance.probabilities(self.y, posterior, names, self.scheme, ax)

    def __repr__(self) -> str:
        low, high = self.conf_int()
        return (
            f"<Assessment, {self.scheme}: error {self.error_rate:.3f} on {self.nobs:,} rows "
            f"(95% interval {low:.3f} to {high:.3f})>"
        )

    def _confusion_block(self) -> Block:
        names = self.labels.texts
        rates = np.column_stack([self.sensitivity, self.specificity])
        if len(names) <= _MOST_COLUMNS:
            title, header, counts = "Confusion: true class by predicted class", names, self._counts
            shown = np.arange(len(names))
        else:
            shown = np.argsort(rates[:, 0], kind="stable")[:_MOST_ROWS]
            title = f"The {len(shown)} of {len(names)} classes most often missed"
            header = ("Rows", "Missed")
            rows = self._counts.sum(axis=1)
            counts = np.column_stack([rows, rows - self._counts.diagonal()])
        if self.repeats > 1:
            title += f", summed over {self.repeats} repeats"
        lines = ((names[k], *map(cell, counts[k]), *map(cell, rates[k])) for k in shown)
        return Block(title, ("", *header, "Sensitivity", "Specificity"), tuple(lines))

    def _share(self, part: IntArray, whole: IntArray, name: str) -> pd.Series:
        return pd.Series(part / np.where(whole > 0, whole, np.nan), self.labels.classes, name=name)

    @property
    def missed(self) -> np.ndarray:
        """Whether each row was misclassified: (repeats, rows)."""
        return self.prediction.called != self.y

    @property
    def losses(self) -> FloatArray:
        """The cost of each call, or one for each error if there are no costs: (repeats, rows)."""
        return self.prediction.losses(self.y, self.costs)

    @property
    def _counts(self) -> IntArray:
        return metrics.confusion_counts(
            self._all_y, self.prediction.called.ravel(), len(self.labels.classes)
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
