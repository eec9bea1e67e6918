"""What the tabs of a case have in common."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from casework import drafts
from gui.session import Session
from gui.tasks import Lane
from workflows.case_view import CaseView

if TYPE_CHECKING:
    from workflows.desk import Desk

T = TypeVar("T")


class CaseTab(QWidget):
    """A tab fills itself when it is next seen, so that moving through the queue costs only the tab in front."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.view: CaseView
        self._waiting: CaseView | None = None
        self._shown: int | None = None
        self._kept: dict[str, QLineEdit | QPlainTextEdit] = {}
        self._unsaved: dict[str, str] = {}
        self._saver = QTimer(self, singleShot=True, interval=300)
        self._saver.timeout.connect(self.save_drafts)

    def present(self, view: CaseView) -> None:
        self._waiting = view
        if self.isVisible():
            self._catch_up()

    def leave(self) -> None:
        self.save_drafts()
        self._waiting = self._shown = None

    def fill(self, is_new: bool) -> None:
        """Show `view`. If it is the same case as before, what is being typed stays."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self._waiting:
            self.view, self._waiting = self._waiting, None
            is_new, self._shown = self._shown != self.view.case.number, self.view.case.number
            for field, box in self._kept.items() if is_new else ():
                text = self.view.drafts.get(field, "")
                box.setPlainText(text) if isinstance(box, QPlainTextEdit) else box.setText(text)
            self.fill(is_new)
            if is_new:
                self._unsaved.clear()

    def keep_draft(self, field: str, box: QLineEdit | QPlainTextEdit) -> None:
        self._kept[field] = box
        text = box.toPlainText if isinstance(box, QPlainTextEdit) else box.text
        box.textChanged.connect(lambda *_: self.note_draft(field, text()))

    def note_draft(self, field: str, text: str) -> None:
        self._unsaved[field] = text
        if not self._saver.isActive():
            self._saver.start()

    def save_drafts(self) -> None:
        database, texts, number = self.session.database, self._unsaved, self._shown
        self._unsaved = {}
        if database and texts and number:
            self.session.tasks.run("record", lambda: drafts.save(database, number, texts))

    def read(
        self,
        name: str,
        lane: Lane,
        work: Callable[["Desk"], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """The result is dropped if another case has been opened, or the same thing asked for again."""
        self.session.tasks.run(lane, lambda: work(self.session.desk), done, failed, key=f"case/{name}")

    def change(self, work: Callable[["Desk"], object], message: str, *used: str) -> None:
        """Put something on the record. Once it is there, the `used` drafts are cleared."""
        number = self.view.case.number
        self.save_drafts()
        self.setEnabled(False)

        def perform() -> None:
            work(self.session.desk)
            drafts.save(self.session.desk.database, number, dict.fromkeys(used, ""))

        def done(_: None) -> None:
            self.setEnabled(True)
            for field in used if self._shown == number else ():
                self.clear_draft(field)
            self.session.finished(message)

        def failed(problem: str) -> None:
            self.setEnabled(True)
            self.session.tasks.problem.emit(problem)
            self.session.changed.emit()

        self.session.tasks.run("record", perform, done, failed)

    def clear_draft(self, field: str) -> None:
        self._kept[field].clear()
