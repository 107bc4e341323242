"""The worked example: fit the Khan training set, then classify its test set."""

from typing import Any

import hdlssstat as hs
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.cli import output
from hdlssstat.summary import Block, Summary, cell

# Each fit's title and options, under its name in the JSON.
_FITS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("The default", {}),
    "panel": ("The default, on ten genes", {"max_features": 10}),
    "nsc": ("Shrunken centroids", {"method": "nsc"}),
    "rank": ("Rank profiles", {"method": "rank"}),
}
_SUMMARISED = ("auto", "panel")


def run_example(as_json: bool) -> None:
    """Print the summaries of the default and of a small panel, and four fits' test errors."""
    khan = hs.datasets.khan()
    if not as_json:
        output.print_description(
            "Small round blue cell tumours (Khan et al., 2001): "
            f"{len(khan.exog)} training and {len(khan.test_exog)} test samples of "
            f"{khan.exog.shape[1]:,} genes, in {khan.endog.nunique()} classes."
        )
    tests, fits = {}, []
    for method, (_, options) in _FITS.items():
        results = hs.fit(khan.endog, khan.exog, **options)
        tests[method] = results.evaluate(khan.test_endog, khan.test_exog)
        if method in _SUMMARISED and as_json:
            fits.append(output.fit_record(method, results))
        elif method in _SUMMARISED:
            print(results.summary(), end="\n\n", flush=True)
    if as_json:
        records = [{"method": name, **output.assessment_record(t)} for name, t in tests.items()]
        print(output.as_json({"fits": fits, "test_set": records}))
    else:
        print(_test_table(tests))


def _test_table(tests: dict[str, Assessment]) -> Summary:
    rows = tuple(
        (
            _FITS[name][0],
            f"{test.n_errors:g} of {test.nobs}",
            cell(test.error_rate),
            " to ".join(map(cell, test.conf_int())),
        )
        for name, test in tests.items()
    )
    header = ("Method", "Errors", "Error rate", "95% interval")
    return Summary("Errors on the test set", (Block("", header, rows),))
