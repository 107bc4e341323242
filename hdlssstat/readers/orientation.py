"""Whether a table has its samples in rows or in columns, and which columns are samples."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.identifiers import (
    describes_features,
    in_sequence,
    names_detection,
    names_features,
    names_peaks,
    names_samples,
)
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import HEADER, Request, matches
from hdlssstat.readers.table import Table
from hdlssstat.readers.tools import summary_rows

_MOST_NAME_COLUMNS, _FEW_CLASSES = 20, 5
# A long table has a row for each sample and feature, and so few columns.
_LONG_COLUMNS = 30
_MEASURED = re.compile(r"(?i)assay|olinkid|analyte|variable|marker|target([\W_](id|name))?")
_SAMPLE_ID = re.compile(r"(?i)(TCGA|TARGET|GTEX)[-.]|(GSM|[SED]RR|sample|patient)[\W_]?\d+$")
_FEATURE_ID = re.compile(r"ENS[A-Z]+\d{6}|ILMN_|cg\d{8}|hsa-|.*_at$")
_SAY_WHERE = 'Say where the samples are: samples="rows" or samples="columns".'


def samples_in_columns(table: Table, request: Request, lists: Sequence[Annotation]) -> bool:
    """Decide by the first clue that there is. `lists` are labels that come without ids."""
    stubs = [table.column(place) for place in _name_columns(table)]
    clue = by_names(table.names, stubs, request)
    for name in request.annotations:
        for place in matches(name, [each.name for each in lists]):
            clue = _by_count(table, len(lists[place].texts)) if clue is None else clue
        clue = _by_label(name, table.names, stubs) if clue is None else clue
    # A sheet whose ids match nothing still shows which names its error should list.
    counts = [len(each.texts) for each in lists if repeats_like_classes(each.texts)]
    for count in (*counts, *map(len, request.sheet_ids[:1])):
        clue = _by_count(table, count) if clue is None else clue
    if clue is None:
        # Where a name is about to be reported missing, that says more than doubt would.
        return _by_appearance(table, stubs, guess=bool(request.annotations or request.features))
    return clue


def refuse_long_table(table: Table) -> None:
    """Raise if one column names samples and another features, with each pair in one row."""
    if len(table.names) > _LONG_COLUMNS:
        return
    samples = [k for k, name in enumerate(table.names) if names_samples(name)]
    features = [k for k, n in enumerate(table.names) if names_features(n) or _MEASURED.fullmatch(n)]
    for sample, feature in product(samples, features):
        own, other = table.column(sample), table.column(feature)
        is_grid = len(set(zip(own, other, strict=True))) == len(table) and all(other)
        repeats = repeats_like_classes(own) and repeats_like_classes(other)
        if is_grid and repeats and len(set(other)) > _FEW_CLASSES:
            index, columns = table.names[sample], table.names[feature]
            raise DataError(
                f"It is a long table, with a row for each {index!r} and {columns!r}. Give each "
                "sample one row, with pandas' `pivot` or tidyr's `pivot_wider`."
            )


def by_names(header: list[str], stubs: list[list[str]], request: Request) -> bool | None:
    """Whether samples are in columns, by where the features asked for or the sheet's ids are."""
    known = request.known_features
    for fit, candidates, means_columns in (
        (_coverage, [known] if known else [], False),
        # Numbered genes can match numbered samples, or their ages, so the closest fit decides.
        (_likeness, request.sheet_ids, True),
    ):
        across = max((fit(header[1:], each) for each in candidates), default=0)
        down = max((fit(stub, each) for stub in stubs for each in candidates), default=0)
        if across != down:
            return (across > down) == means_columns
        if across:
            return by_corner(header[0], "Rows and columns have the same names")
    return None


def by_corner(corner: str, doubt: str) -> bool:
    """Whether the first column names features. A corner that does not say is an error."""
    if names_features(corner) or names_samples(corner):
        return bool(names_features(corner))
    raise DataError(f"{doubt}. {_SAY_WHERE}")


def feature_name_column(table: Table, request: Request) -> int | None:
    """With samples in columns, the column that names the features, if there is one."""
    columns, corner = _name_columns(table), table.names[0]
    if len(columns) > 1 or request.features:
        wanted = {*(request.features or ()), *map(str.casefold, request.annotations)}
        shared = [
            len(wanted.intersection([*stub, *map(str.casefold, stub)]))
            for stub in map(table.column, columns)
        ]
        if max(shared):
            return columns[int(np.argmax(shared))]
    if table.word_counts[0] or names_features(corner):
        # A chromosome or a class of probes may stand before the names.
        return next((k for k in columns if not repeats_like_classes(table.column(k))), 0)
    if len(columns) > 1:
        return columns[1]
    first = table.numbers[:, 0]
    measured = (first != np.floor(first)).any() and not in_sequence(first)
    is_sample = measured or corner in request.sample_ids or corner in table.names[1:]
    return None if corner and is_sample else 0


def describing_columns(table: Table, stub: int | None) -> list[int]:
    """With samples in columns, those that describe the features instead, bar the `stub`."""
    counts = Counter(table.names)
    # A sample may be called 'protein', but then so are others of its class.
    found = {
        place
        for place, name in enumerate(table.names)
        if not name or names_detection(name) or (counts[name] == 1 and describes_features(name))
    }
    for place in np.flatnonzero((table.word_counts > 0) & np.isnan(table.numbers[-1])).tolist():
        if place not in found and np.isnan(table.numbers[:, place]).all():
            # A sample with no values still has a word in the row of labels.
            rows = np.flatnonzero(table.words[:, place])[-_MOST_NAME_COLUMNS:]
            rows = rows[~np.isnan(table.numbers[rows]).all(axis=1)]
            if place in table.dtypes or not all(
                resembles_number(table.text[place][k]) for k in rows
            ):
                found.add(place)
    return sorted(found - {stub})


