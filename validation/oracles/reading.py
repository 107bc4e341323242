"""Having R read a user's file, by the code in reading.R."""

import codecs
from pathlib import Path

from hdlssstat.readers.reader import FileData, Origin

from .r import Answer, NoAnswerError, R


def second_reading(data: FileData, origin: Origin, oracle: R) -> Answer:
    """R's `values`, which of them it could not read, its `labels`, and its count of `samples`."""
    request, ids = origin.request, data.exog.index
    asked = {
        "path": [origin.path],
        "sheet": [origin.sheet or ""],
        "features": data.exog.columns,
        "ids": ids,
        "naming": ["numbers" if ids.dtype.kind == "i" else "ids"],
        "side": ["columns" if "Samples are in columns." in data.description else "rows"],
        "label": [request.label or ""],
        "table": [request.table or ""],
        "decimal": [request.decimal or ""],
        "encoding": [codecs.lookup(request.encoding).name],
    }
    fields = (f"{key} = c({', '.join(map(_literal, texts))})" for key, texts in asked.items())
    code = Path(__file__).with_suffix(".R").read_text("utf-8")
    code += "".join(f"gaps <- c(gaps, {_literal(word)})\n" for word in sorted(request.na_words))
    try:
        return oracle.run(f"{code}\nsecond_reading(list({', '.join(fields)}))", {})
    except NoAnswerError:
        # R's own message may quote the user's data, which the report must not hold.
        raise NoAnswerError("R does not read its format or its layout") from None


def _literal(text: object) -> str:
    """An R string in which no character of a name can be taken for code."""
    escaped = (c if c.isascii() and c.isalnum() else f"\\U{{{ord(c):x}}}" for c in str(text))
    return f'"{"".join(escaped)}"'
