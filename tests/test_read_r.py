"""R's objects, Bioconductor's containers and SAS transport files. r_files/*.R write them."""

import gzip
from math import nan

import numpy as np
import pandas as pd
import pytest
from few_rows import assert_same
from reading import IN_R, Known, assert_reads, assert_refused, read, stored

FORMS = [f"ascii-{kind}-{version}" for kind in ("FALSE", "TRUE", "NA") for version in (2, 3)]
BARE = IN_R.but(labels=None)
NUMBERED = {"ids": [f"V{k}" for k in range(1, 9)], "features": "V1 V2 V3 V4"}
MATRICES, FRAMES, OLDER = map(stored, ["matrices.rds", "frames.RData", "older.rds"])


def test_a_matrix_is_read_with_the_labels_beside_it_by_name_where_they_have_names():
    assert_reads(IN_R, MATRICES, "y", table="outer$inner$x")  # with y, but no pamr list
    assert_reads(BARE, stored("pamr.rds"), None)  # a pamr list, with no label
    says = ["It is an R matrix, the object 'x'. Samples are in rows.", "'y', by the names of 'y'."]
    assert_reads(IN_R, stored("matrix.RData"), "y", says=says)  # a workspace
    assert_reads(IN_R, stored("sheet.RData"), sheet=stored("sheet.RData"), table="x")
    assert_reads(IN_R, stored("described.rds"), says="column 'tumour' of 'about'")
    counted = IN_R.but(ids="1 2 3 4 5 6 7 8")
    gaps = Known("u v w", "s1 s2", [[1, 3, 5], [nan, 4, 6]], "TRUE FALSE")
    for name, known in (
        ("numbered", IN_R.but(**NUMBERED)),
        ("symbols", IN_R.but(ids=NUMBERED["ids"])),
        ("square", IN_R.only(slice(4))),
        ("gaps", gaps),
        ("renamed", IN_R.but(ids=[f"X{k}.a" for k in range(1, 9)])),
        *((name, IN_R) for name in ("named", "dense", "by_row", "suffixed")),
        ("entrez", IN_R.but(features="1 2 3 4")),
        ("alike", IN_R.only([0, 1]).but(ids="s-1 s.1")),
        *((name, counted) for name in ("serial", "spare")),
        *((name, IN_R.but(values=IN_R.values > 0)) for name in ("pattern", "row_pattern")),
    ):
        assert_reads(known, MATRICES, table=f"{name}$x")
    assert_refused("but they are 't1', 't2'", MATRICES, table="by_chance$x")
    assert_reads(IN_R, MATRICES, table="by_chance$x", ids=False, says="'tumour', by position.")
    assert_refused("match both", MATRICES, table="rivals$x")
    assert_reads(counted, MATRICES, table="rivals$x", ids="tube", says="row names")
    assert_refused("in the column 'run'", MATRICES, table="run$x")
    known = IN_R.but(ids=[f"X{k}" for k in range(1, 9)])
    assert_reads(known, MATRICES, table="run$x", ids=False)  # that run order, ignored
    assert_refused("'s2', 's3'", MATRICES, table="files$x")
    assert_reads(IN_R, MATRICES, table="dated$x", says="by position")  # a column of dates
    for names in ("TP53 BRCA1 MYC EGFR", "p1 p2 p3 p4"):
        assert_reads(IN_R.but(features=names), MATRICES, table="probes$x", features=names.split())
    known = IN_R.but(labels=["NA", "a"] * 4)
    assert_reads(known, MATRICES, table="word$x", says="taken as a name")  # a class called NA
    assert_reads(BARE, MATRICES, None, table="unnamed$1", samples="columns")  # a list with no names
    assert_reads(IN_R, MATRICES, table="words$x", says="nothing but text")  # a matrix of text
    assert_reads(IN_R, MATRICES, table="framed$x", covariates="age", says="Read as covariates")
    # The labels alternate, so they would hide a shift by two rows. These columns would not.
    assert_reads(IN_R.but(groups=range(41, 49)), MATRICES, table="framed$x", groups="age")
    known = IN_R.but(batch=[f"z{k}" for k in range(1, 9)])
    assert_reads(known, MATRICES, table="two_keys$x", batch="z")
    assert_reads(IN_R, FRAMES, table="coded$data")  # a column beside it
    assert_refused("they are 'other', 's2'", MATRICES, table="lacking$x")
    for name in ("beside-short", "beside-equal"):
        assert_refused("could hold the data: 'x', 'other'", stored(f"{name}.rds"))
    assert_refused("class ddiMatrix", stored("diagonal.rds"))


