"""Telling the columns that identify a sample from those that measure it."""

import re

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.cells import Cells
from hdlssstat.readers.header import in_sequence
from hdlssstat.readers.numbers import resembles_number

_SUFFIX = r"[\W_]*(id|identifier|no|nr|num|number|name|code|barcode|accession|#)?s?\.?"
_SAMPLE = re.compile(
    r"(sample|patient|(pat|pt)(?=.)|u?subj|subject|case|specimen|participant|individual|donor|animal"
    rf"|mouse|array|chip|record|obs|observation|row|geo){_SUFFIX}",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    rf"(patient|(pat|pt)(?=.)|u?subj|subject|participant|individual|donor|animal|mouse){_SUFFIX}",
    re.IGNORECASE,
)
_FEATURE = re.compile(
    r"((entrez|ensembl|ncbi|hugo|hgnc|gene)[\W_]*)?(gene|probe|probe[\W_]?set|feature|protein"
    rf"|transcript|symbol|entrez|ensembl|clone|id_ref|description){_SUFFIX}",
    re.IGNORECASE,
)
# What featureCounts and its like write between a gene's name and its counts.
_LOCUS = re.compile(
    r"((gene|transcript|effective)[\W_]*)?(chr|chrom|chromosome|start|end|strand|length|width)",
    re.IGNORECASE,
)
# Genes such as BID and ID1 must not match. The last three are what pandas, R and readr call
# an unnamed column of row names.
_ANY_ID = re.compile(
    r"(?i:(.*[\W_])?id|ids|id[\W_][a-z].*|pid|mrn|barcode|accession|name|index|no\.?|nr\.?|#)"
    r"|.*[a-z]I[Dd]|Unnamed: \d+|\.\.\.1|__index_level_\d+__"
)
# Ids such as 12.1 look like measurements, so they need a name that leaves no doubt.
_SURE_ID = re.compile(rf"id|(sample|patient|subject|specimen){_SUFFIX}", re.IGNORECASE)
_FEWEST_ROWS = 5  # below this, measurements are too often distinct and in order by chance


def names_samples(name: str) -> bool:
    """Whether a column's name is like 'sample' or 'Patient ID'."""
    return bool(_SAMPLE.fullmatch(name))


def names_subjects(name: str) -> bool:
    """Whether a column's name is like 'donor' or 'Patient ID'."""
    return bool(_SUBJECT.fullmatch(name))


def names_features(name: str) -> bool:
    """Whether a column's name is like 'gene' or 'probe_id'."""
    return bool(_FEATURE.fullmatch(name))


def describes_features(name: str) -> bool:
    """Whether a column's name is like 'Entrez_Gene_Id' or 'Length'."""
    return names_features(name) or bool(_LOCUS.fullmatch(name))


def names_ids(name: str) -> bool:
    """Whether a column's name says that it holds ids."""
    return names_samples(name) or bool(_ANY_ID.fullmatch(name))


def id_columns(cells: Cells, free: BoolArray, shared: set[str], has_row_names: bool) -> list[int]:
    """The `free` columns that hold ids by their name or their text, the best index first.

    A name that is `shared` with the sample sheet counts as that of an id.
    """
    body, names = cells[1:], cells.names
    fractions = (body.is_number & ~body.is_whole).sum(axis=0)
    exact = (fractions == 0) & (body.is_filled.sum(axis=0) > 0)
    wordy = 2 * body.is_word.sum(axis=0) > len(body)
    ranks = {}
    for column in np.flatnonzero(free).tolist():
        name = names[column]
        row_names = column == 0 and (has_row_names or not name)
        named = (names_ids(name) or name in shared) if exact[column] else _SURE_ID.fullmatch(name)
        if not (row_names or named or wordy[column]):
            continue
        texts = body[:, column].texts()
        unique = len(set(texts)) == len(texts)
        if row_names or named or (unique and not all(map(resembles_number, texts))):
            counter = row_names and not name and not wordy[column]
            ranks[column] = (not unique, counter, not (row_names or named), column)
    return sorted(ranks, key=ranks.__getitem__)


def unnamed_id_columns(cells: Cells, free: BoolArray, label: int | None, ask: bool) -> list[int]:
    """The `free` columns whose numbers are ids, although their names do not say so.

    With `ask`, one that may as well be a measurement is an error.
    """
    body, columns = cells[1:], np.flatnonzero(free)
    whole = np.flatnonzero(free & body.is_whole.all(axis=0))
    if len(body) < _FEWEST_ROWS or len(columns) < 2:
        return []
    # Among counts, distinct whole numbers are nothing special, except at the table's edge.
    stands_out = _are_few(len(whole), len(columns))
    found = []
    for column in (whole if stands_out else np.intersect1d(whole, columns[[0, -1]])).tolist():
        values, texts = body.numbers[:, column], body[:, column].texts()
        if len(set(texts)) < len(texts):
            continue
        many = len(values) >= 2 * _FEWEST_ROWS
        serial = np.ptp(values) == len(values) - 1 and (many or stands_out or in_sequence(values))
        padded = any(re.match(r"0\d", text) for text in texts)
        leads = column == columns[0] and (
            (stands_out and many and in_sequence(values))
            or (label is not None and column < label < columns[1])
        )
        if serial or padded or (leads and ask):
            found.append(column)
        elif ask and (stands_out or (column == columns[0] and in_sequence(values))):
            name = cells.names[column]
            raise DataError(
                f"The column {name!r} holds a different whole number in every row, like an id. "
                f'Pass ids="{name}" if it is one, or ids=False if it is a feature.'
            )
    return found


def doubts(features: Cells, has_ids: bool) -> list[str]:
    """A note on features that may be a second id, a batch or a survival time instead."""
    body = features[1:]
    whole = (body.is_whole | ~body.is_number).all(axis=0)
    names = [
        features.names[column]
        for column in np.flatnonzero(whole).tolist()
        if body.is_number[:, column].any() and np.nanmax(np.abs(body.numbers[:, column])) > 0
    ]
    if len(body) < _FEWEST_ROWS or not names:
        return []
    if not whole.all() and _are_few(len(names), len(features.names)):
        return [
            f"Whole numbers among decimals are kept as features: {listing(names)}. "
            "Name any id, batch or outcome among them in `exclude`."
        ]
    if whole.all() and not has_ids:
        return [f"The first feature is {features.names[0]!r}; if it is an id, name it in `ids`."]
    return []


def _are_few(whole: int, columns: int) -> bool:
    return whole <= max(1, min(5, columns // 3))
