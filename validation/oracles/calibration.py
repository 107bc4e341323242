"""Calibration and batch offsets as the manual defines them, by a general optimiser."""

from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

import hdlssstat as hs
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray

from .naive import forced_posteriors
from .witness import Watched

Terms = list[FloatArray]


class NaiveCalibration:
    """Fitted to held-out scores, which are less the log prior.

    A class that a row's fold lacked scores minus infinity, and such a row of that class takes no
    part. `sizes` are the classes' mean sizes in the folds. `is_bounded` scores are not compressed.
    """

    def __init__(
        self,
        codes: IntArray,
        held: FloatArray,
        sizes: FloatArray,
        prior: FloatArray,
        *,
        covariates: FloatArray | None = None,
        groups: IntArray | None = None,
        batch: IntArray | None = None,
        is_bounded: bool = False,
    ) -> None:
        self.prior, self.counts, k = prior, np.bincount(codes), len(prior)
        self.covariates = held[:, :0] if covariates is None else covariates
        rows = np.isfinite(held[np.arange(len(codes)), codes])
        weights, offset = row_worth(codes, groups)[rows], log_mixes(codes, batch)[rows]
        codes, held = codes[rows], held[rows]
        known, floor = np.isfinite(held), 0.8 / np.sqrt(weights.sum() + 2)
        loss = _LogLoss(codes, known, weights)

        centred = _centred(held)
        middle = np.mean([centred[codes == j].mean(axis=0) for j in set(codes)], axis=0)
        squares = (centred - middle) ** 2 * known
        spread = np.sqrt(np.mean([squares[codes == j].mean() for j in set(codes)]))
        self.knee: float | None = None
        self.size_term, self.slope = 0.0, 0.0
        self.presumed: FloatArray = np.zeros(k)
        terms = self._by_class(self.covariates[rows])
        widths = (1.5, 0.75, 0.375, 0.1875, 0.09375) if len(terms) > k else (1.5,)
        priors = [[0.7] * k + [sd] * (len(terms) - k) for sd in widths]
        free = [-np.inf] * len(terms)
        if spread < 1e-9:
            _, sds = loss.likeliest(offset, terms, priors, free)
            self.rest = loss.minimum(offset, terms, sds, free)
            return

        unit, sizes = np.sqrt(np.mean(1 / self.counts)), np.maximum(sizes, 1)
        lean = [centred / spread, np.tile(1 / sizes / unit, (len(held), 1))]
        strength, _ = loss.minimum(offset, lean, [5, 30], [floor, 0])
        self.presumed = -min(1, strength**2) * _centred(np.log(self.counts))
        multiplier, size_term = loss.minimum(offset + self.presumed, lean, [5, 30], [floor, 0])
        self.size_term = size_term * spread / multiplier / unit
        priors, fits = [[5, *sds] for sds in priors], []
        for self.knee, cost in [(None, 0)] if is_bounded else [(0.1 * spread, 0), (3 * spread, 1)]:
            shaped = _centred(self._compressed(held, sizes))
            scale = np.sqrt(np.mean(shaped[known] ** 2))
            problem = offset + self.presumed, [shaped / scale, *terms]
            evidence, sds = loss.likeliest(*problem, priors, [floor, *free])
            fits.append((evidence - cost, self.knee, scale, (*problem, sds)))
        _, self.knee, scale, chosen = max(fits, key=lambda fit: fit[0])
        (mode, *_), information, _ = loss.laplace(*chosen, [-np.inf, *free])
        error = np.sqrt(np.linalg.inv(information)[0, 0])
        mean = stats.truncnorm.mean(-mode / error, np.inf, mode, error)
        found = loss.minimum(*chosen, [mean, *free])
        self.slope, self.rest = found[0] / scale, found[1:]

    def posteriors(self, scores: FloatArray, covariates: Any = None, sizes: Any = None) -> Any:
        """Of rows that were scored by a fit with these class sizes; by default the whole fit."""
        terms = self._by_class(scores[:, :0] if covariates is None else covariates)
        others = np.tensordot(self.rest, terms, 1) + self.presumed + np.log(self.prior)
        return special.softmax(self.from_features(scores, sizes) + others, axis=1)

    def leant(self, scores: FloatArray, sizes: Any = None) -> FloatArray:
        return scores + self.size_term / (self.counts if sizes is None else np.maximum(sizes, 1))

    def from_features(self, scores: FloatArray, sizes: Any = None) -> FloatArray:
        """The part of the calibrated log scores that the features give."""
        return self.slope * self._compressed(scores, sizes)

    def _compressed(self, scores: FloatArray, sizes: Any) -> FloatArray:
        leant = self.leant(scores, sizes)
        if self.knee is None:
            return leant
        return -np.log(1 + (leant.max(axis=1)[:, None] - leant) / self.knee)

    def _by_class(self, rows: FloatArray) -> list[FloatArray]:
        """Each class's intercept and slopes, as terms. A missing value stands at the mean."""
        own = self.covariates
        standard = np.nan_to_num((rows - np.nanmean(own, axis=0)) / np.nanstd(own, axis=0))
        columns = [np.ones(len(rows)), *standard.T]
        return [np.outer(column, one) for column in columns for one in np.eye(len(self.prior))]


