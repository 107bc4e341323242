"""Labels, groups, batches and covariates: in the file, in a sample sheet, or in a CLS file."""

from math import nan
from typing import Any

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from .reading import (
    COLUMNS,
    GENES,
    ROWS,
    SHEET,
    STUDY,
    Known,
    file_case,
    folder,
    gives,
    lines,
    read,
    refused,
    same,
    tabbed,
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
    text = _labelled("NA", "b", "a", "b")
    yield refused("NA", "'NA' may be a missing value or the name of a class", text)
    says = ["'NA' is taken as a name"]
    yield gives("NA as a class", STUDY.but(labels="NA b a b"), text, na_labels="class", says=says)
    known, says = STUDY.but(labels=[None, "b", "a", "b"]), ["'NA' is taken as missing.", absent]
    yield gives("NA as missing", known, text, na_labels="missing", says=says)
    for rare, usual in (("Tumor", "tumor"), ("1.0", "01"), ("x.", "x"), ("a  b", "a b"), ("ﬁ", "fi")):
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
        yield gives(f"groups in a {noun}", STUDY.but(groups=[7, 7, 9, 8]), file, groups="Site", says=says)
        says = f"Batches come from the {noun} 'site'."
        yield gives(f"batches in a {noun}", STUDY.but(batch=[7, 7, 9, 8]), file, batch="site", says=says)
        says = "Read as covariates: 'site'."
        yield gives(f"covariates in a {noun}", STUDY, file, covariates="site", says=says)
        known = STUDY.but(groups=[7, 7, 9, 8]).only([0, 2, 3], [1])
        says = "Left out as asked: 'g1', 's2'."
        yield gives(f"less two, by {noun}", known, file, groups="site", exclude=["g1", "s2"], says=says)
        yield refused(f"less a misspelt {noun}", "`exclude` names 'g00'", file, exclude="g00")
    for name, cells, options, expected in (
        ("numbers", ("61.5", "NA", "", "40"), {}, [61.5, nan, nan, 40.0]),
        ("decimal commas", ("61,5", "2", "3,25", "40"), {}, [61.5, 2.0, 3.25, 40.0]),
        ("three decimals", ("1,234", "2", "3", "4"), {"decimal": ","}, [1.234, 2.0, 3.0, 4.0]),
        ("categories", ("II", "I", "3", "II"), {}, "II I 3 II"),
    ):
        file = _with("age", *cells, separator=";").replace(".", "," if "," in cells[0] else ".")
        yield same(f"a covariate of {name}", expected, read(file, covariates=["age"], **options).covariates["age"])
    mentions = "sample 's2' has 'old' among numbers"
    yield refused("a word in a covariate", mentions, _with("age", 1, "old", 3, "young"), covariates="age")
    yield Check("no covariates asked for", True, read(ROWS).covariates is None)


@file_case(case, "FIL-6")
def repeats(_: Trial) -> Checks:
    """Subjects that repeat are asked about, and names that repeat or look like dates are named."""
    text, says = _with("patient", "p1", "p2", "p1", "p3"), "Left out as ids: 'patient'."
    yield refused("a repeated patient", "'p1'. If they come from one subject", text)
    yield gives("as groups", STUDY.but(groups="p1 p2 p1 p3"), text, groups="patient")
    yield gives("as independent", STUDY, text, groups=False, says=says)
    yield Check("which the fit is then told", True, read(text, groups=False).groups is False)
    yield gives("as a batch", STUDY.but(batch="p1 p2 p1 p3"), text, batch="patient")
    yield gives("left out", STUDY, text, exclude="patient", says="as asked")
    yield gives("in new data", STUDY.but(labels=None), text, None, says=[says, "as text: 'tumour'"])
    yield refused("two patients", "'p1', 'p2'", _with("patient", "p1", "p2", "p1", "p2"))
    for cells in (("p1", "p2", "p3", "p4"), ("p1",) * 4, ("p1", "p2", "NA", "NA"), ("", "", "p1", "p2")):
        yield gives(f"patients {cells}", STUDY, _with("patient", *cells), says=says)
    yield refused("repeated in a sheet", "one subject", GENES, sheet=SHEET.replace("age", "donor").replace("47", "61"))
    text, known = COLUMNS.replace("g2", "g1").replace("s2", "s1"), STUDY.but(features="g1 g1", ids="s1 s1 s3 s4")
    names = "Several features are named 'g1'; all are kept"
    says = [names, "Several samples have the id 's1'.", "set `groups`"]
    yield gives("repeated names", known, text, says=says)
    yield gives("with groups", known.but(groups="a b a b"), text, groups="tumour", says=names)
    text, known = ROWS.replace("g1,g2", "1-Mar,HLA-A"), STUDY.but(features="1-Mar HLA-A")
    yield gives("a gene made into a date", known, text, says="turned the names '1-Mar' into dates")


@file_case(case, "FIL-7")
def sample_sheets(_: Trial) -> Checks:
    """A sample sheet is joined by id, whatever its order. A sample that it lacks is refused."""
    bare, says = ROWS.replace(",a,", ",").replace(",b,", ",").replace("tumour,", ""), "matched by id to the column 'array' of sheet.csv."
    known = STUDY.but(groups=[39, 47, 61, 50])
    for side, text in (("columns", GENES.replace("gene", "")), ("rows", bare)):
        yield gives(f"samples in {side}", known, text, sheet=SHEET, groups="age", says=says)
    spare = "In the sheet but not in the data: 's9'."
    yield gives("spare and blank rows", STUDY, GENES, sheet=SHEET + "7;s9;a\n8;;a\n9;;b\n", says=spare)
    yield gives("a label in both files", STUDY, _labelled(*"0110"), sheet=SHEET)
    yield gives("a sheet of batches alone", STUDY.but(labels=None, batch=[39, 47, 61, 50]), GENES, None, sheet=SHEET, batch="age")
    yield gives("labels in the data, batches in the sheet", STUDY.but(batch="x y y x"), ROWS, sheet="id,run\ns2,y\ns3,y\ns4,x\ns1,x\n", batch="run")
    ages = read(GENES, sheet=SHEET.replace("47", "47,5"), covariates="age").covariates["age"]
    yield same("covariates with a decimal comma", [39.0, 47.5, 61.0, 50.0], ages)
    text = "Title;;\n" + GENES.replace(",", "~").replace(".", ",")
    yield gives("options of the data alone", STUDY, text, sheet=SHEET, skip=1, separator="~", decimal=",")
    comments = tabbed("#Patient|Sample|Tumour\n#1|1|1\nPATIENT_ID|SAMPLE_ID|TUMOUR\n")
    rows = tabbed("p1|s2|b\np2|s3|a\np3|s4|b\np4|s1|a\n")
    yield gives("comments above its header", STUDY, GENES, sheet=comments + rows)
    yield gives("a header that is a comment", STUDY, GENES, sheet=tabbed("#x|id|tumour\n") + rows)
    wrong = SHEET.replace("s2", "S2")
    mentions = "1 sample is not in the column 'array' of sheet.csv: 's2'. Only in the sheet: 'S2'."
    yield refused("an absent sample", mentions, GENES, sheet=wrong)
    says = ["as asked", "not in the data: 'S2'"]
    yield gives("that sample left out", STUDY.only([0, 2, 3]), GENES, sheet=wrong, exclude="s2", says=says)
    yield refused("a sample twice", "'s1' is in the column 'array'", GENES, sheet=SHEET + "39;s1;b\n")
    renamed = GENES.replace("gene", "").replace(",s", ",X")
    yield refused("ids that R renamed", "'X1', 'X2'", renamed, sheet=SHEET.replace(";s", ";"))
    yield refused("no label in it", "must name the column", GENES, "grade", sheet=SHEET)
    yield refused("no label named", "must name the column", GENES, None, sheet=SHEET)
    yield refused("labels alone", "no column of sample ids", GENES, sheet="tumour\na\nb\na\nb\n")
    yield refused("data with no ids", "no sample ids", "u,v\n1.5,2.5\n", sheet=SHEET, samples="rows")


@file_case(case, "FIL-7")
def keys_of_sheets(_: Trial) -> Checks:
    """Of several columns that match the ids, the right one is used, or the reader asks."""
    text, known = GENES.replace(",s", ","), STUDY.but(ids="1 2 3 4")
    yield gives("row numbers beside ids", known, text, sheet=",n,tumour\n1,2,b\n2,3,a\n3,4,b\n4,1,a\n")
    yield gives("row numbers alone", known, text, sheet=",tumour\n2,b\n3,a\n4,b\n1,a\n")
    two = "\ns1,s2,b\ns2,s3,a\ns3,s4,b\ns4,s1,a\n"
    yield refused("two that match", "match both", GENES, sheet="pair,own,tumour" + two)
    yield gives("the one that is named", STUDY, GENES, sheet="pair,own,tumour" + two, ids="own")
    yield gives("the one named like ids", STUDY, GENES, sheet="pair,barcode,tumour" + two)
    yield gives("the one named as in the data", STUDY, GENES, sheet="id,Sample,tumour" + two)
    twice = "x,y,tumour\ns2,s2,b\ns3,s3,a\ns4,s4,b\ns1,s1,a\n"
    yield gives("two that are equal", STUDY, GENES, sheet=twice)
    yield refused("none that match", "4 samples are not in", GENES, sheet="p,q,tumour" + two.replace("s", "t"))
    text = "g1,tube,g2\n1.5,31,-2\n0.25,7,2000.5\n3,90,4.5\n7.125,55,1e-3\n"
    sheet = "tube,g1,tumour\n7,20,b\n90,21,a\n55,22,b\n31,23,a\n"
    yield gives("a column that both have", STUDY.but(ids="31 7 90 55"), text, sheet=sheet)
    for others, is_left_out in (
        (["Score", "Peptides A1"], True),
        (["Score"], True),
        (["Area C1", "Score"], False),
        (["Other 1"], False),
    ):
        text = lines(["protein", *others, "Area A1", "Area B2"], ["P1", *[9] * len(others), 1, 2])
        sheet, name = "column,tumour\nArea B2,b\nArea A1,a\n", f"beside {others}"
        if is_left_out:
            known = Known("P1", ["Area A1", "Area B2"], [[1], [2]], "a b")
            yield gives(name, known, text, sheet=sheet, says=f"does not name: {others[0]!r}")
        else:
            yield refused(name, f"1 sample is not in the column 'column' of sheet.csv: {others[0]!r}", text, sheet=sheet)
    sheet, known = "id,tumour\nB.area,b\nA.area,a\n", Known("P1", "A.area B.area", [[1], [2]], "a b")
    text = "protein,A.area,B.area,A.peaks,B.peaks\nP1,1,2,3,4\n"
    yield gives("samples known by their endings", known, text, sheet=sheet, says="'A.peaks', 'B.peaks'")
    yield refused("another of that ending", "'C.area'", text.replace("B.peaks", "C.area"), sheet=sheet)
    sheet = "id,tumour\nrun11,b\nrun12,a\n"
    yield refused("another of that series", "'run21'", "gene,run11,run12,run21,n\ng,1,2,3,4\n", sheet=sheet)
    yield refused("a sheet of one sample", "'u', 'v'", "gene,s1,u,v\ng,1,2,3\n", sheet="id,tumour\ns1,a\n")


@file_case(case, "FIL-7")
def cls_files(_: Trial) -> Checks:
    """A CLS file's codes are given their names, and its labels go by position."""
    named = {"sheet_name": "y.cls"}
    gsea = "GSEA would give the first name"
    for classes, codes, says in (
        ("a b", "0 1 0 1", ["In y.cls, 0 is 'a', 1 is 'b'."]),
        ("b a", "1 0\n1 0", ["0 is 'b', 1 is 'a'.", gsea]),
        ("b a", "2 1 2 1", ["1 is 'b', 2 is 'a'.", gsea]),
        ("b a", "a b a b", []),
        ("a b", "y x y x", ["y is 'a', x is 'b'."]),
        ("a b c", "0 1 0 1", ["2 is 'c'."]),
    ):
        sheet = f"4 {len(classes.split())} 1\n#{classes}\n{codes}\n"
        yield gives(f"{classes}: {codes!r}", STUDY, GENES, None, sheet=sheet, says=says, **named)
    for sheet in ("4 2\n# a b\na b a b\n", "3 2 1\n# a b\na a b\n"):
        name = f"a sample left out, of {sheet[0]} labels"
        yield gives(name, STUDY.only([0, 2, 3]), GENES, None, sheet=sheet, exclude="s2", says="asked", **named)
    for mentions, sheet in (
        ("4 samples, and y.cls has 3 labels", "3 2 1\n# a b\n0 1 0\n"),
        ("promises 5 samples in 2 classes", "5 2 1\n# a b\n0 1 0 1\n"),
        ("promises 4 samples in 3 classes", "4 3 1\n# a b\n0 1 0 1\n"),
        ("4 samples in 3 ways", "4 2 1\n# a b\n0 1 2 1\n"),
        ("not a CLS file", "#numeric\n#age\n1 2 3 4\n"),
        ("not a CLS file", "4 x 1\n# a b\n0 1 0 1\n"),
        ("not a CLS file", "4 2 1\n0 1 0 1\n"),
        ("not a CLS file", ""),
    ):
        yield refused(repr(sheet), mentions, GENES, None, sheet=sheet, **named)
    with folder() as place:
        (place / "genes.csv").write_text(GENES)
        (place / "y.CLS").write_text("4 2 1\n# a b\n0 1 0 1\n")
        yield same("given as the label", "a b a b", hs.read(place / "genes.csv", place / "y.CLS").endog)
