"""Which tables of whole numbers are taken for reads, one sign at a time."""

from collections import Counter

import numpy as np
from scipy import stats

from hdlssstat.numerics.arrays import FloatArray


def kind_of(x: FloatArray) -> str:
    """For a table whose rows each show a unit of one."""
    lost = "scaled reads whose counts are lost"
    if 0.5 < np.median(abs(np.nansum(x, axis=1) - 1e6)) <= x.shape[1] / 2:
        return lost
    x = x[:, (x > 0).any(axis=0)]
    filled = x[(x > 0).any(axis=1)]
    if x.shape[1] >= 25 and not (_has_floor(x) or _is_bounded(filled)):
        low, high = (np.isin(x, pair).sum() for pair in ([1, 2], [9, 10]))
        if (low > 3 * high and low > np.sum(x > 0) / 50) or _vary_as_tallies(filled):
            return "sequencing counts"
    above = [np.sort(row[row > np.nanmin(row)]) for row in x]
    limits = [own[len(own) // 100] if len(own) else 0 for own in above]
    zeros = [np.mean(row[np.isfinite(row)] == np.nanmin(row)) for row in x]
    is_varied = np.ptp(limits) and np.ptp(zeros)
    return lost if is_varied and stats.spearmanr(limits, zeros)[0] > 0.6 else "measurements"


def _has_floor(x: FloatArray) -> bool:
    values = np.sort(x[np.isfinite(x)])
    floor, sizes = values[(len(values) - 1) // 200], Counter(values.tolist())
    return bool(floor > 0 and sizes[floor] > 3 * sizes[values[values > floor][0]] + x.size / 100)


def _is_bounded(x: FloatArray) -> bool:
    """By a ceiling, or by one value above zero on which many sit."""
    peaks, sizes = sorted(np.nanmax(x, axis=0)), Counter(np.sort(x[np.isfinite(x)]).tolist())
    ((commonest, size),) = sizes.most_common(1)
    has_ceiling = peaks[-3] < 3 or peaks.count(peaks[-3]) > 3 + len(peaks) / 10
    return bool(has_ceiling or (commonest and size > 3 * sizes[commonest + 1] + x.size / 100))


def _vary_as_tallies(x: FloatArray) -> bool:
    n, means = len(x), np.nanmean(x, axis=0)
    depths = np.array([np.nansum(row) / means[np.isfinite(row)].sum() for row in x])
    expected = np.outer(depths, means)
    dispersions = np.nanmean((x - expected) ** 2 / expected, axis=0) * n / (n - 1)
    rare, common = means <= np.percentile(means, 20), means >= np.percentile(means, 80)
    low, high, level = map(np.median, (dispersions[rare], dispersions[common], means[rare]))
    if not (0.75 < low < 20 and low < 1.5 + level and high >= 0.75 * low):
        return False
    if high < 1.25:  # as Poisson's, alike in every feature and at visible depths
        return bool(stats.iqr(dispersions) < 3 / n**0.5 and depths.var() * means.sum() > 5)
    linear = low - level * np.median((dispersions[common] - 1) / means[common])
    least = max(0.5, 5 * low / (n * rare.sum()) ** 0.5)
    return bool(means[common].min() > 2 * level and least < linear < 5)
