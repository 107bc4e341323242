"""The worked example: fit the Khan training set, then classify its test set."""

import hdlssstat as hs
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.cli import output
from hdlssstat.summary import Block, Summary, cell

_SUMMARISED = ("rank", "nsc")


def run_example(as_json: bool) -> None:
    """Print two summaries, and the test errors of those methods and of the default."""
    khan = hs.datasets.khan()
    if not as_json:
        output.print_description(
            "Small round blue cell tumours (Khan et al., 2001): "
            f"{len(khan.exog)} training and {len(khan.test_exog)} test samples of "
            f"{khan.exog.shape[1]:,} genes, in {khan.endog.nunique()} classes."
        )
    tests, fits = {}, []
    for method in (*_SUMMARISED, "auto"):
        results = hs.fit(khan.endog, khan.exog, method)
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
            f"{name} (the default)" if name == "auto" else name,
            f"{test.n_errors:g} of {test.nobs}",
            cell(test.error_rate),
            " to ".join(map(cell, test.conf_int())),
        )
        for name, test in tests.items()
    )
    header = ("Method", "Errors", "Error rate", "95% interval")
    return Summary("Errors on the test set", (Block("", header, rows),))
