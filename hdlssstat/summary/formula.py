"""A panel's rule, written out so that a laboratory can apply it by hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from hdlssstat.summary.tables import Block, Summary

_DIGITS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A class's score is its intercept plus Σ weight × z, with z = tanh(ln(1 + (x − a) / b) / c).

    The posteriors are exp(score), divided by their sum. The `reference` class's score is 0.

    Attributes
    ----------
    scales : DataFrame
        `a`, `b` and `c` for each feature; and `if_missing`, if the model imputes.
    weights : DataFrame
        Features by classes. Any covariates follow, and their z is their value.
    intercepts : Series
        One for each class.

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
        return Summary("Formula", self._blocks(), self.notes)

    def _blocks(self) -> tuple[Block, ...]:
        weights = pd.concat([self.weights, self.intercepts.to_frame("Intercept").T])
        weights = weights.loc[:, weights.columns != self.reference]
        tables = (
            ("Step 1: z = tanh(ln(1 + (x - a) / b) / c) for each feature x", self.scales),
            (
                f"Step 2: score = intercept + sum of weight * z; class {self.reference} scores 0",
                weights,
            ),
        )
        return tuple(
            Block(
                title,
                (
                    "",
                    *(
                        str(name).replace("_", " ") if table is self.scales else str(name)
                        for name in table
                    ),
                ),
                tuple(
                    (str(name), *(f"{v:.{_DIGITS}g}" for v in row))
                    for name, *row in table.itertuples()
                ),
                role="formula",
            )
            for title, table in tables
        )

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()
