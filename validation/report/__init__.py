"""The validation report: what a signatory reads, and the records behind it as appendices."""

from dataclasses import replace

from hdlssstat.reports.document import (
    Bullets,
    Column,
    Document,
    Facts,
    Part,
    Section,
    Signatures,
    Table,
    Text,
)

from ..case import OUTSIDE
from ..qualification import Qualification
from ..specification import statements
from . import changes, faults, front, records, tables, traceability
from .front import headline, tallies
from .wording import RESULT, note, of_kinds, versions

__all__ = ["document", "headline", "tallies", "with_appendices"]


def document(run: Qualification, run_id: str) -> Document:
    return Document(
        title="Validation report",
        subtitle=f"hdlssstat {run.installation.version}",
        banner=front.banner(run),
        front=front.parts(run, run_id),
        sections=_body(run),
        footer=f"{headline(run)} · run {run_id} · {run.started}",
    )


def with_appendices(signed: Document, run: Qualification) -> Document:
    """The record of every case is too long to print."""
    return replace(signed, sections=[*signed.sections, *_appendices(run)])


def _body(run: Qualification) -> list[Section]:
    words = statements()
    method = [*map(Text, words["method"]), tables.evidence(run), *tables.left_out(run)]
    outside = tables.cases(of_kinds(run.of_stage("OQ"), OUTSIDE), "The cases with outside evidence")
    operation: list[Part] = [_lead("operation"), tables.areas(run), outside]
    performance: list[Part] = [_lead("performance"), tables.cases(run.of_stage("PQ"))]
    identity = [("Verdict", headline(run)), ("Build (SHA-256)", run.installation.build)]
    blanks = Facts([*identity, ("System or asset", "\n\n"), ("Seal", "\n\n\n")])
    roles = Signatures(["Run by", "Reviewed by", "Accepted for quality assurance by"])
    return [
        Section("Intended use", list(map(Text, words["intended_use"]))),
        Section("Open findings", _concerns(run)),
        Section("Limits", [Bullets(words["limits"])]),
        Section("Requirements", [_lead("results"), traceability.results(run)]),
        Section("Method", method),
        Section("Environment", [_environment(run)]),
        Section("Installation qualification", [_installation(run), _lead("installation")]),
        Section("Operational qualification", operation),
        Section("Performance qualification", performance),
        Section("Deviations from R", [_lead("deviations"), *records.deviations(run)]),
        Section("Power to find faults", faults.power(run)),
        Section("When to revalidate", [Text("Validate again when:"), Bullets(words["revalidate"])]),
        Section("References", [Bullets(words["references"])]),
        Section("Signatures", [Text(words["signing"]), blanks, roles], new_page=True),
    ]


def _appendices(run: Qualification) -> list[Section]:
    contents: dict[str, list[Part]] = {
        "changes since the last release": changes.parts(),
        "traceability": traceability.parts(run),
        "steps and results of each case": [_lead("records"), *records.by_area(run)],
        "seeded faults": [faults.table(run)],
        "tolerances": [tables.tolerances(run)],
        "inputs": [tables.inputs(run)],
        "file hashes": [tables.files(run)],
    }
    return [Section(f"Appendix: {name}", parts, new_page=True) for name, parts in contents.items()]


def _lead(section: str) -> Text:
    return Text(statements()["leads"][section])


def _concerns(run: Qualification) -> list[Part]:
    if not run.concerns:
        return [Text("None. Every planned case passed, and nothing is uncovered.")]
    columns = [Column("Subject", 4), Column("Status", 1.2, "status"), Column("Detail", 5)]
    return [Table(columns, [(what, status, note(why)) for what, status, why in run.concerns])]


def _environment(run: Qualification) -> Facts:
    return Facts(
        [
            ("Host", run.host),
            *run.environment["system"].items(),
            ("BLAS loaded", f"{run.loaded_blas}; held to one thread for the run"),
            ("Dependencies", versions(run.environment["dependencies"])),
            ("R, when recorded" if run.recorded_on else "R", versions(run.environment["R"])),
        ]
    )


def _installation(run: Qualification) -> Table:
    rows = [(i.subject, note(i.found), i.status) for i in run.installation.inspections]
    return Table([Column("Check", 4), Column("Found", 5), RESULT], rows)
