"""Several classifiers on the same folds."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.stats.testing import holm, mcnemar
from hdlssstat.summary import Block, Summary, cell, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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
        """A row for each method, least error or cost first, with intervals and other metrics."""
        rows = {
            name: [one.error_rate, *one.conf_int(), one.balanced_error]
            + ([np.nan] * 3 if name in self.calls_only else [one.auc, one.brier, one.log_loss])
            for name, one in self.assessments.items()
        }
        columns = ["error", "lower", "upper", "balanced_error", "auc", "brier", "log_loss"]
        table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("method")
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
