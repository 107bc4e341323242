"""The validation report: its first page, and its sections in order."""

from collections import defaultdict

from hdlssstat.reports.document import (
    TONES,
    Banner,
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

from . import report_tables as tables
from .cases.path.own_data import OWN_DATA
from .qualification import Qualification, combined_status
from .specification import statements

_MOST_CONCERNS_IN_FRONT = 3


def headline(run: Qualification) -> str:
    return run.verdict.capitalize() + ", on recorded R output" * bool(run.recorded_on)


def tallies(run: Qualification) -> list[tuple[str, str]]:
    """The run in a few figures."""
    passed = sum(outcome.status == "passed" for outcome in run.outcomes)
    findings = [finding for outcome in run.outcomes for finding in outcome.findings]
    values = sum(finding.count for finding in findings)
    covered = sum(bool(run.of_requirement(requirement)) for requirement in run.requirements)
    called = sum(bool(run.of_function(name)) for name in run.functions)
    caught = sum(hunt.status == "caught" for hunt in run.hunts)
    versions = ", ".join(map(" ".join, run.environment["R"].items()))
    origin = f"recorded on {run.recorded_on}" if run.recorded_on else "live"
    agreement = f"{run.direct_digits} digits in the worst of the direct, well-conditioned cases"
    own = [outcome for outcome in run.outcomes if outcome.case.problem.name.startswith(OWN_DATA)]
    ids = tables.ranges(outcome.id for outcome in own)
    return [
        ("R output", f"{origin}: {versions}"),
        ("Cases passed", f"{passed} of {len(run.outcomes)}, comparing {values:,} values"),
        ("Agreement with R", "not measured" if run.direct_digits is None else agreement),
        ("Your own data", f"{combined_status(own)} in {ids}" if own else "none given"),
        ("Requirements covered", f"{covered} of {len(run.requirements)}"),
        ("Functions covered", f"{called} of {len(run.functions)}"),
        ("Seeded faults caught", f"{caught} of {len(run.hunts)}"),
    ]


def document(run: Qualification, run_id: str) -> Document:
    words, installation = statements(), run.installation
    lead = {section: Text(text) for section, text in words["leads"].items()}
    identity = [
        ("Software", f"hdlssstat {installation.version}"),
        ("Build (SHA-256)", installation.build),
        ("Run started", run.started),
        ("Run identifier", run_id),
    ]
    purpose: list[Part] = [
        *map(Text, words["intended_use"]),
        Text("It does not cover:"),
        Bullets(words["exclusions"]),
    ]
    blanks = Facts([("System or asset", ""), ("Seal", "\n\n")])
    roles = Signatures(["Run by", "Reviewed by", "Accepted for quality assurance by"])
    sections = [
        Section("Intended use and exclusions", purpose, new_page=True),
        Section("Method", [*map(Text, words["method"]), *tables.method(run, words["evidence"])]),
        Section("Open findings", _concerns(run)),
        Section("Environment", _environment(run)),
        Section("Installation qualification", [_installation(run), lead["installation"]]),
        Section(
            "Operational qualification",
            [lead["operation"], tables.areas(run), tables.conditioning(run)],
        ),
        Section("Performance qualification", [lead["performance"], *tables.records(run, "PQ")]),
        Section("Deviations from R", [lead["deviations"], *tables.records(run, "DV")]),
        Section("Seeded faults", [lead["faults"], _faults(run)]),
        Section("Traceability", tables.traceability(run)),
        Section("Limits", [Bullets(words["limits"])]),
        Section("When to revalidate", [Text("Validate again when:"), Bullets(words["revalidate"])]),
        Section("Signatures", [Text(words["signing"]), blanks, roles]),
        Section("Appendix: records of the operational cases", tables.records(run, "OQ"), True),
        Section("Appendix: inputs", tables.inputs(run)),
        Section("Appendix: file hashes", [tables.files(run)]),
    ]
    return Document(
        title="Validation report",
        subtitle=f"hdlssstat {installation.version}",
        banner=Banner(headline(run), _conclusion(run), TONES[run.verdict]),
        front=[Facts(identity + tallies(run)), *_recorded_notice(run)],
        sections=sections,
        footer=f"{headline(run)} · run {run_id} · {run.started}",
    )


def _conclusion(run: Qualification) -> str:
    if run.verdict == "passed":
        unrecorded = any(i.status == "no record" for i in run.installation.inspections)
        return (
            "Every planned case agreed with its oracle, and every seeded fault was caught. "
            + "There was no installer's record to compare the files with. " * unrecorded
            + "This is evidence for your own validation, not an approval."
        )
    first = "; ".join(f"{s} ({status})" for s, status, _ in run.concerns[:_MOST_CONCERNS_IN_FRONT])
    return (
        f"This run does not qualify the installation. Section 3 lists the open findings, "
        f"{len(run.concerns)} in all, beginning with: {first}."
    )


def _recorded_notice(run: Qualification) -> list[Part]:
    if not run.recorded_on:
        return []
    by_reason = defaultdict(list)
    for key, case in run.left_out.items():
        by_reason[case.live_only].append(key)
    notice = (
        "R was not run. Its side of each comparison replays stored output, found by a hash of the "
        "case's R code and input. The package's side was computed on this machine. This mode has "
        f"its own list of cases, which leaves out these {len(run.left_out)} of a live run:"
    )
    reasons = [f"Cases of {reason}: {tables.ranges(keys)}." for reason, keys in by_reason.items()]
    return [Text(notice), Bullets(reasons)]


def _concerns(run: Qualification) -> list[Part]:
    if not run.concerns:
        return [Text("None. No case failed or was skipped, and nothing is uncovered.")]
    columns = [Column("Subject", 4), Column("Status", 1.2, "status"), Column("Detail", 5)]
    return [Table(columns, run.concerns)]


def _environment(run: Qualification) -> list[Part]:
    def listed(name: str) -> str:
        return ", ".join(map(" ".join, run.environment[name].items()))

    facts = [
        *run.environment["system"].items(),
        ("BLAS loaded", f"{run.loaded_blas}; held to one thread for the run"),
        ("Dependencies", listed("dependencies")),
        ("R, when recorded" if run.recorded_on else "R", listed("R")),
    ]
    return [Facts(facts)]


def _installation(run: Qualification) -> Table:
    columns = [Column("Check", 4), Column("Found", 5), Column("Result", 1.2, "status")]
    rows = [(i.subject, i.found, i.status) for i in run.installation.inspections]
    return Table(columns, rows)


def _faults(run: Qualification) -> Table:
    columns = [
        Column("Fault", 4),
        Column("Requirement", 1.6),
        Column("First sign: the value given, for the one expected", 5.5),
        Column("Result", 1.2, "status"),
    ]
    rows = [(h.fault.description, h.fault.requirement, h.note, h.status) for h in run.hunts]
    return Table(columns, rows)
