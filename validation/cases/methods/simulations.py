"""Behaviour over many simulated data sets, whose truth is known."""

from collections.abc import Iterable

import numpy as np

import hdlssstat as hs

from ...agreement import Check, Tolerance
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case
from .marginal import fisher_score

case = Catalogue("PQ")
_PAPER = "Mo and Chen's error rates, for scenarios that we reconstructed from them"
_PUBLISHED_ERRORS = {
    "normal-location": 0.025,
    "normal-scale": 0.019,
    "normal-both": 0.002,
    "t5-location": 0.102,
    "t5-scale": 0.119,
    "t5-both": 0.048,
    "chi2-scale": 0.083,
    "normal-vs-t5": 0.0,
    "four-normal": 0.025,
    "four-chi2": 0.217,
    "normal-scale-3-outliers": 0.035,
    "normal-scale-5-outliers": 0.043,
    "normal-scale-7-outliers": 0.040,
    "normal-location-3-outliers": 0.044,
    "normal-location-7-outliers": 0.071,
    "normal-both-3-outliers": 0.026,
    "normal-both-7-outliers": 0.066,
}
_FIRST_SCENARIOS = ("normal-location", "normal-scale")
_SCENARIOS = drawn_by_case(
    "scenarios",
    "100 draws of each scenario: 1,000 features, 50 training and 50 test rows a class. The "
    "settings are reconstructed from the paper's results, not read from it.",
)
_RECONSTRUCTED = Tolerance(
    "absolute", 0.015, "Both figures are simulated, and the paper's settings are reconstructed."
)


def _rank_errors(names: Iterable[str]) -> Checks:
    for name in names:
        errors = hs.simulate.error_rates(name, repeats=100, method="rank")
        yield Check(name, _PUBLISHED_ERRORS[name], errors.mean())


@case("RNK-6 SIM-1", Evidence.RECONSTRUCTION, _PAPER, _RECONSTRUCTED, _SCENARIOS)
def location_and_scale(_: Trial) -> Checks:
    """Rank profiles' test error when normal classes differ in location, or in scale."""
    return _rank_errors(_FIRST_SCENARIOS)


@case(
    "RNK-6 SIM-1",
    Evidence.RECONSTRUCTION,
    _PAPER,
    _RECONSTRUCTED,
    _SCENARIOS,
    live_only="the other simulated scenarios of rank profiles, which are slow",
)
def other_scenarios(_: Trial) -> Checks:
    """Rank profiles' test error with heavy tails, skew, four classes and outliers."""
    return _rank_errors(name for name in _PUBLISHED_ERRORS if name not in _FIRST_SCENARIOS)


NOISE = drawn_by_case("noise", "Sets of two classes of 15 rows in 50 features of pure noise.")


def noise(sets: int) -> Iterable[hs.datasets.Dataset]:
    return (hs.simulate.sparse_shift(shift=0, n=15, p=50, seed=seed) for seed in range(sets))


@case(
    "EST-3",
    Evidence.SIMULATION,
    "chance, 0.5",
    Tolerance(
        "absolute", 0.07, "Three standard errors of a mean of 40 errors whose SD is at most 0.15."
    ),
    NOISE,
)
def honest_on_noise(_: Trial) -> Checks:
    """On noise, the error reported for a tuned model is that of chance."""
    fits = (hs.fit(d.endog, d.exog, "nsc", folds=3) for d in noise(40))
    yield Check("mean reported error", 0.5, np.mean([f.error_estimate.error_rate for f in fits]))


@case(
    "EST-4",
    Evidence.SIMULATION,
    "the nominal level",
    Tolerance("at most", 0, "The level of 0.1, plus three standard errors over 100 data sets."),
    NOISE,
)
def permutation_size(_: Trial) -> Checks:
    """On noise, the permutation test rejects no more often than its level."""
    fits = (hs.fit(d.endog, d.exog, "nsc", threshold=0) for d in noise(100))
    pvalues = np.array([fit.permutation_test(9, folds=2).pvalue for fit in fits])
    yield Check("share with p at most 0.1", 0.19, np.mean(pvalues <= 0.1))


@case(
    "NSC-6 DIA-3",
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
    "MFA-2 SIM-1",
    Evidence.BOUND,
    "the score before projection",
    Tolerance("at most", 0, "The projection must at least double the score, on new rows."),
    drawn_by_case("spirals", "Three nested spirals of 100 rows, padded with noise to 10 features."),
)
def spirals(_: Trial) -> Checks:
    """Marginal Fisher analysis raises the spirals' Fisher score."""
    data = hs.simulate.spirals()
    embedded = hs.MFA(data.endog, data.exog).fit(n_components=2).transform(data.test_exog)
    before, after = (
        fisher_score(data.test_endog, np.asarray(x)) for x in (data.test_exog, embedded)
    )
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
    yield Check(
        "location and scale: covariance", [0.1**lags] * 2, [np.cov(plain.T), np.cov(moved.T) / 2.25]
    )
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
