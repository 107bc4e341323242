"""How each part of a document looks in the PDF, and where a page may break."""

from base64 import b64decode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

from reportlab import platypus

from hdlssstat.reports import pdf_tables
from hdlssstat.reports.document import (
    INKS,
    TINTS,
    Banner,
    Bullets,
    Facts,
    NewPage,
    Part,
    Picture,
    Signatures,
    Table,
    Text,
)
from hdlssstat.reports.fonts import REGULAR
from hdlssstat.reports.pdf_styles import WIDTH, paragraph

_POINTS_PER_INCH_OF_PLOT, _TALLEST_PLOT = 52, 560
_FEW_ROWS = 8  # a titled table this short is never split
# Anything else starts only where this much room is left, and more for each line above it.
_ROOM_TO_START, _ROOM_FOR_A_LINE = 80, 18
_NEARLY_EMPTY = 550  # the room left on a page that only a few lines have run over to


def banner(content: Banner) -> Any:
    lines = [paragraph(content.headline, "headline", content.tone), paragraph(content.text, "body")]
    commands = [
        ("FONTNAME", (0, 0), (0, 0), REGULAR),
        ("BACKGROUND", (0, 0), (0, 0), TINTS[content.tone]),
        ("LINEBEFORE", (0, 0), (0, 0), 4, INKS[content.tone], "butt"),
        *((f"{side}PADDING", (0, 0), (0, 0), 11) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
    ]
    return platypus.Table([[lines]], [WIDTH], style=commands, spaceAfter=12)


def flowables(part: Part, headings: Sequence[Any] = ()) -> list[Any]:
    """The part, under any headings that must not end a page without it."""
    match part:
        case Text():
            return _started(headings, paragraph(part.text, "body"))
        case Bullets():
            items = [paragraph(item, "bullet", bullet="•") for item in part.items]
            return _started([*headings, *_title(part.caption)], *items, platypus.Spacer(0, 4))
        case Facts():
            return _titled(pdf_tables.facts(part), len(part.pairs), headings, _title(part.caption))
        case Table():
            title = _title(part.caption, part.note, part.steps)
            return _titled(pdf_tables.table(part), len(part.rows), headings, title)
        case Picture():
            legend = paragraph(part.caption, "legend")
            return [platypus.KeepTogether([*headings, platypus.Spacer(0, 4), _image(part), legend])]
        case NewPage():
            return [*headings, platypus.CondPageBreak(_NEARLY_EMPTY)]
        case Signatures():
            return [platypus.KeepTogether([*headings, pdf_tables.signatures(part)])]
    raise TypeError(f"A {type(part).__name__} cannot stand here.")


def _image(part: Picture) -> Any:
    scale = min(_POINTS_PER_INCH_OF_PLOT, WIDTH / part.width, _TALLEST_PLOT / part.height)
    png = BytesIO(b64decode(part.png))
    # The plots are opaque, so a mask would only take time.
    return platypus.Image(png, scale * part.width, scale * part.height, mask=None)


def _title(caption: str, note: str = "", steps: Sequence[str] = ()) -> list[Any]:
    lines = [paragraph(text, name) for text, name in ((caption, "caption"), (note, "note")) if text]
    lines += [paragraph(step, "step", bullet=f"{n}.") for n, step in enumerate(steps, 1)]
    return [*lines, platypus.Spacer(0, 3)] if steps else lines


def _titled(grid: Any, rows: int, headings: Sequence[Any], title: list[Any]) -> list[Any]:
    if title and rows <= _FEW_ROWS:
        return [platypus.KeepTogether([*headings, *title, grid])]
    return _started([*headings, *title], grid)


def _started(above: Sequence[Any], *body: Any) -> list[Any]:
    if not above:
        return list(body)
    return [platypus.CondPageBreak(_ROOM_TO_START + _ROOM_FOR_A_LINE * len(above)), *above, *body]
