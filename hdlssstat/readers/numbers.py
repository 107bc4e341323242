"""Numbers as people write them, read without rounding."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from hdlssstat.errors import DataError

_MARKED = re.compile(r" *([-+−]?[\d.,'\s]*([.,])\d+(?:[eE][-+]?\d+)?) *")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+")
_HUNDREDS = re.compile(r"[1-9]\d{0,2}")
_OTHER = {".": ",", ",": "."}
_NEARLY_A_NUMBER = re.compile(r"[-+−<>≤≥=~($€£\s]*\d[\d.,'\s]*([eE][-+]?\d+)?[-%)*$€£\s]*")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d+|\d{4}\.\d\d?\.\d\d?")
_NUMBERS_SAMPLED = 1000


def in_sequence(numbers: np.ndarray) -> bool:
    """Whether numbers only rise or only fall, as serial numbers and wavelengths do."""
    return bool((numbers[1:] > numbers[:-1]).all() or (numbers[1:] < numbers[:-1]).all())


def decimal_mark(texts: Iterable[str], separator: str | None) -> str:
    """The mark that most numbers use; or else a comma with semicolons, and a point with others."""
    usual = "," if separator == ";" else "."
    found = filter(None, (_MARKED.fullmatch(text) for text in texts if "." in text or "," in text))
    pairs = (match.groups() for match in found if resembles_number(match[1]))
    marked = list(islice(pairs, _NUMBERS_SAMPLED))
    if certain := [mark for text, mark in marked if not _THOUSANDS.fullmatch(text)]:
        return max(".,", key=certain.count)
    if not marked or any(mark == usual for _, mark in marked):
        return usual
    raise _doubt(*marked[0])


def refuse_thousands(rows: Sequence[Sequence[str]], mark: str) -> None:
    """Raise at numbers like 987 and 1.200, since what writes the decimal 1.200 writes 987.000."""
    padded, marked = "", []
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            if mark in text and resembles_number(text):
                if not _THOUSANDS.fullmatch(text):
                    return
                marked.append((row, column))
                padded = padded or (text if text.endswith("0") else "")
    # Ids and labels are whole numbers too, but fill rows or columns of their own.
    used_rows, used_columns = ({place[side] for place in marked} for side in (0, 1))
    among = (text for row in used_rows for k, text in enumerate(rows[row]) if k in used_columns)
    if padded and any(map(_HUNDREDS.fullmatch, among)):
        raise _doubt(padded, mark)


def _doubt(text: str, mark: str) -> DataError:
    return DataError(
        f"{text!r} may be a decimal or a number of thousands, and no other cell settles it. "
        f'Pass decimal="{mark}" if it is a decimal, or decimal="{_OTHER[mark]}" if it is '
        f"{text.replace(mark, '')}."
    )


def number_reader(mark: str, stated: bool) -> Callable[[str], float]:
    """A function from a cell's text to its number, or to NaN.

    A bare 1,234 counts as thousands only where the user has `stated` the decimal mark.
    """
    other = _OTHER[mark]
    grouping = re.compile(rf"[{other}'\s]")
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}({grouping.pattern}\d{{3}})+([{mark}]\d*)?")

    def read(text: str) -> float:
        # Python would read the sample id 1_2 as twelve.
        if not text or "_" in text or (text[0].isalpha() and text[0] not in "iI"):
            return math.nan
        text = text.replace("−", "-")
        if grouped.fullmatch(text) and (stated or mark in text or other not in text):
            text = grouping.sub("", text)
        try:
            return math.nan if other in text else float(text.replace(",", "."))
        except ValueError:
            return math.nan

    return read


def resembles_number(text: str) -> bool:
    """Whether text such as '<0.01' or '12%' was meant as a measurement."""
    return bool(_NEARLY_A_NUMBER.fullmatch(text)) and not _DOTTED_DATE.fullmatch(text)
