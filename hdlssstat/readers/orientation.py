"""Whether a table has its samples in rows or in columns."""

from collections.abc import Collection, Sequence

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.cells import Cells
from hdlssstat.readers.header import in_sequence
from hdlssstat.readers.identifiers import describes_features, names_features, names_samples
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import HEADER, Request, matches

_MOST_NAME_COLUMNS = 20


def samples_in_columns(
    cells: Cells, request: Request, sheet_ids: Sequence[Sequence[str]], lists: Sequence[Annotation]
) -> bool:
    """Decide by the first clue that there is.

    `sheet_ids` are the columns of a sample sheet, and `lists` are labels that come without ids.
    """
    header = cells.names
    stubs = [cells[1:, column].texts() for column in _name_columns(cells)]
    features: Sequence[Collection[str]] = [request.features or ()]
    for candidates, means_columns in ((features, False), (sheet_ids or [()], True)):
        # Numbered genes can match numbered samples, or their ages, so the closest fit decides.
        across = max(_likeness(header[1:], known) for known in candidates)
        down = max(_likeness(stub, known) for stub in stubs for known in candidates)
        if across != down:
            return (across > down) == means_columns
        if across:
            return _by_corner(header[0], "Rows and columns have the same names")
    for name in request.annotations:
        for place in matches(name, [each.name for each in lists]):
            if (clue := _by_count(cells, len(lists[place].texts))) is not None:
                return clue
        if (clue := _by_name(name, header, stubs)) is not None:
            return clue
    # A sheet whose ids match nothing still shows which names its error should list.
    counts = [len(each.texts) for each in lists if repeats_like_classes(each.texts)]
    for count in (*counts, *map(len, sheet_ids[:1])):
        if (clue := _by_count(cells, count)) is not None:
            return clue
    return _by_appearance(cells, guess=bool(request.annotations or request.features))


def feature_name_column(cells: Cells, request: Request, sample_ids: Collection[str]) -> int | None:
    """With samples in columns, the column that names the features, if there is one."""
    columns, corner = _name_columns(cells), cells.names[0]
    stubs = {column: cells[1:, column].texts() for column in columns}
    if features := request.features:
        best = max(columns, key=lambda column: len(features.intersection(stubs[column])))
        if features.intersection(stubs[best]):
            return best
    for name in request.annotations:
        for column in columns:
            if matches(name, stubs[column]):
                return column
    first = cells[1:, 0]
    if first.is_word.any() or names_features(corner):
        return 0
    if len(columns) > 1:
        return columns[1]
    measured = not first.is_whole.all() and not in_sequence(first.numbers)
    is_sample = measured or corner in sample_ids or corner in cells.names[1:]
    return None if corner and is_sample else 0


def describing_columns(cells: Cells, names: int | None) -> list[int]:
    """With samples in columns, those that describe the features instead, bar their `names`."""
    body = cells[1:]
    measured = np.delete(body.is_number, [] if names is None else names, axis=1).any(axis=1)
    words, numbers = body.is_word[measured].sum(axis=0), body.is_number[measured].sum(axis=0)
    wordy = (words > 0) & (numbers == 0)
    return [
        column
        for column, name in enumerate(cells.names)
        if column != names
        and (
            not name
            or (wordy[column] and not resembles_number(body[measured, column].texts()[-1]))
            # A sample may be called 'protein', but then so are others of its class.
            or (describes_features(name) and cells.names.count(name) == 1)
        )
    ]


def repeats_like_classes(texts: Sequence[str]) -> bool:
    """Whether there are at most half as many different texts as texts."""
    return 0 < 2 * len(set(texts)) <= len(texts)


def _name_columns(cells: Cells) -> list[int]:
    """The first column, and the others that are mostly words or are named like 'entrez'."""
    wordy = np.flatnonzero(2 * cells[1:].is_word.sum(axis=0) > len(cells) - 1).tolist()
    names = cells.names
    named = [k for k, name in enumerate(names) if names_features(name) and names.count(name) == 1]
    return sorted({0, *wordy, *named})[:_MOST_NAME_COLUMNS]


def _likeness(names: Sequence[str], known: Collection[str]) -> float:
    """The share of all the names that are in both collections."""
    return len(set(names).intersection(known)) / max(1, len(set(names).union(known)))


def _by_count(cells: Cells, labels: int) -> bool | None:
    columns = len(cells.names) - 1 - len(describing_columns(cells, 0))
    rows = len(cells) - 1
    if labels == rows == columns:
        return _by_corner(cells.names[0], "The table is square")
    # The first column is a sample too if the features have no names.
    return labels != rows if labels in (rows, columns, columns + 1) else None


def _by_name(name: str, header: list[str], stubs: list[list[str]]) -> bool | None:
    across = matches(name, header)
    # A name that is there many times is a class in the label column, not the name of a row.
    down = any(len(matches(name, stub)) == 1 for stub in stubs)
    if across == [0] and not down:
        # The corner names both the first column and the header: the labels are what repeats.
        first, rest = stubs[0], header[1:]
        fewer = len(set(rest)) * len(first) < len(set(first)) * len(rest)
        return fewer and repeats_like_classes(rest)
    if across and down:
        raise DataError(
            f"Both a column and a row are named {name!r}. "
            'Say where the samples are: samples="rows" or samples="columns".'
        )
    if across or down:
        return down
    return True if name == HEADER else None


def _by_appearance(cells: Cells, guess: bool) -> bool:
    """With `guess`, a name is about to be reported missing, which says more than doubt would."""
    header, body = cells.names, cells[1:]
    if names_samples(header[0]) and not body[0, 1:].is_word.all():
        return False
    if names_features(header[0]) and (body[:, 0].is_word.any() or body[:, 0].is_whole.all()):
        return True
    if len(header) > 2 and (repeats_like_classes(header[1:]) or body[0, 1:].is_word.all()):
        return True
    text_columns = [body[:, column].texts() for column in _name_columns(cells)]
    has_classes = any(map(repeats_like_classes, text_columns))
    unnamed_rows = bool(header[0]) and not body.is_word.any() and not body[:, 0].is_whole.all()
    if guess or has_classes or unnamed_rows or len(header) > len(body):
        return False
    return _by_corner(header[0], "Nothing in the table shows which way round it is")


def _by_corner(corner: str, doubt: str) -> bool:
    if names_features(corner) or names_samples(corner):
        return names_features(corner)
    raise DataError(f'{doubt}. Say where the samples are: samples="rows" or samples="columns".')
