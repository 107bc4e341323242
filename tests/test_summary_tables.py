"""Tables have their documented labels, and a summary shows the right part of a long one."""

import numpy as np
import pandas as pd
import pytest
from helpers import marked, reloaded
from scipy import stats
from study_helpers import Study, assert_near, assert_same, assert_shows, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import TWO_WITH_TIES, families
from hdlssstat.validation.oracles import differences
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.oracles.measures import Measures
from hdlssstat.validation.oracles.splits import linear_posteriors
from hdlssstat.validation.oracles.texts import figures, rows_of
from hdlssstat.validation.problems import TWO_CLASSES

EIGHT = normal_study([4] * 8, 24, seed=93, new=1)


def _summarised(t, method, **options):
    """Two groups make the summary's estimate quick."""
    x = pd.DataFrame(t.x, columns=list("abcdefghijklmnopqrstuvwxyz")[: t.x.shape[1]])
    fitted = hs.fit(t.y, x, method, groups=families(t.codes, 2), calibrate=False, **options)
    return fitted, fitted.summary()


def _assert_leads(expected, shown, columns):
    assert list(expected.index) == list(shown)
    cells = [figures(*shown[row][columns]) for row in expected.index]
    assert_near(cells, expected, absolute=501e-6)


def test_the_ten_strongest_features_and_closest_classes_are_shown():
    t = EIGHT
    fitted, summary = _summarised(t, "nsc", threshold=0.1)
    spread = np.sqrt(((t.x - class_means(t.codes, t.x)[t.codes]) ** 2).sum(axis=0) / 24)
    scores = (fitted.centroids - t.x.mean(axis=0)) / (spread + np.median(spread))
    top, shown = scores[scores.abs().max().nlargest(10).index], rows_of(summary, "Scores of")
    best = top.abs().idxmax()
    expected = pd.DataFrame([top.at[k, name] for name, k in best.items()], best.index)
    _assert_leads(expected, shown, slice(1, 2))
    assert list(best) == [own[0] for own in shown.values()]  # the classes marked

    tests = stats.f_oneway(*(t.x[t.codes == k] for k in range(8)))
    table = pd.DataFrame({"sd": spread, "r2": 1 - 24 * spread**2 / (32 * t.x.var(axis=0))})
    table = table.assign(f=tests.statistic).set_axis(scores.columns).nlargest(10, "f")
    shown = rows_of(_summarised(t, "distance")[1], "one at a time")
    _assert_leads(table, shown, slice(3))

    fitted, summary = _summarised(t, "rank")
    table = fitted.diagnostics().tables["separation"]
    table = table.loc[(table["location"] + table["scale"]).sort_values().index]
    shown = rows_of(summary, "closest 10 pairs")
    _assert_leads(table[:10], shown, slice(None))


def test_the_defaults_eight_most_important_features_are_shown():
    fitted, summary = _summarised(EIGHT, "auto")
    shown = rows_of(summary, "matter most")
    _assert_leads(fitted.feature_importance.nlargest(8).to_frame(), shown, slice(1, 2))


@pytest.mark.parametrize("counts", [(9, 12), (3, 6, 24)])
def test_a_feature_marks_the_class_that_goes_most_closely_with_it(counts):
    t = normal_study(counts, 24, seed=93, shift=0.6)
    fitted = hs.fit(t.y, t.x)
    for model in (fitted, reloaded(fitted)):
        for j, row in model.selected_features.iterrows():
            own = {k: round(stats.pearsonr(t.x[:, j], t.y == k)[0], 9) for k in t.classes}
            k = max(own, key=lambda k: (abs(own[k]), own[k]))  # of two, the higher
            assert (row["marks"], row["direction"] == "high") == (k, own[k] > 0)
        assert model.signal in model.summary().notes


