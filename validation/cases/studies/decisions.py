"""Cut-offs, prediction sets and explanations, from R's own held-out scores."""

from functools import partial
from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import ages_of, batches_of, families, shifted
from ...oracles.calibration import NaiveCalibration, Refits, batch_offsets, refits
from ...oracles.measures import cutoff, log_odds, type_6_quantile
from ...oracles.splits import linear_posteriors, linear_refits, observed, splits_by, summary_splits
from ...oracles.texts import refusal
from ...problems import UNBALANCED, normal, typed
from ..common import refuses, says, shows

case = Catalogue()
_SEARCHED = Tolerance("absolute", 1e-6, "The calibration is found by a search, to about 8 digits.")
_TWO = normal("for cut-offs", (26, 22), 6, seed=29, shift=0.4, new=150)
_THREE = normal("for sets", (44, 25, 51), 3, seed=30, shift=0.7, new=100)
_FIVES = normal("five families", (15, 20), 14, seed=50, shift=0.45, new=20)
_TENS = normal("ten families of three", (10, 20, 30), 2, seed=51, shift=1, new=40)


@case("DEC-1", Evidence.R, "pamr without each row, quantile and qbinom", DIRECT, _TWO)
def cutoffs(t: Trial) -> Checks:
    """Cut-offs and calls for a sensitivity, a specificity and both; on average, or with confidence.

    With a confidence, the cut-off is the order statistic that qbinom names. Two targets each take
    its square root. Between their cut-offs there is no call.
    """
    r = t.r(
        """odds <- function(rows, m) {
  fit <- pamr::pamr.train(list(x = t(x[rows, ]), y = y[rows]), prior = prior, threshold = 0:1 / 4)
  qlogis(pamr::pamr.predict(fit, t(m), 0.25, "posterior")[, 1])
}
held <- sapply(seq_along(y), function(i) odds(-i, x)[i])
cases <- held[y == 1]; rest <- held[y != 1]
sure <- function(v, target, level) sort(v)[qbinom(1 - level, length(v), 1 - target)]
both <- function(level) plogis(c(sure(cases, 0.85, level), -sure(-rest, 0.88, level)))
list(mean = plogis(c(quantile(cases, 1 - 0.85, type = 6), quantile(rest, 0.88, type = 6))),
     each = both(0.8), together = both(sqrt(0.8)), risks = plogis(odds(TRUE, new)))"""
    )
    targets = {"sensitivity": 0.85, "specificity": 0.88}
    options = {"threshold": 0.25, "folds": len(t.y), "positive": "A"}
    for confidence, each, together in ((None, "mean", "mean"), (0.8, "each", "together")):
        fit = partial(t.fit, "nsc", confidence=confidence, **options)
        for (measure, target), expected in zip(targets.items(), r[each], strict=True):
            fitted, name = fit(**{measure: target}), f"a {measure}, confidence={confidence}"
            yield Check(name, expected, fitted.positive_cutoff)
            yield Check(f"{name}: called A", r["risks"] >= expected, fitted.predict(t.new) == "A")
        fitted, (low, high), name = fit(**targets), r[together], f"both, confidence={confidence}"
        yield Check(name, [low, high], [fitted.negative_cutoff, fitted.positive_cutoff])
        calls, is_grey = fitted.predict(t.new), (low <= r["risks"]) & (r["risks"] < high)
        yield Check(f"{name}: no call", is_grey, calls.isna())
        yield Check(f"{name}: called A", r["risks"] >= high, calls == "A")


@case("DEC-1", Evidence.R_FORMULA, "pamr, tuned again without each group", DIRECT, _FIVES)
def unflattered(t: Trial) -> Checks:
    """A tuned rule's cut-off comes from the ranks of rows under tuning that did not count them.

    Give five groups with the same mix of classes, which fixes the folds.
    """
    groups = families(t.codes, 5)
    r = t.r(
        """train <- function(rows)
  pamr::pamr.train(list(x = t(x[rows, ]), y = y[rows]), prior = prior)
path <- train(TRUE)$threshold
odds <- matrix(0, length(y), length(path))
for (g in 0:4) odds[groups == g, ] <- sapply(path, function(at) qlogis(
  pamr::pamr.predict(train(groups != g), t(x[groups == g, ]), at, "posterior")[, 1]))
tuned <- function(rows) {
  errors <- colSums(((odds > 0) != (y == 1))[rows, ])
  odds[, max(which(errors == min(errors)))]
}
own <- tuned(TRUE); moves <- 0 * own
for (g in 0:4) {
  at <- approx(sort(own), xout = rank(round(tuned(groups != g), 8)))$y
  moves[groups == g] <- (at - own)[groups == g]
}
held <- own + moves + ave(moves, y)
list(moved = sum(moves != 0), sensitivity = plogis(quantile(held[y == 1], 0.25, type = 6)),
     specificity = plogis(quantile(held[y != 1], 0.75, type = 6)))""",
        groups=groups,
    )
    yield Check("some rows move", True, r["moved"] > 0)
    for measure in ("sensitivity", "specificity"):
        fitted = t.fit("nsc", groups=groups, calibrate=False, positive="A", **{measure: 0.75})
        yield Check(f"for a {measure}", r[measure], fitted.positive_cutoff)


