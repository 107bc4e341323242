"""Measures of performance, with their intervals."""

from __future__ import annotations

from functools import cached_property

from hdlssstat.assessment.outcomes import Outcomes
from hdlssstat.inputs.arguments import number
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.stats.intervals import Estimate, Intervals, cv_inflation

LEVEL = 0.05


class Accuracy(Outcomes):
    """Every interval is exact for a test set, and widened under cross-validation."""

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
        _, low, high = self._intervals(number("alpha", alpha, 0, 1)).proportion(self._errors)
        return low, high

    @property
    def auc(self) -> float:
        """The area under the ROC curve; for several classes, Hand and Till's mean over pairs."""
        return self._auc.estimate

    @cached_property
    def _auc(self) -> Estimate:
        return self._intervals().auc(self.y, self.prediction.log_posterior, None)

    @property
    def _errors(self) -> FloatArray:
        return self.prediction.losses(self.y)

    def _intervals(self, alpha: float = LEVEL) -> Intervals:
        inflation = 1.0
        if self.fold is not None:
            inflation = cv_inflation(self.balanced_error, len(self.labels.classes))
        return Intervals(self.groups, inflation, alpha)
