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

# These put None in the place of a value, which nearly any use of it reveals.
_BLUNT = ("assignment", "lambda")


def rate(verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return "no mutants"
    caught = sum(verdict.fate in CAUGHT for verdict in verdicts)
    low, high = binomtest(caught, len(verdicts)).proportion_ci(method="wilson")
    share = caught / len(verdicts)
    return f"{caught} of {len(verdicts)}, {share:.1%} (95% interval {low:.1%} to {high:.1%})"


def tally(verdicts: Sequence[Verdict], equivalence: Equivalence) -> Iterator[str]:
    survivors = [verdict for verdict in verdicts if verdict.fate not in CAUGHT]
    equivalent = [verdict for verdict in survivors if equivalence(verdict.mutant)]
    for verdict in sorted(survivors, key=lambda v: (v.mutant.path, v.mutant.line)):
        reason = equivalence(verdict.mutant)
        remark = f"equivalent: {reason}" if reason else f"{verdict.fate} {verdict.note}"
        yield f"{verdict.mutant}\n  {remark}"
    others = [verdict for verdict in verdicts if verdict not in equivalent]
    for title, group_of in (("package", _package), ("operator", _operator)):
        yield f"\nCaught by {title}, without the equivalent mutants"
        for group in sorted({group_of(verdict.mutant) for verdict in others}):
            yield f"  {group:22}{rate([v for v in others if group_of(v.mutant) == group])}"
    fates = Counter(verdict.fate for verdict in verdicts)
    yield "\n" + ", ".join(f"{fate}: {count}" for fate, count in fates.most_common())
    yield f"Caught: {rate(verdicts)}"
    yield f"Without the {len(equivalent)} listed as equivalent: {rate(others)}"
    subtle = [verdict for verdict in others if verdict.mutant.operator not in _BLUNT]
    yield f"Also without those that put None for a value: {rate(subtle)}"


def totals(verdicts: Sequence[Verdict], equivalence: Equivalence) -> dict[str, Any]:
    """What a validation report says of the measurement."""
    survivors = [verdict.mutant for verdict in verdicts if verdict.fate not in CAUGHT]
    return {
        "tool": f"mutmut {version('mutmut')}",
        "date": date.today().isoformat(),
        "version": __version__,
        "sampled": len(verdicts),
        "caught": len(verdicts) - len(survivors),
        "caught_by_crash": sum(verdict.fate in ("exception", "timeout") for verdict in verdicts),
        "equivalent": sum(bool(equivalence(mutant)) for mutant in survivors),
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


def _operator(mutant: Mutant) -> str:
    return mutant.operator
