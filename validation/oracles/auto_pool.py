"""The automatic classifier's weights and posteriors as they are defined, by general optimisers.

Nothing here calls the package or reads one of its constants.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from hdlssstat.numerics.arrays import FloatArray, IntArray

from .auto_members import Limits, Member, members
from .calibration import NaiveCalibration, batch_offsets, log_mixes, row_worth
from .seeded import Fold

# The rows with these numbers, as steps fitted to the first leave them. New rows are numbered last.
Steps = Callable[[IntArray, IntArray], tuple[FloatArray, FloatArray]]
_NOT_WITH_RECENTRING = ("Trimmed", "Nearest", "Rank")


class Pool(NamedTuple):
    members: pd.DataFrame
    importance: FloatArray
    pooled: FloatArray  # posteriors before the last calibration
    posteriors: FloatArray


def automatic(
    codes: IntArray,
    x: FloatArray,
    new: FloatArray,
    prior: FloatArray,
    folds: Sequence[Fold],
    groups: IntArray | None = None,
    steps: Steps | None = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    batch: IntArray | None = None,
    recentres: bool = False,
) -> Pool:
    """`batch` has the training rows' batches and then the new rows'."""
    n, counts = len(x), np.bincount(codes)
    whole = steps(*np.split(np.arange(n + len(new)), [n])) if steps else (x, new)
    unwanted = _NOT_WITH_RECENTRING if recentres else ()
    tried = [m for m in members(codes, *whole, limits) if not m.name.startswith(unwanted)]
    shared = {}
    if recentres and batch is not None:
        means = pd.DataFrame(whole[0]).groupby(batch[:n]).transform("mean").to_numpy()
        level = members(codes, whole[0] - means + means.mean(axis=0), whole[1], limits)
        shared = {m.name: m for m in level if "LDA" in m.name}
        tried = [
            _recentred(shared[m.name], codes, batch, np.arange(n)) if m.name in shared else m
            for m in tried
            if not m.name.startswith(("Row", "QDA")) or _is_promising(m, codes, batch, folds)
        ]
        shared |= {m.name: m for m in tried if m.name == "Shrunken centroids"}
    held = np.full((len(tried), n, len(counts)), np.nan)
    for test, kept in folds:
        if steps is None:
            held[:, test] = [_scores(member, codes, kept, test) for member in tried]
            continue
        own, places = codes[kept], np.arange(len(kept) + len(test))
        again = {m.name: m for m in members(own, *steps(kept, test), limits)}
        for member, scores in zip(tried, held, strict=True):
            if member.name in shared:
                moved = _recentred(shared[member.name], codes, batch, kept)
                scores[test] = _scores(moved, codes, kept, test)
            else:
                scores[test] = _scores(again[member.name], own, *np.split(places, [len(kept)]))
    for member, scores in zip(tried, held, strict=True) if groups is None and not steps else ():
        for i in np.flatnonzero(member.singly):
            scores[i] = _scores(member, codes, np.delete(np.arange(n), i), np.array([i]))

    known = np.isfinite(held).all(axis=0)
    rows = known[np.arange(n), codes]
    own_batch, new_batch = (None, None) if batch is None else np.split(batch, [n])
    mixes = log_mixes(codes, own_batch)[rows] - np.log(counts)
    loss = _Loss(codes[rows], known[rows], row_worth(codes, groups)[rows], mixes)
    within = held
    if own_batch is not None:
        within = held + [batch_offsets(codes, scores, own_batch)[own_batch] for scores in held]
    centred = loss.centred(within[:, rows])
    sizes = np.sqrt((centred**2).sum(axis=(1, 2)) / known[rows].sum())
    inverse_sizes = np.array([1 / size if size > 1e-9 else 0 for size in sizes])
    multipliers = np.array([loss.multiplier(s) for s in centred * inverse_sizes[:, None, None]])
    calibrated = centred * (multipliers * inverse_sizes)[:, None, None]
    losses = np.array([loss.total(scores) for scores in calibrated])
    priors = np.array([member.prior for member in tried])
    start = 0.75 * special.softmax(np.log(priors) - losses / 2) + 0.25 * priors / priors.sum()
    shares = loss.stacked(calibrated, start)
    shares[shares * multipliers < 0.001 * shares @ multipliers] = 0
    weights = shares * multipliers / (shares @ multipliers)

    coefficients = shares * multipliers * inverse_sizes
    each, importance = _fitted(codes, x, tried, weights)
    scores = np.tensordot(coefficients, each, 1)
    order = np.array(list(dict.fromkeys(codes)))  # in which the classes win ties
    called = order[within[:, rows][..., order].argmax(axis=2)]
    table = {
        "signal": [member.signal for member in tried],
        "weight": weights,
        "error": (called != codes[rows]).mean(axis=1),
        "log_loss": losses / loss.worth.sum(),
        "evidence": [
            loss.total(np.log(counts)) - loss.total(s + np.log(counts)) for s in calibrated
        ],
    }
    pooled = np.full(known.shape, np.nan)
    sums = np.tensordot(coefficients, loss.centred(held[:, rows]), 1)
    pooled[rows] = np.where(known[rows], sums, -np.inf)
    if own_batch is not None:
        offsets = batch_offsets(codes, pooled, own_batch)
        pooled, scores = pooled + offsets[own_batch], scores + offsets[new_batch]
    in_folds = np.mean([np.bincount(codes[kept], minlength=len(counts)) for _, kept in folds], 0)
    lean = NaiveCalibration(
        codes, pooled, in_folds, prior, groups=groups, batch=own_batch, is_bounded=True
    )
    leant = loss.centred(lean.leant(pooled[rows], in_folds))
    multiplier, *intercepts = loss.last(leant, np.log(counts) + lean.presumed)
    final = multiplier * lean.leant(scores) + intercepts + lean.presumed
    return Pool(
        pd.DataFrame(table, [member.name for member in tried]),
        importance,
        *(special.softmax(logs + np.log(prior), axis=1) for logs in (scores, final)),
    )


def reselected(codes: IntArray, x: FloatArray, table: pd.DataFrame) -> IntArray:
    """The leading features under a table's weights, less the lightest 5% of those that count."""
    weights = table["weight"].filter(regex="LDA|centroids").sort_values()
    weights = weights[weights.cumsum() >= 0.05 * weights.sum()]
    kept = [m for m in members(codes, x, x[:1], Limits()) if m.name in weights]
    return leading(_fitted(codes, x, kept, [weights[m.name] for m in kept])[1])


