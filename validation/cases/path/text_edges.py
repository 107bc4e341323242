"""Text files as people save them: encodings, archives, titles, headers, totals and damage."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from .reading import (
    COLUMNS,
    GENES,
    ROWS,
    STUDY,
    Known,
    file_case,
    folder,
    gives,
    lines,
    read,
    refused,
)

case = Catalogue()
_SHORT = "The header is one cell short"
# Each change to a file, and what the description must then say.
_UNTIDY: dict[str, tuple[Callable[[str], str], str]] = {
    "Windows line ends": (lambda text: text.replace("\n", "\r\n"), ""),
    "old Mac line ends": (lambda text: text.replace("\n", "\r"), ""),
    "titles": (lambda text: "A study, of tumours\nMade:,2024\n\n" + text, "header is line 4;"),
    "comments": (lambda text: "# a;b;c\n" * 9 + text, "The header is line 10;"),
    "empty rows": (lambda text: text.replace("\n", '\n,"",,\n \n'), ""),
    "spaces": (lambda text: text.replace(",", " , ").replace("\n", "\xa0\n"), ""),
    "quotes and spaces": (lambda text: text.replace(",a,", ', "a" ,'), ""),
    "spaces before quotes": (lambda text: text.replace(",a,", ', "a",'), ""),
    "trailing separators": (lambda text: text.replace("\n", ",\n"), ""),
    "trailing separators, bar the header": (
        lambda text: re.sub(r"(?<![gs]\d)\n", ",,\n", text),
        "",
    ),
    "trailing separators in the header": (lambda text: text.replace("\n", ",,\n", 1), ""),
    "letter case": (lambda text: text.replace("tumour", "Tumour "), ""),
    "aligned by spaces": (lambda text: " " + text.replace(",", "   ").replace("\n", " \n  "), ""),
    "Excel's hint": (lambda text: "sep=:\n" + text.replace(",", ":"), "separated by ':'"),
    "a short header": (lambda text: text.split(",", 1)[1], _SHORT),
    "a short header, and trailing separators": (
        lambda text: text.split(",", 1)[1].replace("\n", ",\n"),
        _SHORT,
    ),
    "write.table with decimal commas": (
        lambda text: re.sub(
            r"\b[a-z]\w*", r'"\g<0>"', text.split(",", 1)[1].replace(",", " ").replace(".", ",")
        ),
        _SHORT,
    ),
    "an empty first column": (lambda text: re.sub(r"(?m)^(?=.)", ",", text), ""),
    "an empty corner": (lambda text: "," + text.split(",", 1)[1], ""),
}


def zipped(members: dict[str, str | bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def expanding() -> bytes:
    """A small ZIP archive whose directory says that it holds 2 GB."""
    content = bytearray(zipped({"data.csv": ROWS}))
    size = content.index(b"PK\x01\x02") + 24
    content[size : size + 4] = (2 * 10**9).to_bytes(4, "little")
    return bytes(content)


@file_case(case, "FIL-3")
def untidy(_: Trial) -> Checks:
    """An untidy file gives the tidy one's result, either way round."""
    for name, (change, says) in _UNTIDY.items():
        for side, text in (("rows", ROWS), ("columns", COLUMNS)):
            yield gives(f"{name}, in {side}", STUDY, change(text), says=[says] if says else [])
    broken = STUDY.but(labels=['x\n"y', "b"] * 2)
    yield gives("a label over two lines", broken, ROWS.replace(",a,", ',"x\n""y",'))
    yield gives("a stated separator", STUDY, ROWS.replace(",", "~"), separator="~")
    for word, character in (("tab", "\t"), ("\\t", "\t"), ("space", " ")):
        yield gives(f"separator={word!r}", STUDY, ROWS.replace(",", character), separator=word)
    yield gives("a stated separator over Excel's hint", STUDY, "sep=;\n" + ROWS, separator=",")
    spaced = Known(["g 1 a", "g 2"], ["s 1", "s 2"], [[1, 2.5], [3, 4]], ["a b c", "d e f"])
    text = "sample id,tumour,g 1 a,g 2\ns 1,a b c,1,2.5\ns 2,d e f,3,4\n"
    yield gives("spaces in every line", spaced, text)
    text = "sample tumour g1 g2\n" + ROWS.split("\n", 1)[1].replace(",", " ").replace(
        " a ", ' "a c" '
    )
    yield gives("quoted labels between spaces", STUDY.but(labels=["a c", "b"] * 2), text)
    hashes = re.sub(r"(?m)^s", "#s", ROWS)
    yield gives("every line starts with #", STUDY.but(ids="#s1 #s2 #s3 #s4"), hashes, skip=0)
    quoted = re.sub(r"\b(sample|[ab])\b", r'"\1;"', ROWS)
    yield gives("semicolons inside quotes", STUDY.but(labels="a; b; a; b;"), quoted)


