"""Imputation, counts and batch alignment as they are defined, a row or a feature at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from hdlssstat.numerics.arrays import FloatArray, IntArray

from . import seeded


def imputer(
    codes: IntArray, x: FloatArray, may_draw: bool = True, batch: Any = None
) -> Callable[..., FloatArray]:
    """A function that fills the gaps of some rows, given the features that those lack whole."""
    seen = [np.sort(column[~np.isnan(column)]) for column in x.T]
    observed = np.array([len(values) > 0 for values in seen])
    gaps = np.isnan(x) & observed
    medians = np.array([np.median(values) if len(values) else 0 for values in seen])
    constants = medians.copy()
    if gaps.any() and _censoring(codes, x[:, gaps.any(axis=0)]) > 3:
        constants[gaps.any(axis=0)] = np.nanmin(x[:, gaps.any(axis=0)], axis=0)
    shares, cap = gaps.sum(axis=1) / observed.sum(), np.inf
    if may_draw and gaps.any():
        cap = _cap(codes, shares, 0 * codes)
    if may_draw and gaps.any() and batch is not None:
        large = [batch == b for b in set(batch) if np.sum(batch == b) >= 20]
        own = (_cap(codes[rows], shares[rows], batch[rows]) for rows in large)
        cap = min(cap, _cap(codes, shares, batch), *own)
    keys = seeded.column_keys(gaps)

    def filled(rows: FloatArray, absent: Sequence[int] = (), source: FloatArray = x) -> FloatArray:
        """The values come from the rows of `source`, wherever those have any."""
        known = (np.sort(column[~np.isnan(column)]) for column in source.T)
        values = [own if len(own) else pooled for own, pooled in zip(known, seen, strict=True)]
        usual = [
            _usual(own, low, middle)
            for own, low, middle in zip(values, constants, medians, strict=True)
        ]
        measured = observed & ~np.isin(range(len(observed)), absent)
        found = np.where(measured, np.where(np.isnan(rows), usual, rows), medians)
        for row, own in zip(found, np.isnan(rows) & measured, strict=True):
            uniforms, kept = (
                seeded.row_uniforms(own, keys),
                cap * measured.sum() / max(own.sum(), 1),
            )
            for j in np.flatnonzero(own & (uniforms > kept)):
                # One of 32 quantiles, which each feature sets off by an amount of its own.
                level = int(32 * (uniforms[j] - kept) / (1 - kept)) + seeded.uniform(keys[j] + 1)
                row[j] = values[j][int(level / 32 * len(values[j]))]
        return found

    return filled


def _usual(values: FloatArray, constant: float, median: float) -> float:
    """A detection limit is taken from ten values or more, and a median from any."""
    if constant < median:
        return float(min(values) if len(values) >= 10 else min(constant, *values))
    return float(np.median(values)) if len(values) else 0.0


def count_imputer(codes: IntArray, x: FloatArray) -> Callable[[FloatArray], FloatArray]:
    """A function that imputes each gap's share of its row's reads, and draws a count from it."""
    totals = np.nansum(x, axis=1)
    rates = np.array([np.nansum(column) / totals[~np.isnan(column)].sum() for column in x.T])

    def depths(rows: FloatArray) -> FloatArray:
        return np.array(
            [np.nansum(row) * rates.sum() / rates[~np.isnan(row)].sum() for row in rows]
        )

    shares, keys = imputer(codes, x / depths(x)[:, None]), seeded.column_keys(np.nan_to_num(x))

    def filled(rows: FloatArray) -> FloatArray:
        found, chances = rows.copy(), shares(rows / depths(rows)[:, None])
        for row, depth, chance in zip(found, depths(rows), chances, strict=True):
            gaps = np.isnan(row)
            uniforms = seeded.row_uniforms(gaps * np.nansum(row), keys)
            for j in np.flatnonzero(gaps):
                row[j] = _binomial(uniforms[j], np.rint(depth), chance[j])
        return found

    return filled


def _censoring(codes: IntArray, x: FloatArray) -> float:
    """A z statistic, over features, for whether a class has more gaps where it is lower."""
    terms = np.zeros(x.shape[1])
    gaps, high = np.isnan(x), x > np.nanmedian(x, axis=0)
    for own in (codes == k for k in np.unique(codes)):
        more_gaps = gaps[own].mean(axis=0) - gaps.mean(axis=0)
        expected = (~gaps[own]).sum(axis=0) * high.sum(axis=0) / (~gaps).sum(axis=0)
        terms += (more_gaps - more_gaps.mean()) * (expected - high[own].sum(axis=0))
    return float(terms.sum() / max(np.linalg.norm(terms), 1e-9))


def _cap(codes: IntArray, shares: FloatArray, batch: IntArray) -> float:
    """The greatest share of gaps under which their number has an expected AUC near a half."""
    n, classes, between = len(codes), np.unique(codes), _rank_share(codes, _places(shares, batch))
    by_bic = -n * np.log(max(1 - between, 1e-300)) - (len(classes) - 1) * np.log(n)

    def excess(capped: FloatArray) -> float:
        capped = _places(capped, batch)
        signs = (np.sign(capped[codes == k, None] - capped[codes != k]) for k in classes)
        return float(np.average([abs(own.mean()) / 2 for own in signs], weights=np.bincount(codes)))

    caps = (np.inf, *shares)
    return max(c for c in caps if special.expit(by_bic / 2) * excess(shares.clip(max=c)) <= 0.05)


def _places(values: FloatArray, batch: IntArray) -> FloatArray:
    """Half the share of a row's batch that is below it, less half the share above."""
    return np.array(
        [np.sign(v - values[batch == b]).mean() / 2 for v, b in zip(values, batch, strict=True)]
    )


