"""Labels that are kept in a file of their own: a sample sheet or a CLS file."""

import re

from few_rows import assert_same
from reading import GENES, ROWS, SHEET, STUDY, Known, assert_reads, assert_refused, read, tabbed


def test_a_sample_sheet_is_joined_by_id_and_must_have_every_sample():
    bare = ROWS.replace(",a,", ",").replace(",b,", ",").replace("tumour,", "")
    says = "matched by id to the column 'array' of sheet.csv."
    known = STUDY.but(groups=[39, 47, 61, 50])
    for text in (GENES.replace("gene", ""), bare):
        assert_reads(known, text, sheet=SHEET, groups="age", says=says)
    spare = "In the sheet but not in the data: 's9'."
    assert_reads(STUDY, GENES, sheet=SHEET + "7;s9;a\n8;;a\n9;;b\n", says=spare)
    assert_reads(STUDY, ROWS.replace(",a,", ",0,").replace(",b,", ",1,"), sheet=SHEET)
    known = STUDY.but(ids="pool s2 s3 s4", labels=None, batch=[39, 47, 61, 50])
    text, sheet = (each.replace("s1", "pool") for each in (GENES, SHEET))
    assert_reads(known, text, None, sheet=sheet, batch="age")
    runs = "id,run\ns2,y\ns3,y\ns4,x\ns1,x\n"
    assert_reads(STUDY.but(batch="x y y x"), ROWS, sheet=runs, batch="run")
    ages = read(GENES, sheet=SHEET.replace("47", "47,5"), covariates="age").covariates["age"]
    assert_same(ages, [39.0, 47.5, 61.0, 50.0])  # covariates with a decimal comma
    sheet = "id,tumour,run,weight,age\ns2,b,y,72,2\ns3,a,z,73,3\ns4,b,y,74,4\ns1,a,x,71,1\n"
    both = ROWS.replace("\n", ",9,q\n").replace("g2,9,q", "g2,age,run")
    data = read(both, sheet=sheet, batch="run", covariates=["weight", "age"])
    assert_same(data.batch, "x y z y")  # batches in both files are the sheet's
    assert data.covariates.to_dict("list") == {"weight": [71, 72, 73, 74], "age": [1, 2, 3, 4]}
    known, encoded = STUDY.but(labels="a € a €"), SHEET.replace(";b", ";€").encode("cp1252")
    assert_reads(known, GENES, sheet=encoded, encoding="cp1252")  # the encoding is the sheet's too
    text = "Title;;\n" + GENES.replace(",", "~").replace(".", ",")
    assert_reads(STUDY, text, sheet=SHEET, skip=1, separator="~", decimal=",")
    comments = tabbed("#Patient|Sample|Tumour\n#1|1|1\nPATIENT_ID|SAMPLE_ID|TUMOUR\n")
    rows = tabbed("p1|s2|b\np2|s3|a\np3|s4|b\np4|s1|a\n")
    assert_reads(STUDY, GENES, sheet=comments + rows)  # comments above its header
    assert_reads(STUDY, GENES, sheet=tabbed("#x|id|tumour\n#a note\n") + rows)  # a header with a #
    assert_reads(STUDY, GENES, sheet=SHEET.replace("47", "4.700"))  # its numbers raise no doubt
    assert_reads(STUDY.only([0]), ROWS[: ROWS.index("s2")], sheet="tube,tumour\ns1,a\n")
    sheet = "id,tumour,copy\ns2,b,0.25\ns3,a,3\ns4,b,7.125\ns1,a,1.5\n"
    assert_reads(STUDY, bare, sheet=sheet)  # a feature that the sheet repeats is no id
    wrong = SHEET.replace("s2", "S2")
    mentions = "1 sample is not in the column 'array' of sheet.csv: 's2'. Only in the sheet: 'S2'."
    assert_refused(mentions, GENES, sheet=wrong)
    says = ["as asked", "not in the data: 'S2'"]
    assert_reads(STUDY.only([0, 2, 3]), GENES, sheet=wrong, exclude="s2", says=says)
    assert_refused("'s1' is in the column 'array'", GENES, sheet=SHEET + "39;s1;b\n")
    renamed = GENES.replace("gene", "").replace(",s", ",X")
    assert_refused("'X1', 'X2'", renamed, sheet=SHEET.replace(";s", ";"))
    assert_refused("not in the column 'array'", GENES, sheet=re.sub("s([234])", r"t\1", SHEET))
    assert_refused("must name the column", GENES, "grade", sheet=SHEET)
    assert_refused("must name the column", GENES, None, sheet=SHEET)
    assert_refused("no column of sample ids", GENES, sheet="tumour\na\nb\na\nb\n")
    assert_refused("no sample ids", "u,v\n1.5,2.5\n", sheet=SHEET, samples="rows")


