"""A Matplotlib figure as plain tables, which R draws. So R's plots compute nothing themselves."""

from itertools import groupby

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, MaxNLocator

from hdlssstat_bridge import layers, to_r


def of(draw):
    """The title and the panels of the figure that `draw` makes."""
    with plt.ioff():
        figure = draw()
    plt.close(figure)
    shown = [ax for ax in figure.axes if ax.axison]
    corners = np.array([(-ax.get_position().y1, ax.get_position().x0) for ax in shown]).round(3)
    places = np.transpose([np.unique(edges, return_inverse=True)[1] + 1 for edges in corners.T])
    return {
        "title": "".join(layers.text(ax.get_title()) for ax in figure.axes if not ax.axison),
        "panels": [_panel(ax, *place.tolist()) for ax, place in zip(shown, places, strict=True)],
    }


def _panel(ax, row, column):
    if ax.get_xscale() == "symlog" and ax.dataLim.x0 > 0:  # R's own log axis keeps the data's units
        ax.set_xscale("log")
        ax.autoscale(axis="x")
    axes = {"x": _axis(ax.xaxis), "y": _axis(ax.yaxis)}
    for child in ax.child_axes:
        if hasattr(child, "set_functions"):  # a second axis, and not a colour bar
            side, axis = (
                ("top", child.xaxis) if child.xaxis.get_ticklabels() else ("right", child.yaxis)
            )
            axes[side] = _ticks(axis) | {"label": layers.text(axis.get_label_text())}
    artists = [*ax.images, *ax.collections, *ax.patches, *ax.lines, *ax.texts]
    found = [
        layer
        for artist in sorted(artists, key=lambda artist: artist.get_zorder())
        for layer in layers.of(artist)
    ]
    tables = [
        {"kind": kind, "marks": to_r.columns(_joined([marks for _, marks in run], ax))}
        for kind, run in groupby(found, key=lambda layer: layer[0])
    ]
    return {
        "title": layers.text(ax.get_title()),
        "row": row,
        "column": column,
        "axes": axes,
        "layers": tables,
        "key": _key(ax),
    }


def _joined(tables, ax):
    """One table, in which each line or polygon has its own `group`."""
    marks = pd.concat([table.assign(group=j) for j, table in enumerate(tables)], ignore_index=True)
    for name in marks.columns.intersection(["x", "xend", "y", "yend"]):
        marks[name] = _placed(marks[name], ax.xaxis if name[0] == "x" else ax.yaxis)
    return marks


def _placed(values, axis):
    """R has no axis that is linear near zero and logarithmic beyond, so it gets the places."""
    values = np.array(values, np.float64)
    return axis.get_transform().transform(values) if axis.get_scale() == "symlog" else values


def _axis(axis):
    return _ticks(axis) | {
        "label": layers.text(axis.get_label_text()),
        "limits": _placed(axis.get_view_interval(), axis).tolist(),
        "log": axis.get_scale() == "log",
    }


def _ticks(axis):
    """The ticks that the plot names. R chooses any others."""
    if not isinstance(axis.get_major_locator(), FixedLocator):
        return {}
    at, labels = axis.get_majorticklocs(), axis.get_majorticklabels()
    is_numbers = axis.get_scale() == "symlog"
    return {
        "at": _placed(at, axis).tolist(),
        "names": [f"{v:g}" for v in at]
        if is_numbers
        else [layers.text(t.get_text()) for t in labels],
        "upright": any(label.get_rotation() for label in labels),
    }


def _key(ax):
    """The legend, or some steps of the colour bar."""
    if (legend := ax.get_legend()) is not None:
        entries = [
            {"label": layers.text(label.get_text()), **_symbol(handle)}
            for label, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        ]
        is_inside = legend.get_bbox_to_anchor().transformed(ax.transAxes.inverted()).y0 < 0.5
        return {"title": "", "inside": bool(is_inside), "entries": _columns(entries)}
    for shaded in ax.collections:
        if shaded.colorbar is not None:
            low, high = shaded.get_clim()
            steps = [v for v in MaxNLocator(6).tick_values(low, high) if low <= v <= high]
            square = {"shape": layers.SQUARE, "dashes": "blank"}
            entries = [
                {"label": f"{v:g}", "colour": to_hex(shaded.to_rgba(v)), **square}
                for v in steps[::-1]
            ]
            title = layers.text(shaded.colorbar.ax.get_ylabel())
            return {"title": title, "inside": False, "entries": _columns(entries)}
    return None


def _columns(entries):
    return to_r.columns(pd.DataFrame(entries))


def _symbol(handle):
    if isinstance(handle, Line2D):
        colour = layers.colours(handle.get_color(), handle.get_alpha())[0]
        shape = layers.SHAPES.get(handle.get_marker(), np.nan)
        return {"colour": colour, "shape": shape, "dashes": layers.DASHES[handle.get_linestyle()]}
    shape = layers.shape(handle) if hasattr(handle, "get_sizes") else layers.SQUARE
    return {"colour": layers.colours(handle.get_facecolor())[0], "shape": shape, "dashes": "blank"}
