"""The plots of the training rows that every fitted model has. Each imports Matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from hdlssstat.assessment.diagnostics import View
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.arguments import choice
from hdlssstat.models.results.locked import Locked
from hdlssstat.models.results.pictured import Pictured, heat_table, marker_tables
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.stats.components import MOST_DEVIATIONS
from hdlssstat.stats.normality import chi_square_quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_REGION_FEATURES = 200


def quantiles(views: list[View], sample: Sample, subject: str | None, ax: Axes | None) -> Figure:
    from hdlssstat.plots import space

    named = {view.subject: view for view in views}
    view = named[choice("subject", subject or views[0].subject, named)]
    curves = {
        k: curve
        for k in range(sample.n_classes)
        if (curve := chi_square_quantiles(view.points[view.y == k])) is not None
    }
    if not curves:
        raise UndefinedError(f"No class has {view.subject} of full rank, as a Q-Q plot needs.")
    return space.quantiles(curves, sample.classes, view.subject, ax)


def regions(locked: Locked[Any], sample: Sample, features: Any, ax: Axes | None) -> Figure:
    from hdlssstat.plots import space

    if features is None:
        columns = np.argsort(-sample.moments.between_share, kind="stable")[:2]
    else:
        columns = locked.features.get_indexer_for(list(features))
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
        return locked.fitted.predict_prepared(Rows(Matrix(rows))).called

    title = "Decision regions" + ", other features at their means" * (sample.n_features > 2)
    points, names = sample.x.dense()[:, columns], list(locked.features[columns])
    return space.regions(points, sample.y, sample.classes, classify, names, title, ax)


def overview(rows: Pictured, ax: Axes | None) -> Figure:
    from hdlssstat.plots import samples

    return samples.overview(*rows.overview(), ax)


def markers(rows: Pictured, chosen: IntArray, named: Any, top: int, ax: Axes | None) -> Figure:
    from hdlssstat.plots import samples

    values, title = rows.features(chosen, named, top)
    title += " Boxes show the quartiles."
    return samples.markers(values, *marker_tables(values), rows.value_title, title, ax)


def heatmap(rows: Pictured, chosen: IntArray, named: Any, top: int, ax: Axes | None) -> Figure:
    from hdlssstat.plots import samples

    values, title = rows.features(chosen, named, top)
    return samples.heatmap(heat_table(values), MOST_DEVIATIONS, title, ax)
