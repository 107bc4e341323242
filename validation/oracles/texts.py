"""Reading figures and notes back from what the package prints."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

from hdlssstat.errors import HdlssError

_CELL = re.compile(r"<t[dh] [^>]*>(.*?)</t[dh]>")
_FIGURE = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?")


def figures(*texts: str) -> list[float]:
    """The numbers in some text, other than the 95 of "95% interval"."""
    text = " ".join(texts).replace("95% interval", "")
    return [float(found.replace(",", "")) for found in _FIGURE.findall(text)]


def note(summary: Any, words: str) -> str:
    """The notes that have these words; empty if none has."""
    return " ".join(text for text in summary.notes if words in text)


def rows_of(summary: Any, title: str) -> dict[str, tuple[str, ...]]:
    """The first table whose title has these words, as each name's cells; empty if there is none."""
    block = next((block for block in summary.blocks if title in block.title), None)
    if block is None:
        return {}
    if block.header:
        return {name: tuple(cells) for name, *cells in block.rows}
    pairs = (zip(row[::2], row[1::2], strict=True) for row in block.rows)
    return {name.rstrip(":"): (value,) for row in pairs for name, value in row if name}


def refusal(action: Callable[[], Any]) -> str:
    """The message of the error that an action raises on purpose; empty if it raises none."""
    try:
        action()
    except HdlssError as error:
        return str(error)
    return ""


def report_page(fitted: Any, cohorts: dict[str, Any]) -> str:
    """A model's report without its pictures, which take most of the time."""
    no_plots = mock.patch("hdlssstat.reports.model_plots._row", return_value=[])
    with TemporaryDirectory() as folder, no_plots:
        fitted.report(path := Path(folder, "report.html"), validation=cohorts)
        return html.unescape(path.read_text("utf-8"))


def report_cells(page: str, caption: str) -> dict[tuple[str, str], str]:
    """By row and column, the cells of the tables whose captions start so."""
    found: dict[tuple[str, str], str] = {}
    for table in re.findall(rf"<caption>{caption}.*?</table>", page, re.DOTALL):
        header, *rows = map(_CELL.findall, table.split("<tr>")[1:])
        for name, *cells in rows:
            found |= {(name, title): cell for title, cell in zip(header[1:], cells, strict=True)}
    return found
