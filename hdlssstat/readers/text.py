"""Delimited text: CSV, TSV and what R's write.table writes."""

import csv
import io
import re
from collections import Counter

from hdlssstat.errors import DataError, OptionError
from hdlssstat.readers.cells import Grid, parse_cells
from hdlssstat.readers.request import Request

# In order of preference: commas also turn up in numbers, and spaces in anything.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_LINES_SAMPLED = 40


def decode(content: bytes, encoding: str) -> str:
    """Text with plain line ends and no byte-order mark."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise OptionError(f"`encoding` is {encoding!r}, which is not a text encoding.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise DataError(
            f"It is not {encoding} text. Save it as UTF-8, or name its encoding: "
            'encoding="cp1252" for most Windows files, encoding="utf-16" for Excel\'s Unicode Text.'
        )
    return text.removeprefix("\ufeff")


def read_delimited(content: bytes, request: Request) -> Grid:
    """The cells of a text table."""
    text = decode(content, request.encoding)
    separator = request.separator or _separator(text.split("\n")[request.skip or 0 :])
    rows, lines = _split(text, separator, request.skip or 0)
    cells, mark = parse_cells(rows, lines, request, separator)
    note = (
        f"It is text separated by {_SEPARATORS.get(separator, repr(separator))}, "
        f"with a decimal {'point' if mark == '.' else 'comma'}."
    )
    return Grid(cells, (note,), lengths=dict(zip(lines, map(len, rows), strict=True)))


def _separator(lines: list[str]) -> str:
    """The character that cuts the most lines into the same number of fields."""
    filled = [line for line in lines if line.strip()][:_LINES_SAMPLED]
    unquoted = [re.sub(r'"[^"]*"', '"', line).strip(" ") for line in filled]
    # Spaces count for less, unless they stand between quoted names, as R writes them.
    weights = {" ": 1 if any('" "' in line for line in unquoted) else 0.5}

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        # Counting ragged lines too keeps a damaged file from passing for another kind.
        return (max(counts.values(), default=0) + counts.total()) * weights.get(separator, 1)

    return max(_SEPARATORS, key=agreement)


def _split(text: str, separator: str, skip: int) -> tuple[list[list[str]], list[int]]:
    """The fields of each row, and the line on which it starts."""
    if separator != " " and '" ' in text:
        text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    source = (line + "\n" for line in text.split("\n")[skip:])
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], [skip + 1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(skip + reader.line_num + 1)
    except csv.Error:
        raise DataError(
            f"Line {lines[-1]} has a quotation mark that is not closed at the end of its field. "
            "Close it, or remove it."
        ) from None
    return rows, lines[:-1]
