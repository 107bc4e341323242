"""Dissimilarities between rows, and how close two of them must be to tie."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

from hdlssstat.errors import DataError
from hdlssstat.numerics.arrays import (
    CACHE_CELLS,
    EPSILON,
    BoolArray,
    FloatArray,
    IntArray,
    row_norms,
    slices,
)
from hdlssstat.numerics.matrix import Matrix

Metric = str | Callable[[FloatArray, FloatArray], float]
METRICS = ("sqeuclidean", "manhattan", "correlation", "hamming", "precomputed")

# A Gram matrix loses three digits on a pair this much closer together than to the origin.
_CLOSE_PAIR = 1e-3
# What is left of double precision after that loss, with a margin.
_RELATIVE_TIE = 1e-11
_EXACT_INTEGERS = 2.0**53
# With this few features, differencing every pair is no slower than a Gram matrix.
_FEW_FEATURES = 16


def distances_within(x: Matrix, metric: Metric) -> FloatArray:
    """All dissimilarities between the rows of `x`, computed once for its root."""
    whole = x.shared(("distances", metric), lambda root: _distances(root, root, metric))
    return whole if x.root is x else whole[np.ix_(x.rows_in_root, x.rows_in_root)]


def distances_between(new: Matrix, reference: Matrix, metric: Metric) -> FloatArray:
    """Dissimilarities from each new row to each reference row."""
    if new.root is reference.root and new.knows(("distances", metric)):
        whole = distances_within(new.root, metric)
        return whole[np.ix_(new.rows_in_root, reference.rows_in_root)]
    return _distances(new, reference, metric)


def rows_differ(sets: FloatArray, x: Matrix, metric: Metric) -> BoolArray:
    """Whether each set, marked by ones in a row of `sets`, has two rows that are apart."""
    return (distances_within(x, metric)[sets.argmax(axis=1)] * sets).any(axis=1)


def tie_width(distances: FloatArray, reference: Matrix, metric: Metric) -> FloatArray:
    """How far a dissimilarity may lie from another and still equal it in exact arithmetic.

    Row j of `distances` holds dissimilarities to reference row j. The width allows for rounding in
    the sums, and in the data themselves: 0.3 - 0.2 and 0.2 - 0.1 differ as doubles. Whole numbers
    suffer neither, so they tie only when equal.
    """
    width = _RELATIVE_TIE * distances
    if callable(metric) or metric in ("precomputed", "hamming"):
        return np.where(distances == np.rint(distances), 0.0, width)
    if metric != "correlation" and _is_whole(reference):
        return np.where(distances < _EXACT_INTEGERS, 0.0, width)
    grain = 4 * EPSILON * reference.shared("magnitude", _magnitude)[reference.rows_in_root, None]
    if metric == "manhattan":
        return width + grain * np.sqrt(reference.shape[1])
    if metric == "correlation":
        grain = grain / _row_spread(reference)[1][:, None]
        width += 64 * EPSILON
    return width + 2 * grain * np.sqrt(distances)


def _distances(a: Matrix, b: Matrix, metric: Metric) -> FloatArray:
    if callable(metric):
        return _by_function(a, b, metric)
    if metric == "precomputed":
        return a.dense() if b.rows is None else a.dense()[:, b.rows]
    if metric == "correlation":
        return _correlation(a, b)
    if a.is_sparse and b.is_sparse:
        return _SPARSE[metric](a, b)
    if metric == "sqeuclidean" and a.shape[1] > _FEW_FEATURES:
        return _dense_sqeuclidean(a, b)
    return _by_differences(a, b, metric)


def _by_differences(a: Matrix, b: Matrix, metric: str) -> FloatArray:
    """A sum over features, pair by pair, in blocks that stay in cache."""
    name = "cityblock" if metric == "manhattan" else metric
    total: Any = 0.0
    for part in max(a, b, key=len).column_slices():
        block = a.dense(part)
        term = pdist(block, name) if a is b else cdist(block, b.dense(part), name)
        total += np.rint(term * block.shape[1]) if metric == "hamming" else term
    return squareform(total) if a is b else total


def _products(a: Matrix, b: Matrix, read: Callable[[Matrix, slice], FloatArray]) -> FloatArray:
    """Inner products of the rows of `read(a)` with those of `read(b)`."""
    total = np.zeros((len(a), len(b)))
    # Blocks are wide enough for the product to outweigh adding it up.
    cells = max(2 * CACHE_CELLS, 2 * max(len(a), len(b)) * min(len(a), len(b)))
    for part in max(a, b, key=len).column_slices(cells=cells):
        block = read(a, part)
        total += block @ (block if a is b else read(b, part)).T
    return total


def _dense_sqeuclidean(a: Matrix, b: Matrix) -> FloatArray:
    origin = b.central_row()
    norms: dict[int, FloatArray] = {id(x): np.zeros(len(x)) for x in (a, b)}

    def centred(x: Matrix, part: slice) -> FloatArray:
        block = x.dense(part) - origin[part]
        if a is not b:
            norms[id(x)] += row_norms(block)
        return block

    products = _products(a, b, centred)
    if a is b:
        norms[id(a)] = products.diagonal().copy()
    return _from_products(products, norms[id(a)], norms[id(b)], a, b)


def _from_products(
    products: FloatArray, a_norms: FloatArray, b_norms: FloatArray, a: Matrix, b: Matrix
) -> FloatArray:
    """Turn inner products into squared distances in place, redoing pairs that lost digits."""
    inexact_integers = a_norms.max() + b_norms.max() > _EXACT_INTEGERS / 2 and _is_whole(b)
    for rows in slices(len(a), CACHE_CELLS // len(b)):
        norms = a_norms[rows, None] + b_norms
        block = products[rows]
        block *= -2
        block += norms
        redo = block < (_EXACT_INTEGERS if inexact_integers else _CLOSE_PAIR * norms)
        first, second = np.nonzero(redo)
        if a is b:
            # A row's distance to itself came out as exactly zero.
            distinct = first + rows.start != second
            first, second = first[distinct], second[distinct]
        block[first, second] = _paired_sqeuclidean(a, first + rows.start, b, second)
    return products


def _paired_sqeuclidean(a: Matrix, first: IntArray, b: Matrix, second: IntArray) -> FloatArray:
    result = np.empty(len(first))
    both_sparse = a.is_sparse and b.is_sparse
    for pairs in slices(len(first), 4096 if both_sparse else CACHE_CELLS // a.shape[1]):
        left, right = a.detach(first[pairs]), b.detach(second[pairs])
        if both_sparse:
            result[pairs] = (left.by_row - right.by_row).power(2).sum(axis=1)
        else:
            result[pairs] = row_norms(left.dense() - right.dense())
    return result


def sparse_products(a: Any, b: Any) -> FloatArray:
    """a @ b.T as a dense array, without holding all of it in sparse form too."""
    transposed = b.T.tocsr()
    products = np.empty((a.shape[0], b.shape[0]))
    for rows in slices(a.shape[0], 16 * CACHE_CELLS // b.shape[0]):
        products[rows] = (a[rows] @ transposed).toarray()
    return products


def _sparse_sqeuclidean(a: Matrix, b: Matrix) -> FloatArray:
    products = sparse_products(a.by_row, b.by_row)
    if a is b:
        a_norms = b_norms = products.diagonal().copy()
    else:
        a_norms, b_norms = (x.by_row.power(2).sum(axis=1) for x in (a, b))
    return _from_products(products, a_norms, b_norms, a, b)


def _sparse_manhattan(a: Matrix, b: Matrix) -> FloatArray:
    from sklearn.metrics.pairwise import manhattan_distances

    # scikit-learn's kernel takes 32-bit indices, which this constructor picks where they fit.
    left, right = (
        sparse.csr_matrix((x.by_row.data, x.by_row.indices, x.by_row.indptr), x.shape)
        for x in (a, b)
    )
    return manhattan_distances(left, right)


def _sparse_hamming(a: Matrix, b: Matrix) -> FloatArray:
    """Entries stored in either row, less those where both store the same value."""
    both = sparse.vstack([a.by_row, b.by_row], format="csr")
    _, entry = np.unique(both.indices + 1j * both.data, return_inverse=True)
    ones = np.ones(both.nnz)
    # One column for "stores something here", and one for each value stored there.
    marks = sparse.hstack(
        [
            sparse.csr_array((ones, both.indices, both.indptr), both.shape),
            sparse.csr_array((ones, entry, both.indptr), (both.shape[0], max(1, both.nnz))),
        ],
        format="csr",
    )
    stored = np.diff(both.indptr)
    split = len(a)
    return stored[:split, None] + stored[split:] - sparse_products(marks[:split], marks[split:])


_SPARSE = {
    "sqeuclidean": _sparse_sqeuclidean,
    "manhattan": _sparse_manhattan,
    "hamming": _sparse_hamming,
}


def _correlation(a: Matrix, b: Matrix) -> FloatArray:
    """One less Pearson's correlation between rows."""
    (a_means, a_lengths), (b_means, b_lengths) = _row_spread(a), _row_spread(b)
    if a.is_sparse and b.is_sparse:
        products = sparse_products(a.by_row, b.by_row)
        products -= a.shape[1] * np.outer(a_means, b_means)
    else:
        products = _products(a, b, lambda x, part: x.dense(part) - _row_spread(x)[0][:, None])
    products /= np.outer(a_lengths, b_lengths)
    distances = np.clip(1 - products, 0, 2, out=products)
    if a is b:
        np.fill_diagonal(distances, 0)
    return distances


