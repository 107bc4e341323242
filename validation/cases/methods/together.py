"""Tables and figures under options that move them: selection, estimators, priors and metrics."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

import hdlssstat as hs

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles import differences, naive, precise
from ...oracles.gaussian import class_means, squared_distances
from ...oracles.limits import lowered, small_blocks
from ...oracles.texts import figures, note, rows_of
from ...problems import TWO_CLASSES, UNBALANCED, WIDE, normal
from ..studies.printed import THREE_PLACES

case = Catalogue()
_FORMULAS = "the formulas"
_WEAK = normal("weak features", (9, 12, 15), 8, seed=81, shift=0.45)


def _summary(fitted: Any) -> Any:
    with lowered(SUMMARY_FOLDS=2, SPLITS=1):
        return fitted.summary()


def _classes(t: Trial, x: np.ndarray) -> list[np.ndarray]:
    return [x[t.y == label] for label in t.classes]


def _late_pair(t: Trial, shift: float = 12) -> tuple[np.ndarray, np.ndarray]:
    """Training and new rows, in which the last two features separate the classes best."""
    x, new = t.x.copy(), t.new.copy()
    for rows, y in ((x, t.y), (new, t.new_y)):
        rows[:, -2:] += shift * (y[:, None] == t.classes[:2])
    return x, new


@case("TAB-5 OPT-1", Evidence.CONSTRUCTED, "levels that pass all features or none", EXACT, _WEAK)
def stepwise_levels(t: Trial) -> Checks:
    """The stepwise level reaches LDA and QDA, with and without a limit on the features."""
    for method in ("lda", "qda"):
        for most, room in ((True, 8), (7, 7)):
            options = {"stepwise": most, "calibrate": False}
            found = [len(t.fit(method, stepwise_level=a, **options).features_used) for a in (0, 1)]
            yield Check(f"{method}, stepwise={most}: features", [1, room], found)


@case("TAB-4 TAB-5 DIA-1 DIA-2", Evidence.NAIVE, "scipy, and the formula", THREE_PLACES, UNBALANCED)
def tests_after_selection(t: Trial) -> Checks:
    """After stepwise selection, tests are of the features kept, and carry their names."""
    x = _late_pair(t)[0]
    fitted: Any = hs.fit(t.y, pd.DataFrame(x, columns=list("wxyz")), "qda", stepwise=2)
    yield Check("Box's M", precise.box_m(t.codes, x[:, 2:])[0], fitted.box_m.statistic)
    shown = rows_of(_summary(fitted), "one at a time")
    found = [figures(shown.get(name, "0000")[2])[0] for name in "yz"]
    yield Check("F in the summary", stats.f_oneway(*_classes(t, x[:, 2:])).statistic, found)
    table = fitted.diagnostics().normality.reset_index()
    for name, values in zip("yz", x[:, 2:].T, strict=True):
        own = table.loc[table["test"] == f"Shapiro-Wilk: {name}", "statistic"]
        expected = [stats.shapiro(part).statistic for part in _classes(t, values)]
        yield Check(f"Shapiro-Wilk of {name}", [3, *expected], [len(own), *own])


def _chances(codes: np.ndarray, x: np.ndarray, new: np.ndarray, method: str) -> np.ndarray:
    counts, size = np.bincount(codes), x.shape[1]
    sigmas, pooled = naive.covariances(codes, x)
    df = counts - 1
    if method == "lda":
        sigmas, df = [pooled] * len(counts), df.sum()
    t2 = squared_distances(codes, x, sigmas, new) * counts / (counts + 1)
    return stats.f.sf(t2 * (df - size + 1) / (df * size), size, df - size + 1)


@case("DIA-3 TAB-5", Evidence.NAIVE, "Hotelling's T², by scipy's F", DIRECT, UNBALANCED)
def typicality_under_options(t: Trial) -> Checks:
    """Exact typicality counts only the features kept, and does not depend on the divisor."""
    x, new = _late_pair(t)
    rows = np.arange(len(x))
    for method in ("lda", "qda"):
        fitted = hs.fit(t.y, x, method, estimator="mle", stepwise=2, calibrate=False)
        expected = _chances(t.codes, x[:, 2:], new[:, 2:], method)
        yield Check(f"{method}: new rows", expected, fitted.typicality(new))
        own = [
            _chances(t.codes[rows != i], x[rows != i, 2:], x[[i], 2:], method)[0, k]
            for i, k in enumerate(t.codes)
        ]
        yield Check(f"{method}: own class", own, fitted.typicality().to_numpy()[rows, t.codes])


@case("COV-5 COV-6", Evidence.INVARIANT, "the fit with the usual divisor", DIRECT, UNBALANCED)
def divisor_in_predictions(t: Trial) -> Checks:
    """Predictive and debiased posteriors do not depend on the divisor that was asked for."""
    for method in ("lda", "qda"):
        for prediction in ("predictive", "debiased"):
            usual, other = (
                t.fit(method, prediction=prediction, estimator=name).predict_proba(t.new)
                for name in ("moment", "mle")
            )
            yield Check(f"{method}, {prediction}", usual, other)


@case("LDA-2 LDA-3 COV-3", Evidence.INVARIANT, "the log odds of the fit", DIRECT, TWO_CLASSES)
def robust_tables(t: Trial) -> Checks:
    """With robust means, LDA's functions and cut-off still give its log odds.

    The structure is still each feature's correlation with the scores, within classes.
    """
    fitted = t.fit("lda", estimator="t", calibrate=False)
    odds = np.log(fitted.predict_proba(t.new).to_numpy()) @ [1, -1]
    functions = fitted.classification_functions.to_numpy() @ [1, -1]
    yield Check("classification functions", odds, functions[0] + t.new @ functions[1:])
    above = t.new @ fitted.discriminant_function.to_numpy() - fitted.cutoff
    yield Check("two-class function", odds - np.log(t.prior) @ [1, -1], above)
    both = np.hstack([t.x, fitted.transform()])
    within = np.asarray(np.corrcoef((both - class_means(t.codes, both)[t.codes]).T))
    yield Check("structure", within[:-1, -1:], fitted.structure)


@case("DST-2 GEN-3", Evidence.INVARIANT, "the fit in the usual units", DIRECT, UNBALANCED)
def parts_in_small_units(t: Trial) -> Checks:
    """The parts of a calibrated Euclidean call are the same in tiny units."""
    usual, tiny = (
        hs.fit(t.y, t.x / unit, "distance", covariance="identity").explain(t.new / unit)
        for unit in (1, 2**14)
    )
    yield Check("parts", usual, tiny)


@case("DST-3", Evidence.NAIVE, "scipy's distances", DIRECT, UNBALANCED)
def width_with_copies(t: Trial) -> Checks:
    """A kernel's default width leaves out the distances between copies of a row."""
    x, y = np.tile(t.x, (2, 1)), np.tile(t.y, 2)
    apart = cdist(t.x, t.x, "sqeuclidean")
    gamma = 1 / np.median(apart[np.triu_indices(len(apart), 1)])
    expected = [
        1
        - 2 * np.exp(-gamma * cdist(t.new, g, "sqeuclidean")).mean(axis=1)
        + np.exp(-gamma * cdist(g, g, "sqeuclidean")).mean()
        for g in _classes(t, t.x)
    ]
    fitted: Any = hs.fit(y, x, "distance", kernel="rbf", groups=False, calibrate=False)
    yield Check("distances", np.transpose(expected), fitted.distances(t.new))


