"""Matching the vectors and data frames that stand beside an R matrix to its samples."""

import re
from dataclasses import replace

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.keys import are_digits, best_pair, is_named_as_ids, is_worded, shared
from hdlssstat.readers.request import Request

_BY_POSITION = "pass ids=False to match by position."
_NAMES_SAMPLED = 20


def in_matrix_order(
    columns: list[Annotation], keys: list[Annotation], axes: dict[str, list[str]], request: Request
) -> tuple[list[Annotation], str | None]:
    """The columns in the order of the matrix, and the side whose names they carry, if any.

    A key with no name holds the names of a vector, or the row names of a frame.
    """
    keys = [key for key in keys if key.is_unique and request.ids is not False]
    keys = [key for key in keys if key.name == request.ids] or keys
    sides = [Annotation(side, texts, side) for side, texts in axes.items() if texts]
    sized = [side for side in sides if len(side.texts) == len(columns[0].texts)]
    # Numbered genes are no match for numbered samples.
    sides = [*sized, *filter(is_worded, sides)] if sized else sides
    if match := _matching(list(map(_plain, sides)), list(map(_plain, keys)), request):
        side, key = match
        places = {text: place for place, text in enumerate(key.texts)}
        names = zip(axes[side.name], side.texts, strict=True)
        if absent := [name for name, text in names if text not in places]:
            raise DataError(
                f"There is no {listing(absent)} in {key.source}. Make the names agree, or "
                + _BY_POSITION
            )
        order, how = [places[text] for text in side.texts], f"by {key.source}"
        return [replace(c.take(order), source=f"{c.source}, {how}") for c in columns], side.name
    named = [side for side in sized if is_worded(side) and side.texts[0] != "V1"]
    for key in keys:
        if any(_is_in_another_order(side, key) for side in named):
            raise DataError(
                f"The matrix has the samples {listing(named[0].texts, 3)}, but they are "
                f"{listing(key.texts, 3)} in {key.source}. Make the names agree, or {_BY_POSITION}"
            )
    return [replace(each, source=f"{each.source}, by position") for each in columns], None


def _matching(
    sides: list[Annotation], keys: list[Annotation], request: Request
) -> tuple[Annotation, Annotation] | None:
    """The side and the key that name the same samples."""
    for side in sides:
        if keys and not keys[0].name and keys[0].texts == side.texts:
            return side, keys[0]
    if not (sides and keys):
        return None
    side, key = best_pair(sides, keys)
    if not are_digits(side):
        return (side, key) if shared(side, key) > 1 else None
    if not key.name or key.name == request.ids or is_named_as_ids(key):
        return (side, key) if 2 * shared(side, key) > len(side.texts) else None
    if key.texts != side.texts and set(side.texts) <= set(key.texts):
        raise DataError(
            f"The samples' numbers are in {key.source}, in another order. Pass "
            f'ids="{key.name}" if they are its ids, or {_BY_POSITION}'
        )
    return None


def _plain(column: Annotation) -> Annotation:
    """Without what `read.csv` does to a header, where TCGA-01 becomes TCGA.01, and 7 becomes X7."""
    texts = [re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", text)) for text in column.texts]
    return replace(column, texts=texts) if len(set(texts)) == len(set(column.texts)) else column


def _is_in_another_order(side: Annotation, key: Annotation) -> bool:
    """Whether a key has parts of the samples' names in other places, as GSM2 is of GSM2.CEL."""
    if not (is_worded(key) or is_named_as_ids(key)):
        return False
    own, other = list(map(_parts, side.texts)), list(map(_parts, key.texts))
    if all(a in b or b in a for a, b in zip(own, other, strict=True)):
        return False
    if all(any(a in b or b in a for a in own) for b in other[:_NAMES_SAMPLED]):
        return True
    # Names that were given to the labels themselves must at least sort as the matrix's do.
    return not key.name and _order(side) != _order(key)


def _parts(name: str) -> str:
    """Its runs of letters and of digits, with a space on each side."""
    runs = re.findall(r"[^\W\d_]+|\d+", name.casefold())
    return " ".join(["", *(run.lstrip("0") or "0" for run in runs), ""])


def _order(column: Annotation) -> list[int]:
    return sorted(range(len(column.texts)), key=column.texts.__getitem__)
