"""Marginal Fisher analysis, for users."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np
import pandas as pd

from hdlssstat.inputs.arguments import choice, optional_whole, positive, whole
from hdlssstat.inputs.newdata import About
from hdlssstat.methods.mfa import Marginal, MarginalRule, Penalty
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.covariance import principal_axes
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments
from hdlssstat.options import SharedOptions
from hdlssstat.summary import Block

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_COMPONENTS = 8


class MFAOptions(SharedOptions, total=False):
    """The keywords of `MFA.fit`, for type checkers."""

    n_components: int | None
    k1: int
    k2: int | None
    penalty: Penalty
    ridge: float | None


class MFA(Model):
    """Marginal Fisher analysis.

    Parameters
    ----------
    endog, exog, **options
        As in `Model`.

    Notes
    -----
    With L_w and L_b the Laplacians of the graphs that join neighbours within a class and across a
    margin, the projection solves Xᵀ L_b X v = λ (Xᵀ L_w X + εI) v for the largest λ. LDA on the
    projected rows gives the scores.

    References
    ----------
    Yan, Xu, Zhang, Zhang, Yang and Lin (2007). Graph embedding and extensions: a general framework
    for dimensionality reduction. IEEE TPAMI 29, 40-51.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.MFA(khan.endog, khan.exog).fit().nobs
    63
    """

    def fit(
        self,
        n_components: int | None = None,
        *,
        k1: int = Marginal.k1,
        k2: int | None = None,
        penalty: Penalty = Marginal.penalty,
        ridge: float | None = None,
    ) -> MFAResults:
        """Project so that neighbours in a class stay close and those across a margin part.

        Parameters
        ----------
        n_components : int, optional
            Dimensions to keep; by default twice the number of classes. There are never
            more than the problem has positive eigenvalues.
        k1 : int
            Each row is joined to this many nearest rows of its class.
        k2 : int, optional
            The closest pairs across each class's margin (20 by default), or with
            penalty="sample" each row's nearest rows of other classes (5 by default).
            Rows that coincide are no such pair.
        penalty : {"class", "sample"}
            The penalty graph.
        ridge : float, optional
            ε, as a multiple of the mean eigenvalue of Xᵀ L_w X in the span of the rows. The default
            grows with the dimension of that span, from 1e-6 to 1.

        Returns
        -------
        MFAResults
            The projection, and the classifier on it.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.MFA(khan.endog, khan.exog).fit(3).projection.shape
        (2308, 3)
        """
        method = Marginal(
            n_components=optional_whole("n_components", n_components),
            k1=whole("k1", k1),
            k2=optional_whole("k2", k2),
            penalty=choice("penalty", penalty, get_args(Penalty)),
            ridge=None if ridge is None else positive("ridge", ridge),
        )
        return MFAResults._of(self, self._plan(method))


class MFAResults(Results[Marginal, MarginalRule]):
    """A fitted projection, with LDA on the projected rows.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "mfa")
    >>> list(res.fisher_score.index)
    ['before', 'after']
    """

    name = "mfa"
    title = "Marginal Fisher analysis"
    default_plot = "embedding"

    def transform(self, new: Any = None, **about: Unpack[About]) -> pd.DataFrame:
        """Each row's coordinates in the embedding.

        Parameters
        ----------
        new : array_like, DataFrame or sparse matrix, optional
            New rows; by default the training rows.
        **about
            `batch`, `covariates` and `allow_shift`, as in `predict`.

        Returns
        -------
        DataFrame
            A column for each component.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "mfa", n_components=2)
        >>> res.transform(khan.test_exog).shape
        (20, 2)
        """
        return self._frame(new, about, self.rule.transform, self._components)

    @property
    def projection(self) -> pd.DataFrame:
        """Features by components; each column has unit length."""
        return pd.DataFrame(self.rule.projection.T, self._features, self._components, copy=True)

    @property
    def params(self) -> pd.DataFrame:
        """The projection."""
        return self.projection

    @property
    def eigenvalues(self) -> pd.Series:
        """Each component's ratio of scatter across margins to scatter within neighbourhoods."""
        return pd.Series(self.rule.eigenvalues, self._components, name="eigenvalue", copy=True)

    @property
    def epsilon(self) -> float:
        """The ε added to Xᵀ L_w X, in the data's squared units."""
        return self.rule.epsilon

    @property
    def fisher_score(self) -> pd.Series:
        """The training rows' between- over within-class sum of squares, `before` and `after`."""
        stages = {"before": self._sample.moments, "after": self._embedded}
        with np.errstate(divide="ignore"):
            scores = {name: m.between.sum() / m.within.sum() for name, m in stages.items()}
        return pd.Series(scores, name="fisher_score")

    def plot_embedding(self, ax: Any = None) -> Figure:
        """The training rows before (on principal components) and after the projection.

        Parameters
        ----------
        ax : Axes or a pair of them, optional
            Where to draw. One is split in two.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "mfa")
        >>> figure = res.plot_embedding()
        """
        from hdlssstat.plots import space

        sample, scores = self._sample, self.fisher_score
        span = principal_axes(sample.x, sample.moments).axes
        before = span.leading(2).coordinates(sample.x, sample.moments.centre)
        before /= span.inverse_scale.max()
        panels = [
            (before, ["PC1", "PC2"], f"Before: Fisher score {scores['before']:.3g}"),
            (
                self.rule.transform(sample.x),
                self._components,
                f"After, on the rows fitted: Fisher score {scores['after']:.3g}",
            ),
        ]
        return space.side_by_side(panels, sample.y, sample.classes, ax)

    def plot_contributions(self, ax: Axes | None = None, *, top: int = 15) -> Figure:
        """The features with most weight in the first components.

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
        >>> res = hs.fit(khan.endog, khan.exog, "mfa")
        >>> figure = res.plot_contributions()
        """
        from hdlssstat.plots import features

        table = self.projection.iloc[:, :3]
        return features.contributions(table, whole("top", top), "Weight in the projection", ax)

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        return self.rule.centre, self.rule.classifier.directions @ self.rule.projection

    @property
    def _components(self) -> list[str]:
        return [f"MF{j + 1}" for j in range(len(self.rule.eigenvalues))]

    @cached_property
    def _embedded(self) -> ClassMoments:
        return self._sample.with_features(Matrix(self.rule.transform(self._sample.x))).moments

    def _settings(self) -> list[tuple[str, Any]]:
        method = self.method
        return [
            ("Components", len(self._components)),
            ("Neighbours k1, k2", f"{method.k1}, {method.margin_pairs}"),
            ("Penalty graph", method.penalty),
            ("Relative ridge", f"{self.rule.ridge:.3g}"),
        ]

    def _blocks(self) -> list[Block]:
        strongest = np.abs(self.rule.projection).argmax(axis=1)
        columns = {
            "Eigenvalue": self.rule.eigenvalues,
            "Between classes (R²)": self._embedded.between_share,
            "Heaviest feature": self._features[strongest].map(str),
        }
        table = pd.DataFrame(columns, self._components)[:_SUMMARY_COMPONENTS]
        return [Block.from_frame("Components", table)]

    def _notes(self) -> list[str]:
        before, after = self.fisher_score
        notes = [
            f"The Fisher score is {before:.3g} before the projection and {after:.3g} after. It is "
            "measured on the training rows, so it rises on noise too; the held-out error does not."
        ]
        if (self.method.n_components or 0) > len(self._components):
            notes.append(f"Only {len(self._components)} components have a positive eigenvalue.")
        return notes
