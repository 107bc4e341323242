"""Telling the columns that identify a sample from those that measure it."""

import re
from collections.abc import Sequence

import numpy as np

from hdlssstat.errors import DataError
from hdlssstat.inputs.naming import listing
from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.numbers import resembles_number
from hdlssstat.readers.table import Table

_SUFFIX = r"[\W_]*(id|identifier|no|nr|num|number|name|code|barcode|accession|#)"
_PERSON = "patient|u?subj|subject|participant|individual|donor|animal|mouse"
_UNIT = "case|array|chip|record|obs|observation|row"
_SUBJECT = re.compile(
    rf"(?i:(({_PERSON})({_SUFFIX})?|(.*[\W_])?({_PERSON}|pat|pt|person|case|family){_SUFFIX})s?\.?)"
    r"|FID"  # PLINK's families
)
_SAMPLE = rf"((sample|specimen|{_PERSON})({_SUFFIX})?|(pat|pt|geo|{_UNIT}){_SUFFIX})s?\.?"
# No feature has such a name, though genes such as BID, ID1, IDS and PTS come close. The last three
# are what pandas, readr and Arrow call an unnamed column of row names.
_ID = re.compile(
    rf"(?i:{_SAMPLE}|(.*[\W_])?id|id[\W_][a-z].*)|.*[a-z]I[Dd]"
    r"|Unnamed: \d+|\.\.\.1|__index_level_\d+__"
)
# A feature may have such a name, so its values must agree.
_LIKELY_ID = re.compile(rf"(?i)pid|mrn|barcode|accession|name|index|no\.?|nr\.?|#|{_UNIT}")
_FEATURE = re.compile(
    r"(?i)#?((entrez|ensembl|ncbi|hugo|hgnc|gene)[\W_]*)?(gene|probe|probe[\W_]?set|feature|protein"
    r"|transcript|symbol|entrez|ensembl|clone|id_ref|description|otu|asv|taxon|taxa|genus|clade"
    rf"|metabolite|lipid|peptide|protein[\W_]?group|mirna|cpg|snp|target_id)({_SUFFIX})?s?\.?"
)
# What featureCounts and its like write between a gene's name and its counts.
_LOCUS = re.compile(
    r"(?i)((gene|transcript|effective|eff)[\W_]*)?"
    r"(chr|chrom|chromosome|start|end|strand|length|width|locus[\W_]id)"
)
# What XCMS and MZmine write beside a peak.
_PEAK = re.compile(r"(?i)(row )?(m/?z|rt|retention[\W_]time)(med|min|max)?")
_DETECTION = re.compile(r"(?i).*detection[\W_]*p[\W_]*val(ue)?([\W_]\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?|\d\d:\d\d:.*|date -?\d+")
_FEWEST_ROWS = 5  # below this, measurements are too often distinct and in order by chance
_ROWS_SAMPLED = 20

names_samples = re.compile(rf"(?i){_SAMPLE}|{_UNIT}").fullmatch
names_subjects, names_features = _SUBJECT.fullmatch, _FEATURE.fullmatch
names_peaks, names_detection = _PEAK.fullmatch, _DETECTION.fullmatch


def describes_features(name: str) -> bool:
    """Whether a column's name is like 'Entrez_Gene_Id' or 'Length'."""
    return bool(names_features(name) or _LOCUS.fullmatch(name) or names_peaks(name))


def names_ids(names: Sequence[str]) -> BoolArray:
    """Which names are those of ids, and never of a feature."""
    # Most features end in a digit, and few ids do: this spares a wide table most of the matching.
    found = [
        (not name[-1:].isdigit() or name[:1] in "IiU.") and _ID.fullmatch(name) for name in names
    ]
    return np.array(found, bool)


def may_name_ids(name: str) -> bool:
    """Whether a name is like 'Patient No.', or only like 'index'."""
    return bool(_ID.fullmatch(name) or _LIKELY_ID.fullmatch(name))


def in_sequence(numbers: np.ndarray) -> bool:
    """Whether numbers only rise or only fall, as serial numbers and wavelengths do."""
    return bool((numbers[1:] > numbers[:-1]).all() or (numbers[1:] < numbers[:-1]).all())


