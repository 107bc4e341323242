"""Which mutants there are. The rule looks at the source alone, never at what a case catches."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import libcst as cst
from mutmut.mutation.mutators import mutation_operators

from .mutant import Mutant

# All code that computes a result.
PACKAGES = (
    *("api.py", "assessment", "inputs", "methods", "models", "numerics", "postprocess"),
    *("preprocess", "procedure", "readers", "simulate.py", "sklearn.py", "stats", "storage"),
)
_LAYOUT_FILES = (
    *("results/plotting.py", "results/pictured.py", "stats/components.py"),
    "assessment/notes.py",
)
# Functions that draw or put into words, known by their name or by what they return.
_LAYOUT_NAME = re.compile(r"_?plot.*|.*_(notes?|texts?)|_?describe|__repr__|__str__|_repr_html_")
_LAYOUT_TYPE = re.compile(r"\b(Block|Figure|Summary)\b")
_TYPE_OR_EXPORTS = re.compile(r"_?[A-Z]([a-z]\w*)?|__all__")
_WORDING_OPERATORS = ("string.wrap", "string.lower", "string.upper")
_NO_RESULT = (cst.Annotation, cst.Decorator, cst.Raise, cst.Assert, cst.FormattedString)
_NOTHING = cst.Module([])


class Candidate(NamedTuple):
    path: str
    module: cst.Module
    node: cst.CSTNode
    replacement: cst.CSTNode
    operator: str

    def mutant(self) -> Mutant:
        changed = self.module.deep_replace(self.node, self.replacement)
        assert isinstance(changed, cst.Module)
        return Mutant.between(self.path, self.operator, self.module.code, changed.code)


def source_files(root: Path, within: Sequence[str] = ()) -> list[str]:
    """Paths from the root. `within` keeps those that start so, under hdlssstat/."""
    places = [root / "hdlssstat" / name for name in PACKAGES]
    files = [file for p in places for file in ([p] if p.is_file() else p.rglob("*.py"))]
    starts = tuple(f"hdlssstat/{start.removeprefix('hdlssstat/')}" for start in within or [""])
    paths = sorted(file.relative_to(root).as_posix() for file in files)
    return [path for path in paths if path.startswith(starts) and not path.endswith(_LAYOUT_FILES)]


def candidates(path: str, source: str) -> Iterator[Candidate]:
    module = cst.parse_module(source)
    for node in computing_nodes(module):
        for kind, operator, mutate in mutation_operators:
            if isinstance(node, kind) and operator not in _WORDING_OPERATORS:
                for replacement in mutate(node):
                    if operator != "argument.removal" or _drops_a_keyword(node, replacement):
                        yield Candidate(path, module, node, replacement, operator)


def sample(population: Sequence[Candidate], size: int, seed: int) -> list[Mutant]:
    drawn = random.Random(seed).sample(population, min(size, len(population)))
    return [candidate.mutant() for candidate in drawn]


def computing_nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if not _computes_no_result(node):
        yield node
        for child in node.children:
            yield from computing_nodes(child)


def _computes_no_result(node: cst.CSTNode) -> bool:
    code = _NOTHING.code_for_node
    match node:
        case cst.FunctionDef(name=name, returns=returns, decorators=decorators):
            return bool(
                _LAYOUT_NAME.fullmatch(name.value)
                or (returns and _LAYOUT_TYPE.search(code(returns.annotation)))
                or any(code(each.decorator) == "overload" for each in decorators)
            )
        case cst.Assign(targets=[target, *_], value=value):
            return bool(_TYPE_OR_EXPORTS.fullmatch(code(target.target))) or _is_sentence(value)
        case cst.IfExp():
            return _is_sentence(node)
        case cst.Call(func=cst.Attribute(attr=cst.Name("warn")) | cst.Name("warn")):
            return True
        case cst.If(test=cst.Name("TYPE_CHECKING")):
            return True
    return isinstance(node, _NO_RESULT)


def _is_sentence(node: cst.BaseExpression) -> bool:
    """Text of several words, or a choice of which one side is such text."""
    if isinstance(node, cst.IfExp):
        sides = (node.body, node.orelse)
        return all(isinstance(s, cst.BaseString) for s in sides) and any(map(_is_sentence, sides))
    return isinstance(node, cst.BaseString) and bool(
        re.search(r"[\w}] [\w{]", _NOTHING.code_for_node(node))
    )


def _drops_a_keyword(call: cst.CSTNode, replacement: cst.CSTNode) -> bool:
    """mutmut also drops each positional argument, and puts None for each argument.

    Those would outnumber all other mutants together, and do little but crash.
    """
    assert isinstance(call, cst.Call) and isinstance(replacement, cst.Call)
    dropped = [argument for argument in call.args if argument not in replacement.args]
    return len(replacement.args) < len(call.args) and dropped[0].keyword is not None
