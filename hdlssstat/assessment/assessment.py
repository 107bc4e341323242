"""How well a classifier did on rows whose classes are known: its tables and plots."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import Accuracy
from hdlssstat.assessment.outcomes import of_scored_rows
from hdlssstat.assessment.paired import compare
from hdlssstat.assessment.subgroups import by
from hdlssstat.assessment.tables import (
    batch_block,
    confusion_block,
    diagnostic_block,
    measures_block,
)
from hdlssstat.assessment.wording import (
    LEFT_OUT,
    interval_text,
)
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.naming import counted, quoted
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.records import record
from hdlssstat.stats.metrics import log_odds, roc_band
from hdlssstat.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@record("assessment")
@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Accuracy):
    """Predictions set against true classes.

    After repeated cross-validation, rates are means over the repeats, `confusion` is their sum,
    and `predicted` and `posterior` have a row for each repeat and row.

    Attributes
    ----------
    scheme : str
        How the predictions were made, such as "leave-one-out".
    fold : ndarray or None
        For each repeat and row, the fold that held the row out, counted from 1.
    n_uncalled : int
        The rows that got no call. Measures of the calls leave them out.
    n_dropped, n_unlike, n_seen, n_reference : int
        Of a test set: the rows that were left out for missing values, that were called only for
        `allow_shift`, that were themselves training rows, and that the model was adapted on.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
    >>> res.evaluate(khan.test_endog, khan.test_exog)
    <Assessment, test set: error 0.000 on 20 rows (95% interval 0.000 to 0.168)>
    """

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
        blocks = [measures_block(self, f"Performance: {self.scheme}"), confusion_block(self)]
        if self.positive is not None:
            blocks.append(diagnostic_block(self, self.positive))
        if self.batch is not None:
            blocks.append(batch_block(self))
        return Summary("Classifier assessment", tuple(blocks), tuple(self._notes()))

    def compare(
        self, other: Any, *, cutoff: float | None = None, direction: str | None = None
    ) -> pd.DataFrame:
        """This assessment's measures less another's on the same rows, with paired 95% intervals.

        Parameters
        ----------
        other : Assessment or array_like
            Another model's assessment, or each row's value of a marker or score for the `positive`
            class. Rows are matched by name, and other rows are refused.
        cutoff : float, optional
            The value from which the marker calls a row positive. One of 0 and 1 needs none.
        direction : {"higher", "lower"}, optional
            Which values of the marker mean positive. By default it is the higher, and a marker that
            plainly runs the other way is refused.

        Returns
        -------
        DataFrame
            The `difference`, `lower` and `upper` of `auc` and `error`, and with a positive class,
            of `sensitivity` and `specificity`. Its notes, which print below it and are in
            `attrs["notes"]`, count the rows without a call and say why a measure is undefined.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34, positive="EWS")
        >>> external = res.evaluate(khan.test_endog, khan.test_exog)
        >>> list(external.compare(khan.test_exog["V1389"], cutoff=0.5).index)
        ['auc', 'error', 'sensitivity', 'specificity']
        """
        return compare(self, other, cutoff, direction)

    def by(self, values: Any) -> pd.DataFrame:
        """`metrics` within each subgroup, and whether the subgroups differ.

        Parameters
        ----------
        values : array_like
            Each row's subgroup, matched by row name where both have names. Rows whose value is
            missing are shown apart, and are left out of the tests.

        Returns
        -------
        DataFrame
            A row for each subgroup and measure, with the `estimate`, `lower` and `upper`, and the
            subgroup's `rows` and how many were `uncalled`. `pvalue` tests that the AUC, error,
            sensitivity or specificity is the same in all. Notes print below it.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> external = res.evaluate(khan.test_endog, khan.test_exog)
        >>> external.by(["F", "M"] * 10).loc["F", "estimate"].to_dict()
        {'error': 0.0, 'auc': 1.0}
        """
        return by(self, values)

    @property
    def left_out(self) -> Assessment:
        """Each batch predicted by the whole fit redone without it, then adapted to its rows.

        No label of the batch is used. It is there for the held-out rows of a fit with `batch`.
        """
        if self.transfer is None:
            raise UndefinedError(
                "No batch was left out whole. That needs held-out rows of a fit with `batch`, and "
                "2 to 30 batches, without each of which the model can be fitted."
            )
        scores = self.transfer.log_posterior
        called = np.where(np.isnan(scores[:, 0]), NO_CALL, self.transfer.called)
        scheme = LEFT_OUT + "".join(self.scheme.partition(", before adaptation")[1:])
        prediction = Prediction(scores[None], called[None])
        return replace(self, scheme=scheme, prediction=prediction, fold=None, transfer=None)

    def _notes(self) -> list[str]:
        notes = [*self.remarks, *self._auc_notes, *self._no_call_notes]
        if self.labels.ordered and np.isnan(self.kappa().estimate):
            notes.append("Weighted kappa is undefined: it needs called rows of two classes.")
        if self.n_seen:
            notes.append(
                f"{self.n_seen:,} of the {self.nobs:,} rows were training rows, so this is "
                "no independent test, and it flatters the model. Leave them out."
            )
        if self.n_reference:
            notes.append(
                f"The model was adapted on {self.n_reference:,} of the {self.nobs:,} rows, which "
                "may flatter it. Judge it on other rows from the site."
            )
        if self.n_dropped:
            notes.append(f"Left out for missing values: {counted(self.n_dropped, 'row')}.")
        if self.n_unlike:
            unlike = counted(self.n_unlike, "row is", "rows are")
            notes.append(f"{unlike} unlike the training rows, and counted all the same.")
        return notes

    @property
    def _no_call_notes(self) -> list[str]:
        notes, scored = [], self._scored
        if unscored := self.nobs - scored.nobs:
            notes.append(
                f"{counted(unscored, 'row')} could not be scored, and got no call. "
                "The measures are of the other rows."
            )
        if scored.n_uncalled:
            kept, passed = (self._on_target(name) for name in ("sensitivity", "specificity"))
            name = quoted(self.labels.texts[self._require_positive()])
            notes.append(
                f"The grey zone holds {scored.n_uncalled / scored.nobs:.1%} of the rows, which got "
                "no call. Measures of the calls leave them out. With them, the share of "
                f"{name} rows not ruled out is {interval_text(kept)}, and of others not called "
                f"{name}, {interval_text(passed)}."
            )
        return notes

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

        counts = np.c_[self._counts, self._uncalled] if self.n_uncalled else self._counts
        return performance.confusion(counts, self.labels.texts, self.scheme, ax)

    @of_scored_rows
    def plot_roc(self, ax: Axes | None = None) -> Figure:
        """The ROC curve, with its band and the calls made; or each class against the rest.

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
        from hdlssstat.plots import diagnostic, performance

        shown = self._plotted
        names, positive = self.labels.texts, shown._positive
        if positive is None:
            return performance.roc(self._all_y, self._log_posterior, names, self.scheme, ax)
        curve, units = shown.roc, np.arange(self.nobs) if self.groups is None else self.groups
        odds, units = log_odds(self._log_posterior, positive), np.tile(units, self.repeats)
        band = roc_band(self._all_y == positive, odds, units, self._intervals().inflation)
        title = f"ROC for {names[positive]}: {self.scheme}"
        has_batches, has_grey_zone = self.batch is not None, self.n_uncalled > 0
        return diagnostic.roc(curve, band, shown._metrics, has_batches, has_grey_zone, title, ax)

    def plot_net_benefit(self, ax: Axes | None = None) -> Figure:
        """The decision curve for the `positive` class.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank", positive="EWS")
        >>> figure = res.loo().plot_net_benefit()
        """
        from hdlssstat.plots import diagnostic

        title = f"Net benefit for {self.labels.texts[self._require_positive()]}: {self.scheme}"
        return diagnostic.net_benefit(self.net_benefit, title, ax)

    @of_scored_rows
    def plot_calibration(self, ax: Axes | None = None) -> Figure:
        """Observed against predicted risk; with several classes, of the most probable being right.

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
        from hdlssstat.plots import diagnostic, performance

        shown = self._plotted
        if shown._positive is not None:
            title = f"Risk of {self.labels.texts[shown._positive]}: {self.scheme}"
            risks = shown._risks.reshape(self.repeats, -1).mean(axis=0)
            return diagnostic.risks(shown.risk_calibration, risks, title, ax)
        posterior = np.exp(self._log_posterior)
        worth = 1 / (self.repeats * self._intervals().inflation)
        return performance.calibration(self._all_y, posterior, worth, self.scheme, ax)

    @of_scored_rows
    def plot_probabilities(self, ax: Axes | None = None) -> Figure:
        """Each row's posterior of the positive class, or else of its true one, and its call.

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

        names, positive = self.labels.texts, self._plotted._positive
        return performance.probabilities(self.y, self.prediction, positive, names, self.scheme, ax)

    @property
    def _plotted(self) -> Assessment:
        """As the plots show it. Either of two classes mirrors the other, so one is enough."""
        if self._positive is None and len(self.labels.classes) == 2:
            return replace(self, positive=1)
        return self

    def __repr__(self) -> str:
        low, high = self.conf_int()
        counts = (
            (self.n_uncalled, "got no call"),
            (self.n_dropped, "left out for missing values"),
            (self.n_seen, "were training rows"),
        )
        dropped = "".join(f"; {count:,.9g} {why}" for count, why in counts if count)
        return (
            f"<Assessment, {self.scheme}: error {self.error_rate:.3f} on {self.nobs:,} rows "
            f"(95% interval {low:.3f} to {high:.3f}){dropped}>"
        )
