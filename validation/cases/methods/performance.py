"""Whole analyses with known answers: of published data, and of simulated studies."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

import hdlssstat as hs

from ...agreement import EXACT, PRINTED, Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import IRIS, KHAN, drawn_by_case, frozen_random
from ..common import reloaded
from .marginal import fisher_score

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
        table = Path(folder, "khan.csv")
        pd.DataFrame(t.x).add_prefix("V").assign(tumour=t.y).to_csv(table, index=False)
        data = hs.read(table, label="tumour")
    loaded = reloaded(hs.fit(data.endog, data.exog, "nsc", threshold=4.34))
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


_NEAR_BAYES = Tolerance(
    "absolute", 0.03, "Three standard errors of an error on 4,000 rows, and 0.01 for estimation."
)
_CHANCE = Tolerance("absolute", 0.06, "Five standard errors of a mean of six AUCs on 400 rows.")
_STUDIES = "Six studies of 40 training and 400 test rows in 300 features, with and without signal."
_BAYES, _TRUTH = "Bayes' rule for the true distributions", "the simulated truth"
_SHIFTED = drawn_by_case("shifted", "1,200 training and 4,000 test rows; 4 normals differ by 1.")
_SCALED = drawn_by_case("scaled", "200 training and 4,000 test rows; 400 normals of SD 1 or 1.1.")
_Y = np.arange(440) % 2
_MARKERS = np.outer(_Y, np.arange(300) < 30)


@case("AUT-1 LOG-1 MFA-1 DST-1", Evidence.SIMULATION, _BAYES, _NEAR_BAYES, _SHIFTED)
def shifted_classes(_: Trial) -> Checks:
    """With ample rows, the error nears the least possible, and the risks near the true ones."""
    y = np.arange(5200) % 2
    x = frozen_random(70).standard_normal((5200, 4)) + y[:, None]
    true_risks = special.expit(x[1200:].sum(axis=1) - 2)
    for method in ("auto", "logistic", "mfa", "distance"):
        fitted = hs.fit(y[:1200], x[:1200], method)
        test = fitted.evaluate(y[1200:], x[1200:])
        yield Check(f"{method}: error", stats.norm.cdf(-1), test.error_rate)
        yield Check(f"{method}: mean error in risk", 0, abs(test.posterior[1] - true_risks).mean())


@case("AUT-1 RNK-1", Evidence.SIMULATION, f"{_BAYES}, from χ²", _NEAR_BAYES, _SCALED)
def scaled_classes(_: Trial) -> Checks:
    """Where wide classes differ in spread alone, the error nears the least possible."""
    y, p, ratio = np.arange(4200) % 2, 400, 1.1**2
    x = frozen_random(71).standard_normal((4200, p)) * np.sqrt(ratio) ** y[:, None]
    boundary = p * np.log(ratio) / (1 - 1 / ratio)
    least = (stats.chi2.sf(boundary, p) + stats.chi2.cdf(boundary / ratio, p)) / 2
    for method in ("auto", "rank"):
        test = hs.fit(y[:200], x[:200], method).evaluate(y[200:], x[200:])
        yield Check(f"{method}: error", least, test.error_rate)


def _areas(draw: Callable[[Any, float], np.ndarray], signal: float, **options: Any) -> Checks:
    """A flaw alone must give an AUC of a half, and a strong signal beside it one of 1."""
    for name, size, truth, count in (("no signal", 0, 0.5, 6), ("signal", signal, 1, 2)):
        tables = (draw(frozen_random(seed), size) for seed in range(count))
        tests = (hs.fit(_Y[:40], x[:40], **options).evaluate(_Y[40:], x[40:]) for x in tables)
        yield Check(f"{name}: mean test AUC", truth, np.mean([test.auc for test in tests]))


@case("PRE-2", Evidence.SIMULATION, _TRUTH, _CHANCE, drawn_by_case("gaps", _STUDIES))
def gaps_by_class(_: Trial) -> Checks:
    """Gaps in 10% of one class's cells and 40% of the other's earn no credit and hide no signal."""

    def draw(random: Any, signal: float) -> np.ndarray:
        x = random.standard_normal(_MARKERS.shape) + signal * _MARKERS
        return np.where(random.uniform(size=x.shape) < 0.1 + 0.3 * _Y[:, None], np.nan, x)

    return _areas(draw, 2, missing="impute")


@case("PRE-3 PRE-5", Evidence.SIMULATION, _TRUTH, _CHANCE, drawn_by_case("depths", _STUDIES))
def depth_by_class(_: Trial) -> Checks:
    """Unasked, the default gives no credit to libraries twice as deep, and keeps a signal."""

    def draw(random: Any, signal: float) -> np.ndarray:
        depths = 2.0**_Y * random.lognormal(0, 0.2, len(_Y))
        rates = np.outer(depths, random.lognormal(0.5, 1.2, 300)) * np.exp(signal * _MARKERS)
        return random.poisson(rates)

    return _areas(draw, 1)


@case(
    "NSC-2",
    Evidence.SIMULATION,
    "the simulated truth",
    Tolerance("absolute", 0.05, "Both are approximations, and five points would not mislead."),
    drawn_by_case("sparse shift", "20 sets of 2 by 30 rows; 50 of 500 features are shifted by 1."),
)
def stated_rates(_: Trial) -> Checks:
    """Stated false discovery rates and typicalities match what happens."""
    stated, false, unusual = [], [], []
    for seed in range(20):
        data = hs.simulate.sparse_shift(informative=50, n=30, p=500, seed=seed)
        fitted = hs.ShrunkenCentroids(data.endog, data.exog).fit(threshold=1, folds=2)
        stated.append(fitted.fdr(20).set_index("threshold").loc[1.0, "fdr"])
        false.append(np.mean(fitted.selected_features.index >= 50))
        typicality = fitted.typicality(data.test_exog).to_numpy()
        unusual.append(np.mean(np.choose(data.test_endog, typicality.T) < 0.1))
    yield Check("false discovery rate at Δ = 1", np.mean(false), np.mean(stated))
    yield Check("new members with typicality below 0.1", 0.1, np.mean(unusual))


@case(
    "MFA-1 SIM-1",
    Evidence.BOUND,
    "the score before projection",
    Tolerance("at most", 0, "The projection must at least double the score, on new rows."),
    drawn_by_case("spirals", "Three nested spirals of 100 rows, padded with noise to 10 features."),
)
def spirals(_: Trial) -> Checks:
    """Marginal Fisher analysis raises the spirals' Fisher score."""
    data = hs.simulate.spirals()
    embedded = hs.MFA(data.endog, data.exog).fit(n_components=2).transform(data.test_exog)
    tables = np.asarray(data.test_exog), np.asarray(embedded)
    before, after = (fisher_score(data.test_endog, x) for x in tables)
    yield Check("score before, over score after", 0.5, before / after)


