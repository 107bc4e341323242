"""Weighing the members, and pooling their log scores."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hdlssstat.methods.auto.members import (
    BY_MEANS,
    BY_SPREAD,
    EVERY,
    WEIGH_FEATURES,
    Candidate,
    Member,
    candidates,
)
from hdlssstat.methods.auto.neighbours import MOST_REFERENCE_ROWS
from hdlssstat.methods.auto.weighing import Contest
from hdlssstat.numerics.arrays import FloatArray, IntArray, indicator, reciprocal, slices
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.numerics.scores import row_centred
from hdlssstat.procedure.contract import THREADED_CELLS, HeldOut, Method
from hdlssstat.procedure.folds import Fold, inner_folds, training_counts
from hdlssstat.procedure.heldout import held_out_scores
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record
from hdlssstat.stats.association import batch_means

# This many held-out rows settle the weights.
_ENOUGH_ROWS = 400
# Most members work on copies of the data, so dense data are cut to about this many cells.
_MOST_CELLS, _LEAST_FEATURES = 10**7, 2000
# Features are listed only if the members that weigh features have this share of the weight.
_LEAST_LISTED_WEIGHT, _MOST_LEADERS = 0.1, 10
_SPARED = 0.05


@record("auto.member_score")
@dataclass(frozen=True, eq=False)
class MemberScore:
    """How a candidate did on the inner folds."""

    name: str
    signal: str
    weight: float
    error: float
    log_loss: float
    evidence: float  # nats gained over the class proportions, on all the held-out rows


@record("auto.rule")
@dataclass(frozen=True, eq=False)
class AutoRule:
    """A weighted sum of the members' log scores."""

    screened: IntArray  # the features that most members see
    members: tuple[Member, ...]
    coefficients: FloatArray  # (members,)
    intercepts: FloatArray  # (classes,)
    member_scores: tuple[MemberScore, ...]
    importance: FloatArray  # (features,): adds up to the weight of the members that weigh features

    @property
    def columns(self) -> IntArray:
        needed = [m.rule.columns if m.sees_all_features else self.screened for m in self.members]
        return np.flatnonzero(np.bincount(np.concatenate(needed)))

    def log_scores(self, x: Matrix) -> FloatArray:
        step = len(x) if x.is_sparse else _MOST_CELLS // len(self.screened)
        if step >= len(x):
            return self._scores(x)
        blocks = (x.detach(rows) for rows in slices(len(x), step))
        return np.concatenate([self._scores(block) for block in blocks])

    def _scores(self, x: Matrix) -> FloatArray:
        scores = _scores(self.members, x, self.screened)
        return np.tensordot(self.coefficients, scores, 1) + self.intercepts


@record("auto")
@dataclass(frozen=True, eq=False)
class Ensemble(Method[AutoRule]):
    """The automatic classifier. It has no options."""

    @property
    def is_tuned(self) -> bool:
        return True

    @property
    def selects(self) -> bool:
        return True

    def gains_from_threads(self, rows: int, features: int) -> bool:
        """It works on three scales, and its kernels are as wide as there are rows."""
        return 3 * rows * max(rows, features) >= THREADED_CELLS

    def selected(self, rule: AutoRule) -> IntArray:
        return _leading(rule.importance)

    def reselected(self, rule: AutoRule, half: Sample) -> IntArray:
        """The members keep their weights, as the penalty does in stability selection.

        The lightest are left out, as long as they come to less than 5% of the weight.
        """
        held = {s.name: s.weight for s in rule.member_scores if s.name in WEIGH_FEATURES}
        ascending = np.sort(list(held.values()))
        least = ascending[np.argmax(ascending.cumsum() >= _SPARED * ascending.sum())]
        found = _candidates(half, [], {name for name, weight in held.items() if weight >= least})
        weights = np.array([held[candidate.name] for candidate in found])
        return _leading(_importance(found, weights, _screened(half), half.n_features))

    def inner_folds(self, sample: Sample) -> list[Fold]:
        """A fold that must redo a step on all the features costs as much as a whole fit."""
        return inner_folds(sample, _ENOUGH_ROWS, bool(sample.steps) and not sample.is_selected)

    def importance(self, rule: AutoRule, sample: Sample) -> FloatArray:
        return rule.importance

    def fit(self, sample: Sample) -> AutoRule:
        return self.fit_and_hold_out(sample)[0]

    def fit_and_hold_out(self, sample: Sample) -> tuple[AutoRule, HeldOut]:
        columns = _screened(sample)
        require_memory(
            60 * min(len(sample), len(columns)) ** 2,
            f"The automatic classifier on {len(sample):,} rows by {len(columns):,} features",
            'Use method="nsc", or method="rank" with `landmarks`.',
        )
        even = replace(sample, prior=np.full(sample.n_classes, 1 / sample.n_classes), n_jobs=1)
        folds = self.inner_folds(sample)
        found = _held_out_candidates(even, folds)

        raw = Contest(np.stack([c.held_out for c in found]), np.array([c.prior for c in found]))
        contest, rows = raw.within_batches(sample), raw.usable(sample)
        coefficients, weights, *others = contest.weigh(sample, rows)
        used, figures = np.flatnonzero(weights), np.column_stack([weights, *others]).tolist()
        rule = AutoRule(
            screened=columns,
            members=tuple(found[m].member for m in used),
            coefficients=coefficients[used],
            intercepts=sample.log_prior,
            member_scores=tuple(
                MemberScore(c.name, c.signal, *row) for c, row in zip(found, figures, strict=True)
            ),
            importance=_importance(found, weights, columns, sample.n_features),
        )
        return rule, HeldOut(
            raw.pooled(sample, coefficients),
            training_counts(sample, folds),
            is_bounded=True,
            is_calibrated=True,
            retuned=lambda kept: raw.pooled(
                sample, contest.weigh(sample, rows & kept).coefficients
            ),
        )


