"""Workbooks, Parquet, h5ad, SAS, SPSS and Stata, which need an extra."""

import sys
from math import nan
from unittest import mock

import anndata
import pandas as pd
import pyreadstat
import pytest
from few_rows import assert_same
from reading import (
    IN_R,
    ROWS,
    STUDY,
    Known,
    assert_reads,
    assert_refused,
    read,
    stored,
    workbook,
    zipped,
)
from scipy import sparse

from hdlssstat.errors import MissingExtraError

TABLE = pd.DataFrame(IN_R.values, [f"s{k}" for k in range(1, 9)], ["TP53", "BRCA1", "MYC", "EGFR"])
FRAME = TABLE.assign(tumour=["b", "a"] * 4).rename_axis("sample")


def rows_of(frame):
    return [[frame.index.name, *frame.columns], *frame.reset_index().to_numpy().tolist()]


def test_a_workbook_gives_its_sheet_of_data_and_may_be_its_own_sample_sheet():
    frame = FRAME.round(9)  # openpyxl would round to 16 digits
    xlsx, rows, study = {"name": "data.xlsx"}, rows_of(frame), IN_R.but(values=frame[[*TABLE]])
    book = workbook(empty=[], notes=[["Read me"], ["Version", 2]], data=[[], ["A study"], *rows])
    says = ["the data are its sheet 'data'.", "The header is line 3;"]
    assert_reads(study, book, says=says, **xlsx)  # among other sheets
    assert_reads(study, book, skip=2, **xlsx)  # with lines to skip
    assert_reads(study, workbook(data=list(zip(*rows, strict=True))), **xlsx)  # samples in columns
    genes, clinic = rows_of(frame[[*TABLE]].T.rename_axis("gene")), rows_of(FRAME[["tumour"]][::-1])
    book = workbook(genes=genes, clinic=clinic)
    assert_reads(study, book, sheet=book, sheet_name="data.xlsx", **xlsx)  # its own sample sheet
    book = workbook(train=rows, test=rows[:3], notes=[["a"], ["b"]])
    assert_refused("'train', 'test'. Name one", book, **xlsx)
    assert_reads(study.only(slice(2)), book, table="Test", **xlsx)  # the one that is named
    book = workbook(data=[["tumour", "u", "v"], [1.0, "2,5", 0.125], [2.0, "#DIV/0!", "NA"]])
    known = Known("u v", [1, 2], [[2.5, 0.125], [nan, nan]], [1, 2])
    assert_reads(known, book, **xlsx)  # text, errors and whole labels
    book = workbook(data=[["tumour", "u"], ['5" a', "1,234"], ["b", 0.5]], empty=[])
    known = Known("u", [1, 2], [[1234], [0.5]], ['5" a', "b"])
    assert_reads(known, book, decimal=".", **xlsx)  # a stated mark
    assert_refused("no sheet with data", workbook(empty=[]), **xlsx)
    assert_refused("damaged", book[:-40], **xlsx)
    assert_refused("correct its ending", book)


