import numpy as np
import pytest
from helpers import assert_close, problem
from scipy.spatial.distance import cdist

import hdlssstat as hs
from hdlssstat.stats.box import box_m
from hdlssstat.stats.geometry import effective_dimension
from hdlssstat.stats.normality import multivariate_tests
from hdlssstat.stats.testing import holm


def test_setosa_as_r_mvn_has_it(iris):
    skewness, kurtosis, henze_zirkler = multivariate_tests(iris[1].to_numpy()[:50])
    assert_close([skewness.statistic, skewness.pvalue], [25.6643445, 0.1771859], 5e-8)
    assert_close([kurtosis.statistic, kurtosis.pvalue], [1.2949922, 0.1953229], 5e-8)
    assert_close([henze_zirkler.statistic, henze_zirkler.pvalue], [0.9488453, 0.04995356], 5e-8)


def test_iris_box_m_as_r_heplots_has_it(iris):
    assert_close(box_m(iris[1].to_numpy(), np.arange(150) // 50)[:2], [140.943, 20], 5e-4)


def test_holm_by_hand():
    assert_close(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_a_test_that_does_not_apply_gives_its_reason_and_no_p_value():
    checks = hs.fit(*problem((9, 4, 8)), "rank").diagnostics()
    row = checks.normality.query("`class` == 'b' and test == 'Mardia skewness'").iloc[0]
    assert np.isnan(row["pvalue"])
    assert "need 5 rows" in row["reason"]
    assert "need 5 rows" in " ".join(checks.summary().notes)
    tiny = hs.fit(*problem((2, 2)), "rank").diagnostics()
    assert tiny.verdict.startswith("Normality cannot be tested")
    assert "singular" in tiny.box_m["rank profiles"].reason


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
