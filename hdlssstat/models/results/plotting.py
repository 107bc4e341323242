"""The plots that every fitted model has. Matplotlib is imported when one is drawn."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hdlssstat.assessment.diagnostics import View, score_view
from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inputs.arguments import choice
from hdlssstat.models.results.base import MethodT
from hdlssstat.models.results.explaining import Explaining
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import RuleT
from hdlssstat.procedure.rows import Rows
from hdlssstat.stats.normality import chi_square_quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_REGION_FEATURES = 200


class Plotting(Explaining[MethodT, RuleT]):
    """Each plot takes the axes to draw on, or makes its own, and returns the figure."""

    default_plot: ClassVar[str] = "scores"

    @classmethod
    def plot_kinds(cls) -> list[str]:
        """The plots that this method has.

        Returns
        -------
        list of str
            The names that `plot` takes.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> "path" in hs.ShrunkenCentroidsResults.plot_kinds()
        True
        """
        names = (name for name in dir(cls) if name.startswith("plot_") and name != "plot_kinds")
        return [name.removeprefix("plot_") for name in names]

    def plot(self, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Figure:
        """Draw a plot by name.

        Parameters
        ----------
        kind : str, optional
            One of `plot_kinds()`; by default, the plot most typical of the method.
        ax : Axes, optional
            Where to draw; by default a new figure.
        **options
            Those of `plot_<kind>`.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc")
        >>> figure = res.plot("centroids", top=20)
        """
        kind = choice("kind", kind or self.default_plot, self.plot_kinds())
        return getattr(self, f"plot_{kind}")(ax, **options)

    def plot_confusion(self, ax: Axes | None = None) -> Figure:
        """The held-out confusion table.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_confusion()
        """
        return self.error_estimate.plot_confusion(ax)

    def plot_roc(self, ax: Axes | None = None) -> Figure:
        """The held-out ROC curves.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_roc()
        """
        return self.error_estimate.plot_roc(ax)

    def plot_calibration(self, ax: Axes | None = None) -> Figure:
        """How often held-out predictions are right, against their posterior.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_calibration()
        """
        return self.error_estimate.plot_calibration(ax)

    def plot_probabilities(self, ax: Axes | None = None) -> Figure:
        """Each row's held-out posterior of the positive class, or else of its true one.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_probabilities()
        """
        return self.error_estimate.plot_probabilities(ax)

    def plot_net_benefit(self, ax: Axes | None = None) -> Figure:
        """The held-out decision curve, for two classes or a `positive` one.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank", positive="EWS")
        >>> figure = res.plot_net_benefit()
        """
        return self.error_estimate.plot_net_benefit(ax)

    def plot_learning_curve(self, ax: Axes | None = None) -> Figure:
        """The held-out error against the number of training rows.

        A model with a cut-off does not aim at few errors, so its AUC is shown instead.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_learning_curve()
        """
        from hdlssstat.plots import diagnostic

        if self._cutoff is not None:
            return diagnostic.auc_learning_curve(self.learning_curve(), ax)
        baseline = 1 - self.design.counts.max() / self.nobs
        return diagnostic.learning_curve(self.learning_curve(), baseline, ax)

    def plot_panel(self, ax: Axes | None = None) -> Figure:
        """The held-out error against the size of the panel, for a model with `max_features`.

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
        >>> res = hs.fit(khan.endog, khan.exog, max_features="auto")
        >>> figure = res.plot_panel()
        """
        from hdlssstat.plots import diagnostic

        return diagnostic.panel_sizes(self.panel_path, len(self._required), ax)

    def plot_scores(self, ax: Axes | None = None) -> Figure:
        """Held-out scores of the training rows on their first two axes, with 95% ellipses.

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
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_scores()
        """
        from hdlssstat.plots import space

        view, classes = self._score_view, self._sample.classes
        title = f"Held-out scores of {len(view.y):,} rows"
        return space.scores(view.points, view.y, classes, view.coordinates, title, ax)

    def plot_qq(self, ax: Axes | None = None, *, subject: str | None = None) -> Figure:
        """A χ² Q-Q plot for each class.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        subject : str, optional
            One of the subjects in `diagnostics()`; by default the first.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> figure = res.plot_qq(subject="distance profiles")
        """
        from hdlssstat.plots import space

        views, sample = {view.subject: view for view in self._views}, self._sample
        view = views[choice("subject", subject or next(iter(views)), views)]
        curves = {
            k: curve
            for k in range(sample.n_classes)
            if (curve := chi_square_quantiles(view.points[view.y == k])) is not None
        }
        if not curves:
            raise UndefinedError(f"No class has {view.subject} of full rank, as a Q-Q plot needs.")
        return space.quantiles(curves, sample.classes, view.subject, ax)

    def plot_regions(self, ax: Axes | None = None, *, features: Any = None) -> Figure:
        """The decision regions over two features, as the method sees them.

        Any other features are held at their overall means, so the plot is a slice through the rule.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default a new figure.
        features : pair of names, optional
            By default, the two with the largest F.

        Returns
        -------
        Figure

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "lda", preprocess=[("pca", 2)])
        >>> figure = res.plot_regions()
        """
        from hdlssstat.plots import space

        sample, names = self._sample, self._features
        if features is None:
            columns = np.argsort(-sample.moments.between_share, kind="stable")[:2]
        else:
            columns = names.get_indexer_for(list(features))
        if len(set(columns)) != 2 or (columns < 0).any():
            raise UndefinedError("Decision regions need `features`: two of the model's features.")
        if sample.n_features > _MOST_REGION_FEATURES:
            raise UndefinedError(
                f"A slice through {sample.n_features:,} features shows little. Use plot_scores(), "
                f"or fit a model to at most {_MOST_REGION_FEATURES} features."
            )

        def classify(points: FloatArray) -> IntArray:
            rows = np.tile(sample.moments.centre, (len(points), 1))
            rows[:, columns] = points
            return self.fitted.predict_prepared(Rows(Matrix(rows))).called

        title = "Decision regions"
        if sample.n_features > 2:
            title += ", other features at their means"
        points = sample.x.dense()[:, columns]
        return space.regions(
            points, sample.y, sample.classes, classify, list(names[columns]), title, ax
        )

    @cached_property
    def _score_view(self) -> View:
        sample = self._sample
        try:
            return score_view(self._inner_scores, sample.y)
        except DataError:  # the summary says why the model cannot be refitted
            return score_view(np.zeros((len(sample), 1)), sample.y)

    @property
    def _views(self) -> list[View]:
        """The coordinates whose normality matters to the method."""
        return [self._score_view]
