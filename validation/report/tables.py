"""The tables that sum up a run's cases, or list what they used."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hdlssstat.reports.document import Column, Part, Table

from ..case import Evidence
from ..qualification import Qualification, combined_status, families
from ..runner import Outcome
from ..specification import statements
from .wording import RESULT, ids, kinds, passes, ranges, worst_discrepancy

_CASES = Column("Cases", 1, "number")


def evidence(run: Qualification) -> Table:
    counts = Counter(outcome.case.evidence for outcome in run.outcomes)
    meanings = statements()["evidence"]
    rows = [(kind.value, meanings[kind], str(counts[kind])) for kind in Evidence]
    return Table([Column("Evidence", 2.6), Column("Meaning", 8), _CASES], rows, "Kinds of evidence")


def left_out(run: Qualification) -> list[Part]:
    by_reason = defaultdict(list)
    for key, case in run.left_out.items():
        by_reason[case.absent or case.live_only].append(key)
    rows = [(reason, ranges(keys)) for reason, keys in by_reason.items()]
    columns = [Column("Not covered", 3), Column("Cases")]
    return [Table(columns, rows, "Cases that this run leaves out")] if rows else []


def areas(run: Qualification) -> Table:
    rows = [
        (area, ids(outcomes), kinds(outcomes), passes(outcomes), combined_status(outcomes))
        for area, outcomes in run.operational_areas.items()
    ]
    columns = [
        Column("Area", 2.7),
        Column("Cases", 2),
        Column("Evidence", 4.6),
        Column("Passed", 1.2, "number"),
        RESULT,
    ]
    return Table(columns, rows, "Results by area")


def cases(outcomes: Sequence[Outcome], caption: str = "") -> Table:
    """A line for each procedure, with what it is compared with."""
    rows = []
    for family in families(outcomes):
        case = family[0].case
        subject = "\n".join(case.requirements), case.title, case.oracle
        rows.append((ids(family), *subject, worst_discrepancy(family), combined_status(family)))
    columns = [Column("Cases", 1.3), Column("For", 1), Column("What is checked", 4.6)]
    columns += [Column("Against", 3.2), Column("Worst discrepancy", 2), RESULT]
    return Table(columns, rows, caption)


def tolerances(run: Qualification) -> Table:
    uses = Counter(outcome.case.tolerance for outcome in run.outcomes)
    rows = [(str(limit), limit.reason, str(count)) for limit, count in uses.most_common()]
    return Table([Column("Tolerance", 2.6), Column("Reason", 8), _CASES], rows)


def inputs(run: Qualification) -> Table:
    problems = {outcome.case.problem: outcome.input_hash for outcome in run.outcomes}
    rows = {(p.name, p.description, digest[:16]) for p, digest in problems.items()}
    columns = [Column("Input", 2), Column("Description", 7), Column("SHA-256 begins", 1.8, "code")]
    return Table(columns, sorted(rows, key=lambda row: (row[0].lower(), row)))


def files(run: Qualification) -> Table:
    columns = [Column("File", 1), Column("SHA-256", 1.1, "code")]
    return Table(columns, list(run.installation.files.items()))
