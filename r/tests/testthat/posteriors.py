"""Fit each method named on the command line to the data in a folder, without R."""

import sys
from pathlib import Path

import numpy as np

import hdlssstat as hs

folder = Path(sys.argv[1])
y = (folder / "y").read_text().split()
x = np.fromfile(folder / "x").reshape(len(y), -1)
new = np.fromfile(folder / "new").reshape(-1, x.shape[1])
for method in sys.argv[2:]:
    hs.fit(y, x, method=method).predict_proba(new).to_numpy().tofile(folder / method)