@case("DEC-1", Evidence.NAIVE, "the adjustments again without each group", _SEARCHED, _FIVES)
def beside_covariates(t: Trial) -> Checks:
    """The same for a given rule with covariates, whose weights are what the rows chose.

    Then add three batches, whose offsets the rows choose too.
    """
    groups, ages, batch = families(t.codes, 5), ages_of(t.codes)[:, None], batches_of(t.codes)

    def odds(rows: np.ndarray, scores: Refits, runs: Any) -> np.ndarray:
        held, sizes, _ = scores
        if runs is not None:
            held = held + batch_offsets(t.codes[rows], held[rows], runs[rows])[runs]
        heeded = np.where(rows[:, None], held, np.nan)
        naive = NaiveCalibration(t.codes, heeded, sizes, t.prior, covariates=ages, batch=runs)
        return log_odds(naive.posteriors(held, ages, sizes), 0)

    for name, x, runs in (("no batches", t.x, None), ("in batches", shifted(t.x, batch), batch)):
        both = None if runs is None else (runs, runs)
        scores = refits(t.codes, x, x, groups, "nsc", both, threshold=0.1)
        own, moves = odds(groups >= 0, scores, runs), np.zeros(len(t.y))
        for out in (groups == group for group in range(5)):
            moves[out] = (np.sort(own)[odds(~out, scores, runs).argsort().argsort()] - own)[out]
        moved = own + moves + (np.bincount(t.codes, moves) / t.counts)[t.codes]
        options: Any = {"threshold": 0.1, "groups": groups, "covariates": ages, "batch": runs}
        for measure in ("sensitivity", "specificity"):
            fitted = hs.fit(t.y, x, "nsc", positive="A", **options | {measure: 0.75})
            expected = cutoff(moved, t.codes == 0, measure, 0.75)
            yield Check(f"{name}: {measure}", expected, fitted.positive_cutoff)


@case("DEC-1", Evidence.REFIT, "a new fit without each group", REFITTED, _FIVES)
def own_covariates(t: Trial) -> Checks:
    """A given logistic rule's cut-off adds its own effect of age to the held-out features' odds."""
    groups, ages, odds = families(t.codes, 5), ages_of(t.codes), np.empty(len(t.y))
    fit = partial(hs.fit, method="logistic", penalty=0.1, l1_ratio=0)
    for own in (groups == group for group in range(5)):
        refit, usual = fit(t.y[~own], t.x[~own], covariates=ages[~own]), ages[~own].mean()
        risks = refit.predict_proba(t.x[own], covariates=np.full(own.sum(), usual))
        odds[own] = special.logit(risks["B"])
    fitted = fit(t.y, t.x, covariates=ages, groups=groups, positive="B", sensitivity=0.75)
    odds += fitted.covariate_effects.to_numpy().item() * (ages - ages.mean())
    yield Check("cut-off", cutoff(odds, t.codes == 1, "sensitivity", 0.75), fitted.positive_cutoff)


def _with_families(t: Trial, gap: float, measure: str, k: int) -> tuple[Any, float, Any]:
    """With class k moved off by a gap: the fit, its cut-off, and new rows with their posteriors."""
    x, new = t.x + gap * (t.codes == k)[:, None], t.new + gap * (t.new_y == t.classes[k])[:, None]
    groups, posterior = families(t.codes), linear_posteriors(t.codes, x, new, t.prior)
    held = linear_refits(t.codes, x, splits_by(groups, t.y), t.prior)
    options: dict[str, Any] = {"groups": groups, "positive": t.classes[k], measure: 0.85}
    expected = cutoff(log_odds(held, k), t.codes == k, measure, 0.85)
    return hs.fit(t.y, x, "lda", **options), expected, (new, posterior)


