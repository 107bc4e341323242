"""From a grid of cells to features, ids and annotations."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers import identifiers, orientation
from hdlssstat.readers.annotations import Annotation, Samples, in_order
from hdlssstat.readers.cells import Cells, Grid
from hdlssstat.readers.header import find_table
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import HEADER, Request, locate, matches
from hdlssstat.readers.sheet import Sheet, real_ids


def lay_out(grid: Grid, request: Request, sheet: Sheet | None) -> Samples:
    """Find the samples and the features in a grid."""
    cells, notes = find_table(grid, request)
    sheet_ids = [key.texts for key in real_ids(sheet.keys)] if sheet else []
    known_ids = {text for texts in sheet_ids for text in texts if text}
    lists = [*grid.annotations, *(sheet.columns if sheet and not sheet.keys else ())]
    stated = request.samples or grid.samples
    turned = stated == "columns" or (
        stated is None and orientation.samples_in_columns(cells, request, sheet_ids, lists)
    )
    noun = "row" if turned else "column"
    cells, described = _turn(cells, request, known_ids) if turned else (cells, [])
    notes.append(f"Samples are in {'columns' if turned else 'rows'}.")
    if described:
        notes.append(f"Left out as descriptions of the features: {listing(described)}.")

    names = cells.names
    asked = [place for name in request.annotations for place in matches(name, names)]
    excluded = named_in(request.exclude, names)
    free = ~excluded
    free[asked] = False
    if turned:
        ids, annotations = _turned_ids(grid, cells, free, request, sheet)
    else:
        places = _id_columns(grid, cells, free, asked, request, sheet)
        ids, annotations = {place: grid.annotation(cells, place) for place in places}, []
    free[list(ids)] = False

    rows = cells[1:, 0 if turned else next(iter(ids), 0)].texts()
    kept = ~named_in(request.exclude, rows if turned or ids else [""] * len(rows))
    require_known(request.exclude, [*names, *rows, *described])
    cells, positions = cells[np.append(True, kept)], np.flatnonzero(kept).tolist()
    keys = [key.take(positions) for key in ids.values()]
    index = pd.RangeIndex(1, len(rows) + 1, name="sample")[kept]
    if keys:
        index = pd.Index(keys[0].texts, name=keys[0].name or "sample")

    textual = free & _text_columns(cells)
    features = free & ~textual
    if request.features is not None:
        features = np.array([name in request.features for name in names]) & ~excluded
        features[0] &= not turned
    _require_numbers(cells[:, features], index)
    exog = pd.DataFrame(cells.numbers[1:, features], index, np.array(names, object)[features])

    others = [place for place in (*asked, *np.flatnonzero(textual).tolist()) if place or not turned]
    annotations = [each.take(positions) for each in annotations]
    annotations += filter(None, (in_order(each, kept) for each in grid.annotations))
    annotations += [grid.annotation(cells, place, noun) for place in dict.fromkeys(others)]
    notes.append(f"Sample ids come from {keys[0].source}." if keys else "Samples are numbered.")
    if request.features is None and request.ids is not False:
        notes += identifiers.doubts(cells[:, features], has_ids=bool(keys) or turned)
    left_out = {
        "ids": [key.name or "row names" for key in keys[1:]],
        "text": [names[place] for place in np.flatnonzero(textual & ~features)],
        "not among the features asked for": [
            names[place] for place in np.flatnonzero(free & ~textual & ~features)
        ],
    }
    notes += [f"Left out as {why}: {listing(which)}." for why, which in left_out.items() if which]
    return Samples(exog, keys, annotations, kept, [*grid.notes, *notes])


def named_in(wanted: Sequence[str], names: Sequence[str]) -> BoolArray:
    """Which of the names are among those wanted."""
    found = np.zeros(len(names), bool)
    found[[place for name in wanted for place in matches(name, names)]] = True
    return found


def require_known(exclude: Sequence[str], names: Sequence[str]) -> None:
    """A misspelt name must not leave its column among the features."""
    if unknown := [name for name in exclude if not matches(name, names)]:
        raise DataError(
            f"`exclude` names {listing(unknown)}, but no column, row or sample is called that. "
            "Check the spelling."
        )


def _turn(cells: Cells, request: Request, known_ids: Collection[str]) -> tuple[Cells, list[str]]:
    """The table with its samples in rows, and the names of the columns that were no samples."""
    stub = orientation.feature_name_column(cells, request, known_ids)
    described = orientation.describing_columns(cells, stub)
    samples = [place for place in range(len(cells.names)) if place not in (stub, *described)]
    turned = cells[:, [stub or 0, *samples]].transposed()
    if stub is None:
        turned.text[0] = ["", *(f"V{place}" for place in range(1, len(cells)))]
    if not samples:
        raise DataError('No column holds a sample. If samples are in rows, pass samples="rows".')
    return turned, [cells.names[place] or "row names" for place in described]


def _turned_ids(
    grid: Grid, cells: Cells, free: BoolArray, request: Request, sheet: Sheet | None
) -> tuple[dict[int, Annotation], list[Annotation]]:
    """The ids by their place, and the labels if the file's header holds them instead."""
    header = Annotation("sample", cells[1:, 0].texts(), "the header", grid.typed)
    free[0] = False
    spare = free & _unclaimed(cells, request)
    places = identifiers.id_columns(cells, spare, set(), has_row_names=False)
    if request.ids is not False:
        places += identifiers.unnamed_id_columns(cells, spare, None, ask=False)
    ids = {place: grid.annotation(cells, place, "row") for place in places}
    stated = {
        place: grid.annotation(cells, place, "row")
        for place in stated_ids(cells.names, request, sheet)
        if place > 0
    }
    label = request.label
    if label is not None and sheet is None:
        rows = matches(label, cells.names)
        if rows == [0] or (label == HEADER and not rows):
            labels = replace(header, name=label, texts=_without_counters(header.texts))
            return stated | ids, [labels]
    return stated | {0: header} | ids, []


