"""Measures of performance as the manual defines them: every pair of rows, and plain sums."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray

Limits = tuple[float, float, float]
_NONE = (np.nan, np.nan, np.nan)
_Z = float(stats.norm.ppf(0.975))


def log_odds(posterior: FloatArray, k: int) -> FloatArray:
    with np.errstate(divide="ignore"):
        return np.log(posterior[..., k]) - np.log(np.delete(posterior, k, -1).sum(axis=-1))


def type_6_quantile(values: Any, share: float) -> float:
    """The k-th of n values stands at k / (n + 1)."""
    return float(np.quantile(values, share, method="weibull"))


def cutoff(odds: FloatArray, is_case: BoolArray, measure: str, target: float) -> float:
    """The posterior from which a row is called positive, given held-out log odds."""
    sign, judged = (1, is_case) if measure == "sensitivity" else (-1, ~is_case)
    own, others = sign * odds[judged], sign * odds[~judged]
    quantile = type_6_quantile(own, 1 - target)
    return float(special.expit(sign * min(quantile, (quantile + others.max()) / 2 + own.std())))


@dataclass(frozen=True, eq=False)
class Measures:
    """`posterior` has a first axis for the repeats. Each limit is for 95%."""

    y: IntArray
    posterior: FloatArray
    held_out: bool
    groups: IntArray | None = None
    batch: IntArray | None = None
    costs: FloatArray | None = None

    @property
    def n_classes(self) -> int:
        return self.posterior.shape[-1]

    @property
    def cost_table(self) -> FloatArray:
        return 1 - np.eye(self.n_classes) if self.costs is None else self.costs

    @cached_property
    def called(self) -> IntArray:
        return (self.posterior @ self.cost_table).argmin(axis=-1)

    @property
    def missed(self) -> BoolArray:
        return self.called != self.y

    @property
    def confusion(self) -> FloatArray:
        return np.eye(self.n_classes)[self.y].T @ np.eye(self.n_classes)[self.called].sum(axis=0)

    @property
    def losses(self) -> FloatArray:
        return self.cost_table[self.y, self.called]

    @property
    def balanced_error(self) -> float:
        return float(np.mean([self.missed[:, self.y == k].mean() for k in set(self.y)]))

    @property
    def brier(self) -> float:
        return float(((self.posterior - np.eye(self.n_classes)[self.y]) ** 2).sum(axis=-1).mean())

    @property
    def log_losses(self) -> FloatArray:
        """Of each row, over the repeats."""
        with np.errstate(divide="ignore"):
            return -np.log(self.posterior[:, np.arange(len(self.y)), self.y]).mean(axis=0)

    @property
    def calibration_error(self) -> float:
        top = self.posterior.max(axis=-1)
        excess = top - (self.posterior.argmax(axis=-1) == self.y)
        tenth = np.minimum(np.floor(10 * top), 9)
        return float(sum(abs(excess[tenth == k].sum()) for k in range(10)) / top.size)

    @cached_property
    def inflation(self) -> float:
        chance = 1 - 1 / self.n_classes
        return 1.4 + 0.6 * min(1, self.balanced_error / chance) if self.held_out else 1

    @property
    def class_rates(self) -> FloatArray:
        """Each class's sensitivity and specificity."""
        sides = [(self.called == k, self.y == k) for k in range(self.n_classes)]
        rates = [[self.share(hit, own)[0], self.share(~hit, ~own)[0]] for hit, own in sides]
        return np.array(rates)

    def risk_groups(self, k: int) -> list[tuple[Any, ...]]:
        """Groups of about 15 rows, but from 2 to 10 of them. Rows that tie stay together."""
        risks = self.posterior[..., k].mean(axis=0).round(12)
        count = min(max(len(self.y) // 15, 2), 10)
        group = (risks[:, None] > np.quantile(risks, np.arange(1, count) / count)).sum(axis=1)
        owns = (group == each for each in sorted(set(group)))
        return [(own.sum(), risks[own].mean(), *self.share(self.y == k, own)) for own in owns]

    def share(self, hits: Any, among: Any = True) -> Limits:
        rate, rows = self._rate(hits, among)
        return _exact(rate, rows) if rows else _NONE

    def risk(self, losses: FloatArray, prior: np.ndarray, largest: float) -> Limits:
        """The mean loss if the classes had their priors, as a share of the largest loss."""
        weights, shares = prior[self.y] / np.bincount(self.y)[self.y], losses / largest
        kish = weights.sum() ** 2 / (weights**2).sum() / len(weights)
        rate = np.average(shares.mean(axis=0), weights=weights)
        estimate, lower, upper = _exact(rate, self._rate(shares, True)[1] * kish)
        return largest * estimate, largest * lower, largest * upper

    def ratio(self, hits: BoolArray, is_case: BoolArray) -> Limits:
        (a, m), (b, n) = self._rate(hits, is_case), self._rate(hits, ~is_case)
        if m == 0 or n == 0 or a == b == 0:
            return _NONE
        if min(a, b) == 0 or min(a, b) == 1:
            top, bottom = np.array(_exact(a, m)), np.array(_exact(b, n))
            with np.errstate(divide="ignore"):
                return top[0] / bottom[0], top[1] / bottom[2], top[2] / bottom[1]
        factor = np.exp(_Z * np.sqrt(1 / (a * m) - 1 / m + 1 / (b * n) - 1 / n))
        return a / b, a / b / factor, a / b * factor

    def area(self, positive: int | None = None) -> tuple[float, FloatArray]:
        """The mean AUC over pairs of classes, or of one against the rest; and each row's part."""
        y = self.y if positive is None else np.where(self.y == positive, positive, -1)
        batch = np.zeros(len(y)) if self.batch is None else self.batch
        pairs = permutations(set(y), 2) if positive is None else [(positive, -1)]
        areas, parts = [], []
        for own, other in pairs:
            met = np.outer(y == own, y == other) & (batch[:, None] == batch)
            for odds in log_odds(self.posterior, own) if met.any() else ():
                ties = np.isclose(odds[:, None], odds, rtol=0, atol=1e-9)
                won = np.where(ties, 0.5, odds[:, None] > odds)
                areas.append(won[met].mean())
                excess, sizes = (won - areas[-1]) * met, (y[:, None] == y).sum(axis=1)
                unbiased = np.sqrt(sizes / np.maximum(sizes - 1, 1))
                parts.append((excess.sum(axis=0) + excess.sum(axis=1)) / met.sum() * unbiased)
        return (float(np.mean(areas)), np.mean(parts, axis=0)) if areas else (np.nan, 0.0 * y)

    def auc(self, positive: int | None = None) -> Limits:
        area, parts = self.area(positive)
        sizes = self._sizes(positive)
        if np.isnan(area) or min(sizes) == 1:
            return area, np.nan, np.nan

        def modelled(a: float) -> float:
            return a * (1 - a) / _modelled_rows(sizes, a)

        t = stats.t.ppf(0.975, sum(1 / sizes) ** 2 / sum(1 / sizes**2 / (sizes - 1)))
        variance = self.variance(parts)
        q = max(_Z, t * (variance / modelled(area)) ** 0.5 if variance > 1e-15 else 0)

        def excess(a: float) -> float:
            widening = 2 - (2 * a - 1) ** 2 if self.held_out else 1
            return abs(a - area) - q * (widening * modelled(a)) ** 0.5

        lower = optimize.bisect(excess, 0, area - 1e-6, xtol=1e-14) if area > 0 else 0
        upper = optimize.bisect(excess, area + 1e-6, 1, xtol=1e-14) if area < 1 else 1
        if self.held_out:
            upper = np.clip(area + 2 * q * modelled(area) ** 0.5, upper, 1)
        return area, lower, upper

    def delong(self, positive: int | None) -> Any:
        area, parts = self.area(positive)
        is_defined = min(self._sizes(positive)) > 1
        return np.clip(self.normal(area, parts, 1), 0, 1) if is_defined else _NONE

    @property
    def auc_rows(self) -> float:
        """The rows of a proportion that would vary as much as the AUC."""
        area, parts = self.area()
        by_delong = area * (1 - area) / self.variance(parts) if area < 1 else np.inf
        return min(by_delong, _modelled_rows(self._sizes(), area)) / self.inflation

    def variance(self, parts: FloatArray) -> float:
        """From each row's part in an estimate's error; with groups, if that gives more."""
        return float(max(np.sum(parts**2), np.sum(self._totals(parts) ** 2)))

    def normal(self, estimate: float, parts: FloatArray, inflation: float) -> Limits:
        half = _Z * (self.variance(parts) * inflation) ** 0.5
        return estimate, estimate - half, estimate + half

    def gain(self, other: "Measures") -> Limits:
        """The AUC less another's, with a standard error of at least one row's worth."""
        (area, parts), (rival, others) = self.area(), other.area()
        difference, inflation = area - rival, 2 if self.held_out else 1
        if np.isnan(area) or min(sizes := self._sizes()) == 1:
            return difference, np.nan, np.nan
        ranks: list[list[float]] = [[], []]
        for k in set(self.y):
            for found, m in zip(ranks, (self, other), strict=True):
                places = stats.rankdata(log_odds(m.posterior, k).round(9).mean(0)[self.y == k])
                found += list(places - places.mean())
        r = max(0, stats.pearsonr(*ranks)[0]) if np.any(ranks, axis=1).all() else 0
        least = 2 / len(sizes) / min(sizes) * (1 - r**2) ** 0.5
        few = 1 if self.groups is None else min(sizes) / (min(sizes) - 1)
        error = max((few * self.variance(parts - others)) ** 0.5, least) * inflation**0.5
        half = error * self._quantile(self.y >= 0)
        return difference, max(-1, difference - half), min(1, difference + half)

    def extra_error(self, other: "Measures", among: BoolArray) -> Limits:
        """The error less another's: Wald's limits after adding a discordant row of each kind."""
        if not among.any():
            return _NONE
        gaps = 1.0 * self.missed[0] - other.missed[0]
        rows = self._worth(gaps, among) / max(self.inflation, other.inflation)
        worse, better = ((np.mean(gaps[among] == gap) * rows + 1) / (rows + 2) for gap in (1, -1))
        centre = worse - better
        half = self._quantile(among) * np.sqrt((worse + better - centre**2) / (rows + 2))
        return gaps[among].mean(), max(-1, centre - half), min(1, centre + half)

    def kappa(self, power: int) -> tuple[float, float]:
        """Fleiss, Cohen and Everitt's limits, joined with those after two more rows are spread."""
        grades, every, cells = np.arange(self.n_classes), self.y >= 0, (self.y, self.called[0])
        agreement = 1 - (np.abs(grades[:, None] - grades) / grades[-1]) ** power

        def with_parts(p: FloatArray) -> tuple[float, FloatArray]:
            by_row, by_column = agreement @ p.sum(axis=0), p.sum(axis=1) @ agreement
            chance = p.sum(axis=1) @ by_row
            value = ((p * agreement).sum() - chance) / (1 - chance)
            return value, (agreement - (by_row[:, None] + by_column) * (1 - value)) / (1 - chance)

        shares, limits = self.confusion / len(self.y), []
        rows = self._worth(with_parts(shares)[1][cells], every) / self.inflation
        for table in (rows * shares, rows * shares + 2 / shares.size):
            value, parts = with_parts(p := table / table.sum())
            if value > 1 - 1e-12:
                limits += [1.0]
                continue
            error = np.sqrt(((p * parts**2).sum() - (p * parts).sum() ** 2) / table.sum())
            half = self._quantile(every) * error / (1 - value**2)
            limits += [np.tanh(np.arctanh(value) + side * half) for side in (-1, 1)]
        return min(limits), max(limits)

    def mean(self, values: FloatArray, inflation: float) -> Limits:
        if np.isinf(values).any():
            return values.mean(), np.nan, np.nan
        parts = (values - values.mean()) / np.sqrt(len(values) * (len(values) - 1))
        return self.normal(values.mean(), parts, inflation)

    def diagnostic(self, positive: int) -> dict[str, Limits]:
        is_case, called = self.y == positive, self.called == positive
        return {
            "error": self.share(self.missed),
            "auc": self.auc(positive),
            "sensitivity": self.share(called, is_case),
            "specificity": self.share(~called, ~is_case),
            "ppv": self.share(is_case, called),
            "npv": self.share(~is_case, ~called),
            "lr_positive": self.ratio(called, is_case),
            "lr_negative": self.ratio(~called, is_case),
        }

    def calibration(self, positive: int) -> dict[str, Limits]:
        is_case, odds = self.y == positive, log_odds(self.posterior, positive).mean(axis=0)
        ones, large, slope = np.ones((len(odds), 1)), _NONE, _NONE
        if is_case.any() and not is_case.all():
            large = self._logistic(is_case, ones, odds)
            if len(set(np.sign(odds[is_case, None] - odds[~is_case]).ravel()) - {0}) == 2:
                slope = self._logistic(is_case, np.column_stack([ones, odds]), 0 * odds)
        return {"calibration_in_the_large": large, "calibration_slope": slope}

    def _logistic(self, is_case: BoolArray, design: FloatArray, offset: FloatArray) -> Limits:
        """The last coefficient, by Newton's method."""
        (n, p), b = design.shape, np.zeros(design.shape[1])
        for _ in range(60):
            risks = special.expit(design @ b + offset)
            covariance = np.linalg.inv(design.T * risks * (1 - risks) @ design)
            b += np.clip(covariance @ design.T @ (is_case - risks), -1, 1)
        variance = covariance[-1, -1]
        if self.groups is not None:
            totals = self._totals((is_case - risks) * (design @ covariance)[:, -1])
            k = len(totals)
            variance = max(variance, totals @ totals * k / (k - 1) * (n - 1) / (n - p))
        half = _Z * (variance * self.inflation) ** 0.5
        return b[-1], b[-1] - half, b[-1] + half

    def _rate(self, hits: Any, among: Any) -> tuple[float, float]:
        """A share, and the independent rows that it is worth. Repeats add none."""
        hits, among, _ = np.broadcast_arrays(hits, among, self.called)
        if not among.any():
            return np.nan, 0
        rate, rows = hits[among].mean(), among.sum() / len(among)
        if self.groups is not None:
            k = len(set(self.groups[among.any(axis=0)]))
            totals = self._totals(((hits - rate) * among).mean(axis=0))
            variance = np.sum(totals**2) / rows**2 * k / max(k - 1, 1)
            rows = min(rows, max(k, rate * (1 - rate) / variance if variance > 1e-15 else 0))
        return rate, rows / self.inflation

    def _worth(self, parts: FloatArray, among: BoolArray) -> float:
        """The independent rows behind an estimate in which some rows have these parts."""
        parts = (parts - parts[among].mean()) * among
        if self.variance(parts) < 1e-15:
            return len(set(self._units[among]))
        return among.sum() * (parts @ parts) / self.variance(parts)

    def _quantile(self, among: BoolArray) -> float:
        degrees = max(1, len(set(self._units[among])) - 1)
        return _Z if self.groups is None else stats.t.ppf(0.975, degrees)

    def _sizes(self, positive: int | None = None) -> IntArray:
        y = self.y if positive is None else self.y == positive
        return np.array([len(set(self._units[y == k])) for k in set(y)])

    @property
    def _units(self) -> IntArray:
        return np.arange(len(self.y)) if self.groups is None else np.asarray(self.groups)

    def _totals(self, values: FloatArray) -> FloatArray:
        return np.array([values[self._units == unit].sum() for unit in set(self._units)])


def _modelled_rows(sizes: IntArray, a: float) -> float:
    """a(1 − a) over Newcombe's variance of an AUC of a."""
    overlap = (1 - a) / (2 - a) + a / (1 + a)
    pairs = [(1 + ((m + n) / 2 - 1) * overlap) / (m * n) for m, n in combinations(sizes, 2)]
    return float((len(sizes) - 1) ** 3 / sum(pairs))


def _exact(rate: float, rows: float) -> Limits:
    """Clopper and Pearson's limits, as quantiles of the beta distribution."""
    hits, misses = rate * rows, (1 - rate) * rows
    lower = special.betaincinv(hits, misses + 1, 0.025) if rate > 0 else 0
    return rate, lower, special.betaincinv(hits + 1, misses, 0.975) if rate < 1 else 1
