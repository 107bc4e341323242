"""Whole analyses with known answers, done as a user would do them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs

from ...agreement import PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import IRIS, KHAN

case = Catalogue("PQ")
_PAPER = "43 genes: Tibshirani et al. (2002); the rest as pamr prints it"
_GUIDE = "SAS/STAT guide (D², QDA's errors); printed output of R"
_FEW_ERRORS = Tolerance(
    "at most", 0, "The published rule misses none of these 20 rows. We allow a default fit two."
)


@case("NSC-1", Evidence.PUBLISHED, _PAPER, PRINTED, KHAN)
def tumours(t: Trial) -> Checks:
    """The Khan data, from a file to a saved model and its test errors, at Δ = 4.34."""
    with TemporaryDirectory() as folder:
        table, model = Path(folder, "khan.csv"), Path(folder, "khan.hdlss")
        pd.DataFrame(t.x).add_prefix("V").assign(tumour=t.y).to_csv(table, index=False)
        data = hs.read(table, label="tumour")
        hs.fit(data.endog, data.exog, "nsc", threshold=4.34).save(model)
        loaded: Any = hs.load(model)
    yield Check("genes selected", "43", len(loaded.selected_features))
    yield Check("errors on 20 test rows", "0", loaded.evaluate(t.new_y, t.new).n_errors)
    yield Check("s0, cut to seven places", "0.5495135", np.trunc(loaded.s0 * 1e7) / 1e7)
    yield Check("largest threshold", "7.594518", loaded.path["threshold"].max())


@case("AUT-1 COV-1 MFA-1 NSC-1", Evidence.BOUND, "a limit of two errors", _FEW_ERRORS, KHAN)
def tumours_by_default(t: Trial) -> Checks:
    """Errors on the Khan test set, with default options."""
    for method in ("auto", "nsc", "lda", "mfa"):
        yield Check(f"{method}: errors in 20", 2, t.fit(method).evaluate(t.new_y, t.new).n_errors)


@case("TAB-1 QDA-1", Evidence.PUBLISHED, _GUIDE, PRINTED, IRIS)
def irises(t: Trial) -> Checks:
    """The iris examples of PROC CANDISC and PROC DISCRIM."""
    frame = pd.DataFrame(t.x).add_prefix("x").assign(species=t.y)
    linear = hs.LDA.from_formula("species ~ .", frame).fit()
    quadratic = hs.QDA.from_formula("species ~ .", frame).fit()
    published = ("89.86419", "179.38471", "17.20107")
    for pair, expected in zip(linear.class_distances.itertuples(), published, strict=True):
        yield Check(f"D², {' to '.join(pair.Index)}", expected, pair.D2)
    wilks = linear.manova.loc["Wilks"]
    yield Check("Wilks' Λ", "0.02343863065", wilks["statistic"])
    yield Check("its F", "199.1453435", wilks["F"])
    yield Check("its degrees of freedom", ["8", "288"], [wilks["df1"], wilks["df2"]])
    correlations = linear.canonical["correlation"]
    yield Check("canonical correlations", ["0.98482089", "0.47119702"], correlations)
    yield Check("QDA's resubstitution error", "0.0200", quadratic.resubstitution().error_rate)
    yield Check("QDA's leave-one-out error", "0.0267", quadratic.loo().error_rate)
