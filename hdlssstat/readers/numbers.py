"""Numbers as people write them, read without rounding."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import islice

from hdlssstat.errors import DataError

_MARKED = re.compile(r" *([-+−]?[\d.,'\s]*([.,])\d+(?:[eE][-+]?\d+)?) *")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+")
_NEARLY_A_NUMBER = re.compile(r"[-+−<>≤≥=~($€£\s]*\d[\d.,'\s]*([eE][-+]?\d+)?[-%)*$€£\s]*")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d+|\d{4}\.\d\d?\.\d\d?")
_NUMBERS_SAMPLED = 1000


def usual_mark(separator: str | None) -> str:
    """Semicolons go with decimal commas, and all else with points."""
    return "," if separator == ";" else "."


def decimal_mark(texts: Iterable[str], separator: str | None) -> str | None:
    """The mark that most numbers use, or None if none has a mark."""
    usual = usual_mark(separator)
    found = filter(None, (_MARKED.fullmatch(text) for text in texts if "." in text or "," in text))
    pairs = (match.groups() for match in found if resembles_number(match[1]))
    marked = list(islice(pairs, _NUMBERS_SAMPLED))
    certain = [mark for text, mark in marked if not _THOUSANDS.fullmatch(text)]
    if certain:
        return max(".,", key=certain.count)
    if not marked:
        return None
    if any(mark == usual for _, mark in marked):
        return usual
    text, mark = marked[0]
    raise DataError(
        f"{text!r} may be a decimal or a number of thousands, and no other cell settles it. "
        f'Pass decimal="{mark}" if it is a decimal, or decimal="{usual}" if it is '
        f"{text.replace(mark, '')}."
    )


def number_reader(mark: str, stated: bool) -> Callable[[str], float]:
    """A function from a cell's text to its number, or to NaN.

    A bare 1,234 counts as thousands only where the user has `stated` the decimal mark.
    """
    other = "," if mark == "." else "."
    grouping = re.compile(rf"[{other}'\s]")
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}({grouping.pattern}\d{{3}})+([{mark}]\d*)?")

    def unusual(text: str) -> float:
        text = text.strip().replace("−", "-")
        if grouped.fullmatch(text) and (stated or mark in text or other not in text):
            text = grouping.sub("", text)
        try:
            return math.nan if other in text else float(text.replace(",", "."))
        except ValueError:
            return math.nan

    def read(text: str) -> float:
        # Python would read the sample id 1_2 as twelve.
        if not text or "_" in text or (text[0].isalpha() and text[0] not in "iI"):
            return math.nan
        try:
            return unusual(text) if other in text else float(text.replace(mark, "."))
        except ValueError:
            return unusual(text)

    return read


def resembles_number(text: str) -> bool:
    """Whether text such as '<0.01' or '12%' was meant as a measurement."""
    return bool(_NEARLY_A_NUMBER.fullmatch(text)) and not _DOTTED_DATE.fullmatch(text)
