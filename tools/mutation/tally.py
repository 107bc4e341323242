"""The results in words."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from hdlssstat import __version__

from .baseline import Profile
from .equivalence import Equivalence
from .mutant import Mutant
from .trial import CAUGHT, Verdict

# The methods, steps and statistics, which validation must pin without the tests.
CORE = ("methods", "numerics", "postprocess", "preprocess", "stats")
RATES = {
    "core": "Validation alone, in the methods, steps and statistics",
    "validation": "Validation alone, overall",
    "together": "Validation and tests together",
}


def rate(caught: int, tried: int) -> str:
    if not tried:
        return "no mutants"
    low, high = binomtest(caught, tried).proportion_ci(method="wilson")
    return f"{caught} of {tried}, {caught / tried:.1%} (95% interval {low:.1%} to {high:.1%})"


def counts(
    by_cases: Sequence[Verdict], by_tests: Sequence[Verdict], equivalence: Equivalence
) -> dict[str, dict[str, int]]:
    """For each rate: the mutants sampled, those caught, and the others listed as equivalent."""

    def count(verdicts: Sequence[Verdict]) -> dict[str, int]:
        missed = [verdict.mutant for verdict in verdicts if verdict.fate not in CAUGHT]
        return {
            "sampled": len(verdicts),
            "caught": len(verdicts) - len(missed),
            "equivalent": sum(bool(equivalence(mutant)) for mutant in missed),
        }

    return {
        "core": count([verdict for verdict in by_cases if _package(verdict.mutant) in CORE]),
        "validation": count(by_cases),
        "together": count(_last(by_cases, by_tests)),
    }


def tally(
    by_cases: Sequence[Verdict], by_tests: Sequence[Verdict], equivalence: Equivalence
) -> Iterator[str]:
    later = {verdict.mutant: f"; tests: {verdict.fate} {verdict.note}" for verdict in by_tests}
    for verdict in sorted(by_cases, key=lambda v: (v.mutant.path, v.mutant.line)):
        if verdict.fate not in CAUGHT:
            reason = equivalence(verdict.mutant)
            fate = f"cases: {verdict.fate} {verdict.note}{later.get(verdict.mutant, '')}"
            yield f"{verdict.mutant}\n  {f'equivalent: {reason}' if reason else fate}"
    yield "\nBy package: sampled, caught by validation, caught with the tests, equivalent"
    for package in sorted({_package(verdict.mutant) for verdict in by_cases}):
        own = counts([v for v in by_cases if _package(v.mutant) == package], by_tests, equivalence)
        alone, both = own["validation"], own["together"]
        figures = alone["sampled"], alone["caught"], both["caught"], both["equivalent"]
        yield f"  {package:14}" + "".join(f"{figure:5}" for figure in figures)
    fates = Counter(verdict.fate for verdict in _last(by_cases, by_tests))
    yield "\n" + ", ".join(f"{fate}: {count}" for fate, count in fates.most_common())
    for name, figures_of_rate in counts(by_cases, by_tests, equivalence).items():
        sampled, caught, equivalent = figures_of_rate.values()
        yield f"{RATES[name]}\n  raw: {rate(caught, sampled)}"
        yield f"  without the {equivalent} equivalent: {rate(caught, sampled - equivalent)}"


def totals(
    by_cases: Sequence[Verdict], by_tests: Sequence[Verdict], equivalence: Equivalence
) -> dict[str, Any]:
    """What a validation report says of the measurement."""
    return {
        "tool": f"mutmut {version('mutmut')}",
        "date": date.today().isoformat(),
        "version": __version__,
        "caught_by_crash": sum(verdict.fate in ("exception", "timeout") for verdict in by_cases),
        **counts(by_cases, by_tests, equivalence),
    }


def unreached(path: str, source: str, profiles: Mapping[str, Profile]) -> Iterator[str]:
    """The first line of each stretch of a function that no case runs, unless it only raises."""
    run = {line for profile in profiles.values() for line in profile.lines.get(path, ())}
    text = source.splitlines()

    def within(node: ast.AST, in_function: bool) -> Iterator[str]:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.stmt):
                yield from within(child, in_function)
            elif isinstance(child, ast.Raise) or _is_inert(child):
                continue
            elif (in_function or isinstance(child, ast.FunctionDef)) and run.isdisjoint(
                range(child.lineno, (child.end_lineno or 0) + 1)
            ):
                yield f"{path}:{child.lineno}-{child.end_lineno}: {text[child.lineno - 1].strip()}"
            else:
                yield from within(child, in_function or isinstance(child, ast.FunctionDef))

    return within(ast.parse(source), False)


def _is_inert(node: ast.stmt) -> bool:
    """A docstring, an ellipsis, a declaration, or a function with nothing else."""
    if isinstance(node, ast.FunctionDef):
        return all(map(_is_inert, node.body))
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _package(mutant: Mutant) -> str:
    return Path(mutant.path).parts[1]


def _last(by_cases: Sequence[Verdict], by_tests: Sequence[Verdict]) -> list[Verdict]:
    """Each mutant's verdict from the cases, unless a test has caught it since."""
    caught = {verdict.mutant: verdict for verdict in by_tests if verdict.fate in CAUGHT}
    return [caught.get(verdict.mutant, verdict) for verdict in by_cases]
