"""Models with every stage that can be exported, and new rows that try each reason for no call."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...problems import frozen_random

# A fit, new rows, and their batches or covariates.
Model = tuple[Any, Any, dict[str, Any]]


def study(seed: int = 0, width: int = 12, classes: Any = ("case", "control")) -> tuple[Any, Any]:
    random = frozen_random(seed)
    y = np.resize(classes, 90)
    x = random.normal(size=(90, width)) + 8
    for k, label in enumerate(classes[:-1]):
        x[y == label, 3 * k : 3 * k + 4] += 1.1
    return y, pd.DataFrame(x, columns=[f"p{j}" for j in range(width)])


def spoiled(x: Any) -> Any:
    """With gaps of every extent, a wild cell, and rows in other units."""
    x, random = x.copy(), frozen_random(1)
    x.iloc[:20] = x.iloc[:20].mask(random.rand(20, x.shape[1]) < np.linspace(0, 1, 20)[:, None])
    x.iloc[20:26, :3] *= 1e4
    x.iloc[26:28] *= 100
    x.iloc[28] /= 100
    return x


def plain() -> Model:
    return hs.fit(*study(), max_features=4, missing="drop"), spoiled(study(1)[1]), {}


def imputed_with_a_grey_zone() -> Model:
    aims: Any = {"positive": "case", "sensitivity": 0.95, "specificity": 0.95}
    return hs.fit(*study(), max_features=4, missing="impute", **aims), spoiled(study(1)[1]), {}


def in_batches() -> Model:
    (y, x), batch = study(), np.repeat(["North", "South", "2"], 30)
    factors = np.repeat([1, 3, 0.5], 30)[:, None]
    x = (np.exp(x) * factors).mask(frozen_random(2).random_sample(x.shape) < 0.05)
    res = hs.fit(y, x, max_features=4, batch=batch, missing="impute")
    return res, spoiled(np.exp(study(1)[1]) * factors), {"batch": batch}


def adapted() -> Model:
    (y, x), res = study(3), in_batches()[0]
    site = res.adapt(np.exp(x) * 9, labels=y, priors={"case": 0.05, "control": 0.95})
    return site.adapt(cutoff=(0.02, 0.2), positive="case"), spoiled(np.exp(study(1)[1]) * 9), {}


def adapted_without_steps() -> Model:
    (y, x), res = study(3), imputed_with_a_grey_zone()[0]
    site = res.adapt(2 * x + 3, labels=y, priors={"case": 0.05, "control": 0.95})
    return site, spoiled(2 * study(1)[1] + 3), {}


def with_covariates() -> Model:
    (y, x), random = study(), frozen_random(4)
    clinic = pd.DataFrame({"sex": random.choice(["F", "M"], 90), "age": random.normal(60, 9, 90)})
    clinic["age"] += 8 * (y == "case")
    res = hs.fit(y, x, max_features=3, covariates=clinic, missing="impute")
    clinic.loc[40, "age"], clinic.loc[41, "sex"], clinic.loc[42, "age"] = np.nan, None, 9999
    return res, spoiled(study(1)[1]), {"covariates": clinic}


def near_a_million() -> Model:
    y, x = study()
    return hs.fit(y, x + 1e6, max_features=4), study(1)[1] + 1e6, {}


def _counts(seed: int) -> tuple[Any, Any]:
    (y, x), random = study(seed, width=60), frozen_random(seed)
    depths = random.uniform(0.5, 2, len(y)) * np.where(y == "case", 3, 1)
    means = np.exp(x - 8 + np.linspace(5, -2, 60)) * depths[:, None]
    return y, pd.DataFrame(random.poisson(means), columns=x.columns)


def of_counts() -> Model:
    return hs.fit(*_counts(0), max_features=5, preprocess=["counts"]), _counts(1)[1], {}


def of_logged_counts() -> Model:
    y, x, new = _counts(0)[0], *(np.log2(1 + 0.4 * _counts(seed)[1]) for seed in (0, 1))
    return hs.fit(y, x, max_features=5, preprocess=["counts"]), new, {}


def of_logs() -> Model:
    """Small amounts, with a loading for each row, and zeros."""
    y, loading = study()[0], np.sin(np.arange(90))[:, None]
    x, new = (np.exp(z - 9 + loading) * (z > 7) for z in (study()[1], study(1)[1]))
    return hs.fit(y, x, max_features=4, preprocess=["log"], missing="impute"), spoiled(new), {}


def linear(method: Any, **options: Any) -> Callable[[], Model]:
    def build() -> Model:
        y, x = study(classes=("a", "b", "c"))
        steps: Any = ["standardize", ("screen", 9)]
        res = hs.fit(y, x - 8, method, preprocess=steps, missing="drop", **options)
        return res, spoiled(study(1, classes=("a", "b", "c"))[1] - 8), {}

    build.__name__ = str(method).rstrip("()")
    return build


def answers(model: Any, new: Any, **about: Any) -> tuple[list[str], pd.DataFrame]:
    """No call is an empty text, and no risk is −1."""
    with warnings.catch_warnings(action="ignore", category=UnlikeRowWarning):
        calls = model.predict(new, **about).astype(object).fillna("")
        return list(calls), model.predict_proba(new, **about).fillna(-1)
