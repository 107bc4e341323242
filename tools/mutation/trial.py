"""Running the cases or the tests against one mutant, until one of them fails."""

import json
import math
import signal
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from .baseline import Profile, cases_by_name, outcome_of
from .forks import allow_for, each_in_a_fork
from .mutant import Mutant

# The other fates are "survived" and "not reached".
CAUGHT = ("wrong value", "exception", "timeout", "failed test")
# Runs a plan until something fails, and gives the mutant's fate and what sealed it.
FirstFailure = Callable[[Mapping[str, Profile]], tuple[str, str] | None]


@dataclass(frozen=True)
class Verdict:
    """`note` names the case or test that caught the mutant, or says how many were tried."""

    mutant: Mutant
    fate: str
    note: str = ""


def logged(verdicts: Iterable[Verdict], log: Path, state: str) -> Iterator[Verdict]:
    """Each is written as it comes, so that a run which is stopped can go on later."""
    with log.open("w") as file:
        for verdict in verdicts:
            print(json.dumps(asdict(verdict) | {"state": state}), file=file, flush=True)
            yield verdict


def read_log(log: Path, state: str | None = None) -> list[Verdict]:
    entries = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return [
        Verdict(Mutant(**entry["mutant"]), entry["fate"], entry["note"])
        for entry in entries
        if state in (None, entry.get("state"))
    ]


def reaching(mutant: Mutant, source: str, profiles: Mapping[str, Profile]) -> list[str]:
    """The cases that meet the mutant, with the likeliest to catch it for their cost first.

    A case that was written for a file runs lines of it that few others do.
    """
    lines = mutant.reached_by(source)
    run = {name: profile.lines.get(mutant.path, frozenset()) for name, profile in profiles.items()}
    # Any case may read a constant, though it runs no line of its file.
    names = [name for name in run if lines is None or not run[name].isdisjoint(lines)]
    visits = Counter(line for own in run.values() for line in own)
    interest = {name: sum(1 / visits[line] for line in run[name]) or 0.01 for name in names}
    # The quickest case's time is nearly all the cost of measuring it.
    overhead = 0.9 * min(profile.seconds for profile in profiles.values())
    return sorted(names, key=lambda name: (profiles[name].seconds - overhead) / interest[name])


@dataclass(frozen=True)
class Bench:
    """`seconds` limits the work that is planned for one mutant, which can only lower the rate."""

    root: Path
    profiles: Mapping[str, Profile]
    first_failure: FirstFailure
    seconds: float

    def verdicts(self, mutants: Sequence[Mutant], workers: int) -> Iterator[Verdict]:
        plans = {
            mutant: reaching(mutant, (self.root / mutant.path).read_text("utf-8"), self.profiles)
            for mutant in mutants
        }
        yield from (Verdict(mutant, "not reached") for mutant in mutants if not plans[mutant])
        reached = [mutant for mutant in mutants if plans[mutant]]
        for mutant, result in each_in_a_fork(partial(self._try, plans), reached, workers):
            if isinstance(result, Verdict):
                yield result
            elif -result in (signal.SIGPROF, signal.SIGALRM):
                yield Verdict(mutant, "timeout")
            else:
                yield Verdict(mutant, "exception", f"exit code {result}")

    def false_alarm(self, verdicts: Sequence[Verdict]) -> Verdict | int | None:
        """The control: whatever caught a mutant must pass when the change is no change."""
        nothing = Mutant("hdlssstat/api.py", 1, "", "", "none")
        notes = {verdict.note for verdict in verdicts if verdict.fate in CAUGHT}
        # A file of tests that fails on import stands for its first test.
        in_file = {name.partition("::")[0]: name for name in reversed(list(self.profiles))}
        catchers = sorted({in_file.get(note, note) for note in notes} & self.profiles.keys())
        if not catchers:
            return None
        attempt = partial(replace(self, seconds=math.inf)._try, {nothing: catchers})
        [(_, result)] = each_in_a_fork(attempt, [nothing], 1)
        return None if isinstance(result, Verdict) and result.fate == "survived" else result

    def _try(self, plans: Mapping[Mutant, list[str]], mutant: Mutant) -> Verdict:
        names, plan, planned = plans[mutant], {}, 0.0
        for name in names:
            if planned < self.seconds:
                plan[name] = self.profiles[name]
                planned += plan[name].seconds
        warnings.simplefilter("ignore")
        allow_for(0)
        mutant.install(self.root)
        failure = self.first_failure(plan)
        return Verdict(mutant, *failure or ("survived", f"{len(plan)} of {len(names)}"))


def first_failing_case(oracle: Any, plan: Mapping[str, Profile]) -> tuple[str, str] | None:
    try:
        cases, oracle = cases_by_name(), _reimported(oracle)
    except Exception as error:
        return "exception", f"on import: {error!r}"
    for name, profile in plan.items():
        allow_for(profile.seconds)
        try:
            outcome = outcome_of(cases[name], oracle)
        except Exception:  # such as a public function that is no longer there to be watched
            return "exception", name
        # A case that is "not run" catches nothing: R's answer is merely not at hand.
        if outcome.status == "failed":
            is_wrong = not all(finding.passed for finding in outcome.findings)
            return "wrong value" if is_wrong else "exception", name
    return None


def _reimported(oracle: Any) -> Any:
    """An oracle of the suite as it is now imported, whose errors that suite knows."""
    from hdlssstat.validation.oracles import r

    oracle.__class__ = getattr(r, type(oracle).__name__)
    return oracle