@case("PAN-3 CAL-1", Evidence.INVARIANT, "the panel of that size, given", DIRECT, _WEAK)
def chosen_size(t: Trial) -> Checks:
    """A panel whose size was chosen is calibrated on the held-out scores of that size."""
    x, new = _late_pair(t, 3)
    chosen = hs.fit(t.y, x, max_features="auto")
    size = len(chosen.required_features)
    yield Check("features are left out", True, size < x.shape[1])
    given = hs.fit(t.y, x, max_features=size)
    yield Check("posteriors", given.predict_proba(new), chosen.predict_proba(new))


@case("RNK-5 SUM-1", Evidence.NAIVE, "scipy's distances", THREE_PLACES, UNBALANCED)
def separation_by_metric(t: Trial) -> Checks:
    """Separation is in the rule's metric, and effective dimension is the same in every metric."""
    fitted, groups = t.fit("rank", metric="manhattan"), _classes(t, t.x)
    within = [cdist(g, g, "cityblock").sum() / (len(g) * (len(g) - 1)) for g in groups]
    expected = np.array(
        [
            (within[a], within[b], cdist(groups[a], groups[b], "cityblock").mean())
            for a, b in combinations(range(3), 2)
        ]
    )
    tables = fitted.diagnostics().tables
    yield Check("mean distances", expected, tables["separation"].iloc[:, :3])
    usual = t.fit("rank").diagnostics().tables["effective_dimension"]
    yield Check("effective dimension", usual, tables["effective_dimension"])
    location = (expected @ [-0.5, -0.5, 1]).clip(0).sum()
    share = location / (location + np.abs(expected @ [0.5, -0.5, 0]).sum())
    stated = figures(note(_summary(fitted), "comes from location"))
    yield Check("per cent from location", [round(100 * share)], stated)


