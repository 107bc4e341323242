"""The text formats of expression data: GCT and GEO series matrices."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.body import Body, Line, fields
from hdlssstat.readers.numbers import decimal_mark
from hdlssstat.readers.request import Request, folded, named_in
from hdlssstat.readers.table import Matrix

_GCT_NULL = -666
_LINES_SAMPLED = 20


def read_gct(lines: Iterator[Line], request: Request) -> Matrix:
    """Version 1.2, or 1.3 with its rows that describe the samples."""
    lines = _unquoted(lines)
    version, counts, header = [*(text for _, text in islice(lines, 3)), "", "", ""][:3]
    version, sizes = version.strip(), counts.split()
    if len(sizes) != {"#1.2": 2, "#1.3": 4}.get(version) or not all(map(str.isdecimal, sizes)):
        raise DataError(
            "It is not a GCT file, which starts with a line '#1.2' or '#1.3' and a line of sizes. "
            "If it is a plain table, rename it to end in .tsv."
        )
    genes, samples, described, annotated = map(int, [*sizes, "1", "0"][:4])
    annotations = []
    for _, text in islice(lines, annotated):
        name, *cells = fields(text, "\t")
        texts = ["" if cell in ("-666", "-666.0") else cell for cell in cells[described:]]
        annotations.append(
            Annotation(name, (texts + [""] * samples)[:samples], f"the row {name!r}")
        )
    matrix = _matrix(header, lines, described, request)
    if matrix.values.shape != (samples, genes):
        raise DataError(
            f"Its second line promises {genes:,} features by {samples:,} samples, but it holds "
            f"{len(matrix.features):,} by {len(matrix.values):,}. It may be cut short; if not, "
            "correct that line."
        )
    notes = [f"It is a GCT {version[1:]} file."]
    if version == "#1.3" and (nulls := matrix.values == _GCT_NULL).any():
        matrix.values[nulls] = np.nan
        notes.append(f"The format's null, {_GCT_NULL}, is taken as missing.")
    return replace(matrix, annotations=annotations, notes=notes)


def read_geo(lines: Iterator[Line], request: Request) -> Matrix:
    """A series matrix. Its characteristics, such as 'tissue: liver', are known by their keys."""
    lines = _unquoted(lines)
    details = [fields(text, "\t") for _, text in _until("!series_matrix_table_begin", lines)]
    table = _until("!series_matrix_table_end", lines)
    head = list(islice(table, 2))
    if len(head) < 2:
        raise DataError(
            "This series matrix holds no expression values, as is usual for sequencing. Read the "
            "series' supplementary table instead."
        )
    matrix = _matrix(head[0][1], chain(head[1:], table), 0, request)
    annotations = _geo_fields(details, len(matrix.values))
    # Fields that could be classes come first, since messages list only the first few.
    annotations.sort(key=lambda each: not 1 < len(set(each.texts)) < len(each.texts))
    return replace(matrix, annotations=annotations, notes=["It is a GEO series matrix."])


def _geo_fields(rows: list[list[str]], count: int) -> list[Annotation]:
    """Each field apart. Where names collide, a characteristic keeps the plain one."""
    found: dict[tuple[str, str, int], list[str]] = {}
    repeats: Counter[tuple[str, str, int]] = Counter()
    for tag, *values in (row for row in rows if row[0].startswith("!Sample_")):
        for sample, value in enumerate(values[:count]):
            key = ""
            # Samples need not list their characteristics in the same order.
            if tag.startswith("!Sample_characteristics") and ":" in value:
                key, value = (part.strip() for part in value.split(":", 1))
            repeats[tag, key, sample] += bool(value)
            if value:
                found.setdefault((tag, key, repeats[tag, key, sample]), [""] * count)[sample] = (
                    value
                )
    annotations, taken = [], set()
    for (tag, key, turn), texts in sorted(found.items(), key=lambda item: not item[0][1]):
        name, longer = (key, f"{key}_{tag[-3:]}") if key else (tag[len("!Sample_") :], tag[1:])
        name = f"{name}_{turn}" if turn > 1 else name
        if (name if key else folded(name)) in taken:
            name = f"{longer}_{turn}" if turn > 1 else longer
        taken |= {name, folded(name)}
        annotations.append(Annotation(name, texts, f"the field {name!r}"))
    return annotations


def _unquoted(lines: Iterable[Line]) -> Iterator[Line]:
    """These formats never have a tab within a field, but their descriptions have stray quotes."""
    return ((number, text.replace('"', "")) for number, text in lines)


def _until(mark: str, lines: Iterator[Line]) -> Iterator[Line]:
    for line in lines:
        if line[1].startswith(mark):
            return
        yield line
    raise DataError(f"It lacks the line {mark}, and may be cut short. Download it again.")


def _matrix(header: str, lines: Iterator[Line], described: int, request: Request) -> Matrix:
    """Lines that each hold a feature's name, its descriptions, and a number for each sample."""
    names, head = fields(header.rstrip(), "\t"), list(islice(lines, _LINES_SAMPLED))
    cells = (cell for _, text in head for cell in text.split("\t")[1 + described :])
    body = Body(names, "\t", request.decimal or decimal_mark(cells, "\t"), request)
    table = body.read(chain(head, lines))
    body.require_even_lines(len(table))
    features, start = table.column(0), 1 + described
    words = table.words[:, start:] & ~named_in(request.exclude, names[start:])
    is_read = ~named_in(request.exclude, features)
    for row, place in np.argwhere(words & is_read[:, None])[:1].tolist():
        raise DataError(
            f"Line {table.lines[row, 0]} holds {table.text[start + place][row]!r} for "
            f"{features[row]!r} of sample {names[start + place]!r}, which is not a number. "
            "Correct the cell, empty it if it is missing, or set `decimal`."
        )
    ids = Annotation("sample", names[start:], "the header")
    return Matrix(table.numbers[:, start:].T, features, ids, [], [])
