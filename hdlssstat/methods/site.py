"""Bringing a new site's rows to the training rows, from reference rows of known or stated class."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import Any, cast

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, indicator, reciprocal
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.numerics.moments import ClassMoments, pooled_moments
from hdlssstat.numerics.scores import row_centred
from hdlssstat.numerics.symbolic import Columns, Program
from hdlssstat.postprocess.shifts import Shift
from hdlssstat.preprocess.batches import Target, inflation, on_lines
from hdlssstat.preprocess.impute import Imputation
from hdlssstat.procedure.contract import HeldOut, Rule, RuleT
from hdlssstat.procedure.prediction import Prediction
from hdlssstat.procedure.procedure import Fitted
from hdlssstat.procedure.rows import Rows
from hdlssstat.procedure.sample import Sample, Transform, raw_columns_by_step
from hdlssstat.records import record

# With fewer, a site's mean is mostly noise, and says too much about each patient.
LEAST_ROWS = 5
# So many training rows show how far a rule's scores move with the class means.
_MOVED_ROWS = 30
# A site may be another platform, so its own spread in a feature counts for more than a batch's.
_PRIOR_ROWS = 5
# A site's SD counts as noise up to this many times the target's. Beyond, it is its larger units.
_WIDEST = 2
# Amounts whose SD is this share of their mean are skewed, and a few rows say little of that SD.
_SKEWED = 0.5
_NOISE = 2**2  # in squared standard errors


@record("site.transform")
@dataclass(frozen=True, eq=False)
class SiteLines(Transform):
    """slope × x + intercept, for each feature."""

    slopes: FloatArray
    intercepts: FloatArray
    strength: float  # the share of the reference rows' difference that was taken for real
    replaced: Transform | None = None  # the training rows' imputation, which the site's may replace
    unseen: IntArray | None = None  # the features that the reference rows did not show

    def apply(self, rows: Rows) -> Rows:
        one = np.zeros(len(rows), np.intp)
        return rows.with_features(on_lines(rows.x, one, self.slopes[None], self.intercepts[None]))

    def describe(self) -> str:
        if self.strength == 0:
            return "found the site's rows like the training rows, and left them as they are"
        return (
            f"removed {self.strength:.0%} of the difference in mean and spread between the site's "
            "reference rows and the training rows"
        )

    def written(self, columns: Columns, program: Program) -> Columns:
        return {j: x * self.slopes[j] + self.intercepts[j] for j, x in columns.items()}


@record("site.kinds")
@dataclass(frozen=True, eq=False)
class Kinds:
    """What each feature is, which decides how a site may differ in it."""

    is_indicator: BoolArray  # all zeros and ones, which no instrument shifts
    is_continuous: BoolArray  # no value is in as many rows as half of a class
    # Of a skewed amount, which a site multiplies: the variance over the squared mean, within
    # classes. It is zero for any other feature.
    dispersion: FloatArray

    @classmethod
    def of(cls, sample: Sample, target: Target) -> Kinds:
        x, moments, reach = sample.x, sample.moments, max(1, sample.counts.min() // 2)
        square = target.variance * (1 - 1 / len(x)) + target.mean**2
        is_indicator = np.isclose(target.typical, 1) & np.isclose(square, target.mean)
        is_amount, is_continuous = np.zeros((2, x.shape[1]), bool)
        filled = np.flatnonzero(target.is_centred & ~is_indicator)
        for part in x.column_slices(len(filled)):
            values = np.sort(x.dense(filled[part]).T).T
            is_amount[filled[part]] = _are_amounts(values, _SKEWED)
            is_continuous[filled[part]] = (values[reach:] > values[:-reach]).all(axis=0)
        relative = (moments.squares * reciprocal(moments.means**2)).sum(axis=0)
        return cls(is_indicator, is_continuous, is_amount * relative / max(1, moments.residual_df))

    @classmethod
    def unknown(cls, width: int) -> Kinds:
        return cls(np.zeros(width, bool), np.zeros(width, bool), np.zeros(width))

    def effects(self, moments: ClassMoments, share: float) -> FloatArray:
        """That share of each class's shift. Of an amount it is a share of the log ratio.

        A ratio keeps all that lies beyond its noise, since a class of far higher values would
        otherwise swamp the mean of the others.
        """
        effects, amounts = share * moments.shifts, np.flatnonzero(self.dispersion)
        ratios, counts = moments.means[:, amounts] / moments.centre[amounts], moments.counts
        logs = np.log(ratios.clip(np.finfo(float).tiny))
        noise = _NOISE * self.dispersion[amounts] / counts[:, None]
        ratios = np.exp(logs * np.maximum(share, 1 - noise / np.maximum(logs**2, noise)))
        ratios /= counts @ ratios / counts.sum()
        effects[:, amounts] = moments.centre[amounts] * (ratios - 1)
        return effects


@record("site.reference")
@dataclass(frozen=True, eq=False)
class Reference:
    """The training rows as a rule saw them: what a new site is brought to."""

    target: Target
    # (classes, features): each class's mean less the overall one, as far as new rows bear it out.
    effects: FloatArray | None = None
    scores: FloatArray | None = None  # (classes, classes): each class's mean held-out scores
    kinds: Kinds | None = None

    @classmethod
    def of(cls, sample: Sample, fitted: Fitted[Any], held_out: FloatArray | None) -> Reference:
        """Without the method's held-out scores, it serves only sites of the training mix."""
        found, moments = cls.for_training_mix(sample, fitted, held_out), sample.moments
        if found.scores is None:
            return replace(found, effects=None if held_out is None else moments.shifts)
        share = _borne_out(fitted.rule, sample, found.scores)
        return replace(found, effects=found.known_kinds.effects(moments, share))

    @classmethod
    def for_training_mix(
        cls, sample: Sample, fitted: Fitted[Any], held_out: FloatArray | None
    ) -> Reference:
        target = Target.of(sample.x, sample.moments.centre, sample.moments.total_variance)
        scores = None if held_out is None else _class_scores(sample, fitted, held_out)
        return cls(target, None, scores, Kinds.of(sample, target))

    @property
    def known_kinds(self) -> Kinds:
        return self.kinds or Kinds.unknown(len(self.target.mean))

    def of_mix(self, mix: FloatArray, usual: FloatArray) -> Target:
        """The mean and spread that training rows would have, with this mix for their own."""
        target, effects, dispersion = self.target, self.effects, self.known_kinds.dispersion
        if effects is None:
            return target
        shift = (mix - usual) @ effects
        variance = (target.variance + (mix - usual) @ effects**2 - shift**2).clip(0)
        # An amount varies in proportion to its level.
        means, is_amount = target.mean + effects, dispersion > 0
        own, given = (
            (1 + dispersion) * (each @ means**2) - (each @ means) ** 2 for each in (mix, usual)
        )
        return Target(
            target.mean + shift,
            np.where(is_amount, target.variance * own * reciprocal(given), variance),
            target.is_centred,
            target.typical * (1 + is_amount * shift * reciprocal(target.mean)),
        )


