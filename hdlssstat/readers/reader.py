"""`read`, which turns a file into labels and features."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.formula import select_columns
from hdlssstat.inputs.naming import counted, label_text, listing
from hdlssstat.readers import vocabulary
from hdlssstat.readers.annotations import Annotation, Samples, absent, as_classes, as_covariate
from hdlssstat.readers.formats import load_data, load_sheet
from hdlssstat.readers.keys import real_keys
from hdlssstat.readers.layout import find_layout
from hdlssstat.readers.long import pivoted
from hdlssstat.readers.request import ModelFeatures, Request, as_name, locate, matches, several
from hdlssstat.readers.samples import UNASKED, samples_of
from hdlssstat.readers.sheet import Sheet, join

# What Excel makes of genes such as MARCH1 and SEPT2.
_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Nov|Dec|Feb|Apr)|\d{4}-\d\d-\d\d( 00:00:00)?")
_MOST_PER_ID, _MOST_LISTED = 5, 50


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
    left_out : dict
        The reason for each column or row that was left out unasked.
    origin : Origin
        The files and the options, so that validation can have R read them too.
    """

    endog: pd.Series | None
    exog: pd.DataFrame
    groups: pd.Series | Literal[False] | None
    description: str
    batch: pd.Series | None
    covariates: pd.DataFrame | None
    origin: Origin
    left_out: dict[str, str]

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
    long: Sequence[str] | None = None,
    na_values: str | float | Iterable[str | float] = (),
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

    The layout comes from the format, from where the label is, or from matching ids or features.
    Failing those, the error shows how the file starts, and names the option that settles it.

    Parameters
    ----------
    path : path
        CSV, TSV, Excel, Parquet (a file or a folder), RDS, RData, GCT, a GEO series matrix, h5ad,
        ADAT, SAS, SPSS or Stata. All files but h5ad may be compressed (.gz, .bz2, .xz, .zip).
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
    samples : str, optional
        Where the samples are: "rows", "columns", or the columns that fit a pattern like "* Area".
    long : (str, str, str), optional
        The columns of samples, features and values, in a table with a row for each value.
    na_values : str, number or sequence of them
        Further words that mean missing, in any letter case; and numbers that do, among features.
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
    is_pattern = isinstance(samples, str) and "*" in samples
    request = Request(
        label=label,
        groups=None if groups is False else groups,
        batch=batch,
        covariates=tuple(as_name("covariates", name) for name in several(covariates)),
        ids=ids,
        samples="columns" if is_pattern else samples,
        pattern=re.escape(str(samples)).replace(r"\*", "(.*)") if is_pattern else None,
        long=tuple(as_name("long", name) for name in several(long)),
        na_values=tuple(_spelt(several(na_values))),
        features=None if features is None else frozenset(_spelt(features.wanted)),
        known_features=frozenset(() if features is None else _spelt(features.known)),
        exclude=tuple(map(label_text, several(exclude))),
        table=table,
        skip=skip,
        separator={"tab": "\t", "\\t": "\t", "space": " "}.get(str(separator), separator),
        decimal=decimal,
        encoding=encoding,
        na_labels=na_labels,
        similar_labels=similar_labels,
    )
    sheet = sheet_path = None
    if sample_sheet is not None:
        with _opened("sample_sheet", sample_sheet) as file:
            sheet, sheet_path = load_sheet(file, request), file.absolute()
        if not sheet.keys:
            request = replace(request, label=sheet.columns[0].name)
        request = replace(request, sheet_ids=[key.texts for key in real_keys(sheet.keys)])
    with _opened("path", path) as file:
        loaded = load_data(file, request).with_gaps(request.na_words)
        loaded = pivoted(loaded, request) if request.long else loaded
        lists = [*loaded.annotations, *(sheet.columns if sheet and not sheet.keys else ())]
        counts = (len(each.texts) for each in lists if matches(each.name, request.annotations))
        found = samples_of(loaded, find_layout(loaded, request, next(counts, None)), request, sheet)
        origin = Origin(file.absolute(), sheet_path, request)
        data = _assemble(origin, found, sheet, features, asks=groups is None)
    return replace(data, groups=False) if groups is False else data


