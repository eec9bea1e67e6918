"""Writing a validation report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gui.dialogs import FormDialog, PathBox, tell
from gui.session import Session
from gui.widgets import Choice, check_box, form, named
from locales.interface import tr
from workflows.report.offer import Offer, offer
from workflows.report.settings import read_settings
from workflows.review import open_files

if TYPE_CHECKING:
    from workflows.report.writing import Report

STEPS = 100
LISTED_GROUPS = 5


def write_report(parent: QWidget, session: Session) -> None:
    ReportDialog(parent, session).open()


class ReportDialog(FormDialog):
    """Its choices start from the pack's report.toml, and offer the columns that the reference really has."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        audiences = {
            "validator": tr("A validator"),
            "regulator": tr("A regulator"),
            "board": tr("The board (one page)"),
        }
        folder, out = PathBox(tr("Pack folder"), "folder"), PathBox(tr("Save as"), "save", "report.pdf")
        audience = Choice(tr("Written for"), ((text, code) for code, text in audiences.items()))
        version, outcome = Choice(tr("Model version")), Choice(tr("Column of real outcomes"))
        groups = named(QListWidget(), tr("Columns of protected groups"))
        groups.setMaximumHeight(groups.fontMetrics().lineSpacing() * (LISTED_GROUPS + 2))
        contests = check_box(tr("Compare this workspace's contests by group"))
        people = PathBox(tr("File of ids and groups"), "file")
        super().__init__(
            parent,
            tr("Validation report"),
            tr("Checks the model, its reasons and its treatment of groups. The report is in English."),
            form(folder, version, audience, outcome, groups, contests, people, out),
            tr("Write the report"),
        )
        self._window, self._session = parent, session
        self.folder, self.version, self.audience, self.outcome = folder, version, audience, outcome
        self.groups, self.contests, self.people, self.out = groups, contests, people, out
        self._key = f"report-{id(self)}"
        self._show(None)
        contests.setEnabled(session.database is not None)
        people.setEnabled(False)
        contests.toggled.connect(people.setEnabled)
        folder.edit.textChanged.connect(lambda: self._read_pack(None))
        version.activated.connect(lambda: self._read_pack(version.value))
        self.go.clicked.connect(self._start)
        self.finished.connect(lambda: session.tasks.drop(self._key))

    def _read_pack(self, version: str | None) -> None:
        path = self.folder.path
        self.go.setEnabled(False)

        def failed(problem: str) -> None:
            self._show(None)
            self.problem.say(problem, "alert")

        self._session.tasks.run("model", lambda: offer(open_files(path), version), self._show, failed, self._key)

    def _show(self, found: Offer | None) -> None:
        self.problem.say("")
        self.groups.clear()
        for control in (self.go, self.version, self.audience, self.outcome, self.groups):
            control.setEnabled(found is not None)
        if found is None:
            return
        settings = found.settings
        self.audience.choose(settings.audience)
        self.version.offer(((name, name) for name in found.versions), found.version)
        self.outcome.offer([(tr("None"), ""), *((name, name) for name in found.outcomes)], settings.outcome)
        self.people.edit.setText(str(settings.people or ""))
        for name in found.groups:
            item = QListWidgetItem(name, self.groups)
            item.setCheckState(Qt.CheckState.Checked if name in settings.groups else Qt.CheckState.Unchecked)
            if name in found.protected:
                item.setFlags(Qt.ItemFlag.NoItemFlags)

    def _start(self) -> None:
        if not self.out.edit.text().strip():
            self.problem.say(tr("Choose where to save the report."), "alert")
            return
        session, folder, out, with_contests = self._session, self.folder.path, self.out.path, self.contests.isChecked()
        items = map(self.groups.item, range(self.groups.count()))
        people: Path | None = self.people.path if self.people.edit.text().strip() else None
        options = {
            "audience": self.audience.value,
            "version": self.version.value,
            "outcome": self.outcome.value or None,
            "groups": [item.text() for item in items if item.checkState() == Qt.CheckState.Checked],
            "people": people,
        }

        def work(report: Callable[[int, int], None]) -> "Report":
            from workflows.report import writing  # It loads scikit-learn and matplotlib.

            files, desk = open_files(folder), session.desk if with_contests else None
            settings = read_settings(files, options)
            return writing.write_report(
                files, settings, out, session.printer, lambda _, done: report(round(done * STEPS), STEPS), desk
            )

        self.hide()
        session.tasks.job(tr("Writing the report"), work, self._written, self._stopped)

    def _written(self, report: "Report") -> None:
        self.accept()
        saved = tr("The report is in {pdf}, and its figures are in {figures}.", pdf=report.pdf, figures=report.figures)
        self._session.message.emit(saved)
        tell(self._window, tr("Validation report"), "\n\n".join([saved, *report.lines()]))

    def _stopped(self, problem: str) -> None:
        self.problem.say(problem, "alert")
        self.open()
