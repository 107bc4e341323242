"""Nearest shrunken centroids, for users."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.core.heldout import is_learnable
from hdlssstat.core.options import choice, flag, number, positive, whole
from hdlssstat.core.splits import stratified_folds
from hdlssstat.errors import UndefinedError
from hdlssstat.inference.fdr import false_discoveries
from hdlssstat.methods.nsc import CentroidRule, Centroids
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.scores import decide, log_posterior
from hdlssstat.render.summary import Block

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES, _SUMMARY_CLASSES = 10, 7


class ShrunkenCentroids(Model):
    """Nearest shrunken centroids, as in R's pamr. The parameters are those of `Model`."""

    def fit(
        self,
        threshold: Any = None,
        *,
        offset_percent: float = 50,
        sign_contrast: str = "both",
        threshold_scale: Any = None,
        hetero: Any = None,
        standardize: bool = True,
        folds: int = 10,
    ) -> ShrunkenCentroidsResults:
        """Shrink each class centroid toward the overall one, and classify by the nearest.

        Parameters
        ----------
        threshold : float, or one for each feature, optional
            The shrinkage Δ. By default, the largest of 30 values with the fewest CV errors.
        offset_percent : float
            The percentile of the features' standard deviations that is added to each, as s0.
        sign_contrast : {"both", "positive", "negative"}
            Keep only features that are higher, or lower, in a class than overall.
        threshold_scale : dict, sequence or "adaptive", optional
            A multiplier of the threshold for each class. "adaptive" searches for them.
        hetero : class label, optional
            A reference class. Each feature becomes its absolute distance from that class's mean.
        standardize : bool
            Whether to divide features by their within-class standard deviation.
        folds : int
            Folds for choosing the threshold, for `path`, and for selection stability.
        """
        labels = self.design.labels
        if isinstance(threshold, Mapping) or np.ndim(threshold) > 0:
            threshold = self.design.features.in_order("threshold", threshold)
        elif threshold is not None:
            threshold = number("threshold", threshold)
        if isinstance(threshold_scale, str):
            choice("threshold_scale", threshold_scale, ["adaptive"])
        elif threshold_scale is not None:
            scales = labels.in_order("threshold_scale", threshold_scale)
            threshold_scale = {
                name: positive("threshold_scale", scale)
                for name, scale in zip(labels.texts, scales, strict=True)
            }
        method = Centroids(
            threshold=threshold,
            offset_percent=number("offset_percent", offset_percent, 0, 100),
            sign_contrast=choice("sign_contrast", sign_contrast, ("both", "positive", "negative")),
            threshold_scale=threshold_scale,
            hetero=None if hetero is None else labels.texts[labels.require("hetero", hetero)],
            standardize=flag("standardize", standardize),
            folds=whole("folds", folds, 2),
        )
        return ShrunkenCentroidsResults.of(self, method)


