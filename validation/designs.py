"""What a study has beside its features: groups, batches, covariates, costs, gaps and depths."""

from typing import Any

import numpy as np
import pandas as pd

from .problems import Data, Problem, frozen_random, normal

TWO_WITH_TIES = normal("two, unrounded", (19, 27), 2, seed=41, shift=0.9, new=24).changed(
    "two classes with ties",
    "Classes of 19 and 27 rows, and 24 new rows of each, in two whole-number features.",
    np.round,
)
THREE_WITH_TIES = normal("three, unrounded", (14, 23, 17), 2, seed=42, shift=1.1, new=15).changed(
    "three classes with ties",
    "Classes of 14, 23 and 17 rows, and 15 new rows of each, in two whole-number features.",
    np.round,
)


def families(codes: np.ndarray, count: int = 10) -> np.ndarray:
    """Groups that each have the same mix of classes. As many folds must then be these groups."""
    return codes.argsort(kind="stable").argsort() % count


def alike(codes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Groups of one to four neighbours in a class and a feature, which tend to err together."""
    sizes = np.resize([3, 1, 4, 2], len(codes))
    return np.repeat(np.arange(len(codes)), sizes)[np.lexsort((x[:, 0], codes)).argsort()]


def batches_of(codes: np.ndarray) -> np.ndarray:
    """Three batches with different mixes of the classes."""
    place = np.arange(len(codes))
    return np.where(place % 4 == 3, 2 * (codes > 0), place % 4)


def shifted(x: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Each batch has its own origin and unit in each feature."""
    pattern = (batch[:, None] + np.arange(x.shape[1])) % 3
    return x * (1 + pattern / 4) + 2 * pattern - 3


def ages_of(codes: np.ndarray) -> np.ndarray:
    return 40.0 + np.arange(len(codes)) * 7 % 11 + 3 * codes


def clinical(y: np.ndarray, seed: int) -> pd.DataFrame:
    """An age that rises with the class, and a stage that is unrelated to it."""
    random, codes = frozen_random(seed), np.unique(y, return_inverse=True)[1]
    age = np.round(50 + 7 * codes + 8 * random.standard_normal(len(y)))
    return pd.DataFrame({"age": age, "stage": random.permutation(np.resize(list("abc"), len(y)))})


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([table["age"], *(table["stage"] == level for level in "abc")])


def unequal_costs(n_classes: int) -> np.ndarray:
    return np.array([[0, 1.5, 4], [2.5, 0, 1], [1, 3, 0]])[:n_classes, :n_classes]


def with_gaps(x: np.ndarray) -> np.ndarray:
    """Every seventh cell is missing, along diagonals."""
    rows, columns = np.indices(x.shape)
    return np.where((rows + 2 * columns) % 7 == 0, np.nan, x)


def reads(random: Any, depths: np.ndarray, features: int = 200) -> np.ndarray:
    """Counts with no signal, in libraries of exactly these sizes."""
    shares = 1 / np.arange(1, features + 1)
    return np.array([random.multinomial(n, shares / shares.sum()) for n in depths], np.float64)


def _depth_by_class(_: Any) -> Data:
    random, codes = frozen_random(21), np.arange(60) % 2
    y, depths = np.array(["A", "B"])[codes], (570 + np.arange(60)) * (1 + 3 * codes)
    return Data(y, reads(random, depths), y, reads(random, depths))


DEPTH_BY_CLASS = Problem(
    "depth by class",
    "Counts of 200 features with no signal, in libraries of about 600 reads in A and 2,400 in B.",
    _depth_by_class,
)
