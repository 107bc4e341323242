"""How `fit` reads its arguments, and which it refuses."""

import pandas as pd
from study_helpers import Study, assert_near

import hdlssstat as hs
from hdlssstat.validation.oracles.texts import refusal
from hdlssstat.validation.problems import SMALL


def _frames(t):
    return pd.DataFrame(t.x).add_prefix("g"), pd.DataFrame(t.new).add_prefix("g")


def test_options_and_terms_may_name_the_columns_of_a_table():
    t = Study(SMALL)
    x, new = _frames(t)
    named = hs.fit("class ~ . - id", x.assign(id=x.index, **{"class": t.y}), "lda")
    assert_near(named.predict_proba(new), t.fit("lda").predict_proba(t.new), 1e-10)
    age = pd.DataFrame({"age": t.place % 5})
    by_row = {"groups": t.place // 2, "batch": t.place % 2, "covariates": age}
    frame = x.assign(y=t.y, id=by_row["groups"], site=by_row["batch"], age=t.place % 5)
    columns = {"groups": "id", "batch": "site", "covariates": ["age"]}
    expected = hs.fit(t.y, x, "nsc", **by_row).predict_proba()
    found = hs.fit("y ~ .", data=frame, method="nsc", **columns).predict_proba()
    assert_near(found, expected, 1e-10)


def test_unusable_arguments_are_refused_with_the_cause():
    t = Study(SMALL)
    x, new = _frames(t)
    fitted = hs.LDA(t.y, x).fit()
    assert "`fit`" in refusal(lambda: hs.LDA(t.y, x, shrinkage=1))
    assert "labels and features" in refusal(lambda: hs.fit(t.y))
    assert "labels and features" in refusal(lambda: hs.fit(t.y, x, data=x))
    assert "labels and features" in refusal(lambda: hs.fit("y ~ .", x, data=x))
    assert "`min_gap`" in refusal(lambda: fitted.predict(new, min_gap=1.5))
    assert "`alpha`" in refusal(lambda: fitted.resubstitution().conf_int(1.5))
