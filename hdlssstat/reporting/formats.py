"""The formats that a document can be written in, by file suffix."""

import json
from collections.abc import Callable
from typing import Any

from hdlssstat.reporting.document import Document, as_data
from hdlssstat.reporting.html import as_html
from hdlssstat.reporting.pdf import as_pdf


def json_bytes(data: Any) -> bytes:
    """The one way in which reports spell JSON, so that equal data give equal bytes."""
    return (json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode()


FORMATS: dict[str, Callable[[Document], bytes]] = {
    ".html": as_html,
    ".pdf": as_pdf,
    ".json": lambda document: json_bytes(as_data(document)),
}
