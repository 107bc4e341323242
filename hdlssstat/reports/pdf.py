"""A document as an A4 PDF, with a table of contents, bookmarks and "page 3 of 40"."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from reportlab import platypus, rl_config
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas

from hdlssstat.reports import pdf_parts
from hdlssstat.reports.document import Document, Section, numbered, shortened
from hdlssstat.reports.fonts import REGULAR, register_fonts
from hdlssstat.reports.pdf_styles import GREY, MARGIN, RULE, WIDTH, paragraph

_TOP, _BOTTOM = 58, 54
_SHORT_TITLE, _LONGEST_RUNNING_TITLE = 36, 64


def as_pdf(document: Document) -> bytes:
    register_fonts()
    buffer = BytesIO()
    # Spelling the streams in ASCII is slow, and makes them a quarter longer.
    in_ascii, rl_config.useA85 = rl_config.useA85, False
    try:
        _Pages(buffer, document).build(list(_story(document)), canvasmaker=_CountingCanvas)
    finally:
        rl_config.useA85 = in_ascii
    return buffer.getvalue()


def _story(document: Document) -> Iterator[Any]:
    yield paragraph(
        document.title, "title" if len(document.title) <= _SHORT_TITLE else "long title"
    )
    yield paragraph(document.subtitle, "subtitle")
    yield pdf_parts.banner(document.banner)
    for part in document.front:
        yield from pdf_parts.flowables(part)
    lines = [_ContentsLine(str(n), s.title) for n, s in enumerate(document.sections, 1)]
    yield platypus.KeepTogether([paragraph("Contents", "subheading"), *lines])
    headings: list[Any] = []
    for number, part in numbered(document.sections):
        if not isinstance(part, Section):
            yield from pdf_parts.flowables(part, headings)
            headings = []
            continue
        if part.new_page:
            yield from [*headings, platypus.PageBreak()]
            headings = []
        heading = paragraph(
            f"{number}   {part.title}", "subheading" if "." in number else "heading"
        )
        heading.bookmark = number, part.title
        headings.append(heading)
    yield from headings


def _fill_in(canvas: Canvas, form: str, text: str, size: float, right: bool = False) -> None:
    """Define text that earlier pages have already made room for."""
    canvas.beginForm(form, -50, -10, 50, 20)
    canvas.setFont(REGULAR, size)
    (canvas.drawRightString if right else canvas.drawString)(0, 0, text)
    canvas.endForm()


def _place(canvas: Canvas, form: str, x: float, y: float) -> None:
    canvas.saveState()
    canvas.translate(x, y)
    canvas.doForm(form)
    canvas.restoreState()


class _CountingCanvas(Canvas):  # type: ignore[misc]
    def save(self) -> None:
        _fill_in(self, "pages", str(self.getPageNumber() - 1), 7)
        super().save()


class _ContentsLine(platypus.Flowable):  # type: ignore[misc]
    def __init__(self, number: str, title: str) -> None:
        super().__init__()
        self.number, self.title, self.width, self.height = number, title, WIDTH, 13

    def draw(self) -> None:
        canvas = self.canv
        canvas.setFont(REGULAR, 8.5)
        canvas.drawString(0, 3, self.number)
        canvas.drawString(22, 3, self.title)
        canvas.setStrokeColor(GREY)
        canvas.setLineWidth(0.5)
        canvas.setDash(0.5, 2.5)
        canvas.line(28 + canvas.stringWidth(self.title), 3, WIDTH - 20, 3)
        _place(canvas, f"start{self.number}", WIDTH, 3)
        canvas.linkRect("", self.number, (0, 0, WIDTH, self.height), relative=1, thickness=0)


class _Pages(platypus.BaseDocTemplate):  # type: ignore[misc]
    def __init__(self, buffer: BytesIO, document: Document) -> None:
        frame = platypus.Frame(MARGIN, _BOTTOM, WIDTH, A4[1] - _TOP - _BOTTOM, 0, 0, 0, 0)
        self.document = document
        self.running_title = (
            f"{shortened(document.title, _LONGEST_RUNNING_TITLE)}: {document.subtitle}"
        )
        super().__init__(
            buffer,
            pagesize=A4,
            pageTemplates=[platypus.PageTemplate(frames=[frame], onPage=self._margins)],
            title=f"{document.title}: {document.subtitle}",
            author="",
            subject=document.banner.headline,
            creator="hdlssstat",
            lang="en",
            initialFontName=REGULAR,
        )

    def afterFlowable(self, flowable: Any) -> None:
        if not hasattr(flowable, "bookmark"):
            return
        number, title = flowable.bookmark
        self.canv.bookmarkPage(number)
        self.canv.addOutlineEntry(f"{number} {title}", number, level=number.count("."))
        if "." not in number:
            _fill_in(self.canv, f"start{number}", str(self.page), 8.5, right=True)

    def _margins(self, canvas: Canvas, _: Any) -> None:
        canvas.saveState()
        canvas.setFont(REGULAR, 7)
        canvas.setFillColor(GREY)
        canvas.setStrokeColor(RULE)
        if self.page > 1:
            # A paragraph, as the author's title may need several fonts.
            title = paragraph(self.running_title, "running title")
            title.wrapOn(canvas, WIDTH, _TOP)
            title.drawOn(canvas, MARGIN, A4[1] - 38)
            canvas.line(MARGIN, A4[1] - 41, MARGIN + WIDTH, A4[1] - 41)
        canvas.line(MARGIN, 42, MARGIN + WIDTH, 42)
        canvas.drawString(MARGIN, 31, self.document.footer)
        canvas.drawRightString(MARGIN + WIDTH - 12, 31, f"Page {self.page} of ")
        _place(canvas, "pages", MARGIN + WIDTH - 12, 31)
        canvas.restoreState()