@file_case(case, "FIL-3")
def above_and_below(_: Trial) -> Checks:
    """Titles, footnotes and totals are left out and named; data that resemble them are kept."""
    yield gives("lines to skip", STUDY, "tumour,1,2,3\n\nx,y,z,w\n" + ROWS, skip=3)
    yield gives("no lines to skip", STUDY, ROWS, skip=0)
    yield gives("a header over the header", STUDY, "A,B,C,D\n" + ROWS, says="header is line 2;")
    yield gives("a wide comment", STUDY, "#A,B,C,D\n" + ROWS, says="header is line 2;")
    yield gives("a header that is a comment", STUDY, ROWS.replace("sample", "#id"))
    yield gives("a title of half the width", STUDY, "A,B\nC,D,,\n" + ROWS, says="header is line 3;")
    for name, tail, line in (
        ("footnotes", "\nValues are log2 ratios\nExported in May\n", 7),
        ("a closing comment", "# end\n", 6),
        ("two blocks of notes", "\nFirst\n\nSecond\n", 7),
    ):
        yield gives(name, STUDY, ROWS + tail, says=f"The notes from line {line} on are left out.")
    text, says = "\n".join(ROWS.split()[:2]) + "\n\nA note\n", "The notes from line 4"
    yield gives("a note under one row", STUDY.only([0]), text, says=says)
    yield refused("a note with no empty line", "Line 6, which starts with 's5'", ROWS + "s5\n")
    more = Known("g1 g2", "s1 s2 s3 s4 s5", [*STUDY.values, [nan, nan]], "a b a b a")
    yield gives("an empty sample after an empty line", more, ROWS + "\ns5,a,,\n")
    sums = "Line 6 sums up the others"
    yield gives("a total", STUDY, ROWS + "Total,,11.875,2003.001\n", says=sums)
    yield gives("a rounded mean", STUDY, ROWS + ",Mean:,2.96,503\n", says=sums)
    gappy = STUDY.but(values=[[nan, -2], *STUDY.values[1:]])
    yield gives("a total over a gap", gappy, ROWS.replace("1.5", "") + "sum,,10.375,\n", says=sums)
    endless = STUDY.but(values=[[inf, -inf], *STUDY.values[1:]])
    text = ROWS.replace("1.5,-2", "Inf,-Inf") + "Total,,10.375,2005\n"
    yield gives("a total of the finite values", endless, text, says=sums)
    for name, row in (("Total", [-0.5, 9, 7.5, 9]), ("Total", [-0.51, 2040, 7.65, 7.3])):
        known = STUDY.but(features=["g1", "g2", name], values=np.column_stack([STUDY.values, row]))
        yield gives(f"a feature {name} of {row}", known, COLUMNS + lines([name, *row]))
    summed = np.column_stack([STUDY.values, np.sum(STUDY.values, axis=1)])
    text = COLUMNS + lines(["g3", *summed[:, 2]])
    yield gives("a sum under another name", STUDY.but(features="g1 g2 g3", values=summed), text)
    two = Known("g", "s1 Total", [[1.5], [1.5]])
    yield gives("a total of one row", two, "patient,g\ns1,1.5\nTotal,1.5\n", None)
    text = "patient,g\ns1,1.5\ns2,2\nTotal,3.5\n"
    yield gives("a total of two", Known("g", "s1 s2", [[1.5], [2]]), text, None, says="Line 4 sums")


