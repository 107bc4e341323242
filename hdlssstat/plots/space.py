"""Plots of rows as points: decision regions, scores and Q-Q plots."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.plots.canvas import (
    GREY,
    axes,
    axes_pair,
    colour,
    finish,
    label_ticks,
    legend,
    style,
    wrapped,
)

_GRID = 250


def regions(
    points: FloatArray,
    y: IntArray,
    classes: Sequence[str],
    classify: Callable[[FloatArray], IntArray],
    coordinates: Sequence[str],
    title: str,
    ax: Axes | None,
) -> Figure:
    """Two-dimensional points over the class that each place in the plane would be given."""
    ax = axes(ax)
    spans = np.ptp(points, axis=0)
    margin = 0.08 * np.where(spans > 0, spans, 1)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    across, up = np.meshgrid(*np.linspace(low, high, _GRID).T)
    called = classify(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    tints = np.array([to_rgba(colour(k), 0.13) for k in range(len(classes))])
    extent = (low[0], high[0], low[1], high[1])
    ax.imshow(tints[called], extent=extent, origin="lower", aspect="auto")
    for k in np.unique(called)[1:]:
        ax.contour(across, up, called == k, levels=[0.5], colors=GREY, linewidths=0.8)
    _scatter(ax, points, y, classes)
    return finish(ax, title, *coordinates)


def scores(
    points: FloatArray,
    y: IntArray,
    classes: Sequence[str],
    coordinates: Sequence[str],
    title: str,
    ax: Axes | None,
) -> Figure:
    """The first two coordinates with 95% normal ellipses; a lone one as a strip for each class."""
    ax = axes(ax)
    if points.shape[1] == 1:
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(y))
        for k in range(len(classes)):
            ax.scatter(points[y == k, 0], k + jitter[y == k], s=18, alpha=0.8, **style(k))
        label_ticks(ax.yaxis, map(wrapped, classes))
        return finish(ax, title, coordinates[0])
    angles = np.linspace(0, 2 * np.pi, 120)
    circle = np.sqrt(special.chdtri(2, 0.05)) * np.stack([np.cos(angles), np.sin(angles)])
    for k in np.flatnonzero(np.bincount(y) > 2).tolist():
        members = points[y == k, :2]
        variances, directions = np.linalg.eigh(np.cov(members.T))
        outline = (directions * np.sqrt(np.maximum(variances, 0))) @ circle
        ax.plot(*(outline + members.mean(axis=0)[:, None]), color=colour(k), linewidth=0.9)
    _scatter(ax, points, y, classes)
    return finish(ax, title, *coordinates[:2])


def side_by_side(
    panels: Sequence[tuple[FloatArray, Sequence[str], str]],
    y: IntArray,
    classes: Sequence[str],
    ax: Any,
) -> Figure:
    """Two plots of `scores`, each given as its points, their coordinates' names and a title."""
    left, right = axes_pair(ax)
    for side, (points, coordinates, title) in zip((left, right), panels, strict=True):
        figure = scores(points, y, classes, coordinates, title, side)
    repeated = left.get_legend()
    if repeated is not None and right.get_legend() is not None:
        repeated.remove()
    return figure


def quantiles(
    curves: dict[int, tuple[FloatArray, FloatArray]],
    classes: Sequence[str],
    subject: str,
    ax: Axes | None,
) -> Figure:
    """Observed against expected squared distances, for each class that has them."""
    ax = axes(ax)
    points = [ax.scatter(*curve, s=14, alpha=0.8, **style(k)) for k, curve in curves.items()]
    ax.axline((0, 0), slope=1, color=GREY, linestyle=":")
    legend(ax, points, [classes[k] for k in curves])
    return finish(ax, f"Q-Q plot of the {subject}", "χ² quantile", "Squared Mahalanobis distance")


def _scatter(ax: Axes, points: FloatArray, y: IntArray, classes: Sequence[str]) -> None:
    present = np.unique(y)
    marks = [
        ax.scatter(points[y == k, 0], points[y == k, 1], s=18, alpha=0.8, **style(k))
        for k in present
    ]
    legend(ax, marks, [classes[k] for k in present])
