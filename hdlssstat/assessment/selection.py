"""How far a list of selected features can be trusted."""

from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.numerics.moments import class_moments
from hdlssstat.numerics.residuals import Residuals
from hdlssstat.preprocess.impute import Imputation
from hdlssstat.preprocess.panel import SIZES, size_scores
from hdlssstat.procedure.contract import Method, Rule
from hdlssstat.procedure.folds import stratified_folds
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.procedure import Procedure
from hdlssstat.procedure.sample import Sample, raw_columns_by_step, transformed
from hdlssstat.procedure.workers import run_each
from hdlssstat.stats.differences import class_pvalues
from hdlssstat.stats.testing import q_values

# Each split gives two halves.
SPLITS = 10
# The tests bear classes whose variances differ by this factor.
_UNEVEN = 1.25
# A substitute shares at least half its variance with the feature that it could replace.
_LEAST_CORRELATION, _MOST_SUBSTITUTES = np.sqrt(0.5), 3


def raw_columns(sample: Sample) -> IntArray | None:
    """The raw column that each of a prepared sample's is; None if a step mixed them."""
    return raw_columns_by_step(sample.transforms, sample.unprepared.n_features)[-1]


def stability(procedure: Procedure[Any], rule: Rule, sample: Sample) -> FloatArray:
    """For each raw feature, the share of half-samples in which the procedure selects it.

    Halves share fewer rows than folds do, so a feature that chance favoured is found again less
    often (Meinshausen and Bühlmann, 2010). A half that cannot be fitted selects nothing.
    """
    halves = [fold.test for split in range(SPLITS) for fold in stratified_folds(sample, 2, split)]
    task = partial(_selected_without, procedure.method, rule, sample)
    chosen = run_each(task, halves, sample.n_jobs, "Halving", procedure.threads(sample.unprepared))
    return np.bincount(np.concatenate(chosen), minlength=sample.unprepared.n_features) / len(halves)


def feature_q_values(sample: Sample) -> FloatArray:
    """For each raw feature, the least false discovery rate at which it differs between classes.

    Every feature counts as a test, including those that a step screened out. The rows that a group
    has in a class count as one.
    """
    raw = sample.unprepared
    widths = raw_columns_by_step(sample.transforms, sample.unprepared.n_features)[
        1 + len(raw.transforms) :
    ]
    keep_all = takewhile(lambda kept: kept is not None and len(kept) == raw.n_features, widths)
    n_steps = len(list(keep_all))
    before = sample if n_steps == len(sample.steps) else raw.prepared(sample.steps[:n_steps])
    # The test must see the batches as centred, without the class effect that training gives back.
    if raw.batch is not None:
        within = before.transforms[len(raw.transforms) :]
        # Gaps keep their draws, or a class that has more of them would differ in every feature.
        n_fills = sum(isinstance(transform, Imputation) for transform in within)
        filled = raw.prepared(sample.steps[:n_fills]).rows
        before = before.with_features(transformed(filled, within[n_fills:]).x)
    x, y, units = before.x, raw.y, np.arange(len(raw))
    batch, varying = 0 * y if raw.batch is None else raw.batch, before.moments.varying
    if raw.groups is not None:
        rows = _evenly_replicated(y, raw.groups)
        x, y, batch = x.detach(rows), y[rows], batch[rows]
        units, varying = (
            raw.groups[rows] * raw.n_classes + y,
            class_moments(x, y, raw.n_classes).varying,
        )
    pvalues = np.full(raw.n_features, np.nan)
    pvalues[varying] = class_pvalues(x, np.flatnonzero(varying), y, units, batch)
    return q_values(pvalues)


def _evenly_replicated(y: IntArray, groups: IntArray) -> IntArray:
    """The first rows of each group, as many as leave every class's means about equally noisy."""
    _, first, cell, sizes = np.unique_all(groups * (y.max() + 1) + y)
    for most in np.unique(sizes)[::-1]:
        noise = np.bincount(y[first], 1 / np.minimum(sizes, most)) / np.bincount(y[first])
        if noise.max() <= _UNEVEN * noise.min() * (1 + 1e-9):  # four against five is even
            break
    return np.flatnonzero(pd.Series(cell).groupby(cell).cumcount() < most)


def panel_sizes(candidates: Sample, chosen: int, include: BoolArray | None) -> pd.DataFrame:
    """The held-out error of a linear rule on panels of each size."""
    sizes = np.union1d(SIZES[candidates.moments.varying.sum() >= SIZES], max(1, chosen))
    sizes = sizes[sizes >= (0 if include is None else include.sum())]
    scores = size_scores(candidates, sizes, include)
    rows = ~np.isnan(scores[0, :, 0])
    called = Prediction.of(scores[:, rows], candidates.costs, candidates.precedence)
    errors = called.losses(candidates.y[rows]).mean(axis=1)
    table = {"error": errors, "standard_error": np.sqrt(errors * (1 - errors) / rows.sum())}
    return pd.DataFrame(table, pd.Index(sizes, name="size"))


def substitutes(candidates: Sample, panel: IntArray, names: pd.Index) -> pd.DataFrame:
    """For each of a panel's raw features, the other candidates most closely correlated with it."""
    raw: IntArray = np.asarray(raw_columns(candidates))
    own = np.flatnonzero(np.isin(raw, panel))
    correlations = _correlations(candidates, own)
    correlations[:, own] = 0
    found = [
        (raw[feature], raw[other], row[other])
        for feature, row in zip(own, correlations, strict=True)
        for other in np.argsort(-np.abs(row), kind="stable")[:_MOST_SUBSTITUTES]
        if abs(row[other]) >= _LEAST_CORRELATION
    ]
    features, others, values = np.reshape(found, (-1, 3)).T
    table = {"substitute": names[others.astype(np.intp)], "correlation": values}
    return pd.DataFrame(table).set_axis(names[features.astype(np.intp)].rename("feature"))


def _correlations(sample: Sample, columns: IntArray) -> FloatArray:
    """Of some features with every feature: (columns, features)."""
    moments, ones = sample.moments, np.ones(len(sample))
    unit = reciprocal(np.sqrt(moments.within + moments.between) * moments.varying)
    own = (sample.x.dense(columns) - moments.centre[columns]) * unit[columns]
    return Residuals(sample.x, 0 * sample.y, moments.centre[None], ones, unit).combine(own.T)


def _selected_without(method: Method[Any], rule: Rule, sample: Sample, rows: IntArray) -> IntArray:
    nothing = np.empty(0, np.intp)
    try:
        half = replace(sample.without(rows), is_aside=True)
        columns = raw_columns(half)
        if columns is None or not half.is_learnable:
            return nothing
        return columns[method.reselected(rule, half)]
    except DataError:
        return nothing
