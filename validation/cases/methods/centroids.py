"""Nearest shrunken centroids: against pamr; and their folds, permutations and lists of features."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import differences, naive, seeded
from ...oracles.limits import lowered
from ...problems import KHAN, WIDE, drawn_by_case, normal
from ..common import AFRESH, named

case = Catalogue()
_THREE = normal("wide, three priors", (6, 10, 15), 40, seed=4, shift=0.4, prior=(0.3, 0.2, 0.5))

_PATH = """data <- list(x = t(x), y = y)
train <- function(...) pamr::pamr.train(data, prior = prior, remove.zeros = FALSE, ...)
fit <- train({options})
along <- function(what) sapply(fit$threshold, what, simplify = "array")
at <- function(delta, type) pamr::pamr.predict(fit, t(new), delta, type = type)
list(threshold = fit$threshold, scale = fit$threshold.scale,
     centroids = along(function(delta) at(delta, "centroid")[seq(1, ncol(x), stride), ]),
     selected = along(function(delta) seq_len(ncol(x)) %in% at(delta, "nonzero")),
     posterior = along(function(delta) at(delta, "posterior")))"""
_ADAPTED = """threshold.scale = pamr::pamr.adaptthresh(do.call(
  pamr::pamr.train, list(data, prior = prior)))"""
_PAMR = "pamr.train and pamr.predict"
_ADAPTIVE_PAMR = "pamr.train, pamr.predict and pamr.adaptthresh"


def _along_path(t: Trial, name: str, in_r: str, stride: int = 1, **options: Any) -> Checks:
    r = t.r(_PATH.format(options=in_r), stride=stride)
    first = t.fit("nsc", threshold=0, folds=2, **options)
    if options.get("threshold_scale") == "adaptive":
        yield Check(f"{name}: scales", r["scale"], first.threshold_scale)
        options["threshold_scale"] = list(first.threshold_scale)
    thresholds = first.path["threshold"]
    fits = [t.fit("nsc", threshold=delta, folds=2, **options) for delta in thresholds]
    with lowered(SPLITS=1):  # the features' stability has a case of its own
        selected = [fit.feature_names.isin(fit.selected_features.index) for fit in fits]
    yield Check(f"{name}: thresholds", r["threshold"], thresholds)
    yield Check(f"{name}: centroids", r["centroids"], np.dstack([f.params[::stride] for f in fits]))
    yield Check(f"{name}: selected features", r["selected"], np.column_stack(selected))
    posteriors = np.dstack([fit.predict_proba(t.new) for fit in fits])
    yield Check(f"{name}: posteriors", r["posterior"], posteriors)
    errors = [np.mean(fit.predict(t.x) != t.y) for fit in fits[::6]]
    yield Check(f"{name}: the path's training errors", errors, first.path["training_error"][::6])


@case("NSC-1", Evidence.R, _ADAPTIVE_PAMR, DIRECT, _THREE)
def options_along_path(t: Trial) -> Checks:
    """Shrunken centroids under each option, at all 30 thresholds."""
    scales = [1 + k / 2 for k in range(len(t.classes))]
    yield from _along_path(t, "default", "")
    yield from _along_path(t, "offset 20%", "offset.percent = 20", offset_percent=20)
    for sign in ("positive", "negative"):
        yield from _along_path(t, sign, f'sign.contrast = "{sign}"', sign_contrast=sign)
    yield from _along_path(t, "reference class", 'hetero = "2"', hetero=t.classes[1])
    yield from _along_path(t, "unstandardised", "scale.sd = FALSE", standardize=False)
    yield Check("unstandardised: s₀", 0, t.fit("nsc", threshold=0, standardize=False).s0)
    given = f"threshold.scale = c({', '.join(map(str, scales))})"
    yield from _along_path(t, "class scales", given, threshold_scale=scales)
    yield from _along_path(t, "adaptive", _ADAPTED, threshold_scale="adaptive")


@case("NSC-1", Evidence.R, _ADAPTIVE_PAMR, DIRECT, KHAN)
def sampled_path(t: Trial) -> Checks:
    """Plain and adaptive paths, with the centroids of every 50th gene."""
    yield from _along_path(t, "default", "", 50)
    yield from _along_path(t, "adaptive", _ADAPTED, 50, threshold_scale="adaptive")


_OVERLAPPING = drawn_by_case("overlapping", "28 problems of 2 to 4 normal classes in 25 features.")


@case("NSC-1", Evidence.R, _ADAPTIVE_PAMR, DIRECT, _OVERLAPPING)
def adaptive_scales(t: Trial) -> Checks:
    """The class-wise threshold scales that the search finds.

    Give R the classes in order of first appearance, by which the package settles ties.
    """
    for seed, counts in enumerate([(5, 9, 12, 8), (14, 6, 9), (8, 8, 8), (7, 15)] * 7, 59):
        own = t.on(normal("", counts, 25, seed, shift=0.35))
        code = "prior <- prior[unique(y)]; data <- list(x = t(x), y = factor(match(y, unique(y))))"
        expected = own.r(f"{code}\nlist({_ADAPTED})")["threshold.scale"]
        found = own.fit("nsc", threshold=0, threshold_scale="adaptive").threshold_scale
        yield Check(f"classes of {counts}, seed {seed}", expected, found[[*dict.fromkeys(own.y)]])


@case("NSC-1 NSC-2", Evidence.R_FORMULA, _PAMR, DIRECT, WIDE)
def threshold_by_feature(t: Trial) -> Checks:
    """A threshold for each feature, and the table of selected features."""
    thresholds = np.where(np.arange(t.x.shape[1]) % 2, 0.25, 0.75)
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
at <- function(j) pamr::pamr.predict(fit, t(new), delta[j], type = "centroid")[j, ]
centroids <- t(sapply(seq_along(delta), at))
contrast <- t(t((fit$centroids - fit$centroid.overall) / fit$sd) / c(fit$se.scale))
list(centroids = centroids, scores = (centroids - fit$centroid.overall) / fit$sd,
     peak = apply(abs(contrast), 1, max), s0 = fit$offset)""",
        delta=thresholds,
    )
    fitted = t.fit("nsc", threshold=thresholds)
    table, kept = fitted.selected_features.sort_index(), r["peak"] > thresholds
    yield Check("centroids", r["centroids"].T, fitted.centroids)
    yield Check("thresholds", thresholds, fitted.threshold)
    yield Check("s0", r["s0"], fitted.s0)
    yield Check("scores of selected features", r["scores"][kept], table[t.classes])
    yield Check("thresholds at which they drop out", r["peak"][kept], table["max_threshold"])


