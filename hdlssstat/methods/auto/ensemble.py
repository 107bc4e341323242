"""Weighing the members, and pooling their log scores."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from hdlssstat.core.method import Method
from hdlssstat.core.sample import Sample
from hdlssstat.core.splits import stratified_folds
from hdlssstat.methods.auto import members as kinds
from hdlssstat.methods.auto.calibration import Judge
from hdlssstat.methods.auto.members import Candidate, Member, candidates
from hdlssstat.numerics.arrays import FloatArray, IntArray, reciprocal, slices
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.numerics.scores import decide

# Beyond this many rows, a fifth of them can be spared as well as a tenth, at half the cost.
_TEN_FOLD_ROWS = 150
# This many held-out rows settle the weights, so large samples run only some of the folds.
_ENOUGH_ROWS = 400
# Most members work on copies of the data, so dense data are cut to about this many cells.
_MOST_CELLS, _LEAST_FEATURES = 10**7, 2000
# Losses are totals over rows, in nats. A member this much worse gets 1/e of the weight.
_TEMPERATURE = 4.0
_HANDICAP = 2.0  # of the sum of two members, which is one more chance to fit noise
_LEAST_WEIGHT, _LEAST_MULTIPLIER = 1e-3, 1e-2
_PRIOR_PRECISION = 10.0
# A pool is surer than its members, which were also judged with doubt and on fewer rows.
_EXPECTED_GAIN = 1.5


@dataclass(frozen=True, eq=False)
class Standing:
    """How a candidate did on the inner folds."""

    name: str
    signal: str
    weight: float
    error: float
    log_loss: float
    evidence: float  # nats gained over the class proportions, on all the held-out rows


@dataclass(frozen=True, eq=False)
class AutoRule:
    """A weighted sum of the members' log scores."""

    columns: IntArray  # the features that most members see
    members: tuple[Member, ...]
    coefficients: FloatArray  # (members,)
    intercepts: FloatArray  # (classes,)
    standings: tuple[Standing, ...]
    importance: FloatArray  # (features,): adds up to the linear members' weight

    def log_scores(self, x: Matrix) -> FloatArray:
        step = len(x) if x.is_sparse else _MOST_CELLS // len(self.columns)
        if step >= len(x):
            return self._scores(x)
        blocks = (x.detach(rows) for rows in slices(len(x), step))
        return np.concatenate([self._scores(block) for block in blocks])

    def _scores(self, x: Matrix) -> FloatArray:
        kept = scaled = _kept(x, self.columns)
        total, scale = np.tile(self.intercepts, (len(x), 1)), None
        for member, coefficient in zip(self.members, self.coefficients, strict=True):
            if member.scale is not scale:
                scale = member.scale
                scaled = kept if scale is None else scale.apply(kept)
            total += coefficient * member.log_scores(x if member.sees_all_features else scaled)
        return total


@dataclass(frozen=True, eq=False)
class Ensemble(Method[AutoRule]):
    """The automatic classifier. It has no options."""

    @property
    def is_tuned(self) -> bool:
        return True

    def loo_is_quick(self, sample: Sample, rule: AutoRule) -> bool:
        return len(sample) <= 20 and sample.n_features <= 50_000

    def fit(self, sample: Sample) -> AutoRule:
        columns = _screened(sample)
        require_memory(
            60 * min(len(sample), len(columns)) ** 2,
            f"The automatic classifier on {len(sample):,} rows by {len(columns):,} features",
            'Use method="nsc", or method="rank" with `landmarks`.',
        )
        even = replace(sample, prior=np.full(sample.n_classes, 1 / sample.n_classes), n_jobs=1)
        folds = stratified_folds(sample, inner_folds(len(sample)))
        folds = folds[: 1 + np.cumsum([len(rows) for rows in folds]).searchsorted(_ENOUGH_ROWS)]
        kept = _kept(sample.x, columns)
        found = list(
            candidates(even if kept is sample.x else even.with_features(kept), even, folds)
        )

        scores = np.stack([candidate.held_out for candidate in found])
        known = np.isfinite(scores.sum(axis=0))
        rows = known[np.arange(len(sample)), sample.y]
        y, proportions = sample.y[rows], np.log(sample.counts / len(sample))
        judge = Judge(y, known[rows], proportions, _row_weights(sample)[rows])
        unit_scores, factors = judge.standardised(scores[:, rows])
        multipliers = np.maximum(judge.multipliers(unit_scores), _LEAST_MULTIPLIER)
        calibrated = multipliers[:, None, None] * unit_scores
        losses = judge.loss(calibrated)
        shares = _shares(judge, calibrated, losses, found)
        sizes = shares * multipliers
        weights = sizes / sizes.sum()
        shares[weights < _LEAST_WEIGHT] = weights[weights < _LEAST_WEIGHT] = 0
        weights /= weights.sum()
        confidence, correction = _recalibrated(
            judge, np.tensordot(shares, calibrated, 1), sample.counts, float(sizes.sum())
        )

        count, used = max(1, len(y)), np.flatnonzero(shares)
        errors = (decide(scores[:, rows]) != y).sum(axis=1) / count if len(y) else losses * np.nan
        evidence = judge.null_loss - judge.loss(calibrated + proportions)
        figures = np.column_stack(
            [weights, errors, losses / max(1, judge.weights.sum()), evidence]
        ).tolist()
        return AutoRule(
            columns=columns,
            members=tuple(found[m].member for m in used),
            coefficients=confidence * (sizes * factors)[used],
            intercepts=sample.log_prior + correction,
            standings=tuple(
                Standing(c.name, c.signal, *row) for c, row in zip(found, figures, strict=True)
            ),
            importance=_importance(found, weights, columns, sample.n_features),
        )


