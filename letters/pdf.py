"""HTML to one PDF that is both PDF/A-3a and PDF/UA-1. Only a worker process imports this: Pango can crash."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from weasyprint import CSS, HTML, Attachment
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher

from engine.errors import InputError
from letters.print_job import PrintJob, UnprintableError

FONTS = Path(__file__).with_name("fonts")
_OPTIONS = {"pdf_variant": "pdf/a-3a", "pdf_tags": True, "output_intent": "srgb"}
# PDF/A allows the PDF/UA identifier only if the file also describes its schema.
UA_IDENTIFIER = b"""
<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289 that the file follows</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
"""


def render(job: PrintJob) -> bytes:
    with _complaints_are_fatal():
        document = _laid_out(job.html, job.stylesheet)
        if job.shorter_html and "next-step" not in document.pages[0].anchors:
            document = _laid_out(job.shorter_html, job.stylesheet)
        # With the letter's own date on them, the same letter always gives the same bytes.
        dated = dict.fromkeys(
            ("created", "modified"), datetime.fromisoformat(document.metadata.created or "2000-01-01")
        )
        attachments = [
            Attachment(string=content, name=name, description=label, relationship="Supplement", **dated)
            for name, label, content in job.enclosures
        ]
        pdf: bytes = document.write_pdf(finisher=_declare_ua, attachments=attachments, **_OPTIONS)
    return pdf


def _laid_out(html: str, stylesheet: str) -> Any:
    source = HTML(string=html, url_fetcher=_fetcher())
    return source.render(_fonts(), stylesheets=[_styles(stylesheet)], **_OPTIONS)


@cache
def _fetcher() -> Any:
    """A template can name no file and no address."""
    return URLFetcher(allowed_protocols={"data"})


@cache
def _fonts() -> Any:
    fonts = FontConfiguration()
    faces = (
        f'@font-face {{ font-family: "Contestable Letter"; font-weight: {weight};'
        f' src: url("{(FONTS / name).as_uri()}") }}'
        for weight, name in (("normal", "NotoSans-Regular.ttf"), ("bold", "NotoSans-Bold.ttf"))
    )
    CSS(string="".join(faces), font_config=fonts, url_fetcher=URLFetcher(allowed_protocols={"file"}))
    return fonts


@lru_cache(maxsize=16)
def _styles(stylesheet: str) -> Any:
    return CSS(string=stylesheet, font_config=_fonts(), url_fetcher=_fetcher())


def _declare_ua(document: Any, pdf: Any) -> None:
    metadata = pdf.objects[int(pdf.catalog["Metadata"].split()[0])]
    metadata.stream = [b"".join(metadata.stream).replace(b"</rdf:RDF>", UA_IDENTIFIER + b"</rdf:RDF>")]


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.records.append(record)


@contextmanager
def _complaints_are_fatal() -> Iterator[None]:
    """WeasyPrint only logs a character that no font has, or a picture that it left out."""
    logger, collector = logging.getLogger("weasyprint"), _Collector()
    logger.addHandler(collector)
    try:
        yield
    finally:
        logger.removeHandler(collector)
    messages: Sequence[str] = [record.getMessage() for record in collector.records]
    if missing := [found[0] for message in messages if (found := re.search(r"U\+[0-9A-F]{4,}", message))]:
        raise UnprintableError(", ".join(dict.fromkeys(missing)))
    if errors := [record.getMessage() for record in collector.records if record.levelno >= logging.ERROR]:
        raise InputError(f"The pack's logo or templates cannot be printed: {errors[0][:200]}. Correct that file.")