@case("NSC-1", Evidence.R_FORMULA, "pamr.train on each fold", DIRECT, _THREE)
def tuning(t: Trial) -> Checks:
    """The tuning curve and the threshold it picks, one row to a fold."""
    costs = [20] + [1] * (len(t.classes) - 1)
    r = t.r(
        """train <- function(rows) pamr::pamr.train(
  list(x = t(x[rows, ]), y = y[rows]), prior = prior, remove.zeros = FALSE)
full <- train(seq_along(y))
folds <- lapply(-seq_along(y), train)
held <- function(delta) t(sapply(seq_along(y), function(i)
  pamr::pamr.predict(folds[[i]], t(x[c(i, i), ]), delta, type = "posterior")[1, ]))
curve <- lapply(full$threshold, held)
errors <- sapply(curve, function(p) mean(max.col(p, "first") != as.integer(y)))
sizes <- pmin(pmax(prior * length(y), table(y) - 1), table(y) + 1)
least <- function(costs) {
  risks <- sapply(curve, function(p)
    sum((prior / sizes)[y] * costs[cbind(y, max.col(-p %*% costs, "first"))]))
  max(full$threshold[risks < min(risks) + 1e-12])
}
wrong <- 1 - diag(nlevels(y)); best <- least(wrong)
list(cv_error = errors, training_error = full$errors / length(y), n_features = full$nonzero,
     cv_log_loss = sapply(curve, function(p) -mean(log(p[cbind(seq_along(y), y)]))),
     best = best, cheapest = least(wrong * costs), loo = held(best))""",
        costs=costs,
    )
    fitted = t.fit("nsc", folds=len(t.y))
    for column in ("n_features", "training_error", "cv_error", "cv_log_loss"):
        yield Check(f"path: {column}", r[column], fitted.path[column])
    yield Check("chosen threshold", r["best"], fitted.threshold)
    costly = t.fit("nsc", folds=len(t.y), costs=costs)
    yield Check("chosen threshold, under costs", r["cheapest"], costly.threshold)
    left_out = t.fit("nsc", threshold=r["best"]).loo().posterior
    yield Check("leave-one-out posteriors at that threshold", r["loo"], left_out)


