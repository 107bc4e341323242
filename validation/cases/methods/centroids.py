"""Nearest shrunken centroids, against pamr."""

from typing import Any

import numpy as np

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.limits import lowered
from ...problems import KHAN, WIDE, drawn_by_case, normal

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
