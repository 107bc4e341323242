"""The rows and labels that each of the package's fits is given, seen from outside; and refits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import hdlssstat as hs
from hdlssstat.numerics.arrays import FloatArray, IntArray

from .gaussian import class_means
from .naive import gaussian_posteriors


@dataclass(eq=False)
class Split:
    """The rows that a fit learned from, their labels, and the rows that it was then applied to."""

    training: IntArray
    labels: np.ndarray
    test: IntArray = field(default_factory=lambda: np.empty(0, np.intp))


class Observer:
    """A step for `preprocess` that notes each row's tag, and passes the row on without it.

    A row's tag is a one in a column of its own, which no alignment of batches can hide.
    """

    def __init__(self, rows: int, splits: list[Split] | None = None) -> None:
        self.rows, self.splits = rows, [] if splits is None else splits

    def tagged(self, x: FloatArray) -> FloatArray:
        return np.hstack([np.eye(self.rows), x])

    def untagged(self, new: FloatArray) -> FloatArray:
        return np.hstack([np.zeros((len(new), self.rows)), new])

    def seen(self) -> list[Split]:
        """The fits since it was last asked."""
        found = self.splits.copy()
        self.splits.clear()
        return found

    def __sklearn_clone__(self) -> "Observer":
        return type(self)(self.rows, self.splits)

    def fit(self, x: Any, y: Any) -> "Observer":
        self.own = Split(self._tags(x), np.array(y))
        self.splits.append(self.own)
        return self

    def fit_transform(self, x: Any, y: Any) -> Any:
        self.fit(x, y)
        return x[:, self.rows :]

    def transform(self, x: Any) -> Any:
        self.own.test = self._tags(x)
        return x[:, self.rows :]

    def _tags(self, x: Any) -> IntArray:
        return np.nonzero(x[:, : self.rows])[1]


def labellings(splits: Iterable[Split], rows: int) -> list[np.ndarray]:
    """Each labelling of all the rows, pieced together from successive fits that agree on it."""
    found: list[dict[int, Any]] = [{}]
    for split in splits:
        given = dict(zip(split.training.tolist(), split.labels, strict=True))
        if any(found[-1].get(row, label) != label for row, label in given.items()):
            found.append({})
        found[-1] |= given
    return [np.array([labels[row] for row in range(rows)]) for labels in found]


def splits_by(key: Any, labels: np.ndarray) -> list[Split]:
    """A split for each value of a key, which trains on all the other rows."""
    owns = (np.asarray(key) == value for value in np.unique(key))
    return [Split(np.flatnonzero(~own), labels[~own], np.flatnonzero(own)) for own in owns]


def linear_posteriors(
    codes: IntArray, x: FloatArray, new: FloatArray, prior: FloatArray
) -> FloatArray:
    """Textbook LDA. A class with no row has no probability."""
    present, own = np.unique(codes, return_inverse=True)
    residuals = x - class_means(codes, x)[own]
    pooled = residuals.T @ residuals / (len(x) - len(present))
    posteriors, sigmas = np.zeros((len(new), len(prior))), [pooled] * len(present)
    posteriors[:, present] = gaussian_posteriors(own, x, sigmas, new, prior[present])
    return posteriors


def linear_refits(
    codes: IntArray, x: FloatArray, splits: Iterable[Split], prior: FloatArray
) -> FloatArray:
    """Each split's test rows, by textbook LDA on its training rows."""
    posteriors = np.full((len(codes), len(prior)), np.nan)
    for split in splits:
        rows = split.training
        posteriors[split.test] = linear_posteriors(codes[rows], x[rows], x[split.test], prior)
    return posteriors


def observed(y: Any, x: Any, method: str = "lda", **options: Any) -> tuple[Any, Observer]:
    """A fit whose steps report to an observer."""
    observer = Observer(len(y))
    options = {"groups": False, "preprocess": [observer], **options}
    return hs.fit(y, observer.tagged(x), method, **options), observer


def summary_splits(fitted: Any, observer: Observer) -> list[Split]:
    """Those of the summary's estimate, without the smaller ones that each makes within itself."""
    fold, seen = fitted.error_estimate.fold[0], observer.seen()
    tests = (np.flatnonzero(fold == number).tolist() for number in range(1, fold.max() + 1))
    alike = ([split for split in seen if split.test.tolist() == test] for test in tests)
    return [max(splits, key=lambda split: len(split.training)) for splits in alike]


def estimator_refits(estimator: Any, y: Any, x: Any, fold: Any) -> np.ndarray:
    """A classifier that gives no probabilities is certain of each call."""
    predict = partial(cross_val_predict, estimator, x, y, cv=PredefinedSplit(fold))
    if hasattr(estimator, "predict_proba"):
        return predict(method="predict_proba")
    return 1.0 * (predict()[:, None] == np.unique(y))
