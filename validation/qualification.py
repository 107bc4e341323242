"""One run of the suite: everything that it found, and the verdict."""

from __future__ import annotations

import getpass
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from threadpoolctl import threadpool_limits

from hdlssstat.reports import provenance

from .agreement import DIRECT
from .case import SIMULATED, Case, Evidence
from .installation import Installation, inspect_installation
from .oracles.r import R
from .runner import Hunt, Outcome, hunt, identified, run_cases, simulating
from .seeding import Fault
from .specification import Requirement, mutation_measurement, requirements
from .surface import statistical_functions

_MOST_FUNCTIONS = 10


@dataclass(frozen=True, eq=False)
class Qualification:
    """One run.

    Attributes
    ----------
    operator, host : str
        The account and the machine, as the operating system names them.
    recorded_on : str
        Empty for a live run.
    left_out : dict
        The cases that need a live R, or something else that is not installed.
    """

    started: str
    finished: str
    operator: str
    host: str
    installation: Installation
    environment: dict[str, dict[str, str]]
    loaded_blas: str
    recorded_on: str
    requirements: list[Requirement]
    functions: list[str]
    outcomes: list[Outcome]
    left_out: dict[str, Case]
    hunts: list[Hunt]

    @classmethod
    def run(cls, oracle: R, cases: Sequence[Case], faults: Sequence[Fault]) -> Qualification:
        started, installation = provenance.utc_now(), inspect_installation()
        named = identified(cases)
        left_out = {
            key: c for key, c in named.items() if (oracle.recorded_on and c.live_only) or c.absent
        }
        planned = {key: case for key, case in named.items() if key not in left_out}
        apart = {k: c for k, c in planned.items() if c.stage == "PQ" and c.evidence in SIMULATED}
        # On problems this small, more threads only wait for each other.
        with simulating(apart) as simulated, threadpool_limits(1):
            outcomes = run_cases({k: c for k, c in planned.items() if k not in apart}, oracle)
            hunts = [hunt(fault, outcomes, oracle) for fault in faults]
            by_id = {outcome.id: outcome for outcome in [*outcomes, *simulated()]}
        return cls(
            started=started,
            finished=provenance.utc_now(),
            operator=_account(),
            host=platform.node() or "an unnamed host",
            installation=installation,
            environment=current_environment() | {"R": dict(oracle.versions)},
            loaded_blas=provenance.loaded_blas(),
            recorded_on=oracle.recorded_on,
            requirements=requirements(),
            functions=list(statistical_functions()),
            outcomes=[by_id[key] for key in planned],
            left_out=left_out,
            hunts=hunts,
        )

    def of_stage(self, stage: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.case.stage == stage]

    @property
    def operational_areas(self) -> dict[str, list[Outcome]]:
        """The operational cases, each under the area of its first requirement."""
        area_of = {requirement.id: requirement.area for requirement in requirements()}
        groups = groupby(self.of_stage("OQ"), lambda outcome: area_of[outcome.case.requirements[0]])
        return {area: list(outcomes) for area, outcomes in groups}

    def of_requirement(self, requirement: Requirement) -> list[Outcome]:
        return [o for o in self.outcomes if requirement.id in o.case.requirements]

    def status(self, requirement: Requirement) -> str:
        """It is "excluded" if its only cases need something that is not installed."""
        outcomes = self.of_requirement(requirement)
        unrun = [case for case in self.left_out.values() if requirement.id in case.requirements]
        if not outcomes and any(case.absent for case in unrun):
            return "excluded"
        return combined_status(outcomes)

    def of_function(self, name: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if name in outcome.functions]

    @cached_property
    def concerns(self) -> list[tuple[str, str, str]]:
        """All that stands between this run and a pass: its subject, its status, and why."""
        found = [(i.subject, i.status, i.found) for i in self.installation.inspections]
        for outcome in self.outcomes:
            wrong = ", ".join(f.quantity for f in outcome.findings if not f.passed)
            why = outcome.note or f"Outside the tolerance: {wrong or 'nothing was compared'}."
            found.append((f"{outcome.id}: {outcome.case.title}", outcome.status, why))
        found += [(f"Fault: {h.fault.description}", h.status, h.note) for h in self.hunts]
        bare = [f"Requirement {r.id}" for r in self.requirements if self.status(r) == "uncovered"]
        bare += [f"Function {name}" for name in self.functions if not self.of_function(name)]
        found += [(subject, "uncovered", "No case covers it.") for subject in bare]
        return [entry for entry in found if entry[1] not in ("passed", "caught", "no record")]

    @property
    def verdict(self) -> str:
        statuses = {status for _, status, _ in self.concerns}
        if statuses - {"not run", "uncovered"}:
            return "failed"
        return "incomplete" if statuses else "passed"

    @property
    def direct_digits(self) -> float | None:
        """The fewest digits by which a direct result on a well-conditioned problem matches R."""
        direct = (o for o in self.outcomes if o.case.tolerance is DIRECT)
        return fewest_digits([o for o in direct if o.case.evidence == Evidence.R])

    def as_data(self) -> dict[str, Any]:
        """The same facts as the report's, for a program to read."""
        return {
            "verdict": self.verdict,
            "started": self.started,
            "finished": self.finished,
            "operator": self.operator,
            "host": self.host,
            "mode": "recorded" if self.recorded_on else "live",
            "recorded_on": self.recorded_on,
            "installation": asdict(self.installation),
            "environment": self.environment,
            "concerns": [list(concern) for concern in self.concerns],
            "requirements": [asdict(requirement) for requirement in self.requirements],
            "cases": [_case_data(outcome) for outcome in self.outcomes],
            "left_out": {key: case.absent or case.live_only for key, case in self.left_out.items()},
            "mutation": mutation_measurement(),
            "faults": [
                {"fault": h.fault.description, "status": h.status, "note": h.note}
                for h in self.hunts
            ],
        }


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        return "an unnamed account"


