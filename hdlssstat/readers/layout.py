"""Finding a table's `Layout`, from its format, a signature, a label or a sheet; or asking."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.readers import vocabulary
from hdlssstat.readers.annotations import repeats
from hdlssstat.readers.long import refuse_long
from hdlssstat.readers.numbers import in_sequence, resembles_number
from hdlssstat.readers.orientation import find_side
from hdlssstat.readers.request import HEADER, Request, choose_table, matches, named_in
from hdlssstat.readers.signatures import Signature, signature_of
from hdlssstat.readers.table import ABOUT, COLUMNS, ROWS, Layout, Table

_MOST_CLASSES = 3  # of a header that goes round its classes


def find_layout(table: Table, request: Request, count: int | None) -> Layout:
    """The layout. `count` is the number of labels, if they come without ids."""
    given, signature = table.layout, signature_of(table.names)
    if table.row_names or (given and given.is_stated):
        layout = given or Layout(request.samples or find_side(table, request, count))
        return _picked(table, replace(layout, side=request.samples or layout.side), request)
    refuse_long(table, request, signature)
    if signature and request.samples in (None, signature.side):
        layout = signature.layout(table)
    else:
        side = request.samples or (given.side if given else find_side(table, request, count))
        layout = Layout(side, is_stated=False)
    if layout.side == ROWS:
        return layout
    stub = _stub(table, request, layout.stub)
    described = {*_describing(table, request), *layout.left_out, layout.stub or stub or 0}
    left_out = dict.fromkeys(described - {stub or 0}, ABOUT[COLUMNS])
    layout = replace(layout, stub=stub, left_out=left_out)
    if request.pattern:
        return _picked(table, layout, request)
    if signature and (quantity := _quantity(table, signature, request)):
        notes = [*layout.notes, f"The data are its quantity {quantity!r}."]
        request = replace(request, pattern=signature.quantities[quantity])
        return _picked(table, replace(layout, notes=notes), request)
    if not (request.sheet_ids or count):
        _require_alike(table, layout, request)
    return replace(layout, left_out=left_out | _unlisted(table, layout, request))


def _quantity(table: Table, signature: Signature, request: Request) -> str | None:
    """The quantity that the sheet's columns are of, or that `table` names, or else the default."""
    names = request.sample_ids.intersection(table.names) or table.names
    patterns = signature.quantities.items()
    kinds = [kind for kind, form in patterns if any(re.fullmatch(form, name) for name in names)]
    is_asked = signature.is_one_sample or (request.table and not table.is_chosen)
    return kinds[choose_table(kinds, request, "quantity") if is_asked else 0] if kinds else None


def _picked(table: Table, layout: Layout, request: Request) -> Layout:
    """With only the columns that fit the pattern as samples. A sheet may name them by its group."""
    if not request.pattern:
        return layout
    found = {k: re.fullmatch(request.pattern, table.names[k]) for k in table.data_columns(layout)}
    short = {place: match[1] for place, match in found.items() if match}
    others = dict.fromkeys(found.keys() - short.keys(), "other quantities")
    renamed = {} if request.sample_ids.isdisjoint(short.values()) else short
    return replace(layout, left_out={**layout.left_out, **others}, renamed=renamed)


def _stub(table: Table, request: Request, stated: int | None) -> int | None:
    """With samples in columns, the column that names the features, if there is one."""
    corner, first, stubs = table.names[0], table.numbers[:, 0], table.stubs()
    if stated is not None:
        stubs = [stated, *stubs]
    elif not (table.word_counts[0] or vocabulary.names_features(corner)):
        is_measured = (first > np.floor(first)).any() and not in_sequence(first)
        is_sample = is_measured or corner in request.sample_ids or corner in table.names[1:]
        stubs = stubs[1:] or ([] if corner and is_sample else stubs)
    wanted = {*(request.features or ()), *map(str.casefold, request.annotations)}

    def merit(place: int) -> tuple[int, bool]:
        # A chromosome or a class of probes may stand before the names.
        texts = table.column(place)
        shared = wanted.intersection([*texts, *map(str.casefold, texts)])
        return len(shared), place == stated or not repeats(texts)

    return max(stubs, key=merit, default=None)


def _describing(table: Table, request: Request) -> list[int]:
    """With samples in columns, those that describe the features, by their name or their words."""

    def is_text(place: int) -> bool:
        # A sample with no values still has a word in the row of labels.
        if not table.word_counts[place] or not np.isnan(table.numbers[:, place]).all():
            return False
        rows = np.flatnonzero(table.words[:, place])[-20:].tolist()
        words = (table.text[place][k] for k in rows if not np.isnan(table.numbers[k]).all())
        return place in table.dtypes or not all(map(resembles_number, words))

    # A sample may be called 'protein', but then so are others of its class.
    is_named = vocabulary.describes_features
    classes = {name for name in table.names if is_named(name) and table.names.count(name) > 1}
    samples = request.sample_ids | (classes if request.label == HEADER else set())
    others = {k: name for k, name in enumerate(table.names) if name not in samples}
    return [place for place, name in others.items() if is_named(name) or is_text(place)]


def _unlisted(table: Table, layout: Layout, request: Request) -> dict[int, str]:
    """The columns that are named unlike a sheet's samples, provided that all of those are there."""
    listed = next(filter(set(table.names).issuperset, request.sheet_ids), ())
    kinds, places = set(map(vocabulary.kind_of, listed)), table.data_columns(layout)
    unlike = (k for k in places if kinds and vocabulary.kind_of(table.names[k]) not in kinds)
    return dict.fromkeys(unlike, "columns that the sample sheet does not name")


def _require_alike(table: Table, layout: Layout, request: Request) -> None:
    """Ask which columns are samples, unless each has a label or all are named alike."""
    excluded = named_in(request.exclude, table.names)
    places = [place for place in table.data_columns(layout) if not excluded[place]]
    if request.label is not None:
        rows = matches(request.label, table.column(layout.stub or 0))
        if (table.words[rows][:, places] | ~np.isnan(table.numbers[rows][:, places])).all():
            return
    # Columns of words that are not known mark an export, which may have any numbers beside them.
    known = (excluded[k] or vocabulary.describes_features(table.names[k]) for k in layout.left_out)
    kind = vocabulary.kind_of if layout.is_stated or all(known) else partial(re.sub, r"\d+", "")
    names = [table.names[place] for place in places]
    kinds, count = {kind(name): name for name in names}, len(set(names))
    # A second quantity may repeat the samples' names, under a title that tells it apart.
    if len(kinds) > 1 or (count > _MOST_CLASSES and names[:count] == names[count : 2 * count]):
        raise DataError(
            "It is not clear which columns are samples, as those with numbers are named unalike, "
            f"or twice: {listing(kinds.values(), 20)}. {table.corner()} Name the samples in a "
            '`sample_sheet` or by a pattern, as in samples="* Area", or name the other columns in '
            '`exclude`. If all are samples, pass samples="*".'
        )
