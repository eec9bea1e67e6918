"""Dialogs that never block the window, and keep what was typed if the step fails."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLayout, QLineEdit, QWidget

from gui.tasks import Tasks
from gui.widgets import Label, boxed, button, column, named, row, text_box
from locales.interface import tr

T = TypeVar("T")
Pick = Literal["file", "folder", "save"]


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, introduction: str, fields: QLayout, action: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = Label()
        self._is_busy = False
        buttons = QDialogButtonBox()
        self.go = named(buttons.addButton(action, QDialogButtonBox.ButtonRole.ActionRole), action)
        named(buttons.addButton(QDialogButtonBox.StandardButton.Cancel), tr("Cancel"))
        buttons.rejected.connect(self.reject)
        self.setLayout(column(Label(introduction), fields, self.problem, buttons))
        self.go.setDefault(True)  # Only inside the dialog does it stay the default after Cancel has had the focus.
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 72)

    def ask(self, tasks: Tasks, prepare: Callable[[], Callable[[], T]], done: Callable[[T], object]) -> None:
        """`prepare` reads the fields, and returns the work to do in the background."""

        def start() -> None:
            self._set_busy(True)
            tasks.run("record", prepare(), succeeded, failed)

        def succeeded(result: T) -> None:
            self._set_busy(False)
            self.accept()
            done(result)

        def failed(problem: str) -> None:
            self._set_busy(False)
            self.problem.say(problem, "alert")

        self.go.clicked.connect(start)
        self.open()

    def reject(self) -> None:
        if not self._is_busy:
            super().reject()

    def _set_busy(self, busy: bool) -> None:
        self._is_busy = busy
        self.go.setEnabled(not busy)


def tell(parent: QWidget, title: str, text: str) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box, close = text_box(title, None, read_only=True), button(tr("Close"), dialog.accept)
    box.setPlainText(text)
    close.setDefault(True)
    dialog.setLayout(column(box, row(None, close)))
    dialog.resize(dialog.fontMetrics().averageCharWidth() * 90, dialog.fontMetrics().lineSpacing() * 18)
    dialog.open()


def choose_path(
    parent: QWidget, title: str, pick: Pick, chosen: Callable[[Path], object], suggestion: str = ""
) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if pick == "save":
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(suggestion).suffix.lstrip("."))
        dialog.selectFile(suggestion)
    else:
        dialog.setFileMode(QFileDialog.FileMode.Directory if pick == "folder" else QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()


class PathBox(QWidget):
    """A path to type or to browse for."""

    def __init__(self, name: str, pick: Pick, suggestion: str = "") -> None:
        super().__init__()
        named(self, name)
        self.edit = named(QLineEdit(), name)
        browse = button(
            tr("Browse…"), lambda: choose_path(self, name, pick, lambda path: self.edit.setText(str(path)), suggestion)
        )
        self.setFocusProxy(self.edit)
        self.setLayout(column(boxed(row(self.edit, named(browse, tr("Browse for: {name}", name=name))))))
        if layout := self.layout():
            layout.setContentsMargins(0, 0, 0, 0)

    @property
    def path(self) -> Path:
        return Path(self.edit.text().strip()).expanduser()