def test_five_axes_eight_components_and_twenty_of_a_panel_are_shown():
    summary = _summarised(EIGHT, "lda")[1]
    widths = {len(cells) for cells in rows_of(summary, "Standardised coefficients").values()}
    assert_same([*widths, len(rows_of(summary, "Canonical analysis"))], [5, 5])
    assert len(rows_of(_summarised(EIGHT, "mfa", k1=1)[1], "Components")) == 8
    fitted, summary = _summarised(EIGHT, "auto", max_features=22)
    assert_same([*rows_of(summary, "The panel")], fitted.selected_features.index[:20])


def test_a_logistic_panel_has_binomial_standard_errors_and_parts_that_add_up(tall):
    fitted = hs.fit(tall.y, 9 * tall.x, "logistic", max_features=3, calibrate=False)
    for table in (fitted.panel_path, tall.fit("lda", max_features=3).panel_path):
        errors = stats.bernoulli(table["error"]).std() / np.sqrt(len(tall.y))
        assert_near(table["standard_error"], errors, 1e-10)
        assert table.index[0] == 1
    # The parts leave over one constant for each pair of classes.
    odds = pd.DataFrame(fitted.explain(9 * tall.new).attrs["odds"])
    assert odds.groupby(["called", "against"])["baseline"].agg(np.ptp).max() < 1e-8


@pytest.mark.parametrize(("sizes", "most"), [((4, 5, 5), 5), ((2, 3, 3), 2), ((5, 6, 9), 6)])
def test_q_values_use_as_many_replicates_as_leave_the_classes_about_equally_noisy(sizes, most):
    subject = np.repeat(range(15), np.repeat(sizes, [6, 3, 6]))
    y, x = marked(1 * (subject > 5), 8, 3)
    found = hs.fit(y, x, "nsc", threshold=0, groups=subject).selected_features.sort_index()
    first = pd.Series(y).groupby(subject).cumcount() < most
    assert_near(found["q_value"], differences.q_values(y[first], x[first], subject[first]), 1e-8)


def test_the_distance_rule_prints_fishers_function():
    t = Study(TWO_CLASSES)
    means = class_means(t.codes, t.x)
    pooled = np.cov((t.x - means[t.codes]).T, ddof=2)
    coefficients = np.linalg.solve(pooled, means[0] - means[1])
    shown = rows_of(t.fit("distance").summary(), "nearer to A")
    expected = [*coefficients, coefficients @ means.mean(axis=0)]
    assert_near(figures(*np.ravel([*shown.values()])), expected, absolute=501e-6)


def test_beyond_eight_classes_the_15_most_missed_are_shown():
    t = Study(TWO_WITH_TIES)
    for count in (8, 9, 17):
        y = np.arange(4 * count) % count
        wobble = np.sin(np.arange(len(y)))[:, None]
        x = np.resize(t.x, (len(y), 2)) + np.outer(y, [1.3, 0.4]) + wobble
        m = Measures(y, linear_posteriors(y, x, x, np.full(count, 1 / count))[None], False)
        summary, rates = hs.fit(y, x, "lda").resubstitution().summary(), m.class_rates
        if count == 8:
            assert "Confusion" in summary.blocks[1].title  # 8 classes: in full
            continue
        worst = sorted(range(count), key=lambda k: rates[k, 0])[:15]
        expected = [(k, 4, 4 * (1 - rates[k, 0]), *rates[k]) for k in worst]
        assert_shows(expected, *np.ravel(summary.blocks[1].rows))
        assert_shows((15, count) * (count > 15), summary.blocks[1].title)


def _layout(table):
    """As in "metric: estimate lower upper", or "true: predicted = A B" for named columns."""
    rows = " ".join(str(name) for name in table.index.names if name)
    if isinstance(table, pd.Series):
        return f"{rows}: {table.name}"
    title = f"{table.columns.name} = " if table.columns.name else ""
    return f"{rows}: {title}{' '.join(map(str, table.columns))}"


