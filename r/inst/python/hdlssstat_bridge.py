"""The Python half of the R package: only values that reticulate carries intact cross over."""

import copy
import warnings

import numpy as np
import pandas as pd
from scipy import sparse

import hdlssstat as hs

SCORES = (
    "nobs",
    "n_errors",
    "error_rate",
    "baseline_error",
    "balanced_error",
    "mean_cost",
    "auc",
    "brier",
    "log_loss",
    "calibration_error",
    "n_dropped",
    "n_unlike",
)


def run(name, *arguments):
    """A function of this module, with the warnings that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", hs.errors.HdlssWarning)
        value = globals()[name](*arguments)
    kinds = {str(w.message): w.category.__name__ for w in caught}
    return {"value": value, "warnings": [[text, kind] for text, kind in kinds.items()]}


# From R.


def frame(values, rows, columns):
    if sparse.issparse(values):
        return pd.DataFrame.sparse.from_spmatrix(values, rows, columns)
    return pd.DataFrame(values, rows, columns, copy=False)


def categories(codes, levels, rows, name=None):
    """A factor. Its codes count from one, with zero for NA."""
    return pd.Series(pd.Categorical.from_codes(np.array(codes) - 1, levels), rows, name=name)


# To R.


def texts(values):
    return [str(value) for value in values]


def matrix(table):
    names = [texts(table.index.get_level_values(-1)), texts(table.columns)]
    return {"values": table.to_numpy(np.float64), "names": names}


def columns(table):
    # Positions that only count rows mean nothing in R.
    if table.index.names != [None] or table.index.dtype.kind != "i":
        names = [name or "name" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    values = [
        cells.to_numpy() if cells.dtype.kind in "fiub" else texts(cells.astype(object).fillna(""))
        for _, cells in table.items()
    ]
    return {"values": values, "names": texts(table.columns)}


def class_numbers(labels):
    """Counted from one, with zero for a missing label."""
    return labels.cat.codes.to_numpy(np.int32) + 1


def assessment(found):
    return {
        "scheme": found.scheme,
        **{name: getattr(found, name) for name in SCORES},
        "conf_int": np.array(found.conf_int()),
        "sensitivity": found.sensitivity.to_numpy(),
        "specificity": found.specificity.to_numpy(),
        "confusion": found.confusion.to_numpy(np.int32),
        "observed": class_numbers(found.observed),
        "class": class_numbers(found.predicted),
        "posterior": matrix(found.posterior),
        "text": found.summary().as_text(),
    }


# What R asks for.


def fit(y, x, options):
    return hs.fit(y, x, **options)


def save_rule(results, path):
    """Write a model file without the summary, which is slow to compute. False if it cannot be."""
    bare = copy.copy(results)
    bare.kept_on_save = ("_scale",)
    try:
        bare.save(path)
    except hs.errors.ModelFileError:
        return False
    return True


def load(path):
    return hs.load(path)


def describe(results):
    return {
        "title": results.title,
        "version": hs.__version__,
        "classes": texts(results.classes),
        "counts": results.design.counts.astype(np.int32),
        "priors": results.priors.to_numpy(),
        "required": texts(results.required_features),
    }


def predict(results, new, options):
    return class_numbers(results.predict(new, **options))


def posterior(results, new, options):
    return matrix(results.predict_proba(new, **options))


def fingerprint(results, rows):
    """Posteriors of some training rows, which are not news and so give no warning."""
    with warnings.catch_warnings(action="ignore", category=hs.errors.HdlssWarning):
        return matrix(results.predict_proba(rows, allow_shift=True))


def typicality(results, new, options):
    return matrix(results.typicality(new, **options))


def evaluate(results, labels, new, options):
    return assessment(results.evaluate(labels, new, **options))


def with_data(saved, refit):
    """A saved rule, with the training rows of a refit, so that all else can be computed for it."""
    return type(saved)(saved.design, saved.procedure, saved.fitted, refit.model, saved.source)


def params(results):
    return matrix(results.params)


def selected_features(results):
    return columns(results.selected_features)


def assess(results, scheme, *arguments):
    return assessment(getattr(results, scheme)(*arguments))


def summary(results):
    found = results.summary()
    try:
        estimate = assessment(results.error_estimate)
    except hs.errors.DataError:
        estimate = None  # The notes say why there is none.
    return {
        "error_estimate": estimate,
        "tables": [columns(table) for table in found.tables],
        "titles": [block.title for block in found.blocks],
        "notes": list(found.notes),
        "text": found.as_text(),
    }


def diagnostics(results):
    found = results.diagnostics()
    boxes = pd.DataFrame([{"subject": name, **vars(test)} for name, test in found.box_m.items()])
    return {
        "verdict": found.verdict,
        "pvalue": found.pvalue,
        "normality": columns(found.normality),
        "box_m": columns(boxes.drop(columns=["name", "null"])),
        "tables": {name: columns(table) for name, table in found.tables.items()},
        "text": found.summary().as_text(),
    }


def report(results, path):
    results.report(path)


def plot_kinds(results):
    return results.plot_kinds()


def picture(results, kind, options, pixels):
    """A plot that fits within `pixels`, as rows of packed RGBA."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    with plt.ioff():
        figure = results.plot(kind, **options)
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(min(np.array(pixels) / figure.get_size_inches()))
    canvas.draw()
    rgba = np.array(canvas.buffer_rgba())
    return {"pixels": rgba.view("<i4").ravel(), "size": list(rgba.shape[:2])}


def khan():
    data = hs.datasets.khan()
    return {
        "x": matrix(data.exog),
        "y": texts(data.endog),
        "test_x": matrix(data.test_exog),
        "test_y": texts(data.test_endog),
    }
