"""Which way round a table is, and which of its columns are samples."""

from math import nan
from typing import Any

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from ...problems import frozen_random
from .reading import (
    COLUMNS,
    GENES,
    ROWS,
    SHEET,
    STUDY,
    UNLABELLED,
    Known,
    file_case,
    gives,
    lines,
    read,
    refused,
)

case = Catalogue()
_ASKS = 'samples="rows" or samples="columns"'
_DESCRIBED = "Left out as descriptions of the features"


def _grid(corner: str, across: str, down: str, whole: bool = False) -> tuple[str, Known, Known]:
    """A table, and what it holds if its samples are in rows, and if they are in columns."""
    header, stub = across.split(), down.split()
    values = frozen_random(0).randint(0, 9, (len(stub), len(header))) + (0 if whole else 0.5)
    text = lines([corner, *header], *([k, *row] for k, row in zip(stub, values, strict=True)))
    return text, Known(header, stub, values), Known(stub, header, values.T)


@file_case(case, "FIL-4")
def by_appearance(_trial: Trial) -> Checks:
    """With no label to go by, the names show which way round a table is, or the reader asks."""
    for side, corner, across, down in (
        ("columns", "gene", "u v w", "x y"),
        ("columns", "Probe_ID", "u v", "11 7 23"),
        ("columns", "Taxa", "u v w", "x y"),
        ("columns", "Protein.Group", "u v w", "x y"),
        ("columns", "", "GSM1 GSM2 GSM3", "x y"),
        ("columns", "", "u v w", "1007_s_at ENSG000001"),
        ("columns", "sample", "TCGA-01 TCGA-02", "x y z"),
        ("rows", "", "u v", "sample_1 sample_2 sample_3"),
        ("rows", "", "ILMN_1 cg00000029", "x y z"),
        ("rows", "patient", "u v", "x y z"),
        ("rows", "sample", "u v", "s1 s2 s3"),
        ("rows", "sample", "u v", "x y"),
        ("ask", "", "u v w", "x y"),
        ("ask", "", "u v", "x y z"),
        ("ask", "code", "u v", "x y z"),
        ("ask", "", "ENSG000001 ENSG000002", "1007_s_at 1053_at 117_at"),
        ("ask", "Sample", "u v", "x y z"),
        ("ask", "sample", "u v", "s1 s2 z"),
    ):
        text, in_rows, in_columns = _grid(corner, across, down)
        name = f"{corner or 'no corner'}; {across}; {down}"
        if side == "ask":
            yield refused(name, _ASKS, text, None)
            yield gives(f"{name}; said to be rows", in_rows, text, None, samples="rows")
            yield gives(f"{name}; said to be columns", in_columns, text, None, samples="columns")
        else:
            yield gives(name, in_rows if side == "rows" else in_columns, text, None)
    yield refused("genera that may be classes", _ASKS, _grid("Genus", "u v", "a b a b")[0], None)
    bare = Known("u v", [1, 2, 3], [[1.5, 2.5], [0.5, 4], [5, 6]])
    for corner in ("u", "protein"):
        text = f"{corner},v\n1.5,2.5\n0.5,4\n5,6\n"
        yield gives(f"measurements under {corner}", bare.but(features=[corner, "v"]), text, None)


