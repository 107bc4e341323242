"""Plots along a penalised regression's path."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlssstat.plots.canvas import GREY, axes, finish, label_ticks, legend, style


def losses(path: pd.DataFrame, chosen: float, ax: Axes | None) -> Figure:
    ax = axes(ax, (7, 4.4))
    lines = ax.semilogx(path["penalty"], path["cv_log_loss"], markersize=3, **style(0))
    marks = path.iloc[np.linspace(0, len(path) - 1, 8).round().astype(int)]
    top = ax.secondary_xaxis("top")
    label_ticks(top.xaxis, marks["n_features"], at=marks["penalty"])
    top.minorticks_off()
    top.set_xlabel("Features kept")
    lines.append(ax.axvline(chosen, color=GREY, linestyle=":"))
    legend(ax, lines, ["CV log loss", "Penalty in use"])
    return finish(ax, "Tuning curve (its minimum is optimistic)", "Penalty", "Log loss")


def coefficients(table: pd.DataFrame, chosen: float, ax: Axes | None) -> Figure:
    """The table has a row for each penalty, and a column for each feature."""
    ax = axes(ax, (7.5, 4.4))
    ax.axhline(0, color=GREY, linewidth=0.6)
    lines = [
        ax.semilogx(table.index, values, markersize=3, **style(k))[0]
        for k, (_, values) in enumerate(table.items())
    ]
    lines.append(ax.axvline(chosen, color=GREY, linestyle=":"))
    legend(ax, lines, [*table.columns, "Penalty in use"])
    return finish(ax, "Coefficients along the path", "Penalty", "Log odds for one SD")
