"""Picking a panel of a few features for any method, and choosing its size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, row_norms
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


@record("panel.step")
@dataclass(frozen=True)
class SelectPanel(Step):
    """A `size` of None is chosen by cross-validation."""

    size: int | None
    selects = True

    def fit(self, sample: Sample) -> Selection:
        size = self.size or best_size(size_scores(sample, SIZES), sample)
        return Selection(
            np.sort(panel_path(sample, size).columns), "of a panel, by forward selection"
        )


def panel_path(sample: Sample, length: int) -> Path:
    return forward_path(sample.x, sample.y, np.flatnonzero(sample.moments.varying), length)


def size_scores(sample: Sample, sizes: IntArray) -> FloatArray:
    """Held-out log scores of panels of each size, picked afresh in each inner fold."""
    return held_out_scores(partial(_scores, sizes), sample, inner_folds(sample), len(sizes))


def best_size(scores: FloatArray, sample: Sample) -> int:
    """The smallest of `SIZES` whose Brier score is within a standard error of the best."""
    rows = ~np.isnan(scores[0, :, 0])
    truth, weights = indicator(sample.y[rows], sample.n_classes), sample.weights[rows]
    losses = row_norms(Prediction.of(scores[:, rows]).posterior - truth)
    means = np.average(losses, axis=1, weights=weights)
    error = losses[means.argmin()].std() / np.sqrt(sample.independence[rows].sum())
    # A hundredth is less than one row's worth in any study that needs a panel chosen for it.
    return int(SIZES[np.argmax(means <= means.min() + max(error, 0.01))])


def _scores(sizes: IntArray, training: Sample, test: Rows) -> FloatArray:
    return panel_path(training, int(sizes.max())).scores(test.x, sizes) + training.log_prior
