"""Held-out scores and calls: the one place where something is refitted without some rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, transformed
from hdlssstat.procedure.workers import run_each

Answer = TypeVar("Answer")
# Learns from a fold's training part, and answers for its test rows.
Learner = Callable[[Sample, Rows], Answer]


def held_out_scores(
    score: Learner[FloatArray], sample: Sample, folds: Sequence[Fold], depth: int | None = None
) -> FloatArray:
    """The log scores of each fold's test rows, put back in the sample's row order.

    `score` returns (rows, classes), or (depth, rows, classes) for several candidates at once. A
    class that a fold's training part lacks scores minus infinity, so its rows count as missed.
    Rows in no fold are NaN.
    """
    lead = () if depth is None else (depth,)
    scores = np.full((*lead, len(sample), sample.n_classes), np.nan)
    answers = _run(score, _prior_scores, sample, folds, 1)
    for fold, (known, answer) in zip(folds, answers, strict=True):
        scores[..., fold.test, :] = -np.inf
        scores[..., fold.test[:, None], known] = answer
    return scores


def held_out_prediction(
    predict: Learner[Prediction], sample: Sample, folds: Sequence[Fold], threads: int
) -> Prediction:
    """The same for whole predictions, whose calls may follow each fold's own cut-off."""
    logs = np.full((len(sample), sample.n_classes), -np.inf)
    called = np.zeros(len(sample), np.intp)
    answers = _run(predict, prior_prediction, sample, folds, threads)
    for fold, (known, answer) in zip(folds, answers, strict=True):
        logs[fold.test[:, None], known] = answer.log_posterior
        called[fold.test] = np.where(answer.called == NO_CALL, NO_CALL, known[answer.called])
    return Prediction(logs, called)


def _run(
    learn: Learner[Answer],
    guess: Learner[Answer],
    sample: Sample,
    folds: Sequence[Fold],
    threads: int,
) -> list[tuple[IntArray, Answer]]:
    task = partial(_run_fold, learn, guess, sample)
    return run_each(task, folds, sample.n_jobs, "Refitting", threads)


def _run_fold(
    learn: Learner[Answer], guess: Learner[Answer], sample: Sample, fold: Fold
) -> tuple[IntArray, Answer]:
    """The classes that the fold's training part has, and the answer for its test rows."""
    test = sample.unprepared.rows.take(fold.test)
    n_shared = len(sample.unprepared.transforms)
    if len(fold.absent) == len(sample):
        return np.arange(sample.n_classes), guess(sample, test)
    try:
        training = sample.without(fold.absent)
        if training.is_learnable:
            redone = zip(training.transforms[n_shared:], sample.transforms[n_shared:], strict=True)
            answer = learn(
                training, transformed(test, [own.completed_by(of) for own, of in redone])
            )
        else:
            answer = guess(training, test)
    except DataError as error:
        prefix = "With rows held out, the model cannot be fitted. "
        raise type(error)(prefix + str(error).removeprefix(prefix)) from None
    return np.flatnonzero(np.isin(sample.classes, training.classes)), answer


def _prior_scores(training: Sample, test: Rows) -> FloatArray:
    return np.tile(training.log_prior, (len(test), 1))


def prior_prediction(training: Sample, test: Rows) -> Prediction:
    return Prediction.of(_prior_scores(training, test), training.costs, training.precedence)
