"""The edges of a text table: titles and the header above it, totals and footnotes below."""

import re
from dataclasses import replace

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers.numbers import in_sequence, resembles_number
from hdlssstat.readers.request import HEADER, Request, matches
from hdlssstat.readers.signatures import STAR_STRANDS
from hdlssstat.readers.table import Table
from hdlssstat.readers.vocabulary import may_name_ids, names_features, summary_rows

_SHARE_NAMED = 0.75  # of the columns, for a row to be a header rather than a title
_CELLS_SAMPLED = 200
_NUMBER = re.compile(r"-?\d*[.,]?\d+([eE][-+]?\d+)?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def count_titles(rows: list[list[str]], request: Request) -> int:
    """How many of the first rows are titles or comments."""

    def is_named(row: list[str]) -> bool:
        return any(matches(name, row) for name in request.annotations)

    def is_words(row: list[str]) -> bool:
        # A row of labels is words too, but repeats itself.
        names = list(filter(None, row[:_CELLS_SAMPLED]))
        return not any(map(resembles_number, names)) and len(set(names)) == len(names)

    # The corner of a header is often empty.
    widths = np.array([len(row) - row[1:].count("") for row in rows])
    is_plain = np.array([not row[0].startswith("#") for row in rows])
    is_wide = widths >= _SHARE_NAMED * widths[is_plain].max(initial=0)
    first = int(np.argmax(is_wide & is_plain))
    # A header may itself start with #, as in '#OTU ID'.
    marked = [k for k in range(first) if is_wide[k] and len(rows[k]) == len(rows[first])]
    is_marked_header = not is_named(rows[first]) and any(is_named(rows[k]) for k in marked)
    if marked and (is_marked_header or not is_words(rows[first])):
        return marked[0]
    # Of two rows of words, the lower is the header if it alone names the label.
    upper, lower = [*rows[first:], []][:2]
    return first + (not is_named(upper) and is_words(lower) and is_named(lower[1:]))


def column_names(rows: list[list[str]]) -> tuple[list[str], list[str]]:
    """A name for each field of the rows under the first, and a note if the names were moved."""
    header, body = rows[0], [row for row in rows[1:] if any(row[1:])]
    lengths = set(map(len, body))
    overflows = any(any(row[len(header) :]) for row in body)
    # Every line may end in a separator, the header's too.
    is_shifted = not header[-1] and any(any(row[len(header) - 1 :]) for row in body)
    if lengths == {len(header) + 1} and (overflows or is_shifted):
        return ["", *header], ["The header is one cell short, as R writes it over row names."]
    spare = 0 if overflows else max(lengths, default=0) - len(header)
    return header + [""] * spare, []


def is_header(names: list[str], body: list[list[str]], request: Request) -> bool:
    """Whether the first row holds names, which may be numbers: gene ids, masses or classes."""
    corner, *others = names[:_CELLS_SAMPLED]
    values = np.array([float(cell.replace(",", ".")) for cell in others if _NUMBER.fullmatch(cell)])
    if request.skip is not None or 2 * len(values) < max(1, len(list(filter(None, others)))):
        return True
    for name in request.annotations:
        # A class in the first row of data would come again below.
        below = [row[k] for k in matches(name, names)[:1] or [0] for row in body if k < len(row)]
        if name == HEADER or bool(matches(name, names)) != bool(matches(name, below)):
            return True
    is_named = bool(not corner or may_name_ids(corner) or names_features(corner))
    is_listed = len(request.sample_ids.intersection(others)) > len(values) / 2
    is_listed |= bool(request.features and request.features.issubset(names))
    return is_listed or (is_named and bool((values % 1 == 0).all() or in_sequence(values)))


def numbered(table: Table, line: int) -> Table:
    """A table with no header is read only if it is a counting tool's, with a column a sample."""
    if not summary_rows(table.column(0)).any():
        raise DataError(
            f"Line {line} should be the header, but holds numbers: {listing(table.names, 4)}. "
            f"Add a line that names every column, or pass skip={line - 1} if these are the names."
        )
    table = table.take([k for k, name in enumerate(table.names) if name or any(table.column(k))])
    names = [str(k) for k in range(1, len(table.names))]
    is_star = table.names[0] == "N_unmapped" and len(names) == len(STAR_STRANDS)
    notes = [] if is_star else ["It has no header, so the samples are numbered from the left."]
    names = ["gene_id", *(STAR_STRANDS if is_star else names)]
    return replace(table, names=names, notes=[*table.notes, *notes])


def without_footnotes(table: Table) -> Table:
    """Less the last lines, if each is one cell of text and an empty line or a # sets them off."""
    end, lines = len(table), table.lines[:, 0]
    while end > 1 and table.words[end - 1].sum() == 1 and np.isnan(table.numbers[end - 1]).all():
        end -= 1
        if lines[end] > lines[end - 1] + 1 or table.text[0][end].startswith("#"):
            note = f"The notes from line {lines[end]} on are left out."
            rest = without_footnotes(table.head(end))
            return rest if len(rest) < end else replace(rest, notes=[*table.notes, note])
    return table


def without_empty_columns(table: Table, line: int) -> Table:
    """Less the columns with neither a name nor data. Only the first may have data and no name."""
    used = [place for place, name in enumerate(table.names) if name or any(table.column(place))]
    table = table.take(used)
    for place in (place for place, name in enumerate(table.names) if place and not name):
        if table.words[:, place].all() or not np.isnan(table.numbers[:, place]).all():
            raise DataError(
                f"The column after {table.names[place - 1]!r} has no name on line {line}. Name it, "
                "or move a header that is one cell short to the right."
            )
    return table


def without_total(table: Table) -> Table:
    """Less the last row, if it is called a total or a mean and is one."""
    last = len(table) - 1
    words = (table.text[place][last] for place in np.flatnonzero(table.words[last]).tolist())
    if last < 2 or not any(map(_TOTAL.fullmatch, words)):
        return table
    filled = ~np.isnan(table.numbers[last])
    claimed = table.numbers[last, filled]
    sums = np.nan_to_num(table.numbers[:last, filled], posinf=0, neginf=0).sum(axis=0)
    if all(2 * np.isclose(claimed, sums / n, 0.01, 0).sum() <= len(claimed) for n in (1, last)):
        return table
    note = f"Line {table.lines[last, 0]} sums up the others, and is left out."
    return replace(table.head(last), notes=[*table.notes, note])