def _rank_share(codes: IntArray, values: FloatArray) -> float:
    ranks = stats.rankdata(values)
    fitted = np.array([ranks[codes == k].mean() for k in codes])
    return float(fitted.var() / ranks.var()) if ranks.var() else 0.0


def _tie(y: IntArray, depths: FloatArray) -> float:
    """1 - 1 / F, of the depths' ranks or else of their distances from the middle rank."""
    ranks = stats.rankdata(depths)
    extremes = stats.rankdata(abs(ranks - ranks.mean()))
    level, spread = ([each[y == k] for k in np.unique(y)] for each in (ranks, extremes))
    is_spread = np.ptp(extremes) and stats.kruskal(*spread)[1] < min(1e-3, stats.kruskal(*level)[1])
    f = stats.f_oneway(*(spread if is_spread else level)).statistic
    return float(1 - 1 / f) if f > 1 else 0.0


def _levelled(y: IntArray, depths: FloatArray, tie: float) -> FloatArray:
    """That far toward the least depth that any class has at each row's place in its own."""
    by_class, alike = [depths[y == k] for k in np.unique(y)], (depths[y == k] for k in y)
    places = map(stats.percentileofscore, alike, depths, ["mean"] * len(y))
    least = [min(np.percentile(d, at, method="hazen") for d in by_class) for at in places]
    return depths * (np.array(least) / depths) ** tie


def libraries(
    codes: IntArray, x: FloatArray, new: FloatArray, may_thin: bool = True, batch: Any = None
) -> tuple[FloatArray, FloatArray]:
    """Training and new counts, thinned as far as depth is tied to class, scaled and logged."""
    targets, filled = x.sum(axis=1), x.any(axis=1)
    cap, keys, tie = np.inf, seeded.column_keys(x), 0.0
    if may_thin and np.mean(x[x > 0] % 1 == 0) > 0.5:
        tie = _tie(codes[filled], targets[filled])
        targets[filled] = _levelled(codes[filled], targets[filled], tie)
        if batch is not None:
            common, ties = _tie(codes, _places(targets, batch)), np.zeros(len(x))
            for rows in (batch == b for b in set(batch)):
                ties[rows] = own = max(common, _tie(codes[rows], targets[rows]))
                targets[rows] = _levelled(codes[rows], targets[rows], own)
            tie = max(tie, ties.mean())
    if tie:
        cap = np.quantile(targets[filled], 1 - tie / 2)

    def prepared(row: FloatArray, most: float) -> FloatArray:
        row = row if cap == np.inf else np.rint(row)
        if row.sum() > most:
            row = _binomial(seeded.row_uniforms(row, keys), row, most / row.sum())
        return np.log1p(row / (row.sum() or 1) * np.median(targets[filled]))

    training = [prepared(row, min(target, cap)) for row, target in zip(x, targets, strict=True)]
    return np.array(training), np.array([prepared(row, cap) for row in new])


