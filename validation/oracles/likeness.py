"""How like the training rows a row is, by the definitions: typicality, scale and replicates."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray


def approximate_typicality(codes: IntArray, x: FloatArray, new: FloatArray) -> FloatArray:
    """A t prediction interval around each class's left-out distances, without gross outliers."""
    varies = np.ptp(x, axis=0) > 0
    x, new = x[:, varies], new[:, varies]
    least = np.sqrt(2 / (9 * x.shape[1]))
    roots, kept = _left_out_roots(codes, x), np.ones(len(x), bool)
    for k in np.flatnonzero(np.bincount(codes) >= 4):
        middle = np.median(roots[codes == k])
        deviation = max(1.5 * stats.median_abs_deviation(roots[codes == k]), least * middle)
        kept[codes == k] = roots[codes == k] <= max(2 * middle, middle + 6 * deviation)
    codes, x = codes[kept], x[kept]
    roots, chances = _left_out_roots(codes, x), np.full((len(new), codes.max() + 1), np.nan)
    variances = _pooled(codes, x) + x.var(axis=0, ddof=1) / 100
    for k in np.flatnonzero(np.bincount(codes) >= 3):
        own = roots[codes == k]
        error = max(own.std(ddof=1), least * own.mean()) * np.sqrt(1 + 1 / len(own))
        root = np.cbrt(((new - x[codes == k].mean(axis=0)) ** 2 / variances).sum(axis=1))
        chances[:, k] = stats.t.sf((root - own.mean()) / error, len(own) - 1)
    return chances


def _pooled(codes: IntArray, x: FloatArray) -> FloatArray:
    squares = [np.sum(codes == k) * x[codes == k].var(axis=0) for k in set(codes)]
    return np.sum(squares, axis=0) / (len(x) - len(set(codes)))


def _left_out_roots(codes: IntArray, x: FloatArray) -> FloatArray:
    roots = np.zeros(len(x))
    for row in np.flatnonzero(np.bincount(codes)[codes] > 1):
        others, rest = np.delete(codes, row), np.delete(x, row, axis=0)
        variances = _pooled(others, rest) + x.var(axis=0, ddof=1) / 100
        gaps = x[row] - rest[others == codes[row]].mean(axis=0)
        roots[row] = np.cbrt(np.sum(gaps**2 / variances))
    return roots


