"""What is known about each sample besides its features: labels, groups and ids."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.numbers import number_reader
from hdlssstat.readers.request import Request, folded
from hdlssstat.readers.vocabulary import GAPS

# R's logicals keep R's spelling as labels. The name tells them from a factor.
LOGICALS = pd.Index(["FALSE", "TRUE"], name="logical")
TRUTHS = {"true": 1.0, "false": 0.0}
_SUBSTAGE = re.compile(r"[0-4][a-dA-D]\d?")
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True, eq=False)
class Annotation:
    """One text for each sample, empty where it is missing."""

    name: str
    texts: Sequence[str]
    source: str  # as a sentence names it: "the column 'tumour'"
    typed: bool = False  # the format has its own code for missing, so that "NA" is a word
    dtype: Any = None  # where the format declares it to be text or categories

    @classmethod
    def of(cls, name: str, values: Any, source: str) -> Annotation:
        """From an array of any type."""
        return cls(name, texts_of(values), source, True, values.dtype if is_text(values) else None)

    @property
    def is_unique(self) -> bool:
        return len(set(self.texts)) == len(self.texts)

    def take(self, positions: Iterable[int]) -> Annotation:
        return replace(self, texts=[self.texts[position] for position in positions])


@dataclass(frozen=True, eq=False)
class Samples:
    """A file's features, samples in rows, and all else that it says about those samples."""

    exog: pd.DataFrame
    ids: Sequence[Annotation]  # all that could identify a sample, the index first
    annotations: Sequence[Annotation]
    kept: BoolArray  # for each sample of the file, whether `exclude` left it in
    notes: Sequence[str]
    left_out: dict[str, str]  # the reason, for each column or row


def absent(option: str, name: str, known: Sequence[str], others: Sequence[str] = ()) -> DataError:
    """The error for a name that the file does not have."""
    advice = suggestion(name, known) or suggestion(name, others)
    advice += f" It could be {listing(dict.fromkeys(filter(None, known or others)), 10)}"
    if option == "label":
        advice += ', or a column of a `sample_sheet`. If the header holds it, pass label="header"'
    return DataError(f"`{option}` names {name!r}, but there is nothing of that name.{advice}.")


def repeats(texts: Sequence[str]) -> bool:
    """Whether there are at most half as many different texts as texts, as with classes."""
    return 0 < 2 * len(set(texts)) <= len(texts)


def coded(values: Any, labels: Mapping[Any, str]) -> Any:
    """Categories, if every code has a label."""
    if not (labels and (codes := pd.Series(values)).dropna().isin(list(labels)).all()):
        return values
    return pd.Categorical(codes.map(labels), list(dict.fromkeys(labels.values())))


def is_logical(values: Any) -> bool:
    """Whether an array's type is true and false."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.dtype.categories.name == LOGICALS.name
    return pd.api.types.infer_dtype(values) == "boolean"


def is_text(values: Any) -> bool:
    """Whether an array's type is anything but numbers and logicals, as categories and dates are."""
    return not is_logical(values) and pd.api.types.infer_dtype(values) not in _NUMERIC


def texts_of(values: Any) -> list[str]:
    """Values of any type as text, empty where they are missing."""
    pairs = zip(values, pd.isna(values), strict=True)
    return ["" if is_missing else label_text(value).strip() for value, is_missing in pairs]


def in_order(annotation: Annotation, kept: BoolArray) -> Annotation | None:
    """A list of labels without ids, for the samples kept; None if its length does not fit."""
    if len(annotation.texts) == len(kept):
        return annotation.take(kept.nonzero()[0].tolist())
    return annotation if len(annotation.texts) == kept.sum() else None


