"""Mistakes in the classifiers, and in the steps before them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..seeding import Listing, changed


def _plus_in_standard_error(true: Any, method: Any, sample: Any, *args: Any) -> Any:
    fit = true(method, sample, *args)
    wrong = np.sqrt(1 / sample.counts + 1 / len(sample))
    return replace(fit, d=fit.d * (fit.standard_error / wrong)[:, None], standard_error=wrong)


def _self_rank_kept(true: Any, method: Any, sample: Any) -> Any:
    profiler, profiles = true(method, sample)
    own, sizes = (np.arange(len(sample)), sample.y), sample.counts[sample.y]
    profiles[own] = (profiles[own] * (sizes - 1) + 1) / sizes
    return profiler, profiles


def _prepared_once(true: Any, sample: Any, rows: Any) -> Any:
    """A fold whose steps were fitted to all the rows."""
    part = true(sample.with_features(sample.x), rows)
    return replace(part, transforms=sample.transforms)


def _means(true: Any, step: Any, sample: Any) -> Any:
    means = np.ma.masked_invalid(sample.x.dense()).mean(axis=0).filled(0)
    return replace(true(step, sample), fill=means)


def _one_unit(true: Any, amounts: Any) -> Any:
    units = true(amounts)
    return units if np.isnan(units).all() else np.full(len(units), np.nanmedian(units))


def _class_effect_lost(true: Any, step: Any, sample: Any) -> Any:
    alignment = true(step, sample)[0]
    return alignment, alignment.apply(sample.rows)


_CONTRASTS = "methods.nsc:Centroids.contrasts"
AUC_OVER_BATCHES = "stats.intervals:auc_influence", lambda true, y, scores, *_: true(y, scores)
FAULTS: Listing = {
    "NSC-1: A plus for the minus in mₖ": (_CONTRASTS, _plus_in_standard_error),
    "NSC-1: N for N − K in the pooled variance": (
        "numerics.moments:ClassMoments.pooled_variance",
        lambda true, moments: true(moments) * (1 - len(moments.counts) / moments.counts.sum()),
    ),
    "NSC-1: The prior dropped from shrunken centroids": (
        "methods.nsc:CentroidRule.log_scores",
        lambda true, rule, x: true(rule, x) - rule.contrasts.log_prior,
    ),
    "NSC-1: Costs ignored in tuning": (
        "methods.nsc:Centroids.fit_and_hold_out",
        lambda true, method, sample: true(method, replace(sample, costs=None)),
    ),
    "RNK-1: The self-rank kept in a profile": ("methods.rank:Profiles.profile", _self_rank_kept),
    "RNK-1: Pooling ignored": ("methods.rank:Profiles.fit", changed(pooling=0)),
    "RNK-1: Ties split by rounding": (
        "numerics.distances:tie_width",
        lambda true, *args: 0 * true(*args),
    ),
    "LDA-1: The prior dropped from LDA": (
        "methods.lda:LinearRule.log_scores",
        lambda true, rule, x: true(rule, x) - rule.log_prior,
    ),
    "QDA-1: n for n − 1 in a class's covariance": (
        "methods.gaussians:Estimation.fit",
        changed(estimator="mle"),
    ),
    "QDA-1: The log determinant dropped from QDA": (
        "methods.qda:QuadraticRule.log_scores",
        lambda true, rule, x: true(rule, x) + rule.gaussians.log_determinants / 2,
    ),
    "COV-1: One degree of freedom too many in the shrinkage intensity": (
        "numerics.covariance:Covariance.analytic_intensity",
        lambda true, covariance, df: true(covariance, df + 1),
    ),
    "COV-1: The t estimator's ν ignored": ("methods.gaussians:Estimation.fit", changed(nu=5)),
    "COV-1: Plug-in prediction for debiased": (
        "methods.densities:log_densities",
        lambda true, fit, x, form: true(fit, x, "plug-in" if form == "debiased" else form),
    ),
    "TAB-1: One residual degree of freedom too many in MANOVA": (
        "stats.canonical:manova",
        lambda true, values, size, between, within: true(values, size, between, within + 1),
    ),
    "DST-1: The bias correction skipped": (
        "methods.distance:Nearest.fit",
        changed(correct_bias=False),
    ),
    "MFA-1: A row counted as its own neighbour": (
        "methods.mfa:Marginal.fit",
        lambda true, method, sample: true(replace(method, k1=method.k1 - 1), sample),
    ),
    "AUT-1: The prior dropped from the automatic classifier": (
        "procedure.procedure:Procedure.fit_and_hold_out",
        lambda true, stages, sample: true(stages, replace(sample, prior=sample.prior**0)),
    ),
    "AUT-1: The sign of the class-size term flipped in the automatic classifier's members": (
        "methods.auto.ridge:_noise",
        lambda true, *args: -true(*args),
    ),
    "AUT-1: The weights of the automatic classifier left at their starting values": (
        "methods.auto.calibration:LogLoss.stacked",
        lambda _, loss, scores, start, stiffness: start,
    ),
    "NUM-1: Zeros left out of a sparse feature's sum of squares": (
        "numerics.moments:_sparse_moments",
        lambda true, x: (true(x)[0], true(x)[1] - (x.toarray() == 0).sum(0) * true(x)[0] ** 2),
    ),
    "PRE-1: Features screened outside the fold": (
        "procedure.sample:Sample.without",
        _prepared_once,
    ),
    "LOG-1: The lasso's penalty 2% too large": (
        "stats.elastic_net:ElasticNet.solved",
        lambda true, net, start, penalty, *args: true(net, start, 1.02 * penalty, *args),
    ),
    "LOG-2: A forest's thresholds slightly too low": (
        "methods.foreign_arrays:Forest._votes",
        lambda true, forest, values: true(forest, values + 0.05),
    ),
    "NUM-2: Data held in single precision": (
        "models.model:Model.__init__",
        lambda true, model, y, x, **options: true(model, y, x.astype(np.float32), **options),
    ),
    "PRE-2: Means for medians in gaps": ("preprocess.impute:ImputeWithDraws.fit", _means),
    "PRE-2: A detection limit overlooked": ("preprocess.impute:_censoring", lambda *_: 0.0),
    "PRE-2: Constants for every gap": ("preprocess.gap_shares:cap_on_constants", lambda *_: np.inf),
    "PRE-3: Deeper libraries not thinned": ("preprocess.thinning:_strength", lambda *_: 0.0),
    "PRE-3: Counts per thousand for the median library": (
        "preprocess.libraries:LibraryScaling.apply",
        changed(size=1e3),
    ),
    "PRE-4: An unbalanced batch's class effect lost": (
        "preprocess.batches:AlignBatches.fit_apply",
        _class_effect_lost,
    ),
    "PRE-4: Batch offsets dropped": ("postprocess.offsets:Offsets.of", lambda *_: 0.0),
    "PRE-4: The AUC pooled over batches": AUC_OVER_BATCHES,
    "PRE-5: Proportions taken to share one depth": ("preprocess.reads:row_units", _one_unit),
    "PRE-5: Counts not recognised": ("preprocess.profile:_are_reads", lambda *_: False),
}