def batch_offsets(codes: IntArray, held: FloatArray, batch: IntArray) -> FloatArray:
    """Batches by classes: less each batch's mean score, plus what its mix of classes explains."""
    scores, n = _centred(held), len(codes)
    batches, classes = np.eye(batch.max() + 1)[batch], np.eye(held.shape[1])[codes]
    designs = batches, np.hstack([classes, batches])
    fits = [np.linalg.lstsq(design, scores)[0] for design in designs]
    residuals = (scores - design @ b for design, b in zip(designs, fits, strict=True))
    without, with_class = (np.sum(each**2) for each in residuals)
    effects = fits[1][: held.shape[1]]
    # By BIC from even odds; and a class must raise its own score.
    real = special.expit((n * np.log(without / with_class) - (len(effects) - 1) * np.log(n)) / 2)
    real *= np.trace(effects - effects.mean(axis=0)) > 0
    parts = real * classes @ effects - scores
    means = np.array([parts[batch == b].mean(axis=0) for b in range(batch.max() + 1)])
    return np.where(np.bincount(batch)[:, None] > 1, means - parts.mean(axis=0), 0)


def row_worth(codes: IntArray, groups: IntArray | None) -> FloatArray:
    """A group of one class counts as one row."""
    if groups is None:
        return np.ones(len(codes))
    members = (codes[groups == group] for group in groups)
    return np.array([1 / len(own) if len(set(own)) == 1 else 1 for own in members])


def log_mixes(codes: IntArray, batch: IntArray | None) -> FloatArray:
    """The class counts in each row's batch, with one more row that has the whole sample's mix."""
    counts = np.bincount(codes)
    if batch is None:
        return np.log([counts] * len(codes))
    mixes = [np.bincount(codes[batch == own], minlength=len(counts)) for own in batch]
    return np.log(np.array(mixes) + counts / len(codes))


def _centred(scores: FloatArray) -> FloatArray:
    """Less the mean of each row's finite scores, with zero for the others."""
    values = np.where(np.isfinite(scores), scores, np.nan)
    return np.nan_to_num(values - np.nanmean(values, axis=-1, keepdims=True))


class _LogLoss:
    """Of labels that are smoothed toward even, among the classes that each row's fold knew."""

    def __init__(self, codes: IntArray, known: BoolArray, weights: FloatArray) -> None:
        n, even = weights.sum(), known / known.sum(axis=1)[:, None]
        self.targets = (np.eye(known.shape[1])[codes] * (n + 1) + even) / (n + 2)
        self.known, self.weights = known, weights[:, None]

    def likeliest(
        self, offset: FloatArray, terms: Terms, priors: list[list[float]], floors: list[float]
    ) -> tuple[float, list[float]]:
        """The most evidence that any prior has, and that prior."""
        return max((self.laplace(offset, terms, sds, floors)[2], sds) for sds in priors)

    def laplace(
        self, offset: FloatArray, terms: Terms, sds: list[float], floors: list[float]
    ) -> tuple[FloatArray, FloatArray, float]:
        """The posterior's mode and its information there, and the evidence by Laplace's method."""
        stack, b = np.array(terms), self.minimum(offset, terms, sds, floors)
        scores = np.where(self.known, offset + np.tensordot(b, stack, 1), -1e6)
        logs = special.log_softmax(scores, axis=1)
        rows = zip(self.weights[:, 0], stack.swapaxes(0, 1), np.exp(logs), strict=True)
        information = np.diag(np.power(sds, -2.0))
        information += sum(w * own @ (np.diag(p) - np.outer(p, p)) @ own.T for w, own, p in rows)
        volume = np.linalg.slogdet(information * np.outer(sds, sds))[1]
        fit = np.sum(self.weights * self.targets * logs)
        return b, information, fit - (np.sum((b / sds) ** 2) + volume) / 2

    def minimum(
        self, offset: FloatArray, terms: Terms, sds: list[float], floors: list[float]
    ) -> FloatArray:
        """The terms' coefficients, each under a normal prior and a floor."""
        stack, precision = np.array(terms), np.power(sds, -2.0)

        def loss(b: FloatArray) -> tuple[float, FloatArray]:
            scores = np.where(self.known, offset + np.tensordot(b, stack, 1), -1e6)
            logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
            slope = np.tensordot(stack, self.weights * (np.exp(logs) - self.targets), 2)
            fit = np.sum(self.weights * self.targets * logs)
            return precision @ b**2 / 2 - fit, slope + precision * b

        bounds, stop = optimize.Bounds(floors, np.inf), {"ftol": 0, "gtol": 1e-10}
        return optimize.minimize(loss, np.ones(len(sds)), jac=True, bounds=bounds, options=stop).x


class Refits(NamedTuple):
    """Uncalibrated log scores, less the log prior, and the classes' mean sizes in the folds."""

    held: np.ndarray
    sizes: np.ndarray
    new: np.ndarray


def refits(
    codes: Any, x: Any, new: Any, units: Any, method: str, batches: Any = None, **options: Any
) -> Refits:
    """`batches` holds those of x and those of new. Each fit then aligns them afresh."""
    table = np.vstack([x, new])

    def scores(kept: np.ndarray, places: Any) -> np.ndarray:
        training, rows = x[kept], table[places]
        if batches is not None:
            steps = Watched(codes[kept], training, batch=batches[0][kept])
            training, rows = steps.training, steps.prepared(rows, batch=np.hstack(batches)[places])
        fitted = hs.fit(codes[kept], training, method, priors="equal", calibrate=False, **options)
        found = np.full((len(rows), codes.max() + 1), -np.inf)
        found[:, fitted.classes] = np.log(forced_posteriors(fitted, rows))
        return found

    held, owns = np.empty((len(x), codes.max() + 1)), [units == unit for unit in set(units)]
    for own in owns:
        held[own] = scores(~own, np.flatnonzero(own))
    sizes = np.mean([np.bincount(codes[~own], minlength=held.shape[1]) for own in owns], axis=0)
    return Refits(held, sizes, scores(units >= 0, slice(len(x), None)))
