"""Writing a file whose content is known, reading it, and comparing the two."""

import io
import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pytest
from few_rows import listed

import hdlssstat as hs
from hdlssstat.validation.cases.path.reading import FILES

R_FILES = Path(__file__).parent / "r_files"
# The sentences that every description has. Any other is a remark, which a test must expect.
ROUTINE = re.compile(
    r"Read \S+: |It is |Samples are |The data are |(Sample ids|Labels|Groups|Batches) come from "
)


@dataclass(frozen=True, eq=False)
class Known:
    """What a file holds. A text of names is split at its spaces."""

    features: object
    ids: object
    values: object
    labels: object = None
    groups: object = None
    batch: object = None

    but = replace

    def only(self, rows=slice(None), columns=slice(None)):
        """Some of the samples and features, by position."""

        def pick(names, places):
            return None if names is None else list(np.array(listed(names), object)[places])

        by_row = (pick(each, rows) for each in (self.labels, self.groups, self.batch))
        values = np.array(self.values, float)[rows][:, columns]
        return Known(pick(self.features, columns), pick(self.ids, rows), values, *by_row)

    def spelt_out(self):
        """With every bit of each number, and the type of each label."""
        names = (self.features, self.ids, self.labels, self.groups, self.batch)
        texts = [repr(each if each is None else listed(each)) for each in names]
        return [*texts, *map(repr, np.array(self.values, float).tolist())]


# One small study, with samples in rows; with samples in columns; and without its labels.
ROWS = "sample,tumour,g1,g2\ns1,a,1.5,-2\ns2,b,0.25,2000.5\ns3,a,3,4.5\ns4,b,7.125,1e-3\n"
COLUMNS = "gene,s1,s2,s3,s4\ntumour,a,b,a,b\ng1,1.5,0.25,3,7.125\ng2,-2,2000.5,4.5,1e-3\n"
GENES = COLUMNS.replace("tumour,a,b,a,b\n", "")
NUMBERS = [[1.5, -2], [0.25, 2000.5], [3, 4.5], [7.125, 0.001]]
STUDY = Known("g1 g2", "s1 s2 s3 s4", NUMBERS, "a b a b")
UNLABELLED = STUDY.but(labels=None)
# Its rows are in an order that is not its own inverse.
SHEET = "age;array;Tumour\n47;s2;b\n61;s3;a\n50;s4;b\n39;s1;a\n"
# The table that the R scripts beside the stored files write.
VALUES = (np.outer(range(1, 9), range(1, 5)) - 6) / 7
IN_R = Known("TP53 BRCA1 MYC EGFR", "s1 s2 s3 s4 s5 s6 s7 s8", VALUES, "b a b a b a b a")


def stored(name):
    """A file that R wrote, for the tests or for the validation suite."""
    return R_FILES / name if (R_FILES / name).exists() else FILES / name


def lines(*rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def tabbed(text):
    """Bars stand for tabs, which are hard to see in the source."""
    return text.replace("|", "\t")


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(merges=(), **sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.merged_cells.ranges = set(map(openpyxl.worksheet.cell_range.CellRange, merges))
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def read(content, label="tumour", name="data.csv", sheet=None, sheet_name="sheet.csv", **options):
    """`hs.read` of a file, and a sample sheet, given as text, bytes or a path."""

    def written(content, path):
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return path
        return content

    with TemporaryDirectory() as folder:
        sheet = written(sheet, Path(folder, sheet_name))
        return hs.read(written(content, Path(folder, name)), label, sample_sheet=sheet, **options)


def assert_reads(known, *file, says=(), **options):
    """The file gives what is `known`. Its description has what it `says`, and no other remark."""
    data, phrases = read(*file, **options), [says] if isinstance(says, str) else says
    groups = None if data.groups is False else data.groups
    found = Known(data.exog.columns, data.exog.index, data.exog, data.endog, groups, data.batch)
    np.testing.assert_equal(found.spelt_out(), known.spelt_out())
    n, p = np.shape(known.values)
    size = f": {n:,} sample{'s' * (n != 1)} by {p:,} feature{'s' * (p != 1)}."
    assert all(phrase in data.description for phrase in [size, *phrases]), data.description
    for sentence in re.split(r"(?<=\.) (?=[A-Z`'\d ])", data.description):
        is_expected = any(phrase in sentence or sentence in phrase for phrase in phrases)
        assert is_expected or ROUTINE.match(sentence), sentence


def assert_refused(mentions, *file, error=hs.errors.DataError, **options):
    """In `mentions`, an ellipsis stands for any text."""
    with pytest.raises(error, match=".*".join(map(re.escape, mentions.split("…")))):
        read(*file, **options)
