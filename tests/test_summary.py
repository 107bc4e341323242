"""The summary leads with the answer, is short, and says only what is so."""

import numpy as np
import pandas as pd
import pytest
from helpers import every_method, marked, problem, reloaded, report_of
from study_helpers import assert_same, normal_study

import hdlssstat as hs
from hdlssstat.validation.oracles.texts import figures, note, report_page, rows_of


def lines(fitted):
    return str(fitted.summary()).splitlines()


def test_the_default_and_a_panel_fit_on_a_page(khan):
    plain = hs.fit(khan.endog, khan.exog)
    assert len(lines(plain)) <= 45
    assert plain.diagnostics().verdict in plain.summary().notes
    options = {"positive": "EWS", "sensitivity": 0.9, "specificity": 0.95}
    assert len(lines(hs.fit(khan.endog, khan.exog, max_features=20, **options))) <= 60


@every_method
def test_the_first_lines_give_the_answer(method):
    y, x = problem((20, 20), shift=1.5)
    fitted = hs.fit(y, x, method, positive="b")
    summary, found = fitted.summary(), fitted.error_estimate.metrics
    top = " ".join(" ".join(lines(fitted)[:9]).split())
    assert "Fitted to 40 rows, to tell b from a by" in top
    for words, measure in (("error", "error"), ("AUC for b against a", "auc")):
        assert "{} is {:.3f} ({:.3f} to {:.3f})".format(words, *found.loc[measure]) in top
    assert "It beats chance" in top
    assert all(summary.lead[1] in text for text in (summary.as_html(), summary.as_latex()))


def test_a_doubt_points_to_its_note():
    y, x = problem((15, 15), p=200, shift=0)
    x[1], y[1] = x[0], y[0]
    fitted = hs.fit(y, x, "nsc")
    adapted = reloaded(fitted).adapt(priors="equal")
    for summary in (fitted.summary(), adapted.summary()):
        assert summary.lead[-1].startswith("It is not shown to beat chance: see note 1.")
        assert "do not show" in summary.notes[0]
        place = int(summary.lead[-1].partition("replicates (note ")[2][0])
        assert "are replicates" in summary.notes[place - 1]
    assert "before it was adapted" in " ".join(adapted.summary().lead[:3])


def test_other_classes_do_not_vouch_for_the_positive_one():
    # The positive class is a mixture of the other two.
    random, y = np.random.default_rng(0), np.repeat(["a", "b", "c"], 40)
    x = np.c_[random.normal(size=120) + np.r_[[3] * 40, [-3] * 40, [3, -3] * 20]]
    assert "It beats chance" in hs.fit(y, x, "lda", positive="a").summary().lead[-1]
    summary = hs.fit(y, x, "lda", positive="c").summary()
    assert "not shown to beat chance" in summary.lead[-1]
    assert "the AUC for c against the rest" in summary.notes[0]


def test_rows_without_a_call_and_batches_left_out_are_in_the_lead():
    y, x = problem((30, 30), shift=0.3)
    fitted = hs.fit(y, x, "lda", positive="a", cutoff=(0.2, 0.8), batch=np.arange(60) % 3)
    lead, pooled = " ".join(fitted.summary().lead), hs.pool(fitted.error_estimate).table
    assert f"). No call was made on {fitted.error_estimate.predicted.isna().sum()} rows" in lead
    assert f"pooled AUC {pooled.loc['pooled', 'estimate']:.3f}" in lead


@pytest.mark.parametrize("method", ["nsc", "rank", "mfa"])
def test_another_method_s_panel_fits_on_a_page_too(method):
    fitted = hs.fit(*problem([10] * 6), method, max_features=12, positive="a")
    assert len(lines(fitted)) <= 60
    shown = fitted.summary().tables[3].iloc[:, 0]
    assert list(shown) == list(map(str, fitted.selected_features.index))


