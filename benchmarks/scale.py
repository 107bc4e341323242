"""Time and peak memory on large problems: python benchmarks/scale.py [PART ...].

Memory is the peak of what Python and NumPy allocate, beyond the data that were passed in.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import sparse

import hdlssstat as hs


def measure(label, work, *arguments, **options):
    tracemalloc.start()
    start = time.perf_counter()
    outcome = work(*arguments, **options)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    detail = f"error {outcome.error_rate:.3f}" if isinstance(outcome, hs.Assessment) else ""
    print(f"{label:44} {seconds:8.3f} s {peak / 1e6:7.0f} MB  {detail}", flush=True)


def summarised(y, x, method, **options):
    results = hs.fit(y, x, method, **options)
    results.summary()
    return results.error_estimate


def tested(data, method, **options):
    return hs.fit(data.endog, data.exog, method, **options).evaluate(
        data.test_endog, data.test_exog
    )


def shifted(rows, features, classes=4, kind=np.float64, seed=0):
    y = np.arange(rows) % classes
    x = np.random.default_rng(seed).standard_normal((rows, features), kind)
    x[:, :40] += np.random.default_rng(0).normal(size=(classes, 40))[y]
    return y, x


def methylation():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "values.npy"
        y, x = shifted(500, 850_000, kind=np.float32)
        np.save(path, x)
        x = np.load(path, mmap_mode="r")
        for method in ("nsc", "rank", "lda"):
            measure(f"500 x 850,000, {method} with summary", summarised, y, x, method)
        measure("500 x 850,000, auto fit", hs.fit, y, x)


def text():
    random, y = np.random.default_rng(0), np.arange(5_000) % 4
    # Word frequencies fall as one over their rank, and a tenth of a document is on its topic.
    words = (200_000 ** random.random((5_000, 200))).astype(int) - 1
    words[:, :20] = 1_000 + 500 * y[:, None] + random.integers(0, 1_000, (5_000, 20))
    places = np.repeat(np.arange(5_000), 200), words.ravel()
    x = sparse.csr_array((np.ones(words.size), places), (5_000, 200_000)).log1p()
    for method in ("nsc", "rank"):
        measure(f"sparse 5,000 x 200,000, {method} with summary", summarised, y, x, method)
    measure("sparse 5,000 x 200,000, auto fit", hs.fit, y, x)


def landmarks():
    for rows, counts in ((4_000, (None, 1_000, 100)), (10_000, (1_000,)), (100_000, (1_000,))):
        data = hs.simulate.location_scale(shift=1, scale=1.1, p=200, n=rows // 2, n_test=5_000)
        for count in counts:
            measure(f"{rows:,} x 200, landmarks={count}", tested, data, "rank", landmarks=count)


def classes():
    data = hs.datasets.Dataset(*shifted(500, 2_000, 100), *shifted(500, 2_000, 100, seed=1))
    for method in ("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"):
        measure(f"100 classes of 5 x 2,000, {method}", tested, data, method)


def summaries():
    for shape in ((100, 20_000), (1_000, 20_000), (100, 200_000)):
        for method in ("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"):
            label = f"{method} with summary, {shape[0]:,} x {shape[1]:,}"
            measure(label, summarised, *shifted(*shape), method)


def growth():
    for method in ("auto", "rank", "nsc", "logistic", "lda", "qda", "distance", "mfa"):
        hs.fit(*shifted(40, 100), method)
        for shape in ((100, 5_000), (1_000, 5_000), (100, 50_000)):
            measure(f"{method} fit, {shape[0]:,} x {shape[1]:,}", hs.fit, *shifted(*shape), method)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (methylation, text, landmarks, classes, summaries, growth)
    }
    summarised(*shifted(40, 100), "auto")  # so that no figure includes an import
    for name in sys.argv[1:] or parts:
        parts[name]()
