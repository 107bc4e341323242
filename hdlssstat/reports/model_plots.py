"""The plots of a model's report. None of them shows a feature's values or a row's name."""

from __future__ import annotations

import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.plots.canvas import line_count, literal, wrapped
from hdlssstat.reports.document import Part, Picture, Text

if TYPE_CHECKING:
    from hdlssstat.reports.study import Study

# The captions of the model's own plots, and their sizes in inches.
_OWN = {
    "panel": ("The error of a linear rule on panels of each size, picked in each fold.", (8, 3.6)),
    "path": ("The tuning curve. Its minimum is not an estimate of the error.", (8, 4)),
    "centroids": ("The shrunken centroids of the strongest features.", (7, 7.6)),
    "contributions": ("The features that weigh most.", (7.6, 4.4)),
    "profiles": ("The training rows' profiles, for the first two classes.", (7.6, 4.4)),
    "qq": ("Rows of a normal class lie near the dotted line.", (7.6, 3.6)),
    "overview": ("The training rows, by what could set them apart.", (9, 8)),
    "markers": ("Each point is one training row.", (9.4, 6)),
    "heatmap": ("Each column is one training row.", (9, 6)),
}
_FEW_LINES = 6  # of class names, beyond which a plot that lists them needs the page's width
_HEIGHT_OF_A_LINE = {"markers": 0.55, "overview": 0.25, "panel": 0, "path": 0}
_ALONE, _PAIR = (6.2, 3.7), (9.5, 3.7)
_DOTS_PER_INCH, _LONGEST_TITLE = 170, 36
_MISSING_GLYPH = "Glyph .* missing from"


class Plot(NamedTuple):
    """A function that draws on axes; and a title to replace its own, or else its kind."""

    draw: Callable[[Axes], object]
    title: str = ""
    kind: str = ""


def pictures(plots: Sequence[Plot], caption: str, listed: Sequence[str] = ()) -> list[Part]:
    """The plots, two abreast; or one above another, if they have many `listed` classes."""
    if is_crowded(listed):
        size = (9.5, max(4, 1 + 0.35 * min(len(listed), 20)))
        return [part for plot in plots for part in _row([plot], caption, size)]
    pairs = [plots[start : start + 2] for start in range(0, len(plots), 2)]
    sizes = [_PAIR if len(pair) == 2 else _ALONE for pair in pairs]
    return [p for pair, size in zip(pairs, sizes, strict=True) for p in _row(pair, caption, size)]


def is_crowded(classes: Sequence[str]) -> bool:
    return line_count(classes) > _FEW_LINES


def picture(plot: Plot, caption: str, size: tuple[float, float]) -> list[Part]:
    """One plot, with its size in inches."""
    return _row([plot], caption, size)


def own_pictures(study: Study, *kinds: str) -> list[Part]:
    """Those of the plots that the method has."""
    parts, lines = [], min(line_count(study.design.labels.texts), 40)
    for kind in kinds:
        if kind in study.plot_kinds:
            caption, (width, height) = _OWN.get(kind, ("", (8, 4.4)))
            height += _HEIGHT_OF_A_LINE.get(kind, 0.1) * max(0, lines - _FEW_LINES)
            parts += _row([Plot(partial(study.draw, kind), kind=kind)], caption, (width, height))
    return parts


def _row(plots: Sequence[Plot], caption: str, size: tuple[float, float]) -> list[Part]:
    """One picture; and for any plot that cannot be drawn, the reason."""
    png, figure = BytesIO(), Figure(size, _DOTS_PER_INCH, layout="constrained")
    reasons: list[Part] = []
    with rc_context({"text.usetex": False}), warnings.catch_warnings(record=True) as raised:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        for place, (draw, title, kind) in enumerate(plots, 1):
            ax = figure.add_subplot(1, len(plots), place)
            try:
                draw(ax)
            except (DataError, UndefinedError) as error:
                reasons.append(Text(f"The plot “{title or kind}” is left out. {error}"))
                ax.remove()
                continue
            if title:
                ax.title.set_text(literal(wrapped(title, _LONGEST_TITLE)))
        if not figure.axes:
            return reasons
        _drop_repeated_legend(figure)
        # savefig would draw the figure twice.
        FigureCanvasAgg(figure).print_png(png, metadata={"Software": None})
    if any("Glyph" in str(warning.message) for warning in raised):
        caption += " No installed font has every character of its labels; the tables show them."
    return [Picture(b64encode(png.getvalue()).decode(), *size, caption), *reasons]


def _drop_repeated_legend(figure: Figure) -> None:
    legends = [legend for ax in figure.axes if (legend := ax.get_legend()) is not None]
    texts = [[text.get_text() for text in legend.get_texts()] for legend in legends]
    if len(legends) == 2 and texts[0] == texts[1]:
        legends[0].remove()
