"""The rows of a text table, read a block at a time by NumPy's compiled parser.

A line that it refuses is read cell by cell. That shows which columns hold words and how gaps are
written, so that the lines after it need not be.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted
from hdlssstat.numerics.memory import require_memory
from hdlssstat.readers.annotations import MISSING_WORDS
from hdlssstat.readers.identifiers import names_ids
from hdlssstat.readers.numbers import decimal_mark, number_reader, usual_mark
from hdlssstat.readers.request import Request, folded, named_in
from hdlssstat.readers.table import Table

Line = tuple[int, str]  # its number in the file, and its text
_BLOCK_CHARACTERS = 2**20
_SWAP_MARKS = str.maketrans(".,", ",.")
_load = partial(np.loadtxt, quotechar='"', comments=None, ndmin=2)


def fields(line: str, separator: str) -> list[str]:
    """The cells of one line, less the spaces around each."""
    if '"' not in line:
        return list(map(str.strip, line.split(separator)))
    return [str(cell).strip() for cell in _load([line], delimiter=separator, dtype=object).flat]


class Body:
    """Collects the rows under a header."""

    def __init__(
        self, names: list[str], separator: str, mark: str | None, request: Request
    ) -> None:
        """`mark` is None if the first lines hold only whole numbers."""
        self.names, self.separator, self.is_settled = names, separator, mark is not None
        self.mark = mark or usual_mark(separator)
        self.number = number_reader(self.mark, stated=request.decimal is not None)
        asked = [*request.annotations, *([request.ids] if isinstance(request.ids, str) else [])]
        self.asked = set(map(folded, asked))
        # Labels and ids keep their spelling, even where it reads as a number.
        spelt = named_in(asked, names) | names_ids(names) | request.is_sheet
        self.spelt = {0, *np.flatnonzero(spelt).tolist()}
        self.gaps: set[str] = set()
        self.values = bytearray()  # grows in place, where joining blocks would need a second copy
        self.lines: list[int] = []
        self.text: dict[int, dict[int, str]] = {}
        self.uneven: dict[int, str] = {}  # by row, the fault of a line of the wrong length

    def read(self, lines: Iterable[Line]) -> Table:
        for block in _blocks(lines):
            if not self.lines:
                first = fields(block[0][1], self.separator)[: len(self.names)]
                self.spelt.update(
                    place
                    for place, cell in enumerate(first)
                    if cell[:1] == "0" and cell[1:2].isdigit()
                )
            self._add(block)
            require_memory(2 * len(self.values), "Reading it", "Read a part.")
        if not self.lines:
            raise DataError("There are no rows of data under a header. The file may be cut short.")
        numbers = np.frombuffer(self.values).reshape(len(self.lines), -1)
        words = np.zeros(numbers.shape, bool)
        for place, cells in self.text.items():
            rows = [
                row for row, cell in cells.items() if cell and cell.lower() not in MISSING_WORDS
            ]
            words[rows, place] = np.isnan(numbers[rows, place])
        places = np.broadcast_to(np.array(self.lines)[:, None], numbers.shape)
        return Table(self.names, numbers, words, self.text, places)

    def require_even_lines(self, rows: int) -> None:
        """Raise if one of the first rows has too few fields, or too many."""
        if faults := [fault for row, fault in self.uneven.items() if row < rows]:
            raise DataError(
                f"{faults[0]}, and the header has {len(self.names):,}. The file may be cut short. "
                "Mend or remove the line, or set `separator` or `skip`."
            )

    def _add(self, block: Sequence[Line]) -> None:
        try:
            self._add_compiled([text for _, text in block])
        except ValueError:
            if len(block) > 1:
                self._add(block[: len(block) // 2])
                self._add(block[len(block) // 2 :])
                return
            self._add_by_cell(*block[0])
        self.lines += [number for number, _ in block]

    def _add_compiled(self, lines: list[str]) -> None:
        load = partial(_load, delimiter=self.separator)
        spelt, cells = sorted(self.spelt), list[str]()

        def keep(cell: str) -> float:
            cells.append(cell)
            return np.nan

        is_plain = self.mark == "." and not self.gaps
        numbers = load(
            lines if is_plain else map(self._made_plain, lines),
            converters=dict.fromkeys(spelt, keep),
        )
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

    def _add_by_cell(self, line: int, text: str) -> None:
        cells, row, width = fields(text, self.separator), len(self.lines), len(self.names)
        if any(cells[width:]) or any(self.names[len(cells) :]):
            count = counted(len(cells), "field")
            self.uneven[row] = f"Line {line}, which starts with {cells[0][:40]!r}, has {count}"
        cells = (cells + [""] * width)[:width]
        if not self.is_settled and (mark := decimal_mark(cells[1:], self.separator)):
            self.is_settled = True
            if not (np.frombuffer(self.values) % 1 > 0).any():
                self.mark, self.number = mark, number_reader(mark, stated=False)
        numbers = np.array(list(map(self.number, cells)))
        others = np.flatnonzero(np.isnan(numbers)).tolist()
        gaps = {cells[k] for k in others if not cells[k] or cells[k].lower() in MISSING_WORDS}
        self.gaps.update(cells[k] for k in others if cells[k] in gaps and k not in self.spelt)
        wordy = [place for place in others if cells[place] not in gaps]
        if not self.asked.isdisjoint(map(folded, (cells[k] for k in {*wordy, *self.spelt}))):
            others = list(range(width))
        elif len(wordy) < width - 1:  # or else it is a row of words, not columns of them
            self.spelt.update(wordy)
        for place in {*others, *self.spelt}:
            self.text.setdefault(place, {})[row] = cells[place]
        self.values += numbers.data


def _blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line[1])
        if size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block
