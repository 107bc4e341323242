"""One change to one file, and importing the package with that change in memory."""

import ast
import sys
from dataclasses import dataclass, replace
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from pathlib import Path
from types import CodeType
from typing import Self
from unittest import mock


@dataclass(frozen=True)
class Mutant:
    """The whole lines `before`, which start at `line`, become `after`."""

    path: str
    line: int
    before: str
    after: str
    operator: str

    @classmethod
    def between(cls, path: str, operator: str, source: str, changed: str) -> Self:
        old, new = source.splitlines(keepends=True), changed.splitlines(keepends=True)
        start = _shared(old, new)
        end = _shared(old[start:][::-1], new[start:][::-1])
        before, after = ("".join(lines[start : len(lines) - end]) for lines in (old, new))
        return cls(path, start + 1, before, after, operator)

    def found_in(self, source: str) -> Self | None:
        """The same change at the nearest place in a file that has been edited, if it has one."""
        lines, wanted = source.splitlines(keepends=True), self.before.splitlines(keepends=True)
        places = [i + 1 for i in range(len(lines)) if lines[i : i + len(wanted)] == wanted]
        if not places:
            return None
        return replace(self, line=min(places, key=lambda line: abs(line - self.line)))

    def applied_to(self, source: str) -> str:
        lines = source.splitlines(keepends=True)
        rest = "".join(lines[self.line - 1 :]).removeprefix(self.before)
        return "".join(lines[: self.line - 1]) + self.after + rest

    def reached_by(self, source: str) -> range | None:
        """The lines of which a case must run one to meet the change; None if it is made on import.

        A changed default is met by whatever runs the function.
        """
        around = [
            node
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.stmt) and self.line in _span(node)
        ]
        functions = [node.name for node in around if isinstance(node, ast.FunctionDef)]
        if functions and "__init_subclass__" not in functions:
            return _span(around[-1])
        return None

    @property
    def change(self) -> tuple[str, str, str]:
        """What identifies it, wherever its lines have moved."""
        return self.path, " ".join(self.before.split()), " ".join(self.after.split())

    def __str__(self) -> str:
        path, before, after = self.change
        return f"{path}:{self.line}\n  - {before}\n  + {after}"

    def install(self, root: Path) -> None:
        """From now on, this process imports the package afresh, and with the change."""
        file = (root / self.path).resolve()
        code = compile(self.applied_to(file.read_text("utf-8")), file, "exec")
        true_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return code if Path(loader.path).resolve() == file else true_code(loader, name)

        mock.patch.object(SourceFileLoader, "get_code", get_code).start()
        package = Path(self.path).parts[0]
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]


def _shared(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
