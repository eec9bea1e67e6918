"""Works the real window as a handler would: by what is on the screen."""

import time

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QScrollArea, QWidget

from gui.app import open_window

CONTROL = Qt.KeyboardModifier.ControlModifier


class Handler:
    def __init__(self, workspace):
        self.window = open_window(workspace and str(workspace))
        self.window.resize(1366, 768)
        QTest.qWaitForWindowExposed(self.window)
        self.settle()

    @property
    def page(self):
        return self.window.case_page

    @property
    def front(self):
        return next(
            (dialog for dialog in reversed(self.window.findChildren(QDialog)) if dialog.isVisible()), self.window
        )

    def settle(self, until=lambda: True):
        deadline = time.monotonic() + 120
        while True:
            QApplication.processEvents()
            if self.window.session.tasks.is_idle and until():
                break
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.005)
        self.front.activateWindow()
        QApplication.processEvents()

    def screen(self):
        return "\n".join(label.text() for label in self.front.findChildren(QLabel) if label.isVisible())

    def control(self, name):
        found = [w for w in self.front.findChildren(QWidget) if w.accessibleName() == name and w.isVisible()]
        assert found, f"no “{name}” on a screen that says:\n{self.screen()}"
        for area in self.front.findChildren(QScrollArea):
            if area.isAncestorOf(found[-1]):
                area.ensureWidgetVisible(found[-1])
        return found[-1]

    def click(self, name):
        assert self.control(name).isEnabled(), self.screen()
        QTest.mouseClick(self.control(name), Qt.MouseButton.LeftButton)
        self.settle()

    def type(self, name, text):
        box = self.control(name)
        box.selectAll()
        QTest.keyClicks(box, text)
        self.settle()

    def choose(self, name, text):
        combo = next(
            w
            for w in self.front.findChildren(QWidget)
            if w.accessibleName() == name and w.isVisible() and w.inherits("QComboBox")
        )
        at = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert at >= 0, [combo.itemText(n) for n in range(combo.count())]
        combo.setCurrentIndex(at)
        self.settle()

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget(), key, modifier)
        self.settle()

    def write(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def tab_to(self, name):
        for _ in range(80):
            if QApplication.focusWidget().accessibleName() == name:
                return
            self.press(Qt.Key.Key_Tab)
        raise AssertionError(f"the keyboard cannot reach “{name}”")

    def open_case(self, search):
        self.press(Qt.Key.Key_F, CONTROL)
        self.write(search)
        self.press(Qt.Key.Key_Return)

    def tab(self, number):
        self.press(getattr(Qt.Key, f"Key_{number}"), CONTROL)

    def close(self):
        self.window.close()
        self.window.deleteLater()
        QApplication.processEvents()
