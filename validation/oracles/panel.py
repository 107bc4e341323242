"""The panel and its rule as the manual defines them, with whole matrices and no updates."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hdlssstat.numerics.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class NaivePanel:
    """For fewer than 100 features, which all pass the screen and the shortlist."""

    codes: IntArray
    x: FloatArray

    def bounded(self, rows: FloatArray) -> FloatArray:
        origin = self.x.min() - 0.2 * (self.x.mean(axis=0) - self.x.min())
        logs = np.log(self.x - origin)
        with np.errstate(divide="ignore"):
            new = np.log(np.maximum(rows - origin, 0))
        return np.tanh((new - logs.mean(axis=0)) / (3 * logs.std(axis=0)))

    def order(self, size: int) -> list[int]:
        """Each next feature is the one that leaves the least overlap between pairs of classes."""
        means, covariance = self._means(), self._covariance()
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
            panel.append(min(free, key=lambda j: overlap([*panel, j])))
            free = [j for j in free if j != panel[-1] and not self._repeats(j, panel[-1])]
        return panel

    def log_likelihoods(self, panel: list[int], rows: FloatArray) -> FloatArray:
        inverse = np.linalg.inv(self._covariance()[np.ix_(panel, panel)])
        gaps = self.bounded(rows)[:, None, panel] - self._means()[:, panel]
        return -np.einsum("ikp,pq,ikq->ik", gaps, inverse, gaps) / 2

    def _means(self) -> FloatArray:
        z = self.bounded(self.x)
        return np.array([z[self.codes == k].mean(axis=0) for k in np.unique(self.codes)])

    def _residuals(self) -> FloatArray:
        return self.bounded(self.x) - self._means()[self.codes]

    def _covariance(self) -> FloatArray:
        """Eigenvalues less twice their median, but at least a quarter of each; and a diagonal."""
        widths = np.log(self.x - self.x.min() + 0.2 * (self.x.mean(axis=0) - self.x.min())).std(0)
        favour = np.clip(np.sqrt(widths / np.median(widths)), 0.5, 2)
        residuals, df = self._residuals() * favour, len(self.x) - len(self._means())
        pooled = residuals.T @ residuals / df
        values, vectors = np.linalg.eigh(pooled)
        kept = np.maximum(values - 2 * np.median(values[-df:]), values / 4)
        common = (vectors * kept) @ vectors.T
        own = np.diag(pooled - common)
        return (common + np.diag(own + np.median(own))) / np.outer(favour, favour)

    def _repeats(self, j: int, entered: int) -> bool:
        """Whether a feature shares 80% of another's variance, and adds under 25% of its own D²."""
        residuals = self._residuals()[:, [j, entered]]
        r = np.asarray(np.corrcoef(residuals.T))[0, 1]
        means = self._means()[:, [j, entered]]
        own, other = ((means - means.mean(axis=0)) / residuals.std(axis=0)).T
        return bool(r**2 > 0.8 and np.sum((own - r * other) ** 2) / (1 - r**2) < own @ own / 4)
