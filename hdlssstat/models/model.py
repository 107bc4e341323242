"""What every model shares: its data, checked once and copied, and the stages around its method."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from hdlssstat.assessment.checks import refuse_depth
from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.design import build_design
from hdlssstat.inputs.formula import parse_formula
from hdlssstat.inputs.naming import quoted
from hdlssstat.inputs.newdata import named_columns
from hdlssstat.inputs.planner import Choices, plan
from hdlssstat.inputs.table import as_frame
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.options import DEFAULTS, PER_ROW, SharedOptions
from hdlssstat.preprocess.profile import Profile, profile
from hdlssstat.procedure.contract import Method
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
    missing : {"raise", "drop", "impute"}
        What to do with a missing value, in training and in new data: stop, leave its row out, or
        fill it in from the training rows of each fold.
    preprocess : list or "auto"
        Steps before the method, redone in every fold: "counts", "log", "standardize",
        ("screen", n), ("pca", n), or any scikit-learn transformer. With "auto" there are none,
        except that the automatic classifier removes sequencing depth from reads. See `plan`.
    max_features : int or "auto", optional
        The most features that the model may need, normalisation included. "auto" takes the
        smallest panel that is about as good as the best. The panel is picked again in every fold.
    include : list of feature names, optional
        Features that the panel must hold, such as the marker in use today. They count towards its
        size, and the others are chosen for what they add to them.
    positive : class label, optional
        The class to detect, which sensitivity and a cut-off refer to. Of 0/1 labels it is 1.
    sensitivity, specificity : float, optional
        Either sets a cut-off on the positive class's posterior, from held-out scores. Both set two,
        with no call between them.
    confidence : float, optional
        The share of studies in which those targets are to be met. By default they are met on
        average.
    cutoff : float or pair of floats, optional
        A cut-off on that posterior that you set yourself, or the two ends of a grey zone.
    calibrate : bool or "auto"
        Whether posteriors are calibrated on held-out rows. With "auto" they are, unless you ask
        for a textbook rule, such as shrunken centroids at a given threshold.
    groups : array_like or False, optional
        Rows with the same value, such as a patient's, stay in the same fold. So do rows of wide
        data that are copies or near-copies of each other, unless this is False.
    batch : array_like, optional
        The run, plate or site of each row. Differences between batches are removed, and the model
        learns only from differences between the classes within a batch.
    covariates : DataFrame or array_like, optional
        Numbers or categories, such as age and stage, that are always in the model. They are never
        screened out.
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
        self.choices = Choices.read(given, self.design)
        if self.choices.include is not None:
            self._require_varying(np.flatnonzero(self.choices.include))
        if self.choices.cutoff is not None:
            self.choices.cutoff.require_rows(self.sample)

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
            Those of the constructor. `groups`, `batch` and `covariates` may name columns, which
            the dot then leaves out.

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
            given[name] = named_columns(given[name], frame)
            if isinstance(given[name], str):
                raise DataError(f"`{name}` names {quoted(given[name])}, which is not a column.")
            reserved += [getattr(given[name], "name", None), *getattr(given[name], "columns", [])]
        label, terms = parse_formula(formula, frame, reserved)
        model = cls(frame[label], terms.expand(frame), **given)
        model.design = replace(model.design, features=replace(model.design.features, terms=terms))
        return model

    @cached_property
    def profile(self) -> Profile:
        """What the values are: measurements, or sequencing reads in some form."""
        return profile(self.sample.x)

    def _require_varying(self, included: IntArray) -> None:
        values = self.sample.x.dense(included)
        for column in included[~(np.fmin.reduce(values) < np.fmax.reduce(values))]:
            name = quoted(self.design.features.index[column])
            raise DataError(
                f"`include` names {name}, which is the same in every row. Leave it out."
            )

    def _plan(self, method: Method[Any] | None) -> Procedure[Any]:
        """The stages around a method, or around the default one."""
        procedure = plan(lambda: self.profile, self.choices, method)
        if procedure.inferred is not None and procedure.thin is None:
            refuse_depth(self.sample, self.profile)
        return procedure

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
