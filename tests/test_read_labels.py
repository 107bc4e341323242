"""Labels, groups, batches and covariates that stand in the file itself."""

import re
from math import nan

from few_rows import assert_same
from reading import COLUMNS, GENES, ROWS, SHEET, STUDY, assert_reads, assert_refused, lines, read


def with_column(name, *cells, separator=","):
    """The study, with one more column."""
    rows = zip(ROWS.split(), [name, *cells], strict=True)
    return lines(*([*row.split(","), cell] for row, cell in rows), separator=separator)


def labelled(*labels, study=ROWS):
    return re.sub(r"\b[ab]\b", "{}", study).format(*labels)


def test_labels_are_numbers_only_where_nothing_is_lost_and_doubtful_ones_are_a_question():
    absent = "1 sample has no value there."
    for study in (ROWS, COLUMNS):
        for cells, expected in (
            ("10,2,10,-2", [10, 2, 10, -2]),
            ("0.5,2,0.5,2", [0.5, 2.0, 0.5, 2.0]),
            ("01,2,01,2", "01 2 01 2"),
            ("1.1,1.10,1.1,2", "1.1 1.10 1.1 2"),
            ("1e3,2,1e3,2", "1e3 2 1e3 2"),
            ("1,2,,2", [1, 2, None, 2]),
            ("a,b,,b", ["a", "b", None, "b"]),
        ):
            text, says = labelled(*cells.split(","), study=study), [absent] * (",," in cells)
            assert_reads(STUDY.but(labels=expected), text, says=says)
    kinds = [read(labelled("1", "2", last, "2")).endog.dtype.name for last in ("1", "")]
    assert_same(kinds, "int64 Int64")  # the type of whole labels, and with a gap
    text = labelled("NA", "b", "a", "b")
    assert_refused("'NA' may be a missing value or the name of a class", text)
    assert_reads(STUDY.but(labels="NA b a b"), text, na_labels="class", says="is taken as a name")
    known, says = STUDY.but(labels=[None, "b", "a", "b"]), ["'NA' is taken as missing.", absent]
    assert_reads(known, text, na_labels="missing", says=says)  # NA as missing
    pairs = [("Tumor", "tumor"), ("1.0", "01"), ("x.", "x"), ("a  b", "a b"), ("ﬁ", "fi")]
    for rare, usual in pairs:
        text, pair = labelled(rare, usual, usual, "z"), f"{usual!r}, {rare!r}"
        assert_refused(f"{pair} differ only", text)
        known, says = STUDY.but(labels=[usual] * 3 + ["z"]), [f"{pair} are merged as {usual!r}."]
        assert_reads(known, text, similar_labels="merge", says=says)
        known, says = STUDY.but(labels=[rare, usual, usual, "z"]), [f"{pair} are kept apart."]
        assert_reads(known, text, similar_labels="keep", says=says)
    assert_refused("Did you mean 'tumor'?", ROWS.replace("tumour", "tumor"))
    assert_refused("Did you mean 'g1'?", ROWS, "g11")
    assert_reads(STUDY, with_column("note", "", "late", "", ""), says="Left out as text: 'note'.")
    assert_refused("`label` names", "x,u,v\na,tumour,1\nb,2,3\n")  # half words name no rows
    assert_refused("there 2 times", ROWS.replace("g1", "tumour"))
    says = ["Left out as text: 'Tumour'.", "Labels come from the column 'tumour'."]
    assert_reads(STUDY, with_column("Tumour", *"xxyy"), says=says)  # the label as typed comes first


