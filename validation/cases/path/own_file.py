"""The user's own file, read a second time by R."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.readers import FileData

from ...agreement import EXACT, Check
from ...case import Case, Catalogue, Checks, Evidence, Trial
from ...oracles import reading
from ...oracles.r import Answer, LiveR, NoAnswerError, R
from ...problems import drawn_by_case
from .laboratory_files import GCT, GEO
from .own_data import OWN_DATA
from .reading import COLUMNS, FILES, GENES, ROWS, SHEET, WRITTEN, folder

case = Catalogue()
UNCHECKED = "the reading of"
_ORACLE = "R's scan, readRDS and load, at the names of the features and the samples"
_FILE = drawn_by_case(f"{OWN_DATA}, as a file", "The file that your data were read from.")
# A description that says so has numbers in line with the samples that are no sample's.
_OTHER_NUMBERS = re.compile("sums up|Left out as (asked|desc|columns|other|rows)|GCT|SomaScan")
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."}


def cases_on_file(data: Any, oracle: R) -> list[Case]:
    """A case for the numbers and one for the labels. What R cannot read is left out, and said."""
    try:
        found, why = _second_reading(data, oracle), "as R does not find them all"
    except NoAnswerError as error:
        found, why = None, f"as {error}"

    def numbers(_: Trial) -> Checks:
        """Every number of your file is the one that R reads there."""
        return _numbers(data, found) if found else ()

    def labels(_: Trial) -> Checks:
        """Every label of your file is the one that R reads there."""
        return _labels(data, found) if found else ()

    own = Catalogue("PQ")

    def add(procedure: Any, requirement: str, lacking: str) -> None:
        absent = lacking and f"{UNCHECKED} {lacking}, {why}"
        own(requirement, Evidence.R_FORMULA, _ORACLE, EXACT, _FILE, absent=absent)(procedure)

    add(numbers, "FIL-1", "" if found else "your file")
    if found:
        if unread := int(found["is_unread"].sum()):
            add(numbers, "FIL-1", f"{unread:,} of your file's numbers")
        add(labels, "FIL-6", "" if np.size(found["labels"]) == len(data.exog) else "your labels")
    return own


def _second_reading(data: Any, oracle: R) -> Answer:
    if not isinstance(data, FileData) or data.origin is None:
        raise NoAnswerError("your data did not come from hs.read")
    return reading.second_reading(data, data.origin, oracle)


def _numbers(data: FileData, found: Answer) -> Checks:
    """Only counts are reported, so that the report holds none of the user's values."""
    ours, theirs, is_read = data.exog.to_numpy(float), found["values"], found["is_unread"] == 0
    codes = data.origin.request.na_numbers if data.origin else []
    theirs = np.where(np.isin(theirs, codes), np.nan, theirs)
    if not _OTHER_NUMBERS.search(data.description):
        yield Check("samples", found["samples"], len(ours))
    # R's parser may round the last bit differently.
    agrees = np.isclose(ours, theirs, rtol=1e-14, atol=0, equal_nan=True)
    yield Check("cells that agree to 14 digits", is_read.sum(), (agrees & is_read).sum())


def _labels(data: FileData, found: Answer) -> Checks:
    def plain(label: Any) -> Any:
        text = "" if pd.isna(label) else " ".join(str(label).casefold().split())
        if re.fullmatch(r"-?\d+(\.\d+)?", text):
            return float(text)
        return "" if text in _GAPS else text.rstrip(".")

    pairs = zip(np.atleast_1d(found["labels"]), pd.Series(data.endog), strict=True)
    yield Check("labels that agree", len(data.exog), sum(plain(a) == plain(b) for a, b in pairs))


@case(
    "FIL-1 FIL-6",
    Evidence.R_FORMULA,
    _ORACLE,
    EXACT,
    WRITTEN,
    live_only="R's second reading of files, which serves your own data",
)
def second_readings(t: Trial) -> Checks:
    """R reads files as the package does, and a file that was misread does not pass."""
    oracle = LiveR()
    semicolons = ROWS.replace(",", ";").replace(".", ",").replace("2000,5", "2.000,5")
    texts = {
        "commas.csv": ROWS.replace("4.5", "NA"),
        "semicolons.csv": "A title\n" + semicolons + "Total;;11,875;2003,001\n",
        "columns.txt": COLUMNS.replace(",", " "),
        "short.csv": ROWS.split(",", 1)[1],
        "no-ids.csv": re.sub(r"(?m)^\w+,", "", ROWS),
        "header.csv": GENES.replace("s1,s2,s3,s4", "a,b,a.1,b.1"),
        "genes.csv": GENES,
        "sheet.csv": SHEET,
        "genes.gct": GCT,
        "labels.cls": "4 2 1\n# a b\n0 1 0 1\n",
        "series.txt": GEO,
    }
    with folder() as place:
        for name, text in texts.items():
            (place / name).write_text(text)
        files: list[tuple[Path, Any, dict[str, Any]]] = [
            *((place / name, "tumour", {}) for name in list(texts)[:5]),
            (place / "header.csv", "header", {}),
            (place / "genes.csv", "tumour", {"sample_sheet": place / "sheet.csv"}),
            (place / "genes.gct", place / "labels.cls", {}),
            (place / "series.txt", "status", {}),
            (FILES / "frame.rds", "tumour", {}),
            (FILES / "pamr.rds", "y", {}),
            (FILES / "matrix.RData", "y", {}),
        ]
        for path, label, options in files:
            data = hs.read(path, label, **options)
            yield Check(path.name, ["passed", "passed"], _verdicts(data, t, oracle))
        (place / "words.csv").write_text(ROWS.replace("4.5", "<LOD"))
        data = hs.read(place / "words.csv", "tumour", na_values=["<LOD", -2])
        yield Check("named gaps", ["passed", "passed"], _verdicts(data, t, oracle))
        data = hs.read(place / "semicolons.csv", "tumour")
        wrong = replace(data, exog=10 * data.exog)
        yield Check("numbers misread tenfold", ["failed", "passed"], _verdicts(wrong, t, oracle))
        wrong = replace(data, endog=pd.Series(list("baba")))
        yield Check("labels swapped", ["passed", "failed"], _verdicts(wrong, t, oracle))
        data = hs.read(place / "commas.csv", "tumour")
        wrong = replace(data, exog=data.exog[1:], endog=pd.Series(list("bab")))
        yield Check("a sample lost", ["failed", "passed"], _verdicts(wrong, t, oracle))
    yield Check(
        "a format that R cannot read",
        ["left out"],
        _verdicts(hs.read(FILES / "eset.rds"), t, oracle),
    )


def _verdicts(data: FileData, t: Trial, oracle: R) -> list[str]:
    def verdict(own: Case) -> str:
        agrees = all(check.expected == check.actual for check in own.procedure(t))
        return "passed" if agrees else "failed"

    return ["left out" if own.absent else verdict(own) for own in cases_on_file(data, oracle)]
