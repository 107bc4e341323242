"""The PDF's fonts, all of which come with pip, and text set in them exactly as typed."""

import re
from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import matplotlib
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD, MONO = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"
# Fonts that a PDF reader supplies, each with an encoding that tells which characters it has.
_EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiMin-W3": "shift_jis", "HYSMyeongJo-Medium": "euc_kr"}


@cache
def register_fonts() -> None:
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    for name in (REGULAR, BOLD, MONO):
        pdfmetrics.registerFont(TTFont(name, folder / f"{name}.ttf"))
    for name in _EAST_ASIAN:
        pdfmetrics.registerFont(UnicodeCIDFont(name))


def is_plain(text: str, font: str) -> bool:
    """Whether the text is one line, all of whose characters the font has."""
    return text.isprintable() and all(_face(character, font) == font for character in set(text))


def markup(text: str, font: str) -> str:
    """Text for a ReportLab paragraph. A character that no font has shows as its code point."""
    runs = []
    for face, characters in groupby(text, lambda character: _face(character, font)):
        run = "".join(characters)
        if face is None:
            runs += [f"[U+{ord(character):04X}]" for character in run]
        else:
            runs.append(escape(run) if face == font else f'<font name="{face}">{run}</font>')
    return re.sub("(?<= ) ", "&nbsp;", "".join(runs)).replace("\n", "<br/>")


@cache
def _face(character: str, font: str) -> str | None:
    for name in (font, REGULAR):
        if character == "\n" or ord(character) in pdfmetrics.getFont(name).face.charToGlyph:
            return name
    if not character.isprintable():
        return None
    return next((n for n, code in _EAST_ASIAN.items() if character.encode(code, "ignore")), None)
