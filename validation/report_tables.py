"""The tables of the validation report that are built from its cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from hdlssstat.reports.document import Bullets, Column, Part, Section, Table, Text

from .case import Evidence
from .qualification import Qualification, combined_status, fewest_digits
from .runner import Outcome
from .surface import EXEMPT

_RESULT = Column("Result", 1.15, "status")


def ranges(ids: Iterable[str]) -> str:
    """Ids in order, with runs of three or more given by their ends."""
    runs = groupby(enumerate(ids), lambda pair: (pair[1][:2], int(pair[1][3:]) - pair[0]))
    lists = ([key for _, key in run] for _, run in runs)
    return ", ".join(f"{k[0]} to {k[-1][3:]}" if len(k) > 2 else ", ".join(k) for k in lists)


def method(run: Qualification, meanings: dict[str, str]) -> list[Part]:
    counts = Counter(outcome.case.evidence for outcome in run.outcomes)
    kinds = [(_evidence(run, kind), meanings[kind], str(counts[kind])) for kind in Evidence]
    uses = Counter(outcome.case.tolerance for outcome in run.outcomes)
    limits = [(str(limit), limit.reason, str(count)) for limit, count in uses.most_common()]
    cases = Column("Cases", 1, "number")
    return [
        Table([Column("Evidence", 2.6), Column("Meaning", 8), cases], kinds, "Kinds of evidence"),
        Table([Column("Tolerance", 2.6), Column("Reason", 8), cases], limits, "Tolerances"),
    ]


def areas(run: Qualification) -> Table:
    rows = []
    for area, members in groupby(run.requirements, lambda requirement: requirement.area):
        own = {o.id: o for r in members for o in run.of_requirement(r) if o.case.stage == "OQ"}
        outcomes = list(own.values())
        if outcomes:
            kinds = (
                _evidence(run, k) for k in Evidence if k in {o.case.evidence for o in outcomes}
            )
            passed = f"{sum(o.status == 'passed' for o in outcomes)} of {len(outcomes)}"
            rows.append((area, ", ".join(kinds), passed, combined_status(outcomes)))
    columns = [Column("Area", 3.6), Column("Evidence", 5.5), Column("Passed", 1.2, "number")]
    return Table([*columns, _RESULT], rows, "Results by area")


def conditioning(run: Qualification) -> Table:
    rows = [
        (o.id, o.case.problem.name, str(o.case.tolerance), _digits(o.digits), o.status)
        for o in run.outcomes
        if "GEN-5" in o.case.requirements
    ]
    columns = [Column("Case", 1.2), Column("Problem", 5), Column("Tolerance", 2.5)]
    digits = Column("Fewest digits", 1.8, "number")
    return Table([*columns, digits, _RESULT], rows, "Badly conditioned problems")


def records(run: Qualification, stage: str) -> list[Part]:
    """A table for each case of a stage."""
    return [_record(run, outcome) for outcome in run.outcomes if outcome.case.stage == stage]


def _record(run: Qualification, outcome: Outcome) -> Table:
    case = outcome.case
    procedure = f"{case.procedure.__module__.rpartition('.')[2]}.{case.procedure.__name__}"
    facts = (
        f"Requirements: {', '.join(case.requirements)} · "
        f"Evidence: {_evidence(run, case.evidence)} · "
        f"{'Arbiter' if case.deviation else 'Oracle'}: {case.oracle} · "
        f"Tolerance: {case.tolerance} · Procedure: {procedure}"
    )
    titles = ["R", "hdlssstat", "Arbiter"] if case.deviation else ["Values", "Expected", "Actual"]
    widths = [2.4, 2.4, 2.4] if case.deviation else [1.1, 2.6, 2.6]
    columns = [
        Column("Quantity", 10.5 - sum(widths)),
        *(Column(title, width, "number") for title, width in zip(titles, widths, strict=True)),
        Column("Digits", 0.9, "number"),
        _RESULT,
    ]
    rows = []
    for f in outcome.findings:
        values = (
            [f.in_r or "", f.actual, f.expected]
            if case.deviation
            else [f"{f.count:,}", f.expected, f.actual]
        )
        rows.append([f.quantity, *values, _digits(f.digits), "passed" if f.passed else "failed"])
    if outcome.note or not rows:
        rows.append([outcome.note or "Nothing was compared.", "", "", "", "", outcome.status])
    note = f"{case.deviation.difference if case.deviation else ''}\n{facts}".strip()
    return Table(columns, rows, f"{outcome.id}  {case.title} ({case.problem.name})", note)


def traceability(run: Qualification) -> list[Part]:
    forward = [
        (
            r.id,
            f"{r.statement}\nFormula: {r.formula}\nSource: {r.source}",
            r.risk,
            ranges(outcome.id for outcome in run.of_requirement(r)),
            combined_status(run.of_requirement(r)),
        )
        for r in run.requirements
    ]
    backward = [
        (
            ranges(outcome.id for outcome in outcomes),
            outcomes[0].case.title,
            ", ".join(outcomes[0].case.requirements),
            _digits(fewest_digits(outcomes)),
            combined_status(outcomes),
        )
        for outcomes in _families(run.outcomes)
    ]
    functions = [(name, _some(run.of_function(name))) for name in run.functions]
    legend = (
        "There are N rows, p features and K classes, with nₖ rows and prior πₖ in class k. Risk is "
        "high where a fault would change a call or a reported error, medium where it would change "
        "a supporting table or test, and low otherwise."
    )
    measured = (
        "The public functions are found by inspecting the package, and a case covers one only if "
        "it called that function in this run. These need no case:"
    )
    exempt = [f"{', '.join(names)}. {reason}." for reason, names in EXEMPT.items()]
    first = [
        Column("Id", 0.95),
        Column("Requirement", 6.4),
        Column("Risk", 1),
        Column("Cases", 2.6),
    ]
    second = [Column("Cases", 2), Column("Title", 5.4), Column("Requirements", 2.2)]
    return [
        Section("From requirements to cases", [Text(legend), Table([*first, _RESULT], forward)]),
        Section(
            "From cases to requirements",
            [Table([*second, Column("Fewest digits", 1, "number"), _RESULT], backward)],
        ),
        Section(
            "From public functions to cases",
            [
                Text(measured),
                Bullets(exempt),
                Table([Column("Function", 2), Column("Called by", 3)], functions),
            ],
        ),
    ]


def inputs(run: Qualification) -> list[Part]:
    problems = {outcome.case.problem: outcome.input_hash for outcome in run.outcomes}
    rows = [(p.name, p.description, digest[:16]) for p, digest in problems.items()]
    columns = [Column("Input", 2), Column("Description", 7), Column("SHA-256 begins", 1.8, "code")]
    absent = [(key, case.title, case.problem.name) for key, case in run.left_out.items()]
    titles = [Column("Case", 1.2), Column("Title", 7), Column("Input", 2.6)]
    left_out = [Table(titles, absent, "Cases that only a live run has")] if absent else []
    return [Table(columns, rows), *left_out]


def files(run: Qualification) -> Table:
    columns = [Column("File", 1), Column("SHA-256", 1.1, "code")]
    return Table(columns, list(run.installation.files.items()))


def _families(outcomes: Sequence[Outcome]) -> list[list[Outcome]]:
    """Neighbouring cases that differ only in their input."""
    runs = groupby(outcomes, lambda outcome: (outcome.case.procedure, outcome.case.requirements))
    return [list(run) for _, run in runs]


def _some(outcomes: Sequence[Outcome], most: int = 6) -> str:
    more = f" and {len(outcomes) - most} more" if len(outcomes) > most else ""
    return ranges(outcome.id for outcome in outcomes[:most]) + more or "no case"


def _evidence(run: Qualification, kind: Evidence) -> str:
    if kind != Evidence.R:
        return kind.value
    return "recorded R" if run.recorded_on else "live R"


def _digits(digits: float | None) -> str:
    return "–" if digits is None else f"{digits:.1f}"
