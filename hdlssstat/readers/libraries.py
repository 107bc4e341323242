"""The formats that optional libraries read: workbooks, Parquet, h5ad, SAS, SPSS and Stata."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError, HdlssError, MissingExtraError
from hdlssstat.inputs.naming import label_text
from hdlssstat.numerics.memory import require_modest_expansion
from hdlssstat.readers.annotations import Annotation, coded, texts_of
from hdlssstat.readers.request import HEADER, Request, choose_table, matches, other_tables
from hdlssstat.readers.table import ROWS, Layout, Table, matrix_table, typed_table
from hdlssstat.readers.text import read_cells
from hdlssstat.readers.xport import as_dates, is_date_format

_TITLE_ROWS = 20
_PACKAGES = {"sas7bdat": "a SAS data set", "sav": "an SPSS file", "dta": "a Stata file"}


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """A block in which any failure means that the file is not of its `kind`."""
    try:
        yield
    except (HdlssError, MemoryError, UnicodeError):
        raise
    except Exception as error:
        raise DataError(
            f"It cannot be read as {kind} ({error or type(error).__name__}). It may be damaged, "
            "or have the wrong ending to its name. Save the data again, with nothing else."
        ) from error


@contextmanager
def _library(module: str, kind: str) -> Iterator[Any]:
    try:
        imported = import_module(module)
    except ImportError:
        name = module.partition(".")[0].replace("_", "-")
        raise MissingExtraError(f"Reading {kind} needs {name}: pip install {name}") from None
    with refusing_damage(kind), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*names are not unique")  # the description says so
        yield imported


def read_workbook(file: BinaryIO, request: Request, has_merges: bool = True) -> Table:
    """The sheet of data; as a sample sheet, the one with a column for the label."""
    with _library("python_calamine", "a workbook") as calamine:
        if zipfile.is_zipfile(file):
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            require_modest_expansion(size, file.seek(0, 2), "Save the data as CSV.")
        file.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {}
        for entry in book.sheets_metadata:
            if entry.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(entry.name, load_merged_cells=has_merges)
                merges = sheet.merged_cell_ranges if has_merges else ()
                rows = sheet.to_python(skip_empty_area=False)
                sheets[entry.name] = _unmerged(rows, merges, request)
    names = [name for name, rows in sheets.items() if rows]
    if request.table is None:
        names = [name for name in names if _is_likely(sheets[name], request)] or names
    name = names[choose_table(names, request, "sheet")]
    table = read_cells(sheets[name], request)
    note = f"It is a workbook, and the data are its sheet {name!r}."
    return replace(table, notes=[note, *table.notes], is_chosen=True)


def _unmerged(rows: list[list[Any]], merges: Any, request: Request) -> list[list[Any]]:
    """The rows, with a merged cell's value in all its cells. A title across columns stays one."""
    for (top, left), (bottom, right) in merges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        filled = [str(cell) for cell in rows[top] if cell != ""]
        names_row = any(matches(name, filled[:1]) for name in request.annotations)
        if left == right or (len(filled) > 1 and (names_row or request.label == HEADER)):
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _is_likely(rows: list[list[Any]], request: Request) -> bool:
    if not request.is_sheet:
        return sum(any(type(cell) in (float, int) for cell in row) for row in rows) > 1
    cells = [str(cell) for row in rows[:_TITLE_ROWS] for cell in row]
    return any(matches(name, cells) for name in request.annotations)


def read_parquet(source: BinaryIO | Path, request: Request) -> Table:
    """A file, or a folder of them. An index that pandas stored holds the row names."""
    with _library("pyarrow.parquet", "Parquet") as parquet:
        if isinstance(source, Path):
            data = parquet.ParquetDataset(source)
            parts = [part.metadata for part in data.fragments]
            stored = sum(Path(name).stat().st_size for name in data.files)
        else:
            data = parquet.ParquetFile(source)
            parts, stored = [data.metadata], source.seek(0, 2)
        size = sum(8 * part.num_rows * part.num_columns for part in parts)
        require_modest_expansion(size, stored, "Save the data as CSV.")
        frame = data.read().to_pandas()
    if frame.index.nlevels > 1:
        frame = frame.reset_index(list(range(1, frame.index.nlevels)), allow_duplicates=True)
    counts_rows = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    return _of_frame(frame, None if counts_rows else frame.index, "It is a Parquet table.")


def read_package(kind: str, file: BinaryIO, request: Request) -> Table:
    """A SAS, SPSS or Stata file. Codes that all have labels are categories."""
    encoding = None if request.encoding.lower() in ("utf-8", "utf8") else request.encoding
    with _library("pyreadstat", _PACKAGES[kind]) as pyreadstat:
        frame, details = getattr(pyreadstat, f"read_{kind}")(file, encoding=encoding)
    for name, labels in details.variable_value_labels.items():
        frame[name] = coded(frame[name], labels)
    for name, form in details.original_variable_types.items():
        if frame[name].dtype.kind in "fi" and is_date_format(form or ""):
            frame[name] = as_dates(frame[name].to_numpy(float))
    return _of_frame(frame, None, f"It is {_PACKAGES[kind]}.")


def _of_frame(frame: pd.DataFrame, rows: pd.Index | None, note: str) -> Table:
    columns = [column.values for _, column in frame.items()]
    return typed_table(list(map(label_text, frame.columns)), columns, rows, note)


def read_h5ad(path: Path, request: Request) -> Table:
    """`X`, or the layer or `raw` that `table` names, with the columns of `obs` as annotations."""
    with _library("anndata", "an h5ad file") as anndata:
        sizes: list[int] = []
        with import_module("h5py").File(path) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        require_modest_expansion(sum(sizes), path.stat().st_size, "Save it without compression.")
        data = anndata.read_h5ad(path)
    matrices = {"X": data.X, **data.layers, **({} if data.raw is None else {"raw": data.raw.X})}
    names = [name for name, matrix in matrices.items() if name and matrix is not None]
    is_plain = "X" in names and not request.table
    name = "X" if is_plain else names[choose_table(names, request, "layer")]
    values, obs = matrices[name], data.obs
    genes = (data.raw if data.raw is not None and name == "raw" else data).var_names
    about = [Annotation.of(str(k), v.values, f"the column {k!r} of obs") for k, v in obs.items()]
    ids = Annotation.of(obs.index.name or "sample", obs.index, "the index of obs")
    kind = "sparse matrix" if sparse.issparse(values) else "matrix"
    notes = [f"It is an h5ad file, and the data are its {kind} {name!r}."]
    layout = Layout(ROWS, notes=notes + other_tables(names, name))
    return matrix_table(values, ids, texts_of(genes), layout=layout, annotations=about)
