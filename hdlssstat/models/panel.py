"""The automatic classifier on a small panel of features, for users."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.naming import label_text
from hdlssstat.methods.panel import Panel, PanelRule
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows
from hdlssstat.summary import Block
from hdlssstat.summary.formula import Formula

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A larger formula is left to `formula` and the report.
_SUMMARY_FEATURES, _SUMMARY_CLASSES = 20, 6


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
        """The rule, written out so that it can be applied by hand."""
        rule, calibration = self.rule, self._locked.calibration
        names = self._features[rule.features].rename("feature")
        scales = pd.DataFrame(
            {"a": rule.scale.centre, "b": rule.scale.unit, "c": rule.scale.width}, names
        )
        weights, intercepts = pd.DataFrame(rule.weights, names, self.classes), rule.intercepts
        if calibration is not None:
            weights = weights * calibration.multiplier
            intercepts = calibration.multiplier * (intercepts + calibration.shift)
            intercepts += calibration.intercepts - calibration.centre @ calibration.slopes
            if self.design.covariates is not None:
                slopes = pd.DataFrame(
                    calibration.slopes, self.design.covariates.names, self.classes
                )
                weights = pd.concat([weights, slopes])
        notes = [
            "Each class's posterior is exp(its score) over the sum of exp(score) for all classes. "
            "Where 1 + (x - a) / b is not above 0, z is -1.",
            self._locked.decision,
        ]
        others = [each for each in self.fitted.preparation if each.changes_values]
        if others:
            steps = "; then ".join(transform.describe() for transform in others)
            notes.append(f"Each x is the value after preprocessing, which {steps}.")
        elif self.design.missing == "impute":
            blank = Matrix(np.full((1, self.design.features.count), np.nan))
            filled = self.fitted.prepare(Rows(blank)).x
            scales["if_missing"] = filled.dense_in_order(rule.features)[0]
        if self.design.covariates is not None:
            notes.append("A covariate's z is its value; that of a category is 1 or 0.")
            if self.design.missing == "impute" and calibration is not None:
                means = zip(self.design.covariates.names, calibration.centre, strict=True)
                listed = ", ".join(f"{name} = {mean:.6g}" for name, mean in means)
                notes.append(f"A missing covariate takes its training mean: {listed}.")
        if self.design.batches is not None:
            notes.append(
                "It is for a new cohort, once aligned. Each training batch has an offset too."
            )
        base = self._locked.reference_class
        return Formula(
            scales,
            weights.sub(weights.iloc[:, base], axis=0),
            pd.Series(intercepts - intercepts[base], self.classes, name="intercept"),
            self.classes[base],
            tuple(notes),
        )

    @property
    def params(self) -> pd.DataFrame:
        """The formula's weights."""
        return self.formula.weights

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

    def _settings(self) -> list[tuple[str, Any]]:
        chosen = "inner cross-validation" if self.method.size is None else "the user"
        return [("Features in the panel", len(self._locked.required)), ("Size set by", chosen)]

    def _blocks(self) -> list[Block]:
        is_small = (
            len(self.rule.features) <= _SUMMARY_FEATURES and len(self.classes) <= _SUMMARY_CLASSES
        )
        return list(self.formula._blocks()) if is_small else []

    def _notes(self) -> list[str]:
        return list(self.formula.notes) if self._blocks() else ["`formula` prints the rule."]
