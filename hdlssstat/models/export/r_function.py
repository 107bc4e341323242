"""A whole test as one function in base R."""

import json
import textwrap
from collections.abc import Iterable
from typing import Any

import pandas as pd

from hdlssstat.models.export.check_rows import TOLERANCE, CheckRows
from hdlssstat.models.export.whole_test import WholeTest
from hdlssstat.numerics.symbolic import Input, Term

_USAGE = (
    "source() this file, and call hdlss_test(data{}). `data` has a row for each patient, and "
    "columns {}. The answer has each row's call (NA for none), the reason if there is none, and "
    "the risk of each class."
)
_READERS = """\
  if (is.null(dim(data))) data <- as.list(data)
  data <- as.data.frame(data, check.names = FALSE, stringsAsFactors = FALSE)
  column <- function(name) {
    found <- if (is.numeric(name)) name <= ncol(data) else sum(names(data) == name) == 1
    if (!found) stop("The data must have one column ", name, ".", call. = FALSE)
    data[[name]]
  }
  number <- function(name) {
    x <- column(name)
    if (!(is.numeric(x) || is.logical(x)) || any(is.infinite(x))) {
      stop("Column ", name, " must hold finite numbers, or NA.", call. = FALSE)
    }
    replace(as.numeric(x), is.na(x), NA)
  }
  when <- function(test, yes, no) ifelse(rep_len(test, nrow(data)), yes, no)"""


def r_function(test: WholeTest, checks: CheckRows) -> bytes:
    inputs, batch = test.program.inputs, ", batch" * test.has_batch
    columns = "in the order of the training data" if test.by_position else "named as below"
    lines = [*_comments([test.title, "", *test.notes, "", _USAGE.format(batch, columns)])]
    lines += [f"hdlss_test <- function(data{batch}) {{", _READERS]
    readers = [_reader(each, test.by_position) for each in inputs]
    if test.has_batch:
        lines.append(
            '  if (!length(batch) %in% c(1, nrow(data))) stop("Give a batch for each row.")'
        )
        readers[-1] = "rep_len(as.character(batch), nrow(data))"
    lines += [f"  {each.term.r} <- {code}" for each, code in zip(inputs, readers, strict=True)]
    for title, name, term in test.program.steps:
        lines += [f"  # {_one_line(title)}", f"  {name.r} <- {term.r}"]
    risks = ", ".join(
        f"when({test.is_scored.r}, {risk.r}, NA_real_)" for risk in test.risks.values()
    )
    lines += [
        f"  call <- {test.call.r}",
        f'  answer <- data.frame(when(call == "", NA_character_, call), {test.reason.r},',
        f"    {risks},",
        "    row.names = rownames(data), stringsAsFactors = FALSE)",
        f"  stats::setNames(answer, {_vector(['call', 'reason', *test.risks])})",
        "}",
        f'attr(hdlss_test, "model_hash") <- "{test.model_hash}"',
        "",
        *_self_check(test, checks),
    ]
    return "\n".join([*lines, ""]).encode("ascii")


def _self_check(test: WholeTest, checks: CheckRows) -> list[str]:
    given = list(zip(test.program.inputs, checks.inputs, strict=True))
    batch = f", {_vector(given.pop()[1])}" if test.has_batch else ""
    places = [each.place for each, _ in given if test.by_position and each.place is not None]
    return [
        "# The check rows, which are run whenever the file is read.",
        "local({",
        f"  rows <- as.data.frame(matrix(NA, {len(checks.calls)}, {max(places, default=-1) + 1}))",
        *(f"  rows[[{_key(each, test.by_position)}]] <- {_vector(own)}" for each, own in given),
        f"  calls <- {_vector(call or None for call in checks.calls)}",
        f"  risks <- {_vector(checks.risks.T.ravel())}",
        f"  found <- hdlss_test(rows{batch})",
        "  found_risks <- unlist(found[-(1:2)], use.names = FALSE)",
        "  stopifnot(identical(found[[1]], as.character(calls)),",
        "    identical(is.na(found_risks), is.na(risks)),",
        f"    all(abs(found_risks - risks) < {TOLERANCE}, na.rm = TRUE))",
        "})",
    ]


def _reader(given: Input, by_position: bool) -> str:
    key = _key(given, by_position)
    return f"as.character(column({key}))" if given.is_text else f"number({key})"


def _key(given: Input, by_position: bool) -> str:
    return Term.of(given.place + 1 if by_position and given.place is not None else given.name).r


def _vector(values: Iterable[Any]) -> str:
    return f"c({', '.join('NA' if pd.isna(value) else Term.of(value).r for value in values)})"


def _comments(paragraphs: list[str]) -> Iterable[str]:
    for paragraph in paragraphs:
        for line in textwrap.wrap(_one_line(paragraph), 96) or [""]:
            yield f"# {line}".rstrip()


def _one_line(text: str) -> str:
    """In ASCII, so that no name can end a comment."""
    return json.dumps(text)[1:-1]