@case(
    "SIM-1",
    Evidence.SIMULATION,
    "each generator's stated moments",
    Tolerance("absolute", 0.03, "At least four standard errors of each moment."),
    drawn_by_case("large draws", "One draw of thousands of rows from each generator."),
)
def generators(_: Trial) -> Checks:
    """The simulated problems have the moments that they claim."""
    plain, moved = np.split(hs.simulate.location_scale(shift=2, scale=1.5, n=50_000, p=4).exog, 2)
    lags = np.abs(np.subtract.outer(range(4), range(4)))
    found = [np.cov(plain.T), np.cov(moved.T) / 2.25]
    yield Check("location and scale: covariance", [0.1**lags] * 2, found)
    yield Check("location and scale: shift", 2, np.linalg.norm(moved.mean(axis=0)))
    named = hs.simulate.scenario("normal-scale", n=300).exog.reshape(2, -1)
    yield Check("a named scenario: standard deviations", [1, 1.1], named.std(axis=1))
    shifted = hs.simulate.sparse_shift(informative=2, n=30_000, p=3).exog[30_000:]
    yield Check("sparse shift: means", [1, 1, 0], shifted.mean(axis=0))
    shapes = hs.simulate.shape(n=300, p=1000).exog.reshape(2, -1)
    yield Check("shape: variances", [1, 1], shapes.var(axis=1))
    mean_sizes = [np.sqrt(2 / np.pi), 4 / (np.pi * np.sqrt(3))]
    yield Check("shape: mean absolute values", mean_sizes, np.abs(shapes).mean(axis=1))
    stacks = hs.simulate.networks(nodes=120, modularity=0, rewiring=0.4, n=20).exog
    edges = stacks[:, *np.triu_indices(120, 1)].reshape(2, 20, -1)
    # Two copies differ at a pair of nodes only if either redrew it, and then with chance 2·0.3·0.7.
    differing = [0.42 * (1 - kept**2) for kept in (0.7, 0.3)]
    actual = (edges[:, 1:] != edges[:, :-1]).mean(axis=(1, 2))
    yield Check("networks: share of edges that differ", differing, actual)


