"""Picking a panel of a few features for any method, and choosing its size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, row_norms
from hdlssstat.preprocess.screen import Selection
from hdlssstat.procedure.folds import inner_folds
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Step
from hdlssstat.records import record
from hdlssstat.stats.forward import Path, forward_path

# The sizes among which "auto" chooses. Beyond the last, a panel is no longer a cheap assay.
SIZES = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50])
_MULTIPLIERS = 2.0 ** np.arange(-6, 1.5, 0.5)
# Losses are averaged over sizes that differ by about this much in their logarithms.
_BANDWIDTH = 0.3
# What a panel e times as large is forgiven, in units of the least loss over the root of the rows.
_DOUBT = 0.6
# As a share of the priors' loss: less than one row's worth in any study that needs a panel chosen.
_NEGLIGIBLE = 0.02


@record("panel.step")
@dataclass(frozen=True, eq=False)
class SelectPanel(Step):
    """A `size` of None is chosen by cross-validation."""

    size: int | None
    include: BoolArray | None = None  # for each raw feature: whether the panel must hold it
    selects = True

    def fit(self, sample: Sample) -> Selection:
        size = self.size or best_size(size_scores(sample, SIZES, self.include), sample)
        columns = np.sort(panel_path(sample, size, self.include).columns)
        held = None if self.include is None else included(sample, self.include)
        return Selection(columns, "of a panel, by forward selection", held)


def included(sample: Sample, include: BoolArray | None) -> IntArray:
    """The sample's columns that a panel must hold. One that is constant has nothing to give."""
    if include is None:
        return np.empty(0, np.intp)
    is_held = sample.by_feature("include", include.astype(np.float64)) > 0
    return np.flatnonzero(is_held & sample.moments.varying)


def panel_path(sample: Sample, length: int, include: BoolArray | None) -> Path:
    varying = np.flatnonzero(sample.moments.varying)
    return forward_path(sample.x, sample.y, varying, length, included(sample, include))


def size_scores(sample: Sample, sizes: IntArray, include: BoolArray | None = None) -> FloatArray:
    """Held-out log scores of panels of each size, picked afresh in each inner fold."""
    score = partial(_scores, sizes, include)
    return held_out_scores(score, sample, inner_folds(sample), len(sizes))


def best_size(scores: FloatArray, sample: Sample) -> int:
    """The smallest of `SIZES` that is about as good as any, by its calibrated Brier score.

    Held-out scores of a weak signal are mostly noise, and such a signal loses far more by too few
    features than by too many. So larger panels get the benefit of the doubt, which grows with the
    loss and falls with the rows.
    """
    sizes, first = np.unique(np.minimum(SIZES, sample.moments.varying.sum()), return_index=True)
    rows, logs = ~np.isnan(scores[0, :, 0]), np.log(sizes)
    nearness = np.exp(-(((logs[:, None] - logs) / _BANDWIDTH) ** 2) / 2)
    losses = nearness @ _relative_losses(scores[first][:, rows], sample, rows) / nearness.sum(1)
    losses -= _DOUBT * losses.min() / np.sqrt(sample.independence[rows].sum()) * logs
    return int(SIZES[first[np.argmax(losses <= losses.min() + _NEGLIGIBLE)]])


def _relative_losses(scores: FloatArray, sample: Sample, rows: BoolArray) -> FloatArray:
    """Each size's Brier score at its best temperature, as a share of that of the priors alone.

    A larger panel is surer than it should be, but calibration mends that.
    """
    truth, weights = indicator(sample.y[rows], sample.n_classes), sample.weights[rows]
    evidence, losses = scores - sample.log_prior, []
    for multiplier in _MULTIPLIERS:
        posterior = Prediction.of(multiplier * evidence + sample.log_prior).posterior
        losses.append(np.average(row_norms(posterior - truth), axis=1, weights=weights))
    return np.min(losses, axis=0) / (1 - sample.prior @ sample.prior)


def _scores(sizes: IntArray, include: BoolArray | None, training: Sample, test: Rows) -> FloatArray:
    path = panel_path(training, int(sizes.max()), include)
    return path.scores(test.x, sizes) + training.log_prior
