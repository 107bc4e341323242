"""The inputs of the cases. They are the same, bit for bit, under every version of NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.numerics.arrays import FloatArray

from .oracles.r import R


@dataclass(frozen=True, eq=False)
class Data:
    """Training rows, new rows, and the priors if they are not the class proportions."""

    y: np.ndarray
    x: FloatArray
    new_y: np.ndarray
    new: FloatArray
    prior: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """A named input. `live_only` says why the recorded mode cannot have it."""

    name: str
    description: str
    build: Callable[[R], Data]
    live_only: str = ""

    def changed(self, name: str, description: str, change: Callable[[Any], Any]) -> Problem:
        """The same rows, with a function applied to both tables of features."""

        def build(oracle: R) -> Data:
            data = self.build(oracle)
            return replace(data, x=change(data.x), new=change(data.new))

        return Problem(name, description, build, self.live_only)


def typed(name: str, description: str, new: Any, **classes: Any) -> Problem:
    """A problem small enough to write out: each class's rows, and the rows to predict."""
    y = np.repeat(list(classes), [len(rows) for rows in classes.values()])
    x = np.concatenate(list(classes.values()), dtype=np.float64).reshape(len(y), -1)
    points = np.array(new, np.float64).reshape(-1, x.shape[1])
    return Problem(name, description, lambda _: Data(y, x, y[:0], points))


def drawn_by_case(name: str, description: str) -> Problem:
    """Stands for the data that a simulation draws as it runs."""
    nothing = np.empty((0, 0))
    return Problem(name, description, lambda _: Data(np.empty(0), nothing, np.empty(0), nothing))


def frozen_random(seed: int) -> np.random.RandomState:
    """NumPy guarantees this generator's stream, unlike that of its newer ones."""
    return np.random.RandomState(seed)


def normal(
    name: str,
    counts: Sequence[int],
    features: int,
    seed: int,
    shift: float = 0.8,
    prior: tuple[float, ...] | None = None,
    new: int = 5,
) -> Problem:
    """Overlapping normal classes of different spreads, with correlated neighbouring features."""

    def build(_: R) -> Data:
        random = frozen_random(seed)
        means = shift * random.standard_normal((len(counts), features))
        units = random.uniform(0.5, 2, features)
        parts: list[Any] = []
        for sizes in (counts, [new] * len(counts)):
            codes = random.permutation(np.repeat(np.arange(len(counts)), sizes))
            noise = random.standard_normal((len(codes), features + 1))
            rows = (noise[:, 1:] + 0.5 * noise[:, :-1]) * (1 + 0.2 * codes[:, None]) + means[codes]
            # Rounding removes any last-bit difference between platforms' mathematical libraries.
            parts += [np.array(list("ABCDEFGH"))[codes], np.round(rows * units, 3)]
        return Data(parts[0], parts[1], parts[2], parts[3], prior)

    description = (
        f"Random normal classes of {', '.join(map(str, counts))} rows in {features} correlated "
        f"features (seed {seed}), and {new} new rows of each"
    )
    return Problem(name, description + (f"; priors {prior}." if prior else "."), build)


def _khan(_: R) -> Data:
    khan = hs.datasets.khan()
    labels = (np.array(y, dtype=str) for y in (khan.endog, khan.test_endog))
    return Data(next(labels), khan.exog.to_numpy(), next(labels), khan.test_exog.to_numpy())


def _iris(_: R) -> Data:
    from sklearn.datasets import load_iris

    iris = load_iris()
    y = iris.target_names[iris.target]
    return Data(y, iris.data, y, iris.data)


def _from_mass(name: str, description: str, code: str) -> Problem:
    def build(oracle: R) -> Data:
        table = oracle.run(f"{code}\nlist(x = as.matrix(x), y = as.character(y))", {})
        return Data(table["y"], table["x"], table["y"], table["x"])

    return Problem(name, description, build, "MASS's data sets crabs and fgl")


KHAN = Problem(
    "Khan",
    "Small round blue cell tumours (Khan et al., 2001): 63 training and 20 test rows, 2,308 genes.",
    _khan,
)
IRIS = Problem("iris", "Fisher's irises, from scikit-learn: 150 rows of 4.", _iris)
CRABS = _from_mass(
    "crabs",
    "MASS::crabs: 200 rows of 5 measurements, classed by species and sex.",
    "x <- MASS::crabs[4:8]; y <- paste(MASS::crabs$sp, MASS::crabs$sex)",
)
FGL = _from_mass(
    "fgl",
    "MASS::fgl: 214 glass fragments of 6 types, with 9 measurements.",
    "x <- MASS::fgl[1:9]; y <- MASS::fgl$type",
)
UNBALANCED = normal("unbalanced", (12, 19, 29), 4, seed=1)
UNEQUAL_PRIORS = normal("unequal priors", (15, 11, 20, 13), 5, seed=2, prior=(0.1, 0.5, 0.15, 0.25))
TWO_CLASSES = normal("two classes", (14, 21), 3, seed=3)
WIDE = normal("wide", (6, 10, 15), 40, seed=4, shift=0.4)
WIDE_PRIORS = normal("wide with priors", (13, 7), 30, seed=5, shift=0.4, prior=(0.3, 0.7))
SMALL = normal("small", (6, 8, 7), 18, seed=6, shift=0.5)
COLLINEAR = UNBALANCED.changed(
    "collinear",
    "The unbalanced problem with two more features: a sum and a difference of others.",
    lambda x: np.column_stack([x, x[:, 0] + x[:, 1], x[:, 2] - x[:, 3]]),
)
TIED = normal("tied", (3, 8, 9), 6, seed=7).changed(
    "tied",
    "Classes of 3, 8 and 9 rows in 6 features of -1, 0 and 1, with a duplicate row and many ties.",
    lambda x: np.clip(np.round(np.vstack([x[:-1], x[:1]]) / 2), -1, 1),
)
MOSTLY_ZEROS = normal("", (6, 8, 10), 45, seed=30).changed(
    "mostly zeros",
    "Normal classes of 6, 8 and 10 rows in 45 features, with zeros for values from -2 to 1.5.",
    lambda x: np.where((x < -2) | (x > 1.5), x, 0),
)
