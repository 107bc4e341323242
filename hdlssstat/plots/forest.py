"""The forest plot of several cohorts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlssstat.plots.canvas import GREY, axes, colour, finish, label_ticks, wrapped


def forest(
    table: pd.DataFrame, measure: str, heterogeneity: str, chance: float | None, ax: Axes | None
) -> Figure:
    """The table's last two rows are the pooled estimate and the prediction for a new cohort."""
    cohorts, pooled, new = table.iloc[:-2], table.iloc[-2], table.iloc[-1]
    count = len(cohorts)
    ax = axes(ax, (7.5, 1.9 + 0.36 * (count + 2)))
    places = np.r_[:count, count + 0.4, count + 1.4]
    ax.hlines(places[:count], cohorts["lower"], cohorts["upper"], color="black", linewidth=1)
    sizes = 12 + 90 * cohorts["weight"] / cohorts["weight"].max()
    ax.scatter(
        cohorts["estimate"], places[:count], sizes, colour(0), marker="s", zorder=3, clip_on=False
    )
    diamond = pooled[["lower", "estimate", "upper", "estimate"]]
    ax.fill(diamond, places[count] + np.array([0, 0.3, 0, -0.3]), color="black", linewidth=0)
    ax.hlines(places[-1], new["lower"], new["upper"], color=colour(4), linewidth=4)
    ax.axvline(pooled["estimate"], color=GREY, linestyle="--", linewidth=0.7)
    if chance is not None:
        ax.axvline(chance, color=GREY, linestyle=":")
    names = [wrapped(f"{name} (n = {rows:,.0f})", 34) for name, rows in cohorts["rows"].items()]
    label_ticks(ax.yaxis, [*names, "Pooled", "A new cohort"], at=places, fontsize="small")
    figures = [
        "undefined" if np.isnan(low) else f"{value:.2f} ({low:.2f} to {high:.2f})"
        for value, low, high in table[["estimate", "lower", "upper"]].to_numpy()
    ]
    right = ax.secondary_yaxis("right")
    label_ticks(right.yaxis, figures, at=places, fontsize="small")
    for side, edge in ((ax, "left"), (right, "right")):
        side.spines[edge].set_visible(False)
        side.tick_params(axis="y", length=0, pad=8)
    low, high = ax.get_xlim()
    ax.set(xlim=(max(0, low), min(1, high)), ylim=(places[-1] + 0.7, -0.7))
    return finish(ax, heterogeneity, f"{measure[0].upper()}{measure[1:]} (95% interval)")
