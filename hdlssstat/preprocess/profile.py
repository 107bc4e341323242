"""What a table's values are. It is found once, from the features alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.reads import MOST_READS, Form, feature_units, row_units
from hdlssstat.stats.association import centred_ranks

# With fewer features, a row's total is more likely a measurement than a library size.
_LEAST_FEATURES = 50
# So many rows and features show what the rest are, and fewer rows show whether units exist.
_ROWS, _FEATURES, _FIRST_ROWS = 64, 4000, 9
_FORMS = (Form(), *(Form(base, added) for added in (1.0, None) for base in (2.0, np.e, 10.0)))
# Counts are taken as recovered if they are this nearly whole, in this share of the features.
_WHOLE, _NEARLY_ALL_FEATURES = 2 / 3, 0.9
# Mostly whole numbers are estimated counts, unless some other form makes them more nearly whole.
_ESTIMATED = 0.995
_SAME_UNIT = 0.02
# Over their means, the most variance that rare features may have: in all, and beyond what the
# common features' variation explains. Poisson counts have 1 of each.
_MOST_DISPERSION, _MOST_COUNTING_NOISE = 20, 5
# A rank correlation between rows' detection limits and their zeros that shows depth at work.
_LIMITED = 0.6


@dataclass(frozen=True)
class Profile:
    """Reads whose counts can be recovered have a `form`. Other values are measurements."""

    form: Form | None = None
    # Whether rows with a higher detection limit have more zeros, as scaled reads do.
    is_depth_limited: bool = False
    is_whole: bool = False  # whether most values other than zeros are whole numbers
    is_rounded: bool = False  # reads per million, whose decimals showed their depth

    @property
    def are_reads(self) -> bool:
        return self.form is not None or self.is_depth_limited

    @property
    def name(self) -> str:
        if self.form is not None:
            return self.form.name
        return "scaled reads whose counts are lost" if self.is_depth_limited else "measurements"


def profile(x: Matrix) -> Profile:
    """Every sign is a median or a share over many cells, so that no one cell decides."""
    probe = _probe(x)
    cells = Form().possible_amounts(probe).data
    is_whole = bool(2 * np.count_nonzero(cells == np.rint(cells)) > len(cells))
    if x.shape[1] < _LEAST_FEATURES:
        return Profile(is_whole=is_whole)
    if is_whole and _add_up_to_a_rounded_million(x):
        return Profile(None, is_depth_limited=True, is_whole=True, is_rounded=True)
    with np.errstate(all="ignore"):  # the antilogarithms of values that are no logarithms
        for form, counts in _candidates(probe, is_whole):
            # A floor would pass for single reads, or for the pseudocount of unscaled counts.
            is_floored = (form.base is None or form.unit is not None) and _has_floor(probe.dense())
            if not is_floored and _are_reads(counts):
                return Profile(form, is_whole=is_whole)
    limits, zeros = map(centred_ranks, detection_limits(probe))
    is_correlated = limits @ zeros > _LIMITED * np.sqrt((limits @ limits) * (zeros @ zeros))
    return Profile(None, bool(is_correlated), is_whole)


def detection_limits(x: Matrix) -> tuple[FloatArray, FloatArray]:
    """Each row's first percentile above its least value, and its share of cells at that value.

    The least value is zero in most data, and a percentile is blunted less by rounding than the
    smallest positive value is.
    """
    limits, zeros = np.zeros((2, len(x)))
    for rows, block in x.row_blocks():
        ordered, seen = np.sort(block), np.maximum((~np.isnan(block)).sum(axis=1), 1)
        lowest = (ordered == ordered[:, :1]).sum(axis=1)
        places = np.minimum(lowest + (seen - lowest) // 100, seen - 1)
        limits[rows], zeros[rows] = ordered[np.arange(len(block)), places], lowest / seen
    return np.nan_to_num(limits), zeros


def _add_up_to_a_rounded_million(x: Matrix) -> bool:
    """Whether most rows miss a million, by no more than rounding each cell could."""
    totals = np.concatenate([np.nansum(block, axis=1) for _, block in x.row_blocks()])
    return bool(0.5 < np.median(np.abs(totals - 1e6)) <= x.shape[1] / 2)


def _probe(x: Matrix) -> Matrix:
    """Evenly spaced rows, in features that are evenly spaced by their totals."""
    few = x.detach(np.unique(np.linspace(0, len(x) - 1, _ROWS).astype(np.intp)))
    totals = abs(few.filled(0).stored()).sum(axis=0)
    order = np.argsort(totals, kind="stable")[min(np.count_nonzero(totals == 0), len(totals) - 1) :]
    return Matrix(few.dense(np.sort(order[:: 1 + len(order) // _FEATURES])))


def _candidates(x: Matrix, is_whole: bool) -> Iterator[tuple[Form, FloatArray]]:
    """The forms that make the values whole numbers of units, best first, with those numbers.

    A unit of one is tried next, since rounding may hide it from the search; and last, a unit for
    each feature.
    """
    first = x.detach(slice(0, len(x), 1 + len(x) // _FIRST_ROWS))
    # Single reads show a feature's unit, but not once they are rounded to whole numbers.
    shows_units = not is_whole and bool(np.median(detection_limits(first)[1]) * x.shape[1] > 1)
    could_be = _FORMS[:1] if _has_whole_steps(first.dense()) else _FORMS
    forms = [form for form in could_be if _is_possible(form, first)]
    for recover, rows in [(_by_row, first), (_unscaled, first)] + [(_by_feature, x)] * shows_units:
        fits = np.round([_wholeness(recover(form, rows)[1]) for form in forms], 2)
        if is_whole and Form() in forms and recover is _by_row:
            fits[0] = max(fits[0], _ESTIMATED)
        for place in np.argsort(-fits, kind="stable")[: np.sum(fits >= _WHOLE)]:
            form, counts = recover(forms[place], x)
            yield form, _whole(counts, x)


def _has_whole_steps(values: FloatArray) -> bool:
    """Whether nine features in ten step by whole numbers, from their own or their rows' origin.

    Such logarithms would have lost their counts, though genotypes and small counts pass for them.
    """
    for origin in (np.fmin.reduce(values), np.sort(values)[:, values.shape[1] // 10, None]):
        steps = np.abs(values - origin).round(6)
        if 10 * (steps % 1 > 0).any(axis=0).sum() <= (steps > 0).any(axis=0).sum():
            return True
    return False


def _linear(form: Form, x: Matrix) -> Matrix:
    """Every way to recover the counts starts from it. The rows must be a root."""
    return x.shared(form, form.linear)


def _by_row(form: Form, x: Matrix) -> tuple[Form, FloatArray]:
    units = row_units(amounts := Form().possible_amounts(_linear(form, x)))
    found = units[~np.isnan(units)]
    common = float(np.quantile(found, 0.5, method="lower")) if len(found) else 1.0
    is_common = np.abs(found / common - 1) < _SAME_UNIT
    unit = 1.0 if abs(common - 1) < _SAME_UNIT else common  # rounded logarithms blur it
    # Whole numbers are counts, even if a few sparse rows have no odd one.
    is_shared = is_common.sum() > len(found) * (0.5 if unit == 1 else 0.95)
    return replace(form, unit=unit if is_shared else None), amounts.toarray() / units[:, None]


def _unscaled(form: Form, x: Matrix) -> tuple[Form, FloatArray]:
    return form, Form().possible_amounts(_linear(form, x)).toarray()


def _by_feature(form: Form, x: Matrix) -> tuple[Form, FloatArray]:
    units, by_row, _ = feature_units(amounts := Form().possible_amounts(_linear(form, x)))
    form = replace(form, unit=None, has_feature_units=True)
    is_recovered = np.sum(~np.isnan(units)) >= _NEARLY_ALL_FEATURES * len(set(amounts.indices))
    return form, amounts.toarray() / np.outer(by_row, units if is_recovered else units * np.nan)


def _wholeness(counts: FloatArray) -> float:
    """Near 1 if the least tenth of the counts, which rounding blurs least, are whole.

    Each row's commonest is left out, since some unit makes that whole in any form.
    """
    found = np.concatenate([_without_commonest(row[row > 0]) for row in counts])
    lesser = found[found <= max(np.quantile(found, 0.1), 10)] if len(found) else found
    share = np.mean(~np.isnan(counts).all(axis=1))
    # A value near zero is near a whole number, but is no count of reads.
    return float(share * np.cos(2 * np.pi * lesser[lesser > 0.5]).sum() / max(1, len(lesser)))


def _without_commonest(cells: FloatArray) -> FloatArray:
    values, sizes = np.unique(cells.round(2), return_counts=True)
    return cells[cells.round(2) != values[sizes.argmax()]] if len(cells) else cells


def _is_possible(form: Form, x: Matrix) -> bool:
    """Whether nearly all the amounts are ones that counts could give."""
    amounts = _linear(form, x).filled_cells().data
    return bool(np.sum((amounts > 0) & (amounts < MOST_READS)) > 0.99 * len(amounts))


def _has_floor(cells: FloatArray) -> bool:
    """Whether many cells were raised to one least value, above zero."""
    floor = np.nanquantile(cells, 0.005)
    following = np.min(cells, where=cells > floor, initial=np.inf)
    excess = np.sum(cells == floor) - 3 * np.sum(cells == following)
    return bool(floor > 0 and excess > cells.size / 100)


def _whole(counts: FloatArray, x: Matrix) -> FloatArray:
    """Rounded, with the table's gaps, and without the rows and features that have no reads."""
    counts = np.where(np.isnan(x.dense()), np.nan, np.rint(counts))
    return counts[np.ix_((counts > 0).any(axis=1), (counts > 0).any(axis=0))]