def _binomial(uniforms: FloatArray, trials: FloatArray, chance: float) -> FloatArray:
    """The rarer outcome's quantile: exact up to a mean of 20, and by Cornish and Fisher beyond."""
    rarer, z = min(chance, 1 - chance), special.ndtri(uniforms)
    mean = trials * rarer
    near = np.rint(mean + z * np.sqrt(mean * (1 - rarer)) + (1 - 2 * rarer) * (z**2 - 1) / 6)
    draws = np.where(mean > 20, near, stats.binom.ppf(uniforms, trials, rarer))
    return draws if chance <= 0.5 else trials - draws


def are_counts(x: FloatArray) -> bool:
    """Whether the default is to take a table of under 1,000 features for sequencing counts."""
    values, top = x[x != 0], x.max()
    if x.shape[1] < 50 or top < 3 or (values < 0).any() or (values % 1).any():
        return False
    has_floor = x.all() and np.mean(x == x.min()) > 0.01
    if has_floor or np.mean((x == top).any(axis=0)) > 0.1:
        return False
    test = stats.chi2_contingency(x[x.any(axis=1)][:, x.any(axis=0)])
    return bool(
        np.mean(values > top / 2) < 0.1 or 0.8 * test.dof < test.statistic < 1.25 * test.dof
    )


def aligned(
    codes: IntArray, x: FloatArray, batch: IntArray, new: FloatArray, new_batch: Any
) -> tuple[FloatArray, FloatArray]:
    """Training rows, with their batches' class effects given back, and new rows."""
    positive = x[x > 0]
    if x.min() >= 0 and positive.mean() >= 1.5 * np.median(positive):
        unit = positive.min() if x[:, x.any(axis=0)].all() else np.median(positive)
        x, new = np.arcsinh(x / unit), np.arcsinh(new / unit)
    batches = np.eye(batch.max() + 1)[batch]
    residuals = x - batches @ np.linalg.lstsq(batches, x)[0]
    variances = (residuals**2).sum(axis=0) / (len(x) - batches.shape[1])
    is_centred = np.mean(x != 0, axis=0) > 0.5

    def onto(own: FloatArray, rows: FloatArray) -> FloatArray:
        m, moved = len(own), rows.copy()
        ratios = m * own.var(axis=0) / np.where(variances > 1e-20, variances, np.inf)
        telling = ratios[is_centred & (ratios > 1e-20)]
        usual = np.median(telling) / (m - 1) if len(telling) else 1
        for j, column in enumerate(x.T):
            if is_centred[j]:
                gain = np.sqrt((m - 1 + 10) / (ratios[j] + 10 * usual))
                moved[:, j] = column.mean() + gain * (rows[:, j] - own[:, j].mean())
            elif column.mean() > 0:
                typical = column[column != 0].mean()
                moved[:, j] *= (m * column.mean() + typical) / (max(own[:, j].sum(), 0) + typical)
        return moved

    training, tested, is_alone = x.copy(), new.copy(), np.bincount(batch)[batch] == 1
    for b in set(batch[~is_alone]):
        training[batch == b] = onto(x[batch == b], x[batch == b])
    for b in set(new_batch):
        own = x[batch == b] if b in batch else new[new_batch == b]
        if len(own) >= (2 if b in batch else 5):
            tested[new_batch == b] = onto(own, new[new_batch == b])
    classes = np.eye(codes.max() + 1)[codes]
    effects = np.linalg.lstsq(np.hstack([classes, batches]), training)[0][: classes.shape[1]]
    excess = np.array([classes[batch == b].mean(axis=0) for b in batch]) - classes.mean(axis=0)
    return training + excess @ effects * is_centred * ~is_alone[:, None], tested
