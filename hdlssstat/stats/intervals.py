"""Estimates with intervals that allow for groups, repeats and cross-validation."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.stats.association import centred_ranks
from hdlssstat.stats.metrics import exact_interval, log_odds, placements

# Held-out errors are correlated, as folds share training rows, and the more so the less stable the
# rule is. In simulations the variance is this many times the binomial's: without errors; at chance.
_INFLATION_IF_PERFECT, _INFLATION_AT_CHANCE = 1.4, 2.0
# A held-out AUC errs low: its fits have fewer rows, and their scores are pooled. In simulations
# the truth lies above it by up to this many times as much as on a test set.
_REACH_ABOVE = 2
# Log odds beyond this are certainty in double precision.
_CERTAIN = 700


class Estimate(NamedTuple):
    estimate: float
    lower: float
    upper: float


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


def cv_inflation(balanced_error: float, n_classes: int) -> float:
    """How many times the variance of a cross-validated measure exceeds that on a test set."""
    nearness_to_chance = balanced_error / (1 - 1 / n_classes)
    return float(
        np.interp(nearness_to_chance, [0, 1], [_INFLATION_IF_PERFECT, _INFLATION_AT_CHANCE])
    )


@dataclass(frozen=True, eq=False)
class Intervals:
    """Each argument that has a first axis for repeats is averaged over it: repeats add no rows."""

    groups: IntArray | None
    inflation: float
    alpha: float

    def proportion(self, hits: np.ndarray, among: BoolArray | None = None) -> Estimate:
        """Clopper and Pearson's interval, on the effective number of rows."""
        rate, rows = self.rate(hits, among)
        return Estimate(rate, *exact_interval(rate * rows, rows, self.alpha))

    def weighted_mean(self, losses: FloatArray, weights: FloatArray, largest: float) -> Estimate:
        """Of losses from 0 to `largest`: a proportion of it, on Kish's effective number of rows."""
        shares = losses.mean(axis=0) / largest
        rate = float(np.average(shares, weights=weights))
        counted = weights > 0
        kish = weights.sum() ** 2 / (counted.sum() * weights @ weights)
        rows = self.rate(shares[None], counted)[1] * kish
        low, high = exact_interval(rate * rows, rows, self.alpha)
        return Estimate(rate * largest, low * largest, high * largest)

    def paired(self, first: BoolArray, second: BoolArray, among: BoolArray) -> Estimate:
        """One rate less another on the same rows, by Bonett and Price (2012).

        It is Wald's interval after adding one discordant row of each kind.
        """
        counted = among.mean(axis=0)
        if not counted.any():
            return UNDEFINED
        gains, losses = (
            (among & a & ~b).mean(axis=0) for a, b in ((first, second), (second, first))
        )
        rates = np.array([gains.sum(), losses.sum()]) / counted.sum()
        difference = float(rates[0] - rates[1])
        rows = self.effective_rows(gains - losses - difference * counted, counted)
        gain, loss = (rates * rows + 1) / (rows + 2)
        spread = np.sqrt((gain + loss - (gain - loss) ** 2) / (rows + 2))
        half = self.quantile(counted > 0) * spread
        return Estimate(difference, max(-1.0, gain - loss - half), min(1.0, gain - loss + half))

    def auc_difference(
        self, y: IntArray, first: FloatArray, second: FloatArray, strata: IntArray | None
    ) -> tuple[Estimate, float]:
        """One AUC less another on the same rows, by DeLong, and its p-value.

        `first` and `second` are log posteriors. Each class needs two independent rows.
        """
        (area, own), (rival, other) = (auc_influence(y, each, strata) for each in (first, second))
        difference, sizes = area - rival, self.class_sizes(y)
        if np.isnan(difference) or sizes.min() < 2:
            return Estimate(difference, np.nan, np.nan), np.nan
        # DeLong's variance knows nothing of a badly placed row that the sample happens to lack.
        # So the standard error is at least what one such row would change, as far as they differ.
        least = 2 / (len(sizes) * sizes.min()) * _disagreement(y, first, second)
        variance = self._variance(own - other)
        if self.groups is not None:
            variance *= sizes.min() / (sizes.min() - 1)  # DeLong's divisor counts rows, not groups
        # A held-out AUC also errs low, and two need not do so alike. So it takes the most widening.
        widening = _INFLATION_AT_CHANCE if self.inflation > 1 else 1
        error = np.sqrt(max(variance, least**2) * widening)
        every = np.ones(len(y), bool)
        half = float(self.quantile(every) * error)
        found = Estimate(difference, max(-1.0, difference - half), min(1.0, difference + half))
        statistic = abs(difference) / max(error, 1e-12)
        return found, float(2 * special.stdtr(self._degrees(every), -statistic))

    def effective_rows(self, influence: FloatArray, counted: FloatArray) -> float:
        """How many independent rows an estimate is worth, from each row's part in its deviation."""
        rows = float(counted.sum())
        if self.groups is not None:
            count, variance = len(np.unique(self.groups[counted > 0])), self._variance(influence)
            rows = rows * float(influence @ influence) / variance if variance > 1e-20 else count
        return rows / self.inflation

    def quantile(self, rows: BoolArray) -> float:
        """The normal quantile; or with groups, which may be few, Student's."""
        return float(special.stdtrit(self._degrees(rows), 1 - self.alpha / 2))

    def _degrees(self, rows: BoolArray) -> float:
        return np.inf if self.groups is None else max(1, len(np.unique(self.groups[rows])) - 1)

    def ratio(self, hits: np.ndarray, first: BoolArray, second: BoolArray) -> Estimate:
        """The rate of hits in some rows over that in others, as a likelihood ratio is.

        The interval is normal on the log scale (Simel, Samsa and Matchar, 1991). Where that has no
        width or no end, it is the ratio of the two rates' exact limits.
        """
        (top, top_rows), (bottom, bottom_rows) = self.rate(hits, first), self.rate(hits, second)
        if top == bottom == 0:
            return UNDEFINED
        if top == 0 or bottom == 0 or top == bottom == 1:
            over, under = self.proportion(hits, first), self.proportion(hits, second)
            with np.errstate(divide="ignore"):
                return Estimate(*map(float, np.divide(over, [bottom, under.upper, under.lower])))
        variance = (1 - top) / (top * top_rows) + (1 - bottom) / (bottom * bottom_rows)
        factor = float(np.exp(self._z * np.sqrt(variance)))
        return Estimate(top / bottom, top / bottom / factor, top / bottom * factor)

    def auc(self, y: IntArray, log_posterior: FloatArray, strata: IntArray | None) -> Estimate:
        """Newcombe's (2006) score interval, with at least DeLong's variance.

        Held out, the variance grows to twice as much at chance, and the upper limit reaches
        further. It has no limits unless each class has two independent rows.
        """
        from scipy import optimize

        area, influence = auc_influence(y, log_posterior, strata)
        sizes = self.class_sizes(y)
        if np.isnan(area) or sizes.min() < 2:
            return Estimate(area, np.nan, np.nan)
        # DeLong's variance is estimated, so it takes Student's quantile on Satterthwaite's degrees.
        degrees = np.sum(1 / sizes) ** 2 / np.sum(1 / (sizes**2 * (sizes - 1)))
        observed = special.stdtrit(degrees, 1 - self.alpha / 2) ** 2 * self._variance(influence)
        modelled = _auc_variance(sizes, area)  # zero, as is DeLong's, at an AUC of 0 or 1
        critical = max(self._z**2, observed / (modelled or np.inf))
        is_held_out = self.inflation > 1

        def excess(a: float) -> float:
            widening = 1 + 4 * a * (1 - a) * is_held_out
            return (a - area) ** 2 - critical * widening * _auc_variance(sizes, a)

        def limit(end: float) -> float:
            """Where, from the estimate toward an end of the scale, the score test first rejects."""
            return optimize.brentq(excess, area + 1e-9 * (end - area), end)

        reach = _REACH_ABOVE * is_held_out * float(np.sqrt(critical * modelled))
        return Estimate(area, limit(0.0), min(1.0, max(limit(1.0), area + reach)))

    def auc_rate(
        self, y: IntArray, log_posterior: FloatArray, strata: IntArray | None
    ) -> tuple[float, float]:
        """The AUC, and the rows of a proportion that varies as much; none if it has no interval.

        The variance is the larger of DeLong's and Hanley and McNeil's.
        """
        (area, influence), sizes = auc_influence(y, log_posterior, strata), self.class_sizes(y)
        if np.isnan(area) or sizes.min() < 2:
            return area, 0
        inside = float(np.clip(area, 1e-9, 1 - 1e-9))
        variance = max(self._variance(influence), _auc_variance(sizes, inside))
        return area, inside * (1 - inside) / variance / self.inflation

    def delong(self, y: IntArray, log_posterior: FloatArray, strata: IntArray | None) -> Estimate:
        """DeLong's interval for the AUC, never widened; by Obuchowski (1997) with groups."""
        area, influence = auc_influence(y, log_posterior, strata)
        if np.isnan(area) or self.class_sizes(y).min() < 2:
            return Estimate(area, np.nan, np.nan)
        return self._normal(area, self._variance(influence), 0.0, 1.0)

    def class_sizes(self, y: IntArray) -> IntArray:
        """The independent rows, or the groups, in each class that is present."""
        units = np.arange(len(y)) if self.groups is None else self.groups
        return np.array([len(np.unique(units[y == k])) for k in np.unique(y)])

    def mean(self, values: FloatArray, least: float = -np.inf) -> Estimate:
        """A normal interval for the mean of a value of each row."""
        if not np.isfinite(values).all():
            return Estimate(float(values[np.abs(values).argmax()]), np.nan, np.nan)
        influence = (values - values.mean()) / np.sqrt(len(values) * (len(values) - 1))
        variance = self._variance(influence) * self.inflation
        return self._normal(float(values.mean()), variance, least, np.inf)

    def calibration(self, is_case: BoolArray, odds: FloatArray) -> tuple[Estimate, Estimate]:
        """Calibration in the large, and the calibration slope (Cox, 1958). Ideally 0 and 1."""
        if is_case.all() or not is_case.any():
            return UNDEFINED, UNDEFINED
        odds, ones = np.clip(odds, -_CERTAIN, _CERTAIN).mean(axis=0), np.ones((len(is_case), 1))
        cases, others = odds[is_case], odds[~is_case]
        overlap = cases.min() < others.max() and others.min() < cases.max()
        slope = self._logistic(is_case, np.c_[ones, odds], None) if overlap else UNDEFINED
        return self._logistic(is_case, ones, odds), slope

    def _logistic(
        self, is_case: BoolArray, design: FloatArray, offset: FloatArray | None
    ) -> Estimate:
        """The last coefficient of a logistic regression, if that has one."""
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        model = GLM(is_case.astype(float), design, Binomial(), offset=offset)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # of separation, which the check below catches
            fit = model.fit(tol=1e-12)
            value, error = float(fit.params[-1]), float(fit.bse[-1])
            if self.groups is not None:
                clusters = {"cov_type": "cluster", "cov_kwds": {"groups": self.groups}}
                error = max(error, float(model.fit(tol=1e-12, **clusters).bse[-1]))
        if not (fit.converged and abs(value) < _CERTAIN and error < _CERTAIN):
            return UNDEFINED
        return self._normal(value, error**2 * self.inflation, -np.inf, np.inf)

    def rate(self, hits: np.ndarray, among: BoolArray | None = None) -> tuple[float, float]:
        """The share of hits, and how many independent rows it is worth.

        With groups this is the design-effect adjustment of Korn and Graubard (1998), kept between
        the number of groups and the number of rows.
        """
        among = np.broadcast_to(True if among is None else among, hits.shape)
        counted, hit = among.mean(axis=0), np.where(among, hits, 0).mean(axis=0)
        rows = float(counted.sum())
        if rows == 0:
            return np.nan, 0
        rate = float(hit.sum() / rows)
        if self.groups is not None:
            count = len(np.unique(self.groups[counted > 0]))
            totals = np.bincount(self.groups, hit - rate * counted)
            variance = totals @ totals / rows**2 * count / max(1, count - 1)
            effective = rate * (1 - rate) / variance if variance > 1e-20 else count
            rows = min(rows, max(count, effective))
        return rate, rows / self.inflation

    def _variance(self, influence: FloatArray) -> float:
        """Groups never narrow an interval: the totals of a few may be close by chance."""
        totals = influence if self.groups is None else np.bincount(self.groups, influence)
        return float(max(totals @ totals, influence @ influence))

    def _normal(self, value: float, variance: float, least: float, most: float) -> Estimate:
        half = self._z * float(np.sqrt(variance))
        return Estimate(value, max(least, value - half), min(most, value + half))

    @property
    def _z(self) -> float:
        return float(special.ndtri(1 - self.alpha / 2))