def _are_reads(counts: FloatArray) -> bool:
    """Whether whole numbers are tallies, and not scores, genotypes or rounded intensities."""
    if len(counts) < 2 or counts.shape[1] < _LEAST_FEATURES // 2:
        return False
    peaks = np.sort(np.nanmax(counts, axis=0))
    if peaks[-3] < 3 or np.count_nonzero(peaks == peaks[-3]) > 3 + len(peaks) / 10:
        return False  # a ceiling that many features reach
    values, sizes = np.unique(counts[counts >= 0], return_counts=True)
    commonest = values[sizes.argmax()]
    if commonest > 0 and sizes.max() > 3 * sizes[values == commonest + 1].sum() + counts.size / 100:
        return False  # a floor to which many values were raised
    # Unless they were filtered, reads are commonest at one and two, and thin out from there.
    low, higher = (sizes[(a <= values) & (values <= b)].sum() for a, b in ((1, 2), (9, 10)))
    return bool(low > max(3 * higher, sizes[values > 0].sum() / 50)) or _has_counting_noise(counts)


def _has_counting_noise(counts: FloatArray) -> bool:
    """Whether features vary as tallies do: by their mean, plus some multiple of its square.

    Intensities lack the first of those terms, or have one that is far too large.
    """
    means = np.nanmean(counts, axis=0)
    depths = np.nansum(counts, axis=1) / (~np.isnan(counts) @ means)
    expected = np.outer(depths, means)
    dispersions = np.nanmean((counts - expected) ** 2 / expected, axis=0) / (1 - 1 / len(counts))
    rare, common = means <= np.quantile(means, 0.2), means >= np.quantile(means, 0.8)
    dispersion, mean = np.median(dispersions[rare]), np.median(means[rare])
    if not 0.75 < dispersion < min(_MOST_DISPERSION, 1.5 + mean):
        return False
    if np.median(dispersions[common]) < 0.75 * dispersion:
        return False  # rounded logarithms vary no more where they are high
    if np.median(dispersions[common]) < 1.25:
        # Rounded measurements can have that variance by chance, but not in every feature alike,
        # where Poisson's quartiles are 1.9 / √rows apart; or else they show no depths.
        is_alike = np.ptp(np.quantile(dispersions, [0.25, 0.75])) < 3 / np.sqrt(len(counts))
        return bool(is_alike and depths.var() * means.sum() > 5)
    noise = dispersion - mean * np.median(((dispersions - 1) / means)[common])
    error = 2.5 * dispersion / np.sqrt(len(counts) * rare.sum())
    is_told = means[common].min() > 2 * mean  # or the two terms are one
    return bool(is_told and max(0.5, 2 * error) < noise < _MOST_COUNTING_NOISE)
