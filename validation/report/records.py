"""Each case's steps and values, and each deviation's impact and disposition."""

from collections.abc import Sequence

from hdlssstat.reports.document import Column, Facts, Part, Section, Table

from ..qualification import Qualification, combined_status, families, steps
from ..runner import Outcome
from .wording import RESULT, digits, ids, note, value

_DIGITS = Column("Digits", 0.9, "number")
_COLUMNS = [
    Column("Quantity", 4.8),
    Column("Values", 1, "number"),
    Column("Expected", 2.5, "number"),
    Column("Actual", 2.5, "number"),
    _DIGITS,
    RESULT,
]
_DEVIATION_COLUMNS = [
    Column("Quantity", 3.3),
    *(Column(title, 2.5, "number") for title in ("R", "Arbiter", "hdlssstat")),
    _DIGITS,
    RESULT,
]


def by_area(run: Qualification) -> list[Part]:
    """A record for each procedure. The deviations have theirs in their own section."""
    groups = run.operational_areas | {"Performance qualification": run.of_stage("PQ")}
    return [
        Section(name, [_record(f, f"{ids(f)}: {f[0].case.title}") for f in families(outcomes)])
        for name, outcomes in groups.items()
        if outcomes
    ]


def deviations(run: Qualification) -> list[Part]:
    rows, sections = [], []
    for family in families(run.of_stage("DV")):
        case = family[0].case
        facts: list[Part] = []
        if case.deviation:
            cause = f"{case.deviation.cause}."
            rows.append((ids(family), case.title, cause, combined_status(family)))
            pairs = [
                ("Difference", case.deviation.difference),
                ("Cause", cause),
                ("Impact", case.deviation.impact),
                ("Disposition", case.deviation.disposition),
            ]
            facts.append(Facts(pairs))
        record = _record(family, f"{ids(family)}: steps and values")
        sections.append(Section(case.title, [*facts, record]))
    columns = [Column("Case", 1.1), Column("Subject", 4.6), Column("Cause", 4.6), RESULT]
    return [Table(columns, rows), *sections]


def _record(family: Sequence[Outcome], caption: str) -> Table:
    case = family[0].case
    module = case.procedure.__module__.rpartition(".cases.")[2]
    facts = (
        f"Requirements: {', '.join(case.requirements)} · Evidence: {case.evidence} · "
        f"Code: {module}.{case.procedure.__name__}"
    )
    rows = []
    for outcome in family:
        if len(family) > 1:
            rows.append([f"{outcome.id}: {outcome.case.problem.name}"])
        rows += _rows(outcome)
    columns = _DEVIATION_COLUMNS if case.deviation else _COLUMNS
    return Table(columns, rows, caption, facts, steps=steps(family))


def _rows(outcome: Outcome) -> list[list[str]]:
    rows = []
    for finding in outcome.findings:
        second = (finding.in_r or "") if outcome.case.deviation else f"{finding.count:,}"
        values = [*map(value, (second, finding.expected, finding.actual)), digits(finding.digits)]
        rows.append([finding.quantity, *values, "passed" if finding.passed else "failed"])
    if outcome.note or not rows:
        rows.append([note(outcome.note) or "Nothing was compared.", "", "", "", "", outcome.status])
    return rows
