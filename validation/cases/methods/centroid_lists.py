"""Shrunken centroids' folds, permutations and lists of features."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, special

import hdlssstat as hs

from ...agreement import DIRECT, REFITTED, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import differences, naive, seeded
from ...oracles.limits import lowered
from ...problems import WIDE, normal
from .settings import AFRESH, named

case = Catalogue()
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
    few, tailed = 1 * (np.arange(len(t.y)) < 4), 3 + t.x**3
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
    lone = np.arange(len(t.y)) == 3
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