def _fitted(codes: IntArray, x: FloatArray, tried: list[Member], weights: Any) -> tuple[Any, Any]:
    """Each member's scores of the new rows, and each feature's importance."""
    fits = [m.classify(codes, *np.split(m.table, [len(x)])) for m in tried]
    importance = np.zeros(x.shape[1])
    for member, weight, (_, parts) in zip(tried, weights, fits, strict=True):
        if parts is not None and parts.max() > 0:
            importance[member.columns] += weight * parts.clip(0) / parts.clip(0).sum()
    return [scores for scores, _ in fits], importance


def leading(importance: FloatArray) -> IntArray:
    """The fewest features that hold half the importance, or up to ten within a tenth of the top."""
    order = np.argsort(-importance, kind="stable")
    count = 0
    while importance.sum() >= 0.1 and count < len(order):
        is_leader = count < 10 and importance[order[count]] >= importance.max() / 10
        if not is_leader and importance[order[:count]].sum() >= importance.sum() / 2:
            break
        count += 1
    return order[:count]


def _scores(member: Member, codes: IntArray, kept: IntArray, test: IntArray) -> FloatArray:
    present, y = np.unique(codes[kept], return_inverse=True)
    scores = np.full((len(test), codes.max() + 1), -np.inf)
    scores[:, present] = member.classify(y, member.table[kept], member.table[test])[0]
    return scores


