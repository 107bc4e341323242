"""The library's messages, as one line in the command line's own terms."""

import re
import sys

from hdlssstat.errors import HdlssError
from hdlssstat.options import SHARED_OPTIONS

_READING = "label sample_sheet ids samples exclude table skip separator decimal encoding na_labels"
_OTHERS = "long na_values similar_labels method folds repeats min_gap mix direction"
_FLAGGED = "|".join([*_READING.split(), *_OTHERS.split(), *SHARED_OPTIONS])
_KEYWORD = re.compile(rf"`({_FLAGGED})`|(?<![\w'])({_FLAGGED})=(\"[^\"]*\"|'[^']*'|\d+)")


def flag_of(keyword: str) -> str:
    """--min-gap for min_gap, and --jobs for n_jobs."""
    return "--" + keyword.removeprefix("n_").replace("_", "-")


def with_flags(text: str) -> str:
    """Turn missing="drop" into --missing drop, and so on."""

    def flag(match: re.Match[str]) -> str:
        value = re.sub(r"^[\"']([\w-]+)[\"']$", r"\1", match[3] or "")
        return f"{flag_of(match[1] or match[2])} {value}".rstrip()

    text = text.replace("groups=False", "--groups none").replace(
        "preprocess=[]", "--preprocess none"
    )
    text = (
        text.replace('preprocess=["counts"]', "--preprocess counts")
        .replace("ids=False", "--no-ids")
        .replace("recorded=True", "--recorded")
    )
    text = text.replace("allow_shift=True", "--allow-shift").replace("`labels`", "--label")
    text = text.replace("`adapt`", "hdlssstat adapt").replace("`export`", "hdlssstat export")
    text = re.sub("calibrate=(True|False)", lambda match: f"--calibrate {match[1].lower()}", text)
    text = re.sub(r'long=\("(.*?)", "(.*?)", "(.*?)"\)', r'long="\1,\2,\3"', text)
    return _KEYWORD.sub(flag, text)


def explain(error: Exception) -> tuple[str, int]:
    """What went wrong, and the exit status: 2 for a mistyped command, and 1 for all else."""
    # Typer's usage errors have no public base class.
    if hasattr(error, "format_message"):
        command = getattr(getattr(error, "ctx", None), "command_path", "hdlssstat")
        text = error.format_message()
        return f"{text}{'' if text.endswith(('.', '?')) else '.'} See '{command} --help'.", 2
    if isinstance(error, HdlssError):
        return with_flags(str(error)), 1
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror, 1
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer --jobs, or fewer features.", 1
    return f"Unexpected {type(error).__name__}: {error}", 1


def tell(text: str) -> None:
    """One line on standard error, which keeps standard output for results."""
    print(" ".join(text.splitlines()), file=sys.stderr)
