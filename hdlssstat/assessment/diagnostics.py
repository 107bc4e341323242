"""Checks of a model's assumptions, gathered into tables and one verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hdlssstat.inputs.naming import counted, listing
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats import normality
from hdlssstat.stats.box import box_m
from hdlssstat.stats.testing import HypothesisTest, holm
from hdlssstat.summary import Block, Summary, p_text

LEVEL = 0.05
SCORES = "held-out scores"
_MOST_CLASSES = 12
# A direction with less than this share of the scores' size holds only rounding.
_ROUNDING = 1e-8
_JOINT_TESTS = (normality.SKEWNESS, normality.KURTOSIS, normality.HENZE_ZIRKLER)


@dataclass(frozen=True, eq=False)
class View:
    """Training rows, and their classes, in some coordinates whose normality matters."""

    subject: str
    points: FloatArray
    y: IntArray
    coordinates: Sequence[str]


@record("diagnostics")
@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """Normality and equal-covariance tests, and what else the method reports.

    Attributes
    ----------
    normality : DataFrame
        A row for each subject, class and test, with `statistic`, `df`, `pvalue`, Holm's
        `adjusted` p-value over all the rows, and the `reason` where a test does not apply.
    box_m : dict of HypothesisTest
        Box's M for each subject.
    tables : dict of DataFrame
        The method's other diagnostics.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "rank")
    >>> list(res.diagnostics().tables)
    ['separation', 'effective_dimension']
    """

    normality: pd.DataFrame
    box_m: dict[str, HypothesisTest]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def pvalue(self) -> float:
        """The smallest adjusted p-value; NaN if no test applies."""
        return float(self.normality["adjusted"].min())

    @property
    def verdict(self) -> str:
        """One sentence on normality that allows for the number of tests."""
        tests = self.normality.dropna(subset="adjusted")
        if tests.empty:
            return f"Normality cannot be tested, as {self.normality['reason'].iloc[0]}."
        count = f"{counted(len(tests), 'test')}, Holm-adjusted p"
        count += " < 0.001" if self.pvalue < 0.001 else f" = {self.pvalue:.3f}"
        failed = tests[tests["adjusted"] < LEVEL]
        if failed.empty:
            subjects = " or ".join(f"the {subject}" for subject in tests["subject"].unique())
            return f"Normality is not rejected for {subjects} ({count})."
        places = [
            f"the {subject} of {listing(rows['class'].unique())}"
            for subject, rows in failed.groupby("subject", sort=False)
        ]
        return f"Normality is rejected for {' and '.join(places)} ({count})."

    def summary(self) -> Summary:
        """Every subject's tests, the other tables, the verdict, and why any test is missing.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.diagnostics().summary().title
        'Diagnostics'
        """
        blocks = [self._normality_block(subject) for subject in self.box_m]
        blocks += [
            Block.from_frame(_in_words(name), table.rename(columns=_in_words).rename_axis(None))
            for name, table in self.tables.items()
        ]
        notes = [self.verdict, *(f"{name.capitalize()}. {t}" for name, t in self.box_m.items())]
        undefined = self.normality[self.normality["reason"] != ""]
        notes += [
            f"A dash for {listing(rows['class'].unique())}: {reason}."
            for reason, rows in undefined.groupby("reason", sort=False)
        ]
        return Summary("Diagnostics", tuple(blocks), tuple(notes))

    def _normality_block(self, subject: str) -> Block:
        """One subject's p-values, a row for each class."""
        tests = self.normality[self.normality["subject"] == subject]
        rows = []
        for name, own in tests.groupby("class", sort=False):
            pvalues = own["pvalue"].to_numpy()
            marginal = pd.Series(holm(pvalues[len(_JOINT_TESTS) :])).min()
            rows.append((str(name), *map(p_text, [*pvalues[: len(_JOINT_TESTS)], marginal])))
        title = f"Normality of the {subject}: p-values"
        if len(rows) > _MOST_CLASSES:
            title += f" (first {_MOST_CLASSES} of {len(rows)} classes)"
        header = ("", *_JOINT_TESTS, normality.SHAPIRO_WILK)
        return Block(title, header, tuple(rows[:_MOST_CLASSES]), role="diagnostics")

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def diagnose(views: Sequence[View], sample: Sample, tables: dict[str, pd.DataFrame]) -> Diagnostics:
    """Run every test on every class of every view."""
    records = []
    for view in views:
        for k, name in enumerate(sample.classes):
            points = view.points[view.y == k]
            tests = normality.multivariate_tests(points)
            tests += normality.marginal_tests(points, view.coordinates)
            records += [
                (view.subject, name, t.name, t.statistic, t.df, t.pvalue, t.reason) for t in tests
            ]
    table = pd.DataFrame(
        records, columns=["subject", "class", "test", "statistic", "df", "pvalue", "reason"]
    )
    table.insert(6, "adjusted", holm(table["pvalue"].to_numpy()))
    boxes = {view.subject: equal_covariance_test(view.points, view.y) for view in views}
    return Diagnostics(table, boxes, tables)


def equal_covariance_test(points: FloatArray | None, y: IntArray) -> HypothesisTest:
    """Box's M; `points` is None where there are too many features to form them."""
    name, null = "Box's M", "the classes share one covariance"
    result = None if points is None or points.shape[1] == 0 else box_m(points, y)
    if result is None:
        return HypothesisTest(name, null, reason="a class's covariance is singular")
    return HypothesisTest(name, null, *result)


def score_view(scores: FloatArray, y: IntArray) -> View:
    """The principal axes of held-out log scores.

    A rule's scores of its own training rows would show clean clusters even on noise. A class that
    some fold lacked takes no part in the axes.
    """
    rows = ~np.isnan(scores).any(axis=1)
    scores = scores[rows][:, np.isfinite(scores[rows]).all(axis=0)]
    if scores.size == 0:
        scores = np.zeros((np.count_nonzero(rows), 1))
    contrasts = scores - scores.mean(axis=1, keepdims=True)
    left, sizes, _ = np.linalg.svd(contrasts - contrasts.mean(axis=0), full_matrices=False)
    sizes[sizes <= _ROUNDING * max(sizes[0], np.abs(contrasts).max())] = 0
    kept = max(1, int(np.count_nonzero(sizes)))
    points = left[:, :kept] * sizes[:kept]
    # A singular vector's sign is arbitrary; fixing it keeps plots the same everywhere.
    points *= np.where((points**3).sum(axis=0) < 0, -1, 1) / np.sqrt(len(points))
    return View(SCORES, points, y[rows], [f"Score {j + 1}" for j in range(kept)])
