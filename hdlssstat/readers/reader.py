"""`read`, which turns a file into labels and features."""

import errno
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import optional_whole, suggestion
from hdlssstat.inputs.formula import select_columns
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.readers.annotations import (
    MISSING_WORDS,
    Annotation,
    Samples,
    as_classes,
    as_covariate,
)
from hdlssstat.readers.formats import load_data, load_sheet
from hdlssstat.readers.identifiers import names_ids, names_subjects
from hdlssstat.readers.keys import real_keys
from hdlssstat.readers.layout import of_matrix, of_table
from hdlssstat.readers.orientation import repeats_like_classes
from hdlssstat.readers.request import (
    ModelFeatures,
    Request,
    as_name,
    encoding_name,
    locate,
    matches,
    optional_choice,
    separator_character,
    several,
)
from hdlssstat.readers.sheet import Sheet, join
from hdlssstat.readers.table import Matrix

# What Excel makes of genes such as MARCH1 and SEPT2.
_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Nov|Dec|Feb|Apr)|\d{4}-\d\d-\d\d( 00:00:00)?")
_MOST_PER_ID = 5


class Origin(NamedTuple):
    """The files that were read, and what was asked of them."""

    path: Path
    sheet: Path | None
    request: Request


@dataclass(frozen=True, eq=False, repr=False)
class FileData:
    """What `read` found in a file.

    Attributes
    ----------
    endog : Series or None
        The label of each sample, if one was asked for.
    exog : DataFrame
        Samples in rows, indexed by their ids, and features in columns.
    groups, batch : Series or None
        The group and the batch of each sample, if they were asked for.
    covariates : DataFrame or None
        The covariates, if any were asked for.
    description : str
        How the file was read, in plain sentences.
    origin : Origin
        The files and the options, so that validation can have R read them too.
    """

    endog: pd.Series | None
    exog: pd.DataFrame
    groups: pd.Series | Literal[False] | None
    description: str
    batch: pd.Series | None = None
    covariates: pd.DataFrame | None = None
    origin: Origin | None = None

    def __repr__(self) -> str:
        return f"<FileData: {self.description}>"


