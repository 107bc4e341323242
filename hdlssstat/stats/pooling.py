"""Rates from several sets of rows: whether they differ, and their random-effects summary.

Each rate comes with the number of independent rows that it is worth.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.stats.intervals import UNDEFINED, Estimate

_DRAWS = 50_000
# Cohorts that differ often give a τ² of zero by chance. So a prediction takes it to be at least
# this share of the variance within a cohort.
_UNSEEN_SPREAD = 0.5


class RandomEffects(NamedTuple):
    mean: Estimate
    prediction: Estimate  # of the true rate in a new set; undefined for fewer than three
    weights: FloatArray
    tau2: float  # on the arcsine scale
    i2: float
    q: float
    pvalue: float


def random_effects(rates: FloatArray, rows: FloatArray, alpha: float) -> RandomEffects:
    """The mean of arcsin √rate, with Paule and Mandel's τ² and Hartung and Knapp's interval.

    On that scale the variance does not depend on the rate. Logits would give the best cohorts the
    least weight, and so pull the mean down. The interval is never narrower than the plain one on
    Student's t. The prediction is that of Higgins, Thompson and Spiegelhalter (2009).
    """
    from statsmodels.stats.meta_analysis import combine_effects

    # A quarter of a row on each side removes the transformation's bias.
    angles, count = np.arcsin(np.sqrt((rates * rows + 0.25) / (rows + 0.5))), len(rates)
    with np.errstate(divide="ignore"):  # in its I², if the rates are all equal
        found = combine_effects(angles, 0.25 / rows, method_re="pm")
    mean, variance = found.mean_effect_re, max(found.var_eff_w_re, found.var_hksj_re)
    between = max(found.tau2, _UNSEEN_SPREAD * 0.25 / rows.mean())

    def around(spread: float, degrees: int) -> Estimate:
        half = special.stdtrit(degrees, 1 - alpha / 2) * np.sqrt(spread)
        ends = np.clip([mean, mean - half, mean + half], 0, np.pi / 2)
        return Estimate(*(np.sin(ends) ** 2).tolist())

    q = max(0.0, float(found.q))
    return RandomEffects(
        around(variance, count - 1),
        around(variance + between, count - 2) if count > 2 else UNDEFINED,
        found.weights_rel_re,
        float(found.tau2),
        1 - (count - 1) / max(q, count - 1),
        q,
        float(special.chdtrc(count - 1, q)),
    )


def pearson_test(rates: FloatArray, rows: FloatArray) -> float:
    """The p-value of Pearson's χ² test that the rates are equal."""
    common = np.average(rates, weights=rows)
    if np.ptp(rates) == 0:
        return 1.0
    statistic = rows @ (rates - common) ** 2 / (common * (1 - common))
    return float(special.chdtrc(len(rates) - 1, statistic))


def fisher_test(rates: FloatArray, rows: FloatArray) -> float:
    """The p-value of Fisher's exact test that the rates are equal; simulated for three or more."""
    from scipy import stats

    sizes = np.maximum(1, np.rint(rows)).astype(np.intp)
    hits = np.rint(rates * sizes).astype(np.intp)
    if len(sizes) == 2:
        return float(stats.fisher_exact([hits, sizes - hits]).pvalue)
    # Sorted, so that the draws do not depend on the order of the sets.
    order = np.argsort(sizes)
    sizes, hits = sizes[order], hits[order]
    drawn = np.random.default_rng(0).multivariate_hypergeometric(sizes, hits.sum(), _DRAWS)
    tables = np.vstack([hits, drawn])
    rarity = (special.gammaln(tables + 1) + special.gammaln(sizes - tables + 1)).sum(axis=1)
    return float(np.mean(rarity >= rarity[0] - 1e-7))
