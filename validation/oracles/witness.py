"""What the package hands to its method, seen from outside by a step that changes nothing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from hdlssstat.numerics.arrays import FloatArray


@dataclass(eq=False)
class Witness:
    """A last step for `preprocess`. It keeps every table that it is fitted to or applied to."""

    fitted: list[FloatArray] = field(default_factory=list)
    applied: list[FloatArray] = field(default_factory=list)

    def __sklearn_clone__(self) -> "Witness":
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def set_params(self, **_: Any) -> "Witness":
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
