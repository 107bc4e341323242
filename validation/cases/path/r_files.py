"""Files that R wrote: its own objects, Bioconductor's containers and SAS transport files."""

import gzip
from math import nan

import numpy as np
import pandas as pd

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from .reading import FILES, IN_R, STORED, Known, file_case, gives, read, refused, same

case = Catalogue()
_BARE = IN_R.but(labels=None)
_NUMBERED = {"ids": [f"V{k}" for k in range(1, 9)], "features": "V1 V2 V3 V4"}
_MATRICES, _FRAMES = FILES / "matrices.rds", FILES / "frames.RData"


@file_case(case, "FIL-10", STORED)
def matrices(_: Trial) -> Checks:
    """A dense or sparse matrix is read with the labels beside it, by name where they have names."""
    yield gives("a pamr list", IN_R, FILES / "pamr.rds", "y", says="the vector 'y'")
    yield gives("a pamr list, with no label", _BARE, FILES / "pamr.rds", None)
    says = "It is an R matrix, the object 'x'. Samples are in rows."
    yield gives("a workspace", IN_R, FILES / "matrix.RData", "y", says=says)
    yield gives(
        "a workspace as its own sheet",
        IN_R,
        FILES / "sheet.RData",
        sheet=FILES / "sheet.RData",
        table="x",
    )
    yield gives(
        "a matrix beside two frames",
        IN_R,
        FILES / "described.rds",
        says="column 'tumour' of 'about'",
    )
    gaps = Known("u v w", "s1 s2", [[1, 3, 5], [nan, 4, 6]], "TRUE FALSE")
    for name, known in (
        ("named", IN_R),
        ("framed", IN_R),
        ("numbered", IN_R.but(**_NUMBERED)),
        ("symbols", IN_R.but(ids=_NUMBERED["ids"])),
        ("square", IN_R.only(slice(4))),
        ("gaps", gaps),
        ("dense", IN_R),
        ("by_row", IN_R),
        ("two_keys", IN_R),
        ("renamed", IN_R.but(ids=[f"X{k}.a" for k in range(1, 9)])),
        ("suffixed", IN_R),
        ("entrez", IN_R.but(features="1 2 3 4")),
        ("serial", IN_R.but(ids="1 2 3 4 5 6 7 8")),
        ("pattern", IN_R.but(values=IN_R.values > 0)),
    ):
        yield gives(f"the list {name}", known, _MATRICES, table=f"{name}$x")
    says, other = "'tumour', by position.", {"table": "by_chance$x"}
    yield refused("names that disagree", "but they are 't1', 't2'", _MATRICES, **other)
    yield gives("said to go by position", IN_R, _MATRICES, ids=False, says=says, **other)
    yield refused("two columns of numbers", "match both", _MATRICES, table="rivals$x")
    known = IN_R.but(ids="1 2 3 4 5 6 7 8")
    yield gives(
        "the one that is named", known, _MATRICES, table="rivals$x", ids="tube", says="row names"
    )
    yield refused("a run order", "in the column 'run'", _MATRICES, table="run$x")
    known = IN_R.but(ids=[f"X{k}" for k in range(1, 9)])
    yield gives("that run order, ignored", known, _MATRICES, table="run$x", ids=False)
    yield refused("parts of names, in another order", "'s2', 's3'", _MATRICES, table="files$x")
    yield gives("a column of dates", IN_R, _MATRICES, table="dated$x", says="by position")
    for names in ("TP53 BRCA1 MYC EGFR", "p1 p2 p3 p4"):
        known, wanted = IN_R.but(features=names), {"features": names.split()}
        yield gives(f"genes known as {names}", known, _MATRICES, table="probes$x", **wanted)
    known = IN_R.but(labels=["NA", "a"] * 4)
    yield gives("a class called NA", known, _MATRICES, table="word$x", says="taken as a name")
    yield gives(
        "a list with no names", _BARE, _MATRICES, None, table="unnamed$1", samples="columns"
    )
    yield gives("a matrix of text", IN_R, _MATRICES, table="words$x", says="nothing but text")
    says = "Read as covariates"
    yield gives("ages beside it", IN_R, _MATRICES, table="framed$x", covariates="age", says=says)
    # The labels alternate, so they would hide a shift by two rows. These columns would not.
    known = IN_R.but(groups=list(range(41, 49)))
    yield gives("each age with its sample", known, _MATRICES, table="framed$x", groups="age")
    known = IN_R.but(batch=[f"z{k}" for k in range(1, 9)])
    yield gives("each text with its sample", known, _MATRICES, table="two_keys$x", batch="z")
    yield gives("a column beside it", IN_R, _FRAMES, table="coded$data")
    yield refused("labels of other samples", "they are 'other', 's2'", _MATRICES, table="lacking$x")
    for name in ("beside-short", "beside-equal"):
        yield refused(name, "could hold the data: 'x', 'other'", FILES / f"{name}.rds")
    yield refused("a matrix that is not read", "class ddiMatrix", FILES / "diagonal.rds")


