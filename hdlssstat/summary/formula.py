"""A panel's rule, written out so that a laboratory can apply it by hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.summary.tables import Block, Summary

_DIGITS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A class's score is its intercept plus Σ weight × z, with z = tanh(ln(1 + (x − a) / b) / c).

    In a logistic regression there is no c, and z is (x − a) / b. The posteriors are exp(score),
    divided by their sum. The `reference` class's score is 0.

    Attributes
    ----------
    scales : DataFrame
        `a`, `b` and `c` for each feature; and `if_missing`, if the model imputes.
    weights : DataFrame
        Features by classes. Any covariates follow, and their z is their value.
    intercepts : Series
        One for each class.
    inputs : Series
        If x is not the measured value: how each feature's x follows from those, in R's notation.
    limits : DataFrame
        The `low` and `high` x beyond which no call is made, and each feature's `share` in the rule.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, max_features=5)
    >>> res.formula.weights.shape
    (5, 4)
    """

    scales: pd.DataFrame
    weights: pd.DataFrame
    intercepts: pd.Series
    reference: Any
    notes: tuple[str, ...]
    inputs: pd.Series
    limits: pd.DataFrame
    no_call: str
    model_hash: str

    def summary(self) -> Summary:
        """The constants as tables, and the steps in words.

        Returns
        -------
        Summary
            It prints as text, and shows as HTML in a notebook.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, max_features=5)
        >>> res.formula.summary().title
        'Formula'
        """
        limits = self._block("No call: the limits of each x", self.limits)
        notes = (*self.notes, self.no_call, f"Model hash (SHA-256): {self.model_hash}")
        return Summary("Formula", (*self._steps(), limits), notes)

    def _steps(self) -> tuple[Block, ...]:
        weights = pd.concat([self.weights, self.intercepts.to_frame("Intercept").T])
        rows = tuple((str(name), text) for name, text in self.inputs.items())
        first = Block("Step 0: x from the measured values", ("", "x"), rows, (0, 1), role="formula")
        z = "tanh(ln(1 + (x - a) / b) / c)" if "c" in self.scales else "(x - a) / b"
        return (
            *([first] if rows else []),
            self._block(f"Step 1: z = {z} for each feature x", self.scales),
            self._block(
                f"Step 2: score = intercept + sum of weight * z; class {self.reference} scores 0",
                weights.loc[:, weights.columns != self.reference],
            ),
        )

    def _block(self, title: str, table: pd.DataFrame) -> Block:
        """Values on x's own scale get more digits, if x varies little for its size."""
        a, b, c = self.scales.reindex(columns=["a", "b", "c"], fill_value=1).to_numpy().T
        is_of_x = table is self.scales or table is self.limits
        more = int(np.log10(np.max(np.abs(a / (b * c)), initial=1))) if is_of_x else 0
        header = ("", *(str(name).replace("_", " ") if is_of_x else str(name) for name in table))
        rows = tuple(
            (str(name), *(f"{v:.{min(_DIGITS + more, 17)}g}" for v in row))
            for name, *row in table.itertuples()
        )
        return Block(title, header, rows, role="formula")

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()