def test_groups_batches_and_covariates_come_from_their_columns_and_are_no_features():
    text, turned = with_column("site", 7, 7, 9, 8), COLUMNS + "site,7,7,9,8\n"
    for noun, file in (("column", text), ("row", turned)):
        says = f"Groups come from the {noun} 'site'."
        assert_reads(STUDY.but(groups=[7, 7, 9, 8]), file, groups="Site", says=says)
        says = f"Batches come from the {noun} 'site'."
        assert_reads(STUDY.but(batch=[7, 7, 9, 8]), file, batch="site", says=says)
        assert_reads(STUDY, file, covariates="site", says="Read as covariates: 'site'.")
        known = STUDY.but(groups=[7, 7, 9, 8]).only([0, 2, 3], [1])
        says = "Left out as asked: 'g1', 's2'."
        assert_reads(known, file, groups="site", exclude=["g1", "s2"], says=says)
        assert_refused("`exclude` names 'g00'", file, exclude="g00")
    for cells, options, expected in (
        (("61.5", "NA", "", "40"), {}, [61.5, nan, nan, 40.0]),  # numbers
        (("61,5", "2", "3,25", "40"), {}, [61.5, 2.0, 3.25, 40.0]),  # decimal commas
        (("1,234", "2", "3", "4"), {"decimal": ","}, [1.234, 2.0, 3.0, 4.0]),  # three decimals
        (("II", "I", "3", "II"), {}, "II I 3 II"),  # categories
        (("1", "2", "3a", "2"), {}, "1 2 3a 2"),  # stages
        (("TRUE", "false", "NA", "True"), {}, [1.0, 0.0, nan, 1.0]),  # logicals
    ):
        mark = "," if "," in cells[0] else "."
        file = with_column("age", *cells, separator=";").replace(".", mark)
        assert_same(read(file, covariates=["age"], **options).covariates["age"], expected)
    mentions = "sample 's2' has 'old' among numbers"
    assert_refused(mentions, with_column("age", 1, "old", 3, "young"), covariates="age")
    doubtful = with_column("age", 1, "1,234", 3, 4, separator="\t")
    assert_refused("'1,234' among", doubtful, covariates="age")
    assert read(ROWS).covariates is None  # no covariates asked for
    assert_refused("`batch` names 'sample'", COLUMNS, batch="sample")  # only groups may be the ids


def test_repeated_subjects_are_a_question_and_repeated_names_are_noted():
    text, says = with_column("patient", "p1", "p2", "p1", "p3"), "Left out as ids: 'patient'."
    assert_reads(STUDY.but(groups="p1 p2 p1 p3"), text, groups="patient")  # as groups
    assert_reads(STUDY, text, groups=False, says=says)  # as independent
    assert read(text, groups=False).groups is False  # which the fit is then told
    assert_reads(STUDY.but(batch="p1 p2 p1 p3"), text, batch="patient")  # as a batch
    assert_reads(STUDY, text, exclude="patient", says="as asked")  # left out
    assert_reads(STUDY.but(labels=None), text, None, says=[says, "as text: 'tumour'"])
    for name in ("patient", "host_subject_id", "case_id", "submitter_id", "ID", "FID"):
        assert_refused(f"'p1', 'p2'…groups=\"{name}\"", with_column(name, "p1", "p2", "p1", "p2"))
    many = lines(["lot_id", "tumour", "g"], *([f"p{k % 2}", "ab"[k // 5], 1.5] for k in range(10)))
    assert_same(read(many).exog.columns, "g")  # an id that five samples share is no subject's
    assert_refused("one subject", many.replace("lot", "family"))
    assert_reads(STUDY, with_column("plate_id", *"pqpq"), says="as ids")
    for cells in ("p1,p2,p3,p4", "p1,p1,p1,p1", "p1,p2,NA,NA", ",,p1,p2"):
        assert_reads(STUDY, with_column("patient", *cells.split(",")), says=says)
    assert_refused("one subject", GENES, sheet=SHEET.replace("age", "donor").replace("47", "61"))
    text = COLUMNS.replace("g2", "g1").replace("s2", "s1")
    known = STUDY.but(features="g1 g1", ids="s1 s1 s3 s4")
    names = "Several features are named 'g1'; all are kept"
    assert_refused('pass groups="sample"', text)
    assert_reads(known.but(groups="s1 s1 s3 s4"), text, groups="sample", says=names)  # as groups
    assert_reads(known, text, groups=False, says=names)  # as independent
    assert_reads(known.but(groups="a b a b"), text, groups="tumour", says=names)  # with groups
    text, known = ROWS.replace("g1,g2", "1-Mar,HLA-A"), STUDY.but(features="1-Mar HLA-A")
    assert_reads(known, text, says="turned the names '1-Mar' into dates")  # a gene made into a date
