"""scikit-learn's common linear and tree classifiers as plain arrays, which can be saved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hdlssstat.numerics.arrays import BoolArray, FloatArray, IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.procedure.contract import Rule
from hdlssstat.procedure.sample import Sample
from hdlssstat.records import record

# By class, the method whose scores are linear in the features.
_LINEAR = {
    "LogisticRegression": "predict_proba",
    "LogisticRegressionCV": "predict_proba",
    "LinearDiscriminantAnalysis": "predict_proba",
    "LinearSVC": "decision_function",
    "RidgeClassifier": "decision_function",
    "RidgeClassifierCV": "decision_function",
}
_TREES = ("DecisionTreeClassifier", "ExtraTreesClassifier", "RandomForestClassifier")
SAVABLE = (*_LINEAR, *_TREES)
# A score of minus infinity would pass for a class that a fold lacked.
_LEAST_PROBABILITY = 1e-15


@record("sklearn.linear")
@dataclass(frozen=True, eq=False)
class LinearScores:
    """(x - centre) @ directions.T + intercepts."""

    centre: FloatArray
    directions: FloatArray  # (classes, features)
    intercepts: FloatArray

    @property
    def columns(self) -> IntArray:
        return np.flatnonzero(self.directions.any(axis=0))

    def log_scores(self, x: Matrix) -> FloatArray:
        return x.project(self.centre, self.directions) + self.intercepts


@record("sklearn.forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The mean over trees of the classes' shares in a row's leaf. Arrays run over all nodes."""

    roots: IntArray
    features: IntArray  # below zero at a leaf
    thresholds: FloatArray
    gaps_go_left: BoolArray
    children: IntArray  # (nodes, 2): left and right
    shares: FloatArray  # (nodes, classes)

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.features >= 0)
        if (self.children[splits] <= splits[:, None]).any():
            raise ValueError("a tree leads back to its own root")

    @classmethod
    def of(cls, trees: list[Any], order: IntArray) -> Forest:
        def joined(name: str) -> Any:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.c_[joined("children_left"), joined("children_right")]
        return cls(
            roots,
            joined("feature"),
            joined("threshold"),
            joined("missing_go_to_left").astype(bool),
            children + np.repeat(roots, sizes)[:, None],
            joined("value")[:, 0, order],
        )

    @property
    def columns(self) -> IntArray:
        return np.unique(self.features[self.features >= 0])

    def log_scores(self, x: Matrix) -> FloatArray:
        return floored_log(np.concatenate([self._votes(block) for _, block in x.row_blocks()]))

    def _votes(self, values: FloatArray) -> FloatArray:
        nodes = np.tile(self.roots, (len(values), 1))
        while (is_split := self.features[nodes] >= 0).any():
            at = nodes[is_split]
            # The trees were grown on values in single precision.
            own = values[np.nonzero(is_split)[0], self.features[at]].astype(np.float32)
            is_right = np.where(np.isnan(own), ~self.gaps_go_left[at], own > self.thresholds[at])
            nodes[is_split] = self.children[at, is_right.astype(np.intp)]
        return self.shares[nodes].mean(axis=1)


def as_arrays(
    estimator: Any, response: str, order: IntArray, sample: Sample
) -> tuple[Rule, FloatArray] | None:
    """The same scores from arrays, and each feature's importance; None for any other classifier."""
    kind = type(estimator)
    if not kind.__module__.startswith("sklearn."):  # a namesake may score otherwise
        return None
    if kind.__name__ in _TREES:
        trees = [each.tree_ for each in getattr(estimator, "estimators_", [estimator])]
        return Forest.of(trees, order), estimator.feature_importances_
    # liblinear sets each class against the rest, so its scores are no log odds of several.
    is_one_against_rest = len(order) > 2 and getattr(estimator, "solver", "") == "liblinear"
    if _LINEAR.get(kind.__name__) != response or is_one_against_rest:
        return None
    weights = np.atleast_2d(estimator.coef_).T
    directions = class_scores(weights)[:, order].T
    intercepts = class_scores(np.zeros((1, weights.shape[1])) + estimator.intercept_)[0, order]
    importance = directions.var(axis=0) * sample.moments.total_variance
    centre = sample.moments.centre
    return LinearScores(centre, directions, intercepts + directions @ centre), importance


def class_scores(margins: FloatArray) -> FloatArray:
    """A column for each class. For two, scikit-learn gives only the second's lead."""
    margins = margins.reshape(len(margins), -1)
    return np.hstack([0 * margins, margins]) if margins.shape[1] == 1 else margins


def floored_log(probabilities: FloatArray) -> FloatArray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
