"""Imputation, counts and batch alignment as they are defined, a row or a feature at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from hdlssstat.numerics.arrays import FloatArray, IntArray

from . import seeded


def imputer(
    codes: IntArray, x: FloatArray, batch: Any = None, noise: float = 0, size: int = 0
) -> Callable[..., FloatArray]:
    """A function that fills the gaps of some rows, given the features that those lack whole."""
    seen = [np.sort(column[~np.isnan(column)]) for column in x.T]
    observed = np.array([len(values) > 0 for values in seen])
    gaps = np.isnan(x) & observed
    medians = np.array([np.median(values) if len(values) else 0 for values in seen])
    constants = medians.copy()
    gappy = gaps.any(axis=0)
    lowering = np.clip(_censoring(codes, x[:, gappy]) - 2.5, 0, 1) if gaps.any() else 0
    if lowering:
        constants[gappy] += lowering * (np.nanmin(x[:, gappy], axis=0) - medians[gappy])
    shares, cap = gaps.sum(axis=1) / observed.sum(), np.inf
    if gaps.any():
        cap = _cap(codes, shares, 0 * codes, size)
    if gaps.any() and batch is not None:
        large = [batch == b for b in set(batch) if np.sum(batch == b) >= 20]
        own = (_cap(codes[rows], shares[rows], batch[rows], size) for rows in large)
        cap = min([_cap(codes, shares, batch, size), *own])
    keys = seeded.column_keys(gaps)

    def quantiles(values: FloatArray, j: int | np.integer) -> FloatArray:
        """At 32 levels, which each feature sets off by an amount of its own."""
        return _smoothed(values, (np.arange(32) + seeded.uniform(keys[j] + 1)) / 32)

    def filled(rows: FloatArray, absent: Sequence[int] = (), source: Any = None) -> FloatArray:
        """The values come from one batch's rows, the `source`, wherever those have two."""
        usual = constants.copy()
        draws = {j: quantiles(seen[j], j) for j in np.flatnonzero(observed)}
        for j in draws if source is not None else ():
            values = np.sort(source[~np.isnan(source[:, j]), j])
            if len(values) > 1:
                least, middle = _smoothed(values, np.array([0, 0.5]))
                # A detection limit is taken from ten values or more, and draws from six.
                limit = least if len(values) >= 10 else min(least, constants[j])
                usual[j] = middle + lowering * (limit - middle) * (constants[j] < medians[j])
                moved = np.clip(draws[j] + middle - medians[j], draws[j][0], draws[j][-1])
                draws[j] = quantiles(values, j) if len(values) >= 6 else moved
        measured = observed & ~np.isin(range(len(observed)), absent)
        found = np.where(measured, np.where(np.isnan(rows), usual, rows), medians)
        for row, own in zip(found, np.isnan(rows) & measured, strict=True):
            uniforms = seeded.row_uniforms(own, keys)
            kept = cap * measured.sum() / max(own.sum(), 1)
            for j in np.flatnonzero(own & (uniforms > kept)):
                mean, sd = draws[j].mean(), draws[j].std()
                z = (draws[j][int(32 * (uniforms[j] - kept) / (1 - kept))] - mean) / (sd or 1)
                row[j] = mean + z * np.sqrt(max(sd**2 - noise * mean, 0))
        return found

    return filled


