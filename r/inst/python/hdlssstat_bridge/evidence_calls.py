"""What R asks of assessments: comparisons, subgroups, pooled cohorts and kappa."""

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat_bridge import to_r
from hdlssstat_bridge.from_r import restored, with_nan


def requested(name, *arguments):
    """The result itself, as a report or a plot takes it."""
    return _REQUESTS[name](*arguments)


def evidence(name, *arguments):
    found = requested(name, *arguments)
    if isinstance(found, hs.Pooled):
        return {
            "table": to_r.data_frame(found.table),
            "heterogeneity": to_r.tagged(found.heterogeneity),
            **to_r.printed(found.summary()),
        }
    return {"table": to_r.data_frame(found), "notes": found.attrs["notes"]}


def left_out(stored):
    return to_r.assessment(restored(stored).left_out)


def kappa(stored, weights):
    return to_r.tagged(pd.Series(restored(stored).kappa(weights)._asdict()))


def _compare_assessments(stored, other, cutoff, direction):
    return restored(stored).compare(restored(other), cutoff=cutoff, direction=direction)


def _compare_marker(stored, values, cutoff, direction):
    return restored(stored).compare(with_nan(values), cutoff=cutoff, direction=direction)


def _by_subgroup(stored, codes, levels):
    return restored(stored).by(pd.Categorical.from_codes(np.array(codes) - 1, levels))


def _pool(stored, names, measure):
    found = [restored(one) for one in stored]
    return hs.pool(found[0] if names is None else dict(zip(names, found, strict=True)), measure)


_REQUESTS = {
    "compare_assessments": _compare_assessments,
    "compare_marker": _compare_marker,
    "by_subgroup": _by_subgroup,
    "pool": _pool,
}
