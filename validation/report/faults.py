"""What is known of the suite's power: its own seeded faults, and a random sample of mutants."""

from hdlssstat.reports.document import Column, Facts, Part, Section, Table, Text

from ..qualification import Qualification
from ..specification import mutation_measurement, statements
from .wording import RESULT, note


def blind_figure() -> str:
    """The share of random mutants caught, in a line."""
    measured = mutation_measurement()
    if measured is None:
        return "not measured for this build"
    return (
        f"{measured['caught']} of {measured['sampled']} "
        f"({measured['caught'] / measured['sampled']:.1%}), measured by the authors on "
        f"{measured['date']}, not in this run"
    )


def power(run: Qualification) -> list[Part]:
    words = statements()["power"]
    caught = sum(hunt.status == "caught" for hunt in run.hunts)
    tally = (
        f"This run caught {caught} of {len(run.hunts)}. An appendix of validation.html lists them."
    )
    return [
        Section("Seeded faults", [Text(f"{words['seeded']} {tally}"), Text(words["chosen"])]),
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
    lines = {
        "Measured": "on {date}, with hdlssstat {version} and {mode} R output",
        "Sample": "{sampled:,} of the {population:,} mutants that {tool} makes, with seed {seed}",
        "Caught": "{caught:,}, of which {caught_by_crash:,} by an error or a time-out",
        "Survived": "{survived:,}, of which we judge {equivalent:,} unable to change any result",
    }
    survived = measured["sampled"] - measured["caught"]
    return Facts(
        [(name, line.format(**measured, survived=survived)) for name, line in lines.items()]
    )
