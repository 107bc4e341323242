"""Writes the folder of one release's models. It is run once, with that release installed.

    python make.py few.npz

few.npz holds y, x and new of the problem "few", which the suite's cases give to R.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import hdlssstat as hs
from hdlssstat.storage import model_digest


def main() -> None:
    y, x, new = (np.load(sys.argv[1])[name] for name in ("y", "x", "new"))
    folder = Path(hs.__version__)
    folder.mkdir()
    fit: Any = hs.fit
    costs = np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0.2]])
    given = {"priors": [0.2, 0.3, 0.5], "costs": costs}
    for method, own in (("lda", {}), ("qda", {"shrinkage": 0}), ("nsc", {"threshold": 0.5})):
        fit(y, x, method=method, **given, **own).save(folder / f"{method}.hdlss")
    methods = ("auto", "rank", "distance", "mfa")
    models: dict[str, Any] = {name: (fit(y, x, method=name), new, {}) for name in methods}
    if hs.__version__ != "0.1.0":
        models["panel"] = fit(y, x, max_features=2, positive="B", sensitivity=0.8), new, {}
        random, runs = np.random.RandomState(0), ["p", "q"] * 12
        reads, later = (random.poisson(np.exp(4 + np.tile(v, 5) / 5)) * 1.0 for v in (x, new))
        reads[random.rand(*reads.shape) < 0.05] = later[0, 0] = np.nan
        fitted = fit(y, reads, method="lda", preprocess=["counts"], batch=runs, missing="impute")
        models["counts"] = fitted, later, {"batch": runs[:6]}
    answers = {}
    for name, (fitted, rows, about) in models.items():
        fitted.save(folder / f"{name}.hdlss")
        held_out = fitted.error_estimate
        answers[name] = {
            "new": rows.tolist(),
            "about": about,
            "posterior": fitted.predict_proba(rows, **about).to_numpy().tolist(),
            "called": list(fitted.predict(rows, **about)),
            "figures": [held_out.error_rate, held_out.log_loss, *held_out.conf_int()],
            "hash": model_digest(fitted),
        }
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
