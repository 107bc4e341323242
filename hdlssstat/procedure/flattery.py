"""Held-out scores that chose nothing, from those that chose the tuning or a covariate's weight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.ranks import column_ranks
from hdlssstat.numerics.scores import row_centred
from hdlssstat.procedure.contract import Adjuster, HeldOut
from hdlssstat.procedure.folds import FEW_FOLDS, Fold, fold_numbers
from hdlssstat.procedure.sample import Sample


def unflattered(
    scores: Sequence[HeldOut],
    adjusters: Sequence[Adjuster],
    sample: Sample,
    folds: Sequence[Fold],
) -> HeldOut:
    """Each fifth of the folds' rows, scored as if the others alone had made those choices.

    `scores` are the method's, and then each adjuster's. Nothing is refitted to the features.
    """
    first, last = scores[0], scores[-1]
    if first.retuned is None and sample.rows.context.covariates is None:
        return last
    parts, moves = fold_numbers(folds, len(sample)) % FEW_FOLDS, np.zeros(last.scores.shape)
    whole = np.isfinite(last.scores).all(axis=1)
    own = row_centred(last.scores[whole])
    for part in np.unique(parts[whole]) if len(folds) > 1 else ():
        kept = parts != part
        other = replace(first, is_heeded=kept)
        if first.retuned is not None:
            other = replace(other, scores=first.retuned(kept))
        for adjuster in adjusters:
            other = adjuster.fit(other, sample)[1]
        # Some choices make a rule far surer than others, and the cut-off is for the final one.
        rivals = _at_ranks(own, row_centred(other.scores[whole]))
        moves[whole & ~kept] = (rivals - own)[~kept[whole]]
    # A row sways the tuning as much again by its part in the other rows' scores.
    for k in np.unique(sample.y[whole]):
        moves[whole & (sample.y == k)] += moves[whole & (sample.y == k)].mean(axis=0)
    return replace(last, scores=last.scores + moves)


def _at_ranks(own: FloatArray, rivals: FloatArray) -> FloatArray:
    """In each column, the value of `own` that has each rival's midrank."""
    # Rounded, so that a rule which gives every row the same scores ranks none above another.
    places, ordered = column_ranks(rivals.round(9)) - 1, np.sort(own, axis=0)
    ends = (
        np.take_along_axis(ordered, end(places).astype(np.intp), 0) for end in (np.floor, np.ceil)
    )
    return np.mean(list(ends), axis=0)
