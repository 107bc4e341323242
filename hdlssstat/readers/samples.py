"""Applying a `Layout` to a table, which gives its features, ids and annotations."""

import re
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
from hdlssstat.readers import identifiers, vocabulary
from hdlssstat.readers.annotations import TRUTHS, Annotation, Samples, absent, in_order
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.request import HEADER, Request, folded, locate, matches, named_in
from hdlssstat.readers.sheet import Sheet
from hdlssstat.readers.signatures import PEDIGREE, signature_of
from hdlssstat.readers.table import COLUMNS, Layout, Table, span

UNASKED = "not among the features asked for"
_LOGICALS = TRUTHS | dict.fromkeys(vocabulary.GAPS, np.nan)


def samples_of(source: Table, layout: Layout, request: Request, sheet: Sheet | None) -> Samples:
    """The samples, less what the layout and the request leave out."""
    table = _with_samples_in_rows(source, layout, request, sheet)
    names, noun = table.names, "row" if layout.side == COLUMNS else "column"
    beside = [each.name for each in (*table.annotations, *(sheet.columns if sheet else ()))]
    # A gene stays a feature though the sheet has a column of its name.
    own = [name for name in request.annotations if not (layout.is_stated and matches(name, beside))]
    asked = [place for name in own for place in matches(name, names)]
    allowed = ~named_in(request.exclude, names)
    free = allowed & ~np.isin(np.arange(len(names)), asked)
    wanted = np.fromiter(map((request.features or set()).__contains__, names), bool, len(names))
    wanted[0] &= noun == "row" or bool(names[0])  # row names are not a feature whose name is blank
    logical = _read_logicals(table, free)

    ids = _stated_ids(table, request, [*beside, *source.names], noun)
    places = matches(request.ids, names) if isinstance(request.ids, str) else []
    if not layout.is_stated:
        found = identifiers.id_columns(table, free & ~logical & ~wanted, asked, request, bool(ids))
        ids += [table.annotation(place, noun) for place in found if place not in places]
        places += found
    free[places] = False
    rows = (table.row_names or ids[0]).texts if table.row_names or ids else [""] * len(table)
    kept = ~named_in(request.exclude, rows)
    known = [*names, *rows, *source.names, *table.left_out] if request.exclude else []
    # A misspelt name must not leave its column among the features.
    if unknown := set(map(folded, request.exclude)).difference(map(folded, known)):
        raise absent("exclude", next(e for e in request.exclude if folded(e) in unknown), known)

    textual = free & ~logical & _text_columns(table, kept)
    if request.features is None:
        features = free & ~textual & ~vocabulary.summary_rows(names)
        features[list(layout.flagged)] = False
    else:
        features = allowed & wanted
    _require_numbers(table, kept, features & ~logical, rows)
    notes = [*source.notes, *layout.notes, f"Samples are in {layout.side}."]
    notes.append(f"Sample ids come from {ids[0].source}." if ids else "Samples are numbered.")
    if not layout.is_stated and request.features is None and request.ids is not False:
        if noun == "column":
            identifiers.refuse_bookkeeping(table, features & ~logical, kept, bool(asked))
        notes += identifiers.doubts(table, features & ~logical)
    if (logical & features).any():
        truths = listing(compress(names, logical & features))
        notes.append(f"Read as 1 for true and 0 for false: {truths}.")
    why = UNASKED if request.features else "counts of unassigned reads"
    left_out = dict(table.left_out) | {each.name or "row names": "ids" for each in ids[1:]}
    for reason, which in (("text", textual), (why, free & ~textual)):
        left_out |= dict.fromkeys(compress(names, which & ~features), reason)
    left_out |= {names[k]: why for k, why in layout.flagged.items() if free[k] and not features[k]}

    positions = np.flatnonzero(kept)
    ids = [each.take(positions) for each in ids]
    exog = _frame(table.numbers[span(positions)][:, span(np.flatnonzero(features))], request)
    exog.index = pd.Index(ids[0].texts if ids else positions + 1)
    exog.index.name = ids[0].name if ids and ids[0].name else "sample"
    exog.columns = pd.Index(np.array(names, object)[features])
    described = dict.fromkeys([*asked, *np.flatnonzero(textual).tolist()])
    annotations = [*table.annotations, *(table.annotation(place, noun) for place in described)]
    fitting = list(filter(None, (in_order(each, kept) for each in annotations)))
    return Samples(exog, ids, fitting, kept, notes, left_out)


