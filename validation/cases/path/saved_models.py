"""Saved models: what survives loading, and what earlier releases wrote."""

import json
import zipfile
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import hdlssstat as hs
from hdlssstat.storage import model_digest

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import frozen_random, normal
from ..common import reloaded
from .names import COSTS
from .reading import FEW, FILES, folder, refuses

case = Catalogue()
_PAIR = normal("pair", (6, 6), 8, seed=32, new=4)
_RELEASES = ("0.1.0", "0.2.0")
_THEN = "the answers that each release gave, stored beside its models by the script make.py"


@case("SAV-1 SAV-2", Evidence.R, "MASS::lda, MASS::qda and pamr", DIRECT, FEW)
def against_r(t: Trial) -> Checks:
    """Models saved now, and by releases 0.1.0 and 0.2.0, give R's posteriors and calls.

    Each has priors and costs, and is called on its training rows and on new ones.
    """
    rows, prior = np.vstack([t.x, t.new]), [0.2, 0.3, 0.5]
    r = t.r(
        """centroids <- pamr::pamr.train(list(x = t(x), y = y), prior = given)
found <- list(lda = predict(MASS::lda(x, y, prior = given), rbind(x, new))$posterior,
              qda = predict(MASS::qda(x, y, prior = given), rbind(x, new))$posterior,
              nsc = pamr::pamr.predict(centroids, t(rbind(x, new)), 0.5, type = "posterior"))
c(found, called = lapply(found, function(p) apply(p %*% costs, 1, which.min)))""",
        given=prior,
        costs=COSTS,
    )
    for method, own in (("lda", {}), ("qda", {"shrinkage": 0}), ("nsc", {"threshold": 0.5})):
        models = {name: hs.load(FILES / name / f"{method}.hdlss") for name in _RELEASES}
        models["now"] = reloaded(t.fit(method, priors=prior, costs=COSTS, **own))
        calls = r[f"called.{method}"].astype(int) - 1
        for name, model in models.items():
            yield Check(f"{method}, {name}: posteriors", r[method], model.predict_proba(rows))
            yield Check("its calls", t.classes[calls], list(model.predict(rows)))
            cost = COSTS[t.codes, calls[: len(t.y)]].mean()
            yield Check("their mean cost", cost, model.evaluate(t.y, t.x).mean_cost)


def _answers(model: Any, new: Any, **about: Any) -> list[str]:
    """All that a loaded model can say, with every bit of each number."""
    about["allow_shift"], held_out = True, model.error_estimate
    tables = [model.predict_proba(new, **about), model.unlike(new, **about).to_frame()]
    tables += [held_out.metrics, held_out.posterior.reset_index(drop=True), model.priors.to_frame()]
    calls = model.predict(new, **about)
    facts = [table.to_dict("split") for table in tables] + [calls.tolist(), calls.dtype, calls.name]
    facts += [model.required_features, model.classes, model.feature_names, model_digest(model)]
    return [*map(repr, facts), *f"{model.diagnostics()}\n{model.summary()}".splitlines()]


@case("SAV-1", Evidence.INVARIANT, "the model before it was saved", EXACT, _PAIR)
def every_stage(t: Trial) -> Checks:
    """Posteriors, calls, flags, held-out figures, summary and hash survive, with every stage."""

    def survives(name: str, fitted: Any, rows: Any, **about: Any) -> Check:
        return Check(name, *(_answers(m, rows, **about) for m in (fitted, reloaded(fitted))))

    fit: Any = partial(hs.fit, t.y, method="lda", shrinkage=0.5, calibrate=False)
    aims = {"positive": "A", "sensitivity": 0.8, "specificity": 0.8, "calibrate": True}
    yield survives("calibration and a grey zone", fit(t.x, **aims), t.new)
    steps = ["standardize", ("screen", 4), ("pca", 2)]
    yield survives("steps", fit(t.x, preprocess=steps), t.new)
    yield survives("a panel, in groups", fit(t.x, max_features=2, groups=np.arange(12) // 2), t.new)
    for missing in ("drop", "impute"):
        gappy = np.where(np.eye(8), np.nan, t.new)
        yield survives(f"missing={missing!r}", fit(t.x, missing=missing), gappy)
    counts, later = np.split(frozen_random(0).poisson(30, (16, 8)), [12])
    for step in ("counts", "log"):
        yield survives(step, fit(counts, preprocess=step), later)
    runs = list("pq") * 6
    yield survives("batches", fit(t.x, batch=runs), t.new, batch=runs[:8])
    site = fit(t.x, batch=runs).adapt(t.x + 1, labels=t.y, priors={"A": 0.1, "B": 0.9})
    yield survives("adapted to a site", site, t.new + 1)
    clinic = pd.DataFrame({"age": np.arange(12.0), "sex": list("ffm") * 4})
    fitted = fit(t.x, covariates=clinic, calibrate="auto")
    yield survives("covariates", fitted, t.new, covariates=clinic[:8])
    table = pd.DataFrame({"u": t.x[:, 0], "v": t.x[:, 1], "y": t.y, "sex": clinic["sex"]})
    yield survives("a formula", hs.fit("y ~ .", table, "lda"), table)


@case("SAV-1", Evidence.CONSTRUCTED, "the cause that each refusal must name", EXACT, FEW)
def damage(t: Trial) -> Checks:
    """A file whose classes were swapped, or that was cut short, is refused."""
    with folder() as place:
        t.fit("lda").save(sound := place / "sound.hdlss")
        with zipfile.ZipFile(sound) as saved, zipfile.ZipFile(place / "edited", "w") as edited:
            document = json.loads(saved.read("model.json"))
            document["design"]["labels"]["classes"]["items"].reverse()
            for name in saved.namelist():
                edited.writestr(name, saved.read(name) if "/" in name else json.dumps(document))
        (place / "short").write_bytes(sound.read_bytes()[:-30])
        yield refuses("edited", "changed after it was saved", partial(hs.load, place / "edited"))
        yield refuses("cut short", "damaged", partial(hs.load, place / "short"))


@case("SAV-2", Evidence.INVARIANT, _THEN, DIRECT, FEW)
def earlier_answers(_: Trial) -> Checks:
    """A model of each other method of those releases keeps its answers, its error and its hash.

    Among those of 0.2.0 are a panel with a cut-off, and counts with gaps in batches.
    """
    for release in _RELEASES:
        for name, then in json.loads((FILES / release / "answers.json").read_bytes()).items():
            model = hs.load(FILES / release / f"{name}.hdlss")
            new, about, held_out = then["new"], then["about"], model.error_estimate
            found = model.predict_proba(new, **about)
            yield Check(f"{name}, {release}: posteriors", then["posterior"], found)
            yield Check("its calls", then["called"], list(model.predict(new, **about)))
            figures = [held_out.error_rate, held_out.log_loss, *held_out.conf_int()]
            yield Check("its held-out error, loss and interval", then["figures"], figures)
            yield Check("its hash", then["hash"], model_digest(model))