def _held_out_candidates(sample: Sample, folds: list[Fold]) -> list[Candidate]:
    """Members share work between folds, unless each fold must redo the steps before them."""
    if not sample.steps:
        return _candidates(sample, folds, EVERY)
    if not _gains_by_recentring(sample):
        return _refitted(sample, folds, _candidates(sample, [], EVERY))
    # Refitting the trimmed centroids and the distances would more than double the time.
    found = _candidates(sample, folds, BY_MEANS | BY_SPREAD, sample.batch)
    # Centring leaves the spreads shared, so the members that heed them count only if refitted.
    promising = [c for c in found if c.name in BY_SPREAD and _beats_chance(c, sample)]
    return [c for c in found if c.name in BY_MEANS] + _refitted(sample, folds, promising)


def _beats_chance(candidate: Candidate, sample: Sample) -> bool:
    """Whether its held-out scores follow the classes within batches, by two standard errors."""
    assert sample.batch is not None
    rows = np.isfinite(candidate.held_out).all(axis=1)
    scores, batch = row_centred(candidate.held_out[rows]), sample.batch[rows]
    classes = indicator(sample.y[rows], sample.n_classes)
    terms = np.vecdot(scores - batch_means(scores, batch), classes - batch_means(classes, batch))
    return bool(terms.sum() > 2 * np.linalg.norm(terms))


def _gains_by_recentring(sample: Sample) -> bool:
    """Whether refits would be costly, and centring the batches again would do instead."""
    if sample.x.size < THREADED_CELLS or not all(step.centres_batches for step in sample.steps):
        return False
    is_wide = len(sample) < min(len(_screened(sample)), MOST_REFERENCE_ROWS)
    return is_wide and not sample.x.has_many_zeros


def _refitted(sample: Sample, folds: list[Fold], found: list[Candidate]) -> list[Candidate]:
    if not found:
        return []
    score = partial(_member_scores, [candidate.name for candidate in found])
    scores = held_out_scores(score, sample, folds, len(found))
    return [replace(one, held_out=own) for one, own in zip(found, scores, strict=True)]


def _candidates(
    sample: Sample, folds: list[Fold], wanted: Set[str], batch: IntArray | None = None
) -> list[Candidate]:
    kept = sample.x.select(_screened(sample))
    screened = sample if kept is sample.x else sample.with_features(kept)
    return list(candidates(screened, sample, folds, wanted, batch))


def _member_scores(names: list[str], training: Sample, test: Rows) -> FloatArray:
    """The named members' scores. One that the fold is too small for has no opinion."""
    members = {each.name: each.member for each in _candidates(training, [], set(names))}
    present = [place for place, name in enumerate(names) if name in members]
    scores = np.zeros((len(names), len(test), training.n_classes))
    scores[present] = _scores(
        [members[names[place]] for place in present], test.x, _screened(training)
    )
    return scores


def _scores(members: Sequence[Member], x: Matrix, screened: IntArray) -> FloatArray:
    """Each member's log scores. Neighbours in the list that share a scale compute it once."""
    kept = scaled = x.select(screened)
    scores, scale = [], None
    for member in members:
        if member.scale is not scale:
            scale = member.scale
            scaled = kept if scale is None else scale.apply(kept)
        scores.append(member.log_scores(x if member.sees_all_features else scaled))
    return np.stack(scores)


def _screened(sample: Sample) -> IntArray:
    """The features that vary; of very large dense data, those that vary most."""
    moments = sample.moments
    columns = np.flatnonzero(moments.varying)
    most = max(_LEAST_FEATURES, _MOST_CELLS // len(sample))
    if sample.x.is_sparse or len(columns) <= most:
        return columns
    return np.sort(columns[np.argsort(-moments.total_variance[columns], kind="stable")[:most]])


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


def _leading(importance: FloatArray) -> IntArray:
    """The fewest features that hold half the importance, and the others that lead with them."""
    if importance.sum() < _LEAST_LISTED_WEIGHT:
        return np.empty(0, np.intp)
    order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
    leaders = min(_MOST_LEADERS, np.count_nonzero(importance >= importance.max() / 10))
    half = 1 + np.cumsum(importance[order]).searchsorted(importance.sum() / 2)
    return order[: max(leaders, half)]