def _row_spread(x: Matrix) -> tuple[FloatArray, FloatArray]:
    """Each row's mean, and its length about that mean."""

    def compute(root: Matrix) -> FloatArray:
        spread = np.empty((2, len(root)))
        for rows, block in root.row_blocks():
            flat = np.flatnonzero(np.ptp(block, axis=1) == 0)
            if len(flat):
                raise DataError(
                    f"Row {rows.start + flat[0]} (counting from 0) has the same value in every "
                    "feature, so its correlation with other rows is undefined. Remove the row, or "
                    "choose another metric."
                )
            means = block.mean(axis=1)
            spread[:, rows] = means, np.sqrt(row_norms(block - means[:, None]))
        return spread

    means, lengths = x.shared("row spread", compute)[:, x.rows_in_root]
    return means, lengths


def _by_function(a: Matrix, b: Matrix, metric: Callable[..., float]) -> FloatArray:
    distances = np.empty((len(a), len(b)))
    for a_rows, left in a.row_blocks(16 * CACHE_CELLS):
        for b_rows, right in b.row_blocks(16 * CACHE_CELLS):
            distances[a_rows, b_rows] = cdist(left, right, metric)
    if a is b:
        np.fill_diagonal(distances, 0)
    if not (np.isfinite(distances).all() and (distances >= 0).all()):
        raise DataError(
            "The metric returned a negative, missing or infinite value. It must return a "
            "dissimilarity: a finite number, zero for identical rows and larger for less alike."
        )
    return distances


def _is_whole(x: Matrix) -> bool:
    def compute(root: Matrix) -> bool:
        blocks = [root.by_row.data] if root.is_sparse else (b for _, b in root.row_blocks())
        return all(
            (block == np.rint(block)).all() and (np.abs(block) < _EXACT_INTEGERS).all()
            for block in blocks
        )

    return x.shared("whole", compute)


def _magnitude(x: Matrix) -> FloatArray:
    """The largest absolute value in each row."""
    if x.is_sparse:
        return abs(x.by_row).max(axis=1).toarray().ravel()
    return np.concatenate(
        [np.maximum(block.max(axis=1), -block.min(axis=1)) for _, block in x.row_blocks()]
    )
