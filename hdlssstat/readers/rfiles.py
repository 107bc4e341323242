"""R's data frames, matrices and lists, and Bioconductor's containers, from RDS and RData files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.readers import rstream as r
from hdlssstat.readers.annotations import LOGICALS, Annotation, coded, texts_of
from hdlssstat.readers.keys import in_matrix_order
from hdlssstat.readers.libraries import refusing_damage
from hdlssstat.readers.request import Request, choose_table, matches, other_tables
from hdlssstat.readers.rstream import RObject
from hdlssstat.readers.table import COLUMNS, Layout, Table, matrix_table, typed_table

_VECTORS = (r.LOGICAL, r.INTEGER, r.REAL, r.STRINGS)


class Container(NamedTuple):
    """Assays with samples in columns, the main one first, and a table about those samples."""

    assays: dict[str, RObject]
    samples: RObject
    features: list[str]


def read_r(file: BinaryIO, request: Request) -> Table:
    """The file's data, with what stands beside them as annotations."""
    with refusing_damage("an R data file"):
        objects = dict(_flattened("", r.RStream(file, request.encoding).read()))
        name, assay = _choose(objects, request)
        item = objects[name]
        kind = next(iter(_texts(item["class"])), "matrix").replace("data.frame", "data frame")
        note = f"It is an R {kind}" + (f", the object {name!r}." if name else ".")
        if container := _container(item):
            return _assay(container, assay, note)
        scope = name[: name.rfind("$") + 1]
        near = (key for key in objects if key.startswith(scope) and objects[key] is not item)
        beside = {key.removeprefix(scope): objects[key] for key in near}
        return _plain(item, beside, note, request)


def _flattened(name: str, item: RObject) -> Iterator[tuple[str, RObject]]:
    if item.type in (r.PAIRS, r.LIST) and not _is_frame(item) and not _container(item):
        for key, member in _members(item):
            yield from _flattened(f"{name}${key}" if name else key, member)
    else:
        yield name, item


def _choose(objects: dict[str, RObject], request: Request) -> tuple[str, str | None]:
    """The object to read, and its assay if `table` names one."""
    frames = [name for name, item in objects.items() if _is_frame(item)]
    rest = {name: item for name, item in objects.items() if name not in frames}
    others = [k for k, v in rest.items() if v.type == r.S4 or _shape(v) or _container(v)]
    if request.table is None:  # a matrix of text beside one of numbers describes it
        others = [name for name in others if objects[name].type != r.STRINGS] or others
    names = [name for name in objects if name in frames or name in others]
    if request.is_sheet:
        label = request.label or ""
        names = [name for name in frames if matches(label, list(_columns(objects[name])))] or names
    elif request.table is None and len(others) == 1:
        # Smaller frames beside one matrix describe its rows or its columns.
        item = objects[others[0]]
        shape, about = _shape(item), (_described(_columns(objects[name]), "") for name in frames)
        sizes = [(len(columns[0].texts), len(columns)) for columns in about if columns]
        if _container(item) or all(n in shape and n * p < np.prod(shape) for n, p in sizes):
            names = others
    choices: dict[str, tuple[str, str | None]] = {name: (name, None) for name in names}
    for name in names if request.table else ():
        for assay in container.assays if (container := _container(objects[name])) else ():
            choices[assay if len(names) == 1 else f"{name}${assay}"] = name, assay
    return list(choices.values())[choose_table(list(choices), request, "object")]


def _container(item: RObject) -> Container | None:
    """Containers are known by their slots, which every subclass has too."""
    if "assayData" in item.attributes:
        assays = sorted(_members(item["assayData"]), key=lambda pair: pair[0] != "exprs")
        return Container(dict(assays), item["phenoData"]["data"], [])
    if "colData" in item.attributes and "assays" in item.attributes:
        # Older releases kept the assays in an environment.
        fields = dict(_members(item["assays"][".xData"]))
        data = fields.get(".->data") or fields.get("data") or item["assays"]["data"]
        ranges = item["rowRanges"]
        names = (item["NAMES"], ranges["partitioning"]["NAMES"], ranges["ranges"]["NAMES"])
        features = next(filter(None, map(_texts, names)), [])
        return Container(dict(_members(data["listData"])), item["colData"], features)
    for kind, assay, samples in (("DGEList", "counts", "samples"), ("EList", "E", "targets")):
        if item.type == r.LIST and kind in _texts(item["class"]):
            parts = dict(_members(item))
            return Container({assay: parts[assay]}, parts.get(samples) or RObject(), [])
    return None