def _assemble(
    origin: Origin, found: Samples, sheet: Sheet | None, features: ModelFeatures | None, asks: bool
) -> FileData:
    joined, notes = join(sheet, found) if sheet else ([], [])
    exog, request, sources, outcomes = found.exog, origin.request, (joined, found.annotations), {}
    for option, title in (("label", "Labels"), ("groups", "Groups"), ("batch", "Batches")):
        if (asked := getattr(request, option)) is not None:
            ids = found.ids if option == "groups" else []
            annotation = _find(option, asked, exog, *sources, ids)
            outcomes[option], remarks = as_classes(annotation, exog.index, request)
            notes += [f"{title} come from {annotation.source}.", *remarks]
    columns = [_find("covariates", name, exog, *sources) for name in request.covariates]
    covariates = {each.name: as_covariate(each, exog.index, request).array for each in columns}
    if covariates:
        notes.append(f"Read as covariates: {listing(covariates, 10)}.")
    if asks and request.label is not None:
        labelled = outcomes["label"].notna().to_numpy().nonzero()[0]
        _ask_about_subjects((each.take(labelled) for each in chain(found.ids, *sources)), request)
    if features is not None:
        wanted = features.wanted
        if features.may_lack and (is_there := _spelt(wanted).isin(exog.columns)).any():
            wanted = wanted[is_there]
        exog = select_columns(exog, _spelt(wanted)).set_axis(wanted, axis=1)
    size = f"{counted(len(exog), 'sample')} by {counted(exog.shape[1], 'feature')}"
    if 0 in exog.shape:
        advice = "Save features as numbers, and check `separator`, `decimal` and `exclude`."
        raise DataError(" ".join([f"It has {size}.", *_reasons(found.left_out), advice]))
    if request.exclude:
        notes.append(f"Left out as asked: {listing(request.exclude)}.")
    if request.na_words or request.na_numbers:
        notes.append(f"Taken as missing: {listing(request.na_values, _MOST_LISTED)}.")
    notes = [*found.notes, *_reasons(found.left_out), *notes, *_name_notes(exog)]
    description = " ".join([f"Read {origin.path.name}: {size}.", *notes])
    labels, groups, batch = map(outcomes.get, ("label", "groups", "batch"))
    table = pd.DataFrame(covariates, exog.index) if covariates else None
    return FileData(labels, exog, groups, description, batch, table, origin, found.left_out)


def _reasons(left_out: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name in left_out if left_out[name] == reason]
        yield f"Left out as {reason}: {listing(names, 5 if reason == UNASKED else _MOST_LISTED)}."


def _spelt(names: Iterable[Any]) -> pd.Index:
    """As a file has them."""
    return pd.Index([label_text(name).strip() for name in names])


def _ask_about_subjects(columns: Iterable[Annotation], request: Request) -> None:
    """A subject's samples on both sides of a split would flatter the error."""
    for column in columns:
        is_spoken_for = matches(column.name, [*request.annotations, *request.exclude])
        is_subject = bool(vocabulary.names_subjects(column.name))
        is_run = vocabulary.names_runs(column.name) and not vocabulary.names_samples(column.name)
        if is_spoken_for or is_run or not (is_subject or vocabulary.names_ids([column.name])[0]):
            continue
        ids = pd.Index([text for text in column.texts if text.lower() not in vocabulary.GAPS])
        # An id that many samples share is more likely that of a plate or a site.
        fewest = 1 if is_subject else max(1, len(ids) / _MOST_PER_ID)
        if fewest < ids.nunique() < len(ids):
            raise DataError(
                f"Several samples have the same value in {column.source}: "
                f"{listing(ids[ids.duplicated()].unique(), 3)}. If they come from one subject, "
                f'pass groups="{column.name}", or the held-out error will be too low. If they are '
                "independent, pass groups=False."
            )


def _find(option: str, name: str, exog: pd.DataFrame, *sources: Sequence[Annotation]) -> Annotation:
    """The annotation of that name, from the first source that has one."""
    for annotations in sources:
        if (place := locate(name, [each.name for each in annotations])) is not None:
            return annotations[place]
    known, features = [each.name for each in chain(*sources)], list(map(str, exog))
    raise absent(option, name, known, features[:100] + features[-100:])


def _name_notes(exog: pd.DataFrame) -> Iterator[str]:
    if not exog.columns.is_unique:
        repeated = exog.columns[exog.columns.duplicated()].unique()
        yield f"Several features are named {listing(repeated)}; all are kept, in the file's order."
    if dates := list(filter(_DATE.fullmatch, map(str, exog.columns.tolist()))):
        yield f"A spreadsheet may have turned the names {listing(dates)} into dates."


@contextmanager
def _opened(option: str, path: Any) -> Iterator[Path]:
    """The path of a file, for a block whose errors then say which file they are about."""
    file = Path(as_name(option, path)).expanduser()
    file.stat()  # a file that is not there is named before any library is asked to open it
    try:
        yield file
    except DataError as error:
        raise DataError(f"{file.name}: {error}") from error.__cause__
    except UnicodeError:
        raise DataError(
            f"{file.name}: Its text cannot be decoded. Save it as UTF-8, or name its encoding, as "
            'in encoding="cp1252" for most Windows files. If it is no text, correct its ending.'
        ) from None
