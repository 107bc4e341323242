"""Excel and OpenDocument workbooks. Formulas give the values that were last saved."""

import io
import warnings
from typing import Any

from hdlssstat.readers.cells import Grid, parse_cells
from hdlssstat.readers.extras import library
from hdlssstat.readers.request import Request, choose_table, matches

_TITLE_ROWS = 20


def read_workbook(content: bytes, request: Request) -> Grid:
    """The sheet of data; as a sample sheet, the one with a column for the label."""
    with library("python_calamine", "excel", "a workbook") as calamine, warnings.catch_warnings():
        # Merged cells are not used, and older versions lack the option that would say so.
        warnings.filterwarnings("ignore", "The default load_merged_cells")
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        }
    names = [name for name, rows in sheets.items() if rows]
    if request.table is None:
        names = [name for name in names if _is_likely(sheets[name], request)] or names
    name = names[choose_table(names, request, "sheet")]
    cells, _ = parse_cells(sheets[name], range(1, len(sheets[name]) + 1), request)
    return Grid(cells, (f"It is a workbook, and the data are its sheet {name!r}.",))


def _is_likely(rows: list[list[Any]], request: Request) -> bool:
    if not request.is_sheet:
        return sum(any(type(cell) in (float, int) for cell in row) for row in rows) > 1
    cells = [str(cell) for row in rows[:_TITLE_ROWS] for cell in row]
    return any(matches(name, cells) for name in request.annotations)