@file_case(case, "FIL-4")
def by_request(_trial: Trial) -> Checks:
    """The label, a model's features or a list of classes show which way round a table is."""
    for header, label in (
        ("GENES,a,b,a,b", "header"),
        ("tumour,a,b,a,b", "Tumour"),
        ("gene,a,b,a.1,b.1", "header"),
    ):
        text = GENES.replace("gene,s1,s2,s3,s4", header)
        yield gives(header, STUDY.but(ids=[1, 2, 3, 4]), text, label, says="from the header.")
    text = GENES.replace("s1,s2,s3,s4", "a,a.1,b,a.2")
    yield Check("three of a class, numbered by R", list("aaba"), read(text, "header").endog)
    text = GENES.replace("s1,s2,s3,s4", "a.1,a.2,b.1,b.2")
    known = STUDY.but(ids=[1, 2, 3, 4], labels="a.1 a.2 b.1 b.2")
    yield gives("numbers that R did not add", known, text, "header")
    for side, across, down in (
        ("columns", "a b a b a b", "GSM1 GSM2"),
        ("rows", "a b a b", "x x x y y y"),
        ("rows", "a b a b", "x x y y"),
    ):
        text, in_rows, in_columns = _grid("tumour", across, down)
        known, labels = (in_rows, down) if side == "rows" else (in_columns, across)
        known = known.but(ids=range(1, len(known.values) + 1), labels=labels)
        says = ["Several features are named"] * (side == "rows")
        yield gives(f"the corner, over {down}", known, text, says=says)
    first = Known("u v", [1, 2, 3, 4], STUDY.values, "a b a b")
    rows = ([label, *row] for label, row in zip("abab", STUDY.values, strict=True))
    yield gives("labels in the first column", first, lines(["tumour", "u", "v"], *rows))
    named = STUDY.but(labels="tumour b tumour b")
    yield gives("a class with the label's name", named, ROWS.replace(",a,", ",tumour,"))
    yield refused("a row and a column of that name", _ASKS, ROWS.replace("s3", "tumour"))
    yield refused(
        "classes in the header", 'label="header"', GENES.replace("s1,s2,s3,s4", "a,b,a,b")
    )
    text, in_rows, in_columns = _grid("", "u v w", "x y z")
    unasked = "Left out as not among the features asked for"
    for known, wanted in ((in_rows, "w u"), (in_columns, "z x")):
        known = known.only(columns=[2, 0])
        yield gives(
            f"the features {wanted}", known, text, None, features=wanted.split(), says=unasked
        )
    yield gives(
        "three features in another order",
        in_rows.only(columns=[1, 2, 0]),
        text,
        None,
        features=["v", "w", "u"],
    )
    yield refused("a feature that is not there", "lack 'q'", text, None, features=["u", "q"])
    for corner, pick in (("id", 1), ("gene", 2)):
        grid = _grid(corner if corner == "gene" else "sample", "1 2", "1 2")
        known = (grid[1] if pick == 1 else grid[2]).but(features=[1, 2])
        yield gives(f"equal names, {corner}", known, grid[0], None, features=[1, 2], skip=0)
    text, _, in_columns = _grid("", "1 2 3 4 5", "1 2 3")
    yield gives("the closer fit of names", in_columns, text, None, features=["1", "2", "3"])
    yield refused("a few numbered features", _ASKS, text, None, features=["1", "2"])
    text, in_rows, _ = _grid("", "1 2 3 4 5 6 7 8 9", "1 2 3")
    known, three = in_rows.only(columns=[0, 1, 8]), ["1", "2", "9"]
    yield gives("the side that has them all", known, text, None, features=three, says=unasked)
    known, text = Known(["", "g2"], STUDY.ids, STUDY.values), GENES.replace("g1", "")
    yield gives("a feature with no name", known, text, None, features=["", "g2"])
    cls: dict[str, Any] = {
        "sheet": "3 2 1\n# a b\n0 1 1\n",
        "sheet_name": "y.cls",
        "says": "0 is 'a', 1 is 'b'",
    }
    for name, pick, grid in (
        ("three columns", 2, _grid("", "u v w", "x y")),
        ("three rows", 1, _grid("", "u v", "x y z")),
        ("three rows of four", 1, _grid("", "t u v w", "x y z")),
        ("a square of genes", 2, _grid("gene", "u v w", "x y z")),
        ("a square of samples", 1, _grid("patient", "u v w", "x y z")),
    ):
        known = (grid[1] if pick == 1 else grid[2]).but(labels="a b b")
        yield gives(f"three labels, {name}", known, grid[0], None, **cls)
    text, known = "x,Length,u,v,w\np,9,1.5,2,3\n", Known("p", "u v w", [[1.5], [2], [3]], "a b b")
    says = ["0 is 'a'", "'Length'"]
    yield gives("three labels, and a description", known, text, None, **cls | {"says": says})
    bare = Known("V1 V2", "u v w", [[1.5, 1.5], [2, 5], [3, 6]], "a b b")
    yield gives(
        "three labels, no names of features", bare, "u,v,w\n1.5,2,3\n1.5,5,6\n", None, **cls
    )
    cls.pop("says")
    yield refused("three labels, a bare square", _ASKS, _grid("", "u v w", "x y z")[0], None, **cls)