@case("MFA-2 SUM-1", Evidence.NAIVE, "the projection, applied by hand", THREE_PLACES, _WEAK)
def component_rows(t: Trial) -> Checks:
    """Each of MFA's components is shown with its own share between classes and heaviest feature."""
    fitted = t.fit("mfa", calibrate=False)
    weights = fitted.projection.to_numpy()
    scores, shown = t.x @ weights, rows_of(_summary(fitted), "Components").values()
    shares = class_means(t.codes, scores)[t.codes].var(axis=0) / scores.var(axis=0)
    expected = np.c_[shares, np.abs(weights).argmax(axis=0)]
    yield Check("R² and feature", expected, [figures(*row[1:]) for row in shown])


@case("NSC-5 AUT-3 SUM-1", Evidence.NAIVE, "each feature's tests, one by one", THREE_PLACES, _WEAK)
def printed_q_values(t: Trial) -> Checks:
    """Each feature in a summary is shown with its own q-value."""
    x = t.x.copy()
    x[:, 4:] += 0.5 * t.codes[:, None] * x[:, 4:].std(axis=0)
    q = differences.q_values(t.codes, x)
    settings: list[tuple[str, dict[str, Any], str]] = [
        ("nsc", {"threshold": 0.1}, "Scores of"),
        ("auto", {}, "matter most"),
    ]
    for method, options, title in settings:
        shown = rows_of(_summary(hs.fit(t.y, x, method, **options)), title)
        found = [0 if "<" in row[-1] else float(row[-1]) for row in shown.values()]
        expected = np.where(q < 0.001, 0, q)[list(map(int, shown))]
        yield Check(method, [1, *expected], [int(len(shown) > 3), *found])


@case("PAN-2", Evidence.WORKED, "the covariates' means", EXACT, TWO_CLASSES)
def stated_means(t: Trial) -> Checks:
    """A formula's note gives each covariate its own training mean."""
    place = np.arange(len(t.y))
    table = pd.DataFrame({"age": 40.0 + place % 5, "dose": 1.0 * (place % 7)})
    rule = t.fit("auto", max_features=2, covariates=table, missing="impute").formula
    yield Check("age and dose", [42, 3], figures(note(rule, "training mean")))


@case("NSC-5", Evidence.NAIVE, _FORMULAS, DIRECT, _WEAK)
def order_under_own_thresholds(t: Trial) -> Checks:
    """With a threshold for each feature, those that clear their own by most are listed first."""
    peaks = np.abs(naive.contrasts(t.codes, t.x)[0]).max(axis=0)
    with lowered(SPLITS=1):
        table = t.fit("nsc", threshold=peaks - np.arange(1, 9) * peaks.min() / 9).selected_features
    yield Check("features", np.arange(8)[::-1], table.index)
    yield Check("largest thresholds", peaks[::-1], table["max_threshold"])


@case("GEN-1 NSC-3 RNK-5", Evidence.INVARIANT, "the fit with sorted classes", DIRECT, UNBALANCED)
def unsorted_classes(t: Trial) -> Checks:
    """Options and tables by class follow the names, when the classes are not in sorted order."""
    order, scales = ["C", "A", "B"], {"A": 0.5, "B": 1, "C": 2}
    y = pd.Categorical(t.y, order)
    settings: list[dict[str, Any]] = [{"threshold_scale": scales}, {"hetero": "B"}]
    for options in settings:
        usual, other = (
            hs.fit(labels, t.x, "nsc", threshold=0.5, **options).predict_proba(t.new)
            for labels in (t.y, y)
        )
        yield Check(", ".join(options), usual[order], other)
    usual, other = (
        hs.fit(labels, t.x, "rank").diagnostics().tables["effective_dimension"]
        for labels in (t.y, y)
    )
    yield Check("effective dimension", usual.loc[order], other.loc[order])


