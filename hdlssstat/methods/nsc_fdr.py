"""The false discovery rate of a gene list, by permuting labels."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hdlssstat.methods.nsc import Centroids, Contrasts
from hdlssstat.numerics.arrays import FloatArray, IntArray
from hdlssstat.procedure.folds import permuted_labels
from hdlssstat.procedure.sample import Sample
from hdlssstat.procedure.workers import run_each

# Quartiles of the null contrasts are taken over at most about this many values.
_NULL_VALUES = 2 * 10**7


@dataclass(frozen=True, eq=False)
class FalseDiscoveries:
    """At each threshold: the features called, and how many of them chance would give."""

    called: IntArray
    median_fdr: FloatArray
    upper_fdr: FloatArray  # the 90th percentile over permutations
    null_share: float


def false_discoveries(
    method: Centroids, sample: Sample, observed: Contrasts, thresholds: FloatArray, draws: int
) -> FalseDiscoveries:
    """The estimate of Tusher, Tibshirani and Chu (2001), applied to centroid contrasts."""
    varying = np.flatnonzero(observed.scale > 0)
    stride = 1 + draws * observed.d.size // _NULL_VALUES
    scales = dict(zip(sample.classes, observed.threshold_scale, strict=True))
    # Both signs are kept for the share of null features, which one-sided zeros would distort.
    signed = replace(method, sign_contrast="both", threshold_scale=scales)
    task = partial(
        _null_draw, signed, method.sign_contrast, sample, observed.s0, thresholds, stride
    )
    results = run_each(task, range(draws), sample.n_jobs, "Permuting")
    null_counts, null_d = zip(*results, strict=True)
    low, high = np.quantile(np.hstack(null_d), [0.25, 0.75])
    d = signed.contrasts(sample).d[:, varying]
    null_share = min(1.0, 2 * float(np.mean((d > low) & (d < high))))
    called = observed.surviving(thresholds)
    typical = np.quantile(null_counts, [0.5, 0.9], axis=0)
    median, upper = np.minimum(1, null_share * typical / np.where(called > 0, called, np.nan))
    return FalseDiscoveries(called, median, upper, null_share)


def _null_draw(
    method: Centroids,
    sign: str,
    sample: Sample,
    s0: float,
    thresholds: FloatArray,
    stride: int,
    draw: int,
) -> tuple[IntArray, FloatArray]:
    null = method.contrasts(sample.with_labels(permuted_labels(sample, draw)), s0)
    return null.one_sided(sign).surviving(thresholds), null.d[:, null.scale > 0][:, ::stride]
