"""How each part of a document looks in the PDF."""

from base64 import b64decode
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from typing import Any

from reportlab import platypus
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle

from hdlssstat.reports.document import (
    INKS,
    TINTS,
    TONES,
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
from hdlssstat.reports.fonts import BOLD, MONO, REGULAR, markup

MARGIN = 50
WIDTH = A4[0] - 2 * MARGIN
GREY, RULE = "#555d68", "#c9cfd8"
_POINTS_PER_INCH_OF_PLOT, _TALLEST_PLOT = 52, 560
# A table this short is never split; a longer one starts only where this much room is left.
_FEW_ROWS, _ROOM_FOR_A_TABLE, _ROOM_FOR_A_STEP = 8, 95, 14
_NEARLY_EMPTY = 550  # the room left on a page that only a few lines have run over to

_HEAD = {"fontName": BOLD, "textColor": INKS["plain"]}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {**_HEAD, "fontSize": 22},
    "long title": {**_HEAD, "fontSize": 15, "spaceAfter": 2},
    "running title": {"fontSize": 7, "textColor": GREY},
    "subtitle": {"fontSize": 11, "textColor": GREY, "spaceAfter": 14},
    "heading": {**_HEAD, "fontSize": 12.5, "spaceBefore": 16, "spaceAfter": 6},
    "subheading": {**_HEAD, "fontSize": 9.5, "spaceBefore": 10, "spaceAfter": 4},
    "headline": {"fontName": BOLD, "fontSize": 14, "spaceAfter": 3},
    "body": {"fontSize": 8.5, "spaceAfter": 5},
    "bullet": {"fontSize": 8.5, "spaceAfter": 3, "leftIndent": 12, "bulletFontName": REGULAR},
    "caption": {**_HEAD, "fontSize": 8, "spaceBefore": 5, "spaceAfter": 2},
    "note": {"fontSize": 7, "textColor": "#444b55", "spaceAfter": 3},
    "step": {"fontSize": 7, "leftIndent": 12, "bulletFontName": REGULAR, "bulletFontSize": 7},
    "band": {**_HEAD, "fontSize": 7},
    "legend": {"fontSize": 7.5, "textColor": GREY, "alignment": TA_CENTER, "spaceAfter": 10},
    "text": {"fontSize": 7},
    "number": {"fontSize": 7, "alignment": TA_RIGHT},
    "code": {"fontName": MONO, "fontSize": 6.2, "leading": 9},
    "status": {"fontName": BOLD, "fontSize": 7},
    "number header": {"fontName": BOLD, "fontSize": 7, "alignment": TA_RIGHT},
    "header": {"fontName": BOLD, "fontSize": 7},
}
_CELLS = [
    ("FONTNAME", (0, 0), (-1, -1), REGULAR),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
    *((f"{side}PADDING", (0, 0), (-1, -1), 3.5) for side in ("LEFT", "RIGHT")),
    *((f"{side}PADDING", (0, 0), (-1, -1), 1.6) for side in ("TOP", "BOTTOM")),
]
_HEADER_ROW = ("BACKGROUND", (0, 0), (-1, 0), TINTS["plain"])


def paragraph(text: str, style: str, tone: str | None = None, bullet: str | None = None) -> Any:
    chosen = _style(style, tone)
    return platypus.Paragraph(markup(text, chosen.fontName), chosen, bulletText=bullet)