@case(
    "PRE-1",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.08, "Three standard errors of a mean of 15 errors whose SD is 0.1."),
    drawn_by_case("screened noise", "15 draws of two classes of 20 rows in 2,000 noise features."),
)
def inner_folds(_: Trial) -> Checks:
    """After screening noise to 50 features, the tuning curve stays at chance."""
    y = np.arange(40) % 2
    draws = (frozen_random(seed).standard_normal((40, 2000)) for seed in range(15))
    curves = [hs.fit(y, x, "nsc", preprocess=[("screen", 50)]).path["cv_error"] for x in draws]
    yield Check("mean inner error", 0.5, np.mean(curves))


_SIGNALS = drawn_by_case(
    "three signals",
    "Two classes of 30 rows in 300 features, and 200 test rows of each. They differ in the means "
    "of 5 features by 2, in spread by 25%, or in nothing.",
)


def _draws(signal: str, count: int) -> list[hs.datasets.Dataset]:
    size: dict[str, Any] = {"n": 30, "n_test": 200, "p": 300}
    if signal == "spread":
        return [hs.simulate.location_scale(scale=1.25, seed=s, **size) for s in range(count)]
    size |= {"informative": 5, "shift": 2 * (signal == "means")}
    return [hs.simulate.sparse_shift(seed=s, **size) for s in range(count)]


@case(
    "AUT-1",
    Evidence.BOUND,
    "the method that suits each signal, on the same draws",
    Tolerance("at most", 0, "Not knowing the signal may cost 0.03 in error or in calibration."),
    _SIGNALS,
)
def near_the_specialist(_: Trial) -> Checks:
    """The automatic classifier comes near the specialist, and is as sure as it is right."""
    for signal, specialist in (("means", "nsc"), ("spread", "rank")):
        draws = _draws(signal, 8)
        auto, best = (
            [hs.fit(d.endog, d.exog, method).evaluate(d.test_endog, d.test_exog) for d in draws]
            for method in ("auto", specialist)
        )
        error, least = (np.mean([test.error_rate for test in tests]) for tests in (auto, best))
        stated = np.mean([1 - test.posterior.max(axis=1).mean() for test in auto])
        yield Check(f"{signal}: test error", least + 0.03, error)
        yield Check(f"{signal}: gap to the error that it implies", 0.03, abs(stated - error))


@case("AUT-2", Evidence.SIMULATION, "the simulated truth", EXACT, _SIGNALS)
def names_the_signal(_: Trial) -> Checks:
    """The automatic classifier names what separates the classes."""
    for signal, word in (("means", "means"), ("spread", "spread"), ("nothing", "no signal")):
        [data] = _draws(signal, 1)
        fitted: Any = hs.AutoClassifier(data.endog, data.exog).fit()
        yield Check(f'{signal}: the account has "{word}"', True, word in fitted.signal)
        if signal == "means":
            yield Check("top five features", range(5), sorted(fitted.selected_features.index[:5]))


@case(
    "RNK-1 SIM-1",
    Evidence.RECONSTRUCTION,
    "Mo and Chen's error rates, for scenarios that we reconstructed from them",
    Tolerance("absolute", 0.015, "Both figures are simulated, and our settings are reconstructed."),
    drawn_by_case(
        "scenarios",
        "100 draws of each scenario: 1,000 features, 50 training and 50 test rows a class. The "
        "settings are reconstructed from the paper's results, not read from it.",
    ),
)
def location_and_scale(_: Trial) -> Checks:
    """Rank profiles' test error when normal classes differ in location, or in scale."""
    for name, published in (("normal-location", 0.025), ("normal-scale", 0.019)):
        yield Check(name, published, hs.simulate.error_rates(name, 100, method="rank").mean())


@case(
    "AUT-1 NSC-1",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance("absolute", 0.08, "Three standard errors of a mean of 20 errors of SD up to 0.12."),
    drawn_by_case("noise", "20 sets of two classes of 15 rows in 50 features of pure noise."),
)
def honest_on_noise(_: Trial) -> Checks:
    """On noise, the cross-validated error of a tuned or automatic classifier is that of chance."""
    draws = [hs.simulate.sparse_shift(shift=0, n=15, p=50, seed=seed) for seed in range(20)]
    for method in ("auto", "nsc"):
        errors = [hs.fit(d.endog, d.exog, method).cross_validate(3).error_rate for d in draws]
        yield Check(f"{method}: mean error", 0.5, np.mean(errors))