@file_case(case, "FIL-10", STORED)
def sparse_matrices(_: Trial) -> Checks:
    """A sparse matrix stays sparse, and its zeros stay zeros."""
    for side in ("rows", "columns"):
        file = FILES / f"sparse-{side}.rds"
        yield gives(f"samples in {side}", IN_R, file, says=f"Samples are in {side}.")
        known, says = IN_R.only(slice(1, 8), [0, 1, 3]), "as asked"
        yield gives(f"less two, in {side}", known, file, exclude=["MYC", "s1"], says=says)
        wanted = ["BRCA1", "MYC", "TP53"]
        yield gives(
            f"three features, in {side}",
            _BARE.only(columns=[1, 2, 0]),
            file,
            None,
            features=wanted,
            says="'EGFR'",
        )
        yield Check(
            f"sparse, in {side}", True, set(read(file).exog.dtypes) == {pd.SparseDtype(float, 0)}
        )
    bare = {"table": "bare$x"}
    yield refused("with no sign of its side", "which way round", _MATRICES, None, **bare)
    yield gives("with its side named", _BARE, _MATRICES, None, samples="rows", **bare)
    found = read(_MATRICES, None, samples="rows", covariates="MYC", **bare)
    yield same("a feature as a covariate", IN_R.values[:, 2], found.covariates["MYC"])


@file_case(case, "FIL-10", STORED)
def data_frames(_: Trial) -> Checks:
    """A data frame's factors, logicals, dates and missing values keep their meaning."""
    yield gives("a data frame", IN_R, FILES / "frame.rds", says="It is an R data frame. ")
    yield refused("two of them", "'train', 'test'. Name one", FILES / "two.RData")
    yield refused("a misspelt one", "Did you mean 'test'?", FILES / "two.RData", table="tes")
    yield gives("the one that is named", IN_R.only(slice(3)), FILES / "two.RData", table="Test")
    yield refused(
        "two that could be the sheet",
        "could be the sample sheet",
        FILES / "frame.rds",
        sheet=FILES / "two.RData",
    )
    values = [[1, 1, 0.5], [0, nan, 1.5], [nan, 3, 2.5], [1, 3, nan]]
    known = Known("treated g g", [1, 2, 3, 4], values, ["low", "NA", None, "high"])
    says = ["as 1 for true", "text: 'seen'", "'NA' is taken as a name", "no value", "named 'g'"]
    yield gives("factors and gaps", known, FILES / "awkward.rds", "grade", says=says)
    grades = read(FILES / "awkward.rds", "grade").endog.cat
    yield same(
        "the order of levels", [True, "low", "high", "NA"], [grades.ordered, *grades.categories]
    )
    yield same("an unordered factor", [False], [read(FILES / "eset.rds").endog.cat.ordered])
    values = [[1, 1, 0.5], [0, 2, nan], [nan, 3, 1.5], [1, 4, 2]]
    known = Known("smoker IDS dose", "s1 s2 s3 s4", values, "1 2 1 2")
    says = ["as 1 for true", "Left out as text: 'site', 'plate'."]
    yield gives("digits that are text", known, FILES / "typed.rds", says=says)
    yield refused(
        "asked for as numbers", "stores that column as text", FILES / "typed.rds", features="site"
    )
    plates = read(FILES / "typed.rds", covariates="plate").covariates["plate"]
    yield same("a factor of digits as a covariate", "3 3 7 7", plates)
    names = ["nm.TP53", "nm.BRCA1", "nm.MYC", "nm.EGFR", "pc.V1", "pc.V2"]
    known = IN_R.only(columns=[0, 1, 2, 3, 0, 1]).but(features=names)
    yield gives("matrices as columns", known, _FRAMES, table="spectra")
    yield gives("one column", Known("g", [1, 2], [[1.5], [2]]), _FRAMES, None, table="lone")
    says = ["descriptions of the features: 'code'"]
    yield gives(
        "genes in rows, beside digits as text", _BARE, _FRAMES, None, table="turned", says=says
    )
    yield refused("factors alone", "as text: 'base'", _FRAMES, table="factors")
    yield refused("a list as a column", "'notes' is a list", _FRAMES, table="listed")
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
    ):
        yield same(f"the column {column}", expected, read(_FRAMES, column, table="kinds").endog)


