"""The PDF's tables."""

from collections.abc import Sequence
from typing import Any

from reportlab import platypus
from reportlab.pdfbase.pdfmetrics import stringWidth

from hdlssstat.reports.document import INKS, TINTS, TONES, Facts, Signatures, Table
from hdlssstat.reports.fonts import REGULAR, is_plain
from hdlssstat.reports.pdf_styles import GREY, RULE, WIDTH, paragraph, style

# Text that is flush left needs the gap, or it would run into figures that are flush right.
_PADDING, _GAP = 3.5, 12
_CELLS = [
    ("FONTNAME", (0, 0), (-1, -1), REGULAR),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
    *((f"{side}PADDING", (0, 0), (-1, -1), _PADDING) for side in ("LEFT", "RIGHT")),
    *((f"{side}PADDING", (0, 0), (-1, -1), 1.6) for side in ("TOP", "BOTTOM")),
]
_HEADER_ROW = ("BACKGROUND", (0, 0), (-1, 0), TINTS["plain"])


def facts(part: Facts) -> Any:
    rows = [[paragraph(name, "header"), paragraph(value, "text")] for name, value in part.pairs]
    shaded = ("BACKGROUND", (0, 0), (0, -1), TINTS["plain"])
    # An author's statement can be longer than a page.
    return _grid(rows, [0.26, 0.74], [shaded], splitInRow=1)


def table(part: Table) -> Any:
    kinds = [column.kind for column in part.columns]
    shares = [part.width * share for share in part.shares]
    rooms = [WIDTH * share - _PADDING - _GAP for share in shares]
    header = [
        paragraph(column.title, "number header" if column.kind == "number" else "header")
        for column in part.columns
    ]
    rows, commands = [header], [_HEADER_ROW, *_column_styles(kinds)]
    for i, row in enumerate(part.rows, 1):
        if len(row) == 1 < len(kinds):
            rows.append([paragraph(row[0], "band"), *[""] * (len(kinds) - 1)])
            ends = (0, i), (-1, i)
            commands += [("SPAN", *ends), ("TOPPADDING", *ends, 5), ("NOSPLIT", (0, i), (0, i + 1))]
            continue
        rows.append([_cell(*cell) for cell in zip(row, kinds, rooms, strict=True)])
        commands += [
            ("TEXTCOLOR", (j, i), (j, i), INKS[TONES[text]])
            for j, text in enumerate(row)
            if kinds[j] == "status" and text in TONES
        ]
    return _grid(rows, shares, commands, repeatRows=1, hAlign="LEFT")


def signatures(part: Signatures) -> Any:
    header = [paragraph(title, "header") for title in ("Role", *part.blanks)]
    rows = [[paragraph(role, "text"), *[""] * len(part.blanks)] for role in part.roles]
    boxes = ("GRID", (0, 0), (-1, -1), 0.5, GREY)
    shares, heights = [1 / len(header)] * len(header), [None] + [44] * len(rows)
    return _grid([header, *rows], shares, [_HEADER_ROW, boxes], rowHeights=heights)


def _cell(text: str, kind: str, room: float) -> Any:
    """Bare text if it fits on a line, as a paragraph takes several times as long to set."""
    font, size = style(kind).fontName, style(kind).fontSize
    if is_plain(text, font) and stringWidth(text, font, size) <= room:
        return text
    return paragraph(text, kind, TONES.get(text) if kind == "status" else None)


def _column_styles(kinds: Sequence[str]) -> list[Any]:
    commands: list[Any] = []
    for j, kind in enumerate(kinds):
        chosen, column = style(kind), ((j, 0), (j, -1))
        commands.append(("FONT", *column, chosen.fontName, chosen.fontSize, chosen.leading))
        if kind == "number":
            commands.append(("ALIGN", *column, "RIGHT"))
        elif kind == "text" and j > 0 and kinds[j - 1] == "number":
            commands.append(("LEFTPADDING", *column, _GAP))
    return commands


def _grid(
    rows: list[list[Any]], shares: Sequence[float], commands: list[Any], **options: Any
) -> Any:
    widths = [WIDTH * share for share in shares]
    return platypus.Table(rows, widths, style=_CELLS + commands, spaceAfter=8, **options)
