"""The formats that a document can be written in, by file suffix."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hdlssstat.errors import OptionError
from hdlssstat.reports.document import Document, as_data
from hdlssstat.reports.html import as_html


def json_bytes(data: Any) -> bytes:
    """The one way in which reports spell JSON, so that equal data give equal bytes."""
    return (json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


def _as_pdf(document: Document) -> bytes:
    from hdlssstat.reports.pdf import as_pdf  # slow to import, and needless for the other formats

    return as_pdf(document)


FORMATS: dict[str, Callable[[Document], bytes]] = {
    ".html": as_html,
    ".pdf": _as_pdf,
    ".json": lambda document: json_bytes(as_data(document)),
}


def report_format(path: str | os.PathLike[str]) -> Callable[[Document], bytes]:
    """The format that a path's extension names."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise OptionError(
            f"A report's name must end in .json, .html or .pdf, and {Path(path).name!r} does not."
        )
    return FORMATS[suffix]
