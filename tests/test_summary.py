"""The summary leads with the answer, and is short."""

import numpy as np
import pandas as pd
import pytest
from helpers import every_method, problem

import hdlssstat as hs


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


def test_a_doubt_points_to_its_note(tmp_path):
    y, x = problem((15, 15), p=200, shift=0)
    x[1] = x[0]
    y[1] = y[0]
    fitted = hs.fit(y, x, "nsc")
    fitted.save(tmp_path / "model.hdlss")
    adapted = hs.load(tmp_path / "model.hdlss").adapt(priors="equal")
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
    assert f"No call was made on {fitted.error_estimate.predicted.isna().sum()} rows" in lead
    assert f"pooled AUC {pooled.loc['pooled', 'estimate']:.3f}" in lead


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_the_classical_tables_stay(method, iris):
    titles = pd.Series([block.title for block in hs.fit(*iris, method).summary().blocks])
    wanted = ["Confusion", "Normality"] + ["Standardised", "Canonical"] * (method == "lda")
    assert all(titles.str.startswith(words).any() for words in wanted)


@pytest.mark.parametrize("method", ["nsc", "rank", "mfa"])
def test_another_method_s_panel_fits_on_a_page_too(method):
    fitted = hs.fit(*problem([10] * 6), method, max_features=12, positive="a")
    assert len(lines(fitted)) <= 60
    assert list(fitted.summary().tables[3].iloc[:, 0]) == list(
        map(str, fitted.selected_features.index)
    )
