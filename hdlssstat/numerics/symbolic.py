"""Arithmetic on one patient's values, written out as a spreadsheet's formulas and as R."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partialmethod, reduce
from typing import Any, NamedTuple

# In a spreadsheet's formula, this stands for the cell that holds an input or a step.
REFERENCE = "\0(\\w+)\0"
# Each function, as a spreadsheet writes it and as R does.
_FUNCTIONS = {
    "abs": ("ABS({})", "abs({})"),
    "asinh": ("ASINH({})", "asinh({})"),
    "exp": ("EXP({})", "exp({})"),
    "if": ("IF({})", "when({})"),
    "is_blank": ("(LEN({0})=0)", '({0} %in% c(NA, ""))'),
    "is_number": ("ISNUMBER({})", "!is.na({})"),
    "log": ("LN({})", "log({})"),
    "log1p": ("IF(ABS({0})<1E-4,{0}*(1-{0}*(1/2-{0}/3)),LN(1+{0}))", "log1p({})"),
    "max": ("MAX({})", "pmax({})"),
    "min": ("MIN({})", "pmin({})"),
    "same": ("EXACT({})", "is.element({})"),
    "sqrt": ("SQRT({})", "sqrt({})"),
    "tanh": ("TANH({})", "tanh({})"),
}


@dataclass(frozen=True)
class Term:
    """One expression in both languages. R's is applied to all patients at once."""

    sheet: str
    r: str
    __array_ufunc__ = None  # so that NumPy's numbers leave their operators to this class

    @classmethod
    def of(cls, value: Any) -> Term:
        if isinstance(value, Term):
            return value
        if isinstance(value, str):
            escaped = (
                c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in value
            )
            return cls('"' + value.replace('"', '""') + '"', f'"{"".join(escaped)}"')
        text = repr(max(-1e300, min(float(value), 1e300))).removesuffix(".0")
        text = f"({text})" if text.startswith("-") else text
        return cls(text.upper(), text)

    def _joined(self, sign: str, other: Any, is_reflected: bool = False) -> Term:
        left, right = (Term.of(other), self) if is_reflected else (self, Term.of(other))
        return Term(f"({left.sheet}{sign}{right.sheet})", f"({left.r} {sign} {right.r})")

    __add__, __radd__ = partialmethod(_joined, "+"), partialmethod(_joined, "+", is_reflected=True)
    __sub__, __rsub__ = partialmethod(_joined, "-"), partialmethod(_joined, "-", is_reflected=True)
    __mul__, __rmul__ = partialmethod(_joined, "*"), partialmethod(_joined, "*", is_reflected=True)
    __truediv__ = partialmethod(_joined, "/")
    __gt__, __ge__ = partialmethod(_joined, ">"), partialmethod(_joined, ">=")
    __lt__, __le__ = partialmethod(_joined, "<"), partialmethod(_joined, "<=")


Columns = dict[int, Term]


def call(name: str, *arguments: Any) -> Term:
    terms, (sheet, r) = [Term.of(each) for each in arguments], _FUNCTIONS[name]
    return Term(
        sheet.format(",".join(t.sheet for t in terms)), r.format(", ".join(t.r for t in terms))
    )


def total(parts: Iterable[Any]) -> Term:
    """A sum, without the brackets that adding one by one would nest too deeply."""
    terms = [Term.of(each) for each in parts] or [Term.of(0)]
    return Term(f"({'+'.join(t.sheet for t in terms)})", f"({' + '.join(t.r for t in terms)})")


def count(conditions: Iterable[Term]) -> Term:
    """How many of them hold."""
    return total(call("if", condition, 1, 0) for condition in conditions)


def first(choices: Sequence[tuple[Term, Any]], otherwise: Any) -> Term:
    """The value that goes with the first condition that holds."""
    return reduce(lambda rest, pair: call("if", *pair, rest), choices[::-1], Term.of(otherwise))


def _named(name: str) -> Term:
    return Term(f"\0{name}\0", name)


class Input(NamedTuple):
    name: str
    term: Term
    is_text: bool
    place: int | None  # a feature's, among those of the training data


class Step(NamedTuple):
    title: str
    name: Term
    term: Term


@dataclass
class Program:
    """Named steps, each of which may use the inputs and the steps before it."""

    inputs: list[Input] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    refusals: list[tuple[Term, str]] = field(default_factory=list)  # when to make no call, and why
    batch: Term | None = None  # the patient's, from 1; or 0 for none
    n_batches: int = 0
    is_missing: Columns = field(default_factory=dict)  # for each raw feature
    covariates: list[Term] = field(default_factory=list)  # less their means

    def let(self, title: str, term: Any) -> Term:
        """Give a term a name, so that it is worked out once."""
        self.steps.append(Step(title, _named(f"v{len(self.steps) + 1}"), Term.of(term)))
        return self.steps[-1].name

    def number(self, name: str, place: int | None = None) -> tuple[Term, Term]:
        """A new input: its value, with zero for a gap, and whether it is a gap."""
        cell = self._input(name, False, place)
        value = self.let(f"{name}, or 0", call("if", call("is_number", cell), cell, 0))
        return value, call("is_blank", cell)

    def category(self, name: str, levels: Sequence[str]) -> tuple[Term, Term]:
        """A new input: its place among the levels from 1, or else 0; and whether it is a gap."""
        cell = self._input(name, True, None)
        places = (call("if", call("same", cell, own), k, 0) for k, own in enumerate(levels, 1))
        return self.let(f"Number of the {name}", total(places)), call("is_blank", cell)

    def _input(self, name: str, is_text: bool, place: int | None) -> Term:
        self.inputs.append(Input(name, _named(f"x{len(self.inputs) + 1}"), is_text, place))
        return self.inputs[-1].term

    def refuse(self, condition: Term, reason: str) -> None:
        self.refusals.append((self.let(f"No call: {reason}", condition), reason))

    def by_batch(self, batches: Iterable[int], values: Iterable[float], otherwise: float) -> Term:
        """The value of the patient's batch, among those numbered from 0."""
        if self.batch is None:
            return Term.of(otherwise)
        known = dict(zip(batches, values, strict=True))
        terms = [Term.of(known.get(k, otherwise)) for k in range(-1, self.n_batches)]
        return Term(
            f"CHOOSE({self.batch.sheet}+1,{','.join(t.sheet for t in terms)})",
            f"c({', '.join(t.r for t in terms)})[{self.batch.r} + 1]",
        )
