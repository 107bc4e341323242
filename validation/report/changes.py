"""What changed since the last release, from the changelog that is installed with the suite."""

import re

from hdlssstat.reports.document import Bullets, Column, Part, Section, Table, Text

from ..specification import changelog


def parts() -> list[Part]:
    releases = _under_headings("##", changelog())[1]
    if len(releases) < 2:
        return [Text("This build's changelog has no entry that follows an earlier release.")]
    (_, newest), (previous, _) = releases[:2]
    opening, topics = _under_headings("###", newest)
    return [
        Text(f"This is the changelog's account of what differs from release {previous}."),
        *_blocks(opening),
        *(Section(title, _blocks(text)) for title, text in topics),
    ]


def _under_headings(marks: str, markdown: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first heading of a level, and each such heading with its text."""
    opening, *rest = re.split(f"^{marks} +(.*)\n", markdown, flags=re.MULTILINE)
    return opening, list(zip(rest[::2], rest[1::2], strict=True))


def _blocks(markdown: str) -> list[Part]:
    return [_block(text) for text in re.split(r"\n\s*\n", markdown.strip()) if text]


def _block(markdown: str) -> Part:
    if markdown.startswith("- "):
        return Bullets([_plain(item) for item in markdown.removeprefix("- ").split("\n- ")])
    if markdown.startswith("|"):
        header, _, *rows = (_cells(line) for line in markdown.splitlines())
        return Table([Column(title) for title in header], rows)
    return Text(_plain(markdown))


def _cells(line: str) -> list[str]:
    return [_plain(cell.replace(r"\|", "|")) for cell in re.split(r"(?<!\\)\|", line)[1:-1]]


def _plain(markdown: str) -> str:
    unlinked = re.sub(r"\[([^]]*)]\([^)]*\)", r"\1", markdown)
    return " ".join(unlinked.replace("`", "").replace("**", "").split())