def test_of_several_columns_that_match_the_ids_the_right_one_is_used_or_the_reader_asks():
    text, known = GENES.replace(",s", ","), STUDY.but(ids="1 2 3 4")
    mixed = "\n1,2,b\n2,3,a\n3,4,b\n4,1,a\n"
    for header in (",id", "No,Mouse", "id,sample", "Row number,Barcode"):
        assert_reads(known, text, sheet=f"{header},tumour{mixed}")
    for header, name in ((",n", "n"), ("No,tube", "tube"), ("Patient,Array", "Array")):
        sheet = f"{header},tumour{mixed}"
        assert_refused("match both", text, sheet=sheet)
        assert_reads(known, text, sheet=sheet, ids=name)
    sheet = ",run,tumour\n2,1,b\n3,2,a\n4,3,b\n1,4,a\n"
    assert_reads(known, text, sheet=sheet, ids="")  # row names, said to be the ids
    for sheet in (
        "No,Mouse,tumour\n1,02,b\n2,03,a\n3,04,b\n4,01,a\n",  # padded
        "No,Mouse,tumour" + mixed.replace("4,1", "4,5"),  # incomplete
    ):
        assert_refused("column 'Mouse'", text, sheet=sheet)
    sheet = "Mouse,tube,tumour\n1,2,b\n2,3,a\n3,4,b\n3,1,a\n"
    assert_reads(
        known.but(groups=[3, 1, 2, 3]), text, sheet=sheet, groups="Mouse"
    )  # numbered groups
    for sheet in (
        ",site,tumour\n2,x,b\n3,x,a\n4,y,b\n1,y,a\n",  # row numbers, and nothing else distinct
        "run,tube,tumour\n3,2,b\n4,3,a\n5,4,b\n6,1,a\n",  # only half of the runs match
    ):
        assert_reads(known, text, sheet=sheet)
    sheet = "grade,tube,tumour\n1,2,b\n2,3,a\n3,4,b\n3,1,a\nX,9,a\n"
    assert_reads(known, text, sheet=sheet, says="not in the data")  # grades repeat, so are no ids
    sheet = ",tube,tumour\n1,p2,b\n2,p3,a\n3,p4,b\n4,p1,a\n"
    assert_refused("4 samples are not in", text, sheet=sheet)
    later, sheet = text.replace(",1,", ",5,"), ",id,tumour\n2,p,b\n3,q,a\n4,r,b\n5,s,a\n"
    assert_reads(known.but(ids="5 2 3 4"), later, sheet=sheet)  # row names that are no count
    both = re.sub(r"\ns(\d)", r"\n\1,s\1", ROWS).replace("sample", "id,sample")
    sheet = "id,x,tumour\n1,s2,b\n2,s3,a\n3,s4,b\n4,s1,a\npool,s9,a\n"
    assert_same(read(both, sheet=sheet).endog, "a b a b")  # names outrank numbers
    assert_refused("4 samples are not in", both.removeprefix("id"), sheet=sheet.replace("s", "t"))
    text, known = GENES.replace("s1,s2,s3,s4", "7,007,1.10,1.1"), STUDY.but(ids="7 007 1.10 1.1")
    sheet = "tumour,n\nb,1.1\nb,007\na,1.10\na,7\n"
    assert_reads(known, text, sheet=sheet)  # ids that are equal as numbers
    two = "\ns1,s2,b\ns2,s3,a\ns3,s4,b\ns4,s1,a\n"
    assert_refused("match both", GENES, sheet="pair,own,tumour" + two)
    assert_reads(STUDY, GENES, sheet="pair,own,tumour" + two, ids="own")  # the one that is named
    assert_reads(STUDY, GENES, sheet="pair,barcode,tumour" + two)  # the one named like ids
    assert_reads(STUDY, GENES, sheet="id,Sample,tumour" + two)  # the one named as in the data
    assert_reads(STUDY, GENES, sheet="x,y,tumour\ns2,s2,b\ns3,s3,a\ns4,s4,b\ns1,s1,a\n")  # equal
    assert_refused("4 samples are not in", GENES, sheet="p,q,tumour" + two.replace("s", "t"))
    text = "g1,tube,g2\n1.5,31,-2\n0.25,7,2000.5\n3,90,4.5\n7.125,55,1e-3\n"
    sheet = "tube,g1,g2,tumour\n7,20,2000.5,b\n90,21,4.5,a\n55,22,0.001,b\n31,23,-2,a\n"
    assert_reads(STUDY.but(ids="31 7 90 55"), text, sheet=sheet)  # a column that both have


