"""The tables of a summary, as parts of a document."""

from collections.abc import Iterator, Sequence

import pandas as pd

from hdlssstat.reports.document import Column, Facts, Part, Table
from hdlssstat.summary import Block

# In characters. Columns that would crowd the page continue in another table.
_NARROWEST, _WIDEST, _FULL_PAGE = 4, 48, 112
# The width with room between columns, and the least share of a page to fill.
_ROOMY_PAGE, _LEAST_WIDTH = 75, 0.54


def block_parts(block: Block, caption: str = "", note: str = "") -> list[Part]:
    """A block as one table, or as several that each repeat its first column."""
    caption = caption or block.title
    if not block.header:
        starts = range(0, len(block.rows[0]), 2)
        pairs = [(row[j].removesuffix(":"), row[j + 1]) for j in starts for row in block.rows]
        return [Facts([pair for pair in pairs if pair[0]], caption)]
    columns = [
        Column(texts[0], _width(texts[0], texts[1:]), kind)
        for texts, kind in zip(
            zip(block.header, *block.rows, strict=True),
            ["number" if right else "text" for right in block.numeric],
            strict=True,
        )
    ]
    tables: list[Part] = []
    for part in _pages([column.width for column in columns]):
        rows = [[row[0], *row[part]] for row in block.rows]
        title = f"{caption} (continued)" if part.start > 1 else caption
        shown = [columns[0], *columns[part]]
        width = min(1, max(_LEAST_WIDTH, sum(column.width for column in shown) / _ROOMY_PAGE))
        tables.append(Table(shown, rows, title, note, width))
    return tables


def _width(title: str, cells: Sequence[str]) -> int:
    """A title may wrap between its words, but a figure must not."""
    words = [*title.split(), title[: _WIDEST // 4]]
    return min(max(_NARROWEST, *map(len, (*words, *cells))), _WIDEST) + 4


def _pages(widths: Sequence[float]) -> Iterator[slice]:
    """Runs of the columns after the first, each of which fits beside the first."""
    start = 1
    for end in range(2, len(widths)):
        if widths[0] + sum(widths[start : end + 1]) > _FULL_PAGE:
            yield slice(start, end)
            start = end
    if start < len(widths):
        yield slice(start, len(widths))


def frame_parts(caption: str, frame: pd.DataFrame, note: str = "") -> list[Part]:
    return block_parts(Block.from_frame(caption, frame), note=note)
