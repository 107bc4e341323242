"""Every format gives the same labels, the same numbers and so the same model."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hdlssstat as hs
from hdlssstat.errors import DataError
from hdlssstat.readers import read

FILES = Path(__file__).parents[1] / "validation" / "files"
# The table that validation/files/make.R writes.
X = pd.DataFrame(
    (np.outer(range(1, 9), range(1, 5)) - 6) / 7,
    [f"s{i}" for i in range(1, 9)],
    ["TP53", "BRCA1", "MYC", "EGFR"],
)
Y = pd.Series(["b", "a"] * 4, X.index, name="tumour")
FRAME = pd.concat([Y, X], axis=1).rename_axis("sample")
TURNED = FRAME.T.rename_axis("gene")


def tabbed(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def gene_rows(*between):
    return [[gene, *between, *values.tolist()] for gene, values in X.items()]


def gct(version="#1.2"):
    sizes, details = ([4, 8], []) if version == "#1.2" else ([4, 8, 1, 1], [["tumour", "na", *Y]])
    header = ["Name", "Description", *X.index]
    return tabbed([version], sizes, header, *details, *gene_rows('5" end'))


def geo():
    first = [f'"tumour: {y}"' if i % 2 else '"age: 40"' for i, y in enumerate(Y)]
    second = ['"age: 50"' if i % 2 else f'"tumour: {y}"' for i, y in enumerate(Y)]
    return tabbed(
        ["!Series_title", '"Two tumours"'],
        [],
        ["!Sample_geo_accession", *X.index],
        ["!Sample_characteristics_ch1", *first],
        ["!Sample_characteristics_ch1", *second],
        ["!series_matrix_table_begin"],
        ['"ID_REF"', *(f'"{name}"' for name in X.index)],
        *gene_rows(),
        ["!series_matrix_table_end"],
    )


def write_workbook(path, **sheets):
    """openpyxl rounds numbers to 16 digits, so they are handed to it already spelt out."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for i, row in enumerate(rows, 1):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j, repr(value) if isinstance(value, float) else value)
                cell.data_type = "n" if isinstance(value, float) else cell.data_type
    book.save(path)


def rows_of(frame):
    return [[frame.index.name, *frame.columns], *frame.reset_index().to_numpy().tolist()]


