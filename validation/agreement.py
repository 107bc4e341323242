"""How an expected and an actual value are compared, and the tolerances that cases share."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

# NIST's convention: a double carries no more than this.
MOST_DIGITS = 15.0


@dataclass(frozen=True)
class Tolerance:
    """A limit on the error, and the reason for it.

    A relative error is measured against the largest expected value. "printed" takes its limit from
    the expected value's own text, and "at most" asks only that the actual value is no larger.
    """

    kind: Literal["relative", "absolute", "exact", "printed", "at most"]
    limit: float
    reason: str

    def __str__(self) -> str:
        if self.kind in ("relative", "absolute"):
            return f"{self.kind} {self.limit:g}"
        wording = {"printed": "half the last printed digit", "at most": "upper bound"}
        return wording.get(self.kind, self.kind)


DIRECT = Tolerance(
    "relative", 1e-10, "A direct calculation on a well-conditioned problem keeps ten digits."
)
REFITTED = Tolerance(
    "relative", 1e-8, "Updates and refits add rounding of their own; eight digits are promised."
)
EXACT = Tolerance("exact", 0, "Counts, names and decisions have no rounding.")
PRINTED = Tolerance("printed", 0, "The source gives no more digits.")


@dataclass(frozen=True, eq=False)
class Check:
    """A quantity by the oracle and by the package; in a deviation, by R too."""

    quantity: str
    expected: Any
    actual: Any
    in_r: Any = None


@dataclass(frozen=True)
class Finding:
    """A judged check. Of an array it shows the value that agrees least, or where R strays most.

    `discrepancy` is the largest error, on the scale of a relative or an absolute tolerance.
    """

    quantity: str
    count: int
    expected: str
    actual: str
    digits: float | None
    passed: bool
    in_r: str | None = None
    discrepancy: float | None = None


def judge(check: Check, tolerance: Tolerance) -> Finding:
    """A missing or infinite value never agrees, and neither does an empty or misshapen array."""
    expected, actual = np.asarray(check.expected), np.asarray(check.actual)
    if expected.shape != actual.shape or expected.size == 0:
        shapes = (f"shape {values.shape}" for values in (expected, actual))
        return Finding(check.quantity, expected.size, next(shapes), next(shapes), None, False)
    expected, actual, discrepancy = expected.ravel(), actual.ravel(), None
    if expected.dtype.kind == "U" and tolerance.kind != "printed":
        tolerance = EXACT  # words have no rounding
    if tolerance.kind == "exact":
        errors, digits = expected != actual, None
        passed = not errors.any()
    else:
        wanted, actual = expected.astype(np.float64), actual.astype(np.float64)
        expected = expected if tolerance.kind == "printed" else wanted
        errors = _gaps(actual, wanted)
        size = float(np.abs(wanted).max()) or 1.0
        digits = None if tolerance.kind == "at most" else log_relative_error(errors.max(), size)
        if not np.isfinite(errors).all():
            passed = False
        elif tolerance.kind in ("relative", "absolute"):
            discrepancy = float(errors.max()) / (size if tolerance.kind == "relative" else 1)
            passed = discrepancy <= tolerance.limit
        else:
            passed = _within(expected, actual, tolerance)
    shown, in_r = int(errors.argmax()), None
    if tolerance.kind != "exact" and not errors.any():
        shown = int(np.abs(actual).argmax())
    if check.in_r is not None:
        theirs = np.ravel(check.in_r)
        if theirs.dtype.kind == "U":
            in_r = str(theirs[0])
        else:
            shown = int(_gaps(theirs, expected.astype(np.float64)).argmax())
            in_r = _text(theirs[shown])
    sign = "≤ " if tolerance.kind == "at most" else ""
    texts = sign + _text(expected[shown]), _text(actual[shown])
    return Finding(check.quantity, expected.size, *texts, digits, passed, in_r, discrepancy)


def log_relative_error(error: float, size: float) -> float:
    """NIST's count of agreeing digits, from 0 to 15, rounded down to a tenth."""
    if not error < size:
        return 0.0
    digits = -np.log10(error / size) if error > 0 else MOST_DIGITS
    return float(min(np.floor(10 * digits) / 10, MOST_DIGITS))


def _gaps(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        gaps = np.abs(values.astype(np.float64) - wanted)
    return np.where(np.isnan(gaps), np.inf, gaps)


def _within(expected: np.ndarray, actual: np.ndarray, tolerance: Tolerance) -> bool:
    excess = actual - expected.astype(np.float64)
    if tolerance.kind == "at most":
        return bool((excess <= 0).all())
    places = [int(Decimal(str(text)).as_tuple().exponent) for text in expected]
    return bool((np.abs(excess) <= 10.0 ** np.array(places) / 2).all())


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "NaN" if np.isnan(value) else f"{value + 0.0:.13g}"
    return str(value)
