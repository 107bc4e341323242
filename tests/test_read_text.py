"""Text files as people save them: encodings, archives, titles, headers, totals and damage."""

import bz2
import gzip
import lzma
import os
import re
from itertools import product
from math import inf, nan
from threading import Thread

import numpy as np
import pytest
from reading import (
    COLUMNS,
    GENES,
    ROWS,
    STUDY,
    Known,
    assert_reads,
    assert_refused,
    lines,
    read,
    zipped,
)

from hdlssstat.errors import OptionError

SHORT = "The header is one cell short"
# Each change to a file, and what the description must then say.
UNTIDY = {
    "Windows line ends": (lambda text: text.replace("\n", "\r\n"), ""),
    "old Mac line ends": (lambda text: text.replace("\n", "\r"), ""),
    "titles": (lambda text: "A study, of tumours\nMade:,2024\n\n" + text, "header is line 4;"),
    "comments": (lambda text: "# a;b;c\n" * 9 + text, "The header is line 10;"),
    "empty rows": (lambda text: text.replace("\n", '\n,"",,\n \n'), ""),
    "spaces": (lambda text: text.replace(",", " , ").replace("\n", "\xa0\n"), ""),
    "quotes and spaces": (lambda text: text.replace(",a,", ', "a" ,'), ""),
    "spaces before quotes": (lambda text: text.replace(",a,", ', "a",'), ""),
    "letter case": (lambda text: text.replace("tumour", "Tumour "), ""),
    "aligned by spaces": (lambda text: " " + text.replace(",", "   ").replace("\n", " \n  "), ""),
    "Excel's hint": (lambda text: "sep=:\n" + text.replace(",", ":"), "separated by ':'"),
    "a short header": (lambda text: text.split(",", 1)[1], SHORT),
    "an empty first column": (lambda text: re.sub(r"(?m)^(?=.)", ",", text), ""),
    "an empty corner": (lambda text: "," + text.split(",", 1)[1], ""),
}


def test_an_untidy_file_gives_the_tidy_ones_result_either_way_round():
    for change, says in UNTIDY.values():
        for text in (ROWS, COLUMNS):
            assert_reads(STUDY, change(text), says=[says] if says else [])
    for text, above, below in product((ROWS, COLUMNS), range(3), range(3)):  # trailing separators
        header, body = text.split("\n", 1)
        assert_reads(STUDY, f"{header}{',' * above}\n" + body.replace("\n", "," * below + "\n"))
    short = ROWS.removeprefix("sample,")
    by_r = re.sub(r"\b[a-z]\w*", r'"\g<0>"', short).replace(",", " ").replace(".", ",")
    for text in (short.replace("\n", ",\n"), by_r):
        assert_reads(STUDY, text, says=SHORT)
    assert_reads(Known("g", "s1", [[1.5]]), "g\ns1 1.5\n", None, skip=0, samples="rows", says=SHORT)
    broken = STUDY.but(labels=['x\n"y', "b"] * 2)
    assert_reads(broken, ROWS.replace(",a,", ',"x\n""y",').replace("s1", '"s1"'))  # over two lines
    for word, character in (("~", "~"), ("tab", "\t"), ("\\t", "\t"), ("space", " ")):
        assert_reads(STUDY, ROWS.replace(",", character), separator=word)
    assert_reads(STUDY, "sep=;\n" + ROWS, separator=",")  # a stated separator over Excel's hint
    spaced = Known(["g 1 a", "g 2"], ["s 1", "s 2"], [[1, 2.5], [3, 4]], ["a b c", "d e f"])
    text = "sample id,tumour,g 1 a,g 2\ns 1,a b c,1,2.5\ns 2,d e f,3,4\n"
    assert_reads(spaced, text)  # spaces in every line
    text = ROWS.replace(",", " ").replace(" a ", ' "a c" ')
    assert_reads(STUDY.but(labels=["a c", "b"] * 2), text)  # quoted labels between spaces
    hashes = re.sub(r"(?m)^s", "#s", ROWS)
    assert_reads(STUDY.but(ids="#s1 #s2 #s3 #s4"), hashes, skip=0)  # every line starts with #
    quoted = re.sub(r"\b(sample|[ab])\b", r'"\1;"', ROWS)
    assert_reads(STUDY.but(labels="a; b; a; b;"), quoted)  # semicolons inside quotes


