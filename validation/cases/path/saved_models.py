"""Saved models: what survives loading, what the file holds, and what earlier releases wrote."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from enum import Enum, StrEnum
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler

import hdlssstat as hs
from hdlssstat.storage import model_digest

from ...agreement import DIRECT, EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from ...problems import drawn_by_case, frozen_random, normal
from ..studies.general import refuses
from .fitting import FEW, as_given, by_definition, frames, lda, posteriors
from .reading import FILES, folder, same
from .text_edges import expanding, zipped

case = Catalogue()
_BEFORE = "the model before it was saved"
_PAIR = normal("pair", (6, 6), 8, seed=32, new=4)
_RELEASED = drawn_by_case(
    "models of 0.1.0", "Seven models that release 0.1.0 saved, in the suite's folder files."
)
_THEN = "the answers that release 0.1.0 gave, stored beside its models"
Grade = Enum("Grade", {"LOW": 1, "HIGH": 2})
Stage = StrEnum("Stage", {"EARLY": "I", "LATE": "II"})
Edit = Callable[[dict[str, Any], dict[str, Any]], Any]


def _saved(fitted: Any) -> bytes:
    with folder() as place:
        fitted.save(place / "model.hdlss")
        return (place / "model.hdlss").read_bytes()


def _loaded(content: bytes) -> Any:
    with folder() as place:
        (place / "model.hdlss").write_bytes(content)
        return hs.load(place / "model.hdlss")


def _members(content: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _edited(content: bytes, edit: Edit) -> bytes:
    members = _members(content)
    document = json.loads(members["model.json"])
    edit(document, members)
    return zipped(members | {"model.json": json.dumps(document)})


def _npy(values: Any) -> bytes:
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def _answers(model: Any, new: Any, **about: Any) -> list[str]:
    """All that a loaded model can say, with every bit of each number."""
    about["allow_shift"] = True
    tables = [
        model.predict_proba(new, **about),
        model.unlike(new, **about).to_frame(),
        model.error_estimate.metrics,
        model.error_estimate.posterior.reset_index(drop=True),
        model.priors.to_frame(),
    ]
    texts = [repr(table.to_dict("split")) for table in tables]
    calls = model.predict(new, **about)
    texts += [repr((calls.tolist(), calls.dtype, calls.name)), repr(model.required_features)]
    texts += [
        repr(model.classes),
        repr(model.feature_names),
        repr(model.diagnostics().normality.index),
    ]
    return [model_digest(model), *texts, *str(model.summary()).splitlines()]


def _survives(name: str, fitted: Any, new: Any, **about: Any) -> Check:
    models = fitted, _loaded(_saved(fitted))
    return Check(name, *(np.array(_answers(model, new, **about), object) for model in models))


@by_definition(case, "SAV-1")
def costs_and_priors(t: Trial) -> Checks:
    """A loaded model has the priors and the costs that it was fitted with."""
    prior, costs = [0.2, 0.3, 0.5], np.array([[0, 40, 1], [0.1, 0, 9], [30, 0.5, 0]])
    grid = np.vstack([t.x, (t.x[1:] + t.x[:-1]) / 2])
    expected = posteriors(t.codes, t.x, grid, prior)
    loaded = _loaded(_saved(lda(t.codes, t.x, priors=prior, costs=costs)))
    yield Check("posteriors", expected, loaded.predict_proba(grid))
    calls = (expected @ costs).argmin(axis=1)
    yield Check("calls of least expected cost", calls, loaded.predict(grid))
    found = loaded.evaluate(t.codes, t.x).mean_cost
    yield Check("mean cost on a test set", costs[t.codes, calls[:24]].mean(), found)


@case("SAV-1 GEN-6", Evidence.INVARIANT, _BEFORE, EXACT, _PAIR)
def every_option(t: Trial) -> Checks:
    """Posteriors, calls, flags, held-out figures, summary and hash survive, under every option."""
    x, new = (pd.DataFrame(rows).add_prefix("g") for rows in (t.x, t.new))
    plain: dict[str, Any] = {"calibrate": False}
    settings: list[tuple[str, dict[str, Any]]] = [
        ("nsc", {"threshold": np.full(8, 0.3), "threshold_scale": [1, 2], "costs": [1, 30]}),
        ("rank", {"landmarks": 8, "metric": "manhattan", "priors": [0.9, 0.1]}),
        ("qda", {"shrinkage": 0.4, "pooling": 0.5, "seed": 3}),
        ("distance", {"kernel": "rbf"} | plain),
        ("mfa", {"k1": 2} | plain),
        ("lda", {"shrinkage": 0.5, "positive": "A", "sensitivity": 0.8, "calibrate": True}),
        ("lda", {"preprocess": ["standardize", ("screen", 4), ("pca", 2)]} | plain),
        ("lda", {"max_features": 2, "groups": np.arange(12) // 2} | plain),
    ]
    for method, options in settings:
        yield _survives(f"{method}: {', '.join(options)}", hs.fit(t.y, x, method, **options), new)
    gappy, fit = new.mask(np.eye(8, dtype=bool)), partial(lda, t.y, shrinkage=0.5)
    for missing in ("drop", "impute"):
        yield _survives(f"missing={missing!r}", fit(x, missing=missing, **plain), gappy)
    counts, later = np.split(frozen_random(0).poisson(30, (16, 8)), [12])
    for step in ("counts", "log"):
        yield _survives(step, fit(counts, preprocess=step, **plain), later)
    runs = list("pq") * 6
    yield _survives("batches", fit(x, batch=runs, **plain), new, batch=runs[:8])
    clinic = pd.DataFrame({"age": np.arange(12.0), "sex": list("ffm") * 4})
    yield _survives("covariates", fit(x, covariates=clinic), new, covariates=clinic[:8])
    table = x.iloc[:, :2].assign(y=t.y, sex=clinic["sex"])
    yield _survives("a formula", lda("y ~ .", table), table)
    few = sparse.csr_array(np.where(t.x > 1, t.x, 0))
    yield _survives("sparse rows", hs.fit(t.y, few, "rank"), few[:3])
    given = hs.fit(t.y, cdist(t.x, t.x), "rank", metric="precomputed")
    yield _survives("dissimilarities", given, cdist(t.new, t.x))


@case("SAV-1", Evidence.INVARIANT, _BEFORE, EXACT, _PAIR)
def kinds_of_name(t: Trial) -> Checks:
    """Labels and the names of features keep their types and their order."""
    x = pd.DataFrame(t.x[:, :2])
    for name, labels, features in (
        ("logicals", [True, False], pd.Index([7, 3], "int32", name="gene")),
        ("fractions", [1.5, 0.5], pd.Index(["v", "u"], "string")),
        ("nullable numbers", pd.array([2, 1], "Int64"), pd.RangeIndex(5, 9, 2, name="channel")),
        (
            "intervals",
            pd.cut([9, 1], 2, right=False),
            pd.MultiIndex.from_tuples([("a", 1), ("b", 1)]),
        ),
        ("times", pd.to_datetime(["2020-01-02", "2020-01-01"]), pd.Index([np.inf, 0.5])),
    ):
        y, named = pd.Series(labels).iloc[t.codes].rename("grade"), x.set_axis(features, axis=1)
        yield _survives(name, lda(y.reset_index(drop=True), named), named)
    for kind, expected in ((Grade, ["HIGH", "LOW"]), (Stage, ["I", "II"])):
        y = pd.Series([list(kind)[k] for k in t.codes], dtype=object)
        yield same(
            f"{kind.__name__}, as plain values", expected, _loaded(_saved(lda(y, x))).classes
        )


@as_given(case, "SAV-2")
def the_file(t: Trial) -> Checks:
    """The file has the documented members and hashes, and neither row names nor dropped rows."""
    y, x, _ = frames(t)
    y, x = y.mask(y.index == "s5").add_prefix("patient"), x.add_prefix("patient", axis=0)
    fitted = hs.fit(y, x, "rank", missing="drop")
    content = _saved(fitted)
    members = _members(content)
    document = json.loads(members["model.json"])
    head = [document[key] for key in ("format", "format_version", "written_by", "results")]
    yield same("its head", ["hdlssstat model", 3, hs.__version__, "rank"], head)
    arrays = [np.load(io.BytesIO(members[f"arrays/{k}.npy"])) for k in range(len(members) - 1)]

    def sha(keys: Any) -> str:
        text = json.dumps({key: document[key] for key in keys})
        used = {int(part.partition("}")[0]) for part in text.split('"array", "number": ')[1:]}
        parts = (f"{a.dtype.str}{a.shape}".encode() + a.tobytes() for a in arrays[: len(used)])
        return hashlib.sha256(text.encode() + b"".join(parts)).hexdigest()

    yield Check(
        "its checksum", sha(key for key in document if key != "checksum"), document["checksum"]
    )
    yield Check("the model's hash", sha(["design", "procedure", "fitted"]), model_digest(fitted))
    yield Check("saved again, it is the same file", True, _saved(_loaded(content)) == content)
    held = b"".join(members.values())
    found = [part in held for part in (t.x[0].tobytes(), t.x[5].tobytes(), b"patient")]
    yield Check(
        "it holds a fitted row, no dropped row and no row name", [True, False, False], found
    )
    yield refuses("what needs the data", "training data", _loaded(content).loo)
    data = x.assign(y=t.y)
    coded = {
        "a computed term": [lda(f"y ~ {term}", data) for term in ("I(u + 1)", "I(1 + u)")],
        "a function": [hs.fit(t.y, x, "rank", metric=f) for f in (_largest_gap, _widest_gap)],
        "a transformer": [
            lda(t.y, rows, preprocess=StandardScaler(), calibrate=False) for rows in (x, 2 * x)
        ],
    }
    for name, models in coded.items():
        yield refuses(f"{name} is not saved", "holds no code", partial(_saved, models[0]))
        yield Check(f"{name} is part of the hash", 2, len(set(map(model_digest, models))))


def _largest_gap(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).max())


def _widest_gap(first: np.ndarray, second: np.ndarray) -> float:
    return _largest_gap(first, second)


@case("SAV-3", Evidence.CONSTRUCTED, "the cause that each refusal must name", EXACT, FEW)
def damage(t: Trial) -> Checks:
    """A file that was edited, cut short, written by a later release or is no model is refused."""
    now, then = _saved(lda(t.y, t.x)), (FILES / "0.1.0-qda.hdlss").read_bytes()

    def reverse_classes(document: Any, _: Any) -> None:
        document["design"]["labels"]["classes"]["items"].reverse()

    def array(number: int, values: Any) -> Edit:
        return lambda _, members: members.update({f"arrays/{number}.npy": _npy(values)})

    edits: list[tuple[str, str, bytes, Edit]] = [
        ("classes swapped", "changed after it was saved", now, reverse_classes),
        ("priors changed", "changed after it was saved", now, array(1, [0.2, 0.3, 0.5])),
        (
            "a note removed",
            "changed after",
            now,
            lambda d, _: d["training"]["summary"]["notes"].pop(),
        ),
        ("no checksum", "damaged", now, lambda d, _: d.pop("checksum")),
        ("called format 1", "changed after", now, lambda d, _: d.update(format_version=1)),
        ("a later format", "Upgrade", now, lambda d, _: d.update(format_version=4)),
        ("another format", "its format is 'other'", now, lambda d, _: d.update(format="other")),
        ("a pickled array", "allow_pickle", now, array(0, np.array([{}]))),
        ("format 1, classes swapped", "name different classes", then, reverse_classes),
        ("format 1, a prior too few", "differ in size", then, array(1, [0.5, 0.5])),
        ("format 1, a count too few", "differ in size", then, array(0, [8, 8])),
    ]
    for name, mentions, content, edit in edits:
        yield refuses(name, mentions, partial(_loaded, _edited(content, edit)))
    flipped = bytearray(then)
    flipped[then.index(b"\x93NUMPY") + 130] ^= 1
    for name, mentions, content in (
        ("cut short", "damaged", now[:-30]),
        ("format 1, one bit flipped", "fails its checksum", bytes(flipped)),
        ("a table", "not an hdlssstat model", b"a,b\n1,2\n"),
        ("expanding too far", "expands to more than", expanding()),
    ):
        yield refuses(name, mentions, partial(_loaded, content))
    yield Check(
        "packed again but unedited, it opens", 24, _loaded(_edited(now, lambda *_: None)).nobs
    )


def _released() -> dict[str, tuple[Any, dict[str, Any]]]:
    answers = json.loads((FILES / "0.1.0-answers.json").read_bytes())
    return {name: (hs.load(FILES / f"0.1.0-{name}.hdlss"), then) for name, then in answers.items()}


@case("SAV-4", Evidence.INVARIANT, _THEN, DIRECT, _RELEASED)
def earlier_figures(_: Trial) -> Checks:
    """A model of every method from release 0.1.0 gives its posteriors and its held-out figures."""
    for name, (model, then) in _released().items():
        yield Check(f"{name}: posteriors", then["posterior"], model.predict_proba(then["new"]))
        again = _loaded(_saved(model))
        yield Check(f"{name}: its hash, when saved again", model_digest(model), model_digest(again))
        if then["estimate"]:
            held_out, names = model.error_estimate, ("error_rate", "mean_cost", "auc", "log_loss")
            expected = [*(then["estimate"][key] for key in names), *then["estimate"]["conf_int"]]
            found = [*(getattr(held_out, key) for key in names), *held_out.conf_int()]
            yield Check(f"{name}: held-out figures", expected, found)


@case("SAV-4", Evidence.INVARIANT, _THEN, EXACT, _RELEASED)
def earlier_calls(_: Trial) -> Checks:
    """Such a model keeps its calls, its costs, its hash and its summary."""
    models = _released()
    for name, (model, then) in models.items():
        expected = [then["hash"], *then["called"]]
        yield Check(name, expected, [model_digest(model), *model.predict(then["new"])])
    model, rows = models["nsc-costs"][0], frozen_random(0).standard_normal((40, 24))
    costs = np.array([[0, 9, 4], [1, 0, 1], [1, 3, 0]])
    calls = model.classes[(model.predict_proba(rows).to_numpy() @ costs).argmin(axis=1)]
    yield Check("calls of least expected cost", list(calls), list(model.predict(rows)))
    model, then = models["lda-stepwise"]
    yield Check("the summary", then["summary"].splitlines(), str(model.summary()).splitlines())
    roles = "settings performance performance method method diagnostics"
    yield same("its tables' places in a report", roles, [b.role for b in model.summary().blocks])
    weights = models["auto-narrow"][0].members["weight"]
    yield Check("the sum of the default classifier's weights", 1, round(weights.sum(), 9))
