"""From a table or a matrix to features, ids and annotations."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers import identifiers, orientation, tools
from hdlssstat.readers.annotations import MISSING_WORDS, TRUTHS, Annotation, Samples, in_order
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import HEADER, Request, folded, locate, matches, named_in
from hdlssstat.readers.sheet import Sheet
from hdlssstat.readers.table import Matrix, Table, span

_HEADER_ROWS = 5
_LOGICALS = TRUTHS | dict.fromkeys(("", *MISSING_WORDS), np.nan)


def of_matrix(matrix: Matrix, request: Request, sheet: Sheet | None) -> Samples:
    """The samples of a format that says what is data, so that nothing is guessed."""
    matrix = matrix if request.samples in (None, matrix.side) else matrix.turned()
    names, annotations = matrix.features, list(matrix.annotations)
    known = [*annotations, matrix.ids]
    ids = [known[place] for place in _stated_ids([each.name for each in known], request, sheet)]
    ids.append(matrix.ids)
    _require_known(request.exclude, [*names, *ids[0].texts])
    kept, free = ~named_in(request.exclude, ids[0].texts), np.ones(len(names), bool)
    # What is asked for, and is not among the annotations, may be one of the features.
    titles = [each.name for each in (*annotations, *(sheet.columns if sheet else ()))]
    for name in (name for name in request.annotations if not matches(name, titles)):
        if (place := locate(name, names)) is not None:
            column, free[place] = matrix.values[:, place : place + 1], False
            column = column.toarray() if sparse.issparse(column) else column
            annotations.append(Annotation.of(name, column[:, 0], f"the feature {names[place]!r}"))
        elif name == HEADER:
            annotations.append(replace(matrix.ids, name=name, texts=_uncounted(matrix.ids.texts)))
    features, notes = _features(names, free, _asked_for(names, request), request)
    where = [f"Samples are in {matrix.side}.", f"Sample ids come from {ids[0].source}."]
    notes = [*matrix.notes, *where, *notes]
    return _samples(matrix.values, names, features, kept, ids, annotations, notes)


def of_table(table: Table, request: Request, sheet: Sheet | None) -> Samples:
    """Find the samples and the features among a table's rows and columns."""
    known, remarks = table.names, tools.maxquant_notes(table)
    orientation.refuse_long_table(table)
    table = tools.measurements(table, request)
    notes, annotations = [*table.notes, *remarks], list(table.annotations)
    lists = [*annotations, *(sheet.columns if sheet and not sheet.keys else ())]
    stated = request.samples or table.samples
    turned = stated == "columns" or (
        stated is None and orientation.samples_in_columns(table, request, lists)
    )
    notes.append(f"Samples are in {'columns' if turned else 'rows'}.")
    ids: list[Annotation] = []
    if turned:
        table, header, corner = _turn(table, request, notes)
        label = request.label
        is_label = label and not sheet and (label == HEADER or matches(label, [corner]))
        if label and is_label and not matches(label, table.names):
            annotations.append(replace(header, name=label, texts=_uncounted(header.texts)))
        else:
            ids.append(header)
    names, noun = table.names, "row" if turned else "column"
    asked = [place for name in request.annotations for place in matches(name, names)]
    free = ~named_in(request.exclude, names)
    free[asked] = False
    wanted = _asked_for(names, request)
    wanted[0] &= turned or bool(names[0])  # row names are not a feature whose name is blank

    logical = _read_logicals(table, free)
    elsewhere = [*([corner] if turned else []), *(each.name for each in table.annotations)]
    first = _stated_ids([*names, *elsewhere], request, sheet)
    first = [place for place in first if place < len(names)]
    spare = free & ~logical & ~wanted
    others = _id_columns(table, spare, asked, request, sheet, turned, bool(first))
    others = [place for place in others if place not in first]
    free[first + others] = False
    ids = [table.annotation(place, noun) for place in first] + ids
    ids += [table.annotation(place, noun) for place in others]
    if isinstance(request.ids, str) and not first:
        beside = [each for each in table.annotations if len(each.texts) == len(table)]
        ids = [beside[k] for k in matches(request.ids, [each.name for each in beside])] + ids
    rows = header.texts if turned else ids[0].texts if ids else [""] * len(table)
    _require_known(request.exclude, [*names, *rows, *known])
    kept = ~named_in(request.exclude, rows)

    textual = free & ~logical & _text_columns(table, kept)
    features, remarks = _features(names, free & ~textual, wanted, request)
    _require_numbers(table, kept, features & ~logical, rows)
    places = dict.fromkeys([*asked, *np.flatnonzero(textual).tolist()])
    annotations += [table.annotation(place, noun) for place in places]
    notes.append(f"Sample ids come from {ids[0].source}." if ids else "Samples are numbered.")
    if request.features is None and request.ids is not False:
        notes += identifiers.doubts(table, features & ~logical, has_ids=bool(ids) or turned)
    notes += _note("Read as 1 for true and 0 for false", names, logical & features)
    if len(ids) > 1:
        notes.append(f"Left out as ids: {listing(key.name or 'row names' for key in ids[1:])}.")
    notes += _note("Left out as text", names, textual & ~features) + remarks
    return _samples(table.numbers, names, features, kept, ids, annotations, notes)