def as_classes(
    annotation: Annotation, index: pd.Index, request: Request
) -> tuple[pd.Series, list[str]]:
    """Labels or groups, and notes on whatever was done to them."""
    texts, notes = _settle_missing(annotation, request.na_labels)
    spellings, merged = _settle_similar(texts, annotation.source, request.similar_labels)
    values = pd.Series([spellings.get(text) for text in texts], index, object, annotation.name)
    if gaps := texts.count(""):
        notes.append(f"{counted(gaps, 'sample has', 'samples have')} no value there.")
    names = set(spellings.values())
    is_plain = all(map(_PLAIN_NUMBER.fullmatch, names))
    if isinstance(annotation.dtype, pd.CategoricalDtype):
        levels = dict.fromkeys(texts_of(annotation.dtype.categories))
        used = [level for level in levels if spellings.get(level) == level]
        values = values.astype(pd.CategoricalDtype(used, annotation.dtype.ordered))
    # Labels are numbers only if nothing is lost, as it would be for 01, or for 1.1 beside 1.10.
    elif annotation.dtype is None and is_plain and len(set(map(float, names))) == len(names):
        values = values.astype(float)
        if (values.dropna() % 1 == 0).all():
            values = values.astype("Int64" if gaps else "int64")
    else:
        values = values.infer_objects()
    return values, notes + merged


def as_covariate(annotation: Annotation, index: pd.Index, request: Request) -> pd.Series:
    """Numbers if every value is one, or is true or false; and otherwise categories."""
    texts = pd.Series(annotation.texts, index, object, annotation.name)
    known = texts.mask(texts.str.casefold().isin(GAPS))
    if annotation.dtype is None and known.dropna().str.lower().isin(TRUTHS).all():
        return texts.str.lower().map(TRUTHS).astype(float)
    has_commas = request.decimal == "," or known.str.fullmatch(r"-?\d+,(\d\d?|\d{4,})").any()
    read = number_reader(".", stated=False)  # pandas' own parser rounds the last digit
    plain = known.str.replace(",", ".") if has_commas else known
    numbers = plain.map(read, na_action="ignore").astype(float)
    is_word = numbers.isna() & known.notna()
    is_staged = is_word.any() and all(map(_SUBSTAGE.fullmatch, known[is_word]))
    if annotation.dtype is not None or is_staged or is_word.sum() > numbers.notna().sum():
        return as_classes(annotation, index, request)[0].astype("category")
    for name, text in known[is_word].items():
        raise DataError(
            f"In {annotation.source}, sample {str(name)!r} has {text!r} among numbers. Correct the "
            f'cell. If it means missing, pass na_values="{text}".'
        )
    return numbers


def _settle_missing(annotation: Annotation, meaning: str | None) -> tuple[list[str], list[str]]:
    doubtful = sorted({text for text in annotation.texts if text and text.casefold() in GAPS})
    if doubtful and meaning is None and not annotation.typed:
        raise DataError(
            f"In {annotation.source}, {listing(doubtful)} may be a missing value or the name of "
            'a class. Pass na_labels="missing" or na_labels="class".'
        )
    gaps, how = (doubtful, "missing") if meaning == "missing" else ([], "a name, not as missing")
    texts = ["" if text in gaps else text for text in annotation.texts]
    return texts, [f"{listing(doubtful)} is taken as {how}."] if doubtful else []


def _settle_similar(
    texts: list[str], source: str, action: str | None
) -> tuple[dict[str, str], list[str]]:
    """The spelling to use for each text."""
    alike: dict[str, list[str]] = {}
    for text, _ in Counter(filter(None, texts)).most_common():
        key = folded(unicodedata.normalize("NFKC", text)).rstrip(".")
        number = re.fullmatch(r"0*([0-9]+)(\.0+)?", key)
        alike.setdefault(number[1] if number else key, []).append(text)
    clashes = [group for group in alike.values() if len(group) > 1]
    if clashes and action is None:
        raise DataError(
            f"In {source}, {listing(clashes[0])} differ only in how they are typed. "
            'Pass similar_labels="merge" if they mean the same, or similar_labels="keep" if not.'
        )
    merge = action == "merge"
    spellings = {text: group[0] if merge else text for group in alike.values() for text in group}
    done = "{} are merged as {!r}." if merge else "{} are kept apart."
    return spellings, [done.format(listing(group), group[0]) for group in clashes]
