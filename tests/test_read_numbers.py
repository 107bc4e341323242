"""Numbers in text files: their digits, their decimal mark, and their gaps."""

import csv
import io
from itertools import product
from math import inf, nan

import numpy as np
from reading import COLUMNS, ROWS, STUDY, Known, assert_reads, assert_refused, lines

from hdlssstat.validation.problems import frozen_random

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces"}
MARKS = {".": "point", ",": "comma"}


def column(separator, *cells):
    """A file of one feature, for samples s1, s2 and so on of the class a."""
    rows = ([f"s{k}", "a", cell] for k, cell in enumerate(cells, 1))
    return lines(["sample", "tumour", "g"], *rows, separator=separator)


def holding(*values):
    ids = [f"s{k + 1}" for k in range(len(values))]
    return Known("g", ids, np.array(values)[:, None], ["a"] * len(values))


def test_every_separator_and_decimal_mark_give_every_bit_either_way_round():
    values = [[0.1, -1 / 3, 2.5e-300], [1.7976931348623157e308, 5e-324, -0.0], [123456.789, 2, 7.5]]
    known = Known("u v w", ["s.1", "s.2", "s.3"], values, "a b a")
    for (separator, name), (mark, kind) in product(SEPARATORS.items(), MARKS.items()):
        quote = '"' if separator == mark or separator == " " else ""
        rows = [["sample", "tumour", "u", "v", "w"]]
        for sample, label, numbers in zip(known.ids, "aba", values, strict=True):
            rows.append([sample, label, *(repr(v).replace(".", mark) for v in numbers)])
        cells = np.array([[f"{quote}{cell}{quote}" for cell in row] for row in rows])
        for side, table in (("rows", cells), ("columns", cells.T)):
            says = f"separated by {name}, with a decimal {kind}. Samples are in {side}."
            assert_reads(known, lines(*table, separator=separator), says=says)


def test_thousands_signs_exponents_and_infinities_are_read_as_they_are_meant():
    for separator, cells, values in (
        ("\t", ("1,234.5", "-12,345,678.25"), (1234.5, -12345678.25)),  # commas in thousands
        (";", ("1.234,5", "+1.000.000,5"), (1234.5, 1000000.5)),  # points in thousands
        (";", ("1 234,5", "12'000", "7 000"), (1234.5, 12000, 7000)),  # spaces and apostrophes
        (";", ("−2,5", "−3"), (-2.5, -3)),  # a typographic minus
        (";", ("1,5E+3", "2e-2", ",5"), (1500, 0.02, 0.5)),  # exponents
        ("\t", ("1.5", "Inf", "-inf", "inf"), (1.5, inf, -inf, inf)),  # infinities
        (";", ("1,5", "NA", "Inf"), (1.5, nan, inf)),  # infinity after a gap
        ("\t", ("1.234", "15"), (1.234, 15)),  # three decimals between tabs
        (";", ("1,234", "15"), (1.234, 15)),  # three decimals between semicolons
        ("\t", ("2,5", "1,234"), (2.5, 1.234)),  # a comma that another cell settles
        (";", ("1.234", "0.125"), (1.234, 0.125)),  # a point that a leading zero settles
    ):
        assert_reads(holding(*values), column(separator, *cells))
    known = STUDY.but(values=[[nan, inf], *STUDY.values[1:]])
    assert_reads(known, ROWS.replace("1.5,-2", "NA,Inf"))  # infinity beside a gap
    for separator, mark, other in (("\t", ",", "."), (";", ".", ",")):
        text = column(separator, f"1{mark}234", "15")
        asks = f'decimal="{mark}" if it is a decimal, or decimal="{other}" if it is 1234.'
        assert_refused(asks, text)
        assert_reads(holding(1.234, 15), text, decimal=mark)
        assert_reads(holding(1234, 15), text, decimal=other)
    for separator, mark, other in (("\t", ".", ","), (";", ",", ".")):
        text = column(separator, f"1{mark}200", "987")
        counts = text.replace("g\n", f"g{separator}h\n").replace("200", f"200{separator}5")
        counts = counts.replace("987", f"987{separator}2{mark}345")
        assert_refused(f'decimal="{other}" if it is 1200', counts)
        known = Known("g h", "s1 s2", [[1200, 5], [987, 2345]], "a a")
        assert_reads(known, counts, decimal=other)
        known = known.but(values=[[1.201, 5], [987, 2.345]])
        assert_reads(known, counts.replace("200", "201"))  # no last zero, so nothing odd
    text = "sample,tumour,g,h\ns1,a,25.340,40\ns2,a,40,31.125\n"
    assert_reads(known.but(values=[[25.34, 40], [40, 31.125]]), text)  # decimals, between commas
    known = Known("g h", "7 8", [[1.2, 0], [9.875, 2.345]], [1, 2])
    text = "id,tumour,g,h\n7,1,1.200,0\n8,2,9.875,2.345\n"
    assert_reads(known, text)  # three decimals beside whole ids and labels
    assert_refused("'1,234'", column("\t", "2.5", "1,234"))
    assert_refused("'3.5'", column("\t", "1,5", "2,5", "3.5"))
    assert_refused("'3.5'", column("\t", "3.5", "1,5", "2,5"))
    assert_refused("'1,5'", column(";", "1,5", "2"), decimal=".")
    dated = "tumour;seen;g\na;1.2.2020;1,5\nb;3.4.2021;2\na;3.4.2021;4\n"
    known = Known("g", [1, 2, 3], [[1.5], [2], [4]], "a b a")
    assert_reads(known, dated, says="as text: 'seen'")  # dotted dates beside decimal commas


