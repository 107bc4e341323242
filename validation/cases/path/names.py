"""Users' tables, labels and options are matched by name. MASS is given them all in one order."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs
from hdlssstat.sklearn import LDAClassifier

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from .reading import FEW, frames, turned

case = Catalogue()
COSTS = np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0.2]])


@case("OBJ-1", Evidence.R, "MASS::lda", REFITTED, FEW)
def rows_and_columns(t: Trial) -> Checks:
    """Labels, groups and new features in other orders, and a sparse matrix, give MASS's answers."""
    r = t.r(
        """fit <- MASS::lda(x, y); pair <- (seq_along(y) - 1) %/% 2
without <- function(k) MASS::lda(x[pair != k, ], y[pair != k], prior = fit$prior)
held <- lapply(unique(pair), function(k) predict(without(k), x[pair == k, ])$posterior)
list(new = predict(fit, new)$posterior, held = do.call(rbind, held))"""
    )
    y, x, new = frames(t)
    pairs = pd.Series(np.arange(len(y)) // 2, y.index)
    fitted = hs.fit(turned(y), x, "lda", groups=turned(pairs))
    yield Check("posteriors", r["new"], fitted.predict_proba(turned(new, axis=1)))
    yield Check("with each pair held out", r["held"], fitted.loo().posterior)
    fitted = hs.fit(t.y, sparse.csr_array(t.x), "lda")
    yield Check("sparse rows, by position", r["new"], fitted.predict_proba(t.new))


@case("OBJ-1", Evidence.R, "MASS::lda, and the class of least expected cost", DIRECT, FEW)
def priors_and_costs(t: Trial) -> Checks:
    """Priors and costs go by the classes' names, or in their order; also in scikit-learn."""
    r = t.r(
        """posterior <- predict(MASS::lda(x, y, prior = c(0.2, 0.3, 0.5)))$posterior
list(posterior = posterior, called = apply(posterior %*% costs, 1, which.min))""",
        costs=COSTS,
    )
    # In this order as numbers, but not as text.
    classes = np.array([2, 10, 100])
    y, calls = classes[t.codes], classes[r["called"].astype(int) - 1]
    costs = turned(pd.DataFrame(COSTS, classes, classes)).iloc[:, [2, 0, 1]]
    named: dict[str, Any] = {"priors": {10: 0.3, 100: 0.5, 2: 0.2}, "costs": costs}
    estimator = LDAClassifier(**named).fit(t.x, y)
    for name, fitted in (
        ("by name", hs.fit(y, t.x, "lda", **named)),
        ("in order", hs.fit(y, t.x, "lda", priors=[0.2, 0.3, 0.5], costs=COSTS)),
        ("in scikit-learn", estimator),
    ):
        yield Check(f"{name}: posteriors", r["posterior"], fitted.predict_proba(t.x))
        yield Check(f"{name}: calls", calls, fitted.predict(t.x))
    yield Check("its log posteriors", np.log(r["posterior"]), estimator.predict_log_proba(t.x))
    yield Check("its classes", classes, estimator.classes_)


@case("OBJ-1", Evidence.R, "MASS::lda, with R's own reading of the formula", DIRECT, FEW)
def formulas(t: Trial) -> Checks:
    """A dot, a removal, an interaction, a computed term and categories mean what they do in R."""
    y, x, _ = frames(t)
    data = x.assign(site=["north", "east", "south", "east"] * 6, tumour=y)
    for terms in (". - v", "u * v + I(w^2) + site"):
        r = t.r(
            f"""d <- setNames(data.frame(x, y), c("u", "v", "w", "z", "tumour"))
d$site <- c("north", "east", "south", "east")
predict(MASS::lda(tumour ~ {terms}, d))["posterior"]"""
        )
        fitted = hs.LDA.from_formula(f"tumour ~ {terms}", data).fit()
        yield Check(terms, r["posterior"], fitted.predict_proba(turned(data, axis=1)))


@case("OBJ-1", Evidence.INVARIANT, "the fit to plain arrays, coded by the case", DIRECT, FEW)
def batches_and_covariates(t: Trial) -> Checks:
    """Batches, numbers and sets of categories go by the names of their rows and columns."""
    y, x, new = frames(t)

    def about(rows: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
        """Named and out of order; and as plain arrays."""
        k = np.arange(len(rows))
        stage, sex = np.array(["II", "I", "III"])[k % 3], np.where(k % 4, "f", "m")
        weight, age, run = k * 3.0 % 5, 40.0 + k * 7 % 11, k // 2 % 2
        table = {"weight": weight, "stage": stage, "age": age, "sex": pd.Categorical(sex, [*"mf"])}
        coded = [weight, age, *(stage == s for s in ("I", "II", "III")), sex == "m", sex == "f"]
        batch, covariates = pd.Series(run, rows.index), pd.DataFrame(table, rows.index)
        named = {"batch": turned(batch), "covariates": turned(covariates)}
        return named, {"batch": run, "covariates": np.column_stack(coded)}

    (named, coded), (named_later, coded_later) = about(x), about(new)
    plain, fitted = hs.fit(t.y, t.x, "lda", **coded), hs.fit(y, x, "lda", **named)
    named_later["covariates"] = turned(named_later["covariates"], axis=1)
    expected = plain.predict_proba(t.new, **coded_later)
    yield Check("posteriors", expected, fitted.predict_proba(new, **named_later))
    names = ["weight", "age", "stage[I]", "stage[II]", "stage[III]", "sex[m]", "sex[f]"]
    yield Check("effects, by name", plain.covariate_effects, fitted.covariate_effects.loc[names])
