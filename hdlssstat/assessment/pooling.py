"""One measure over several cohorts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import LEVEL, MAIN_MEASURES
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.rows import shared_positive, with_classes_of
from hdlssstat.assessment.wording import (
    LEFT_OUT,
    METRIC_TITLES,
    auc_subject,
    p_clause,
    span_text,
)
from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.inputs.arguments import choice
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.stats.intervals import Estimate
from hdlssstat.stats.pooling import RandomEffects, random_effects
from hdlssstat.summary import Block, Summary, cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POOLED, PREDICTION = "pooled", "prediction"
_FEW_COHORTS = 5


def pool(cohorts: Mapping[Any, Assessment] | Assessment, measure: str = "auc") -> Pooled:
    """A random-effects summary of one measure over several cohorts.

    Parameters
    ----------
    cohorts : dict of Assessment, or Assessment
        Each cohort's assessment, by name. Or one with batches, such as the `error_estimate` of a
        fit with `batch`: each batch is then a cohort, predicted by a model fitted to the others.
    measure : {"auc", "error", "sensitivity", "specificity"}
        What to pool, as `metrics` has it.

    Returns
    -------
    Pooled
        It prints as a table, and `plot()` draws the forest plot.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> data = hs.simulate.sparse_shift(p=50, shift=0.5)
    >>> res = hs.fit(data.endog, data.exog, "nsc", batch=["Leeds", "Oslo"] * 50)
    >>> list(hs.pool(res.error_estimate).table.index)
    ['Leeds', 'Oslo', 'pooled', 'prediction']
    """
    named = _batches(cohorts) if isinstance(cohorts, Assessment) else _named(cohorts)
    first = next(iter(named.values()))
    named = {name: with_classes_of(first, found) for name, found in named.items()}
    positive = shared_positive(*named.values())
    named = {name: replace(found, positive=positive) for name, found in named.items()}
    if taken := [name for name in named if name in (POOLED, PREDICTION)]:
        raise OptionError(f"{listing(taken)} names a row of the summary. Rename that cohort.")
    found = Pooled(named, choice("measure", measure, MAIN_MEASURES))
    if np.count_nonzero(found._rates[1]) < 2:
        raise UndefinedError(
            f"Pooling needs two cohorts that each have the {found._subject} with an interval, and "
            f"{np.count_nonzero(found._rates[1])} of the {len(named)} do. {found._needs}"
        )
    return found


def pooled_if_possible(cohorts: Mapping[Any, Assessment] | Assessment) -> Pooled | None:
    """The AUC over the cohorts or batches, if there are two that have one."""
    try:
        return pool(cohorts)
    except (OptionError, UndefinedError):
        return None


@dataclass(frozen=True, eq=False, repr=False)
class Pooled:
    """One measure in each of several cohorts, and its random-effects summary.

    Attributes
    ----------
    assessments : dict of Assessment
        Each cohort's.
    measure : str
        The row of `metrics` that is pooled.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> data = hs.simulate.sparse_shift(p=50, shift=0.5)
    >>> res = hs.fit(data.endog, data.exog, "nsc", batch=["Leeds", "Oslo"] * 50)
    >>> list(hs.pool(res.error_estimate).heterogeneity.index)
    ['tau2', 'i2', 'q', 'df', 'pvalue']
    """

    assessments: dict[str, Assessment]
    measure: str

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cohort; then `pooled`, their mean, and `prediction`, for a new cohort.

        The columns are the `rows`, those `uncalled`, the `estimate`, its `lower` and `upper` 95%
        limits, and the cohort's `weight`.
        """
        found, is_used = self.assessments.values(), self._rates[1] > 0
        weights = np.zeros(len(found))
        weights[is_used] = self._effects.weights
        counts = np.array([(each.nobs, each.n_uncalled) for each in found], float)
        rows = [
            *(
                (*count, *each._metrics.loc[self.measure], weight)
                for count, each, weight in zip(counts, found, weights, strict=True)
            ),
            (*counts[is_used].sum(axis=0), *self._effects.mean, 1.0),
            (np.nan, np.nan, *self._effects.prediction, np.nan),
        ]
        index = pd.Index([*self.assessments, POOLED, PREDICTION], name="cohort")
        columns = ["rows", "uncalled", "estimate", "lower", "upper", "weight"]
        return pd.DataFrame(rows, index, pd.Index(columns, name=self._subject))

    @property
    def heterogeneity(self) -> pd.Series:
        """τ² on the arcsine scale, I² as a share, and Cochran's Q with its `df` and `pvalue`."""
        found = self._effects
        values = found.tau2, found.i2, found.q, len(found.weights) - 1, found.pvalue
        return pd.Series(values, ["tau2", "i2", "q", "df", "pvalue"], name="heterogeneity")

    def summary(self) -> Summary:
        """The table, the heterogeneity, and what limits them.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> data = hs.simulate.sparse_shift(p=50, shift=0.5)
        >>> res = hs.fit(data.endog, data.exog, "nsc", batch=["Leeds", "Oslo"] * 50)
        >>> hs.pool(res.error_estimate).summary().title
        'Pooled AUC for 1 against 0'
        """
        table = self.table.rename({POOLED: "Pooled", PREDICTION: "A new cohort"})
        counts = {"rows": "Rows"} | ({"uncalled": "No call"} if table["uncalled"].any() else {})
        rows = tuple(
            (
                name,
                *("" if np.isnan(row[key]) else f"{row[key]:,.9g}" for key in counts),
                cell(row["estimate"]),
                span_text(Estimate(*row[["estimate", "lower", "upper"]])),
                "" if np.isnan(row["weight"]) else f"{row['weight']:.0%}",
            )
            for name, row in table.iterrows()
        )
        header = ("", *counts.values(), METRIC_TITLES[self.measure], "95% interval", "Weight")
        return Summary(f"Pooled {self._subject}", (Block("", header, rows),), tuple(self._notes))

    def plot(self, ax: Axes | None = None) -> Figure:
        """The forest plot.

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
        >>> data = hs.simulate.sparse_shift(p=50, shift=0.5)
        >>> res = hs.fit(data.endog, data.exog, "nsc", batch=["Leeds", "Oslo"] * 50)
        >>> figure = hs.pool(res.error_estimate).plot()
        """
        from hdlssstat.plots import forest

        chance = 0.5 if self.measure == "auc" else None
        return forest.forest(self.table, self._subject, self._heterogeneity_text, chance, ax)

    @cached_property
    def _rates(self) -> np.ndarray:
        """Each cohort's rate, and how many independent rows it is worth."""
        return np.transpose([each._rate(self.measure) for each in self.assessments.values()])

    @cached_property
    def _effects(self) -> RandomEffects:
        rates, rows = self._rates
        return random_effects(rates[rows > 0], rows[rows > 0], LEVEL)

    @property
    def _subject(self) -> str:
        first = next(iter(self.assessments.values()))
        if self.measure == "auc":
            return f"AUC {auc_subject(first)}"
        if self.measure == "error":
            return "error rate"
        return f"{self.measure} for {first.labels.texts[first._require_positive()]}"

    @property
    def _needs(self) -> str:
        if self.measure == "auc":
            return "It needs two scored rows, or groups, of each class."
        return "It needs rows of the class that got a call."

    @property
    def _heterogeneity_text(self) -> str:
        found = self._effects
        return f"I² = {found.i2:.0%}, τ² = {found.tau2:.4f}, {p_clause(found.pvalue)}"

    @property
    def _notes(self) -> list[str]:
        named, count = self.assessments, len(self._effects.weights)
        notes = [f"Heterogeneity between the cohorts: {self._heterogeneity_text}."]
        if count < _FEW_COHORTS:
            notes.append(
                f"{count} cohorts say little about how cohorts vary, so the interval is wide."
                + " The prediction for a new cohort is undefined: it needs three." * (count < 3)
            )
        if absent := [name for name, rows in zip(named, self._rates[1], strict=True) if not rows]:
            notes.append(f"Not pooled, for lack of an interval: {listing(absent)}. {self._needs}")
        if self.measure == "auc":
            lacking, why = (
                sum(a.nobs - a._scored.nobs for a in named.values()),
                "could not be scored",
            )
        else:
            lacking, why = round(sum(each.n_uncalled for each in named.values())), "got no call"
        if lacking:
            notes.append(f"It leaves out {counted(lacking, 'row')} that {why}.")
        if dropped := sum(each.n_dropped for each in named.values()):
            notes.append(f"Left out for missing values: {counted(dropped, 'row')}.")
        if flattered := [name for name, each in named.items() if each._is_flattered]:
            notes.append(f"The model had met rows of {listing(flattered)}, which flatter it.")
        if any(each.scheme.startswith(LEFT_OUT) for each in named.values()):
            notes.append(
                "Each batch was predicted by the whole fit redone without it, then adapted to its "
                "unlabelled rows as if it had the others' mix of classes. Where its mix differs, "
                "its calls show the cost of that; its AUC hardly does."
            )
        return notes

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def _named(cohorts: Any) -> dict[str, Assessment]:
    remedy = 'Pass {"Leeds": res.evaluate(...), ...}, or `error_estimate` of a fit with `batch`.'
    if not isinstance(cohorts, Mapping) or not cohorts:
        raise OptionError(f"Pooling takes assessments, by the name of their cohort. {remedy}")
    for name, found in cohorts.items():
        if not isinstance(found, Assessment):
            raise OptionError(
                f"The cohort {name!r} is a {type(found).__name__}, not an Assessment. {remedy}"
            )
    named = {label_text(name): found for name, found in cohorts.items()}
    if len(named) < len(cohorts):
        raise OptionError("Two cohorts have names that read the same. Rename one.")
    return named


def _batches(found: Assessment) -> dict[str, Assessment]:
    if found.batch is None or found.batches is None:
        raise UndefinedError(
            "One assessment is pooled over its batches, and this one has none. Fit with `batch`, "
            'or pass several cohorts, as in {"Leeds": first, "Oslo": second}.'
        )
    whole = found if found.fold is None else found.left_out
    # These counts are of the whole, and each batch would repeat them.
    counts: dict[str, Any] = {"n_dropped": 0, "batch": None, "batches": None}
    return {
        label_text(found.batches[k]): replace(whole._take(found.batch == k), **counts)
        for k in np.unique(found.batch)
    }
