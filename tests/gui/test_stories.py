import os
import shutil
import subprocess
import sys
import threading
import time

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)
from sqlalchemy import Engine, event

from casework.database import Database
from casework.events import LetterIssued
from gui.pdf_view import print_pdf
from tests.gui.handler import CONTROL, Handler
from tests.samples import declined_ids
from tests.support import ROOT
from workflows.desk import Desk


@pytest.fixture
def sit_down(qapp, tmp_path, run):
    """Import a firm's decisions and open the window on them. The database is never used from the window's thread."""
    handlers, on_ui_thread = [], []

    def note_thread(*_):
        if handlers and threading.current_thread() is threading.main_thread():
            on_ui_thread.append(True)

    def start(firm=None, status=0):
        if firm:
            run("import", firm.folder, firm.decisions, "--workspace", tmp_path / "workspace", status=status)
        handlers.append(Handler(tmp_path / "workspace"))
        return handlers[-1]

    def leave():
        while handlers:
            handlers.pop().close()

    start.leave = leave
    event.listen(Engine, "before_cursor_execute", note_thread)
    yield start
    event.remove(Engine, "before_cursor_execute", note_thread)
    leave()
    assert not on_ui_thread


def test_decline_to_letter_to_outcome_and_all_three_are_there_next_time(lender, sit_down, tmp_path):
    case = declined_ids(lender)[-1]
    handler = sit_down(lender)
    handler.open_case(case)
    assert all(text in handler.screen() for text in ("Declined", "What would change it", "Of applicants who match"))
    assert "This customer" in handler.page.why.waterfall.accessibleDescription()
    handler.click("Next letter")
    previewed = handler.page.letter.pdf.pdf
    assert not handler.control("Save PDF…").isEnabled()
    handler.click("Issue this letter")
    handler.tab(4)
    handler.type("Grounds", "I disagree")
    handler.click("Open contest")
    handler.choose("Outcome", "Not upheld")
    handler.type("Your reasons", "The facts are right")
    handler.click("Log the outcome")
    sit_down.leave()

    with Desk(Database(str(tmp_path / "workspace"))) as desk, desk.store.reading() as reader:
        (letter,) = reader.case(case).all(LetterIssued)
        assert [reader.file(digest) for digest in letter.files.values()] == [previewed]
    handler = sit_down()
    handler.open_case(case)
    assert "Declined" in handler.screen()
    handler.tab(3)
    handler.choose("Letter", "Issued")
    assert handler.page.letter.pdf.pdf == previewed
    handler.tab(4)
    assert "Closed: Not upheld" in handler.screen()
    assert "The facts are right" in handler.page.contest.timeline.item(0).text()


def test_wrong_income_to_overturn_to_final_response_by_keyboard_alone(lender, sit_down):
    richer = lender.approves(lender.cases.assign(income=90_000.0)) & ~lender.approves(lender.cases)
    handler = sit_down(lender)
    handler.open_case(lender.cases.id[richer].iloc[-1])
    handler.tab(4)
    handler.tab_to("Grounds")
    handler.write("My income is wrong")
    handler.tab_to("Open contest")
    handler.press(Qt.Key.Key_Space)

    handler.tab(2)
    handler.tab_to("Income")
    handler.write("lots")
    assert "“lots” is not a number" in handler.screen()
    handler.press(Qt.Key.Key_A, CONTROL)
    handler.write("90,000")
    assert handler.page.what_if.story.headline.text() == "Approved"
    assert handler.page.what_if.curve.view.own == 90_000
    handler.tab_to("Evidence")
    handler.write("Payslip")
    handler.tab_to("Keep as a correction")
    handler.press(Qt.Key.Key_Space)

    handler.tab(4)
    for name, typed in (
        ("Outcome", "U"),
        ("The decision is", "O"),
        ("Redress", "25"),
        ("Your reasons", "Income was wrong"),
    ):
        handler.tab_to(name)
        handler.write(typed)
    handler.tab_to("Log the outcome")
    handler.press(Qt.Key.Key_Space)
    handler.tab(3)
    handler.press(Qt.Key.Key_Return, CONTROL)
    text = handler.page.letter.text.toPlainText()
    assert all(
        phrase in text for phrase in ("We agree", "reversed", "$25.00", "now $90,000", "Your application passes")
    )
    assert "Issued. Print it" in handler.screen()
    assert handler.page.view.summary.state == "closed"


def test_premium_query_to_explanation(insurer, sit_down):
    row = (insurer.after.claims > insurer.before.claims)[::-1].idxmax()
    handler = sit_down(insurer)
    handler.open_case(f"P{row}")
    assert "Up $" in handler.screen()
    details = handler.page.why.details
    marked = {details.item(at, 0).text() for at in range(details.rowCount())}
    assert {"● Claims", "● Age", "Deductible"} <= marked
    handler.tab(3)
    handler.choose("Letter", "Full explanation")
    handler.choose("Language", "German")
    assert "Every step of your price" in handler.page.letter.translation.toPlainText()
    assert "Selbstbehalt" in handler.page.letter.text.toPlainText()
    handler.click("Issue this letter")
    assert handler.page.view.case.all(LetterIssued)[0].locale == "de"


