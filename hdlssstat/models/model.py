"""What every model shares: its data, checked once and copied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

from hdlssstat.core.options import choice, whole, workers
from hdlssstat.core.splits import require_two_units
from hdlssstat.data.design import build_design
from hdlssstat.data.formula import parse_formula
from hdlssstat.data.naming import quoted
from hdlssstat.data.table import as_frame
from hdlssstat.errors import DataError


class Model:
    """Training data for a classifier. Call `fit` for the results.

    Parameters
    ----------
    endog : array_like
        The class of each row.
    exog : array_like, DataFrame or sparse matrix
        Samples in rows, features in columns. It is copied, unless it is a read-only memory map.
    priors : dict, sequence or "equal", optional
        Prior probabilities of the classes; by default their proportions.
    costs : dict, DataFrame or array_like, optional
        The cost of missing each class, or a matrix of true by predicted classes. Predictions then
        minimise the expected cost; posteriors do not change.
    missing : {"raise", "drop"}
        What to do with a row that has a missing value, in training and in new data.
    groups : array_like, optional
        Rows with the same value, such as a patient's, never straddle a split.
    seed : int
        Fixes the folds and permutations, so that a rerun gives the same answer.
    n_jobs : int, optional
        Workers for folds and permutations; -1 is every core. Results do not depend on it.
    """

    fit: Callable[..., Any]
    default_priors: ClassVar[str] = "proportional"

    def __init__(
        self,
        endog: Any,
        exog: Any,
        *,
        priors: Any = None,
        costs: Any = None,
        missing: str = "raise",
        groups: Any = None,
        seed: int = 0,
        n_jobs: int = 1,
    ) -> None:
        self.design, self.sample, self.index = build_design(
            endog,
            exog,
            priors=self.default_priors if priors is None else priors,
            costs=costs,
            groups=groups,
            missing=choice("missing", missing, ("raise", "drop")),
            seed=whole("seed", seed, 0),
            n_jobs=workers(n_jobs),
        )
        require_two_units(self.sample)

    @classmethod
    def from_formula(cls, formula: str, data: Any, *, groups: Any = None, **options: Any) -> Self:
        """A model from a formula such as "tumour ~ . - patient".

        Columns of categories become indicators. `groups` may name a column, which the dot then
        leaves out. Terms such as log(x) are evaluated as Python code, so use only formulas you
        trust. The other options are those of the constructor.
        """
        frame = as_frame(data)
        if frame is None:
            raise DataError("A formula needs `data`: a DataFrame with the columns that it names.")
        reserved = []
        if isinstance(groups, str):
            if groups not in frame.columns:
                raise DataError(f"`groups` names {quoted(groups)}, which is not a column.")
            reserved, groups = [groups], frame[groups]
        elif getattr(groups, "name", None) is not None:
            reserved = [groups.name]
        label, terms = parse_formula(formula, frame, reserved)
        model = cls(frame[label], terms.expand(frame), groups=groups, **options)
        model.design = replace(model.design, features=replace(model.design.features, terms=terms))
        return model

    def __repr__(self) -> str:
        sample = self.sample
        return (
            f"<{type(self).__name__}: {len(sample):,} rows, {sample.n_features:,} features, "
            f"{sample.n_classes} classes>"
        )
