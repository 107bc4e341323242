"""The text formats of expression data: GCT and GEO series matrices."""

from dataclasses import replace

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation
from hdlssstat.readers.cells import Grid, parse_cells
from hdlssstat.readers.request import Request
from hdlssstat.readers.text import decode

Line = tuple[int, list[str]]


def read_gct(content: bytes, request: Request) -> Grid:
    """Version 1.2, or 1.3 with its rows that describe the samples."""
    lines = _lines(content, request)
    version = lines[0][1][0] if lines else ""
    sizes = " ".join(lines[1][1]).split() if len(lines) > 2 else []
    if len(sizes) != {"#1.2": 2, "#1.3": 4}.get(version) or not all(map(str.isdecimal, sizes)):
        raise DataError(
            "It is not a GCT file, which starts with a line '#1.2' or '#1.3' and a line of sizes. "
            "If it is a plain table, rename it to end in .tsv."
        )
    genes, samples, described, annotated = map(int, [*sizes, "1", "0"][:4])
    table = [(line, [row[0], *row[1 + described :]]) for line, row in lines[2:]]
    header, details, body = table[0], table[1 : 1 + annotated], table[1 + annotated :]
    found = (len(body), len(list(filter(None, header[1][1:]))))
    if found != (genes, samples):
        raise DataError(
            f"Its second line promises {genes:,} features by {samples:,} samples, but it holds "
            f"{found[0]:,} by {found[1]:,}. It may be cut short; if not, correct that line."
        )
    annotations = [
        Annotation(row[0], row[1 : 1 + samples], f"the row {row[0]!r}") for _, row in details
    ]
    return _grid([header, *body], annotations, f"It is a GCT {version[1:]} file.", request)


def read_geo(content: bytes, request: Request) -> Grid:
    """A series matrix. Its characteristics, such as 'tissue: liver', are known by their keys."""
    lines = _lines(content, request)
    marks = [place for place, (_, row) in enumerate(lines) if row[0].startswith("!series_matrix")]
    if len(marks) != 2:
        raise DataError("Its table lacks a beginning or an end. Download the series matrix again.")
    table = lines[marks[0] + 1 : marks[1]]
    if len(table) < 2:
        raise DataError(
            "This series matrix holds no expression values, as is usual for sequencing. Read the "
            "series' supplementary table instead."
        )
    count = len(table[0][1]) - 1
    fields: dict[str, list[str]] = {}
    for _, (tag, *values) in lines[: marks[0]]:
        if not tag.startswith("!Sample_"):
            continue
        for sample, value in enumerate(values[:count]):
            name = tag.removeprefix("!Sample_")
            # Samples need not list their characteristics in the same order.
            if name.startswith("characteristics") and ":" in value:
                name, value = (part.strip() for part in value.split(":", 1))
            if value:
                texts = fields.setdefault(name, [""] * count)
                texts[sample] = f"{texts[sample]}; {value}" if texts[sample] else value
    annotations = [Annotation(name, texts, f"the field {name!r}") for name, texts in fields.items()]
    # Fields that could be classes come first, since messages list only the first few.
    annotations.sort(key=lambda each: not 1 < len(set(each.texts)) < count)
    return _grid(table, annotations, "It is a GEO series matrix.", request)


def _lines(content: bytes, request: Request) -> list[Line]:
    """These formats never have a tab within a field, but their descriptions have stray quotes."""
    lines = enumerate(decode(content, request.encoding).split("\n"), 1)
    return [
        (number, [field.strip(' "') for field in line.split("\t")])
        for number, line in lines
        if line.strip()
    ]


def _grid(table: list[Line], annotations: list[Annotation], note: str, request: Request) -> Grid:
    lines, rows = zip(*table, strict=True)
    # The first column names the features, whatever the file calls it.
    cells, _ = parse_cells([["feature", *rows[0][1:]], *rows[1:]], lines, request, "\t")
    grid = Grid(cells, (note,), {line: len(row) for line, row in table})
    return replace(grid, samples="columns", annotations=tuple(annotations))
