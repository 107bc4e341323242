"""The first page: the verdict, what it rests on, and what it leaves out."""

from collections import Counter

from hdlssstat.reports.document import TONES, Banner, Column, Facts, Part, Table

from ..case import FROM_OTHERS, OUTSIDE, Case, Cause, Evidence
from ..cases.path.own_data import OWN_DATA
from ..qualification import Qualification, combined_status
from ..specification import statements
from . import faults
from .wording import ids, kinds, of_kinds, passes, versions

_MOST_CONCERNS = 3
_SOURCES = {
    "Others' software or figures": FROM_OTHERS,
    "Our own second calculation": (
        Evidence.R_FORMULA,
        Evidence.PRECISE,
        Evidence.WORKED,
        Evidence.NAIVE,
        Evidence.REFIT,
    ),
    "A known truth or property": (Evidence.CONSTRUCTED, Evidence.INVARIANT, Evidence.SIMULATION),
    "Our judgement": (Evidence.RECONSTRUCTION, Evidence.BOUND),
}


def headline(run: Qualification) -> str:
    mode = ", on recorded R output" if run.recorded_on else ""
    return run.verdict.capitalize() + mode


def banner(run: Qualification) -> Banner:
    if run.verdict == "passed":
        sentences = [
            "Every planned case agreed with its oracle, and every seeded fault was caught."
        ]
        if not run.installation.has_record:
            sentences.append("There was no installer's record to compare the files with.")
        sentences.append(
            "Read this with the deviations and exclusions below. It is evidence for your own "
            "validation, not an approval."
        )
    else:
        first = "; ".join(f"{s} ({status})" for s, status, _ in run.concerns[:_MOST_CONCERNS])
        sentences = [
            "This run does not qualify the installation.",
            f"“Open findings” lists the reasons, {len(run.concerns)} in all, beginning: {first}.",
        ]
    return Banner(headline(run), " ".join(sentences), TONES[run.verdict])


def parts(run: Qualification, run_id: str) -> list[Part]:
    identity = [
        ("Software", f"hdlssstat {run.installation.version}"),
        ("Build (SHA-256)", run.installation.build),
        *_r_package(run),
        ("Run", f"{run_id}, from {run.started} to {run.finished}"),
        ("Operator and host", f"{run.operator} on {run.host}"),
    ]
    caveats = [
        ("Deviations from R", _deviations(run)),
        ("Never covered", "\n".join(statements()["exclusions"])),
        *_not_installed(run),
        *_not_recorded(run),
    ]
    return [
        Facts([*identity, *_figures(run), ("Random mutants caught", faults.blind_figure())]),
        _high_risks(run),
        _evidence(run),
        Facts(caveats, "Deviations and exclusions"),
    ]


def tallies(run: Qualification) -> list[tuple[str, str]]:
    """The run in a few lines, for a console."""
    deviations = sum(bool(outcome.case.deviation) for outcome in run.outcomes)
    return [
        *_r_package(run),
        *_figures(run),
        ("Deviations from R", f"{deviations} cases; the report has their impact"),
        *_not_installed(run),
    ]


def _figures(run: Qualification) -> list[tuple[str, str]]:
    values = sum(finding.count for outcome in run.outcomes for finding in outcome.findings)
    origin = f"recorded on {run.recorded_on}" if run.recorded_on else "live"
    against_r = sum(outcome.case.evidence == Evidence.R for outcome in run.outcomes)
    agreement = f"{against_r} of the cases"
    if run.direct_digits is not None:
        digits = f"{run.direct_digits} digits or more"
        agreement += f"; the direct, well-conditioned ones agree to {digits}"
    statuses = Counter(run.status(requirement) for requirement in run.requirements)
    covered = len(run.requirements) - statuses["uncovered"] - statuses["excluded"]
    excluded = f"; {statuses['excluded']} excluded" if statuses["excluded"] else ""
    called = sum(bool(run.of_function(name)) for name in run.functions)
    caught = sum(hunt.status == "caught" for hunt in run.hunts)
    return [
        ("R output", f"{origin}: {versions(run.environment['R'])}"),
        *_replayed(run),
        ("Cases passed", f"{passes(run.outcomes)}, comparing {values:,} values"),
        ("Against R's packages", agreement),
        ("Your own data", _own_data(run)),
        ("Requirements covered", f"{covered} of {len(run.requirements)}{excluded}"),
        ("Functions covered", f"{called} of {len(run.functions)}"),
        ("Seeded faults caught", f"{caught} of {len(run.hunts)}, chosen by the suite's authors"),
    ]