def unlisted_columns(names: Sequence[str], request: Request) -> set[str]:
    """The columns that a sample sheet shows to be no samples.

    All of its samples must be there. A column that is named as they are stays, as a sample that
    the sheet lacks.
    """
    present = set(names)
    listed = next((list(ids) for ids in request.sheet_ids if present.issuperset(ids)), [])
    if len(set(listed)) < 2:
        return set()
    start = os.path.commonprefix(listed).rstrip("0123456789")  # noqa: RUF071
    end = os.path.commonprefix([name[::-1] for name in listed])[::-1]  # noqa: RUF071
    end = end.lstrip("0123456789") if len(end) > 3 else ""
    numbered = all(name[-1:].isdigit() for name in listed)
    others = present.difference(listed)
    unlike = {name for name in others if not (name.startswith(start) and name.endswith(end))}
    unnumbered = {name for name in others if numbered and not name[-1:].isdigit()}
    return unnumbered | unlike if len(others) > 1 else unnumbered


def repeats_like_classes(texts: Sequence[str]) -> bool:
    """Whether there are at most half as many different texts as texts."""
    return 0 < 2 * len(set(texts)) <= len(texts)


def _name_columns(table: Table) -> list[int]:
    """The first column, and the others that are mostly words or are named like 'entrez'."""
    wordy = np.flatnonzero(2 * table.word_counts > len(table)).tolist()
    first = table.names[:_MOST_NAME_COLUMNS]
    named = [k for k, name in enumerate(first) if names_features(name) and first.count(name) == 1]
    return sorted({0, *wordy, *named})[:_MOST_NAME_COLUMNS]


def _coverage(names: Sequence[str], known: Collection[str]) -> float:
    """How many known names are there, and a half if no others are."""
    shared = len(set(known).intersection(names))
    return shared and shared + (shared == len(set(names))) / 2


def _likeness(names: Sequence[str], known: Collection[str]) -> float:
    """The share of all the names that are in both collections."""
    shared = len(set(known).intersection(names))
    return shared and shared / len(set(names).union(known))


def _by_count(table: Table, labels: int) -> bool | None:
    columns = len(table.names) - 1 - len(describing_columns(table, 0))
    if labels == len(table) == columns:
        return by_corner(table.names[0], "The table is square")
    # The first column is a sample too if the features have no names.
    return labels != len(table) if labels in (len(table), columns, columns + 1) else None


def _by_label(name: str, header: list[str], stubs: list[list[str]]) -> bool | None:
    across = matches(name, header)
    # A name that is there many times is a class in the label column, not the name of a row.
    down = any(len(matches(name, stub)) == 1 for stub in stubs)
    if across == [0] and not down:
        # The corner names both the first column and the header: the labels are what repeats.
        first, rest = stubs[0], header[1:]
        fewer = len(set(rest)) * len(first) < len(set(first)) * len(rest)
        return fewer and repeats_like_classes(rest)
    if across and down:
        raise DataError(f"Both a column and a row are named {name!r}. {_SAY_WHERE}")
    if across or down:
        return down
    return True if name == HEADER else None


def _by_appearance(table: Table, stubs: list[list[str]], guess: bool) -> bool:
    (corner, *header), first = table.names, table.numbers[:, 0]
    is_whole, has_label_row = (first == np.floor(first)).all(), table.words[0, 1:].all()
    if names_features(corner) and (table.word_counts[0] or is_whole):
        if not guess and repeats_like_classes(stubs[0]) and len(set(stubs[0])) <= _FEW_CLASSES:
            raise DataError(f"{corner!r} may name features or classes. {_SAY_WHERE}")
        return True
    if names_features(stubs[0][0]) and np.isnan(table.numbers[0]).all():  # pandas' index name
        return True
    if sum(map(bool, map(names_peaks, table.names[:_MOST_NAME_COLUMNS]))) > 1:
        return True
    if table.typed and not table.has_row_names:
        return False
    measured = [table.names[k] for k in np.flatnonzero(table.word_counts == 0)[:50] if k]
    across, down = _sample_score(measured), _sample_score(stubs[0])
    if across != down:
        return across > down
    has_classes = any(map(repeats_like_classes, stubs))
    if names_samples(corner) and not has_label_row:
        # Xena writes 'sample' over its genes, to name the header.
        is_serial = all(re.fullmatch(r"(?i)[sp][\W_]?\d+", name) for name in stubs[0])
        is_tall = len(stubs) == 1 and table.words[:, 0].all() and len(table) > len(header)
        if corner.lower() == "sample" and is_tall and not (guess or has_classes or is_serial):
            raise DataError(f"{corner!r} may name the first column or the header. {_SAY_WHERE}")
        return False
    if len(header) > 1 and (repeats_like_classes(header) or has_label_row):
        return True
    unnamed_rows = bool(corner) and not table.word_counts.any() and not is_whole
    if guess or has_classes or unnamed_rows or len(header) >= len(table):
        return False
    return by_corner(corner, "Nothing in the table shows which way round it is")


def _sample_score(names: list[str]) -> int:
    """1 for names that are plainly of samples, -1 for those of features, and 0 for others."""
    some = names[:_MOST_NAME_COLUMNS]
    if not some:
        return 0
    if summary_rows(names).any() or all(map(_FEATURE_ID.match, some)):
        return -1
    return all(map(_SAMPLE_ID.match, some))
