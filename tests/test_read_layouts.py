"""Which way round a table is, and which of its columns are samples."""

from math import nan

import pytest
from reading import COLUMNS, GENES, ROWS, SHEET, STUDY, Known, assert_reads, assert_refused, lines

from hdlssstat.validation.problems import frozen_random

ASKS = 'samples="rows" or samples="columns"'
DESCRIBED = "Left out as descriptions of the features"


def grid(corner, across, down, whole=False):
    """A table, and what it holds if its samples are in rows, and if they are in columns."""
    header, stub = across.split(), down.split()
    values = frozen_random(0).randint(0, 9, (len(stub), len(header))) + (0 if whole else 0.5)
    text = lines([corner, *header], *([k, *row] for k, row in zip(stub, values, strict=True)))
    return text, Known(header, stub, values), Known(stub, header, values.T)


def test_the_names_show_which_way_round_a_table_is_or_the_reader_asks():
    for side, corner, across, down in (
        *(("columns", corner, "u v w", "x y") for corner in ("gene", "Taxa", "Protein.Group")),
        ("columns", "Probe_ID", "u v", "11 7 23"),
        ("columns", "", "GSM1 GSM2 GSM3", "x y"),
        ("columns", "", "u v w", "1007_s_at ENSG000001"),
        ("columns", "sample", "TCGA-01 TCGA-02", "x y z"),
        ("rows", "", "u v", "sample_1 sample_2 sample_3"),
        ("rows", "", "ILMN_1 cg00000029", "x y z"),
        ("rows", "patient", "u v", "x y z"),
        ("rows", "sample", "u v", "s1 s2 s3"),
        ("rows", "sample", "u v", "x y"),
        ("ask", "", "u GSM1 GSM2", "x y"),
        ("ask", "code", "u v", "x y z"),
        ("ask", "", "ENSG000001 ENSG000002", "1007_s_at 1053_at 117_at"),
        ("ask", "Sample", "u v", "x y z"),
        ("ask", "sample", "u v", "s1 s2 z"),
    ):
        text, in_rows, in_columns = grid(corner, across, down)
        if side == "ask":
            assert_refused(ASKS, text, None)
        else:
            assert_reads(in_rows if side == "rows" else in_columns, text, None)
    wide = "x" * 30 + ",a,b,c,d,e\np,1,2,3,4,5\nq,NA,2,3,4,5\nr,1,2,3,4,5\n"
    for mentions, text in (
        (f"[{'x' * 24} | a | b | c | d] [p | 1 | 2 | 3 | 4] [q | NA | 2 | 3 | 4].", wide),
        (ASKS, "Genus,u\na,1\na,2\n"),  # features or classes
        (ASKS, "nm,u\n4.5,1\n5.5,3\n6.5,2\n"),  # wavelengths or measurements
        (ASKS, "patient,u,v\nx,a,b\ny,1,2\n"),  # perhaps a row of labels
        ("2 samples by 0 features", "patient,site\nx,north\ny,south\n"),
        ("No column holds data", "gene\nx\ny\n"),
    ):
        assert_refused(mentions, text, None)
    bare = Known("u v", [1, 2, 3], [[1.5, 2.5], [0.5, 4], [5, 6]])
    for corner in ("u", "protein"):
        assert_reads(bare.but(features=[corner, "v"]), f"{corner},v\n1.5,2.5\n0.5,4\n5,6\n", None)


