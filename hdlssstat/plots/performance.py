"""Plots of predictions against true classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.plots.canvas import (
    GREY,
    axes,
    class_spans,
    colour,
    finish,
    label_classes,
    label_ticks,
    legend,
    line_count,
    style,
    wrapped,
)
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats import metrics

_MOST_NUMBERED_CLASSES, _MOST_CURVES_IN_CORNER = 20, 6


def confusion(counts: IntArray, names: Sequence[str], scheme: str, ax: Axes | None) -> Figure:
    """Any further column of `counts` holds the rows that got no call."""
    side = 4 + 0.2 * min(line_count(names), 2 * _MOST_NUMBERED_CLASSES)
    ax = axes(ax, (side + 0.6, side))
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.spines[:].set_visible(False)
    if len(names) <= _MOST_NUMBERED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.6 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=ink)
        label_classes(ax.xaxis, [*names, "No call"][: counts.shape[1]])
        label_ticks(ax.yaxis, map(wrapped, names), fontsize="small")
    return finish(ax, f"Confusion: {scheme}", "Predicted class", "True class")


def roc(
    y: IntArray, log_posterior: FloatArray, names: Sequence[str], scheme: str, ax: Axes | None
) -> Figure:
    ax = axes(ax, (6.2 + 0.06 * min(line_count(names), 24), _height_beside(names)))
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    lines: list[Any] = []
    entries = []
    for k in range(len(names)):
        members, score = y == k, metrics.log_odds(log_posterior, k)
        if members.any() and not members.all():
            dashes = ("-", "--", "-.", ":")[len(lines) % 4]
            false, true = metrics.roc_points(members, score)
            lines += ax.plot(
                false, true, linestyle=dashes, markersize=4, markevery=0.15, **style(k)
            )
            area = np.trapezoid(true, false)
            entries.append(f"{names[k]} (AUC {area:.3f})")
    legend(
        ax, lines, entries, in_corner=line_count(entries) == len(lines) <= _MOST_CURVES_IN_CORNER
    )
    return finish(ax, f"ROC: {scheme}", "1 - specificity", "Sensitivity")


def calibration(
    y: IntArray, posterior: FloatArray, worth: float, scheme: str, ax: Axes | None
) -> Figure:
    """In the intervals, each prediction counts as `worth` of an independent row."""
    ax = axes(ax, (5.2, 4.4))
    rows, confidence, accuracy = metrics.reliability(y, posterior)
    bounds = [
        metrics.exact_interval(a * n, n, 0.05) for a, n in zip(accuracy, worth * rows, strict=True)
    ]
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.vlines(confidence, *np.transpose(bounds), color=colour(0), alpha=0.5)
    ax.plot(confidence, accuracy, "o", color=colour(0))
    for position, count, (_, high) in zip(confidence, rows, bounds, strict=True):
        ax.text(position, high + 0.03, f"{count}", ha="center", fontsize="x-small", color=GREY)
    ax.set(xlim=(0, 1.03), ylim=(-0.03, 1.1))
    return finish(
        ax,
        f"Calibration: {scheme}",
        "Posterior of the most probable class",
        "Share right (95% interval, and rows)",
    )


def probabilities(
    y: IntArray,
    prediction: Prediction,
    positive: int | None,
    names: Sequence[str],
    scheme: str,
    ax: Axes | None,
) -> Figure:
    """One point for each row. Over repeats, it has its mean posterior and its commonest call."""
    ax = axes(ax, (min(12, 7 + 0.12 * line_count(names)), _height_beside(names)))
    shown = y if positive is None else np.full(len(y), positive)
    heights = prediction.posterior.mean(axis=0)[np.arange(len(y)), shown]
    votes = prediction.called[..., None] == np.r_[: len(names), NO_CALL]
    called = votes.sum(axis=0).argmax(axis=1)
    present, counts = np.unique(y, return_counts=True)
    widths, edges = class_spans(counts)
    places = ((edges[1:] + edges[:-1]) / 2)[np.argsort(np.lexsort((heights, y)))]
    points = [
        ax.scatter(places[called == k], heights[called == k], s=16, **style(k))
        for k in range(len(names))
    ]
    calls = [f"Called {name}" for name in names]
    if (is_grey := called == len(names)).any():
        points.append(ax.scatter(places[is_grey], heights[is_grey], s=16, color=GREY, marker="x"))
        calls.append("No call")
    ends = np.cumsum(widths)
    for end in ends[:-1]:
        ax.axvline(end, color=GREY, linewidth=0.6)
    label_classes(ax.xaxis, [names[k] for k in present], ends - widths / 2)
    ax.set_ylim(-0.04, 1.04)
    legend(ax, points, calls)
    subject = "the true class" if positive is None else names[positive]
    return finish(ax, f"Posteriors: {scheme}", "Rows, by true class", f"Posterior of {subject}")


def error_intervals(table: pd.DataFrame, baseline: float, title: str, ax: Axes | None) -> Figure:
    """A dot and a bar for each row's `error`, `lower` and `upper`."""
    ax = axes(ax, (6.4, 1.4 + 0.35 * len(table)))
    places = np.arange(len(table))
    ax.hlines(places, table["lower"], table["upper"], color=colour(0), alpha=0.6)
    ax.plot(table["error"], places, "o", color=colour(0), clip_on=False)
    legend(ax, [ax.axvline(baseline, color=GREY, linestyle=":")], ["Majority class"])
    label_ticks(ax.yaxis, map(wrapped, table.index))
    ax.set(xlim=(0, None), ylim=(len(table) - 0.5, -0.5))
    return finish(ax, title, "Held-out error (95% interval)")


def _height_beside(names: Sequence[str]) -> float:
    """Inches, for a plot beside a legend of the classes."""
    return max(4.4, 1.2 + 0.36 * min(len(names), _MOST_NUMBERED_CLASSES))
