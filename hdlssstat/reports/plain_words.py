"""What a model's figures mean, for a reader who is no statistician."""

import numpy as np

from hdlssstat.assessment import lead
from hdlssstat.assessment.assessment import Assessment
from hdlssstat.assessment.pooling import Pooled
from hdlssstat.assessment.wording import auc_subject
from hdlssstat.reports.evidence import is_comparison
from hdlssstat.reports.study import Study
from hdlssstat.stats.intervals import Estimate


def of_a_test(found: Assessment, name: str) -> str:
    """The sensitivity and the specificity, as counts in a hundred."""
    hits, passes = (_in_100(found._estimate(m)) for m in ("sensitivity", "specificity"))
    called = " that get a call" * bool(found.n_uncalled)
    return f"Of 100 samples of {name}{called}, it finds {hits}. Of 100 others, it clears {passes}."


def of_a_classifier(found: Assessment) -> str:
    called = " that get a call" * bool(found.n_uncalled)
    return (
        f"Of 100 samples{called}, it calls {_in_100(found._estimate('error'))} wrongly. Always "
        f"calling the largest class would miss {100 * found.baseline_error:.0f}."
    )


def meaning(study: Study) -> list[str]:
    """Of the leading cohort's calls and AUC, of pooled cohorts, and of each comparison."""
    if study.leading is None:
        return []
    found, lines = study.leading.found, []
    if study.positive is not None and np.isfinite(found._metrics["lower"][["ppv", "npv"]]).all():
        name, share = found.labels.texts[study.positive], np.mean(found.y == study.positive)
        right, clear = (_in_100(found._estimate(m)) for m in ("ppv", "npv"))
        lines.append(
            f"Of 100 positive results, {right} are {name}; of 100 negative results, {clear} are "
            f"not. That holds where {share:.0%} of samples are {name}, as here. Where it is "
            "rarer, more of the positive results are false."
        )
    if np.isfinite(found._test_auc.lower):
        lines.append(
            f"The AUC {auc_subject(found)} is {_two_places(found._test_auc)}. It is how often the "
            "model puts a pair of samples of different classes in the right order: 0.5 is a coin "
            "toss, and 1 is perfect."
        )
    if study.added_value is not None:
        lines.append(f"In the study's own samples: {lead.added_value(study.added_value)}")
    for name, pooled in study.pooled.items():
        effects = pooled._effects
        text = f"{name}, the {pooled._subject} is {_two_places(effects.mean)}."
        if np.isfinite(effects.prediction.lower):
            text += f" In a new one, expect {_span(effects.prediction, '.2f')}."
        lines.append(text)
    for name, item in study.evidence.items():
        if isinstance(item, Pooled) or not is_comparison(item):
            continue
        if "auc" in item.index and np.isfinite(item.loc["auc", "lower"]):
            gain = Estimate(*item.loc["auc", ["difference", "lower", "upper"]])
            side = "ahead" if gain.estimate > 0 else "behind"
            if gain.lower <= 0 <= gain.upper:
                side = "not shown to be ahead or behind"
            lines.append(
                f"{name}: this model is {side}. The difference in {item.attrs['auc']} is "
                f"{_two_places(gain)}."
            )
    return [*lines, "Brackets hold 95% intervals: the values that these data leave plausible."]


def _in_100(found: Estimate) -> str:
    if np.isnan(found.estimate):
        return "an unknown number"
    scaled = Estimate(*(100 * value for value in found))
    return f"{scaled.estimate:.0f} ({_span(scaled, '.0f')})"


def _two_places(found: Estimate) -> str:
    return f"{found.estimate:.2f} ({_span(found, '.2f')})"


def _span(found: Estimate, form: str) -> str:
    return f"{found.lower:{form}} to {found.upper:{form}}"
