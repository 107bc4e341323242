"""AnnData files, whose matrix stays sparse."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.errors import DataError
from hdlssstat.readers.annotations import Annotation, Samples
from hdlssstat.readers.extras import library
from hdlssstat.readers.layout import named_in, require_known, stated_ids
from hdlssstat.readers.request import Request, choose_table
from hdlssstat.readers.sheet import Sheet


def read_h5ad(path: Path, request: Request, sheet: Sheet | None) -> Samples:
    """`X`, or the layer that `table` names, with the columns of `obs` as annotations."""
    with library("anndata", "h5ad", "an h5ad file") as anndata, warnings.catch_warnings():
        # The description reports repeated names.
        warnings.filterwarnings("ignore", ".*names are not unique")
        data = anndata.read_h5ad(path)
    if request.samples == "columns":
        raise DataError("An h5ad file has its samples in rows. Leave `samples` out.")
    matrices = {"X": data.X, **data.layers}
    names = [name for name, matrix in matrices.items() if name and matrix is not None]
    name = (
        "X" if "X" in names and not request.table else names[choose_table(names, request, "layer")]
    )
    obs, genes = data.obs, list(data.var_names)
    annotations = [
        Annotation.of(str(key), values.array, f"the column {key!r} of obs")
        for key, values in obs.items()
    ]
    ids = Annotation.of(obs.index.name or "sample", obs.index.array, "the index of obs")
    candidates = [*annotations, ids]
    for place in stated_ids([each.name for each in candidates], request, sheet):
        ids = candidates[place]

    require_known(request.exclude, [*genes, *ids.texts])
    kept, wanted = ~named_in(request.exclude, ids.texts), ~named_in(request.exclude, genes)
    if request.features is not None:
        wanted &= np.array([gene in request.features for gene in genes])
    ids, *annotations = (each.take(np.flatnonzero(kept).tolist()) for each in (ids, *annotations))
    matrix = matrices[name][kept][:, wanted]
    exog = _sparse_frame(matrix) if sparse.issparse(matrix) else pd.DataFrame(matrix)
    exog.index, exog.columns = pd.Index(ids.texts, name=ids.name), data.var_names[wanted]
    notes = [
        f"It is an h5ad file, and the data are its {'sparse ' * sparse.issparse(matrix)}matrix "
        f"{name!r}.",
        "Samples are in rows.",
        f"Sample ids come from {ids.source}.",
    ]
    return Samples(exog, [ids], annotations, kept, notes)


def _sparse_frame(matrix: Any) -> pd.DataFrame:
    frame = pd.DataFrame.sparse.from_spmatrix(matrix)
    if all(kind.fill_value == 0 for kind in frame.dtypes[:1]):
        return frame
    # pandas 3 takes the entries that are not stored as missing, but they are zeros.
    kind = pd.SparseDtype(matrix.dtype, 0)
    arrays = (column.array for _, column in frame.items())
    zeroed = (pd.arrays.SparseArray(a.sp_values, a.sp_index, dtype=kind) for a in arrays)
    return pd.DataFrame(dict(enumerate(zeroed)))
