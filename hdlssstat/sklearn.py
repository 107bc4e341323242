"""A scikit-learn classifier for each method.

Parameters are those of the method's `fit`, and the shared options. After fitting, `results_` is
the full results object, so `clf.results_.summary()` works.
"""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import make_dataclass
from hashlib import blake2b
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import special
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from hdlssstat.errors import DataError, UndefinedError
from hdlssstat.inputs.newdata import About
from hdlssstat.models.registry import fit, own_options
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.options import DEFAULTS, PER_ROW
from hdlssstat.postprocess.cutoff import Cutoff
from hdlssstat.procedure.prediction import NO_CALL, Prediction
from hdlssstat.procedure.procedure import Fitted
from hdlssstat.stats.metrics import log_odds

__all__ = [
    "AutoClassifier",
    "DistanceClassifier",
    "LDAClassifier",
    "LogisticClassifier",
    "MFAClassifier",
    "QDAClassifier",
    "RankProfileClassifier",
    "ShrunkenCentroidsClassifier",
]

_ROUTED = dict.fromkeys(About.__annotations__, True)


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its method, and so gets that method's options and the shared ones."""

    _method: ClassVar[str]

    # With metadata routing on, these arrive unasked: to leave one behind is never right.
    __metadata_request__fit: ClassVar = dict.fromkeys(PER_ROW, True)
    __metadata_request__predict = _ROUTED
    __metadata_request__predict_proba = _ROUTED
    __metadata_request__predict_log_proba = _ROUTED
    __metadata_request__decision_function = _ROUTED
    __metadata_request__score = _ROUTED

    def __init_subclass__(cls, method: str | None = None, **keywords: Any) -> None:
        if method is not None:
            shared = {name: default for name, default in DEFAULTS.items() if name not in PER_ROW}
            defaults = own_options(method) | shared
            # scikit-learn reads the parameters from __init__, which a dataclass writes.
            fields = [(name, Any, default) for name, default in defaults.items()]
            cls.__init__ = make_dataclass(cls.__name__, fields, kw_only=True).__init__  # type: ignore[misc, method-assign]
            cls._method = method
        super().__init_subclass__(**keywords)

    if TYPE_CHECKING:

        def __init__(self, **options: Any) -> None: ...

    def fit(
        self, X: Any, y: Any, groups: Any = None, batch: Any = None, covariates: Any = None
    ) -> Self:
        """Fit the classifier, with any preprocessing, tuning and calibration.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            Samples in rows, features in columns.
        y : array_like
            The class of each row.
        groups, batch, covariates : array_like, optional
            As in `hs.Model`. They are matched to the rows by position. Or each names columns of a
            DataFrame `X`, which are then no features, and are looked for in new rows.

        Returns
        -------
        self
            With the full results as `results_`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog).results_.nobs
        63
        """
        given = {"groups": groups, "batch": batch, "covariates": covariates}
        self._named = {name: value for name, value in given.items() if _names_columns(value, X)}
        X, carried = _split_off(X, self._named)
        if absent := self._named.keys() - carried:
            raise DataError(f"`{min(absent)}` names a column that X lacks. Check its spelling.")
        X, y = validate_data(self, X, y, **self._accepted)
        check_classification_targets(y)
        if hasattr(self, "feature_names_in_") and isinstance(X, np.ndarray):
            X = pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
        options = self.get_params(deep=False) | _by_position(given | carried)
        if self.n_jobs is None or (isinstance(self.n_jobs, int) and self.n_jobs < -1):
            options["n_jobs"] = effective_n_jobs(self.n_jobs)
        self.results_: Any = fit(y, X, self._method, **options)
        self.classes_ = np.asarray(self.results_.classes).astype(y.dtype)
        return self

    def predict(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> np.ndarray:
        """The class of each row.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            One of `classes_` for each row.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog).predict(khan.test_exog).shape
        (20,)
        """
        rows, about = self._new_rows(X, batch, covariates, allow_shift)
        calls = self.results_.predict(rows, **about).to_numpy()
        return calls if pd.isna(calls).any() else calls.astype(self.classes_.dtype)

    def predict_proba(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> FloatArray:
        """Each row's posterior probabilities.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            A column for each of `classes_`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog).predict_proba(khan.test_exog).shape
        (20, 4)
        """
        rows, about = self._new_rows(X, batch, covariates, allow_shift)
        return self.results_.predict_proba(rows, **about).to_numpy(copy=True)

    def predict_log_proba(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> FloatArray:
        """The logarithms of the posteriors, which keep their digits where those round to 0 or 1.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            A column for each of `classes_`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog).predict_log_proba(khan.test_exog).shape
        (20, 4)
        """
        table, about = self._new_rows(X, batch, covariates, allow_shift)
        rows = self.results_._checked(table, about)
        return rows.spread(self.results_._intake.predict(rows).log_posterior, np.nan)

    def decision_function(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> FloatArray:
        """Scores whose sign, or with more than two classes whose largest, gives `predict`.

        They are the log odds of the second class, or the log posteriors, moved by any cut-off or
        costs.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            A value for each row; with more than two classes, a column for each.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog == "BL").decision_function(khan.exog).shape
        (63,)
        """
        table, about = self._new_rows(X, batch, covariates, allow_shift)
        rows = self.results_._checked(table, about)
        prediction = self.results_._intake.predict(rows)
        scores = rows.spread(_decision_scores(prediction, self.results_.fitted), np.nan)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        batch: Any = None,
        covariates: Any = None,
        allow_shift: bool = False,
    ) -> float:
        """The accuracy. A row with no call counts as missed, so that no search gains by abstaining.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        y : array_like
            The class of each row.
        sample_weight : array_like, optional
            What each row counts for.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        float
            The share of the rows that are called rightly.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit(khan.exog, khan.endog).score(khan.exog, khan.endog)
        1.0
        """
        calls = self.predict(X, batch=batch, covariates=covariates, allow_shift=allow_shift)
        check_consistent_length(calls, y, sample_weight)
        is_right = calls.astype(object) == column_or_1d(y).astype(object)
        return float(np.average(is_right, weights=sample_weight))

    @property
    def _accepted(self) -> dict[str, Any]:
        finite = True if self.missing == "raise" else "allow-nan"
        return {"accept_sparse": "csr", "ensure_all_finite": finite}

    def _new_rows(
        self, X: Any, batch: Any, covariates: Any, allow_shift: bool
    ) -> tuple[Any, dict[str, Any]]:
        """The checked features, and the keywords that go with them."""
        check_is_fitted(self)
        X, carried = _split_off(X, self._named)
        about = {"batch": batch, "covariates": covariates}
        about = {name: carried.get(name) if v is None else v for name, v in about.items()}
        design = self.results_.design
        needs = {"batch": None if allow_shift else design.batches, "covariates": design.covariates}
        for name in (name for name in needs if needs[name] is not None and about[name] is None):
            raise DataError(
                f"The model needs the `{name}` of these rows. In a search or a pipeline, use "
                'columns of X and name them, as in fit(X, y, batch="site", covariates=["age"]); or '
                "call sklearn.set_config(enable_metadata_routing=True) and leave `scoring` out."
            )
        rows = validate_data(self, X, reset=False, **self._accepted)
        return rows, _by_position(about) | {"allow_shift": allow_shift}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "raise"
        return tags


class _Linear(_Classifier):
    """A rule that is linear in the features as given, under some of its options."""

    @property
    def coef_(self) -> FloatArray:
        """The rule's weights before calibration: a row for each class, or one for two classes."""
        check_is_fitted(self)
        if not self.results_.fitted.preparation and not getattr(self, "hetero", None):
            with suppress(UndefinedError):
                return _contrasts(self.results_._linear_form()[1])
        raise AttributeError("With these options the rule is not linear, so it has no coef_.")

    @property
    def intercept_(self) -> FloatArray:
        """The intercepts that go with `coef_`."""
        origin = Matrix(np.zeros_like(self.coef_[:1]))
        return _contrasts(self.results_.rule.log_scores(origin)[0])


class _Weighing(_Classifier):
    @property
    def feature_importances_(self) -> FloatArray:
        """Each feature's share in the rule. They add up to one."""
        check_is_fitted(self)
        return self.results_._training.weights.copy()


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Classifier):  # type: ignore[misc]
    __metadata_request__transform = _ROUTED

    def fit_transform(self, X: Any, y: Any = None, **per_row: Any) -> FloatArray:
        """Fit the classifier, and give the coordinates of the same rows.

        Parameters
        ----------
        X, y, **per_row
            As in `fit`.

        Returns
        -------
        ndarray
            A column for each axis.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit_transform(khan.exog, khan.endog).shape
        (63, 3)
        """
        allow_shift = per_row.pop("allow_shift", False)
        self.fit(X, y, **per_row)
        about = {name: per_row[name] for name in (per_row.keys() - self._named) & set(_ROUTED)}
        return self.transform(X, allow_shift=allow_shift, **about)

    def transform(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> FloatArray:
        """Each row's coordinates.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            A column for each axis.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import LDAClassifier
        >>> LDAClassifier().fit_transform(khan.exog, khan.endog).shape
        (63, 3)
        """
        rows, about = self._new_rows(X, batch, covariates, allow_shift)
        return self.results_.transform(rows, **about).to_numpy(copy=True)

    @property
    def _n_features_out(self) -> int:
        return int(self.results_.transform().shape[1])


class AutoClassifier(_Weighing, method="auto"):
    """The automatic classifier. Its parameters are the shared options of `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import AutoClassifier
    >>> fitted = AutoClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


class RankProfileClassifier(_Transformer, method="rank"):
    """Rank profiles. Its parameters are those of `hs.RankProfile.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import RankProfileClassifier
    >>> fitted = RankProfileClassifier(priors="equal").fit(khan.exog, khan.endog)
    """

    def transform(
        self, X: Any, *, batch: Any = None, covariates: Any = None, allow_shift: bool = False
    ) -> FloatArray:
        """Each row's profile. A training row leaves itself out, so as not to reveal its class.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            New rows.
        batch, covariates, allow_shift : optional
            As in `hs.Results.predict`.

        Returns
        -------
        ndarray
            A column for each class.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> from hdlssstat.sklearn import RankProfileClassifier
        >>> RankProfileClassifier().fit_transform(khan.exog, khan.endog).shape
        (63, 4)
        """
        rows, about = self._new_rows(X, batch, covariates, allow_shift)
        profiles = self.results_.transform(rows, **about).to_numpy(copy=True)
        copies = defaultdict(list)
        for row, key in enumerate(_fingerprints(self.results_.model.sample.x)):
            copies[key].append(row)
        for row, key in enumerate(_fingerprints(Matrix(rows))):
            if key in copies:
                profiles[row] = self.results_.rule.training_profiles[copies[key]].mean(axis=0)
        return profiles

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


class ShrunkenCentroidsClassifier(_Linear, _Weighing, method="nsc"):
    """Shrunken centroids. Its parameters are those of `hs.ShrunkenCentroids.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import ShrunkenCentroidsClassifier
    >>> fitted = ShrunkenCentroidsClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


class LogisticClassifier(_Linear, _Weighing, method="logistic"):
    """Penalised logistic regression. Its parameters are those of `hs.Logistic.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import LogisticClassifier
    >>> fitted = LogisticClassifier(penalty=0.1).fit(khan.exog, khan.endog)
    """


class LDAClassifier(_Transformer, _Linear, _Weighing, method="lda"):
    """Linear discriminant analysis. Its parameters are those of `hs.LDA.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import LDAClassifier
    >>> fitted = LDAClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


class QDAClassifier(_Classifier, method="qda"):
    """Quadratic discriminant analysis. Its parameters are those of `hs.QDA.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import QDAClassifier
    >>> fitted = QDAClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


class DistanceClassifier(_Linear, method="distance"):
    """The distance rule. Its parameters are those of `hs.DistanceDiscriminant.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import DistanceClassifier
    >>> fitted = DistanceClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


class MFAClassifier(_Transformer, _Linear, method="mfa"):
    """Marginal Fisher analysis. Its parameters are those of `hs.MFA.fit` and `hs.Model`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> from hdlssstat.sklearn import MFAClassifier
    >>> fitted = MFAClassifier(priors="equal").fit(khan.exog, khan.endog)
    """


def _names_columns(value: Any, X: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    is_text = bool(names) and all(isinstance(name, str) for name in names)
    return is_text and isinstance(X, pd.DataFrame) and bool(X.columns.isin(names).any())


def _split_off(X: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The features, and the values of each option that names columns of `X`."""
    if not named or not isinstance(X, pd.DataFrame):
        return X, {}
    columns = {name: value if isinstance(value, list) else [value] for name, value in named.items()}
    values = {name: X[named[name]] for name in named if set(columns[name]) <= set(X.columns)}
    return X.loc[:, ~X.columns.isin(list(chain(*columns.values())))], values


def _decision_scores(prediction: Prediction, fitted: Fitted[Any]) -> FloatArray:
    """A score for each class, of which the called class has the largest."""
    scores, cutoff = prediction.log_posterior.copy(), fitted.cutoff
    if isinstance(cutoff, Cutoff) and cutoff.positive is not None:
        limit = cutoff.log_odds if cutoff.lower is None else (cutoff.lower + cutoff.log_odds) / 2
        margin = log_odds(scores, cutoff.positive) - limit
        scores[:, cutoff.positive] = np.delete(scores, cutoff.positive, axis=1).max(axis=1) + margin
    elif fitted.costs is not None:
        regrets = fitted.costs - fitted.costs.min(axis=1, keepdims=True)
        scores = -special.logsumexp(scores[:, :, None], axis=1, b=regrets)
    # scikit-learn would give a tie to the first class.
    rows = np.flatnonzero(prediction.called != scores.argmax(axis=1))
    rows = rows[prediction.called[rows] != NO_CALL]
    scores[rows, prediction.called[rows]] = np.nextafter(scores[rows].max(axis=1), np.inf)
    return scores


def _by_position(options: dict[str, Any]) -> dict[str, Any]:
    """scikit-learn has dropped the rows' names, so these options must lose theirs too."""
    return {
        name: value.reset_index(drop=True) if isinstance(value, pd.Series | pd.DataFrame) else value
        for name, value in options.items()
    }


def _contrasts(by_class: FloatArray) -> FloatArray:
    return by_class[1:] - by_class[:1] if len(by_class) == 2 else by_class - by_class.mean(axis=0)


def _fingerprints(x: Matrix) -> list[bytes]:
    return [blake2b(row.tobytes()).digest() for _, block in x.row_blocks() for row in block]