def test_a_sparse_matrix_stays_sparse():
    for side in ("rows", "columns"):
        file = stored(f"sparse-{side}.rds")
        assert_reads(IN_R, file, says=f"Matrix, the object 'counts'. Samples are in {side}.")
        assert_reads(IN_R.only(slice(1, 8), [0, 1, 3]), file, exclude=["MYC", "s1"], says="asked")
        wanted = ["BRCA1", "MYC", "TP53"]
        assert_reads(BARE.only(columns=[1, 2, 0]), file, None, features=wanted, says="'EGFR'")
        assert set(read(file).exog.dtypes) == {pd.SparseDtype(float, 0)}
        assert read(file, na_values=0).exog.isna().to_numpy().sum() == 3
    assert_reads(IN_R, stored("frame.rds"), sheet=stored("sparse-rows.rds"))  # as a sample sheet
    assert_refused(
        "which way round it is. It starts [ | TP53 …[s1 | ", MATRICES, None, table="bare$x"
    )
    assert_reads(BARE, MATRICES, None, table="bare$x", samples="rows")
    found = read(MATRICES, None, table="bare$x", samples="rows", covariates="MYC")
    assert_same(found.covariates["MYC"], IN_R.values[:, 2])  # a feature as a covariate


def test_factors_logicals_dates_and_gaps_keep_their_meaning():
    assert_reads(IN_R, stored("frame.rds"), says="It is an R data frame. ")
    assert_refused("'train', 'test'. Name one", stored("two.RData"))
    assert_refused("Did you mean 'test'?", stored("two.RData"), table="tes")
    assert_reads(IN_R.only(slice(3)), stored("two.RData"), table="Test")  # the one that is named
    assert_refused("could be the sample sheet", stored("frame.rds"), sheet=stored("two.RData"))
    values = [[1, 1, 0.5], [0, nan, 1.5], [nan, 3, 2.5], [1, 3, nan]]
    known = Known("treated g g", [1, 2, 3, 4], values, ["low", "NA", None, "high"])
    says = ["as 1 for true", "text: 'seen'", "'NA' is taken as a name", "no value", "named 'g'"]
    assert_reads(known, stored("awkward.rds"), "grade", says=says)  # factors and gaps
    grades = read(stored("awkward.rds"), "grade").endog.cat
    assert_same([grades.ordered, *grades.categories], [True, "low", "high", "NA"])
    assert_same([read(stored("eset.rds")).endog.cat.ordered], [False])  # an unordered factor
    values = [[1, 1, 0.5], [0, 2, nan], [nan, 3, 1.5], [1, 4, 2]]
    known = Known("smoker IDS dose", "s1 s2 s3 s4", values, "1 2 1 2")
    says = ["as 1 for true", "Left out as text: 'site', 'plate'."]
    assert_reads(known, stored("typed.rds"), says=says)  # digits that are text
    assert_refused("stores that column as text", stored("typed.rds"), features="site")
    assert_same(read(stored("typed.rds"), covariates="plate").covariates["plate"], "3 3 7 7")
    names = ["nm.TP53", "nm.BRCA1", "nm.MYC", "nm.EGFR", "pc.V1", "pc.V2"]
    known = IN_R.only(columns=[0, 1, 2, 3, 0, 1]).but(features=names)
    assert_reads(known, FRAMES, table="spectra")  # matrices as columns
    assert_reads(Known("g", [1, 2], [[1.5], [2]]), FRAMES, None, table="lone")  # one column
    assert_reads(BARE, FRAMES, None, table="turned", says="descriptions of the features: 'code'")
    assert_same(read(FRAMES, None, table="peaks").exog, IN_R.features)  # an object, not a quantity
    assert_refused("as text: 'base'", FRAMES, table="factors")
    assert_refused("'notes' is a list", FRAMES, table="listed")
    for column, expected in (
        ("tumour", "é b é"),
        ("stage", ["1", None, "3"]),
        ("dose", ["0.5", "0.333333333333333", None]),
        ("day", [f"2020-01-0{k} 00:00:00" for k in (2, 3, 4)]),
        ("time", [f"2020-01-02 03:04:0{k}" for k in (5, 6, 7)]),
        ("tube", ["9007199254740993", "2", None]),
        ("count", [3, 2, 1]),
        ("rank", [2, 5, 7]),
        ("score", [None, 89.5, None]),
        ("flag", ["TRUE", "FALSE", None]),
        ("site", ["n", None, "s"]),
        ("far", ["1970-01-01 00:00:00", None, None]),
        ("level", ["inf", "1.5", None]),
        ("foreign", "no yes no"),
    ):
        assert_same(read(FRAMES, column, table="kinds").endog, expected)


