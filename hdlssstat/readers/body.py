"""The rows of a text table, read a block at a time by NumPy's compiled parser.

A line that it refuses is read cell by cell. That shows which columns hold words and how gaps are
written, so that the lines after it need not be.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted
from hdlssstat.numerics.memory import require_memory
from hdlssstat.readers.numbers import number_reader
from hdlssstat.readers.request import Request, folded, named_in
from hdlssstat.readers.table import Table
from hdlssstat.readers.vocabulary import GAPS, names_ids

Line = tuple[int, str]  # its number in the file, and its text
_BLOCK_CHARACTERS, _FEW = 2**20, 30
_SWAP_MARKS = str.maketrans(".,", ",.")
_load = partial(np.loadtxt, quotechar='"', comments=None, ndmin=2)


def fields(line: str, separator: str) -> list[str]:
    """The cells of one line, less the spaces around each."""
    if '"' not in line:
        return list(map(str.strip, line.split(separator)))
    return [str(cell).strip() for cell in _load([line], delimiter=separator, dtype=object).flat]


class Body:
    """Collects the rows under a header."""

    def __init__(self, names: list[str], separator: str, mark: str, request: Request) -> None:
        self.names, self.separator, self.mark = names, separator, mark
        self.number = number_reader(self.mark, stated=request.decimal is not None)
        asked = [*request.annotations, *([request.ids] if isinstance(request.ids, str) else [])]
        self.asked = set(map(folded, asked))
        # Labels and ids keep their spelling, even where it reads as a number.
        spelt = named_in([*asked, *request.long[:2]], names) | names_ids(names) | request.is_sheet
        self.spelt = {0, *np.flatnonzero(spelt).tolist()}
        self.gaps: set[str] = set()
        self.values = bytearray()  # grows in place, where joining blocks would need a second copy
        self.lines: list[int] = []
        self.text: dict[int, dict[int, str]] = {}
        self.uneven: dict[int, tuple[int, str]] = {}  # by row, a line's length and first cell
        self.may_be_short = "" in request.na_values

    def read(self, lines: Iterator[Line]) -> Table:
        for first in lines:
            if not self.lines:
                row = fields(first[1], self.separator)[: len(self.names)]
                self.spelt.update(k for k, cell in enumerate(row) if re.match(r"0\d", cell))
            more = _BLOCK_CHARACTERS // max(len(first[1]), len(self.names))
            self._add([first, *islice(lines, more)])
            require_memory(2 * len(self.values), "Reading it", "Read a part.")
        if not self.lines:
            raise DataError("There are no rows of data under a header. The file may be cut short.")
        numbers = np.frombuffer(self.values).reshape(len(self.lines), -1)
        words = np.zeros(numbers.shape, bool)
        for place, cells in self.text.items():
            rows = [k for k, cell in cells.items() if cell.lower() not in GAPS]
            words[rows, place] = np.isnan(numbers[rows, place])
        places = np.broadcast_to(np.array(self.lines)[:, None], numbers.shape)
        return Table(self.names, numbers, words, self.text, places)

    def checked(self, table: Table) -> Table:
        """A line may lack only fields that are no measurement, unless it alone is cut short."""
        if not (uneven := {row: each for row, each in self.uneven.items() if row < len(table)}):
            return table
        is_measured = (table.word_counts == 0) & ~np.isnan(table.numbers).all(axis=0)
        is_strict = list(uneven) == [len(table) - 1] or self.separator == " "
        for row, (length, start) in uneven.items():
            is_loss = (is_strict or any(is_measured[length:])) and not self.may_be_short
            if is_loss or length > len(self.names):
                raise DataError(
                    f"Line {self.lines[row]}, which starts with {start!r}, has "
                    f"{counted(length, 'field')}, and the header has {len(self.names):,}. The file "
                    "may be cut short. Mend the line, or set `separator` or `skip`. If its last "
                    'values are missing, pass na_values="".'
                )
        return table

    def _add(self, block: Sequence[Line]) -> None:
        try:
            self._add_compiled([text for _, text in block])
        except ValueError:
            if half := len(block) // 2:
                self._add(block[:half])
                self._add(block[half:])
                return
            self._add_by_cell(block[0][1])
        self.lines += [number for number, _ in block]

    def _add_compiled(self, lines: list[str]) -> None:
        load = partial(_load, delimiter=self.separator)
        spelt, cells = sorted(self.spelt), list[str]()

        def keep(cell: str) -> float:
            cells.append(cell)
            return np.nan

        is_plain = self.mark == "." and not self.gaps
        plain = lines if is_plain else map(self._made_plain, lines)
        numbers = load(plain, converters=dict.fromkeys(spelt, keep))
        if not is_plain and (self.mark == "," or "nan" in "".join(cells)):  # it was rewritten
            cells = list(map(str, load(lines, dtype=object, usecols=spelt).flat))
        cells = list(map(str.strip, cells))
        if numbers.shape != (len(lines), len(self.names)):
            raise ValueError("The lines have the wrong length.")
        if self.asked and not self.asked.isdisjoint(map(str.casefold, cells)):
            raise ValueError("A row of labels must keep its spelling.")
        numbers[:, spelt] = np.reshape(list(map(self.number, cells)), (len(lines), -1))
        for k, place in enumerate(spelt):
            column = enumerate(cells[k :: len(spelt)], len(self.lines))
            self.text.setdefault(place, {}).update(column)
        self.values += numbers.data

    def _made_plain(self, line: str) -> str:
        """With a decimal point, and nan in every gap."""
        separator = self.separator
        line += separator
        for gap in self.gaps:
            # Neighbouring gaps share a separator, so one pass fills only every other one.
            old, new = f"{separator}{gap}{separator}", f"{separator}nan{separator}"
            line = line.replace(old, new).replace(old, new)
        return line[:-1].translate(_SWAP_MARKS) if self.mark == "," else line[:-1]

    def _add_by_cell(self, text: str) -> None:
        cells, row, width = fields(text, self.separator), len(self.lines), len(self.names)
        if any(cells[width:]) or any(self.names[len(cells) :]):
            self.uneven[row] = len(cells), cells[0][:40]
        cells = (cells + [""] * width)[:width]
        numbers = np.array(list(map(self.number, cells)))
        others = np.flatnonzero(np.isnan(numbers)).tolist()
        gaps = {cells[k] for k in others if cells[k].lower() in GAPS}
        self.gaps.update(cells[k] for k in others if cells[k] in gaps and k not in self.spelt)
        wordy = [place for place in others if cells[place] not in gaps]
        if not self.asked.isdisjoint(map(folded, (cells[k] for k in {*wordy, *self.spelt}))):
            others = list(range(width))
        elif len(wordy) < max(width - 1, _FEW):  # or else it is a row of words, not columns of them
            self.spelt.update(wordy)
        for place in {*others, *self.spelt}:
            self.text.setdefault(place, {})[row] = cells[place]
        self.values += numbers.data