@case("DEC-1", Evidence.NAIVE, "textbook LDA without each group", REFITTED, _TENS)
def across_a_gap(t: Trial) -> Checks:
    """A cut-off moves into a wide gap between classes; rows below it get the likeliest other."""
    for measure in ("sensitivity", "specificity"):
        for gap, k in ((0, 0), (0, 1), (4, 2), (9, 1)):
            fitted, expected, (new, posterior) = _with_families(t, gap, measure, k)
            name = f"{measure} of {t.classes[k]}, moved by {gap}"
            yield Check(f"{name}: log cut-off", np.log(expected), np.log(fitted.positive_cutoff))
            others = np.where(np.arange(3) == k, -1, posterior).argmax(axis=1)
            calls = np.where(posterior[:, k] >= expected, k, others)
            yield Check(f"{name}: calls", calls, t.classes.searchsorted(fitted.predict(new)))
    # The classes are now so far apart that the two limits cross, and leave no grey zone.
    ends = [_with_families(t, 4, measure, 2)[1] for measure in ("sensitivity", "specificity")]
    options: dict[str, Any] = {"positive": "C", "sensitivity": 0.85, "specificity": 0.85}
    both = hs.fit(t.y, t.x + 4 * (t.y == "C")[:, None], "lda", groups=families(t.codes), **options)
    yield Check("both: the middle", special.logit(ends).mean(), special.logit(both.positive_cutoff))


@case("DEC-1", Evidence.WORKED, "rows that tie with the cut-off", EXACT, _TENS)
def tied_scores(t: Trial) -> Checks:
    """With no feature left all scores tie: a sensitivity calls every row, a specificity none."""
    options: dict[str, Any] = {"threshold": 99, "positive": "A", "groups": families(t.codes)}
    for measure, called in (("sensitivity", "A"), ("specificity", "C")):
        fitted = t.fit("nsc", **options | {measure: 0.8})
        yield Check(f"for a {measure}", [called], fitted.predict(t.new).unique())
        elsewhere = fitted.adapt(priors=[0.1, 0.36, 0.54]).adapt(priors=[0.05, 0.38, 0.57])
        yield Check("the same at another prevalence", [called], elsewhere.predict(t.new).unique())
    yield Check("every class is in every set", True, fitted.predict_set(t.new).all(axis=None))
    lone, odd = np.where(t.place == 4, "D", t.y), t.place % 2 == 1
    prior = np.bincount(t.codes[lone != "D"]) / 59
    likeliest = linear_posteriors(t.codes[odd], t.x[odd], t.x[~odd], prior).argmax(axis=1)
    for aim in ("specificity", "cutoff"):
        options = {"positive": "D", aim: 0.9}
        held = hs.fit(lone, t.x, "lda", **options).cross_validate(1 * odd)
        yield Check(f"a {aim}, in a fold with no case", t.classes[likeliest], held.predicted[~odd])


@case("DEC-1", Evidence.WORKED, "n rows, which support at most n / (n + 1)", EXACT, UNBALANCED)
def too_few_rows(t: Trial) -> Checks:
    """Twelve cases can give a sensitivity of 12/13 and no more; groups count in place of rows."""

    def refused(**options: Any) -> str:
        return refusal(lambda: t.fit("lda", positive="A", **options))

    pairs = t.rank // 2
    allowed = [refused(sensitivity=12 / 13), refused(specificity=48 / 49)]
    allowed += [refused(sensitivity=6 / 7, groups=pairs)]
    yield Check("the most that 12 cases, 48 others and 6 pairs support", ["", "", ""], allowed)
    yield shows("a little more", (0.925, 13, 12, 0.92), refused(sensitivity=0.925))
    yield shows("a sensitivity of 0.95", (0.95, 19, 12, 0.92), refused(sensitivity=0.95))
    yield shows("a specificity of 0.98", (0.98, 49, 48, 0.97), refused(specificity=0.98))
    yield shows("in pairs", (0.9, 9, 6, 0.85), refused(sensitivity=0.9, groups=pairs))
    yield says("rows that are counted", refused(specificity=0.98), "that are not 'A'")
    yield says("cases that are counted", refused(sensitivity=0.95), "rows of 'A'")
    # 0.95 ** 45 is the first power below 0.1, and 0.825 ** 12 is about 0.1.
    sure = refused(sensitivity=0.95, confidence=0.9)
    yield shows("with a confidence of 0.9", (0.95, 0.9, 45, 12, 0.82), sure)
    yield refuses("no cut-off", "no cut-off", lambda: t.fit("lda", positive="A").positive_cutoff)


@case("DEC-2", Evidence.R_FORMULA, "MASS::lda(CV = TRUE), quantile(type = 6)", EXACT, _THREE)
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


