"""What the package hands to its method, seen from outside by a step that changes nothing."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

import hdlssstat as hs
from hdlssstat.numerics.arrays import FloatArray


@dataclass(eq=False)
class Witness:
    """A last step for `preprocess`. It keeps every table that it is fitted to or applied to."""

    fitted: list[FloatArray] = field(default_factory=list)
    applied: list[FloatArray] = field(default_factory=list)

    def __sklearn_clone__(self) -> "Witness":
        return self

    def fit(self, x: Any, y: Any = None) -> "Witness":
        self.fitted.append(_dense(x))
        return self

    def fit_transform(self, x: Any, y: Any = None) -> Any:
        self.fit(x)
        return x

    def transform(self, x: Any) -> Any:
        self.applied.append(_dense(x))
        return x

    def prepared(self, results: Any, new: Any, **about: Any) -> FloatArray:
        """New rows, after the steps that come before this one."""
        results.predict_proba(new, **about)
        return self.applied[-1]


def _dense(x: Any) -> FloatArray:
    return x.toarray() if sparse.issparse(x) else np.array(x)


class Watched:
    """A fit whose last step shows what the steps before it have done."""

    def __init__(self, codes: np.ndarray, x: Any, *before: Any, **options: Any) -> None:
        self.witness = Witness()
        options |= {"preprocess": [*before, self.witness], "groups": False, "calibrate": False}
        self.results = hs.fit(codes, x, "rank", **options)
        self.training = self.witness.fitted[0]

    def prepared(self, new: Any, **about: Any) -> np.ndarray:
        with warnings.catch_warnings(action="ignore", category=hs.errors.HdlssWarning):
            return self.witness.prepared(self.results, new, allow_shift=True, **about)

    def stacked(self, new: Any, **about: Any) -> np.ndarray:
        """The prepared training rows, above the prepared new ones."""
        return np.vstack([self.training, self.prepared(new, **about)])
