"""Measures of performance, with their intervals."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.assessment.outcomes import Outcomes, of_scored_rows
from hdlssstat.errors import UndefinedError
from hdlssstat.inputs.arguments import choice, number, probability
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray, reciprocal
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.stats.intervals import UNDEFINED, Estimate, Intervals, auc_influence, cv_inflation
from hdlssstat.stats.kappa import weighted_kappa
from hdlssstat.stats.metrics import log_odds, roc_points

LEVEL = 0.05
MAIN_MEASURES = ("auc", "error", "sensitivity", "specificity")
AS_A_TEST_FOR = "as a test for"
_ROWS_PER_RISK, _MOST_RISKS = 15, 10


class Accuracy(Outcomes):
    """Every interval allows for groups, and is widened under cross-validation."""

    def conf_int(self, alpha: float = LEVEL) -> tuple[float, float]:
        """The Clopper-Pearson interval for the error rate.

        It is exact for a test set. Held-out errors are correlated, so under cross-validation the
        rows count for less. Repeats do not narrow it, and groups that err together widen it.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        tuple of float
            The lower and upper limits.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34)
        >>> round(res.evaluate(khan.test_endog, khan.test_exog).conf_int()[1], 3)
        0.168
        """
        _, low, high = self._proportion("error", alpha=number("alpha", alpha, 0, 1))
        return low, high

    @property
    def auc(self) -> float:
        """The area under the ROC curve; for several classes, Hand and Till's mean over pairs.

        With batches, rows are compared only with others of their batch.
        """
        return self._auc.estimate

    @of_scored_rows
    def delong_conf_int(self, alpha: float = LEVEL) -> tuple[float, float]:
        """DeLong's interval for the AUC of `metrics`, as pROC gives it.

        It is too narrow near 1, with few cases, and when held out. That of `metrics` covers.

        Parameters
        ----------
        alpha : float
            One less the confidence level.

        Returns
        -------
        tuple of float
            The lower and upper limits.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "nsc", threshold=4.34, positive="BL")
        >>> res.evaluate(khan.test_endog, khan.test_exog).delong_conf_int()
        (1.0, 1.0)
        """
        intervals = self._intervals(number("alpha", alpha, 0, 1))
        _, low, high = intervals.delong(*self._contrast, self.batch)
        return low, high

    @property
    def metrics(self) -> pd.DataFrame:
        """Measures of accuracy, each with its `estimate` and the `lower` and `upper` 95% limits.

        There are always `error` and `auc`, and for ordered classes the quadratic `weighted_kappa`.
        For a `positive` class against the rest,
        `sensitivity`, `specificity`, `ppv`, `npv`, `lr_positive`, `lr_negative`,
        `calibration_in_the_large` and `calibration_slope` follow, and the table's heading names
        the class. Of 0/1 or logical labels it is 1, unless `positive` says otherwise.
        """
        return self._metrics.copy()

    def kappa(self, weights: str = "quadratic") -> Estimate:
        """Cohen's weighted kappa of the calls, where the labels are an ordered categorical.

        Parameters
        ----------
        weights : {"quadratic", "linear"}
            Whether a miss counts as the square of its distance in classes, or as that distance.

        Returns
        -------
        tuple of float
            The `estimate`, and its `lower` and `upper` 95% limits. They are NaN unless rows of two
            classes got a call.

        Examples
        --------
        >>> import pandas as pd
        >>> import hdlssstat as hs
        >>> grade = pd.Categorical(list("aaabbbccc"), ordered=True)
        >>> res = hs.fit(grade, [[1], [2], [3], [4], [5], [6], [7], [8], [9]], "lda")
        >>> res.resubstitution().kappa("linear").estimate
        1.0
        """
        power = 1 if choice("weights", weights, ("quadratic", "linear")) == "linear" else 2
        if not self.labels.ordered:
            raise UndefinedError(
                "Weighted kappa needs classes that have an order. Fit to an ordered categorical, "
                'as in pd.Categorical(grade, ["low", "mid", "high"], ordered=True).'
            )
        count = len(self.labels.classes)
        return weighted_kappa(self.y, self.prediction.called, count, power, self._intervals())

    def at_prevalence(self, prevalence: float) -> pd.DataFrame:
        """The metrics that hold where the disease is this common.

        Parameters
        ----------
        prevalence : float
            The share of positives among those who would be tested.

        Returns
        -------
        DataFrame
            As `metrics`. `ppv` and `npv` follow from the likelihood ratios by Bayes' rule, and the
            `error` weights the rows. `calibration_in_the_large` is moved by the change in the log
            odds of the disease. There is no `weighted_kappa`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank", positive="EWS")
        >>> round(float(res.error_estimate.at_prevalence(0.1).loc["npv", "upper"]))
        1
        """
        positive, share = self._require_positive(), probability("prevalence", prevalence)
        odds, table = special.logit(share), self.metrics.drop("weighted_kappa", errors="ignore")
        table.loc["error"] = self._error_among(self.y == positive, share)
        own = special.logit(np.mean(self._scored.y == positive))
        table.loc["calibration_in_the_large"] += odds - own
        with np.errstate(divide="ignore"):
            table.loc["ppv"] = special.expit(odds + np.log(table.loc["lr_positive"]))
            negative = special.expit(-odds - np.log(table.loc["lr_negative"]))
        table.loc["npv"] = negative[["estimate", "upper", "lower"]].to_numpy()
        return table

    def _error_among(self, is_case: BoolArray, prevalence: float) -> Estimate:
        """The share of wrong calls, with the rows weighted to a prevalence."""
        called = self._is_called.mean(axis=0)
        if is_case.all() or not is_case.any() or not called.any():
            return UNDEFINED
        missed, weights = self.missed * reciprocal(called), _weights(is_case, prevalence) * called
        return self._intervals().weighted_mean(missed, weights, 1)

    @property
    @of_scored_rows
    def roc(self) -> pd.DataFrame:
        """The sensitivity and specificity of calling positive from each `threshold` upward.

        With no `positive` class, each class has its rows, against the rest.
        """
        present = [k for k in np.unique(self.y) if (self.y != k).any()]
        wanted = present if self._positive is None else [self._positive]
        if not present or not set(wanted) <= set(present):
            raise UndefinedError("An ROC curve needs both positive rows and others.")
        tables = []
        for k in wanted:
            odds = log_odds(self._log_posterior, k)
            false, true = roc_points(self._all_y == k, odds)
            thresholds = np.r_[np.inf, special.expit(np.unique(odds)[::-1])]
            table = {"threshold": thresholds, "sensitivity": true, "specificity": 1 - false}
            tables.append(pd.DataFrame(table))
        if self._positive is not None:
            return self._headed(tables[0])
        return pd.concat(tables, keys=self.labels.classes[wanted], names=["class", None])

    @property
    @of_scored_rows
    def net_benefit(self) -> pd.DataFrame:
        """Vickers and Elkin's (2006) decision curve: true positives, less false ones at the odds
        of the `threshold` risk, for each row; beside treating all and treating none.
        """
        return self._net_benefit(np.full(len(self._all_y), 1 / len(self._all_y)))

    @of_scored_rows
    def net_benefit_at(self, prevalence: float) -> pd.DataFrame:
        """The decision curve that holds where the disease is this common.

        The rows are weighted to that prevalence. The model's risks are taken as they are, so its
        priors should be those of that population.

        Parameters
        ----------
        prevalence : float
            The share of positives among those who would be tested.

        Returns
        -------
        DataFrame
            As `net_benefit`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank", positive="EWS")
        >>> round(float(res.error_estimate.net_benefit_at(0.6).loc[0.5, "treat_all"]), 3)
        0.2
        """
        is_case = self._all_y == self._require_positive()
        share = probability("prevalence", prevalence)
        if is_case.all() or not is_case.any():
            raise UndefinedError("Net benefit at a prevalence needs both positive rows and others.")
        return self._net_benefit(_weights(is_case, share))

    def _net_benefit(self, weights: FloatArray) -> pd.DataFrame:
        is_case, thresholds = self._all_y == self._require_positive(), np.arange(1, 100) / 100
        treated = self._risks >= thresholds[:, None]
        worth = np.where(is_case, 1, -(thresholds / (1 - thresholds))[:, None])
        table = {
            "model": (treated * worth) @ weights,
            "treat_all": worth @ weights,
            "treat_none": 0.0,
        }
        return self._headed(pd.DataFrame(table, pd.Index(thresholds, name="threshold")))

    @property
    @of_scored_rows
    def risk_calibration(self) -> pd.DataFrame:
        """The `observed` share of positives against the mean `predicted` risk, in equal groups."""
        is_case = self.y == self._require_positive()
        risks = self._risks.reshape(self.repeats, -1).mean(axis=0)
        count = int(np.clip(self.nobs // _ROWS_PER_RISK, 2, _MOST_RISKS))
        group = np.quantile(risks, np.arange(1, count) / count).searchsorted(risks)
        rows = [
            (own.sum(), risks[own].mean(), *self._intervals().proportion(is_case[None], own))
            for own in (group == place for place in np.unique(group))
        ]
        columns = ["rows", "predicted", "observed", "lower", "upper"]
        return self._headed(pd.DataFrame(rows, columns=columns))

    @cached_property
    def _metrics(self) -> pd.DataFrame:
        intervals, positive, scored = self._intervals(), self._positive, self._scored
        rows = {"error": self._proportion("error"), "auc": self._test_auc}
        if self.labels.ordered:
            rows["weighted_kappa"] = self.kappa()
        if positive is not None:
            (called, case), (cleared, control) = (
                self._hits("sensitivity"),
                self._hits("specificity"),
            )
            # Bayes' rule needs each result's chance among all who are tested, called or not.
            is_case = np.broadcast_to(self.y == positive, called.shape)
            rows |= {
                "sensitivity": self._proportion("sensitivity"),
                "specificity": self._proportion("specificity"),
                "ppv": intervals.proportion(called & case, called),
                "npv": intervals.proportion(cleared & control, cleared),
                "lr_positive": intervals.ratio(called, is_case, ~is_case),
                "lr_negative": intervals.ratio(cleared, is_case, ~is_case),
            }
            odds = log_odds(scored.prediction.log_posterior, positive)
            large, slope = scored._intervals().calibration(scored.y == positive, odds)
            rows |= {"calibration_in_the_large": large, "calibration_slope": slope}
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="metric"))
        return table if positive is None else self._headed(table)

    @property
    def _main_measures(self) -> tuple[str, ...]:
        return MAIN_MEASURES[:2] if self._positive is None else MAIN_MEASURES

    def _estimate(self, measure: str) -> Estimate:
        return Estimate(*self._metrics.loc[measure])

    def _proportion(self, measure: str, of: int | None = None, alpha: float = 0.05) -> Estimate:
        """The error, or the sensitivity or specificity `of` a class, by default the positive one.

        The rate of a rule that makes only one call is known, so the interval reaches it.
        """
        intervals = self._intervals(alpha)
        rate, low, high = intervals.proportion(*self._hits(measure, of))
        if self.only_call is None:
            return Estimate(rate, low, high)
        calls = replace(self.prediction, called=np.full_like(self.missed, self.only_call, np.intp))
        known = intervals.rate(*replace(self, prediction=calls)._hits(measure, of))[0]
        return Estimate(rate, min(low, known), max(high, known))

    def _hits(self, measure: str, of: int | None = None) -> tuple[BoolArray, BoolArray]:
        """The rows that a proportion counts, and those that it is of. Both are repeats by rows."""
        if measure == "error":
            return self.missed, self._is_called
        positive = self._require_positive() if of is None else of
        called, case = self.prediction.called == positive, self.y == positive
        if measure == "sensitivity":
            return called, self._is_called & case
        return self._is_called & ~called, self._is_called & ~case

    def _rate(self, measure: str) -> tuple[float, float]:
        """One of the main measures, and how many independent rows it is worth."""
        if measure != "auc":
            return self._intervals().rate(*self._hits(measure))
        scored = self._scored
        return scored._intervals().auc_rate(*scored._contrast, scored.batch)

    @cached_property
    @of_scored_rows
    def _test_auc(self) -> Estimate:
        """The AUC of `metrics`: with a positive class, of that class against the rest."""
        return self._intervals().auc(*self._contrast, self.batch)

    @property
    def _contrast(self) -> tuple[IntArray, FloatArray]:
        """The classes and log posteriors; of the positive class and the rest, if there is one."""
        if self._positive is None or len(self.labels.classes) == 2:
            return self.y, self.prediction.log_posterior
        odds = log_odds(self.prediction.log_posterior, self._positive)
        against_rest = -np.logaddexp(0, np.stack([odds, -odds], axis=-1))
        return (self.y == self._positive).astype(np.intp), against_rest

    def _headed(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, with the positive class named in its heading."""
        name = self.labels.texts[self._require_positive()]
        return table.rename_axis(columns=f"{AS_A_TEST_FOR} {name}")

    @property
    def _positive(self) -> int | None:
        return self.labels.positive(self.positive)

    def _require_positive(self) -> int:
        if self._positive is None:
            raise UndefinedError(
                f"This needs `positive`: which of {listing(self.labels.classes, 10)} the test is "
                "for. Pass it when you fit or evaluate."
            )
        return self._positive

    @property
    def _risks(self) -> FloatArray:
        return np.exp(self._log_posterior[:, self._require_positive()])

    @property
    def by_batch(self) -> pd.DataFrame:
        """Performance within each batch; and, for held-out rows, with the batch left out whole.

        Those figures are NaN if fewer than two classes are left without the batch and its groups.
        """
        if self.batch is None or self.batches is None:
            raise UndefinedError("No batches were given. Pass `batch`.")
        rows = {}
        for place in np.unique(self.batch):
            own = self.batch == place
            found = {"rows": int(own.sum()), **self._within(self.prediction, own)}
            if self.transfer is not None:
                left_out = self._within(Prediction.stacked([self.transfer]), own)
                found |= {f"left_out_{name}": value for name, value in left_out.items()}
            rows[self.batches[place]] = found
        return pd.DataFrame.from_dict(rows, "index").rename_axis("batch")

    def _within(self, prediction: Prediction, rows: BoolArray) -> dict[str, float]:
        y, prediction = self.y[rows], prediction.take(rows)
        missed, is_called = prediction.called != y, prediction.called != NO_CALL
        is_scored = ~np.isnan(prediction.log_posterior[0, :, 0])
        if not (is_called & is_scored).any():
            return dict.fromkeys(("error", "balanced_error", "auc"), np.nan)
        classes = np.unique(y[is_called.any(axis=0)])
        return {
            "error": float(missed[is_called].mean()),
            "balanced_error": float(
                np.mean([missed[is_called & (y == k)].mean() for k in classes])
            ),
            "auc": auc_influence(y[is_scored], prediction.log_posterior[:, is_scored])[0],
        }

    @property
    @of_scored_rows
    def _log_loss(self) -> Estimate:
        return self._intervals().mean(self._row_log_losses, least=0)

    @cached_property
    @of_scored_rows
    def _auc(self) -> Estimate:
        return self._intervals().auc(self.y, self.prediction.log_posterior, self.batch)

    @property
    def _auc_notes(self) -> list[str]:
        is_lacking = np.isnan(self._auc.lower) or np.isnan(self._test_auc.estimate)
        return self._why_no_auc_interval if is_lacking else []

    @property
    @of_scored_rows
    def _why_no_auc_interval(self) -> list[str]:
        if np.isnan(self.auc) or np.isnan(self._test_auc.estimate):
            where = "" if self.batch is None else " in one batch"
            kinds = "rows of two classes" if np.isnan(self.auc) else "positive rows and others"
            return [f"The AUC is undefined: it needs {kinds}{where}."]
        lone = np.unique(self.y)[self._intervals().class_sizes(self.y) < 2]
        unit = "row" if self.groups is None else "group"
        return [
            f"The AUC's interval is undefined: it needs two {unit}s in each class, and there is "
            f"only one in {listing(self.labels.classes[lone])}."
        ]

    @of_scored_rows
    def _on_target(self, measure: str) -> Estimate:
        """A sensitivity or specificity as a cut-off aims at it: the grey zone is no miss."""
        positive = self._require_positive()
        called, case = self.prediction.called == positive, self.y == positive
        if measure == "sensitivity":
            return self._intervals().proportion(called | ~self._is_called, case)
        return self._intervals().proportion(~called, ~case)

    def _intervals(self, alpha: float = LEVEL) -> Intervals:
        inflation = 1.0
        if self.fold is not None:
            inflation = cv_inflation(
                np.nan_to_num(self.balanced_error, nan=1), len(self.labels.classes)
            )
        return Intervals(self.groups, inflation, alpha)


def _weights(is_case: BoolArray, prevalence: float) -> FloatArray:
    """Each row's share of a population in which the cases are this common."""
    return np.where(is_case, prevalence / is_case.sum(), (1 - prevalence) / (~is_case).sum())
