"""Checks on where results are to go, made before any long work."""

import os
from collections.abc import Iterable
from pathlib import Path

from hdlssstat.errors import OptionError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, or that cannot be written."""
    taken = [(path.expanduser(), "is read by this command") for path in inputs]
    for output in (path.expanduser() for path in outputs if path is not None):
        for other, role in taken:
            if _same_file(output, other):
                name = "It" if output == other else f"It is the same file as {other}, which"
                raise OptionError(f"Cannot write {output}. {name} {role}. Choose another name.")
        folder = Path(os.path.realpath(output)).parent
        # An output replaces what has its name, which would destroy a device or a pipe.
        if output.exists() and not output.is_file():
            raise OptionError(
                f"Cannot write {output}. It is a folder, device or pipe: name a file."
            )
        if not folder.is_dir():
            raise OptionError(f"Cannot write {output}. There is no folder {folder}: make it first.")
        taken.append((output, "is another of this command's outputs"))


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
