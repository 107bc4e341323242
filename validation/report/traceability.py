"""From requirements to cases and back, and from public functions to cases."""

from collections.abc import Sequence
from itertools import groupby

from hdlssstat.reports.document import Bullets, Column, Part, Section, Table, Text

from ..case import Evidence
from ..qualification import Qualification, combined_status
from ..runner import Outcome
from ..specification import statements
from ..steps import families
from ..surface import EXEMPT
from .wording import RESULT, ids, kinds, worst_digits

_MOST_CALLERS = 6
_OUTSIDE = (Evidence.R, Evidence.LIBRARY, Evidence.PUBLISHED, Evidence.SIMULATION)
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
            outcomes = run.of_requirement(r)
            own = "Ours only: " * bool(outcomes)
            evidence = kinds(outside(outcomes)) or own + kinds(outcomes)
            rows.append(
                [r.id, r.statement, r.risk, evidence, worst_digits(outcomes), run.status(r)]
            )
    columns = [Column("Id", 1), Column("Requirement", 5.4), Column("Risk", 1.1)]
    return Table(
        [*columns, Column("Evidence", 3), Column("Fewest digits", 1, "number"), _STATUS], rows
    )


def outside(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Those whose expected values this project did not work out."""
    return [outcome for outcome in outcomes if outcome.case.evidence in _OUTSIDE]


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
    rows = [
        (
            ids(family),
            family[0].case.title,
            ", ".join(family[0].case.requirements),
            worst_digits(family),
            combined_status(family),
        )
        for family in families(run.outcomes)
    ]
    columns = [Column("Cases", 1.8), Column("Title", 5.6), Column("Requirements", 2.2)]
    return Table([*columns, Column("Fewest digits", 1, "number"), RESULT], rows)


def _some(outcomes: Sequence[Outcome]) -> str:
    if len(outcomes) > _MOST_CALLERS:
        return f"{ids(outcomes[:_MOST_CALLERS])} and {len(outcomes) - _MOST_CALLERS} more"
    return ids(outcomes) or "no case"