def test_files_of_either_version_are_read_past_any_code_and_damage_is_refused():
    values = np.column_stack([IN_R.values, [nan, 3, 3, 1, 1, 2, 2, 1]])
    values[1, 2] = nan
    known = IN_R.but(features=f"{IN_R.features} count", values=values, labels=['b? "\\', "a"] * 4)
    says = ["kept as features: 'count'", "Name any id"]
    assert_reads(known, stored("version2.rds"), says=says)  # version 2
    assert_reads(known, stored("native.rds"), says=says)  # native byte order
    # R writes sixteen digits in a text file.
    printed = np.vectorize(lambda value: float(f"{value:.16g}"))
    assert_reads(known.but(values=printed(values)), stored("text.RData"), says=says)  # text
    assert_reads(IN_R, gzip.compress(stored("frame.rds").read_bytes()), name="twice.rds.gz")
    assert_refused(
        "cut short", gzip.decompress(stored("native.rds").read_bytes())[:-1], name="a.rds"
    )
    assert_refused("cannot be read as an R data file", "\0\1", name="frame.rds")
    assert_refused('compress = "gzip"', b"\x28\xb5\x2f\xfd\0\0", name="zstd.rds")
    assert_refused("expands to more than", stored("billion.rds"))


def test_bioconductors_containers_give_the_assay_that_is_named_in_any_layout():
    known = IN_R.but(values=2 * IN_R.values, batch=range(41, 49))
    says = "The data are its assay 'doubled'. `table` can also be 'values'."
    assert_reads(known, stored("summarized.rds"), table="doubled", batch="age", says=says)
    assert_reads(IN_R, stored("cells.RData"), table="cells$values")
    for name in ("ranged", "parted", "renamed", "framed", "unnamed", "table", "reordered"):
        assert_reads(IN_R, OLDER, table=name)
    assert_reads(IN_R, OLDER, table="lettered")  # its samples' table has other row names
    assert_reads(IN_R, OLDER, table="errors", says="assay 'exprs'. `table` can also be 'a'.")
    assert_refused("of the class Seurat", OLDER, table="seurat")
    assert_reads(BARE.but(**NUMBERED), OLDER, None, table="nameless")


