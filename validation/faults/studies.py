"""Mistakes in the handling of a real study, and in a diagnostic test.

Their kinds are a leak from held-out rows, an option that is dropped, a wrong formula, and an
interval that is too narrow.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..seeding import Listing, changed
from .methods import AUC_OVER_BATCHES


def _fitted_to_all_rows(true: Any, step: Any, sample: Any) -> Any:
    return true(step, sample.cut_from[0] if sample.cut_from else sample)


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


def _known_mean(true: Any, envelope: Any, x: Any) -> Any:
    return true(replace(envelope, spread=envelope.spread / np.sqrt(1 + 1 / envelope.counts)), x)


_IMPUTE, _CUTOFF = "preprocess.impute:", "postprocess.cutoff:SetCutoff."
_ALIGN, _ACCURACY = "preprocess.batches:AlignBatches.fit_apply", "assessment.accuracy:Accuracy."
_INTERVALS, _RESULTS = "stats.intervals:Intervals.", "models.results:Results."
_LEAKS: Listing = {
    "EST-1: Gaps filled from all the rows": (f"{_IMPUTE}ImputeWithDraws.fit", _fitted_to_all_rows),
    "EST-1: Batches aligned outside the fold": (
        _ALIGN,
        lambda true, *args: (_fitted_to_all_rows(true, *args)[0], true(*args)[1]),
    ),
    "EST-1: The panel picked outside the fold": (
        "preprocess.panel:SelectPanel.fit",
        _fitted_to_all_rows,
    ),
    "MET-9: A batch that is left out whole, scored without adapting to it": (
        "methods.site:with_training_mix",
        lambda _, fitted, *rest: fitted,
    ),
    "DEC-1: The cut-off set from training scores": (
        "methods.nsc:Centroids.refitted",
        lambda _, method, sample, folds: method.fit(sample).log_scores(sample.x),
    ),
    "DEC-2: Prediction sets from training scores": (
        f"{_RESULTS}error_estimate",
        lambda _, results: results.resubstitution(),
    ),
    "DEC-1: A tuned rule's cut-off set from the scores that tuned it": (
        "procedure.flattery:unflattered",
        lambda _, scores, *__: scores[-1],
    ),
    "EST-5: Replicates overlooked": ("stats.replicates:_tight_sets", lambda *_: []),
    "EST-5: Replicates in other batches overlooked": (
        "stats.replicates:find_replicates",
        lambda true, x, y, _: true(x, y),
    ),
    "NEW-1: Training rows in a test set overlooked": (
        "stats.overlap:_are_rare",
        lambda _, values: np.zeros(len(values), dtype=bool),
    ),
}
_DROPPED: Listing = {
    "MET-9: The AUC pooled over batches": AUC_OVER_BATCHES,
    "EST-1: Repeats that reuse their folds": (
        "procedure.folds:stratified_folds",
        lambda true, sample, count, *_: true(sample, count),
    ),
    "CAL-1: Each row of a group counted in the calibration": (
        "procedure.sample:Sample.independence",
        lambda _, sample: np.ones(len(sample)),
    ),
    "MET-1: The AUC of the first repeat alone": (
        "stats.intervals:auc_influence",
        lambda true, y, log_posterior, *strata: true(y, log_posterior[:1], *strata),
    ),
    "CVT-1: Covariates dropped from new rows": (
        "postprocess.calibration:Calibration.deviations",
        lambda true, *args: 0 * true(*args),
    ),
    "PAN-1: Near-copies let into a panel": (
        "stats.forward:_copy_finder",
        lambda _, z, *__: lambda feature: np.arange(z.shape[1]) == feature,
    ),
    "PAN-1: The formula's intercepts lost": ("models.panel:PanelResults.formula", _intercepts_lost),
    "DEC-1: The cut-off ignored in the calls": (
        "postprocess.cutoff:Cutoff.apply",
        changed(positive=None),
    ),
    "DEC-2: One limit for every class's set": (
        "postprocess.sets:_is_enough",
        lambda true, count, level: bool(true(count, level) and count > 100),
    ),
    "MET-1: The second class always positive": (f"{_ACCURACY}_positive", lambda *_: 1),
    "MET-7: The prevalence ignored": (
        f"{_ACCURACY}at_prevalence",
        lambda _, assessment, prevalence: assessment.metrics,
    ),
    "MET-7: Net benefit at the study's own prevalence": (
        f"{_ACCURACY}net_benefit_at",
        lambda _, assessment, prevalence: assessment.net_benefit,
    ),
    "EST-4: A learning curve that always trains on all rows": (
        "procedure.folds:thinned_folds",
        lambda true, sample, folds, share: folds,
    ),
    "DEC-1: The confidence ignored": (f"{_CUTOFF}_share_beyond", changed(confidence=None)),
    "DEC-1: Calls in the grey zone": ("postprocess.cutoff:Cutoff.apply", changed(lower=None)),
    "NEW-4: A site's mix ignored": ("methods.site:Reference.of_mix", changed(effects=None)),
    "NEW-4: A site's noise taken as real": ("methods.site:_real_share", lambda *_: 1.0),
    "NEW-1: Wild cells called": ("stats.wild:wild_limit", lambda true, z: 10 * true(z)),
}
_FORMULAS: Listing = {
    "CVT-1: Covariates left in their own units": (
        "postprocess.calibration:covariate_scale",
        lambda true, rows: (true(rows)[0], np.sign(true(rows)[1])),
    ),
    "PAN-1: A panel's features taken as independent": (
        "stats.forward:_factor_model",
        lambda true, *args: (0 * true(*args)[0], true(*args)[1]),
    ),
    "PAN-1: The largest panel for the best": ("preprocess.panel:best_size", lambda *_: 50),
    "DEC-1: Quantiles of type 7 for type 6": (
        "stats.metrics:lower_quantile",
        lambda _, values, share: float(np.quantile(values, share)),
    ),
    "SEL-1: Parts measured from zero": (
        "models.lda:LDAResults._linear_form",
        lambda true, results: (0 * true(results)[0], true(results)[1]),
    ),
    "MET-1: Tied scores counted as 0 in the AUC": (
        "stats.metrics:placements",
        lambda true, score, is_positive, strata: true(
            score - 1e-8 * is_positive, is_positive, strata
        ),
    ),
    "DIA-1: Typicality without its √(1 + 1/n)": (
        "stats.typicality:Envelope.typicality",
        _known_mean,
    ),
    "SEL-1: Unadjusted p-values for q-values": (
        "stats.testing:q_values",
        lambda _, pvalues: pvalues,
    ),
    "SEL-1: Skewed features tested on their raw values": (
        "stats.differences:_nearest_normal",
        lambda _, values, origin: values,
    ),
    "MET-1: Calibration in the large without its offset": (
        f"{_INTERVALS}_logistic",
        lambda true, intervals, cases, design, offset: true(intervals, cases, design, None),
    ),
    "MET-7: The other class's risk in the curves": (
        f"{_ACCURACY}_risks",
        lambda true, assessment: 1 - true(assessment),
    ),
    "DIA-1: A row added to each cell of a χ² test": (
        "stats.association:categorical_association",
        lambda true, counts: true(counts + 1),
    ),
}
_INTERVAL_FAULTS: Listing = {
    "MET-1: Groups ignored in a proportion": (f"{_INTERVALS}rate", changed(groups=None)),
    "MET-1: Repeats counted as new rows": (f"{_INTERVALS}rate", _repeats_as_rows),
    "MET-1: Groups ignored in the AUC": (f"{_INTERVALS}_variance", changed(groups=None)),
    "MET-1: 90% limits for a likelihood ratio": (f"{_INTERVALS}ratio", changed(alpha=0.1)),
    "CMP-1: Differences taken as unpaired": ("assessment.comparison:_differences", _unpaired),
    "MET-9: Cohorts pooled as if they did not differ": (
        "stats.pooling:random_effects",
        lambda true, rates, rows, alpha: true(0 * rates + rates.mean(), rows, alpha),
    ),
    "CVT-1: Added value taken as from a test set": (
        f"{_INTERVALS}auc_difference",
        changed(inflation=1.0),
    ),
}
FAULTS = _LEAKS | _DROPPED | _FORMULAS | _INTERVAL_FAULTS
