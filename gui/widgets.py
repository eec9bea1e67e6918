"""Small controls. Each gets an accessible name, and shows users' text as text."""

import datetime
import html
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QDate, QEvent, Qt
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDateEdit,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from gui import theme
from locales.interface import tr

if TYPE_CHECKING:
    from letters.document import Paragraph

W = TypeVar("W", bound=QWidget)
L = TypeVar("L", bound=QBoxLayout)
STRETCH = None
Part = QWidget | QLayout | None


def named(widget: W, name: str) -> W:
    widget.setAccessibleName(name.replace("&", ""))
    return widget


class Label(QLabel):
    def __init__(self, text: str = "", tone: theme.Tone | None = None, scale: float = 1, bold: bool = False) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * scale)
        font.setBold(bold)
        self.setFont(font)
        self.say(text, tone)

    def say(self, text: str, tone: theme.Tone | None = None) -> None:
        """An empty label takes no room."""
        self._tone = tone
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self._tint()
        if self.parentWidget() or not text:
            self.setVisible(bool(text))

    def say_paragraphs(self, paragraphs: Iterable["Paragraph"]) -> None:
        def markup(paragraph: "Paragraph") -> str:
            return "".join(
                f"<b>{html.escape(s.text)}</b>" if s.strong else html.escape(s.text) for s in paragraph.spans
            )

        self.say("".join(f'<p style="margin: 0 0 6px">{markup(paragraph)}</p>' for paragraph in paragraphs))
        self.setTextFormat(Qt.TextFormat.RichText)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationPaletteChange:
            self._tint()
        return super().event(event)

    def _tint(self) -> None:
        palette = QPalette()
        for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text) if self._tone else ():
            palette.setColor(role, theme.colour(self._tone or "quiet"))
        self.setPalette(palette)


def button(text: str, on_click: Callable[[], object]) -> QPushButton:
    control = named(QPushButton(text), text)
    control.setAutoDefault(False)
    control.clicked.connect(lambda: on_click())
    return control


def check_box(text: str, checked: bool = False) -> QCheckBox:
    box = named(QCheckBox(text), text)
    box.setChecked(checked)
    return box


class Choice(QComboBox):
    """Its values are kept in Python: Qt would turn tuples and None into other things."""

    def __init__(self, name: str, options: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__()
        named(self, name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self._values: list[Any] = []
        self.offer(options)

    def offer(self, options: Iterable[tuple[str, Any]], chosen: Any = None) -> None:
        """Without a signal."""
        pairs = list(options)
        self.blockSignals(True)
        self.clear()
        self._values = [value for _, value in pairs]
        self.addItems([text for text, _ in pairs])
        self.choose(chosen)
        self.blockSignals(False)

    def choose(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None


class DateBox(QDateEdit):
    def __init__(self, name: str) -> None:
        super().__init__(QDate.currentDate())
        named(self, name)
        self.setDisplayFormat(tr("d MMM yyyy"))

    @property
    def value(self) -> datetime.date:
        day = self.date()
        return datetime.date(day.year(), day.month(), day.day())


def text_box(name: str, lines: int | None = 3, read_only: bool = False) -> QPlainTextEdit:
    box = named(QPlainTextEdit(), name)
    box.setTabChangesFocus(True)
    if read_only:
        box.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
    if lines:
        box.setFixedHeight(box.fontMetrics().lineSpacing() * lines + 14)
    return box


def _filled(layout: L, parts: Iterable[Part]) -> L:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts)


def column(*parts: Part) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts)


def form(*controls: QWidget) -> QFormLayout:
    """Each control is labelled with its accessible name; a check box has its own text."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    for control in controls:
        if control.inherits("QAbstractButton"):
            layout.addRow(control)
        else:
            label = QLabel(control.accessibleName().replace("&", "&&"))
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setBuddy(control)
            layout.addRow(label, control)
    return layout


def boxed(layout: QLayout, margin: int = 0) -> QWidget:
    widget = QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def scrolled(layout: QLayout, name: str) -> QScrollArea:
    area = named(QScrollArea(), name)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(boxed(layout, 10))
    return area


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)


class Panel(QFrame):
    """A titled card, with a line on what it does and does not mean."""

    def __init__(self, title: str, meaning: str = "", *parts: Part) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Light)
        self.setAutoFillBackground(True)
        self.title, self.text, self.meaning = Label(title, scale=1.1, bold=True), Label(), Label(meaning, "quiet", 0.92)
        self.setLayout(column(self.title, self.text, *parts, self.meaning, STRETCH))
        named(self, title)

    def list_lines(self, lines: Sequence[str], bullets: bool = False) -> None:
        """With no lines, it is hidden."""
        self.text.say("\n".join(f"• {line}" for line in lines) if bullets and len(lines) > 1 else "\n".join(lines))
        self.setVisible(bool(lines))


class Grid(QTableWidget):
    """A table to read. With `fit`, it is as tall as its rows."""

    def __init__(self, name: str, fit: bool = False) -> None:
        super().__init__()
        named(self, name)
        self._fit = fit
        self.verticalHeader().hide()
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    def fill(self, head: Sequence[str], rows: Sequence[Sequence[str]], strong: Sequence[bool] = ()) -> None:
        self.setColumnCount(len(head))
        self.setHorizontalHeaderLabels(list(head))
        self.setRowCount(len(rows))
        bold = QFont(self.font())
        bold.setBold(True)
        for number, cells in enumerate(rows):
            for at, cell in enumerate(cells):
                item = QTableWidgetItem(cell)
                if strong and strong[number]:
                    item.setFont(bold)
                self.setItem(number, at, item)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        if self._fit:
            self.setFixedHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length() + 4)