def write_h5ad(path, matrix, **layers):
    import anndata

    obs, var = Y.to_frame(), pd.DataFrame(index=X.columns)
    anndata.AnnData(matrix, obs, var, layers=layers).write_h5ad(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    text = FRAME.to_csv()
    for name, content in {
        "rows.csv": text,
        "rows.tsv": FRAME.to_csv(sep="\t"),
        "columns.csv": TURNED.to_csv(),
        "genes.tsv": X.T.to_csv(sep="\t"),
        "features.csv": X.to_csv(),
        "sheet.csv": Y[::-1].to_csv(),
        "old.gct": gct(),
        "new.gct": gct("#1.3"),
        "tumour.cls": "8 2 1\n# b a\n0 1 0 1 0 1 0 1\n",
    }.items():
        (folder / name).write_text(content)
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (folder / f"rows.csv.{suffix}").write_bytes(module.compress(text.encode()))
    (folder / "series_matrix.txt.gz").write_bytes(gzip.compress(geo().encode()))
    with zipfile.ZipFile(folder / "rows.zip", "w") as archive:
        archive.writestr("rows.csv", text)
    titled = [["A study"], [], *rows_of(FRAME)]
    write_workbook(folder / "rows.xlsx", notes=[["Read me"]], data=titled)
    write_workbook(folder / "columns.xlsx", data=rows_of(TURNED))
    write_workbook(folder / "both.xlsx", genes=rows_of(X.T), clinic=rows_of(FRAME[["tumour"]]))
    FRAME.to_parquet(folder / "index.parquet")
    FRAME.reset_index().to_parquet(folder / "column.parquet")
    (folder / "parts.parquet").mkdir()
    (folder / "parts.parquet" / "_SUCCESS").touch()
    for number, part in enumerate((FRAME[:5], FRAME[5:])):
        part.to_parquet(folder / "parts.parquet" / f"part-{number}.parquet")
    TURNED.astype(str).to_parquet(folder / "text.parquet")
    write_h5ad(folder / "dense.h5ad", X.to_numpy())
    write_h5ad(folder / "sparse.h5ad", sparse.csr_matrix(X), doubled=2 * X.to_numpy())
    return folder


@pytest.mark.parametrize(
    ("name", "label", "sheet"),
    [
        *[(f"rows.{end}", "tumour", None) for end in ("csv", "tsv", "xlsx", "zip")],
        *[(f"rows.csv.{end}", "tumour", None) for end in ("gz", "bz2", "xz")],
        *[(f"columns.{end}", "tumour", None) for end in ("csv", "xlsx")],
        *[(f"{form}.parquet", "tumour", None) for form in ("index", "column", "text")],
        ("genes.tsv", "tumour", "sheet.csv"),
        ("features.csv", "tumour", "sheet.csv"),
        ("both.xlsx", "tumour", "both.xlsx"),
        ("genes.tsv", None, "tumour.cls"),
        ("features.csv", None, "tumour.cls"),
        ("old.gct", None, "tumour.cls"),
        ("old.gct", "tumour", "sheet.csv"),
        ("new.gct", "tumour", None),
        ("series_matrix.txt.gz", "tumour", None),
        ("dense.h5ad", "tumour", None),
        ("sparse.h5ad", "tumour", None),
        (FILES / "frame.rds", "tumour", None),
        (FILES / "pamr.rds", "y", None),
        (FILES / "matrix.RData", "y", None),
        (FILES / "version5.xpt", "tumour", None),
        ("parts.parquet", "tumour", None),
        *[(FILES / f"coded.{end}", "tumour", None) for end in ("sav", "dta")],
        *[(FILES / f"{name}.rds", "tumour", None) for name in ("eset", "summarized", "elist")],
        *[(FILES / f"sparse-{side}.rds", "tumour", None) for side in ("rows", "columns")],
        (FILES / "cells.RData", "tumour", None),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_every_form_gives_the_same_model(folder, name, label, sheet):
    data = read(folder / name, label, sample_sheet=sheet and folder / sheet)
    assert list(data.endog) == list(Y)
    assert list(data.exog.index) == list(data.endog.index) == list(X.index)
    assert list(data.exog.columns) == list(X.columns)
    np.testing.assert_array_equal(data.exog.to_numpy(), X)
    fitted, expected = (
        hs.fit(*pair, method="nsc", threshold=0.01) for pair in ((data.endog, data.exog), (Y, X))
    )
    # Sparse arithmetic adds the same numbers in another order.
    tolerance = 1e-14 if isinstance(data.exog.dtypes.iloc[0], pd.SparseDtype) else 0
    np.testing.assert_allclose(fitted.predict_proba(X), expected.predict_proba(X), tolerance)

    new = read(folder / name, features=X.columns[::-1])
    assert new.endog is None
    np.testing.assert_array_equal(new.exog.to_numpy(), X.iloc[:, ::-1])


@given(
    st.lists(st.floats(allow_nan=False), min_size=6, max_size=6),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("|", "."), (" ", ".")]),
    st.booleans(),
)
def test_text_keeps_every_bit(tmp_path_factory, numbers, marks, turned):
    values = np.array([[0.25, 0.5, 0.75], numbers[:3], numbers[3:]])
    cells = np.array(
        [["sample", "y", "u", "v", "w"]]
        + [
            [f"s{i}", "a", *(repr(value).replace(".", marks[1]) for value in row)]
            for i, row in enumerate(values.tolist())
        ]
    )
    path = tmp_path_factory.getbasetemp() / "bits.txt"
    path.write_text("\n".join(map(marks[0].join, cells.T if turned else cells)))
    assert read(path, "y").exog.to_numpy().tobytes() == values.tobytes()


@pytest.mark.parametrize(
    "name",
    [
        *("rows.csv.gz", "rows.csv.bz2", "rows.csv.xz", "rows.zip", "rows.xlsx", "old.gct"),
        *("index.parquet", "dense.h5ad", FILES / "frame.rds", FILES / "version5.xpt"),
        *(FILES / "eset.rds", FILES / "coded.sav", FILES / "coded.dta"),
    ],
    ids=lambda name: Path(name).name,
)
def test_a_file_cut_short_is_refused(folder, tmp_path, name):
    source = folder / name
    content = source.read_bytes()
    (tmp_path / source.name).write_bytes(content[: len(content) * 5 // 6])
    with pytest.raises(DataError, match=f"^{source.name}: .*(cut short|damaged)"):
        read(tmp_path / source.name)


def test_merged_cells_stand_for_each_of_their_rows_or_columns(tmp_path):
    path, paired = tmp_path / "merged.xlsx", FRAME.sort_values("tumour").reset_index()
    paired.set_index(["tumour", "sample"]).to_excel(path)
    assert read(path, "tumour").endog.to_dict() == Y.to_dict()
    paired.set_index(["tumour", "sample"]).T.rename_axis("gene").to_excel(path)
    found = read(path, "tumour")
    assert list(found.endog) == sorted(Y) and list(found.exog) == list(X)


@pytest.mark.parametrize("ending", ["xls", "xlsx", "parquet", "sav", "rds", "xpt"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_under_another_ending_is_said_to_be_text(tmp_path, ending, encoding):
    FRAME.to_csv(tmp_path / f"data.{ending}", sep="\t", encoding=encoding)
    with pytest.raises(DataError, match=rf"It is text, though its name ends in \.{ending}"):
        read(tmp_path / f"data.{ending}", "tumour")


def test_a_workbook_named_as_text_is_refused_with_that_cause(folder, tmp_path):
    (tmp_path / "data.csv").write_bytes((folder / "rows.xlsx").read_bytes())
    with pytest.raises(DataError, match="correct its ending"):
        read(tmp_path / "data.csv", "tumour")


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        *[("xport", form) for form in ("WEEKDATE29.", "MONYY7.", "WORDDATX.", "JULIAN7.", "TOD8.")],
        *[("sav", form) for form in ("MOYR8", "QYR8")],
        *[("dta", form) for form in ("%tm", "%tq")],
    ],
)
def test_a_date_in_any_format_is_no_feature(tmp_path, kind, form):
    import pyreadstat

    path, frame = tmp_path / f"data.{kind}", FRAME.assign(visit=21915.5, dose=0.5)
    plain = {"xport": "BEST12.", "sav": "F8.2", "dta": "%9.0g"}[kind]
    getattr(pyreadstat, f"write_{kind}")(
        frame, path, variable_format={"visit": form, "dose": plain}
    )
    data = read(path, "tumour")
    assert list(data.exog) == [*X, "dose"] and data.left_out == {"visit": "text"}


@given(st.integers(2, 7), st.integers(2, 7), st.booleans(), st.sampled_from(["", "id", "Name"]))
def test_the_shape_of_a_table_never_says_which_way_round_it_is(
    tmp_path_factory, rows, columns, turned, corner
):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)))
    frame = frame.add_prefix("u", axis=0).add_prefix("v", axis=1)
    path = tmp_path_factory.getbasetemp() / "bare.csv"
    (frame.T if turned else frame).to_csv(path, index_label=corner)
    with pytest.raises(DataError, match=rf'It starts \[{corner} \| [uv]0 .* samples="rows"'):
        read(path)
    for options in ({"samples": "columns" if turned else "rows"}, {"features": frame.columns}):
        np.testing.assert_array_equal(read(path, **options).exog, frame)
