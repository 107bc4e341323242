"""The plots that every fitted model has. Matplotlib is imported when one is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hdlssstat.core.options import choice
from hdlssstat.errors import UndefinedError
from hdlssstat.inference.normality import chi_square_quantiles
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.scores import decide

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_REGION_FEATURES = 200


class Plots:
    """Each plot takes the axes to draw on, or makes its own, and returns the figure."""

    default_plot: ClassVar[str] = "scores"

    @classmethod
    def plot_kinds(cls) -> list[str]:
        """The names that `plot` takes."""
        names = (name for name in dir(cls) if name.startswith("plot_") and name != "plot_kinds")
        return [name.removeprefix("plot_") for name in names]

    def plot(self, kind: str | None = None, ax: Axes | None = None, **options: Any) -> Figure:
        """Draw `plot_<kind>`; by default, the plot most typical of the method."""
        kind = choice("kind", kind or self.default_plot, self.plot_kinds())
        return getattr(self, f"plot_{kind}")(ax, **options)

    def plot_confusion(self: Any, ax: Axes | None = None) -> Figure:
        """The held-out confusion table."""
        return self.error_estimate.plot_confusion(ax)

    def plot_roc(self: Any, ax: Axes | None = None) -> Figure:
        """The held-out ROC curves."""
        return self.error_estimate.plot_roc(ax)

    def plot_calibration(self: Any, ax: Axes | None = None) -> Figure:
        """How often held-out predictions are right, against their posterior."""
        return self.error_estimate.plot_calibration(ax)

    def plot_probabilities(self: Any, ax: Axes | None = None) -> Figure:
        """Each row's held-out posteriors."""
        return self.error_estimate.plot_probabilities(ax)

    def plot_scores(self: Any, ax: Axes | None = None) -> Figure:
        """The training rows on the first two discriminant axes, with 95% ellipses."""
        from hdlssstat.render import space_plots

        view, sample = self._score_view, self._sample
        title = f"Training rows: {view.subject}"
        return space_plots.scores(
            view.points, sample.y, sample.classes, view.coordinates, title, ax
        )

    def plot_qq(self: Any, ax: Axes | None = None, *, subject: str | None = None) -> Figure:
        """A χ² Q-Q plot for each class, of a subject in `diagnostics()`; by default the first."""
        from hdlssstat.render import space_plots

        views, sample = {view.subject: view for view in self._views}, self._sample
        view = views[choice("subject", subject or next(iter(views)), views)]
        curves = {
            k: curve
            for k in range(sample.n_classes)
            if (curve := chi_square_quantiles(view.points[sample.y == k])) is not None
        }
        if not curves:
            raise UndefinedError(f"No class has {view.subject} of full rank, as a Q-Q plot needs.")
        return space_plots.quantiles(curves, sample.classes, view.subject, ax)

    def plot_regions(self: Any, ax: Axes | None = None, *, features: Any = None) -> Figure:
        """The decision regions over two features: by default, the two with the largest F.

        Any other features are held at their overall means, so the plot is a slice through the rule.
        """
        from hdlssstat.render import space_plots

        sample, names = self._sample, self.feature_names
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

        def classify(points: np.ndarray) -> np.ndarray:
            rows = np.tile(sample.moments.centre, (len(points), 1))
            rows[:, columns] = points
            return decide(self.rule.log_scores(Matrix(rows)), self.design.costs)

        title = "Decision regions" + ", other features at their means" * (sample.n_features > 2)
        points = sample.x.dense()[:, columns]
        return space_plots.regions(
            points, sample.y, sample.classes, classify, list(names[columns]), title, ax
        )
