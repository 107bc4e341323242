"""Cross-validating several classifiers on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from hdlssstat.assessment.comparison import Comparison
from hdlssstat.errors import DataError, OptionError
from hdlssstat.models.model import require_shared
from hdlssstat.models.registry import MODELS, build_model, fit_model, split_options
from hdlssstat.options import SharedOptions

# The options that decide the rows, the folds or the loss, which a fair comparison must share.
_FOR_ALL = {"priors", "costs", "missing", "groups", "batch", "seed", "n_jobs"}
_NEED_SCORES = ("covariates", "sensitivity", "specificity", "cutoff")
_MAKE_STEPS = ("preprocess", "batch", "max_features")


def compare(
    endog: Any,
    exog: Any = None,
    methods: Any = None,
    *,
    data: Any = None,
    names: Sequence[str] | None = None,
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
        A pair's options may include those that change no fold, such as `preprocess`.
    names : list of str, optional
        What to call each of the methods in the result.
    folds, repeats
        As in `Results.cross_validate`.
    **options
        Those of every `Model`.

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
    if names is not None:
        if len(set(names)) != len(entries) or len(names) != len(entries):
            raise OptionError(
                f"`names` needs a different name for each of the {len(entries)} methods."
            )
        entries = dict(zip(map(str, names), entries.values(), strict=True))
    assessments, calls_only = {}, set()
    for name, (method, own) in entries.items():
        shared, own = split_options(method, own)
        shared = dict(options) | shared
        keeps_gaps = not isinstance(method, str) and _keeps_gaps(method, shared)
        if _only_calls(method, shared):
            calls_only.add(name)
            shared["calibrate"] = False
        model = build_model(
            method, endog, exog, data, shared | ({"missing": "impute"} if keeps_gaps else {})
        )
        if model.choices.cutoff is not None and model.choices.cutoff.has_grey_zone:
            raise OptionError(
                "In a grey zone each method would call other rows, so their errors could not be "
                "compared. Give one target or one cut-off, or none."
            )
        if keeps_gaps:
            model.choices = replace(model.choices, imputes=False)
        try:
            results = fit_model(model, method, own)
            assessments[name] = results.cross_validate(folds, repeats)
        except DataError as error:
            raise type(error)(f"In {name!r}: {error}") from None
        if not assessments[name].index.equals(next(iter(assessments.values())).index):
            raise DataError(
                f"Missing covariates leave {name!r} other rows than the rest. Impute them."
            )
    scheme = assessments[name].scheme.removeprefix("nested ")
    return Comparison(assessments, scheme, frozenset(calls_only))


def _named(methods: Any) -> dict[str, tuple[Any, dict[str, Any]]]:
    """Each method and its options, checked before any work starts, under a name of its own."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    given = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    entries: dict[str, tuple[Any, dict[str, Any]]] = {}
    for key, entry in given:
        if _is_pair(entry) and not isinstance(entry[1], Mapping):
            key, entry = entry
        method, own = entry if _is_pair(entry) else (entry, {})
        for shared in own.keys() & _FOR_ALL:
            raise OptionError(f"Give `{shared}` to `compare` itself: it holds for all methods.")
        split_options(method, own)
        if hasattr(method, "fit"):
            name = type(method[-1] if hasattr(method, "steps") else method).__name__
        else:
            shown = ", ".join(k if k == "covariates" else f"{k}={v}" for k, v in own.items())
            name = f"{method}({shown})" if own else method
        name = name if key is None else str(key)
        entries[f"{name} {len(entries) + 1}" if name in entries else name] = method, own
    if not entries:
        raise OptionError("`methods` is empty. Name at least one, or leave it out for all.")
    return entries


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, tuple | list) and len(entry) == 2


def _only_calls(method: Any, shared: Mapping[str, Any]) -> bool:
    """Whether a classifier has no probabilities, and no option needs it calibrated to give some."""
    is_scored = isinstance(method, str) or hasattr(method, "predict_proba")
    needs_scores = any(shared.get(name) is not None for name in _NEED_SCORES)
    return not (is_scored or needs_scores or shared.get("calibrate") is True)


def _keeps_gaps(estimator: Any, shared: Mapping[str, Any]) -> bool:
    """Whether missing cells are left for a classifier to deal with in its own way."""
    from sklearn.utils import get_tags

    missing = shared.get("missing", "raise")
    has_steps = any(shared.get(name) is not None for name in _MAKE_STEPS)
    if missing == "drop" or has_steps:
        return False
    imputes = any(name.endswith("missing_values") for name in estimator.get_params())
    last = estimator[-1] if hasattr(estimator, "steps") else estimator
    return imputes or (missing == "raise" and get_tags(last).input_tags.allow_nan)