def test_each_mark_of_a_missing_number_gives_a_gap_in_its_own_cell_alone():
    known = STUDY.but(values=[[1.5, -2], [nan, nan], [3, nan], [7.125, 0.001]])
    for word in ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "."):
        for text in (ROWS, COLUMNS):
            for number in ("0.25", "2000.5", "4.5"):
                text = text.replace(number, word)
            assert_reads(known, text)
    text = ROWS.replace("0.25,2000.5", "<LOD,-999").replace("4.5", "<lod")
    says = "Taken as missing: '<LOD', '-999'."
    assert_reads(known, text, na_values=["<LOD", -999], says=says)  # what the user names
    assert_reads(known, text.replace("-999", ""), na_values="<LOD", says="as missing: '<LOD'.")
    text = "sample;tumour;u;v;w\ns.1;a;.;.;.\ns,2;nan b;.;.;2,5\ns3;a;1,5;.;.\n"
    values = [[nan, nan, nan], [nan, nan, 2.5], [1.5, nan, nan]]
    known = Known("u v w", "s.1 s,2 s3", values, ["a", "nan b", "a"])
    assert_reads(known, text)  # neighbouring gaps, and marks in names
    text = "sample,tumour,g\ns1,a,NA\ns2,b,2.5\ns3,NA,NA\n"
    known = Known("g", "s1 s2 s3", [[nan], [2.5], [nan]], "a b NA")
    assert_reads(known, text, na_labels="class", says="taken as a name")  # a class spelt as a gap
    text = "tumour,g,smoker,site\na,1.5,TRUE,x\nb,2,false,x\na,3,NA,TRUE\nb,4,,y\n"
    known = Known("g smoker", [1, 2, 3, 4], [[1.5, 1], [2, 0], [3, nan], [4, nan]], "a b a b")
    both = "Read as 1 for true and 0 for false: 'smoker'.", "Left out as text: 'site'."
    words = ["TRUE", "FALSE", "", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "."]
    every = holding(1, 0, *[nan] * 8)
    assert_reads(every, column(",", *words), says="as 1 for true")  # every word of a logical
    assert_reads(holding(1, nan), column(",", "TRUE", ""), says="as 1 for true")  # a single true
    assert_reads(known, text, says=both)  # true and false


def test_random_tables_with_gaps_and_awkward_labels_are_read_as_written():
    """Write each with Python's csv module, with the labels in a random column."""
    labellings = (["01", "2"], ["a,,b", 'say "x"; 1.5'], ["nan bread", "y"])
    for seed, marks in enumerate((",.", "\t.", ";,", "\t,", "|.", ",,", ";.", ";,")):
        random = frozen_random(seed)
        n, p = (70, 900) if seed == 7 else random.randint(6, 30, 2)
        values = random.standard_normal((n, p)) * 10.0 ** random.randint(-8, 8, p)
        values[random.rand(n, p) < (0.3, 0.01)[seed % 2]] = nan
        gap, labels = ("", "NA", ".", "#N/A")[seed % 4], random.choice(labellings[seed % 3], n)
        ids, names = [f"{i:03}" for i in range(n)], [f"g{j}" for j in range(p)]
        rows = [["sample", *names]]
        for name, row in zip(ids, values.tolist(), strict=True):
            rows.append([name, *(gap if v != v else repr(v).replace(".", marks[1]) for v in row)])
        place, text = random.randint(1, p + 2), io.StringIO()
        for row, label in zip(rows, ["tumour", *labels], strict=True):
            row.insert(place, label)
        quoting = csv.QUOTE_ALL if seed in (0, 3) else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=marks[0], quoting=quoting)
        writer.writerows(zip(*rows, strict=True) if seed in (1, 2, 5) else rows)
        assert_reads(Known(names, ids, values, list(labels)), text.getvalue())


def test_a_cell_that_is_no_number_is_refused_by_its_line_feature_and_sample():
    where = "for 'g2' of sample 's3', which is not a number."
    for cell, remedy in (
        *((cell, "If it means missing") for cell in ("about 4", "4_5", "<0.5", "4-")),
        ("4,5", "If it is one, name the decimal mark"),
    ):
        for text in (ROWS, COLUMNS):
            mentions = f"data.csv: Line 4 holds {cell!r} {where} {remedy}"
            assert_refused(mentions, text.replace("4.5", f'"{cell}"'))
    wide = "tumour,u,v,w\na,1.5,2,3\nb,4,5,x\na,y,8,9\n"
    assert_refused("Line 3 holds 'x' for 'w' of sample '2'", wide)
    assert_refused("'5%'", "tumour,g,h\na,1.5,5%\nb,2.5,7%\nb,3,\n")
    assert_refused("Line 2 holds 'mg'", ROWS.replace("\ns1", "\n,,mg,mg\ns1"))
    assert_refused("'high'", column(",", "1.5", "high", "2"))
    two = COLUMNS.replace("g1,1.5", "g1,ND") + "g3,1,2,3,4\ng4,ND,2,3,4\n"
    assert_refused("'ND' for 'g1' of sample 's1'", two)
    bad, says = ROWS.replace("4.5", "?"), "Left out as asked"
    assert_reads(STUDY.only([0, 1, 3]), bad, exclude="s3", says=says)  # its sample left out
    assert_reads(STUDY.only(columns=[0]), bad, exclude="G2", says=says)  # its feature left out
