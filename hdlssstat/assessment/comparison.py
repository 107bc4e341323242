"""Several classifiers on the same folds."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.paired import paired_intervals
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.stats.intervals import Estimate
from hdlssstat.stats.testing import holm, mcnemar
from hdlssstat.summary import Block, Summary, cell, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS = [
    *("error", "lower", "upper", "balanced_error", "auc", "brier", "log_loss"),
    *("auc_lower", "auc_upper", "log_loss_lower", "log_loss_upper"),
]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Cross-validated performance, method by method.

    Attributes
    ----------
    assessments : dict of Assessment
        Each method's held-out predictions.
    calls_only : frozenset
        The classifiers that give no probabilities, and so have no AUC, Brier score or log loss.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.compare(khan.endog, khan.exog, ["rank", "nsc"], folds=3).table.index[0]
    'nsc'
    """

    assessments: dict[str, Assessment]
    scheme: str
    calls_only: frozenset[str]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method, least error or cost first, with intervals and other metrics.

        `brier` is summed over the classes, and runs from 0 to 2.
        """
        rows = {
            name: {
                **dict(
                    zip(("error", "lower", "upper"), (one.error_rate, *one.conf_int()), strict=True)
                ),
                "balanced_error": one.balanced_error,
                **({} if name in self.calls_only else _score_measures(one)),
            }
            for name, one in self.assessments.items()
        }
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="method"), _COLUMNS)
        if self._has_costs:
            table["mean_cost"] = [one.mean_cost for one in self.assessments.values()]
        return table.sort_values("mean_cost" if self._has_costs else "error", kind="stable")

    @property
    def paired_tests(self) -> pd.DataFrame:
        """McNemar's exact test for each pair, and Holm's adjustment over all the pairs.

        With groups, repeats or costs it is the sign test on each group's or row's total loss.
        """
        errors = {}
        for name in self.table.index:
            one = self.assessments[name]
            units = np.arange(one.nobs) if one.groups is None else one.groups
            errors[name] = np.bincount(units, one.losses.sum(axis=0)).round(9)
        pairs = list(combinations(errors, 2))
        wins = [(np.sum(errors[a] < errors[b]), np.sum(errors[a] > errors[b])) for a, b in pairs]
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        table = pd.DataFrame(wins, index, ["first_better", "second_better"], dtype=np.intp)
        pvalues = np.array([mcnemar(*counts) for counts in table.to_numpy()])
        return table.assign(pvalue=pvalues, adjusted=holm(pvalues))

    @property
    def differences(self) -> pd.DataFrame:
        """For each pair that gives probabilities, the first's AUC and log loss less the second's.

        The intervals are paired, as both were scored on the same rows.
        """
        names = [name for name in self.table.index if name not in self.calls_only]
        rows = {
            (first, second, measure): estimate
            for first, second in combinations(names, 2)
            for measure, estimate in _differences(
                self.assessments[first], self.assessments[second]
            ).items()
        }
        index = pd.MultiIndex.from_tuples(list(rows), names=["first", "second", "measure"])
        return pd.DataFrame(list(rows.values()), index, ["difference", "lower", "upper"])

    def summary(self) -> Summary:
        """The table, and each method's paired test against the first.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.compare(khan.endog, khan.exog, ["rank", "nsc"], folds=3).summary().title
        'Comparison of classifiers'
        """
        table, tests = self.table, self.paired_tests["adjusted"]
        best = table.index[0]
        rows = (
            (
                name,
                cell(row["error"]),
                f"{row['lower']:.3f} to {row['upper']:.3f}",
                *map(
                    cell,
                    row[["mean_cost" if self._has_costs else "balanced_error", "auc", "log_loss"]],
                ),
                "-" if name == best else p_text(tests[best, name]),
            )
            for name, row in table.iterrows()
        )
        header = (
            "",
            "Error",
            "95% interval",
            "Cost" if self._has_costs else "Balanced",
            "AUC",
            "Log loss",
            "p",
        )
        notes = (
            "All methods ran on the same folds, with any tuning redone inside each. Always calling "
            f"the largest class has error {self._baseline:.3f}.",
            "p is for an exact paired test against the first method, Holm-adjusted over all pairs. "
            "It is approximate, as folds share training rows.",
            "The least error, being picked from several, is optimistic.",
        )
        block = Block(f"Held-out performance: {self.scheme}", header, tuple(rows))
        return Summary("Comparison of classifiers", (block,), notes)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Each method's error, with its interval.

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
        >>> figure = hs.compare(khan.endog, khan.exog, ["rank", "nsc"], folds=3).plot()
        """
        from hdlssstat.plots import performance

        title = f"Comparison: {self.scheme}"
        return performance.error_intervals(self.table, self._baseline, title, ax)

    @property
    def _has_costs(self) -> bool:
        return next(iter(self.assessments.values())).costs is not None

    @property
    def _baseline(self) -> float:
        return next(iter(self.assessments.values())).baseline_error

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def added_value(alone: Assessment, combined: Assessment, prior: FloatArray) -> pd.DataFrame:
    """What the features add to the covariates, on the same folds.

    Covariates that do worse than chance earn the features nothing. So each gain, and each of its
    limits, is the lesser of that over the covariates and that over the priors alone.
    """
    gain = _differences(combined, alone)
    over_priors = combined._intervals().mean(combined._row_log_losses + np.log(prior[combined.y]))
    gains = {
        "auc": np.minimum(gain["auc"], np.subtract(combined._auc, 0.5)),
        "log_loss": np.maximum(gain["log_loss"], over_priors),
    }
    rows = {
        measure: (getattr(alone, measure), getattr(combined, measure), *difference)
        for measure, difference in gains.items()
    }
    columns = ["covariates_alone", "with_features", "difference", "lower", "upper"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns)


def _score_measures(one: Assessment) -> dict[str, float]:
    measures = {"brier": one.brier}
    for name, (estimate, lower, upper) in (("auc", one._auc), ("log_loss", one._log_loss)):
        measures |= {name: estimate, f"{name}_lower": lower, f"{name}_upper": upper}
    return measures


def _differences(first: Assessment, second: Assessment) -> dict[str, Estimate]:
    intervals, scores = paired_intervals(first, second), first.prediction.log_posterior
    gain, _ = intervals.auc_difference(
        first.y, scores, second.prediction.log_posterior, first.batch
    )
    # A row whose class no fit had costs every procedure an infinite loss.
    with np.errstate(invalid="ignore"):
        gaps = first._row_log_losses - second._row_log_losses
    return {"auc": gain, "log_loss": intervals.mean(np.where(np.isnan(gaps), 0, gaps))}
