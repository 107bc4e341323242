"""Small pieces of text that several parts of the report share."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from hdlssstat.reports.document import Column, shortened

from ..case import Evidence
from ..runner import Outcome

RESULT = Column("Result", 1.15, "status")
_LONGEST_VALUE, _LONGEST_NOTE = 160, 500
_SHA_256 = re.compile("[0-9a-f]{64}")


def ranges(ids: Iterable[str]) -> str:
    """Ids in order, with runs of three or more given by their ends."""
    runs = groupby(enumerate(ids), lambda pair: (pair[1][:2], int(pair[1][3:]) - pair[0]))
    lists = ([key for _, key in run] for _, run in runs)
    return ", ".join(f"{k[0]} to {k[-1][3:]}" if len(k) > 2 else ", ".join(k) for k in lists)


def ids(outcomes: Iterable[Outcome]) -> str:
    return ranges(outcome.id for outcome in outcomes)


def passes(outcomes: Sequence[Outcome]) -> str:
    return f"{sum(outcome.status == 'passed' for outcome in outcomes)} of {len(outcomes)}"


def kinds(outcomes: Iterable[Outcome]) -> str:
    """The number of cases with each kind of evidence."""
    counts = Counter(outcome.case.evidence for outcome in outcomes)
    return ", ".join(f"{kind} ({counts[kind]})" for kind in Evidence if counts[kind])


def value(text: str) -> str:
    """Cut short if need be, as no row may be taller than a page. The JSON file has all of it."""
    if _SHA_256.fullmatch(text):
        return f"{text[:12]}…"
    return text if len(text) <= _LONGEST_VALUE else shortened(text, _LONGEST_VALUE)


def note(text: str) -> str:
    return shortened(text, _LONGEST_NOTE)


def digits(count: float | None) -> str:
    return "–" if count is None else f"{count:.1f}"


def worst_discrepancy(outcomes: Sequence[Outcome]) -> str:
    """The error that takes the largest share of its tolerance, and that tolerance."""
    found = [(f, outcome.case.tolerance) for outcome in outcomes for f in outcome.findings]
    if any(not f.passed and f.discrepancy is None for f, _ in found):
        return "outside the tolerance"
    if errors := [(f.discrepancy, t.limit) for f, t in found if f.discrepancy is not None]:
        error, limit = max(errors, key=lambda pair: pair[0] / pair[1])
        return f"{error:.2g} of {limit:g}"
    wording = {"printed": "none in the printed digits", "at most": "within the bound"}
    return next((wording[t.kind] for _, t in found if t.kind in wording), "none" if found else "–")


def of_kinds(outcomes: Iterable[Outcome], evidence: Sequence[Evidence]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.case.evidence in evidence]


def versions(of: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in of.items())