@file_case(case, "FIL-10 FIL-9", STORED)
def encodings_of_r(_: Trial) -> Checks:
    """Binary and text files of either version are read past any code, and damage is refused."""
    values = np.column_stack([IN_R.values, [nan, 3, 3, 1, 1, 2, 2, 1]])
    values[1, 2] = nan
    known = IN_R.but(features=f"{IN_R.features} count", values=values, labels=['b? "\\', "a"] * 4)
    says = ["kept as features: 'count'", "Name any id"]
    yield gives("version 2", known, FILES / "version2.rds", says=says)
    yield gives("native byte order", known, FILES / "native.rds", says=says)
    # R writes sixteen digits in a text file.
    printed = np.vectorize(lambda value: float(f"{value:.16g}"))
    yield gives("text", known.but(values=printed(values)), FILES / "text.RData", says=says)
    yield gives("text, not compressed", IN_R.but(values=printed(IN_R.values)), FILES / "ascii.rds")
    content = (FILES / "frame.rds").read_bytes()
    yield gives("compressed twice", IN_R, gzip.compress(content), name="frame.rds.gz")
    yield refused("cut short", "cut short", content[:-40], name="frame.rds")
    yield refused(
        "cut short, unpacked", "cut short", gzip.decompress(content)[:200], name="frame.rds"
    )
    yield refused("not R's", "cannot be read as an R data file", "\0\1", name="frame.rds")
    yield refused("a billion numbers in a few bytes", "expands to more than", FILES / "billion.rds")


@file_case(case, "FIL-10", STORED)
def containers(_: Trial) -> Checks:
    """Bioconductor's containers give their main assay, or the one named, and their sample table."""
    others = "The data are its assay 'values'. `table` can also be 'doubled'."
    yield gives("ExpressionSet", IN_R, FILES / "eset.rds", says="assay 'exprs'")
    yield gives("SummarizedExperiment", IN_R, FILES / "summarized.rds", says=others)
    known = IN_R.but(values=2 * IN_R.values, batch=range(41, 49))
    yield gives(
        "another assay",
        known,
        FILES / "summarized.rds",
        table="doubled",
        batch="age",
        says="also be 'values'",
    )
    yield gives("SingleCellExperiment", IN_R, FILES / "cells.RData")
    yield gives("its assay, among other objects", IN_R, FILES / "cells.RData", table="cells$values")
    yield gives("EList", IN_R, FILES / "elist.rds")
    yield gives("DGEList", IN_R.but(values=7 * IN_R.values + 6), FILES / "dge.rds")
    for name in ("ranged", "parted", "renamed", "framed", "unnamed", "table", "reordered"):
        yield gives(f"the older layout {name}", IN_R, FILES / "older.rds", table=name)
    yield gives(
        "exprs before another assay", IN_R, FILES / "older.rds", table="errors", says="be 'a'"
    )
    yield gives(
        "no names at all", _BARE.but(**_NUMBERED), FILES / "older.rds", None, table="nameless"
    )


@file_case(case, "FIL-11", STORED)
def sas_transport(_: Trial) -> Checks:
    """SAS transport files of versions 5 and 8 give every bit, with zeros, gaps and long names."""
    yield gives("version 5", IN_R, FILES / "version5.xpt", says="its data set 'TUMOURS'")
    known = Known("a_long_gene_name", [1, 2, 3], [[0], [nan], [-1e-30]], ["a", "b", None])
    says = ["data set 'a_long_data_set_name'", "as text: 'seen'", "no value"]
    yield gives("version 8", known, FILES / "version8.xpt", "A_LONG_LABEL_NAME", says=says)
    yield same("a date", ["date 21915"] * 3, read(FILES / "version8.xpt", "seen").endog)
    known = Known(
        "a_name_of_exactly_32_characters_", ["s" * 272, "t"], [[0.5], [2]], "aaaaaaaa bbbbbbbb"
    )
    yield gives("long names, labels and text", known, FILES / "long.xpt", says="as text: 'seen'")
    yield same("a missing date", ["date 2", None], read(FILES / "long.xpt", "seen").endog)
    one, xpt = (FILES / "version5.xpt").read_bytes(), {"name": "data.xpt"}
    two = one + one[240:].replace(b"TUMOURS", b"SECOND ").replace(b"s1", b"t1")
    yield refused("two data sets", "'TUMOURS', 'SECOND'", two, **xpt)
    yield gives("the first of them", IN_R, two, table="tumours", **xpt)
    known = IN_R.but(ids="t1 s2 s3 s4 s5 s6 s7 s8")
    yield gives("the second", known, two, table="second", **xpt)
    for name, content in (
        ("within a record", one[:-7]),
        ("within a row", one[:-80]),
        ("before the rows", one[:800]),
        ("in its header", one.replace(b"0140  ", b"0141  ")),
    ):
        yield refused(f"damaged {name}", "cut short or damaged", content, **xpt)
    yield refused("no data set", "no data set with data", one[:240], **xpt)
    yield refused("from PROC CPORT", "PROC CPORT", "**COMPRESSED** " * 5, **xpt)