def _recentred(member: Member, codes: IntArray, batch: Any, kept: IntArray) -> Member:
    """Training rows get their batch's class effect. A fold first centres each batch on them."""
    classes, table = np.eye(codes.max() + 1)[codes[kept]], member.table
    design = np.hstack([classes, np.eye(batch.max() + 1)[batch[kept]]])
    effects, moved = np.linalg.lstsq(design, table[kept])[0][: classes.shape[1]], table.copy()
    for b in set(batch[kept]):
        own = batch[kept] == b
        if len(kept) < len(codes):
            moved[batch == b] -= table[kept[own]].mean(axis=0) - table[kept].mean(axis=0)
        moved[kept[own]] += (classes[own].mean(axis=0) - classes.mean(axis=0)) @ effects
    return replace(member, table=moved)


def _is_promising(member: Member, codes: IntArray, batch: Any, folds: Sequence[Fold]) -> bool:
    scores = np.vstack([_scores(member, codes, kept, test) for test, kept in folds])
    rows = np.concatenate([test for test, _ in folds])
    batches, classes = (np.eye(each.max() + 1)[each[rows]] for each in (batch, codes))
    within = np.eye(len(rows)) - batches @ np.linalg.pinv(batches)
    terms = ((within @ scores) * (within @ classes)).sum(axis=1)
    return bool(terms.sum() > 2 * np.linalg.norm(terms))


class _Loss:
    """Log loss among the classes that each row's fold knew."""

    def __init__(self, y: IntArray, known: np.ndarray, worth: FloatArray, offset: Any) -> None:
        self.offset = offset
        self.known, self.worth, self.labels = known, worth, np.eye(known.shape[1])[y]
        even = known / known.sum(axis=1, keepdims=True)
        self.targets = self.labels + (even - self.labels) / (worth.sum() + 2)

    def centred(self, scores: FloatArray) -> FloatArray:
        scores = np.where(self.known, scores, np.nan)
        return np.nan_to_num(scores - np.nanmean(scores, axis=-1, keepdims=True))

    def total(self, scores: FloatArray) -> float:
        return float(-self.worth @ (self.targets * self._logs(scores)).sum(axis=1))

    def multiplier(self, scores: FloatArray) -> float:
        """Under a normal prior of SD 10, and at least 0.01."""

        def slope(b: float) -> float:
            return float(self._slopes(scores[None], b * scores, self.targets)[0] + b / 100)

        return 0.01 if slope(0.01) >= 0 else float(optimize.brentq(slope, 0.01, 1e4))

    def stacked(self, scores: FloatArray, start: FloatArray) -> FloatArray:
        """The w that minimise the loss of the weighted sum, plus 2 Σ (w log(w / start) - w)."""

        def slopes(logs: FloatArray) -> FloatArray:
            pooled = np.tensordot(start * np.exp(logs), scores, 1)
            return self._slopes(scores, pooled, self.targets) + 2 * logs

        return start * np.exp(_root(slopes, np.zeros(len(start))))

    def last(self, scores: FloatArray, offset: FloatArray) -> FloatArray:
        """A multiplier from N(1.4, 0.2²) and intercepts from N(0, 0.7²), for unsmoothed labels."""
        classes = np.eye(scores.shape[1])
        terms = np.array([scores, *(np.tile(one, (len(scores), 1)) for one in classes)])
        means, sds = np.array([(1.4, 0.2), *[(0, 0.7)] * len(classes)]).T

        def slopes(b: FloatArray) -> FloatArray:
            logs = offset + np.tensordot(b, terms, 1)
            return self._slopes(terms, logs, self.labels) + (b - means) / sds**2

        return _root(slopes, means)

    def _logs(self, scores: FloatArray) -> FloatArray:
        scores = np.where(self.known, scores + self.offset, -1e6)
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def _slopes(self, terms: FloatArray, scores: FloatArray, targets: FloatArray) -> FloatArray:
        return np.tensordot(terms, self.worth[:, None] * (np.exp(self._logs(scores)) - targets), 2)


def _root(slopes: Callable[[FloatArray], FloatArray], start: FloatArray) -> Any:
    """Each problem is convex, so its minimum is where its slopes vanish."""
    return optimize.least_squares(slopes, start, ftol=1e-14, xtol=1e-14, gtol=1e-14).x
