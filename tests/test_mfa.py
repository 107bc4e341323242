import numpy as np
from helpers import notes_of, problem, quick_summary
from study_helpers import WEAK, Study, assert_near

import hdlssstat as hs
from hdlssstat.validation.oracles.gaussian import class_means
from hdlssstat.validation.oracles.texts import figures, rows_of


def test_asking_for_more_components_than_exist_is_noted():
    fitted = hs.fit(*problem(p=3), "mfa", n_components=5)
    assert fitted.transform().shape[1] == 3
    assert "Only 3 components" in notes_of(fitted)


def test_each_component_is_shown_with_its_own_share_and_feature():
    t = Study(WEAK)
    fitted = t.fit("mfa", calibrate=False)
    weights = fitted.projection.to_numpy()
    scores, shown = t.x @ weights, rows_of(quick_summary(fitted), "Components").values()
    shares = class_means(t.codes, scores)[t.codes].var(axis=0) / scores.var(axis=0)
    expected = np.c_[shares, np.abs(weights).argmax(axis=0)]
    assert_near([figures(*row[1:]) for row in shown], expected, absolute=501e-6)
