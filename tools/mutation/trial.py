"""Running the cases against one mutant, until one of them fails."""

import json
import math
import signal
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

from .baseline import Profile, cases_by_name, outcome_of
from .forks import allow_seconds, each_in_a_fork
from .mutant import Mutant

Fate = Literal["wrong value", "exception", "timeout", "survived", "not reached"]
CAUGHT: tuple[Fate, ...] = ("wrong value", "exception", "timeout")
_SLOWDOWN, _GRACE_SECONDS = 10, 10


@dataclass(frozen=True)
class Verdict:
    """`note` names the case that caught the mutant, or says how many were tried."""

    mutant: Mutant
    fate: Fate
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
    if lines is None:
        names = [name for name in run if run[name]] or list(run)
    else:
        names = [name for name in run if not run[name].isdisjoint(lines)]
    visits = Counter(line for own in run.values() for line in own)
    interest = {name: sum(1 / visits[line] for line in run[name]) or 1 for name in names}
    return sorted(names, key=lambda name: profiles[name].seconds / interest[name] ** 2)


@dataclass(frozen=True)
class Bench:
    """`seconds` limits the cost of one mutant's cases, which can only lower the rate."""

    root: Path
    profiles: Mapping[str, Profile]
    oracle: Any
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
        """The control: the cases that caught a mutant must pass when the change is no change."""
        nothing = Mutant("hdlssstat/api.py", 1, "", "", "none")
        catchers = sorted({verdict.note for verdict in verdicts} & self.profiles.keys())
        attempt = partial(replace(self, seconds=math.inf)._try, {nothing: catchers})
        [(_, result)] = each_in_a_fork(attempt, [nothing], 1)
        return None if isinstance(result, Verdict) and result.fate == "survived" else result

    def _try(self, plans: Mapping[Mutant, list[str]], mutant: Mutant) -> Verdict:
        names = plans[mutant]
        costs = [self.profiles[name].seconds for name in names]
        afforded = 1 + sum(spent < self.seconds for spent in accumulate(costs[:-1]))
        warnings.simplefilter("ignore")
        allow_seconds(_GRACE_SECONDS)
        mutant.install(self.root)
        try:
            cases = cases_by_name()
            oracle = _reimported(self.oracle)
            for name in names[:afforded]:
                allow_seconds(_GRACE_SECONDS + _SLOWDOWN * self.profiles[name].seconds)
                outcome = outcome_of(cases[name], oracle)
                # A case that is "not run" catches nothing: R's answer is merely not at hand.
                if outcome.status == "failed":
                    is_wrong = not all(finding.passed for finding in outcome.findings)
                    return Verdict(mutant, "wrong value" if is_wrong else "exception", name)
        except Exception as error:
            return Verdict(mutant, "exception", f"on import: {error!r}")
        return Verdict(mutant, "survived", f"{afforded} of {len(names)} cases")


def _reimported(oracle: Any) -> Any:
    """An oracle of the suite as it is now imported, whose errors that suite knows."""
    from hdlssstat.validation.oracles import r

    oracle.__class__ = getattr(r, type(oracle).__name__)
    return oracle
