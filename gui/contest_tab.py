"""A contest from receipt to outcome: its clocks, its forms and its timeline."""

import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QListWidget, QVBoxLayout, QWidget

from casework import events as ev
from gui import case_dialogs
from gui.case_dialogs import options
from gui.case_tab import CaseTab
from gui.dialogs import choose_path
from gui.session import Session
from gui.widgets import (
    STRETCH,
    Choice,
    DateBox,
    Label,
    Panel,
    boxed,
    button,
    check_box,
    column,
    empty,
    form,
    named,
    row,
    scrolled,
    text_box,
)
from letters.brief import OUTCOMES, Result
from locales.interface import current, tr
from workflows import contests, corrections
from workflows.case_file import save_stored
from workflows.names import name_of


class ParticularsForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.channel = Choice(tr("Channel"), options(get_args(ev.Channel), blank=True))
        self.representative = named(QLineEdit(), tr("Representative"))
        self.adjustments = named(QLineEdit(), tr("Adjustments needed"))
        texts = {code: name_of(code) for code in (*get_args(ev.Vulnerability), *get_args(ev.Topic))}
        self.flags = {code: check_box(text) for code, text in texts.items()}
        self.missed = check_box(tr("We missed a vulnerability"))
        grid = QGridLayout()
        for at, box in enumerate([*self.flags.values(), self.missed]):
            grid.addWidget(box, at // 2, at % 2)
        layout = column(
            form(self.channel, self.representative, self.adjustments),
            Label(tr("Vulnerability and topics"), "quiet"),
            grid,
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    @property
    def value(self) -> ev.Particulars:
        vulnerability, topics = (
            tuple(c for c in get_args(kind) if self.flags[c].isChecked()) for kind in (ev.Vulnerability, ev.Topic)
        )
        texts = self.representative.text().strip(), self.adjustments.text().strip()
        return ev.Particulars(self.channel.value, texts[0], vulnerability, self.missed.isChecked(), texts[1], topics)

    def set(self, about: ev.Particulars) -> None:
        self.channel.choose(about.channel)
        self.representative.setText(about.representative)
        self.adjustments.setText(about.adjustments)
        self.missed.setChecked(about.vulnerability_missed)
        for code, box in self.flags.items():
            box.setChecked(code in (*about.vulnerability, *about.topics))


class ContestTab(CaseTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self._clock_lines = QVBoxLayout()
        self._clocks = Panel(tr("Clocks"), "", self._clock_lines)
        self._steps = QGridLayout()
        self.current = Panel(tr("Contest"), "", self._steps)
        self.timeline = named(QListWidget(), tr("Timeline"))
        self.timeline.setWordWrap(True)
        self.timeline.setAlternatingRowColors(True)
        self.timeline.setSpacing(2)
        self.timeline.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.timeline.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.note = text_box(tr("Note"), 2)
        self.note.setAcceptDrops(False)
        self.note.viewport().setAcceptDrops(False)
        self.note.setPlaceholderText(tr("Write a note, or drop a file here as evidence"))
        forms = column(
            self._clocks, self.current, self._opening_form(), self._outcome_form(), self._particulars_form(), STRETCH
        )
        self.add_note = button(tr("Add note"), self._add_note)
        self.save_file = button(tr("Save file…"), self._save_file)
        attach = button(tr("Attach…"), lambda: case_dialogs.attach(self, session, self.view.case))
        history = column(
            Label(tr("Timeline"), scale=1.1, bold=True),
            self.timeline,
            self.note,
            row(self.add_note, attach, self.save_file, STRETCH),
        )
        layout = row(scrolled(forms, tr("Contest")), boxed(history, 10))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.timeline.currentRowChanged.connect(lambda: self.save_file.setEnabled(bool(self._chosen_files())))
        for field, box in {"note": self.note, "grounds": self.grounds, "outcome": self.reasoning}.items():
            self.keep_draft(field, box)

    def _opening_form(self) -> Panel:
        self.received, self.grounds = DateBox(tr("Received")), text_box(tr("Grounds"))
        self.new_particulars = ParticularsForm()
        self.open = button(tr("Open contest"), self._open)
        meaning = tr("The clocks run from the day that anyone in the firm received it.")
        self._opening = Panel(
            tr("Log a contest"),
            meaning,
            form(self.received, self.grounds),
            self.new_particulars,
            row(self.open, STRETCH),
        )
        return self._opening

    def _outcome_form(self) -> Panel:
        self.outcome = Choice(tr("Outcome"), options(OUTCOMES, blank=True))
        self.result = Choice(tr("The decision is"), options(get_args(Result), blank=True))
        self.root_cause = Choice(tr("Root cause"), options(get_args(ev.RootCause), blank=True))
        self.redress, self.reasoning = named(QLineEdit(), tr("Redress")), text_box(tr("Your reasons"))
        self.conclude = button(tr("Log the outcome"), self._close)
        self.outcome.currentIndexChanged.connect(lambda: self.conclude.setEnabled(self.outcome.value is not None))
        fields = form(self.outcome, self.result, self.root_cause, self.redress, self.reasoning)
        meaning = tr("Upheld means that the customer won. You decide, and may overrule the model.")
        self._closing = Panel(tr("Outcome"), meaning, fields, row(self.conclude, STRETCH))
        return self._closing

    def _particulars_form(self) -> Panel:
        self.particulars = ParticularsForm()
        self._about = Panel(
            tr("Particulars"),
            "",
            self.particulars,
            row(button(tr("Save particulars"), self._save_particulars), STRETCH),
        )
        return self._about

    def fill(self, is_new: bool) -> None:
        view, contest = self.view, self.view.case.contest
        empty(self._clock_lines)
        for sentence, is_late in view.deadlines:
            self._clock_lines.addWidget(Label(sentence, "alert" if is_late else None, bold=is_late))
        self._clocks.setVisible(bool(view.deadlines))
        self.current.list_lines([contest.grounds] if contest else [])
        self._opening.setVisible(not (contest and contest.is_open))
        for panel in (self._closing, self._about):
            panel.setVisible(bool(contest and not contest.closing))
        if contest:
            self.current.title.say(
                f"{name_of(contest.status)}: {name_of(contest.closing.outcome)}"
                if contest.closing
                else name_of(contest.status)
            )
            self._offer_steps()
            self.particulars.set(contest.particulars)
        if is_new or (contest and contest.closing):
            self.received.setDate(QDate.currentDate())
            self.new_particulars.set(ev.Particulars())
            for choice in (self.outcome, self.result, self.root_cause):
                choice.choose(None)
            self.redress.clear()
        self.conclude.setEnabled(self.outcome.value is not None)
        self.timeline.clear()
        for moment in reversed(view.timeline):
            at = moment.entry.at.astimezone()
            byline = f"{current().date(at.date(), 'medium')} {at:%H:%M}, {moment.entry.actor}"
            self.timeline.addItem("\n".join(filter(None, (f"{moment.title} ({byline})", moment.detail))))
        self.save_file.setEnabled(False)

    def _offer_steps(self) -> None:
        case, contest = self.view.case, self.view.case.contest
        assert contest is not None
        steps = {}
        if contest.closing is None:
            marks = {
                "acknowledged": tr("Mark acknowledged"),
                "under-review": tr("Mark under review"),
                "waiting": tr("Mark waiting"),
            }
            for status in get_args(ev.Progress):
                if status != contest.status and not (status == "acknowledged" and contest.acknowledged):
                    work = partial(contests.progress, identifier=case.id, status=status)
                    steps[marks[status]] = partial(self.change, work, tr("Recorded."))
        else:
            steps[tr("Reopen…")] = partial(case_dialogs.reopen, self, self.session, case)
        if contest.status == "awaiting-approval":
            approval = partial(contests.approve, identifier=case.id, seen=case.version)
            steps[tr("Approve the outcome")] = partial(self.change, approval, tr("Recorded."))
        if contest.referral and not contest.referral_result:
            steps[tr("Record ruling…")] = partial(case_dialogs.record_ruling, self, self.session, case)
        else:
            steps[tr("Record referral…")] = partial(case_dialogs.refer, self, self.session, case)
        empty(self._steps)
        for at, (text, step) in enumerate(steps.items()):
            self._steps.addWidget(button(text, step), at // 2, at % 2)

    def _open(self) -> None:
        opened = ev.ContestOpened(self.received.value, self.grounds.toPlainText(), self.new_particulars.value)
        self.change(
            partial(contests.open_contest, identifier=self.view.case.id, opened=opened),
            tr("The contest is open."),
            "grounds",
        )

    def _close(self) -> None:
        case, redress, note = self.view.case, self.redress.text().strip(), self.reasoning.toPlainText()
        chosen = self.outcome.value, note, self.result.value, self.root_cause.value

        def closing() -> ev.ContestClosed:
            return ev.ContestClosed(
                datetime.date.today(), *chosen, corrections.typed_money(redress) if redress else None
            )

        self.change(
            lambda desk: contests.close_contest(desk, case.id, closing(), case.version),
            tr("The outcome is logged."),
            "outcome",
        )

    def _save_particulars(self) -> None:
        case, about = self.view.case, self.particulars.value
        self.change(lambda desk: contests.change_particulars(desk, case.id, about, case.version), tr("Recorded."))

    def _add_note(self) -> None:
        self.change(
            partial(contests.add_note, identifier=self.view.case.id, text=self.note.toPlainText()),
            tr("Recorded."),
            "note",
        )

    def _chosen_files(self) -> dict[str, str]:
        at = self.timeline.currentRow()
        return self.view.timeline[-1 - at].entry.event.stored_files if 0 <= at < len(self.view.timeline) else {}

    def _save_file(self) -> None:
        files, session = self._chosen_files(), self.session

        def keep(folder: Path) -> None:
            session.tasks.run(
                "record", lambda: save_stored(session.desk, files, folder), lambda _: session.message.emit(tr("Saved."))
            )

        choose_path(self, tr("Save in"), "folder", keep)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in filter(lambda url: url.isLocalFile(), event.mimeData().urls()):
            self.change(
                partial(contests.attach, identifier=self.view.case.id, path=Path(url.toLocalFile())),
                tr("Evidence attached"),
            )
