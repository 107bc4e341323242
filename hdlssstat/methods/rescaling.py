"""Held-out scores for rules whose scale varies from fit to fit.

A rule that divides by variances from a handful of rows, or by those of rows that have piled up in
an embedding, scores on a scale of its own. What is learned from folds on other scales would not
carry over to the final rule.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import HeldOut, Method, Rule, RuleT
from hdlssstat.procedure.folds import training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample

# Fewer rows alone put class means farther apart, by a factor that the class-size term must see.
_EXPECTED_RATIO = 2.0


def fit_and_rescale(
    method: Method[RuleT], sample: Sample, tolerance: float = _EXPECTED_RATIO
) -> tuple[RuleT, HeldOut]:
    """Each fold's scores are brought to within a factor `tolerance` of the final rule's scale."""
    rule, folds = method.fit(sample), method.inner_folds(sample)
    wanted = _separation(rule.log_scores(Matrix(sample.moments.means)))
    score = partial(_rescaled, method, wanted, tolerance)
    return rule, HeldOut(held_out_scores(score, sample, folds), training_counts(sample, folds))


def _rescaled(
    method: Method[RuleT], wanted: float, tolerance: float, training: Sample, test: Rows
) -> FloatArray:
    of_means, scores = _scored_together(method.fit(training), training.moments.means, test.x)
    own = _separation(of_means)
    ratio = wanted / own if min(own, wanted) > 0 else 1.0
    factor = ratio / np.clip(ratio, 1 / tolerance, tolerance)
    return factor * (scores - training.log_prior) + training.log_prior


def _scored_together(rule: Rule, means: FloatArray, x: Matrix) -> Sequence[FloatArray]:
    both = x.with_rows_above(means)
    if both is None:
        return rule.log_scores(Matrix(means)), rule.log_scores(x)
    return np.split(rule.log_scores(both), [len(means)])


def _separation(of_means: FloatArray) -> float:
    """By how much a class's mean scores higher in its own class than in the average one."""
    return float(of_means.diagonal().mean() - of_means.mean())
