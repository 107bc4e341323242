"""Finding the table among a file's cells: under its titles, and above its totals."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted, listing
from hdlssstat.readers.cells import BLANK, Cells, Grid
from hdlssstat.readers.request import HEADER, Request, matches

_SHARE_NAMED = 0.75  # of the columns, for a row to be a header rather than a title
_FEWEST_STEPS = 5  # for numbers in order to be names, such as wavelengths, and not chance
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def find_table(grid: Grid, request: Request) -> tuple[Cells, list[str]]:
    """The header and the rows of data, and notes on what was passed over."""
    cells, notes = grid.cells, []
    if not grid.typed:
        cells = cells[cells.is_filled.any(axis=1) & (cells.lines[:, 0] > (request.skip or 0))]
    if len(cells) and not grid.typed and request.skip is None:
        titles = _count_titles(cells, request)
        cells = cells[titles:]
        if titles:
            notes.append(f"The header is line {cells.lines[0, 0]}; what is above it is left out.")
    if not grid.typed and (footnotes := _count_footnotes(cells)):
        notes.append(f"The notes from line {cells.lines[-footnotes, 0]} on are left out.")
        cells = cells[:-footnotes]
    if len(cells) < 2:
        raise DataError("There are no rows of data under a header. The file may be cut short.")
    if grid.lengths is not None:
        if _header_is_short(cells, grid.lengths):
            cells = _shift_header(cells)
            notes.append("The header is one cell short, as R writes it over row names.")
        else:
            _require_even_lines(cells, grid.lengths)
    cells = cells[:, cells.is_filled.any(axis=0)]
    if not grid.typed:
        _require_names(cells, request)
    if _ends_in_total(cells):
        notes.append(f"Line {cells.lines[-1, 0]} sums up the others, and is left out.")
        cells = cells[:-1]
    return cells, notes


def in_sequence(numbers: np.ndarray) -> bool:
    """Whether numbers only rise or only fall, as serial numbers and wavelengths do."""
    return bool((numbers[1:] > numbers[:-1]).all() or (numbers[1:] < numbers[:-1]).all())


def _count_titles(cells: Cells, request: Request) -> int:
    filled = cells.is_filled
    filled = filled[:, filled.any(axis=0)]
    # The corner of a header is often empty.
    widths = filled[:, 1:].sum(axis=1) + 1
    first = int(np.argmax(widths >= _SHARE_NAMED * widths.max()))
    # Of two rows of words, the lower is the header if it alone names the label. A row of labels
    # does that too, but repeats itself.
    if request.label and first + 1 < len(cells) and not cells[first + 1].is_number.any():
        upper, lower = cells[first].texts(), cells[first + 1].texts()
        names = list(filter(None, lower))
        is_header = len(set(names)) == len(names) and matches(request.label, names[1:])
        if is_header and not matches(request.label, upper):
            return first + 1
    return first


def _count_footnotes(cells: Cells) -> int:
    """The last lines, if each is one cell of text and an empty line sets them off."""
    lone = (cells.is_filled.sum(axis=1) == 1) & cells.is_word.any(axis=1)
    count = int(np.argmin(lone[::-1])) if len(cells) else 0
    return count if count and cells.lines[-count, 0] > cells.lines[-count - 1, 0] + 1 else 0


def _header_is_short(cells: Cells, lengths: Mapping[int, int]) -> bool:
    header, *others = (lengths[line] for line in cells.lines[:, 0].tolist())
    last = np.flatnonzero(cells.is_filled.any(axis=0))[-1]
    return set(others) == {header + 1} and not cells.is_filled[0, last]


def _shift_header(cells: Cells) -> Cells:
    text, numbers, kinds = cells.text.copy(), cells.numbers.copy(), cells.kinds.copy()
    for array, blank in ((text, ""), (numbers, np.nan), (kinds, BLANK)):
        array[0] = [blank, *array[0, :-1]]
    return replace(cells, text=text, numbers=numbers, kinds=kinds)


def _require_even_lines(cells: Cells, lengths: Mapping[int, int]) -> None:
    lines, filled = cells.lines[:, 0].tolist(), cells.is_filled
    named = int(np.flatnonzero(filled[0])[-1]) + 1
    uneven = np.array([lengths[line] < named for line in lines])
    uneven |= filled[:, lengths[lines[0]] :].any(axis=1)
    for row in np.flatnonzero(uneven)[:1].tolist():
        raise DataError(
            f"Line {lines[row]}, which starts with {cells.text[row, 0][:40]!r}, has "
            f"{counted(lengths[lines[row]], 'field')}, and the header on line {lines[0]} has "
            f"{lengths[lines[0]]:,}. The file may be cut short. Mend or remove the line, or set "
            "`separator` or `skip`."
        )


def _require_names(cells: Cells, request: Request) -> None:
    header, line = cells[0, 1:], cells.lines[0, 0]
    numbers = header.numbers[header.is_number]
    # Whole numbers may be gene ids or classes, but then the corner has a name or is empty.
    counts = cells.is_number[0].all() and request.label != HEADER
    measured = 2 * len(numbers) > len(header) and (counts or (numbers != np.floor(numbers)).any())
    is_scale = len(numbers) >= _FEWEST_STEPS and in_sequence(numbers)
    if measured and not is_scale and request.skip is None and not _has_names_asked(cells, request):
        raise DataError(
            f"Line {line} should be the header, but holds numbers: {listing(cells.names, 4)}. "
            f"Add a line that names every column, or pass skip={line - 1} if these are the names."
        )
    unnamed = cells[1:, 1:][:, ~header.is_filled]
    holds_data = unnamed.is_number.any(axis=0) | unnamed.is_filled.all(axis=0)
    for column in np.flatnonzero(~header.is_filled)[holds_data][:1].tolist():
        raise DataError(
            f"The column after {cells.names[column]!r} has no name on line {line}. Name it. If "
            "the header is one cell short, as R writes it, move it one cell to the right."
        )


def _has_names_asked(cells: Cells, request: Request) -> bool:
    """Whether the first row names the features or the label; a class would come again below."""
    if request.features:
        return request.features.issubset(cells.names)
    label = request.label or HEADER
    return any(not matches(label, cells[1:, k].texts()) for k in matches(label, cells.names))


def _ends_in_total(cells: Cells) -> bool:
    last = cells[-1]
    if len(cells) < 4 or not any(map(_TOTAL.fullmatch, last[last.is_word].texts())):
        return False
    above = np.nan_to_num(cells.numbers[1:-1, last.is_number], posinf=0, neginf=0)
    claimed, sums = last.numbers[last.is_number], above.sum(axis=0)
    return any(
        2 * np.isclose(claimed, value, rtol=0.01, atol=0).sum() > len(claimed)
        for value in (sums, sums / len(above))
    )
