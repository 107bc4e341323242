"""The Python half of the R package: only values that reticulate carries intact cross over."""

import warnings

import hdlssstat as hs
from hdlssstat_bridge import calls, evidence_calls, from_r


def run(name, *arguments):
    """A function of one of those modules, with the warnings that it gave."""
    function = next(getattr(m, name) for m in (calls, evidence_calls, from_r) if hasattr(m, name))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", hs.errors.HdlssWarning)
        value = function(*arguments)
    kinds = {str(w.message): w.category.__name__ for w in caught}
    return {"value": value, "warnings": [[text, kind] for text, kind in kinds.items()]}
