"""Each feature's part in a call and in a rule, under each method."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import naive
from ...oracles.gaussian import class_means
from ...problems import UNBALANCED, UNEQUAL_PRIORS
from ..common import named

case = Catalogue()
_AT_ITS_MEAN = "the change in log odds when one feature is put at its mean"


@case("LDA-1 DST-1 MFA-1 NSC-1", Evidence.INVARIANT, _AT_ITS_MEAN, REFITTED, UNBALANCED)
def explained(t: Trial) -> Checks:
    """Parts of a call under reduced LDA, distances, MFA, and centroids about a reference class."""
    reference, rows = t.x[t.y == "B"].mean(axis=0), np.arange(len(t.new))
    settings: list[tuple[str, dict[str, Any], np.ndarray]] = [
        ("lda", {"n_components": 1}, t.x.mean(axis=0)),
        ("distance", {"shrinkage": 0.3, "weights": [1, 2, 3, 4]}, t.x.mean(axis=0)),
        ("mfa", {"n_components": 2}, t.x.mean(axis=0)),
        ("nsc", {"threshold": 0, "hetero": "B"}, reference + np.abs(t.x - reference).mean(axis=0)),
    ]
    for method, options, centre in settings:
        fitted = t.fit(method, calibrate=False, **options)
        logs = np.log(fitted.predict_proba(t.new).to_numpy())
        against, called = logs.argsort(axis=1)[:, -2:].T
        expected = []
        for is_moved in np.eye(len(centre), dtype=bool):
            moved = fitted.predict_proba(np.where(is_moved, centre, t.new))
            change = logs - np.log(moved.to_numpy())
            expected.append(change[rows, called] - change[rows, against])
        yield Check(named(method, options), np.transpose(expected), fitted.explain(t.new))


@case("PRE-2", Evidence.NAIVE, "each feature's part between the means", DIRECT, UNEQUAL_PRIORS)
def absent_weight(t: Trial) -> Checks:
    """The share of a rule's weight that a warning gives, when its lightest feature is absent."""
    x, new = (pd.DataFrame(rows).add_prefix("g") for rows in (t.x, t.new))
    shifts = class_means(t.codes, t.x) - t.x.mean(axis=0)
    solved = np.linalg.solve(naive.covariances(t.codes, t.x)[1], shifts.T).T
    tree = DecisionTreeClassifier(random_state=0).fit(t.x, t.y)
    between = t.counts @ shifts**2 / t.x.var(axis=0)
    settings: list[tuple[Any, dict[str, Any], np.ndarray]] = [
        (tree, {}, tree.feature_importances_),
        (GaussianNB(), {}, between),
        ("lda", {}, (t.counts @ (solved * shifts)).clip(0)),
        ("nsc", {"threshold": 0.3}, naive.centroid_scores(t.codes, t.x, t.new, 0.3)[1]),
    ]
    for method, options, parts in settings:
        fitted = hs.fit(t.y, x, method, missing="impute", priors=list(t.prior), **options)
        least = np.where(parts > 0, parts, np.inf).argmin()
        with warnings.catch_warnings(record=True, action="always") as said:
            fitted.predict(new.drop(columns=f"g{least}"))
        share = re.findall(r"[\d.]+%", str(said[0].message))
        yield Check(str(method), [f"{parts[least] / parts.sum():.1%}"], share)
