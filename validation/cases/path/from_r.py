"""The R package, called from R as its users call it. Only `hdlss_validate` runs these cases."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.inputs.reticulate import values_from_r

from ...agreement import DIRECT, EXACT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.connection import Answer, Connection
from ...problems import SMALL, UNBALANCED
from .reading import folder

ONLY_FROM_R = "the R package, which hdlss_validate() qualifies from R"
case = Catalogue()
_r_case = partial(case, absent=ONLY_FROM_R)
_PYTHON = "the Python package, with the same data and options"
# The levels are not in alphabetical order, and `turn` is not its own inverse.
_PRELUDE = """levels(y) <- c("mid", "low", "high"); rownames(x) <- paste0("s", seq_along(y))
d <- data.frame(y, x); turn <- function(n) c(2:n, 1); turned <- new[, turn(ncol(new))]
hdlss <- hdlssstat::hdlss; lda <- function(...) hdlss(..., method = "lda")
posterior <- function(...) predict(..., type = "posterior")
"""


def _in_r(t: Trial, code: str) -> Answer:
    with values_from_r(True):
        return Connection().run(_PRELUDE + code, {"x": t.x, "y": t.codes + 1, "new": t.new})


def _pairs(t: Trial, code: str) -> Checks:
    """R code that calls check(quantity, expected, actual) for each comparison."""
    start = """found <- list()
check <- function(name, ...) found[paste(name, 1:2)] <<- lapply(list(...), unname)
"""
    found = _in_r(t, f"{start}{code}\nfound")
    for name in list(found)[::2]:
        yield Check(name.removesuffix(" 1"), found[name], found[f"{name[:-1]}2"])


@_r_case("RPK-1", Evidence.R, "MASS::lda and MASS::qda", DIRECT, UNBALANCED)
def fronts(t: Trial) -> Checks:
    """A matrix, a data frame, a formula and a pamr list give MASS's posteriors, matched by name."""
    return _pairs(
        t,
        """mass <- function(fit, rows = new) predict(fit, rows)$posterior
plain <- mass(MASS::lda(x, y))
check("a matrix, with new columns in another order", plain, posterior(lda(x, y), turned))
check("a data frame", plain, posterior(lda(d, "y"), data.frame(id = "a", turned)))
check("a formula", plain, posterior(lda(y ~ ., d), as.data.frame(turned)))
check("a pamr list", plain, posterior(lda(list(x = t(x), y = y)), t(turned)))
named <- setNames(y, rownames(x))[turn(length(y))]
check("labels in another order", plain, posterior(lda(x, named), new))
check("one row", plain[1, , drop = FALSE], posterior(lda(x, y), turned[1, ]))
given <- c(low = 0.3, high = 0.5, mid = 0.2)
check("priors by name", mass(MASS::qda(x, y, prior = c(0.2, 0.3, 0.5))),
      posterior(hdlss(x, y, "qda", priors = given), new))
costs <- matrix(c(0, 1, 30, 40, 0, 1, 1, 9, 0), 3, dimnames = list(levels(y), levels(y)))
check("costs by name", apply(plain %*% costs, 1, which.min),
      predict(lda(x, y, costs = costs[turn(3), 3:1]), new))
d$site <- gl(3, 1, nrow(d))
terms <- y ~ V1 * V2 + exp(V3 / 9) + site
check("factors, terms and a subset", mass(MASS::lda(terms, d, subset = V4 > -2), d),
      posterior(hdlss(terms, d, "lda", subset = V4 > -2), d))
whole <- data.frame(y, V1 = as.integer(100 * d$V1), V2 = d$V2, high = d$V3 > 0)
gappy <- whole; gappy$V1[2] <- NA; gappy$high[5] <- NA; gappy$y[9] <- NA
check("each type of NA", mass(MASS::lda(y ~ ., gappy), whole),
      posterior(lda(y ~ ., gappy, missing = "drop"), whole))""",
    )


@_r_case("RPK-1", Evidence.R, "MASS::lda, with CV = TRUE, and table", REFITTED, UNBALANCED)
def results(t: Trial) -> Checks:
    """Calls, held-out figures and a test set's confusion come back in the order of the levels."""
    return _pairs(
        t,
        """fit <- lda(x, y); mass <- MASS::lda(x, y); left <- MASS::lda(x, y, CV = TRUE)
check("calls", predict(mass, new)$class, predict(fit, new))
check("priors", mass$prior, fit$priors)
check("sizes of the scores", abs(predict(mass, new)$x), abs(predict(fit, new, type = "scores")))
held <- hdlssstat::loo(fit); counts <- table(y, left$class)
check("held-out posteriors", left$posterior, held$posterior)
check("confusion, true classes in rows", counts, held$confusion)
check("error", mean(left$class != y), hdlssstat::error_estimate(fit)$error_rate)
check("sensitivities", diag(counts) / rowSums(counts), held$sensitivity)
folds <- rep(1:3, length.out = length(y)); expected <- left$posterior
for (k in 1:3) {
  rest <- MASS::lda(x[folds != k, ], y[folds != k], prior = mass$prior)
  expected[folds == k, ] <- predict(rest, x[folds == k, ])$posterior
}
listed <- split(seq_along(y), folds)
check("folds as pamr lists them", expected, hdlssstat::cross_validate(fit, listed)$posterior)
truth <- y[seq_len(nrow(new))]; test <- hdlssstat::evaluate(fit, turned, as.character(truth))
check("a test set", table(truth, predict(mass, new)$class), test$confusion)""",
    )