def test_the_label_shows_which_way_round_a_table_is():
    for header, label, labels in (
        ("GENES,a,b,a,b", "header", "a b a b"),
        ("tumour,a,b,a,b", "Tumour", "a b a b"),
        ("gene,a,a.1,b,a.2", "header", "a a b a"),  # numbered by R
        ("gene,a.1,a.2,b.1,b.2", "header", "a.1 a.2 b.1 b.2"),  # numbers that R did not add
        ("gene,protein,b,protein,b", "header", "protein b protein b"),  # named like a description
    ):
        text, known = GENES.replace("gene,s1,s2,s3,s4", header), STUDY.but(ids=[1, 2, 3, 4])
        assert_reads(known.but(labels=labels), text, label, says="from the header.")
    for side, across, down in (
        ("columns", "a b a b a b", "GSM1 GSM2"),
        ("rows", "a b a b", "x x x y y y"),
        ("rows", "a b a b", "x x y y"),
    ):
        text, in_rows, in_columns = grid("tumour", across, down)
        known, labels = (in_rows, down) if side == "rows" else (in_columns, across)
        known = known.but(ids=range(1, len(known.values) + 1), labels=labels)
        assert_reads(known, text, says=["Several features are named"] * (side == "rows"))
    first = Known("u v", [1, 2, 3, 4], STUDY.values, "a b a b")
    rows = ([label, *row] for label, row in zip("abab", STUDY.values, strict=True))
    assert_reads(first, lines(["tumour", "u", "v"], *rows))  # labels in the first column
    named = STUDY.but(labels="tumour b tumour b")
    assert_reads(named, ROWS.replace(",a,", ",tumour,"))  # a class with the label's name
    assert_refused(ASKS, ROWS.replace("s3", "tumour"))
    assert_refused('label="header"', GENES.replace("s1,s2,s3,s4", "a,b,a,b"))


def test_a_models_features_show_which_way_round_a_table_is():
    text, in_rows, in_columns = grid("", "u v w", "x y z")
    unasked = "Left out as not among the features asked for"
    for known, wanted in ((in_rows, "w u"), (in_columns, "z x")):
        assert_reads(known.only(columns=[2, 0]), text, None, features=wanted.split(), says=unasked)
    assert_reads(in_rows.only(columns=[1, 2, 0]), text, None, features=["v", "w", "u"])
    assert_refused("lack 'q'", text, None, features=["u", "q"])
    for corner, pick in (("sample", 1), ("gene", 2)):
        made = grid(corner, "1 2", "1 2")
        assert_reads(made[pick].but(features=[1, 2]), made[0], None, features=[1, 2], skip=0)
    text, _, in_columns = grid("", "1 2 3", "1")
    assert_reads(in_columns, text, None, features="1")  # the closer fit of names
    assert_refused(ASKS, grid("", "1 2 3", "1 2")[0], None, features="1")
    text, in_rows, _ = grid("", "1 2 3 4 5 6 7 8 9", "1 2 3")
    known, three = in_rows.only(columns=[0, 1, 8]), ["1", "2", "9"]
    assert_reads(known, text, None, features=three, says=unasked)  # the side that has them all
    known, text = Known(["", "g2"], STUDY.ids, STUDY.values), GENES.replace("g1", "")
    assert_reads(known, text, None, features=["", "g2"])  # a feature with no name


def test_a_list_of_classes_shows_which_way_round_a_table_is():
    cls = {"sheet": "3 2 1\n# a b\na b b\n", "sheet_name": "y.cls"}
    for pick, made in (
        (2, grid("", "u v w", "x y")),
        (2, grid("code", "u v w", "11 7")),
        (1, grid("", "u v", "x y z")),
        (1, grid("", "t u v w", "x y z")),
        (2, grid("gene", "u v w", "x y z")),
        (1, grid("patient", "u v w", "x y z")),
    ):
        assert_reads(made[pick].but(labels="a b b"), made[0], None, **cls)
    text, known = "x,Length,u,v,w\np,9,1.5,2,3\n", Known("p", "u v w", [[1.5], [2], [3]], "a b b")
    assert_reads(known, text, None, **cls, says="'Length'")
    bare = Known("V1 V2", "u v w", [[1.5, 1.5], [2, 5], [3, 6]], "a b b")
    assert_reads(bare, "u,v,w\n1.5,2,3\n1.5,5,6\n", None, **cls)
    assert_refused(ASKS, grid("", "u v w", "x y z")[0], None, **cls)


