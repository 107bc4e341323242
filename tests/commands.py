"""Running the command line in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pandas as pd
import pytest

from hdlssstat.cli import main


class Printed(NamedTuple):
    out: str
    err: str

    @property
    def record(self):
        """Strict JSON, which has no NaN."""
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), index_col="sample", float_precision="round_trip")

    @property
    def posteriors(self):
        return self.table.filter(like="posterior").sort_index(axis=1)


def run(command, status=0):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        actual = main(command.split())
    assert actual == status, err.getvalue()
    out.seek(0)
    return Printed(out.read(), err.getvalue())
