"""Mistakes in the handling of a real study, and in a diagnostic test.

Their kinds are a leak from held-out rows, an option that is dropped, a wrong formula, and an
interval that is too narrow.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..seeding import Fault


def _changed(**fields: Any) -> Callable[..., Any]:
    """Run a member as if its object had these fields."""
    return lambda true, owner, *args: true(replace(owner, **fields), *args)


def without(sample: Any, name: str) -> Any:
    context = replace(sample.rows.context, **{name: None})
    return replace(sample, rows=replace(sample.rows, context=context))


def _fitted_to_all_rows(true: Any, step: Any, sample: Any) -> Any:
    return true(step, sample.cut_from[0] if sample.cut_from else sample)


def _aligned_on_all_rows(true: Any, step: Any, sample: Any) -> Any:
    return _fitted_to_all_rows(true, step, sample)[0], true(step, sample)[1]


def _type_7(_: Any, values: Any, share: float) -> float:
    return float(np.quantile(values, share))


def _training_scores(_: Any, method: Any, sample: Any, folds: Any) -> Any:
    return method.fit(sample).log_scores(sample.x)


def _one_limit(true: Any, count: int, level: float) -> bool:
    return bool(true(count, level) and count > 100)


def _unpaired(true: Any, first: Any, second: Any) -> Any:
    """The second method's rows in another order within each class."""
    order = np.arange(first.nobs)
    for k in np.unique(first.y):
        order[first.y == k] = order[first.y == k][::-1]
    return true(first, replace(second, prediction=second.prediction.take(order)))


def _intercepts_lost(true: Any, results: Any) -> Any:
    formula = true(results)
    return replace(formula, intercepts=0 * formula.intercepts)


def _repeats_as_rows(true: Any, intervals: Any, *args: Any) -> tuple[float, float]:
    rate, rows = true(intervals, *args)
    return rate, rows * len(args[0])


def _first_repeat(true: Any, y: Any, log_posterior: Any, *strata: Any) -> Any:
    return true(y, log_posterior[:1], *strata)


def _known_mean(true: Any, envelope: Any, x: Any) -> Any:
    return true(replace(envelope, spread=envelope.spread / np.sqrt(1 + 1 / envelope.counts)), x)


def _as_if_untuned(_: Any, procedure: Any, sample: Any) -> Any:
    return procedure.method.fit_and_hold_out(sample)[1]


