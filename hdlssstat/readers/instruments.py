"""Text formats with more than a header above the numbers: GCT, GEO, SomaScan's and Olink's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile, zip_longest

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.body import Body, Line, fields
from hdlssstat.readers.numbers import decimal_mark
from hdlssstat.readers.request import Request, folded, locate
from hdlssstat.readers.table import ABOUT, COLUMNS, ROWS, Layout, Table
from hdlssstat.readers.vocabulary import names_limits

_GCT_NULL = -666
_LINES_SAMPLED = 20
_OLINK_HEADINGS = ("Panel", "Assay", "Uniprot ID", "OlinkID", "Unit")


def read_gct(lines: Iterator[Line], request: Request) -> Table:
    """Version 1.2, or 1.3 with its rows that describe the samples."""
    lines = _unquoted(lines)
    version, counts, header = [*(text for _, text in islice(lines, 3)), "", "", ""][:3]
    version, sizes = version.strip(), counts.split()
    if len(sizes) != {"#1.2": 2, "#1.3": 4}.get(version) or not all(map(str.isdecimal, sizes)):
        raise DataError("It is not a GCT file, which starts with '#1.2' or '#1.3', and then sizes.")
    genes, samples, described, annotated = map(int, [*sizes, "1", "0"][:4])
    annotations = []
    for _, text in islice(lines, annotated):
        name, *cells = fields(text, "\t")
        texts = ["" if cell in ("-666", "-666.0") else cell for cell in cells[described:]]
        texts = (texts + [""] * samples)[:samples]
        annotations.append(Annotation(name, texts, f"the row {name!r}"))
    table = _table(fields(header.rstrip(), "\t"), lines, COLUMNS, 1 + described, request)
    values = table.numbers[:, 1 + described :]
    if values.shape != (genes, samples):
        raise DataError(
            f"Its second line promises {genes:,} features by {samples:,} samples, but it holds "
            f"{len(values):,} by {values.shape[1]:,}. It may be cut short, or the line wrong."
        )
    notes = [f"It is a GCT {version[1:]} file."]
    if version == "#1.3" and (nulls := values == _GCT_NULL).any():
        values[nulls] = np.nan
        notes.append(f"The format's null, {_GCT_NULL}, is taken as missing.")
    return replace(table, annotations=annotations, notes=notes)


def read_geo(lines: Iterator[Line], request: Request) -> Table:
    """A series matrix. Its characteristics, such as 'tissue: liver', are known by their keys."""
    lines = _unquoted(lines)
    details = [fields(text, "\t") for _, text in _until("!series_matrix_table_begin", lines)]
    body = _until("!series_matrix_table_end", lines)
    head = list(islice(body, 2))
    if len(head) < 2:
        raise DataError("It holds no expression values. Read the series' supplementary table.")
    table = _table(fields(head[0][1].rstrip(), "\t"), chain(head[1:], body), COLUMNS, 1, request)
    annotations = _geo_fields(details, len(table.names) - 1)
    # Fields that could be classes come first, since messages list only the first few.
    annotations.sort(key=lambda each: not 1 < len(set(each.texts)) < len(each.texts))
    return replace(table, annotations=annotations, notes=["It is a GEO series matrix."])


def read_adat(lines: Iterator[Line], request: Request) -> Table:
    """Rows that describe the reagents stand above the numbers, and the samples' fields beside."""
    lines, reagents, cells = _unquoted(lines), list[str](), [""]
    list(_until("^TABLE_BEGIN", lines))
    while not cells[0] and (line := next(lines, None)):
        cells = fields(line[1].rstrip(), "\t")
        reagents = cells[cells.index("SeqId") + 1 :] if "SeqId" in cells else reagents
    if not (reagents and cells[0]):
        raise DataError("It lacks the row of SeqIds, or the samples. It may be cut short.")
    about = [*takewhile(bool, cells), ""]
    table = _table([*about, *reagents], lines, ROWS, len(about), request, "SampleId")
    note = "It is a SomaScan ADAT file, with its controls kept, and its features named by SeqId."
    return replace(table, notes=[note])


def read_olink(
    rows: list[list[str]], lines: Iterator[Line], separator: str, body_of: Callable[..., Body]
) -> Table | None:
    """The table, if the first `rows` are the headings of Olink's wide export."""
    places = {row[0]: k for k, row in enumerate(rows[:20]) if row[0] in _OLINK_HEADINGS}
    if not {"Panel", "Assay", "OlinkID"} <= places.keys():
        return None
    panels, assays, codes = (rows[places[key]][1:] for key in ("Panel", "Assay", "OlinkID"))
    names, left_out = ["SampleID", *assays], {}
    for k, (assay, panel, code) in enumerate(zip_longest(assays, panels, codes, fillvalue=""), 1):
        if k < len(names) and (not code.startswith("OID") or " Ctrl" in assay):
            left_out[k] = ABOUT[ROWS]
            names[k] += f" ({panel})" if assay and assays.count(assay) > 1 else ""
    body, rest = body_of(names), islice(lines, max(places.values()) + 1, None)
    named = [(name, line) for line in rest if (name := fields(line[1], separator)[0])]
    ids = [name for name, _ in named]
    end = next((k for k, name in enumerate(ids) if names_limits(name)), len(ids))
    table = body.checked(body.read(line for _, line in named[:end])).with_gaps({"no data"})
    layout = Layout(ROWS, 0, left_out, notes=["It is Olink's wide export, with its controls kept."])
    return replace(table, layout=layout, left_out=dict.fromkeys(ids[end:], "rows about the assays"))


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
            if value:
                turn = repeats[tag, key, sample] = repeats[tag, key, sample] + 1
                found.setdefault((tag, key, turn), [""] * count)[sample] = value
    annotations, taken = [], set()
    for (tag, key, turn), texts in sorted(found.items(), key=lambda item: not item[0][1]):
        name, longer = (key, f"{key}_{tag[-3:]}") if key else (tag[len("!Sample_") :], tag[1:])
        name = f"{name}_{turn}" if turn > 1 else name
        if name in taken:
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


def _table(
    names: list[str], lines: Iterator[Line], side: str, start: int, request: Request, ids: str = ""
) -> Table:
    """Lines that each hold a name and descriptions, and then numbers from the column `start` on."""
    head = list(islice(lines, _LINES_SAMPLED))
    cells = (cell for _, text in head for cell in text.split("\t")[start:])
    body = Body(names, "\t", request.decimal or decimal_mark(cells, "\t"), request)
    stub = (ids and locate(ids, names[:start])) or 0
    left_out = {place: ABOUT[side] for place in range(start) if place != stub}
    return replace(body.checked(body.read(chain(head, lines))), layout=Layout(side, stub, left_out))
