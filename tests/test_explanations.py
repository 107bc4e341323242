"""Each feature's part in a call."""

import numpy as np
import pandas as pd
from study_helpers import CENTROIDS, Study, assert_near, assert_same, normal_study

import hdlssstat as hs
from hdlssstat.validation.designs import batches_of, shifted
from hdlssstat.validation.oracles.measures import log_odds
from hdlssstat.validation.problems import UNBALANCED


def test_calibration_stretches_the_parts_in_batches_too():
    # The log odds must then be stretch * (uncalibrated log odds + a) + b, for one a and one b.
    t = normal_study((20, 20), 6, seed=62, shift=0.5, new=20)
    batch, new_batch = batches_of(t.codes), np.arange(len(t.new)) % 3
    x, new, parts, odds = shifted(t.x, batch), shifted(t.new, new_batch), [], []
    for calibrate in (False, True):
        fitted = hs.fit(t.y, x, batch=batch, calibrate=calibrate, **CENTROIDS)
        odds.append(log_odds(fitted.predict_proba(new, batch=new_batch).to_numpy(), 1))
        explained = fitted.explain(new, batch=new_batch).to_numpy()
        parts.append(explained.sum(axis=1) * np.sign(odds[-1]))
    stretch = parts[1] / parts[0]
    line = np.polyfit(stretch, odds[1] - stretch * odds[0], 1)
    assert_near(odds[1], stretch * odds[0] + np.polyval(line, stretch), 1e-8)


def test_an_incomplete_row_has_no_parts():
    t = Study(UNBALANCED)
    fitted, new = t.fit("lda", missing="drop"), t.new[:3].copy()
    new[1, 2] = np.nan
    parts = fitted.explain(new)
    assert_same(parts.notna(), [[1] * 4, [0] * 4, [1] * 4])  # rows with parts
    for _, values in parts.attrs["odds"].items():
        assert_same(pd.notna(values), [True, False, True])
    screened = t.fit("lda", missing="drop", preprocess=["standardize", ("screen", 2)])
    # With three gaps in four features, one is in a feature that the screen keeps.
    sparser = new[:1] * [1, np.nan, np.nan, np.nan]
    assert_same(screened.explain(sparser).notna(), [[0] * 2])  # such a row alone, after steps
    assert_same(fitted.explain(new[1:2]).notna(), [[0] * 4])  # that row alone