@case("DIA-1 DIA-3 NEW-2 NEW-3", Evidence.INVARIANT, "the table in one block", DIRECT, WIDE)
def checks_in_blocks(t: Trial) -> Checks:
    """Normality, typicality, wild cells and rows seen are the same when work is cut into blocks."""
    y, x = np.r_[t.new_y, t.y[-4:]], np.vstack([t.new, t.x[-4:]])
    low = t.x.copy()
    low[0, 0] -= 30 * t.x[:, 0].std()
    wild = np.tile(t.new[0], (12, 1))
    wild[:, 1] += 2.0 ** np.arange(12) * t.x[:, 1].std()

    def measured() -> dict[str, Any]:
        fitted = t.fit("nsc", threshold=0)
        reasons = hs.fit(t.y, low, "nsc", threshold=0).unlike(wild)
        return {
            "normality": hs.fit(t.y, t.x[:, :2], "qda").diagnostics().normality["statistic"],
            "typicality": fitted.typicality(t.new),
            "wild cells": [len(reason) for reason in reasons],
            "rows seen": fitted.evaluate(y, x).n_seen,
        }

    whole = measured() | {"rows seen": 4}
    with small_blocks():
        cut = measured()
    for name, expected in whole.items():
        yield Check(name, expected, cut[name])


@case("SIM-1", Evidence.INVARIANT, "the generator, with the same settings", EXACT, TWO_CLASSES)
def changed_scenario(_: Trial) -> Checks:
    """An option given with a scenario replaces the scenario's own setting."""
    expected = hs.simulate.location_scale(shift=2, scale=1.1, n=3, p=4)
    found = hs.simulate.scenario("normal-both", shift=2, n=3, p=4)
    yield Check("the same rows", True, np.array_equal(expected.exog, found.exog))


@case("TAB-1 TAB-5 LDA-2 SUM-1", Evidence.INVARIANT, "a fit to those kept", THREE_PLACES, _WEAK)
def tables_after_selection(t: Trial) -> Checks:
    """After stepwise selection, LDA's tests and printed coefficients are of the features kept."""
    x = pd.DataFrame(_late_pair(t)[0], columns=list("stuvwxyz"))
    selected: Any = hs.fit(t.y, x, "lda", stepwise=2)
    plain: Any = hs.fit(t.y, x[["y", "z"]], "lda")
    columns = ["F", "df1", "df2"]
    for name in ("manova", "canonical", "class_distances"):
        yield Check(name, getattr(plain, name)[columns], getattr(selected, name)[columns])
    shown = rows_of(_summary(selected), "Standardised coefficients")
    found = [figures(*shown.get(name, "00")) for name in "yz"]
    yield Check("coefficients", plain.standardized_coefficients, found)


@case("LDA-2 RNK-4 RNK-5", Evidence.CONSTRUCTED, "the options that were given", EXACT, UNBALANCED)
def reduced_tables(t: Trial) -> Checks:
    """Scores on one axis carry its name, and effective dimension counts only the landmarks."""
    yield Check("axes", ["LD1"], list(t.fit("lda", n_components=1).transform(t.new)))
    table = t.fit("rank", landmarks=20).diagnostics().tables["effective_dimension"]
    yield Check("a third of 12, 19 and 29 rows", [4, 6, 10], table["rows"])


@case("NSC-5 SUM-1", Evidence.INVARIANT, "the list of features", THREE_PLACES, WIDE)
def printed_stability(t: Trial) -> Checks:
    """Each feature in the summary of shrunken centroids is shown with its own stability."""
    fitted = t.fit("nsc", threshold=1)
    with lowered(SUMMARY_FOLDS=2):
        listed, shown = fitted.selected_features, rows_of(fitted.summary(), "Scores of")
    yield Check("stability", listed["stability"].iloc[:10], [float(r[-2]) for r in shown.values()])


@case("DST-2", Evidence.NAIVE, "the leading eigenvectors of the correlations", DIRECT, UNBALANCED)
def standardised_components(t: Trial) -> Checks:
    """With the diagonal target, the leading components are those of the standardised features."""
    pooled = naive.covariances(t.codes, t.x)[1]
    sd = np.sqrt(pooled.diagonal())
    values, vectors = np.linalg.eigh(pooled / np.outer(sd, sd))
    axes = (vectors / np.sqrt(values))[:, -2:] / sd[:, None]
    expected = cdist(t.new @ axes, class_means(t.codes, t.x) @ axes, "sqeuclidean")
    fitted = t.fit("distance", components=2, target="diagonal", calibrate=False)
    yield Check("distances", expected, fitted.distances(t.new))
