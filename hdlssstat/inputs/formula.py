"""Formulas. Plain columns are picked directly; only computed terms go through formulaic."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from hdlssstat.errors import DataError
from hdlssstat.inputs.arguments import suggestion
from hdlssstat.inputs.naming import label_text, listing, quoted
from hdlssstat.records import record

_TOKEN = re.compile(r"`[^`]*`|\"[^\"]*\"|'[^']*'|.", re.DOTALL)
_OPERATOR = re.compile(r"[(){}:*^/]")
_R_NAMES = {"sqrt": np.sqrt, "log1p": np.log1p}


@record("formula")
@dataclass(frozen=True, eq=False)
class Terms:
    """The right-hand side of a formula, ready to apply to new data."""

    columns: pd.Index  # used as they are, or as indicators if they are in `levels`
    levels: dict[str, list[str]]
    computed: Any  # formulaic's ModelSpec for the other terms, if there are any
    removed: tuple[str, ...]

    @property
    def inputs(self) -> pd.Index:
        """The columns of the data that the terms read."""
        computed = (
            [] if self.computed is None else sorted(map(str, self.computed.required_variables))
        )
        return self.columns.append(pd.Index([n for n in computed if n not in self.columns]))

    def only(self, features: pd.Index) -> Terms:
        """The terms that are needed to make these feature columns."""
        made = {name: _indicator_names(name, levels) for name, levels in self.levels.items()}
        levels = {name: self.levels[name] for name in made if features.isin(made[name]).any()}
        columns = self.columns[self.columns.isin([*features, *levels])]
        is_plain = features.isin([*columns, *chain(*made.values())])
        return replace(
            self, columns=columns, levels=levels, computed=None if is_plain.all() else self.computed
        )

    def expand(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The feature columns for these data."""
        chosen = select_columns(frame, self.columns)
        parts = [chosen.drop(columns=list(self.levels))] if self.levels else [chosen]
        for name, levels in self.levels.items():
            coded = category_indicators(chosen[name], levels).iloc[:, 1:]
            parts.append(coded.set_axis(_indicator_names(name, levels), axis=1))
        if self.computed is not None:
            extra = _evaluate(self.computed, frame)[0]
            # A product such as a * b repeats a and b, which may be there already.
            taken = ["Intercept", *self.removed, *(name for part in parts for name in part)]
            parts.append(extra.loc[:, ~extra.columns.isin(taken)])
        return parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)