def test_titles_footnotes_and_totals_are_left_out_and_data_like_them_are_kept():
    assert_reads(STUDY, "tumour,1,2,3\n\nx,y,z,w\n" + ROWS, skip=3)  # lines to skip
    assert_reads(STUDY, "A,B,C,D\n" + ROWS, says="header is line 2;")  # a header over the header
    assert_reads(STUDY, "#A,B,C,D\n" + ROWS, says="header is line 2;")  # a wide comment
    assert_reads(STUDY, ROWS.replace("sample", "#id"))  # a header that is a comment
    assert_reads(STUDY, "A,B\nC,D,,\n" + ROWS, says="header is line 3;")
    assert_reads(STUDY.but(labels=None), "A,,C,D,\n" + GENES, None, says="header is line 2;")
    for tail, line in (
        ("\nValues are log2 ratios\nExported in May\n", 7),  # footnotes
        ("# end\n", 6),  # a closing comment
        ("\nFirst\n\nSecond\n", 7),  # two blocks of notes
    ):
        assert_reads(STUDY, ROWS + tail, says=f"The notes from line {line} on are left out.")
    assert_reads(STUDY.only([0]), ROWS[: ROWS.index("s2")] + "\nA note\n", says="notes from line 4")
    assert_reads(Known("g", "#1", [[nan]]), "patient,g\n#1,\n", None)  # the only row is no note
    more = Known("g1 g2", "s1 s2 s3 s4 s5", [*STUDY.values, [nan, nan]], "a b a b a")
    assert_reads(more, ROWS + "\ns5,a,,\n")  # an empty sample after an empty line
    sums = "Line 6 sums up the others"
    assert_reads(STUDY, ROWS + "Total,,11.875,2003.001\n", says=sums)  # a total
    assert_reads(STUDY, ROWS + ",Mean:,2.96,503\n", says=sums)  # a rounded mean
    for odd in (nan, inf, -inf):  # a total of the finite values
        known = STUDY.but(values=[[odd, -2], *STUDY.values[1:]])
        assert_reads(known, ROWS.replace("1.5", str(odd)) + "sum,,10.375,\n", says=sums)
    for row in ([-0.5, 9, 7.5, 9], [-0.51, 2040, 7.65, 7.3]):
        known = STUDY.but(features="g1 g2 Total", values=np.column_stack([STUDY.values, row]))
        assert_reads(known, COLUMNS + lines(["Total", *row]))
    summed = np.column_stack([STUDY.values, np.sum(STUDY.values, axis=1)])
    text = COLUMNS + lines(["g3", *summed[:, 2]])
    assert_reads(STUDY.but(features="g1 g2 g3", values=summed), text)  # a sum under another name
    two = Known("g", "s1 Total", [[1.5], [1.5]])
    assert_reads(two, "patient,g\ns1,1.5\nTotal,1.5\n", None)  # a total of one row
    text = "patient,g\ns1,1.5\ns2,2\nTotal,3.5\n"
    assert_reads(Known("g", "s1 s2", [[1.5], [2]]), text, None, says="Line 4 sums")


def test_a_first_line_of_numbers_is_a_header_only_where_something_shows_it():
    masses, text = STUDY.but(features="524.42 375.06"), ROWS.replace("g1,g2", "524.42,375.06")
    assert_reads(masses, f"Title,,,\n{text}\nA note\n", says=["header is line 2", "The notes"])
    text = "x,524.42,375.06\ns1,1.5,2\ns2,3,4\n"
    two = Known("524.42 375.06", "s1 s2", [[1.5, 2], [3, 4]])
    assert_refused("Line 1 should be the header", text, None)
    assert_reads(two, text, None, skip=0, samples="rows")  # masses, with skip
    assert_reads(two, text, None, features=["524.42", "375.06"])  # masses that a model asks for
    body = [["u", 9, 1, 8, 2, 7], ["v", 4, 6, 4, 5, 3]]
    values = [row[1:] for row in body]
    for corner, header in (
        ("id", [1.5, 2.5, 3.5, 4.5, 5.5]),  # rising wavelengths
        ("id", [5.5, 4.5, 3.5, 2.5, 1.5]),  # falling wavelengths
        ("id", [3, 1, 4, 9, 5]),  # whole numbers under id
        ("", [3, 1, 4, 9, 5]),  # whole numbers under nothing
        ("x", ["a", "b", "c", 9, 5]),  # mostly words
    ):
        known = Known(list(map(str, header)), "u v", values)
        assert_reads(known, lines([corner, *header], *body), None, samples="rows")
    for text in (
        lines(["x", 3, 1, 4, 9, 5], *body),  # counts like those below
        *(lines(["id", k, 1, 4, 9, 5], *body) for k in (0.5, 9.5)),  # unsorted decimals under id
        lines(["TP53", 10, 20, 30, 40, 50], *body),  # a gene whose counts rise
        "4,10,17\n2,1,3\n",  # numbers alone
        "x,a,2.5\ny,b,3.5\n",  # half words
    ):
        assert_refused("Line 1 should be the header", text, None)
    headless = ROWS.split("\n", 1)[1]
    assert_refused("pass skip=1 if", "Title\n" + headless)
    assert_refused("should be the header", headless, "a")
    known = STUDY.but(ids="1.5 0.5 2.5 0.25")
    sheet = "id,tumour\n0.5,b\n2.5,a\n0.25,b\n1.5,a\n"
    text = GENES.replace("gene,s1,s2,s3,s4", "x,1.5,0.5,2.5,0.25")
    assert_reads(known, text, sheet=sheet)  # ids that a sheet has
    assert_refused("should be the header", text, sheet="id,tumour\n0.5,b\n2.5,a\n")  # only half
    assert_reads(known, text.replace("\n", "\ntumour,a,b,a,b\n", 1))  # ids over a row of labels


