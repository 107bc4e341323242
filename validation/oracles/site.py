"""A rule adapted to a new site as the manual defines it, for rows that are not wild."""

from collections.abc import Callable

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray, IntArray

from .gaussian import class_means

_PRIOR_ROWS = 5


def site_posteriors(
    codes: IntArray,
    x: FloatArray,
    rule: Callable[[FloatArray], FloatArray],
    held: FloatArray,
    rows: FloatArray,
    mix: FloatArray,
    known: float,
) -> FloatArray:
    """Of the reference `rows`. `held` are held-out log scores; `known` is the share with labels."""
    usual, count = np.bincount(codes) / len(codes), len(rows)

    def scores(of: FloatArray) -> FloatArray:
        logs = rule(of)
        return logs - logs.mean(axis=1, keepdims=True)

    # The class means count only as far as held-out scores bear them out. The rule's own view of
    # them comes from some 30 rows, moved to each class in turn.
    held, means = (class_means(codes, own) for own in (held - held.mean(axis=1)[:, None], x))
    residuals = (x - means[codes])[:: 1 + len(x) // 30]
    implied = np.array([scores(residuals + mean).mean(axis=0) for mean in means])
    found, fitted = (usual @ (own.diagonal() - usual @ own) for own in (held, implied))
    share, centre = np.clip(found / fitted, 0, 1), x.mean(axis=0)
    effects = share * (means - centre)
    amounts = np.flatnonzero((x.min(axis=0) >= 0) & (x.std(axis=0) >= centre / 2))
    dispersion = np.sum((x / means[codes] - 1) ** 2, axis=0) / (len(x) - len(usual))
    for j in amounts:  # by ratios, which keep what exceeds twice their standard error
        ratios = means[:, j] / centre[j]
        kept = 1 - 4 * dispersion[j] / np.bincount(codes) / np.log(ratios) ** 2
        ratios **= np.maximum(share, kept)
        effects[:, j] = centre[j] * (ratios / (usual @ ratios) - 1)
    shift = (mix - usual) @ effects
    mean = x.mean(axis=0) + shift
    variance = x.var(axis=0, ddof=1) + (mix - usual) @ effects**2 - shift**2
    for j in amounts:
        levels = centre[j] + effects[:, j]
        of = [w @ (dispersion[j] * levels**2 + (levels - w @ levels) ** 2) for w in (mix, usual)]
        variance[j] = x[:, j].var(ddof=1) * of[0] / of[1]

    own = rows.var(axis=0, ddof=1)
    blended = (_PRIOR_ROWS * variance + count * own) / (_PRIOR_ROWS + count)
    blended = np.minimum(blended, 4 * variance)
    strength = max(0, 1 - 1 / (count * np.mean((rows.mean(axis=0) - mean) ** 2 / blended)))
    ratios = own / variance
    typical = np.median(np.delete(ratios, amounts))
    ratios = ((count - 1) * ratios + _PRIOR_ROWS * typical) / (count - 1 + _PRIOR_ROWS)
    moved = rows + strength * (mean + (rows - rows.mean(axis=0)) / np.sqrt(ratios) - rows)
    # Later patients spread more widely than labelled rows, and half of that is beyond the target.
    wider = ((count + 1) * (count + 6) / (count - 1) / (count + 4)) ** (strength * known / 2)
    wider = np.where(np.isin(range(len(mean)), amounts), 1, wider)
    filled = mean / (x != 0).mean(axis=0)  # one typical value is added to each total
    factors = (count * mean + filled) / (rows.sum(axis=0) + filled)
    moved[:, amounts] = (rows * (1 + strength * (factors - 1)))[:, amounts]
    moved = mean + (moved - mean) / wider ** (strength / 2)
    later = scores(mean + (moved - mean) * wider).mean(axis=0)
    offset = strength * (1 + known) / 2 * (mix @ held - later)
    return special.softmax(scores(moved) + offset + np.log(usual), axis=1)
