"""Nearest shrunken centroids, for users."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.arguments import choice, flag, number, positive, whole
from hdlssstat.methods.nsc import CentroidRule, Centroids, SignContrast
from hdlssstat.methods.nsc_fdr import false_discoveries
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.models.results.training import Training
from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.symbolic import Columns, Program, Term
from hdlssstat.options import SharedOptions
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.summary import Block, cell, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_FEATURES, _SUMMARY_CLASSES = 10, 7


class ShrunkenCentroidsOptions(SharedOptions, total=False):
    """The keywords of `ShrunkenCentroids.fit`, for type checkers."""

    threshold: Any
    offset_percent: float
    sign_contrast: SignContrast
    threshold_scale: Any
    hetero: Any
    standardize: bool
    folds: int


class ShrunkenCentroids(Model):
    """Nearest shrunken centroids, as in R's pamr.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    With s_j the pooled within-class SD, s0 their median and m_k = √(1/n_k − 1/N), the contrast
    d_kj = (x̄_kj − x̄_j) / (m_k (s_j + s0)) is soft-thresholded at Δ and mapped back to a centroid
    c_kj. The log score of class k is −½ Σ_j (x_j − c_kj)² / (s_j + s0)² + log π_k.

    References
    ----------
    Tibshirani, Hastie, Narasimhan and Chu (2002). Diagnosis of multiple cancer types by shrunken
    centroids of gene expression. PNAS 99, 6567-6572.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.ShrunkenCentroids(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(
        self,
        threshold: Any = None,
        *,
        offset_percent: float = Centroids.offset_percent,
        sign_contrast: SignContrast = Centroids.sign_contrast,
        threshold_scale: Any = None,
        hetero: Any = None,
        standardize: bool = Centroids.standardize,
        folds: int = Centroids.folds,
    ) -> ShrunkenCentroidsResults:
        """Shrink each class centroid toward the overall one, and classify by the nearest.

        Parameters
        ----------
        threshold : float, or one for each feature, optional
            The shrinkage Δ. By default, the largest of 30 values with the least CV error, or
            the least cost under the priors and costs if there are any.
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
            Folds for choosing the threshold, and for `path`.

        Returns
        -------
        ShrunkenCentroidsResults
            The centroids, and the features that survive.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> len(hs.ShrunkenCentroids(khan.endog, khan.exog).fit(4.34).selected_features)
        43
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
            sign_contrast=choice("sign_contrast", sign_contrast, get_args(SignContrast)),
            threshold_scale=threshold_scale,
            hetero=None if hetero is None else labels.texts[labels.require("hetero", hetero)],
            standardize=flag("standardize", standardize),
            folds=whole("folds", folds, 2),
        )
        return ShrunkenCentroidsResults._of(self, self._plan(method))


class ShrunkenCentroidsResults(Results[Centroids, CentroidRule]):
    """Fitted shrunken centroids.

    In `selected_features`, each class's column is its score: the shrunken centroid less the overall
    one, in units of s_j + s0. `max_threshold` is the threshold at which the feature drops out.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "nsc")
    >>> round(res.s0, 4)
    0.5495
    """

    name = "nsc"
    title = "Nearest shrunken centroids"
    default_plot = "path"

    @property
    def threshold(self) -> float | pd.Series:
        """The threshold in use, or one for each feature."""
        value = self.rule.threshold
        return value if isinstance(value, float) else pd.Series(value, self._features, copy=True)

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
        return pd.DataFrame(values, self.classes, self._features)

    @property
    def params(self) -> pd.DataFrame:
        """The shrunken centroids, features by classes."""
        return self.centroids.T

    @property
    def path(self) -> pd.DataFrame:
        """Features kept, training error and CV error at 30 thresholds.

        The least `cv_error` is optimistic, having been picked from many; `error_estimate` is not.
        """
        return self._path.copy()

    def fdr(self, permutations: int = 100) -> pd.DataFrame:
        """The false discovery rate of the feature list at each threshold of the path.

        Parameters
        ----------
        permutations : int
            How many times to shuffle the labels.

        Returns
        -------
        DataFrame
            The threshold in use has a row too. `attrs["null_share"]` is the estimated share of
            features that do not differ between classes.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> res.fdr(20).query("threshold == 4.34")["n_features"].item()
        43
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
        """Training and cross-validated error against the threshold.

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
        >>> res = hs.fit(khan.endog, khan.exog, "nsc")
        >>> figure = res.plot_path()
        """
        from hdlssstat.plots import features

        chosen = self.rule.threshold if isinstance(self.rule.threshold, float) else None
        return features.threshold_path(self._path, chosen, self.nobs, ax)

    def plot_centroids(self, ax: Axes | None = None, *, top: int = 50) -> Figure:
        """Each class's shrunken centroid, for the strongest surviving features.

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
        >>> res = hs.fit(khan.endog, khan.exog, "nsc")
        >>> figure = res.plot_centroids(top=20)
        """
        from hdlssstat.plots import features

        order = self._strongest(top)
        names, classes = self._features[order], self.design.labels.texts
        return features.centroids(self._offsets[:, order], names, classes, ax)

    def plot_features(self, ax: Axes | None = None, *, top: int = 8) -> Figure:
        """The training rows' values of the strongest features, by class.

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
        >>> res = hs.fit(khan.endog, khan.exog, "nsc")
        >>> figure = res.plot_features(top=4)
        """
        from hdlssstat.plots import features

        order, sample = self._strongest(top), self._sample
        values = sample.x.dense_in_order(order)
        return features.strips(values, sample.y, self._features[order], sample.classes, ax)

    def _strongest(self, top: int) -> IntArray:
        """The classes take turns, each with the features in which it stands out most."""
        if len(self._ranking) == 0:
            raise UndefinedError("No feature survives this threshold. Fit with a lower one.")
        marked = pd.Series(np.abs(self.rule.contrasts.d[:, self._ranking]).argmax(axis=0))
        turns = marked.groupby(marked).cumcount().to_numpy()
        return self._ranking[np.sort(np.argsort(turns, kind="stable")[: whole("top", top)])]

    def _parts(self, x: Matrix, first: IntArray, second: IntArray) -> FloatArray:
        contrasts = self.rule.contrasts
        if contrasts.reference is not None:
            reference = contrasts.reference
            x = x.mapped(lambda values, j: np.abs(values - reference[j]))
        return super()._parts(x, first, second)

    def _written_scores(self, columns: Columns, program: Program) -> list[Term]:
        if self.rule.contrasts.reference is not None:
            raise UndefinedError("its rule is not linear in the features")
        return super()._written_scores(columns, program)

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        contrasts = self.rule.contrasts
        return contrasts.centre, self._offsets * reciprocal(contrasts.scale)

    def _record(self) -> Training:
        return replace(super()._record(), path=self._path)

    @property
    def _offsets(self) -> FloatArray:
        return self.rule.contrasts.offsets(self.rule.threshold)

    def _selection_table(self, order: IntArray) -> pd.DataFrame:
        table = pd.DataFrame(self._offsets[:, order].T, columns=self.classes)
        peaks = self.rule.contrasts.peak[order]
        table.insert(table.shape[1], "max_threshold", peaks, allow_duplicates=True)
        return table

    def _tuning_blocks(self) -> list[Block]:
        if self._data is None and self._saved.path is None:
            return []
        header = ["Threshold", "Features", "Training error", "CV error", "CV log loss"]
        steps = pd.RangeIndex(1, len(self._path) + 1, name="Step")
        table = self._path.set_axis(header, axis=1).set_axis(steps)
        return [Block.from_frame("The threshold path", table)]

    @cached_property
    def _path(self) -> pd.DataFrame:
        if self._saved.path is not None:
            return self._saved.path
        sample, contrasts = self._sample, self.rule.contrasts
        thresholds = contrasts.thresholds()
        fitted = Prediction.of(contrasts.path_scores(sample.x, thresholds), None, sample.precedence)
        held_out = Prediction.of(self.method.cv_scores(sample, thresholds), None, sample.precedence)
        truth = held_out.log_posterior[:, np.arange(len(sample)), sample.y]
        columns = {
            "threshold": thresholds,
            "n_features": contrasts.surviving(thresholds),
            "training_error": fitted.losses(sample.y).mean(axis=1),
            "cv_error": held_out.losses(sample.y).mean(axis=1),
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
        top = self._ranking[:_SUMMARY_FEATURES]
        if len(top) == 0:
            return []
        scores = pd.DataFrame(
            self._offsets[:, top].T, self._features[top], self.design.labels.texts
        )
        if len(self.classes) > _SUMMARY_CLASSES:
            strongest = scores.abs().to_numpy().argmax(axis=1)
            values = scores.to_numpy()[np.arange(len(scores)), strongest]
            scores = pd.DataFrame(
                {"Class": scores.columns[strongest], "Score": values}, scores.index
            )
        title = f"Scores of the top {len(top)} of {len(self._ranking):,} features kept"
        block = Block.from_frame(title, scores.rename_axis(None))
        # Of large data, stability would triple the wait, so it is left to `selected_features`.
        if (q_values := self._training.q_value) is None:
            return [block]
        stability = None if self._sample.is_large else self._training.stability
        support = {} if stability is None else {"Stability": map(cell, stability[top])}
        support["q-value"] = map(p_text, q_values[top])
        rows = tuple(
            (*row, *more) for row, *more in zip(block.rows, *support.values(), strict=True)
        )
        return [replace(block, header=(*block.header, *support), rows=rows)]

    def _notes(self) -> list[str]:
        notes = []
        if len(self._ranking) == 0:
            notes.append("No feature survives the threshold, so the priors alone decide.")
        if not self.method.is_tuned and np.any(self.rule.threshold):
            notes.append(
                "If the threshold was picked by looking at these data, the error is optimistic. "
                "Leave `threshold` out to have the choice counted."
            )
        if self.method.threshold_scale is not None:
            pairs = zip(self.design.labels.texts, self.threshold_scale, strict=True)
            notes.append(f"Threshold scales: {', '.join(f'{k} = {s:.3g}' for k, s in pairs)}.")
        return notes
