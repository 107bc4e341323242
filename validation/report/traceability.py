"""From requirements to cases and back, and from public functions to cases."""

from collections.abc import Sequence
from itertools import groupby

from hdlssstat.reports.document import Bullets, Column, Part, Section, Table, Text

from ..case import OUTSIDE, SIMULATED
from ..qualification import Qualification, combined_status, families, fewest_digits
from ..runner import Outcome
from ..specification import statements
from ..surface import EXEMPT
from .wording import RESULT, digits, ids, kinds, of_kinds, worst_discrepancy

_MOST_CALLERS = 6
_STATUS = Column("Result", 1.35, "status")


def parts(run: Qualification) -> list[Part]:
    leads = statements()["leads"]
    exempt = Bullets([f"{', '.join(names)}. {reason}." for reason, names in EXEMPT.items()])
    callers = [(name, _some(run.of_function(name))) for name in run.functions]
    functions = Table([Column("Function", 2), Column("Called by", 3)], callers)
    return [
        Section("From requirements to cases", [Text(leads["requirements"]), _forward(run)]),
        Section("From cases to requirements", [_backward(run)]),
        Section("From public functions to cases", [Text(leads["functions"]), exempt, functions]),
    ]


def results(run: Qualification) -> Table:
    """Each requirement, with the most independent evidence that it has."""
    rows = []
    for area, members in groupby(run.requirements, lambda requirement: requirement.area):
        rows.append([area])
        for r in members:
            cases = run.of_requirement(r)
            rows.append([r.id, r.statement, r.risk, _evidence(cases), _worst(cases), run.status(r)])
    columns = [Column("Id", 1), Column("Requirement", 5), Column("Risk", 1.1)]
    columns += [Column("Evidence", 2.3), Column("Worst discrepancy", 2.9), _STATUS]
    return Table(columns, rows)


def _evidence(outcomes: Sequence[Outcome]) -> str:
    outside = of_kinds(outcomes, OUTSIDE)
    if not outside:
        return f"Ours only: {kinds(outcomes)}" if outcomes else "–"
    own = len(outcomes) - len(outside)
    return kinds(outside).replace(", ", "\n") + (f"\nour own ({own})" if own else "")


def _worst(outcomes: Sequence[Outcome]) -> str:
    """Sampling error would hide every error of arithmetic, so each has its own line."""
    simulated = of_kinds(outcomes, SIMULATED)
    computed = [outcome for outcome in outcomes if outcome not in simulated]
    lines = [worst_discrepancy(computed)] if computed or not simulated else []
    if simulated:
        lines.append(f"simulated: {worst_discrepancy(simulated)}")
    return "\n".join(lines)


def _forward(run: Qualification) -> Table:
    rows = []
    for area, members in groupby(run.requirements, lambda requirement: requirement.area):
        rows.append([area])
        for r in members:
            text = f"{r.statement}\nFormula: {r.formula}\nSource: {r.source}"
            rows.append([r.id, text, r.risk, ids(run.of_requirement(r)), run.status(r)])
    columns = [Column("Id", 1), Column("Requirement", 6.6), Column("Risk", 1), Column("Cases", 2.2)]
    return Table([*columns, _STATUS], rows)


def _backward(run: Qualification) -> Table:
    rows = []
    for family in families(run.outcomes):
        subject = family[0].case.title, ", ".join(family[0].case.requirements)
        rows.append((ids(family), *subject, digits(fewest_digits(family)), combined_status(family)))
    columns = [Column("Cases", 1.8), Column("Title", 5.6), Column("Requirements", 2.2)]
    return Table([*columns, Column("Fewest digits", 1, "number"), RESULT], rows)


def _some(outcomes: Sequence[Outcome]) -> str:
    if len(outcomes) > _MOST_CALLERS:
        return f"{ids(outcomes[:_MOST_CALLERS])} and {len(outcomes) - _MOST_CALLERS} more"
    return ids(outcomes) or "no case"
