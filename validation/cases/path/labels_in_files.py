"""Labels, groups, batches and covariates that stand in the file itself."""

from math import nan
from typing import Any

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from .reading import (
    COLUMNS,
    GENES,
    ROWS,
    SHEET,
    STUDY,
    Names,
    file_case,
    gives,
    lines,
    read,
    refused,
    same,
)

case = Catalogue()


def _with(name: str, *cells: Any, separator: str = ",") -> str:
    """The study, with one more column."""
    rows = zip(ROWS.split(), [name, *cells], strict=True)
    return lines(*([*row.split(","), cell] for row, cell in rows), separator=separator)


def _labelled(*labels: str, side: str = "rows") -> str:
    if side == "columns":
        return COLUMNS.replace("a,b,a,b", ",".join(labels))
    rows = [line.split(",") for line in ROWS.split()]
    return lines(*([r[0], k, *r[2:]] for r, k in zip(rows, ["tumour", *labels], strict=True)))


@file_case(case, "FIL-6")
def labels(_: Trial) -> Checks:
    """Labels are numbers only where nothing is lost, and doubtful ones are asked about."""
    absent = "1 sample has no value there."
    for side in ("rows", "columns"):
        for cells, expected in (
            ("10,2,10,-2", [10, 2, 10, -2]),
            ("0.5,2,0.5,2", [0.5, 2.0, 0.5, 2.0]),
            ("01,2,01,2", "01 2 01 2"),
            ("1.1,1.10,1.1,2", "1.1 1.10 1.1 2"),
            ("1e3,2,1e3,2", "1e3 2 1e3 2"),
            ("1,2,,2", [1, 2, None, 2]),
            ("a,b,,b", ["a", "b", None, "b"]),
        ):
            text, says = _labelled(*cells.split(","), side=side), [absent] * (",," in cells)
            yield gives(f"{cells}, in {side}", STUDY.but(labels=expected), text, says=says)
    kinds = [read(_labelled("1", "2", last, "2")).endog.dtype.name for last in ("1", "")]
    yield same("the type of whole labels, and with a gap", "int64 Int64", kinds)
    text = _labelled("NA", "b", "a", "b")
    yield refused("NA", "'NA' may be a missing value or the name of a class", text)
    says = ["'NA' is taken as a name"]
    yield gives("NA as a class", STUDY.but(labels="NA b a b"), text, na_labels="class", says=says)
    known, says = STUDY.but(labels=[None, "b", "a", "b"]), ["'NA' is taken as missing.", absent]
    yield gives("NA as missing", known, text, na_labels="missing", says=says)
    for rare, usual in (
        ("Tumor", "tumor"),
        ("1.0", "01"),
        ("x.", "x"),
        ("a  b", "a b"),
        ("ﬁ", "fi"),
    ):
        text, pair = _labelled(rare, usual, usual, "z"), f"{usual!r}, {rare!r}"
        yield refused(pair, f"{pair} differ only", text)
        known, says = STUDY.but(labels=[usual] * 3 + ["z"]), [f"{pair} are merged as {usual!r}."]
        yield gives(f"{pair}, merged", known, text, similar_labels="merge", says=says)
        known, says = STUDY.but(labels=[rare, usual, usual, "z"]), [f"{pair} are kept apart."]
        yield gives(f"{pair}, kept", known, text, similar_labels="keep", says=says)
    yield refused("a misspelt label", "Did you mean 'tumor'?", ROWS.replace("tumour", "tumor"))
    yield refused("a misspelt label of numbers", "Did you mean 'g1'?", ROWS, "g11")
    yield refused("a label twice", "there 2 times", ROWS.replace("g1", "tumour"))
    says = ["Left out as text: 'Tumour'."]
    yield gives("the label as typed comes first", STUDY, _with("Tumour", *"xxyy"), says=says)