def read(
    path: str | os.PathLike[str],
    label: str | os.PathLike[str] | None = None,
    *,
    sample_sheet: str | os.PathLike[str] | None = None,
    groups: str | Literal[False] | None = None,
    batch: str | None = None,
    covariates: str | Iterable[str] = (),
    ids: str | Literal[False] | None = None,
    samples: str | None = None,
    features: Iterable[Any] | ModelFeatures | None = None,
    exclude: str | Iterable[str] = (),
    table: str | None = None,
    skip: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    na_labels: str | None = None,
    similar_labels: str | None = None,
) -> FileData:
    """Read labels and features from a file, ready for ``hs.fit(data.endog, data.exog)``.

    The layout is worked out from the file. Where it is ambiguous, the error names the option
    that settles it.

    Parameters
    ----------
    path : path
        CSV, TSV, Excel, Parquet (a file or a folder), RDS, RData, GCT, a GEO series matrix, h5ad,
        SAS, SPSS or Stata. All files but h5ad may be compressed (.gz, .bz2, .xz, .zip).
    label : str, optional
        The name of the column or row that holds the classes, in any letter case; "header" if the
        header does; or a .cls file. Leave it out for data that are to be predicted.
    sample_sheet : path, optional
        A table that holds the `label` column, joined by sample id; or a CLS file.
    groups : str or False, optional
        The column or row that says which samples belong together, such as a patient's. False says
        that samples are independent, even if a column of subjects repeats.
    batch : str, optional
        The column or row that holds each sample's run, plate or site.
    covariates : str or sequence of str
        The columns or rows, such as age and stage, to read as covariates and not as features.
    ids : str or False, optional
        The column of sample ids. False says that a column of whole numbers is not one, and that
        the labels beside an R matrix go by position.
    samples : {"rows", "columns"}, optional
        Where the samples are.
    features : sequence, optional
        The features to read, such as a fitted model's `feature_names`. All else is ignored.
    exclude : str or sequence of str
        Features, other columns or samples to leave out, by name.
    table : str, optional
        The sheet, R object, assay, SAS data set, h5ad layer or tool's measure to read.
    skip : int, optional
        The number of lines above the header.
    separator : str, optional
        The character between fields, or "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark. The other mark may then separate thousands.
    encoding : str
        The encoding of text that has no byte-order mark, such as "cp1252".
    na_labels : {"missing", "class"}, optional
        What a label such as NA means.
    similar_labels : {"merge", "keep"}, optional
        What to do with labels such as Tumor and tumor, or 01 and 1.

    Returns
    -------
    FileData
        The labels and features, and a description of how the file was read.

    Examples
    --------
    >>> import hdlssstat as hs
    >>> khan = hs.datasets.khan()
    >>> khan.exog.assign(tumour=khan.endog).to_csv("tumours.csv")
    >>> hs.read("tumours.csv", "tumour").exog.shape
    (63, 2308)
    """
    label = None if label is None else as_name("label", label)
    if sample_sheet is None and label is not None and label.lower().endswith(".cls"):
        label, sample_sheet = None, label
    if features is not None and not isinstance(features, ModelFeatures):
        names = pd.Index(several(features))
        features = ModelFeatures(names, names)
    request = Request(
        label=label,
        groups=None if groups is None or groups is False else as_name("groups", groups),
        batch=None if batch is None else as_name("batch", batch),
        covariates=tuple(as_name("covariates", name) for name in several(covariates or ())),
        ids=ids if ids is None or ids is False else as_name("ids", ids),
        samples=optional_choice("samples", samples, "rows", "columns"),
        features=None if features is None else frozenset(_spelt(features.wanted)),
        known_features=frozenset(() if features is None else _spelt(features.known)),
        exclude=tuple(map(label_text, several(exclude))),
        table=None if table is None else as_name("table", table),
        skip=optional_whole("skip", skip, 0),
        separator=separator_character(separator),
        decimal=optional_choice("decimal", decimal, ".", ","),
        encoding=encoding_name(encoding),
        na_labels=optional_choice("na_labels", na_labels, "missing", "class"),
        similar_labels=optional_choice("similar_labels", similar_labels, "merge", "keep"),
    )
    sheet = sheet_path = None
    if sample_sheet is not None:
        with _opened("sample_sheet", sample_sheet) as file:
            sheet, sheet_path = load_sheet(file, request), file.absolute()
        if not sheet.keys:
            request = replace(request, label=sheet.columns[0].name)
        request = replace(request, sheet_ids=[key.texts for key in real_keys(sheet.keys)])
    with _opened("path", path) as file:
        loaded = load_data(file, request)
        if isinstance(loaded, Matrix):
            found = of_matrix(loaded, request, sheet)
        else:
            found = of_table(loaded, request, sheet)
        data = _assemble(file.name, found, sheet, features, request, asks=groups is None)
    data = replace(data, origin=Origin(file.absolute(), sheet_path, request))
    return replace(data, groups=False) if groups is False else data


def _assemble(
    name: str,
    found: Samples,
    sheet: Sheet | None,
    features: ModelFeatures | None,
    request: Request,
    asks: bool,
) -> FileData:
    joined, notes = join(sheet, found) if sheet else ([], [])
    exog, outcomes = found.exog, {}
    for option, title, asked in (
        ("label", "Labels", request.label),
        ("groups", "Groups", request.groups),
        ("batch", "Batches", request.batch),
    ):
        if asked is not None:
            ids = found.ids if option == "groups" else []
            annotation = _find(option, asked, [joined, found.annotations, ids], found)
            outcomes[option], remarks = as_classes(annotation, exog.index, request)
            notes += [f"{title} come from {annotation.source}.", *remarks]
    columns = [
        _find("covariates", each, [joined, found.annotations], found) for each in request.covariates
    ]
    covariates = {each.name: as_covariate(each, exog.index, request).array for each in columns}
    if covariates:
        notes.append(f"Read as covariates: {listing(covariates, 10)}.")
    if asks and request.label is not None:
        _ask_about_subjects([*found.ids, *joined, *found.annotations], request)
    if features is not None:
        wanted = features.wanted
        if features.may_lack and (is_there := _spelt(wanted).isin(exog.columns)).any():
            wanted = wanted[is_there]
        exog = select_columns(exog, _spelt(wanted)).set_axis(wanted, axis=1)
    if 0 in exog.shape:
        text = [each.name for each in found.annotations if each.dtype is not None]
        raise DataError(
            f"It has {counted(len(exog), 'sample')} and {counted(exog.shape[1], 'feature')} that "
            "hold numbers. "
            + (
                f"It stores {listing(text)} as text or categories. Save the features as numbers."
                if len(text) > len(request.annotations)
                else "Check `separator`, `decimal` and `exclude`."
            )
        )
    if request.exclude:
        notes.append(f"Left out as asked: {listing(request.exclude)}.")
    size = f"{counted(len(exog), 'sample')} by {counted(exog.shape[1], 'feature')}"
    sentences = [f"Read {name}: {size}.", *found.notes, *notes, *_name_notes(exog, request)]
    return FileData(
        outcomes.get("label"),
        exog,
        outcomes.get("groups"),
        " ".join(sentences),
        outcomes.get("batch"),
        pd.DataFrame(covariates, exog.index) if covariates else None,
    )


