"""Matching an assessment's rows to another's, or to a value for each."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from hdlssstat.assessment.outcomes import Outcomes
from hdlssstat.errors import DataError, OptionError
from hdlssstat.inputs.labels import as_vector
from hdlssstat.inputs.matching import aligned
from hdlssstat.inputs.naming import listing, quoted
from hdlssstat.inputs.table import Table, is_default_index
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.procedure.prediction import NO_CALL, Prediction

Found = TypeVar("Found", bound=Outcomes)
_REMEDY = "Assess both on the same rows."


def value_of_each_row(values: Any, found: Outcomes, what: str) -> pd.Series:
    """By row name where there are names. The values may cover rows that were left out, too."""
    vector, rows = as_vector(values, what), found.index
    # Row numbers with gaps are those of the table before its incomplete rows were left out.
    has_gaps = found.n_dropped or not is_default_index(rows)
    is_numbered = rows.dtype.kind == "i" and is_default_index(vector.index)
    if is_numbered and has_gaps and len(vector) > len(rows) and rows.isin(vector.index).all():
        return vector.iloc[rows]
    try:
        return aligned(values, Table(np.empty((len(rows), 0)), rows, None, is_frame=True), what)
    except DataError:
        if len(vector) == len(rows):
            raise
        raise DataError(
            f"There are {len(vector):,} {what} for the {len(rows):,} rows that were assessed. Give "
            "one for each, or name them as the rows are named."
        ) from None


def with_classes_of(model: Outcomes, found: Found) -> Found:
    """`found`, with its classes numbered as those of `model` are."""
    places = np.array([found.labels.position(label) for label in model.labels.classes])
    if len(places) != len(found.labels.classes) or (places < 0).any():
        raise DataError(
            f"The assessments have different classes: {listing(model.labels.classes, 10)} in one, "
            f"and {listing(found.labels.classes, 10)} in another. Fit to the same labels."
        )
    renumbered, old = np.argsort(places), found.prediction
    called = np.where(old.called == NO_CALL, NO_CALL, renumbered[old.called])
    return replace(
        found,
        labels=model.labels,
        y=renumbered[found.y],
        prediction=Prediction(old.log_posterior[..., places], called),
        costs=None if found.costs is None else found.costs[np.ix_(places, places)],
        transfer=None,
        positive=None if found.positive is None else int(renumbered[found.positive]),
    )


def shared_positive(*found: Outcomes) -> int | None:
    """The class that any of some assessments, whose classes are numbered alike, names."""
    named = sorted({each.positive for each in found if each.positive is not None})
    if len(named) > 1:
        raise OptionError(
            "The assessments are for different positive classes, "
            f"{listing(found[0].labels.classes[named])}. Give them the same `positive`."
        )
    return named[0] if named else None


def paired(first: Found, second: Found) -> tuple[Found, Found]:
    """Both in the first's order of rows and classes, with the groups and batches of either."""
    second = with_classes_of(first, second)
    second = second._take(_places(first, second))
    if (differs := first.y != second.y).any():
        raise DataError(
            f"The assessments are not of the same rows: the true class differs in "
            f"{differs.sum():,} of them, such as row {quoted(first.index[differs.argmax()])}. "
            + _REMEDY
        )
    if first.repeats != second.repeats and min(first.repeats, second.repeats) > 1:
        raise DataError(
            f"One assessment has {first.repeats} repeats and the other {second.repeats}. "
            "Cross-validate both with the same `repeats`."
        )
    batched = second if first.batch is None else first
    shared: dict[str, Any] = {
        "groups": _joined(first.groups, second.groups),
        "positive": shared_positive(first, second),
        "batch": batched.batch,
        "batches": batched.batches,
    }
    return replace(first, **shared), replace(second, **shared)


def _places(first: Outcomes, second: Outcomes) -> IntArray:
    """Where each of the first's rows is in the second. Rows without names go by position."""
    own, other = first.index.to_flat_index(), second.index.to_flat_index()
    if len(own) != len(other):
        raise DataError(
            f"The assessments are not of the same rows: one has {len(own):,}, and the other "
            f"{len(other):,}. {_REMEDY}"
        )
    if own.equals(other):
        return np.arange(len(own))
    if own.is_unique and other.is_unique and own.isin(other).all():
        return other.get_indexer(own)
    if any(is_default_index(each.index) and not each.n_dropped for each in (first, second)):
        return np.arange(len(own))
    lacking = own[~own.isin(other)]
    cause = f"only one has {listing(lacking)}" if len(lacking) else "their repeated names differ"
    raise DataError(f"The assessments are not of the same rows: {cause}. {_REMEDY}")


def _joined(first: IntArray | None, second: IntArray | None) -> IntArray | None:
    """Rows that either grouping puts together are together."""
    if first is None or second is None:
        return second if first is None else first
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(first)), (first, second))).tocsr()
    return connected_components(links @ links.T, directed=False)[1][first].astype(np.intp)