_IMPUTE, _CUTOFF = "preprocess.impute:", "postprocess.cutoff:SetCutoff."
_ALIGN, _ACCURACY = "preprocess.batches:AlignBatches.fit_apply", "assessment.accuracy:Accuracy."
_INTERVALS, _RESULTS = "stats.intervals:Intervals.", "models.results:Results."
_LEAKS = (
    Fault(
        "Gaps filled from all the rows",
        "EST-1",
        f"{_IMPUTE}ImputeWithDraws.fit",
        _fitted_to_all_rows,
    ),
    Fault("Batches aligned outside the fold", "EST-1", _ALIGN, _aligned_on_all_rows),
    Fault(
        "The panel picked outside the fold",
        "EST-1",
        "preprocess.panel:SelectPanel.fit",
        _fitted_to_all_rows,
    ),
    Fault(
        "A batch that is left out whole, scored without adapting to it",
        "MET-9",
        "methods.site:with_training_mix",
        lambda _, fitted, *rest: fitted,
    ),
    Fault(
        "The cut-off set from training scores",
        "DEC-1",
        "methods.nsc:Centroids.refitted",
        _training_scores,
    ),
    Fault(
        "Prediction sets from training scores",
        "DEC-2",
        f"{_RESULTS}error_estimate",
        lambda _, results: results.resubstitution(),
    ),
    Fault(
        "A tuned rule's cut-off set from the scores that tuned it",
        "DEC-1",
        "procedure.procedure:Procedure._nested",
        _as_if_untuned,
    ),
    Fault("Replicates overlooked", "EST-5", "stats.replicates:_tight_sets", lambda *_: []),
    Fault(
        "Replicates in other batches overlooked",
        "EST-5",
        "stats.replicates:find_replicates",
        lambda true, x, y, _: true(x, y),
    ),
    Fault(
        "Training rows in a test set overlooked",
        "NEW-1",
        "stats.overlap:_are_rare",
        lambda _, values: np.zeros(len(values), dtype=bool),
    ),
)
_DROPPED = (
    Fault(
        "The AUC pooled over batches",
        "MET-9",
        "stats.intervals:auc_influence",
        lambda true, y, scores, *_: true(y, scores),
    ),
    Fault(
        "Repeats that reuse their folds",
        "EST-1",
        "procedure.folds:stratified_folds",
        lambda true, sample, count, *_: true(sample, count),
    ),
    Fault(
        "Each row of a group counted in the calibration",
        "CAL-1",
        "procedure.sample:Sample.independence",
        lambda _, sample: np.ones(len(sample)),
    ),
    Fault(
        "The AUC of the first repeat alone", "MET-1", "stats.intervals:auc_influence", _first_repeat
    ),
    Fault(
        "Covariates dropped from new rows",
        "CVT-1",
        "postprocess.calibration:Calibration.deviations",
        lambda true, *args: 0 * true(*args),
    ),
    Fault(
        "Near-copies let into a panel",
        "PAN-1",
        "stats.forward:_copy_finder",
        lambda _, z, *__: lambda feature: np.arange(z.shape[1]) == feature,
    ),
    Fault(
        "The formula's intercepts lost",
        "PAN-1",
        "models.panel:PanelResults.formula",
        _intercepts_lost,
    ),
    Fault(
        "The cut-off ignored in the calls",
        "DEC-1",
        "postprocess.cutoff:Cutoff.apply",
        _changed(positive=None),
    ),
    Fault("One limit for every class's set", "DEC-2", "postprocess.sets:_is_enough", _one_limit),
    Fault("The second class always positive", "MET-1", f"{_ACCURACY}_positive", lambda *_: 1),
    Fault(
        "The prevalence ignored",
        "MET-7",
        f"{_ACCURACY}at_prevalence",
        lambda _, assessment, prevalence: assessment.metrics,
    ),
    Fault(
        "Net benefit at the study's own prevalence",
        "MET-7",
        f"{_ACCURACY}net_benefit_at",
        lambda _, assessment, prevalence: assessment.net_benefit,
    ),
    Fault(
        "A learning curve that always trains on all rows",
        "EST-4",
        "procedure.folds:thinned_folds",
        lambda true, sample, folds, share: folds,
    ),
    Fault("The confidence ignored", "DEC-1", f"{_CUTOFF}_share_beyond", _changed(confidence=None)),
    Fault(
        "Calls in the grey zone", "DEC-1", "postprocess.cutoff:Cutoff.apply", _changed(lower=None)
    ),
    Fault("A site's mix ignored", "NEW-4", "methods.site:Reference.of_mix", _changed(effects=None)),
    Fault("A site's noise taken as real", "NEW-4", "methods.site:_real_share", lambda *_: 1.0),
    Fault("Wild cells called", "NEW-1", "stats.wild:wild_limit", lambda true, z: 10 * true(z)),
)
_FORMULAS = (
    Fault(
        "Covariates left in their own units",
        "CVT-1",
        "postprocess.calibration:covariate_scale",
        lambda true, rows: (true(rows)[0], np.sign(true(rows)[1])),
    ),
    Fault(
        "A panel's features taken as independent",
        "PAN-1",
        "stats.forward:_factor_model",
        lambda true, *args: (0 * true(*args)[0], true(*args)[1]),
    ),
    Fault("The largest panel for the best", "PAN-1", "preprocess.panel:best_size", lambda *_: 50),
    Fault("Quantiles of type 7 for type 6", "DEC-1", "stats.metrics:lower_quantile", _type_7),
    Fault(
        "Parts measured from zero",
        "SEL-1",
        "models.lda:LDAResults._linear_form",
        lambda true, results: (0 * true(results)[0], true(results)[1]),
    ),
    Fault(
        "Tied scores counted as 0 in the AUC",
        "MET-1",
        "stats.metrics:placements",
        lambda true, score, is_positive, strata: true(
            score - 1e-8 * is_positive, is_positive, strata
        ),
    ),
    Fault(
        "Typicality without its √(1 + 1/n)",
        "DIA-1",
        "stats.typicality:Envelope.typicality",
        _known_mean,
    ),
    Fault(
        "Unadjusted p-values for q-values",
        "SEL-1",
        "stats.testing:q_values",
        lambda _, pvalues: pvalues,
    ),
    Fault(
        "Skewed features tested on their raw values",
        "SEL-1",
        "stats.differences:_nearest_normal",
        lambda _, values, origin: values,
    ),
    Fault(
        "Calibration in the large without its offset",
        "MET-1",
        f"{_INTERVALS}_logistic",
        lambda true, intervals, cases, design, offset: true(intervals, cases, design, None),
    ),
    Fault(
        "The other class's risk in the curves",
        "MET-7",
        f"{_ACCURACY}_risks",
        lambda true, assessment: 1 - true(assessment),
    ),
    Fault(
        "A row added to each cell of a χ² test",
        "DIA-1",
        "stats.association:categorical_association",
        lambda true, counts: true(counts + 1),
    ),
)
_INTERVAL_FAULTS = (
    Fault("Groups ignored in a proportion", "MET-1", f"{_INTERVALS}rate", _changed(groups=None)),
    Fault("Repeats counted as new rows", "MET-1", f"{_INTERVALS}rate", _repeats_as_rows),
    Fault("Groups ignored in the AUC", "MET-1", f"{_INTERVALS}_variance", _changed(groups=None)),
    Fault("90% limits for a likelihood ratio", "MET-1", f"{_INTERVALS}ratio", _changed(alpha=0.1)),
    Fault(
        "Differences taken as unpaired", "CMP-1", "assessment.comparison:_differences", _unpaired
    ),
    Fault(
        "Cohorts pooled as if they did not differ",
        "MET-9",
        "stats.pooling:random_effects",
        lambda true, rates, rows, alpha: true(0 * rates + rates.mean(), rows, alpha),
    ),
    Fault(
        "Added value taken as from a test set",
        "CVT-1",
        f"{_INTERVALS}auc_difference",
        _changed(inflation=1.0),
    ),
)
FAULTS = (*_LEAKS, *_DROPPED, *_FORMULAS, *_INTERVAL_FAULTS)
