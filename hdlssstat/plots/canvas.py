"""The look that all plots share."""

import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdlssstat.errors import OptionError
from hdlssstat.numerics.arrays import FloatArray, IntArray

# Okabe and Ito's palette, told apart under every common colour blindness. Markers differ too.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#777777"
_MOST_LEGEND_ENTRIES = 20
_NAME_WIDTH, _CORNER_WIDTH, _LEGEND_WIDTH, _TITLE_WIDTH = 26, 28, 38, 56  # characters
# Matplotlib's own font has no Chinese, Japanese or Korean; these do.
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Droid Sans Fallback",
    "Microsoft YaHei",
    "PingFang SC",
    "Arial Unicode MS",
)


def colour(k: int) -> str:
    return _COLOURS[k % len(_COLOURS)]


def style(k: int) -> dict[str, Any]:
    """The colour and marker of class k."""
    return {"color": colour(k), "marker": _MARKERS[k % len(_MARKERS)]}


def literal(text: Any) -> str:
    """Text that Matplotlib will show as typed, not as mathematics."""
    return str(text).replace("$", r"\$")


def wrapped(text: Any, width: int = _NAME_WIDTH, most_lines: int = 2) -> str:
    """A long name on a few lines. If need be its middle goes, as names differ at their ends."""
    text = " ".join(str(text).split())
    lines = textwrap.wrap(text, width)
    if len(lines) <= most_lines:
        return "\n".join(lines)
    if len(text) > (room := width * most_lines):
        text = f"{text[: room // 2]}…{text[room // 2 + 1 - room :]}"
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def line_count(names: Iterable[Any]) -> int:
    """The lines that some names take, once wrapped."""
    return sum(wrapped(name).count("\n") + 1 for name in names)


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.4)) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is None:
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes_pair(ax: Any) -> tuple[Axes, Axes]:
    """The given pair, the given axes and a new one in half its place, or those of a new figure."""
    if ax is None:
        return tuple(plt.figure(figsize=(9.6, 4.2), layout="constrained").subplots(1, 2))
    if not isinstance(ax, Axes):
        return ax[0], ax[1]
    place = ax.get_subplotspec()
    if place is None:
        raise OptionError("`ax` must be a pair of axes, or a subplot that can be split in two.")
    halves = place.subgridspec(1, 2)
    ax.set_subplotspec(halves[0])
    return ax, ax.figure.add_subplot(halves[1])


def axes_grid(
    ax: Axes | None, heights: Sequence[float], columns: int, width: float, title: str
) -> np.ndarray:
    """Rows of axes under one title, in the place of `ax` or in a new figure. Sizes are inches."""
    ax = axes(ax, (width, sum(heights) + 0.6))
    if (place := ax.get_subplotspec()) is None:
        raise OptionError("`ax` must be a subplot, so that it can be split into several.")
    cells = place.subgridspec(len(heights) + 1, columns, height_ratios=[1e-3, *heights])
    ax.set_subplotspec(cells[1, 0])
    others = (cells[j] for j in range(columns + 1, columns * (len(heights) + 1)))
    grid = np.array([ax, *(axes(ax.figure.add_subplot(cell)) for cell in others)])
    heading = ax.figure.add_subplot(cells[0, :])
    heading.set_axis_off()
    heading.set_title(
        literal(wrapped(title, int(9 * width), 6)), fontfamily=_fonts(), size="medium"
    )
    return grid.reshape(len(heights), columns)


def class_spans(sizes: IntArray) -> tuple[FloatArray, FloatArray]:
    """The width of each class along an axis of samples, and the edges between the samples.

    A small class is widened, to leave room for its name.
    """
    widths = np.maximum(sizes, 0.8 * sizes.mean())
    return widths, np.r_[0, np.cumsum(np.repeat(widths / sizes, sizes))]


def label_classes(axis: Any, names: Sequence[Any], at: Any = None) -> None:
    """Name the classes along a horizontal axis: level if they fit, and otherwise upright."""
    room = _TITLE_WIDTH * 3 // 4 // len(names)
    if all(len(word) <= room for name in names for word in str(name).split()) and all(
        len(textwrap.wrap(str(name), max(1, room))) <= 3 for name in names
    ):
        label_ticks(axis, [wrapped(name, room, 3) for name in names], at)
    else:
        size = "small" if len(names) <= 8 else "x-small"
        label_ticks(axis, map(wrapped, names), at, rotation=90, fontsize=size)


def label_ticks(axis: Any, names: Iterable[Any], at: Any = None, **text: Any) -> None:
    """Name some positions of an axis: by default 0, 1, 2, ..."""
    labels = [literal(name) for name in names]
    axis.set_ticks(range(len(labels)) if at is None else at, labels, fontfamily=_fonts(), **text)


def legend(
    ax: Axes, handles: Sequence[Any], names: Iterable[Any], *, in_corner: bool = False
) -> None:
    """A legend where it hides no data: beside the plot, or in the corner that ROC curves leave."""
    width = _CORNER_WIDTH if in_corner else _LEGEND_WIDTH
    if 0 < len(handles) <= _MOST_LEGEND_ENTRIES:
        ax.legend(
            handles,
            [literal(wrapped(name, width)) for name in names],
            frameon=False,
            loc="lower right" if in_corner else "upper left",
            bbox_to_anchor=(1, 0) if in_corner else (1, 1),
            prop={"family": _fonts(), "size": "small"},
        )


def finish(ax: Axes, title: str, x: str = "", y: str = "") -> Figure:
    """Title the plot and its axes, and return its figure."""
    if "\n" not in title:
        title = wrapped(title, _TITLE_WIDTH, 5)
    ax.set_title(literal(title), fontsize="medium", fontfamily=_fonts())
    ax.set_xlabel(literal(wrapped(x, _TITLE_WIDTH, 3)), fontfamily=_fonts())
    ax.set_ylabel(literal(wrapped(y, 44)), fontfamily=_fonts())
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


@cache
def _installed_fallbacks() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _EAST_ASIAN_FONTS if name in installed][:1]


def _fonts() -> list[str]:
    return [*plt.rcParams["font.family"], *_installed_fallbacks()]
