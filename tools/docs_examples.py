"""Run the examples in the README and the docs, and refresh the output and plots that they show.

    python tools/docs_examples.py [PAGE ...]

A page's `python` and `console` blocks run in order, in an empty folder. A `text` block right after
a `python` block shows what it prints, and so do the lines below a `$` command. There, a line of
`...` stands for any lines that are left out. A linked picture in `docs/images` is the file of that
name which the page's examples write. tests/test_docs.py checks all of this.
"""

import contextlib
import difflib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
ELISION = "..."
_BLOCK = re.compile(
    r"^```(?P<language>python|console)\n(?P<code>.*?)^```$(?:\n\n```text\n(?P<shown>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(r"^\$ (?P<code>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)+)?", re.MULTILINE)
_PICTURE = re.compile(r"!\[[^]]*\]\(([^)]*images/[^)]+)\)")
_DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")
_WORD = re.compile(rf"{_DECIMAL.pattern}|\w+|[-=]+|\S")
# Another processor or BLAS may round the last digit the other way, or stop an optimiser a step off.
_RELATIVE_TOLERANCE = Decimal("0.001")


class Output(NamedTuple):
    span: tuple[int, int]  # where the page shows it
    shown: str
    printed: str


def pages() -> list[Path]:
    """The pages that have examples."""
    every = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    return [page for page in every if _BLOCK.search(page.read_text("utf-8"))]


def pictures(page: Path) -> list[Path]:
    """The plots that a page shows."""
    return [page.parent / link for link in _PICTURE.findall(page.read_text("utf-8"))]


def run(page: Path, folder: str | Path) -> list[Output]:
    """Run all of a page's examples, and return those whose output it shows."""
    # Otherwise pandas fits its tables to the terminal.
    wide = pd.option_context("display.width", 100, "display.max_columns", 20)
    with contextlib.chdir(folder), wide:
        return [
            Output(example.span("shown"), example["shown"], printed)
            for example, printed in _run_each(page)
            if example["shown"] is not None
        ]


def agrees(shown: str, printed: str) -> bool:
    """Whether the words are the same, apart from spacing, elisions and the last digit."""
    words = _WORD.findall(printed)
    first, *later = map(_WORD.findall, re.split(r"^\.\.\.$", shown, flags=re.MULTILINE))
    ends = {len(first)} if _starts(words, first) else set()
    for part in later:
        starts = range(min(ends, default=len(words) + 1), len(words) + 1)
        ends = {start + len(part) for start in starts if _starts(words[start:], part)}
    return len(words) in ends


def refreshed(shown: str, printed: str) -> str:
    """What was printed, with the same parts left out as before."""
    old, new = shown.splitlines(), [line.rstrip() for line in printed.rstrip().splitlines()]
    outlines = ([_outline(line) for line in lines] for lines in (old, new))
    kept = []
    for _, start, stop, first, last in difflib.SequenceMatcher(None, *outlines).get_opcodes():
        before, after = old[start:stop], new[first:last]
        if ELISION in before:
            head, tail = before.index(ELISION), before[::-1].index(ELISION)
            after = [*after[:head], ELISION, *after[max(head, len(after) - tail) :]]
        kept += after
    return "\n".join(kept) + "\n"


def refresh(page: Path) -> None:
    """Rewrite the output that a page shows, and copy its plots into place."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for (start, stop), shown, printed in reversed(run(page, folder)):
            if shown.split() != printed.split():
                text = text[:start] + refreshed(shown, printed) + text[stop:]
        for picture in pictures(page):
            shutil.copyfile(Path(folder, picture.name), picture)
    page.write_text(text, "utf-8")


def _run_each(page: Path) -> Iterator[tuple[re.Match[str], str]]:
    text, namespace = page.read_text("utf-8"), {}
    for block in _BLOCK.finditer(text):
        if block["language"] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(block["code"], str(page), "exec"), namespace)
            yield block, printed.getvalue()
        else:
            for command in _COMMAND.finditer(text, *block.span("code")):
                yield command, _shell(command["code"])


def _shell(command: str) -> str:
    """The standard output of a command, with this Python's `hdlssstat` first on the path."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"}
    return subprocess.check_output(command, shell=True, env=environment, encoding="utf-8")


def _starts(words: list[str], part: list[str]) -> bool:
    return len(part) <= len(words) and all(map(_same_word, part, words))


def _same_word(shown: str, printed: str) -> bool:
    if not (_DECIMAL.fullmatch(shown) and _DECIMAL.fullmatch(printed)):
        return shown == printed
    old, new = Decimal(shown), Decimal(printed)
    # pandas drops a column's trailing zeros, so the longer number has the true last digit.
    last_digit = Decimal(10) ** min(old.as_tuple().exponent, new.as_tuple().exponent)
    return abs(old - new) <= max(last_digit, _RELATIVE_TOLERANCE * abs(old))


def _outline(line: str) -> str:
    """What stays of a line when its numbers change."""
    return " ".join(_WORD.findall(re.sub(rf"{_DECIMAL.pattern}|\d+", "0", line)))


if __name__ == "__main__":
    matplotlib.use("Agg")
    for page in [Path(name).resolve() for name in sys.argv[1:]] or pages():
        refresh(page)
        print(f"Refreshed {page.relative_to(ROOT)}")
