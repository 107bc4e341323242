"""Workbooks, Parquet, h5ad, SAS, SPSS and Stata, which need an extra."""

import io
import sys
from math import nan
from unittest import mock

import anndata
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from few_rows import assert_same
from reading import IN_R, Known, assert_reads, assert_refused, read, stored
from scipy import sparse

from hdlssstat.errors import DataError, MissingExtraError

TABLE = pd.DataFrame(IN_R.values, [f"s{k}" for k in range(1, 9)], ["TP53", "BRCA1", "MYC", "EGFR"])
FRAME = TABLE.assign(tumour=["b", "a"] * 4).rename_axis("sample")


def workbook(**sheets):
    """openpyxl rounds numbers to 16 digits, so they are handed to it already spelt out."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for i, row in enumerate(rows, 1):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j, repr(value) if isinstance(value, float) else value)
                cell.data_type = "n" if isinstance(value, float) else cell.data_type
    book.save(file)
    return file.getvalue()


def rows_of(frame):
    return [[frame.index.name, *frame.columns], *frame.reset_index().to_numpy().tolist()]


def test_a_workbook_gives_its_sheet_of_data_and_may_be_its_own_sample_sheet():
    xlsx, rows = {"name": "data.xlsx"}, rows_of(FRAME)
    book = workbook(empty=[], notes=[["Read me"], ["Version", 2]], data=[[], ["A study"], *rows])
    says = ["the data are its sheet 'data'.", "The header is line 3;"]
    assert_reads(IN_R, book, says=says, **xlsx)  # among other sheets
    assert_reads(IN_R, book, skip=2, **xlsx)  # with lines to skip
    assert_reads(IN_R, workbook(data=list(zip(*rows, strict=True))), **xlsx)  # samples in columns
    genes, clinic = rows_of(TABLE.T.rename_axis("gene")), rows_of(FRAME[["tumour"]][::-1])
    book = workbook(genes=genes, clinic=clinic)
    assert_reads(IN_R, book, sheet=book, sheet_name="data.xlsx", **xlsx)  # its own sample sheet
    book = workbook(train=rows, test=rows[:3], notes=[["a"], ["b"]])
    assert_refused("'train', 'test'. Name one", book, **xlsx)
    assert_reads(IN_R.only(slice(2)), book, table="Test", **xlsx)  # the one that is named
    book = workbook(data=[["tumour", "u", "v"], [1.0, "2,5", 0.125], [2.0, "#DIV/0!", "NA"]])
    known = Known("u v", [1, 2], [[2.5, 0.125], [nan, nan]], [1, 2])
    assert_reads(known, book, **xlsx)  # text, errors and whole labels
    book = workbook(data=[["tumour", "u"], ['5" a', "1,234"], ["b", 0.5]], empty=[])
    known = Known("u", [1, 2], [[1234], [0.5]], ['5" a', "b"])
    assert_reads(known, book, decimal=".", **xlsx)  # a stated mark
    assert_refused("no sheet with data", workbook(empty=[]), **xlsx)
    assert_refused("damaged", book[:-40], **xlsx)
    assert_refused("correct its ending", book)


def test_a_parquet_file_or_folder_keeps_its_types_and_its_index_holds_the_ids(tmp_path):
    name = {"name": "data.parquet"}
    assert_reads(IN_R, FRAME.reset_index().to_parquet(), **name)  # ids in a column
    nested = FRAME.set_index("tumour", append=True)
    assert_reads(IN_R, nested.to_parquet(), **name)  # labels in the index
    numbered = FRAME.reset_index(drop=True)
    assert_reads(IN_R.but(ids=range(1, 9)), numbered.to_parquet(), **name)  # no ids
    known = IN_R.but(ids="0 1 2 3 4 5 6 7")
    assert_reads(known, numbered.rename_axis("n").to_parquet(), **name)  # a named count
    text = FRAME.T.rename_axis("gene").astype(str).to_parquet()
    assert_reads(IN_R, text, says="nothing but text", **name)  # transposed into text
    tall = pd.DataFrame({"note": list("xyz"), "u": [1.5, 2, 3]}).to_parquet()
    assert_reads(Known("u", "x y z", [[1.5], [2], [3]]), tall, None, **name)  # taller than wide
    typed = pd.DataFrame({"tumour": list("121"), "smoker": pd.array([True, None, False])})
    typed = typed.assign(count=pd.array([4, 4, None]), site=["701", "701", "702"])
    known = Known("smoker count", [1, 2, 3], [[1, 4], [nan, 4], [0, nan]], "1 2 1")
    says = ["as 1 for true", "as text: 'site'"]
    assert_reads(known, typed.to_parquet(), says=says, **name)  # declared types
    FRAME.reset_index().to_parquet(tmp_path / "study", partition_cols=["tumour"])
    (tmp_path / "study" / "_SUCCESS").touch()
    assert_reads(IN_R.only([1, 3, 5, 7, 0, 2, 4, 6]), tmp_path / "study")
    (tmp_path / "parts.parquet").mkdir()
    for number, part in enumerate((FRAME[:5], FRAME[5:])):
        part.to_parquet(tmp_path / "parts.parquet" / f"part-{number}.parquet")
    assert_reads(IN_R, tmp_path / "parts.parquet")
    assert_refused("no rows of data", FRAME[:0].to_parquet(), **name)
    assert_refused("damaged", text[:-40], **name)


def test_an_h5ad_file_gives_x_a_layer_or_the_raw_counts(tmp_path):
    obs = FRAME[["tumour"]].astype(object)
    obs.index, var = obs.index.astype(object), pd.DataFrame(index=TABLE.columns.astype(object))
    path = tmp_path / "data.h5ad"
    anndata.AnnData(IN_R.values, obs, var).write_h5ad(path)
    assert_reads(IN_R, path, says="its matrix 'X'. Samples are in rows.")  # dense
    assert_same([read(path).exog.index.name], "sample")  # the name of its ids
    anndata.AnnData(IN_R.values, obs.rename_axis("cell"), var).write_h5ad(path)
    assert_same([read(path).exog.index.name], "cell")  # where the file gives one
    cells = anndata.AnnData(sparse.csr_matrix(TABLE), obs, var, layers={"twice": 2 * IN_R.values})
    cells.raw = cells.copy()
    cells[:, :2].copy().write_h5ad(path)
    two = IN_R.only(columns=[0, 1])
    says = "sparse matrix 'X'. `table` can also be 'twice', 'raw'."
    assert_reads(two, path, says=says)  # sparse
    assert_reads(two.but(values=2 * two.values), path, table="twice", says="also be")  # a layer
    assert_reads(IN_R, path, table="raw", says="also be")  # raw, with its own genes
    anndata.AnnData(None, obs, var, layers={"only": IN_R.values}).write_h5ad(path)
    assert_reads(IN_R, path)  # a layer and no X
    assert_refused("damaged", path.read_bytes()[:-400], name="data.h5ad")


def test_codes_are_categories_only_if_all_have_labels():
    known = Known("dose", [1, 2, 3], [[0.5], [nan], [1]], "high mild mild")
    assert_reads(known, stored("partly.sav"))  # labels and declared gaps
    assert_same(read(stored("partly.sav")).endog.cat.categories, "mild high")  # the order of labels


@pytest.mark.parametrize("name", ["eset.rds", "coded.sav", "coded.dta"])
def test_a_file_cut_short_is_refused(name):
    content = stored(name).read_bytes()
    with pytest.raises(DataError, match=f"^{name}: .*(cut short|damaged)"):
        read(content[: len(content) * 5 // 6], name=name)


def test_without_its_library_a_format_is_refused_with_the_command_that_installs_it():
    for name, module, library in (
        ("data.xlsx", "python_calamine", "python-calamine"),
        ("data.parquet", "pyarrow.parquet", "pyarrow"),
        ("data.sav", "pyreadstat", "pyreadstat"),
        ("data.h5ad", "anndata", "anndata"),
    ):
        with mock.patch.dict(sys.modules, {module: None}):
            assert_refused(f"pip install {library}", "", name=name, error=MissingExtraError)


def test_merged_cells_stand_for_each_of_their_rows_or_columns(tmp_path):
    path, paired = tmp_path / "merged.xlsx", FRAME.sort_values("tumour").reset_index()
    paired.set_index(["tumour", "sample"]).to_excel(path)
    assert read(path, "tumour").endog.to_dict() == FRAME["tumour"].to_dict()
    paired.set_index(["tumour", "sample"]).T.rename_axis("gene").to_excel(path)
    found = read(path, "tumour")
    assert list(found.endog) == list("aaaabbbb") and list(found.exog) == list(TABLE)


@pytest.mark.parametrize("ending", ["xls", "xlsx", "parquet", "sav", "rds", "xpt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_under_another_ending_is_said_to_be_text(ending, encoding):
    text = FRAME.to_csv(sep="\t").encode(encoding)
    assert_refused(f"It is text, though its name ends in .{ending}", text, name=f"data.{ending}")


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        *[("xport", form) for form in ("WEEKDATE29.", "MONYY7.", "WORDDATX.", "JULIAN7.", "TOD8.")],
        *[("sav", form) for form in ("MOYR8", "QYR8")],
        *[("dta", form) for form in ("%tm", "%tq")],
    ],
)
def test_a_date_in_any_format_is_no_feature(tmp_path, kind, form):
    path, frame = tmp_path / f"data.{kind}", FRAME.assign(visit=21915.5, dose=0.5)
    plain = {"xport": "BEST12.", "sav": "F8.2", "dta": "%9.0g"}[kind]
    write = getattr(pyreadstat, f"write_{kind}")
    write(frame, path, variable_format={"visit": form, "dose": plain})
    data = read(path, "tumour")
    assert list(data.exog) == [*TABLE, "dose"] and data.left_out == {"visit": "text"}
