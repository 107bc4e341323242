"""The automatic classifier on a small panel of features, for users."""

from __future__ import annotations

from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.naming import label_text
from hdlssstat.methods.panel import Panel, PanelRule
from hdlssstat.models.panel_formula import panel_formula, panel_weights
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, Term, call, total
from hdlssstat.summary.formula import Formula

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class PanelResults(Results[Panel, PanelRule]):
    """The automatic classifier with `max_features`: a formula in a few features.

    Notes
    -----
    Features enter one at a time, each the one that most lowers Σ π_a π_b exp(−D²_ab / 8) over pairs
    of classes, where D is Mahalanobis's distance under a factor model. The rule is LDA on them.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, max_features=10)
    >>> len(res.required_features)
    10
    """

    name = "panel"
    title = "Automatic classifier on a panel"
    default_plot = "panel"

    @property
    def formula(self) -> Formula:
        """The rule, written out so that it can be applied by hand: whole, or not at all."""
        return panel_formula(self._intake)

    @property
    def params(self) -> pd.DataFrame:
        """The formula's weights."""
        return panel_weights(self._locked)[0]

    @property
    def feature_importance(self) -> pd.Series:
        """Each feature's share in the weights of the panel's formula."""
        return pd.Series(
            self.rule.importance(len(self._features)), self._features, name="importance"
        )

    def plot_contributions(self, ax: Axes | None = None) -> Figure:
        """The formula's weights, against the mean over the classes.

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
        >>> res = hs.fit(khan.endog, khan.exog, max_features=10)
        >>> figure = res.plot_contributions()
        """
        from hdlssstat.plots import features

        weights = self.params.iloc[: len(self.rule.features)].rename(columns=label_text)
        table = (
            weights.iloc[:, [1 - self._locked.reference_class]]
            if weights.shape[1] == 2
            else weights.sub(weights.mean(axis=1), axis=0)
        )
        return features.contributions(table, len(table), "Weight", ax, "Weights in the formula")

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        return pd.DataFrame({"importance": self.feature_importance.to_numpy()[order]})

    def _parts(self, x: Matrix, first: IntArray, second: IntArray) -> FloatArray:
        rule = self.rule
        parts = rule.scaled(x) * (rule.weights[:, first] - rule.weights[:, second]).T
        return parts[:, np.argsort(rule.features)]

    def _written_scores(self, columns: Columns, program: Program) -> list[Term]:
        rule, scaled = self.rule, []
        for j, a, b, c in zip(rule.features, *astuple(rule.scale), strict=True):
            name = self._features[j]
            ratio = program.let(f"{name}: (x - a) / b", call("max", (columns[j] - a) / b, -1))
            z = call("if", ratio > -1, call("tanh", call("log1p", ratio) / c), -1)
            scaled.append(program.let(f"{name}: z", z))
        return [
            total([intercept, *(z * weight for z, weight in zip(scaled, own, strict=True))])
            for intercept, own in zip(rule.intercepts, rule.weights.T, strict=True)
        ]

    def _settings(self) -> list[tuple[str, Any]]:
        chosen = "inner cross-validation" if self.method.size is None else "the user"
        return [("Features in the panel", len(self._locked.required)), ("Size set by", chosen)]