def named_ids(table: Table, free: BoolArray, turned: bool) -> list[int]:
    """The `free` columns that hold ids by their name or their text, the best index first."""
    named, wordy = names_ids(table.names), 2 * table.word_counts > len(table)
    has_row_names = not turned and (table.has_row_names or not table.names[0])
    named[0] |= has_row_names
    ranks = {}
    for place in np.flatnonzero(free & (named | wordy)).tolist():
        texts, name = table.column(place), table.names[place]
        unique, is_row_names = len(set(texts)) == len(texts), has_row_names and place == 0
        # Ids such as 12.1 look like measurements, so they need a name that leaves no doubt.
        is_sure = is_row_names or name.lower() == "id" or names_samples(name)
        if not any(texts) or not (is_sure or _are_whole(table.numbers[:, place])):
            continue
        is_text = place in table.dtypes or not all(map(resembles_number, texts))
        if named[place] or (unique and is_text and not _DATE.fullmatch(max(texts))):
            counter = is_row_names and not name and not wordy[place]
            ranks[place] = (not unique, counter, not (named[place] or may_name_ids(name)), place)
    return sorted(ranks, key=ranks.__getitem__)


def numbered_ids(table: Table, free: BoolArray, label: int | None, ask: bool) -> list[int]:
    """The `free` columns of distinct whole numbers that other signs show to be ids.

    With `ask`, as where the table has no other ids, one that may as well be a feature is an error.
    """
    columns, whole = np.flatnonzero(free), _whole_columns(table, free)
    if len(columns) < 2:
        return []
    # Among counts, distinct whole numbers are nothing special.
    stands_out = _are_few(len(whole), len(columns))
    found = []
    for place in whole if stands_out else sorted({*columns[[0, -1]].tolist()}.intersection(whole)):
        values, name = table.numbers[:, place], table.names[place]
        if np.isnan(values).any() or len(set(values)) < len(values):
            continue
        first, many = place == columns[0], len(values) >= 2 * _FEWEST_ROWS
        is_padded = any(re.match(r"0\d", text) for text in table.column(place))
        if is_padded or (may_name_ids(name) and (stands_out or (first and ask))):
            found.append(place)
        if place in found or len(values) < _FEWEST_ROWS:
            continue
        ordered = in_sequence(values)
        # Where the next column has the same values, they are ranks.
        serial = np.ptp(values) == len(values) - 1 and (many or stands_out or ordered)
        serial &= set(values) != set(table.numbers[:, columns[1 if first else -2]])
        before_label = label is not None and place < label < columns[1]
        is_sorted = stands_out and many and ordered
        if (first and ask and (serial or before_label or is_sorted)) or (serial and is_sorted):
            found.append(place)
        elif (serial and (many or stands_out)) or (ask and (stands_out or (first and ordered))):
            raise DataError(
                f"{name!r} holds a different whole number for every sample, like an id. "
                f'Pass ids="{name}" if it is one, or ids=False if it is a feature.'
            )
    return found


def doubts(table: Table, features: BoolArray, has_ids: bool) -> list[str]:
    """A note on features that may be a second id, a batch or a survival time instead."""
    whole, count = _whole_columns(table, features), int(features.sum())
    if len(table) < _FEWEST_ROWS or not whole:
        return []
    if len(whole) == count:
        note = f"The first feature is {table.names[whole[0]]!r}; if it is an id, name it in `ids`."
        return [] if has_ids else [note]
    if not _are_few(len(whole), count):
        return []
    return [
        f"Whole numbers among decimals are kept as features: "
        f"{listing(table.names[place] for place in whole)}. "
        "Name any id, batch or outcome among them in `exclude`."
    ]


def _whole_columns(table: Table, among: BoolArray) -> list[int]:
    """The columns of whole numbers. Where there are many, their first rows speak for them."""
    places = np.flatnonzero(among & _are_whole(table.numbers[:_ROWS_SAMPLED]))
    if len(places) > 10 * _ROWS_SAMPLED:
        return places.tolist()
    values = table.numbers[:, places]
    is_used = (abs(values) > 0).any(axis=0) | (len(places) == among.sum())
    return places[_are_whole(values) & is_used].tolist()


def _are_whole(numbers: np.ndarray) -> BoolArray:
    return ~(numbers > np.floor(numbers)).any(axis=0)


def _are_few(whole: int, columns: int) -> bool:
    return whole <= max(1, min(5, columns // 3))
