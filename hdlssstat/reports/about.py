"""What only a study's author knows."""

from collections.abc import Mapping
from typing import Any

from hdlssstat.errors import OptionError

# Each key of `about`, and its heading in the report.
HEADINGS = {
    "title": "Title",
    "authors": "Authors",
    "intended_use": "Intended use",
    "background": "Background and aims",
    "development_cohort": "Development cohort",
    "validation_cohort": "Validation cohort",
    "outcome": "Definition of the outcome",
    "measurement": "Measurement of the features",
    "sample_size": "Reasons for the sample size",
    "fairness": "Fairness",
    "interpretation": "Interpretation",
    "limitations": "Limitations",
    "usability": "Use in practice",
    "ethics": "Ethics and consent",
    "funding": "Funding",
    "conflicts": "Conflicts of interest",
    "protocol": "Protocol and registration",
    "availability": "Availability of data and code",
    "involvement": "Involvement of patients and the public",
}


def read_about(about: Mapping[str, Any] | None) -> dict[str, str]:
    """The statements that are not blank, in the report's order."""
    if about is None:
        return {}
    if not isinstance(about, Mapping):
        raise OptionError(
            f"`about` must map keys to text, and it is a {type(about).__name__}. "
            'Pass, for example, about={"title": "A ten-gene test"}.'
        )
    for key in about:
        if key not in HEADINGS:
            raise OptionError(f"`about` has no key {key!r}. Its keys are {', '.join(HEADINGS)}.")
    texts = {key: _text(key, about[key]) for key in HEADINGS if about.get(key) is not None}
    return {key: text for key, text in texts.items() if text}


def _text(key: str, value: Any) -> str:
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    if key == "authors" and is_list:
        value = ", ".join(value)
    if not isinstance(value, str):
        raise OptionError(
            f"In `about`, {key} must be text, not {type(value).__name__}. Put it in quotes."
        )
    # Fonts have no glyph for a tab or a carriage return.
    return "\n".join(value.expandtabs(4).splitlines()).strip()