def _with_samples_in_rows(
    table: Table, layout: Layout, request: Request, sheet: Sheet | None
) -> Table:
    """The data alone, with the samples' names and what describes them set beside it."""
    places = table.data_columns(layout)
    if not places:
        raise DataError(f"No column holds data. {table.corner()} Check `samples`.")
    stub = table.row_names if layout.stub is None else table.annotation(layout.stub)
    annotations = list(table.annotations)
    spoken_for = named_in([*request.annotations, *request.exclude], table.names)
    left_out = dict(table.left_out) | {
        table.names[k] or "row names": why
        for k, why in sorted(layout.left_out.items())
        if not spoken_for[k] and (table.names[k] or any(table.column(k)))
    }
    data = table.take(places) if len(places) < len(table.names) else table
    if layout.side != COLUMNS:
        columns = map(table.annotation, layout.left_out)
        annotations += map(_known, columns) if signature_of(table.names) is PEDIGREE else columns
        data = replace(data, has_index=data.has_index or not data.names[0])
        return replace(data, row_names=stub, annotations=annotations, left_out=left_out)
    features = list(stub.texts) if stub else [f"V{k + 1}" for k in range(len(table))]
    data = data.turned(features)
    texts = [layout.renamed.get(place, table.names[place]) for place in places]
    header, label = Annotation("sample", texts, "the header", table.typed), request.label
    is_label = label and not sheet and (label == HEADER or (stub and matches(label, [stub.name])))
    if label and is_label and not matches(label, data.names):
        # R and pandas make repeated names unique as A, A.1 and A.2.
        bases = [re.sub(r"\.\d+$", "", text) for text in texts]
        labels = replace(header, name=label, texts=bases if {*bases} <= {*texts} else texts)
        return replace(data, annotations=[*annotations, labels], left_out=left_out)
    return replace(data, row_names=header, annotations=annotations, left_out=left_out)


def _known(column: Annotation) -> Annotation:
    """Without PLINK's codes for unknown. Zero is one, unless it is a quantitative trait's value."""
    unknown = {"-9", "0", "NA"}
    if column.name == "PHENOTYPE" and not set(column.texts) <= {*unknown, "1", "2"}:
        unknown.remove("0")
    return replace(column, texts=["" if text in unknown else text for text in column.texts])


def _stated_ids(table: Table, request: Request, others: list[str], noun: str) -> list[Annotation]:
    """What `ids` names, unless that is among the `others`, and then the table's own row names."""
    own = [table.row_names] if table.row_names else []
    if not isinstance(request.ids, str):
        return own
    if (place := locate(request.ids, table.names)) is not None:
        return [table.annotation(place, noun), *own]
    if not matches(request.ids, [*others, *(each.name for each in own)]):
        raise absent("ids", request.ids, table.names)
    return [each for each in table.annotations if matches(request.ids, [each.name])] + own


def _frame(values: Any, request: Request) -> pd.DataFrame:
    """The numbers, with a gap for each that `na_values` names."""
    if codes := request.na_numbers:
        values = values.toarray() if sparse.issparse(values) else values
        values = np.where(np.isin(values, codes), np.nan, values)
    if not sparse.issparse(values):
        return pd.DataFrame(values, copy=False)
    # pandas 3 takes the entries that are not stored as missing, but they are zeros.
    kind = pd.SparseDtype(values.dtype, 0)
    arrays = (column.array for _, column in pd.DataFrame.sparse.from_spmatrix(values).items())
    zeroed = (pd.arrays.SparseArray(a.sp_values, a.sp_index, dtype=kind) for a in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)))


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
    # Under a header of several rows, pandas writes the name of the index in a row of its own.
    for place, name in enumerate(table.names[:5]):
        textual[place] |= bool(vocabulary.names_features(name)) and not any(table.column(place))
    for place in np.flatnonzero(~textual & (table.word_counts > 0)).tolist():
        words = compress(table.column(place), table.words[:, place] & kept)
        has_numbers = not np.isnan(table.numbers[kept, place]).all()
        textual[place] = not has_numbers and not all(map(resembles_number, words))
    return textual


def _require_numbers(table: Table, kept: BoolArray, among: BoolArray, ids: Sequence[str]) -> None:
    places = np.flatnonzero(among & (table.word_counts > 0))
    for row, k in np.argwhere(table.words[:, places] & kept[:, None])[:1].tolist():
        place, text = places[k], table.text[places[k]][row]
        remedy = f'If it means missing, pass na_values="{text}". If not, mend or `exclude` it.'
        if re.fullmatch(r"[-+]?\d[\d.,]*[.,]\d+([eE][-+]?\d+)?", text):
            remedy = 'If it is one, name the decimal mark: decimal="." or decimal=",".'
        if place in table.dtypes:
            remedy = "The file stores that column as text. Save it as numbers."
        raise DataError(
            f"Line {table.lines[row, place]} holds {text!r} for {table.names[place]!r} of sample "
            f"{ids[row] or str(row + 1)!r}, which is not a number. {remedy}"
        )
