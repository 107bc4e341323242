"""Plots of features: which are kept, and what each contributes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.plots.canvas import (
    GREY,
    axes,
    colour,
    finish,
    label_classes,
    label_ticks,
    legend,
    style,
    wrapped,
)


def threshold_path(path: pd.DataFrame, chosen: float | None, rows: int, ax: Axes | None) -> Figure:
    ax = axes(ax, (7, 4.4))
    thresholds, errors = path["threshold"], path["cv_error"]
    spread = np.sqrt(errors * (1 - errors) / rows)
    ax.fill_between(thresholds, errors - spread, errors + spread, color=colour(0), alpha=0.15, lw=0)
    lines = [
        *ax.plot(thresholds, errors, markersize=3, **style(0)),
        *ax.plot(thresholds, path["training_error"], "--", color=colour(1)),
    ]
    names = ["CV error ± SE", "Training error"]
    if chosen is not None:
        lines.append(ax.axvline(chosen, color=GREY, linestyle=":"))
        names.append("Threshold in use")
    marks = path.iloc[np.linspace(0, len(path) - 1, 8).round().astype(int)]
    top = ax.secondary_xaxis("top")
    label_ticks(top.xaxis, marks["n_features"], at=marks["threshold"])
    top.set_xlabel("Features kept")
    legend(ax, lines, names)
    return finish(ax, "Tuning curve (its minimum is optimistic)", "Threshold", "Error rate")


def centroids(
    offsets: FloatArray, features: pd.Index, classes: Sequence[str], ax: Axes | None
) -> Figure:
    ax = axes(ax, (6.4, 1.6 + 0.15 * len(features)))
    # Features are grouped under the class they mark, so that each class's signature is one block.
    order = np.argsort(np.abs(offsets).argmax(axis=0), kind="stable")
    lengths = 0.47 * offsets[:, order] / np.abs(offsets).max()
    for k, length in enumerate(lengths):
        ax.axvline(k, color=GREY, linewidth=0.6)
        ax.barh(np.arange(len(order)), length, left=k, height=0.7, color=colour(k))
    label_classes(ax.xaxis, classes)
    label_ticks(ax.yaxis, [wrapped(name, 36, 1) for name in features[order]], fontsize="x-small")
    ax.set(xlim=(-0.5, len(classes) - 0.5), ylim=(len(order) - 0.5, -0.5))
    return finish(ax, "Shrunken centroids", "Lower (left) or higher (right) than overall")


def strips(
    values: FloatArray, y: IntArray, features: pd.Index, classes: Sequence[str], ax: Axes | None
) -> Figure:
    ax = axes(ax, (7.5, 4.2))
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    points = []
    for k in range(len(classes)):
        members = standard[y == k]
        across = 0.8 * ((k + np.linspace(0.2, 0.8, len(members))) / len(classes) - 0.5)
        positions = np.arange(len(features)) + across[:, None]
        points.append(ax.scatter(positions, members, s=9, **style(k)))
    for edge in np.arange(len(features) - 1) + 0.5:
        ax.axvline(edge, color=GREY, linewidth=0.4)
    label_ticks(ax.xaxis, features, rotation=30, ha="right")
    legend(ax, points, classes)
    return finish(ax, "Strongest features", y="Standardised value")


def contributions(
    table: pd.DataFrame,
    top: int,
    measure: str,
    ax: Axes | None,
    title: str = "Feature contributions",
) -> Figure:
    """Bars for each column of the table, for the features (rows) with the largest values."""
    table = table.iloc[np.argsort(-(table**2).sum(axis=1).to_numpy(), kind="stable")[:top]]
    count = table.shape[1]
    ax = axes(ax, (6.4, 1.5 + 0.16 * (1 + count / 2) * len(table)))
    bars = [
        ax.barh(
            np.arange(len(table)) + 0.8 * ((j + 0.5) / count - 0.5),
            table.iloc[:, j],
            height=0.8 / count,
            color=colour(j),
        )
        for j in range(count)
    ]
    ax.axvline(0, color=GREY, linewidth=0.6)
    label_ticks(ax.yaxis, [wrapped(name, 36, 1) for name in table.index], fontsize="small")
    ax.set_ylim(len(table) - 0.5, -0.5)
    legend(ax, bars if count > 1 else [], table.columns)
    return finish(ax, title, measure)
