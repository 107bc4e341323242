"""A plain rule to fit to users' objects, and what it must give by its definition."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import DIRECT, EXACT
from ...case import Catalogue, Evidence, Procedure, Trial
from ...oracles import naive
from ...problems import normal

FEW = normal("few", (7, 9, 8), 4, seed=31, new=2)
NAMES = ["u", "v", "w", "z"]
# No two of four places are swapped, so this order differs from its inverse.
TURN = [1, 2, 3, 0]


def lda(endog: Any, exog: Any = None, **options: Any) -> Any:
    return hs.fit(endog, exog, "lda", **options)


def posteriors(codes: Any, x: Any, new: Any, prior: Any = None) -> np.ndarray:
    """Those of LDA, from plain arrays."""
    x, new, counts = np.asarray(x, float), np.asarray(new, float), np.bincount(codes)
    pooled = [np.atleast_2d(naive.covariances(codes, x)[1])] * len(counts)
    prior = counts / counts.sum() if prior is None else np.asarray(prior)
    return naive.gaussian_posteriors(codes, x, pooled, new, prior)


def frames(t: Trial) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """The labels, the training rows and the new rows, all with names."""
    x = pd.DataFrame(t.x, columns=NAMES).add_prefix("s", axis=0)
    new = pd.DataFrame(t.new, columns=NAMES).add_prefix("n", axis=0)
    return pd.Series(t.y, x.index, name="tumour"), x, new


def by_definition(catalogue: Catalogue, requirements: str) -> Callable[[Procedure], Procedure]:
    return catalogue(requirements, Evidence.NAIVE, "LDA's definition, on plain arrays", DIRECT, FEW)


def as_given(catalogue: Catalogue, requirements: str) -> Callable[[Procedure], Procedure]:
    oracle = "what the case put in; for a refusal, the cause that it must name"
    return catalogue(requirements, Evidence.CONSTRUCTED, oracle, EXACT, FEW)
