"""A whole test as a workbook with live formulas."""

import io
import re
from datetime import datetime
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from hdlssstat.errors import UndefinedError
from hdlssstat.models.export.check_rows import TOLERANCE, CheckRows
from hdlssstat.models.export.whole_test import WholeTest
from hdlssstat.numerics.symbolic import REFERENCE, Term, call

_PATIENTS = 200
_LONGEST_FORMULA = 8192
_USAGE = (
    "On the sheet Patients, give each patient a row, and fill in the blue columns. Leave a missing "
    "value blank. The green columns give the answer, and the grey ones the working. For more than "
    f"{_PATIENTS} patients, copy the last row down."
)
_COLOURS = {"input": "#DDEBF7", "answer": "#E2EFDA", "working": "#EDEDED", "check": "#FFF2CC"}


def workbook(test: WholeTest, checks: CheckRows) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so one model gives one file
        _Sheet(book, "Patients", test).write_rows(_PATIENTS)
        last = _check_sheet(book, test, checks)
        about, wrapped = book.add_worksheet("About"), book.add_format({"text_wrap": True})
        about.set_column(0, 0, 110, wrapped)
        about.write_string(0, 0, test.title, book.add_format({"bold": True}))
        for row, note in enumerate([_USAGE, *test.notes], start=2):
            about.write_string(row, 0, note)
        agrees = f'COUNTIF(Check!{last}:{last},"yes")={len(checks.calls)}'
        verdict = (
            f'IF({agrees},"Every check row agrees.","A CHECK ROW DISAGREES: do not use this file.")'
        )
        about.write_formula(1, 0, verdict, None, "")
    return file.getvalue()


class _Sheet:
    """A row for each patient: a name, the inputs, the answer, any other columns, the working."""

    def __init__(self, book: Any, name: str, test: WholeTest, others: tuple[str, ...] = ()) -> None:
        self.sheet, inputs, steps = (
            book.add_worksheet(name),
            test.program.inputs,
            test.program.steps,
        )
        answers = [("Call", test.call), ("Reason for no call", test.reason)]
        answers += [
            (f"Risk of {k}", call("if", test.is_scored, risk, "")) for k, risk in test.risks.items()
        ]
        self.first_answer = 1 + len(inputs)
        self.first_other = self.first_answer + len(answers)
        first_step = self.first_other + len(others)
        self.letters = {each.term.r: xl_col_to_name(1 + j) for j, each in enumerate(inputs)}
        self.letters |= {
            step.name.r: xl_col_to_name(first_step + j) for j, step in enumerate(steps)
        }
        self.formulas = dict(enumerate((term for _, term in answers), self.first_answer))
        self.formulas |= dict(enumerate((step.term for step in steps), first_step))
        titles = [
            *((title, "input") for title in ["Sample", *(each.name for each in inputs)]),
            *((title, "answer") for title, _ in answers),
            *((title, "check") for title in others),
            *((step.title, "working") for step in steps),
        ]
        styles = {
            kind: book.add_format(
                {"bold": True, "bg_color": colour, "text_wrap": True, "valign": "top"}
            )
            for kind, colour in _COLOURS.items()
        }
        for column, (title, kind) in enumerate(titles):
            self.sheet.write_string(0, column, title, styles[kind])
        as_text = book.add_format({"num_format": "@"})
        self.sheet.set_column(0, len(titles) - 1, 13)
        self.sheet.set_column(self.first_answer + 1, self.first_answer + 1, 44)
        for column in [0, *(1 + j for j, each in enumerate(inputs) if each.is_text)]:
            self.sheet.set_column(column, column, 13, as_text)
        self.sheet.freeze_panes(1, 1)

    def write_rows(self, count: int) -> None:
        last_input = xl_col_to_name(self.first_answer - 1)
        for column, term in self.formulas.items():
            for row in range(1, count + 1):
                is_empty = f"COUNTA($A{row + 1}:${last_input}{row + 1})=0"
                formula = f'IF({is_empty},"",{self._in_row(term, row + 1)})'
                if len(formula) > _LONGEST_FORMULA:
                    raise UndefinedError(
                        "One of the model's formulas is longer than a spreadsheet allows. Export "
                        "it as .R, or fit a smaller panel."
                    )
                # With no stored answer, a spreadsheet works each one out as it opens the file.
                self.sheet.write_formula(row, column, formula, None, "")

    def _in_row(self, term: Term, row: int) -> str:
        return re.sub(REFERENCE, lambda found: f"{self.letters[found[1]]}{row}", term.sheet)


def _check_sheet(book: Any, test: WholeTest, checks: CheckRows) -> str:
    """It gives the letter of the column that says whether each row agrees."""
    expected = ("Expected call", *(f"Expected risk of {k}" for k in test.risks), "Agrees")
    layout = _Sheet(book, "Check", test, expected)
    layout.write_rows(len(checks.calls))
    sheet, last = layout.sheet, layout.first_other + len(expected) - 1
    for row, called in enumerate(checks.calls, start=1):
        given = [f"Made up {row}", *(values[row - 1] for values in checks.inputs)]
        answers = enumerate([called, *checks.risks[row - 1]], layout.first_other)
        for column, value in [*enumerate(given), *answers]:
            if isinstance(value, str):
                sheet.write_string(row, column, value)
            elif not pd.isna(value):
                sheet.write_number(row, column, value)
        own, wanted = (
            [f"{xl_col_to_name(start + j)}{row + 1}" for j in range(len(test.risks) + 2)]
            for start in (layout.first_answer, layout.first_other)
        )
        risks = (
            f"ABS(N({a})-N({b}))<{TOLERANCE:G}" for a, b in zip(own[2:], wanted[1:-1], strict=True)
        )
        agrees = f"AND(EXACT({own[0]},{wanted[0]}),{','.join(risks)})"
        sheet.write_formula(row, last, f'IF({agrees},"yes","NO")', None, "")
    return str(xl_col_to_name(last))
