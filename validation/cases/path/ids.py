"""Which of a table's numbers are ids rather than measurements."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from ...problems import frozen_random
from .reading import (
    COLUMNS,
    STUDY,
    Known,
    file_case,
    gives,
    lines,
    read,
    refused,
)

case = Catalogue()
_KEPT = (
    "Whole numbers among decimals are kept as features: 'n'. "
    "Name any id, batch or outcome among them in `exclude`."
)
_SHUFFLED = [31, 7, 90, 55, 12, 78, 3, 64, 41, 26, 83, 19]


def _with_numbers(
    name: str, numbers: Sequence[Any], place: int, counts: bool = False, has_ids: bool = False
) -> tuple[str, Known, Known]:
    """Six features, then a label, with one more column; and what is read as an id or a feature."""
    n, genes = len(numbers), [f"g{j}" for j in range(6)]
    values = frozen_random(1).randint(0, 4, (n, 6)) + (0 if counts else 0.25)
    labels, ids = ["a", "b"] * n, [f"s{i}" for i in range(n)]
    columns: list[list[Any]] = [
        [gene, *column] for gene, column in zip(genes, values.T, strict=True)
    ]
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


@file_case(case, "FIL-5")
def ids_by_name(_trial: Trial) -> Checks:
    """A column named as ids are is never a feature; a gene with a like name always is."""
    for name in (
        "ID",
        "Patient No.",
        "SampleID",
        "USUBJID",
        "ID tube",
        "Unnamed: 0",
        "...1",
        "geo_accession",
    ):
        text, as_id, _ = _with_numbers(name, _SHUFFLED, 3, counts=True)
        yield gives(name, as_id, text, says=f"Sample ids come from the column {name!r}.")
    text, as_id, _ = _with_numbers("", _SHUFFLED, 0, counts=True)
    yield gives("no name", as_id, text, says="from the unnamed first column.")
    for name in ("IDS", "PTS", "ID1", "BID", "PID", "NO", "CHIP", "Index"):
        text, _, as_feature = _with_numbers(name, _SHUFFLED, 3, counts=True)
        yield gives(name, as_feature, text)
    for name, pick in (("id", 1), ("patient", 1), ("lipid_id", 2)):
        found = _with_numbers(name, [k + 0.5 for k in _SHUFFLED], 3)
        yield gives(f"decimals under {name}", found[1] if pick == 1 else found[2], found[0])
    text = ",seen,tube,name,id,tumour,g\n1,2020-01-01,t1,Ann,7,a,1.5\n2,2020-01-02,t2,Bo,7,b,2\n"
    says = "Left out as ids: 'tube', 'row names', 'id'.", "Left out as text: 'seen'."
    yield gives("the best of several", Known("g", "Ann Bo", [[1.5], [2]], "a b"), text, says=says)
    known = Known("g", "t1 t2", [[1.5], [2]], "a b")
    yield gives("the one that is named", known, text, ids="Tube", says=("Left out as ids", says[1]))
    yield refused("a misspelt one", "`ids` names 'tubes'", text, ids="tubes")
    yield gives("the corner, with samples in columns", STUDY, COLUMNS, ids="gene")
    yield Check(
        "the index's name",
        ["tube", "sample"],
        [read(text, ids="tube").exog.index.name, read(COLUMNS).exog.index.name],
    )


@file_case(case, "FIL-5")
def ids_by_value(_trial: Trial) -> Checks:
    """Distinct whole numbers are ids, features or a question, by their order and their place."""
    serial, mixed, rising = list(range(101, 113)), [3, 1, 2, *range(4, 13)], sorted(_SHUFFLED)
    for outcome, title, name, numbers, place, counts, has_ids in (
        ("id", "leading zeros", "n", [f"{k:03}" for k in _SHUFFLED[:4]], 7, True, False),
        ("id", "a likely name", "case", _SHUFFLED[:4], 3, False, True),
        ("id", "a likely name, first", "case", _SHUFFLED[:4], 0, True, False),
        ("id", "serial", "n", serial[:10], 3, False, True),
        ("id", "serial and falling", "n", serial[::-1], 3, False, False),
        ("id", "serial, mixed, first", "n", mixed[:10], 0, True, False),
        ("id", "five serial, first", "n", serial[:5], 0, True, False),
        ("id", "five mixed, first", "n", mixed[:5], 0, False, False),
        ("id", "sorted, first", "n", rising[:10], 0, False, False),
        ("ask", "nine sorted, first", "n", rising[:9], 0, False, False),
        ("ask", "sorted, first", "n", rising, 0, True, False),
        ("ask", "distinct", "n", _SHUFFLED[:5], 3, False, False),
        ("ask", "serial, mixed", "n", mixed, 3, False, True),
        ("ask", "nine serial", "n", serial[:9], 3, False, True),
        ("ask", "serial, last", "n", serial, 7, True, True),
        (_KEPT, "distinct", "n", _SHUFFLED, 3, False, True),
        (_KEPT, "sorted, first", "n", rising, 0, False, True),
        (_KEPT, "repeated", "n", [5, 9] * 2 + [7], 3, False, False),
        (_KEPT, "with a gap", "n", [*serial, nan], 3, False, False),
        ("", "distinct, first", "n", _SHUFFLED, 0, True, False),
        ("", "the largest at the top, first", "n", [99, *_SHUFFLED], 0, True, False),
        ("", "serial", "n", serial, 3, True, False),
        ("", "sorted, last", "n", rising, 7, True, False),
        ("", "a likely name, first", "case", _SHUFFLED, 0, True, True),
        ("", "four serial, first", "n", serial[:4], 0, False, False),
        ("", "zeros", "n", [0] * 6, 3, False, False),
    ):
        text, as_id, as_feature = _with_numbers(name, numbers, place, counts, has_ids)
        title += f", among {'counts' if counts else 'decimals'}" + ", beside ids" * has_ids
        left_out = [f"Left out as ids: {name!r}."] * has_ids
        if outcome == "id":
            yield gives(title, as_id, text, says=left_out)
        elif outcome == "ask":
            yield refused(title, 'ids="n" if it is one, or ids=False', text)
            yield gives(f"{title}, said to be no id", as_feature, text, ids=False)
        else:
            yield gives(title, as_feature, text, says=[outcome] if outcome else [])


@file_case(case, "FIL-5")
def ids_in_context(_trial: Trial) -> Checks:
    """Ids before the label, in a row, or in new data are found; ranks are not taken for ids."""
    n, other = _SHUFFLED[:6], [1, 1, 2, 2, 3, 3]
    text = lines(["n", "tumour", "u", "v"], *zip(n, "ababab", other, other, strict=True))
    known = Known("u v", list(map(str, n)), np.transpose([other, other]), "a b a b a b")
    yield gives("before the label", known, text)
    yield gives(
        "in new data", known.but(labels=None), text, None, features=["u", "v"], says="as text"
    )
    says = "not among the features asked for: 'u'"
    known = Known("n", range(1, 7), np.transpose([n]), "a b a b a b")
    yield gives("asked for as a feature", known, text, features="n", says=says)
    known = Known("n", range(1, 13), np.arange(12)[:, None], ["a"] * 12)
    text = lines(["n", "tumour"], *([k, "a"] for k in range(12)))
    yield gives("the only numbers", known, text)
    ranks = np.array([frozen_random(seed).permutation(12) for seed in range(7)]).T
    text = lines([*"tuvwxyz", "tumour"], *([*row, "a"] for row in ranks))
    known = Known(list("tuvwxyz"), range(1, 13), ranks, ["a"] * 12)
    yield gives("ranks", known, text)
    text, as_id, _ = _with_numbers("biopsy", range(101, 113), 3, has_ids=True)
    turned = lines(*zip(*(line.split(",") for line in text.split()), strict=True))
    yield gives("a row of serial numbers", as_id, turned, says="Left out as ids: 'biopsy'.")
    named = as_id.but(ids=list(map(str, range(101, 113))))
    says = "Sample ids come from the row 'biopsy'. Left out as ids: 'sample'."
    yield gives("a row that is named", named, turned, ids="biopsy", says=says)
    for whole, decimals, is_noted in ((2, 4, True), (2, 3, False), (5, 13, True), (6, 15, False)):
        values = np.tile([1] * whole + [0.5] * decimals, (5, 1))
        names = [f"g{j}" for j in range(whole + decimals)]
        note = ["are kept as features: 'g0', 'g1'", "Name any id"] * is_noted
        known = Known(names, range(1, 6), values)
        text = lines(names, *values)
        yield gives(
            f"{whole} whole of {whole + decimals}", known, text, None, samples="rows", says=note
        )
    late = [1] * 25 + [1.5]
    text, _, as_feature = _with_numbers("n", late, 3)
    yield gives("a decimal in the last row", as_feature, text)


@file_case(case, "FIL-5")
def ids_among_few_columns(_trial: Trial) -> Checks:
    """In a narrow table too, ids keep their spelling, and the best of them is the index."""

    def table(**columns: Any) -> str:
        return lines(list(columns), *zip(*columns.values(), strict=True)).replace("corner", "")

    g = [1.5, 2.5]
    plain = Known("g", [1, 2], np.transpose([g]))
    for name, ids, others, columns in (
        ("a spelling in the first column", "1.10 1.1", "", {"corner": ["1.10", "1.1"], "g": g}),
        ("a spelling further on", "10 007", "", {"g": g, "id": ["10", "007"]}),
        ("an empty column of ids", "a b", "", {"id": ["", ""], "tube": "ab", "g": g}),
        ("row names before other text", "p q", "'tube'", {"corner": "pq", "tube": "ab", "g": g}),
        ("a name before other text", "p q", "'tube'", {"tube": "ab", "barcode": "pq", "g": g}),
        ("text before row numbers", "a b", "'row names'", {"corner": [1, 2], "tube": "ab", "g": g}),
        ("named numbers before text", "5 6", "'tube'", {"id": [5, 6], "tube": "ab", "g": g}),
        (
            "named numbers before padded ones",
            "5 6",
            "'n'",
            {"id": [5, 6], "n": ["01", "02"], "g": g},
        ),
        (
            "padded numbers before row numbers",
            "01 02",
            "'row names'",
            {"corner": [1, 2], "n": ["01", "02"], "g": g},
        ),
        (
            "row names before padded numbers",
            "p q",
            "'n'",
            {"corner": "pq", "n": ["01", "02"], "g": g},
        ),
    ):
        known, says = plain.but(ids=ids), [f"Left out as ids: {others}."] * bool(others)
        if name == "an empty column of ids":
            known = known.but(features="id g", values=[[nan, 1.5], [nan, 2.5]])
        yield gives(name, known, table(**columns), None, samples="rows", says=says)
    known = Known("lipid_id g", [1, 2], [[0.5, 1.5], [1.5, 2.5]])
    yield gives("decimals under a likely name", known, table(lipid_id=[0.5, 1.5], g=g), None)
    half = table(g=[1.5] * 4, n=["a", "b", 1, 2])
    yield refused("a column that is half words", "holds 'a' for 'n'", half, None, samples="rows")
    ranks, level = frozen_random(0).permutation(12), [7] * 12
    for name, is_id, ranked in (
        ("first, beside ranks", False, {"n": ranks, "u": ranks[::-1], "v": level, "w": level}),
        ("first, far from ranks", True, {"n": ranks, "u": level, "v": ranks[::-1], "w": level}),
        ("last, beside ranks", False, {"u": level, "v": level, "w": ranks[::-1], "n": ranks}),
        ("first of two", True, {"n": ranks, "u": level}),
    ):
        found = read(table(**ranked), None, samples="rows").exog
        yield Check(f"ranks {name}: an id", is_id, "n" not in found)
    text = table(n=_SHUFFLED, u=level, tumour="ab" * 6, v=level)
    yield Check("two columns before the label are features", True, "n" in read(text).exog)
    text = table(tube=[f"t{k}" for k in ranks], n=ranks, tumour="ab" * 6, g=[0.5] * 12)
    yield Check("a stated id settles it", True, "n" in read(text, ids="tube").exog)
