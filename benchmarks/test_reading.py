"""`hs.read` of a CSV beside `np.loadtxt` of the same file's numbers, either way round."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

import hdlssstat as hs

FEATURES = 20_000


@pytest.fixture(
    scope="module", params=[(n, side) for n in (100, 1000) for side in ("rows", "columns")], ids=str
)
def job(request, tmp_path_factory):
    n, side = request.param
    x = np.random.default_rng(0).normal(size=(n, FEATURES)).round(4)
    ids, genes = [f"s{i}" for i in range(n)], [f"g{j}" for j in range(FEATURES)]
    labels = ["a", "b"] * (n // 2)
    if side == "rows":
        head, stubs = [["sample", "y", *genes]], list(zip(ids, labels, strict=True))
    else:
        head, stubs, x = [["gene", *ids], ["y", *labels]], [[gene] for gene in genes], x.T
    path = tmp_path_factory.mktemp("reading") / "table.csv"
    with path.open("w") as file:
        file.writelines(",".join(row) + "\n" for row in head)
        for stub, row in zip(stubs, x, strict=True):
            file.write(",".join([*stub, *map(str, row.tolist())]) + "\n")
    columns = range(len(stubs[0]), len(head[0]))
    calls = {
        "peer": partial(np.loadtxt, path, delimiter=",", skiprows=len(head), usecols=columns),
        "ours": partial(hs.read, path, "y"),
    }
    yield f"read {n} in {side}", calls, x.nbytes
    path.unlink()


@pytest.mark.parametrize("who", ["peer", "ours"])
def test_reading(job, who, benchmark, seconds):
    name, calls, _ = job
    benchmark.group = name
    benchmark(calls[who])
    seconds.setdefault(name, {})[who] = benchmark.stats.stats.min


def test_peak_memory(job, capsys):
    name, calls, size = job
    tracemalloc.start()
    calls["ours"]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with capsys.disabled():
        print(f"\n{name}: peak memory {peak / size:.2f} times the array")
