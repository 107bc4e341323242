"""Which of a table's numbers are ids rather than measurements."""

from math import nan

import numpy as np
from reading import COLUMNS, STUDY, Known, assert_reads, assert_refused, lines, read

from hdlssstat.validation.problems import frozen_random

KEPT = (
    "Whole numbers among decimals are kept as features: 'n'. "
    "Name any id, batch or outcome among them in `exclude`."
)
ID_NAMES = ["ID", "Patient No.", "SampleID", "USUBJID", "ID tube", "Unnamed: 0", "...1"]
SHUFFLED = [31, 7, 90, 55, 12, 78, 3, 64, 41, 26, 83, 19]


def with_numbers(name, numbers, place, counts=False, has_ids=False):
    """Six features, then a label, with one more column; and what is read as an id or a feature."""
    n, genes = len(numbers), [f"g{j}" for j in range(6)]
    values = frozen_random(1).randint(0, 4, (n, 6)) + (0 if counts else 0.25)
    labels, ids = ["a", "b"] * n, [f"s{i}" for i in range(n)]
    columns = [[gene, *column] for gene, column in zip(genes, values.T, strict=True)]
    columns.append(["tumour", *labels[:n]])
    columns.insert(place, [name, *numbers])
    text = lines(*zip(*[["sample", *ids]] * has_ids, *columns, strict=True))
    as_id = Known(genes, ids if has_ids else list(map(str, numbers)), values, labels[:n])
    place = min(place, 6)
    as_feature = Known(
        [*genes[:place], name, *genes[place:]],
        ids if has_ids else range(1, n + 1),
        np.insert(values.astype(float), place, np.array(numbers, float), axis=1),
        labels[:n],
    )
    return text, as_id, as_feature


def test_a_column_named_as_ids_are_is_never_a_feature_and_a_gene_always_is():
    for name in [*ID_NAMES, "geo_accession"]:
        text, as_id, _ = with_numbers(name, SHUFFLED, 3, counts=True)
        assert_reads(as_id, text, says=f"Sample ids come from the column {name!r}.")
    text, as_id, _ = with_numbers("", SHUFFLED, 0, counts=True)
    assert_reads(as_id, text, says="from the unnamed first column.")  # no name
    for name in ("IDS", "PTS", "ID1", "BID", "PID", "NO", "CHIP", "Index"):
        text, _, as_feature = with_numbers(name, SHUFFLED, 3, counts=True)
        assert_reads(as_feature, text)
    for name in ("id", "patient", "lipid_id"):
        text, as_id, as_feature = with_numbers(name, [k + 0.5 for k in SHUFFLED], 3)
        assert_reads(as_feature if name == "lipid_id" else as_id, text)
    text = ",seen,tube,name,id,tumour,g\n1,2020-01-01,t1,Ann,7,a,1.5\n2,2020-01-02,t2,Bo,7,b,2\n"
    says = "Left out as ids: 'tube', 'row names', 'id'.", "Left out as text: 'seen'."
    assert_reads(Known("g", "Ann Bo", [[1.5], [2]], "a b"), text, says=says)  # the best of several
    known = Known("g", "t1 t2", [[1.5], [2]], "a b")
    assert_reads(known, text, ids="Tube", says=("Left out as ids", says[1]))
    assert_refused("`ids` names 'tubes'", text, ids="tubes")
    assert_reads(STUDY, COLUMNS, ids="gene")  # the corner, with samples in columns
    assert read(text, ids="tube").exog.index.name == "tube"
    assert read(COLUMNS).exog.index.name == "sample"


def test_distinct_whole_numbers_are_ids_features_or_a_question_by_order_and_place():
    serial, mixed, rising = list(range(101, 113)), [3, 1, 2, *range(4, 13)], sorted(SHUFFLED)
    for outcome, name, numbers, place, counts, has_ids in (
        ("id", "n", [f"{k:03}" for k in SHUFFLED[:4]], 7, True, False),
        ("id", "case", SHUFFLED[:4], 3, False, True),
        ("id", "case", SHUFFLED[:4], 0, True, False),
        ("id", "n", serial[:10], 3, False, True),
        ("id", "n", serial[::-1], 3, False, False),
        ("id", "n", mixed[:10], 0, True, False),
        ("id", "n", serial[:5], 0, True, False),
        ("id", "n", mixed[:5], 0, False, False),
        ("id", "n", rising[:10], 0, False, False),
        ("ask", "n", rising[:9], 0, False, False),
        ("ask", "n", rising, 0, True, False),
        ("ask", "n", SHUFFLED[:5], 3, False, False),
        ("ask", "n", mixed, 3, False, True),
        ("ask", "n", serial[:9], 3, False, True),
        ("ask", "n", serial, 7, True, True),
        (KEPT, "n", SHUFFLED, 3, False, True),
        (KEPT, "n", rising, 0, False, True),
        (KEPT, "n", [5, 9] * 2 + [7], 3, False, False),
        (KEPT, "n", [*serial, nan], 3, False, False),
        ("", "n", SHUFFLED, 0, True, False),
        ("", "n", [99, *SHUFFLED], 0, True, False),
        ("", "n", serial, 3, True, False),
        ("", "n", rising, 7, True, False),
        ("", "case", SHUFFLED, 0, True, True),
        ("", "n", serial[:4], 0, False, False),
        ("", "n", [0] * 6, 3, False, False),
    ):
        text, as_id, as_feature = with_numbers(name, numbers, place, counts, has_ids)
        left_out = [f"Left out as ids: {name!r}."] * has_ids
        if outcome == "id":
            assert_reads(as_id, text, says=left_out)
        elif outcome == "ask":
            assert_refused('ids="n" if it is one, or ids=False', text)
            assert_reads(as_feature, text, ids=False)
        else:
            assert_reads(as_feature, text, says=[outcome] if outcome else [])


