"""Which column of a sample sheet, or of what stands beside an R matrix, holds the samples' ids."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.request import Request, folded
from hdlssstat.readers.vocabulary import may_name_ids, names_serials

Pair = tuple[Annotation, Annotation]  # ids of the data, and a column of the table


def best_pair(ids: Sequence[Annotation], keys: Sequence[Annotation]) -> Pair | None:
    """The ids of the data and the column of the table that belong together, if any do."""
    # Row numbers match whatever the order of the rows, so they never stand in for real ids.
    ids = [each for each in ids if each.name or not _are_digits(each)] or ids
    matching = list(filter(_may_match, product(ids, real_keys(keys))))
    # A run order or a serial number matches numbered samples too, so the name must decide.
    matching = [pair for pair in matching if not _are_digits(pair[0])] or matching
    for own, key in matching:
        best = max(matching, key=_standing)
        (rank, is_whole), rival = _standing(best), _standing((own, key))
        is_rival = rival[1] > is_whole or (rival[0] == rank and (rival[1] or _are_digits(own)))
        if is_rival and key.texts != best[1].texts:
            raise DataError(
                f"The sample ids match both {best[1].source} and {key.source}. "
                f'Name the right one: ids="{best[1].name}" or ids="{key.name}".'
            )
    return max(matching, key=_standing, default=None)


def real_keys(columns: Sequence[Annotation]) -> Sequence[Annotation]:
    """Less an unnamed column that only counts the rows, if another may hold real ids."""
    named = [each for each in columns if each.name and each.is_unique]
    if not any(may_name_ids(each.name) or re.search("[A-Za-z]", each.texts[0]) for each in named):
        return columns
    counts = set(map(str, range(len(columns[0].texts) + 1)))
    return [each for each in columns if each.name or not counts.issuperset(each.texts)]


def in_matrix_order(
    columns: list[Annotation], keys: list[Annotation], axes: dict[str, list[str]], request: Request
) -> tuple[list[Annotation], str | None]:
    """The columns beside an R matrix in its order, and the side whose names they carry, if any."""
    keys = [_as_r_reads(key) for key in keys if key.is_unique and request.ids is not False]
    keys = [key for key in keys if key.name == request.ids] or keys
    sides = [_as_r_reads(Annotation(side, texts, side)) for side, texts in axes.items() if texts]
    sized = [side for side in sides if len(side.texts) == len(columns[0].texts)]
    # Numbered genes are no match for numbered samples.
    sides = [side for side in sides if side in sized or not (sized and _are_digits(side))]
    if pair := best_pair(sides, keys):
        side, key = pair
        places = {text: place for place, text in enumerate(key.texts)}
        is_sure = not (_are_digits(side) and key.name) or key.name == request.ids or _is_id(key)
        if (is_sure or key.texts == side.texts) and places.keys() >= set(side.texts):
            order, how = [places[text] for text in side.texts], f"by {key.source}"
            return [replace(c.take(order), source=f"{c.source}, {how}") for c in columns], side.name
    for side, key in [pair] if pair else filter(_disagree, product(sized, keys)):
        raise DataError(
            f"The matrix has the samples {listing(axes[side.name], 3)}, but they are "
            f"{listing(key.texts, 3)} in {key.source}. Make the names agree, name the column of "
            "ids in `ids`, or pass ids=False to match by position."
        )
    return [replace(each, source=f"{each.source}, by position") for each in columns], None


def _as_r_reads(column: Annotation) -> Annotation:
    """Without what `read.csv` does to a header, where TCGA-01 becomes TCGA.01, and 7 becomes X7."""
    texts = [re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", text)) for text in column.texts]
    return replace(column, texts=texts) if len(set(texts)) == len(set(column.texts)) else column


def _disagree(pair: Pair) -> bool:
    """Whether a key names the samples in another way or order, as GSM2 does beside GSM1.CEL."""
    own, other = ([text.casefold() for text in each.texts] for each in pair)
    if own[0] in ("v1", "1") or all(a in b or b in a for a, b in zip(own, other, strict=True)):
        return False
    is_part = not _are_digits(pair[1]) and any(a in other[0] or other[0] in a for a in own)
    return is_part or not pair[1].name or _is_id(pair[1])


def _is_id(column: Annotation) -> bool:
    """Whether its name is like 'patient' or 'barcode', and not like 'row number'."""
    return may_name_ids(column.name) and not names_serials(column.name)


def _are_digits(column: Annotation) -> bool:
    return "".join(column.texts).isdecimal()


def _may_match(pair: Pair) -> bool:
    """Whether a column has most of the samples' ids, with or without their leading zeros."""
    own, others = ({text.lstrip("0") for text in each.texts} for each in pair)
    could_be_ids = not _are_digits(pair[0]) or pair[1].is_unique or _is_id(pair[1])
    return could_be_ids and 2 * len(own & others) > min(len(own), len(pair[1].texts))


def _standing(pair: Pair) -> tuple[int, bool]:
    """How much a column's name suggests the ids, and whether it has them all."""
    own, key = pair
    rank = 2 if key.name and folded(own.name) == folded(key.name) else int(_is_id(key))
    return rank, set(own.texts) <= set(key.texts)
