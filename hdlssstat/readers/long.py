"""Long tables, which have a row for each sample and feature."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.memory import require_memory
from hdlssstat.readers.annotations import absent, repeats
from hdlssstat.readers.request import Request, locate, named_in
from hdlssstat.readers.signatures import OLINK, Signature, signature_of
from hdlssstat.readers.table import ROWS, Layout, Table
from hdlssstat.readers.vocabulary import mentions_features, mentions_samples, names_subjects

_MOST_KEYS, _MOST_REPLICATES = 30, 4


def pivoted(table: Table, request: Request) -> Table:
    """A row for each sample, and a column for each feature, both in the file's order."""
    places = [locate(name, table.names) for name in request.long]
    if None in places:
        raise absent("long", request.long[places.index(None)], table.names)
    sample, feature, value = (place or 0 for place in places)
    is_asked = named_in([*request.annotations, str(request.ids)], table.names)
    facts = [k for k, name in enumerate(table.names) if is_asked[k] or names_subjects(name)]
    frame = pd.DataFrame({k: table.column(k) for k in {sample, feature, *facts}}).replace("", None)
    frame, controls = _without_repeats(frame, sample, feature, table, request)
    groups = frame.groupby([sample, "well"], sort=False)
    for place in (place for place in facts if (groups[place].nunique() > 1).any()):
        raise DataError(
            f"The column {table.names[place]!r} has several values for sample "
            f"{groups[place].nunique().idxmax()[0]!r}. Give it one, or name another column."
        )
    (columns, names), about = pd.factorize(frame[feature]), groups.first().reset_index().fillna("")
    require_memory(32 * len(about) * len(names), "Its wide table", "Check `long`.")
    cells = np.full((len(about), len(names)), -1)  # each one's row in the file
    cells[groups.ngroup().to_numpy(), columns] = frame.index
    words, text = np.append(table.words[:, value], False)[cells], dict[int, dict[int, str]]()
    for row, column in np.argwhere(words).tolist():
        text.setdefault(column, {})[row] = table.text[value][cells[row, column]]
    numbers, lines = np.append(table.numbers[:, value], np.nan)[cells], table.lines[cells, value]
    wide = Table(list(names), numbers, words, text, lines, layout=Layout(ROWS))
    ids, *annotations = (replace(table.annotation(k), texts=[*about[k]]) for k in (sample, *facts))
    others = [name for k, name in enumerate(table.names) if k not in places and not is_asked[k]]
    left_out = dict.fromkeys(others, "other columns of the long table")
    left_out |= dict.fromkeys(controls, "samples that repeat and have no label")
    notes = [*table.notes, f"It is a long table, with the columns {listing(request.long)}."]
    return replace(wide, row_names=ids, annotations=annotations, left_out=left_out, notes=notes)


def _without_repeats(
    frame: pd.DataFrame, sample: int, feature: int, table: Table, request: Request
) -> tuple[pd.DataFrame, list[str]]:
    """Less controls, which repeat and have no label. Olink's Index tells other repeats apart."""
    excluded = [named_in(request.exclude, table.column(place)) for place in (sample, feature)]
    used = frame[~(excluded[0] | excluded[1])]
    twice = set(used[sample][used.duplicated([sample, feature])].dropna())
    label = locate(request.label, table.names) if request.label else None
    labelled = request.sample_ids if label is None else set(frame[sample][frame[label].notna()])
    controls = sorted(twice - labelled) if labelled else []
    has_wells = signature_of(table.names) is OLINK and "Index" in table.names
    wells = table.column(table.names.index("Index")) if has_wells else ""
    frame = frame.assign(well=np.where(frame[sample].isin(twice), wells, ""))
    frame = frame[~frame[sample].isin(controls)]
    is_bad = frame.duplicated([sample, feature, "well"]) & frame.index.isin(used.index)
    for row in frame.index[is_bad | frame[sample].isna() | frame[feature].isna()]:
        raise DataError(
            f"Line {table.lines[row, 0]} has {table.column(feature)[row]!r} of sample "
            f"{table.column(sample)[row]!r}, but each pair must have two names, and one line. In "
            "`long`, name columns that tell them apart, or name the sample or feature in `exclude`."
        )
    return frame, controls


def refuse_long(table: Table, request: Request, signature: Signature | None) -> None:
    """Raise if two columns cross as samples and features do, unless `samples` says otherwise."""
    long = signature.long if signature else None if request.samples else _crossing(table)
    if long:
        names = ", ".join(f'"{name}"' for name in long)
        raise DataError(
            f"It is a long table, with a row for each {long[0]!r} and {long[1]!r}. "
            f"{table.corner()} Name its columns of samples, features and values, as in "
            f"long=({names})." + ("" if signature else " If it is not, set `samples`.")
        )


def _crossing(table: Table) -> tuple[str, str, str] | None:
    """Two columns whose pairs make up the rows, and one of numbers that depends on both."""
    names, keys = table.names, dict(islice(_keys(table), _MOST_KEYS))
    if any(mentions_samples(names[k]) and len(keys[k][0]) == len(table) for k in keys):
        return None  # each row has a sample's name of its own
    for sample, feature in permutations(keys, 2):
        (first, own), (other_first, other) = keys[sample], keys[feature]
        pairs, sizes = len(np.unique(own * len(table) + other)), (len(first), len(other_first))
        if 2 * pairs >= 3 * max(sizes) and pairs * _MOST_REPLICATES >= len(table):
            numbers = np.nan_to_num(table.numbers)
            varies = (numbers != numbers[first[own]]).any(axis=0)
            values = np.flatnonzero(varies & (numbers != numbers[other_first[other]]).any(axis=0))
            is_named = mentions_samples(names[sample]) and mentions_features(names[feature])
            is_grid, is_narrow = 5 * pairs > 4 * len(table), min(sizes) > max(2, len(values))
            is_long = (is_grid or is_narrow) if is_named else is_grid and is_narrow and len(values)
            if is_long and (is_named or not mentions_features(names[sample])):
                return names[sample], names[feature], names[max(values, default=-1)]
    return None


def _keys(table: Table) -> Iterator[tuple[int, Any]]:
    """The columns that may name samples or features, with each name's first row and each row's."""
    names, is_wordy = table.names, 2 * table.word_counts > len(table)
    places = [*np.flatnonzero(is_wordy).tolist(), *range(len(names))[:_MOST_KEYS]]
    named = [k for k in places if mentions_samples(names[k]) or mentions_features(names[k])]
    for place in dict.fromkeys(named + [k for k in places if is_wordy[k]]):
        texts, is_id = table.column(place), is_wordy[place] and mentions_samples(names[place])
        if (repeats(texts) or is_id) and len(set(texts)) > 1:
            yield place, np.unique(texts, return_index=True, return_inverse=True)[1:]
