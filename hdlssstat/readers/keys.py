"""Which of a table's columns holds the ids by which it is joined to the samples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.identifiers import may_name_ids, names_ids
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import Request, folded

Pair = tuple[Annotation, Annotation]  # ids of the data, and a column of the table
_AGREE = "Make the names agree, or pass ids=False to match by position."


def best_pair(ids: Sequence[Annotation], keys: Sequence[Annotation]) -> Pair:
    """The ids of the data and the column of the table that belong together."""
    # Row numbers match whatever the order of the rows, so they never stand in for real ids.
    ids = [each for each in ids if each.name or not _are_digits(each)] or ids
    pairs = list(product(ids, real_keys(keys)))
    best, *others = sorted(pairs, key=_merit, reverse=True)
    merit = _merit(best)
    for own, key in others:
        if _merit((own, key)) == merit and _shared(*best) and key.texts != best[1].texts:
            raise DataError(
                f"The sample ids match both {best[1].source} and {key.source}. "
                f'Name the right one: ids="{best[1].name}" or ids="{key.name}".'
            )
    return best


def beside_matrix(
    columns: list[Annotation], keys: list[Annotation], axes: dict[str, list[str]], request: Request
) -> tuple[list[Annotation], str | None]:
    """Columns that stand beside an R matrix, in its order; and the side whose names they carry."""
    keys = [key for key in keys if key.is_unique and request.ids is not False]
    keys = [key for key in keys if key.name == request.ids] or keys
    sides = [Annotation(side, texts, side) for side, texts in axes.items() if texts]
    sized = [side for side in sides if len(side.texts) == len(columns[0].texts)]
    # Numbered genes are no match for numbered samples.
    sides = [*sized, *filter(is_worded, sides)] if sized else sides
    if keys and sides:
        side, key = best_pair(sides, [*keys, *map(_as_r_names, keys)])
        if _shared(side, key) > 1:
            places = {text: place for place, text in enumerate(key.texts)}
            if absent := [text for text in side.texts if text not in places]:
                raise DataError(f"There is no {listing(absent)} in {key.source}. {_AGREE}")
            return [each.take(map(places.__getitem__, side.texts)) for each in columns], side.name
    # Names that differ only by a prefix or a suffix sort alike if they are in the same order.
    named = [side for side in sized if is_worded(side) and side.texts[0] != "V1"]
    pairs = list(product(named, filter(is_worded, keys)))
    if pairs and not any(_order(side) == _order(key) for side, key in pairs):
        side, key = pairs[0]
        raise DataError(
            f"The matrix has the samples {listing(side.texts, 3)}, but they are "
            f"{listing(key.texts, 3)} in {key.source}. {_AGREE}"
        )
    return [replace(each, source=f"{each.source}, by position") for each in columns], None


def real_keys(columns: Sequence[Annotation]) -> Sequence[Annotation]:
    """Less an unnamed column that only counts the rows, if another may hold real ids."""
    named = (each for each in columns if each.name and each.is_unique)
    if not any(may_name_ids(each.name) or is_worded(each) for each in named):
        return columns
    return [each for each in columns if each.name or not _counts_rows(each)]


def is_worded(column: Annotation) -> bool:
    """Whether its texts are names, which unlike numbers do not match by coincidence."""
    return any(text and not resembles_number(text) for text in column.texts)


def _merit(pair: Pair) -> tuple[int, ...]:
    own, key = pair
    is_namesake = bool(key.name) and folded(own.name) == folded(key.name)
    if not _are_digits(own):
        shared = _shared(own, key)
        return 2 * bool(shared), shared, is_namesake, may_name_ids(key.name)
    # A run order or a serial number matches numbered samples too, so the column's name decides.
    numbers, others = ({text.lstrip("0") for text in each.texts} for each in pair)
    if 2 * len(numbers & others) > len(numbers):
        return 1, is_namesake, bool(names_ids([key.name])[0])
    return 0, _shared(own, key), is_namesake, may_name_ids(key.name)


def _shared(own: Annotation, key: Annotation) -> int:
    return len(set(own.texts).intersection(key.texts))


def _as_r_names(column: Annotation) -> Annotation:
    """As `read.csv` rewrites a header: TCGA-01 as TCGA.01, and 7 as X7."""
    texts = [re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", text)) for text in column.texts]
    return replace(column, texts=texts)


def _order(column: Annotation) -> list[int]:
    return sorted(range(len(column.texts)), key=column.texts.__getitem__)


def _are_digits(column: Annotation) -> bool:
    return "".join(column.texts).isdecimal()


def _counts_rows(column: Annotation) -> bool:
    return set(column.texts) <= set(map(str, range(len(column.texts) + 1)))
