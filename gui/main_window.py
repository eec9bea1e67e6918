"""The window: a welcome screen, the cases, or the overview."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow, QProgressBar, QSplitter, QStackedWidget, QWidget

from casework.database import Database
from gui.menus import Menus
from gui.queue_panel import QueuePanel
from gui.session import Session
from gui.widgets import STRETCH, Label, Panel, boxed, button, column, named, row
from locales.interface import tr
from workflows.places import default_workspace

if TYPE_CHECKING:
    from gui.case_page import CasePage
    from gui.overview_page import OverviewPage


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self.settings, self.session = settings, Session(self)
        self.case_page: CasePage | None = None
        self.overview: OverviewPage | None = None
        self._wanted_case: str | None = None
        self.menus, self.queue = Menus(self), QueuePanel(self.session)
        self._cases = named(QSplitter(Qt.Orientation.Horizontal), tr("Cases"))
        self._cases.setChildrenCollapsible(False)
        self._cases.addWidget(self.queue)
        self._cases.addWidget(QWidget())
        self._cases.setStretchFactor(1, 1)
        self.pages, self.welcome = QStackedWidget(), self._welcome()
        for page in (self.welcome, self._cases):
            self.pages.addWidget(page)
        self.problem = Label(bold=True)
        banner = row(self.problem, button(tr("Dismiss"), lambda: self._banner.hide()))
        banner.setStretch(0, 1)
        self._banner = boxed(banner, 8)
        self._banner.hide()
        layout = column(self._banner, self.pages)
        layout.setStretch(1, 1)
        self.setCentralWidget(boxed(layout))
        self._add_progress()
        self._switch = button(
            tr("Overview"), lambda: self.show_overview() if self._cases.isVisible() else self.show_cases()
        )
        self._switch.setFlat(True)
        self.menuBar().setCornerWidget(self._switch)
        self.pages.currentChanged.connect(lambda: self._enable_actions())

        self.session.tasks.problem.connect(self.complain)
        self.session.message.connect(self._say)
        self.queue.case_chosen.connect(self._open_case)
        self.queue.action_wanted.connect(self._act_on_selection)
        self._restore_layout()
        self._enable_actions()

    def start(self, workspace: str | None) -> None:
        """Open the workspace that was named, or the last one, or the default if it has been used."""
        self.setWindowTitle("Contestable")
        remembered = (str(self.settings.value("workspace") or ""), default_workspace())
        if location := workspace or next((w for w in remembered if "://" in w or (w and Path(w).is_dir())), None):
            self.pages.setCurrentWidget(self._cases)
            self.open_workspace(location)

    def open_workspace(self, location: str) -> None:
        def opened(database: Database) -> None:
            self._open_case(None)
            self.session.use(database)
            self.settings.setValue("workspace", database.address_to_remember)
            self.setWindowTitle(f"{database.name} – Contestable")
            self._banner.hide()
            self.queue.forget()
            self.queue.reload()
            self.show_cases()
            self._enable_actions()
            if self.case_page is None:
                # In the queue's lane, so that the list is on screen before the rest of the program loads.
                self.session.tasks.run("queue", lambda: import_module("gui.case_page"), self._add_case_page)

        def failed(problem: str) -> None:
            self.complain(problem)
            if self.session.database is None:
                self.pages.setCurrentWidget(self.welcome)

        self.session.tasks.run("record", lambda: Database(location), opened, failed)

    def open_demo(self) -> None:
        def build(_: object) -> str:
            return str(import_module("workflows.demo").build_demo(None, lambda message: None))

        self.session.tasks.job(tr("Building the demo"), build, self.open_workspace)

    def complain(self, problem: str) -> None:
        self.problem.say(problem, "alert")
        self._banner.show()
        QApplication.alert(self)

    def show_cases(self) -> None:
        self.pages.setCurrentWidget(self._cases)
        self.queue.search.setFocus()

    def show_overview(self) -> None:
        def show(module: Any) -> None:
            if self.overview is None:
                self.overview = module.OverviewPage(self.session)
                self.pages.addWidget(self.overview)
            self.pages.setCurrentWidget(self.overview)

        self.session.tasks.run("queue", lambda: import_module("gui.overview_page"), show)

    def find_case(self) -> None:
        self.show_cases()
        self.queue.search.selectAll()

    def show_tab(self, number: int) -> None:
        if self.case_page:
            self.pages.setCurrentWidget(self._cases)
            self.case_page.tabs.setCurrentIndex(number)
            self.case_page.tabs.setFocus()

    def issue_letter(self) -> None:
        """Only a letter that is on show can be issued, so from another tab this shows it."""
        if self.case_page and self.case_page.letter.isVisible():
            self.case_page.letter.issue.click()
        else:
            self.show_tab(2)

    def case_erased(self) -> None:
        self._open_case(None)
        self.session.finished(tr("Erased."))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.setValue("queue_width", self._queue_width())
        self.settings.sync()
        if self.case_page:
            self.case_page.save_drafts()
        self.hide()
        self.session.close()

    def _welcome(self) -> QWidget:
        starts = [
            (
                tr("Try the demo"),
                tr("A made-up lender and insurer, with letters to send and contests to answer."),
                self.open_demo,
            ),
            (tr("Open or create a workspace…"), tr("A private folder for your own cases."), self.menus.open_folder),
            (tr("Connect to a team database…"), tr("Share cases with your team on PostgreSQL."), self.menus.connect),
            (tr("Add a model…"), tr("Prepare a pack from a model and its data."), self.menus.add_model),
        ]
        promise = tr("Every statement that we make about a decision has been checked against the model that made it.")
        cards = (Panel("", meaning, button(text, act)) for text, meaning, act in starts)
        middle = boxed(
            column(
                STRETCH,
                Label("Contestable", scale=2.4, bold=True),
                Label(promise, scale=1.15),
                boxed(column(*cards)),
                STRETCH,
            )
        )
        middle.setFixedWidth(self.fontMetrics().averageCharWidth() * 80)
        return boxed(row(STRETCH, middle, STRETCH))

    def _add_progress(self) -> None:
        self._job, self.progress = QLabel(), named(QProgressBar(), tr("Progress"))
        self.cancel = button(tr("Cancel"), self.session.tasks.cancel_job)
        self._running = boxed(row(self._job, self.progress, self.cancel))
        self.statusBar().addPermanentWidget(self._running)
        self._running.hide()
        self.session.tasks.progressed.connect(self._show_progress)
        self.session.tasks.job_ended.connect(self._running.hide)

    def _show_progress(self, title: str, done: int, total: int) -> None:
        self._job.setText(title)
        self.progress.setRange(0, total)
        self.progress.setValue(done)
        self._running.show()

    def _say(self, message: str) -> None:
        self._banner.hide()
        self.statusBar().showMessage(message, 10_000)

    def _restore_layout(self) -> None:
        geometry = self.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 860)))
        remembered = str(self.settings.value("queue_width") or "")
        width = (
            int(remembered)
            if remembered.isdecimal() and int(remembered)
            else self.fontMetrics().averageCharWidth() * 66
        )
        self._cases.setSizes([width, max(1, self.width() - width)])

    def _queue_width(self) -> int:
        return self._cases.sizes()[0] if self.session.database else 0

    def _add_case_page(self, module: Any) -> None:
        if self.case_page is None:
            page = self.case_page = module.CasePage(self.session)
            sizes = self._cases.sizes()
            self._cases.replaceWidget(1, page)
            self._cases.setStretchFactor(1, 1)
            self._cases.setSizes(sizes)
            self._open_case(self._wanted_case)

    def _open_case(self, identifier: str | None) -> None:
        self._wanted_case = identifier
        if self.case_page:
            self.case_page.open_case(identifier)
        if identifier:
            # By the time the handler has read the reasons, the first letter no longer waits for its process.
            self.session.tasks.run("letter", lambda: self.session.printer.warm_up())
        self._enable_actions()

    def _act_on_selection(self, action: str) -> None:
        if action == "release":
            self.menus.launch("case_dialogs.release", self.session, self.queue.query.hold, None)
        else:
            name = "issue_notices" if action == "issue" else action
            self.menus.launch(f"case_dialogs.{name}", self.session, self.queue.selected())

    def _enable_actions(self) -> None:
        self._switch.setEnabled(self.session.database is not None)
        self._switch.setText(tr("Cases") if self.pages.currentWidget() is self.overview else tr("Overview"))
        for action in self.menus.needing_workspace:
            action.setEnabled(self.session.database is not None)
        for action in self.menus.needing_case:
            action.setEnabled(self._wanted_case is not None)
