"""Refusing the label itself, where it has been left among the features or the covariates."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.errors import DataError
from hdlssstat.inputs.labels import Labels
from hdlssstat.inputs.naming import quoted
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.numerics.matrix import Matrix

# Among many genotypes and few rows, one may equal the label by chance. It is refused only if
# fewer than this many would be expected to.
_CHANCE = 0.01
_FIRST_ROWS = 12  # which rule out nearly every column


def refuse_label(x: Matrix, names: pd.Index, labels: Labels, y: IntArray, among: str) -> None:
    """Raise if a column has one value for each class, and has the label's name or its values."""
    texts = pd.Series(labels.texts).str.lower().replace({"false": "0", "true": "1"})
    numbers = pd.to_numeric(texts, errors="coerce").dropna().to_numpy()
    is_namesake = names.map(str) == labels.name if labels.name else np.zeros(len(names), dtype=bool)
    is_alike: Any = np.zeros(len(names), dtype=bool)
    if len(numbers) == len(texts):
        first = x.detach(slice(0, _FIRST_ROWS)).dense()
        is_alike = (np.isin(first, numbers) | np.isnan(first)).all(axis=0)
    labellings = special.gammaln(len(y) + 1) - special.gammaln(np.bincount(y) + 1).sum()
    if is_alike.sum() > 1 and np.log(is_alike.sum() / _CHANCE) > labellings:
        is_alike[:] = False
    columns = np.flatnonzero(is_namesake | is_alike)
    for part in x.column_slices(len(columns)):
        values = x.dense(columns[part])
        by_class = [values[y == k] for k in range(len(texts))]
        low, high = (np.array([*map(end.reduce, by_class)]) for end in (np.fmin, np.fmax))
        is_copy = (low == high).all(axis=0) & np.diff(np.sort(low, axis=0), axis=0).all(axis=0)
        is_copy &= is_namesake[columns[part]] | np.isin(low, numbers).all(axis=0)
        for name in names[columns[part][is_copy]]:
            raise DataError(
                f"The label {quoted(name)} is also among the {among}, so it would predict itself. "
                f"Leave that column out of the {among}."
            )
