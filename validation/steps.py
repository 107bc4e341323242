"""A case's test steps in words, put together from its parts and from what it was seen to call."""

from collections.abc import Sequence
from itertools import groupby

from .runner import Outcome

_MOST_FUNCTIONS = 10


def families(outcomes: Sequence[Outcome]) -> list[list[Outcome]]:
    """Neighbouring cases that differ only in their input, and so share their steps."""

    def shared(outcome: Outcome) -> tuple[object, ...]:
        case = outcome.case
        return case.procedure, case.requirements, case.evidence, case.oracle, case.tolerance

    return [list(family) for _, family in groupby(outcomes, shared)]


def steps(family: Sequence[Outcome]) -> list[str]:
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
