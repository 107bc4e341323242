"""Mistakes in the classifiers, and in the steps before them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..seeding import Fault


def _with_options(**changes: Any) -> Callable[..., Any]:
    """Run a method as if it had been given other options."""
    return lambda true, method, *args, **options: true(replace(method, **changes), *args, **options)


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


def _tuned_for_errors(true: Any, method: Any, sample: Any) -> Any:
    return true(method, replace(sample, costs=None))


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
FAULTS = (
    Fault("A plus for the minus in mₖ", "NSC-1", _CONTRASTS, _plus_in_standard_error),
    Fault(
        "N for N − K in the pooled variance",
        "NSC-1",
        "numerics.moments:ClassMoments.pooled_variance",
        lambda true, moments: true(moments) * (1 - len(moments.counts) / moments.counts.sum()),
    ),
    Fault(
        "The prior dropped from shrunken centroids",
        "NSC-1",
        "methods.nsc:CentroidRule.log_scores",
        lambda true, rule, x: true(rule, x) - rule.contrasts.log_prior,
    ),
    Fault(
        "Costs ignored in tuning",
        "NSC-1",
        "methods.nsc:Centroids.fit_and_hold_out",
        _tuned_for_errors,
    ),
    Fault(
        "The self-rank kept in a profile", "RNK-1", "methods.rank:Profiles.profile", _self_rank_kept
    ),
    Fault("Pooling ignored", "RNK-1", "methods.rank:Profiles.fit", _with_options(pooling=0)),
    Fault(
        "Ties split by rounding",
        "RNK-1",
        "numerics.distances:tie_width",
        lambda true, *args: 0 * true(*args),
    ),
    Fault(
        "The prior dropped from LDA",
        "LDA-1",
        "methods.lda:LinearRule.log_scores",
        lambda true, rule, x: true(rule, x) - rule.log_prior,
    ),
    Fault(
        "n for n − 1 in a class's covariance",
        "QDA-1",
        "methods.gaussians:Estimation.fit",
        _with_options(estimator="mle"),
    ),
    Fault(
        "The log determinant dropped from QDA",
        "QDA-1",
        "methods.qda:QuadraticRule.log_scores",
        lambda true, rule, x: true(rule, x) + rule.gaussians.log_determinants / 2,
    ),
    Fault(
        "One degree of freedom too many in the shrinkage intensity",
        "COV-1",
        "numerics.covariance:Covariance.analytic_intensity",
        lambda true, covariance, df: true(covariance, df + 1),
    ),
    Fault(
        "The t estimator's ν ignored",
        "COV-1",
        "methods.gaussians:Estimation.fit",
        _with_options(nu=5),
    ),
    Fault(
        "Plug-in prediction for debiased",
        "COV-1",
        "methods.densities:log_densities",
        lambda true, fit, x, form: true(fit, x, "plug-in" if form == "debiased" else form),
    ),
    Fault(
        "One residual degree of freedom too many in MANOVA",
        "TAB-1",
        "stats.canonical:manova",
        lambda true, values, size, between, within: true(values, size, between, within + 1),
    ),
    Fault(
        "The bias correction skipped",
        "DST-1",
        "methods.distance:Nearest.fit",
        _with_options(correct_bias=False),
    ),
    Fault(
        "A row counted as its own neighbour",
        "MFA-1",
        "methods.mfa:Marginal.fit",
        lambda true, method, sample: true(replace(method, k1=method.k1 - 1), sample),
    ),
    Fault(
        "The prior dropped from the automatic classifier",
        "AUT-1",
        "procedure.procedure:Procedure.fit_and_hold_out",
        lambda true, stages, sample: true(stages, replace(sample, prior=sample.prior**0)),
    ),
    Fault(
        "The sign of the class-size term flipped in the automatic classifier's members",
        "AUT-1",
        "methods.auto.ridge:_noise",
        lambda true, *args: -true(*args),
    ),
    Fault(
        "The weights of the automatic classifier left at their starting values",
        "AUT-1",
        "methods.auto.calibration:LogLoss.stacked",
        lambda _, loss, scores, start, stiffness: start,
    ),
    Fault(
        "Zeros left out of a sparse feature's sum of squares",
        "NUM-1",
        "numerics.moments:_sparse_moments",
        lambda true, x: (true(x)[0], true(x)[1] - (x.toarray() == 0).sum(0) * true(x)[0] ** 2),
    ),
    Fault(
        "Features screened outside the fold",
        "PRE-1",
        "procedure.sample:Sample.without",
        _prepared_once,
    ),
    Fault(
        "The lasso's penalty 2% too large",
        "LOG-1",
        "stats.elastic_net:ElasticNet.solved",
        lambda true, net, start, penalty, *args: true(net, start, 1.02 * penalty, *args),
    ),
    Fault(
        "A forest's thresholds slightly too low",
        "LOG-2",
        "methods.foreign_arrays:Forest._votes",
        lambda true, forest, values: true(forest, values + 0.05),
    ),
    Fault(
        "Data held in single precision",
        "NUM-2",
        "models.model:Model.__init__",
        lambda true, model, y, x, **options: true(model, y, x.astype(np.float32), **options),
    ),
    Fault("Means for medians in gaps", "PRE-2", "preprocess.impute:ImputeWithDraws.fit", _means),
    Fault("A detection limit overlooked", "PRE-2", "preprocess.impute:_censoring", lambda *_: 0.0),
    Fault("Constants for every gap", "PRE-2", "preprocess.impute:_cap", lambda *_: np.inf),
    Fault("Deeper libraries not thinned", "PRE-3", "preprocess.thinning:_strength", lambda *_: 0.0),
    Fault(
        "Counts per thousand for the median library",
        "PRE-3",
        "preprocess.libraries:LibraryScaling.apply",
        _with_options(size=1e3),
    ),
    Fault(
        "An unbalanced batch's class effect lost",
        "PRE-4",
        "preprocess.batches:AlignBatches.fit_apply",
        _class_effect_lost,
    ),
    Fault("Batch offsets dropped", "PRE-4", "postprocess.offsets:Offsets.of", lambda *_: 0.0),
    Fault(
        "The AUC pooled over batches",
        "PRE-4",
        "stats.intervals:auc_influence",
        lambda true, y, scores, *_: true(y, scores),
    ),
    Fault("Proportions taken to share one depth", "PRE-5", "preprocess.reads:row_units", _one_unit),
    Fault("Counts not recognised", "PRE-5", "preprocess.profile:_are_reads", lambda *_: False),
)
