"""An assessment's measures within subgroups of its rows, and whether they differ."""

from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.assessment.accuracy import Accuracy
from hdlssstat.assessment.rows import value_of_each_row
from hdlssstat.assessment.wording import METRIC_TITLES, noted
from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted, label_text, listing, quoted
from hdlssstat.inputs.r_missing import vector_with_gaps
from hdlssstat.stats.pooling import fisher_test, pearson_test

MISSING = "(missing)"
_MOST_SUBGROUPS = 30


def by(found: Accuracy, values: Any) -> pd.DataFrame:
    """The table of `Assessment.by`."""
    vector = vector_with_gaps(value_of_each_row(values, found, "subgroup values"))
    codes, names = pd.factorize(vector, sort=True)
    if not 0 < len(names) <= min(_MOST_SUBGROUPS, max(2, found.nobs // 2)):
        raise DataError(
            f"Subgroups must be a few categories, and the {found.nobs:,} rows have "
            f"{counted(len(names), 'distinct value')}. Cut a measurement into bands first, as in "
            "age > 65."
        )
    known = {name: found._take(codes == k) for k, name in enumerate(names)}
    parts = known | ({MISSING: found._take(codes < 0)} if (codes < 0).any() else {})
    tables = [
        part._metrics.assign(rows=part.nobs, uncalled=part.n_uncalled) for part in parts.values()
    ]
    # Plain objects: an index would turn the missing subgroup's name into one of the others' type.
    rows = [(name, metric) for name in parts for metric in found._metrics.index]
    table = pd.concat(tables).set_axis(
        pd.MultiIndex.from_tuples(rows, names=[vector.name or "subgroup", "metric"])
    )
    pvalues = {measure: _pvalue(list(known.values()), measure) for measure in found._main_measures}
    table["pvalue"] = [pvalues.get(metric, np.nan) for _, metric in rows]

    notes = [
        f"The p-values test whether the subgroups differ in {_and(found._main_measures)}, and are "
        "not adjusted for their number."
        if len(known) > 1
        else "There is only one subgroup, so there is no difference to test."
    ]
    if MISSING in parts:
        notes.append(
            f"The tests leave out the {counted(parts[MISSING].nobs, 'row')} of no subgroup."
        )
    if found.n_uncalled:
        notes.append("Measures of the calls leave out the rows that got none.")
    if found.groups is not None:
        pairs = np.unique([found.groups, codes], axis=1)
        if shared := int(np.count_nonzero(np.bincount(pairs[0]) > 1)):
            notes.append(
                f"{counted(shared, 'group has', 'groups have')} rows in several subgroups. The "
                "tests take the subgroups as independent, and so may miss a difference."
            )
    return noted(table, found, notes + _why_undefined(parts))


def _pvalue(parts: list[Accuracy], measure: str) -> float:
    """Over the subgroups in which the measure is defined."""
    rates, rows = np.transpose([part._rate(measure) for part in parts])
    if np.count_nonzero(rows) < 2:
        return np.nan
    return (pearson_test if measure == "auc" else fisher_test)(rates[rows > 0], rows[rows > 0])


def _why_undefined(parts: dict[Any, Accuracy]) -> list[str]:
    notes = []
    for name, part in parts.items():
        lacking = [m for m in part._main_measures if np.isnan(part._metrics.loc[m, "lower"])]
        if not lacking:
            continue
        sizes = part._intervals().class_sizes(part.y)
        if not part._is_called.any():
            cause = "no row got a call"
        elif len(sizes) == 1:
            cause = f"every row is of the class {listing(part.labels.classes[part.y[:1]])}"
        else:
            unit = "rows" if part.groups is None else "groups"
            cause = f"too few {unit} of a class were scored or called"
            cause += " within a batch" * (part.batch is not None and sizes.min() > 1)
        where = "the rows of no subgroup" if name is MISSING else quoted(label_text(name))
        notes.append(f"In {where}, {cause}, so there is no interval or test of {_and(lacking)}.")
    return notes


def _and(measures: Any) -> str:
    *first, last = (METRIC_TITLES[name].lower().replace("auc", "AUC") for name in measures)
    return f"{', '.join(first)} and {last}" if first else last