def inner_folds(rows: int) -> int:
    """How many folds judge the members."""
    return 10 if rows <= _TEN_FOLD_ROWS else 5


def _screened(sample: Sample) -> IntArray:
    """The features that vary; of very large dense data, those that vary most."""
    moments = sample.moments
    columns = np.flatnonzero(moments.varying)
    most = max(_LEAST_FEATURES, _MOST_CELLS // len(sample))
    if sample.x.is_sparse or len(columns) <= most:
        return columns
    return np.sort(columns[np.argsort(-moments.total_variance[columns], kind="stable")[:most]])


def _row_weights(sample: Sample) -> FloatArray:
    """A group of one class, such as a patient's replicates, is one piece of evidence."""
    if sample.groups is None:
        return np.ones(len(sample))
    sizes = np.bincount(sample.groups)[sample.groups]
    cells = sample.groups * sample.n_classes + sample.y
    return np.where(np.bincount(cells)[cells] == sizes, 1 / sizes, 1.0)


def _kept(x: Matrix, columns: IntArray) -> Matrix:
    return (
        x
        if len(columns) == x.shape[1]
        else Matrix(x.by_row[:, columns] if x.is_sparse else x.dense(columns))
    )


def _shares(
    judge: Judge, calibrated: FloatArray, losses: FloatArray, found: list[Candidate]
) -> FloatArray:
    """How much of each member's calibrated score to add in."""
    signals = [candidate.signal for candidate in found]
    merit = (np.array([candidate.head_start for candidate in found]) - losses) / _TEMPERATURE
    recipes = np.eye(len(losses))
    families = [np.isin(signals, f) for f in ([kinds.FEW, kinds.MANY], [kinds.SPREAD, kinds.SHAPE])]
    if all(family.any() for family in families):
        # Location and spread are separate evidence, so their sum competes as one more candidate.
        both = sum(special.softmax(np.where(family, merit, -np.inf)) for family in families)
        summed = np.tensordot(both, calibrated, 1)[None]
        multiplier = judge.multipliers(summed)[0]
        recipes = np.vstack([recipes, multiplier * both])
        merit = np.append(merit, -(judge.loss(multiplier * summed) + _HANDICAP) / _TEMPERATURE)
    return special.softmax(merit) @ recipes


def _recalibrated(
    judge: Judge, pooled: FloatArray, counts: IntArray, strength: float
) -> tuple[float, FloatArray]:
    """A multiplier for the pooled scores, and a term for each class that offsets its size.

    Scores learned from few rows lean against small classes, much as the prior does. Sizes within
    a row of each other count as equal, or a row's absence would itself hint at its class.
    """
    sizes = np.log(counts) - np.log(counts).mean()
    lean = -np.sign(sizes) * np.maximum(np.abs(sizes) - 0.5 / counts, 0)
    expected = min(1.0, strength**2)  # with no signal, the prior must stand
    leans = np.broadcast_to(lean, pooled.shape)[None]
    extent = judge.multipliers(leans, pooled + sizes, (expected, _PRIOR_PRECISION))[0]
    correction = min(1.0, extent) * lean
    prior = _EXPECTED_GAIN, _PRIOR_PRECISION
    confidence = judge.without_doubt().multipliers(pooled[None], sizes + correction, prior)[0]
    return max(float(confidence), _LEAST_MULTIPLIER), correction


def _importance(
    found: list[Candidate], weights: FloatArray, columns: IntArray, n_features: int
) -> FloatArray:
    importance = np.zeros(n_features)
    for candidate, weight in zip(found, weights, strict=True):
        if candidate.contributions is not None:
            parts = np.maximum(candidate.contributions, 0)
            where = slice(None) if candidate.member.sees_all_features else columns
            importance[where] += weight * parts * reciprocal(parts.sum(keepdims=True))
    return importance