def current_environment() -> dict[str, dict[str, str]]:
    return {"system": provenance.system(), "dependencies": provenance.dependency_versions()}


def combined_status(outcomes: Sequence[Outcome]) -> str:
    statuses = {outcome.status for outcome in outcomes}
    return next((s for s in ("failed", "not run", "passed") if s in statuses), "uncovered")


def fewest_digits(outcomes: Sequence[Outcome]) -> float | None:
    findings = (finding for outcome in outcomes for finding in outcome.findings)
    return min((f.digits for f in findings if f.digits is not None), default=None)


def _case_data(outcome: Outcome) -> dict[str, Any]:
    case = outcome.case
    return {
        "id": outcome.id,
        "title": case.title,
        "requirements": list(case.requirements),
        "functions": outcome.functions,
        "input": case.problem.name,
        "input_hash": outcome.input_hash,
        "evidence": case.evidence.value,
        "oracle": case.oracle,
        "replayed": list(outcome.replayed),
        "tolerance": asdict(case.tolerance),
        "steps": steps([outcome]),
        "deviation": case.deviation and asdict(case.deviation),
        "status": outcome.status,
        "note": outcome.note,
        "findings": [asdict(finding) for finding in outcome.findings],
    }


def families(outcomes: Sequence[Outcome]) -> list[list[Outcome]]:
    """Neighbouring cases that differ only in their input, and so share their steps."""

    def shared(outcome: Outcome) -> tuple[object, ...]:
        case = outcome.case
        return case.procedure, case.requirements, case.evidence, case.oracle, case.tolerance

    return [list(family) for _, family in groupby(outcomes, shared)]


def steps(family: Sequence[Outcome]) -> list[str]:
    """The test steps in words, from a case's parts and from what it was seen to call."""
    case = family[0].case
    if len(family) == 1:
        taking = f"Take the input “{case.problem.name}”. {case.problem.description}".strip()
    else:
        taking = "Take each input that the table names; the appendix of inputs describes them."
    expecting = f"Take the expected values from: {case.oracle}."
    comparing = f"Compare each quantity. Tolerance: {case.tolerance}."
    if case.deviation:
        expecting = f"Put the same input to R, and to the arbiter: {case.oracle}."
        comparing += " hdlssstat must agree with the arbiter, and R must not."
    return [step for step in (taking, case.method, _calling(family), expecting, comparing) if step]


def _calling(family: Sequence[Outcome]) -> str:
    called = {name for outcome in family for name in outcome.functions}
    names = sorted(
        called, key=lambda name: (not name.startswith("hs."), not name.endswith(".fit"), name)
    )
    if len(names) > _MOST_FUNCTIONS:
        names[_MOST_FUNCTIONS - 1 :] = [f"and {len(names) - _MOST_FUNCTIONS + 1} more"]
    functions = ", ".join(names) or "the package's code that the case calls"
    return f"Get the actual values with {functions}."