@file_case(case, "FIL-3 FIL-9")
def numbers_as_names(_: Trial) -> Checks:
    """A first line of numbers is a header only where something shows it, or is refused."""
    masses, text = STUDY.but(features="524.42 375.06"), ROWS.replace("g1,g2", "524.42,375.06")
    yield gives("masses beside the label", masses, text)
    text = "x,524.42,375.06\ns1,1.5,2\ns2,3,4\n"
    two = Known("524.42 375.06", "s1 s2", [[1.5, 2], [3, 4]])
    yield refused("masses alone", "Line 1 should be the header", text, None)
    yield gives("masses, with skip", two, text, None, skip=0, samples="rows")
    yield gives("masses that a model asks for", two, text, None, features=["524.42", "375.06"])
    body: list[list[Any]] = [["u", 9, 1, 8, 2, 7], ["v", 4, 6, 4, 5, 3]]
    values = [row[1:] for row in body]
    for name, corner, header in (
        ("rising wavelengths", "id", [1.5, 2.5, 3.5, 4.5, 5.5]),
        ("falling wavelengths", "id", [5.5, 4.5, 3.5, 2.5, 1.5]),
        ("whole numbers under id", "id", [3, 1, 4, 9, 5]),
        ("whole numbers under nothing", "", [3, 1, 4, 9, 5]),
    ):
        known = Known(list(map(str, header)), "u v", values)
        yield gives(name, known, lines([corner, *header], *body), None, samples="rows")
    for name, text in (
        ("counts like those below", lines(["x", 3, 1, 4, 9, 5], *body)),
        ("decimals under id", lines(["id", 3.5, 1, 4, 9, 5], *body)),
        ("a gene whose counts rise", lines(["TP53", 10, 20, 30, 40, 50], *body)),
        ("numbers alone", "4,10,17\n2,1,3\n"),
        ("half words", "x,a,2.5\ny,b,3.5\n"),
    ):
        yield refused(name, "Line 1 should be the header", text, None)
    headless = ROWS.split("\n", 1)[1]
    yield refused("no header, after a title", "pass skip=1 if", "Title\n" + headless)
    yield refused("a class taken for the label", "should be the header", headless, "a")
    known = STUDY.but(ids="1.5 0.5 2.5 0.25")
    sheet = "id,tumour\n0.5,b\n2.5,a\n0.25,b\n1.5,a\n"
    text = GENES.replace("gene,s1,s2,s3,s4", "x,1.5,0.5,2.5,0.25")
    yield gives("ids that a sheet has", known, text, sheet=sheet)


@file_case(case, "FIL-3")
def encodings(_: Trial) -> Checks:
    """A byte-order mark gives the encoding. Without one it is UTF-8, or is named."""
    text, known = ROWS.replace(",a,", ",é,"), STUDY.but(labels="é b é b")
    yield gives("UTF-8 with no mark", known, text)
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le"):
        yield gives(encoding, known, f"\ufeff{text}".encode(encoding), encoding="cp1252")
    yield gives("cp1252, named", known, text.encode("cp1252"), encoding="Windows-1252")
    yield refused("cp1252, not named", 'encoding="cp1252"', text.encode("cp1252"))
    yield refused("a zero byte", "cannot be decoded", ROWS.replace("4.5", "4\x005"))


