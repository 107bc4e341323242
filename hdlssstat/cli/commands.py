"""The commands. Their docstrings are their help."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import hdlssstat as hs
from hdlssstat.cli.evidence import Evidence
from hdlssstat.cli.messages import tell, with_flags
from hdlssstat.cli.options import (
    AllowShift,
    AsJson,
    Batch,
    Fitting,
    Labels,
    Layout,
    method_options,
    model_options,
    option,
    read_flag,
    with_option_sets,
)
from hdlssstat.cli.paths import check_outputs
from hdlssstat.cli.reporting import Reporting
from hdlssstat.errors import OptionError
from hdlssstat.options import SHARED_OPTIONS

_METHODS = "auto, rank, nsc, logistic, lda, qda, distance or mfa"
_FORMATS = "CSV, TSV, Excel, Parquet, R, SAS, SPSS, Stata, GCT, GEO series matrix or h5ad."

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
Data = Annotated[Path, typer.Argument(metavar="DATA", help=_FORMATS)]
Saved = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from fit --save.")]
Missing = Annotated[
    str | None,
    option("raise|drop", "Stop at a missing value, or make no call. By default as in fit."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hdlssstat {hs.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Classify samples when features far outnumber them, with honest error estimates.

    \b
    Start with one of:
      hdlssstat example
      hdlssstat fit train.csv --label tumour --save model.hdlss
      hdlssstat predict model.hdlss new.csv --out calls.csv
    """


@app.command()
@with_option_sets
def fit(
    *,
    data: Data,
    labels: Labels,
    method: Annotated[str, option("NAME", f"{_METHODS}; auto by default.")] = "auto",
    options: Annotated[
        list[str] | None,
        option("NAME=VALUE", "An option of the method. Repeat for more.", "--option"),
    ] = None,
    save: Annotated[Path | None, option("MODEL", "Save the model, for predict.")] = None,
    order: Annotated[
        str | None, option("CLASSES", "The classes' order, as in low,mid,high, for weighted kappa.")
    ] = None,
    reporting: Reporting,
    evidence: Evidence,
    as_json: AsJson = False,
    fitting: Fitting,
    layout: Layout,
) -> None:
    """Fit a classifier and print its summary.

    The summary leads with the held-out error. Before it come how the file was read, and the plan.

    \b
    Examples:
      hdlssstat fit train.csv --label tumour --save model.hdlss
      hdlssstat fit genes.tsv --sample-sheet clinic.xlsx --label grade
      hdlssstat fit train.gct --label train.cls --method nsc --option threshold=4.34
    """
    check_outputs(
        [save, reporting.report, *evidence.outputs()], [data, *labels.files, *evidence.files]
    )
    statements = reporting.statements()

    from hdlssstat.cli import columns, output
    from hdlssstat.models.registry import split_options
    from hdlssstat.storage.archive import protect_other_files

    if save is not None:
        protect_other_files(save)
    shared, own = split_options(method, method_options(options or []))
    rival = None if evidence.against is None else hs.load(evidence.against).error_estimate
    table, aside = columns.read_training(data, layout, labels, evidence.columns)
    if not as_json:
        output.print_description(table.description)
    endog = table.endog if order is None else columns.ordered(table.endog, order)
    results = hs.fit(endog, table.exog, method, **(model_options(fitting, table) | shared), **own)
    summary, further = results.summary(), {}
    # Files come before the summary, so that a reader who stops early, as head does, loses none.
    try:
        if save is not None:
            results.save(save)
            tell(f"Saved the model as {save}.")
        if evidence.is_asked:
            further = evidence.results(results.error_estimate, rival, aside)
        evidence.save_plots(results, further)
        if reporting.report is not None:
            results.report(reporting.report, about=statements, **evidence.for_report(further))
            tell(f"Wrote the report {reporting.report}.")
    finally:
        if as_json:
            record = output.fit_record(method, results) | output.evidence_record(further)
            print(output.as_json({"read": table.description, **record}))
        else:
            output.print_plan(results.plan)
            print(summary)
            output.print_evidence(further)


