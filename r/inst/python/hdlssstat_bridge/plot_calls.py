"""What R asks of plots. Matplotlib is slow to load, so this is imported only when one is drawn."""

import hdlssstat as hs
from hdlssstat.inputs.arguments import choice
from hdlssstat_bridge import marks
from hdlssstat_bridge.from_r import restored


def plot_results(results, kind, options):
    return marks.of(lambda: results.plot(kind, **options))


def plot_assessment(stored, kind):
    found = restored(stored)
    kinds = [name.removeprefix("plot_") for name in dir(found) if name.startswith("plot_")]
    return marks.of(getattr(found, f"plot_{choice('kind', kind, kinds)}"))


def plot_comparison(stored, scheme):
    assessments = {name: restored(one) for name, one in stored.items()}
    return marks.of(hs.Comparison(assessments, scheme, frozenset()).plot)


def plot_pooled(found):
    return marks.of(found.plot)
