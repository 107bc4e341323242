"""The methods by name, and `fit`, which builds and fits one in a single call."""

import inspect
from typing import Any

from hdlssstat.core.options import choice, suggestion
from hdlssstat.errors import DataError, UnknownOptionError
from hdlssstat.models.auto import AutoClassifier
from hdlssstat.models.distance import DistanceDiscriminant
from hdlssstat.models.lda import LDA
from hdlssstat.models.mfa import MFA
from hdlssstat.models.model import Model
from hdlssstat.models.nsc import ShrunkenCentroids
from hdlssstat.models.qda import QDA
from hdlssstat.models.rank import RankProfile
from hdlssstat.models.results import Results

MODELS: dict[str, type[Model]] = {
    "auto": AutoClassifier,
    "rank": RankProfile,
    "nsc": ShrunkenCentroids,
    "lda": LDA,
    "qda": QDA,
    "distance": DistanceDiscriminant,
    "mfa": MFA,
}


def keywords(function: Any) -> list[str]:
    """The names of a function's optional parameters."""
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is not p.empty]


MODEL_OPTIONS = keywords(Model.__init__)


def fit(
    endog: Any, exog: Any = None, method: str = "auto", *, data: Any = None, **options: Any
) -> Results[Any, Any]:
    """Fit a classifier.

    Parameters
    ----------
    endog : array_like or str
        The class of each row, or a formula such as "tumour ~ . - patient".
    exog : array_like, DataFrame or sparse matrix
        Samples in rows, features in columns.
    method : {"auto", "rank", "nsc", "lda", "qda", "distance", "mfa"}
        The classifier.
    data : DataFrame
        The columns that a formula names.
    **options
        Those of every `Model` (`priors`, `costs`, `missing`, `groups`, `seed`, `n_jobs`), and
        those of the method's own `fit`.
    """
    shared, own = split_options(method, options)
    return build_model(MODELS[method], endog, exog, data, shared).fit(**own)


def split_options(method: str, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the model, and those of its `fit`. Any other is an error."""
    own = keywords(MODELS[choice("method", method, MODELS)].fit)
    for name in options:
        if name not in own and name not in MODEL_OPTIONS:
            owners = [repr(key) for key, model in MODELS.items() if name in keywords(model.fit)]
            raise UnknownOptionError(
                f"Method {method!r} has no option {name!r}."
                + (f" It belongs to method={' or '.join(owners)}." if owners else "")
                + ("" if owners else suggestion(name, own + MODEL_OPTIONS))
                + f" Its options are {', '.join(own + MODEL_OPTIONS)}."
            )
    return (
        {name: value for name, value in options.items() if name not in own},
        {name: value for name, value in options.items() if name in own},
    )


def build_model(kind: type[Model], endog: Any, exog: Any, data: Any, shared: dict[str, Any]) -> Any:
    """A model from labels and features, or from a formula and its data."""
    if isinstance(endog, str) and (exog is None or data is None):
        return kind.from_formula(endog, exog if data is None else data, **shared)
    if exog is None or data is not None:
        raise DataError(
            "Give labels and features, as in hs.fit(y, X), or a formula and its data, as in "
            'hs.fit("y ~ .", data=frame).'
        )
    return kind(endog, exog, **shared)
