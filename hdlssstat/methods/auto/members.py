"""The members of the ensemble: each a scale, and a classifier on that scale."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hdlssstat.methods.auto.neighbours import Neighbours
from hdlssstat.methods.auto.ridge import Ridge, fit_ridges
from hdlssstat.methods.auto.scales import RowShape, fit_scales
from hdlssstat.methods.gaussians import Estimation
from hdlssstat.methods.lda import Linear
from hdlssstat.methods.nsc import Centroids
from hdlssstat.methods.qda import Quadratic
from hdlssstat.methods.rank import Profiles
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.scores import log_posterior
from hdlssstat.procedure.contract import Method, Rule
from hdlssstat.procedure.folds import Fold
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

FEW, MANY, MEANS, COVARIANCES = "few features", "many features", "means", "covariances"
LEVEL, SPREAD, SHAPE, PROFILE, SUBTYPES = "level", "spread", "shape", "distances", "subtypes"
# In nats. LDA and QDA have it on ordinary data, and members that overfit readily concede it.
_HEAD_START = 8.0
_RIDGES = {
    "Ridge LDA": Ridge("equal", 0.1),
    "R²-weighted LDA": Ridge("R²", 0.03),
    "Top-feature LDA": Ridge("top", 0.03),
    "Diagonal LDA": Ridge("equal", 100.0),
    "Light-ridge LDA": Ridge("equal", 0.002),
}
_RIDGES_BY_SCALE = {
    "clipped": list(_RIDGES)[:4],
    "log": list(_RIDGES)[:3],
    "row ranks": list(_RIDGES)[:3],
    "standardised": ["Light-ridge LDA"],
}
# The columns of `RowShape` that each of its members sees.
_ROW_SUMMARIES = {LEVEL: (1, 2), SPREAD: (0, 1), SHAPE: (0, 7)}
# With fewer features, a row has no distribution of values to speak of.
_ROW_FEATURES = 10
_LANDMARKS = 500
_MOST_PAIRS = 2e9  # of cells, for distances between all rows
_MIXED_UNITS = 30
# Each ridge member inverts a matrix of the data's shorter side, so beyond this fewer are tried.
_COSTLY_SIDE = 800
# Log posteriors of a normal model are trusted to about here, and grow slowly beyond.
_TRUSTED = 5.0


@record("auto.member")
@dataclass(frozen=True, eq=False)
class Member:
    """A classifier under equal priors, and the scale it works on: None for the data as they are."""

    scale: Any
    rule: Rule
    is_gaussian: bool = False
    sees_all_features: bool = False

    def log_scores(self, scaled: Matrix) -> FloatArray:
        return self.compressed(self.rule.log_scores(scaled))

    def compressed(self, scores: FloatArray) -> FloatArray:
        """A normal model's scores, with their tails cut so that one far row cannot dominate."""
        if not self.is_gaussian:
            return scores
        return -_TRUSTED * np.log1p(-log_posterior(scores) / _TRUSTED)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A member before it is weighed."""

    name: str
    signal: str
    member: Member
    held_out: FloatArray  # (rows, classes)
    # For a linear member: each feature's part in the distances between class means.
    contributions: FloatArray | None = None
    head_start: float = 0.0


def candidates(sample: Sample, whole: Sample, folds: Sequence[Fold]) -> Iterator[Candidate]:
    """`sample` has the features that were kept for the costly members, and `whole` has all."""
    yield from _ridges(sample, folds)
    yield _centroids(whole, folds)
    profiles = Profiles("manhattan", landmarks=_LANDMARKS)
    yield _gaussian("Rank profiles, Manhattan", PROFILE, profiles, sample, folds)
    rows, width = sample.x.shape
    if rows <= _LANDMARKS or rows**2 * max(200, width) <= _MOST_PAIRS:
        local = _gaussian("Nearest neighbours", SUBTYPES, Neighbours(), sample, folds)
        yield replace(local, head_start=-_HEAD_START)
    if width >= _ROW_FEATURES:
        yield from _row_summaries(sample, folds)
    # The head start grows from its negative at one row a feature to its full size at four, so the
    # classical members are far behind wherever one row more or less would bring them in.
    head_start = _HEAD_START * float(np.clip(np.log2(rows / width) - 1, -2, 1))
    if width <= min(2 * rows, _COSTLY_SIDE):
        linear = _gaussian("LDA", MEANS, Linear(), sample, folds)
        rule: Any = linear.member.rule
        parts = sample.counts @ (rule.coefficients * sample.moments.shifts)
        yield replace(linear, contributions=parts, head_start=head_start)
        method = Quadratic(Estimation(target="pooled"))
        quadratic = _gaussian("QDA", COVARIANCES, method, sample, folds)
        yield replace(quadratic, head_start=head_start)


def _row_summaries(sample: Sample, folds: Sequence[Fold]) -> Iterator[Candidate]:
    shape = RowShape(sample.moments.centre, sample.moments.total_variance)
    summaries = shape.apply(sample.x, is_training=True).values
    for signal, (start, stop) in _ROW_SUMMARIES.items():
        rows = sample.with_features(Matrix(summaries[:, start:stop]))
        if rows.moments.total_variance.max() > 1e-20:
            scale = replace(shape, start=start, stop=stop)
            yield _gaussian(f"Row {signal}", signal, Linear(), rows, folds, scale)


def _ridges(sample: Sample, folds: Sequence[Fold]) -> Iterator[Candidate]:
    scales = fit_scales(sample.x, sample.moments.centre, sample.moments.total_variance)
    if sample.n_features < _ROW_FEATURES:
        del scales["row ranks"]
    for label, scale in scales.items():
        names = _RIDGES_BY_SCALE[label]
        if min(sample.x.shape) > _COSTLY_SIDE:
            names = [name for name in names if _RIDGES[name].weighting == "R²"]
        if not names:
            continue
        fits = fit_ridges(scale.apply(sample.x), sample.y, folds, [_RIDGES[n] for n in names])
        for name, (rule, scores, shifts) in zip(names, fits, strict=True):
            signal = FEW if _RIDGES[name].weighting == "top" else MANY
            parts = sample.counts @ (rule.directions * shifts)
            start = -_HEAD_START if label == "standardised" else 0.0
            yield Candidate(f"{name}, {label}", signal, Member(scale, rule), scores, parts, start)


def _centroids(sample: Sample, folds: Sequence[Fold]) -> Candidate:
    spreads = np.sqrt(sample.moments.total_variance[sample.moments.varying])
    low, high = np.quantile(spreads, [0.1, 0.9])
    # An offset common to all features suits only features in one unit. It halves d.
    offset_percent, d_per_t = (50.0, 0.5) if high < _MIXED_UNITS * low else (0.0, 1.0)
    noise = np.sqrt(2 * np.log(len(spreads)))  # about the largest t that chance gives
    method = Centroids(float(0.75 * noise * d_per_t), offset_percent)
    rule = method.fit(sample)
    contrasts = rule.contrasts
    parts = sample.counts @ (contrasts.offsets(rule.threshold) * contrasts.offsets(0))
    member = Member(None, rule, sees_all_features=True)
    return Candidate("Shrunken centroids", FEW, member, method.refitted(sample, folds), parts)


def _gaussian(
    name: str,
    signal: str,
    method: Method[Any],
    sample: Sample,
    folds: Sequence[Fold],
    scale: Any = None,
) -> Candidate:
    rule = method.fit(sample)
    has_shortcut = bool(folds) and sample.groups is None and method.loo_is_quick(sample, rule)
    scores = method.loo_shortcut(sample, rule) if has_shortcut else None
    if scores is None:
        scores = method.refitted(sample, folds)
    else:
        # Rows that leave-one-out cannot do in closed form take their fold's scores.
        pending = np.isnan(scores.sum(axis=1))
        needed = [fold for fold in folds if pending[fold.test].any()]
        scores[pending] = method.refitted(sample, needed)[pending]
    member = Member(scale, rule, is_gaussian=True)
    return Candidate(name, signal, member, member.compressed(scores))