def _disagreement(y: IntArray, first: FloatArray, second: FloatArray) -> float:
    """√(1 − r²), where r is the correlation of two classifiers' ranks of the rows of each class."""
    own, other = (
        np.concatenate(
            [centred_ranks(log_odds(each, k).mean(axis=0)[y == k]) for k in np.unique(y)]
        )
        for each in (first, second)
    )
    shared = max(0, float(own @ other)) ** 2
    return float(np.sqrt(max(0, 1 - shared / ((own @ own) * (other @ other))))) if shared else 1.0


def _auc_variance(sizes: IntArray, area: float) -> float:
    """Hanley and McNeil's variance for classes of these sizes, made symmetric by Newcombe.

    For the mean over pairs of K classes, the pairs' variances are summed and divided by (K - 1)³.
    That is right at chance, where each class's score falls as another's rises.
    """
    overlaps = (1 - area) / (2 - area) + area / (1 + area)
    pairs = sum((1 + ((m + n) / 2 - 1) * overlaps) / (m * n) for m, n in combinations(sizes, 2))
    return float(area * (1 - area) * pairs / (len(sizes) - 1) ** 3)


def auc_influence(
    y: IntArray, log_posterior: FloatArray, strata: IntArray | None = None
) -> tuple[float, FloatArray]:
    """Hand and Till's (2001) mean AUC over pairs of classes, and each row's influence on it.

    `log_posterior` has a first axis for repeats. With strata, rows are compared within them only.
    """
    strata = np.zeros(len(y), np.intp) if strata is None else strata
    rows = {k: np.flatnonzero(y == k) for k in np.unique(y)}
    areas, influence = [], np.zeros(len(y))
    for repeat in log_posterior:
        odds = {k: log_odds(repeat, k) for k in rows}
        for own, other in permutations(rows, 2):
            both = np.concatenate([rows[own], rows[other]])
            won, met = placements(odds[own][both], y[both] == own, strata[both])
            if met.any():
                areas.append(won.sum() / met.sum())
                # Each class's variance has the divisor n - 1.
                sizes = np.bincount(y)[y[both]]
                unbias = np.sqrt(sizes / np.maximum(1, sizes - 1))
                influence[both] += unbias * (won - areas[-1] * met) / (met.sum() / 2)
    return (float(np.mean(areas)), influence / len(areas)) if areas else (np.nan, influence)