def test_an_opendocument_workbook_is_read():
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    rows = ("".join(map(cell.format, line.split(","))) for line in ROWS.split())
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    parts = {"content.xml": f'<table:table table:name="data">{body}</table:table>'}
    parts |= {"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}
    assert_reads(STUDY, zipped(parts | {"META-INF/manifest.xml": ""}), name="data.ods")


def test_a_parquet_file_or_folder_keeps_its_types_and_its_index_holds_the_ids(tmp_path):
    name = {"name": "data.parquet"}
    nested = FRAME.set_index("tumour", append=True)
    assert_reads(IN_R, nested.to_parquet(), **name)  # labels in the index
    assert_refused("'tumour' is there 2 times", nested.assign(tumour="c").to_parquet(), **name)
    numbered = FRAME.reset_index(drop=True)
    assert_reads(IN_R.but(ids=range(1, 9)), numbered.to_parquet(), **name)  # no ids
    assert_reads(IN_R.but(ids="0 1 2 3 4 5 6 7"), numbered.rename_axis("n").to_parquet(), **name)
    text = FRAME.T.rename_axis("gene").astype(str).to_parquet()
    assert_reads(IN_R, text, says="nothing but text", **name)  # transposed into text
    tall = pd.DataFrame({"note": list("xyz"), "u": [1.5, 2, 3]}).to_parquet()
    assert_reads(Known("u", "x y z", [[1.5], [2], [3]]), tall, None, **name)  # taller than wide
    typed = pd.DataFrame({"tumour": list("121"), "smoker": pd.array([True, None, False])})
    typed = typed.assign(count=pd.array([4, 4, None]), site=["701", "701", "702"])
    known = Known("smoker count", [1, 2, 3], [[1, 4], [nan, 4], [0, nan]], "1 2 1")
    says = ["as 1 for true", "as text: 'site'"]
    assert_reads(known, typed.to_parquet(), says=says, **name)  # declared types
    assert_refused(
        "'1,234'", typed.assign(u=["1,234", "?", "5"]).to_parquet(), na_values="?", **name
    )
    mothur = TABLE.reset_index(names="Group").assign(label="x", numOtus=4).to_parquet()
    assert_reads(IN_R.but(labels=None), mothur, None, says="'label', 'numOtus'", **name)
    serial = TABLE.assign(n=range(8)).T.rename_axis("gene").to_parquet()
    assert "n" in read(serial, None, **name).exog  # it has ids of its own, so no number is one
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
    assert_reads(two, path, says="sparse matrix 'X'. `table` can also be 'twice', 'raw'.")
    assert_reads(two.but(values=2 * two.values), path, table="twice", says="also be")  # a layer
    assert_reads(IN_R, path, table="raw", says="also be")  # raw, with its own genes
    anndata.AnnData(None, obs, var, layers={"only": IN_R.values}).write_h5ad(path)
    assert_reads(IN_R, path)  # a layer and no X
    assert_refused("damaged", path.read_bytes()[:-400], name="data.h5ad")


def test_codes_are_categories_only_if_all_have_labels():
    known = Known("dose", [1, 2, 3], [[0.5], [nan], [1]], "high mild mild")
    assert_reads(known, stored("partly.sav"))  # labels and declared gaps
    assert_same(read(stored("partly.sav")).endog.cat.categories, "mild high")  # the order of labels


def test_an_old_stata_file_is_in_a_western_encoding_unless_another_is_named(tmp_path):
    FRAME.replace("b", "é").to_stata(path := tmp_path / "old.dta", version=114)
    assert [read(path, encoding=name).endog.iloc[0] for name in ("UTF-8", "cp1251")] == ["é", "й"]


@pytest.mark.parametrize("name", ["eset.rds", "coded.sav", "coded.dta"])
def test_a_file_cut_short_is_refused(name):
    content = stored(name).read_bytes()
    assert_refused(f"{name}: It cannot be", content[: len(content) * 5 // 6], name=name)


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
    rows = [["A study"], [None, "a", None, "b"], ["g", 1.5, 2, 3, 4]]
    book = workbook(["A1:E1", "B2:C2", "D2:E2", "F1:F2", "A4:B4"], data=rows)  # the last are empty
    known = Known("g", [1, 2, 3, 4], [[1.5], [2], [3], [4]], "a a b b")
    assert_reads(known, book, "header", "data.xlsx", says="The header is line 2;")


@pytest.mark.parametrize("ending", ["xls", "xlsx", "parquet", "sav", "rds", "xpt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_under_another_ending_is_said_to_be_text(ending, encoding):
    text = FRAME.to_csv(sep="\t").encode(encoding)
    assert_refused(f"It is text, though its name ends in .{ending}", text, name=f"data.{ending}")


# For each program, a format of plain numbers, and then those of dates and times.
FORMATS = {
    "xport": "BEST12. WEEKDATE29. MONYY7. WORDDATX. JULIAN7. TOD8.",
    "sav": "F8.2 MOYR8 QYR8",
    "dta": "%9.0g %tm %tq",
}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_date_in_any_format_is_no_feature(tmp_path, kind):
    formats = dict(zip("abcdef", FORMATS[kind].split(), strict=False))
    path, frame = tmp_path / f"data.{kind}", TABLE.assign(**dict.fromkeys(formats, 21915.5))
    getattr(pyreadstat, f"write_{kind}")(frame, path, variable_format=formats)
    assert list(read(path, None).exog) == [*TABLE, "a"]
    assert read(path, "c").endog.notna().all()