def _smoothed(ordered: FloatArray, levels: FloatArray) -> FloatArray:
    """Quantiles of sets of three or more neighbours, each uniform with its mean and spread."""
    n, count = len(ordered), max(len(ordered) // 3, 1)
    if count > 2 and count % 2 == 0:
        count -= 1
    sets = np.split(ordered, [round(k * n / count) for k in range(1, count)])
    found = []
    for level in levels:
        own, place = sets[int(level * count)], level * count % 1
        found.append(own.mean() + (count > 1) * np.sqrt(3) * own.std() * (2 * place - 1))
    return np.clip(found, ordered[0], ordered[-1])


def count_imputer(codes: IntArray, x: FloatArray) -> Callable[..., FloatArray]:
    """A function that imputes each gap's share of its row's reads, and draws a count from it."""
    totals = np.nansum(x, axis=1)
    rates = np.array([np.nansum(column) / totals[~np.isnan(column)].sum() for column in x.T])

    def depths(rows: FloatArray) -> FloatArray:
        return np.nansum(rows, axis=1) * rates.sum() / (~np.isnan(rows) @ rates)

    def relative(rows: FloatArray) -> FloatArray:
        return rows / depths(rows).clip(1)[:, None]

    shares = imputer(codes, relative(x), noise=(1 / depths(x)[totals > 0]).mean())
    keys = seeded.column_keys(np.nan_to_num(x))

    def filled(rows: FloatArray, source: Any = None) -> FloatArray:
        found = rows.copy()
        chances = shares(relative(rows), (), None if source is None else relative(source))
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


def _cap(codes: IntArray, shares: FloatArray, batch: IntArray, size: int) -> float:
    """The greatest share of gaps under which their number has an expected AUC near a half."""
    n, classes, between = len(codes), np.unique(codes), _rank_share(codes, _places(shares, batch))
    by_bic = -n * np.log(max(1 - between, 1e-300)) - (len(classes) - 1) * np.log(n)

    def excess(capped: FloatArray) -> float:
        places, batches = _places(capped, batch), batch[:, None] == np.unique(batch)
        signs = (np.sign(places[codes == k, None] - places[codes != k]) for k in classes)
        found = [abs(own.mean()) for own in signs]
        if size and capped.any():  # a panel's few gaps vary as binomials
            means = batches @ np.linalg.lstsq(batches, capped)[0]
            gaps = [np.linalg.lstsq(np.c_[codes == k, batches], capped)[0][0] for k in classes]
            z = np.abs(gaps) / np.sqrt(2 * np.mean(means * (1 - means)) / size)
            found = np.minimum(found, 2 * special.ndtr(z) - 1).tolist()
        return float(np.average(found, weights=np.bincount(codes)) / 2)

    caps = (np.inf, *shares)
    return max(c for c in caps if special.expit(by_bic / 2) * excess(shares.clip(max=c)) <= 0.05)


def _places(values: FloatArray, batch: IntArray) -> FloatArray:
    """Half the share of a row's batch that is below it, less half the share above."""
    is_same = batch[:, None] == batch
    return np.mean(np.sign(values[:, None] - values), axis=1, where=is_same) / 2


def _rank_share(codes: IntArray, values: FloatArray) -> float:
    ranks = stats.rankdata(values)
    fitted = np.array([ranks[codes == k].mean() for k in codes])
    return float(fitted.var() / ranks.var()) if ranks.var() else 0.0


def _strength(y: IntArray, depths: FloatArray) -> float:
    """1 - 3p, for the depths' ranks, or for their distances from the middle rank with 10p."""
    ranks = stats.rankdata(depths)
    pvalues = [
        factor * stats.kruskal(*(values[y == k] for k in np.unique(y))).pvalue
        for factor, values in ((1, ranks), (10, abs(ranks - ranks.mean())))
        if np.ptp(values) and np.ptp(y)
    ]
    return float(max(0, 1 - 3 * min(pvalues, default=1)))


def _levelled(y: IntArray, depths: FloatArray, strength: float) -> FloatArray:
    """That far toward the least depth that any class has at each row's place in its own."""
    by_class, alike = [depths[y == k] for k in np.unique(y)], (depths[y == k] for k in y)
    places = map(stats.percentileofscore, alike, depths, ["mean"] * len(y))
    least = [min(np.percentile(d, at, method="hazen") for d in by_class) for at in places]
    return depths * (np.array(least) / depths) ** strength


def thinned_libraries(
    codes: IntArray, x: FloatArray, new: FloatArray, is_capped: bool, batch: Any = None
) -> tuple[FloatArray, FloatArray]:
    """Training counts, thinned as far as depth is tied to class; and new ones, to any cap."""
    targets, filled = x.sum(axis=1), x.any(axis=1)
    cap, keys, strength = np.inf, seeded.column_keys(np.rint(x)), 0.0
    if np.mean(x[x > 0] % 1 == 0) > 0.5:
        strength = _strength(codes[filled], targets[filled])
        targets[filled] = _levelled(codes[filled], targets[filled], strength)
        if batch is not None:
            common, within = _strength(codes, _places(targets, batch)), np.zeros(len(x))
            for rows in (batch == b for b in set(batch)):
                within[rows] = own = max(common, _strength(codes[rows], targets[rows]))
                targets[rows] = _levelled(codes[rows], targets[rows], own)
            strength = max(strength, within.mean())
    if strength and is_capped:
        cap = np.quantile(targets[filled], 1 - strength / 2)

    def thinned(row: FloatArray, most: float) -> FloatArray:
        row = np.rint(row)
        is_deep = row.sum() > most
        return _binomial(seeded.row_uniforms(row, keys), row, most / row.sum()) if is_deep else row

    if strength:
        x = np.array([thinned(row, min(most, cap)) for row, most in zip(x, targets, strict=True)])
    if cap < np.inf:
        new = np.array([thinned(row, cap) for row in new])
    return x, new


def libraries(
    codes: IntArray, x: FloatArray, new: FloatArray, references: Any = None, batch: Any = None
) -> tuple[FloatArray, FloatArray]:
    """The same, scaled and logged. Any `references` give each row's total, and there is no cap."""
    x, new = thinned_libraries(codes, x, new, references is None, batch)
    columns = slice(None) if references is None else references
    own, later = (rows[:, columns].sum(axis=1, keepdims=True) for rows in (x, new))
    size = np.median(own[own > 0])
    return np.log1p(size * x / (own + (own == 0))), np.log1p(size * new / (later + (later == 0)))


def _binomial(uniforms: FloatArray, trials: FloatArray, chance: float) -> FloatArray:
    """The rarer outcome's quantile: exact up to a mean of 20, and by Cornish and Fisher beyond."""
    rarer, z = min(chance, 1 - chance), special.ndtri(uniforms)
    mean = trials * rarer
    near = np.rint(mean + z * np.sqrt(mean * (1 - rarer)) + (1 - 2 * rarer) * (z**2 - 1) / 6)
    draws = np.where(mean > 20, near, stats.binom.ppf(uniforms, trials, rarer))
    return draws if chance <= 0.5 else trials - draws


def aligned(
    codes: IntArray, x: FloatArray, batch: IntArray, new: FloatArray, new_batch: Any
) -> tuple[FloatArray, FloatArray]:
    """Training rows, with their batches' class effects given back, and new rows."""
    positive = x[x > 0]
    if x.min() >= 0 and positive.mean() >= 1.5 * np.median(positive):
        x, new = np.arcsinh(x / positive.min()), np.arcsinh(new / positive.min())
    batches = 1.0 * (batch[:, None] == np.unique(batch))
    residuals = x - batches @ np.linalg.lstsq(batches, x)[0]
    variances = (residuals**2).sum(axis=0) / (len(x) - batches.shape[1])
    is_centred = np.mean(x != 0, axis=0) > 0.1

    def onto(own: FloatArray, rows: FloatArray) -> FloatArray:
        m, moved = len(own), rows.copy()
        ratios = m * own.var(axis=0) / np.where(variances > 1e-20, variances, np.inf)
        telling = ratios[is_centred & (ratios > 1e-20)]
        usual = np.median(telling) / (m - 1) if len(telling) else 1
        for j, column in enumerate(x.T):
            if is_centred[j] and variances[j] < 1e-20:
                moved[:, j] = column.mean()
            elif is_centred[j]:
                gain = np.sqrt((m - 1 + 10) / (ratios[j] + 10 * usual))
                moved[:, j] = column.mean() + gain * (rows[:, j] - own[:, j].mean())
            elif column.mean() > 0:
                typical = column[column != 0].mean()
                moved[:, j] *= (m * column.mean() + typical) / (max(own[:, j].sum(), 0) + typical)
        return moved

    training, tested, centre = x.copy(), new.copy(), x.mean(axis=0)
    for b in set(batch):
        training[batch == b] = onto(x[batch == b], x[batch == b])
    for b in set(new_batch):
        if (m := len(own := x[batch == b])) >= 2:
            moved = onto(own, new[new_batch == b])
            tamed = centre + (moved - centre) / np.sqrt((m + 1) * (m + 11) / (m - 1) / (m + 9))
            tested[new_batch == b] = np.where(is_centred, tamed, moved)
    classes = np.eye(codes.max() + 1)[codes]
    effects = np.linalg.lstsq(np.hstack([classes, batches]), training)[0][: classes.shape[1]]
    excess = np.array([classes[batch == b].mean(axis=0) for b in batch]) - classes.mean(axis=0)
    return training + excess @ effects * is_centred, tested


def at_site(x: FloatArray, reference: FloatArray, rows: FloatArray, multiplied: Any = ()) -> Any:
    """A site's rows, brought toward the training rows as far as its `reference` rows differ."""
    m, own, usual = len(reference), reference.var(axis=0, ddof=1), x.var(axis=0, ddof=1)
    ratio = np.median(np.delete(own / usual, list(multiplied)))
    gain = np.sqrt((m - 1 + 5) / ((m - 1) * own / usual + 5 * ratio))
    moved = x.mean(axis=0) + gain * (rows - reference.mean(axis=0))
    for j in multiplied:  # with one typical value added to both totals
        moved[:, j] = rows[:, j] * (m + 1) / (reference[:, j].sum() / x[:, j].mean() + 1)
    noise = np.minimum((m * own + 5 * usual) / (m + 5), 4 * usual)
    ratio = m * np.mean((reference.mean(axis=0) - x.mean(axis=0)) ** 2 / noise)
    return rows + max(0, 1 - 1 / ratio) * (moved - rows)