def select_columns(frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """The named columns, in that order. Repeated names are matched only in an identical order."""
    if frame.columns.equals(names):
        return frame
    absent = names[~names.isin(frame.columns)]
    if len(absent):
        turned = " The features seem to be in rows: transpose the data."
        raise DataError(
            f"The data lack {listing(absent)}, which the model needs. Features are matched by name."
            + (turned if absent.isin(frame.index).all() else " Add or rename these columns.")
        )
    wanted = frame.loc[:, frame.columns.isin(names)]
    if wanted.columns.equals(names):
        return wanted
    for columns in (wanted.columns, names):
        if not columns.is_unique:
            raise DataError(
                f"Several columns are named {listing(columns[columns.duplicated()].unique())}, so "
                "they cannot be matched by name. Make the names unique, or give the columns in "
                "the order they had in training."
            )
    return wanted.iloc[:, wanted.columns.get_indexer(names)]


def parse_formula(formula: str, frame: pd.DataFrame, reserved: list[Any]) -> tuple[Any, Terms]:
    """The label column's name, and the terms. A dot is every column not otherwise spoken for."""
    sides = _split(formula, "~")
    if len(sides) != 2 or not sides[0][1] or not sides[1][1]:
        raise DataError(f'{formula!r} is not a formula of the form "label ~ feature + feature".')
    label = _column(sides[0][1], frame)
    keep: dict[Any, None] = {}
    removed, computed = [], []
    for sign, term in _signed_terms(sides[1][1]):
        if term in ("", "0", "1"):
            continue
        if term == ".":
            names = frame.columns[~frame.columns.isin([label, *reserved])].tolist()
        elif term not in frame.columns and _OPERATOR.search(re.sub("`[^`]*`", "", term)):
            computed.append((sign, _in_python(term)))
            continue
        else:
            names = [_column(term, frame)]
        if sign == "-":
            removed += names
        else:
            keep.update(dict.fromkeys(names))
    spec = _computed_spec(computed, frame)
    if label in keep or (spec is not None and label in spec.required_variables):
        raise DataError(f"The label {quoted(label)} is also among the features. Remove it there.")
    gone = set(removed)
    columns = pd.Index([name for name in keep if name not in gone])
    if not frame.columns.is_unique:
        columns = frame.columns[frame.columns.isin(columns)]
    return label, Terms(
        columns,
        find_levels(frame, columns, 'the formula: "label ~ . - name".'),
        spec,
        tuple(map(str, removed)),
    )


def _signed_terms(text: str, negated: bool = False) -> Iterator[tuple[str, str]]:
    """Each term with its sign. A bracket that only groups terms passes its sign on to them."""
    for sign, term in _split(text, "+-"):
        minus = negated != (sign == "-")
        depths = np.cumsum([(token == "(") - (token == ")") for token in _TOKEN.findall(term)])
        if term.startswith("(") and depths[:-1].all():
            yield from _signed_terms(term[1:-1], minus)
        else:
            yield "-" if minus else "+", term


def _in_python(term: str) -> str:
    """R's power sign would be Python's exclusive or inside a call such as I(age^2)."""
    return "".join("**" if token == "^" else token for token in _TOKEN.findall(term))


def _computed_spec(terms: list[tuple[str, str]], frame: pd.DataFrame) -> Any:
    """A subtracted term that takes nothing away is an error, or it would stay in unnoticed."""
    formula, spec = "1", None
    for sign, term in terms:
        formula += f" {sign} {term}"
        before, spec = spec, _evaluate(formula, frame)[1]
        if sign == "-" and len(spec.terms) == (1 if before is None else len(before.terms)):
            raise DataError(
                f"The formula subtracts {term}, which is not among its terms. "
                'Subtract columns by name: "label ~ . - patient - batch".'
            )
    return spec


def _split(text: str, separators: str) -> list[tuple[str, str]]:
    """(separator, piece) for each piece between separators outside brackets and quotes."""
    pieces: list[tuple[str, list[str]]] = [("", [])]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if depth == 0 and token in separators:
            pieces.append((token, []))
        else:
            pieces[-1][1].append(token)
    return [(separator, "".join(tokens).strip()) for separator, tokens in pieces]


def _column(term: str, frame: pd.DataFrame) -> str:
    name = term.removeprefix("`").removesuffix("`")
    if name not in frame.columns:
        raise DataError(
            f"The formula names {name!r}, which is not a column of the data."
            + suggestion(name, map(str, frame.columns))
            + " Put a name with spaces or signs in backticks: `HLA-DRB1`."
        )
    return name


def find_levels(frame: pd.DataFrame, columns: pd.Index, where: str) -> dict[str, list[str]]:
    """The categories of each column that holds categories rather than numbers."""
    levels = {}
    other = frame.columns[[kind.kind in "OU" for kind in frame.dtypes]]
    for name in other[other.isin(columns)]:
        cells = _plain(frame[name].dropna())
        declared = isinstance(cells.dtype, pd.CategoricalDtype)
        # Numbers with a stray word among them are a mistake, which is reported later.
        if not declared and pd.to_numeric(cells, errors="coerce").notna().mean() >= 0.5:
            continue
        found = [label_text(level) for level in pd.factorize(cells, sort=True)[1]]
        if len(found) > max(2, len(cells) / 2):
            raise DataError(
                f"Column {quoted(name)} has {len(found):,} different values in {len(cells):,} "
                f"rows, like an id. Leave it out of {where.replace('name', str(name))}"
            )
        levels[name] = found
    return levels


def category_indicators(cells: pd.Series, levels: list[str]) -> pd.DataFrame:
    """A 0/1 column for each level, with NaN for a missing value."""
    known = cells.notna().to_numpy()
    texts = np.array([label_text(cell) for cell in cells], dtype=object)
    unseen = set(texts[known]) - set(levels)
    if unseen:
        raise DataError(
            f"Column {quoted(cells.name)} holds {listing(sorted(unseen))}, not seen in training. "
            f"Its categories are {listing(levels, 10)}."
        )
    values = np.where(known[:, None], texts[:, None] == np.array(levels, object), np.nan)
    return pd.DataFrame(values, cells.index)


def _indicator_names(column: Any, levels: list[str]) -> list[str]:
    """A formula has a column for each level but the first."""
    return [f"{column}[T.{level}]" for level in levels[1:]]


def _plain(cells: pd.Series) -> pd.Series:
    """A nullable or Arrow-backed column that has no gaps, in the type of an ordinary one."""
    if isinstance(cells.dtype, np.dtype | pd.CategoricalDtype):
        return cells
    if hasattr(getattr(cells.dtype, "pyarrow_dtype", None), "index_type"):  # Arrow's categories
        return cells.array.__arrow_array__().to_pandas().set_axis(cells.index)
    is_number = cells.dtype.kind in "biuf"
    return cells.astype(getattr(cells.dtype, "numpy_dtype", np.float64) if is_number else object)


def _evaluate(spec: Any, frame: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    """Columns for computed terms, and the specification that makes them again."""
    import formulaic
    from formulaic.errors import DataMismatchWarning, FormulaicError

    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)
            inputs = formulaic.ModelSpec.from_spec(spec).required_variables
            used = frame.columns[frame.columns.isin(inputs)]
            rows = frame.reset_index(drop=True)[frame[used].notna().all(axis=1).to_numpy()].copy()
            for name in used:
                rows[name] = _plain(rows[name])
            matrix = formulaic.model_matrix(spec, rows, context=_R_NAMES, na_action="ignore")
    except (FormulaicError, DataMismatchWarning, SyntaxError) as error:
        raise DataError(f"The formula cannot be evaluated: {str(error).splitlines()[0]}") from None
    learned = [term for term, state in matrix.model_spec.transform_state.items() if state]
    if learned:
        raise DataError(
            f"{listing(learned)} learns from all rows, which would leak into held-out errors. "
            "Use a fixed expression such as log(x) or I(x**2); the methods do their own scaling."
        )
    columns = pd.DataFrame(matrix).astype(np.float64).set_axis(rows.index)
    return columns.reindex(range(len(frame))).set_axis(frame.index), matrix.model_spec
