"""Whether a table has its samples in rows or in columns: known from a name, or asked."""

import re
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.readers import vocabulary
from hdlssstat.readers.annotations import absent, repeats
from hdlssstat.readers.numbers import in_sequence
from hdlssstat.readers.request import HEADER, Request, matches
from hdlssstat.readers.table import COLUMNS, ROWS, Table

_SAY_WHERE = 'Say where the samples are: samples="rows" or samples="columns".'


def find_side(table: Table, request: Request, count: int | None) -> str:
    """Where the samples are. `count` is the number of labels, if they come without ids."""
    header = ["", *table.names] if table.row_names else table.names
    stubs = [[*table.row_names.texts]] if table.row_names else [*map(table.column, table.stubs())]
    if side := (
        _by_names([request.known_features], header, stubs, ROWS, COLUMNS)
        or _by_names(request.sheet_ids, header, stubs, COLUMNS, ROWS)
        or _by_count(table, count)
        or _by_label(header, stubs, request)
        or _by_headings(table, header, stubs)
        # The join checks every id, and its error lists those that differ.
        or _by_count(table, next(map(len, request.sheet_ids), None))
    ):
        return side
    if request.label and not (count or request.sheet_ids):
        raise absent("label", request.label, [*header[:100], *stubs[0][:100]])
    if request.features and request.features.isdisjoint([*header, *stubs[0]]):
        return ROWS  # either way, the error will name the features that it lacks
    raise DataError(f"Nothing shows which way round it is. {table.corner()} {_SAY_WHERE}")


def _by_names(
    known: Sequence[Collection[str]], header: list[str], stubs: list[list[str]], *sides: str
) -> str | None:
    """The first side if the header has more of the known names, and the second if a column has."""

    def fit(names: Sequence[str]) -> tuple[int, bool]:
        shared = max((len(set(names).intersection(each)) for each in known if each), default=0)
        return shared, 0 < shared == len(set(names))

    across, down = fit(header[1:]), max(map(fit, stubs))
    return None if across == down else sides[down > across]


def _by_count(table: Table, count: int | None) -> str | None:
    """By the one side that has as many samples as there are labels."""
    if not count:
        return None
    numeric = compress(table.names, table.word_counts == 0)
    columns = sum(not vocabulary.describes_features(name) for name in numeric)
    fits = count in (columns, columns - (not table.row_names and not table.word_counts[0]))
    return None if fits == (count == len(table)) else COLUMNS if fits else ROWS


def _by_label(header: list[str], stubs: list[list[str]], request: Request) -> str | None:
    for name in request.annotations:
        columns = matches(name, header)
        # A name that is there many times is a class in the label column, not the name of a row.
        is_row = any(len(matches(name, stub)) == 1 for stub in stubs)
        if columns and is_row:
            raise DataError(f"Both a column and a row are named {name!r}. {_SAY_WHERE}")
        if columns == [0]:  # the corner may name the header: the labels are what repeats
            return COLUMNS if repeats(header[1:]) and not repeats(stubs[0]) else ROWS
        if columns or is_row or name == HEADER:
            return ROWS if columns else COLUMNS
    return None


def _by_headings(table: Table, header: list[str], stubs: list[list[str]]) -> str | None:
    """By what the file calls its own rows: 'gene' over them, say, or ids from a public registry."""
    corner, first = header[0], stubs[0]
    if corner and not table.word_counts.any() and not any(map(vocabulary.names_peaks, header)):
        numbers = table.numbers[:, 0]
        if repeats(first) or (numbers > np.floor(numbers)).any():  # so they name no features
            return None if in_sequence(numbers) and len(table) > len(header) > 1 else ROWS
    # Under a header of several rows, pandas writes the features' heading in the first row.
    is_headed = vocabulary.names_features(corner) or vocabulary.names_features(first[0])
    if is_headed and not repeats(first):
        return COLUMNS
    across, down = vocabulary.registry(header[1:][-20:]), vocabulary.registry(first[:20])
    if across != down or vocabulary.summary_rows(first).any():
        return ROWS if down > across else COLUMNS
    # Xena writes 'sample' over a long column of genes, to name the header.
    is_serial = all(re.fullmatch(r"(?i)([sp][\W_]?)?\d+", name) for name in first)
    may_be_xena = corner.lower() == "sample" and len(stubs) == 1 and len(first) >= len(header)
    if vocabulary.names_samples(corner) and (is_serial or repeats(first) or not may_be_xena):
        return None if len(header) > 2 and table.words[0].all() else ROWS
    return ROWS if table.typed and corner and not may_be_xena else None
