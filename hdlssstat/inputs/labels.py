"""Class labels, and the options that are given class by class."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.arguments import choice, positive
from hdlssstat.inputs.naming import label_text, listing, quoted
from hdlssstat.inputs.reticulate import require_names
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.records import record


@record("labels")
@dataclass(frozen=True, eq=False)
class Labels:
    """The user's classes, in order, and the form in which to hand them back."""

    classes: pd.Index
    name: str | None
    categorical: bool
    ordered: bool

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    def decode(self, codes: IntArray, index: pd.Index) -> pd.Series:
        """Labels for class numbers; -1 is a missing label."""
        values = pd.Categorical.from_codes(codes, self.classes, self.ordered)
        if not self.categorical:
            values = values.astype(object if (codes < 0).any() else self.classes.dtype)
        return pd.Series(values, index=index, name=self.name)

    def encode(self, values: pd.Series) -> IntArray:
        """Class numbers for labels that must all be known."""
        codes, distinct = pd.factorize(values)
        positions = np.array([self.position(label) for label in distinct], dtype=np.intp)
        if (positions < 0).any():
            raise DataError(
                f"The model was not trained on {listing(distinct[positions < 0])}; its classes are "
                f"{listing(self.classes, 10)}. Correct these labels, or leave their rows out."
            )
        return positions[codes]

    def position(self, label: Any) -> int:
        """Where a label stands among the classes, matched by value or else by text; or -1."""
        texts = list(map(_one_spelling, self.texts))
        for candidates, key in ((list(self.classes), label), (texts, _one_spelling(label))):
            if key in candidates:
                return candidates.index(key)
        return -1

    def require(self, option: str, label: Any) -> int:
        """The position of a class that an option names."""
        position = self.position(label)
        if position < 0:
            raise OptionError(
                f"`{option}` names {quoted(label)}, which is not a class of the data. "
                f"The classes are {listing(self.classes, 10)}."
            )
        return position

    def positive(self, named: int | None) -> int | None:
        """The class that a test is for: the one named, or 1 of 0/1 or logical labels."""
        texts = [text.lower() for text in self.texts]
        if named is None and sorted(texts) in (["0", "1"], ["false", "true"]):
            return texts.index(max(texts))
        return named

    def in_order(self, option: str, values: Any) -> list[Any]:
        """One value for each class: by name if `values` has names, else in class order."""
        if isinstance(values, pd.Series) and isinstance(values.index, pd.RangeIndex):
            values = values.to_dict() if set(values.index) == set(self.classes) else list(values)
        if isinstance(values, Mapping | pd.Series):
            given = {self.require(option, label): value for label, value in values.items()}
            absent = [label for k, label in enumerate(self.classes) if k not in given]
            if absent:
                raise OptionError(f"`{option}` has no value for {listing(absent)}. Give them all.")
            return [given[k] for k in range(len(self.classes))]
        if not hasattr(values, "__len__") or len(values) != len(self.classes):
            raise OptionError(
                f"`{option}` needs one value for each of the {len(self.classes)} classes "
                f"({listing(self.classes, 10)}), best given as a dict keyed by class."
            )
        if isinstance(values, list):
            require_names(option, values)
        return list(values)

    def lookalikes(self) -> list[list[str]]:
        """Sets of classes that differ only in letter case or spacing."""
        by_key: dict[str, list[str]] = {}
        for text in self.texts:
            by_key.setdefault(" ".join(text.casefold().split()), []).append(text)
        return [texts for texts in by_key.values() if len(texts) > 1]


def _one_spelling(label: Any) -> str:
    """R and Excel write TRUE where Python writes True."""
    text = label_text(label)
    return text.lower() if text.lower() in ("true", "false") else text


def shape_of(values: Any) -> tuple[int, ...]:
    """A list of items that differ in length is a vector of them."""
    return values.shape if hasattr(values, "shape") else np.array(values, dtype=object).shape