def banner(content: Banner) -> Any:
    lines = [paragraph(content.headline, "headline", content.tone), paragraph(content.text, "body")]
    commands = [
        ("FONTNAME", (0, 0), (0, 0), REGULAR),
        ("BACKGROUND", (0, 0), (0, 0), TINTS[content.tone]),
        ("LINEBEFORE", (0, 0), (0, 0), 4, INKS[content.tone], "butt"),
        *((f"{side}PADDING", (0, 0), (0, 0), 11) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")),
    ]
    return platypus.Table([[lines]], [WIDTH], style=commands, spaceAfter=12)


def flowables(part: Part) -> list[Any]:
    match part:
        case Text():
            return [paragraph(part.text, "body")]
        case Bullets():
            items = [paragraph(item, "bullet", bullet="•") for item in part.items]
            return [*items, platypus.Spacer(0, 4)]
        case Facts():
            rows = [[paragraph(name, "header"), paragraph(v, "text")] for name, v in part.pairs]
            shaded = ("BACKGROUND", (0, 0), (0, -1), TINTS["plain"])
            # An author's statement can be longer than a page.
            grid = _grid(rows, [0.26, 0.74], [shaded], splitInRow=1)
            return _titled(grid, len(rows), part.caption)
        case Table():
            return _titled(_table(part), len(part.rows), part.caption, part.note, part.steps)
        case Picture():
            scale = min(_POINTS_PER_INCH_OF_PLOT, WIDTH / part.width, _TALLEST_PLOT / part.height)
            png = BytesIO(b64decode(part.png))
            image = platypus.Image(png, scale * part.width, scale * part.height)
            return [
                platypus.KeepTogether(
                    [platypus.Spacer(0, 4), image, paragraph(part.caption, "legend")]
                )
            ]
        case NewPage():
            return [platypus.CondPageBreak(_NEARLY_EMPTY)]
        case Signatures():
            return [platypus.KeepTogether([_signatures(part)])]
    raise TypeError(f"A {type(part).__name__} cannot stand here.")


@cache
def _style(name: str, tone: str | None) -> Any:
    settings = _STYLES[name]
    defaults = {"fontName": REGULAR, "leading": 1.35 * settings["fontSize"]}
    return ParagraphStyle(name, **defaults | settings | ({"textColor": INKS[tone]} if tone else {}))


def _table(table: Table) -> Any:
    kinds = [column.kind for column in table.columns]
    header = [
        paragraph(column.title, "number header" if column.kind == "number" else "header")
        for column in table.columns
    ]
    rows, bands = [], []
    for i, row in enumerate(table.rows, 1):
        if len(row) == 1 < len(kinds):
            rows.append([paragraph(row[0], "band"), *[""] * (len(kinds) - 1)])
            ends = (0, i), (-1, i)
            bands += [("SPAN", *ends), ("TOPPADDING", *ends, 5), ("NOSPLIT", (0, i), (-1, i + 1))]
        else:
            rows.append([_cell(text, kind) for text, kind in zip(row, kinds, strict=True)])
    # Text that is flush left would run into figures that are flush right.
    gaps = [
        ("LEFTPADDING", (j, 0), (j, -1), 12)
        for j in range(1, len(kinds))
        if kinds[j - 1 : j + 1] == ["number", "text"]
    ]
    shares = [table.width * share for share in table.shares]
    return _grid([header, *rows], shares, [_HEADER_ROW, *gaps, *bands], repeatRows=1, hAlign="LEFT")


def _cell(text: str, kind: str) -> Any:
    return paragraph(text, kind, TONES.get(text) if kind == "status" else None)


def _signatures(part: Signatures) -> Any:
    header = [paragraph(title, "header") for title in ("Role", *part.blanks)]
    rows = [[paragraph(role, "text"), *[""] * len(part.blanks)] for role in part.roles]
    boxes = ("GRID", (0, 0), (-1, -1), 0.5, GREY)
    shares, heights = [1 / len(header)] * len(header), [None] + [44] * len(rows)
    return _grid([header, *rows], shares, [_HEADER_ROW, boxes], rowHeights=heights)


def _grid(rows: list[list[Any]], shares: Sequence[float], style: list[Any], **options: Any) -> Any:
    widths = [WIDTH * share for share in shares]
    return platypus.Table(rows, widths, style=_CELLS + style, spaceAfter=8, **options)


def _titled(
    grid: Any, rows: int, caption: str, note: str = "", steps: Sequence[str] = ()
) -> list[Any]:
    above = [paragraph(text, s) for text, s in ((caption, "caption"), (note, "note")) if text]
    above += [paragraph(step, "step", bullet=f"{n}.") for n, step in enumerate(steps, 1)]
    if steps:
        above.append(platypus.Spacer(0, 3))
    if above and rows <= _FEW_ROWS:
        return [platypus.KeepTogether([*above, grid])]
    if not above:
        return [grid]
    return [platypus.CondPageBreak(_ROOM_FOR_A_TABLE + _ROOM_FOR_A_STEP * len(steps)), *above, grid]
