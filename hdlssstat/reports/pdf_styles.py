"""The PDF's measures, colours and styles of text."""

from functools import cache
from typing import Any

from reportlab import platypus
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle

from hdlssstat.reports.document import INKS
from hdlssstat.reports.fonts import BOLD, MONO, REGULAR, markup

MARGIN = 50
WIDTH = A4[0] - 2 * MARGIN
GREY, RULE = "#555d68", "#c9cfd8"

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
    "legend": {
        "fontSize": 7.5,
        "textColor": GREY,
        "alignment": TA_CENTER,
        "spaceBefore": 3,
        "spaceAfter": 10,
    },
    "text": {"fontSize": 7},
    "number": {"fontSize": 7, "alignment": TA_RIGHT},
    "code": {"fontName": MONO, "fontSize": 6.2, "leading": 9},
    "status": {"fontName": BOLD, "fontSize": 7},
    "number header": {"fontName": BOLD, "fontSize": 7, "alignment": TA_RIGHT},
    "header": {"fontName": BOLD, "fontSize": 7},
}


def paragraph(text: str, name: str, tone: str | None = None, bullet: str | None = None) -> Any:
    chosen = style(name, tone)
    return platypus.Paragraph(markup(text, chosen.fontName), chosen, bulletText=bullet)


@cache
def style(name: str, tone: str | None = None) -> Any:
    settings = _STYLES[name]
    defaults = {"fontName": REGULAR, "leading": 1.35 * settings["fontSize"]}
    return ParagraphStyle(name, **defaults | settings | ({"textColor": INKS[tone]} if tone else {}))