@file_case(case, "FIL-3 FIL-9")
def archives(_: Trial) -> Checks:
    """Compressed files are unpacked; one that is cut short, or expands too far, is refused."""
    members: dict[str, str | bytes] = {"in/": "", "in/data.csv": ROWS, "__MACOSX/x": "0"}
    for name, content in (
        ("data.csv.gz", gzip.compress(ROWS.encode())),
        ("data.csv.BZ2", bz2.compress(ROWS.encode())),
        ("data.csv.xz", lzma.compress(ROWS.encode(), preset=0)),
        ("data.zip", zipped(members)),
    ):
        yield gives(name, STUDY, content, name=name)
        yield refused(f"{name} cut short", "cut short", content[:-12], name=name)
    yield gives("already unpacked", STUDY, ROWS, name="data.csv.gz")
    two = zipped({"a.csv": ROWS, "b.csv": ROWS})
    yield refused("two files in an archive", "one file, not ['a.csv', 'b.csv']", two, name="d.zip")
    zeros = gzip.compress(bytes(10**6)) * 106
    yield refused("106 MB of zeros", "expands to more than 100 MB", zeros, name="data.csv.gz")


@file_case(case, "FIL-9")
def damage(_: Trial) -> Checks:
    """Lines of the wrong length, empty files and unusable options are refused with their cause."""
    for name, mentions, text in (
        ("a short line", "Line 5, which starts with 's4', has 3 fields, and", ROWS[:-6]),
        (
            "a long line",
            "with 's3', has 5 fields, and the header has 4",
            ROWS.replace("4.5", "4,5"),
        ),
        ("an open quotation", "Line 3 has a quotation mark", ROWS.replace("s2", '"s2')),
        ("text after a quotation", "Line 3 has a quotation mark", ROWS.replace("s2", '"s" 2')),
        ("numbers with no name", "after 'g1' has no name on line 1", ROWS.replace("g2", "")),
        ("words with no name", "after 'g' has no name", "tumour,g,,h\na,1.5,x,2\nb,2,y,3\n"),
        ("a header alone", "no rows of data", ROWS.split("\n")[0]),
        ("an empty file", "nothing in it", ""),
        ("no numbers", "2 samples by 0 features", "sample,tumour\ns1,a\ns2,b\n"),
    ):
        yield refused(name, mentions, text)
    yield refused(
        "no samples left", "0 samples by 2", GENES, None, exclude=["s1", "s2", "s3", "s4"]
    )
    for name, mentions in (
        ("a.cls", "labels only"),
        ("a.hdlss", "saved model"),
        ("a.h5ad.gz", "Unpack"),
    ):
        yield refused(name, mentions, ROWS, name=name)
    for option, value in (
        *[("samples", "cols"), ("decimal", ";"), ("encoding", "x"), ("ids", 0), ("skip", -1)],
        *[("separator", "::"), ("separator", '"'), ("na_labels", "no"), ("similar_labels", "no")],
    ):
        yield refused(f"{option}={value!r}", f"`{option}`", ROWS, **{option: value})
    with folder() as place:
        (place / "data.csv").write_text(ROWS)
        origin = hs.read(place / "data.csv").origin
        expected = [place / "data.csv", None]
        yield Check("the file is remembered", True, origin and list(origin[:2]) == expected)
        try:
            absent = hs.read(place / "absent.csv").description
        except FileNotFoundError as error:
            absent = error.filename
        yield Check("a file that is not there is named", True, absent == str(place / "absent.csv"))


@file_case(case, "FIL-3")
def description(_: Trial) -> Checks:
    """The description says in full how a file was read."""
    text = re.sub(r"\n(s\d),", r"\n\1,north,", "Title\n" + ROWS.replace("sample,", "sample,site,"))
    found = read(text.replace(",", ";").replace(".", ",")).description.split(". ")
    expected = [
        "Read data.csv: 4 samples by 2 features",
        "It is text separated by semicolons, with a decimal comma",
        "The header is line 2; what is above it is left out",
        "Samples are in rows",
        "Sample ids come from the column 'sample'",
        "Left out as text: 'site'",
        "Labels come from the column 'tumour'.",
    ]
    yield Check("sentences", expected, found)
