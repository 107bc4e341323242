"""The cohorts that a report sets side by side."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from hdlssstat.assessment.assessment import Assessment
from hdlssstat.errors import OptionError
from hdlssstat.reports.document import Column, Part, Table

INTERNAL, EXTERNAL = "Internal", "External"
# So many estimates, each with its interval, fit across a page.
_MOST_COLUMNS, _COLUMN_WIDTH = 4, 0.27
_LABEL_WIDTH, _SHORT_LABEL = 1.15, 36  # longer labels get twice the width
_REMEDY = "Pass what this model's evaluate(labels, new) returns."


class Cohort(NamedTuple):
    """Rows on which the model was judged: its own when held out, or a test set."""

    name: str
    found: Assessment


def read_validation(validation: Any, model_hash: str) -> tuple[Cohort, ...]:
    """The test sets, each checked to be one, and to be of this model."""
    if validation is None:
        return ()
    named = validation if isinstance(validation, Mapping) else {EXTERNAL: validation}
    for name, found in named.items():
        what = f"The cohort {name!r} of `validation`" if named is validation else "`validation`"
        if not isinstance(found, Assessment):
            raise OptionError(f"{what} is a {type(found).__name__}, not an Assessment. {_REMEDY}")
        if found.model_hash is None:
            raise OptionError(
                f"{what} comes from the training rows ({found.scheme}), not a test set. {_REMEDY}"
            )
        if found.model_hash != model_hash:
            raise OptionError(
                f"{what} assesses another model: its hash starts {found.model_hash[:16]}, and this "
                f"model's starts {model_hash[:16]}. {_REMEDY}"
            )
        if str(name).strip() in ("", INTERNAL):
            raise OptionError(
                f"{what} could not be told from the held-out training rows. Give it another name."
            )
    return tuple(Cohort(str(name), found) for name, found in named.items())


def side_by_side(
    caption: str, names: Sequence[str], rows: Iterable[Sequence[str]], note: str = ""
) -> list[Part]:
    """A column for each cohort, in as many tables as they need. Each row starts with its label."""
    lines = list(rows)
    tables: list[Part] = []
    label_width = _LABEL_WIDTH * (1 + (max(len(line[0]) for line in lines) > _SHORT_LABEL))
    for start in range(0, len(names), _MOST_COLUMNS):
        end = start + _MOST_COLUMNS
        columns = [
            Column("", label_width),
            *(Column(name, 1, "number") for name in names[start:end]),
        ]
        cells = [[line[0], *line[start + 1 : end + 1]] for line in lines]
        title = f"{caption} (continued)" if start else caption
        width = min(1, _COLUMN_WIDTH * (len(columns) + label_width - _LABEL_WIDTH))
        tables.append(Table(columns, cells, title, "" if start else note, width))
    return tables
