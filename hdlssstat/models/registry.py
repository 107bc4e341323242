"""The methods by name: `fit` builds and fits one in a single call, and `load` opens a saved one."""

import inspect
import os
from typing import Any, Literal, Unpack, overload

from hdlssstat import storage
from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.inputs.arguments import choice, suggestion
from hdlssstat.models.auto import AutoClassifier, AutoResults
from hdlssstat.models.distance import DistanceDiscriminant, DistanceOptions, DistanceResults
from hdlssstat.models.foreign import ForeignResults, fit_foreign, require_classifier
from hdlssstat.models.lda import LDA, LDAOptions, LDAResults
from hdlssstat.models.logistic import Logistic, LogisticOptions, LogisticResults
from hdlssstat.models.mfa import MFA, MFAOptions, MFAResults
from hdlssstat.models.model import Model, require_shared
from hdlssstat.models.nsc import (
    ShrunkenCentroids,
    ShrunkenCentroidsOptions,
    ShrunkenCentroidsResults,
)
from hdlssstat.models.panel import PanelResults
from hdlssstat.models.qda import QDA, QDAOptions, QDAResults
from hdlssstat.models.rank import RankProfile, RankProfileOptions, RankProfileResults
from hdlssstat.models.results import Results
from hdlssstat.models.results.locked import Locked
from hdlssstat.options import SHARED_OPTIONS, SharedOptions

_METHODS: list[tuple[type[Model], type[Results[Any, Any]]]] = [
    (AutoClassifier, AutoResults),
    (RankProfile, RankProfileResults),
    (ShrunkenCentroids, ShrunkenCentroidsResults),
    (Logistic, LogisticResults),
    (LDA, LDAResults),
    (QDA, QDAResults),
    (DistanceDiscriminant, DistanceResults),
    (MFA, MFAResults),
]
MODELS = {results.name: model for model, results in _METHODS}
RESULTS = {results.name: results for _, results in _METHODS}
RESULTS |= {PanelResults.name: PanelResults, ForeignResults.name: ForeignResults}


def own_options(method: str) -> dict[str, Any]:
    """The options of a method's `fit`, with their defaults."""
    parameters = inspect.signature(MODELS[choice("method", method, MODELS)].fit).parameters
    return {name: p.default for name, p in parameters.items() if p.default is not p.empty}


# These tell a type checker or an editor each method's options and results.
# fmt: off
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["auto"] = ..., *, data: Any = ...,
        **options: Unpack[SharedOptions]) -> AutoResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["rank"] = ..., *, data: Any = ...,
        **options: Unpack[RankProfileOptions]) -> RankProfileResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["nsc"] = ..., *, data: Any = ...,
        **options: Unpack[ShrunkenCentroidsOptions]) -> ShrunkenCentroidsResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["logistic"] = ..., *, data: Any = ...,
        **options: Unpack[LogisticOptions]) -> LogisticResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["lda"] = ..., *, data: Any = ...,
        **options: Unpack[LDAOptions]) -> LDAResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["qda"] = ..., *, data: Any = ...,
        **options: Unpack[QDAOptions]) -> QDAResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["distance"] = ..., *, data: Any = ...,
        **options: Unpack[DistanceOptions]) -> DistanceResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Literal["mfa"] = ..., *, data: Any = ...,
        **options: Unpack[MFAOptions]) -> MFAResults: ...
@overload
def fit(endog: Any, exog: Any = ..., method: Any = ..., *, data: Any = ...,
        **options: Unpack[SharedOptions]) -> Results[Any, Any]: ...
# fmt: on
def fit(
    endog: Any, exog: Any = None, method: Any = "auto", *, data: Any = None, **options: Any
) -> Results[Any, Any]:
    """Fit a classifier.

    Parameters
    ----------
    endog : array_like or str
        The class of each row, or a formula such as "tumour ~ . - patient".
    exog : array_like, DataFrame or sparse matrix
        Samples in rows, features in columns.
    method : {"auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"} or a classifier
        The automatic classifier, rank profiles, nearest shrunken centroids, penalised logistic
        regression, LDA, QDA, a distance rule or marginal Fisher analysis; or an instance of any
        scikit-learn classifier.
    data : DataFrame, optional
        The columns that a formula names.
    **options
        The options that `Model` describes, such as `priors`, `missing`, `preprocess`, `batch` and
        `max_features`, and those of the method's own `fit`, such as `threshold`.

    Returns
    -------
    Results
        The method's own subclass. Start with its `summary()`.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, method="nsc", threshold=4.34)
    >>> len(res.required_features)
    43
    """
    shared, own = split_options(method, options)
    return fit_model(build_model(method, endog, exog, data, shared), method, own)


def load(path: str | os.PathLike[str]) -> Results[Any, Any]:
    """Open a model that this or an earlier release saved. Nothing in the file is run as code.

    Parameters
    ----------
    path : path
        A file written by `Results.save`.

    Returns
    -------
    Results
        It predicts and summarises as before. What needs the training data, such as `loo()`, is
        refused.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "rank")
    >>> res.save("tumours.hdlss")
    >>> hs.load("tumours.hdlss").predict(khan.test_exog).equals(res.predict(khan.test_exog))
    True
    """
    name, design, procedure, fitted, training, source = storage.open_model(path)
    with storage.damage_refused(path):
        return RESULTS[name](Locked(design, procedure, fitted, source), training)


def split_options(method: Any, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the model, and those of its `fit`. Any other is an error."""
    if hasattr(method, "fit"):
        require_classifier(method)
        require_shared(type(method).__name__, options, "Set it on the classifier itself.")
        return options, {}
    own = own_options(method)
    known = [*own, *SHARED_OPTIONS]
    for name in options:
        if name not in known:
            owners = " or ".join(repr(other) for other in MODELS if name in own_options(other))
            raise UnknownOptionError(
                f"Method {method!r} has no option {name!r}."
                + (f" It belongs to method={owners}." if owners else suggestion(name, known))
                + f" Its options are {', '.join(known)}."
            )
    return (
        {name: value for name, value in options.items() if name not in own},
        {name: value for name, value in options.items() if name in own},
    )


def fit_model(model: Model, method: Any, own: dict[str, Any]) -> Results[Any, Any]:
    return model.fit(**own) if isinstance(method, str) else fit_foreign(model, method)


def build_model(method: Any, endog: Any, exog: Any, data: Any, shared: Any) -> Model:
    """A model from labels and features, or from a formula and its data."""
    kind = MODELS[method] if isinstance(method, str) else Model
    if isinstance(endog, str) and (exog is None or data is None):
        return kind.from_formula(endog, exog if data is None else data, **shared)
    if exog is None or data is not None:
        raise DataError(
            "Give labels and features, as in hs.fit(y, X), or a formula and its data, as in "
            'hs.fit("y ~ .", data=frame).'
        )
    return kind(endog, exog, **shared)