def stated_ids(names: Sequence[str], request: Request, sheet: Sheet | None) -> list[int]:
    """The place that `ids` names; none if it names a column of the sample sheet instead."""
    if not isinstance(request.ids, str):
        return []
    place = locate(request.ids, names)
    if place is None and not (sheet and matches(request.ids, [key.name for key in sheet.keys])):
        raise DataError(f"`ids` names {request.ids!r}, which is not among {listing(names)}.")
    return [] if place is None else [place]


def _id_columns(
    grid: Grid,
    cells: Cells,
    free: BoolArray,
    asked: list[int],
    request: Request,
    sheet: Sheet | None,
) -> list[int]:
    """With samples in rows, every column of ids, the best index first."""
    free, names = free & _unclaimed(cells, request), cells.names
    shared = {key.name for key in sheet.keys if _is_unique(key)} if sheet else set()
    found = identifiers.id_columns(cells, free, shared, grid.has_row_names)
    stated = stated_ids(names, request, sheet)
    if stated or request.ids is False:
        return list(dict.fromkeys(stated + found))
    free[found] = False
    settled = bool(found) and bool(names[found[0]] or cells[1:, found[0]].is_word.any())
    free &= ~_text_columns(cells)
    if request.features is not None:
        # These columns are no features anyway, so any distinct whole numbers will do for an index.
        spare = np.flatnonzero(free & cells[1:].is_whole.all(axis=0))[:1].tolist()
        numbered = [place for place in spare if _is_unique(grid.annotation(cells, place))]
    else:
        label = asked[0] if asked else None
        numbered = identifiers.unnamed_id_columns(cells, free, label, ask=not settled)
    return found + numbered if settled else numbered + found


def _is_unique(annotation: Annotation) -> bool:
    return len(set(annotation.texts)) == len(annotation.texts)


def _unclaimed(cells: Cells, request: Request) -> BoolArray:
    """The columns that are not among the features asked for."""
    return np.array([name not in (request.features or ()) for name in cells.names])


def _without_counters(texts: Sequence[str]) -> Sequence[str]:
    """Undo the A, A.1, A.2 by which R and pandas make repeated names unique."""
    bases = [re.sub(r"\.\d+$", "", text) for text in texts]
    seen: Counter[str] = Counter()
    for text, base in zip(texts, bases, strict=True):
        if text != (f"{base}.{seen[base]}" if seen[base] else base):
            return texts
        seen[base] += 1
    return bases


def _text_columns(cells: Cells) -> BoolArray:
    """The columns of words alone, short of those that were meant as numbers."""
    body = cells[1:]
    words = body.is_word
    textual = (words.sum(axis=0) > 0) & (body.is_number.sum(axis=0) == 0)
    for column in np.flatnonzero(textual).tolist():
        textual[column] = not all(map(resembles_number, body[words[:, column], column].texts()))
    return textual


def _require_numbers(cells: Cells, index: pd.Index) -> None:
    words = cells[1:].is_word
    if not words.any():
        return
    row, column = np.unravel_index(words.argmax(), words.shape)
    text, name = cells.text[row + 1, column].strip(), cells.names[column]
    remedy = "Correct the cell, empty it if it is missing, or name its row or column in `exclude`."
    if resembles_number(text) and re.search("[.,].*[.,]|,", text):
        remedy = 'If it is one, name the decimal mark: decimal="." or decimal=",".'
    if words.shape[1] > 1 and not cells[row + 1].is_number.any():
        remedy = "Nor is any other value of that sample: remove units, or a second header."
    raise DataError(
        f"Line {cells.lines[row + 1, column]} holds {text!r} for {name!r} of sample "
        f"{str(index[row])!r}, which is not a number. {remedy}"
    )
