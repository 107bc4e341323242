"""Delimited text. Its separator, decimal mark and header are settled from its first lines."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice
from typing import BinaryIO

from hdlssstat.errors import DataError
from hdlssstat.readers import edges
from hdlssstat.readers.body import Body, Line, fields
from hdlssstat.readers.instruments import read_olink
from hdlssstat.readers.numbers import decimal_mark, refuse_thousands, resembles_number
from hdlssstat.readers.request import Request
from hdlssstat.readers.table import Table

# In order of preference: commas also turn up in numbers, and spaces in anything.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_MARKS = {".": "point", ",": "comma"}
_HEAD_LINES, _HEAD_CHARACTERS, _SEPARATOR_LINES = 500, 100_000, 40


def lines_of(file: BinaryIO, request: Request) -> Iterator[Line]:
    """The lines that are not blank. A byte-order mark outranks `encoding`."""
    marked = json.detect_encoding(file.read(4))
    file.seek(0)
    with io.TextIOWrapper(file, request.encoding if marked == "utf-8" else marked) as stream:
        for number, line in enumerate(stream, 1):
            if "\0" in line:
                raise UnicodeError
            if not line.isspace():
                yield number, line.removesuffix("\n")


def read_delimited(lines: Iterator[Line], request: Request) -> Table:
    """The table in a text file."""
    lines = dropwhile(lambda line: line[0] <= (request.skip or 0), lines)
    head = _head(lines)
    if head and (stated := re.fullmatch(r'"?sep=(.)"?', head[0][1])):  # a hint for Excel
        request, head = replace(request, separator=request.separator or stated[1]), head[1:]
    separator = request.separator or _separator([text for _, text in head])
    return _read_rows(_records(chain(head, lines), separator), separator, request)


def read_cells(rows: Iterable[Iterable[object]], request: Request) -> Table:
    """The table in rows that hold both text and numbers, as a worksheet does."""
    cells = [list(row) for row in rows]
    texts = (cell for row in cells for cell in row if isinstance(cell, str))
    mark = request.decimal or decimal_mark(texts, None)

    def written(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", mark)
        return _quoted(str(cell)) if cell != "" else ""

    lines = enumerate(("\t".join(map(written, row)) for row in cells), 1)
    return _read_rows(_records(islice(lines, request.skip, None), "\t"), "\t", request, mark)


def _read_rows(records: Iterator[Line], separator: str, request: Request, mark: str = "") -> Table:
    """The table under any titles and above any totals. Only a worksheet comes with its `mark`."""
    head, notes = _head(records), []
    if not head:
        raise DataError("There is nothing in it. Export the data again.")
    rows = [fields(text, separator) for _, text in head]
    start = edges.count_titles(rows, request) if request.skip is None else 0
    if not mark:
        mark = request.decimal or decimal_mark(chain(*rows[start + 1 :]), separator)
        refuse_thousands([] if request.decimal or separator == "," else rows[start + 1 :], mark)
        kind, sign = _SEPARATORS.get(separator, repr(separator)), _MARKS[mark]
        notes.append(f"It is text separated by {kind}, with a decimal {sign}.")
    body_of = partial(Body, separator=separator, mark=mark, request=request)
    if wide := read_olink(rows, chain(head, records), separator, body_of):
        return replace(wide, notes=notes)
    line, rows = head[start][0], rows[start:]
    notes += [f"The header is line {line}; what is above it is left out."] if start else []
    # QIIME and Perseus write comments, and the columns' types, under the header.
    while len(rows) > 2 and rows[1][0].startswith("#") and not any(map(resembles_number, rows[1])):
        del rows[1], head[start + 1]
    names, remarks = edges.column_names(rows)
    has_header, body = bool(remarks) or edges.is_header(names, rows[1:], request), body_of(names)
    table = replace(body.read(chain(head[start + has_header :], records)), notes=notes + remarks)
    table = body.checked(edges.without_footnotes(table))
    table = table if has_header else edges.numbered(table, line)
    return edges.without_total(edges.without_empty_columns(table, line))


def _head(lines: Iterator[Line]) -> list[Line]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1]) * (not line[1].startswith("#"))
        if len(head) >= _HEAD_LINES or (len(head) > 3 and size > _HEAD_CHARACTERS):
            break
    return head


def _separator(lines: list[str]) -> str:
    """The character that cuts the most lines into the same number of fields."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    unquoted = [re.sub(r'"[^"]*"', '"', line).strip(" ") for line in lines[:_SEPARATOR_LINES]]
    # Spaces count for less, unless they stand between quoted names, as R writes them.
    weights = {" ": 1 if any('" "' in line for line in unquoted) else 0.5}

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        # Counting ragged lines too keeps a damaged file from passing for another kind.
        return (max(counts.values(), default=0) + counts.total()) * weights.get(separator, 1)

    return max(_SEPARATORS, key=agreement)


def _records(lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """A line for each row that holds anything, with no spaces outside its quotation marks."""
    edge = re.escape(separator)
    is_empty = re.compile(rf'[\s"{edge}]*').fullmatch
    spaces = re.compile(rf'(?<![^{edge}]) +(?=")|(?<=") +(?![^{edge}])')
    for number, text in lines:
        if separator == " ":
            text = re.sub("  +", " ", text).strip(" ")
        quoted = text[: text.rfind('"') + 2] if '"' in text else ""
        if quoted and (quoted.count('"') % 2 or ' "' in quoted or '" ' in quoted):
            text = spaces.sub("", text)
            # A quoted field may run on into the following lines.
            source = (f"{part}\n" for _, part in chain([(number, text)], lines))
            try:
                cells = next(csv.reader(source, delimiter=separator, strict=True))
            except csv.Error:
                fault = f"Line {number} has a quotation mark that does not end its field."
                raise DataError(f"{fault} Close it, or remove it.") from None
            text = separator.join(map(_quoted, cells))
        if not is_empty(text):
            yield number, text


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
