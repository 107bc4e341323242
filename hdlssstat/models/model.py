"""What every model shares: its data, checked once and copied, and the stages around its method."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self, Unpack

from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.design import build_design
from hdlssstat.inputs.formula import parse_formula
from hdlssstat.inputs.naming import quoted
from hdlssstat.inputs.stages import read_adjusters, read_steps
from hdlssstat.inputs.table import as_frame
from hdlssstat.options import DEFAULTS, PER_ROW, SharedOptions
from hdlssstat.procedure.contract import Method, RuleT
from hdlssstat.procedure.folds import require_two_units
from hdlssstat.procedure.procedure import Procedure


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
        minimise the expected cost.
    missing : {"raise", "drop"}
        What to do with a row that has a missing value, in training and in new data.
    preprocess : list or "auto"
        Steps before the method, redone in every fold: "log", "standardize", ("screen", n),
        ("pca", n), or any scikit-learn transformer.
    calibrate : bool or "auto"
        Whether posteriors are calibrated on held-out rows. With "auto" they are, unless the rule is
        given in full and so is the textbook's.
    groups : array_like, optional
        Rows with the same value, such as a patient's, never straddle a split.
    seed : int
        Fixes the folds and permutations, so that a rerun gives the same answer.
    n_jobs : int
        Workers for folds and permutations; -1 is every core. Results do not depend on it.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> hs.LDA(khan.endog, khan.exog, priors="equal")
    <LDA: 63 rows, 2,308 features, 4 classes>
    """

    fit: Callable[..., Any]
    default_priors: ClassVar[str] = "proportional"

    def __init__(self, endog: Any, exog: Any, **options: Unpack[SharedOptions]) -> None:
        require_shared(type(self).__name__, options, "A method's own options go to its `fit`.")
        given: dict[str, Any] = DEFAULTS | dict(options)
        if given["priors"] is None:
            given["priors"] = self.default_priors
        self.design, self.sample, self.row_names = build_design(endog, exog, given)
        self.index = self.row_names.index
        require_two_units(self.sample)
        is_auto = isinstance(given["preprocess"], str) and given["preprocess"] == "auto"
        self.steps = () if is_auto else read_steps(given["preprocess"], self.design.naming)
        self.adjusters = read_adjusters(given)

    @classmethod
    def from_formula(cls, formula: str, data: Any, **options: Unpack[SharedOptions]) -> Self:
        """A model from a formula such as "tumour ~ . - patient".

        Columns of categories become indicators. Terms such as log(x) are evaluated as Python code,
        so use only formulas you trust.

        Parameters
        ----------
        formula : str
            The label, a tilde, and the features. A dot is every column not otherwise used.
        data : DataFrame
            The columns that the formula names.
        **options
            Those of the constructor. `groups` may name a column, which the dot then leaves out.

        Returns
        -------
        Model
            Ready to `fit`.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> hs.LDA.from_formula("tumour ~ V1 + V2", khan.exog.assign(tumour=khan.endog))
        <LDA: 63 rows, 2 features, 4 classes>
        """
        frame = as_frame(data)
        if frame is None:
            raise DataError("A formula needs `data`: a DataFrame with the columns that it names.")
        given: Any = dict(options)
        reserved = []
        for name in set(PER_ROW) & set(given):
            if isinstance(given[name], str):
                if given[name] not in frame.columns:
                    raise DataError(f"`{name}` names {quoted(given[name])}, which is not a column.")
                given[name] = frame[given[name]]
            reserved.append(getattr(given[name], "name", None))
        label, terms = parse_formula(formula, frame, reserved)
        model = cls(frame[label], terms.expand(frame), **given)
        model.design = replace(model.design, features=replace(model.design.features, terms=terms))
        return model

    def _procedure(self, method: Method[RuleT]) -> Procedure[RuleT]:
        """The method, with the stages that the shared options put around it."""
        return Procedure(self.steps, method, self.adjusters)

    def __repr__(self) -> str:
        sample = self.sample
        return (
            f"<{type(self).__name__}: {len(sample):,} rows, {sample.n_features:,} features, "
            f"{sample.n_classes} classes>"
        )


def require_shared(owner: str, names: Iterable[str], remedy: str) -> None:
    """Raise for any name that is not an option of every model."""
    for name in names:
        if name not in DEFAULTS:
            raise UnknownOptionError(
                f"`{owner}` has no option {name!r}.{suggestion(name, DEFAULTS)} {remedy}"
            )