def test_a_byte_order_mark_gives_the_encoding_and_otherwise_it_is_utf8_or_named():
    text, known = ROWS.replace(",a,", ",é,"), STUDY.but(labels="é b é b")
    assert_reads(known, text)  # UTF-8 with no mark
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le"):
        assert_reads(known, f"\ufeff{text}".encode(encoding), encoding="cp1252")
    assert_reads(known, text.encode("cp1252"), encoding="Windows-1252")  # cp1252, named
    assert_refused('encoding="cp1252"', text.encode("cp1252"))
    assert_refused("cannot be decoded", ROWS.replace("4.5", "4\x005"))


def test_a_compressed_file_is_unpacked_unless_it_is_cut_short():
    members = {"in/": "", "in/data.csv": ROWS, "__MACOSX/x": "0"}
    for name, content in (
        ("data.csv.gz", gzip.compress(ROWS.encode())),
        ("data.csv.BZ2", bz2.compress(ROWS.encode())),
        ("data.csv.xz", lzma.compress(ROWS.encode(), preset=0)),
        ("data.zip", zipped(members)),
    ):
        assert_reads(STUDY, content, name=name)
        assert_refused("cut short", content[:-12], name=name)
    assert_reads(STUDY, ROWS, name="data.csv.gz")  # already unpacked
    two = zipped({"a.csv": ROWS, "b.csv": ROWS})
    assert_refused("one file, not ['a.csv', 'b.csv']", two, name="d.zip")


def test_uneven_lines_empty_files_and_unusable_options_are_refused_with_their_cause():
    for mentions, text in (
        ("Line 5, which starts with 's4', has 3 fields, and", ROWS[:-6]),
        ("Line 3, which starts with '2', has 1 field,", "g,tumour\n1,a\n2\n"),
        ("Line 3, which starts with '2', has 1 field,", "g tumour\n1 a\n2\n3 b\n4 b\n"),
        ("Line 6, which starts with 's5'", ROWS + "s5\n"),
        ("with 's3', has 5 fields, and the header has 4", ROWS.replace("4.5", "4,5")),
        ("Line 3 has a quotation mark", ROWS.replace("s2", '"s2')),
        ("Line 3 has a quotation mark", ROWS.replace("s2", '"s" 2')),
        ("after 'g1' has no name on line 1", ROWS.replace("g2", "")),
        ("after 'g' has no name", "tumour,g,,h\na,1.5,x,2\nb,2,y,3\n"),
        ("no rows of data", ROWS.split("\n")[0]),
        ("nothing in it", ""),
        ("2 samples by 0 features", "tumour\na\nb\n"),
    ):
        assert_refused(mentions, text)
    assert_refused("0 samples by 2", GENES, None, exclude=["s1", "s2", "s3", "s4"])
    for ending, cause in (("cls", "labels only"), ("hdlss", "saved model"), ("h5ad.gz", "Unpack")):
        assert_refused(cause, ROWS, name=f"data.{ending}")
    for option, value in (
        *[("samples", "cols"), ("decimal", ";"), ("encoding", "x"), ("ids", 0), ("skip", -1)],
        *[("separator", "::"), ("separator", '"'), ("na_labels", "no"), ("similar_labels", "no")],
    ):
        assert_refused(f"`{option}`", ROWS, error=OptionError, **{option: value})


def test_the_file_is_remembered_or_is_named_if_it_is_not_there(tmp_path):
    with pytest.raises(FileNotFoundError, match=re.escape(str(tmp_path / "data.csv"))):
        read(tmp_path / "data.csv")
    (tmp_path / "data.csv").write_text(ROWS)
    assert read(tmp_path / "data.csv").origin[:2] == (tmp_path / "data.csv", None)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no named pipes of this kind")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=[ROWS], daemon=True).start()
    assert_reads(STUDY, pipe)
