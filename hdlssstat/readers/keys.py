"""Which of a table's columns holds the ids by which it is joined to the samples."""

import re
from collections.abc import Sequence
from itertools import product

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.identifiers import may_name_ids
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import folded

Pair = tuple[Annotation, Annotation]  # ids of the data, and a column of the table
_SERIAL = re.compile(r"(?i)(no|nr|index|#|row|record|obs|observation|unnamed:|\.\.\.1)(\b|_).*|#")


def best_pair(ids: Sequence[Annotation], keys: Sequence[Annotation]) -> Pair:
    """The ids of the data and the column of the table that belong together."""
    # Row numbers match whatever the order of the rows, so they never stand in for real ids.
    ids = [each for each in ids if each.name or not are_digits(each)] or ids
    pairs = list(product(ids, real_keys(keys)))
    by_name = [pair for pair in pairs if not are_digits(pair[0]) and shared(*pair)]
    by_number = [] if by_name else list(filter(_may_be_numbers, pairs))
    if by_number:
        # A run order or a serial number matches numbered samples too, so the name must decide.
        best = max(by_number, key=_standing)
        rivals = [
            pair
            for pair in by_number
            if _standing(pair)[0] == _standing(best)[0] or _standing(pair)[1] > _standing(best)[1]
        ]
    else:
        best = max(by_name or pairs, key=_merit)
        rivals = [pair for pair in by_name if _merit(pair) == _merit(best)]
    for _, key in rivals:
        if key.texts != best[1].texts:
            raise DataError(
                f"The sample ids match both {best[1].source} and {key.source}. "
                f'Name the right one: ids="{best[1].name}" or ids="{key.name}".'
            )
    return best


def real_keys(columns: Sequence[Annotation]) -> Sequence[Annotation]:
    """Less an unnamed column that only counts the rows, if another may hold real ids."""
    named = (each for each in columns if each.name and each.is_unique)
    if not any(may_name_ids(each.name) or is_worded(each) for each in named):
        return columns
    return [each for each in columns if each.name or not _counts_rows(each)]


def is_named_as_ids(column: Annotation) -> bool:
    """Whether its name is like 'patient' or 'barcode', and not like 'row number'."""
    return may_name_ids(column.name) and not _SERIAL.fullmatch(column.name)


def is_worded(column: Annotation) -> bool:
    """Whether its texts are names, which unlike numbers do not match by coincidence."""
    return any(text and not resembles_number(text) for text in column.texts)


def are_digits(column: Annotation) -> bool:
    return "".join(column.texts).isdecimal()


def shared(own: Annotation, key: Annotation) -> int:
    return len(set(own.texts).intersection(key.texts))


def _merit(pair: Pair) -> tuple[int, bool, bool]:
    return shared(*pair), _are_namesakes(*pair), may_name_ids(pair[1].name)


def _may_be_numbers(pair: Pair) -> bool:
    """Whether a column has most of the samples' numbers, with or without their leading zeros."""
    own, key = pair
    numbers, others = ({text.lstrip("0") for text in each.texts} for each in pair)
    could_be_ids = key.is_unique or is_named_as_ids(key)
    return are_digits(own) and could_be_ids and 2 * len(numbers & others) > len(numbers)


def _standing(pair: Pair) -> tuple[int, bool]:
    """How much a column's name suggests the ids, and whether it has them all."""
    own, key = pair
    rank = 2 if _are_namesakes(own, key) else int(is_named_as_ids(key))
    return rank, set(own.texts) <= set(key.texts)


def _are_namesakes(own: Annotation, key: Annotation) -> bool:
    return bool(key.name) and folded(own.name) == folded(key.name)


def _counts_rows(column: Annotation) -> bool:
    return set(column.texts) <= set(map(str, range(len(column.texts) + 1)))
