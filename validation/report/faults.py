"""What is known of the suite's power: its own seeded faults, and a random sample of mutants."""

from hdlssstat.reports.document import Column, Part, Section, Table, Text

from ..qualification import Qualification
from ..specification import mutation_measurement, statements
from .wording import RESULT, note

_RATES = {
    "core": "This suite, in the methods, steps and statistics",
    "validation": "This suite, in all the code that computes results",
    "together": "This suite and the developers' tests, in all that code",
}


def blind_figure() -> str:
    """The share of random mutants that this suite catches, in a line."""
    measured = mutation_measurement()
    if measured is None:
        return "not measured for this build"
    core, whole = (_share(measured[key]) for key in ("core", "validation"))
    return (
        f"{core} in the methods, steps and statistics, and {whole} overall; measured by the "
        f"authors on {measured['date']}, not in this run"
    )


def power(run: Qualification) -> list[Part]:
    words = statements()["power"]
    caught = sum(hunt.status == "caught" for hunt in run.hunts)
    tally = f"This run caught {caught} of {len(run.hunts)}."
    seeded = f"{words['seeded']} {tally} An appendix of validation.html lists them."
    return [
        Section("Seeded faults", [Text(seeded), Text(words["chosen"])]),
        Section("Random mutants", [Text(words["mutants"]), _measurement()]),
    ]


def table(run: Qualification) -> Table:
    columns = [
        Column("Fault", 4),
        Column("Requirement", 1.6),
        Column("First sign: the value given, for the one expected", 5.5),
        RESULT,
    ]
    rows = [(h.fault.description, h.fault.requirement, note(h.note), h.status) for h in run.hunts]
    return Table(columns, rows)


def _measurement() -> Part:
    measured = mutation_measurement()
    if measured is None:
        return Text("This build carries no such measurement.")
    origin = (
        "Drawn with seed {seed} from the {population:,} mutants that {tool} makes of hdlssstat "
        "{version}, on {date}, with {mode} R output. This suite caught {caught_by_crash:,} by an "
        "error or a time-out, and its others by a wrong value."
    )
    rates = ((name, measured[key]) for key, name in _RATES.items())
    rows = [
        (name, _share(c), str(c["equivalent"]), _share(c, c["equivalent"])) for name, c in rates
    ]
    columns = [
        Column("Checks, and code", 4),
        Column("Caught", 2.3, "number"),
        Column("Equivalent", 1.4, "number"),
        Column("Caught, without those", 2.6, "number"),
    ]
    return Table(columns, rows, "Mutants caught", origin.format(**measured))


def _share(counts: dict[str, int], left_out: int = 0) -> str:
    tried = counts["sampled"] - left_out
    return f"{counts['caught']} of {tried} ({counts['caught'] / max(tried, 1):.1%})"