def test_held_letters_to_release_to_the_post(lender, sit_down, tmp_path):
    lender.cases = lender.cases[:12]
    held = declined_ids(lender)
    handler = sit_down(lender.save(final=False), status=1)
    handler.open_case(held[-1])
    assert "Nothing says that this was the real decision" in handler.screen()
    handler.tab(3)
    assert not handler.control("Issue this letter").isEnabled()
    handler.control("Search by name or reference").clear()
    handler.choose("Which cases", "Held")
    handler.choose("Cause of the hold", f"Decision not confirmed ({len(held)})")
    handler.click("Release all…")
    handler.click("Release")
    assert "Say why" in handler.screen()
    handler.type("Why the letters may go out", "Checked against the ledger")
    handler.click("Release")
    assert handler.control("Issue this letter").isEnabled()

    handler.choose("Which cases", "Open")
    handler.window.queue.table.selectAll()
    handler.click("Issue notices…")
    handler.type("Save the PDFs in", str(tmp_path / "post"))
    handler.click("Issue notices")
    assert len(list((tmp_path / "post").glob("*.pdf"))) == len(held)
    assert not handler.window.queue.model.rows


def test_switching_quickly_never_shows_one_customer_under_anothers_name(lender, sit_down, qapp):
    lender.cases["name"] = "Customer " + lender.cases.id + "."
    handler, ids = sit_down(lender.save()), declined_ids(lender)
    handler.open_case(ids[0])
    handler.tab(3)
    page, seen = handler.page, set()
    for step, case in enumerate(ids):
        page.open_case(case)
        until = time.monotonic() + 0.02 * step
        while time.monotonic() < until or (case == ids[-1] and not page.letter.letter):
            qapp.processEvents()
            time.sleep(0.001)
            if text := page.letter.text.toPlainText():
                seen.add(case)
                assert page.name.text() == f"Customer {case}."
                assert f"Dear Customer {case}." in text
    assert seen


def test_unsaved_text_is_there_after_a_crash_and_stays_with_its_case(lender, sit_down):
    first = sit_down(lender)
    first.open_case("A58")
    first.tab(4)
    first.type("Note", "Half a thought")
    waited = time.monotonic() + 0.5
    first.settle(lambda: time.monotonic() > waited)
    second = sit_down()  # The first window is never closed.
    for case, text in (("A58", "Half a thought"), ("A59", ""), ("A58", "Half a thought")):
        second.open_case(case)
        second.tab(4)
        assert second.control("Note").toPlainText() == text
    second.click("Add note")
    assert second.control("Note").toPlainText() == ""


def test_users_text_stays_text_and_every_control_has_a_name(lender, sit_down, tmp_path):
    case = declined_ids(lender)[-1]
    lender.cases["name"] = "<h1>Name</h1>"
    lender.spec["reasons"] = {code: {"label": f"<i>{code}</i>"} for code in lender.spec["reasons"]}
    handler = sit_down(lender.save())
    handler.open_case(case)
    assert handler.page.name.textFormat() == Qt.TextFormat.PlainText
    assert "&lt;i&gt;" in handler.page.why.story.reasons.text()
    for number in (2, 3, 4):
        handler.tab(number)
    (tmp_path / "proof.txt").write_text("Proof")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "proof.txt")])
    actions = Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    handler.page.contest.dropEvent(QDropEvent(QPointF(), *actions))
    handler.settle()
    assert "proof.txt" in handler.page.contest.timeline.item(0).text()

    skipped = ("Quit", "Try the demo", "Open or create", "Export register", "Back up", "Restore")
    for action in [*handler.window.menus.needing_workspace, *handler.window.menus.needing_case]:
        if not action.text().startswith(skipped):
            action.trigger()
            handler.settle()
            assert not unnamed(handler.window), action.text()
            assert "Something went wrong" not in handler.window.problem.text()
            if handler.front is not handler.window:
                handler.front.reject()


def unnamed(window):
    kinds = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit)

    def is_part_of_another(widget):
        parent = widget.parentWidget()
        return bool(parent) and (
            isinstance(parent, (*kinds, QTabBar, QHeaderView, QMenuBar)) or is_part_of_another(parent)
        )

    controls = [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, kinds) and not is_part_of_another(widget)
    ]
    return [widget for widget in controls if not widget.accessibleName()]


def test_printing_gives_each_page_at_its_size(lender, sit_down, tmp_path):
    handler = sit_down(lender)
    handler.open_case(declined_ids(lender)[-1])
    handler.tab(3)
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    print_pdf(handler.page.letter.pdf.pdf, printer)
    assert (tmp_path / "printed.pdf").read_bytes().count(
        b"/Type /Page\n"
    ) == handler.page.letter.pdf.document().pageCount()


def test_the_first_start_welcomes_and_opens_the_demo(qapp):
    handler = Handler(None)
    handler.click("Try the demo")
    assert any(row.state == "held" for row in handler.window.queue.model.rows)
    handler.click("Overview")
    assert [label.text() for label in handler.window.overview.totals] == ["5", "2", "1", "100%", "50%", "50%"]
    handler.close()
    handler = Handler(None)
    assert handler.window.queue.model.rows
    handler.close()


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_a_story_under_a_real_x_server():
    story = f"{__file__}::test_decline_to_letter_to_outcome_and_all_three_are_there_next_time"
    command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", sys.executable, "-m", "pytest", "-q", story]
    ran = subprocess.run(command, cwd=ROOT, env=os.environ | {"QT_QPA_PLATFORM": "xcb"}, capture_output=True, text=True)
    assert "1 passed" in ran.stdout, ran.stdout + ran.stderr
