"""Each job beside its peer, on the same data and threads: `make bench`.

Every group has a "peer" and an "ours". The ratios of their best times are printed at the end, and
nothing is asserted about time.
"""

from functools import cache

import numpy as np
import pytest
from peers import r_function
from rpy2 import robjects
from rpy2.robjects import numpy2ri
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import hdlssstat as hs


@cache
def data(shape):
    if shape == "khan":
        khan = hs.datasets.khan()
        return np.unique(khan.endog, return_inverse=True)[1], khan.exog.to_numpy().copy()
    y, x = np.arange(shape[0]) % 4, np.random.default_rng(0).normal(size=shape)
    x[:, :40] += np.tile(np.eye(4), 10)[y]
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
        for method in ("auto", "nsc", "rank", "lda", "qda", "distance", "mfa")
    },
    "panel with summary": (STUDY, PAMR, PANEL),
    "panel, 5% of cells missing": (STUDY, PAMR, with_gaps(PANEL)),
    "auto, permutation test": (STUDY, PAMR, fit("auto", "permutation_test")),
}


@pytest.mark.parametrize("side", ["peer", "ours"])
@pytest.mark.parametrize("job", JOBS)
def test_speed(benchmark, seconds, job, side):
    shape, peer, ours = JOBS[job]
    benchmark.group = job
    benchmark((peer if side == "peer" else ours)(*data(shape)))
    seconds.setdefault(job, {})[side] = benchmark.stats["min"]
