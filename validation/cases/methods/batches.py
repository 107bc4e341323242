"""Batches: their alignment and offsets, and the figures that credit only what lies within them."""

from typing import Any

import numpy as np
from scipy import special

import hdlssstat as hs

from ...agreement import DIRECT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...designs import batches_of, shifted
from ...oracles.witness import Witness
from ...problems import normal

case = Catalogue()
_STUDY = normal("for batches", (17, 19), 5, seed=22, shift=0.5, new=15)
# A batch is brought to the mean and the pooled variances of the training rows.
_ALIGN = """onto <- function(own, centre, pooled, m = 10) {
  n <- nrow(own); ratios <- (n - 1) * apply(own, 2, var) / pooled
  gain <- sqrt((n - 1 + m) / (ratios + m * median(ratios) / (n - 1)))
  function(m) t((t(m) - colMeans(own)) * gain + centre)
}
each <- function(m, batch, line) {
  for (k in unique(batch)) m[batch == k, ] <- line(k)(m[batch == k, , drop = FALSE])
  m
}
train <- function(x, y, batch) {
  pooled <- colSums(resid(lm(x ~ factor(batch)))^2) / (nrow(x) - length(unique(batch)))
  line <- function(k) onto(x[batch == k, ], colMeans(x), pooled)
  aligned <- each(x, batch, line); second <- as.numeric(y == 2)
  effect <- coef(lm(aligned ~ second + factor(batch)))["second", ]
  later <- function(k) function(m) {
    n <- sum(batch == k); wider <- sqrt((n + 1) * (n + 11) / (n - 1) / (n + 9))
    t((t(line(k)(m)) - colMeans(x)) / wider + colMeans(x))
  }
  restored <- aligned + outer(ave(second, batch) - mean(second), effect)
  fit <- pamr::pamr.train(list(x = t(restored), y = y), prior = prior, threshold = c(0, 0.3))
  odds <- function(m) qlogis(pamr::pamr.predict(fit, t(rbind(m, m)), 0.3, "posterior")[, 2])
  list(line = later, restored = restored,
       used = pamr::pamr.predict(fit, t(x), 0.3, "nonzero"),
       odds = function(m) odds(m)[seq_len(nrow(m))])
}
whole <- train(x, y, batch)
known <- each(new, new_batch, whole$line)
held <- sapply(seq_along(y), function(i) {
  part <- train(x[-i, ], y[-i], batch[-i]); part$odds(part$line(batch[i])(x[i, , drop = FALSE]))
})
second <- as.numeric(y == 2)
both <- lm(held ~ second + factor(batch)); effect <- coef(both)[["second"]]
real <- plogis((BIC(lm(held ~ factor(batch))) - BIC(both)) / 2) * (effect > 0)
offset <- tapply(real * effect * second - held, batch, mean)
offset <- offset - mean(offset[batch + 1])
p <- c(plogis(whole$odds(known) + offset[new_batch + 1]))
"""


@case("PRE-4", Evidence.R_FORMULA, "var, lm, and pamr without each row", DIRECT, _STUDY)
def alignment(t: Trial) -> Checks:
    """Aligned rows, posteriors with each known batch's offset, and log odds at a new site."""
    batch, new_batch = batches_of(t.codes), np.arange(len(t.new)) % 3
    x, new = shifted(t.x, batch), shifted(t.new, new_batch)
    code = """# Only the features that the rule uses are read from a new site.
site <- new + 2; own <- site[, whole$used]; usual <- whole$restored[, whole$used]
centre <- colMeans(usual); variance <- apply(usual, 2, var)
noise <- (5 * variance + nrow(own) * apply(own, 2, var)) / (5 + nrow(own))
ratio <- nrow(own) * mean((colMeans(own) - centre)^2 / pmin(noise, 4 * variance))
site[, whole$used] <- own + (1 - 1 / ratio) * (onto(own, centre, variance, 5)(own) - own)
list(restored = whole$restored, known = known, p_known = p, site = diff(whole$odds(site)))"""
    r = t.r(_ALIGN + code, x=x, new=new, batch=batch, new_batch=new_batch)
    witness = Witness()
    fitted: Any = hs.fit(t.y, x, "rank", batch=batch, preprocess=[witness])
    yield Check("training rows", r["restored"], witness.fitted[0])
    yield Check("rows of known batches", r["known"], witness.prepared(fitted, new, batch=new_batch))
    fitted = hs.fit(t.y, x, "nsc", threshold=0.3, folds=len(x), batch=batch)
    yield Check("P(B), known batch", r["p_known"], fitted.predict_proba(new, batch=new_batch)["B"])
    alone = fitted.predict_proba(new[1:2], batch=new_batch[1:2])["B"]
    yield Check("P(B), one row by itself", r["p_known"][1:2], alone)
    risks = fitted.adapt(new + 2, mix="training").predict_proba(new + 2)["B"]
    yield Check("differences in log odds at a new site", r["site"], np.diff(special.logit(risks)))


@case("PRE-4", Evidence.R_FORMULA, "pamr, and pROC::auc in each batch", DIRECT, _STUDY)
def cohorts(t: Trial) -> Checks:
    """A test set has figures for each batch, and its AUC compares rows within them."""
    batch, new_batch = batches_of(t.codes), batches_of(t.new_codes)
    x, new = shifted(t.x, batch), shifted(t.new, new_batch)
    code = """missed <- (p > 0.5) != truth
by_batch <- t(sapply(0:2, function(k) with(data.frame(p, truth, missed)[new_batch == k, ],
  c(length(p), mean(missed), mean(tapply(missed, truth, mean)),
    pROC::auc(truth, p, direction = "<")))))
list(p = p, by_batch = by_batch,
     auc = weighted.mean(by_batch[, 4], apply(table(new_batch, truth), 1, prod)))"""
    r = t.r(_ALIGN + code, x=x, new=new, batch=batch, new_batch=new_batch, truth=t.new_codes)
    fitted = hs.fit(t.y, x, "nsc", threshold=0.3, folds=len(x), batch=batch)
    test = fitted.evaluate(t.new_y, new, batch=new_batch)
    yield Check("P(B)", r["p"], test.posterior["B"])
    yield Check("AUC within batches", r["auc"], test.auc)
    for place, name in enumerate(("rows", "error", "balanced_error", "auc")):
        yield Check(f"{name} of each batch", r["by_batch"][:, place], test.by_batch[name])
