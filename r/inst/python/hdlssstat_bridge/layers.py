"""Each of Matplotlib's artists as tables of points, lines, polygons, rectangles or text.

Places are in the data's units, and sizes and widths in points.
"""

import numpy as np
import pandas as pd
from matplotlib import collections
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.contour import ContourSet
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch
from matplotlib.text import Text

# R's plotting symbols and line types.
SQUARE = 15
SHAPES = {"o": 16, "s": SQUARE, "^": 17, "D": 18, "v": 25, "P": 3, "X": 7, "*": 8, "x": 4}
DASHES = {"-": "solid", "--": "dashed", "-.": "dotdash", ":": "dotted", "None": "blank"}
_MARKS_ON_A_CURVE = 8
# Matplotlib's escape, and those of the package's own signs that R's pdf() lacks.
_SPELT_OUT = {r"\$": "$", "χ² quantile": "Chi-squared quantile", "τ² =": "tau² =", "…": "..."}


def of(artist):
    """(kind, table) for each layer that draws the artist."""
    match artist:
        case Line2D():
            yield from _line(artist)
        case collections.PathCollection():
            artist.update_scalarmappable()
            if len(places := np.ma.filled(artist.get_offsets(), np.nan)):
                size, colour = np.sqrt(artist.get_sizes()), colours(artist.get_facecolor())
                yield "points", _table(places, colour=colour, shape=shape(artist), size=size)
        case collections.LineCollection() | ContourSet():
            look = {"colour": colours(artist.get_edgecolor()), "width": artist.get_linewidth()[0]}
            for path in artist.get_paths():
                for piece in (
                    path.to_polygons(closed_only=False)
                    if path.codes is not None
                    else [path.vertices]
                ):
                    yield "lines", _table(piece, dashes="solid", **look)
        case collections.PolyCollection():
            for path in artist.get_paths():
                yield "polygons", _table(path.vertices, colour=colours(artist.get_facecolor()))
        case Patch():
            outline = artist.get_patch_transform().transform(artist.get_path().vertices)
            if artist.get_fill():
                yield "polygons", _table(outline, colour=colours(artist.get_facecolor()))
            else:
                look = {"colour": colours(artist.get_edgecolor()), "width": artist.get_linewidth()}
                yield "lines", _table(outline, dashes="solid", **look)
        case collections.QuadMesh():
            corners = np.asarray(artist.get_coordinates())
            yield "rectangles", _cells(artist, corners[0, :, 0], corners[:, 0, 1])
        case AxesImage():
            left, right, bottom, top = artist.get_extent()
            rows, columns = artist.get_array().shape[:2]
            down = np.linspace(
                *((top, bottom) if artist.origin == "upper" else (bottom, top)), rows + 1
            )
            yield "rectangles", _cells(artist, np.linspace(left, right, columns + 1), down)
        case Text():
            rise = 0.5 if artist.get_verticalalignment() == "center" else 0.0
            look = {"colour": colours(artist.get_color()), "size": artist.get_fontsize()}
            label = text(artist.get_text())
            yield "text", _table([artist.get_position()], label=label, rise=rise, **look)
        case _:
            raise NotImplementedError(f"R cannot draw a {type(artist).__name__}.")


def text(words):
    for sign, spelt in _SPELT_OUT.items():
        words = words.replace(sign, spelt)
    return words


def colours(values, alpha=None):
    distinct, places = np.unique(to_rgba_array(values, alpha), axis=0, return_inverse=True)
    return np.array([to_hex(one, keep_alpha=True).upper() for one in distinct])[places.ravel()]


def shape(points):
    """A scatter plot keeps only its marker's outline."""
    outline = points.get_paths()[0].vertices
    for marker, symbol in SHAPES.items():
        style = MarkerStyle(marker)
        if np.array_equal(style.get_path().transformed(style.get_transform()).vertices, outline):
            return symbol
    return SHAPES["o"]


def _table(places, **look):
    x, y = np.asarray(places, np.float64).reshape(-1, 2).T
    look = {name: np.broadcast_to(value, len(x)) for name, value in look.items()}
    return pd.DataFrame({"x": x, "y": y, **look})


def _line(line):
    places, to_data = line.get_xydata(), line.axes.transData
    if line.get_transform() is not to_data:  # a reference line, which spans the plot
        places = to_data.inverted().transform(line.get_transform().transform(places))
    colour, dashes = colours(line.get_color(), line.get_alpha()), DASHES[line.get_linestyle()]
    if dashes != "blank" and len(places) > 1:
        yield "lines", _table(places, colour=colour, width=line.get_linewidth(), dashes=dashes)
    if line.get_marker() in SHAPES:
        if line.get_markevery() is not None:
            places = places[:: -(-len(places) // _MARKS_ON_A_CURVE)]
        look = {"shape": SHAPES[line.get_marker()], "size": line.get_markersize()}
        yield "points", _table(places, colour=colour, **look)


def _cells(artist, across, down):
    """A rectangle for each run of one colour in a row. They are opaque, so that no seam shows."""
    rgba = artist.to_rgba(artist.get_array())
    shades = rgba[..., :3] * rgba[..., 3:] + 1 - rgba[..., 3:]
    changes = (np.diff(shades, axis=1) != 0).any(axis=2)
    edge = np.ones((len(shades), 1), bool)
    row, first = np.nonzero(np.hstack([edge, changes]))
    last = np.nonzero(np.hstack([changes, edge]))[1]
    return _table(
        np.column_stack([across[first], down[row]]),
        xend=across[last + 1],
        yend=down[row + 1],
        colour=colours(shades[row, first].clip(0, 1)),
    )
