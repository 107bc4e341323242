"""Each job beside its peer, on the same data and threads: `make bench`.

Every group has a "peer" and an "ours". The ratios of their best times are printed at the end, and
nothing is asserted about time.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from peers import r_function
from rpy2 import robjects
from rpy2.robjects import numpy2ri
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import hdlssstat as hs


@cache
def data(shape):
    if shape == "khan":
        khan = hs.datasets.khan()
        return np.unique(khan.endog, return_inverse=True)[1], khan.exog.to_numpy().copy()
    y, x = np.arange(shape[0]) % 4, np.random.default_rng(0).normal(size=shape)
    marked = min(40, shape[1] // 5)
    x[:, :marked] += np.eye(4)[y][:, np.arange(marked) % 4]
    return y, x


def in_r(call):
    """The data are converted beforehand, and are not part of R's time."""

    def prepare(y, x):
        with (robjects.default_converter + numpy2ri.converter).context():
            robjects.globalenv["y"], robjects.globalenv["x"] = y, x
        robjects.r("y <- factor(y); data <- list(x = t(x), y = y); library(pamr); library(MASS)")
        return r_function(f"function() {{ capture.output(suppressWarnings({call})); NULL }}")

    return prepare


def gram(_, x):
    return lambda: x @ x.T


def scikit_learn(y, x):
    return lambda: LinearDiscriminantAnalysis().fit(x, y)


def fit(method, then=None, **options):
    def run(y, x):
        results = hs.fit(y, x, method, **options)
        return getattr(results, then)() if then else results

    return lambda y, x: lambda: run(y, x)


def with_gaps(job):
    """pamr takes no gaps, so it is timed on the complete data."""
    return lambda y, x: job(y, np.where(np.random.default_rng(1).random(x.shape) < 0.05, np.nan, x))


def of_two(job):
    return lambda y, x: job(y % 2, x)


def as_counts(job):
    """Features differ in their level, and rows in their depth."""

    def prepare(y, x):
        random = np.random.default_rng(2)
        levels = random.normal(2, 1.5, x.shape[1]) + random.normal(0, 0.4, (len(x), 1))
        return job(y, random.poisson(np.exp(levels + x / 2)))

    return prepare


def on_one_thread(job):
    return lambda y, x: threadpool_limits.wrap(1)(job(y, x))


def one_patient(y, x):
    """A loaded panel of ten features, on a data frame of one row."""
    table = pd.DataFrame(x).add_prefix("g")
    with TemporaryDirectory() as folder:
        hs.fit(y, table, max_features=10).save(path := Path(folder, "panel.hdlss"))
        panel = hs.load(path)
    row = table.iloc[[0]][list(panel.required_features)]
    return lambda: panel.predict_proba(row)


def one_patient_by_scikit_learn(y, x):
    table = pd.DataFrame(x[:, :10]).add_prefix("g")
    model, row = LogisticRegression().fit(table, y), table.iloc[[0]]
    return lambda: model.predict_proba(row)


SUMMARY, BATCH = fit("auto", "summary"), np.arange(100) // 25
GLMNET = in_r(
    'r <- glmnet::cv.glmnet(x, y, family = if (nlevels(y) == 2) "binomial" else "multinomial")'
)
PANEL = fit("auto", "summary", max_features=10, missing="impute")
PAMR = in_r("r <- pamr.cv(pamr.train(data), data)")
# One threshold, as ours has, so that pamr is not charged for the whole path.
PAMR_LOO = in_r("r <- pamr.cv(pamr.train(data, threshold = 1), data, folds = as.list(1:200))")
STUDY, WIDE, BIG, TALL = (100, 20_000), (200, 20_000), (2_000, 20_000), (20_000, 200)
JOBS = {
    "NSC tuned by CV": (WIDE, PAMR, fit("nsc")),
    "NSC with LOO": (WIDE, PAMR_LOO, fit("nsc", "loo", threshold=1)),
    "rank with LOO": (WIDE, gram, fit("rank", "loo")),
    "rank, 2,000 rows": (BIG, gram, fit("rank")),
    "rank with LOO, 2,000 rows": (BIG, gram, fit("rank", "loo")),
    # Neither peer calibrates.
    "LDA on Khan": ("khan", in_r("r <- lda(x, y)"), fit("lda", calibrate=False)),
    "LDA wide": (WIDE, scikit_learn, fit("lda", calibrate=False)),
    "LDA with LOO, tall": (TALL, in_r("r <- lda(x, y, CV = TRUE)"), fit("lda", "loo")),
    "QDA with LOO, tall": (TALL, in_r("r <- qda(x, y, CV = TRUE)"), fit("qda", "loo")),
    "lasso, two classes": (STUDY, of_two(GLMNET), of_two(fit("logistic"))),
    "lasso, four classes": (STUDY, GLMNET, fit("logistic")),
    "auto": (WIDE, PAMR, fit("auto")),
    "auto with summary on Khan": ("khan", PAMR, fit("auto", "summary")),
    **{
        f"{method} with summary": (STUDY, PAMR, fit(method, "summary"))
        for method in ("auto", "nsc", "rank", "lda", "qda", "distance", "mfa", "logistic")
    },
    "auto with summary, one thread": (STUDY, PAMR, on_one_thread(SUMMARY)),
    "panel with summary": (STUDY, PAMR, PANEL),
    "panel, 5% of cells missing": (STUDY, PAMR, with_gaps(PANEL)),
    "auto, permutation test": (STUDY, PAMR, fit("auto", "permutation_test")),
    "one patient": ("khan", one_patient_by_scikit_learn, one_patient),
    # These have the plain summary as their peer.
    "summary with gaps": (STUDY, SUMMARY, with_gaps(fit("auto", "summary", missing="impute"))),
    "summary of counts": (STUDY, SUMMARY, as_counts(SUMMARY)),
    "summary with batches": (STUDY, SUMMARY, fit("auto", "summary", batch=BATCH)),
    "summary with all three": (
        STUDY,
        SUMMARY,
        as_counts(with_gaps(fit("auto", "summary", missing="impute", batch=BATCH))),
    ),
    "summary with a cut-off": (
        STUDY,
        of_two(SUMMARY),
        of_two(fit("auto", "summary", positive=1, sensitivity=0.9)),
    ),
}


@pytest.mark.parametrize("side", ["peer", "ours"])
@pytest.mark.parametrize("job", JOBS)
def test_speed(benchmark, seconds, job, side):
    shape, peer, ours = JOBS[job]
    benchmark.group = job
    benchmark((peer if side == "peer" else ours)(*data(shape)))
    seconds.setdefault(job, {})[side] = benchmark.stats["min"]
