"""Importing a file of decisions."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from gui.dialogs import FormDialog, PathBox, tell
from gui.session import Session
from gui.widgets import check_box, form
from locales.interface import tr
from workflows.importing import Imported, import_rows
from workflows.review import load_pack, open_files, read_rows


def import_decisions(parent: QWidget, session: Session) -> None:
    folder, file = PathBox(tr("Pack folder"), "folder"), PathBox(tr("Decisions file"), "file")
    amend = check_box(tr("Record changed rows beside the old ones"))
    dialog = FormDialog(
        parent, tr("Import decisions"), tr("CSV, Excel or Parquet."), form(folder, file, amend), tr("Import")
    )

    def start() -> None:
        paths, amending = (folder.path, file.path), amend.isChecked()

        def work(report: Callable[[int, int], None]) -> list[Imported]:
            pack = load_pack(open_files(paths[0]))
            rows, results = read_rows(pack, paths[1]), []
            for result in import_rows(session.desk, pack, rows, amending):
                results.append(result)
                if len(results) % 100 == 0:
                    report(len(results), len(rows))
            return results

        dialog.hide()
        session.tasks.job(tr("Importing"), work, done, failed)

    def done(results: list[Imported]) -> None:
        dialog.accept()
        problems = [result.problem for result in results if result.problem]
        session.finished(
            tr("Rows imported: {good}. Rows refused: {bad}.", good=len(results) - len(problems), bad=len(problems))
        )
        if problems:
            tell(parent, tr("Rows that were not imported"), "\n".join(problems))

    def failed(problem: str) -> None:
        session.changed.emit()
        dialog.problem.say(problem, "alert")
        dialog.open()

    dialog.go.clicked.connect(start)
    dialog.open()
