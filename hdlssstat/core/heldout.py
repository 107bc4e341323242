"""Held-out scores: the one place where a method is refitted without some rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hdlssstat.core.method import Method, RuleT
from hdlssstat.core.parallel import run_each
from hdlssstat.core.sample import Sample
from hdlssstat.core.splits import Folds, single_folds
from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix

Scorer = Callable[[Sample, Matrix], FloatArray]


def held_out(score: Scorer, sample: Sample, folds: Folds, depth: int | None = None) -> FloatArray:
    """`score(training part, test rows)` for each fold, put back in the sample's row order.

    A scorer returns (rows, classes), or (depth, rows, classes) for several candidates at once. A
    class that a fold's training part lacks scores minus infinity, so its rows count as missed.
    Rows in no fold are NaN.
    """
    lead = () if depth is None else (depth,)
    scores = np.full((*lead, len(sample), sample.n_classes), np.nan)
    parts = run_each(partial(_score_fold, score, sample), folds, sample.n_jobs, "Refitting")
    for rows, part in zip(folds, parts, strict=True):
        scores[..., rows, :] = part
    return scores


def refitted(method: Method[RuleT], sample: Sample, folds: Folds) -> FloatArray:
    """Log scores of each fold's rows under the method fitted to the other rows."""
    return held_out(partial(_fit_and_score, method), sample, folds)


def leave_one_out(method: Method[RuleT], sample: Sample, rule: RuleT) -> FloatArray:
    """Log scores of each row under the method fitted without it, or without its group."""
    scores = method.loo_shortcut(sample, rule) if sample.groups is None else None
    if scores is None:
        return refitted(method, sample, single_folds(sample))
    pending = np.flatnonzero(np.isnan(scores).any(axis=1))
    if len(pending):
        scores[pending] = refitted(method, sample, list(pending[:, None]))[pending]
    return scores


def is_learnable(sample: Sample) -> bool:
    """Whether there are classes to tell apart, and something to tell them by."""
    return sample.n_classes > 1 and sample.x.varies()


def _fit_and_score(method: Method[RuleT], training: Sample, test: Matrix) -> FloatArray:
    return method.fit(training).log_scores(test)


def _score_fold(score: Scorer, sample: Sample, rows: IntArray) -> FloatArray:
    if len(rows) == len(sample):
        return np.tile(sample.log_prior, (len(rows), 1))
    training = sample.without(rows)
    if is_learnable(training):
        try:
            known = score(training, sample.x.take(rows))
        except DataError as error:
            raise type(error)(f"With rows held out, the model cannot be fitted. {error}") from None
    else:
        known = np.tile(training.log_prior, (len(rows), 1))
    if training.n_classes == sample.n_classes:
        return known
    scores = np.full((*known.shape[:-1], sample.n_classes), -np.inf)
    scores[..., np.isin(sample.classes, training.classes)] = known
    return scores