def _assay(container: Container, name: str | None, note: str) -> Table:
    name = name or next(iter(container.assays))
    values, rows, columns = _matrix(container.assays[name])
    ids = _row_names(container.samples) if not columns or container.samples.type == r.S4 else []
    annotations = _described(_columns(container.samples), "the column {!r} of its sample table")
    listed = _row_names(container.samples)
    if not ids and listed != columns and sorted(listed) == sorted(set(columns)):
        annotations = [each.take(map(listed.index, columns)) for each in annotations]
    notes = [note, f"The data are its assay {name!r}.", *other_tables(container.assays, name)]
    layout = Layout(COLUMNS, notes=notes)
    features = Annotation("", _namings(container.features or rows, values.shape[0])[0], "its rows")
    names = _namings(ids or columns, values.shape[1])[0]
    return matrix_table(values, features, names, annotations=annotations, layout=layout)


def _plain(item: RObject, beside: dict[str, RObject], note: str, request: Request) -> Table:
    """A data frame or a matrix, whose format does not say which way round it is."""
    if _is_frame(item):
        rows, (names, columns) = _row_names(item), _frame(item)
    else:
        values, rows, names = _matrix(item)
        # A pamr list may name its genes in three ways, and a model knows them by one.
        genes = _namings(rows, values.shape[0], *map(beside.get, ("geneid", "genenames")))
        rows = max(genes, key=lambda texts: len(request.known_features.intersection(texts)))
        names = _namings(names, values.shape[1], beside.get("samplelabels"))[0]
        columns = [] if sparse.issparse(values) else list(values.T)
    annotations, side = _annotations(beside, {"rows": rows, "columns": names}, request)
    is_pamr = {"geneid", "genenames", "samplelabels"} & beside.keys() and "y" in beside
    side = side or (COLUMNS if is_pamr else None)
    if _is_frame(item) or columns:
        table = typed_table(names, columns, np.array(rows, object) if rows else None, note)
    else:
        table = matrix_table(values, Annotation("", rows, "its row names"), names, notes=[note])
    layout = Layout(side, is_stated=table.row_names is not None) if side else None
    return replace(table, annotations=annotations, layout=layout, is_chosen=True)


def _annotations(
    beside: dict[str, RObject], axes: dict[str, list[str]], request: Request
) -> tuple[list[Annotation], str | None]:
    """Vectors and frames' columns, and the side whose names they carry, in that side's order."""
    annotations, found = [], None
    for key, item in beside.items():
        is_frame = _is_frame(item)
        columns = _columns(item) if is_frame else {key: item}
        columns = {k: v for k, v in columns.items() if k not in axes["columns"]}
        noun = "the column {!r} of " + repr(key) if is_frame else "the vector {!r}"
        own = _described(columns, noun)
        if any(matches(each.name, request.annotations) for each in own):
            names = _row_names(item) if is_frame else _texts(item["names"])
            keys = [Annotation("", names, f"the names of {key!r}")] if names else []
            keys += [each for each in own if not matches(each.name, request.annotations)]
            own, side = in_matrix_order(own, keys, axes, request)
            found = side or found
        annotations += own
    return annotations, found


def _described(columns: dict[str, RObject], source: str) -> list[Annotation]:
    vectors = {k: v for k, v in columns.items() if v.type in _VECTORS and not _shape(v)}
    return [Annotation.of(k, _vector(v), source.format(k)) for k, v in vectors.items()]


def _frame(item: RObject) -> tuple[list[str], list[Any]]:
    names, columns = [], []
    for name, column in _members(item["listData"] if item.type == r.S4 else item):
        if column.type not in _VECTORS:
            raise DataError(f"Its column {name!r} is a list, not a vector. Remove it in R.")
        if _shape(column):  # a matrix can be one column of a data frame, as spectra often are
            values, _, inner = _matrix(column)
            names += [f"{name}.{each}" for each in _namings(inner, values.shape[1])[0]]
            columns += list(values.T)
        else:
            names.append(name)
            columns.append(_vector(column))
    return names, columns