def _asked_for(names: Sequence[str], request: Request) -> BoolArray:
    return np.fromiter(map((request.features or set()).__contains__, names), bool, len(names))


def _features(
    names: Sequence[str], free: BoolArray, wanted: BoolArray, request: Request
) -> tuple[Any, list[str]]:
    """Which columns to read as features, and a note on the `free` ones that are not."""
    allowed = ~named_in(request.exclude, names)
    if request.features is None:
        features, why = free & allowed & ~tools.summary_rows(names), "counts of unassigned reads"
    else:
        features, why = allowed & wanted, "not among the features asked for"
    return features, _note(f"Left out as {why}", names, free & allowed & ~features)


def _note(start: str, names: Sequence[str], which: BoolArray) -> list[str]:
    return [f"{start}: {listing(compress(names, which))}."] if which.any() else []


def _samples(
    values: Any,
    names: Sequence[str],
    features: BoolArray,
    kept: BoolArray,
    ids: Sequence[Annotation],
    annotations: Sequence[Annotation],
    notes: Sequence[str],
) -> Samples:
    rows = np.flatnonzero(kept)
    values = values[span(rows)][:, span(np.flatnonzero(features))]
    exog = _sparse_frame(values) if sparse.issparse(values) else pd.DataFrame(values, copy=False)
    ids = [each.take(rows) for each in ids]
    exog.index = pd.Index(ids[0].texts if ids else rows + 1)
    exog.index.name = ids[0].name if ids and ids[0].name else "sample"
    exog.columns = pd.Index(np.array(names, object)[features])
    fitting = list(filter(None, (in_order(each, kept) for each in annotations)))
    return Samples(exog, ids, fitting, kept, notes)


def _sparse_frame(matrix: Any) -> pd.DataFrame:
    frame = pd.DataFrame.sparse.from_spmatrix(matrix)
    if all(kind.fill_value == 0 for kind in frame.dtypes[:1]):
        return frame
    # pandas 3 takes the entries that are not stored as missing, but they are zeros.
    kind = pd.SparseDtype(matrix.dtype, 0)
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(a.sp_values, a.sp_index, dtype=kind) for a in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)))


def _require_known(exclude: Sequence[str], names: Sequence[str]) -> None:
    """A misspelt name must not leave its column among the features."""
    known = set(map(folded, names if exclude else ()))
    if unknown := [name for name in exclude if folded(name) not in known]:
        raise DataError(
            f"`exclude` names {listing(unknown)}, but no column, row or sample "
            "is called that. Check the spelling."
        )


def _turn(table: Table, request: Request, notes: list[str]) -> tuple[Table, Annotation, str]:
    """The table with its samples in rows, their ids, and the name over the features' names."""
    names, stub = table.names, orientation.feature_name_column(table, request)
    described = orientation.describing_columns(table, stub)
    described = [k for k in described if not names[k] or names[k] not in request.sample_ids]
    if described:
        titles = listing(names[place] or "row names" for place in described)
        notes.append(f"Left out as descriptions of the features: {titles}.")
    places = sorted(set(range(len(names))) - {stub, *described})
    if unlisted := orientation.unlisted_columns([names[place] for place in places], request):
        titles = listing(names[place] for place in places if names[place] in unlisted)
        notes.append(f"Left out as columns that the sample sheet does not name: {titles}.")
        places = [place for place in places if names[place] not in unlisted]
    if not places:
        raise DataError('No column holds a sample. If samples are in rows, pass samples="rows".')
    features = [f"V{k + 1}" for k in range(len(table))] if stub is None else table.column(stub)
    header = Annotation("sample", [names[place] for place in places], "the header", table.typed)
    turned = table.take(places).turned(features)
    # Under a header of several rows, pandas writes the name of the index in a row of its own.
    for row, name in enumerate(features[:_HEADER_ROWS]):
        if identifiers.names_features(name) and not any(turned.column(row)):
            turned = turned.take([k for k in range(len(features)) if k != row])
            break
    return turned, header, "" if stub is None else names[stub]


