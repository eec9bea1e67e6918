"""The list of cases, with what is due first at the top."""

import datetime
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QDate,
    QItemSelectionModel,
    QLocale,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QLineEdit, QTableView, QWidget

from casework import queue
from casework.queue import Query, Summary
from gui import theme
from gui.session import Session
from gui.widgets import STRETCH, Choice, Label, button, column, named, row
from locales.interface import tr, trn
from workflows.names import name_of

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
DUE, CUSTOMER, REFERENCE, STATUS = range(4)
# Looked up once: Qt asks a model about each of these for every cell that it draws.
TEXT, COLOUR, FONT = (
    role.value for role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole, Qt.ItemDataRole.FontRole)
)


class QueueModel(QAbstractTableModel):
    def __init__(self, want_more: Callable[[], None]) -> None:
        super().__init__()
        self.rows: list[Summary] = []
        self.has_more = False
        self._want_more = want_more
        self._head = tr("Due"), tr("Customer"), tr("Reference"), tr("Status")
        self._bold = QFont()
        self._bold.setBold(True)

    def replace(self, rows: list[Summary], has_more: bool) -> None:
        self.beginResetModel()
        self.rows, self.has_more = rows, has_more
        self.endResetModel()

    def extend(self, rows: list[Summary]) -> None:
        self.has_more = len(rows) >= queue.PAGE
        if rows:
            self.beginInsertRows(ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
            self.rows = self.rows + rows
            self.endInsertRows()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self._head)

    def canFetchMore(self, parent: Index) -> bool:
        return self.has_more

    def fetchMore(self, parent: Index) -> None:
        self.has_more = False
        self._want_more()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = TEXT) -> Any:
        return self._head[section] if role == TEXT and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = TEXT) -> Any:
        if role not in (TEXT, COLOUR, FONT):
            return None
        case, at = self.rows[index.row()], index.column()
        if role == TEXT:
            return (
                _due(case)
                if at == DUE
                else name_of(case.state)
                if at == STATUS
                else (case.name, case.id)[at - CUSTOMER]
            )
        is_late, is_held = at == DUE and case.due < datetime.date.today(), at == STATUS and case.state == "held"
        if not (is_late or is_held):
            return None
        return self._bold if role == FONT else theme.colour("alert" if is_late else "warning")


def _due(case: Summary) -> str:
    days = (case.due - datetime.date.today()).days
    if case.due == queue.NO_DEADLINE:
        return ""
    if days <= 0:
        return trn("{count} day late", "{count} days late", -days) if days else tr("Today")
    return QLocale().toString(QDate(case.due.year, case.due.month, case.due.day), tr("d MMM"))


