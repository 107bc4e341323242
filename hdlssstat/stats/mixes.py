"""Batches' mixes of classes, and the regression on class within batches."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, reciprocal


class Mixes(NamedTuple):
    """Of some rows. Several sets of rows add a first axis."""

    averaging: FloatArray  # (batches, rows): what takes the rows to their batches' means
    shares: FloatArray  # (batches, classes)
    contrasts: FloatArray  # (rows, classes): each row's class, less its batch's shares
    solver: FloatArray  # (classes, rows): what takes the rows to the class effects within batches

    @classmethod
    def of(cls, classes: FloatArray, place: IntArray, kept: FloatArray | None = None) -> Mixes:
        """From class indicators, and batches numbered from 0. `kept` is 1 for the rows of a set."""
        kept = np.ones(len(place)) if kept is None else kept
        members = kept[..., None, :] * indicator(place, place.max(initial=-1) + 1).T
        averaging = members * reciprocal(members.sum(axis=-1, keepdims=True))
        shares = averaging @ classes
        contrasts = (classes - shares[..., place, :]) * kept[..., None]
        return cls(averaging, shares, contrasts, np.linalg.pinv(contrasts, rcond=1e-9))
