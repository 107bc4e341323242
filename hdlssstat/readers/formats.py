"""Choosing the reader for a file."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.cells import Grid
from hdlssstat.readers.excel import read_workbook
from hdlssstat.readers.genomics import read_gct, read_geo
from hdlssstat.readers.parquet import read_parquet
from hdlssstat.readers.request import Request
from hdlssstat.readers.rfiles import read_r
from hdlssstat.readers.sheet import Sheet, read_cls, sheet_of
from hdlssstat.readers.text import read_delimited
from hdlssstat.readers.xport import read_xport

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".rds", ".rda", ".rdata"), read_r),
    **dict.fromkeys((".xpt", ".xport", ".v8xpt"), read_xport),
    ".gct": read_gct,
}
_REMEDIES = {
    ".cls": "A CLS file holds labels only. Read the data, and give this file as `sample_sheet`.",
    ".sas7bdat": "SAS data sets are read as transport files: export it with %LOC2XPT, or as CSV.",
    ".h5ad": "An h5ad file is read only as the data, and not from an archive. Unpack it.",
    ".hdlss": "It is a saved model, not a table of data.",
}
_DECOMPRESSORS = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}


def load_grid(path: Path, request: Request) -> Grid:
    """The table of data in a file."""
    return _grid(*_unpacked(path), request)


def load_sheet(path: Path, request: Request) -> Sheet:
    """A sample sheet in any format of table, or a CLS file."""
    content, suffix = _unpacked(path)
    # The options that describe the layout of the data do not describe the sheet.
    own = Request(
        request.label,
        request.groups,
        request.batch,
        request.covariates,
        request.ids,
        encoding=request.encoding,
    )
    own = replace(own, decimal=".", is_sheet=True)
    if suffix == ".cls":
        return read_cls(content, path.name, own)
    return sheet_of(_grid(content, suffix, own), path.name, own)


def _grid(content: bytes, suffix: str, request: Request) -> Grid:
    if suffix in _REMEDIES:
        raise DataError(_REMEDIES[suffix])
    if suffix in _READERS:
        return _READERS[suffix](content, request)
    if b"!series_matrix_table_begin" in content:
        return read_geo(content, request)
    return read_delimited(content, request)


def _unpacked(path: Path) -> tuple[bytes, str]:
    """A file's bytes and the ending of its name, both after any compression is undone."""
    content, suffix = path.read_bytes(), path.suffix.lower()
    try:
        if suffix in _DECOMPRESSORS:
            return _DECOMPRESSORS[suffix](content), Path(path.stem).suffix.lower()
        if suffix == ".zip":
            return _only_member(content)
    except DataError:
        raise
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(
            f"It cannot be unpacked ({error}). It may be cut short, or unpacked already: if so, "
            f"take {suffix} off its name."
        ) from error
    return content, suffix


def _only_member(content: bytes) -> tuple[bytes, str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if name[-1] != "/" and "__MACOSX" not in name]
        if len(names) != 1:
            raise DataError(f"The archive must hold one file, not [{listing(names)}]. Unpack it.")
        return archive.read(names[0]), Path(names[0]).suffix.lower()
