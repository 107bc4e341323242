"""LDA, QDA and their relatives where rows are few: shrinkage, calibration and leave-one-out."""

from functools import partial
from typing import Any

import numpy as np

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, REFITTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import gaussian, naive, seeded
from ...oracles.calibration import NaiveCalibration
from ...oracles.texts import refusal
from ...problems import SMALL, normal
from ..common import AFRESH, Setting, left_out, named

case = Catalogue()
_FORMULAS = "the formulas, with p by p matrices"
_LONE_ROW = normal("a class of one row", (1, 6, 9), 4, seed=43)
_PAIR = normal("a class of two rows", (2, 3, 12), 2, seed=57)
_FADING = normal("fading", (7, 8, 10), 4, seed=44)
_WIDE = normal("", (3, 4), 9, seed=42)
_BARELY_ENOUGH = normal("barely enough", (8, 9), 2, seed=46)
_GROWING = normal("two of 30", (30, 30), 6, seed=45)


def _first(t: Trial, *sizes: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels and features of the first rows of each class."""
    rows = np.concatenate([np.flatnonzero(t.codes == k)[:size] for k, size in enumerate(sizes)])
    return t.codes[rows], t.x[rows]


def _is_calibrated(y: Any, x: Any, method: str, **options: Any) -> bool:
    default, bare = (hs.fit(y, x, method, calibrate=c, **options) for c in ("auto", False))
    return not np.allclose(default.predict_proba(x), bare.predict_proba(x), rtol=0, atol=1e-9)


@case("COV-1", Evidence.NAIVE, _FORMULAS, DIRECT, _LONE_ROW, _PAIR, _FADING, SMALL)
def borrowing(t: Trial) -> Checks:
    """Pooled and shrunken covariances, also with a feature that is constant within classes."""
    flat = np.column_stack([t.x, t.codes / 64]), np.column_stack([t.new, t.new[:, 0] / 1000])
    settings: list[Setting] = [
        ("lda", {}),
        ("lda", {"target": "identity"}),
        ("lda", {"shrinkage": 0.3, "target": "identity"}),
        ("lda", {"shrinkage": 1}),
        ("qda", {}),
        ("qda", {"pooling": 0.3}),
        ("qda", {"target": "diagonal"}),
        ("qda", {"shrinkage": 0.2}),
        ("qda", {"shrinkage": 1, "target": "pooled"}),
        ("distance", {"covariance": "separate"}),
    ]
    for name, (x, new) in (("", (t.x, t.new)), (", with that feature", flat)):
        for method, options in settings:
            pooling = options.get("pooling", int(method == "lda"))
            is_diagonal = method == "lda" or "shrinkage" in options
            target = options.get("target", "diagonal" if is_diagonal else "pooled")
            given = options.get("shrinkage")
            sigmas, amounts = gaussian.shrunken(t.codes, x, pooling, given, target)
            fitted: Any = hs.fit(t.y, x, method, calibrate=False, **options)
            label = named(method, options) + name
            yield Check(f"{label}: intensity", amounts, np.resize(fitted.shrinkage, len(amounts)))
            if method == "lda":
                expected = naive.gaussian_posteriors(t.codes, x, sigmas, new, t.prior)
                yield Check(f"{label}: posteriors", expected, fitted.predict_proba(new))
                continue
            expected = gaussian.squared_distances(t.codes, x, sigmas, new)
            yield Check(f"{label}: d²", expected, fitted.distances(new))
            if method == "qda":
                expected = np.linalg.slogdet(sigmas)[1]
                yield Check(f"{label}: log determinants", expected, fitted.log_determinants)


@case("COV-1", Evidence.NAIVE, _FORMULAS, DIRECT, _GROWING)
def fading_shrinkage(t: Trial) -> Checks:
    """Automatic shrinkage fades out between one and two degrees of freedom a feature.

    Fit QDA to ever more rows. Then add two features that are sums of others. They do not count in
    LDA, unless the classes differ in them by a little more than the sums do.
    """
    for size in range(6, 15):
        y, x = _first(t, size, size)
        found: Any = hs.fit(y, x, "qda", calibrate=False)
        yield Check(f"QDA, {size} rows a class", gaussian.shrunken(y, x, 0)[1], found.shrinkage)
    for df in (6, 7, 8, 11, 12, 15, 18):
        y, x = _first(t, df // 2 + 1, df - df // 2 + 1)
        wide = np.column_stack([x, x[:, 0] + x[:, 1], x[:, 2] - x[:, 3]])
        sigma = naive.covariances(y, wide)[1]
        correlations = sigma / np.sqrt(np.outer(sigma.diagonal(), sigma.diagonal()))
        need = 1 if df < 8 else max(0, 2 - df / 6) ** 2
        fitted: Any = hs.fit(y, wide, "lda", calibrate=False)
        amount = need * gaussian.intensity(correlations, df)
        yield Check(f"{df}: intensity", amount, fitted.shrinkage)
        yield Check(f"{df}: calibrated", df < 12, _is_calibrated(y, wide, "lda"))
        for method, rows in (("qda", wide), ("lda", wide + np.outer(y, np.arange(8) == 7) / 1000)):
            fitted = hs.fit(y, rows, method, calibrate=False)
            expected = gaussian.shrunken(y, rows, method == "lda")[1]
            yield Check(f"{df}: {method}, all count", expected, np.resize(fitted.shrinkage, 2))
        yield Check(f"{df}: then calibrated", df < 16, _is_calibrated(y, rows, "lda"))


@case("COV-1", Evidence.CONSTRUCTED, "the manual's limits", EXACT, _GROWING)
def limits(t: Trial) -> Checks:
    """The numbers of rows at which calibration ends, and the summary's estimate changes."""
    options: dict[str, Any]
    for method, size, others in (("lda", 7, 7), ("distance", 7, 7), ("qda", 13, 20)):
        found = [_is_calibrated(*_first(t, n, others), method) for n in (size - 1, size)]
        yield Check(f"{method}: calibrated at {size - 1} and {size} rows", [True, False], found)
    for method, options, sizes, expected in (
        ("lda", {"shrinkage": 0.1, "stepwise": 2}, (5, 5), True),
        ("distance", {"shrinkage": 0.1}, (9, 9), True),
        ("distance", {"components": 2}, (9, 9), True),
        ("distance", {"weights": [1, 2] * 3}, (9, 9), True),
        ("distance", {"shrinkage": 0}, (9, 9), False),
    ):
        found_one = _is_calibrated(*_first(t, *sizes), method, **options)
        yield Check(f"{named(method, options)}: calibrated", expected, found_one)
    for method, options, size, scheme in (
        ("lda", {}, 19, "10-fold"),
        ("lda", {}, 20, "leave-one-out"),
        ("lda", {"preprocess": ["standardize"]}, 20, "10-fold"),
        ("lda", {"n_components": 1}, 20, "10-fold"),
        ("distance", {}, 20, "leave-one-out"),
        ("distance", {"covariance": "test", "calibrate": False}, 20, "10-fold"),
        ("qda", {}, 20, "leave-one-out"),
        ("qda", {"calibrate": False}, 7, "10-fold"),
        ("qda", {"calibrate": False}, 8, "30-fold"),
        ("qda", {"shrinkage": 0.1}, 8, "10-fold"),
        ("qda", {}, 14, "10-fold"),
    ):
        used = hs.fit(*_first(t, size, 25), method, **options).error_estimate.scheme
        yield Check(f"{named(method, options)}, {size} rows: {scheme}", True, scheme in used)
    y, x = _first(t, 20, 25)
    for width, shrinkage, is_closed in ((9, "auto", True), (10, "auto", False), (10, 0, True)):
        options = {"shrinkage": shrinkage, "calibrate": False}
        used = hs.fit(y, np.c_[x, x**2][:, :width], "qda", **options).error_estimate.scheme
        yield Check(f"qda of {width}, {shrinkage=}: leave-one-out", is_closed, "leave" in used)


@case("COV-1", Evidence.CONSTRUCTED, "the rows that each estimate needs", EXACT, _GROWING)
def least_rows(t: Trial) -> Checks:
    """Each estimate is refused with one row too few, or with a feature given twice."""
    settings: list[tuple[str, dict[str, Any], int, str]] = [
        ("qda", {"shrinkage": 0}, 7, "rank"),
        ("qda", {"prediction": "predictive"}, 7, "degrees of freedom"),
        ("qda", {"prediction": "debiased"}, 9, "degrees of freedom"),
        ("qda", {"estimator": "t"}, 8, "needs 8"),
        ("qda", {"estimator": "mcd", "shrinkage": 0.1}, 15, "needs 15"),
        ("lda", {"estimator": "t"}, 5, "needs 9"),
        ("lda", {"estimator": "mcd"}, 8, "needs 16"),
    ]
    for method, options, size, cause in settings:
        fit = partial(hs.fit, method=method, calibrate=False, **options)
        short, enough = (_first(t, n, size - (cause == "needs 9")) for n in (size - 1, size))
        said = [refusal(partial(fit, *short))]
        said += [refusal(fit(*enough).loo)] if "prediction" in options else []
        yield Check(named(method, options), True, all(cause in each for each in said))
        yield Check("with one more", len(enough[0]), fit(*enough).nobs)
        twice = refusal(partial(fit, t.y, np.c_[t.x, t.x[:, 0]]))
        yield Check("with a copy", True, "singular" in twice or "rank" in twice)


@case("LDA-1 QDA-1 DST-1 NSC-1", Evidence.REFIT, AFRESH, REFITTED, _LONE_ROW)
def lone_row(t: Trial) -> Checks:
    """A class of one row has no held-out posterior, and no covariance but a borrowed one."""
    lone, others = t.codes == 0, t.codes > 0
    settings: dict[str, dict[str, Any]] = {"lda": {}, "distance": {}, "nsc": {"threshold": 0.1}}
    for method, options in settings.items():
        expected = naive.refitted(t.y, t.x, np.flatnonzero(others), method, t.prior, **options)
        rest = hs.fit(t.y[others], t.x[others], method, priors="proportional", **options)
        expected[lone] = np.insert(rest.predict_proba(t.x[lone]), 0, 0, axis=1)
        yield Check(method, expected, t.fit(method, priors=[*t.prior], **options).loo().posterior)
    own: dict[str, Any] = {"covariance": "separate", "shrinkage": 0, "calibrate": False}
    expected = naive.refitted(t.y, t.x, np.flatnonzero(others), "distance", t.prior, **own)
    held = t.fit("distance", priors=[*t.prior], **own).loo().posterior
    yield Check("separate covariances", expected[others], held[others])
    yield Check("QDA is refused", True, "rank 0" in refusal(partial(t.fit, "qda", shrinkage=0)))
    expected = np.linalg.slogdet(gaussian.shrunken(t.codes, t.x, 0.1, 0)[0])[1]
    pooled = t.fit("qda", shrinkage=0, pooling=0.1)
    yield Check("unless it pools", expected, pooled.log_determinants)


@case("LDA-1 QDA-1 DST-1", Evidence.REFIT, AFRESH, REFITTED, _BARELY_ENOUGH)
def fragile_closed_forms(t: Trial) -> Checks:
    """The closed forms of leave-one-out, also where they must give way to a refit.

    For LDA's, take classes of 2, 3 and 12 rows. For other distances, take 7 rows of 9 features.
    """
    bare = {"calibrate": False}
    x = np.column_stack([t.x, t.x[:, 0] * t.x[:, 1], t.x[:, 0] ** 2])
    far = np.vstack([1e4 * t.x[0], t.x[1:]])
    for name, rows, method, options in (
        ("shrinkage sets in", x[:, :3], "qda", bare),
        ("at its limit", x, "qda", {"prediction": "debiased"}),
        ("a far row", far, "lda", {}),
        ("a far row", far, "distance", {"covariance": "separate"} | bare),
        ("components", x, "distance", {"components": 4} | bare),
        ("weights", t.x, "distance", {"weights": [1, 3]} | bare),
        ("pooling", t.x, "qda", {"pooling": 0.5}),
    ):
        y = t.y if name != "shrinkage sets in" else np.where(t.place < 7, "A", "B")
        expected = naive.refitted(y, rows, range(len(y)), method, t.prior, **options)
        actual = hs.fit(y, rows, method, priors=list(t.prior), **options).loo().posterior
        yield Check(f"{method}, {name}", expected, actual)
    forms: Any = [{"estimator": "mle"}, {"prediction": "predictive"}, {"prediction": "debiased"}]
    yield from left_out(t, *(("qda", options | bare) for options in [*forms, {"stepwise": 1}]))
    forms += [{}, {"n_components": 1}, {"shrinkage": 0.2}, {"estimator": "t"}, {"stepwise": 1}]
    yield from left_out(t.on(_PAIR), ("distance", {}), *(("lda", options) for options in forms))
    forms = [{"shrinkage": 0}, {"covariance": "identity"}, {"covariance": "diagonal"}]
    forms += [{"kernel": name} for name in ("linear", "rbf", "laplacian", "polynomial", np.inner)]
    forms += [{"covariance": "separate", "shrinkage": 0}, {"components": 3}]
    forms += [{"shrinkage": 0.3, "weights": range(9)}]
    yield from left_out(t.on(_WIDE), *(("distance", options | bare) for options in forms))


_OPTIMISED = Tolerance("absolute", 1e-6, "A search finds the calibration to about 8 digits.")


@case(
    "COV-1 MFA-1",
    Evidence.REFIT,
    "a new fit for each fold, and the definition by scipy.optimize",
    _OPTIMISED,
    normal("few for their features", (6, 9), 11, seed=47, shift=0.6, prior=(0.3, 0.7)),
    normal("hardly apart", (6, 9), 2, seed=58, shift=0.1),
)
def rescaled_folds(t: Trial) -> Checks:
    """Calibration after each fold's scores are brought near the scale of the whole fit's."""
    folds, means = seeded.levelled(t.codes, 10), gaussian.class_means
    sizes = np.bincount(t.codes[folds[0][1]]).astype(float)
    settings: list[tuple[str, dict[str, Any], float, float]] = [
        ("lda", {}, 2, 1),
        ("lda", {"shrinkage": 0.02}, 2, 1),
        ("qda", {}, 2, 1),
        ("distance", {"covariance": "identity"}, 2, 1e-9),
        ("distance", {"kernel": "linear"}, 2, 1e-9),
        ("mfa", {"n_components": 1, "ridge": 5}, 1, 1),
    ]
    for method, options, tolerance, unit in settings:

        def scores(kept: Any, new: np.ndarray, m: str = method, o: Any = options) -> Any:
            y, x = t.codes[kept], t.x[kept]
            fitted = hs.fit(y, x, m, priors="equal", calibrate=False, **o)
            logs = np.log(fitted.predict_proba(np.vstack([means(y, x), new])).to_numpy())
            return logs[2:], logs[:2].diagonal().mean() - logs[:2].mean()

        (new, apart), held = scores(slice(None), t.new), np.empty((len(t.y), 2))
        for test, kept in folds:
            own, own_apart = scores(kept, t.x[test])
            ratio = apart / own_apart
            held[test] = own * ratio / np.clip(ratio, 1 / tolerance, tolerance)
        expected = NaiveCalibration(t.codes, held, sizes, t.prior).posteriors(new)
        fitted = hs.fit(t.y, unit * t.x, method, priors=list(t.prior), calibrate=True, **options)
        yield Check(named(method, options), expected, fitted.predict_proba(unit * t.new))
