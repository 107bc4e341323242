"""Rank-transformed dissimilarity profiles (Mo and Chen, arXiv:2306.15199)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import CACHE_CELLS, FloatArray, IntArray, indicator, slices
from hdlssstat.numerics.distances import Metric, distances_between, distances_within, rows_differ
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.memory import require_memory
from hdlssstat.numerics.ranks import count_margins, midranks, ranks_among, ranks_of_new
from hdlssstat.numerics.small_qda import ClassGaussians, fit_class_gaussians
from hdlssstat.procedure.contract import Method
from hdlssstat.procedure.folds import Fold, training_rows
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

# For each row, leave-one-out takes time quartic in the classes.
_QUICK_WORK = 2e9
_REMEDY = "Pass `landmarks=1000`, say, to rank against a subsample in time linear in the rows."


@record("rank.profiler")
@dataclass(frozen=True, eq=False)
class Profiler:
    """Maps a row to its mean (rank of) dissimilarity to each class of the reference rows."""

    reference: Matrix
    y: IntArray
    metric: Metric
    ascending: FloatArray | None  # row j: the sorted dissimilarities to row j; None without ranks
    positions: IntArray | None  # the reference rows' columns in a precomputed matrix

    def profiles(self, x: Matrix) -> FloatArray:
        members = indicator(self.y, int(self.y.max()) + 1)
        profiles = np.empty((len(x), members.shape[1]))
        for rows in slices(len(x), 16 * CACHE_CELLS // len(self.y)):
            block = x.take(rows)
            if self.positions is None:
                values = distances_between(block, self.reference, self.metric).T
            else:
                values = block.dense(self.positions).T
            if self.ascending is not None:
                values = ranks_of_new(values, self.ascending, self.reference, self.metric)
            profiles[rows] = values.T @ members / members.sum(axis=0)
        return profiles


@record("rank.rule")
@dataclass(frozen=True, eq=False)
class ProfileRule:
    """QDA on profiles."""

    profiler: Profiler
    training_profiles: FloatArray  # (rows, classes)
    gaussians: ClassGaussians
    pooling: float
    log_prior: FloatArray

    @property
    def columns(self) -> IntArray:
        return np.arange(self.profiler.reference.shape[1])

    def log_scores(self, x: Matrix) -> FloatArray:
        return self.scores_of_profiles(self.profiler.profiles(x))

    def scores_of_profiles(self, profiles: FloatArray) -> FloatArray:
        blocks = slices(len(profiles), 16 * CACHE_CELLS // profiles.shape[1] ** 2)
        density = [self.gaussians.log_density(profiles[None, rows])[0] for rows in blocks]
        return np.concatenate(density) + self.log_prior


@record("rank")
@dataclass(frozen=True, eq=False)
class Profiles(Method[ProfileRule]):
    """Options of the profile classifier; a pooling of None is the number of classes plus two."""

    metric: Metric = "sqeuclidean"
    ranks: bool = True
    pooling: float | None = None
    landmarks: int | None = None

    @property
    def calls_user_code(self) -> bool:
        return callable(self.metric)

    def fit(self, sample: Sample) -> ProfileRule:
        profiler, profiles = self.profile(sample)
        pooling = sample.n_classes + 2.0 if self.pooling is None else self.pooling
        everyone = np.ones((1, len(sample)))
        gaussians = fit_class_gaussians(profiles[None], sample.y, everyone, pooling, sample.classes)
        return ProfileRule(profiler, profiles, gaussians, pooling, sample.log_prior)

    def profile(self, sample: Sample) -> tuple[Profiler, FloatArray]:
        """The map from rows to profiles, and the training rows' own profiles."""
        chosen = self.landmark_rows(sample)
        # Landmarks are there to spare the distances between all rows, unless those are at hand.
        pick = sample.x.take if sample.x.knows(("distances", self.metric)) else sample.x.detach
        reference = sample.x if len(chosen) == len(sample) else pick(chosen)
        y = sample.y[chosen]
        values, ascending = self._table(reference)
        positions = chosen if reference.rows is None else reference.rows
        precomputed = self.metric == "precomputed"
        profiler = Profiler(
            reference, y, self.metric, ascending, positions if precomputed else None
        )
        profiles = np.empty((len(sample), sample.n_classes))
        profiles[chosen] = np.divide(*_class_sums(values, indicator(y, sample.n_classes)))
        others = np.delete(np.arange(len(sample)), chosen)
        if len(others):
            profiles[others] = profiler.profiles(pick(others))
        return profiler, profiles

    def _table(self, x: Matrix) -> tuple[FloatArray, FloatArray | None]:
        """Row j of the first array holds every row's (rank of) dissimilarity to row j."""
        require_memory(32 * len(x) ** 2, f"Ranking {len(x):,} rows against each other", _REMEDY)
        distances = distances_within(x, self.metric)
        if callable(self.metric) or self.metric == "precomputed":
            distances = distances.T  # only these can be asymmetric
        return midranks(distances, x, self.metric) if self.ranks else (distances, None)

    def landmark_rows(self, sample: Sample) -> IntArray:
        """The reference rows: all, or a stratified subsample that ignores the order of rows.

        Each class gives rows evenly spaced along one random direction.
        """
        if self.landmarks is None or self.landmarks >= len(sample):
            return np.arange(len(sample))
        if self.metric == "precomputed":
            raise DataError("`landmarks` saves nothing on a precomputed matrix. Leave it out.")
        direction = np.random.default_rng(sample.seed).standard_normal(sample.n_features)
        position = sample.x.project(np.zeros(sample.n_features), direction[None])[:, 0]
        chosen = []
        for k, count in enumerate(sample.counts):
            members = np.flatnonzero(sample.y == k)
            share = min(count, max(2, round(self.landmarks * count / len(sample))))
            picks = ((np.arange(share) + 0.5) * count / share).astype(np.intp)
            chosen.append(members[np.argsort(position[members])][picks])
        return np.sort(np.concatenate(chosen))

    def measured(self, rule: ProfileRule) -> IntArray:
        """Dissimilarities to the training rows are not features, and are not checked."""
        return rule.columns[: 0 if self.metric == "precomputed" else None]

    def needs_calibration(self, sample: Sample) -> bool:
        return False

    def loo_is_quick(self, sample: Sample, rule: ProfileRule) -> bool:
        is_small = len(sample) * sample.n_classes**4 <= _QUICK_WORK
        return is_small and len(rule.profiler.y) == len(sample)

    def loo_shortcut(self, sample: Sample, rule: ProfileRule) -> FloatArray | None:
        """Every left-out fit from the full table of ranks, with no new distances."""
        if len(rule.profiler.y) < len(sample):
            return None
        y, count, n_classes = sample.y, len(sample), sample.n_classes
        require_memory(
            (32 + 4 * n_classes) * count**2,
            f"Leave-one-out on {count:,} rows",
            "Use `cross_validate()` instead.",
        )
        values, _ = self._table(sample.x)
        sums, sizes = _class_sums(values, indicator(y, n_classes))
        margins = count_margins(values, y, n_classes) if self.ranks else None
        # A left-out row is not among the values it is ranked against, which takes off one half.
        new_profiles = sums / sizes - (0.5 if self.ranks else 0)
        scores = np.full((count, n_classes), np.nan)
        # Leaving a class with one row, or none, changes its profile's definition: those refit.
        is_usable = sample.counts[y] > 2
        # So does the farthest row, if the others are all alike and leave nothing to learn.
        farthest = distances_within(sample.x, self.metric).sum(axis=0).argmax()
        others = training_rows([Fold.of(np.array([farthest]))], count)
        is_usable[farthest] &= rows_differ(others, sample.x, self.metric)[0]
        usable = np.flatnonzero(is_usable)
        for part in slices(len(usable), CACHE_CELLS // (n_classes * max(count, n_classes**2))):
            gone = usable[part]
            stack = np.arange(len(gone))
            if margins is None:
                left = np.tile(sums, (len(gone), 1, 1))
            else:
                left = sums - _rank_losses(values, margins, gone, sample)
            left[stack, :, y[gone]] -= values[gone]
            left_sizes = np.tile(sizes, (len(gone), 1, 1))
            left_sizes[stack, :, y[gone]] -= 1
            included = np.ones((len(gone), count))
            included[stack, gone] = 0
            gaussians = fit_class_gaussians(
                left / left_sizes, y, included, rule.pooling, sample.classes
            )
            scores[gone] = gaussians.log_density(new_profiles[gone, None])[:, 0]
        return scores + sample.log_prior

    def fold_shortcut(
        self, sample: Sample, rule: ProfileRule, folds: Sequence[Fold]
    ) -> FloatArray | None:
        if not (self.ranks and self.loo_is_quick(sample, rule)):
            return None
        training, classes = training_rows(folds, len(sample)), indicator(sample.y, sample.n_classes)
        scores = np.full(classes.shape, np.nan)
        ranks, _ = self._table(sample.x)
        # As in leave-one-out, a fold that leaves a class with one row, or none, is refitted.
        has_classes = (training @ classes).min(axis=1) > 1
        usable = np.flatnonzero(has_classes & rows_differ(training, sample.x, self.metric))
        for part in slices(len(usable), CACHE_CELLS // (len(sample) * sample.n_classes**2)):
            kept = training[usable[part]]
            profiles = np.stack(
                [
                    np.divide(*_class_sums(ranks_among(ranks, own > 0), classes * own[:, None]))
                    for own in kept
                ]
            )
            gaussians = fit_class_gaussians(profiles, sample.y, kept, rule.pooling, sample.classes)
            for number, density in zip(usable[part], gaussians.log_density(profiles), strict=True):
                scores[folds[number].test] = density[folds[number].test]
        return scores + sample.log_prior


def _class_sums(values: FloatArray, members: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each row's total over each class, and how many terms it has.

    `members` marks the rows of each class. A row's value against itself is left out, unless it is
    all that its class has.
    """
    counts = members.sum(axis=0)
    own = members * (counts > 1)
    return values.T @ members - own * values.diagonal()[:, None], counts - own


def _rank_losses(
    ranks: FloatArray, margins: np.ndarray, gone: IntArray, sample: Sample
) -> FloatArray:
    """How much each class sum of ranks falls when a row leaves: (gone, rows, classes).

    A rank falls by one where the leaving row was closer, and by a half where it was tied.
    """
    y = sample.y
    losses = (margins[:, gone] + sample.counts[:, None, None]) / 2
    # That counted two judges whose ranks are not in the sums: the row itself, and the leaver.
    by_self = (1 + np.sign(ranks.diagonal() - ranks[:, gone].T)) / 2
    losses[y, :, np.arange(len(y))] -= (by_self * (sample.counts[y] > 1)).T
    by_leaver = (1 + np.sign(ranks[gone] - ranks[gone, gone, None])) / 2
    losses[y[gone], np.arange(len(gone))] -= by_leaver
    return losses.transpose(1, 2, 0)
