"""Running cases, and running them again with a fault in the package."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from hdlssstat.errors import HdlssWarning, TrainingRowsWarning

from .agreement import Check, Finding, Tolerance, judge
from .case import SIMULATED, Case, Trial
from .oracles.r import NoAnswerError, R, fingerprint
from .seeding import Fault, MissingTargetError, seeded
from .specification import requirements
from .surface import watching

_STAGES = ("OQ", "PQ", "DV")


@dataclass(frozen=True, eq=False)
class Outcome:
    """A case that was planned. Its `status` is "passed", "failed" or "not run".

    `replayed` names the packages that a live R lacked, and whose recorded output the case used.
    """

    id: str
    case: Case
    status: str
    findings: list[Finding]
    note: str
    input_hash: str
    functions: list[str]
    seconds: float = 0
    replayed: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Hunt:
    """A fault's fate: "caught", "missed", "not seeded", or "not run" if no case was sound."""

    fault: Fault
    status: str
    note: str


def identified(cases: Sequence[Case]) -> dict[str, Case]:
    """Cases by id, numbered within their stage. Operational cases go by area."""
    area_of = {requirement.id: requirement.area for requirement in requirements()}
    areas = list(area_of.values())

    def place(case: Case) -> tuple[int, int]:
        area = areas.index(area_of[case.requirements[0]]) if case.stage == "OQ" else 0
        return _STAGES.index(case.stage), area

    counts: Counter[str] = Counter()
    named = {}
    for case in sorted(cases, key=place):
        counts[case.stage] += 1
        named[f"{case.stage}-{counts[case.stage]:0{3 if case.stage == 'OQ' else 2}}"] = case
    return named


def run_cases(cases: dict[str, Case], oracle: R, is_shown: bool = True) -> list[Outcome]:
    # The suite's own saved models hold no patient's values.
    quiet = warnings.catch_warnings(action="ignore", category=TrainingRowsWarning)
    with watching() as called, quiet:
        planned = tqdm(cases.items(), "Cases", leave=False, disable=None if is_shown else True)
        return [_run(key, case, oracle, called) for key, case in planned]


@contextmanager
def simulating(cases: dict[str, Case]) -> Iterator[Callable[[], list[Outcome]]]:
    """Start cases that need no R in a second process. The function waits for their outcomes."""
    with ProcessPoolExecutor(1) as second:
        started = [second.submit(_simulate, cases)] if cases else []
        yield lambda: [replace(o, case=cases[o.id]) for each in started for o in each.result()]


def _simulate(cases: dict[str, Case]) -> list[Outcome]:
    with threadpool_limits(1):
        return run_cases(cases, R(), is_shown=False)


def _run(key: str, case: Case, oracle: R, called: set[str]) -> Outcome:
    called.clear()
    start, earlier_replays = time.process_time(), len(oracle.replays)
    findings, note, input_hash = [], "", ""
    try:
        data = case.problem.build(oracle)
        trial = Trial(data, oracle)
        if data.x.size:
            input_hash = fingerprint("", {"y": trial.codes, "x": data.x, "new": data.new})
        checks = []
        for check in case.procedure(trial):
            checks.append(check)
            findings.append(judge(check, case.tolerance))
        if case.deviation:
            note = _why_no_deviation(checks, case.tolerance)
        agreed = findings and all(f.passed for f in findings)
        status = "passed" if agreed and not note else "failed"
    except NoAnswerError as error:
        status, note = "not run" if all(f.passed for f in findings) else "failed", str(error)
    except Exception as error:  # whatever a broken installation raises belongs in the report
        status, note = "failed", f"It stopped with {type(error).__name__}: {error}"
    seconds = time.process_time() - start
    replayed = tuple(sorted(set(oracle.replays[earlier_replays:])))
    return Outcome(key, case, status, findings, note, input_hash, sorted(called), seconds, replayed)


def _why_no_deviation(checks: Sequence[Check], tolerance: Tolerance) -> str:
    """Empty if R strays from the arbiter wherever the case says that it does."""
    claims = [check for check in checks if check.in_r is not None]
    if not claims:
        return "The case shows no value of R's, so it does not show a deviation."
    mended = [check.quantity for check in claims if _r_agrees(check, tolerance)]
    return f"R no longer deviates in: {', '.join(mended)}." if mended else ""


def _r_agrees(check: Check, tolerance: Tolerance) -> bool:
    expected, in_r = np.ravel(check.expected), np.ravel(check.in_r)
    if in_r.dtype.kind == "U" and expected.dtype.kind != "U":  # R gave an error, not a number
        return False
    return judge(Check(check.quantity, expected, in_r), tolerance).passed


def hunt(fault: Fault, outcomes: Sequence[Outcome], oracle: R) -> Hunt:
    """Only a wrong value counts as caught: an exception may be the seeding's own mistake.

    The quickest cases go first. That decides which case is named, but never the fault's fate.
    """
    sound = sorted((o for o in outcomes if _can_hunt(o, fault)), key=lambda o: o.seconds)
    crash = ""
    try:
        with seeded(fault), warnings.catch_warnings(action="ignore", category=HdlssWarning):
            for outcome in sound:
                try:
                    if sign := _first_disagreement(outcome, oracle):
                        return Hunt(fault, "caught", sign)
                except Exception as error:
                    crash = f"{outcome.id} stopped with {type(error).__name__}: {error}"
    except MissingTargetError as error:
        crash = str(error)
    if crash:
        return Hunt(fault, "not seeded", crash)
    if sound:
        return Hunt(fault, "missed", f"Every sound case of {fault.requirement} still passed.")
    return Hunt(fault, "not run", f"No case of {fault.requirement} passed without the fault.")


def _can_hunt(outcome: Outcome, fault: Fault) -> bool:
    case = outcome.case
    return (
        outcome.status == "passed"
        and fault.requirement in case.requirements
        and case.evidence not in SIMULATED
        # So that both modes hunt with the same cases.
        and not case.live_only
    )


def _first_disagreement(outcome: Outcome, oracle: R) -> str:
    case = outcome.case
    for check in case.procedure(Trial(case.problem.build(oracle), oracle)):
        finding = judge(check, case.tolerance)
        if not finding.passed:
            return f"{outcome.id}, {finding.quantity}: {finding.actual} for {finding.expected}"
    return ""