def test_sas_transport_files_give_every_bit_with_zeros_gaps_and_long_names():
    known = Known("a_long_gene_name", [1, 2, 3], [[0], [nan], [-1e-30]], ["a", "b", None])
    says = ["data set 'a_long_data_set_name'", "as text: 'seen'", "no value"]
    assert_reads(known, stored("version8.xpt"), "A_LONG_LABEL_NAME", says=says)  # version 8
    assert_same(read(stored("version8.xpt"), "seen").endog, ["date 21915"] * 3)  # a date
    name = "a_name_of_exactly_32_characters_"
    known = Known(name, ["s" * 272, "t"], [[0.5], [2]], "aaaaaaaa bbbbbbbb")
    assert_reads(known, stored("long.xpt"), says="as text: 'seen'")  # long names, labels and text
    assert_same(read(stored("long.xpt"), "seen").endog, ["date 2", None])  # a missing date
    one, xpt = stored("version5.xpt").read_bytes(), {"name": "data.xpt"}
    two = one + one[240:].replace(b"TUMOURS", b"SECOND ").replace(b"s1", b"t1")
    # The first variable's label, and the bytes that only version 8 uses, are no part of its name.
    filled = one[:656] + b"x" * 40 + one[696:728] + b"x" * 52 + one[780:]
    assert read(filled, **xpt).description == read(one, **xpt).description
    assert_refused("'TUMOURS', 'SECOND'", two, **xpt)
    assert_reads(IN_R, two, table="tumours", says="its data set 'TUMOURS'", **xpt)
    assert_reads(IN_R.but(ids="t1 s2 s3 s4 s5 s6 s7 s8"), two, table="second", **xpt)
    for content in (one[:-7], one[:-80], one[:800], one.replace(b"0140  ", b"0141  ")):
        assert_refused("cut short or damaged", content, **xpt)
    assert_refused("no data set with data", one[:240], **xpt)
    assert_refused("PROC CPORT", "**COMPRESSED** " * 5, **xpt)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("form", [*FORMS, "bzip2", "xz", "plain"])
def test_every_serialisation_gives_the_frame_whatever_encoding_is_named(form, encoding):
    data = read(stored(f"{form}.rds"), "class", batch="marked", encoding=encoding)
    assert list(data.endog) == ["bénin", "a b"] * 2
    assert list(data.batch) == ["é", "ü"] * 2
    assert list(data.exog) == ["g", "count", "IL-1β"]
    expected = [[0.5, 3, 1.25], [np.nan, np.nan, 2], [-np.inf, 3, 3], [0.125, 0, 4]]
    np.testing.assert_array_equal(data.exog, expected)


@pytest.mark.parametrize(("session", "named"), [(b"\x06CP1252", "utf-8"), (b"\x05ASCII", "cp1252")])
def test_unmarked_text_is_in_the_encoding_of_its_session_unless_that_is_ascii(session, named):
    content = stored("plain.rds").read_bytes().replace(b"\x05UTF-8", session)
    marked = b"\0\0\x80\x09\0\0\0\x06" + "bénin".encode()
    assert content.count(marked) == 2
    native = b"\0\0\0\x09\0\0\0\x05" + "b€nin".encode("cp1252")
    data = read(content.replace(marked, native), "class", "windows.rds", encoding=named)
    assert data.endog.iloc[0] == "b€nin" and data.exog.columns[-1] == "IL-1β"


@pytest.mark.parametrize("name", ["deferred", "scipen"])
@pytest.mark.parametrize(
    "column", ["doubles", "integers", "sequence", "reals", "compact", "sorted"]
)
def test_vectors_in_short_forms_are_what_r_reads_back(name, column):
    is_text = column not in ("compact", "sorted")
    expected = pd.read_csv(stored(f"{name}.txt"), sep=" ", dtype=str if is_text else None)[column]
    found = read(stored(f"{name}.rds"), column, ids=False).endog
    assert list(found.fillna("gap")) == list(expected.fillna("gap"))


@pytest.mark.parametrize("name", ["labelled.rds", "labelled.sav"])
def test_codes_that_all_have_labels_are_categories(name):
    data = read(stored(name), "class", batch="sex")
    assert list(data.endog[:3]) == ["control", "case", "case"] and pd.isna(data.endog.iloc[3])
    assert list(data.endog.cat.categories) == ["control", "case"]
    assert list(data.batch) == ["female", "male", "female", "female"]
    assert data.left_out == {"site": "text", "drawn": "text"}
    np.testing.assert_array_equal(data.exog, [[0.5, 0], [np.nan, 1.5], [1, 2], [2, 3]])
