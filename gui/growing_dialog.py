"""A form whose fields are added after it is made, and which the keyboard still works in the order on the screen."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from gui.dialogs import FormDialog
from gui.widgets import column


class GrowingDialog(FormDialog):
    def __init__(self, parent: QWidget, title: str, introduction: str, action: str) -> None:
        self.fields = column()
        super().__init__(parent, title, introduction, self.fields, action)

    def order_controls(self) -> None:
        """Qt's own order is that of creation, which puts the buttons first."""
        controls = list(_controls(self.layout()))
        for earlier, later in pairwise(controls):
            self.setTabOrder(earlier, later)
        if not self.isVisible():
            controls[0].setFocus()


def _controls(layout: QLayout | None) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count())) if layout else ()):
        widget = item.widget()
        widget = widget.widget() if isinstance(widget, QScrollArea) else widget
        if widget is None or widget.layout():
            yield from _controls(widget.layout() if widget else item.layout())
        elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget
