"""How far a list of selected features can be trusted."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from scipy import special

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.moments import cell_moments
from hdlssstat.procedure.folds import stratified_folds
from hdlssstat.procedure.sample import Sample
from hdlssstat.procedure.workers import run_each
from hdlssstat.stats.testing import q_values

# Each split gives two halves.
SPLITS = 10


def raw_columns(sample: Sample) -> IntArray | None:
    """The raw column that each of a prepared sample's is; None if a step mixed them."""
    return _raw_columns_by_step(sample)[-1]


def stability(select: Callable[[Sample], IntArray], sample: Sample) -> FloatArray:
    """For each raw feature, the share of half-samples in which the procedure selects it.

    Halves share fewer rows than folds do, so a feature that chance favoured is found again less
    often (Meinshausen and Bühlmann, 2010). A half that cannot be fitted selects nothing.
    """
    halves = [fold.test for split in range(SPLITS) for fold in stratified_folds(sample, 2, split)]
    chosen = run_each(partial(_selected_without, select, sample), halves, sample.n_jobs, "Halving")
    return np.bincount(np.concatenate(chosen), minlength=sample.unprepared.n_features) / len(halves)


def feature_q_values(sample: Sample) -> FloatArray:
    """For each raw feature, the least false discovery rate at which its F test calls it.

    Every feature counts as a test, including those that a step screened out. The rows that a group
    has in a class count as one.
    """
    raw = sample.unprepared
    widths = _raw_columns_by_step(sample)[1:]
    keep_all = takewhile(lambda kept: kept is not None and len(kept) == raw.n_features, widths)
    n_steps = len(list(keep_all))
    before = sample if n_steps == len(sample.steps) else raw.prepared(sample.steps[:n_steps])
    moments = before.moments if raw.groups is None else cell_moments(before.x, raw.y, raw.groups)
    pvalues = special.fdtrc(sample.n_classes - 1, moments.residual_df, moments.f_statistic)
    return q_values(pvalues)


def _raw_columns_by_step(sample: Sample) -> list[IntArray | None]:
    found: list[Any] = [np.arange(sample.unprepared.n_features)]
    for transform in sample.transforms:
        found.append(None if found[-1] is None else transform.carry(found[-1]))
    return found


def _selected_without(
    select: Callable[[Sample], IntArray], sample: Sample, rows: IntArray
) -> IntArray:
    nothing = np.empty(0, np.intp)
    try:
        half = sample.without(rows)
        columns = raw_columns(half)
        return columns[select(half)] if half.is_learnable and columns is not None else nothing
    except DataError:
        return nothing
