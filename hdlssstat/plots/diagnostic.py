"""Plots of a diagnostic test: its ROC curve, its risks, its net benefit, and what more rows do."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.plots.canvas import GREY, axes, colour, finish, label_ticks, legend

_SIZE_TICKS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)


def roc(
    curve: pd.DataFrame,
    band: FloatArray,
    metrics: pd.DataFrame,
    has_batches: bool,
    has_grey_zone: bool,
    title: str,
    ax: Axes | None,
) -> Figure:
    """`band` holds false positive rates, and the lower and upper sensitivities at each."""
    ax = axes(ax, (5.4, 4.8))
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    shade = ax.fill_between(*band, color=colour(0), alpha=0.15, linewidth=0)
    (line,) = ax.plot(1 - curve["specificity"], curve["sensitivity"], color=colour(0))
    false, true = 1 - metrics.loc["specificity"], metrics.loc["sensitivity"]
    ax.hlines(true["estimate"], false["upper"], false["lower"], color=colour(4), linewidth=1)
    ax.vlines(false["estimate"], true["lower"], true["upper"], color=colour(4), linewidth=1)
    (point,) = ax.plot(false["estimate"], true["estimate"], "o", color=colour(4), clip_on=False)
    value, low, high = metrics.loc["auc"]
    area = f"AUC {value:.3f}" + f" ({low:.2f} to {high:.2f})" * bool(np.isfinite(low))
    # The curve pools the batches, so its own area is another number.
    curve_name = f"All rows; within batches, {area}" if has_batches else area
    calls = "Calls outside the grey zone" if has_grey_zone else "Calls"
    names = [curve_name, "95% band", f"{calls}, with 95% intervals"]
    legend(ax, [line, shade, point], names, in_corner=True)
    return finish(ax, title, "1 - specificity", "Sensitivity")


def risks(table: pd.DataFrame, predicted: FloatArray, title: str, ax: Axes | None) -> Figure:
    """Observed against predicted risk in groups of rows, above a rug of every row's risk."""
    ax = axes(ax, (5.2, 4.4))
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.vlines(table["predicted"], table["lower"], table["upper"], color=colour(0), alpha=0.5)
    ax.plot(table["predicted"], table["observed"], "o-", color=colour(0), linewidth=1)
    ax.vlines(predicted, -0.07, -0.04, color=GREY, linewidth=0.6, alpha=0.6)
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.08, 1.04))
    return finish(ax, title, "Predicted risk", "Observed share (95% interval)")


def net_benefit(table: pd.DataFrame, title: str, ax: Axes | None) -> Figure:
    ax = axes(ax, (6.8, 4.4))
    lines = [
        *ax.plot(table["model"], color=colour(0)),
        *ax.plot(table["treat_all"], "--", color=colour(1)),
        *ax.plot(table["treat_none"], ":", color=GREY),
    ]
    top = max(table["model"].max(), table["treat_all"].max(), 0.05)
    ax.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top))
    legend(ax, lines, ["The model", "Treat all", "Treat none"])
    return finish(ax, title, "Risk at which one would act", "Net benefit")


def learning_curve(table: pd.DataFrame, baseline: float, ax: Axes | None) -> Figure:
    ax = axes(ax, (6.8, 4.2))
    shade = ax.fill_between(
        table.index, table["lower"], table["upper"], color=colour(0), alpha=0.15, lw=0
    )
    (line,) = ax.plot(table["error"], "o-", color=colour(0), clip_on=False)
    guess = ax.axhline(baseline, color=GREY, linestyle=":")
    ax.set(xlim=(0, None), ylim=(0, None))
    legend(ax, [line, shade, guess], ["Held-out error", "95% interval", "Majority class"])
    return finish(ax, "Learning curve", "Training rows", "Error rate")


def auc_learning_curve(table: pd.DataFrame, ax: Axes | None) -> Figure:
    ax = axes(ax, (6.8, 4.2))
    (line,) = ax.plot(table["auc"], "o-", color=colour(0), clip_on=False)
    chance = ax.axhline(0.5, color=GREY, linestyle=":")
    ax.set(xlim=(0, None), ylim=(None, 1))
    legend(ax, [line, chance], ["Held-out AUC", "Chance"])
    return finish(ax, "Learning curve", "Training rows", "AUC")


def panel_sizes(table: pd.DataFrame, size: int, ax: Axes | None) -> Figure:
    ax = axes(ax, (6.8, 4.2))
    errors, spread = table["error"], table["standard_error"]
    ax.fill_between(
        table.index, errors - spread, errors + spread, color=colour(0), alpha=0.15, lw=0
    )
    (line,) = ax.plot(errors, "o-", color=colour(0), markersize=4, clip_on=False)
    chosen = ax.axvline(size, color=GREY, linestyle=":")
    ax.set(xscale="log", ylim=(0, max(0.05, 1.1 * float(np.max(errors + spread)))))
    ticks = [tick for tick in _SIZE_TICKS if tick <= table.index.max()]
    label_ticks(ax.xaxis, ticks, at=ticks)
    ax.xaxis.set_minor_locator(NullLocator())
    legend(ax, [line, chosen], ["CV error ± SE", "Size in use"])
    return finish(
        ax, "Error against panel size (its minimum is optimistic)", "Features", "Error rate"
    )