@app.command()
@with_option_sets
def predict(
    *,
    model: Saved,
    data: Data,
    out: Annotated[Path | None, option("FILE", "Write here, not to standard output.")] = None,
    min_gap: Annotated[
        float, option("GAP", "Make no call if the two largest posteriors are closer than this.")
    ] = 0,
    missing: Missing = None,
    batch: Batch = None,
    sample_sheet: Annotated[
        Path | None, option("FILE", "A table with the batch or covariates, joined by sample id.")
    ] = None,
    allow_shift: AllowShift = False,
    as_json: AsJson = False,
    layout: Layout,
) -> None:
    """Classify new samples with a saved model.

    Writes each sample's class and posteriors as CSV. Features are matched by name, so other
    columns do no harm.

    \b
    Example:
      hdlssstat predict model.hdlss new.csv --out calls.csv
    """
    labels = Labels(sample_sheet=sample_sheet, batch=batch)
    check_outputs([out], [model, data, *labels.files])

    from hdlssstat.atomic import atomic_write, protect
    from hdlssstat.cli import applying, output

    if out is not None:
        protect(out, "predictions", output.holds_predictions)
    results = applying.open_model(model, missing)
    table, about, _ = applying.read_for(results, data, layout, labels)
    calls = applying.calls(results, table.exog, min_gap, about | {"allow_shift": allow_shift})
    if as_json:
        records = output.prediction_records(*calls)
        text = output.as_json({"read": table.description, "predictions": records}) + "\n"
    else:
        text = output.predictions_csv(*calls)
    if out is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    else:
        with atomic_write(out) as file:
            file.write(text.encode())
        tell(f"Wrote {out}.")


@app.command()
@with_option_sets
def evaluate(
    *,
    model: Saved,
    data: Data,
    labels: Labels,
    reporting: Reporting,
    cohort: Annotated[str, option("NAME", "The cohort's name in the report.")] = "External",
    cohorts: Annotated[
        str | None, option("COLUMN", "Each sample's cohort, to assess them apart and pool them.")
    ] = None,
    evidence: Evidence,
    positive: Annotated[str | None, option("CLASS", "The class that the test is for.")] = None,
    missing: Missing = None,
    allow_shift: AllowShift = False,
    as_json: AsJson = False,
    layout: Layout,
) -> None:
    """Validate a saved model on samples whose classes are known.

    The model is not changed. Its covariates are read from the columns that it was fitted with.

    \b
    Example:
      hdlssstat evaluate model.hdlss cohort.csv --label tumour --report study.pdf
    """
    check_outputs(
        [reporting.report, *evidence.outputs()], [model, data, *labels.files, *evidence.files]
    )
    statements = reporting.statements()
    labels.require()

    from hdlssstat.cli import applying, output

    results = applying.open_model(model, missing)
    wanted = [*evidence.columns, *filter(None, [cohorts])]
    table, about, aside = applying.read_for(results, data, layout, labels, aside=wanted)
    options = {"positive": positive, "allow_shift": allow_shift}
    found, rival, parts = applying.evaluate(results, table, about, options), None, {}
    if evidence.against is not None:
        other = applying.open_model(evidence.against, missing)
        rival = applying.evaluate(
            other, *applying.read_for(other, data, layout, labels)[:2], options
        )
    if cohorts is not None:
        parts = applying.evaluate_cohorts(results, table, about, options, aside[cohorts])
    further = evidence.results(found, rival, aside, parts)
    shown = {"labels": table.endog, "new": table.exog, "allow_shift": allow_shift, **about}
    evidence.save_plots(results, further, (found, shown))
    if reporting.report is not None:
        # The report describes the model as it was saved, whatever --missing did for this run.
        saved = results if missing is None else hs.load(model)
        given = {"validation": parts or {cohort: found}, **evidence.for_report(further)}
        saved.report(reporting.report, about=statements, **given)
        tell(f"Wrote the report {reporting.report}.")
    if as_json:
        record = output.assessment_record(found) | {"notes": found.summary().notes}
        print(
            output.as_json({"read": table.description, **record, **output.evidence_record(further)})
        )
    else:
        print(found.summary())
        output.print_evidence(further)


@app.command()
@with_option_sets
def adapt(
    *,
    model: Saved,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="The site's reference samples.")
    ] = None,
    save: Annotated[Path, option("MODEL", "Where to save the new model.")],
    labels: Labels,
    mix: Annotated[
        str | None, option("SHARES", "The unlabelled samples' classes: A=0.1,B=0.9, or training.")
    ] = None,
    name: Annotated[
        str | None, option("NAME", "The site's name, for the record.", "--name")
    ] = None,
    priors: Annotated[
        str | None, option("SHARES", "State risks for this population: A=0.02,B=0.98.")
    ] = None,
    cutoff: Annotated[str | None, option("RISK", SHARED_OPTIONS["cutoff"].help)] = None,
    positive: Annotated[str | None, option("CLASS", "The class that the cut-off is for.")] = None,
    as_json: AsJson = False,
    layout: Layout,
) -> None:
    """Make a model for another site, population or cut-off.

    Reference samples need their classes, in --label, or their --mix. Controls alone will do.

    \b
    Examples:
      hdlssstat adapt model.hdlss controls.csv --label group --name Leeds --save leeds.hdlss
      hdlssstat adapt leeds.hdlss --priors cancer=0.02,normal=0.98 --save clinic.hdlss
    """
    check_outputs([save], filter(None, [model, data, *labels.files]))

    from hdlssstat.cli import applying, output
    from hdlssstat.models.results.adapting import describe

    results, given = hs.load(model), {"mix": mix, "priors": priors, "cutoff": cutoff}
    options = {key: read_flag(key, text) for key, text in given.items() if text is not None}
    if data is not None:
        options |= applying.reference_rows(results, data, layout, labels)
    adapted = results.adapt(name=name, positive=positive, **options)
    adapted.save(save)
    tell(f"Saved the model as {save}.")
    notes, model_hash = (
        [*describe(adapted._locked), adapted._locked.decision],
        adapted._locked.digest,
    )
    record = {"notes": notes, "model_hash": model_hash}
    print(output.as_json(record) if as_json else "\n".join([*notes, f"Its hash is {model_hash}."]))