def test_the_verdict_rests_on_the_auc_within_batches_and_not_on_a_cut_offs_errors():
    t = normal_study((20, 50), 2, seed=58, shift=0)
    phrases = ("within batches, where", "scores separate", "do not show", "No held-out row")
    batch = np.where(t.place % 6, t.codes, 1 - t.codes)
    cutoff = {"positive": "A", "sensitivity": 0.95}
    settings = {
        "batches and no signal": (0, {"batch": batch, "priors": "equal"}, [1, 0, 1, 0]),
        "batches and a strong signal": (9, {"batch": batch}, [0, 0, 0, 0]),
        "a cut-off and a signal": (2, cutoff, [0, 0, 0, 0]),
        "a cut-off that calls every row": (0, cutoff | {"threshold": 99}, [0, 0, 1, 0]),
    }
    for shift, options, expected in settings.values():
        x = t.x + shift * t.codes[:, None]
        options.setdefault("threshold", 0)
        summary = hs.fit(t.y, x, "nsc", folds=3, **options).summary()
        assert_same([bool(note(summary, words)) for words in phrases], expected)
    lone = np.where(t.place < 3, ["C", "D", "D", *t.y[3:]], t.y)
    text = note(hs.fit(lone, t.x, "lda").summary(), "No held-out row")
    assert_same(["'C'" in text, "'D'" in text], [False, True])


def test_each_oddity_of_the_data_has_its_note_and_no_other(small):
    x, place = pd.DataFrame(small.x[:, :4]).add_prefix("g"), small.place
    gappy = x.assign(g1=x["g1"].where(place > 1))
    relabelled = {name: np.where(place < 2, name, small.y) for name in (" ", "a")}
    groups = (place + 1) * (small.y != "B")
    # Each has its labels, features and options; then words of its note, and what that names.
    settings = {
        "priors": (small.y, x, {"priors": [0.2, 0.5, 0.3]}, "Priors:", "A = 0.2, B = 0.5, C = 0.3"),
        "costs": (small.y, x, {"costs": [1, 2, 3]}, "least expected cost", ""),
        "rows left out": (small.y, gappy, {"missing": "drop"}, "Left out for missing", "2 rows"),
        "empty": (small.y, x.assign(g2=np.nan), {"missing": "impute"}, "no observed", "'g2'"),
        "a constant": (small.y, x.assign(g3=1.0), {}, "constant, and cannot", "1 feature is"),
        "the label": (small.y, x.assign(g0=small.codes), {}, "never varies within", "'g0'"),
        "a repeated name": (small.y, x.set_axis(list("pqrq"), axis=1), {}, "are named", "'q'"),
        "a class of one": (np.where(place, small.y, "D"), x, {}, "Only one row", "'D'"),
        "one group": (small.y, x, {"groups": groups}, "in one group", "of 'B' are"),
        "a blank label": (relabelled[" "], x, {}, "blank label", ""),
        "labels alike": (relabelled["a"], x, {}, "only in case", "'A', 'a'"),
        "none": (small.y, x, {"priors": "equal"}, "Normality", "scores"),
    }
    phrases = [setting[3] for setting in settings.values()][:-1]
    for name, (y, table, options, words, named) in settings.items():
        summary = hs.fit(y, table, "nsc", threshold=0, **options).summary()
        assert_same([bool(note(summary, p)) for p in phrases], [p == words for p in phrases])
        assert note(summary, words) and named in note(summary, words)
        shown = rows_of(summary, "")
        counts = [len(y) - 2 * (table is gappy), 4, len(set(y))]
        assert_same(figures(*shown["Rows"], *shown["Features"], *shown["Classes"]), counts)
        priors = {"priors": "given", "none": "equal"}.get(name, "proportional")
        assert_same(shown["Priors"], [priors])
    tuned = small.fit("nsc", folds=2, preprocess=["standardize"], seed=7).summary()
    assert all(words in str(tuned) for words in ("nested 10-fold", "Preprocessing"))
    assert_same(rows_of(tuned, "")["Seed"], ["7"])
    unfit = hs.fit(small.y, small.x[:, :5], "qda", shrinkage=0).summary()
    assert all(words in note(unfit, "no held-out error") for words in ("With rows held out", "'A'"))


