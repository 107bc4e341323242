"""Saying in words how new rows are unlike the training rows, and refusing a table that all are."""

from functools import reduce

import numpy as np
import pandas as pd

from hdlssstat.errors import (
    AbsentFeatureWarning,
    DataError,
    HdlssWarning,
    ShiftError,
    UnlikeRowWarning,
)
from hdlssstat.inputs.naming import counted, listing, quoted
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.stats.shift import SUMMARIES, Departures

_WORDS = {
    ("level", 1): "are far higher",
    ("level", -1): "are far lower",
    ("spread", 1): "spread far more widely",
    ("spread", -1): "spread far less widely",
}
_MOST_NAMED = 3
# A covariate this many training ranges beyond that range is likely a code, or in other units.
_RANGES = 3


def reasons(departures: Departures, features: pd.Index) -> np.ndarray:
    """For each row, how it is unlike the training rows; empty if it is not."""
    found = np.full(len(departures.wild), "", dtype=object)
    for row in np.flatnonzero(departures.wild >= 0):
        found[row] = f"{quoted(features[departures.wild[row]])} is far outside its training range"
    for row in np.flatnonzero(departures.beyond.any(axis=1)):
        found[row] = _describe(departures.beyond[row])
    return found


def wild_covariates(values: FloatArray, ends: FloatArray, names: pd.Index) -> np.ndarray:
    """The same for covariates, whose least and greatest training values are `ends`."""
    (low, high), found = covariate_limits(ends), np.full(len(values), "", dtype=object)
    for row, column in np.argwhere((values < low) | (values > high)):
        found[row] = f"{quoted(names[column])} is far outside its training range"
    return found


def covariate_limits(ends: FloatArray) -> FloatArray:
    least, most = ends
    reach = np.where(most > least, _RANGES * (most - least), np.inf)
    return np.array([least - reach, most + reach])


def in_other_units(ratios: FloatArray) -> np.ndarray:
    """The same, from how many times as high as in training each row's values are."""
    return np.array(["" if ratio == 1 else _times(ratio) for ratio in ratios], dtype=object)


def too_many_gaps(shares: FloatArray) -> np.ndarray:
    """The same, from the share of the rule that each row lacks, where that is too much."""
    text = "{:.0%} of the rule would rest on imputed values"
    return np.array([text.format(min(share, 1)) if share else "" for share in shares], dtype=object)


def first_reasons(*found: np.ndarray) -> np.ndarray:
    return reduce(lambda earlier, later: np.where(earlier == "", later, earlier), found)


def refuse_another_scale(departures: Departures) -> None:
    """Raise if most rows of a table depart from the training scale in the same way."""
    if departures.shared.any():
        raise _on_another_scale(_describe(departures.shared))


def refuse_other_units(ratio: float) -> None:
    if ratio != 1:
        raise _on_another_scale(_times(ratio))


def row_warnings(found: np.ndarray, names: pd.Index, are_called: bool) -> list[HdlssWarning]:
    rows = np.flatnonzero(found != "")
    if len(rows) == 0:
        return []
    named = "; ".join(f"in row {quoted(names[row])}, {found[row]}" for row in rows[:_MOST_NAMED])
    outcome = "may be called wrongly however sure the posterior" if are_called else "got no call"
    message = (
        f"{counted(len(rows), 'row is', 'rows are')} unlike the training rows, and {outcome}: "
        f"{named}. Check the values; `unlike` lists every row."
    )
    return [UnlikeRowWarning(message)]


def absence_warning(features: pd.Index, share: float) -> HdlssWarning:
    return AbsentFeatureWarning(
        f"The new data lack {counted(len(features), 'feature')} "
        f"({listing(features, _MOST_NAMED)}), with {min(share, 1):.1%} of the rule's weight. "
        "Training medians stand in for them."
    )


def batch_error(known: pd.Index) -> DataError:
    return DataError(
        "The model corrects each row for its batch, and these rows were given none. Pass `batch`: "
        f"the model knows {listing(known, 10)}. For a new site or run, first make a model for it "
        "with `adapt`. To score the rows uncorrected, pass allow_shift=True."
    )


def batch_warning() -> HdlssWarning:
    return HdlssWarning(
        "The model was fitted with batches, and these rows were given none, so they are scored as "
        "an average batch. Pass `batch` to correct them."
    )


def _on_another_scale(how: str) -> ShiftError:
    return ShiftError(
        f"The new data are on another scale: in most rows, {how}. Give them the units, logarithm "
        "and normalisation that the training data had. For another site or platform, make a model "
        "for it with `adapt`. To predict them as they are, pass allow_shift=True."
    )


def _times(ratio: float) -> str:
    size = float(f"{max(ratio, 1 / ratio):.1g}")
    return (
        f"values are about {size:,.0f} times {'higher' if ratio > 1 else 'lower'} than in training"
    )


def _describe(beyond: np.ndarray) -> str:
    clauses = [_WORDS[key] for key in zip(SUMMARIES, beyond, strict=True) if key in _WORDS]
    return (
        f"values {' and '.join(clauses or ['lie much farther from their means'])} than in training"
    )
