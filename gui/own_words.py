"""The handler's own sections of a letter, one for each point."""

import json

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from gui.widgets import STRETCH, Choice, Label, button, column, empty, named, row, text_box
from letters.brief import FreeSection
from locales.interface import tr


class OwnWords(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[tuple[QLineEdit, QPlainTextEdit]] = []
        self._list = QVBoxLayout()
        self.saved = Choice(tr("Insert a saved paragraph"))
        self.saved.activated.connect(lambda: self._insert_saved())
        note = Label(tr("These go on the record as your words. They cannot alter a checked statement."), "quiet")
        self.setLayout(column(note, self._list, row(button(tr("Add a point"), self._add), self.saved), STRETCH))

    @property
    def sections(self) -> tuple[FreeSection, ...]:
        return tuple(FreeSection(h.text(), t.toPlainText()) for h, t in self.boxes if t.toPlainText().strip())

    def as_draft(self) -> str:
        pairs = [(heading.text(), text.toPlainText()) for heading, text in self.boxes]
        return json.dumps(pairs) if any(map(any, pairs)) else ""

    def restore(self, draft: str) -> None:
        empty(self._list)
        self.boxes = []
        for heading, text in json.loads(draft) if draft else [("", "")]:
            self._add(heading, text)

    def offer(self, paragraphs: list[FreeSection]) -> None:
        self.saved.offer([(tr("Insert a saved paragraph"), None), *((saved.heading, saved) for saved in paragraphs)])
        self.saved.setVisible(bool(paragraphs))

    def _add(self, heading: str = "", text: str = "") -> None:
        number = len(self.boxes) + 1
        title = named(
            QLineEdit(heading, placeholderText=tr("Heading (optional)")), tr("Heading of point {number}", number=number)
        )
        body = text_box(tr("Text of point {number}", number=number), 7)
        body.setPlainText(text)
        for box in (title, body):
            box.textChanged.connect(lambda *_: self.edited.emit())
            self._list.addWidget(box)
        self.boxes.append((title, body))

    def _insert_saved(self) -> None:
        if saved := self.saved.value:
            heading, text = self.boxes[-1]
            if heading.text() or text.toPlainText():
                self._add()
            self.boxes[-1][0].setText(saved.heading)
            self.boxes[-1][1].setPlainText(saved.text)
            self.saved.choose(None)