def _matrix(item: RObject) -> tuple[Any, list[str], list[str]]:
    """A dense or sparse matrix, and the names of its rows and columns if it has any."""
    if _is_frame(item):
        names, columns = _frame(item)
        return np.column_stack(columns).astype(float), _row_names(item), names
    shape, kind = _shape(item), "".join(_texts(item["class"]))
    if item.type in _VECTORS:
        values = _vector(item) if item.type == r.STRINGS else _floats(item)
        values = values.reshape(shape, order="F")
    elif kind == "dgeMatrix":
        values = _floats(item["x"]).reshape(shape, order="F")
    elif kind[1:] in ("gCMatrix", "gRMatrix", "gTMatrix"):
        i, j, p = (item[slot].value for slot in "ijp")
        x = np.ones(len(j if i is None else i)) if kind[0] == "n" else _floats(item["x"])
        form = {"C": sparse.csc_matrix, "R": sparse.csr_matrix}.get(kind[2])
        parts = (x, j if i is None else i, p) if form else (x, (i, j))
        values = (form or sparse.csc_matrix)(parts, shape)
        values.check_format()
    else:
        raise DataError(f"Its data are of the class {kind}. In R, save as.matrix() of them.")
    rows, columns = (item["dimnames"].value or item["Dimnames"].value) or [RObject()] * 2
    return values, _texts(rows), _texts(columns)


def _vector(item: RObject) -> Any:
    """Floats for numbers, a Categorical for a factor or labelled codes, and else objects."""
    labels = item["labels"] if "labels" in item.attributes else item["value.labels"]
    codes = _values(labels) if labels.type in _VECTORS and not _shape(item) else ()
    return coded(_values(item), dict(zip(codes, _texts(labels["names"]), strict=False)))


def _values(item: RObject) -> Any:
    if item.type == r.STRINGS:
        "".join(filter(None, item.value)).encode()  # only text that is used must be decodable
        gaps = item["na_values"].value or ()
        return np.array([None if text in gaps else text for text in item.value], object)
    values, classes = _floats(item), _texts(item["class"])
    if item.type == r.LOGICAL:
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), LOGICALS)
    if "factor" in classes:
        levels = np.array([*_vector(item["levels"]), None], object)
        labels = levels[np.nan_to_num(values).astype(np.intp) - 1]
        return pd.Categorical(labels, levels[pd.notna(levels)], "ordered" in classes)
    if "integer64" in classes:
        whole = item.value.astype(np.float64).view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    if {"Date", "POSIXct", "hms", "ITime"}.intersection(classes):
        return pd.to_datetime(values, unit="D" if "Date" in classes else "s", errors="coerce")
    if "haven_labelled_spss" in classes:
        low, high = item["na_range"].value if "na_range" in item.attributes else (np.inf, -np.inf)
        is_declared = np.isin(values, item["na_values"].value) | (low <= values) & (values <= high)
        values[is_declared] = np.nan
    return values


def _floats(item: RObject) -> np.ndarray:
    # R's NA is a NaN that makes NumPy warn, or the least integer.
    gaps = np.isnan(item.value) if item.type == r.REAL else item.value == r.NA_INTEGER
    return np.where(gaps, np.nan, item.value).astype(np.float64, copy=False)


def _texts(item: RObject) -> list[str]:
    return texts_of(_vector(item)) if item.type in _VECTORS else []


def _members(item: RObject) -> list[tuple[str, RObject]]:
    if item.type in (r.PAIRS, r.ENVIRONMENT):
        return [(str(name), member) for name, member in item.value.items()]
    members = item.value if item.type == r.LIST else []
    names = _texts(item["names"]) or [str(place + 1) for place in range(len(members))]
    return list(zip(names, members, strict=False))


def _is_frame(item: RObject) -> bool:
    return "data.frame" in _texts(item["class"]) or "nrows" in item.attributes


def _columns(frame: RObject) -> dict[str, RObject]:
    return dict(_members(frame["listData"] if frame.type == r.S4 else frame))


def _row_names(frame: RObject) -> list[str]:
    names = _texts(frame["rownames" if frame.type == r.S4 else "row.names"])
    return names if names and names[0] else []  # R writes the row names 1 to n as NA and n


def _shape(item: RObject) -> tuple[int, ...]:
    sizes = _texts(item["dim"]) if item.type in _VECTORS else _texts(item["Dim"])
    return tuple(map(int, sizes)) if len(sizes) == 2 else ()


def _namings(own: list[str], count: int, *others: RObject | None) -> list[list[str]]:
    """The lists of names that have the right length, or else V1, V2 and so on."""
    lists = [own, *map(_texts, filter(None, others))]
    return [each for each in lists if len(each) == count] or [[f"V{k + 1}" for k in range(count)]]