@_r_case("RPK-1", Evidence.CONSTRUCTED, "the names that went in", EXACT, UNBALANCED)
def names_and_refusals(t: Trial) -> Checks:
    """Results carry R's names and levels, and bad input is an error of the documented class."""
    return _pairs(
        t,
        """fit <- lda(x, factor(y, c(levels(y), "unused")))
check("levels of the calls", c(levels(y), "unused"), levels(predict(fit, new)))
check("names of the posteriors", c("s3", "s1", levels(y)),
      unlist(dimnames(posterior(fit, x[c(3, 1), ]))))
kind <- function(code) tryCatch(class(code)[1], error = function(e) class(e)[1])
x[2, 3] <- NA
check("a gap", "hdlss_data_error", kind(lda(x, y)))
check("an absent feature", "hdlss_data_error", kind(predict(fit, new[, -2])))
check("a term that learns from all rows", "hdlss_data_error", kind(lda(y ~ scale(V1), d)))
check("a misspelt option", "hdlss_option_error", kind(lda(y ~ ., d, shrinkge = 0)))
check("a misspelt argument", "hdlss_option_error", kind(predict(fit, new_data = new)))""",
    )


@_r_case("RPK-1", Evidence.INVARIANT, _PYTHON, DIRECT, SMALL)
def same_as_python(t: Trial) -> Checks:
    """Every method gives Python's answers, as does a study with batches, covariates and gaps."""
    r = _in_r(
        t,
        """methods <- c("auto", "rank", "nsc", "lda", "qda", "distance", "mfa")
found <- sapply(methods, function(m) posterior(hdlss(x, y, m), turned), simplify = FALSE)
places <- seq_along(y) - 1; d$V2[3] <- NA
d <- cbind(d, pair = places %/% 2, run = places %% 2, age = places %% 5)
study <- hdlss(y ~ ., d, "nsc", threshold = 0.5, groups = pair, batch = run, covariates = age,
               missing = "impute", preprocess = list(list("screen", 9)), seed = 2)
c(found, list(study = posterior(study, d[1:4, ])))""",
    )
    for method in list(r)[:-1]:
        yield Check(method, t.fit(method).predict_proba(t.new), r[method])
    places, x = t.place, t.x.copy()
    x[2, 1] = np.nan
    about: dict[str, Any] = {"batch": places % 2, "covariates": places % 5}
    options: dict[str, Any] = {"missing": "impute", "preprocess": [("screen", 9)], "seed": 2}
    study = hs.fit(t.y, x, "nsc", threshold=0.5, groups=places // 2, **about, **options)
    first = {name: values[:4] for name, values in about.items()}
    yield Check("a study", study.predict_proba(x[:4], **first), r["study"])


@_r_case("RPK-1", Evidence.R, "MASS::lda", DIRECT, UNBALANCED)
def saving(t: Trial) -> Checks:
    """A fit survives saveRDS, and a model file passes between R and Python."""
    with folder() as place:
        path = (place / "model.hdlss").as_posix()
        r = _in_r(
            t,
            f"""fit <- lda(x, y, priors = c(low = 0.3, high = 0.5, mid = 0.2))
again <- unserialize(serialize(fit, NULL)); hdlssstat::write_model(fit, r"({path})")
mass <- function(...) MASS::lda(x, y, prior = c(0.2, 0.3, 0.5), ...)
list(mass = predict(mass(), new)$posterior, restored = posterior(again, turned),
     read = posterior(hdlssstat::read_model(r"({path})"), turned),
     left = mass(CV = TRUE)$posterior, refitted = hdlssstat::loo(again)$posterior)""",
        )
        loaded = hs.load(path)
    yield Check("a restored fit", r["mass"], r["restored"])
    yield Check("its held-out posteriors", r["left"], r["refitted"])
    yield Check("a model file, in R", r["mass"], r["read"])
    new = pd.DataFrame(t.new, columns=["V1", "V2", "V3", "V4"])
    yield Check("in Python", r["mass"], loaded.predict_proba(new))
