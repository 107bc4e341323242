"""What R asks for."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat import storage
from hdlssstat.inputs.arguments import choice
from hdlssstat.models.results.training import TrainingData
from hdlssstat.options import SHARED_OPTIONS
from hdlssstat_bridge import to_r
from hdlssstat_bridge.from_r import restored

# Properties that hold the model's own machinery, and methods that need no new data.
INTERNAL = {"estimator", "method", "model", "rule"}
RESULT_METHODS = {"fdr", "learning_curve", "permutation_test", "resubstitution"}


# Fitting and saving.


def fit(y, x, options):
    return hs.fit(y, x, **options)


def describe(results):
    return {
        "title": results.title + ", adapted" * (results.design.adaptation is not None),
        "version": hs.__version__,
        "classes": to_r.texts(results.classes),
        "counts": results.design.counts.astype(np.int32),
        "priors": results.priors.to_numpy(),
        "required": to_r.texts(results.required_features),
    }


def describe_inputs(results):
    """What R must know of a model from a file, to hand it new data."""
    design = results.design
    features, covariates = design.features, design.covariates
    names = features.inputs(np.arange(features.count)).tolist()
    if features.terms is not None and features.terms.levels:
        raise hs.errors.UndefinedError(
            "This model's Python formula has categories, which R cannot hand to it. Fit it in R, "
            "or give it the categories as `covariates`."
        )
    return {
        "count": len(names),
        "names": names if all(isinstance(name, str) for name in names) else None,
        "covariates": [] if covariates is None else to_r.texts(covariates.columns),
        "label": design.labels.name,
        "ordered": design.labels.ordered,
    }


def fitted_rows(results):
    return results.model.row_names.kept


def save_rule(results, path):
    """Write a model file without the summary, which is slow to compute. False if it cannot be."""
    try:
        storage.save(results.name, results._locked, results._data.for_new_rows, path)
    except hs.errors.ModelFileError:
        return False
    return True


def save(results, path):
    results.save(path)


def adapt(results, options, path):
    """The adapted model, which is also saved there. R keeps that file within its own object."""
    adapted = results.adapt(**options)
    with warnings.catch_warnings(action="ignore", category=hs.errors.TrainingRowsWarning):
        adapted.save(path)
    return adapted


def export(results, path):
    results.export(path)


def load(path):
    return hs.load(path)


def with_data(saved, refit):
    """A saved rule, with the training rows of a refit, so that all else can be computed for it."""
    return type(saved)(saved._locked, TrainingData(refit.model, saved._locked))


def fingerprint(results, rows, options):
    """Posteriors of some training rows, which are not news and so give no warning."""
    with warnings.catch_warnings(action="ignore", category=hs.errors.HdlssWarning):
        return to_r.matrix(results.predict_proba(rows, allow_shift=True, **options))


# New rows.


def predict(results, new, options):
    return to_r.class_numbers(results.predict(new, **options), results.classes)


def by_row(results, name, new, options):
    """The answer of a method that gives numbers or booleans for each row."""
    if not hasattr(results, name):
        raise hs.errors.UndefinedError(
            f"{results.title} has no such prediction. ?predict.hdlss lists the methods that do."
        )
    return to_r.matrix(pd.DataFrame(getattr(results, name)(new, **options)))


def unlike(results, new, options):
    return to_r.tagged(results.unlike(new, **options))


def explain(results, new, options):
    parts = results.explain(new, **options)
    odds = parts.attrs["odds"]
    return {
        "parts": to_r.matrix(parts),
        "called": to_r.class_numbers(odds["called"], results.classes),
        "against": to_r.class_numbers(odds["against"], results.classes),
        "baseline": np.array(odds["baseline"]),
    }


def evaluate(results, labels, new, options):
    return to_r.assessment(results.evaluate(labels, new, **options))


# The model's own results.


def params(results):
    if results.name == "sklearn":
        raise hs.errors.UndefinedError(
            'A scikit-learn classifier has no coef(). See hdlss_result(fit, "feature_importance"), '
            "or as_python(fit)$estimator."
        )
    return to_r.matrix(results.params)


def selected_features(results):
    return to_r.columns(results.selected_features)


def result_names(results):
    kind = type(results)
    return [
        name
        for name in dir(kind)
        if name in RESULT_METHODS or isinstance(getattr(kind, name), property | cached_property)
        if name not in INTERNAL and not name.startswith("_")
    ]


def result(results, name, options):
    value = getattr(results, choice("name", name, result_names(results)))
    if name in RESULT_METHODS:
        return to_r.tagged(value(**options))
    if options:
        raise hs.errors.OptionError(f"{name!r} takes no options. Leave them out.")
    return to_r.tagged(value)


def assess(results, scheme, *arguments):
    return to_r.assessment(getattr(results, scheme)(*arguments))


def at_prevalence(stored, prevalence):
    return to_r.data_frame(restored(stored).at_prevalence(prevalence))


def net_benefit_at(stored, prevalence):
    return to_r.data_frame(restored(stored).net_benefit_at(prevalence))


def shared_options():
    return list(SHARED_OPTIONS)


def compare(y, x, methods, options):
    found = hs.compare(y, x, methods, **options)
    tables = ("table", "paired_tests", "differences")
    return {
        "scheme": found.scheme,
        "tables": {name: to_r.data_frame(getattr(found, name)) for name in tables},
        "assessments": {name: to_r.assessment(one) for name, one in found.assessments.items()},
        **to_r.printed(found.summary()),
    }


def summary(results):
    found = results.summary()
    try:
        estimate = to_r.assessment(results.error_estimate)
    except hs.errors.DataError:
        estimate = None  # The notes say why there is none.
    return {
        "error_estimate": estimate,
        "tables": [to_r.columns(table) for table in found.tables],
        "titles": [block.title for block in found.blocks],
        "notes": list(found.notes),
        **to_r.printed(found),
    }


def diagnostics(results):
    found = results.diagnostics()
    boxes = pd.DataFrame([{"subject": name, **vars(test)} for name, test in found.box_m.items()])
    return {
        "verdict": found.verdict,
        "pvalue": found.pvalue,
        "normality": to_r.columns(found.normality),
        "box_m": to_r.columns(boxes.drop(columns=["name", "null"])),
        "tables": {name: to_r.columns(table) for name, table in found.tables.items()},
        **to_r.printed(found.summary()),
    }


def report(results, saved, path, options):
    # A report names the model by its hash, and a refit on another machine may get another.
    if saved._locked.digest != results._locked.digest:
        results = with_data(saved, results)
    results.report(path, **options)


# Plots.


def plot_kinds(results):
    return results.plot_kinds()


def plot(name, *arguments):
    from hdlssstat_bridge import plot_calls

    return getattr(plot_calls, f"plot_{name}")(*arguments)


# Validation.


def validate(folder, recorded, path, options):
    from hdlssstat import validation

    data = None if path is None else hs.read(path, **options)
    with validation.r_package.included():
        return to_r.conclusion(validation.validate(folder, recorded=recorded, data=data))


def verify(folder):
    from hdlssstat import validation

    with validation.r_package.included():
        return to_r.conclusion(validation.verify(folder))


# Data.


def khan():
    data = hs.datasets.khan()
    return {
        "x": to_r.matrix(data.exog),
        "y": to_r.texts(data.endog),
        "test_x": to_r.matrix(data.test_exog),
        "test_y": to_r.texts(data.test_endog),
    }