def test_the_checks_of_a_label_a_detection_limit_and_copies_keep_to_their_limits():
    for count, width in ((4, 99), (5, 100)):
        y, x = marked(np.arange(30) < count, width, 0)
        x[:, 0], x[22:] = 1.5 * y, x[14:22]
        checks = hs.fit(y, x.clip(y[:, None] - 2), "nsc", threshold=0).checks
        assert list(checks.loc[["label", "limit"], "fired"]) == [count == 5, width == 100]
    assert checks.at["label", "auc"] == 1
    assert "rows 15 and 23; 16 and 24; 17 and 25 (" in checks.at["replicates", "finding"]


def test_a_report_says_which_test_set_misses_the_target_and_heeds_the_priors():
    # Giving half of the rows one label lowers the rate of that class.
    t = normal_study((14, 16), 2, seed=45, shift=4, new=20)
    half = np.arange(len(t.new_y)) % 2 == 0
    for measure, short in (("sensitivity", "B"), ("specificity", "A")):
        fitted = t.fit("lda", positive="B", **{measure: 0.9})
        cohorts = {f"more {k}": fitted.evaluate(np.where(half, k, t.new_y), t.new) for k in "AB"}
        page = report_page(fitted, cohorts)
        found = [f"more {k}: The {measure} falls short of the 0.9" in page for k in "AB"]
        assert_same(found, [k == short for k in "AB"])
    # With no errors in 30 rows, the interval still reaches an error of 1%, though not one of 47%.
    for priors, is_doubted in (([0.99, 0.01], True), ("proportional", False)):
        front = report_page(t.fit("lda", priors=priors), {}).partition("<h3>Contents")[0]
        assert_same("not shown to beat always calling 'A'" in front, is_doubted)


Y, X = marked(np.arange(60) % 2, 20, 3)


def test_a_batch_of_one_class_is_not_counted_among_those_with_an_auc():
    batch = np.repeat(["a", "b", "c"], 20)
    y = np.where(batch == "c", 0, Y)
    res = hs.fit(y, X, "nsc", threshold=0, batch=batch)
    a, b, c = res.error_estimate.by_batch["left_out_auc"]
    assert np.isnan(c)
    assert f"Each of 2 batches left out whole: AUC {a:.3f} and {b:.3f}." in res.summary().lead


def test_the_reference_of_a_panel_of_counts_is_named_and_is_not_called_constant():
    random = np.random.default_rng(0)
    means = np.outer(random.lognormal(0, 0.3, 60), random.lognormal(2, 1.3, 100))
    res = hs.fit(Y, pd.DataFrame(random.poisson(means)).add_prefix("g"), max_features=3)
    (reference,) = set(res.required_features) - set(res.selected_features.index)
    about_it = [note for note in res.summary().notes if repr(reference) in note]
    assert about_it == [f"The panel also needs {reference!r}, by which depth is measured."]


@pytest.mark.parametrize("calibrate", ["auto", True])
def test_the_plan_says_calibrated_only_if_the_posteriors_were(calibrate):
    age = pd.DataFrame({"age": np.arange(60) % 7})
    res = hs.fit(Y, X, "logistic", penalty=0.05, covariates=age, calibrate=calibrate)
    assert ("calibrated" in res.plan.loc["calibrate", "what"]) is (calibrate is True)


@pytest.mark.parametrize(
    ("of_age", "of_features", "words"), [(3, 0, "are not shown to add"), (0, 2, "add to")]
)
def test_the_lead_says_whether_the_features_add_to_the_covariates(of_age, of_features, words):
    noise = np.random.default_rng(0).normal(size=(60, 6))
    age = pd.DataFrame({"age": noise[:, 0] + of_age * Y})
    res = hs.fit(Y, noise[:, 1:] + of_features * Y[:, None], "lda", covariates=age)
    lead = " ".join(res.summary().lead)
    assert f"The features {words}" in lead and "by 5 features and 1 covariate." in lead
    assert f"The features {words}" in report_of(res)


def test_an_error_that_counts_the_grey_zone_says_so():
    noise = np.random.default_rng(0).normal(size=(60, 3))
    summary = hs.fit(Y, noise, "lda", cutoff=(0.001, 0.999)).summary()
    assert "to 1.000) if each row without a call is a miss" in summary.notes[0]
    assert "nan" not in str(summary).split()
