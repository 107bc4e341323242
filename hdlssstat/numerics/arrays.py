"""Array type names, and cutting long axes into blocks."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
# One megabyte of doubles: elementwise passes over a block this size stay in cache.
CACHE_CELLS = 2**17
_LEAST_HALF = 12
_TINY = np.finfo(np.float64).tiny


def slices(length: int, width: int) -> Iterator[slice]:
    """Consecutive slices of at most `width` that cover `length`."""
    width = max(1, width)
    return (slice(start, min(start + width, length)) for start in range(0, length, width))


def row_norms(values: FloatArray) -> FloatArray:
    """The sum of squares along the last axis."""
    return np.einsum("...j,...j->...", values, values)


def indicator(y: IntArray, n_classes: int) -> FloatArray:
    """A row per sample with a one in its class's column."""
    return (y[:, None] == np.arange(n_classes)).astype(np.float64)


def reciprocal(values: FloatArray) -> FloatArray:
    """One over each value, with zero for zero and for what is too near it to have one."""
    if np.size(values) and np.asarray(values).min() >= _TINY:  # the usual case, in half the time
        return 1.0 / values
    return 1.0 / np.where(np.abs(values) < _TINY, np.inf, values)


def tanh(values: FloatArray) -> FloatArray:
    """To 1e-16 absolutely. Without AVX-512 this takes half the time of NumPy's."""
    result = np.multiply(values, 2.0)
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1
    np.divide(-2.0, result, out=result)
    result += 1
    return result


def asinh(values: FloatArray) -> FloatArray:
    """Likewise, and constant beyond 1e150."""
    sizes = np.abs(values)
    np.minimum(sizes, 1e150, out=sizes)
    result = sizes * sizes
    result += 1
    np.sqrt(result, out=result)
    result += sizes
    return np.copysign(np.log(result, out=result), values, out=result)


def percentile(values: FloatArray, percent: float) -> float:
    """The interpolated percentile, or zero of nothing. It is quicker than `np.percentile`."""
    if len(values) == 0:
        return 0.0
    return float(order_statistic(values, percent / 100 * (len(values) - 1)))


def median(values: FloatArray) -> FloatArray:
    """Along the last axis. It is quicker than `np.median`."""
    return order_statistic(np.ascontiguousarray(values), (values.shape[-1] - 1) / 2)


def order_statistic(
    values: FloatArray, position: float, scale: Callable[[FloatArray], FloatArray] = np.asarray
) -> FloatArray:
    """What `scale(values)` would have at a position, from 0, if sorted along the last axis.

    `scale` must be increasing. A position between two values is interpolated.
    """
    below = int(position)
    split = np.partition(values, below)
    above = split[..., min(below + 1, values.shape[-1] - 1) :].min(-1)
    low, high = scale(split[..., below]), scale(above)
    return low + (position - below) * (high - low)


def orient(axes: FloatArray) -> FloatArray:
    """The sign that makes each row's largest weight positive, as an axis has none of its own."""
    # Single precision lets weights that are equal in exact arithmetic tie.
    sizes = (np.abs(axes) / np.abs(axes).max(axis=1, keepdims=True)).astype(np.float32)
    return np.sign(axes[np.arange(len(axes)), sizes.argmax(axis=1)])


def lower_inverse(triangles: FloatArray) -> FloatArray:
    """Of a stack of lower triangular matrices, by halves: far quicker than a general inverse."""
    half = triangles.shape[-1] // 2
    if half < _LEAST_HALF:
        return np.linalg.inv(triangles)
    inverse = np.zeros(triangles.shape)
    inverse[..., :half, :half] = first = lower_inverse(triangles[..., :half, :half])
    inverse[..., half:, half:] = second = lower_inverse(triangles[..., half:, half:])
    inverse[..., half:, :half] = -second @ (triangles[..., half:, :half] @ first)
    return inverse