def _stated_ids(names: Sequence[str], request: Request, sheet: Sheet | None) -> list[int]:
    """The place that `ids` names; none if it names a column of the sample sheet instead."""
    if not isinstance(request.ids, str):
        return []
    place = locate(request.ids, names)
    if place is None and not (sheet and matches(request.ids, [key.name for key in sheet.keys])):
        raise DataError(f"`ids` names {request.ids!r}, which is not among {listing(names)}.")
    return [] if place is None else [place]


def _id_columns(
    table: Table,
    free: BoolArray,
    asked: list[int],
    request: Request,
    sheet: Sheet | None,
    turned: bool,
    is_stated: bool,
) -> list[int]:
    """Every column of ids, the best index first."""
    found = identifiers.named_ids(table, free, turned)
    settled = turned or any(table.names[place] or table.word_counts[place] for place in found[:1])
    if sheet and not settled:
        keys = {key.name: set(key.texts) for key in sheet.keys if key.is_unique and key.name}
        shared = [k for k, name in enumerate(table.names) if name in keys and free[k]]
        found = [k for k in shared if keys[table.names[k]] & set(table.column(k))][:1] + found
        settled = bool(found and table.names[found[0]])
    if is_stated or request.ids is False or (table.typed and settled):
        return list(dict.fromkeys(found))
    free = free & (table.word_counts == 0)
    free[found] = False
    if request.features is None:
        numbered = identifiers.numbered_ids(table, free, next(iter(asked), None), ask=not settled)
    else:
        # These columns are no features anyway, so any distinct whole numbers will do for an index.
        spare = [] if settled else map(table.annotation, np.flatnonzero(free)[:1].tolist())
        is_index = any(each.is_unique and "".join(each.texts).isdecimal() for each in spare)
        numbered = np.flatnonzero(free)[: int(is_index)].tolist()
    return list(dict.fromkeys(found + numbered if settled else numbered + found))


def _uncounted(texts: Sequence[str]) -> Sequence[str]:
    """Undo the A, A.1, A.2 by which R and pandas make repeated names unique."""
    bases = [re.sub(r"\.\d+$", "", text) for text in texts]
    seen: Counter[str] = Counter()
    for text, base in zip(texts, bases, strict=True):
        if text != (f"{base}.{seen[base]}" if seen[base] else base):
            return texts
        seen[base] += 1
    return bases


def _read_logicals(table: Table, free: BoolArray) -> BoolArray:
    """Give the `free` columns of TRUE and FALSE their numbers, and say which they are."""
    logical = np.zeros(len(free), bool)
    for place in set(np.flatnonzero(free & (table.word_counts > 0)).tolist()) - set(table.dtypes):
        texts = list(map(str.lower, table.column(place)))
        if _LOGICALS.keys() >= set(texts):
            table.numbers[:, place], logical[place] = [_LOGICALS[text] for text in texts], True
    return logical


def _text_columns(table: Table, kept: BoolArray) -> BoolArray:
    """The columns declared to be text, or of words alone that were not meant as numbers."""
    textual = np.zeros(len(table.names), bool)
    textual[list(table.dtypes)] = True
    for place in np.flatnonzero(~textual & (table.word_counts > 0)).tolist():
        words = compress(table.column(place), table.words[:, place] & kept)
        has_numbers = not np.isnan(table.numbers[kept, place]).all()
        textual[place] = not has_numbers and not all(map(resembles_number, words))
    return textual


def _require_numbers(
    table: Table, kept: BoolArray, features: BoolArray, ids: Sequence[str]
) -> None:
    places = np.flatnonzero(features & (table.word_counts > 0))
    words = table.words[:, places] & kept[:, None]
    if not words.any():
        return
    row, place = int(words.argmax() // len(places)), int(places[words.argmax() % len(places)])
    text = table.text[place][row]
    remedy = "Correct the cell, empty it if it is missing, or name its row or column in `exclude`."
    if resembles_number(text) and re.search("[.,]", text) and not re.search(r"[^-+\d.,eE]", text):
        remedy = 'If it is one, name the decimal mark: decimal="." or decimal=",".'
    if features.sum() > 1 and np.isnan(table.numbers[row, features]).all():
        remedy = "Nor is any other value of that sample: remove units, or a second header."
    if place in table.dtypes:
        remedy = "The file stores that column as text. Save it as numbers."
    raise DataError(
        f"Line {table.lines[row, place]} holds {text!r} for {table.names[place]!r} of sample "
        f"{ids[row] or str(row + 1)!r}, which is not a number. {remedy}"
    )
