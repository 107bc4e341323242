"""Labels that are kept in a file of their own: a sample sheet or a CLS file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import counted, listing
from hdlssstat.readers.annotations import Annotation, Samples, in_order
from hdlssstat.readers.keys import best_pair, real_keys
from hdlssstat.readers.request import Request, locate, matches, named_in
from hdlssstat.readers.table import COLUMNS, Table


@dataclass(frozen=True, eq=False)
class Sheet:
    """`keys` are the columns that may hold sample ids. With none, labels go by position."""

    name: str
    columns: Sequence[Annotation]
    keys: Sequence[Annotation] = ()
    notes: Sequence[str] = ()


def sheet_of(data: Table, name: str, request: Request) -> Sheet:
    """A table with a row for each sample, or what a series matrix or the like says of its own."""
    layout = data.layout
    if layout and layout.is_stated and layout.side == COLUMNS:
        header = [data.names[place] for place in data.data_columns(layout)]
        columns = [Annotation("sample", header, "the header"), *data.annotations]
    elif data.row_names:
        columns = [data.row_names, *data.annotations]
    else:
        columns = list(map(data.annotation, range(len(data.names))))
    names = [column.name for column in columns]
    columns = [replace(column, source=f"{column.source} of {name}") for column in columns]
    label = None if request.label is None else locate(request.label, names)
    if label is None and request.annotations in ([], [request.label]):
        raise DataError(f"`label` must name the column of classes: {listing(names, 10)}.")
    stated = matches(request.ids, names) if isinstance(request.ids, str) else []
    keys = stated or [place for place in range(len(columns)) if place != label]
    # Groups and batches that repeat are no ids, whatever their names.
    spoken_for = named_in(request.annotations, names)
    keys = [k for k in keys if columns[k].is_unique or not spoken_for[k]] or keys
    if not keys:
        raise DataError("It has no column of sample ids, by which to join it. Add one.")
    return Sheet(name, columns, [columns[place] for place in keys])


def read_cls(lines: list[str], name: str, request: Request) -> Sheet:
    """A categorical CLS file: the sizes, then the classes' names, then a label for each sample."""
    sizes = lines[0].split() if lines else []
    if len(lines) < 3 or len(sizes) < 2 or not (sizes[0].isdecimal() and sizes[1].isdecimal()):
        raise DataError("It is not a CLS file, with lines like '4 2 1', '# ALL AML' and '0 0 1 1'.")
    classes, codes = lines[1].strip().removeprefix("#").split(), " ".join(lines[2:]).split()
    used = list(dict.fromkeys(codes))
    if (len(codes), len(classes)) != (int(sizes[0]), int(sizes[1])) or len(used) > len(classes):
        raise DataError(
            f"Its first line promises {sizes[0]} samples in {sizes[1]} classes, but it names "
            f"{len(classes)} classes and labels {len(codes)} samples in {len(used)} ways. Mend it."
        )
    numberings = [[str(start + k) for k in range(len(classes))] for start in (0, 1)]
    order = next((each for each in (classes, *numberings) if set(used) <= set(each)), used)
    meaning = dict(zip(order, classes, strict=False))
    pairs = ", ".join(f"{code} is {label!r}" for code, label in meaning.items() if code != label)
    labels = [meaning[code] for code in codes]
    column = Annotation(request.label or "class", labels, f"{name}, in order", typed=True)
    notes = [f"In {name}, {pairs}."] if pairs else []
    if order != classes and order[: len(used)] != used:
        notes.append("GSEA would give the first name to the first sample's code: check them.")
    return Sheet(name, [column], notes=notes)


def join(sheet: Sheet, samples: Samples) -> tuple[list[Annotation], list[str]]:
    """The sheet's columns in the order of the samples, and notes on how they were matched."""
    if not sheet.keys:
        if (column := in_order(sheet.columns[0], samples.kept)) is None:
            raise DataError(
                f"It has {counted(len(samples.exog), 'sample')}, and {sheet.name} has "
                f"{counted(len(sheet.columns[0].texts), 'label')}. Give one for each sample."
            )
        return [column], list(sheet.notes)
    if not samples.ids:
        raise DataError(f"It has no sample ids to join {sheet.name} by. Name them with `ids`.")
    nearest = max(real_keys(sheet.keys), key=lambda k: len({*k.texts} & {*samples.ids[0].texts}))
    ids, key = best_pair(samples.ids, sheet.keys) or (samples.ids[0], nearest)
    rows, present = {text: row for row, text in enumerate(key.texts) if text}, set(ids.texts)
    spare = [text for text in rows if text not in present]
    if absent := [text for text in ids.texts if text not in rows]:
        raise DataError(
            f"{counted(len(absent), 'sample is', 'samples are')} not in {key.source}: "
            f"{listing(absent, 10)}."
            + (f" Only in the sheet: {listing(spare, 10)}." if spare else "")
            + " Make the ids agree, or leave these samples out with `exclude`."
        )
    if repeated := [text for text, n in Counter(key.texts).items() if n > 1 and text in present]:
        raise DataError(f"{listing(repeated)} is in {key.source} twice. Keep one row each.")
    notes = [f"Samples are matched by id to {key.source}."]
    notes += [f"In the sheet but not in the data: {listing(spare, 10)}."] if spare else []
    return [column.take(rows[text] for text in ids.texts) for column in sheet.columns], notes
