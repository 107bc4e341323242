"""The test behind a q-value as the manual defines it, one feature at a time by least squares."""

from math import factorial, prod
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hdlssstat.numerics.arrays import FloatArray


def q_values(codes: Any, x: Any, groups: Any = None, batch: Any = None) -> FloatArray:
    """Benjamini and Hochberg's adjustment of each column's p-value."""
    codes, x = np.unique(codes, return_inverse=True)[1], np.asarray(x, float)
    keys = [np.arange(len(x)) if groups is None else np.asarray(groups), codes]
    batch = np.zeros(len(x), int) if batch is None else np.asarray(batch)
    _, first, unit = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    without = pd.get_dummies(batch[first]).to_numpy(float)
    with_class = np.c_[without, pd.get_dummies(codes[first]).to_numpy(float)]
    hats = [design @ np.linalg.pinv(design) for design in (without, with_class)]
    count, counts = len(first), np.bincount(codes)
    between, total = round(np.trace(hats[1] - hats[0])), count - without.shape[1]
    imbalance = max(0, np.sum(np.diag(hats[1] - hats[0]) ** 2) - between * (between + 2) / count)

    def explained(values: FloatArray) -> tuple[float, float]:
        means = np.bincount(unit.ravel(), values) / np.bincount(unit.ravel())
        before, after = (np.sum((means - hat @ means) ** 2) for hat in hats)
        return 1 - after / before, 1 + imbalance * max(0, stats.kurtosis(means)) / (2 * between)

    def pvalue(values: FloatArray) -> float:
        share, inflation = explained(stats.rankdata(values))
        least = np.bincount(codes[values == values.min()], minlength=len(counts))
        floor = _arrangements(least) / _arrangements(counts)
        by_ranks = max(floor, stats.chi2.sf(total * share / inflation, between / inflation))
        shifted = values - x.min() + 0.01 * (values.mean() - x.min())
        is_skewed = stats.boxcox_llf(0, shifted) > stats.boxcox_llf(1, shifted)
        share, inflation = explained(np.log(shifted) if is_skewed else values)
        ties, fewest = np.unique(values, return_counts=True)[1], max(2, counts.min())
        within = (total - between) * (1 - np.sum(ties**3 - ties) / (fewest**3 - fewest))
        shape = np.array([between, within]) / 2 / inflation
        by_values = stats.beta.sf(share, *shape) if within > 0 else 1
        return float(min(2 * by_ranks, 2 * by_values, max(by_ranks, by_values)))

    return stats.false_discovery_control([pvalue(column) for column in x.T])


def _arrangements(counts: Any) -> int:
    return factorial(sum(counts)) // prod(map(factorial, counts))