@file_case(case, "FIL-4")
def long_tables(_trial: Trial) -> Checks:
    """A table with a row for each value is refused, or read by its three columns."""
    cells = zip("1234", "abab", STUDY.values, strict=True)
    rows = [[f"g{j + 1}", f"s{i}", y, value] for i, y, row in cells for j, value in enumerate(row)]
    text = lines(["gene", "sample", "tumour", "level"], *rows)
    yield refused("with no option", 'long=("sample", "gene", "level")', text)
    yield gives("with its columns named", STUDY, text, long=("sample", "gene", "level"))


@file_case(case, "FIL-4 FIL-5")
def descriptions_of_features(_trial: Trial) -> Checks:
    """With samples in columns, those that name or describe the features are no samples."""

    def with_column(name: str, first: str, second: str, text: str = GENES) -> str:
        text = text.replace("gene,", f"gene,{name},").replace("tumour,", "tumour,,")
        return text.replace("g1,", f"g1,{first},").replace("g2,", f"g2,{second},")

    for name in ("Entrez_Gene_Id", "entrezgene_id", "Length", "Start"):
        text = with_column(name, "7157", "4609")
        yield gives(name, UNLABELLED, text, None, says=f"{_DESCRIBED}: {name!r}.")
    text = with_column("note", "kinase", "", COLUMNS)
    yield gives("a column of words", STUDY, text, says=f"{_DESCRIBED}: 'note'.")
    text, by_symbol = with_column("note", "p53", "myc"), UNLABELLED.but(features="p53 myc")
    yield gives(
        "features by a second name", by_symbol, text, None, features=["p53", "myc"], says="'gene'"
    )
    text = ",entrez,s1,s2,s3,s4\n1,7157,1.5,0.25,3,7.125\n2,4609,-2,2000.5,4.5,1e-3\n"
    known = STUDY.but(features="7157 4609")
    yield gives("row numbers beside gene ids", known, text, sheet=SHEET, says="'row names'")
    text = "clone,Description,0,1,0,1\n83,kinase,1,2,3,4\n164,,5,6,7,8\n"
    known = Known("83 164", [1, 2, 3, 4], [[1, 5], [2, 6], [3, 7], [4, 8]], [0, 1, 0, 1])
    yield gives("numbers throughout", known, text, "header", says="'Description'")
    text = GENES.replace("s1,s2,s3,s4", "protein,b,protein,b")
    known = STUDY.but(ids=[1, 2, 3, 4], labels="protein b protein b")
    yield gives("a class called protein", known, text, "header")
    text, known = GENES.replace("s1", "end"), STUDY.but(ids="end s2 s3 s4")
    yield gives("a listed sample called end", known, text, sheet=SHEET.replace("s1", "end"))
    text, known = COLUMNS.replace("7.125", "NA").replace("1e-3", ""), STUDY.only()
    known.values[3] = nan
    yield gives("a sample with no values", known, text)
    yield refused(
        "a sample of bounds", "'<1'", GENES.replace("7.125", "<1").replace("1e-3", "<2"), None
    )
    yield refused("descriptions alone", "No column holds data", "gene,Length\ng1,5\n", None)
    nameless = "s1,s2,s3,s4\n1,2,3,4\n5,6,7,8\n"
    known = Known("V1 V2", "s1 s2 s3 s4", [[1, 5], [2, 6], [3, 7], [4, 8]], "a b a b")
    yield gives("listed samples from the first column", known, nameless, sheet=SHEET)
    known = known.but(ids=[1, 2, 3, 4])
    yield gives("classes from the first column", known, "a,b,a,b" + nameless[11:], "header")
    text, _, in_columns = _grid("nm", "u v", "400.5 401.5 402.5")
    yield gives("wavelengths name the features", in_columns, text, None, samples="columns")
