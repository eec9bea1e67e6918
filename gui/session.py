"""The open workspace, as the window's parts share it. `desk` and `printer` are for background tasks only."""

import threading
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from casework.database import Database
from gui.tasks import Tasks

if TYPE_CHECKING:
    from workflows.desk import Desk
    from workflows.printer import Printer


class Session(QObject):
    changed = Signal()
    """Something was put on the record, so the queue and the open case are read again."""
    message = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks = Tasks(self)
        self.database: Database | None = None
        self._desk: Desk | None = None
        self._printer: Printer | None = None
        self._lock = threading.Lock()

    def use(self, database: Database | None) -> None:
        self.tasks.drop("")
        if earlier := self.database:
            self.tasks.run("record", earlier.close)
        self.database, self._desk = database, None

    @property
    def desk(self) -> "Desk":
        from workflows.desk import Desk

        with self._lock:
            assert self.database is not None
            if self._desk is None or self._desk.database is not self.database:
                self._desk = Desk(self.database)
            return self._desk

    @property
    def printer(self) -> "Printer":
        from workflows.printer import Printer

        with self._lock:
            self._printer = self._printer or Printer()
            return self._printer

    def finished(self, message: str) -> None:
        self.message.emit(message)
        self.changed.emit()

    def close(self) -> None:
        self.tasks.close()
        for resource in (self._printer, self.database):
            if resource:
                resource.close()
