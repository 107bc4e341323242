"""Studies in which something other than biology tells the classes apart, and the checks for it."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close, every_method, notes_of, reloaded, report_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from study_helpers import Study, assert_loo_is_refitting, assert_near, assert_same, assert_shows

import hdlssstat as hs
from hdlssstat.errors import DataError
from hdlssstat.validation.designs import DEPTH_BY_CLASS
from hdlssstat.validation.oracles.texts import note, refusal

Y = np.arange(240) % 2
TRAINING, TEST = slice(40), slice(40, None)


def reads(seed, ratio=2.5, signal=0.0, p=500, y=Y):
    random = np.random.default_rng(seed)
    depths = ratio**y * random.lognormal(0, 0.2, len(y))
    effect = np.exp(signal * np.outer(y, np.arange(p) < 30))
    return random.poisson(np.outer(depths, random.lognormal(0.5, 1.3, p)) * effect).astype(float)


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


def tpm(counts):
    return per_million(counts / np.random.default_rng(0).lognormal(7.5, 0.7, counts.shape[1]))


FORMS = {
    "a fraction": lambda counts: counts + 0.5 * np.eye(len(counts), 500, 499),  # in one cell
    "log counts": np.log1p,
    "proportions": lambda counts: per_million(counts) / 1e6,
    "log CPM": lambda counts: np.log2(1 + per_million(counts)).round(3),
    "voom": lambda counts: np.log2(1e6 * (counts + 0.5) / (counts.sum(axis=1)[:, None] + 1)),
    "TPM": lambda counts: tpm(counts).round(2),
    "log TPM": lambda counts: np.log2(tpm(counts) + 0.001),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def assert_no_finding(tables, **options):
    tests = (hs.fit(Y[TRAINING], x[TRAINING], **options).evaluate(Y[TEST], x[TEST]) for x in tables)
    assert abs(np.mean([test.auc for test in tests]) - 0.5) < 0.1


def fired(fitted):
    return list(fitted.checks.index[fitted.checks["fired"]])


@every_form
@pytest.mark.parametrize("share_missing", [0, 0.05])
@pytest.mark.slow
def test_depth_is_no_finding_in_any_form(form, share_missing):
    tables = [form(reads(seed)) for seed in range(4)]
    for seed, x in enumerate(tables):
        x[np.random.default_rng(seed).random(x.shape) < share_missing] = np.nan
    assert_no_finding(tables, missing="impute")


@every_form
def test_a_signal_survives_the_removal_of_depth(form):
    x = form(reads(0, signal=0.8))
    fitted = hs.fit(Y[TRAINING], x[TRAINING])
    assert fitted.evaluate(Y[TEST], x[TEST]).error_rate < 0.05
    assert fired(fitted) == ["depth"]
    assert fitted.plan.loc["thin", "why"].startswith("inferred")


@pytest.mark.parametrize("name", ["a fraction", "proportions", "log CPM", "TPM"])
def test_depth_is_no_finding_for_a_panel(name):
    assert_no_finding((FORMS[name](reads(seed)) for seed in range(8)), max_features=10)


@pytest.mark.parametrize("name", ["proportions", "log CPM", "TPM"])
def test_scaled_reads_of_even_depths_are_left_as_they_are(name):
    counts = reads(0, ratio=1)[TRAINING]
    counts[1::2] = counts[::2] + np.random.default_rng(0).permuted(counts[::2], axis=0)
    counts[::2] += np.random.default_rng(1).permuted(counts[::2], axis=0)
    x = FORMS[name](counts)
    fitted = hs.fit(Y[TRAINING], x)
    assert "dropped no reads" in fitted.plan.loc["thin", "what"]
    assert_close(fitted.predict_proba(x), hs.fit(Y[TRAINING], x, preprocess=[]).predict_proba(x))


@pytest.mark.parametrize("name", ["proportions", "TPM"])
def test_held_out_rows_of_scaled_reads_equal_refits(name):
    x = FORMS[name](reads(1)[:16])
    assert_loo_is_refitting(Y[:16], x, method="nsc", threshold=0.5, preprocess=["counts"])


@pytest.mark.parametrize("name", ["proportions", "log CPM", "TPM"])
def test_thinning_depends_on_no_other_row_no_order_and_no_storage(name):
    x, order = FORMS[name](reads(2)), np.random.default_rng(0).permutation(500)
    fitted = hs.fit(Y[TRAINING], x[TRAINING])
    expected = fitted.predict_proba(x[TEST])
    assert_close(fitted.predict_proba(x[41]), expected[1:2])
    for other in (x[:, order], sparse.csr_array(x)):
        found = hs.fit(Y[TRAINING], other[TRAINING]).predict_proba(other[TEST])
        assert_close(found, expected, 1e-6)


def overdispersed(seed, depths, mean, spread, p=600):
    random = np.random.default_rng(seed)
    depths = depths * random.lognormal(0, 0.3, len(depths))
    means = np.outer(depths, random.lognormal(mean, spread, p))
    return random.poisson(means * random.gamma(10, 0.1, means.shape)).astype(float)


def log_ratios(counts):
    return np.log1p(counts) - np.log1p(counts).mean(axis=1, keepdims=True)


@pytest.mark.parametrize("form", [lambda counts: np.log2(1 + counts), FORMS["voom"], log_ratios])
def test_depth_is_no_finding_in_logarithms_with_two_decimals(form):
    assert_no_finding(form(overdispersed(seed, 3.0**Y, 2, 2)).round(2) for seed in range(3))


@pytest.mark.parametrize("form", [FORMS["voom"], log_ratios], ids=["voom", "CLR"])
def test_depth_is_no_finding_in_logarithms_of_filtered_reads(form):
    tables = (overdispersed(seed, 3.0**Y, 3, 2.2, p=1200) for seed in range(3))
    filtered = [counts[:, counts.mean(axis=0) > 20] for counts in tables]
    assert all(np.mean(counts.min(axis=1) > 0) > 0.9 for counts in filtered)
    assert_no_finding(map(form, filtered))


def test_a_detection_limit_that_follows_depth_is_not_called_real():
    fitted = hs.fit(Y[TRAINING], overdispersed(0, 3.0 ** Y[TRAINING], 5, 2.2))
    assert fired(fitted) == ["depth", "limit"]
    assert "follows depth" in fitted.checks.loc["limit", "finding"]


@pytest.mark.parametrize("depth", [None, 30, 300], ids=["blurred TPM", "whole CPM", "deep CPM"])
def test_depth_that_cannot_be_removed_is_refused_with_the_remedy(depth):
    def table(ratio):
        if depth:
            return per_million(overdispersed(0, depth * ratio ** Y[TRAINING], -1, 2.5)).round()
        blur = np.random.default_rng(0).lognormal(0, 0.2, (40, 500))
        return tpm(reads(0, ratio))[TRAINING] * blur

    with pytest.raises(DataError, match=r"depth alone.*Give the counts.*preprocess=\[\]"):
        hs.fit(Y[TRAINING], table(3.0))
    assert "depth" in fired(hs.fit(Y[TRAINING], table(3.0), preprocess=[]))
    assert fired(hs.fit(Y[TRAINING], table(1.0))) == []


@pytest.mark.parametrize("name", ["a fraction", "log CPM", "TPM"])
def test_a_negative_cell_is_refused_with_a_remedy_that_works(name):
    x = FORMS[name](reads(0))[TRAINING]
    x[5, 7] = -0.5
    assert "preprocess=[]" in refusal(lambda: hs.fit(Y[TRAINING], x))
    assert fired(hs.fit(Y[TRAINING], x, preprocess=[])) == ["depth"]


def test_the_verdict_points_to_depth_that_a_named_method_was_left_with():
    fitted = hs.fit(Y[TRAINING], reads(0)[TRAINING], "nsc", threshold=1)
    lead = fitted.summary().lead
    assert lead[-1].startswith("It beats chance, but see note 1. Check fired: sequencing depth")
    assert fired(fitted) == ["depth"]
    assert 'preprocess=["counts"]' in fitted.checks.loc["depth", "finding"]


@given(
    name=st.sampled_from([*FORMS, "intensities", "genotypes"]),
    row=st.integers(0, 39),
    column=st.integers(0, 499),
    change=st.sampled_from([0.5, 1e-3, 7, -1]),
)
def test_one_cell_never_changes_the_kind_of_analysis(name, row, column, change):
    random = np.random.default_rng(0)
    others = {
        "intensities": lambda _: random.lognormal(6, 1, (40, 500)).round(),
        "genotypes": lambda _: random.binomial(2, 0.2, (40, 500)).astype(float),
    }
    x = (FORMS | others)[name](reads(0)[TRAINING])
    before = hs.AutoClassifier(Y[TRAINING], x).profile
    x[row, column] += change
    assert hs.AutoClassifier(Y[TRAINING], x).profile == before


@pytest.mark.parametrize("is_whole", [False, True])
def test_intensities_are_left_alone_and_their_level_stands_beside_the_auc(is_whole):
    random = np.random.default_rng(0)
    x = random.lognormal(random.normal(6, 1, 300), 0.4, (40, 300)) * 1.3 ** Y[TRAINING, None]
    fitted = hs.fit(Y[TRAINING], x.round() if is_whole else x)
    assert list(fitted.plan.index) == ["method", "calibrate"]
    assert "level" in fired(fitted) and "depth" not in fired(fitted)
    assert "row totals against class (AUC 1.000 alone" in fitted.summary().lead[-1]
    assert ('preprocess=["counts"]' in fitted.checks.loc["level", "finding"]) == is_whole


def test_a_class_that_lacks_some_species_raises_no_alarm_of_depth():
    present = np.random.default_rng(0).random((len(Y), 500)) > 0.3 * Y[:, None]
    counts = reads(0, ratio=1) * present
    depths = np.random.default_rng(1).integers(800, 1600, len(Y))
    counts = np.random.default_rng(2).multinomial(depths, per_million(counts) / 1e6)
    assert fired(hs.fit(Y[:80], per_million(counts)[:80], "nsc", threshold=1)) == []


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 4])
def test_small_lopsided_batches_are_no_finding(size):
    batch, place = np.divmod(np.arange(48), size)
    y, areas = (batch + (place == 0)) % 2, []
    for seed in range(16):
        random = np.random.default_rng(seed)
        x = random.normal(size=(48, 200)) + 1.5 * random.normal(size=(48, 200))[batch]
        areas.append(hs.fit(y, x, "lda", batch=batch).error_estimate.auc)
    assert abs(np.mean(areas) - 0.5) < 0.07


@every_method
@pytest.mark.parametrize(
    ("labels", "column"),
    [(Y, Y), (Y == 1, Y), (Y.astype(str), Y), (Y + 1.0, Y + 1), (Y, 1 - Y)],
    ids=["numbers", "logical", "digits", "from one", "reversed"],
)
def test_a_label_with_no_name_is_refused_among_the_features(method, labels, column):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5))).add_prefix("g")
    with pytest.raises(DataError, match="'status' is also among the features"):
        hs.fit(labels[:30], frame.assign(status=column[:30]), method)
    with pytest.raises(DataError, match="'status' is also among the covariates"):
        hs.fit(labels[:30], frame, method, covariates=pd.DataFrame({"status": column[:30]}))


def test_a_recoded_label_is_refused_by_its_name_or_else_flagged():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5))).assign(status=Y[:30])
    words = frame["status"].map({0: "control", 1: "case"})
    with pytest.raises(DataError, match="'status' is also among the features"):
        hs.fit(words, frame, "lda")
    assert fired(hs.fit(words.to_numpy(), frame, "lda")) == ["label"]


def test_a_genotype_that_equals_a_short_label_by_chance_is_kept():
    x = np.random.default_rng(0).integers(0, 2, (8, 2000))
    assert (Y[:8] == x.T).all(axis=1).any()
    assert hs.fit(Y[:8], x, "nsc", threshold=0).nobs == 8


def test_the_plan_is_in_the_summary_the_report_and_the_saved_model():
    fitted = hs.fit(Y[:24], reads(0)[:24], positive=1, sensitivity=0.8)
    assert list(fitted.plan.index) == ["thin", "normalise", "method", "calibrate", "cutoff"]
    assert list(fitted.plan) == ["what", "why", "change"]
    inferred = "the values are sequencing counts"
    notes = notes_of(fitted)
    assert f"Inferred from the data: {inferred}. If that is wrong" in notes
    assert "removed sequencing depth" in notes and "Sequencing depth is tied to class" in notes
    loaded = reloaded(fitted)
    pd.testing.assert_frame_equal(loaded.plan, fitted.plan)
    assert f"inferred: {inferred}" in report_of(loaded)


def test_a_few_measurements_show_no_detection_limit(iris):
    assert not hs.fit(*iris, "lda").checks.loc["limit", "fired"]


def _check(y, x, name, **options):
    return hs.fit(y, x, "nsc", threshold=0, folds=2, **options).checks.loc[name]


def test_each_check_fires_below_one_percent_and_not_above(tall):
    # Spoil ever more rows of the last class, and one row in eight of the others.
    rank = np.cumsum(tall.codes == 2) * (tall.codes == 2)
    one_gap = np.where((tall.place[:, None] == 3) & (tall.x > 0), np.nan, tall.x)
    for count in range(8, 17):
        is_spoilt = np.where(rank > 0, rank <= count, tall.place % 8 == 0)
        by_rank = stats.kruskal(*(1.0 * is_spoilt[tall.codes == k] for k in range(3))).pvalue
        by_count = stats.chi2_contingency(pd.crosstab(is_spoilt, tall.y)).pvalue
        x, age = tall.x.copy(), np.where(is_spoilt, np.nan, tall.place)
        x[is_spoilt, 0] = np.nan
        for pvalue, check in (
            (by_rank, _check(tall.y, x, "missingness", missing="impute")),
            (by_rank, _check(tall.y, one_gap, "missingness", missing="impute", covariates=age)),
            (by_count, _check(tall.y, x, "missingness", missing="drop")),
            (by_count, _check(tall.y, tall.x, "batch", batch=is_spoilt)),
        ):
            assert_near(check[["pvalue", "fired"]], [pvalue, pvalue < 0.01], 1e-10)
    one = _check(tall.y, tall.x, "batch", batch=0 * tall.place)
    assert_near([one["pvalue"], one["fired"]], [1, False], 1e-10)  # a single batch
    even = np.where(tall.place[:, None] % 4 == np.arange(4), np.nan, tall.x)
    check = _check(tall.y, even, "missingness", missing="impute")
    assert_near([check["pvalue"], check["fired"]], [1, False], 1e-10)  # a gap in every row
    assert_same(tall.fit("lda").checks["pvalue"].drop(["level", "limit"]).isna(), [True] * 5)


def test_a_check_that_fires_states_its_figures_and_classes():
    t = Study(DEPTH_BY_CLASS)
    x = t.x[:, :100]
    depths = [round(x[t.codes == k].sum(axis=1).mean()) for k in (1, 0)]
    text = note(hs.fit(t.y, x, "nsc", threshold=0).summary(), "depth")
    assert_shows(depths, text)
    assert all(words in text for words in ("in 'B' against", "in 'A'.", '["counts"].'))
    assert "at least 2" in _check(t.y, x, "depth", max_features=3)["finding"]  # with a panel
    for rows in (x, (x + 1) / 3):
        removed = _check(t.y, rows, "depth", preprocess=["counts"])["finding"]
        assert all(words in removed for words in ("tied to class", "was removed"))
    # Rows alternate between A and B, so 3 of A's 30 rows and 18 of B's have 1 of 5 cells missing.
    x = np.log1p(t.x[:, :5]) + np.sin(t.place)[:, None]
    x[np.where(t.codes == 1, t.place < 36, t.place < 6), 0] = np.nan
    assert_shows((12, 2), _check(t.y, x, "missingness", missing="impute")["finding"])
    dropped = _check(t.y, x, "missingness", missing="drop")["finding"]
    assert_shows((60, 10), dropped)  # rows left out
    assert all(words in dropped for words in ("rows of 'B' were", "of 'A'."))
    # The batches hold 24 of A with 3 of B, 6 with 18, and the last 9 of B.
    batch = np.where(t.codes == 0, t.place >= 48, np.searchsorted([6, 42], t.place))
    assert_shows((85, 1), _check(t.y, x[:, 1:], "batch", batch=batch)["finding"])
    assert_shows(85, _check(t.y, x[:, 1:], "batch", batch=batch > 0)["finding"])  # without the last
