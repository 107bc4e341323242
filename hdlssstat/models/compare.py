"""Several classifiers on the same folds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from hdlssstat.core.options import suggestion
from hdlssstat.errors import DataError, OptionError, UnknownOptionError
from hdlssstat.inference.testing import holm
from hdlssstat.methods.foreign import Foreign
from hdlssstat.models.assessment import Assessment
from hdlssstat.models.model import Model
from hdlssstat.models.registry import MODEL_OPTIONS, MODELS, build_model, split_options
from hdlssstat.models.results import Results
from hdlssstat.render.summary import Block, Summary, cell, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Cross-validated performance, method by method.

    Attributes
    ----------
    assessments : dict of Assessment
        Each method's held-out predictions.
    calls_only : frozenset
        The classifiers that give no probabilities, and so have no AUC, Brier score or log loss.
    """

    assessments: dict[str, Assessment]
    scheme: str
    calls_only: frozenset[str]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method, least error or cost first, with intervals and other metrics."""
        rows = {
            name: [one.error_rate, *one.conf_int(), one.balanced_error]
            + ([np.nan] * 3 if name in self.calls_only else [one.auc, one.brier, one.log_loss])
            for name, one in self.assessments.items()
        }
        columns = ["error", "lower", "upper", "balanced_error", "auc", "brier", "log_loss"]
        table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("method")
        if self._has_costs:
            table["mean_cost"] = [one.mean_cost for one in self.assessments.values()]
        return table.sort_values("mean_cost" if self._has_costs else "error", kind="stable")

    @property
    def paired_tests(self) -> pd.DataFrame:
        """McNemar's exact test for each pair, and Holm's adjustment over all the pairs.

        With groups, repeats or costs it is the sign test on each group's or row's total loss.
        """
        errors = {}
        for name in self.table.index:
            one = self.assessments[name]
            units = np.arange(one.nobs) if one.groups is None else one.groups
            errors[name] = np.bincount(units, one._losses.sum(axis=0)).round(9)
        pairs = list(combinations(errors, 2))
        wins = [(np.sum(errors[a] < errors[b]), np.sum(errors[a] > errors[b])) for a, b in pairs]
        index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
        table = pd.DataFrame(wins, index, ["first_better", "second_better"], dtype=np.intp)
        pvalues = np.minimum(1, 2 * special.bdtr(table.min(axis=1), table.sum(axis=1), 0.5))
        return table.assign(pvalue=pvalues, adjusted=holm(np.asarray(pvalues)))

    def summary(self) -> Summary:
        """The table, and each method's paired test against the first."""
        table, tests = self.table, self.paired_tests["adjusted"]
        best = table.index[0]
        rows = (
            (
                name,
                cell(row["error"]),
                f"{row['lower']:.3f} to {row['upper']:.3f}",
                *map(
                    cell,
                    row[["mean_cost" if self._has_costs else "balanced_error", "auc", "log_loss"]],
                ),
                "-" if name == best else p_text(tests[best, name]),
            )
            for name, row in table.iterrows()
        )
        header = (
            "",
            "Error",
            "95% interval",
            "Cost" if self._has_costs else "Balanced",
            "AUC",
            "Log loss",
            "p",
        )
        notes = (
            "All methods ran on the same folds, with any tuning redone inside each. Always calling "
            f"the largest class has error {self._baseline:.3f}.",
            "p is for an exact paired test against the first method, Holm-adjusted over all pairs. "
            "It is approximate, as folds share training rows.",
            "The least error, being picked from several, is optimistic.",
        )
        block = Block(f"Held-out performance: {self.scheme}", header, tuple(rows))
        return Summary("Comparison of classifiers", (block,), notes)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Each method's error, with its interval."""
        from hdlssstat.render import performance_plots

        title = f"Comparison: {self.scheme}"
        return performance_plots.error_intervals(self.table, self._baseline, title, ax)

    @property
    def _has_costs(self) -> bool:
        return next(iter(self.assessments.values())).costs is not None

    @property
    def _baseline(self) -> float:
        return next(iter(self.assessments.values())).baseline_error

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def compare(
    endog: Any,
    exog: Any = None,
    methods: Any = None,
    *,
    data: Any = None,
    folds: int = 10,
    repeats: int = 1,
    **options: Any,
) -> Comparison:
    """Cross-validate several classifiers on the same folds.

    Parameters
    ----------
    endog, exog, data
        As in `fit`.
    methods : list or dict, optional
        Each is a method's name, a pair of a name and a dict of its options, or a scikit-learn
        classifier. A dict's keys name the rows of the result. By default, every method.
    folds, repeats : int
        As in `Results.cross_validate`.
    **options
        Those of every `Model`. Priors do not reach a scikit-learn classifier.
    """
    for name in options.keys() - set(MODEL_OPTIONS):
        raise UnknownOptionError(
            f"`compare` has no option {name!r}.{suggestion(name, MODEL_OPTIONS)} Give a method its "
            'own options as a pair: methods=[("nsc", {"threshold": 2})].'
        )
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
    labels, names = model.design.labels, model.design.features.names
    # scikit-learn takes only text and whole numbers as classes, and only distinct text as names.
    own = labels.classes if labels.classes.dtype.kind in "iub" else labels.texts
    usable = names is not None and names.is_unique and names.inferred_type == "string"
    method = Foreign(
        estimator, dict(zip(labels.texts, own, strict=True)), names if usable else None
    )
    return Results(model.design, method, None, model)
