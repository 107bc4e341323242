"""Example data."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

__all__ = ["Dataset", "khan"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A classification problem, split into a training set and a test set.

    Attributes
    ----------
    endog, exog
        The labels and the features of the training set, as `hs.fit` takes them.
    test_endog, test_exog
        The same for the test set, as `Results.evaluate` takes them.
    """

    endog: Any
    exog: Any
    test_endog: Any
    test_exog: Any

    def __repr__(self) -> str:
        shape = " by ".join(f"{size:,}" for size in self.exog.shape[1:])
        rows = f"{len(self.endog):,} training and {len(self.test_endog):,} test rows"
        return f"<Dataset: {rows} of {shape} features>"


def khan() -> Dataset:
    """Small round blue cell tumours: 63 training and 20 test rows of 2,308 log expression ratios.

    The classes are Burkitt lymphoma (BL), Ewing sarcoma (EWS), neuroblastoma (NB) and
    rhabdomyosarcoma (RMS). From Khan et al., Nature Medicine 7, 673-679 (2001), as distributed in
    the ISLP package. Genes are named by their position, V1 to V2308.

    Returns
    -------
    Dataset
        Training and test labels and features.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> hs.datasets.khan()
    <Dataset: 63 training and 20 test rows of 2,308 features>
    """
    with (files(__name__) / "khan.npz").open("rb") as file, np.load(file) as arrays:
        values, labels, is_test = arrays["expression"], arrays["tumour"], arrays["is_test"]
    genes = [f"V{j + 1}" for j in range(values.shape[1])]
    parts = []
    for name, rows in (("train", ~is_test), ("test", is_test)):
        index = pd.Index([f"{name}{i + 1}" for i in range(rows.sum())], name="sample")
        parts += [
            pd.Series(labels[rows], index, name="tumour"),
            pd.DataFrame(values[rows], index, genes),
        ]
    return Dataset(*parts)
