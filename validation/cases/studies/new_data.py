"""New rows: the features that they need, and the checks of their scale and cells."""

import warnings

import numpy as np

import hdlssstat as hs
from hdlssstat.errors import UnlikeRowWarning

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import KHAN, WIDE
from .general import refuses

case = Catalogue()


@case("NEW-1", Evidence.R, "pamr.train and pamr.predict", DIRECT, WIDE)
def required(t: Trial) -> Checks:
    """The selected features alone give the whole table's posteriors."""
    r = t.r(
        """fit <- pamr::pamr.train(list(x = t(x), y = y))
at <- function(type) pamr::pamr.predict(fit, t(new), 1, type = type)
list(kept = at("nonzero") - 1, posterior = at("posterior"))"""
    )
    fitted, kept = t.fit("nsc", threshold=1), r["kept"].astype(int)
    yield Check("features required", kept, fitted.required_features)
    yield Check("posteriors from those alone", r["posterior"], fitted.predict_proba(t.new[:, kept]))
    gappy = np.where(np.isin(np.arange(t.x.shape[1]), kept), t.new, np.nan)
    yield Check("with all others missing", r["posterior"], fitted.predict_proba(gappy))


@case("NEW-2", Evidence.INVARIANT, "the change that was made to the rows", EXACT, KHAN)
def another_scale(t: Trial) -> Checks:
    """A table on another scale is refused unless allowed, and an ordinary one is not."""
    fitted = t.fit("nsc", threshold=1)
    yield refuses("antilogarithms", "another scale", lambda: fitted.predict(2**t.new))
    yield refuses("plus 8", "far higher", lambda: fitted.predict(t.new + 8))
    yield refuses("less 8", "far lower", lambda: fitted.evaluate(t.new_y, t.new - 8))
    allowed = fitted.evaluate(t.new_y, t.new + 8, allow_shift=True)
    yield Check("rows flagged when it is allowed", len(t.new), allowed.n_unlike)
    yield Check("ordinary rows flagged", 0, fitted.evaluate(t.new_y, t.new).n_unlike)


@case("NEW-2", Evidence.NAIVE, "each training cell's z-score among the others", EXACT, WIDE)
def wild_cell(t: Trial) -> Checks:
    """A cell is wild from its stated limit on, and its row is called, named and counted."""
    others = (np.delete(t.x, row, axis=0) for row in range(len(t.x)))
    pairs = zip(t.x, others, strict=True)
    farthest = max(np.max(abs(row - x.mean(axis=0)) / x.std(axis=0, ddof=1)) for row, x in pairs)
    limit, new = 4 * max(5, farthest) * t.x[:, 7].std(ddof=1), t.new.copy()
    new[:3, 7] = t.x[:, 7].mean() + limit * np.array([0.99, 1.01, -1.01])
    fitted = t.fit("lda")
    reasons = fitted.unlike(new)
    yield Check("rows flagged", [1, 2], np.flatnonzero(reasons != ""))
    yield Check("the cell is named", True, "7" in reasons[1])
    yield Check("rows counted", 2, fitted.evaluate(t.new_y, new).n_unlike)
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield Check("rows called", len(new), fitted.predict(new).count())
    yield Check("warnings", 1, sum(each.category is UnlikeRowWarning for each in caught))


@case("NEW-1 GEN-4", Evidence.INVARIANT, "the rows that were spoilt", EXACT, WIDE)
def rows_left_out(t: Trial) -> Checks:
    """Test rows that lack a feature or a label are counted."""
    new, labels = t.new.copy(), t.new_y.astype(object)
    new[:4, 0], labels[3:6] = np.nan, None
    test = hs.fit(t.y, t.x, "lda", missing="drop").evaluate(labels, new)
    yield Check("rows left out, and rows assessed", [6, len(new) - 6], [test.n_dropped, test.nobs])