@app.command()
def export(
    model: Saved,
    out: Annotated[Path, typer.Argument(metavar="FILE", help="Its name ends in .xlsx or .R.")],
) -> None:
    """Write a saved model as a workbook with live formulas, or as a function in base R.

    \b
    Example:
      hdlssstat export leeds.hdlss leeds.xlsx
    """
    check_outputs([out], [model])
    hs.load(model).export(out)
    tell(f"Wrote {out}.")


@app.command()
@with_option_sets
def compare(
    *,
    data: Data,
    labels: Labels,
    methods: Annotated[
        list[str] | None,
        option("NAMES", f"{_METHODS}, as in rank,nsc.", "--methods", "--method"),
    ] = None,
    folds: Annotated[int, option("N", "Folds of cross-validation; 10 by default.")] = 10,
    repeats: Annotated[int, option("N", "Repeats of cross-validation; 1 by default.")] = 1,
    as_json: AsJson = False,
    fitting: Fitting,
    layout: Layout,
) -> None:
    """Compare methods on the same folds.

    \b
    Example:
      hdlssstat compare train.csv --label tumour --methods rank,nsc,lda
    """
    from hdlssstat.cli import output

    names = [name.strip() for given in methods or [] for name in given.split(",")] or None
    table = layout.read_labelled(data, labels)
    if not as_json:
        output.print_description(table.description)
    comparison = hs.compare(
        table.endog,
        table.exog,
        names,
        folds=folds,
        repeats=repeats,
        **model_options(fitting, table),
    )
    if as_json:
        records = output.table_records(comparison.table)
        notes = comparison.summary().notes
        print(output.as_json({"read": table.description, "methods": records, "notes": notes}))
    else:
        print(comparison.summary())


@app.command()
def example(as_json: AsJson = False) -> None:
    """Classify the Khan tumour data, which come with the package."""
    from hdlssstat.cli.example import run_example

    run_example(as_json)


@app.command()
@with_option_sets
def validate(
    *,
    out: Annotated[Path, option("DIR", "The folder for validation.html, .pdf and .json.")],
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use stored R output, where R is not installed.")
    ] = False,
    data: Annotated[Path | None, option("FILE", "Also check these data against R.")] = None,
    as_json: AsJson = False,
    labels: Labels,
    layout: Layout,
) -> None:
    """Qualify this installation and write the report.

    The exit status is 0 only for a pass.

    \b
    Examples:
      hdlssstat validate --out validation --recorded
      hdlssstat validate --out validation --data train.csv --label tumour
    """
    if data is None and (labels != Labels() or replace(layout, exclude=None) != Layout()):
        raise OptionError("The options that say how to read a file need that file: add --data.")
    if out.exists() and not out.is_dir():
        raise OptionError(f"--out must be a folder, and {out} is a file.")
    check_outputs(out.glob("validation.*"), filter(None, [data, *labels.files]))

    import hdlssstat.validation as validation

    table = None if data is None else layout.read_labelled(data, labels)
    if table is not None:
        tell(with_flags(table.description))
    _conclude(validation.validate(out, recorded=recorded, data=table), as_json)


@app.command()
def verify(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A folder from validate.")],
    as_json: AsJson = False,
) -> None:
    """Check a validation report against this installation.

    The exit status is 0 only if the report is unedited and the installation unchanged.
    """
    import hdlssstat.validation as validation

    _conclude(validation.verify(directory), as_json)


def _conclude(outcome: Any, as_json: bool) -> None:
    from hdlssstat.cli import output

    record = {"passed": outcome.passed, "verdict": outcome.verdict, "text": str(outcome)}
    print(output.as_json(record) if as_json else outcome)
    raise typer.Exit(0 if outcome.passed else 1)
