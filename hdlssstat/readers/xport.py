"""SAS transport files, versions 5 and 8.

pandas reads only the first data set of version 5, and turns its zeros into 5.4e-79.
"""

import re
from typing import Any, BinaryIO

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.readers.request import Request, choose_table
from hdlssstat.readers.table import Table, typed_table

_RECORD = 80
_HEADER = b"HEADER RECORD*******"
_MEMBER = re.compile(re.escape(_HEADER) + rb"(?=MEMBER  |MEMBV8  )")
# The formats of dates and times in SAS and SPSS, and then in Stata.
is_date_format = re.compile(
    r"(?i).*(DATE|TIME|8601|YY|DDMM|MMDD)|DAY|DOW|DT|EURDF|HHMM|HOUR|JUL|MINGUO|MMSS|MON|MOYR|NENGO"
    r"|NLDAT|NLTIM|PDJUL|QTR|QYR|TOD|WEEK|WK|WORDDAT|YEAR|YMD|%-?[td]"
).match
_NUMERIC = 1


def read_xport(file: BinaryIO, request: Request) -> Table:
    """One data set of the library."""
    content = file.read()
    if not content.startswith(_HEADER + b"LIB"):
        raise DataError("It is no XPORT file. Write it by LIBNAME XPORT, not by PROC CPORT.")
    members = [_HEADER + part for part in _MEMBER.split(content)[1:]]
    widths = [32 if member.startswith(_HEADER + b"MEMBV8") else 8 for member in members]
    names = [_text(m[2 * _RECORD + 8 :][:w], request) for m, w in zip(members, widths, strict=True)]
    place = choose_table(names, request, "data set")
    variables, rows = _split(members[place])
    titles, columns, start = [], [], 0
    for variable in variables:
        name = variable[88:120].strip(b" \0") if widths[place] > 8 else b""
        titles.append(_text(name or variable[8:16], request))
        columns.append(_column(variable, rows[:, start : start + _width(variable)], request))
        start += _width(variable)
    note = f"It is a SAS transport file, and the data are its data set {names[place]!r}."
    return typed_table(titles, columns, None, note)


def _width(variable: bytes) -> int:
    return int.from_bytes(variable[4:6])


def _split(member: bytes) -> tuple[list[bytes], np.ndarray]:
    """The description of each variable, and the bytes of each row."""
    damaged = DataError("The transport file is cut short or damaged. Export it again.")
    first, marker = 5 * _RECORD, member.find(_HEADER + b"OBS")
    if marker < first or len(member) % _RECORD or member[75:78] not in (b"140", b"136"):
        raise damaged
    size, end = int(member[75:78]), member.find(_HEADER, first)
    variables = [member[start : start + size] for start in range(first, end - size + 1, size)]
    data, width = member[marker + _RECORD :], sum(map(_width, variables))
    # The last record is padded with spaces.
    count = -(-len(data.rstrip(b" ")) // max(width, 1))
    if not width or count * width > len(data):
        raise damaged
    return variables, np.frombuffer(data, np.uint8, count * width).reshape(count, width)


def _column(variable: bytes, cells: np.ndarray, request: Request) -> Any:
    if int.from_bytes(variable[:2]) != _NUMERIC:
        return np.array([_text(cell.tobytes(), request) for cell in cells], object)
    numbers = _from_ibm(cells[:, :8])
    return as_dates(numbers) if is_date_format(_text(variable[56:64], request)) else numbers


def as_dates(numbers: FloatArray) -> np.ndarray:
    """Counts of days or seconds as text, so that they are no feature."""
    return np.array([None if np.isnan(n) else f"date {n:.0f}" for n in numbers], object)


def _from_ibm(cells: np.ndarray) -> FloatArray:
    """A sign, a power of 16 and a fraction of up to 56 bits. A bare first byte is missing."""
    padded = np.zeros((len(cells), 8), np.uint8)
    padded[:, : cells.shape[1]] = cells
    fraction = (padded.view(">u8")[:, 0] & np.uint64(2**56 - 1)).astype(np.float64)
    sign, exponent = np.divmod(cells[:, 0].astype(np.int32), 128)
    numbers = np.ldexp(fraction, 4 * (exponent - 64) - 56) * (1 - 2 * sign)
    return np.where((fraction == 0) & (exponent != 0), np.nan, numbers)


def _text(field: bytes, request: Request) -> str:
    return field.rstrip(b" \0").decode(request.encoding)