def _spelt(names: pd.Index) -> pd.Index:
    """As a file has them."""
    return pd.Index([label_text(name).strip() for name in names])


def _ask_about_subjects(columns: Sequence[Annotation], request: Request) -> None:
    """A subject's samples on both sides of a split would flatter the error."""
    for column in columns:
        is_spoken_for = matches(column.name, [*request.annotations, *request.exclude])
        is_subject = bool(names_subjects(column.name))
        if is_spoken_for or not (is_subject or names_ids([column.name])[0]):
            continue
        ids = pd.Index([text for text in column.texts if text.lower() not in {"", *MISSING_WORDS}])
        # An id that many samples share is more likely that of a plate or a site.
        fewest = 1 if is_subject else max(1, len(ids) / _MOST_PER_ID)
        if fewest < ids.nunique() < len(ids):
            raise DataError(
                f"Several samples have the same value in {column.source}: "
                f"{listing(ids[ids.duplicated()].unique(), 3)}. If they come from one subject, "
                f'pass groups="{column.name}", or the held-out error will be too low. If they are '
                "independent, pass groups=False."
            )


def _find(
    option: str, name: str, sources: Sequence[Sequence[Annotation]], found: Samples
) -> Annotation:
    """The annotation of that name, from the first source that has one."""
    for annotations in sources:
        place = locate(name, [each.name for each in annotations])
        if place is not None:
            return annotations[place]
    known = [each.name for annotations in sources for each in annotations if each.name]
    columns = list(map(str, found.exog.columns))
    advice = suggestion(name, known) or suggestion(name, columns[:100] + columns[-100:])
    if option == "label" and any(repeats_like_classes(each.texts) for each in found.ids[:1]):
        advice += ' If the header holds the classes, pass label="header".'
    raise DataError(
        f"`{option}` is {name!r}, but nothing of that name has a value for each sample.{advice} "
        f"It could be {listing(known or columns, 10)}, or a column of a `sample_sheet`."
    )


def _name_notes(exog: pd.DataFrame, request: Request) -> Iterator[str]:
    if not exog.columns.is_unique:
        repeated = exog.columns[exog.columns.duplicated()].unique()
        yield f"Several features are named {listing(repeated)}; all are kept, in the file's order."
    if dates := [
        name for name in map(str, exog.columns.tolist()) if "-" in name and _DATE.fullmatch(name)
    ]:
        yield f"A spreadsheet may have turned the names {listing(dates)} into dates."
    if not exog.index.is_unique and request.label is not None and request.groups is None:
        repeated = exog.index[exog.index.duplicated()].unique()
        yield (
            f"Several samples have the id {listing(repeated)}. If they come from one patient, "
            "set `groups`, or the held-out error will be too low."
        )


@contextmanager
def _opened(option: str, path: Any) -> Iterator[Path]:
    """The path of a file, for a block whose errors then say which file they are about."""
    file = Path(as_name(option, path)).expanduser()
    if not file.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(file))
    try:
        yield file
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from error.__cause__
    except UnicodeError:
        raise DataError(
            f"{file.name}: Its text cannot be decoded. Save it as UTF-8, or name its encoding, as "
            'in encoding="cp1252" for most Windows files.'
        ) from None
