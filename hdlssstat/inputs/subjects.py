"""Which rows belong together: the groups that were given, replicates, and batches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.labels import Labels
from hdlssstat.inputs.naming import label_text, listing, quoted
from hdlssstat.numerics.arrays import IntArray
from hdlssstat.numerics.matrix import Matrix
from hdlssstat.stats.association import class_mixes
from hdlssstat.stats.replicates import find_replicates


@dataclass(frozen=True, eq=False)
class Subjects:
    """The groups that were given, joined wherever rows are replicates.

    The search waits until it is needed, which it is not for a rule that holds no row out.
    """

    given: IntArray | None
    x: Matrix
    batch: IntArray | None
    y: IntArray
    is_searched: bool

    @cached_property
    def replicates(self) -> list[IntArray]:
        """The sets of near-copies that the given groups do not already keep together."""
        sets = find_replicates(self.x, self.y, self.batch) if self.is_searched else []
        units = self._units
        return [rows for rows in sets if len(set(units[rows])) > 1]

    def groups(self) -> IntArray | None:
        if not self.replicates:
            return self.given
        units = self._units
        links = np.hstack([[units[rows[1:]], units[rows[:-1]]] for rows in self.replicates])
        return pd.factorize(_components(links, int(units.max()) + 1)[units])[0]

    def n_groups(self) -> int | None:
        groups = self.groups()
        return None if groups is None else int(groups.max()) + 1

    def n_replicates(self) -> int | None:
        return len({row for rows in self.replicates for row in rows}) if self.is_searched else None

    @property
    def _units(self) -> IntArray:
        return np.arange(len(self.y)) if self.given is None else self.given


def number_test_groups(groups: IntArray) -> IntArray:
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


def number_new_batches(batch: pd.Series, known: pd.Index, is_adapted: bool) -> IntArray:
    """Each row's place among the batches that a model knows. Any other is refused."""
    # A date is written with its midnight in some places, and without it in others.
    texts, known = (
        pd.Index([label_text(name).removesuffix(" 00:00:00") for name in names])
        for names in (batch.astype(object), known)
    )
    for name in texts[~texts.isin(known)]:
        knows = f"It knows {listing(known, 10)}.{suggestion(name, known)}"
        if len(known) == 0:
            knows = "Leave `batch` out for rows " + (
                "of its site." if is_adapted else "like the training rows."
            )
        raise DataError(
            f"The model does not know the batch {quoted(name)}. {knows} For a new site or run, "
            "first make a model for it with `adapt`."
        )
    return known.get_indexer(texts)


def _components(links: Any, size: int) -> IntArray:
    """A number for each node, shared by those that the (2, links) pairs connect."""
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.intp)
