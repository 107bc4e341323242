"""Textbook LDA adapted to a new site as the manual defines it, for rows that are not wild."""

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray

from .splits import linear_posteriors

_PRIOR_ROWS = 5


def site_posteriors(
    codes: IntArray,
    x: FloatArray,
    held: FloatArray,
    rows: FloatArray,
    mix: FloatArray,
    known: float,
) -> FloatArray:
    """Of the reference `rows`. `held` are held-out log scores; `known` is the share with labels."""
    usual, count = np.bincount(codes) / len(codes), len(rows)

    def scores(of: FloatArray) -> FloatArray:
        logs = np.log(linear_posteriors(codes, x, of, np.ones(len(usual)) / len(usual)))
        return logs - logs.mean(axis=1, keepdims=True)

    def by_class(values: FloatArray) -> FloatArray:
        return np.array([values[codes == k].mean(axis=0) for k in range(len(usual))])

    # The class means count only as far as held-out scores bear them out.
    held = by_class(held - held.mean(axis=1, keepdims=True))
    found, fitted = (usual @ (own.diagonal() - usual @ own) for own in (held, scores(by_class(x))))
    effects = np.clip(found / fitted, 0, 1) * (by_class(x) - x.mean(axis=0))
    shift = (mix - usual) @ effects
    mean = x.mean(axis=0) + shift
    variance = x.var(axis=0, ddof=1) + (mix - usual) @ effects**2 - shift**2

    own = rows.var(axis=0, ddof=1)
    blended = (_PRIOR_ROWS * variance + count * own) / (_PRIOR_ROWS + count)
    blended = np.minimum(blended, 4 * variance)
    strength = max(0, 1 - 1 / (count * np.mean((rows.mean(axis=0) - mean) ** 2 / blended)))
    ratios = own / variance
    ratios = ((count - 1) * ratios + _PRIOR_ROWS * np.median(ratios)) / (count - 1 + _PRIOR_ROWS)
    moved = rows + strength * (mean + (rows - rows.mean(axis=0)) / np.sqrt(ratios) - rows)
    # Later patients spread more widely than labelled rows, and half of that is beyond the target.
    wider = ((count + 1) * (count + 6) / (count - 1) / (count + 4)) ** (strength * known / 2)
    moved = mean + (moved - mean) / wider ** (strength / 2)
    later = scores(mean + (moved - mean) * wider).mean(axis=0)
    offset = strength * (1 + known) / 2 * (mix @ held - later)
    return special.softmax(scores(moved) + offset + np.log(usual), axis=1)