def test_each_table_has_its_documented_columns_and_the_users_row_names(small):
    x, new = (
        pd.DataFrame(rows).add_prefix("g").add_prefix(stem, axis=0).rename_axis("id")
        for rows, stem in ((small.x, "old"), (small.new, "new"))
    )
    about = {"batch": np.arange(len(x)) % 2, "covariates": np.arange(len(x)) % 5}
    study = hs.fit(small.y, x, max_features=2, positive="B", **about)
    plain = hs.fit(small.y, x, "nsc", threshold=0)
    compared = hs.compare(small.y, x, ["nsc", "rank"], folds=2)
    held, repeated = study.cross_validate(2), plain.cross_validate(2, 2)
    test, pooled = plain.evaluate(small.new_y, new), hs.pool(held, "error")
    lda, auto = hs.fit(small.y, x, "lda", stepwise=2), hs.fit(small.y, x)
    formula = study.adapt(x, labels=small.y).formula
    limits, left_out = "lower upper", "left_out_error left_out_balanced_error left_out_auc"
    tables = [
        ("true: predicted = A B C", held.confusion),
        (": sensitivity", held.sensitivity),
        (": specificity", held.specificity),
        ("id: true predicted posterior_true posterior_predicted", held.misclassified),
        ("repeat id: A B C", repeated.posterior),
        (f"metric: as a test for B = estimate {limits}", held.metrics),
        (": as a test for B = threshold sensitivity specificity", held.roc),
        ("class: threshold sensitivity specificity", repeated.roc),
        ("threshold: as a test for B = model treat_all treat_none", held.net_benefit),
        (f": as a test for B = rows predicted observed {limits}", held.risk_calibration),
        (f"batch: rows error balanced_error auc {left_out}", held.by_batch),
        ("check: fired pvalue auc finding", study.checks),
        (": subject class test statistic df pvalue adjusted reason", plain.diagnostics().normality),
        ("feature: importance stability q_value substitutes", study.selected_features),
        ("feature: A B C max_threshold stability q_value", plain.selected_features),
        ("feature: a b c", formula.scales),
        (": intercept", formula.intercepts),
        (": importance", study.feature_importance),
        (": prior", study.priors),
        ("id: unlike", plain.unlike(new)),
        ("id: atypical", plain.atypical(new)),
        ("first second: first_better second_better pvalue adjusted", compared.paired_tests),
        ("method: error", compared.table["error"]),
        ("cohort: error rate = rows uncalled estimate lower upper weight", pooled.table),
        (": heterogeneity", pooled.heterogeneity),
        ("test: F", lda.manova["F"]),
        ("first second: D2", lda.class_distances["D2"]),
        ("step: feature action F nominal_pvalue wilks", lda.steps),
        (": importance", auto.feature_importance),
        ("member: weight", auto.params),
        ("size: error standard_error", study.panel_path),
    ]
    assert_same([_layout(table) for _, table in tables], [text for text, _ in tables])
    calls = ("predict", "predict_proba", "predict_set", "explain", "typicality", "unlike")
    found = [getattr(plain, call)(new).index for call in calls] + [test.predicted.index]
    assert_same(found, [new.index] * 7)  # names of new rows
    found = [held.observed.index, plain.predict().index, repeated.predicted.loc[1].index]
    assert_same(found, [x.index] * 3)  # names of training rows
    assert (test.scheme, plain.resubstitution().scheme) == ("test set", "resubstitution")
    assert (plain.loo().scheme, held.scheme) == ("leave-one-out", "nested 2-fold cross-validation")
    assert small.fit("nsc", folds=2, calibrate=False).loo().scheme == "nested leave-one-out"
    assert repeated.scheme == "2-fold cross-validation, 2 repeats"
    assert (held.n_dropped, held.n_unlike, held.n_seen, held.n_reference) == (0, 0, 0, 0)
    copies = [lambda: held.metrics, lambda: study.panel_path, plain.learning_curve]
    for table in (*copies, lambda: auto.feature_importance, small.fit("rank").transform):
        before, changed = table().fillna(0).to_numpy(copy=True), table()
        changed.iloc[0] = 99
        assert_same(table().fillna(0), before)
