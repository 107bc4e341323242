"""A titled set of tables and notes, as text, HTML or LaTeX."""

from __future__ import annotations

import html
import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral, Real
from typing import Any, Literal

import pandas as pd

from hdlssstat.records import record

WIDTH = 78
Role = Literal["settings", "performance", "panel", "formula", "method", "diagnostics"]
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a line break, LaTeX would read these as its arguments.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


def cell(value: Any, digits: int = 3) -> str:
    """A value as it is shown: fixed decimals for everyday sizes, and a dash for NaN."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return "-" if value is None else str(value)
    if isinstance(value, Integral):
        return f"{int(value):,}"
    number = float(value)
    if math.isnan(number):
        return "-"
    if number == 0 or 10**-digits <= abs(number) < 1e4:
        return f"{number + 0.0:.{digits}f}"
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e7 else f"{number:.1e}"


def p_text(pvalue: float) -> str:
    """A p-value to three places."""
    return "<0.001" if pvalue < 0.001 else cell(pvalue)


@record("summary.block")
@dataclass(frozen=True)
class Block:
    """One table of text. With no header, its cells alternate between a name and its value.

    `text_columns` are set flush left, and the others hold figures. `role` says where the table
    belongs in a report.
    """

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: tuple[int, ...] = (0,)
    role: Role = "method"

    @classmethod
    def from_frame(cls, title: str, frame: pd.DataFrame, digits: int = 3) -> Block:
        stubs = [key if frame.index.nlevels > 1 else (key,) for key in frame.index]
        rows = (
            (*map(str, stub), *(cell(value, digits) for value in values))
            for stub, values in zip(stubs, frame.itertuples(index=False), strict=True)
        )
        names = ("" if name is None else str(name) for name in frame.index.names)
        is_text = [True] * frame.index.nlevels + [kind.kind not in "fiu" for kind in frame.dtypes]
        text_columns = tuple(column for column, text in enumerate(is_text) if text)
        return cls(title, (*names, *map(str, frame.columns)), tuple(rows), text_columns)

    @classmethod
    def from_pairs(cls, title: str, *columns: Iterable[tuple[str, Any]]) -> Block:
        """Lists of (name, value), set side by side."""
        lists = [[(f"{name}:", cell(value)) for name, value in pairs] for pairs in columns]
        depth = max(map(len, lists))
        padded = [pairs + [("", "")] * (depth - len(pairs)) for pairs in lists]
        rows = tuple(tuple(chain(*row)) for row in zip(*padded, strict=True))
        return cls(title, (), rows, text_columns=tuple(range(0, 2 * len(columns), 2)))

    def in_role(self, role: Role) -> Block:
        return replace(self, role=role)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is set flush right."""
        return [j not in self.text_columns for j in range(len(self.header or self.rows[0]))]

    def as_frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.rows), columns=list(self.header) or None)

    def as_text(self) -> str:
        lines = [self.header, *self.rows] if self.header else list(self.rows)
        lines = [tuple(" ".join(text.splitlines()) for text in line) for line in lines]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        gaps = _gaps(widths, paired=not self.header)
        texts = [
            "".join(
                " " * gap + _padded(text, width, right)
                for text, width, right, gap in zip(line, widths, self.numeric, gaps, strict=True)
            ).rstrip()
            for line in lines
        ]
        if self.header:
            texts.insert(1, "-" * max(WIDTH, *map(_width, texts)))
        return "\n".join(texts)

    def as_html(self) -> str:
        def line(texts: Sequence[str], tag: str) -> str:
            cells = (
                f'<{tag} style="text-align:{"right" if right else "left"}">'
                f"{html.escape(text)}</{tag}>"
                for text, right in zip(texts, self.numeric, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        caption = f"<caption>{html.escape(self.title)}</caption>" if self.title else ""
        head = f"<thead>{line(self.header, 'th')}</thead>" if self.header else ""
        body = "\n".join(line(row, "td") for row in self.rows)
        return f'<table class="simpletable">{caption}{head}<tbody>\n{body}\n</tbody></table>'

    def as_latex(self) -> str:
        def line(texts: Sequence[str]) -> str:
            return " & ".join(text.translate(_LATEX) for text in texts) + r" \\"

        columns = "".join("r" if right else "l" for right in self.numeric)
        title = [rf"\textbf{{{self.title.translate(_LATEX)}}}\par\smallskip"] if self.title else []
        head = [line(self.header), r"\hline"] if self.header else []
        table = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", *head, *map(line, self.rows)]
        return "\n".join([*title, *table, r"\hline", r"\end{tabular}\par\medskip"])


@record("summary")
@dataclass(frozen=True, repr=False)
class Summary:
    """Prints as text, shows as HTML in a notebook, and converts to LaTeX.

    Attributes
    ----------
    lead, notes : tuple of str
        The sentences above the tables, which give the answer, and those below them.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> res = hs.fit(khan.endog, khan.exog, "rank")
    >>> res.summary().tables[0].iloc[1, :2].tolist()
    ['Rows:', '63']
    """

    title: str
    blocks: tuple[Block, ...]
    notes: tuple[str, ...] = ()
    lead: tuple[str, ...] = ()

    @property
    def tables(self) -> list[pd.DataFrame]:
        """Each table, as the text that is shown."""
        return [block.as_frame() for block in self.blocks]

    def as_text(self) -> str:
        """The tables and notes, 78 columns wide.

        Returns
        -------
        str
            Users' own text appears as typed.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> "Rank-transformed" in res.summary().as_text()
        True
        """
        rule = "=" * WIDTH
        lines = [self.title.center(WIDTH).rstrip(), rule]
        if self.lead:
            lines += [*(line for text in self.lead for line in _wrapped(text, 0)), "-" * WIDTH]
        for position, block in enumerate(self.blocks):
            if block.title:
                lines += [block.title] if position == 0 else ["", block.title]
            lines.append(block.as_text())
        return "\n".join([*lines, rule, *numbered_lines(self.notes)])

    def as_html(self) -> str:
        """The tables and notes as a fragment of HTML.

        Returns
        -------
        str
            Users' own text appears as typed.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> "Rank-transformed" in res.summary().as_html()
        True
        """
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        lead = (f"<p>{html.escape(text)}</p>" for text in self.lead)
        parts = [f"<h3>{html.escape(self.title)}</h3>", *lead, *(b.as_html() for b in self.blocks)]
        # The classes stop a notebook from typesetting labels that contain dollar signs.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return "\n".join([opening, *parts, f"<ol>{notes}</ol>" if notes else "", "</div>"])

    def as_latex(self) -> str:
        """The tables and notes as LaTeX that needs no package.

        Returns
        -------
        str
            Users' own text appears as typed.

        Examples
        --------
        >>> import hdlssstat as hs
        >>> khan = hs.datasets.khan()
        >>> res = hs.fit(khan.endog, khan.exog, "rank")
        >>> "Rank-transformed" in res.summary().as_latex()
        True
        """
        title = rf"\textbf{{\large {self.title.translate(_LATEX)}}}\par\medskip"
        lead = (rf"{text.translate(_LATEX)}\par\medskip" for text in self.lead)
        lines = [
            r"\begin{center}",
            title,
            *lead,
            *(b.as_latex() for b in self.blocks),
            r"\end{center}",
        ]
        if self.notes:
            items = (rf"\item {note.translate(_LATEX)}" for note in self.notes)
            lines += [r"\begin{enumerate}", *items, r"\end{enumerate}"]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return self.as_html()


def numbered_lines(notes: Iterable[str]) -> list[str]:
    """Notes as they are printed below a table."""
    return [
        line for place, note in enumerate(notes, 1) for line in _wrapped(f"[{place}] {note}", 4)
    ]


def _wrapped(text: str, indent: int) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


def _width(text: str) -> int:
    """Columns on a terminal, where a Chinese character takes two."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def _padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space


def _gaps(widths: list[int], paired: bool) -> list[int]:
    """Spaces before each column, which spread the table over the page's width."""
    if paired and len(widths) == 4:
        left = max(1, WIDTH // 2 - 2 - sum(widths[:2]))
        left = max(1, min(left, WIDTH - 4 - sum(widths)))
        return [0, left, 3, max(1, WIDTH - 3 - left - sum(widths))]
    gap, extra = divmod(max(WIDTH - sum(widths), 2 * (len(widths) - 1)), max(1, len(widths) - 1))
    return [0] + [gap + 1 if column < extra else gap for column in range(len(widths) - 1)]