def as_vector(values: Any, what: str) -> pd.Series:
    """One value for each row, as a Series."""
    if hasattr(values, "to_pandas"):
        with suppress(ImportError):  # polars converts through pyarrow, if that is installed
            values = values.to_pandas()
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    shape = shape_of(values)
    if len(shape) == 2 and shape[1] == 1:
        return pd.Series(np.asarray(values)[:, 0])
    if len(shape) != 1:
        got = f"a {' by '.join(f'{n:,}' for n in shape)} table" if shape else quoted(values)
        raise DataError(f"The {what} must be one value for each row, but they are {got}.")
    is_bytes = isinstance(values, np.ndarray) and values.dtype.kind == "S"
    return pd.Series(np.char.decode(values) if is_bytes else values)


def find_classes(values: pd.Series) -> tuple[Labels, IntArray]:
    """The classes present, in categorical or else sorted order, and each row's class number."""
    name = None if values.name is None else str(values.name)
    is_enum = values.dtype == object and isinstance(values.iloc[0], Enum)
    codes, classes = pd.factorize(values.map(label_text) if is_enum else values, sort=True)
    if is_enum:
        classes = pd.Index(values.groupby(codes).first())
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if is_categorical:
        classes = pd.Index(list(classes), tupleize_cols=False)
    is_ordered = is_categorical and bool(values.dtype.ordered)
    labels = Labels(classes.infer_objects(), name, is_categorical, is_ordered)
    _require_classes(labels, len(values))
    return labels, codes.astype(np.intp)


def _require_classes(labels: Labels, rows: int) -> None:
    classes = labels.classes
    if len(classes) < 2:
        raise DataError(
            f"Classification needs at least two classes, and the labels hold one class, "
            f"{listing(classes)}. Check that the right column is the label."
        )
    numeric = classes.dtype.kind in "fiu" and not labels.categorical
    if len(classes) == rows or (numeric and len(classes) > max(10, rows / 2)):
        raise DataError(
            f"Labels must be classes, but these {rows:,} rows have {len(classes):,} distinct "
            f"values ({listing(classes, 3)}), like a measurement or an id. Use the column that "
            "holds the classes, or cut the measurement into classes first."
        )
    if len(set(labels.texts)) < len(classes):
        raise DataError(
            f"The labels mix numbers with text that reads the same ({listing(classes, 10)}). "
            "Make them all text, or all numbers."
        )


def read_priors(priors: Any, labels: Labels, counts: IntArray) -> FloatArray:
    """Prior probabilities in class order."""
    if isinstance(priors, str):
        equal = choice("priors", priors, ("proportional", "equal")) == "equal"
        return np.full(len(counts), 1 / len(counts)) if equal else counts / counts.sum()
    values = np.array([positive("priors", value) for value in labels.in_order("priors", priors)])
    if abs(values.sum() - 1) > 1e-6:
        raise OptionError(
            f"`priors` must add up to 1, and these add up to {values.sum():g}. "
            'Divide them by their sum, or pass priors="equal".'
        )
    return values / values.sum()


def read_costs(costs: Any, labels: Labels) -> FloatArray | None:
    """A matrix of costs, true classes by called classes.

    It may be given as one, or as one cost for each class: that of missing it.
    """
    if costs is None:
        return None
    if isinstance(costs, pd.DataFrame):
        costs = {label: row.to_dict() for label, row in costs.iterrows()}
    rows = [
        labels.in_order("costs", row) if np.iterable(row) and not isinstance(row, str) else row
        for row in labels.in_order("costs", costs)
    ]
    try:
        matrix = np.array(rows, dtype=np.float64)
    except (TypeError, ValueError):
        raise OptionError("`costs` must be numbers: one for each class, or a matrix.") from None
    if matrix.ndim == 1:
        matrix = matrix[:, None] * (1 - np.eye(len(matrix)))
    if not (np.isfinite(matrix).all() and (matrix >= 0).all() and matrix.any()):
        raise OptionError("`costs` must be finite and not negative, and some must be above zero.")
    return matrix
