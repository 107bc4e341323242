"""What a report says, apart from how any format shows it. All its text is plain, never markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# The words of a verdict or a status column, and whether each is good news.
TONES = {
    "passed": "good",
    "caught": "good",
    "failed": "bad",
    "missed": "bad",
    "not seeded": "bad",
    "uncovered": "bad",
    "incomplete": "open",
    "not run": "open",
    "flagged": "open",
    "excluded": "open",
}
INKS = {"good": "#17643a", "bad": "#a8201a", "open": "#8a5a00", "plain": "#1d3557"}
TINTS = {"good": "#eaf5ee", "bad": "#fbeceb", "open": "#fdf4e0", "plain": "#eef2f7"}


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[str]
    caption: str = ""


@dataclass(frozen=True)
class Facts:
    """Names, each beside its value."""

    pairs: Sequence[tuple[str, str]]
    caption: str = ""


@dataclass(frozen=True)
class Column:
    """`kind` is "text", "number", "code" or "status"; `width` is relative to the other columns."""

    title: str
    width: float = 1
    kind: str = "text"


@dataclass(frozen=True)
class Table:
    """Rows under a header; `note`, then the numbered `steps`, stand between it and the caption.

    A row of one cell, in a table of several columns, is a heading for the rows below it.
    `width` is the table's share of the page's: the eye loses its row across a wide gap.
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    note: str = ""
    width: float = 1
    steps: Sequence[str] = ()

    @property
    def shares(self) -> list[float]:
        """Each column's share of the table's width."""
        total = sum(column.width for column in self.columns)
        return [column.width / total for column in self.columns]


@dataclass(frozen=True)
class Picture:
    """A PNG image in base 64, and its size in inches."""

    png: str
    width: float
    height: float
    caption: str


@dataclass(frozen=True)
class Signatures:
    """A blank line to sign for each role."""

    roles: Sequence[str]
    blanks: Sequence[str] = ("Name and position", "Signature", "Date")


@dataclass(frozen=True)
class NewPage:
    """What follows starts a page, unless that would leave one nearly empty."""


@dataclass(frozen=True)
class Section:
    """A numbered heading, and what stands under it."""

    title: str
    parts: Sequence[Part]
    new_page: bool = False


Part = Text | Bullets | Facts | Table | Picture | Signatures | NewPage | Section


@dataclass(frozen=True)
class Banner:
    """The conclusion, which a reader sees first."""

    headline: str
    text: str
    tone: str = "plain"


@dataclass(frozen=True)
class Document:
    """A first page (`banner`, then `front`), a table of contents, and sections."""

    title: str
    subtitle: str
    banner: Banner
    front: Sequence[Part]
    sections: Sequence[Section]
    footer: str


def shortened(text: str, longest: int) -> str:
    """The text on one line, cut after a whole word if it is too long and has spaces."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return text
    start = text[:longest].rpartition(" ")[0]
    return f"{start if len(start) > longest // 2 else text[: longest - 1]}…"


def numbered(parts: Iterable[Part], within: str = "") -> Iterator[tuple[str, Part]]:
    """Every part in reading order. A section comes with its number, such as "4.2"."""
    count = 0
    for part in parts:
        if isinstance(part, Section):
            count += 1
            yield f"{within}{count}", part
            yield from numbered(part.parts, f"{within}{count}.")
        else:
            yield "", part


def as_data(value: Any) -> Any:
    """A document, or any part of one, as the lists and dicts of JSON."""
    if isinstance(value, Document | Banner | Column | Part):
        fields = {name: as_data(field) for name, field in vars(value).items()}
        return {"type": type(value).__name__.lower(), **fields}
    return [as_data(item) for item in value] if isinstance(value, list | tuple) else value