def at_site(
    fitted: Fitted[RuleT],
    reference: Reference,
    rows: Rows,
    mix: FloatArray,
    usual: FloatArray,
    labelled: float = 0,
) -> Fitted[RuleT]:
    """The model for a site whose rows have a `mix` of classes, where training had the `usual` one.

    `labelled` is the share of those rows whose class is known.
    """
    impute = getattr(fitted.site, "replaced", None) or fitted.impute
    fitted = replace(fitted, impute=impute, site=None, offset=None)
    whole, prepared = reference.of_mix(mix, usual), fitted.prepare(rows).x
    kinds = reference.known_kinds
    unseen = _unseen_columns(fitted, rows, prepared, kinds)
    is_used = np.zeros(len(whole.mean), bool)
    is_used[fitted.rule.columns] = True
    is_used[unseen] = is_used[_coded_alike(prepared, kinds)] = False
    columns = np.flatnonzero(is_used)
    target = Target(*(part[columns] for part in astuple(whole)))
    # A wild value in a feature that the rule does not use is no fault.
    screen = replace(whole, variance=whole.variance * is_used)
    kept, x = screen.without_faults(prepared)
    if fitted.impute is not None and _real_share(pooled_moments(x.select(columns)), target) > 0:
        # A training value would stand out from the site's own once those are moved.
        rows = rows.take(kept)
        fitted = replace(fitted, impute=cast(Imputation, fitted.impute).within(rows.x))
        x = screen.without_faults(fitted.prepare(rows).x)[1]
    cohort = pooled_moments(x.select(columns))
    strength = _real_share(cohort, target)
    # A site whose values are negative, or hardly skewed, has another scale, such as logarithms.
    is_multiplied = kinds.dispersion[columns] > 0
    is_multiplied[is_multiplied] = _are_amounts(x.dense(columns[is_multiplied]), _SKEWED / 2)
    target = replace(target, is_centred=target.is_centred & ~is_multiplied)
    own_slopes, own_intercepts = target.reached_from(cohort, prior_rows=_PRIOR_ROWS)
    own = 1 + strength * (own_slopes - 1), strength * own_intercepts

    def lines(factor: float, faded_to: FloatArray) -> SiteLines:
        slopes, intercepts = np.ones(len(is_used)), np.zeros(len(is_used))
        slopes[columns], intercepts[columns] = target.widened(*own, factor)
        # What the site adds to a feature that it has not shown is unknown, so that one fades out.
        slopes[unseen] -= strength
        intercepts[unseen] = strength * (whole.is_centred * faded_to)[unseen]
        return SiteLines(slopes, intercepts, strength, impute, unseen)

    # Labelled rows stand for other patients, who will spread more widely than they do. Half of
    # that is beyond the target. Unlabelled rows are mostly themselves the ones to be called.
    wider = inflation(max(len(x), 2), _PRIOR_ROWS) ** (strength * labelled)
    tamer = wider ** (-strength / 2)
    fitted = replace(fitted, site=lines(tamer, reference.target.mean))
    if reference.scores is None:
        return fitted
    # Equal means do not give equal scores under a rule that is not linear. A stated mix is less
    # sure than labels, so its scores and its features then count equally.
    scores = row_centred(fitted.rule.log_scores(lines(tamer * wider, whole.mean).apply(Rows(x)).x))
    offsets = strength * (1 + labelled) / 2 * (mix @ reference.scores - scores.mean(axis=0))
    return replace(fitted, offset=Shift(offsets))