@file_case(case, "FIL-6")
def groups_and_covariates(_: Trial) -> Checks:
    """Groups, batches and covariates are read from their own columns, and are no features."""
    text = _with("site", 7, 7, 9, 8)
    turned = COLUMNS + "site,7,7,9,8\n"
    for noun, file in (("column", text), ("row", turned)):
        says = f"Groups come from the {noun} 'site'."
        yield gives(
            f"groups in a {noun}", STUDY.but(groups=[7, 7, 9, 8]), file, groups="Site", says=says
        )
        says = f"Batches come from the {noun} 'site'."
        yield gives(
            f"batches in a {noun}", STUDY.but(batch=[7, 7, 9, 8]), file, batch="site", says=says
        )
        says = "Read as covariates: 'site'."
        yield gives(f"covariates in a {noun}", STUDY, file, covariates="site", says=says)
        known = STUDY.but(groups=[7, 7, 9, 8]).only([0, 2, 3], [1])
        says = "Left out as asked: 'g1', 's2'."
        yield gives(
            f"less two, by {noun}", known, file, groups="site", exclude=["g1", "s2"], says=says
        )
        yield refused(f"less a misspelt {noun}", "`exclude` names 'g00'", file, exclude="g00")
    for name, cells, options, expected in (
        ("numbers", ("61.5", "NA", "", "40"), {}, [61.5, nan, nan, 40.0]),
        ("decimal commas", ("61,5", "2", "3,25", "40"), {}, [61.5, 2.0, 3.25, 40.0]),
        ("three decimals", ("1,234", "2", "3", "4"), {"decimal": ","}, [1.234, 2.0, 3.0, 4.0]),
        ("categories", ("II", "I", "3", "II"), {}, "II I 3 II"),
        ("stages", ("1", "2", "3a", "2"), {}, "1 2 3a 2"),
        ("logicals", ("TRUE", "false", "NA", "True"), {}, [1.0, 0.0, nan, 1.0]),
    ):
        file = _with("age", *cells, separator=";").replace(".", "," if "," in cells[0] else ".")
        yield same(
            f"a covariate of {name}",
            expected,
            read(file, covariates=["age"], **options).covariates["age"],
        )
    mentions = "sample 's2' has 'old' among numbers"
    yield refused(
        "a word in a covariate", mentions, _with("age", 1, "old", 3, "young"), covariates="age"
    )
    doubtful = _with("age", 1, "1,234", 3, 4, separator="\t")
    yield refused("a covariate that may be thousands", "'1,234' among", doubtful, covariates="age")
    yield Check("no covariates asked for", True, read(ROWS).covariates is None)


@file_case(case, "FIL-6")
def repeats(_: Trial) -> Checks:
    """Subjects that repeat are asked about, and names that repeat or look like dates are named."""
    says: Names
    text, says = _with("patient", "p1", "p2", "p1", "p3"), "Left out as ids: 'patient'."
    yield refused("a repeated patient", "'p1'. If they come from one subject", text)
    yield gives("as groups", STUDY.but(groups="p1 p2 p1 p3"), text, groups="patient")
    yield gives("as independent", STUDY, text, groups=False, says=says)
    yield Check("which the fit is then told", True, read(text, groups=False).groups is False)
    yield gives("as a batch", STUDY.but(batch="p1 p2 p1 p3"), text, batch="patient")
    yield gives("left out", STUDY, text, exclude="patient", says="as asked")
    yield gives("in new data", STUDY.but(labels=None), text, None, says=[says, "as text: 'tumour'"])
    for name in ("host_subject_id", "case_id", "submitter_id", "ID", "FID"):
        yield refused(name, f'groups="{name}"', _with(name, "p1", "p2", "p1", "p3"))
    for name, is_asked in (("plate_id", False), ("family_id", True)):
        many = lines([name, "tumour", "g"], *([f"p{k % 2}", "ab"[k // 5], 1.5] for k in range(10)))
        if is_asked:
            yield refused(f"five to each {name}", "one subject", many)
        else:
            yield same(f"five to each {name}", "g", read(many).exog.columns)
    yield refused("two patients", "'p1', 'p2'", _with("patient", "p1", "p2", "p1", "p2"))
    for cells in (
        ("p1", "p2", "p3", "p4"),
        ("p1",) * 4,
        ("p1", "p2", "NA", "NA"),
        ("", "", "p1", "p2"),
    ):
        yield gives(f"patients {cells}", STUDY, _with("patient", *cells), says=says)
    yield refused(
        "repeated in a sheet",
        "one subject",
        GENES,
        sheet=SHEET.replace("age", "donor").replace("47", "61"),
    )
    text, known = (
        COLUMNS.replace("g2", "g1").replace("s2", "s1"),
        STUDY.but(features="g1 g1", ids="s1 s1 s3 s4"),
    )
    names = "Several features are named 'g1'; all are kept"
    yield refused("repeated names", 'pass groups="sample"', text)
    yield gives("as groups", known.but(groups="s1 s1 s3 s4"), text, groups="sample", says=names)
    yield gives("as independent", known, text, groups=False, says=names)
    yield gives("with groups", known.but(groups="a b a b"), text, groups="tumour", says=names)
    text, known = ROWS.replace("g1,g2", "1-Mar,HLA-A"), STUDY.but(features="1-Mar HLA-A")
    yield gives("a gene made into a date", known, text, says="turned the names '1-Mar' into dates")