_FORMULAS = "the formulas, on the folds and permutations that the seed defines"
_FEW_SHIFTED = normal("mostly noise", (7, 9, 12), 40, seed=49, shift=0.25)


@case("NSC-2", Evidence.NAIVE, _FORMULAS, DIRECT, WIDE)
def support(t: Trial) -> Checks:
    """The ten-fold tuning curve, and the selected features' order, stability and q-values."""

    def peaks(rows: Any) -> np.ndarray:
        return np.abs(naive.contrasts(t.codes[rows], t.x[rows])[0]).max(axis=0)

    fitted, whole = t.fit("nsc", threshold=0.8), peaks(slice(None))
    losses = np.zeros(30)
    for test, kept in seeded.dealt(t.codes, 10):
        for step, threshold in enumerate(np.linspace(0, whole.max(), 30)):
            scores = naive.centroid_scores(t.codes[kept], t.x[kept], t.x[test], threshold)[0]
            logs = special.log_softmax(scores + np.log(t.prior), axis=1)
            losses[step] -= np.choose(t.codes[test], logs.T).sum() / len(t.y)
    yield Check("held-out log loss along the path", losses, fitted.path["cv_log_loss"])
    table, order = fitted.selected_features, np.argsort(-whole)[: np.sum(whole > 0.8)]
    halves = [kept for repeat in range(10) for _, kept in seeded.dealt(t.codes, 2, repeat)]
    yield Check("features, strongest first", order, table.index)
    stability = np.mean([peaks(half) > 0.8 for half in halves], axis=0)
    yield Check("stability", stability[order], table["stability"])
    # A tuned rule is tuned again in each half, on five folds.
    with lowered(SPLITS=1):
        tuned = t.fit("nsc").selected_features["stability"]
    refits = (hs.fit(t.y[h], t.x[h], "nsc", folds=5, priors=[*t.prior]) for h in halves[:2])
    stability = np.mean([tuned.index.isin(each.required_features) for each in refits], axis=0)
    yield Check("stability when tuned", stability, tuned)
    yield Check("q-values", differences.q_values(t.codes, t.x)[order], table["q_value"])
    # A few extreme values can fill a small class, which widens the null distribution.
    few, tailed = 1 * (t.place < 4), 3 + t.x**3
    for name, form in (("dense", np.asarray), ("sparse", sparse.csr_array)):
        with lowered(SPLITS=1):
            table = hs.fit(few, form(tailed), "nsc", threshold=0, groups=False).selected_features
        expected = differences.q_values(few, tailed)[table.index]
        yield Check(f"heavy tails in a class of 4, {name}", expected, table["q_value"])


@case("NSC-2", Evidence.NAIVE, _FORMULAS, DIRECT, WIDE)
def false_discovery_rate(t: Trial) -> Checks:
    """The permutation false discovery rate along the path.

    Add a constant feature. For the second table, lower the limit on the null values that are kept.
    """
    x = np.insert(t.x, 0, 7, axis=1)
    d, _, s0 = naive.contrasts(t.codes, t.x)
    labellings = (seeded.permuted(t.codes, draw) for draw in range(100))
    null = np.stack([naive.contrasts(y, t.x, s0=s0)[0] for y in labellings])
    fit: Any = partial(hs.fit, t.y, x, "nsc", threshold=0.5)
    plain, one_sided = fit(), fit(sign_contrast="positive", threshold_scale="adaptive")
    scales = one_sided.threshold_scale.to_numpy()
    with lowered(_NULL_VALUES=1000):
        thinned = one_sided.fdr(20)
    for name, table, size, units, draws, stride in (
        ("plain", plain.fdr(), np.abs, 1, 100, 1),
        ("positive, scaled", thinned, np.positive, scales[:, None], 20, 3),
    ):
        own, drawn = d / units, null[:draws] / units
        low, high = np.quantile(drawn[..., ::stride], [0.25, 0.75])
        share = min(1, 2 * np.mean((low < own) & (own < high)))
        limits = np.sort(np.r_[0.5, np.linspace(0, size(own).max(), 30)[:-1]])
        called = (size(own).max(axis=0)[:, None] > limits).sum(axis=0)
        by_chance = (size(drawn).max(axis=1)[..., None] > limits).sum(axis=1)
        median, upper = np.minimum(1, share * np.quantile(by_chance, [0.5, 0.9], axis=0) / called)
        yield Check(f"{name}: share of null features", share, table.attrs["null_share"])
        columns = {"threshold": limits, "n_features": called, "false_features": called * median}
        for column, expected in (columns | {"fdr": median, "fdr_90": upper}).items():
            yield Check(f"{name}: {column}", expected, table[column])


