"""Showing and printing a PDF that is held in memory."""

from PySide6.QtCore import QBuffer, QByteArray, QIODevice, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtPdf import QPdfDocument
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtPrintSupport import QPrinter

from engine.errors import ContestableError
from gui.widgets import named
from locales.interface import tr

PRINT_DPI = 300


def _loaded(document: QPdfDocument, pdf: bytes) -> QPdfDocument:
    buffer = QBuffer(document)
    buffer.setData(QByteArray(pdf))
    buffer.open(QIODevice.OpenModeFlag.ReadOnly)
    document.load(buffer)
    return document


class PdfView(QPdfView):
    def __init__(self) -> None:
        super().__init__()
        named(self, tr("The letter as a PDF. Its words are on the Text tab."))
        self.setPageMode(QPdfView.PageMode.MultiPage)
        self.setZoomMode(QPdfView.ZoomMode.FitToWidth)
        self.pdf: bytes | None = None
        self._blank = self._document = QPdfDocument(self)
        self.setDocument(self._blank)

    def show_pdf(self, pdf: bytes | None) -> None:
        if pdf == self.pdf:
            return
        earlier, place = self._document, self.verticalScrollBar().value()
        self.pdf, self._document = pdf, _loaded(QPdfDocument(self), pdf) if pdf else self._blank
        self.setDocument(self._document)
        self.verticalScrollBar().setValue(place)
        if earlier is not self._blank:
            earlier.deleteLater()


def print_pdf(pdf: bytes, printer: QPrinter) -> None:
    """At its true size, from the corner of the sheet, so that the address stays in the window. Safe on any thread."""
    document, painter = _loaded(QPdfDocument(), pdf), QPainter()
    printer.setFullPage(True)
    if not painter.begin(printer):
        raise ContestableError(tr("The printer did not accept the letter. Check it, or save the PDF instead."))
    for page in range(document.pageCount()):
        if page:
            printer.newPage()
        inches = document.pagePointSize(page) / 72
        picture = document.render(page, QSize(round(inches.width() * PRINT_DPI), round(inches.height() * PRINT_DPI)))
        painter.drawImage(
            QRectF(0, 0, inches.width() * printer.resolution(), inches.height() * printer.resolution()), picture
        )
    painter.end()