def test_columns_that_name_or_describe_the_features_are_no_samples():
    def with_column(name, first, second, text=GENES):
        text = text.replace("gene,", f"gene,{name},").replace("tumour,", "tumour,,")
        return text.replace("g1,", f"g1,{first},").replace("g2,", f"g2,{second},")

    for name in ("Entrez_Gene_Id", "entrezgene_id", "Length", "Start", "m/z"):
        text = with_column(name, "7157", "4609")
        assert_reads(STUDY.but(labels=None), text, None, says=f"{DESCRIBED}: {name!r}.")
    assert_reads(STUDY, with_column("note", "kinase", "", COLUMNS), says=f"{DESCRIBED}: 'note'.")
    text, by_symbol = with_column("note", "p53", "myc"), STUDY.but(labels=None, features="p53 myc")
    assert_reads(by_symbol, text, None, features=["p53", "myc"], says="'gene'")
    text = ",entrez,s1,s2,s3,s4\n1,7157,1.5,0.25,3,7.125\n2,4609,-2,2000.5,4.5,1e-3\n"
    assert_reads(STUDY.but(features="7157 4609"), text, sheet=SHEET, says="'row names'")
    text = "clone,Description,0,1,0,1\n83,kinase,1,2,3,4\n164,,5,6,7,8\n"
    known = Known("83 164", [1, 2, 3, 4], [[1, 5], [2, 6], [3, 7], [4, 8]], [0, 1, 0, 1])
    assert_reads(known, text, "header", says="'Description'")  # numbers throughout
    text, known = GENES.replace("s1", "end"), STUDY.but(ids="end s2 s3 s4")
    assert_reads(known, text, sheet=SHEET.replace("s1", "end"))  # a listed sample called end
    text, known = COLUMNS.replace("7.125", "NA").replace("1e-3", ""), STUDY.only()
    known.values[3] = nan
    assert_reads(known, text)  # a sample with no values
    assert_refused("'<1'", GENES.replace("7.125", "<1").replace("1e-3", "<2"), None)
    assert_refused("No column holds data", "gene,Length\ng1,5\n", None)
    nameless = "s1,s2,s3,s4\n1,2,3,4\n5,6,7,8\n"
    known = Known("V1 V2", "s1 s2 s3 s4", [[1, 5], [2, 6], [3, 7], [4, 8]], "a b a b")
    assert_reads(known, nameless, sheet=SHEET)  # listed samples from the first column
    text, named = "s1,gene,s2,s3,s4\n1,x,2,3,4\n5,y,6,7,8\n", known.but(features="x y")
    assert_reads(named, text, sheet=SHEET)  # a sample before the features' names
    text = "kind,name,s1,s2,s3,s4\nmiR,x,1,2,3,4\nmiR,y,5,6,7,8\n"
    assert_reads(named, text, sheet=SHEET, says="'kind'")  # words that repeat are no names
    known = known.but(ids=[1, 2, 3, 4], labels="a a b b")
    assert_reads(known, "a,a,b,b" + nameless[11:], "header")  # classes from the first column
    for numbers in ("400.5 401.5 402.5", "11 7 23"):  # wavelengths and codes name the features
        text, _, in_columns = grid("code", "u v", numbers)
        assert_reads(in_columns, text, None, samples="columns")


@pytest.mark.parametrize("corner", ["", "id", "Name"])
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 7), (7, 2), (5, 5)])
def test_the_shape_of_a_table_never_says_which_way_round_it_is(rows, columns, corner):
    across, down = (" ".join(f"{k}{j}" for j in range(n)) for k, n in (("v", columns), ("u", rows)))
    text, in_rows, in_columns = grid(corner, across, down)
    assert_refused(f"It starts [{corner} | v0 …{ASKS}", text, None)
    for side, known in (("rows", in_rows), ("columns", in_columns)):
        assert_reads(known, text, None, samples=side)
        assert_reads(known, text, None, features=known.features)
