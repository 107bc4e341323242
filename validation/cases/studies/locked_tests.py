"""A locked test elsewhere: adapted to a site or a population, with a grey zone, or exported."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import special

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...oracles.panel import NaivePanel
from ...problems import KHAN, normal
from .general import refuses

case = Catalogue()
_STUDY = normal("for a locked test", (24, 28), 4, seed=71, shift=0.4, new=30)
_NAIVE_PANEL = "the panel's posteriors, from whole matrices"


@case("NEW-4 DEC-1", Evidence.R, "MASS::lda", DIRECT, _STUDY)
def restated(t: Trial) -> Checks:
    """Other priors act by Bayes' rule, and a given grey zone leaves its rows without a call."""
    risks = t.r("list(risks = predict(MASS::lda(x, y), new)$posterior[, 2])")["risks"]
    fitted, odds = t.fit("lda"), risks / (1 - risks) * (0.1 / 0.9) / (28 / 24)
    rare = fitted.adapt(priors={"A": 0.9, "B": 0.1})
    yield Check("risks at a prevalence of 10%", odds / (1 + odds), rare.predict_proba(t.new)["B"])
    zoned, is_grey = fitted.adapt(cutoff=(0.3, 0.7), positive="B"), abs(risks - 0.5) < 0.2
    yield Check("the zone's ends", [0.3, 0.7], [zoned.negative_cutoff, zoned.positive_cutoff])
    yield Check("rows without a call", is_grey, zoned.predict(t.new).isna())
    yield Check("their number", is_grey.sum(), zoned.evaluate(t.new_y, t.new).n_uncalled)
    yield Check("the original's risks", risks, fitted.predict_proba(t.new)["B"])


@case("DEC-1", Evidence.INVARIANT, "a fit for each target alone", DIRECT, _STUDY)
def grey_zone(t: Trial) -> Checks:
    """A sensitivity sets the lower end of a grey zone, and a specificity the upper."""
    fit, targets = partial(t.fit, "lda", positive="B"), {"sensitivity": 0.9, "specificity": 0.9}
    both, expected = fit(**targets), [fit(**{name: 0.9}).positive_cutoff for name in targets]
    yield Check("its ends", expected, [both.negative_cutoff, both.positive_cutoff])


@case("NEW-4", Evidence.CONSTRUCTED, "the calls of the rows before they were shifted", EXACT, KHAN)
def shifted_site(t: Trial) -> Checks:
    """A site whose rows are refused regains its calls once the model is adapted to it."""
    fitted = t.fit("nsc", threshold=4.34)
    yield refuses("before", "another scale", lambda: fitted.predict(t.new + 8))
    site = fitted.adapt(t.x + 8, labels=t.y)
    calls, is_clear = site.predict(t.new + 8), fitted.predict_proba(t.new).max(axis=1) > 0.5
    yield Check("rows called afterwards", len(t.new), calls.count())
    yield Check("calls above 50%", list(fitted.predict(t.new)[is_clear]), list(calls[is_clear]))
    yield refuses("four rows", "at least 5", lambda: fitted.adapt(t.x[:4], labels=t.y[:4]))
    yield refuses("neither labels nor a mix", "`mix`", lambda: fitted.adapt(t.x))


def _exported(t: Trial) -> str:
    with TemporaryDirectory() as folder:
        t.fit("auto", max_features=2, calibrate=False).export(path := Path(folder, "test.R"))
        return path.read_text("ascii")


def _panel_risks(t: Trial, rows: np.ndarray) -> np.ndarray:
    naive = NaivePanel(t.codes, t.x)
    return special.softmax(naive.log_likelihoods(naive.order(2), rows) + np.log(t.prior), axis=1)


@case("NEW-5", Evidence.NAIVE, _NAIVE_PANEL, DIRECT, _STUDY)
def exported_check_rows(t: Trial) -> Checks:
    """An exported file's check rows have the right risks, and none if they are gappy or wild."""
    vectors = re.findall(r"(?:rows\[\[(\d+)]]|  risks) <- c\((.*)\)", _exported(t))
    found = {
        place: np.array(re.sub("[()]", "", text).replace("NA", "nan").split(","), float)
        for place, text in vectors
    }
    risks = found.pop("").reshape(2, -1).T
    rows = np.zeros((len(risks), t.x.shape[1]))
    rows[:, [int(place) - 1 for place in found]] = np.transpose(list(found.values()))
    yield Check("risks", _panel_risks(t, rows[:-3]), risks[:-3])
    yield Check("no risks: a gap, a wild value, a blank row", np.ones((3, 2)), np.isnan(risks[-3:]))


@case(
    "NEW-5",
    Evidence.NAIVE,
    _NAIVE_PANEL,
    DIRECT,
    _STUDY,
    live_only="running an exported function in R",
)
def exported_function(t: Trial) -> Checks:
    """The exported function, run in R, gives the panel's risks."""
    r = t.r(_exported(t) + "list(risks = as.matrix(hdlss_test(new)[-(1:2)]))")
    yield Check("risks", _panel_risks(t, t.new), r["risks"])
