"""A document as one HTML file that needs nothing else."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from hdlssstat.reports.document import INKS, TINTS, TONES, Document, Section, numbered


def as_html(document: Document) -> bytes:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.tests["section"] = lambda part: isinstance(part, Section)
    page = environment.get_template("page.html").render(
        document=document, numbered=numbered, tones=TONES, inks=INKS, tints=TINTS
    )
    return page.encode()
