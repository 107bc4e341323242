"""The panel and its rule as the manual defines them, with whole matrices and no updates."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import special, stats

from hdlssstat.numerics.arrays import FloatArray, IntArray

from .gaussian import class_means


def screened(codes: IntArray, x: FloatArray) -> IntArray:
    """The 1,000 features whose square roots correlate best with some class, a share for each."""
    roots, classes = np.sqrt(x - x.min()), np.unique(codes)
    roots = (roots - roots.mean(axis=0)) / roots.std(axis=0)
    merits = np.array([roots[codes == k].sum(axis=0) ** 2 for k in classes])
    bars = np.sort(merits, axis=1)[:, -(1000 // len(classes))]
    return np.sort(np.argsort(-(merits / bars[:, None]).max(axis=0).round(9), kind="stable")[:1000])


@dataclass(frozen=True, eq=False)
class NaivePanel:
    """For features that have passed the screen. `least` is of all features, if there were more."""

    codes: IntArray
    x: FloatArray
    least: float = np.inf

    def bounded(self, rows: FloatArray) -> FloatArray:
        logs = self._logs(self.x)
        return np.tanh((self._logs(rows) - logs.mean(axis=0)) / (3 * logs.std(axis=0)))

    def order(self, size: int, held: tuple[int, ...] = ()) -> list[int]:
        """Each next feature leaves the least overlap between pairs of classes; any held first."""
        means, covariance = self._means, self._covariance
        shares = np.bincount(self.codes) / len(self.codes)

        def overlap(panel: list[int]) -> float:
            inverse, total = np.linalg.inv(covariance[np.ix_(panel, panel)]), 0.0
            for a, b in combinations(range(len(means)), 2):
                gap = (means[a] - means[b])[panel]
                total += shares[a] * shares[b] * np.exp(-gap @ inverse @ gap / 8)
            return total

        panel: list[int] = []
        free = list(range(self.x.shape[1]))
        while free and len(panel) < size:
            options = [j for j in held if j not in panel] or free
            overlaps = np.log([overlap([*panel, j]) for j in options])
            # Of features that tie but for rounding, the first enters.
            panel.append(options[np.argmax(overlaps < overlaps.min() + 1e-9)])
            free = [j for j in free if j != panel[-1] and not self._repeats(j, panel[-1])]
        return panel

    def log_likelihoods(self, panel: list[int], rows: FloatArray) -> FloatArray:
        inverse = np.linalg.inv(self._covariance[np.ix_(panel, panel)])
        gaps = self.bounded(rows)[:, None, panel] - self._means[:, panel]
        return -np.einsum("ikp,pq,ikq->ik", gaps, inverse, gaps) / 2

    def _logs(self, rows: FloatArray) -> FloatArray:
        least = min(self.least, self.x.min())
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(rows - least + 0.2 * (self.x.mean(axis=0) - least), 0))

    @cached_property
    def _means(self) -> FloatArray:
        return class_means(self.codes, self.bounded(self.x))

    @cached_property
    def _residuals(self) -> FloatArray:
        return self.bounded(self.x) - self._means[self.codes]

    @cached_property
    def _covariance(self) -> FloatArray:
        """Eigenvalues less twice their median, but at least a quarter of each; and a diagonal."""
        widths = self._logs(self.x).std(axis=0)
        trust = np.clip(np.sqrt(widths / np.median(widths)), 0.5, 2)
        residuals, df = self._residuals * trust, len(self.x) - len(self._means)
        pooled = residuals.T @ residuals / df
        values, vectors = np.linalg.eigh(pooled)
        kept = np.maximum(values - 2 * np.median(values[-df:]), values / 4)
        common = (vectors * kept) @ vectors.T
        own = np.diag(pooled - common)
        return (common + np.diag(own + np.median(own))) / np.outer(trust, trust)

    def _repeats(self, j: int, entered: int) -> bool:
        """Whether a feature shares 80% of another's variance, and adds under 25% of its own D²."""
        residuals = self._residuals[:, [j, entered]]
        r = np.asarray(np.corrcoef(residuals.T))[0, 1]
        means = self._means[:, [j, entered]]
        own, other = ((means - means.mean(axis=0)) / residuals.std(axis=0)).T
        adds_little = np.sum((own - r * other) ** 2) < (1 - r**2) * (own @ own) / 4
        is_exact = np.array_equal(self.x[:, j], self.x[:, entered])
        return bool(is_exact or (r**2 > 0.8 and adds_little))


def chosen_size(
    sizes: list[int], scores: FloatArray, codes: IntArray, prior: FloatArray, subjects: int
) -> int:
    """The size that "auto" picks, from each size's held-out log likelihoods."""
    truth, weights = np.eye(len(prior))[codes], (prior / np.bincount(codes))[codes]

    def brier(log_likelihoods: FloatArray) -> float:
        posteriors = special.softmax(log_likelihoods + np.log(prior), axis=1)
        return float(weights @ np.sum((posteriors - truth) ** 2, axis=1))

    least = [min(brier(2 ** (k / 2) * own) for k in range(-12, 3)) for own in scores]
    shares, logs = np.array(least) / brier(0 * truth), np.log(sizes)
    smooth = np.array([np.average(shares, weights=stats.norm.pdf(logs, at, 0.3)) for at in logs])
    losses = smooth - 0.6 * smooth.min() * logs / np.sqrt(subjects)
    return sizes[np.argmax(losses <= losses.min() + 0.02)]