def _replayed(run: Qualification) -> list[tuple[str, str]]:
    outcomes = [outcome for outcome in run.outcomes if outcome.replayed]
    packages = ", ".join(sorted({name for outcome in outcomes for name in outcome.replayed}))
    text = f"not installed, so their recorded output was used in {ids(outcomes)}: {packages}"
    return [("R packages replayed", text)] if outcomes else []


def _own_data(run: Qualification) -> str:
    own = [outcome for outcome in run.outcomes if _is_own(outcome.case)]
    if not own:
        return "none given"
    verdict = f"{combined_status(own)} in {ids(own)}"
    unchecked = dict.fromkeys(case.absent for case in run.left_out.values() if _is_own(case))
    return f"{verdict}; not checked: {'; '.join(unchecked)}" if unchecked else verdict


def _is_own(case: Case) -> bool:
    return case.problem.name.startswith(OWN_DATA)


def _r_package(run: Qualification) -> list[tuple[str, str]]:
    line = "hdlssstat {version}, build {build:.16}, on R {R} with reticulate {reticulate}"
    found = run.installation.r_package
    return [("R package", line.format(**found))] if found else []


def _evidence(run: Qualification) -> Table:
    found = {source: of_kinds(run.outcomes, members) for source, members in _SOURCES.items()}
    rows = [(source, kinds(own), passes(own)) for source, own in found.items() if own]
    columns = [
        Column("Expected values from", 2.6),
        Column("Kinds of evidence, and their cases", 6.1),
        Column("Passed", 1.3, "number"),
    ]
    return Table(columns, rows, "Cases by kind of evidence")


def _high_risks(run: Qualification) -> Facts:
    """Each high-risk requirement is counted under the most independent evidence that it has."""
    groups: list[list[str]] = [[], [], [], []]
    others, simulated, ours, unchecked = groups
    for requirement in (r for r in run.requirements if r.risk == "high"):
        outcomes = run.of_requirement(requirement)
        if of_kinds(outcomes, FROM_OTHERS):
            others.append(requirement.id)
        elif of_kinds(outcomes, OUTSIDE):
            simulated.append(requirement.id)
        else:
            (ours if outcomes else unchecked).append(requirement.id)
    pairs = [
        ("Others' software or figures", str(len(others))),
        ("Only a simulated truth", _named(simulated)),
        ("Only our own evidence", _named(ours)),
        *([("No case in this run", _named(unchecked))] if unchecked else []),
    ]
    return Facts(pairs, f"What the {sum(map(len, groups))} high-risk requirements rest on")


def _named(requirements: list[str]) -> str:
    return f"{len(requirements)}: {', '.join(requirements)}" if requirements else "none"


def _deviations(run: Qualification) -> str:
    causes = Counter(o.case.deviation.cause for o in run.outcomes if o.case.deviation)
    if not causes:
        return "No case of this run records one."
    counted = " ".join(f"In {causes[cause]}, {cause}." for cause in Cause if causes[cause])
    return (
        f"{causes.total()} cases record where R gives another answer than hdlssstat. {counted} "
        "“Deviations from R” has the impact and the disposition of each."
    )


def _not_installed(run: Qualification) -> list[tuple[str, str]]:
    reasons = dict.fromkeys(c.absent for c in run.left_out.values() if c.absent and not _is_own(c))
    return [("Not covered here", "; ".join(reasons))] if reasons else []


def _not_recorded(run: Qualification) -> list[tuple[str, str]]:
    if not run.recorded_on:
        return []
    reasons = Counter(case.live_only for case in run.left_out.values() if not case.absent)
    text = statements()["recorded"]
    if reasons:
        text += f" It leaves out {reasons.total()} cases: {'; '.join(reasons)}."
    return [("R was not run", text)]
