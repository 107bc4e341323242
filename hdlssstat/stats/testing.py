"""The result of a hypothesis test, which may be that it does not apply."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hdlssstat.numerics.arrays import FloatArray
from hdlssstat.records import record


@record("hypothesis_test")
@dataclass(frozen=True)
class HypothesisTest:
    """A statistic and its p-value, or NaN for both and the `reason` why."""

    name: str
    null: str
    statistic: float = np.nan
    df: float = np.nan
    pvalue: float = np.nan
    reason: str = ""

    def __str__(self) -> str:
        if self.reason:
            return f"{self.name}: not defined, as {self.reason}."
        df = "" if np.isnan(self.df) else f" on {self.df:g} df"
        return f"{self.name}: {self.statistic:.6g}{df}, p = {self.pvalue:.3g} (null: {self.null})."


def holm(pvalues: FloatArray) -> FloatArray:
    """Holm's adjusted p-values, which hold for dependent tests. NaNs are not counted as tests."""
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    adjusted = np.full(len(pvalues), np.nan)
    stepped = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    adjusted[order] = np.minimum(stepped, 1)
    return adjusted


def mcnemar(first_better: int, second_better: int) -> float:
    """The exact two-sided p-value, from the counts of the two kinds of discordant pair."""
    from statsmodels.stats import contingency_tables

    table = [[0, first_better], [second_better, 0]]
    return float(contingency_tables.mcnemar(table, exact=True).pvalue)


def q_values(pvalues: FloatArray) -> FloatArray:
    """Benjamini and Hochberg's adjusted p-values. NaNs are not counted as tests."""
    from statsmodels.stats.multitest import fdrcorrection

    adjusted, tested = np.full(len(pvalues), np.nan), ~np.isnan(pvalues)
    adjusted[tested] = fdrcorrection(pvalues[tested])[1]
    return adjusted
