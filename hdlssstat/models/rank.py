"""Rank-transformed dissimilarity profiles, for users."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hdlssstat.core.options import choice, flag, number, optional_whole
from hdlssstat.data.naming import quoted
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inference.geometry import effective_dimension, location_and_scale, mean_distances
from hdlssstat.methods.rank import ProfileRule, Profiles
from hdlssstat.models.diagnostics import View
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.distances import METRICS, Metric, distances_within
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.scores import decide
from hdlssstat.render.summary import Block

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_PAIRS = 10
# A sum of fewer independent squares than this is visibly skewed.
_LOW_DIMENSION = 30


class RankProfile(Model):
    """QDA on ranked dissimilarities (Mo and Chen). The parameters are those of `Model`.

    `exog` may also be a stack of adjacency matrices, (rows, nodes, nodes).
    """

    def fit(
        self,
        metric: Metric | None = None,
        *,
        ranks: bool = True,
        pooling: float | None = None,
        landmarks: int | None = None,
    ) -> RankProfileResults:
        """Describe each row by its mean rank of dissimilarity to each class, and classify that.

        Parameters
        ----------
        metric : str or callable, optional
            "sqeuclidean" (the default), "manhattan", "correlation", "hamming" (the default for a
            stack of matrices), or a function of two rows. With "precomputed", `exog` is the square
            matrix of dissimilarities, and new data are dissimilarities to the training rows.
        ranks : bool
            False averages the dissimilarities themselves: the distance profile.
        pooling : float, optional
            How many rows' worth of the pooled covariance each class borrows; by default the number
            of classes plus two. Zero is the paper's rule.
        landmarks : int, optional
            Rank against a stratified subsample of about this many rows, in time linear in the rows.
        """
        if metric is None:
            metric = "hamming" if self.design.features.item_shape else "sqeuclidean"
        if not callable(metric) and choice("metric", metric, METRICS) == "precomputed":
            self._require_dissimilarities()
        method = Profiles(
            metric=metric,
            ranks=flag("ranks", ranks),
            pooling=None if pooling is None else number("pooling", pooling),
            landmarks=optional_whole("landmarks", landmarks, 2 * self.sample.n_classes),
        )
        return RankProfileResults.of(self, method)

    def _require_dissimilarities(self) -> None:
        x = self.sample.x
        if x.values.shape[0] != x.shape[1]:
            raise DataError(
                f'With metric="precomputed" the data must be a square matrix of dissimilarities, '
                f"not {x.values.shape[0]:,} by {x.shape[1]:,}."
            )
        matrix = distances_within(x, "precomputed")
        wrong = np.abs(matrix.diagonal()) > 1e-7 * np.abs(matrix).max()
        wrong |= (matrix < -1e-7 * np.abs(matrix).max()).any(axis=1)
        if wrong.any():
            raise DataError(
                f"Row {quoted(self.index[wrong.argmax()])} has a negative dissimilarity, or one to "
                "itself that is not zero. Put rows and columns in the same order, and turn "
                "similarities into dissimilarities (1 - r, say)."
            )


class RankProfileResults(Results[Profiles, ProfileRule]):
    """A fitted profile classifier."""

    title = "Rank-transformed dissimilarity profiles"
    default_plot = "profiles"

    def transform(self, new: Any = None) -> pd.DataFrame:
        """Each new row's profile. Training rows, the default, leave themselves out of theirs."""
        if new is None:
            return pd.DataFrame(
                self.rule.training_profiles, self.model.index, self.classes, copy=True
            )
        return self._frame(new, self.rule.profiler.profiles, self.classes)

    @property
    def profiles(self) -> pd.DataFrame:
        """The training rows' profiles, a column for each class."""
        return self.transform()

    @property
    def profile_means(self) -> pd.DataFrame:
        """Each class's mean profile."""
        return pd.DataFrame(self.rule.gaussians.means[0], self.classes, self.classes, copy=True)

    @property
    def params(self) -> pd.DataFrame:
        """The mean profiles, a column for each class."""
        return self.profile_means.T

    def plot_profiles(self, ax: Axes | None = None, *, classes: Any = None) -> Figure:
        """The training rows in profile space, with the decision boundary.

        With more than two classes, `classes` picks the pair to show (by default the first two),
        and the boundary is that of their two coordinates alone.
        """
        from hdlssstat.render import space_plots

        labels, sample = self.design.labels, self._sample
        pair = [0, 1] if classes is None else [labels.require("classes", k) for k in classes]
        if len(set(pair)) != 2:
            raise UndefinedError("`classes` must name two different classes.")
        gaussians = self.rule.gaussians
        roots = gaussians.roots[:, pair][:, :, pair]
        marginal = replace(
            gaussians,
            means=gaussians.means[:, pair][:, :, pair],
            roots=np.linalg.cholesky(roots @ roots.swapaxes(-1, -2)),
        )
        costs = None if self.design.costs is None else self.design.costs[np.ix_(pair, pair)]

        def region(points: FloatArray) -> np.ndarray:
            scores = marginal.log_density(points[None])[0] + self.rule.log_prior[pair]
            return np.array(pair)[decide(scores, costs)]

        shown = np.isin(sample.y, pair)
        kind = "rank" if self.method.ranks else "dissimilarity"
        return space_plots.regions(
            self.rule.training_profiles[shown][:, pair],
            sample.y[shown],
            sample.classes,
            region,
            [f"Mean {kind} to {sample.classes[k]}" for k in pair],
            "Profile space and decision boundary",
            ax,
        )

    @cached_property
    def _views(self) -> list[View]:
        other = replace(self.method, ranks=not self.method.ranks).profile(self._sample)[1]
        subjects = ["rank profiles", "distance profiles"][:: 1 if self.method.ranks else -1]
        return [
            View(subject, points, self._sample.classes)
            for subject, points in zip(subjects, (self.rule.training_profiles, other), strict=True)
        ]

    def _typicality(self, x: Matrix) -> FloatArray:
        if self.method.metric == "precomputed":
            raise UndefinedError("Typicality needs features, which a precomputed matrix is not.")
        return super()._typicality(x)

    def _diagnostic_tables(self) -> dict[str, pd.DataFrame]:
        profiler, names = self.rule.profiler, self._sample.classes
        x, y = profiler.reference, profiler.y
        means = mean_distances(distances_within(x, profiler.metric), y, len(names))
        location, scale = location_and_scale(means)
        pairs = list(combinations(range(len(names)), 2))
        separation = pd.DataFrame(
            [
                (means[a, a], means[b, b], means[a, b], location[a, b], scale[a, b])
                for a, b in pairs
            ],
            pd.Index([f"{names[a]} / {names[b]}" for a, b in pairs], name="classes"),
            ["within_first", "within_second", "between", "location", "scale"],
        )
        if profiler.metric == "precomputed":
            return {"separation": separation}
        dimensions = [
            effective_dimension(distances_within(x.take(np.flatnonzero(y == k)), "sqeuclidean"))
            for k in range(len(names))
        ]
        dimension = pd.DataFrame(
            {"rows": np.bincount(y), "effective_dimension": dimensions}, pd.Index(names)
        )
        return {"separation": separation, "effective_dimension": dimension}

    def _settings(self) -> list[tuple[str, Any]]:
        metric = self.method.metric
        settings: list[tuple[str, Any]] = [
            ("Metric", getattr(metric, "__name__", "function") if callable(metric) else metric),
            ("Profile", "ranks" if self.method.ranks else "distances"),
            ("Covariance pooling", f"{self.rule.pooling:g}"),
        ]
        if len(self.rule.profiler.y) < self.nobs:
            settings.append(("Landmarks", len(self.rule.profiler.y)))
        return settings

    def _blocks(self) -> list[Block]:
        table = self.diagnostics().tables["separation"]
        title = "What separates the classes: mean dissimilarities"
        if len(table) > _SUMMARY_PAIRS:
            title += f" (closest {_SUMMARY_PAIRS} pairs)"
            table = table.iloc[np.argsort(table["location"] + table["scale"])[:_SUMMARY_PAIRS]]
        header = ["Within 1st", "Within 2nd", "Between", "Location", "Scale"]
        return [Block.from_frame(title, table.set_axis(header, axis=1).rename_axis(None))]

    def _notes(self) -> list[str]:
        tables = self.diagnostics().tables
        location, scale = tables["separation"][["location", "scale"]].clip(lower=0).sum()
        notes = []
        if location + scale > 0:
            notes.append(
                f"Of the excess dissimilarity between classes, {location / (location + scale):.0%} "
                "comes from location (different means) and the rest from scale (different spreads)."
            )
        if "effective_dimension" in tables:
            lowest = tables["effective_dimension"]["effective_dimension"].min()
            if np.isfinite(lowest):
                notes.append(
                    f"The lowest effective dimension of a class is {lowest:,.0f}: "
                    + (
                        "too few independent directions for profiles to reach their normal limit."
                        if lowest < _LOW_DIMENSION
                        else "enough for profiles to approach their normal limit."
                    )
                )
        if self.rule.gaussians.ridged:
            notes.append("The profiles' pooled covariance is singular, so a small ridge was added.")
        return notes
