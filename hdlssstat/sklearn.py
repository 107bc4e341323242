"""A scikit-learn classifier for each method.

Parameters are those of the method's `fit`, with `priors` and `seed`. After fitting, `results_` is
the full results object, so `clf.results_.summary()` works.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hdlssstat.models.registry import fit
from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.numerics.matrix import Matrix

__all__ = [
    "AutoClassifier",
    "DistanceClassifier",
    "LDAClassifier",
    "MFAClassifier",
    "QDAClassifier",
    "RankProfileClassifier",
    "ShrunkenCentroidsClassifier",
]


# scikit-learn reads the parameters from __init__, which a dataclass writes.
@dataclass(eq=False, repr=False, kw_only=True)
class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[str]
    priors: Any = None
    seed: int = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to rows `X` and classes `y`. Rows of one group never straddle an inner split."""
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if hasattr(self, "feature_names_in_") and isinstance(X, np.ndarray):
            X = pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
        groups = None if groups is None else np.asarray(groups)
        self.results_: Any = fit(y, X, self._method, groups=groups, **self.get_params(deep=False))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        rows = self._checked(X)
        return self.results_.predict(rows).to_numpy().astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> FloatArray:
        """Each row's posterior probabilities, in the order of `classes_`."""
        rows = self._checked(X)
        return self.results_.predict_proba(rows).to_numpy(copy=True)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Classifier):  # type: ignore[misc]
    def transform(self, X: Any) -> FloatArray:
        """Each row's coordinates."""
        rows = self._checked(X)
        return self.results_.transform(rows).to_numpy(copy=True)

    @property
    def _n_features_out(self) -> int:
        return int(self.results_.transform().shape[1])


@dataclass(eq=False, repr=False, kw_only=True)
class AutoClassifier(_Classifier):
    """The automatic classifier."""

    _method = "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class RankProfileClassifier(_Transformer):
    """Rank-transformed dissimilarity profiles."""

    _method = "rank"
    metric: Any = "sqeuclidean"
    ranks: bool = True
    pooling: float | None = None
    landmarks: int | None = None

    def transform(self, X: Any) -> FloatArray:
        """Each row's profile. A training row leaves itself out, or it would betray its class."""
        rows = self._checked(X)
        profiles = self.results_.transform(rows).to_numpy(copy=True)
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


@dataclass(eq=False, repr=False, kw_only=True)
class ShrunkenCentroidsClassifier(_Classifier):
    """Nearest shrunken centroids."""

    _method = "nsc"
    threshold: Any = None
    offset_percent: float = 50
    sign_contrast: str = "both"
    threshold_scale: Any = None
    hetero: Any = None
    standardize: bool = True
    folds: int = 10


@dataclass(eq=False, repr=False, kw_only=True)
class _Gaussian(_Classifier):
    shrinkage: float | str = "auto"
    target: str | None = None
    estimator: str = "moment"


@dataclass(eq=False, repr=False, kw_only=True)
class _Normal(_Gaussian):
    nu: float = 5
    prediction: str = "plug-in"
    stepwise: bool | int = False
    stepwise_level: float = 0.15


@dataclass(eq=False, repr=False, kw_only=True)
class LDAClassifier(_Transformer, _Normal):
    """Linear discriminant analysis."""

    _method = "lda"
    n_components: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class QDAClassifier(_Normal):
    """Quadratic discriminant analysis."""

    _method = "qda"
    pooling: float = 0


@dataclass(eq=False, repr=False, kw_only=True)
class DistanceClassifier(_Gaussian):
    """The distance discriminant."""

    _method = "distance"
    covariance: str | None = None
    components: int | None = None
    weights: Any = None
    correct_bias: bool = False
    kernel: Any = None
    gamma: float | None = None
    degree: int = 3


@dataclass(eq=False, repr=False, kw_only=True)
class MFAClassifier(_Transformer):
    """Marginal Fisher analysis."""

    _method = "mfa"
    n_components: int | None = None
    k1: int = 5
    k2: int | None = None
    penalty: str = "class"
    ridge: float | None = None


def _fingerprints(x: Matrix) -> list[bytes]:
    return [blake2b(row.tobytes()).digest() for _, block in x.row_blocks() for row in block]
