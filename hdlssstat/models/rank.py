"""Rank-transformed dissimilarity profiles, for users."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from hdlssstat.assessment.diagnostics import View
from hdlssstat.errors import DataError, OptionError, UndefinedError
from hdlssstat.inputs.arguments import choice, flag, number, optional_whole
from hdlssstat.inputs.naming import quoted
from hdlssstat.inputs.newdata import About
from hdlssstat.methods.rank import ProfileRule, Profiles
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.distances import METRICS, Metric, distances_within
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.options import SharedOptions
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.stats.geometry import effective_dimension, location_and_scale, mean_distances
from hdlssstat.summary import Block

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_PAIRS = 10
# A sum of fewer independent squares than this is visibly skewed.
_LOW_DIMENSION = 30


class RankProfileOptions(SharedOptions, total=False):
    """The keywords of `RankProfile.fit`, for type checkers."""

    metric: Metric | None
    ranks: bool
    pooling: float | None
    landmarks: int | None


class RankProfile(Model):
    """QDA on ranked dissimilarities.

    `exog` may also be a stack of adjacency matrices, (rows, nodes, nodes).

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    With R_ij the rank of row i among all rows' dissimilarities to row j, the profile of row i has
    the mean of R_ij over each class's rows j ≠ i. QDA classifies the profiles.

    References
    ----------
    Mo and Chen (2023). arXiv:2306.15199.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.RankProfile(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(
        self,
        metric: Metric | None = None,
        *,
        ranks: bool = Profiles.ranks,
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

        Returns
        -------
        RankProfileResults
            The profiles, and the classifier on them.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.RankProfile(khan.endog, khan.exog).fit("manhattan").profiles.shape
        (63, 4)
        """
        if metric is None:
            metric = "hamming" if self.design.features.item_shape else Profiles.metric
        if not callable(metric) and choice("metric", metric, METRICS) == "precomputed":
            self._require_dissimilarities()
        method = Profiles(
            metric=metric,
            ranks=flag("ranks", ranks),
            pooling=None if pooling is None else number("pooling", pooling),
            landmarks=optional_whole("landmarks", landmarks, 2 * self.sample.n_classes),
        )
        return RankProfileResults._of(self, self._plan(method))

    def _require_dissimilarities(self) -> None:
        if self._plan(Profiles()).preparation:
            raise OptionError(
                'With metric="precomputed" the data are dissimilarities, and have no features to '
                "preprocess, impute, align or pick from. Leave those options out."
            )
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
    """A fitted profile classifier.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "rank")
    >>> res.profile_means.shape
    (4, 4)
    """

    name = "rank"
    title = "Rank-transformed dissimilarity profiles"
    default_plot = "profiles"

    def transform(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each new row's profile. Training rows, the default, leave themselves out of theirs.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> res.transform(khan.test_exog).shape
        (20, 4)
        """
        if new is None:
            return pd.DataFrame(
                self.rule.training_profiles, self.model.index, self.classes, copy=True
            )
        return self._frame(new, about, self.rule.profiler.profiles, self.classes)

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

        With more than two classes, the boundary is that of the pair's two coordinates alone.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        classes : pair of labels, optional
            The classes to show; by default the first two.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_profiles(classes=["EWS", "RMS"])
        """
        from hdlssstat.plots import space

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
            return np.array(pair)[Prediction.of(scores, costs).called]

        shown = np.isin(sample.y, pair)
        kind = "rank" if self.method.ranks else "dissimilarity"
        return space.regions(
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
        subjects = ["rank profiles", "distance profiles"]
        if not self.method.ranks:
            subjects.reverse()
        return [
            View(subject, points, self._sample.y, self._sample.classes)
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
