"""Files that other programs wrote, against the values that they were given."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Procedure, Trial
from ...problems import drawn_by_case
from .reading import FEW, FILES, folder, frames, holds, written_by_r

case = Catalogue()
_STORED = drawn_by_case(
    "files from R",
    "Eight samples of four genes, which R wrote by the script make.R in the suite's folder files.",
)
_GENES = pd.DataFrame(
    (np.outer(range(1, 9), range(1, 5)) - 6) / 7,
    [f"s{k}" for k in range(1, 9)],
    ["TP53", "BRCA1", "MYC", "EGFR"],
)
_TUMOURS = pd.Series(["b", "a"] * 4, _GENES.index)
AS_TEXT = """x[2, 3] <- d$w[2] <- NA
write.csv(d, at("commas.csv")); write.csv2(d, at("semicolons.csv"), na = "")
write.table(d, at("spaces.txt")); write.csv(d, gzfile(at("packed.csv.gz")))
write.table(d, at("tabs.tsv"), sep = "\\t", dec = ",", quote = FALSE, col.names = NA)
write.csv(rbind(tumour, t(x)), at("columns.csv"))"""
AS_OBJECTS = """x[] <- round(1000 * x); storage.mode(x) <- "integer"; x[2, 3] <- NA
saveRDS(data.frame(tumour = factor(tumour), x), at("frame.rds"))
saveRDS(list(x = unname(t(x)), tumour = tumour, geneid = colnames(x), samplelabels = rownames(x)),
        at("list.rds"), compress = "xz")
tumour <- setNames(tumour, rownames(x))[turn(nrow(x))]; save(x, tumour, file = at("both.RData"))"""


def _needing(module: str, formats: str, *about: Any) -> Callable[[Procedure], Procedure]:
    evidence, oracle, problem = about
    absent = "" if find_spec(module) else f"{formats} files, as {module} is not installed"
    return case("FIL-2", evidence, oracle, EXACT, problem, absent=absent)


def _with_gap(t: Trial) -> tuple[pd.Series, pd.DataFrame]:
    y, x, _ = frames(t)
    return y, x.assign(w=x["w"].mask(x.index == "s1"))


@case("FIL-1", Evidence.R, "files from write.csv, write.csv2 and write.table", EXACT, FEW)
def text(t: Trial) -> Checks:
    """Text that R writes gives back its values and its gap, whatever the separator and the mark."""
    with written_by_r(t, AS_TEXT) as place:
        for path in sorted(place.iterdir()):
            yield from holds(path, *_with_gap(t))


@case("FIL-1", Evidence.LIBRARY, "files from pandas' to_csv", EXACT, FEW)
def every_digit(t: Trial) -> Checks:
    """Numbers of 17 digits and of any size lose no bit, and labels keep their accents."""
    y, x = _with_gap(t)
    y, x = y.replace("B", "bénin"), x / 7 * [1, 1e-300, 1e9, 1e300]
    with folder() as place:
        for encoding, separator, mark in (("utf-8", ",", "."), ("utf-16", ";", ",")):
            path = place / f"{encoding}.csv"
            x.assign(tumour=y).to_csv(path, sep=separator, decimal=mark, encoding=encoding)
            yield from holds(path, y, x)
        x.T.dropna().to_csv(place / "genes.csv", index_label="gene")
        found = hs.read(place / "genes.csv").exog
    yield Check("genes in rows, with no label to go by", x.dropna(axis=1), found)


@case("FIL-2", Evidence.R, "files from saveRDS and save", EXACT, FEW)
def r_objects(t: Trial) -> Checks:
    """A data frame, a pamr list, and a matrix whose named labels are in another order."""
    y, x = _with_gap(t)
    with written_by_r(t, AS_OBJECTS) as place:
        for path in sorted(place.iterdir()):
            yield from holds(path, y, (1000 * x).round() + 0.0)


@case("FIL-2", Evidence.R, "files from Bioconductor's packages, Matrix and haven", EXACT, _STORED)
def containers(_: Trial) -> Checks:
    """Bioconductor's five containers, a sparse matrix and a SAS transport file."""
    names = "eset.rds summarized.rds cells.RData elist.rds sparse-columns.rds version5.xpt"
    for name in names.split():
        yield from holds(FILES / name, _TUMOURS, _GENES)
    yield from holds(FILES / "dge.rds", _TUMOURS, 7 * _GENES + 6)


@_needing("pyreadstat", "SAS data set, SPSS and Stata", Evidence.R, "files from haven", _STORED)
def other_packages(_: Trial) -> Checks:
    """SAS, SPSS and Stata files, with the classes as codes that have labels."""
    for name in ("plain.sas7bdat.gz", "coded.sav", "coded.dta"):
        yield from holds(FILES / name, _TUMOURS, _GENES)


@_needing("python_calamine", "Excel", Evidence.LIBRARY, "a file from XlsxWriter", FEW)
def workbook(t: Trial) -> Checks:
    """A workbook gives its sheet of data, from under a title."""
    y, x = _with_gap(t)
    with folder() as place:
        with pd.ExcelWriter(place / "study.xlsx", engine="xlsxwriter") as book:
            x.assign(tumour=y).to_excel(book, sheet_name="data", startrow=2, index_label="sample")
            book.sheets["data"].write(0, 0, "A study")
        yield from holds(place / "study.xlsx", y, x)


@_needing("pyarrow", "Parquet", Evidence.LIBRARY, "a file from pandas and Arrow", FEW)
def parquet(t: Trial) -> Checks:
    """A Parquet file, whose index holds the ids."""
    y, x = _with_gap(t)
    with folder() as place:
        (x / 7).assign(tumour=y).to_parquet(place / "study.parquet")
        yield from holds(place / "study.parquet", y, x / 7)


@_needing("anndata", "h5ad", Evidence.LIBRARY, "a file from anndata", FEW)
def h5ad(t: Trial) -> Checks:
    """An h5ad file gives its sparse matrix, with the labels among its observations."""
    y, x, _ = frames(t)
    x = x.clip(lower=0) / 7
    samples = y.astype(object).set_axis(y.index.astype(object)).to_frame()
    genes = pd.DataFrame(index=x.columns.astype(object))
    cells = import_module("anndata").AnnData(sparse.csr_matrix(x), samples, genes)
    with folder() as place:
        cells.write_h5ad(place / "study.h5ad")
        yield from holds(place / "study.h5ad", y, x)
