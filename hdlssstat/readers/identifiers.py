"""Telling the columns that identify or describe a sample from those that measure it."""

import re
from collections.abc import Iterator

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.numbers import in_sequence, resembles_number
from hdlssstat.readers.request import Request
from hdlssstat.readers.table import Table
from hdlssstat.readers.vocabulary import (
    may_name_ids,
    names_ids,
    names_limits,
    names_runs,
    names_samples,
)

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?|\d\d:\d\d:.*|date -?\d+")
_FEWEST_ROWS = 5  # below this, measurements are too often distinct and in order by chance


def id_columns(
    table: Table, free: BoolArray, asked: list[int], request: Request, has_ids: bool
) -> list[int]:
    """The `free` columns of ids, the best index first."""
    found = _named_ids(table, free)
    has_ids |= any(table.names[place] or table.word_counts[place] for place in found[:1])
    if request.ids is False or (has_ids and (table.typed or request.ids or request.features)):
        return found
    free = free & (table.word_counts == 0) & ~np.isin(np.arange(len(free)), found)
    # Distinct numbers will do if a sheet has them all, or if they are no feature anyway.
    spare = np.flatnonzero(free)[: 0 if has_ids else 20].tolist()
    texts = {k: set(table.column(k)) for k in spare if table.annotation(k).is_unique}
    numbered = [k for k in texts if any(map(texts[k].issubset, request.sheet_ids))][:1]
    if request.features is not None:
        numbered = numbered or [k for k in spare[:1] if "".join(texts.get(k, "")).isdecimal()]
    elif not numbered:
        numbered = numbered_ids(table, free, min(asked, default=0), has_ids)
    return found + numbered if has_ids else numbered + found


def _named_ids(table: Table, free: BoolArray) -> list[int]:
    """The `free` columns that hold ids by their name or their text, the best index first."""
    named, wordy = names_ids(table.names), 2 * table.word_counts > len(table)
    named[0] |= table.has_index
    ranks = {}
    for place in np.flatnonzero(free & (named | wordy)).tolist():
        texts, name = table.column(place), table.names[place]
        unique, is_index = len(set(texts)) == len(texts), table.has_index and place == 0
        # Ids such as 12.1 look like measurements, so they need a name that leaves no doubt.
        is_sure = is_index or name.lower() == "id" or names_samples(name)
        is_text = place in table.dtypes or not all(map(resembles_number, filter(None, texts)))
        is_id = named[place] or (unique and is_text and not _DATE.fullmatch(max(texts)))
        if is_id and any(texts) and (is_sure or _are_whole(table.numbers[:, place])):
            counter = is_index and not name and not wordy[place]
            ranks[place] = (not unique, counter, not (named[place] or may_name_ids(name)), place)
    return sorted(ranks, key=ranks.__getitem__)


def numbered_ids(table: Table, free: BoolArray, label: int, has_ids: bool) -> list[int]:
    """The `free` columns of distinct whole numbers that are ids. One in doubt is an error."""
    columns, odd, found = np.flatnonzero(free), _whole_among_decimals(table, free), []
    # Among counts, distinct whole numbers are nothing special, unless they come first or last.
    for place in sorted({*odd, *columns[[0, -1]].tolist()}) if len(columns) > 1 else ():
        values, name = table.numbers[:, place], table.names[place]
        if (values != np.floor(values)).any() or len(set(values)) < len(values):
            continue
        is_first, is_odd = place == columns[0] and not has_ids, place in odd
        is_padded = any(re.match(r"0\d", text) for text in table.column(place))
        # Where the next column has the same values, they are ranks.
        neighbour = table.numbers[:, columns[1 if place == columns[0] else -2]]
        is_serial = np.ptp(values) == len(values) - 1 and set(values) != set(neighbour)
        is_sorted, is_telling = in_sequence(values), len(values) >= _FEWEST_ROWS
        is_series = is_odd and is_sorted and len(values) >= 2 * _FEWEST_ROWS
        signs = [is_first, is_series, is_serial, is_first and place < label < columns[1]]
        is_named = may_name_ids(name) and (is_odd or is_first)
        if is_padded or is_named or (is_telling and sum(map(bool, signs)) > 1):
            found.append(place)
        elif is_telling and (is_serial or (is_odd and not has_ids) or (is_first and is_sorted)):
            raise DataError(
                f"{name!r} holds a different whole number for every sample, like an id. "
                f'Pass ids="{name}" if it is one, or ids=False if it is a feature.'
            )
    return found


def refuse_bookkeeping(table: Table, features: BoolArray, kept: BoolArray, labelled: bool) -> None:
    """Ask about numbers named like 'Run Number' or 'LOD', or among an export's opening words."""
    places, words = np.flatnonzero(features), np.flatnonzero((table.word_counts > 0) & ~features)
    front = words[words < (np.median(places) if len(places) else 0)]
    end = front[-1] if len(front) > 1 and not (labelled or table.typed) else 0
    doubtful = [table.names[k] for k in places[:200] if k < end or names_runs(table.names[k])]
    alone = table.words[:, words] & (kept & (table.words[:, words].sum(axis=1) == 1))[:, None]
    doubtful += filter(names_limits, (table.text[words[j]][i] for i, j in np.argwhere(alone)))
    if doubtful:
        raise DataError(
            f"The numbers at {listing(doubtful, 20)} may be no measurements. {table.corner()} "
            "Name all such columns and rows in `exclude`, or pass ids=False to keep them."
        )


def doubts(table: Table, features: BoolArray) -> Iterator[str]:
    """A note on features that may be a second id, a batch or a survival time instead."""
    names = [table.names[place] for place in _whole_among_decimals(table, features)]
    if names and len(table) >= _FEWEST_ROWS:
        yield f"Whole numbers among decimals are kept as features: {listing(names)}."
        yield "Name any id, batch or outcome among them in `exclude`."


def _whole_among_decimals(table: Table, among: BoolArray) -> list[int]:
    """The columns of whole numbers, if they are few. The first rows spare a look at most."""
    places = np.flatnonzero(among & _are_whole(table.numbers[:20]))[:200]
    values = table.numbers[:, places]
    places = places[_are_whole(values) & (abs(values) > 0).any(axis=0)]
    return places.tolist() if len(places) <= min(5, max(among.sum() // 3, among.sum() > 1)) else []


def _are_whole(numbers: np.ndarray) -> BoolArray:
    return ~(numbers > np.floor(numbers)).any(axis=0)