@case("NSC-1", Evidence.REFIT, AFRESH, REFITTED, normal("tiny", (2, 5, 7), 24, seed=50))
def closed_form(t: Trial) -> Checks:
    """Shrunken centroids' leave-one-out under each option, and where a row holds all the spread."""
    lone = t.place == 3
    spiked = np.column_stack([t.x, 7 + 0 * lone, 5.0 * lone, t.x[:, 0] + 1e7 * np.roll(lone, 1)])
    settings: list[tuple[np.ndarray, dict[str, Any]]] = [
        *((t.x, {"threshold": threshold}) for threshold in (0, 0.7, 1.2, 1.6)),
        (t.x, {"threshold": 0.3, "sign_contrast": "positive", "offset_percent": 100}),
        (t.x, {"threshold": 0.3, "sign_contrast": "negative", "offset_percent": 0}),
        (t.x, {"threshold": 0.9, "threshold_scale": [0.4, 1, 2]}),
        (t.x, {"threshold": [0.1, 0.9] * 12}),
        (t.x, {"threshold": 0.3, "standardize": False}),
        (t.x, {"threshold": 0.3, "hetero": "B"}),
        (t.x[:, :4], {"threshold": 0.3, "threshold_scale": "adaptive"}),
        (t.x, {"folds": 2, "calibrate": False}),
        (t.x / 100, {"threshold": 1}),
        (spiked, {"threshold": 0.5}),
        (np.column_stack([t.x[:, :2], np.outer(t.codes, [1, 2, 3])]), {"threshold": 0.5}),
    ]
    for number, (x, options) in enumerate(settings, 1):
        expected = naive.refitted(t.y, x, range(len(x)), "nsc", t.prior, **options)
        with lowered(CACHE_CELLS=12):  # so that rows are left out two at a time, or singly
            actual = hs.fit(t.y, x, "nsc", groups=False, **options).loo().posterior
        yield Check(f"{number}: {named('nsc', options)}"[:60], expected, actual)


@case("NSC-1 NSC-2", Evidence.NAIVE, "the formulas", DIRECT, _FEW_SHIFTED)
def unusual_features(t: Trial) -> Checks:
    """Features that are constant within classes, and a threshold for each feature."""
    x, new = (np.pad(rows[:, :3], [(0, 0), (0, 5)]) for rows in (t.x, t.new))
    x[:, 3:] = np.outer(t.codes, [0.25, 0.5, -0.25, 1, 0])
    scores = naive.centroid_scores(t.codes, x, new, 0.2)[0] + np.log(t.prior)
    found = hs.fit(t.y, x, "nsc", threshold=0.2).predict_proba(new, allow_shift=True)
    yield Check("posteriors", special.softmax(scores, axis=1), found)
    flat: Any = hs.fit(t.y, x[:, 3:], "nsc", threshold=0.2, groups=False)
    yield Check("s₀ of those alone", np.median(x[:, 3:-1].std(axis=0, ddof=1)), flat.s0)
    peaks = np.abs(naive.contrasts(t.codes, t.x)[0]).max(axis=0)
    thresholds = peaks - np.arange(1, 41) * peaks.min() / 41
    with lowered(SPLITS=1):
        table = t.fit("nsc", threshold=thresholds).selected_features
    yield Check("first are those that clear their own by most", range(39, -1, -1), table.index)
    yield Check("their greatest thresholds", peaks[::-1], table["max_threshold"])
    with lowered(SPLITS=1):
        table = hs.fit(t.y, np.tile(t.x[:, :2], 20), "nsc", threshold=0).selected_features
    yield Check("copies keep their order", [2] * 19, np.diff(table.index[:20]))
