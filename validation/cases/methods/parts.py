"""Each feature's part in a call, under every rule that is a sum of terms."""

from typing import Any

import numpy as np

from ...agreement import REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import UNBALANCED
from ..studies.resampling import named

case = Catalogue()


@case(
    "LDA-2 DST-2 MFA-2 NSC-3",
    Evidence.INVARIANT,
    "the change in log odds when one feature is put at its mean",
    REFITTED,
    UNBALANCED,
)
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
            change = logs - np.log(
                fitted.predict_proba(np.where(is_moved, centre, t.new)).to_numpy()
            )
            expected.append(change[rows, called] - change[rows, against])
        yield Check(named(method, options), np.transpose(expected), fitted.explain(t.new))
