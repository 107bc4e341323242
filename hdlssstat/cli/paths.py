"""Checks on where results are to go, made before any long work."""

import os
from collections.abc import Iterable
from pathlib import Path

from hdlssstat.errors import OptionError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, or that cannot be written."""
    taken = [(path.expanduser(), "is read by this command") for path in inputs]
    for output in filter(None, outputs):
        for other, role in taken:
            if _same_file(output, other):
                name = "It" if output == other else f"It is the same file as {other}, which"
                raise OptionError(f"Cannot write {output}. {name} {role}. Choose another name.")
        folder = Path(os.path.realpath(output)).parent
        if output.is_dir():
            raise OptionError(f"Cannot write {output}. It is a folder: name a file in it.")
        if not folder.is_dir():
            raise OptionError(f"Cannot write {output}. There is no folder {folder}: make it first.")
        taken.append((output, "is another of this command's outputs"))


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
