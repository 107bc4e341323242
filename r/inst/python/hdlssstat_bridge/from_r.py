"""R's values, rebuilt from their parts."""

import io
import json
import pickle

import numpy as np
import pandas as pd
from scipy import sparse

from hdlssstat.storage.codec import Decoder


def frame(values, rows, columns):
    if sparse.issparse(values):
        values.data = with_nan(values.data)
        return pd.DataFrame.sparse.from_spmatrix(values, rows, columns)
    return pd.DataFrame(with_nan(values), rows, columns, copy=False)


def categories(codes, levels, rows, name=None, ordered=False):
    """A factor. Its codes count from one, with zero for NA."""
    values = pd.Categorical.from_codes(np.array(codes) - 1, levels, ordered)
    return pd.Series(values, rows, name=name)


def mixed_frame(columns, rows, names):
    """A data frame, each of whose columns is an array of numbers or comes from `categories`."""
    values = [c.array if isinstance(c, pd.Series) else with_nan(c) for c in columns]
    return pd.DataFrame(dict(enumerate(values)), rows, copy=True).set_axis(names, axis=1)


def restored(stored):
    """The inverse of `to_r.stored`."""
    arrays = [np.load(io.BytesIO(array)) for array in stored["arrays"]]
    return Decoder(arrays).decode(json.loads(stored["record"]))


def pickled(classifier):
    """An unfitted copy as bytes; None if it is no estimator, or holds a function of R's."""
    from sklearn.base import clone

    try:
        return bytearray(pickle.dumps(clone(classifier)))
    except (TypeError, AttributeError, pickle.PicklingError):
        return None


def unpickled(data):
    return pickle.loads(data)


def with_nan(values):
    """R's NA is a signalling NaN, which makes NumPy warn of whatever touches it."""
    gaps = np.isnan(values)
    return np.where(gaps, np.nan, values) if gaps.any() else values
