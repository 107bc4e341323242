"""Choosing the reader for a file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.memory import require_modest_expansion
from hdlssstat.readers.instruments import read_adat, read_gct, read_geo
from hdlssstat.readers.libraries import read_h5ad, read_package, read_parquet, read_workbook
from hdlssstat.readers.request import Request
from hdlssstat.readers.rfiles import read_r
from hdlssstat.readers.sheet import Sheet, read_cls, sheet_of
from hdlssstat.readers.table import Table
from hdlssstat.readers.text import lines_of, read_cells, read_delimited
from hdlssstat.readers.xport import read_xport

_PARQUET = (".parquet", ".pq")
_READERS: dict[str, Callable[[BinaryIO, Request], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls"), read_workbook),
    ".ods": partial(read_workbook, has_merges=False),  # the library does not report them
    **dict.fromkeys(_PARQUET, read_parquet),
    **dict.fromkeys((".rds", ".rda", ".rdata"), read_r),
    **dict.fromkeys((".xpt", ".xport", ".v8xpt"), read_xport),
    **dict.fromkeys((".sav", ".zsav"), partial(read_package, "sav")),
    ".sas7bdat": partial(read_package, "sas7bdat"),
    ".dta": partial(read_package, "dta"),
}
_REMEDIES = {
    ".cls": "A CLS file holds labels only. Read the data, and give this file as `sample_sheet`.",
    ".h5ad": "An h5ad file is read only as the data, and not from an archive. Unpack it.",
    ".hdlss": "It is a saved model, not a table of data.",
}
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
# UTF-16, or separators and no control characters, in a file that starts as none of these formats.
_TEXT = re.compile(rb"\xff\xfe|(?!A\s|RDA|HEADER REC|<stata|\$FL)[^\0-\b]*[\t,;][^\0-\b]*\Z")
_CHUNK, _TITLE_LINES, _START = 2**22, 3, 512


def load_data(path: Path, request: Request) -> Table:
    """The data in a file, or in a folder of Parquet files."""
    if path.is_dir() and any(part.suffix in _PARQUET for part in chain([path], path.rglob("*"))):
        return read_parquet(path, request)
    if path.suffix.lower() == ".h5ad":
        return read_h5ad(path, request)
    with _unpacked(path) as (file, suffix):
        return _read(file, suffix, request)


def load_sheet(path: Path, request: Request) -> Sheet:
    """A sample sheet in any format of table, or a CLS file."""
    # The options that describe the layout of the data do not describe the sheet.
    own = replace(request, table=None, skip=None, separator=None, decimal=".", is_sheet=True)
    with _unpacked(path) as (file, suffix):
        if suffix == ".cls":
            return read_cls([text for _, text in lines_of(file, own)], path.name, own)
        return sheet_of(_read(file, suffix, own).with_gaps(own.na_words), path.name, own)


def _read(file: BinaryIO, suffix: str, request: Request) -> Table:
    if suffix in _REMEDIES:
        raise DataError(_REMEDIES[suffix])
    if suffix in _READERS:
        if _TEXT.match(file.read(_START)):
            raise DataError(f"It is text, though its name ends in {suffix}. Rename it to .txt.")
        file.seek(0)
        return _numbers_in_text(_READERS[suffix](file, request), request)
    rest = lines_of(file, request)
    head = list(islice(rest, _TITLE_LINES))
    lines = chain(head, rest)
    if suffix == ".gct":
        return read_gct(lines, request)
    if suffix == ".adat" or any(text.startswith("^HEADER") for _, text in head):
        return read_adat(lines, request)
    if any(text.lstrip('"').lower().startswith(("!series_", "!sample_")) for _, text in head):
        return read_geo(lines, request)
    return read_delimited(lines, request)


def _numbers_in_text(data: Table, request: Request) -> Table:
    """A table that was transposed with its labels in it has row names, and nothing but text."""
    texts = sum(kind.name != "category" for kind in data.dtypes.values())
    if not data.has_index or request.is_sheet or texts < len(data.names):
        return data
    rows = zip(*map(data.column, range(len(data.names))), strict=True)
    table = read_cells([data.names, *rows], replace(request, skip=0))
    notes = [*data.notes, "It holds nothing but text, which is read as numbers where it can be."]
    return replace(table, notes=notes, has_index=True, annotations=data.annotations)


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[BinaryIO, str]]:
    """A file and the ending of its name, both after any compression is undone."""
    file: BinaryIO
    with path.open("rb") as file:
        file = file if file.seekable() else io.BytesIO(file.read())
        name, stored = path.name.lower(), file.seek(0, io.SEEK_END)
        try:
            if name.endswith(".zip"):
                archive = zipfile.ZipFile(file)
                names = [k for k in archive.namelist() if k[-1] != "/" and "__MACOSX" not in k]
                if len(names) != 1:
                    raise DataError(f"The archive must hold one file, not [{listing(names)}].")
                file, name = _copied(archive.open(names[0]), stored), names[0].lower()
            # R compresses its files without saying so in their names, and users may do so again.
            for _ in range(2):
                file.seek(0)
                opener = _OPENERS.get(file.read(3))
                file.seek(0)
                file = _copied(opener(file), stored) if opener else file
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            advice = "It may be cut short: copy it again."
            raise DataError(f"It cannot be unpacked ({error}). {advice}") from error
        file.seek(0)
        yield file, Path(re.sub(r"\.(gz|bz2|xz)$", "", name)).suffix


def _copied(stream: Any, stored: int) -> BinaryIO:
    content = io.BytesIO()
    with stream:
        while content.write(stream.read(_CHUNK)):
            require_modest_expansion(content.tell(), stored, "If it is sound, unpack it first.")
    return content
