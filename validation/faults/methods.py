"""Mistakes in the methods, their resampling and their measures."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..seeding import Fault
from .studies import without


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


def _tuned_once(true: Any, procedure: Any, sample: Any, fitted: Any) -> Any:
    method = procedure.method
    if method.is_tuned and hasattr(method, "threshold"):
        procedure = replace(procedure, method=replace(method, threshold=fitted.rule.threshold))
    return true(procedure, sample, fitted)


def _prepared_once(true: Any, sample: Any, rows: Any) -> Any:
    """A fold whose steps were fitted to all the rows."""
    part = true(sample.with_features(sample.x), rows)
    return replace(part, transforms=sample.transforms)


def _fold_priors(true: Any, sample: Any, rows: Any) -> Any:
    part = true(sample, rows)
    return replace(part, prior=part.counts / len(part))


def _wald(_: Any, assessment: Any, alpha: float = 0.05) -> tuple[float, float]:
    rate = assessment.error_rate
    half = 1.96 * np.sqrt(rate * (1 - rate) / assessment.nobs)
    return rate - half, rate + half


def _last_of_tied(true: Any, scores: Any, *args: Any) -> Any:
    return true(scores + 1e-6 * np.arange(scores.shape[-1]), *args)


def _without_size_term(true: Any, step: Any, held_out: Any, sample: Any) -> Any:
    calibration, scores = true(step, held_out, sample)
    return replace(calibration, shift=-sample.log_prior), scores


def _tuned_for_errors(true: Any, method: Any, sample: Any) -> Any:
    return true(method, replace(sample, costs=None))


def _calibrated_on_training_rows(_: Any, method: Any, sample: Any, folds: Any) -> Any:
    return method.fit(sample).log_scores(sample.x)


def _no_wild_cell(true: Any, scale: Any, x: Any) -> Any:
    return true(replace(scale, reach=np.inf), x)


def _no_shared_departure(true: Any, scale: Any, x: Any) -> Any:
    found = true(scale, x)
    return found._replace(shared=0 * found.shared)


_CONTRASTS, _ASSESSMENT = "methods.nsc:Centroids.contrasts", "assessment.assessment:Assessment"
FAULTS = (
    Fault("A plus for the minus in mₖ", "NSC-1", _CONTRASTS, _plus_in_standard_error),
    Fault(
        "N for N − K in the pooled variance",
        "NSC-1",
        "numerics.moments:ClassMoments.pooled_variance",
        lambda true, moments: true(moments) * (1 - len(moments.counts) / moments.counts.sum()),
    ),
    Fault(
        "Hard thresholding for soft",
        "NSC-1",
        "methods.nsc:Contrasts.offsets",
        lambda true, fit, threshold: true(fit, 0.0) * (true(fit, threshold) != 0),
    ),
    Fault(
        "The prior dropped from shrunken centroids",
        "NSC-2",
        "methods.nsc:CentroidRule.log_scores",
        lambda true, rule, x: true(rule, x) - rule.contrasts.log_prior,
    ),
    Fault("The offset percentile ignored", "NSC-3", _CONTRASTS, _with_options(offset_percent=50)),
    Fault(
        "Costs ignored in tuning",
        "NSC-4",
        "methods.nsc:Centroids.fit_and_hold_out",
        _tuned_for_errors,
    ),
    Fault(
        "The self-rank kept in a profile", "RNK-1", "methods.rank:Profiles.profile", _self_rank_kept
    ),
    Fault(
        "The ½ left out of a new row's rank",
        "RNK-1",
        "methods.rank:Profiler.profiles",
        lambda true, *args: true(*args) - 0.5,
    ),
    Fault("Pooling ignored", "RNK-2", "methods.rank:Profiles.fit", _with_options(pooling=0)),
    Fault(
        "Ties split by rounding",
        "RNK-3",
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
        "COV-2",
        "numerics.covariance:Covariance.analytic_intensity",
        lambda true, covariance, df: true(covariance, df + 1),
    ),
    Fault(
        "Shrinkage switched off at full rank",
        "COV-2",
        "methods.gaussians:_Scatters.need_of_shrinkage",
        lambda true, scatters: float(true(scatters) == 1),
    ),
    Fault(
        "The t estimator's ν ignored",
        "COV-3",
        "methods.gaussians:Estimation.fit",
        _with_options(nu=5),
    ),
    Fault(
        "Plug-in prediction for debiased",
        "COV-6",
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
        "Removals left out of the stepwise table",
        "TAB-5",
        "models.classical.results:ClassicalResults.steps",
        lambda true, results: true(results).query("action == 'entered'"),
    ),
    Fault(
        "The bias correction skipped",
        "DST-2",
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
        "The sign of the class-size term flipped in the automatic classifier's calibration",
        "AUT-1",
        "postprocess.calibration:_fit_size_term",
        lambda true, *args: (-true(*args)[0], true(*args)[1]),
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
        "Calibration fitted to the training rows' own scores",
        "CAL-1",
        "procedure.contract:Method.refitted",
        _calibrated_on_training_rows,
    ),
    Fault(
        "The class-size term dropped from new rows",
        "CAL-1",
        "postprocess.calibration:Calibrate.fit",
        _without_size_term,
    ),
    Fault(
        "Calibration without smoothed labels",
        "CAL-1",
        "postprocess.calibration:smoothed_labels",
        lambda true, *args: true(*args).round(),
    ),
    Fault(
        "A textbook rule calibrated unasked",
        "CAL-2",
        "postprocess.calibration:Calibrate.is_needed",
        lambda *_: True,
    ),
    Fault(
        "Resubstitution passed off as leave-one-out",
        "EST-1",
        "models.results:Results.loo",
        lambda _, results: results.resubstitution(),
    ),
    Fault(
        "Priors re-estimated in each fold", "EST-1", "procedure.sample:Sample.without", _fold_priors
    ),
    Fault(
        "Groups split across folds",
        "EST-2",
        "procedure.folds:stratified_folds",
        lambda true, sample, *args: true(without(sample, "groups"), *args),
    ),
    Fault(
        "The threshold tuned outside the fold",
        "EST-3",
        "procedure.procedure:Procedure.leave_one_out",
        _tuned_once,
    ),
    Fault(
        "Features selected outside the fold",
        "EST-3",
        "methods.stepwise:Stepwise.select",
        lambda true, rule, sample: true(rule, sample.cut_from[0] if sample.cut_from else sample),
    ),
    Fault(
        "Features screened outside the fold",
        "PRE-2",
        "procedure.sample:Sample.without",
        _prepared_once,
    ),
    Fault(
        "The observed labels not counted among the permutations",
        "EST-4",
        "assessment.permutation:PermutationTest.pvalue",
        lambda _, test: np.mean(test.null_distribution <= test.statistic),
    ),
    Fault(
        "Folds left unlevelled",
        "EST-5",
        "procedure.folds:levelled_folds",
        lambda true, *args, **options: [fold.of(fold.test) for fold in true(*args, **options)],
    ),
    Fault(
        "The confusion table transposed",
        "MET-1",
        f"{_ASSESSMENT}.confusion",
        lambda true, assessment: true(assessment).T,
    ),
    Fault("Wald's interval for the exact one", "MET-2", f"{_ASSESSMENT}.conf_int", _wald),
    Fault(
        "Log loss in bits",
        "MET-3",
        f"{_ASSESSMENT}.log_loss",
        lambda true, assessment: true(assessment) / np.log(2),
    ),
    Fault(
        "Held-out errors taken as independent",
        "MET-2",
        "stats.intervals:cv_inflation",
        lambda *_: 1.0,
    ),
    Fault(
        "The AUC's variance from one class alone",
        "MET-4",
        "stats.intervals:auc_influence",
        lambda true, y, *args: (true(y, *args)[0], true(y, *args)[1] * y),
    ),
    Fault(
        "A verdict that ignores costs",
        "MET-5",
        "assessment.verdict:verdict",
        lambda true, estimate, *args: true(replace(estimate, costs=None), *args),
    ),
    Fault(
        "Bonferroni's adjustment for Holm's",
        "DIA-1",
        "stats.testing:holm",
        lambda _, pvalues: np.minimum(1, pvalues * len(pvalues)),
    ),
    Fault(
        "n − 1 for n in Mardia's tests",
        "DIA-1",
        "stats.normality:whitened",
        lambda true, points: true(points) * np.sqrt(1 - 1 / len(points)),
    ),
    Fault(
        "Features matched by position",
        "GEN-1",
        "inputs.features:Features.match",
        lambda true, features, new, *args: true(features, np.asarray(new), *args),
    ),
    Fault(
        "The cost matrix transposed",
        "GEN-2",
        "procedure.prediction:Prediction.of",
        lambda true, scores, costs=None, *args: true(
            scores, None if costs is None else costs.T, *args
        ),
    ),
    Fault(
        "The lasso's penalty 2% too large",
        "LOG-1",
        "stats.elastic_net:ElasticNet.solved",
        lambda true, net, start, penalty, *args: true(net, start, 1.02 * penalty, *args),
    ),
    Fault(
        "A forest's thresholds slightly too low",
        "LOG-4",
        "methods.foreign_arrays:Forest._votes",
        lambda true, forest, values: true(forest, values + 0.05),
    ),
    Fault(
        "Ties given to the last class", "GEN-2", "procedure.prediction:Prediction.of", _last_of_tied
    ),
    Fault(
        "Test rows dropped without a count",
        "NEW-1",
        "models.results:Results.evaluate",
        lambda true, *args, **about: replace(true(*args, **about), n_dropped=0),
    ),
    Fault("Another scale accepted", "NEW-2", "stats.shift:Scale.departures", _no_shared_departure),
    Fault("Wild cells overlooked", "NEW-2", "stats.shift:Scale.departures", _no_wild_cell),
    Fault(
        "Data held in single precision",
        "GEN-5",
        "models.model:Model.__init__",
        lambda true, model, y, x, **options: true(model, y, x.astype(np.float32), **options),
    ),
)
