"""The default classifier when it may use only a few features: a formula in those features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.panel import SIZES, best_size, panel_path, size_scores
from hdlssstat.procedure.contract import HeldOut, Method
from hdlssstat.procedure.folds import training_counts
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.forward import BoundedScale, Path


def weight_shares(features: IntArray, weights: FloatArray, width: int) -> FloatArray:
    """Each of `width` features' share in a linear rule's (features, classes) weights."""
    shares, sizes = np.zeros(width), weights.var(axis=1)
    shares[features] = sizes / max(sizes.sum(), np.finfo(float).tiny)
    return shares


@record("panel.rule")
@dataclass(frozen=True, eq=False)
class PanelRule:
    """Linear scores in a few features, each on its own bounded scale."""

    features: IntArray  # in order of entry
    scale: BoundedScale
    weights: FloatArray  # (features, classes)
    intercepts: FloatArray  # (classes,), with the log prior

    @classmethod
    def of(cls, path: Path, size: int, log_prior: FloatArray) -> PanelRule:
        weights, intercepts = path.discriminant(size)
        first = np.arange(len(weights))
        return cls(path.columns[first], path.scale.take(first), weights, intercepts + log_prior)

    @property
    def columns(self) -> IntArray:
        return np.sort(self.features)

    def importance(self, width: int) -> FloatArray:
        return weight_shares(self.features, self.weights, width)

    def scaled(self, x: Matrix) -> FloatArray:
        return self.scale.apply(x.dense_in_order(self.features))

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.scaled(x) @ self.weights + self.intercepts


@record("panel")
@dataclass(frozen=True, eq=False)
class Panel(Method[PanelRule]):
    """A `size` of None is chosen by cross-validation."""

    size: int | None
    include: BoolArray | None = None  # for each raw feature: whether the panel must hold it

    @property
    def is_tuned(self) -> bool:
        return self.size is None

    @property
    def selects(self) -> bool:
        return True

    def for_panel(self, size: int | None, include: BoolArray | None) -> Panel:
        return Panel(size, include)

    def selected(self, rule: PanelRule) -> IntArray:
        return rule.features

    def importance(self, rule: PanelRule, sample: Sample) -> FloatArray:
        return rule.importance(sample.n_features)

    def fit(self, sample: Sample) -> PanelRule:
        if self.size is None:
            return self.fit_and_hold_out(sample)[0]
        path = panel_path(sample, self.size, self.include)
        return PanelRule.of(path, self.size, sample.log_prior)

    def fit_and_hold_out(self, sample: Sample) -> tuple[PanelRule, HeldOut]:
        sizes = SIZES if self.size is None else np.array([self.size])
        scores = size_scores(sample, sizes, self.include)
        size = self.size or best_size(scores, sample)
        counts = training_counts(sample, self.inner_folds(sample))

        def retuned(rows: BoolArray) -> FloatArray:
            among = np.where(rows[:, None], scores, np.nan)
            return scores[sizes.searchsorted(best_size(among, sample))]

        held_out = HeldOut(
            scores[sizes.searchsorted(size)],
            counts,
            is_bounded=True,
            retuned=None if self.size else retuned,
        )
        return Panel(size, self.include).fit(sample), held_out
