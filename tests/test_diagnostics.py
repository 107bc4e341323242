"""Normality, typicality and the geometry of the classes."""

import numpy as np
import pytest
from helpers import notes_of, problem
from scipy import stats
from scipy.spatial.distance import cdist
from statsmodels.stats.multitest import multipletests
from study_helpers import Study, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.stats.geometry import effective_dimension
from hdlssstat.validation.oracles import precise
from hdlssstat.validation.oracles.calibration import refits
from hdlssstat.validation.oracles.likeness import approximate_typicality
from hdlssstat.validation.oracles.texts import note, refusal, rows_of
from hdlssstat.validation.problems import WIDE


def test_the_effective_dimension_is_found_from_few_rows():
    variances = np.r_[np.full(10, 9.0), np.ones(390)]
    draws = np.random.default_rng(0).normal(size=(100, 30, 400)) * np.sqrt(variances)
    estimates = [effective_dimension(cdist(x, x, "sqeuclidean")) for x in draws]
    assert np.median(estimates) == pytest.approx(480**2 / 1200, rel=0.05)


def test_location_and_scale_are_told_apart():
    data = hs.simulate.location_scale(shift=10, scale=1.1, n=100)
    table = hs.fit(data.endog, data.exog, "rank").diagnostics().tables["separation"]
    assert table["location"].item() == pytest.approx(10**2, rel=0.1)
    assert table["scale"].item() == pytest.approx(1000 * (1.1**2 - 1), rel=0.1)


def test_outliers_are_caught_by_the_verdict():
    data = hs.simulate.scenario("normal-scale-5-outliers")
    assert "is rejected" in hs.fit(data.endog, data.exog, "rank").diagnostics().verdict


def test_wide_data_are_tested_and_plotted_on_the_axes_of_held_out_scores(wide):
    held = refits(wide.codes, wide.x, wide.new, wide.place, "nsc", threshold=0.3).held
    contrasts = held - held.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(np.cov(contrasts.T))[1][:, [2, 1]]
    points = contrasts @ axes
    fitted = wide.fit("nsc", threshold=0.3, folds=len(wide.y))
    diagnostics = fitted.diagnostics()
    expected = [
        [*precise.normality(own)[0], *stats.shapiro(own, axis=0).statistic]
        for own in (points[wide.codes == k] for k in range(3))
    ]
    table = diagnostics.normality
    assert_near(table["statistic"], np.ravel(expected), 1e-8)
    assert table["test"].iloc[-1].endswith("Score 2")
    box = diagnostics.box_m["held-out scores"]
    assert_near([box.statistic, box.df, box.pvalue], precise.box_m(wide.codes, points), 1e-8)
    # The plot's axes are centred, and skewed to the right.
    points = (points - points.mean(axis=0)) * np.sign(stats.skew(points)) / np.sqrt(len(points))
    drawn = np.vstack([each.get_offsets() for each in fitted.plot_scores().axes[0].collections])
    assert_near(drawn, points[wide.codes.argsort(kind="stable")], 1e-8)


def test_the_verdict_names_the_classes_that_fail_and_prints_their_p_values(tall):
    for power in (1, 1.5, 2, 4):
        x, last = tall.x.copy(), tall.codes == 2
        x[last, 0] = np.abs(x[last, 0] - x[last, 0].mean()) ** power
        found = hs.fit(tall.y, x, "qda").diagnostics()
        pvalues = found.normality["pvalue"].to_numpy()
        adjusted = multipletests(pvalues, method="holm")[1].reshape(3, 7)
        assert_shows((21, max(adjusted.min(), 0.001)), found.verdict)
        named = [repr(str(label)) in found.verdict for label in tall.classes]
        assert_same(named, adjusted.min(axis=1) < 0.05)
        assert ("<" in found.verdict) == (adjusted.min() < 0.001)
    expected = [(*own[:3], min(4 * own[3:].min(), 1)) for own in pvalues.reshape(3, 7)]
    shown = rows_of(found.summary(), "Normality").values()
    assert_shows(np.maximum(expected, 0.001), *np.ravel(list(shown)))
    statistic, df, pvalue = precise.box_m(tall.codes, x)
    assert_shows((statistic, df, pvalue), note(found.summary(), "Box's M"))


def test_the_summary_says_why_a_test_does_not_apply():
    few, pairs = (hs.fit(*problem(counts), "rank").diagnostics() for counts in ((9, 4, 8), (2, 2)))
    assert "need 5 rows" in notes_of(few)
    assert "singular" in pairs.box_m["rank profiles"].reason


def test_the_summary_stops_at_12_classes():
    x = np.random.default_rng(0).normal(size=(39, 40))
    found = hs.fit(np.arange(39) % 13, x, "nsc", threshold=0, folds=3).diagnostics()
    assert len(rows_of(found.summary(), "first 12 of 13")) == 12


@pytest.mark.parametrize("t", [Study(WIDE), normal_study((1, 2, 3, 4, 9), 12, seed=52, new=2)])
def test_a_row_is_atypical_if_no_class_fits_and_unknown_if_one_is_too_small(t):
    new = t.new[0] + np.outer(np.linspace(0, 4, 40), np.resize([1, -1], t.x.shape[1]))
    chances, fitted = approximate_typicality(t.codes, t.x, new), t.fit("nsc", threshold=0)
    is_far = np.nanmax(chances, axis=1) < 0.01
    expected = np.where(is_far & np.isnan(chances).any(axis=1), "unknown", is_far.astype(str))
    found = fitted.atypical(new).astype("string").fillna("unknown")
    assert_same(found, expected)
    assert "`alpha`" in refusal(lambda: fitted.atypical(new, alpha=1.5))
