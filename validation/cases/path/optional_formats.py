"""The formats that need an extra. Without it, their cases are left out and the report says so."""

import io
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from math import nan
from typing import Any
from unittest import mock

import pandas as pd
from scipy import sparse

from ...case import Catalogue, Checks, Procedure, Trial
from ...problems import Problem
from .reading import (
    FILES,
    IN_R,
    STORED,
    WRITTEN,
    Known,
    file_case,
    folder,
    gives,
    read,
    refused,
    same,
)
from .text_edges import expanding, zipped

case = Catalogue()
_X = pd.DataFrame(IN_R.values, [f"s{k}" for k in range(1, 9)], ["TP53", "BRCA1", "MYC", "EGFR"])
_FRAME = _X.assign(tumour=["b", "a"] * 4).rename_axis("sample")
_XML = "http://schemas.openxmlformats.org"


def _needing(
    module: str, formats: str, requirement: str, problem: Problem = WRITTEN
) -> Callable[[Procedure], Procedure]:
    absent = "" if find_spec(module) else f"{formats} files, as {module} is not installed"
    return file_case(case, requirement, problem, absent)


def _workbook(**sheets: Sequence[Sequence[Any]]) -> bytes:
    """The least that makes an .xlsx file. A number is written with all its digits."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return '<c t="e"><v>#DIV/0!</v></c>' if value != value else f"<c><v>{value!r}</v></c>"

    def relationships(kind: str, targets: dict[str, str]) -> str:
        kind = f"{_XML}/officeDocument/2006/relationships/{kind}"
        links = (f'<Relationship Id="{k}" Type="{kind}" Target="{v}"/>' for k, v in targets.items())
        start = f'<Relationships xmlns="{_XML}/package/2006/relationships">'
        return f"{start}{''.join(links)}</Relationships>"

    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    parts: dict[str, str | bytes] = {
        "_rels/.rels": relationships("officeDocument", {"book": "xl/workbook.xml"}),
        "xl/workbook.xml": f'<workbook xmlns:r="{_XML}/officeDocument/2006/relationships">'
        f"<sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(
            "worksheet", {name: f"worksheets/{name}.xml" for name in sheets}
        ),
    }
    for name, rows in sheets.items():
        cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
    return zipped(parts)


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    return [[frame.index.name, *frame.columns], *frame.reset_index().to_numpy().tolist()]


@_needing("python_calamine", "Excel", "FIL-12")
def workbooks(_: Trial) -> Checks:
    """A workbook gives its sheet of data, with every digit, and may be its own sample sheet."""
    xlsx, rows = {"name": "data.xlsx"}, _rows(_FRAME)
    book = _workbook(empty=[], notes=[["Read me"], ["Version", 2]], data=[[], ["A study"], *rows])
    says = ["the data are its sheet 'data'.", "The header is line 3;"]
    yield gives("among other sheets", IN_R, book, says=says, **xlsx)
    yield gives("with lines to skip", IN_R, book, skip=2, **xlsx)
    yield gives("samples in columns", IN_R, _workbook(data=list(zip(*rows, strict=True))), **xlsx)
    book = _workbook(genes=_rows(_X.T.rename_axis("gene")), clinic=_rows(_FRAME[["tumour"]][::-1]))
    yield gives("its own sample sheet", IN_R, book, sheet=book, sheet_name="data.xlsx", **xlsx)
    book = _workbook(train=rows, test=rows[:3], notes=[["a"], ["b"]])
    yield refused("two sheets of data", "'train', 'test'. Name one", book, **xlsx)
    yield gives("the one that is named", IN_R.only(slice(2)), book, table="Test", **xlsx)
    book = _workbook(data=[["tumour", "u", "v"], [1.0, "2,5", 0.125], [2.0, nan, "NA"]])
    known = Known("u v", [1, 2], [[2.5, 0.125], [nan, nan]], [1, 2])
    yield gives("text, errors and whole labels", known, book, **xlsx)
    book = _workbook(data=[["tumour", "u"], ['5" a', "1,234"], ["b", 0.5]], empty=[])
    known = Known("u", [1, 2], [[1234], [0.5]], ['5" a', "b"])
    yield gives("a stated mark", known, book, decimal=".", **xlsx)
    yield refused("no sheet of data", "no sheet with data", _workbook(empty=[]), **xlsx)
    yield refused("cut short", "damaged", book[:-40], **xlsx)
    yield refused("expanding too far", "expands to more than", expanding(), **xlsx)


@_needing("pyarrow", "Parquet", "FIL-13")
def parquet(_: Trial) -> Checks:
    """A Parquet file or folder keeps its types, and its index holds the ids."""
    name = {"name": "data.parquet"}
    yield gives("ids in the index", IN_R, _FRAME.to_parquet(), **name)
    yield gives("ids in a column", IN_R, _FRAME.reset_index().to_parquet(), **name)
    nested = _FRAME.set_index("tumour", append=True)
    yield gives("labels in the index", IN_R, nested.to_parquet(), **name)
    numbered = _FRAME.reset_index(drop=True)
    yield gives("no ids", IN_R.but(ids=range(1, 9)), numbered.to_parquet(), **name)
    known = IN_R.but(ids="0 1 2 3 4 5 6 7")
    yield gives("a named count", known, numbered.rename_axis("n").to_parquet(), **name)
    text = _FRAME.T.rename_axis("gene").astype(str).to_parquet()
    yield gives("transposed into text", IN_R, text, says="nothing but text", **name)
    tall = pd.DataFrame({"note": list("xyz"), "u": [1.5, 2, 3]}).to_parquet()
    yield gives("taller than wide", Known("u", "x y z", [[1.5], [2], [3]]), tall, None, **name)
    typed = pd.DataFrame(
        {
            "tumour": ["1", "2", "1"],
            "smoker": pd.array([True, None, False]),
            "count": pd.array([4, 4, None]),
            "site": ["701", "701", "702"],
        }
    )
    known = Known("smoker count", [1, 2, 3], [[1, 4], [nan, 4], [0, nan]], "1 2 1")
    says = ["as 1 for true", "as text: 'site'"]
    yield gives("declared types", known, typed.to_parquet(), says=says, **name)
    with folder() as place:
        _FRAME.reset_index().to_parquet(place / "study", partition_cols=["tumour"])
        known = IN_R.only([1, 3, 5, 7, 0, 2, 4, 6])
        yield gives("a folder, parted by the label", known, place / "study")
    yield refused("no rows", "no rows of data", _FRAME[:0].to_parquet(), **name)
    yield refused("cut short", "damaged", text[:-40], **name)
    zeros = io.BytesIO()
    arrow = import_module("pyarrow")
    table = arrow.table(dict.fromkeys("abcdefghijklmn", arrow.nulls(10**6)))
    import_module("pyarrow.parquet").write_table(table, zeros)
    yield refused("expanding too far", "expands to more than", zeros.getvalue(), **name)


@_needing("anndata", "h5ad", "FIL-14")
def h5ad(_: Trial) -> Checks:
    """An h5ad file gives X, a layer or the raw counts, dense or sparse, with the columns of obs."""
    anndata, obs = import_module("anndata"), _FRAME[["tumour"]].astype(object)
    obs.index, var = obs.index.astype(object), pd.DataFrame(index=_X.columns.astype(object))
    with folder() as place:
        path = place / "data.h5ad"
        anndata.AnnData(IN_R.values, obs, var).write_h5ad(path)
        yield gives("dense", IN_R, path, says="its matrix 'X'. Samples are in rows.")
        yield same("the name of its ids", "sample", [read(path).exog.index.name])
        anndata.AnnData(IN_R.values, obs.rename_axis("cell"), var).write_h5ad(path)
        yield same("where the file gives one", "cell", [read(path).exog.index.name])
        cells = anndata.AnnData(sparse.csr_matrix(_X), obs, var, layers={"twice": 2 * IN_R.values})
        cells.raw = cells.copy()
        cells[:, :2].copy().write_h5ad(path)
        two, says = (
            IN_R.only(columns=[0, 1]),
            "sparse matrix 'X'. `table` can also be 'twice', 'raw'.",
        )
        yield gives("sparse", two, path, says=says)
        yield gives("a layer", two.but(values=2 * two.values), path, table="twice", says="also be")
        yield gives("raw, with its own genes", IN_R, path, table="raw", says="also be")
        anndata.AnnData(None, obs, var, layers={"only": IN_R.values}).write_h5ad(path)
        yield gives("a layer and no X", IN_R, path)
        yield refused("cut short", "damaged", path.read_bytes()[:-400], name="data.h5ad")
        with import_module("h5py").File(path, "w") as file:
            file.create_dataset("X", (10**4, 10**4), chunks=True, dtype="f8")
        yield refused("expanding too far", "expands to more than", path)


@_needing("pyreadstat", "SAS data set, SPSS and Stata", "FIL-15", STORED)
def other_packages(_: Trial) -> Checks:
    """SAS, SPSS and Stata files: codes that all have labels are categories, and no others are."""
    for name, kind in (("plain.sas7bdat.gz", "SAS"), ("coded.sav", "SPSS"), ("coded.dta", "Stata")):
        yield gives(name, IN_R, FILES / name, says=kind)
    known = Known("dose", [1, 2, 3], [[0.5], [nan], [1]], "high mild mild")
    yield gives("labels and declared gaps", known, FILES / "partly.sav")
    yield same("the order of labels", "mild high", read(FILES / "partly.sav").endog.cat.categories)
    yield refused("cut short", "damaged", (FILES / "coded.dta").read_bytes()[:900], name="data.dta")


@file_case(case, "FIL-9")
def missing_extras(_: Trial) -> Checks:
    """Without its library, a format is refused with the command that installs it."""
    for name, module, library in (
        ("data.xlsx", "python_calamine", "python-calamine"),
        ("data.parquet", "pyarrow.parquet", "pyarrow"),
        ("data.sav", "pyreadstat", "pyreadstat"),
        ("data.h5ad", "anndata", "anndata"),
    ):
        with mock.patch.dict(sys.modules, {module: None}):
            check = refused(name, f"pip install {library}", "", name=name)
        yield check