class ShrunkenCentroidsResults(Results[Centroids, CentroidRule]):
    """Fitted shrunken centroids."""

    title = "Nearest shrunken centroids"
    kept_on_save = (*Results.kept_on_save, "_path", "_stability")
    default_plot = "path"

    @property
    def threshold(self) -> float | pd.Series:
        """The threshold in use, or one for each feature."""
        value = self.rule.threshold
        return (
            value if isinstance(value, float) else pd.Series(value, self.feature_names, copy=True)
        )

    @property
    def s0(self) -> float:
        """The offset added to each feature's standard deviation."""
        return self.rule.contrasts.s0

    @property
    def threshold_scale(self) -> pd.Series:
        """Each class's multiplier of the threshold."""
        return pd.Series(self.rule.contrasts.threshold_scale, self.classes, copy=True)

    @property
    def centroids(self) -> pd.DataFrame:
        """The shrunken centroids, classes by features."""
        contrasts = self.rule.contrasts
        values = contrasts.centre + self._offsets * contrasts.scale
        return pd.DataFrame(values, self.classes, self.feature_names)

    @property
    def params(self) -> pd.DataFrame:
        """The shrunken centroids, features by classes."""
        return self.centroids.T

    @property
    def selected_features(self) -> pd.DataFrame:
        """A row for each surviving feature, strongest first.

        Each class's column is its score: the shrunken centroid less the overall one, in units of
        s_j + s0. `max_threshold` is the threshold at which the feature would drop out, and
        `stability` is the share of the cross-validation folds that select it at this threshold.
        """
        order = self._ranking
        table = pd.DataFrame(
            self._offsets[:, order].T, self.feature_names[order].rename("feature"), self.classes
        )
        extra = {"max_threshold": self.rule.contrasts.peak, "stability": self._stability}
        for name, values in extra.items():
            table.insert(table.shape[1], name, values[order], allow_duplicates=True)
        return table

    @property
    def path(self) -> pd.DataFrame:
        """Features kept, training error and CV error at 30 thresholds.

        The least `cv_error` is optimistic, having been picked from many; `error_estimate` is not.
        """
        return self._path.copy()

    def fdr(self, permutations: int = 100) -> pd.DataFrame:
        """The false discovery rate of the feature list at each threshold of the path.

        The threshold in use has a row too. `attrs["null_share"]` is the estimated share of
        features that do not differ between classes.
        """
        contrasts = self.rule.contrasts
        thresholds = contrasts.thresholds()
        if isinstance(self.rule.threshold, float):
            thresholds = np.union1d(thresholds, self.rule.threshold)
        draws = whole("permutations", permutations)
        found = false_discoveries(self.method, self._sample, contrasts, thresholds, draws)
        columns = {
            "threshold": thresholds,
            "n_features": found.called,
            "false_features": found.called * found.median_fdr,
            "fdr": found.median_fdr,
            "fdr_90": found.upper_fdr,
        }
        table = pd.DataFrame(columns)[found.called > 0]
        table.attrs["null_share"] = found.null_share
        return table

    def plot_path(self, ax: Axes | None = None) -> Figure:
        """Training and cross-validated error against the threshold."""
        from hdlssstat.render import feature_plots

        chosen = self.rule.threshold if isinstance(self.rule.threshold, float) else None
        return feature_plots.threshold_path(self._path, chosen, self.nobs, ax)

    def plot_centroids(self, ax: Axes | None = None, *, top: int = 50) -> Figure:
        """Each class's shrunken centroid, for the strongest surviving features."""
        from hdlssstat.render import feature_plots

        order = self._strongest(top)
        names, classes = self.feature_names[order], self.design.labels.texts
        return feature_plots.centroids(self._offsets[:, order], names, classes, ax)

    def plot_features(self, ax: Axes | None = None, *, top: int = 8) -> Figure:
        """The training rows' values of the strongest features, by class."""
        from hdlssstat.render import feature_plots

        order, sample = self._strongest(top), self._sample
        values = sample.x.dense(np.sort(order))[:, np.argsort(np.argsort(order))]
        return feature_plots.strips(values, sample.y, self.feature_names[order], sample.classes, ax)

    def _strongest(self, top: int) -> IntArray:
        if len(self._ranking) == 0:
            raise UndefinedError("No feature survives this threshold. Fit with a lower one.")
        return self._ranking[: whole("top", top)]

    @property
    def _offsets(self) -> FloatArray:
        return self.rule.contrasts.offsets(self.rule.threshold)

    @cached_property
    def _ranking(self) -> IntArray:
        selected = self.rule.selected
        margin = (self.rule.contrasts.peak - self.rule.threshold)[selected]
        return selected[np.argsort(-margin, kind="stable")]

    @cached_property
    def _stability(self) -> FloatArray:
        parts = map(self._sample.without, stratified_folds(self._sample, self.method.folds))
        kept = [
            self.method.contrasts(part).peak > self.rule.threshold
            if is_learnable(part)
            else np.zeros(part.n_features, dtype=bool)
            for part in parts
        ]
        return np.mean(kept, axis=0)

    @cached_property
    def _path(self) -> pd.DataFrame:
        sample, contrasts = self._sample, self.rule.contrasts
        thresholds = contrasts.thresholds()
        fitted = contrasts.path_scores(sample.x, thresholds)
        held_out = self.method.cv_scores(sample, thresholds)
        truth = log_posterior(held_out)[:, np.arange(len(sample)), sample.y]
        columns = {
            "threshold": thresholds,
            "n_features": contrasts.surviving(thresholds),
            "training_error": (decide(fitted) != sample.y).mean(axis=1),
            "cv_error": (decide(held_out) != sample.y).mean(axis=1),
            "cv_log_loss": -truth.mean(axis=1),
        }
        return pd.DataFrame(columns)

    def _settings(self) -> list[tuple[str, Any]]:
        method, threshold = self.method, self.rule.threshold
        settings: list[tuple[str, Any]] = [
            ("Threshold", threshold if isinstance(threshold, float) else "by feature"),
            ("Chosen by", f"{method.folds}-fold CV" if method.is_tuned else "the user"),
            ("Features kept", len(self._ranking)),
            ("Offset s0", self.s0) if method.standardize else ("Standardised", "no"),
        ]
        if method.sign_contrast != "both":
            settings.append(("Contrasts", method.sign_contrast))
        if method.hetero is not None:
            settings.append(("Reference class", method.hetero))
        return settings

    def _blocks(self) -> list[Block]:
        table = self.selected_features
        if table.empty:
            return []
        scores = table.iloc[:_SUMMARY_FEATURES, :-2].set_axis(self.design.labels.texts, axis=1)
        if len(self.classes) > _SUMMARY_CLASSES:
            strongest = scores.abs().to_numpy().argmax(axis=1)
            values = scores.to_numpy()[np.arange(len(scores)), strongest]
            scores = pd.DataFrame(
                {"Class": scores.columns[strongest], "Score": values}, scores.index
            )
        stability = table.iloc[:_SUMMARY_FEATURES, -1].to_numpy()
        scores.insert(scores.shape[1], "Stability", stability, allow_duplicates=True)
        title = f"Scores of the top {len(scores)} of {len(table):,} features kept"
        return [Block.from_frame(title, scores.rename_axis(None))]

    def _notes(self) -> list[str]:
        notes = []
        if len(self._ranking) == 0:
            notes.append("No feature survives the threshold, so the priors alone decide.")
        else:
            notes.append("Stability is the share of cross-validation folds that keep the feature.")
        if not self.method.is_tuned and np.any(self.rule.threshold):
            notes.append(
                "If the threshold was picked by looking at these data, the error is optimistic. "
                "Leave `threshold` out to have the choice counted."
            )
        if self.method.threshold_scale is not None:
            pairs = zip(self.design.labels.texts, self.threshold_scale, strict=True)
            notes.append(f"Threshold scales: {', '.join(f'{k} = {s:.3g}' for k, s in pairs)}.")
        return notes
