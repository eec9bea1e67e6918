"""Importing a file of decisions, after a look at how its columns and values will be understood."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHeaderView

from engine.schema import InputSpec
from gui.dialogs import PathBox, tell
from gui.growing_dialog import GrowingDialog
from gui.pack_box import PackBox, after_typing
from gui.session import Session
from gui.widgets import STRETCH, Choice, Grid, Label, boxed, check_box, column, empty, form, row, scrolled
from locales.interface import current, tr
from workflows.importing import Imported, import_rows
from workflows.intake import NO_COLUMN, IncomingFile, Preview

if TYPE_CHECKING:
    from gui.main_window import MainWindow

TASK = "import preview"
PROBLEMS_SHOWN = 3


def import_decisions(window: "MainWindow", session: Session) -> None:
    ImportDialog(window, session).open()


class ImportDialog(GrowingDialog):
    def __init__(self, window: "MainWindow", session: Session) -> None:
        introduction = tr("Choose a CSV, Excel or Parquet file, and check how it is understood before you import it.")
        super().__init__(window, tr("Import decisions"), introduction, tr("Import"))
        self._window, self._session = window, session
        self._incoming: IncomingFile | None = None
        self._columns: dict[str, str] = {}
        self._pack, self._file = PackBox(session, window.settings), PathBox(tr("Decisions file"), "file")
        unsaid = tr("As the file shows")
        self._decimal = Choice(tr("Numbers"), [(unsaid, None), ("1,234.5", "point"), ("1.234,5", "comma")])
        orders = [(unsaid, None), (tr("Day first"), "day-first"), (tr("Month first"), "month-first")]
        self._dates = Choice(tr("Dates"), orders)
        self._amend = check_box(tr("Record changed rows beside the old ones"))
        self._matching, self._summary, self._rows = column(), Label(), Grid(tr("Preview"))
        matching = scrolled(column(form(self._decimal, self._dates), self._matching, STRETCH), tr("Columns"))
        middle = row(matching, column(self._summary, self._rows))
        middle.setStretch(0, 2)
        middle.setStretch(1, 3)
        self.fields.addLayout(form(self._pack, self._file))
        self.fields.addLayout(middle, 1)
        self.fields.addWidget(self._amend)
        self.resize(window.size() * 0.85)
        self.order_controls()
        self.go.setEnabled(False)
        for box in (self._pack, self._file):
            box.edit.textChanged.connect(self._forget)
            after_typing(box, self._open_file)
        for choice in (self._decimal, self._dates):
            choice.currentIndexChanged.connect(lambda: self._look())
        self.go.clicked.connect(self._import)
        self.finished.connect(lambda: self._forget())

    @property
    def _settings(self) -> InputSpec:
        return InputSpec(decimal=self._decimal.value, dates=self._dates.value)

    def _forget(self) -> None:
        self._session.tasks.drop(TASK)
        self._incoming, self._columns = None, {}
        self.go.setEnabled(False)
        self._rows.fill([], [])
        self._summary.say("")
        empty(self._matching)

    def _open_file(self) -> None:
        def opened(incoming: IncomingFile) -> None:
            self._incoming = incoming
            self._look()

        path = self._file.path
        if self._file.edit.text().strip() and self.isVisible():
            self._pack.load(TASK, lambda pack: IncomingFile(pack, path), opened, self._refused)

    def _look(self) -> None:
        if incoming := self._incoming:
            columns, settings = dict(self._columns), self._settings
            self.go.setEnabled(False)
            self._summary.say(tr("Reading…"), "quiet")
            self._session.tasks.run(
                "model", lambda: incoming.preview(columns, settings), self._show, self._refused, TASK
            )

    def _match(self, name: str, choice: Choice) -> None:
        self._columns[name] = choice.value
        self._look()

    def _show(self, preview: Preview) -> None:
        if not self._matching.count():
            options = [(tr("No column"), NO_COLUMN), *((heading, heading) for heading in preview.headings)]
            choices = [Choice(detail.label, options) for detail in preview.details]
            self._matching.addWidget(boxed(form(*choices)))
            for detail, choice in zip(preview.details, choices, strict=True):
                choice.choose(preview.matched.get(detail.name))
                choice.currentIndexChanged.connect(lambda _, name=detail.name, box=choice: self._match(name, box))
            self.order_controls()
        self._summary.say(tr("Rows in the file: {rows}.", rows=current().number(preview.count)))
        self._rows.fill([detail.label for detail in preview.details], preview.rows)
        self._rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.problem.say("\n".join(preview.problems[:PROBLEMS_SHOWN]), "alert")
        self.go.setEnabled(preview.can_import)

    def _refused(self, problem: str) -> None:
        self._summary.say("")
        self.problem.say(problem, "alert")

    def _import(self) -> None:
        assert self._incoming
        incoming, session = self._incoming, self._session
        columns, settings, amend = dict(self._columns), self._settings, self._amend.isChecked()

        def work(report: Callable[[int, int], None]) -> list[Imported]:
            rows, results = incoming.rows(columns, settings), []
            for result in import_rows(session.desk, incoming.pack, rows, amend):
                results.append(result)
                if len(results) % 100 == 0:
                    report(len(results), len(rows))
            return results

        self.hide()
        session.tasks.job(tr("Importing"), work, self._imported, self._failed)

    def _imported(self, results: list[Imported]) -> None:
        self.accept()
        problems = [result.problem for result in results if result.problem]
        self._session.finished(
            tr("Rows imported: {good}. Rows refused: {bad}.", good=len(results) - len(problems), bad=len(problems))
        )
        if problems:
            tell(self._window, tr("Rows that were not imported"), "\n".join(problems))

    def _failed(self, problem: str) -> None:
        self._session.changed.emit()
        self.problem.say(problem, "alert")
        self.open()
