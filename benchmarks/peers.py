"""The classifiers of the accuracy study. Each maps (y, x, new) to posteriors for the new rows.

Classes are 0, 1, ... A classifier without probabilities is certain of each call.
"""

from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import skew
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import hdlssstat as hs

STRONG_SKEW = 2  # of all the values together
MOST_COPIES = 2  # of an allele: whole numbers up to this are codes, not counts


def ours(y, x, new, **options):
    return hs.fit(y, x, **options).predict_proba(new).to_numpy()


def filled(x, new):
    """Gaps take the medians of the training rows."""
    medians = np.nan_to_num(np.nanmedian(x, axis=0))
    return tuple(np.where(np.isnan(rows), medians, rows) for rows in (x, new))


def prepared(x, new):
    """What a careful user would give a peer, with every choice made on the training rows.

    Gaps are filled, and constant features dropped. Strongly skewed data that are never negative
    are logged, after scaling any counts to the median total.
    """
    whole = np.nanmax(x % 1) == 0
    x, new = filled(x, new)
    varies = np.ptp(x, axis=0) > 0
    is_coded = whole and x.max() <= MOST_COPIES
    if x.min() >= 0 and not is_coded and skew(x, axis=None) > STRONG_SKEW:
        if whole:
            total = np.median(x.sum(axis=1))
            x, new = (rows * total / rows.sum(axis=1, keepdims=True).clip(1) for rows in (x, new))
        # A small value in the data's own unit, to keep the zeros near the rest.
        offset = np.quantile(x[x > 0], 0.1)
        x, new = np.log(x + offset), np.log(new.clip(0) + offset)
    return x[:, varies], new[:, varies]


def certain(y, called):
    return np.eye(y.max() + 1)[called]


def scaled(estimator, y, x, new):
    fitted = make_pipeline(StandardScaler(), estimator).fit(x, y)
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(new)
    return certain(y, fitted.predict(new))


def lightgbm(y, x, new):
    from lightgbm import LGBMClassifier

    # The default of 20 rows in a leaf allows almost no split in samples this small.
    booster = LGBMClassifier(
        min_child_samples=5, colsample_bytree=0.2, max_bin=31, n_jobs=1, verbose=-1
    )
    return booster.fit(x, y).predict_proba(new)


def pls_da(y, x, new, most=20):
    """Partial least squares on class indicators, with the components that five folds choose."""
    labels, errors = certain(y, y), 0
    most = min(most, x.shape[1], len(y) // 2)
    for training, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        calls = pls_path(labels[training], x[training], x[test], most).argmax(axis=2)
        errors += (calls != y[test]).sum(axis=1)
    return certain(y, pls_path(labels, x, new, 1 + errors.argmin())[-1].argmax(axis=1))


def pls_path(labels, x, new, most):
    """The predicted indicators with 1, 2, ... components: (components, rows, classes)."""
    fitted = PLSRegression(most).fit(x, labels)
    terms = np.einsum("ic,kc->cik", fitted.transform(new), fitted.y_loadings_)
    return terms.cumsum(axis=0) * labels.std(axis=0, ddof=1) + labels.mean(axis=0)


def gmadd(y, x, new):
    """The nearest row by mean absolute difference of distances, with γ(t) = √t."""
    within, across = cdist(x, x, "cityblock"), cdist(new, x, "cityblock")
    # Row i's own term, |across[w, i] - 0|, is left out of its sum.
    return certain(y, y[(cdist(across, within, "cityblock") - across).argmin(axis=1)])


def projections(y, x, new, voters=50, tried=20, size=5):
    """After Cannings and Samworth (2017): LDA votes, each on the best of some projections."""
    random = np.random.default_rng(0)
    scaler = StandardScaler().fit(x)
    directions = random.normal(size=(x.shape[1], voters * tried * size))
    rows = np.vstack([scaler.transform(x), scaler.transform(new)]) @ directions
    rows = rows.reshape(len(rows), -1, size).swapaxes(0, 1)
    counts, members = np.bincount(y), certain(y, y)
    means = (members / counts).T @ rows[:, : len(y)]
    residuals = rows[:, : len(y)] - means[:, y]
    weights = np.linalg.pinv(residuals.mT @ residuals / (len(y) - len(counts))) @ means.mT
    scores = rows @ weights - (means.mT * weights).sum(axis=1, keepdims=True) / 2 + np.log(counts)
    called = scores.argmax(axis=2).reshape(voters, tried, -1)
    best = (called[..., : len(y)] == y).sum(axis=2).argmax(axis=1)
    return certain(y, called[np.arange(voters), best, len(y) :]).mean(axis=0)


_IN_R = {
    # The largest threshold with the least cross-validated error.
    "pamr": """function(y, x, new) {
        data <- list(x = t(x), y = factor(y))
        capture.output(fit <- pamr::pamr.train(data), cv <- pamr::pamr.cv(fit, data))
        best <- max(cv$threshold[cv$error == min(cv$error)])
        pamr::pamr.predict(fit, t(new), best, type = "posterior")
    }""",
    "sda": """function(y, x, new) {
        fit <- sda::sda(x, factor(y), verbose = FALSE)
        predict(fit, new, verbose = FALSE)$posterior
    }""",
    "glmnet": """function(y, x, new) {
        fit <- suppressWarnings(glmnet::cv.glmnet(
            x, factor(y), family = "multinomial", alpha = 0.5, nfolds = 5, nlambda = 30
        ))
        predict(fit, new, s = "lambda.min", type = "response")[, , 1]
    }""",
}


@cache
def r_function(source):
    from rpy2 import robjects

    return robjects.r(source)


def in_r(name, y, x, new):
    """NaN where R refuses the problem, as glmnet does a class of very few rows."""
    from rpy2 import robjects
    from rpy2.rinterface_lib.embedded import RRuntimeError
    from rpy2.robjects import numpy2ri

    robjects.r("set.seed(1)")
    function = r_function(_IN_R[name])
    with (robjects.default_converter + numpy2ri.converter).context():
        try:
            return np.array(function(y, x, new))
        except RRuntimeError:
            return np.full((len(new), y.max() + 1), np.nan)


OURS = {
    name: partial(ours, method=name)
    for name in ("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa")
} | {
    "rank-manhattan": partial(ours, method="rank", metric="manhattan"),
    "rank-unranked": partial(ours, method="rank", ranks=False),
}
PEERS = {
    "GLDA": partial(ours, method="distance", shrinkage=0),
    "gMADD": gmadd,
    "linear SVM": partial(scaled, SVC(kernel="linear")),
    "RBF SVM": partial(scaled, SVC()),
    "ridge logistic": partial(scaled, LogisticRegression(max_iter=1000)),
    "forest": partial(scaled, RandomForestClassifier(random_state=0)),
    "glmnet": partial(in_r, "glmnet"),
    "LightGBM": lightgbm,
    "MLP": partial(scaled, MLPClassifier(random_state=0)),
    "projections": projections,
    "pamr": partial(in_r, "pamr"),
    "sda": partial(in_r, "sda"),
    "PLS-DA": pls_da,
}
WITHOUT_PROBABILITIES = ("gMADD", "linear SVM", "RBF SVM", "PLS-DA")
