"""The field in which a pack is chosen. It remembers the last one, and loads it in the background."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QSettings, QTimer

from gui.dialogs import PathBox
from gui.session import Session
from locales.interface import tr
from workflows.review import load_pack, open_files

if TYPE_CHECKING:
    from engine.pack import Pack

T = TypeVar("T")
PAUSE_MILLISECONDS = 300


def after_typing(box: PathBox, act: Callable[[], object]) -> None:
    """A path is tried once the keys have paused, not letter by letter."""
    timer = QTimer(box, singleShot=True, interval=PAUSE_MILLISECONDS)
    timer.timeout.connect(act)
    box.edit.textChanged.connect(lambda: timer.start())


class PackBox(PathBox):
    def __init__(self, session: Session, settings: QSettings) -> None:
        super().__init__(tr("Pack folder"), "folder")
        self._session, self._settings = session, settings
        self.edit.setText(str(settings.value("pack") or ""))

    def load(
        self, key: str, use: Callable[["Pack"], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        path = self.path

        def loaded(result: T) -> None:
            self._settings.setValue("pack", str(path))
            done(result)

        if self.edit.text().strip():
            self._session.tasks.run("model", lambda: use(load_pack(open_files(path))), loaded, failed, key)
