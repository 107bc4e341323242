"""Penalised logistic regression, for users."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.inputs.arguments import number, positive, whole
from hdlssstat.inputs.naming import label_text
from hdlssstat.methods.logistic import LogisticRule, Penalised, log_losses
from hdlssstat.models.model import Model
from hdlssstat.models.panel_formula import centre_and_unit, panel_formula, panel_weights
from hdlssstat.models.results import Results
from hdlssstat.models.results.training import Training
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.options import SharedOptions
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.summary import Block
from hdlssstat.summary.formula import Formula

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES, _SUMMARY_CLASSES = 10, 7
_LARGEST_LOG = 700  # whose exponential a double still holds


class LogisticOptions(SharedOptions, total=False):
    """The keywords of `Logistic.fit`, for type checkers."""

    penalty: float | None
    l1_ratio: float


class Logistic(Model):
    """Logistic regression with a lasso, ridge or elastic-net penalty, as in R's glmnet.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`. Covariates, and the features that `include` names, are not penalised.

    Notes
    -----
    It minimises the mean log loss plus λ Σ (α |β| + (1 − α) β² / 2), over the coefficients β of
    the standardised features. With more than two classes, each has its own coefficients.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via
    coordinate descent. Journal of Statistical Software 33, 1-22.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.Logistic(khan.endog, khan.exog).fit(0.1).nobs
    63
    """

    def fit(
        self, penalty: float | None = None, *, l1_ratio: float = Penalised.l1_ratio
    ) -> LogisticResults:
        """Fit the coefficients.

        Parameters
        ----------
        penalty : float, optional
            λ, which is glmnet's `lambda`. By default, the one of 20 values with the least
            cross-validated log loss.
        l1_ratio : float
            α, which is glmnet's `alpha`: 1 for the lasso, 0 for the ridge, or between.

        Returns
        -------
        LogisticResults
            The coefficients, odds ratios and path.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.Logistic(khan.endog, khan.exog).fit(0.1, l1_ratio=0.5).penalty
        0.1
        """
        method = Penalised(
            None if penalty is None else positive("penalty", penalty),
            number("l1_ratio", l1_ratio, 0, 1),
        )
        return LogisticResults._of(self, self._plan(method))


class LogisticResults(Results[Penalised, LogisticRule]):
    """A fitted penalised logistic regression.

    Its coefficients are shrunk and selected, so they have no standard errors or intervals.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "logistic", max_features=10)
    >>> len(res.required_features)
    10
    """

    name = "logistic"
    title = "Penalised logistic regression"
    default_plot = "path"

    @property
    def penalty(self) -> float:
        """The penalty in use."""
        return self.rule.penalty

    @property
    def params(self) -> pd.DataFrame:
        """What one unit adds to each class's log odds against the reference class.

        The rows are the intercept, each feature that is used, and any covariates. They include
        any calibration and site. The features are as any preprocessing and batches leave them.
        """
        weights, intercepts = self._per_sd
        (centre, unit), count = centre_and_unit(self._locked), len(self.rule.features)
        weights = weights.div(np.r_[unit, np.ones(len(weights) - count)], axis=0)
        intercepts = intercepts - centre @ weights.iloc[:count]
        return pd.concat([intercepts.to_frame("Intercept").T, weights])

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """By what factor one unit of each feature and covariate multiplies those odds."""
        with np.errstate(over="ignore"):
            return np.exp(self.params.iloc[1:])

    @property
    def formula(self) -> Formula:
        """The rule, written out so that it can be applied by hand: whole, or not at all."""
        return panel_formula(self._intake)

    @property
    def path(self) -> pd.DataFrame:
        """Features kept, and the cross-validated error and log loss, at 20 penalties.

        The least of those is optimistic, having been picked from many; `error_estimate` is not.
        """
        return self._path.copy()

    @property
    def panel_path(self) -> pd.DataFrame:
        """The held-out error of panels of each size, picked afresh in each fold."""
        if self.method.size is None:
            return super().panel_path
        # A feature enters with no weight, so a size is judged at its least penalty.
        errors = self._path.groupby("n_features")["cv_error"].last().rename_axis("size")
        spread = np.sqrt(errors * (1 - errors) / self.nobs)
        return pd.DataFrame({"error": errors, "standard_error": spread}).drop(0, errors="ignore")

    def plot_path(self, ax: Axes | None = None) -> Figure:
        """The cross-validated log loss against the penalty.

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
        >>> figure = hs.fit(khan.endog, khan.exog, "logistic").plot_path()
        """
        from hdlssstat.plots import penalties

        return penalties.losses(self._path, self.penalty, ax)

    def plot_coefficients(self, ax: Axes | None = None, *, top: int = 7) -> Figure:
        """The strongest features' standardised coefficients against the penalty, uncalibrated.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        top : int
            How many features to show.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> figure = hs.fit(khan.endog, khan.exog, "logistic").plot_coefficients()
        """
        from hdlssstat.plots import penalties

        steps, rules = self.method.path(self._sample)
        shown = self.method.selected(self.rule if len(self.rule.features) else rules[-1])
        shown = shown[: whole("top", top)]
        weights = np.array([pd.DataFrame(r.weights, r.features).reindex(shown) for r in rules])
        weights, base = np.nan_to_num(weights), self._locked.reference_class
        if len(self.classes) == 2:
            weights, classes = weights - weights[..., [base]], np.full(len(shown), 1 - base)
        else:
            classes = np.abs(weights[-1]).argmax(axis=1)
        names = [
            f"{name}, for {self.design.labels.texts[k]}"
            for name, k in zip(self._features[shown], classes, strict=True)
        ]
        table = pd.DataFrame(weights[:, np.arange(len(shown)), classes], steps, names)
        return penalties.coefficients(table, self.penalty, ax)

    @property
    def _per_sd(self) -> tuple[pd.DataFrame, pd.Series]:
        (weights, intercepts), base = panel_weights(self._locked), self._locked.reference_class
        return weights.drop(columns=self.classes[base]), intercepts.drop(self.classes[base])

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        rule, width = self.rule, len(self._features)
        centre, directions = np.zeros(width), np.zeros((len(self.classes), width))
        centre[rule.features] = rule.scale.centre
        directions[:, rule.features] = rule.weights.T / rule.scale.unit
        return centre, directions

    def _record(self) -> Training:
        return replace(super()._record(), path=self._path)

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        return pd.DataFrame({"importance": self.rule.importance(len(self._features))[order]})

    @cached_property
    def _path(self) -> pd.DataFrame:
        if self._saved.path is not None:
            return self._saved.path
        sample = self._sample
        steps, rules = self.method.path(sample)
        scores = self.method.cv_scores(sample, steps)[1]
        rows = ~np.isnan(scores[0, :, 0])
        called = Prediction.of(scores[:, rows], None, sample.precedence)
        columns = {
            "penalty": steps,
            "n_features": [len(rule.features) for rule in rules],
            "cv_error": called.losses(sample.y[rows]).mean(axis=1),
            "cv_log_loss": log_losses(scores, sample),
        }
        return pd.DataFrame(columns)

    def _tuning_blocks(self) -> list[Block]:
        header = ["Penalty", "Features", "CV error", "CV log loss"]
        steps = pd.RangeIndex(1, len(self._path) + 1, name="Step")
        table = self._path.set_axis(header, axis=1).set_axis(steps)
        return [Block.from_frame("The penalty's path", table)]

    def _settings(self) -> list[tuple[str, Any]]:
        ratio = self.method.l1_ratio
        kind = {0.0: "ridge", 1.0: "lasso"}.get(ratio, f"l1_ratio {ratio:g}")
        return [
            ("Penalty", f"{self.penalty:.3g}, {kind}"),
            ("Chosen by", "inner CV" if self.method.is_tuned else "the user"),
            ("Features kept", len(self.rule.features)),
        ]

    def _blocks(self) -> list[Block]:
        top = self.rule.features.searchsorted(self._ranking[:_SUMMARY_FEATURES])
        if len(top) == 0 or len(self.classes) > _SUMMARY_CLASSES:
            return []
        per_sd = self._per_sd[0].iloc[top].rename(columns=label_text)
        base = self.design.labels.texts[self._locked.reference_class]
        title, table = f"Odds ratios for one SD, against {base}", per_sd
        if len(self.classes) == 2:
            title = f"Odds ratios of {per_sd.columns[0]} against {base}"
            logs = np.c_[per_sd, self.params.iloc[1 + top]]
            table = pd.DataFrame(logs, per_sd.index, ["For one SD", "For one unit"])
        if len(top) < len(self._ranking):
            title += f": the top {len(top)} features"
        ratios = np.exp(table.clip(upper=_LARGEST_LOG)).itertuples()
        rows = tuple((str(name), *(f"{ratio:.4g}" for ratio in row)) for name, *row in ratios)
        return [Block(title, ("", *table.columns), rows)]

    def _notes(self) -> list[str]:
        notes = []
        if len(self.rule.features) == 0:
            notes.append("No feature survives the penalty, so none has a part in the calls.")
        if not self.method.is_tuned:
            notes.append(
                "If the penalty was picked by looking at these data, the error is optimistic. "
                "Leave `penalty` out to have the choice counted."
            )
        return notes
