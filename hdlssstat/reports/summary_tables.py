"""The tables of a summary, as parts of a document."""

import pandas as pd

from hdlssstat.reports.document import Column, Facts, Part, Table
from hdlssstat.summary import Block

# More columns than this do not fit a page, and continue in another table.
_MOST_COLUMNS = 9
_NARROWEST, _WIDEST = 8, 30
# The characters across a page with room between columns, and the least share of it to fill.
_ROOMY_PAGE, _LEAST_WIDTH = 75, 0.54


def block_parts(block: Block, caption: str = "", note: str = "") -> list[Part]:
    """A block as one table, or as several that each repeat its first column."""
    caption = caption or block.title
    if not block.header:
        starts = range(0, len(block.rows[0]), 2)
        pairs = [(row[j].removesuffix(":"), row[j + 1]) for j in starts for row in block.rows]
        return [Facts([pair for pair in pairs if pair[0]], caption)]
    columns = [
        Column(texts[0], min(max(_NARROWEST, *map(len, texts)), _WIDEST) + 3, kind)
        for texts, kind in zip(
            zip(block.header, *block.rows, strict=True),
            ["number" if right else "text" for right in block.numeric],
            strict=True,
        )
    ]
    tables: list[Part] = []
    for start in range(1, len(columns), _MOST_COLUMNS):
        part = slice(start, start + _MOST_COLUMNS)
        rows = [[row[0], *row[part]] for row in block.rows]
        title = f"{caption} (continued)" if start > 1 else caption
        shown = [columns[0], *columns[part]]
        width = min(1, max(_LEAST_WIDTH, sum(column.width for column in shown) / _ROOMY_PAGE))
        tables.append(Table(shown, rows, title, note, width))
    return tables


def frame_parts(caption: str, frame: pd.DataFrame, note: str = "") -> list[Part]:
    return block_parts(Block.from_frame(caption, frame), note=note)