@case("DEC-2", Evidence.NAIVE, "textbook LDA, on the rows that each fit got", EXACT, _TENS)
def sets_of_small_classes(t: Trial) -> Checks:
    """Nine rows set a limit at the level 0.9, and eight do not; a class's only row sets none.

    Cut the classes to 9, 8, 30 and 1 rows. Make one new row incomplete.
    """
    order = t.codes.argsort(kind="stable")
    rows = np.r_[order[:9], order[10:18], order[30:], order[20]]
    codes = np.repeat(range(4), [9, 8, 30, 1])
    x, prior = t.x[rows], np.bincount(codes) / len(codes)
    fitted, observer = observed(codes, x, missing="drop")
    held = linear_refits(codes, x, summary_splits(fitted, observer), prior)[:-1]
    own = np.array([log_odds(row, k) for row, k in zip(held, codes, strict=False)])
    posterior, new = linear_posteriors(codes, x, t.new, prior), observer.untagged(t.new)
    odds, new[0, -1] = np.column_stack([log_odds(posterior, k) for k in range(4)]), np.nan
    for level, needed in ((0.9, 9), (0.3, 1), (47 / 48, 47), (0.98, 49)):
        pooled = type_6_quantile(own, 1 - level) if len(own) >= needed else -np.inf
        members = (own[codes[:-1] == k] for k in range(4))
        limits = [type_6_quantile(m, 1 - level) if len(m) >= needed else pooled for m in members]
        sets = odds >= limits
        sets[~sets.any(axis=1)] = np.eye(4)[posterior[~sets.any(axis=1)].argmax(axis=1)]
        sets[0] = True
        found = fitted.predict_set(new) if level == 0.9 else fitted.predict_set(new, level=level)
        yield Check(f"level {level:.3g}", sets, found)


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


@case("SEL-1", Evidence.R_FORMULA, "MASS::lda and solve; pamr's centroids", DIRECT, UNBALANCED)
def explanations(t: Trial) -> Checks:
    """Each feature's part in the log odds of a call against the next likeliest class."""
    for method, options in (("lda", {}), ("nsc", {"threshold": 0.25})):
        r, parts = t.r(_RULES[method] + _PARTS), t.fit(method, **options).explain(t.new)
        odds = parts.attrs["odds"]
        yield Check(f"{method}: parts", r["parts"], parts)
        yield Check(f"{method}: baseline", r["baseline"], odds["baseline"])
        named = t.classes.searchsorted([odds["called"], odds["against"]])
        yield Check(f"{method}: the two classes", [r["called"], r["against"]], named)


@case("DEC-1", Evidence.R_FORMULA, "MASS::lda, pamr.indeterminate", DIRECT, UNBALANCED)
def costs(t: Trial) -> Checks:
    """Calls of least expected cost, and indeterminate calls."""
    costs = np.array([[0, 9, 4], [1, 0, 1], [1, 3, 0]])
    r = t.r(
        """p <- predict(MASS::lda(x, y))$posterior
cheapest <- max.col(-p %*% costs, "first")
list(cheapest = cheapest - 1, cost = mean(costs[cbind(y, cheapest)]),
     open = is.na(pamr::pamr.indeterminate(p, 0.4)))""",
        costs=costs,
    )
    fitted = t.fit("lda", costs=costs)
    yield Check("calls", r["cheapest"], t.classes.searchsorted(fitted.predict()))
    yield Check("mean cost", r["cost"], fitted.resubstitution().mean_cost)
    yield Check("indeterminate rows", r["open"], t.fit("lda").predict(min_gap=0.4).isna())


_MIRRORED = typed("mirrored", "A = -3, -2, -1 and B = 1, 2, 3.", [0], A=[-3, -2, -1], B=[1, 2, 3])


@case("DEC-1", Evidence.WORKED, "by symmetry, 0 is a tie", EXACT, _MIRRORED)
def tied_classes(t: Trial) -> Checks:
    """A tie goes to the class that comes first in the training rows, whatever its name."""
    renamed = np.where(t.y == "A", "Z", t.y)
    yield Check("renamed", ["Z"], hs.fit(renamed, t.x, "lda").predict(t.new))
    for method, own in {"lda": {}, "qda": {}, "distance": {}, "nsc": {"threshold": 0.5}}.items():
        yield Check(method, ["A"], t.fit(method, **own).predict(t.new))
    # The pooled variance is 1, so the log odds of B are 4x: a cost of 3 ties at −log(3) / 4.
    steps = np.array([[-1e-8], [0], [1e-13], [1e-8]])
    yield Check("but no more than rounding", list("AAAB"), t.fit("lda").predict(steps))
    costly = t.fit("lda", costs=[1, 3])
    yield Check("with costs", list("AAAB"), costly.predict(steps - np.log(3) / 4))