@dataclass(frozen=True, eq=False)
class NaiveScale:
    """The limits on a row's level, spread and distance. A side is -1 below them, and 1 above."""

    x: FloatArray

    def summaries(self, rows: FloatArray) -> FloatArray:
        """Of 1,000 features or more, they take every second or third in order of spread."""
        probes = self.x.std(axis=0).argsort()[:: 1 + self.x.shape[1] // 1000]
        mean, sd = self.x.mean(axis=0)[probes], self.x.std(axis=0, ddof=1)[probes]
        rows = np.clip(rows[:, probes], mean - 10 * sd, mean + 10 * sd)
        z = (rows - mean) / sd
        spread, distance = rows.std(axis=1) + np.median(sd) / 5, np.abs(z).mean(axis=1)
        return np.column_stack([z.mean(axis=1), np.log(spread), np.log(np.maximum(distance, 0.5))])

    def sides(self, rows: FloatArray, as_table: bool = False) -> IntArray:
        own, found = self.summaries(self.x), self.summaries(rows)
        low, middle, high = own.min(axis=0), np.median(own, axis=0), own.max(axis=0)
        down, up = np.array([1.25, np.log(4), np.inf]), np.array([1.25, np.log(2), np.log(2)])
        below, above = low - 1.5 * down, high + 1.5 * up
        if as_table:
            below = np.minimum(low - down / 4, middle - down)
            above = np.maximum(high + up / 4, middle + up)
        return 1 * (found > above) - (found < below)

    def shared_sides(self, rows: FloatArray) -> IntArray:
        """Those that most rows of a table share, and at least two."""
        votes = self.sides(rows, as_table=len(rows) >= 5).sum(axis=0)
        return np.sign(votes) * (np.abs(votes) > max(1, len(rows) / 2))

    def reach(self, column: int) -> float:
        """In SDs, beyond which a cell is wild. A feature that varies in one row sets no limit."""
        farthest = 5.0
        for row, values in enumerate(self.x):
            others = np.delete(self.x, row, axis=0)
            with np.errstate(divide="ignore", invalid="ignore"):
                z = np.abs(values - others.mean(axis=0)) / others.std(axis=0, ddof=1)
            farthest = z.max(where=np.isfinite(z), initial=farthest)
        judged = self.x[:, [np.unique_counts(own).counts.max() < len(own) - 1 for own in self.x.T]]
        mean, sd = judged.mean(axis=0), judged.std(axis=0, ddof=1)
        span = (max(mean + 5 * sd) - min(mean - 5 * sd)) / self.x[:, column].std(ddof=1)
        return float(max(4 * farthest, min(span, len(mean))))


@dataclass(frozen=True, eq=False)
class NaiveUnits:
    """For the logarithms of positive values: the range of the class means, and the weights."""

    low: Any
    high: Any
    weights: Any
    between_rows: float = 0

    @classmethod
    def of(cls, codes: IntArray, x: FloatArray) -> "NaiveUnits":
        logs = _logs(x).iloc[:, :: 1 + x.shape[1] // 200].dropna(axis=1, thresh=5)
        means = logs.groupby(codes).mean()
        units = cls(means.min(), means.max(), logs.std().clip(0.1) ** -2)
        ratios, variances = units._ratios(x)
        return replace(units, between_rows=max(0, ratios.var() - variances.mean()))

    def at_site(self, x: FloatArray) -> "NaiveUnits":
        gaps = _logs(x)[self.low.index] - (self.low + self.high) / 2
        shift = (gaps.sum() + np.nanmedian(gaps)) / (gaps.count() + 1)
        return replace(self, low=self.low + shift, high=self.high + shift)

    def differs(self, rows: Any) -> bool:
        ratios, variances = self._ratios(np.array(rows))
        error = np.sqrt((variances.mean() + self.between_rows) / len(rows))
        return bool(abs(np.median(ratios)) > np.log(4) + 3.75 * error)

    def _ratios(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        values, low, high = x[:, self.low.index], self.low.to_numpy(), self.high.to_numpy()
        logs, weights = np.ma.log(values), (values > 0) * self.weights.to_numpy()
        beyond = (np.maximum(logs - high, 0) + np.minimum(logs - low, 0)).filled(0)
        return np.average(beyond, 1, weights), 1 / weights.sum(axis=1)


def _logs(x: FloatArray) -> pd.DataFrame:
    return pd.DataFrame(np.ma.log(x).filled(np.nan))


def telling_rows(x: FloatArray) -> BoolArray:
    """Whether each has enough values, or in up to 100 features rare ones, to be known again."""
    n, chances = len(x), np.ones(len(x))
    for values in x.T:
        equal = values[:, None] == values
        tie = (equal.sum() - n + 2) / (n * (n - 1) + 2)
        chances *= [row.mean() if row.sum() > 1 else min(tie, 1 / n) for row in equal]
    is_full = ((x % 1 != 0).sum(axis=1) >= 4) | ((x != 0).sum(axis=1) >= 30)
    return is_full | ((n * chances < 1e-4) & (x.shape[1] <= 100))


def replicate_sets(codes: IntArray, x: FloatArray, most: float = 1 / 3) -> list[frozenset[int]]:
    """Every set of a row and its nearest neighbours that stands apart. No two rows are equal."""
    squared, sizes = _rank_distances(x), np.bincount(codes)
    nearest, order = np.sort(squared, axis=1)[:, 1:21], np.argsort(squared, axis=1)
    steps = np.arange(1, nearest.shape[1]) * np.log(nearest[:, 1:] / nearest[:, :-1]) / 2
    gap = min(most, (0.001 / len(x)) ** (2 * np.median(steps) / np.log(2)))
    found = set()
    for row, size in product(range(len(x)), range(2, min(21, len(x)))):
        own, others = order[row, :size], order[row, size:]
        is_class = (np.bincount(codes[own], minlength=len(sizes)) > sizes / 2).any()
        limit = (min(gap, 0.01) if is_class else gap) * squared[own][:, others].min()
        if squared[own][:, own].max() < limit:
            found.add(frozenset(own.tolist()))
    kept = [own for own in found if len(own) <= 4 or len(found) >= 3 * len(sizes)]
    rank_sds = len(x) * np.nanstd(ranks_within(x), axis=1)
    return [own for own in kept if rank_sds[list(own)].min() > 1]


def ranks_within(x: FloatArray, batch: Any = 0) -> FloatArray:
    """Each value's place, from 0 to 1, among those that its feature has in its batch."""
    batch, places = np.broadcast_to(batch, len(x)), np.empty(x.shape)
    for own in (batch == number for number in set(batch)):
        ranks = pd.DataFrame(x[own]).rank()
        places[own] = (ranks - 0.5) / ranks.count()
    return places


def _rank_distances(x: FloatArray) -> FloatArray:
    places = ranks_within(x)
    z = (places - np.nanmean(places, axis=1)[:, None]) / np.nanstd(places, axis=1)[:, None]
    squares = (z[:, None] - z) ** 2
    shared = np.isfinite(squares).sum(axis=2)
    return np.where(shared >= 20, np.nansum(squares, axis=2) / np.maximum(shared, 1), 2)
