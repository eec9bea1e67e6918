import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from tests.engine.validation.planted import town
from tests.gui.handler import Handler
from tests.support import pdf_text
from workflows.report import evidence


def test_a_report_is_written_from_the_menu_and_a_mistake_keeps_the_choices(qapp, tmp_path, monkeypatch):
    folder, gather, on_the_windows_thread = town(tmp_path / "pack", rows=400).folder, evidence.gather, []
    (folder / "report.toml").write_text('outcome = "bad"\naudience = "regulator"')

    def watched(*arguments):
        on_the_windows_thread.append(qapp.thread().isCurrentThread())
        return gather(*arguments)

    monkeypatch.setattr("workflows.report.writing.gather", watched)
    handler, steps = Handler(tmp_path / "workspace"), []
    try:
        handler.window.session.tasks.progressed.connect(lambda title, done, total: steps.append(done))
        next(a for a in handler.window.findChildren(QAction) if a.text() == "Validation report…").trigger()
        handler.settle()
        dialog = handler.front
        dialog.folder.edit.setText(str(tmp_path))
        handler.settle()
        assert "there is no pack.toml here" in handler.screen()
        assert not dialog.go.isEnabled()

        dialog.folder.edit.setText(str(folder))
        handler.settle()
        assert (dialog.audience.value, dialog.outcome.value) == ("regulator", "bad")
        handler.choose("Written for", "The board")
        dialog.groups.findItems("group", Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)
        dialog.contests.setChecked(True)
        dialog.out.edit.setText(str(tmp_path / "board.pdf"))
        handler.click("Write the report")
        assert "Name a file of people" in handler.screen()

        dialog.people.edit.setText(str(folder / "decisions.csv"))
        handler.click("Write the report")
        assert "Do approval rates differ by group?" in handler.control("Validation report").toPlainText()
    finally:
        handler.window.close()
    figures = json.loads((tmp_path / "board.json").read_text("utf-8"))
    assert (figures["permutation"]["outcome"], figures["groups"][0]["contests"]) == ("bad", {})
    assert "for the board" in pdf_text(tmp_path / "board.pdf")
    assert (on_the_windows_thread, steps[-1]) == ([False, False], 100)