def test_columns_named_unlike_the_sheets_samples_are_left_out():
    sheet = "column,tumour\nArea B2,b\nArea A1,a\n"
    for others, scores in (("Score", "9"), ("Score,Peptides A1", "9,9")):
        text = f"protein,{others},Area A1,Area B2\nP1,{scores},1,2\n"
        known = Known("P1", ["Area A1", "Area B2"], [[1], [2]], "a b")
        assert_reads(known, text, sheet=sheet, says="does not name: 'Score'")
    mentions = "1 sample is not in the column 'column' of sheet.csv: 'Area C1'"
    assert_refused(mentions, text.replace("Peptides A1", "Area C1"), sheet=sheet)
    sheet = "id,tumour\nB.area,b\nA.area,a\n"
    known = Known("P1", "A.area B.area", [[1], [2]], "a b")
    text = "protein,A.area,B.area,A.peaks,B.peaks\nP1,1,2,3,4\n"
    assert_reads(known, text, sheet=sheet, says="'A.peaks', 'B.peaks'")
    assert_refused("'C.area'", text.replace("B.peaks", "C.area"), sheet=sheet)
    sheet = "id,tumour\nrun11,b\nrun12,a\n"
    assert_refused(": 'pool21'.", "gene,run11,run12,pool21,n\ng,1,2,3,4\n", sheet=sheet)


def test_the_codes_of_a_cls_file_get_their_names_and_go_by_position():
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
        assert_reads(STUDY, GENES, None, sheet=sheet, says=says, **named)
    known, sheet = STUDY.but(labels=[1, 0, 1, 0]), "4 2 1\n# 1 0\n1 0 1 0\n"
    assert_reads(known, GENES, None, sheet=sheet, **named)  # classes whose names are codes
    known, sheet = STUDY.but(labels="NA b NA b"), "4 2 1\n# NA b\nNA b NA b\n"
    assert_reads(known, GENES, None, sheet=sheet, says="as a name", **named)  # a class called NA
    for sheet in ("4 2\n# a b\na b a b\n", "3 2 1\n# a b\na a b\n"):
        known = STUDY.only([0, 2, 3])
        assert_reads(known, GENES, None, sheet=sheet, exclude="s2", says="asked", **named)
    for mentions, sheet in (
        ("4 samples, and y.cls has 3 labels", "3 2 1\n# a b\n0 1 0\n"),
        ("promises 5 samples in 2 classes", "5 2 1\n# a b\n0 1 0 1\n"),
        ("promises 4 samples in 3 classes", "4 3 1\n# a b\n0 1 0 1\n"),
        ("4 samples in 3 ways", "4 2 1\n# a b\n0 1 2 1\n"),
        ("not a CLS file", "#numeric\n#age\n1 2 3 4\n"),
        *(("not a CLS file", f"{sizes} 1\n# a b\n0 1 0 1\n") for sizes in ("4 x", "x 2")),
        ("not a CLS file", "4 2 1\n0 1 0 1\n"),
        ("not a CLS file", ""),
    ):
        assert_refused(mentions, GENES, None, sheet=sheet, **named)


def test_a_cls_file_may_be_given_as_the_label(tmp_path):
    (tmp_path / "y.CLS").write_text("4 2 1\n# a b\n0 1 0 1\n")
    assert_same(read(GENES, tmp_path / "y.CLS").endog, "a b a b")
