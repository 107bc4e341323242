"""Columns of a file that go beside the model, not into it: a marker, subgroups or cohorts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hdlssstat.cli.options import Labels, Layout
from hdlssstat.errors import OptionError
from hdlssstat.inputs.naming import label_text, listing
from hdlssstat.readers import FileData


def read_training(
    path: Path, layout: Layout, labels: Labels, aside: Sequence[str]
) -> tuple[FileData, dict[str, pd.Series]]:
    labels.require()
    return read_with(path, layout, labels.keywords, aside)


def read_with(
    path: Path, layout: Layout, keywords: dict[str, Any], aside: Sequence[str]
) -> tuple[FileData, dict[str, pd.Series]]:
    """The data, and the columns to set aside. Those are read as covariates are."""
    own = list(keywords["covariates"])
    roles = {keywords[role]: role for role in ("batch", "groups")}
    extra = [name for name in dict.fromkeys(aside) if name not in (*own, *roles)]
    table = layout.read(path, **keywords | {"covariates": [*own, *extra]})
    read = {} if table.covariates is None else dict(table.covariates.items())
    found = dict(zip([*own, *extra], read.values(), strict=True))
    found |= {name: getattr(table, role) for name, role in roles.items()}
    if extra and table.covariates is not None:
        table = replace(
            table,
            covariates=table.covariates.iloc[:, : len(own)] if own else None,
            description=f"{table.description} Set aside, and not in the model: {listing(extra)}.",
        )
    return table, {name: found[name] for name in aside}


def ordered(labels: Any, order: str) -> pd.Series:
    """The labels as an ordered categorical, from low,mid,high."""
    classes = {label_text(label): label for label in labels.dropna().unique()}
    names = [name.strip() for name in order.split(",")]
    if sorted(names) != sorted(classes):
        raise OptionError(f"--order must list each class once. They are {listing(classes, 10)}.")
    kind = pd.CategoricalDtype([classes[name] for name in names], ordered=True)
    return labels.astype(object).astype(kind)