def test_ids_are_found_before_the_label_in_a_row_and_in_new_data():
    n, other = SHUFFLED[:6], [1, 1, 2, 2, 3, 3]
    text = lines(["n", "tumour", "u", "v"], *zip(n, "ababab", other, other, strict=True))
    known = Known("u v", list(map(str, n)), np.transpose([other, other]), "a b a b a b")
    assert_reads(known, text)  # before the label
    assert_reads(known.but(labels=None), text, None, features=["u", "v"], says="as text")
    assert "n" in read(text, None, samples="rows", exclude="tumour").exog  # before no label
    says = "not among the features asked for: 'u'"
    known = Known("n", range(1, 7), np.transpose([n]), "a b a b a b")
    assert_reads(known, text, features="n", says=says)  # asked for as a feature
    known = Known("n", range(1, 13), np.arange(12)[:, None], ["a"] * 12)
    assert_reads(known, lines(["n", "tumour"], *([k, "a"] for k in range(12))))  # the only numbers
    text, as_id, _ = with_numbers("biopsy", range(101, 113), 3, has_ids=True)
    turned = lines(*zip(*(line.split(",") for line in text.split()), strict=True))
    assert_reads(as_id, turned, says="Left out as ids: 'biopsy'.")  # a row of serial numbers
    named = as_id.but(ids=list(map(str, range(101, 113))))
    says = "Sample ids come from the row 'biopsy'. Left out as ids: 'sample'."
    assert_reads(named, turned, ids="biopsy", says=says)  # a row that is named
    for whole, decimals, is_noted in ((1, 1, 1), (2, 4, 1), (2, 3, 0), (5, 13, 1), (6, 15, 0)):
        values = np.tile([1] * whole + [0.5] * decimals, (5, 1))
        names = [f"g{j}" for j in range(whole + decimals)]
        note = ["are kept as features: 'g0'", "Name any id"] * is_noted
        known = Known(names, range(1, 6), values)
        assert_reads(known, lines(names, *values), None, samples="rows", says=note)
    text, _, as_feature = with_numbers("n", [1] * 25 + [1.5], 3)
    assert_reads(as_feature, text)  # a decimal in the last row


def test_in_a_narrow_table_ids_keep_their_spelling_and_the_best_is_the_index():
    def table(**columns):
        return lines(list(columns), *zip(*columns.values(), strict=True)).replace("corner", "")

    g = [1.5, 2.5]
    plain = Known("g", [1, 2], np.transpose([g]))
    for ids, others, columns in (
        ("1.10 1.1", "", {"corner": ["1.10", "1.1"], "g": g}),
        ("10 007", "", {"g": g, "id": ["10", "007"]}),
        ("p q", "'tube'", {"corner": "pq", "tube": "ab", "g": g}),
        ("p q", "'tube'", {"tube": "ab", "barcode": "pq", "g": g}),
        ("a b", "'row names'", {"corner": [1, 2], "tube": "ab", "g": g}),
        ("5 6", "'tube'", {"id": [5, 6], "tube": "ab", "g": g}),
        ("5 6", "'n'", {"id": [5, 6], "n": ["01", "02"], "g": g}),
        ("01 02", "'row names'", {"corner": [1, 2], "n": ["01", "02"], "g": g}),
        ("01 02", "'row names', 'id'", {"corner": [1, 2], "id": "pp", "n": ["01", "02"], "g": g}),
        ("p q", "'n'", {"corner": "pq", "n": ["01", "02"], "g": g}),
    ):
        says = [f"Left out as ids: {others}."] * bool(others)
        assert_reads(plain.but(ids=ids), table(**columns), None, samples="rows", says=says)
    assert_reads(plain.but(ids="1.10 1.1"), table(g=g, n=["1.10", "1.1"]), None, ids="n")
    assert_reads(plain, table(u=g, n=[5, 6], g=g), None, features="g", says="for: 'u', 'n'.")
    known = Known("id g", "a b", [[nan, 1.5], [nan, 2.5]])
    assert_reads(known, table(id=["", ""], tube="ab", g=g), None, samples="rows")
    assert_refused("holds 'a' for 'n'", table(g=g * 2, n="ab12"), None, samples="rows")
    ranks, level = frozen_random(0).permutation(12), [7] * 12
    for is_id, ranked in (
        (False, {"n": ranks, "u": ranks[::-1], "v": level, "w": level}),  # first, beside ranks
        (True, {"n": ranks, "u": level, "v": ranks[::-1], "w": level}),  # first, far from ranks
        (False, {"u": level, "v": level, "w": ranks[::-1], "n": ranks}),  # last, beside ranks
        (True, {"n": ranks, "u": level}),  # first of two
    ):
        assert ("n" not in read(table(**ranked), None, samples="rows").exog) == is_id
    text = table(n=SHUFFLED, u=level, tumour="ab" * 6, v=level)
    assert "n" in read(text).exog  # two columns before the label are features
    text = table(tube=[f"t{k}" for k in ranks], n=ranks, tumour="ab" * 6, g=[0.5] * 12)
    assert "n" in read(text, ids="tube").exog  # a stated id settles it
