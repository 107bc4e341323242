"""Cross-validating several classifiers on the same folds."""

from collections.abc import Mapping
from typing import Any, Unpack

from hdlssstat.assessment.comparison import Comparison
from hdlssstat.errors import DataError, OptionError
from hdlssstat.methods.foreign import Foreign
from hdlssstat.models.model import Model, require_shared
from hdlssstat.models.registry import MODELS, build_model, split_options
from hdlssstat.models.results import Results
from hdlssstat.options import SharedOptions


def compare(
    endog: Any,
    exog: Any = None,
    methods: Any = None,
    *,
    data: Any = None,
    folds: Any = 10,
    repeats: int = 1,
    **options: Unpack[SharedOptions],
) -> Comparison:
    """Cross-validate several classifiers on the same folds.

    Parameters
    ----------
    endog, exog, data
        As in `fit`.
    methods : list or dict, optional
        Each is a method's name, a pair of a name and a dict of its options, or a scikit-learn
        classifier. A dict's keys name the rows of the result. By default, every method.
    folds, repeats
        As in `Results.cross_validate`.
    **options
        Those of every `Model`. Priors do not reach a scikit-learn classifier.

    Returns
    -------
    Comparison
        Each method's held-out performance, and paired tests between them.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> sorted(hs.compare(khan.endog, khan.exog, ["rank", "lda"], folds=3).table.index)
    ['lda', 'rank']
    """
    remedy = 'Give a method its own options as a pair: methods=[("nsc", {"threshold": 2})].'
    require_shared("compare", options, remedy)
    entries = _named(MODELS.keys() if methods is None else methods)
    assessments, calls_only = {}, set()
    for name, (method, own) in entries.items():
        kind = MODELS[method] if isinstance(method, str) else Model
        model = build_model(kind, endog, exog, data, options)
        try:
            results = model.fit(**own) if isinstance(method, str) else _foreign(model, method)
            assessments[name] = results.cross_validate(folds, repeats)
        except DataError as error:
            raise type(error)(f"In {name!r}: {error}") from None
        if not (isinstance(method, str) or hasattr(method, "predict_proba")):
            calls_only.add(name)
    scheme = assessments[name].scheme.removeprefix("nested ")
    return Comparison(assessments, scheme, frozenset(calls_only))


def _named(methods: Any) -> dict[str, tuple[Any, dict[str, Any]]]:
    """Each method and its options, checked before any work starts, under a name of its own."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    given = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    entries: dict[str, tuple[Any, dict[str, Any]]] = {}
    for key, entry in given:
        method, own = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, {})
        if hasattr(method, "fit") and not own:
            _require_classifier(method)
            name = type(method[-1] if hasattr(method, "steps") else method).__name__
        else:
            for shared in split_options(method, own)[0]:
                raise OptionError(f"Give `{shared}` to `compare` itself: it holds for all methods.")
            name = method + (f"({', '.join(f'{k}={v}' for k, v in own.items())})" if own else "")
        name = name if key is None else str(key)
        entries[f"{name} {len(entries) + 1}" if name in entries else name] = method, own
    if not entries:
        raise OptionError("`methods` is empty. Name at least one, or leave it out for all.")
    return entries


def _require_classifier(estimator: Any) -> None:
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not is_classifier(estimator):
        raise OptionError(f"{estimator!r} is not a classifier. Pass an instance, such as SVC().")


def _foreign(model: Model, estimator: Any) -> Results[Any, Any]:
    return Results._of(model, Foreign(estimator, model.design.naming))
