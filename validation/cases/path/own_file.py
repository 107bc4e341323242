"""The user's own file, read a second time by R."""

import re
from dataclasses import replace
from functools import partial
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
from .formats import AS_OBJECTS, AS_TEXT
from .layouts import laboratory_files
from .own_data import OWN_DATA
from .reading import FEW, FILES, written_by_r

case = Catalogue()
_ORACLE = "R's scan, readRDS and load, at the names of the features and the samples"
_NEEDS_R = "R's second reading of files, which serves your own data"
_FILE = drawn_by_case(f"{OWN_DATA}, as a file", "The file that your data were read from.")
# A description that says so has numbers in line with the samples that are no sample's.
_OTHER_NUMBERS = re.compile("sums up|Left out as (asked|desc|columns|other|rows)|GCT|SomaScan")
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."}
_UNTIDY = {
    "totalled.csv": "A title\nid;tumour;g\ns1;a;1,5\ns2;b;2.000,5\ns3;a;3\nTotal;;2005\n",
    "no-ids.csv": "tumour,g,h\na,1.5,-2\nb,0.25,1e-3\n",
    "header.csv": "gene,a,b,a.1,b.1\ng,1.5,0.25,3,7.125\nh,-2,2000.5,4.5,1e-3\n",
    "words.csv": "sample,tumour,g,h\ns1,a,1.5,-2\ns2,b,0.25,<LOD\ns3,a,3,4.5\n",
}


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
        absent = lacking and f"the reading of {lacking}, {why}"
        own(requirement, Evidence.R_FORMULA, _ORACLE, EXACT, _FILE, absent=absent)(procedure)

    add(numbers, "FIL-1", "" if found else "your file")
    if found:
        if unread := int(found["is_unread"].sum()):
            add(numbers, "FIL-1", f"{unread:,} of your file's numbers")
        add(labels, "FIL-3", "" if np.size(found["labels"]) == len(data.exog) else "your labels")
    return own


def _second_reading(data: Any, oracle: R) -> Answer:
    if not isinstance(data, FileData):
        raise NoAnswerError("your data did not come from hs.read")
    return reading.second_reading(data, data.origin, oracle)


def _numbers(data: FileData, found: Answer) -> Checks:
    """Only counts are reported, so that the report holds none of the user's values."""
    ours, theirs, is_read = data.exog.to_numpy(float), found["values"], found["is_unread"] == 0
    theirs = np.where(np.isin(theirs, data.origin.request.na_numbers), np.nan, theirs)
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


@case("FIL-1 FIL-3", Evidence.R_FORMULA, _ORACLE, EXACT, FEW, live_only=_NEEDS_R)
def second_readings(t: Trial) -> Checks:
    """R reads files as the package does, and a file that was misread does not pass."""
    oracle, sound = LiveR(), ["passed", "passed"]

    def verdicts(data: FileData) -> list[str]:
        def verdict(own: Case) -> str:
            agrees = all(check.expected == check.actual for check in own.procedure(t))
            return "passed" if agrees else "failed"

        return ["left out" if own.absent else verdict(own) for own in cases_on_file(data, oracle)]

    for code in (AS_TEXT, AS_OBJECTS):
        with written_by_r(t, code) as place:
            for path in sorted(place.iterdir()):
                yield Check(path.name, sound, verdicts(hs.read(path, "tumour")))
    with laboratory_files(t) as place:
        for name, text in _UNTIDY.items():
            (place / name).write_text(text)
        read = partial(hs.read, label="tumour")
        for data in (
            *(read(place / name) for name in ("totalled.csv", "no-ids.csv", "series.txt")),
            read(place / "header.csv", label="header"),
            read(place / "words.csv", na_values=["<LOD", -2]),
            read(place / "counts.txt", sample_sheet=place / "sheet.csv"),
            read(place / "genes.gct", label=place / "labels.cls"),
        ):
            yield Check(data.description.partition(":")[0], sound, verdicts(data))
        (place / "plain.csv").write_text(_UNTIDY["words.csv"].replace("<LOD", "NA"))
        data = read(place / "plain.csv")
        tenfold = replace(data, exog=10 * data.exog)
        yield Check("numbers misread tenfold", ["failed", "passed"], verdicts(tenfold))
        swapped = replace(data, endog=pd.Series(list("bab")))
        yield Check("labels swapped", ["passed", "failed"], verdicts(swapped))
        shorter = replace(data, exog=data.exog[1:], endog=pd.Series(list("ba")))
        yield Check("a sample lost", ["failed", "passed"], verdicts(shorter))
    yield Check("a format that R cannot read", ["left out"], verdicts(hs.read(FILES / "eset.rds")))
