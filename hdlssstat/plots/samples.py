"""Plots of the samples' own values: an overview, each marker by class, and a heat map."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from hdlssstat.plots.canvas import (
    axes,
    axes_grid,
    class_spans,
    finish,
    label_classes,
    label_ticks,
    legend,
    line_count,
    style,
    wrapped,
)

# It runs from dark to light, and so keeps its order in grey and under any colour blindness.
_SHADES = "viridis"
_ABREAST = 4


def overview(
    stages: Mapping[str, pd.DataFrame], marks: pd.DataFrame, title: str, ax: Axes | None
) -> Figure:
    """A column for each stage's two components, and a row for each column of `marks`."""
    heights = [
        max(2.4, 0.6 + 0.17 * line_count(mark.cat.categories[:20]) if _is_text(mark) else 0)
        for _, mark in marks.items()
    ]
    grid = axes_grid(ax, heights, len(stages), 3.2 + 3 * len(stages), title)
    size = float(np.clip(2000 / len(marks), 5, 18))
    for row, (name, mark) in zip(grid, marks.items(), strict=True):
        for side, (stage, points) in zip(row, stages.items(), strict=True):
            if _is_text(mark):
                present = np.unique(mark.cat.codes)
                dots = [
                    side.scatter(*points[mark.cat.codes == k].T.values, size, alpha=0.8, **style(k))
                    for k in present
                ]
            else:
                dots = [side.scatter(*points.T.values, size, mark, cmap=_SHADES)]
            figure = finish(side, f"{stage}, by {name.lower()}", *points.columns)
        if _is_text(mark):
            legend(row[-1], dots, mark.cat.categories[present])
        else:
            figure.colorbar(dots[0], row[-1].inset_axes((1.05, 0, 0.05, 1)), label=name)
    return figure


def markers(
    values: pd.DataFrame,
    quartiles: Sequence[pd.DataFrame],
    log_units: Sequence[float],
    measure: str,
    title: str,
    ax: Axes | None,
) -> Figure:
    """A panel for each column of `values`, whose index is the class, with its quartiles."""
    classes, y, count = values.index.categories, values.index.codes, values.shape[1]
    abreast = min(count, _ABREAST if count > 6 else 3)
    height = 0.9 + 0.14 * len(classes) + 0.12 * line_count(classes)
    grid = axes_grid(ax, [height] * -(-count // abreast), abreast, 3 + 1.6 * abreast, title)
    heights = y + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
    size = float(np.clip(800 / len(y), 3, 12))
    for j, side in enumerate(grid.flat[:count]):
        for k in np.unique(y):
            side.scatter(values.iloc[y == k, j], heights[y == k], size, alpha=0.6, **style(k))
        low, median, high = quartiles[j].T.values
        places = np.arange(len(classes))
        side.barh(places, high - low, 0.7, low, fill=False, linewidth=0.7)
        side.vlines(median, places - 0.35, places + 0.35, color="black", linewidth=1.8)
        side.use_sticky_edges = False
        if np.isnan(log_units[j]):
            side.xaxis.set_major_locator(MaxNLocator(3))
        else:
            side.set_xscale("symlog", linthresh=log_units[j])
            decades = np.arange(*np.log10([10 * log_units[j], 1.01 * values.iloc[:, j].max()]))
            side.set_xticks([0, *10 ** decades[:: -max(1, -(-len(decades) // 2))]])
            side.xaxis.set_minor_locator(NullLocator())
        names = [wrapped(name) if j % abreast == 0 else "" for name in classes]
        label_ticks(side.yaxis, names, fontsize="small")
        side.set_ylim(len(classes) - 0.5, -0.5)
        side.tick_params(axis="x", labelsize="small")
        figure = finish(side, wrapped(values.columns[j], 20), measure * (j + abreast >= count))
        side.title.set_fontsize("small")
        side.xaxis.label.set_fontsize("small")
    for unused in grid.flat[count:]:
        unused.remove()
    return figure


def heatmap(table: pd.DataFrame, limit: float, title: str, ax: Axes | None) -> Figure:
    """`table` has standardised values within ± `limit`, in rows that are sorted by class."""
    present, sizes = np.unique(table.index.codes, return_counts=True)
    ax = axes(ax, (8.5, 2.6 + 0.17 * table.shape[1] + 0.08 * len(present)))
    widths, edges = class_spans(sizes)
    rows = np.arange(table.shape[1] + 1) - 0.5
    cells = ax.pcolormesh(
        edges, rows, table.T, cmap=_SHADES, vmin=-limit, vmax=limit, rasterized=True
    )
    ends = np.cumsum(widths)
    ax.vlines(ends[:-1], rows[0], rows[-1], color="white", linewidth=2)
    label_classes(ax.xaxis, table.index.categories[present], ends - widths / 2)
    label_ticks(ax.yaxis, [wrapped(name, 36, 1) for name in table.columns], fontsize="small")
    ax.set_ylim(rows[-1], rows[0])
    ax.spines[:].set_visible(False)
    figure = finish(ax, title, "Samples, by class")
    figure.colorbar(cells, ax.inset_axes((1.02, 0, 0.025, 1)), label="Standardised value")
    return figure


def _is_text(mark: pd.Series) -> bool:
    return isinstance(mark.dtype, pd.CategoricalDtype)
