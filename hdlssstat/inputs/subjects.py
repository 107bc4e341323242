"""Which rows belong together: the groups that were given, replicates, and batches."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.inputs.labels import Labels
from hdlssstat.inputs.naming import counted, label_text, listing, quoted
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.preprocess.batches import LEAST_COHORT
from hdlssstat.stats.association import class_mixes
from hdlssstat.stats.replicates import find_replicates


def with_replicates(
    groups: IntArray | None, x: Matrix, y: IntArray, batch: IntArray | None
) -> tuple[IntArray | None, list[IntArray]]:
    """The groups, joined wherever rows are replicates; and the sets of rows that joined them."""
    units = np.arange(len(y)) if groups is None else groups
    sets = [rows for rows in find_replicates(x, y, batch) if len(set(units[rows])) > 1]
    if not sets:
        return groups, []
    links = np.hstack([[units[rows[1:]], units[rows[:-1]]] for rows in sets])
    joined = _components(links, int(units.max()) + 1)[units]
    return pd.factorize(joined)[0], sets


def number_test_groups(groups: pd.Series) -> IntArray:
    """Each test row's group. Intervals come from the differences between groups."""
    codes = pd.factorize(groups)[0]
    if len(codes) > 1 and codes.max() == 0:
        raise DataError(
            "All the test rows are in one group, so there can be no interval. `groups` is for "
            "patients: give each its own, and pass a site as `batch`."
        )
    return codes


def read_batches(batch: pd.Series, labels: Labels, y: IntArray) -> tuple[pd.Index, IntArray]:
    """The batches' names, and each row's number. Complete confounding is refused."""
    codes, names = pd.factorize(batch.astype(object).map(label_text), sort=True)
    mixes = class_mixes(y, codes, len(labels.classes))
    linked = _components(np.array(np.nonzero(mixes.T @ mixes)), len(labels.classes))
    if linked.max() > 0:
        apart = labels.classes[linked == np.bincount(linked).argmin()]
        raise DataError(
            f"Batch and class are completely confounded: no batch holds both {listing(apart)} and "
            "another class, so nothing can tell their differences from the batches'. Run some "
            "samples of each class together, or leave that class out."
        )
    return pd.Index(names), codes.astype(np.intp)


def number_new_batches(batch: pd.Series, known: pd.Index | None) -> tuple[pd.Index, IntArray]:
    """The known batches and then the new ones, and each row's number among them."""
    texts = pd.Index(batch.astype(object).map(label_text))
    known = texts[:0] if known is None else known
    sizes = texts[~texts.isin(known)].value_counts(sort=False)
    for name, size in sizes[sizes < LEAST_COHORT].items():
        seen = f" The training batches are {listing(known, 10)}." if len(known) else ""
        raise DataError(
            f"Batch {quoted(name)} was not seen in training, so it is aligned by its own rows. "
            f"That needs at least {LEAST_COHORT}, and it has {counted(size, 'row')}. Predict the "
            f"cohort all at once, or leave `batch` out.{seen}"
        )
    names = known.append(sizes.index)
    return names, names.get_indexer(texts)


def _components(links: Any, size: int) -> IntArray:
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.intp)
