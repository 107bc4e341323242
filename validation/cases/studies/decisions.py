"""Cut-offs, prediction sets and explanations, from R's own held-out scores."""

from typing import Any

from hdlssstat.errors import DataError

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import UNBALANCED, normal

case = Catalogue()
_TWO = normal("for cut-offs", (26, 22), 6, seed=29, shift=0.4, new=150)
_THREE = normal("for sets", (44, 25, 51), 3, seed=30, shift=0.7, new=100)
_CUTOFFS = """odds <- function(rows, m) {
  fit <- pamr::pamr.train(list(x = t(x[rows, ]), y = y[rows]), prior = prior, threshold = 0:1 / 4)
  qlogis(pamr::pamr.predict(fit, t(m), 0.25, "posterior")[, 1])
}
held <- sapply(seq_along(y), function(i) odds(-i, x)[i]); new <- odds(TRUE, new)
cuts <- c(quantile(held[y == 1], 1 - 0.85, type = 6), quantile(held[y != 1], 0.8, type = 6))
list(cuts = plogis(cuts), called = cbind(new >= cuts[1], new > cuts[2]))"""
_TARGETS = ({"sensitivity": 0.85}, {"specificity": 0.8})


def _with_cutoff(t: Trial, **target: float) -> Any:
    return t.fit("nsc", threshold=0.25, folds=len(t.y), positive="A", **target)


@case("DEC-1", Evidence.R, "pamr without each row, quantile(type = 6)", EXACT, _TWO, _THREE)
def calls(t: Trial) -> Checks:
    """The calls under a cut-off for a sensitivity, and for a specificity."""
    for expected, target in zip(t.r(_CUTOFFS)["called"].T, _TARGETS, strict=True):
        called = _with_cutoff(t, **target).predict(t.new) == "A"
        yield Check(f"called A, for a {next(iter(target))}", expected == 1, called)


@case("DEC-1", Evidence.R, "pamr without each row, quantile(type = 6)", DIRECT, _TWO, _THREE)
def cutoffs(t: Trial) -> Checks:
    """The posterior from which a row is called positive."""
    for expected, target in zip(t.r(_CUTOFFS)["cuts"], _TARGETS, strict=True):
        found = _with_cutoff(t, **target).positive_cutoff
        yield Check(f"for a {next(iter(target))}", expected, found)


@case("DEC-1", Evidence.WORKED, "n rows support at most n / (n + 1)", EXACT, UNBALANCED)
def too_few_rows(t: Trial) -> Checks:
    """Twelve cases can give a sensitivity of 0.92, and 0.95 needs 19."""

    def refusal(target: float) -> str:
        try:
            t.fit("lda", positive="A", sensitivity=target)
        except DataError as error:
            return str(error)
        return ""

    yield Check("0.92 is refused", False, bool(refusal(0.92)))
    yield Check("0.95 asks for 19 rows", True, "at least 19 rows" in refusal(0.95))


@case("DEC-2", Evidence.R, "MASS::lda(CV = TRUE), quantile(type = 6)", EXACT, _THREE)
def prediction_sets(t: Trial) -> Checks:
    """Sets by each class's own limit, and by the pooled one for a class of too few rows."""
    fitted = t.fit("lda")
    for level in (0.97, 0.8, 0.4):
        r = t.r(
            """held <- qlogis(MASS::lda(x, y, CV = TRUE)$posterior[cbind(seq_along(y), y)])
p <- predict(MASS::lda(x, y), new)$posterior
limits <- tapply(held, y, function(own)
  quantile(if (length(own) >= level / (1 - level)) own else held, 1 - level, type = 6))
sets <- t(t(qlogis(p)) >= c(limits))
list(sets = sets | (rowSums(sets) == 0 & col(p) == max.col(p, "first")))""",
            level=level,
        )
        yield Check(f"level {level}", r["sets"] == 1, fitted.predict_set(t.new, level=level))


_PARTS = """ranked <- t(apply(-p, 1, order)); a <- ranked[, 1]; b <- ranked[, 2]; i <- seq_along(a)
parts <- t((t(new) - colMeans(x)) * (weights[, a] - weights[, b]))
list(parts = parts, called = a - 1, against = b - 1,
     baseline = log(p[cbind(i, a)] / p[cbind(i, b)]) - rowSums(parts))"""
_RULES = {
    "lda": """fit <- MASS::lda(x, y); p <- predict(fit, new)$posterior
weights <- solve(crossprod(x - fit$means[y, ]) / (nrow(x) - nlevels(y)), t(fit$means))
""",
    "nsc": """fit <- pamr::pamr.train(list(x = t(x), y = y), threshold = 0:1 / 4)
p <- pamr::pamr.predict(fit, t(new), 0.25, "posterior")
weights <- pamr::pamr.predict(fit, t(new), 0.25, "centroid") / fit$sd^2
""",
}


@case("DEC-3", Evidence.R, "MASS::lda and solve; pamr's centroids", DIRECT, UNBALANCED)
def explanations(t: Trial) -> Checks:
    """Each feature's part in the log odds of a call against the next likeliest class."""
    for method, options in (("lda", {}), ("nsc", {"threshold": 0.25})):
        r, parts = t.r(_RULES[method] + _PARTS), t.fit(method, **options).explain(t.new)
        odds = parts.attrs["odds"]
        yield Check(f"{method}: parts", r["parts"], parts)
        yield Check(f"{method}: baseline", r["baseline"], odds["baseline"])
        named = t.classes.searchsorted([odds["called"], odds["against"]])
        yield Check(f"{method}: the two classes", [r["called"], r["against"]], named)