def _coded_alike(prepared: Matrix, kinds: Kinds) -> IntArray:
    """The indicators that are all zeros and ones at the site too."""
    indicators = np.flatnonzero(kinds.is_indicator)
    recoded = prepared.select(indicators).mapped(lambda values, _: values * (values - 1))
    return indicators[abs(recoded.stored()).sum(axis=0) == 0]


def _unseen_columns(fitted: Fitted[Any], rows: Rows, prepared: Matrix, kinds: Kinds) -> IntArray:
    """The rule's columns in which a site's rows have under two values, or an assay's failure."""
    columns, width = fitted.rule.columns, rows.x.shape[1]
    varying = pooled_moments(prepared).varying
    is_unseen = kinds.is_continuous & ~varying
    if (origins := raw_columns_by_step(fitted.preparation, width)[-1]) is not None:
        is_unseen |= (len(rows) - np.bincount(rows.x.gaps[1], minlength=width))[origins] < 2
    return columns[is_unseen[columns]]


def with_training_mix(
    fitted: Fitted[RuleT], sample: Sample, held_out: list[HeldOut], rows: Rows
) -> Fitted[RuleT]:
    """A fold's model, for a batch that the fold left out."""
    if len(rows) < LEAST_ROWS or len(fitted.rule.columns) == 0:
        return fitted
    usual, scores = sample.counts / len(sample), held_out[0].scores if held_out else None
    return at_site(fitted, Reference.for_training_mix(sample, fitted, scores), rows, usual, usual)


def _class_scores(sample: Sample, fitted: Fitted[Any], held_out: FloatArray) -> FloatArray | None:
    """Each class's mean held-out scores; None if a class has no row that was scored in full."""
    rows = np.flatnonzero(np.isfinite(held_out).all(axis=1))
    if len(np.unique(sample.y[rows])) < sample.n_classes:
        return None
    found = Prediction.of(held_out[rows])
    if fitted.offset is not None:
        found = fitted.offset.apply(found, sample.rows.take(rows), None)
    members = indicator(sample.y[rows], sample.n_classes)
    return (members / members.sum(axis=0)).T @ row_centred(found.log_posterior)


def _are_amounts(values: FloatArray, least_share: float) -> BoolArray:
    """The columns that are never negative, and whose SD is at least that share of their mean."""
    found = values.min(axis=0) >= 0
    found[found] = values[:, found].std(axis=0) >= least_share * values[:, found].mean(axis=0)
    return found


def _borne_out(rule: Rule, sample: Sample, scores: FloatArray) -> float:
    """How much of the difference between the class means held-out `scores` show, from 0 to 1.

    The rule was fitted to the noise in those means, so it scores them farther apart than it does
    the classes of new rows.
    """
    rows, shifts = np.arange(0, len(sample), 1 + len(sample) // _MOVED_ROWS), sample.moments.shifts
    residuals = sample.x.detach(rows).dense() - shifts[sample.y[rows]]
    implied = np.array(
        [row_centred(rule.log_scores(Matrix(residuals + own))).mean(axis=0) for own in shifts]
    )
    shares = sample.counts / len(sample)
    found, expected = (shares @ (each.diagonal() - shares @ each) for each in (scores, implied))
    return float(np.clip(found / expected, 0, 1)) if expected > 0 else 0.0


def _real_share(moments: ClassMoments, target: Target) -> float:
    """The share of the rows' difference from a target that their own noise does not explain."""
    (count,) = moments.counts
    variance = _PRIOR_ROWS * target.variance + count * moments.total_variance
    unit = reciprocal(np.minimum(variance / (_PRIOR_ROWS + count), _WIDEST**2 * target.variance))
    ratio = count * np.sum((moments.centre - target.mean) ** 2 * unit) / ((unit > 0).sum() or 1)
    return float(1 - 1 / max(1, ratio))