class QueuePanel(QWidget):
    case_chosen = Signal(str)
    action_wanted = Signal(str)
    """With the name of one of the buttons."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._current = ""
        self._open_first = False
        self.search = named(
            QLineEdit(placeholderText=tr("Search by name or reference")), tr("Search by name or reference")
        )
        scopes = {
            "open": tr("Open"),
            "mine": tr("Mine"),
            "held": tr("Held"),
            "contested": tr("Contested"),
            "all": tr("All"),
        }
        self.scope = Choice(tr("Which cases"), [(text, code) for code, text in scopes.items()])
        self.cause = Choice(tr("Cause of the hold"))
        self.model = QueueModel(self._fetch_more)
        self.table = self._table()
        self.note = Label()
        self.buttons = {
            action: button(text, lambda action=action: self.action_wanted.emit(action))  # type: ignore[misc]
            for action, text in (
                ("issue", tr("Issue notices…")),
                ("assign", tr("Assign…")),
                ("release", tr("Release all…")),
            )
        }
        top = row(self.search, self.scope)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.cause, self.table, self.note, row(*self.buttons.values(), STRETCH)))
        self.search.textChanged.connect(lambda: self.reload())
        self.search.returnPressed.connect(self._open_first_match)
        self.scope.currentIndexChanged.connect(lambda: self.reload())
        self.cause.currentIndexChanged.connect(lambda: self.reload())
        session.changed.connect(lambda: self.reload(keep_place=True))
        self._enable_buttons()

    def _table(self) -> QTableView:
        table = named(QTableView(), tr("Cases"))
        table.setModel(self.model)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setAlternatingRowColors(True)
        table.verticalHeader().hide()
        header, measure = table.horizontalHeader(), table.fontMetrics().horizontalAdvance
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(CUSTOMER, QHeaderView.ResizeMode.Stretch)
        widest = {DUE: [trn("{count} day late", "{count} days late", 888)], REFERENCE: [tr("Reference")]}
        for at, texts in (
            widest | {STATUS: list(map(name_of, ("received", "to-answer", "awaiting-approval")))}
        ).items():
            header.resizeSection(at, max(map(measure, texts)) + 16)
        table.selectionModel().currentRowChanged.connect(self._row_changed)
        table.selectionModel().selectionChanged.connect(lambda: self._enable_buttons())
        return table

    @property
    def query(self) -> Query:
        return Query(self.scope.value, self.search.text(), self.cause.value if self.scope.value == "held" else None)

    def selected(self) -> list[str]:
        return [self.model.rows[index.row()].id for index in self.table.selectionModel().selectedRows()]

    def forget(self) -> None:
        self._current = ""
        self.model.replace([], False)

    def reload(self, keep_place: bool = False) -> None:
        database, query = self._session.database, self.query
        if database is None:
            return
        limit, place = (
            max(queue.PAGE, len(self.model.rows) * keep_place),
            self.table.verticalScrollBar().value() * keep_place,
        )

        def read() -> tuple[list[Summary], list[tuple[str, str | None]]]:
            return queue.find(database, query, 0, limit), _causes(
                queue.holds_by_cause(database)
            ) if query.scope == "held" else []

        def show(found: tuple[list[Summary], list[tuple[str, str | None]]]) -> None:
            rows, causes = found
            self.cause.offer(causes, query.hold)
            self.model.replace(rows, len(rows) >= limit)
            self.note.say(
                "" if rows else tr("No case matches.") if query.search else tr("There are no cases here."), "quiet"
            )
            ids = [case.id for case in rows]
            if rows and (self._open_first or self._current in ids):
                self._select(0 if self._open_first else ids.index(self._current))
            self.table.verticalScrollBar().setValue(place)
            self._open_first = False
            self._enable_buttons()
            if query.hold != self.query.hold:
                self.reload()

        self._session.tasks.run("queue", read, show, key="queue")

    def _fetch_more(self) -> None:
        database, query, shown = self._session.database, self.query, self.model.rows

        def add(rows: list[Summary]) -> None:
            if self.model.rows is shown:
                known = {case.id for case in shown}
                self.model.extend([case for case in rows if case.id not in known])

        if database:
            self._session.tasks.run("queue", lambda: queue.find(database, query, len(shown)), add, key="queue/more")

    def _open_first_match(self) -> None:
        self._open_first = True
        self.table.setFocus()
        self.reload()

    def _select(self, number: int) -> None:
        flags = QItemSelectionModel.SelectionFlag
        self.table.selectionModel().setCurrentIndex(
            self.model.index(number, CUSTOMER), flags.ClearAndSelect | flags.Rows
        )

    def _row_changed(self, current: QModelIndex) -> None:
        if current.isValid() and (identifier := self.model.rows[current.row()].id) != self._current:
            self._current = identifier
            self.case_chosen.emit(identifier)

    def _enable_buttons(self) -> None:
        for action in ("issue", "assign"):
            self.buttons[action].setEnabled(self.table.selectionModel().hasSelection())
        self.cause.setVisible(self.scope.value == "held")
        self.buttons["release"].setVisible(self.query.hold is not None)


def _causes(counts: dict[str, int]) -> list[tuple[str, str | None]]:
    from workflows.holds import CAUSES

    groups = [
        (f"{tr(CAUSES[cause].title)} ({counts[cause]})", cause) for cause in sorted(counts, key=lambda c: -counts[c])
    ]
    return [(tr("Every cause ({count})", count=sum(counts.values())), None), *groups]
