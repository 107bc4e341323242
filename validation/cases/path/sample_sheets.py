"""Labels that are kept in a file of their own: a sample sheet or a CLS file."""

import hdlssstat as hs

from ...case import Catalogue, Checks, Trial
from .reading import (
    GENES,
    ROWS,
    SHEET,
    STUDY,
    Known,
    Names,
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


@file_case(case, "FIL-7")
def sample_sheets(_: Trial) -> Checks:
    """A sample sheet is joined by id, whatever its order. A sample that it lacks is refused."""
    says: Names
    bare, says = (
        ROWS.replace(",a,", ",").replace(",b,", ",").replace("tumour,", ""),
        "matched by id to the column 'array' of sheet.csv.",
    )
    known = STUDY.but(groups=[39, 47, 61, 50])
    for side, text in (("columns", GENES.replace("gene", "")), ("rows", bare)):
        yield gives(f"samples in {side}", known, text, sheet=SHEET, groups="age", says=says)
    spare = "In the sheet but not in the data: 's9'."
    yield gives(
        "spare and blank rows", STUDY, GENES, sheet=SHEET + "7;s9;a\n8;;a\n9;;b\n", says=spare
    )
    yield gives(
        "a label in both files",
        STUDY,
        ROWS.replace(",a,", ",0,").replace(",b,", ",1,"),
        sheet=SHEET,
    )
    yield gives(
        "a sheet of batches alone",
        STUDY.but(labels=None, batch=[39, 47, 61, 50]),
        GENES,
        None,
        sheet=SHEET,
        batch="age",
    )
    yield gives(
        "labels in the data, batches in the sheet",
        STUDY.but(batch="x y y x"),
        ROWS,
        sheet="id,run\ns2,y\ns3,y\ns4,x\ns1,x\n",
        batch="run",
    )
    ages = read(GENES, sheet=SHEET.replace("47", "47,5"), covariates="age").covariates["age"]
    yield same("covariates with a decimal comma", [39.0, 47.5, 61.0, 50.0], ages)
    sheet = "id,tumour,run,weight,age\ns2,b,y,72,2\ns3,a,z,73,3\ns4,b,y,74,4\ns1,a,x,71,1\n"
    both = (
        ROWS.replace("g1,g2", "g1,g2,age,run").replace("\ns", ",9,q\ns").replace("run,9,q", "run")
    )
    data = read(both[:-1] + ",9,q\n", sheet=sheet, batch="run", covariates=["weight", "age"])
    yield same("batches in both files are the sheet's", "x y z y", data.batch)
    for name, values in (("age", [1.0, 2.0, 3.0, 4.0]), ("weight", [71.0, 72.0, 73.0, 74.0])):
        yield same(f"so is the covariate {name}", values, data.covariates[name])
    known, encoded = STUDY.but(labels="a € a €"), SHEET.replace(";b", ";€").encode("cp1252")
    yield gives("the encoding is the sheet's too", known, GENES, sheet=encoded, encoding="cp1252")
    text = "Title;;\n" + GENES.replace(",", "~").replace(".", ",")
    yield gives(
        "options of the data alone", STUDY, text, sheet=SHEET, skip=1, separator="~", decimal=","
    )
    comments = tabbed("#Patient|Sample|Tumour\n#1|1|1\nPATIENT_ID|SAMPLE_ID|TUMOUR\n")
    rows = tabbed("p1|s2|b\np2|s3|a\np3|s4|b\np4|s1|a\n")
    yield gives("comments above its header", STUDY, GENES, sheet=comments + rows)
    yield gives("a header that is a comment", STUDY, GENES, sheet=tabbed("#x|id|tumour\n") + rows)
    sheet = tabbed("#x|id|tumour\n#a note\n") + rows
    yield gives("a comment under its header", STUDY, GENES, sheet=sheet)
    wrong = SHEET.replace("s2", "S2")
    mentions = "1 sample is not in the column 'array' of sheet.csv: 's2'. Only in the sheet: 'S2'."
    yield refused("an absent sample", mentions, GENES, sheet=wrong)
    says = ["as asked", "not in the data: 'S2'"]
    yield gives(
        "that sample left out", STUDY.only([0, 2, 3]), GENES, sheet=wrong, exclude="s2", says=says
    )
    yield refused(
        "a sample twice", "'s1' is in the column 'array'", GENES, sheet=SHEET + "39;s1;b\n"
    )
    renamed = GENES.replace("gene", "").replace(",s", ",X")
    yield refused("ids that R renamed", "'X1', 'X2'", renamed, sheet=SHEET.replace(";s", ";"))
    yield refused("no label in it", "must name the column", GENES, "grade", sheet=SHEET)
    yield refused("no label named", "must name the column", GENES, None, sheet=SHEET)
    yield refused("labels alone", "no column of sample ids", GENES, sheet="tumour\na\nb\na\nb\n")
    yield refused(
        "data with no ids", "no sample ids", "u,v\n1.5,2.5\n", sheet=SHEET, samples="rows"
    )


@file_case(case, "FIL-7")
def keys_of_sheets(_: Trial) -> Checks:
    """Of several columns that match the ids, the right one is used, or the reader asks."""
    text, known = GENES.replace(",s", ","), STUDY.but(ids="1 2 3 4")
    mixed = "\n1,2,b\n2,3,a\n3,4,b\n4,1,a\n"
    for header in (",id", "No,Mouse", "id,sample", "Row number,Barcode"):
        yield gives(f"numbers under {header}", known, text, sheet=f"{header},tumour{mixed}")
    for header, name in ((",n", "n"), ("No,tube", "tube"), ("Patient,Array", "Array")):
        sheet = f"{header},tumour{mixed}"
        yield refused(f"numbers under {header}", "match both", text, sheet=sheet)
        yield gives(f"{name}, said to be the ids", known, text, sheet=sheet, ids=name)
    sheet = ",run,tumour\n2,1,b\n3,2,a\n4,3,b\n1,4,a\n"
    yield gives("row names, said to be the ids", known, text, sheet=sheet, ids="")
    for name, sheet in (
        ("padded", "No,Mouse,tumour\n1,02,b\n2,03,a\n3,04,b\n4,01,a\n"),
        ("incomplete", "No,Mouse,tumour" + mixed.replace("4,1", "4,5")),
    ):
        yield refused(f"serial numbers beside {name} ids", "column 'Mouse'", text, sheet=sheet)
    sheet = "Mouse,tube,tumour\n1,2,b\n2,3,a\n3,4,b\n3,1,a\n"
    grouped = known.but(groups=[3, 1, 2, 3])
    yield gives("numbered groups", grouped, text, sheet=sheet, groups="Mouse")
    sheet = ",id,tumour\n1,p2,b\n2,p3,a\n3,p4,b\n4,p1,a\n"
    yield refused("row numbers beside other ids", "4 samples are not in", text, sheet=sheet)
    hundreds, sheet = GENES.replace(",s", ",10"), ",id,tumour\n102,p,b\n103,q,a\n104,r,b\n101,s,a\n"
    yield gives("numbers as row names", known.but(ids="101 102 103 104"), hundreds, sheet=sheet)
    yield gives("row numbers alone", known, text, sheet=",tumour\n2,b\n3,a\n4,b\n1,a\n")
    text, known = GENES.replace("s1,s2,s3,s4", "7,007,1.10,1.1"), STUDY.but(ids="7 007 1.10 1.1")
    sheet = "tumour,n\nb,1.1\nb,007\na,1.10\na,7\n"
    yield gives("ids that are equal as numbers", known, text, sheet=sheet)
    two = "\ns1,s2,b\ns2,s3,a\ns3,s4,b\ns4,s1,a\n"
    yield refused("two that match", "match both", GENES, sheet="pair,own,tumour" + two)
    yield gives("the one that is named", STUDY, GENES, sheet="pair,own,tumour" + two, ids="own")
    yield gives("the one named like ids", STUDY, GENES, sheet="pair,barcode,tumour" + two)
    yield gives("the one named as in the data", STUDY, GENES, sheet="id,Sample,tumour" + two)
    twice = "x,y,tumour\ns2,s2,b\ns3,s3,a\ns4,s4,b\ns1,s1,a\n"
    yield gives("two that are equal", STUDY, GENES, sheet=twice)
    yield refused(
        "none that match", "4 samples are not in", GENES, sheet="p,q,tumour" + two.replace("s", "t")
    )
    text = "g1,tube,g2\n1.5,31,-2\n0.25,7,2000.5\n3,90,4.5\n7.125,55,1e-3\n"
    sheet = "tube,g1,tumour\n7,20,b\n90,21,a\n55,22,b\n31,23,a\n"
    yield gives("a column that both have", STUDY.but(ids="31 7 90 55"), text, sheet=sheet)
    for others, is_left_out in (
        (["Score", "Peptides A1"], True),
        (["Score"], True),
        (["Area C1", "Score"], False),
    ):
        text = lines(["protein", *others, "Area A1", "Area B2"], ["P1", *[9] * len(others), 1, 2])
        sheet, name = "column,tumour\nArea B2,b\nArea A1,a\n", f"beside {others}"
        if is_left_out:
            known = Known("P1", ["Area A1", "Area B2"], [[1], [2]], "a b")
            yield gives(name, known, text, sheet=sheet, says=f"does not name: {others[0]!r}")
        else:
            yield refused(
                name,
                f"1 sample is not in the column 'column' of sheet.csv: {others[0]!r}",
                text,
                sheet=sheet,
            )
    sheet, known = (
        "id,tumour\nB.area,b\nA.area,a\n",
        Known("P1", "A.area B.area", [[1], [2]], "a b"),
    )
    text = "protein,A.area,B.area,A.peaks,B.peaks\nP1,1,2,3,4\n"
    yield gives(
        "samples known by their endings", known, text, sheet=sheet, says="'A.peaks', 'B.peaks'"
    )
    yield refused(
        "another of that ending", "'C.area'", text.replace("B.peaks", "C.area"), sheet=sheet
    )
    sheet = "id,tumour\nrun11,b\nrun12,a\n"
    text = "gene,run11,run12,pool21,n\ng,1,2,3,4\n"
    yield refused("another numbered sample", ": 'pool21'.", text, sheet=sheet)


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
        ("a b c", "y x y x", ["y is 'a', x is 'b'."]),
        ("a b c", "0 1 0 1", ["2 is 'c'."]),
    ):
        sheet = f"4 {len(classes.split())} 1\n#{classes}\n{codes}\n"
        yield gives(f"{classes}: {codes!r}", STUDY, GENES, None, sheet=sheet, says=says, **named)
    known, sheet = STUDY.but(labels=[1, 0, 1, 0]), "4 2 1\n# 1 0\n1 0 1 0\n"
    yield gives("classes whose names are codes", known, GENES, None, sheet=sheet, **named)
    known, sheet = STUDY.but(labels="NA b NA b"), "4 2 1\n# NA b\nNA b NA b\n"
    yield gives("a class called NA", known, GENES, None, sheet=sheet, says="as a name", **named)
    for sheet in ("4 2\n# a b\na b a b\n", "3 2 1\n# a b\na a b\n"):
        name = f"a sample left out, of {sheet[0]} labels"
        yield gives(
            name,
            STUDY.only([0, 2, 3]),
            GENES,
            None,
            sheet=sheet,
            exclude="s2",
            says="asked",
            **named,
        )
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
        yield same(
            "given as the label", "a b a b", hs.read(place / "genes.csv", place / "y.CLS").endog
        )
