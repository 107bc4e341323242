"""A scikit-learn classifier inside the procedure, for users."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import OptionError, UndefinedError
from hdlssstat.methods.foreign import Foreign, ForeignRule
from hdlssstat.methods.foreign_arrays import LinearScores
from hdlssstat.models.model import Model
from hdlssstat.models.results import Results
from hdlssstat.numerics.arrays import FloatArray

_OWN_PRIORS = ("class_weight", "priors", "class_prior")


class ForeignResults(Results[Foreign, ForeignRule]):
    """A scikit-learn classifier, fitted with the steps before it and the adjustments after.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> from sklearn.linear_model import LogisticRegression
    >>> khan = hs.datasets.khan()
    >>> hs.fit(khan.endog, khan.exog, LogisticRegression()).estimator.coef_.shape
    (4, 2308)
    """

    name = "sklearn"
    title = "Classifier from scikit-learn"

    @property
    def estimator(self) -> Any:
        """A copy of the classifier, fitted to the training rows as the steps left them."""
        prepared = self._own_data.prepared
        return self.method.fitted_estimator(prepared)

    @property
    def params(self) -> pd.DataFrame:
        """The classifier's parameters, as text."""
        return pd.Series(self.method.parameters, name="value", dtype=object).to_frame()

    @property
    def feature_importance(self) -> pd.Series:
        """Each feature's share in a linear classifier's weights, or in a forest's splits."""
        if (importance := self.rule.importance) is None:
            raise UndefinedError(f"{self.method.name} gives its features no importance.")
        shares = importance / max(importance.sum(), np.finfo(float).tiny)
        return pd.Series(shares, self._features, name="importance")

    def _linear_form(self) -> tuple[FloatArray, FloatArray]:
        if not isinstance(rule := self.rule.inner, LinearScores):
            return super()._linear_form()
        return rule.centre, rule.directions

    def _settings(self) -> list[tuple[str, Any]]:
        return [("Classifier", self.method.name)]


def require_classifier(estimator: Any) -> None:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not is_classifier(estimator):
        raise OptionError(f"{estimator!r} is not a classifier. Pass an instance, such as SVC().")


def fit_foreign(model: Model, estimator: Any) -> ForeignResults:
    from sklearn.base import clone

    for name, value in estimator.get_params().items():
        if model.design.priors_given and name.endswith(_OWN_PRIORS) and value is not None:
            raise OptionError(f"`priors` and the classifier's {name} would both count. Give one.")
    method = Foreign.of(clone(estimator), model.design.naming, model.design.priors_given)
    is_raw = model.choices.calibrate is False
    return ForeignResults._of(model, model._plan(method if is_raw else method.with_scores()))
