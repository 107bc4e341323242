"""The report of one fitted model. It holds no row's values and no row's name."""

from __future__ import annotations

import os
from collections.abc import Callable

from hdlssstat.atomic import atomic_write
from hdlssstat.reports import claim, development, headings, model_facts, performance, provenance
from hdlssstat.reports.appendix import appendix
from hdlssstat.reports.document import (
    Bullets,
    Document,
    Facts,
    NewPage,
    Section,
    Signatures,
    shortened,
)
from hdlssstat.reports.study import NO_ROWS, Study
from hdlssstat.version import __version__

_LONGEST_TITLE = 200
_LIMITS = (
    "The held-out error describes rows drawn like the training rows. It does not cover another "
    "laboratory, platform, batch or population; only an independent test set does.",
    "Only steps inside the fit were redone without the held-out rows. Any selection of features, "
    "normalisation across rows, or choice between models made beforehand on the same rows makes "
    "the error optimistic.",
    "The internal intervals are approximate, as held-out fits share training rows.",
    "Posteriors depend on the priors and on the method's assumptions. Read them as probabilities "
    "only as far as their calibration supports it.",
    "A selected feature helps to predict these classes. That shows no cause, and a correlated "
    "feature may have been left out in its place.",
    "This report describes one model. It is no approval or certification for any use. The "
    "software's own evidence comes from the command hdlssstat validate.",
)
_LIMIT_OF_A_TEST_SET = (
    "A test set is independent only if it played no part in choosing the model. The software "
    "notices exact copies of training rows; it cannot tell whether a patient is in both cohorts, "
    "or whether the test set comes from another place or time."
)


def write_model_report(
    study: Study, path: str | os.PathLike[str], render: Callable[[Document], bytes]
) -> None:
    with atomic_write(path) as file:
        file.write(render(_document(study)))


def _document(study: Study) -> Document:
    now, model, sample = provenance.utc_now(), study.model_hash, study.sample
    data = NO_ROWS if sample is None else model_facts.data_digest(sample, study.design)
    identity = [
        ("Written", f"{now}, by hdlssstat {__version__}"),
        ("Data SHA-256", data),
        ("Model SHA-256", model),
    ]
    title = shortened(study.about.get("title", ""), _LONGEST_TITLE)
    return Document(
        title=title or "Model report",
        subtitle=f"Model report · {study.title}" if title else study.title,
        banner=claim.banner(study),
        front=[*claim.first_page(study), Facts(identity), NewPage()],
        sections=_sections(study),
        # The signed page must say which model it is about.
        footer=f"hdlssstat {__version__} · model {model[:16]} · {now}",
    )


def _sections(study: Study) -> list[Section]:
    limits = [_LIMITS[0], *([_LIMIT_OF_A_TEST_SET] if study.external else []), *_LIMITS[1:]]
    return [
        Section(headings.PERFORMANCE, performance.performance(study)),
        Section(headings.CALIBRATION, performance.calibration(study)),
        Section(headings.MODEL, development.model(study)),
        Section(headings.FLOW, development.flow(study)),
        Section(headings.CHECKS, development.checks(study)),
        Section(headings.LIMITS, [Bullets(limits)]),
        Section(headings.SIGNATURES, [Signatures(["Prepared by", "Reviewed by"])]),
        *appendix(study),
    ]
